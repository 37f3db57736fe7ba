"""The lines that match the user's `keep-lines`. They get their room before all others."""

from collections.abc import Callable, Sequence

from budgetlint.core.cutter import notices
from budgetlint.core.cutter.kept import Kept
from budgetlint.core.cutter.pieces import Piece, Reader
from budgetlint.core.output.search import matches

_AROUND_MATCH = 200  # bytes on each side, in a line that is too long to keep whole
_LONGEST_LINE = 2000


def wanted_pieces(reader: Reader, patterns: Sequence[str], max_bytes: int) -> list[Piece]:
    """The lines that match, in order. The search ends once they are more than could fit."""
    pieces: list[Piece] = []
    output = reader.output
    for row in matches(output, "|".join(f"(?:{each})" for each in patterns), regex=True):
        start, most = row.offset, _LONGEST_LINE
        if row.is_excerpt:
            start = output.before_newlines(1, max(start - _AROUND_MATCH, 0), start)
            start, most = output.boundary_after(start), 2 * _AROUND_MATCH
        start = max(start, pieces[-1].stop.offset if pieces else 0)
        place = reader.place(start, row.line)
        if start >= reader.end.offset or (place.starts_line and start > row.offset):
            continue  # a blank line at the end, or a long line that is covered to its end
        pieces.append(reader.after(place, reader.end.offset, most))
        max_bytes -= max(len(pieces[-1].text), 1)
        if max_bytes < 0:
            break
    return pieces


def with_wanted(empty: Callable[[], Kept], pieces: Sequence[Piece]) -> tuple[Kept, str]:
    """All of the pieces, if they fit.

    If not, the first ones get half of the room, and a notice says where the others start.
    """
    kept = empty()
    if all(map(kept.add, pieces)):
        return kept, ""
    kept = empty()
    longest = len(notices.wanted_lines_hidden(kept.reader.end.line)) + 1
    if kept.bytes_left < 2 * longest or kept.lines_left < 4:
        return kept, ""
    kept.reserve(longest, 1)
    size, lines = kept.bytes_left // 2, kept.lines_left // 2
    kept.reserve(size, lines)
    first_hidden = next(piece for piece in pieces if not kept.add(piece))
    kept.reserve(-size, -lines)
    return kept, notices.wanted_lines_hidden(first_hidden.start.line)
