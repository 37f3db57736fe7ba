"""Finds pieces of a saved output of any size: by a range, or as the rows that match a text."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from budgetlint.core.errors import UsageError
from budgetlint.core.output.output import Output
from budgetlint.core.output.plain_text import CODE
from budgetlint.core.wording import quote

_BLOCK = 1024**2
_OVERLAP = 4096  # the longest match that is found where a block ends inside a line
_LONGEST_ROW = 1000
_EXCERPT_REACH = 100
_UNSEEN = re.compile(rb"\r(?=\r?\n) | " + CODE.pattern, re.VERBOSE)


class Row(NamedTuple):
    """A line, or an excerpt of a long one."""

    line: int
    offset: int
    """In bytes from 0: of the line's start or, in an excerpt, of the match."""
    text: str
    is_excerpt: bool = False
    is_match: bool = True


def parse_range(text: str, origin: int) -> tuple[int, int | None]:
    """`FIRST:LAST`, counted from `origin`. LAST is included, and None if it is left out."""
    if match := re.fullmatch(r"([0-9]{0,18})([:-]([0-9]{0,18}))?", text):
        first = int(match[1] or origin)
        last = int(match[3]) if match[3] else None if match[2] else first
        if origin <= first <= (first if last is None else last):
            return first, last
    raise UsageError(
        f"{quote(text)} is not a range such as 10:20, 10:, :20 or 10. It counts from {origin}"
    )


def matches(output: Output, query: str, *, regex: bool = False) -> Iterator[Row]:
    """Each line that matches, in any letter case, and of a long line each match.

    Colour codes are passed over, so that what `budget run` showed can be searched for.
    """
    pattern = compiled_query(query, regex)
    line, counted, shown_until = 1, 0, 0
    for start, stop in _spans(output, pattern):
        if start < shown_until:
            continue
        line += output.count_newlines(counted, start)
        counted = start
        row, shown_until = _row_at(output, line, start, stop)
        yield row


def with_context(output: Output, found: Iterable[Row], lines: int) -> Iterator[Row]:
    """The rows, and so many lines on each side of each. No line is given twice."""
    last: Row | None = None
    for row in found:
        if last and row.line > last.line:
            for following in _lines_after(output, last, min(lines, row.line - last.line - 1)):
                last = following
                yield following
        if before := min(lines, max(row.line - (last.line if last else 0) - 1, 0)):
            start = output.before_newlines(before + 1, stop=row.offset)
            yield from _lines_from(output, start, row.line - before, before)
        last = row
        yield row
    if last:
        yield from _lines_after(output, last, lines)


def compiled_query(query: str, regex: bool) -> Any:
    """An RE2 pattern that ignores letter case. Raises UsageError for a query that is none."""
    import re2  # its time is linear whatever the pattern, also on one huge line

    if not query or "\n" in query:
        raise UsageError("the text to find must be a part of one line, and not empty")
    options = re2.Options()
    options.literal, options.never_nl = not regex, True
    options.case_sensitive = options.log_errors = False
    try:
        return re2.compile((f"(?m){query}" if regex else query).encode(errors="replace"), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").replace("(?m)", "")
        raise UsageError(
            f"{quote(query)} is not a regular expression: {reason}. "
            "The syntax is RE2's, which has no lookaround and no backreferences"
        ) from None


def _spans(output: Output, pattern: Any) -> Iterator[tuple[int, int]]:
    """The start and stop of each match."""
    start = 0
    while start < output.size:
        origin = max(start - _OVERLAP, 0)  # `^` and `\b` look back
        stop = min(start + _BLOCK, output.size)
        block = _Block(output.read(origin, stop + _OVERLAP))
        for match in pattern.finditer(block.text):
            first = origin + block.raw_offset(match.start())
            if start <= first < stop:
                yield first, origin + block.raw_offset(match.end())
        start = stop


class _Block:
    """Bytes without colour codes or the CR of CRLF, and the way back to their offsets."""

    def __init__(self, raw: bytes) -> None:
        self._raw = raw
        self.text = _UNSEEN.sub(b"", raw) if b"\x1b" in raw or b"\r" in raw else raw
        self._places: list[int] = []
        self._removed = [0]

    def raw_offset(self, offset: int) -> int:
        if not self._places and len(self.text) < len(self._raw):
            for code in _UNSEEN.finditer(self._raw):
                self._places.append(code.start() - self._removed[-1])
                self._removed.append(self._removed[-1] + len(code[0]))
        return offset + self._removed[bisect_right(self._places, offset)]


def _row_at(output: Output, line: int, start: int, stop: int) -> tuple[Row, int]:
    """The row of a match, and the offset before which no other match needs one."""
    before = output.read(max(start - _LONGEST_ROW - 1, 0), start).rpartition(b"\n")[2]
    after = output.read(start, start + _LONGEST_ROW + 1).partition(b"\n")[0]
    if len(before) + len(after) <= _LONGEST_ROW:
        return Row(line, start - len(before), _text(before + after)), start + len(after) + 1
    left = output.boundary_after(start - min(len(before), _EXCERPT_REACH))
    reach = min(stop - start, _EXCERPT_REACH) + _EXCERPT_REACH
    right = output.boundary_before(start + min(len(after), reach))
    text = _text(output.read(left, right))
    if left > start - len(before):
        text = f"…{text}"
    if right < start + len(after):
        text = f"{text}…"
    # A pattern that matches nothing, such as `x*`, does so at every byte.
    return Row(line, start, text, True), stop if stop > start else output.after_newlines(1, start)


def _lines_after(output: Output, row: Row, count: int) -> Iterator[Row]:
    if count:
        yield from _lines_from(output, output.after_newlines(1, row.offset), row.line + 1, count)


def _lines_from(output: Output, start: int, first: int, count: int) -> Iterator[Row]:
    for line in range(first, first + count):
        if start >= output.size:
            return
        row, stop = _row_at(output, line, start, start)
        yield row._replace(is_match=False)
        start = stop


def _text(raw: bytes) -> str:
    return CODE.sub(b"", raw).rstrip(b"\r").decode(errors="replace")
