"""Reads saved outputs for a model, one page within the budget at a time."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from itertools import islice

from budgetlint.core.budget import OutputLimits
from budgetlint.core.errors import BudgetError
from budgetlint.core.output.lines import last_lines_span, line_span
from budgetlint.core.output.output import Output
from budgetlint.core.output.search import Row, matches, parse_range, with_context
from budgetlint.core.output.store import Store, find_entry, newest_first

Page = tuple[str, str]
"""The text, then a note of where it stands. They stay apart, so that pages join up exactly."""

_PAGE_BYTES_WITHOUT_A_CAP = 256 * 1024
_ROWS_PER_PAGE = 50
_NOTE_BYTES = 80


class Artifacts:
    def __init__(self, stores: Sequence[Store], limits: OutputLimits) -> None:
        self._stores = stores
        self._limits = limits
        self._max_bytes = max(1, (limits.max_bytes or _PAGE_BYTES_WITHOUT_A_CAP) - _NOTE_BYTES)
        self._max_newlines = limits.max_lines and max(1, limits.max_lines - 3)

    def read(
        self, artifact_id: str, offset: int = 0, limit: int | None = None, lines: str | None = None
    ) -> Page:
        with self._open(artifact_id) as output:
            if offset > output.size:
                raise BudgetError(f"offset {offset} is past the end: it has {output.size} bytes")
            span = line_span(output, *parse_range(lines, 1)) if lines else range(output.size)
            if lines and not span:
                raise BudgetError(f"these lines are past the end: it has {output.lines}")
            start = output.boundary_before(max(offset, span.start))
            most = min(self._max_bytes, limit or self._max_bytes)
            end = min(max(span.stop, start), start + most)
            if self._max_newlines:
                end = output.after_newlines(self._max_newlines, start, end)
            one_character = min(output.size, output.boundary_after(start + 1))

            def page(size: int) -> Page:
                stop = max(output.boundary_before(start + size), one_character)
                return _byte_page(output, start, stop, span.stop)

            return self._shrunk(page, end - start)

    def tail(self, artifact_id: str, lines: int = 50) -> Page:
        with self._open(artifact_id) as output:
            size = output.size
            wanted = min(lines, self._max_newlines or lines)
            start = max(last_lines_span(output, wanted).start, size - self._max_bytes)
            return self._shrunk(
                lambda kept: _byte_page(output, output.boundary_after(size - kept), size, size),
                size - start,
            )

    def search(
        self,
        artifact_id: str,
        query: str,
        offset: int = 0,
        regex: bool = False,
        context: int = 0,
        limit: int = _ROWS_PER_PAGE,
    ) -> Page:
        with self._open(artifact_id) as output:
            found = list(islice(matches(output, query, regex=regex), offset, offset + limit + 1))

            def rows(kept: int, around: int) -> Iterable[str]:
                return map(_row_text, with_context(output, found[:kept], around))

            # The context gives way before the match does.
            while context and not self._fits(("\n".join(rows(1, context)), " " * _NOTE_BYTES)):
                context //= 2
            return self._rows(
                lambda kept: rows(kept, context), len(found), offset, limit, "matches"
            )

    def list(self, offset: int = 0) -> Page:
        stores = (store for store in self._stores if not store.mixes_projects)
        entries = newest_first(entry for store in stores for entry in store.entries())
        rows = [f"{entry.id}: {entry.size} bytes from {entry.tool}" for entry in entries[offset:]]
        return self._rows(lambda kept: rows[:kept], len(rows), offset, _ROWS_PER_PAGE, "artifacts")

    def _open(self, reference: str) -> AbstractContextManager[Output]:
        store, entry = find_entry(self._stores, reference)
        return store.open(entry)

    def _rows(
        self, rows: Callable[[int], Iterable[str]], total: int, offset: int, limit: int, noun: str
    ) -> Page:
        """`rows` gives the text of the first so many items, out of `total` from `offset` on."""
        if not total:
            return "", f"[no {'more ' if offset else ''}{noun}]"

        def page(kept: int) -> Page:
            onward = f"next offset {offset + kept}" if kept < total else "end"
            return "\n".join(rows(kept)), f"[{noun} {offset + 1}-{offset + kept}; {onward}]"

        text, note = self._shrunk(page, min(total, limit))
        return self._shrunk(lambda kept: (text[:kept], note), len(text))  # one row can be too long

    def _shrunk(self, page: Callable[[int], Page], size: int) -> Page:
        while size > 1 and not self._fits(page(size)):
            size = size * 3 // 4
        return page(size)

    def _fits(self, page: Page) -> bool:
        return self._limits.holds(Output("\n\n".join(page)))  # as some clients join blocks


def _byte_page(output: Output, start: int, stop: int, end: int) -> Page:
    ending = "end of the lines" if end < output.size else "end"
    onward = f"next offset {stop}" if stop < end else ending
    text = output.read(start, stop).decode(errors="replace")
    return text, f"[bytes {start}-{stop} of {output.size}; {onward}]"


def _row_text(row: Row) -> str:
    if row.is_match:
        return f"line {row.line}, offset {row.offset}: {row.text}"
    return f"line {row.line}- {row.text}"
