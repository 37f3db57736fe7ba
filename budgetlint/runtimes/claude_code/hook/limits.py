"""The two sources of a limit on one tool: the settings, and the sub-agent that calls it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from budgetlint.core.config.layers import Layer
    from budgetlint.core.hooks.events import Plan

CAPS = ("max_output_lines", "max_output_bytes")
TOOL_FIELDS = (*CAPS, "on_overflow", "head_lines", "tail_lines")
"""The fields of a `context_budget` that bear on a tool's output."""
_EXIT_CODE_LINE = len("Exit code 255\n")
LONGEST_WHOLE_FAILURE = 11_024
"""The most characters of a failure that Claude Code shows whole, with the exit code's line."""


class AgentLimits(NamedTuple):
    """What a sub-agent's `context_budget` sets. Its caps hold for the whole result."""

    max_output_bytes: int | None = None
    max_output_lines: int | None = None
    head_lines: int | None = None
    tail_lines: int | None = None
    names: tuple[str, ...] = ()
    """The dotted names that these came from."""

    @classmethod
    def of(cls, written: Layer) -> AgentLimits:
        values = by_field(written)
        if values.get("on_overflow") == "passthrough":
            return cls()
        return cls(
            names=tuple(written), **{key: values[key] for key in cls._fields if key in values}
        )

    def exceeded_limits(self, size: int, lines: int) -> list[str]:
        """The names of the caps that a text of this size is over."""
        is_over = {
            "max_output_bytes": size > (self.max_output_bytes or size),
            "max_output_lines": lines > (self.max_output_lines or lines),
        }
        return [self.name_of(field) for field in is_over if is_over[field]]

    def name_of(self, field: str) -> str:
        return next(name for name in self.names if name.endswith(field))


def by_field(settings: Layer) -> dict[str, Any]:
    return {name.rpartition(".")[2]: setting.value for name, setting in settings.items()}


def tighter(*caps: int | None) -> int | None:
    """The lowest of the caps. None and 0 mean no cap."""
    return min(filter(None, caps), default=None)


def failure_sizes(plan: Plan) -> tuple[int, int]:
    """The most bytes of a failing command that stay whole, and the size to cut a longer one to."""
    shown = min(plan["read_back"], LONGEST_WHOLE_FAILURE - _EXIT_CODE_LINE)
    if 0 < plan["max_bytes"] < shown:
        return plan["max_bytes"], max(
            min(plan["max_bytes"] - _EXIT_CODE_LINE, plan["failure_bytes"]), 1
        )
    return shown, plan["failure_bytes"]
