"""Finds files and tells their types apart. A file that is not ours never becomes an object."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from budgetlint.core.file_type import FileType
from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import Workspace

_Row = tuple[FileType, Callable[[str], bool]]


class Discovery:
    """Recognises the files of some types. Paths are absolute, and plain text, for speed."""

    def __init__(self, types: Iterable[FileType]) -> None:
        self._by_suffix: dict[str, list[_Row]] = {}
        self._listing: list[tuple[FileType, Callable[[str, Workspace], bool]]] = []
        for file_type in types:
            for suffix in set(map(_suffix, file_type.patterns)):
                self._by_suffix.setdefault(suffix, []).append((file_type, _path_test(file_type)))
            if file_type.is_listed:
                self._listing.append((file_type, file_type.is_listed))

    def may_be_ours(self, path: str, workspace: Workspace) -> bool:
        """Whether the file is worth reading."""
        for _, matches in self._by_suffix.get(_suffix(path), ()):
            if matches(path):
                return True
        return bool(self._listed_as(path, workspace))

    def read(
        self, path: str, workspace: Workspace, read_bytes: Callable[[str], bytes] | None = None
    ) -> Source | None:
        """The file's text, unless its path or its bytes show that it is not ours.

        `read_bytes` replaces the workspace's for this one file. Raises OSError.
        """
        by_path, listed = self._by_path(path), self._listed_as(path, workspace)
        if not by_path and not listed:
            return None
        data = (read_bytes or workspace.read_bytes)(path)
        if listed or any(_has_clue(file_type, data) for file_type in by_path):
            return Source.from_bytes(Path(path), data)
        return None

    def type_of(self, source: Source, workspace: Workspace, *, named: bool) -> FileType | None:
        """The file's type. A `named` file was not found by a walk."""
        path, fallback = str(source.path), None
        if listed := self._listed_as(path, workspace):
            return listed
        for file_type in self._by_path(path):
            if _is_confirmed(file_type, source, workspace, named):
                if not (file_type.gives_way and file_type.gives_way(source, workspace)):
                    return file_type
                fallback = file_type
        return fallback

    def is_of_type(self, source: Source, file_type: FileType, workspace: Workspace) -> bool:
        """Whether a walk would take the file for this type, if no other type had it first."""
        has_its_path = any(each is file_type for each in self._by_path(str(source.path)))
        return has_its_path and _is_confirmed(file_type, source, workspace, False)

    def find(self, paths: Iterable[str], workspace: Workspace) -> Iterator[Source]:
        """The files among the paths that are ours. Those that cannot be read are left out."""
        for path in paths:
            with suppress(OSError):
                source = self.read(path, workspace)
                if source and self.type_of(source, workspace, named=False):
                    yield source

    def _by_path(self, path: str) -> Sequence[FileType]:
        return [each for each, matches in self._by_suffix.get(_suffix(path), ()) if matches(path)]

    def _listed_as(self, path: str, workspace: Workspace) -> FileType | None:
        for file_type, is_listed in self._listing:
            if is_listed(path, workspace):
                return file_type
        return None


def _suffix(path: str) -> str:
    _, dot, suffix = path.rpartition(os.sep)[2].rpartition(".")
    return suffix.lower() if dot else ""


def _path_test(file_type: FileType) -> Callable[[str], bool]:
    patterns = file_type.patterns
    suffixes = tuple(each[1:] for each in patterns if each.startswith("*"))
    names = tuple(f"/{each}".replace("/", os.sep) for each in patterns if not each.startswith("*"))
    folders = [f"/{each}/".replace("/", os.sep) for each in file_type.below]

    def matches(path: str) -> bool:
        if path.endswith(names) or (suffixes and path.lower().endswith(suffixes)):
            return not folders or any(map(path.__contains__, folders))
        return False

    return matches


def _has_clue(file_type: FileType, data: bytes) -> bool:
    if file_type.starts_with and not file_type.starts_with.match(data):
        return False
    return not file_type.clues or any(map(data.__contains__, file_type.clues))


def _is_confirmed(file_type: FileType, source: Source, workspace: Workspace, named: bool) -> bool:
    if not _has_clue(file_type, source.data):
        return False
    return file_type.confirm is None or file_type.confirm(source, workspace, named)
