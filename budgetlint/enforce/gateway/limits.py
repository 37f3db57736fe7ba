"""The gateway's limits, from any runtime's budget, and how one message's parts share them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from budgetlint.core.budget import Budget, OutputLimits
from budgetlint.core.cutter.notices import Fetch
from budgetlint.core.handshake import ServedAgent
from budgetlint.core.output.cache_store import project_stores
from budgetlint.core.output.options import NO_OUTPUT_OPTIONS, OutputOptions
from budgetlint.core.output.output import Output
from budgetlint.core.output.store import SavedOutput, Store
from budgetlint.enforce.shapers import Mode, cutter_for, limits_for
from budgetlint.runtimes.registry import ability_of, runtimes_with

Json = dict[str, Any]

READER = "read_artifact"
_UNNAMED_SERVER = "server"
_BETWEEN_BLOCKS = "\n\n"  # as some clients join them
_LEAST_FRACTION = 0.01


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


class Allowance:
    """One message's budget, as its parts use it up."""

    def __init__(self, gateway: GatewayLimits, tool: str, reader: str = READER) -> None:
        """`reader` is the name under which the client knows `read_artifact`."""
        self._gateway, self._tool, self._reader = gateway, tool, reader
        self._limits = gateway.output_limits(tool)
        self._left = 1.0

    def holds(self, texts: Sequence[str]) -> bool:
        return self._limits.holds(Output(_BETWEEN_BLOCKS.join(texts)))

    def take(self, text: str, most: float) -> bool:
        """Set room aside for a text that stays whole, if it needs no more than this fraction."""
        if not _scaled(self._limits, most).holds(Output(text)):
            return False
        self._left -= self._fraction_of(text)
        return True

    def share(self, parts: Sequence[Sequence[str]]) -> list[str | None]:
        """For each part, its texts joined and cut, or None if they fit as they are.

        The parts get equal room, and what a small one leaves goes to the larger ones.
        """
        cuts: list[str | None] = [None] * len(parts)
        order = sorted(range(len(parts)), key=lambda index: sum(map(len, parts[index])))
        for done, index in enumerate(order):
            limits = _scaled(self._limits, self._left / (len(parts) - done))
            text = _BETWEEN_BLOCKS.join(parts[index])
            if not limits.holds(Output(text)):
                cuts[index] = text = self._cut("\n".join(parts[index]), limits)
            if done + 1 < len(parts):
                self._left -= self._fraction_of(text)
        return cuts

    def _cut(self, text: str, limits: OutputLimits) -> str:
        gateway, pointer = self._gateway, partial(_pointer, self._reader)
        store = gateway.stores[0]
        cutter = cutter_for(limits, self._tool, gateway.mode, store, pointer, gateway.keep_lines)
        shaped = cutter.shape(Output(text), save=True)
        for warning in shaped.warnings:
            gateway.warn(warning)
        return shaped.text

    def _fraction_of(self, text: str) -> float:
        limits, output = self._limits, Output(text + _BETWEEN_BLOCKS)
        return max(
            output.size / limits.max_bytes if limits.max_bytes else 0,
            output.newlines / limits.max_lines if limits.max_lines else 0,
            limits.text_share(output),
        )


def _scaled(limits: OutputLimits, fraction: float) -> OutputLimits:
    fraction, token_share = max(fraction, _LEAST_FRACTION), limits.token_share
    return limits._replace(
        max_bytes=limits.max_bytes and max(int(limits.max_bytes * fraction), 1),
        max_lines=limits.max_lines and max(int(limits.max_lines * fraction), 1),
        token_share=(lambda text: token_share(text) / fraction) if token_share else None,
    )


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
        return limits_for(budget, budget.mcp_tool_name(server or _UNNAMED_SERVER, tool), max_bytes)

    agent = ServedAgent()
    if budget.runtime in runtimes_with("serving"):
        agent = ability_of(budget.runtime, "serving")(budget)
    stores = [*project_stores(folder), *budget.stores()]
    return GatewayLimits(output_limits, stores, warn, mode, agent, options.keep_lines)


def _pointer(reader: str, saved: SavedOutput, fetch: Fetch) -> str:
    """The notice of how to fetch more. It names a tool, since the model may have no shell."""
    piece = f'lines="{fetch.first}:{fetch.last}"'
    if fetch.unit == "bytes":
        piece = f"offset={fetch.first}, limit={fetch.last - fetch.first + 1}"
    return f'More: {reader}(artifact_id="{saved.id}", {piece})'
