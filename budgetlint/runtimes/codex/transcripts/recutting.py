"""Cuts a recorded output again, under other limits, by the route that its call took."""

from budgetlint.core.output.output import Output
from budgetlint.runtimes.codex.budget import SPEC, CodexBudget, shaper_of
from budgetlint.runtimes.codex.cuts import Limit, Text, cut_parts
from budgetlint.runtimes.codex.shaper import (
    CALL_LIMIT,
    SCRIPT_HEADER,
    CodexShaper,
    McpShaper,
    ShellShaper,
)
from budgetlint.runtimes.codex.tools import is_mcp
from budgetlint.runtimes.codex.transcripts.rendering import SCRIPT_TOOLS, SHELL_TOOLS


class _LastCut(CodexShaper):
    """Only the cut that every result gets. The call's own limit has been applied already."""

    def __init__(self, limit: Limit, field: str, header: str) -> None:
        super().__init__(limit, field)
        self._header = Text.of(header)
        self.max_bytes = max(self.history_limit.less(self._header.size).size, 1)

    def parts(self, output: Output) -> list[Text]:
        return cut_parts([self._header, Text.of(output)], self.history_limit)


def shaper_of_recorded(budget: CodexBudget, tool: str, model: str) -> CodexShaper:
    """The shaper for a recorded call. Where the config names no model, the recorded one decides."""
    configured = shaper_of(budget, budget.tool_name(tool))
    if model and budget.stacked["model"].origin == "default":
        assignments = [*budget.selection.assignments, f"model={model}"]
        selection = budget.selection._replace(assignments=assignments)
        as_then = shaper_of(CodexBudget(SPEC, selection, budget.workspace), budget.tool_name(tool))
        # Not its default: Codex gives a model that it no longer knows less than it did then.
        if budget.stacked[as_then.field].origin != "default":
            configured = as_then
    limit, field = configured.limit, configured.field
    if is_mcp(tool):
        return McpShaper(limit, field)
    # A command's output that is over `CALL_LIMIT` shows that the model asked for more.
    if tool in SHELL_TOOLS and limit.size <= CALL_LIMIT.size:
        return ShellShaper(limit, field)
    return _LastCut(limit, field, SCRIPT_HEADER if tool in SCRIPT_TOOLS else "")
