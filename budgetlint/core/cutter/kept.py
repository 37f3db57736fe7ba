"""The pieces chosen so far, and the exact room that they and the markers between them take."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from budgetlint.core.cutter.notices import gap_marker
from budgetlint.core.cutter.pieces import Piece, Place, Reader


class Kept:
    """The pieces kept so far. It refuses one that would pass a cap."""

    def __init__(self, reader: Reader, max_bytes: int, max_newlines: int) -> None:
        self.reader = reader
        self._pieces: list[Piece] = []
        self._notes: dict[Place, bytes] = {}
        # What is still hidden: gap n runs from _starts[n] to _stops[n].
        self._starts, self._stops = [reader.start], [reader.end]
        marker = self._marker(reader.start, reader.end)
        self.bytes_left = max_bytes - len(marker)
        self.lines_left = max_newlines - marker.count(b"\n")

    @property
    def is_whole(self) -> bool:
        return not self._starts

    @property
    def first_gap(self) -> tuple[Place, Place]:
        return self._starts[0], self._stops[0]

    @property
    def last_gap(self) -> tuple[Place, Place]:
        return self._starts[-1], self._stops[-1]

    def gap_at(self, offset: int) -> tuple[Place, Place] | None:
        """The hidden stretch that holds this byte, if the byte is hidden."""
        index = bisect_left(self._starts, (offset + 1,)) - 1
        if index < 0 or offset >= self._stops[index].offset:
            return None
        return self._starts[index], self._stops[index]

    def gaps(self) -> list[tuple[Place, Place]]:
        return list(zip(self._starts, self._stops, strict=True))

    def add(self, piece: Piece) -> bool:
        """Keep a piece that lies in one gap, if it fits."""
        gap = self.gap_at(piece.start.offset)
        if gap is None or not piece.start.offset < piece.stop.offset <= gap[1].offset:
            return False
        sides = [(gap[0], piece.start), (piece.stop, gap[1])]
        sides = [(start, stop) for start, stop in sides if start.offset < stop.offset]
        added = b"".join([piece.text, *(self._marker(*side) for side in sides)])
        removed = self._marker(*gap)
        size, lines = len(added) - len(removed), added.count(b"\n") - removed.count(b"\n")
        if size > self.bytes_left or lines > self.lines_left:
            return False
        self.bytes_left -= size
        self.lines_left -= lines
        index = bisect_right(self._starts, gap[0]) - 1
        self._starts[index : index + 1] = [start for start, _ in sides]
        self._stops[index : index + 1] = [stop for _, stop in sides]
        self._pieces.append(piece)
        return True

    def add_all(self, pieces: Sequence[Piece]) -> bool:
        """Keep all of the pieces, or none."""
        before = self.bytes_left, self.lines_left, [*self._starts], [*self._stops]
        count = len(self._pieces)
        if all(map(self.add, pieces)):
            return True
        self.bytes_left, self.lines_left, self._starts, self._stops = before
        del self._pieces[count:]
        return False

    def shows(self, piece: Piece) -> bool:
        return not (self.gap_at(piece.start.offset) or self.gap_at(piece.stop.offset - 1))

    def add_span(self, start: Place, stop: int) -> bool:
        return self.add(self.reader.piece(start, stop))

    def add_rest_of(self, piece: Piece) -> bool:
        """Keep what is still hidden of a piece. False if that does not fit."""
        gap = self.gap_at(piece.start.offset) or self.gap_at(piece.stop.offset - 1)
        if gap is None:
            return True
        start, stop = max(piece.start, gap[0]), min(piece.stop, gap[1])
        is_all = (start, stop) == (piece.start, piece.stop)
        return self.add(piece) if is_all else self.add_span(start, stop.offset)

    def bridge(self, piece: Piece, most: int) -> None:
        """Keep the gaps beside a piece that have no more than `most` bytes, to save a marker."""
        for offset in (piece.start.offset - 1, piece.stop.offset):
            if (gap := self.gap_at(offset)) and gap[1].offset - gap[0].offset <= most:
                self.add_span(gap[0], gap[1].offset)

    def annotate(self, piece: Piece, note: bytes) -> None:
        """Put a line of ours under a piece that is kept, if it fits."""
        if not piece.stop.starts_line:
            note = b"\n" + note
        lines = note.count(b"\n")
        if len(note) <= self.bytes_left and lines <= self.lines_left:
            self.reserve(len(note), lines)
            self._notes[piece.stop] = note

    def reserve(self, size: int, lines: int = 0) -> None:
        """Set room aside for a notice. A negative amount gives it back."""
        self.bytes_left -= size
        self.lines_left -= lines

    def spans(self) -> Iterator[tuple[Place, Place]]:
        """The stretches that are kept, in order."""
        edges = zip(
            [self.reader.start, *self._stops], [*self._starts, self.reader.end], strict=True
        )
        return ((start, stop) for start, stop in edges if start.offset < stop.offset)

    def text(self) -> bytes:
        """The pieces in order, with a marker for each gap."""
        parts = []
        reached = self.reader.start
        for piece in sorted(self._pieces):
            parts += [
                self._marker(reached, piece.start),
                piece.text,
                self._notes.get(piece.stop, b""),
            ]
            reached = piece.stop
        return b"".join([*parts, self._marker(reached, self.reader.end)])

    def _marker(self, start: Place, stop: Place) -> bytes:
        if start.offset == stop.offset:
            return b""
        return gap_marker(start, stop, is_end=stop.offset == self.reader.end.offset)
