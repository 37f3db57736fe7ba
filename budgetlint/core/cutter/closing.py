"""The notices that end a cut: how much is hidden, which errors, and how to fetch more."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from budgetlint.core.cutter import notices
from budgetlint.core.cutter.evidence import Evidence
from budgetlint.core.cutter.kept import Kept
from budgetlint.core.cutter.notices import Fetch
from budgetlint.core.cutter.pieces import Place
from budgetlint.core.output import signs
from budgetlint.core.output.output import Output
from budgetlint.core.output.scan import MarkedLine, marked_lines

_ERRORS_NUMBERED = 3
_LINES_BEFORE_ERROR = 5
_MOST_BYTES_FETCHED = 16 * 1024
_MOST_LINES_FETCHED = 200


class Losses(NamedTuple):
    """The amounts and the errors that a cut hides, for its closing notices."""

    lines: int
    size: int
    errors: int
    error_lines: Sequence[int]
    """The numbers of the few that are most worth reading."""
    fetch: Fetch

    @classmethod
    def at_most(cls, output: Output, errors: int) -> "Losses":
        """Figures with at least as many digits as any cut's, to set room aside for."""
        numbers = [output.lines] * min(errors, _ERRORS_NUMBERED)
        fetch = Fetch("bytes", output.size, output.size)
        return cls(output.lines, output.size, errors + (errors > 0), numbers, fetch)

    @classmethod
    def of(cls, kept: Kept, evidence: Evidence | None, max_bytes: int, max_lines: int) -> "Losses":
        output, gaps = kept.reader.output, kept.gaps()
        errors, best = _hidden_errors(kept, evidence) if evidence else (0, [])
        fetch = Fetch("lines", 1, 1 if gaps else output.lines)
        if gaps and evidence:  # without it, the middle cannot be read
            lead = best[0] if best else _best_hidden_hint(kept, evidence)
            gap = (lead and kept.gap_at(lead.offset)) or max(gaps, key=_size)
            start = _shortly_before(kept, lead, gap[0], max_bytes) if lead else gap[0]
            fetch = _fetch(output, start, gap[1], max_bytes, max_lines)
        numbers = sorted(marked.line for marked in best)
        blank = output.size - kept.reader.end.offset  # lines at the end, which need no marker
        size = sum(map(_size, gaps)) + blank
        return cls(_lines_touched(gaps) + blank, size, errors, numbers, fetch)


class Closing(NamedTuple):
    """Which notices a result ends with."""

    total_lines: int
    message: str
    pointer: Callable[[Fetch], str] | None
    has_amount: bool = True
    has_errors: bool = True

    def shorter_forms(self) -> Iterator["Closing"]:
        """This one, then what is left as a small cap drives notices out. The pointer goes last."""
        yield self
        yield self._replace(has_amount=False)
        yield self._replace(has_amount=False, message="")
        yield self._replace(has_amount=False, message="", has_errors=False)
        yield self._replace(has_amount=False, message="", pointer=None)
        yield self._replace(has_amount=False, message="", pointer=None, has_errors=False)

    def text(self, losses: Losses, summary: str = "") -> bytes:
        """The closing notices.

        They start with a newline, in case the kept text does not end with one.
        """
        facts = []
        if self.has_amount and self.pointer:
            facts.append(notices.hidden_amount(losses.lines, self.total_lines, losses.size))
        if self.has_errors and losses.errors:
            facts.append(notices.hidden_errors(losses.errors, losses.error_lines))
        pointer = self.pointer(losses.fetch) if self.pointer else ""
        lines = (summary, self.message, f"[{'; '.join(facts)}]" if facts else "", pointer)
        return "".join(f"\n{line}" for line in lines if line).encode(errors="replace")


def _size(gap: tuple[Place, Place]) -> int:
    return gap[1].offset - gap[0].offset


def _lines_touched(gaps: list[tuple[Place, Place]]) -> int:
    touched = counted_to = 0
    for start, stop in gaps:
        last = stop.line_before
        touched += last - max(start.line - 1, counted_to)
        counted_to = last
    return touched


def _hidden_errors(kept: Kept, evidence: Evidence) -> tuple[int, list[MarkedLine]]:
    """How many error lines are hidden, and the best of them."""
    if not evidence.errors:
        return 0, []
    shown = {
        marked.line
        for start, stop in kept.spans()
        for marked in marked_lines(kept.reader.output, range(start.offset, stop.offset), start.line)
        if marked.sign.is_error
    }
    hidden = [
        marked
        for _, marked in evidence.rated
        if marked.sign.is_error and marked.line not in shown and kept.gap_at(marked.offset)
    ]
    number = max(evidence.errors - len(shown), len(hidden))
    return number, hidden[:_ERRORS_NUMBERED]


def _best_hidden_hint(kept: Kept, evidence: Evidence) -> MarkedLine | None:
    """Where every error is shown, the rest of a report or a stack is what to read next."""
    rated = evidence.rated if evidence.errors else ()
    hints = (marked for _, marked in rated if marked.sign.weight >= signs.FRAME.weight)
    return next((marked for marked in hints if kept.gap_at(marked.offset)), None)


def _shortly_before(kept: Kept, error: MarkedLine, gap_start: Place, max_bytes: int) -> Place:
    output = kept.reader.output
    earliest = max(gap_start.offset, error.offset - min(max_bytes, _MOST_BYTES_FETCHED) // 4)
    start = output.before_newlines(_LINES_BEFORE_ERROR + 1, earliest, error.offset)
    if not kept.reader.place(start, 0).starts_line:
        start = output.after_newlines(1, start, error.offset)
    return kept.reader.place(start, error.line - output.count_newlines(start, error.offset))


def _fetch(output: Output, start: Place, stop: Place, max_bytes: int, max_lines: int) -> Fetch:
    reach = min(stop.offset, start.offset + min(max_bytes, _MOST_BYTES_FETCHED))
    lines = min(output.count_newlines(start.offset, reach), max_lines, _MOST_LINES_FETCHED)
    if lines and start.starts_line:
        return Fetch("lines", start.line, start.line + lines - 1)
    return Fetch("bytes", start.offset, max(reach - 1, start.offset))
