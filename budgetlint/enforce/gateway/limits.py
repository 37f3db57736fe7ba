"""What the gateway takes from a budget, whichever runtime it belongs to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from budgetlint.core.budget import Budget, OutputLimits
from budgetlint.core.cutter.notices import Fetch
from budgetlint.core.output.cache_store import project_stores
from budgetlint.core.output.options import NO_OUTPUT_OPTIONS, OutputOptions
from budgetlint.core.output.output import Output
from budgetlint.core.output.shaping import Shaper
from budgetlint.core.output.store import SavedOutput, Store
from budgetlint.core.serving import ServedAgent
from budgetlint.enforce.shapers import Mode, cutter_for, room_for
from budgetlint.runtimes.registry import ability_of, runtimes_with

Json = dict[str, Any]

READER = "read_artifact"
_UNNAMED_SERVER = "server"


@dataclass(frozen=True)
class GatewayLimits:
    output_limits: Callable[[str], OutputLimits]
    """By the server's own name for a tool."""
    stores: Sequence[Store]
    """We save in the first, and read them all."""
    warn: Callable[[str], None]
    mode: Mode = "focus"
    agent: ServedAgent = field(default_factory=ServedAgent)
    keep_lines: Sequence[str] = ()

    def shaper(self, tool: str, reader: str = READER) -> Shaper:
        """The cutter for a tool.

        `reader` is the name under which the client knows `read_artifact`.
        """
        limits, pointer = self.output_limits(tool), partial(_pointer, reader)
        return cutter_for(limits, tool, self.mode, self.stores[0], pointer, self.keep_lines)

    def fits(self, tool: str, text: str) -> bool:
        return self.output_limits(tool).holds(Output(text))


def gateway_limits(
    budget: Budget,
    warn: Callable[[str], None],
    mode: Mode = "focus",
    max_bytes: int | None = None,
    server: str | None = None,
    folder: Path | None = None,
    options: OutputOptions = NO_OUTPUT_OPTIONS,
) -> GatewayLimits:
    """A budget's limits for the gateway.

    `server` is the client's name for it, which MCP does not tell.
    `folder` is any folder of the project whose saved outputs the model may read.
    """
    if not server and max_bytes is None and any(t.startswith("mcp__") for t in budget.tools()):
        warn("limits on `mcp__SERVER__TOOL` apply only with `--name SERVER`")

    @lru_cache(maxsize=1024)
    def output_limits(tool: str) -> OutputLimits:
        if options.is_uncut():
            return OutputLimits(None)
        return room_for(budget, budget.mcp_tool_name(server or _UNNAMED_SERVER, tool), max_bytes)

    agent = ServedAgent()
    if budget.runtime in runtimes_with("serving"):
        agent = ability_of(budget.runtime, "serving").served_agent(budget)
    stores = [*project_stores(folder), *budget.stores()]
    return GatewayLimits(output_limits, stores, warn, mode, agent, options.keep_lines)


def _pointer(reader: str, saved: SavedOutput, fetch: Fetch) -> str:
    """The notice of how to fetch more. It names a tool, since the model may have no shell."""
    piece = f'lines="{fetch.first}:{fetch.last}"'
    if fetch.unit == "bytes":
        piece = f"offset={fetch.first}, limit={fetch.last - fetch.first + 1}"
    return f'More: {reader}(artifact_id="{saved.id}", {piece})'
