"""A tool's output of any size, read by byte offset. The bytes need not be UTF-8."""

import io
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import IO

CHUNK = 64 * 1024  # stays in the processor's cache, and malloc reuses it rather than map it anew
CONTINUATIONS = bytes(range(0x80, 0xC0))  # the bytes that never start a UTF-8 character


class Output:
    """Output held in memory. Subclasses keep it elsewhere, and supply `size` and `read`."""

    path = Path("/dev/stdin")
    """The file that it is, for the tools that read one and name it."""

    def __init__(self, data: bytes | str) -> None:
        # JSON can hold half a surrogate pair, which UTF-8 cannot.
        self._data = data.encode(errors="replace") if isinstance(data, str) else data
        self.size = len(self._data)

    def read(self, start: int = 0, stop: int | None = None) -> bytes:
        return self._data[start:stop]

    def chunks(self, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
        stop = self.size if stop is None else min(stop, self.size)
        for offset in range(start, stop, CHUNK):
            yield self.read(offset, min(offset + CHUNK, stop))

    @cached_property
    def newlines(self) -> int:
        return self.count_newlines()

    @property
    def lines(self) -> int:
        """As an editor counts them: a final newline starts no further line."""
        return self.newlines + (self.size > 0 and self.read(self.size - 1) != b"\n")

    def count_newlines(self, start: int = 0, stop: int | None = None) -> int:
        return sum(map(newlines_in, self.chunks(start, stop)))

    def after_newlines(self, count: int, start: int = 0, stop: int | None = None) -> int:
        """The offset just past the `count`th newline from `start`; `stop` if there are fewer."""
        if count <= 0:
            return start
        for chunk in self.chunks(start, stop):
            found = newlines_in(chunk)
            if found >= count:
                return start + len(chunk) - len(chunk.split(b"\n", count)[-1])
            count -= found
            start += len(chunk)
        return start

    def before_newlines(self, count: int, start: int = 0, stop: int | None = None) -> int:
        """The offset just past the `count`th newline back from `stop`; `start` if there are fewer.

        So the last `count` pieces of `split("\\n")` begin here.
        """
        stop = self.size if stop is None else stop
        while count > 0 and stop > start:
            offset = max(start, stop - CHUNK)
            chunk = self.read(offset, stop)
            found = newlines_in(chunk)
            if found >= count:
                return offset + len(chunk.rsplit(b"\n", count)[0]) + 1
            count -= found
            stop = offset
        return stop

    def before_trailing(self, values: bytes, start: int = 0, stop: int | None = None) -> int:
        """Where the span would end after `rstrip(values)`."""
        stop = self.size if stop is None else stop
        while stop > start:
            offset = max(start, stop - CHUNK)
            if kept := self.read(offset, stop).rstrip(values):
                return offset + len(kept)
            stop = offset
        return start

    def boundary_before(self, offset: int) -> int:
        """The nearest offset, at or before this one, at which a cut splits no UTF-8 character."""
        offset = min(offset, self.size)
        for candidate in range(offset, max(offset - 4, -1), -1):
            if (
                candidate == self.size
                or self.read(candidate, candidate + 1)[0] not in CONTINUATIONS
            ):
                return candidate
        return offset

    def boundary_after(self, offset: int) -> int:
        """The nearest offset, at or after this one, at which a cut splits no UTF-8 character."""
        following = self.read(offset, offset + 3)
        return offset + len(following) - len(following.lstrip(CONTINUATIONS))


class FileOutput(Output):
    """The rest of a seekable binary stream, which the caller keeps open."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._origin = stream.tell()
        self.size = stream.seek(0, io.SEEK_END) - self._origin

    def read(self, start: int = 0, stop: int | None = None) -> bytes:
        stop = self.size if stop is None else min(stop, self.size)
        if start >= stop:
            return b""
        self._stream.seek(self._origin + start)
        return self._stream.read(stop - start)


def newlines_in(chunk: bytes) -> int:
    # `count` looks at every byte, while `replace` leaps from one newline to the next with memchr.
    # That is four times as fast on an ordinary log.
    return len(chunk) - len(chunk.replace(b"\n", b""))
