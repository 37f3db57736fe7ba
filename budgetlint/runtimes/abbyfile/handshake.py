"""What an Abbyfile agent costs before any tool is called: its instructions and tool hints."""

from collections.abc import Iterator

from budgetlint.core.errors import UsageError
from budgetlint.core.handshake import Handshake, LoadedText
from budgetlint.core.wording import count, quote
from budgetlint.runtimes.abbyfile.budget import AbbyfileBudget, result_size_hint
from budgetlint.runtimes.abbyfile.instructions import HINT_KEY, ServerInstructions, instructions_of


def handshake_of(budget: AbbyfileBudget) -> Handshake:
    sent = instructions_of(budget)
    if not sent:
        raise UsageError(
            "the handshake comes from an agent's file. Name one with -a, or choose a --runtime"
        )
    return _AgentHandshake(budget, sent)


class _AgentHandshake(Handshake):
    def __init__(self, budget: AbbyfileBudget, sent: ServerInstructions) -> None:
        self._sent = sent
        tools = filter(None, map(budget.tool_of, budget.resolved))
        inlining = (t for t in tools if budget.settings(t)["context_budget.inline_large"].value)
        self._hints = {tool: result_size_hint(budget, tool) for tool in inlining}
        path = sent.prompt_override or (
            budget.state.agent.source.path if budget.state.agent else None
        )
        loaded = LoadedText("instructions", path, len(sent.instructions.encode()))
        super().__init__([loaded], list(self._notes(budget)), list(self._warnings(budget)))

    def _notes(self, budget: AbbyfileBudget) -> Iterator[str]:
        if budget.state.listing and not budget.state.listing.binary:
            yield "under `binary: false` Abbyfile builds no server; `budget serve` sends this"
        if self._sent.prompt_override:
            yield f"{self._sent.prompt_override} replaces the agent's prompt"

    def _warnings(self, budget: AbbyfileBudget) -> Iterator[str]:
        for tool, hint in self._hints.items():
            cap = budget.settings(tool)["context_budget.max_output_bytes"]
            if hint != cap.value:
                outcome = f"clamped to {hint}" if hint else "dropped"
                cause = f"max_output_bytes is {cap.value} ({cap.describe_origin()})"
                yield f"the hint of {quote(tool)} is {outcome}: {cause}"

    def lines(self) -> list[str]:
        sent, hints = self._sent, self._hints
        size = count(len(sent.instructions.encode()), "byte")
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
        ]

    def as_json(self) -> dict[str, object]:
        sent, hints = self._sent, self._hints
        return {
            "eager": sent.eager,
            "instructions": sent.instructions,
            "get_instructions": not sent.eager,
            "hints": hints,
            "estimated_tokens": {"eager": sent.eager_tokens, "lazy": sent.lazy_tokens},
        }
