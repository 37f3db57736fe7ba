"""Applies limits on output to recorded tool results, as `budget preview` does to one output."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec

from budgetlint.core.budget import Budget, Selection
from budgetlint.core.hooks.status import HookStatus
from budgetlint.core.output.lines import Line, error_lines
from budgetlint.core.output.output import Output
from budgetlint.core.output.shaping import Shaped, Shaper
from budgetlint.core.transcripts import ToolResult, Transcript
from budgetlint.enforce.hooks import hook_status
from budgetlint.enforce.shapers import Mode, cutter_for, limits_for
from budgetlint.runtimes.registry import open_budget, runtimes

LISTED = 10
"""The length of each list of examples."""
QUOTED_LENGTH = 1000
"""Far more than a report shows, so that a secret is masked before it is cut."""
_NOTICE_BYTES = 300  # by which two notices of the same cut can differ
_OUR_LAST_NOTICE = re.compile(r"\nMore: (?:read (?:lines|bytes)|`.*budget.* spill read)")
_OUR_SAVED_COPY = re.compile(r"Full output saved to: .*budgetlint")
_LAST_NOTICE_REACH = 1000


class OurCut(NamedTuple):
    """`budget run`'s cut, in place of the runtime's."""

    mode: Mode
    max_bytes: int | None = None
    keep_lines: Sequence[str] = ()


class Cut(msgspec.Struct, gc=False):
    """What a limit does to one result."""

    size: int
    lost_count: int
    lost_errors: list[str]
    kept_count: int
    kept_errors: list[str]
    loses_last_line: bool


class Limits:
    """The limits on every tool, for the sessions of each runtime."""

    def __init__(self, budgets: Mapping[str, Selection], our_cut: OurCut | None) -> None:
        self._budgets = {runtime: open_budget(each) for runtime, each in budgets.items()}
        self._hooks = {runtime: hook_status(each) for runtime, each in self._budgets.items()}
        self._our_cut = our_cut
        self._tools: dict[tuple[str, str, str], ToolLimits] = {}

    def on(self, written_as: type[Transcript], tool: str, model: str) -> "ToolLimits":
        key = written_as.runtime, tool, model if written_as.limits_depend_on_model else ""
        if key not in self._tools:
            budget, hook = self._budgets[written_as.runtime], self._hooks[written_as.runtime]
            self._tools[key] = ToolLimits(written_as, tool, model, budget, hook, self._our_cut)
        return self._tools[key]


class ToolLimits:
    """Sends the results of one tool through its shaper."""

    def __init__(
        self,
        written_as: type[Transcript],
        tool: str,
        model: str,
        budget: Budget,
        hook: HookStatus,
        our_cut: OurCut | None,
    ) -> None:
        self.kind = written_as.common_names.get(tool, tool)
        self.notes: list[str] = []
        self.is_spared = self.kind in runtimes()[budget.runtime].savings.spared_tools
        self._written_as = written_as
        self._is_own = written_as.runtime == budget.runtime and our_cut is None
        # Another runtime's budget takes what the model got for the tool's own text.
        self._unwraps = self._is_own or our_cut is not None
        name = budget.tool_name(self.kind)
        self._on_failure: Shaper | None
        self._trap: Shaper | None = None
        """Our hook's cut of a failing command."""
        if our_cut:
            limits = (limits_for(budget, name, our_cut.max_bytes, failed=f) for f in (False, True))
            self._shaper, self._on_failure = (
                cutter_for(each, name, our_cut.mode, keep_lines=our_cut.keep_lines)
                for each in limits
            )
        else:
            if self._is_own:
                native = written_as.own_shaper(budget, tool, model)
            else:
                native = budget.shaper(name)
                self.notes = native.caveats(Output(""))
            self._shaper = hook.shaper(name) or native
            self._trap = hook.shaper(name, failed=True)
            self._on_failure = self._trap or native.on_failure()
        self._reaches_failures = bool(our_cut or self._trap or native.shapes_failures)
        self._changed_settings = {
            key for key, setting in budget.settings(name).items() if setting.origin != "default"
        }
        self._safe_size = min(each.safe_size for each in (self._shaper, self._on_failure) if each)
        self._line_limit = self._shaper.max_lines or math.inf

    def reaches(self, result: ToolResult) -> bool:
        return not result.is_preview and (self._reaches_failures or not result.failed)

    def cut(
        self, result: ToolResult, size: int, lines: int, warnings: dict[str, int]
    ) -> Cut | None:
        """None where the result stays as it is. `warnings` gets each new one, with its line."""
        shaper = self._on_failure if result.failed else self._shaper
        # Most results are well within their limits, and never reach the shaper.
        if (
            (size <= self._safe_size and lines < self._line_limit)
            or not shaper
            or result.is_preview
        ):
            return None
        own = self._written_as.unwrap(result) if self._unwraps else None
        shaped = shaper.shape(Output(own.text if own else result.text))
        # The runtime applied its defaults at the time. Where a result is larger, the call asked.
        is_trapped = shaper is self._trap and not shaped.exceeded
        if self._is_own and not is_trapped and self._changed_settings.isdisjoint(shaped.exceeded):
            return None
        if shaped.failure or shaped.warnings:
            warnings.setdefault(shaped.failure or shaped.warnings[0], result.line)
        if not shaped.changed:
            return None
        after = shaped.size
        if own and not (self._is_own and self._written_as.shaper_adds_frame):
            after = own.rendered_size(after, shaped.data.count(b"\n") + 1)
        if after > size - _NOTICE_BYTES and ((own and own.was_cut) or was_cut_by_us(result.text)):
            return None
        return _describe_cut(shaped, after, is_command=self.kind == "Bash")


def was_cut_by_us(text: str) -> bool:
    """Whether our hook or `budget run` cut a result before it was recorded."""
    return bool(
        _OUR_LAST_NOTICE.search(text, len(text) - _LAST_NOTICE_REACH)
        or ("Full output saved to: " in text and _OUR_SAVED_COPY.search(text))
    )


def _describe_cut(shaped: Shaped, size: int, *, is_command: bool) -> Cut:
    output, lost = shaped.original, shaped.lost
    edges = [0, *(edge for gap in lost for edge in (gap.start, gap.stop)), output.size]
    kept = filter(None, map(range, edges[::2], edges[1::2]))
    end = output.before_trailing(b"\n")
    return Cut(
        size,
        *_count_errors(error_lines(output, lost)),
        *_count_errors(error_lines(output, kept)),
        is_command and any(gap.start < end <= gap.stop for gap in lost),
    )


def _count_errors(errors: Iterable[Line]) -> tuple[int, list[str]]:
    """Return the number of lines, and the first few that differ."""
    number = 0
    examples: dict[str, None] = {}
    for error in errors:
        number += 1
        if len(examples) < LISTED:
            examples[error.text[:QUOTED_LENGTH]] = None
    return number, list(examples)
