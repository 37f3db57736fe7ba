"""Output that arrives through a pipe, kept readable in a fixed amount of memory."""

import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, BinaryIO

from budgetlint.core.config.units import format_size
from budgetlint.core.output.output import CHUNK, FileOutput, Output, newlines_in
from budgetlint.core.output.store import StoreError

_END_SIZE = 1024**2


class Spool(Output):
    """A stream's output, with both ends in memory and the middle in a nameless temporary file.

    If the disk refuses the middle or it passes `max_size`, it is dropped. The ends and the counts
    are enough for most previews, so only a read that needs the middle raises StoreError.
    """

    def __init__(self, max_size: int | None = None) -> None:
        self.size = self.newlines = 0
        self._max_size = max_size
        self._head, self._tail = bytearray(), bytearray()
        self._middle: IO[bytes] | None = None
        self._loss: str | None = None

    def write(self, chunk: bytes) -> None:
        self.size += len(chunk)
        self.newlines += newlines_in(chunk)
        room = _END_SIZE - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        if len(self._tail) > 2 * _END_SIZE:
            if self._loss is None:
                self._extend_middle(self._tail[:-_END_SIZE])
            del self._tail[:-_END_SIZE]

    def read(self, start: int = 0, stop: int | None = None) -> bytes:
        stop = self.size if stop is None else min(stop, self.size)
        head_end, tail_start = len(self._head), self.size - len(self._tail)
        middle = b""
        if wanted := range(max(start, head_end), min(stop, tail_start)):
            if self._middle is None:
                raise StoreError(f"the middle of the output was not kept: {self._loss}")
            self._middle.seek(wanted.start - head_end)
            middle = self._middle.read(len(wanted))
        tail = self._tail[max(0, start - tail_start) : max(0, stop - tail_start)]
        return b"".join((self._head[start:stop], middle, tail))

    def close(self) -> None:
        if self._middle is not None:
            self._middle.close()
            self._middle = None

    def _extend_middle(self, data: bytearray) -> None:
        if self._max_size is not None and self.size > self._max_size:
            self._loss = f"it is larger than {format_size(self._max_size)}"
        else:
            try:
                # Unbuffered, so that a full disk shows here and not when the file is closed.
                self._middle = self._middle or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                self._middle.seek(0, os.SEEK_END)
                while data:
                    del data[: self._middle.write(data)]
            except OSError as error:
                self._loss = f"the temporary folder refused it ({error.strerror}); set TMPDIR"
        if self._loss:
            self.close()


@contextmanager
def reading(stream: BinaryIO) -> Iterator[Output]:
    """The rest of a stream. A file is read in place; anything else is spooled."""
    status = os.fstat(stream.fileno())
    # The files of /proc and /sys state a size of zero or of one page, whatever they hold.
    if stat.S_ISREG(status.st_mode) and status.st_size > CHUNK:
        yield FileOutput(stream)
        return
    spool = Spool()
    try:
        for chunk in iter(partial(os.read, stream.fileno(), CHUNK), b""):
            spool.write(chunk)
        yield spool
    finally:
        spool.close()
