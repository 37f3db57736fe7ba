"""What an agent's server sends a client before any tool is called: instructions and tool hints."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from budgetlint.core.errors import UsageError
from budgetlint.core.handshake import Handshake, LoadedText, OwnReport, PromptTool, ServedAgent
from budgetlint.core.output.tokens import CLAUDE
from budgetlint.core.wording import count, quote
from budgetlint.runtimes.abbyfile.budget import AbbyfileBudget, result_size_hint
from budgetlint.runtimes.abbyfile.frontmatter.delimiters import GO_SPACE
from budgetlint.runtimes.abbyfile.tools import INSTRUCTIONS_TOOL

HINT_KEY = "anthropic/maxResultSizeChars"
GET_INSTRUCTIONS: dict[str, Any] = {
    "name": INSTRUCTIONS_TOOL,
    "description": "Load this agent's full instructions (system prompt). Call this before acting.",
    "inputSchema": {"type": "object", "properties": {}},
    "annotations": {"readOnlyHint": True, "idempotentHint": True, "title": "Get Instructions"},
}
_STUB_ENDING = "\n\nCall the `get_instructions` tool to load your full instructions before acting."
_MODEL_NOTE = "\n\n## Model Preference\n\nThis agent was designed for model: "


@dataclass(frozen=True)
class ServerInstructions:
    role: str
    prompt: str
    eager: bool
    prompt_override: Path | None = None

    @property
    def stub(self) -> str:
        return self.role + _STUB_ENDING

    @property
    def instructions(self) -> str:
        return self.prompt if self.eager else self.stub

    @property
    def eager_tokens(self) -> int:
        return CLAUDE.count(self.prompt)

    @property
    def lazy_tokens(self) -> int:
        """The tokens of the short instructions, and of the tool that loads the full ones."""
        return CLAUDE.count(self.stub + json.dumps(GET_INSTRUCTIONS, separators=(",", ":")))


def instructions_of(budget: AbbyfileBudget) -> ServerInstructions | None:
    """Return the server's instructions. None if there is no agent's file and no override.md."""
    agent, settings = budget.state.agent, budget.settings()
    override = (folder := budget.state.install_folder) and folder / "override.md"
    if override and budget.workspace.is_file(override):
        prompt = budget.workspace.read(override).text.strip(GO_SPACE)
    elif agent:
        prompt, override = agent.prompt, None
    else:
        return None
    model = settings["model"].value
    return ServerInstructions(
        role=(agent and agent.description) or budget.name or "",
        prompt=prompt + (_MODEL_NOTE + model if model else ""),
        eager=settings["context_budget.eager_instructions"].value,
        prompt_override=override,
    )


_Hints = dict[str, int | None]


def handshake_of(budget: AbbyfileBudget) -> Handshake:
    sent = instructions_of(budget)
    if not sent:
        raise UsageError("no agent was found here. Name one with -a, or choose a --runtime")
    tools = filter(None, map(budget.tool_of, budget.resolved))
    inlining = (t for t in tools if budget.settings(t)["context_budget.inline_large"].value)
    hints = {tool: result_size_hint(budget, tool) for tool in inlining}
    path = sent.prompt_override or (budget.state.agent.source.path if budget.state.agent else None)
    return Handshake(
        [LoadedText("instructions", path, sent.instructions)],
        budget.token_estimator,
        notes=list(_notes(budget, sent)),
        cautions=list(_changed_hints(budget, hints)),
        own_report=OwnReport(_lines(sent, hints), _as_json(sent, hints)),
    )


def _notes(budget: AbbyfileBudget, sent: ServerInstructions) -> Iterator[str]:
    if budget.state.listing and not budget.state.listing.binary:
        yield "under `binary: false` Abbyfile builds no server; `budget serve` sends this"
    if sent.prompt_override:
        yield f"{sent.prompt_override} replaces the agent's prompt"


def _changed_hints(budget: AbbyfileBudget, hints: _Hints) -> Iterator[str]:
    for tool, hint in hints.items():
        cap = budget.settings(tool)["context_budget.max_output_bytes"]
        if hint != cap.value:
            outcome = f"clamped to {hint}" if hint else "dropped"
            cause = f"max_output_bytes is {cap.value} ({cap.describe_origin()})"
            yield f"the hint of {quote(tool)} is {outcome}: {cause}"


def _lines(sent: ServerInstructions, hints: _Hints) -> list[str]:
    size = count(len(sent.instructions.encode()), "byte")
    tokens = CLAUDE.count(sent.instructions)
    text = sent.instructions.replace("\r\n", "\n").expandtabs(4)
    return [
        f"instructions ({'eager' if sent.eager else 'lazy'}, {size}):",
        *(f"  {line}".rstrip(" ") for line in text.split("\n")),
        f"get_instructions: {'not registered' if sent.eager else 'registered'}",
        f"{HINT_KEY}:{'' if hints else ' on no tool'}",
        *(f"  {tool}: {hint or 'dropped'}" for tool, hint in hints.items()),
        "estimated tokens:",
        f"  eager: {sent.eager_tokens:,}",
        f"  lazy: {sent.lazy_tokens:,}, and {sent.eager_tokens:,} more once it is loaded",
        "",
        "An eager agent sends its whole prompt at the start. A lazy one sends short instructions",
        "and the tool `get_instructions`, with which the model fetches the prompt.",
        f"`budget show` and the policy count the instructions above: {count(tokens, 'token')}.",
    ]


def _as_json(sent: ServerInstructions, hints: _Hints) -> dict[str, object]:
    return {
        "eager": sent.eager,
        "instructions": sent.instructions,
        "get_instructions": not sent.eager,
        "hints": hints,
        "estimated_tokens": {"eager": sent.eager_tokens, "lazy": sent.lazy_tokens},
    }


def served_agent(budget: AbbyfileBudget) -> ServedAgent:
    def tool_meta(tool: str) -> dict[str, int]:
        hint = result_size_hint(budget, tool)
        return {HINT_KEY: hint} if hint else {}

    sent = instructions_of(budget)
    if sent is None:
        return ServedAgent(tool_meta=tool_meta)
    prompt_tool = None if sent.eager else PromptTool(GET_INSTRUCTIONS, sent.prompt)
    return ServedAgent(sent.instructions, prompt_tool, tool_meta)
