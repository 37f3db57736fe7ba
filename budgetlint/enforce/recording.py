"""A running command's output, written to our store as it comes, so that it outlives a SIGKILL."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import IO, BinaryIO

from budgetlint.core.errors import describe
from budgetlint.core.output.cache_store import CacheStore
from budgetlint.core.output.output import Output
from budgetlint.core.output.spool import Spool
from budgetlint.core.output.store import SavedOutput, StoreError
from budgetlint.enforce.process import keep_copying


class Recording(Output):
    """An output on its way to disk.

    `budget spill list` shows it as `unfinished-...` until `close`.
    """

    def __init__(self, tool: str, *, endless: bool = True) -> None:
        """An `endless` output keeps only its ends once the store refuses it."""
        self.size = 0
        self.has_codes = False
        self._tool = tool
        self._spool = Spool(0 if endless else None)
        self._digest = hashlib.sha256()
        self._store = CacheStore()
        self._file: BinaryIO | None = None
        self._refusal: str | None = None

    def write(self, chunk: bytes) -> None:
        self._spool.write(chunk)
        self.size, self.newlines = self._spool.size, self._spool.newlines
        self.has_codes |= b"\x1b" in chunk
        if self._refusal is None:
            try:
                self._append(chunk)
            except (OSError, StoreError) as error:
                self._refusal = describe(error) if isinstance(error, OSError) else str(error)
                self._remove_file()

    def read(self, start: int = 0, stop: int | None = None) -> bytes:
        if self._file is None:
            return self._spool.read(start, stop)
        self._file.seek(start)
        return self._file.read(max(min(self.size if stop is None else stop, self.size) - start, 0))

    def keep(self) -> SavedOutput:
        """Give the finished output its lasting name in the store."""
        if self._file is None:
            raise StoreError(self._refusal or "there is no output")
        return self._store.finish(self._file.name, self._tool, self._digest.hexdigest(), self)

    def keep_late_output(self, pipe: IO[bytes]) -> str:
        """Have the rest of a pipe saved as it comes, also after we exit. Returns its id."""
        try:
            file = self._begin("late")
        except OSError as error:
            keep_copying(pipe, None, 0)  # with no reader, the next write would kill the writer
            raise StoreError(describe(error)) from None
        with file:
            keep_copying(pipe, file, self._store.max_size)
        return Path(file.name).stem

    def close(self) -> None:
        self._remove_file()
        self._spool.close()

    def _append(self, chunk: bytes) -> None:
        self._store.check_size(self.size)
        self._file = self._file or self._begin("unfinished")
        self._digest.update(chunk)
        self._file.seek(0, os.SEEK_END)  # `read` moves the position
        while chunk:
            chunk = chunk[self._file.write(chunk) :]

    def _begin(self, state: str) -> BinaryIO:
        try:
            return self._store.begin(self._tool, state)
        except OSError:
            if (spare := self._store.in_sandbox(create=True)) is None:
                raise
        self._store = spare
        return spare.begin(self._tool, state)

    def _remove_file(self) -> None:
        if self._file is not None:
            self._file.close()
            with suppress(OSError):
                os.unlink(self._file.name)
            self._file = None


class RecordingStore(CacheStore):
    """A store that saves a recording without a copy, since it is on the disk already."""

    def __init__(self, recording: Recording) -> None:
        super().__init__()
        self._recording = recording

    def put(self, tool: str, output: Output, *, save: bool = True) -> SavedOutput:
        return self._recording.keep()
