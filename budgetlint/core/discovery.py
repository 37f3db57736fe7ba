"""Finds files and tells their types apart. A file that is not ours never becomes an object."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from budgetlint.core.file_type import FileType
from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import Workspace


class Discovery:
    """Recognises the files of some types. Paths are absolute, and plain text, for speed."""

    def __init__(self, types: Iterable[FileType]) -> None:
        self._by_name: dict[str, list[FileType]] = {}
        self._by_suffix: dict[str, list[FileType]] = {}
        rows = list(types)
        patterns = {pattern for row in rows for pattern in row.patterns}
        # Each list holds every row that such a file may be, in the order of the rows.
        for last in {pattern.rpartition("/")[2] for pattern in patterns}:
            table = self._by_suffix if last.startswith("*") else self._by_name
            table[last] = [row for row in rows if _may_name(row, last)]
        self._folders = {folder for row in rows for folder in row.below}
        self._listing = [(row, row.is_listed) for row in rows if row.is_listed]
        self._in_folder = lru_cache(maxsize=4096)(self._find_in_folder)

    def may_be_ours(self, path: str, workspace: Workspace) -> bool:
        """Whether the file is worth reading."""
        return bool(self._by_path(path) or self._listed_as(path, workspace))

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
        folder, _, name = path.rpartition(os.sep)
        return self._in_folder(folder, name if name in self._by_name else _suffix(name))

    def _find_in_folder(self, folder: str, name_or_suffix: str) -> Sequence[FileType]:
        folder = folder.replace(os.sep, "/") + "/"
        if rows := self._by_name.get(name_or_suffix):
            rows = [row for row in rows if _has_ending(row, folder + name_or_suffix)]
        else:
            rows = self._by_suffix.get(name_or_suffix, [])
        inside = {each for each in self._folders if f"/{each}/" in folder}
        return [row for row in rows if not row.below or not inside.isdisjoint(row.below)]

    def _listed_as(self, path: str, workspace: Workspace) -> FileType | None:
        for file_type, is_listed in self._listing:
            if is_listed(path, workspace):
                return file_type
        return None


def _suffix(name: str) -> str:
    """Return a name's suffix as a pattern, such as `*.md`."""
    return "*" + name[name.rfind(".") :].lower()


def _may_name(row: FileType, name: str) -> bool:
    """Whether a row's patterns allow this file name, or this pattern such as `*.md`."""
    last_parts = [pattern.rpartition("/")[2] for pattern in row.patterns]
    return name in last_parts or _suffix(name) in last_parts


def _has_ending(row: FileType, path: str) -> bool:
    return any(each.startswith("*") or path.endswith(f"/{each}") for each in row.patterns)


def _has_clue(file_type: FileType, data: bytes) -> bool:
    if file_type.starts_with and not file_type.starts_with.match(data):
        return False
    return not file_type.contains_any or any(map(data.__contains__, file_type.contains_any))


def _is_confirmed(file_type: FileType, source: Source, workspace: Workspace, named: bool) -> bool:
    if not _has_clue(file_type, source.data):
        return False
    return file_type.confirm is None or file_type.confirm(source, workspace, named)
