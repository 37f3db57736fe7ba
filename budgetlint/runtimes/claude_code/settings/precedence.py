"""Finds the settings of Claude Code that another setting overrides or lowers."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from budgetlint.core.config.layers import Layer, Setting
from budgetlint.core.config.values import shown

WINDOW_VARIABLE = "env.CLAUDE_CODE_AUTO_COMPACT_WINDOW"
_THINKING = "env.MAX_THINKING_TOKENS"
_REPLY = "env.CLAUDE_CODE_MAX_OUTPUT_TOKENS"
_NO_LARGE_WINDOW = "env.CLAUDE_CODE_DISABLE_1M_CONTEXT"
_NO_MEMORY = "env.CLAUDE_CODE_DISABLE_AUTO_MEMORY"
_NO_BETAS = "env.CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS"
_SMALL_WINDOW = 200_000


class Conflict(NamedTuple):
    """A written value that another setting overrules."""

    name: str
    winner: str
    lowered_to: int | None = None
    """None if the value has no effect at all."""


def conflicts(settings: Layer) -> dict[str, Conflict]:
    """The conflicts, by the name of the value that loses. Two settings that agree have none."""
    written = {
        name: setting.value
        for name, setting in settings.items()
        if setting.origin != "default" and setting.value is not None
    }
    found = [*_capped(written), *_beaten(written)]
    return {each.name: each for each in found if each.name in written and each.winner in written}


def with_conflicts(settings: Layer) -> Layer:
    """The settings, with a note on each value that loses."""
    noted = dict(settings)
    for name, winner, lowered_to in conflicts(settings).values():
        setting, cause = settings[name], f"{winner} is {shown(settings[winner].value)}"
        if lowered_to is None:
            noted[name] = setting._replace(note=f"no effect, since {cause}")
        else:
            note = f"clamped from {setting.value}, since {cause}"
            noted[name] = setting._replace(value=lowered_to, note=note)
    return noted


def session_window(settings: Layer) -> Setting:
    """Return the setting that gives the session its window. Its value is None if there is none."""
    variable = settings[WINDOW_VARIABLE]
    return variable if variable.value else settings["autoCompactWindow"]


def _windows(written: dict[str, Any]) -> list[str]:
    return [name for name in written if name.endswith("autoCompactWindow")]


def _capped(written: dict[str, Any]) -> Iterator[Conflict]:
    if written.get(_THINKING, 0) >= written.get(_REPLY, 0) > 0:
        yield Conflict(_THINKING, _REPLY, written[_REPLY] - 1)
    for name in (*_windows(written), WINDOW_VARIABLE) if written.get(_NO_LARGE_WINDOW) else ():
        if isinstance(window := written.get(name), int) and window > _SMALL_WINDOW:
            yield Conflict(name, _NO_LARGE_WINDOW, _SMALL_WINDOW)


def _beaten(written: dict[str, Any]) -> Iterator[Conflict]:
    yield Conflict("env.BASH_MAX_OUTPUT_LENGTH", "bashOutputMaxChars")
    yield Conflict("skillListingBudgetFraction", "env.SLASH_COMMAND_TOOL_CHAR_BUDGET")
    for name in _windows(written):
        if written[name] != written.get(WINDOW_VARIABLE):
            yield Conflict(name, WINDOW_VARIABLE)
    if written.get("alwaysThinkingEnabled") != bool(written.get(_THINKING)):
        yield Conflict("alwaysThinkingEnabled", _THINKING)
    if written.get("autoMemoryEnabled") == written.get(_NO_MEMORY):
        yield Conflict("autoMemoryEnabled", _NO_MEMORY)
    if written.get(_NO_BETAS) and written.get("env.ENABLE_TOOL_SEARCH") != "false":
        yield Conflict("env.ENABLE_TOOL_SEARCH", _NO_BETAS)
    yield from _without_compaction(written)


def _without_compaction(written: dict[str, Any]) -> Iterator[Conflict]:
    """The settings that have no effect because another turns automatic compaction off."""
    off = {"autoCompactEnabled": False, "env.DISABLE_AUTO_COMPACT": True}
    switches = off | {"env.DISABLE_COMPACT": True}
    winner = next((name for name, value in switches.items() if written.get(name) is value), None)
    if winner:
        yield from (Conflict(name, winner) for name in off if written.get(name) is not off[name])
        thresholds = (*_windows(written), WINDOW_VARIABLE, "env.CLAUDE_AUTOCOMPACT_PCT_OVERRIDE")
        yield from (Conflict(name, winner) for name in thresholds)
