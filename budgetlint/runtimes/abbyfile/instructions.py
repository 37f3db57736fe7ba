"""What an agent sends a client before any tool is called."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from budgetlint.core.output.tokens import CLAUDE
from budgetlint.runtimes.abbyfile.budget import AbbyfileBudget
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
