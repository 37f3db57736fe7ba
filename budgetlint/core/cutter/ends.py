"""Fit: the start and the end of an output."""

from collections.abc import Callable
from typing import NamedTuple

from budgetlint.core.cutter.kept import Kept
from budgetlint.core.cutter.pieces import Piece, Reader

_LEAST_TAIL = 80
_LONGEST_MARKER = 100  # one for parts of lines is longer, so a part may need to shrink


class Ends(NamedTuple):
    """The most lines wanted from each end. None: as many as fit."""

    head: int | None = None
    tail: int | None = None


def keep_ends(
    kept: Kept, ends: Ends, stops_at: Callable[[Piece], bool] = lambda piece: False
) -> None:
    """Keep both ends, the last line first. The end gets two thirds of the room."""
    reader, room = kept.reader, kept.bytes_left
    head, tail = _share_lines(ends, kept.lines_left, reader.output.lines)

    def next_of_head(most: int) -> Piece | None:
        start, stop = kept.first_gap
        return reader.after(start, stop.offset, most) if start.line <= head else None

    def next_of_tail(most: int) -> Piece | None:
        start, stop = kept.last_gap
        taken = reader.end.line_before - stop.line_before
        return reader.before(stop, start.offset, most) if taken < tail else None

    last_line = reader.before(reader.end, 0, room)
    whole_last_line = len(last_line.text) if last_line.start.starts_line else 0
    share = max(room * 2 // 3, _LEAST_TAIL, whole_last_line)
    _extend(kept, next_of_tail, share, room // 3, stops_at)
    _extend(kept, next_of_head, kept.bytes_left, room // 5, stops_at)
    _extend(kept, next_of_tail, kept.bytes_left, room // 5, stops_at)


def tail_without_marker(reader: Reader, max_bytes: int, max_newlines: int) -> Piece:
    """Return only the end of the output, for caps that leave no room for a marker."""
    output = reader.output
    stop = output.before_trailing(b"\r\n")
    start = output.before_newlines(max_newlines + 1, max(0, stop - max_bytes), stop)
    line_start = output.after_newlines(1, max(start - 1, 0), stop)
    start = line_start if start and line_start < stop else min(output.boundary_after(start), stop)
    line = output.newlines + 1 - output.count_newlines(start)
    return reader.piece(reader.place(start, line), stop)


def _share_lines(ends: Ends, room: int, total: int) -> tuple[int, int]:
    """The lines for the start and the end. If too many are wanted, both shrink in proportion."""
    head = total if ends.head is None else max(ends.head, 0)
    tail = 2 * total if ends.tail is None else max(ends.tail, 0)
    if head + tail <= room or not tail:
        return head, tail
    tail = max(room * tail // (head + tail), 1)
    return min(head, room - tail), tail


def _extend(
    kept: Kept,
    next_piece: Callable[[int], Piece | None],
    share: int,
    worth_a_part: int,
    stops_at: Callable[[Piece], bool],
) -> None:
    """Moves one end inwards by up to `share` bytes."""
    floor = max(kept.bytes_left - share, 0)
    while not kept.is_whole and (piece := next_piece(most := kept.bytes_left - floor)):
        if stops_at(piece):
            return
        ends_line = piece.stop.starts_line or piece.stop == kept.reader.end
        if piece.start.starts_line and ends_line and kept.add(piece):
            continue
        # Whole lines read better, unless that gives up much of the room.
        if most > worth_a_part:
            for slack in range(0, min(most, _LONGEST_MARKER), 8):
                if (part := next_piece(most - slack)) and kept.add(part):
                    break
        return
