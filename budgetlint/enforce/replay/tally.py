"""The sizes of tool results before and after their limits, summed up by tool."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import astuple, dataclass, field, fields, replace

from budgetlint.core.secrets import mask_secrets
from budgetlint.enforce.replay.limits import LISTED
from budgetlint.enforce.replay.meter import Measured

_LARGE_BYTES = 4 * 1024
_EXCERPT_LENGTH = 200
BYTE_CAPS = tuple(step << shift for shift in range(8, 17) for step in (2, 3))
LINE_CAPS = (10, 20, 50, 100, 200, 500, 1000, 2000)
_LINE_WIDTHS = (20, 30, 40, 50, 60, 80, 100, 130, 160, 200, 300, 400)


@dataclass(slots=True)
class Totals:
    """The sums of a replay.

    A sum whose name starts with `carried` counts a result once for each later request that held it.
    """

    tool_results: int = 0
    results_cut: int = 0
    results_failed: int = 0
    bytes_failed: int = 0
    bytes_before: int = 0
    bytes_cut: int = 0
    tokens_before: int = 0
    tokens_cut: int = 0
    carried_bytes_before: int = 0
    carried_bytes_cut: int = 0
    carried_tokens_before: int = 0
    carried_tokens_cut: int = 0
    error_lines_lost: int = 0
    error_lines_kept: int = 0
    """The error lines that stay visible in results that were cut."""
    last_lines_lost: int = 0
    """Commands' outputs that were cut at their end, where a log often gives its outcome."""

    @classmethod
    def of(cls, parts: Iterable["Totals"]) -> "Totals":
        return cls(*map(sum, zip(*map(astuple, parts), strict=True)))


_OF_CUTS = [each.name for each in fields(Totals) if each.name.endswith(("_cut", "_lost", "_kept"))]


@dataclass(frozen=True)
class LargeResult:
    tool: str
    subject: str
    path: str
    line: int
    bytes_before: int
    bytes_after: int


@dataclass(frozen=True)
class ErrorLine:
    tool: str
    text: str
    path: str
    line: int


class SizeHistogram:
    """Sizes, grouped by the smallest of some caps that would leave them whole."""

    def __init__(self, caps: tuple[int, ...]) -> None:
        self.caps = caps
        self._counts = [0] * (len(caps) + 1)
        self._sums = [0] * (len(caps) + 1)

    def add(self, size: int, weight: int = 1) -> None:
        group = bisect_left(self.caps, size)
        self._counts[group] += weight
        self._sums[group] += size * weight

    def absorb(self, other: "SizeHistogram") -> None:
        for group in range(len(self._counts)):
            self._counts[group] += other._counts[group]
            self._sums[group] += other._sums[group]

    @property
    def count(self) -> int:
        return sum(self._counts)

    def count_over(self, cap: int) -> int:
        return sum(self._counts[self.caps.index(cap) + 1 :])

    def excess_over(self, cap: int) -> int:
        return sum(self._sums[self.caps.index(cap) + 1 :]) - cap * self.count_over(cap)


@dataclass
class Tally:
    """One tool's figures. The histograms hold only the results that a budget can reach."""

    totals: Totals = field(default_factory=Totals)
    largest: list[LargeResult] = field(default_factory=list)
    lost_errors: list[ErrorLine] = field(default_factory=list)
    kept_errors: list[ErrorLine] = field(default_factory=list)
    sizes: SizeHistogram = field(default_factory=lambda: SizeHistogram(BYTE_CAPS))
    carried_sizes: SizeHistogram = field(default_factory=lambda: SizeHistogram(BYTE_CAPS))
    lines: SizeHistogram = field(default_factory=lambda: SizeHistogram(LINE_CAPS))
    line_widths: SizeHistogram = field(default_factory=lambda: SizeHistogram(_LINE_WIDTHS))
    """The average line of each large result."""
    common_name: str = ""
    """The tool's name as every budget knows it."""

    @classmethod
    def of(cls, parts: list["Tally"]) -> "Tally":
        whole = cls(Totals.of(part.totals for part in parts))
        for part in parts:
            whole.keep_largest(part.largest)
            whole.sizes.absorb(part.sizes)
            whole.carried_sizes.absorb(part.carried_sizes)
            whole.lines.absorb(part.lines)
            whole.line_widths.absorb(part.line_widths)
        whole.lost_errors = _in_turns([part.lost_errors for part in parts])
        whole.kept_errors = _in_turns([part.kept_errors for part in parts])
        return whole

    def add(self, result: Measured, path: str, later_requests: int, *, is_new: bool) -> None:
        """Add a result as it was recorded. A copy is no further result, but it is sent too."""
        totals, size = self.totals, result.size
        totals.carried_bytes_before += size * later_requests
        totals.carried_tokens_before += result.tokens * later_requests
        if result.is_reachable:
            self.carried_sizes.add(size, later_requests)
        if not is_new:
            return
        totals.tool_results += 1
        totals.bytes_before += size
        totals.tokens_before += result.tokens
        if result.is_reachable:
            self.sizes.add(size)
            self.lines.add(result.lines)
            if size > _LARGE_BYTES:
                self.line_widths.add(size // result.lines)
        elif result.failed:
            totals.results_failed += 1
            totals.bytes_failed += size
        if len(self.largest) < LISTED or size > self.largest[-1].bytes_before:
            subject = excerpt(result.subject)
            self.keep_largest([LargeResult(result.tool, subject, path, result.line, size, size)])

    def without_cuts(self) -> "Tally":
        totals = replace(self.totals, **dict.fromkeys(_OF_CUTS, 0))
        largest = [replace(each, bytes_after=each.bytes_before) for each in self.largest]
        return replace(self, totals=totals, largest=largest, lost_errors=[], kept_errors=[])

    def add_cut(self, result: Measured, path: str, later_requests: int, *, is_new: bool) -> None:
        """Add what a limit does to a result that has been added."""
        totals, cut = self.totals, result.cut
        if cut is None:
            return
        totals.carried_bytes_cut += (result.size - cut.size) * later_requests
        totals.carried_tokens_cut += result.tokens_cut * later_requests
        if not is_new:
            return
        totals.results_cut += 1
        totals.bytes_cut += result.size - cut.size
        totals.tokens_cut += result.tokens_cut
        totals.error_lines_lost += cut.lost_count
        totals.error_lines_kept += cut.kept_count
        totals.last_lines_lost += cut.loses_last_line
        for at, each in enumerate(self.largest):
            if (each.line, each.bytes_before, each.path) == (result.line, result.size, path):
                self.largest[at] = replace(each, bytes_after=cut.size)
        for examples, texts in (
            (self.lost_errors, cut.lost_errors),
            (self.kept_errors, cut.kept_errors),
        ):
            for text in map(excerpt, texts if len(examples) < LISTED else ()):
                if len(examples) < LISTED and all(each.text != text for each in examples):
                    examples.append(ErrorLine(result.tool, text, path, result.line))

    def keep_largest(self, results: Iterable[LargeResult]) -> None:
        ranked = sorted([*self.largest, *results], key=lambda result: -result.bytes_before)
        self.largest = ranked[:LISTED]


def _in_turns(by_tool: list[list[ErrorLine]]) -> list[ErrorLine]:
    """Take one error of each tool in turn, so that a noisy tool does not fill the list."""
    turns = (error for rank in range(LISTED) for errors in by_tool for error in errors[rank:][:1])
    return list(turns)[:LISTED]


def excerpt(text: str) -> str:
    """A transcript's text for a report: without secrets, on one line, and short."""
    words = " ".join(mask_secrets(text).split())
    return words if len(words) <= _EXCERPT_LENGTH else words[:_EXCERPT_LENGTH] + "…"
