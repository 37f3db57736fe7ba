"""The tools that a client is shown: the wrapped server's, then ours."""

from budgetlint.enforce.gateway.limits import GatewayLimits, Json
from budgetlint.enforce.gateway.own_tools import OwnTools, with_meta

_YIELDING_PREFIX = "budget_"


class ToolList:
    def __init__(self, limits: GatewayLimits, own_tools: OwnTools) -> None:
        self._limits = limits
        self._own = own_tools.definitions
        self.contested = {*self._own, *(_YIELDING_PREFIX + name for name in self._own)}
        self.ours: dict[str, str] | None = None
        """Our tools by the name that a client sees. None until the server's are all known."""
        self.renamed: dict[str, str] = {}
        """The names of those that gave way, as of the last whole list."""
        self._taken_before: dict[str, set[str]] = {}

    def amend(self, page: Json, cursor: object) -> None:
        """Edit the ListToolsResult that answers `cursor`, in place."""
        taken = set(self._taken_before.get(str(cursor), ()))
        tools = page["tools"]
        for index, tool in enumerate(tools):
            match tool:
                case {"name": str(name)}:
                    taken |= {name} & self.contested
                    tools[index] = self._under_budget(tool)
        if page.get("nextCursor") is None:
            self.ours = self._names_beside(taken)
            self.renamed = {own: shown for shown, own in self.ours.items() if shown != own}
            tools += [self._own[own] | {"name": shown} for shown, own in self.ours.items()]
        elif taken:
            self._taken_before[str(page["nextCursor"])] = taken

    def _under_budget(self, tool: Json) -> Json:
        # A tool that declares a schema must always return a value that matches it, and no
        # shortened value can be sure to. Without one, the value may be left out.
        limits = self._limits.output_limits(tool["name"])
        if limits.max_bytes or limits.max_lines:
            tool.pop("outputSchema", None)
        return with_meta(tool, self._limits)

    def _names_beside(self, taken: set[str]) -> dict[str, str]:
        names = {(_YIELDING_PREFIX + own if own in taken else own): own for own in self._own}
        return {shown: own for shown, own in names.items() if shown not in taken}
