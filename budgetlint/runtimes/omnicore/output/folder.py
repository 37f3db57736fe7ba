"""A workspace on local disk."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from budgetlint.core.files import write_in_store
from budgetlint.core.output.output import FileOutput, Output
from budgetlint.core.output.store import StoreError
from budgetlint.runtimes.omnicore.output.artifacts import ArtifactFile


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = Path(os.path.realpath(path))

    def address(self, name: str = "") -> str:
        return str(self._path / name)

    def files(self, starting: str = "") -> Iterator[ArtifactFile]:
        if self._path.is_dir():
            with os.scandir(self._path) as files:
                for file in files:
                    with suppress(FileNotFoundError):  # another process may have removed it
                        if file.name.startswith(starting) and file.is_file(follow_symlinks=False):
                            yield ArtifactFile(file.name, file.stat().st_size, file.stat().st_mtime)

    def has(self, name: str) -> bool:
        return os.path.lexists(self._path / name)

    @contextmanager
    def open(self, name: str) -> Iterator[Output]:
        with open(self._path / name, "rb") as stream:
            yield FileOutput(stream)

    def write(self, name: str, output: Output) -> None:
        try:
            self._path.mkdir(parents=True, exist_ok=True)
            write_in_store(self._path / name, output.chunks())
        except OSError as error:
            raise StoreError(f"cannot write to {self._path}: {error.strerror}") from None

    def delete(self, names: Sequence[str]) -> None:
        for name in names:
            (self._path / name).unlink(missing_ok=True)
