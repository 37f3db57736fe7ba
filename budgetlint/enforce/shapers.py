"""Chooses what cuts a tool's output: the runtime's own shaper, or our cutter within its limits."""

import os
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Callable, Sequence
from functools import cache
from typing import Literal

from budgetlint.core.budget import Budget, OutputLimits, ToolOutput
from budgetlint.core.cutter.cutter import Cutter
from budgetlint.core.cutter.notices import Fetch, spill_command
from budgetlint.core.output.cache_store import CacheStore
from budgetlint.core.output.output import Output
from budgetlint.core.output.plain_text import plain_text
from budgetlint.core.output.shaping import Shaped, Shaper
from budgetlint.core.output.store import SavedOutput, Store

Mode = Literal["fit", "focus"]
Pointer = Callable[[SavedOutput, Fetch], str]

_COUNTED_BYTES = 256 * 1024  # of a large output, to tell whether it has too many tokens


def shaper_for(
    budget: Budget,
    tool: str,
    mode: Mode | None = None,
    max_bytes: int | None = None,
    keep_lines: Sequence[str] = (),
) -> Shaper:
    """Our cutter or, with neither `mode` nor `max_bytes`, the runtime's.

    `max_bytes` alone means focus.
    """
    if mode is None and max_bytes is None:
        return budget.shaper(tool)
    limits = limits_for(budget, tool, max_bytes)
    if mode == "fit" and max_bytes is None and (own := budget.output(tool)).strategies:
        if own.is_exempt:
            return budget.shaper(tool)
        return _InRuntimesTerms(limits, tool, own, keep_lines)
    return cutter_for(limits, tool, mode or "focus", keep_lines=keep_lines)


def limits_for(
    budget: Budget, tool: str, max_bytes: int | None = None, *, failed: bool = False
) -> OutputLimits:
    """The caps that our cutter must meet for a tool.

    `max_bytes` replaces all of the budget's own.
    """
    if max_bytes is not None:
        return OutputLimits(max_bytes, decodes=False)
    limits = budget.output_limits(tool)
    if failed and limits.max_bytes_on_failure is not None:
        return limits._replace(max_bytes=limits.max_bytes_on_failure)
    return limits


def cutter_for(
    limits: OutputLimits,
    tool: str,
    mode: Mode,
    store: Store | None = None,
    pointer: Pointer | None = None,
    keep_lines: Sequence[str] = (),
) -> Shaper:
    """Return our cutter for these limits.

    By default it saves in our store, which `budget spill` reads anywhere.
    """
    cutter = Cutter(
        limits.max_bytes,
        limits.max_lines,
        focus=mode == "focus",
        head_lines=limits.head_lines,
        tail_lines=limits.tail_lines,
        store=(store or CacheStore()) if limits.saves else None,
        tool=tool,
        pointer=pointer or spill_pointer,
        keep_lines=keep_lines,
        clean=plain_text,
        bytes_setting=limits.bytes_setting,
        lines_setting=limits.lines_setting,
    )
    return _WithinTextLimits(cutter, limits) if limits.token_share or limits.decodes else cutter


def spill_pointer(saved: SavedOutput, fetch: Fetch, *, plain: bool = False) -> str:
    """The notice of how to fetch more.

    With `plain`, its command drops the saved copy's colour codes.
    """
    return runnable(spill_command(saved, fetch, plain=plain))


def runnable(notice: str) -> str:
    """A notice whose `budget spill` commands also run where `budget` is not on PATH."""
    return notice.replace("budget spill ", f"{_program()} spill ")


@cache
def _program() -> str:
    if shutil.which("budget"):
        return "budget"
    folders = (os.path.dirname(os.path.abspath(sys.argv[0])), sysconfig.get_path("scripts"))
    found = shutil.which("budget", path=os.pathsep.join(folders))
    return shlex.quote(found.replace(os.sep, "/")) if found else "budget"


class _WithinTextLimits(Shaper):
    """Lowers the byte cap until the result also fits as the runtime measures its text."""

    def __init__(self, cutter: Cutter, limits: OutputLimits) -> None:
        self._cutter, self._limits = cutter, limits
        self.max_bytes, self.max_lines = limits.max_bytes, limits.max_lines
        self.safe_size = 0 if limits.token_share else cutter.safe_size / 3

    def shape(self, output: Output, *, save: bool = False) -> Shaped:
        limits, cutter = self._limits, self._cutter
        # With a tokenizer the first cut seldom fits, and some stores keep a copy for each.
        saves_at_once = save and not limits.token_share
        shaped = cutter.shape(output, save=saves_at_once)
        exceeded = list(shaped.exceeded)
        while self.max_bytes and (share := limits.text_share(Output(shaped.data))) > 1:
            cutter = cutter.with_caps(int(shaped.size / share * 0.9), cutter.max_lines)
            shaped = cutter.shape(output, save=saves_at_once)
        if not (limits.token_share and shaped.changed):
            return shaped
        if limits.tokens_setting and limits.token_share(Output(output.read(0, _COUNTED_BYTES))) > 1:
            exceeded.append(limits.tokens_setting)
        shaped = cutter.shape(output, save=True) if save else shaped
        return shaped._replace(exceeded=exceeded or shaped.exceeded)


class _InRuntimesTerms(Shaper):
    """Fit that names its strategy as the runtime does, and saves where and when it would."""

    def __init__(
        self, limits: OutputLimits, tool: str, own: ToolOutput, keep_lines: Sequence[str]
    ) -> None:
        limits = limits._replace(saves=own.saves_to is not None)
        self._own = own
        self._fit = cutter_for(limits, tool, "fit", own.saves_to, self._pointer, keep_lines)
        self.max_bytes, self.max_lines = limits.max_bytes, limits.max_lines
        self.safe_size = self._fit.safe_size

    def shape(self, output: Output, *, save: bool = False) -> Shaped:
        assert self._own.strategies
        shaped, (saved, unsaved) = self._fit.shape(output, save=save), self._own.strategies
        strategy = saved if shaped.uri else unsaved
        return shaped._replace(strategy=strategy) if shaped.changed else shaped

    def _pointer(self, saved: SavedOutput, fetch: Fetch) -> str:
        arguments = shlex.join(self._own.spill_arguments(saved))
        return spill_pointer(saved._replace(id=arguments), fetch)
