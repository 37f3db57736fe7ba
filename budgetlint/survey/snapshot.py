"""A repository's files at one moment, as a workspace in which nothing else exists."""

import errno
import os
import posixpath
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from budgetlint.core.workspace import Workspace, read_file

_MOST_LINKS = 40


class Snapshot(Workspace):
    """The named files as they are on disk. A link that leads out of them leads nowhere.

    Runtimes find a project's root by its `.git`, which no revision holds, so the disk answers that.
    """

    def __init__(self, root: Path, names: Iterable[str]) -> None:
        """`names` are relative to the root, with forward slashes."""
        super().__init__(repository_only=True)
        self.root = root
        self.names = frozenset(names)
        self.reads: Counter[str] = Counter()
        """How often each file was read."""
        self._prefix = os.path.join(root, "")

    def link_target(self, name: str) -> str | None:
        path = self._prefix + name
        return os.readlink(path) if os.path.islink(path) else None

    def read_name(self, name: str) -> bytes:
        return read_file(self._prefix + name, self.inputs)

    def name_of(self, path: Path | str) -> str | None:
        """The name to which a path leads, through links. None outside the root."""
        text = str(path).rstrip(os.sep) + os.sep
        if not text.startswith(self._prefix):
            return None
        name = text[len(self._prefix) : -1].replace(os.sep, "/")
        for _ in range(_MOST_LINKS):
            start = name
            while start and start not in self.names:
                start = start.rpartition("/")[0]
            if not start or (target := self.link_target(start)) is None:
                return name
            landing = posixpath.join(posixpath.dirname(start), target.removeprefix(self._prefix))
            name = posixpath.normpath(landing + name[len(start) :])
        return None

    def is_file(self, path: Path) -> bool:
        if ".git" in path.parts[-2:] and path.is_relative_to(self.root):
            return super().is_file(path)
        return self.name_of(path) in self.names

    def _has_entry(self, folder: str, name: str) -> bool:
        return name in self._folders.get(self.name_of(folder) or "", ())

    def read_bytes(self, path: str) -> bytes:
        name = self.name_of(path)
        if name is None or name not in self.names:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        self.reads[name] += 1
        return self.read_name(name)

    def is_folder(self, path: Path) -> bool:
        if path.name == ".git" and path.is_relative_to(self.root):
            return super().is_folder(path)
        return self.name_of(path) in self._folders

    def real_path(self, path: Path) -> Path:
        name = self.name_of(path)
        return path if name is None else self.root / name

    def children(self, folder: Path) -> list[str]:
        name = self.name_of(folder)
        if name is None or name not in self._folders:
            return []
        is_repository = os.path.exists(os.path.join(self._prefix, name, ".git"))
        return sorted([*self._folders[name], *([".git"] if is_repository else [])])

    def files_under(self, folder: Path, suffix: str = "") -> list[Path]:
        found, seen, pending = [], set(), [folder]
        while pending:
            path = pending.pop()
            name = self.name_of(path)
            if name is not None and name in self._folders and name not in seen:
                seen.add(name)
                pending += (path / child for child in sorted(self._folders[name], reverse=True))
            elif name in self.names and path != folder and path.name.endswith(suffix):
                found.append(path)
        return sorted(found)

    def names_behind_links(self) -> set[str]:
        """The files directly in each hidden folder that is a link, as in `.claude -> shared`."""
        hidden = (name for name in self.names if name.startswith(".", name.rfind("/") + 1))
        return {
            f"{name}/{child}"
            for name in hidden
            for child in self.children(self.root / name)
            if self.is_file(self.root / name / child)
        }

    @cached_property
    def _folders(self) -> dict[str, set[str]]:
        """The children of each folder."""
        folders: dict[str, set[str]] = {}
        for name in self.names:
            is_new = True
            while name and is_new:
                name, _, child = name.rpartition("/")
                is_new = name not in folders
                folders.setdefault(name, set()).add(child)
        return folders
