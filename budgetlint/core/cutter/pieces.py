"""Reading an output a line at a time, forwards or backwards, and a long line in parts."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from budgetlint.core.output.output import CHUNK, Output

Clean = Callable[[bytes], bytes]

_OPEN_CODE = re.compile(rb"\x1b(?:\[[\d;?]*)?\Z")
_USUAL_LINE = 256
_LONGEST_CLEANED = 8 * CHUNK  # a progress bar's frames can make one very long line


class Place(NamedTuple):
    """A point between two bytes."""

    offset: int
    line: int
    """The number of the line that the next byte belongs to, from 1."""
    starts_line: bool = True

    @property
    def line_before(self) -> int:
        """The number of the line that the previous byte belongs to."""
        return self.line - self.starts_line


class Piece(NamedTuple):
    """A stretch of the output that may be kept."""

    start: Place
    stop: Place
    text: bytes
    """As it is shown, which is after cleaning."""


class Reader:
    """Cuts an output into pieces. No piece starts or stops inside a character."""

    def __init__(self, output: Output, clean: Clean | None = None) -> None:
        self.output = output
        self._clean = clean
        self.start = Place(0, 1)
        # Blank lines at the end must not push the last words out.
        size = min(output.before_trailing(b"\n") + 1, output.size)
        self.end = self.place(size, output.newlines + 1 - (output.size - size))

    def place(self, offset: int, line: int) -> Place:
        return Place(offset, line, offset == 0 or self.output.read(offset - 1, offset) == b"\n")

    def piece(self, start: Place, stop: int) -> Piece:
        raw = self.output.read(start.offset, stop)
        end = Place(stop, start.line + raw.count(b"\n"), raw.endswith(b"\n"))
        return Piece(start, end if raw else start, self._clean(raw) if self._clean else raw)

    def after(self, start: Place, bound: int, most: int) -> Piece:
        """The rest of the line, or its next `most` bytes if it is longer. It stops by `bound`."""
        reach = min(bound, start.offset + self._reach(most))
        newline = self.output.read(start.offset, start.offset + _USUAL_LINE).find(b"\n")
        if newline < 0:
            stop = self.output.after_newlines(1, start.offset, reach)
        else:
            stop = min(start.offset + newline + 1, reach)
        if stop < reach or stop == bound:
            whole = self.piece(start, stop)
            if len(whole.text) <= most:
                return whole
        stop = self.output.boundary_before(min(start.offset + most, stop))
        if self._clean:  # half a colour code could not be dropped
            code = _OPEN_CODE.search(self.output.read(max(start.offset + 1, stop - 24), stop))
            stop -= len(code[0]) if code else 0
        return self.piece(start, max(stop, start.offset))

    def before(self, stop: Place, bound: int, most: int) -> Piece:
        """The line that ends here, or its last `most` bytes if it is longer."""
        reach = max(bound, stop.offset - self._reach(most))
        near = max(reach, stop.offset - _USUAL_LINE)
        newline = self.output.read(near, stop.offset - 1).rfind(b"\n")
        start = self.output.before_newlines(1, reach, near) if newline < 0 else near + newline + 1
        line = stop.line_before
        if start > reach or start == bound:
            whole = self.piece(self.place(start, line), stop.offset)
            if len(whole.text) <= most:
                return whole
        start = self.output.boundary_after(max(stop.offset - most, start))
        if start >= stop.offset:
            return Piece(stop, stop, b"")
        return self.piece(self.place(start, line), stop.offset)

    def next_line(self, place: Place) -> Place | None:
        """The first start of a line from here on, unless it is far off."""
        if not place.starts_line:
            reach = min(place.offset + CHUNK, self.end.offset)
            place = self.place(self.output.after_newlines(1, place.offset, reach), place.line + 1)
        return place if place.starts_line and place.offset < self.end.offset else None

    def previous_line(self, place: Place) -> Place | None:
        """The last start of a line before here, unless it is far off."""
        for reach in (_USUAL_LINE, CHUNK) if place.offset else ():
            start = self.output.before_newlines(1, max(0, place.offset - reach), place.offset - 1)
            if (found := self.place(start, place.line_before)).starts_line:
                return found
        return None

    def lines_up_from(self, line: Piece, most: int) -> Iterator[tuple[int, bytes]]:
        """The offset and first `most` bytes of this line and each above it, up to a huge one."""
        offset = line.start.offset
        yield offset, line.text
        while offset:
            origin = max(offset - CHUNK, 0)
            whole_lines = self.output.read(origin, offset - 1).split(b"\n")[bool(origin) :]
            if not whole_lines:
                return
            for raw in reversed(whole_lines):
                offset -= len(raw) + 1
                yield offset, (self._clean(raw + b"\n") if self._clean else raw)[:most]

    def _reach(self, most: int) -> int:
        return most + (_LONGEST_CLEANED if self._clean else 1)
