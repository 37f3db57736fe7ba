"""Outputs as private files, each named after its tool and its content."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from budgetlint.core.files import make_private_folder, write_in_store
from budgetlint.core.output.output import FileOutput, Output
from budgetlint.core.output.store import SavedOutput, Store, StoreError, hex_digest


class FolderStore(Store):
    """`FOLDER/TOOL-HASH.txt`, known as `file://` and that path, unescaped."""

    prefix = ""
    suffix = ".txt"
    abandoned_after = 3600
    """Seconds after which an untouched temporary file is taken to have no writer."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.location = str(folder)
        self._name = re.compile(
            rf"({self.prefix}(.*)-[0-9a-f]{{12}}){re.escape(self.suffix)}", re.S
        )

    def put(self, tool: str, output: Output, *, save: bool = True) -> SavedOutput:
        tool = self._safe_name(tool)
        try:
            self.check_size(output.size)
            key = f"{self.prefix}{tool}-{hex_digest(output, 'sha256')[:12]}"
            entry = self._entry(key, tool, output.size, time.time())
            if save:
                self._save(entry, output)
            else:
                self._check_can_save(entry)
        except OSError as error:
            raise StoreError(f"{error.filename or self.folder}: {error.strerror}") from None
        return entry

    def entries(self) -> list[SavedOutput]:
        return [entry for file in self._files() if (entry := self._listed(file))]

    @contextmanager
    def open(self, entry: SavedOutput) -> Iterator[Output]:
        with open(entry.location, "rb") as stream:
            yield FileOutput(stream)

    def delete(self, entry: SavedOutput) -> None:
        Path(entry.location).unlink(missing_ok=True)

    def _safe_name(self, tool: str) -> str:
        # On Windows, a colon would name another drive.
        return re.sub(r"[/\\\0:]" if os.name == "nt" else r"[/\\\0]", "-", tool)

    def check_size(self, size: int) -> None:
        """Raise StoreError for an output that is too large, before any of it is read."""

    def _check_can_save(self, entry: SavedOutput) -> None:
        """Raise StoreError if `_save` would fail."""
        import shutil  # slow to load, and the hook never comes here

        nearest = next(path for path in (self.folder, *self.folder.parents) if path.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise StoreError(f"{nearest} is not a folder that can be written to")
        if shutil.disk_usage(nearest).free < entry.size:
            raise StoreError(f"the disk of {nearest} has no room for it")

    def _save(self, entry: SavedOutput, output: Output) -> None:
        make_private_folder(self.folder)
        self.remove_abandoned_files()
        self._write(entry, output)

    def _write(self, entry: SavedOutput, output: Output) -> None:
        write_in_store(Path(entry.location), output.chunks())

    def remove_abandoned_files(self) -> None:
        """Remove the temporary files of writers that were killed."""
        for path in self.folder.glob(".budget-*.tmp"):
            with suppress(FileNotFoundError):
                if time.time() - path.stat().st_mtime >= self.abandoned_after:
                    path.unlink()

    def _files(self) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(self.folder) as files:
                return [file for file in files if file.is_file(follow_symlinks=False)]
        except (FileNotFoundError, NotADirectoryError):
            return []

    def _listed(self, file: os.DirEntry[str]) -> SavedOutput | None:
        if name := self._name.fullmatch(file.name):
            with suppress(FileNotFoundError):  # another process may have evicted it just now
                status = file.stat()
                return self._entry(name[1], name[2], status.st_size, status.st_mtime)
        return None

    def _entry(self, key: str, tool: str, size: int, saved_at: float) -> SavedOutput:
        path = os.path.join(self.location, key + self.suffix)
        return SavedOutput(key, f"file://{path}", path, tool, size, saved_at, self.lifetime)
