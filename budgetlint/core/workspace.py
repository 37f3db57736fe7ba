"""The one way in which analysis reads files, HOME and variables. It records what it reads."""

import errno
import os
import stat
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from budgetlint.core.inputs import Inputs, file_kind, names_in, owner_and_mode, real_path, variable
from budgetlint.core.syntax.source import MAX_BYTES, Source

_T = TypeVar("_T")
_Find = Callable[["Workspace", Path], _T | None]
_READ_BYTES = os.O_RDONLY | getattr(os, "O_BINARY", 0)


def absolute(path: str | os.PathLike[str]) -> Path:
    """The absolute path, without `..` but with its symlinks, which are part of where a file is."""
    return Path(os.path.abspath(path))


def up_to_root(folder: Path, is_root: Callable[[Path], bool]) -> list[Path]:
    """Return the folder and its parents, up to the first root. Empty if there is no root.

    Every search for a project's root uses this. Each runtime has its own idea of a root.
    """
    folders = [folder, *folder.parents]
    return next((folders[: depth + 1] for depth, each in enumerate(folders) if is_root(each)), [])


def read_file(location: str, inputs: Inputs) -> bytes:
    """A regular file's bytes, up to one more than MAX_BYTES. Raises OSError."""
    status = inputs.watch(location)
    if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for a writer
        raise OSError(errno.EINVAL, "Not a regular file", location)
    size, data = min(status.st_size, MAX_BYTES + 1), b""
    descriptor = os.open(location, _READ_BYTES)  # a file object takes longer than the reading
    try:
        while len(data) < size and (more := os.read(descriptor, size - len(data))):
            data += more
    finally:
        os.close(descriptor)
    return data


class _Variables(Mapping[str, str]):
    """The environment, with a record of the variables that were read."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs

    def __getitem__(self, name: str) -> str:
        self._inputs.ask(variable, name)
        return os.environ[name]

    def __iter__(self) -> Iterator[str]:
        self._inputs.ask(variable, "")
        return iter(os.environ)

    def __len__(self) -> int:
        return len(os.environ)

    def __bool__(self) -> bool:
        return True


class Workspace:
    """Files, HOME and variables as analysis sees them. Every path given to it is `absolute`."""

    def __init__(
        self,
        unsaved: Mapping[Path, str] | None = None,
        *,
        repository_only: bool = False,
        assume_trust: bool = False,
        inputs: Inputs | None = None,
    ) -> None:
        self.inputs = inputs or Inputs()
        """Everything that was read or looked for. The cache keeps a result until one changes."""
        self.listings: dict[str, set[str]] = {}
        """The entries, in lower case, of the folders that a walk has listed."""
        self._unsaved = unsaved or {}
        self._piped: dict[Path, Source] = {}
        self._remembered: dict[Hashable, Any] = {}
        self.repository_only = repository_only
        """If so, runtimes skip the user's and the system's files, and take a project as trusted."""
        self.environ: Mapping[str, str] = {} if repository_only else _Variables(self.inputs)
        self._assume_trust = assume_trust
        self.with_user_config = self
        """The workspace from which `without_user_config` was made."""
        self._is_hidden: Callable[[str], bool] | None = None

    @property
    def trusts_project(self) -> bool:
        """Whether a project's files apply even if the user has not trusted it in the runtime."""
        return self._assume_trust or self.repository_only

    @cached_property
    def home(self) -> Path | None:
        """The user's home folder. None under `repository_only`, or if there is none."""
        home = self.inputs.home()
        return None if self.repository_only or home == "~" else Path(home)

    @cached_property
    def without_user_config(self) -> "Workspace":
        """The same files as CI or a teammate has them: without this user's HOME and variables."""
        if self.repository_only:
            return self
        twin = copy(self)  # a subclass keeps its own way of reading
        twin.repository_only, twin.environ, twin.home, twin._remembered = True, {}, None, {}
        return twin

    def hiding(self, is_hidden: Callable[[str], bool]) -> "Workspace":
        """Return the same workspace, in which some of the saved files do not exist."""
        twin = copy(self)
        twin._is_hidden, twin._remembered = is_hidden, {}
        vars(twin).pop("without_user_config", None)  # the one made earlier hides nothing
        return twin

    def read(self, path: Path) -> Source:
        """The file's text, unsaved if there is any. Raises OSError."""
        if self._unsaved and path in self._unsaved:
            return Source(path, self._unsaved[path])
        if self._piped and path in self._piped:
            return self._piped[path]
        return Source.from_bytes(path, self.read_bytes(str(path)))

    def read_bytes(self, path: str) -> bytes:
        """The file as it is saved. Raises OSError."""
        data = read_file(path, self.inputs)
        if self._is_hidden and self._is_hidden(path):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        return data

    def admit_pipe(self, path: Path) -> None:
        """Read a pipe that the user names, once, so that `read` gives it like a file."""
        if path not in self._piped and self._kind(path) == stat.S_IFIFO:
            self.inputs.is_reliable = False
            with open(path, "rb") as stream:
                self._piped[path] = Source.from_bytes(path, stream.read(MAX_BYTES + 1))

    def read_if_present(self, path: Path) -> Source | None:
        try:
            return self.read(path)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def is_file(self, path: Path) -> bool:
        if (self._unsaved and path in self._unsaved) or (self._piped and path in self._piped):
            return True
        is_there = self._kind(path) == stat.S_IFREG
        return is_there and not (self._is_hidden and self._is_hidden(str(path)))

    def files_named(self, folder: Path, names: Iterable[str]) -> list[Path]:
        """The files in a folder that have one of these names."""
        return [path for name in names if self.is_file(path := folder / name)]

    def may_have(self, folder: str, names: Sequence[str]) -> bool:
        """A quick test whether a folder may have one of these entries. False is certain."""
        if (listing := self.listings.get(folder)) is None:
            return bool(self._unsaved) or any(self._has_entry(folder, name) for name in names)
        if not listing.isdisjoint(map(str.lower, names)):
            return True
        self.inputs.note_missing(folder, names)
        return False

    def _has_entry(self, folder: str, name: str) -> bool:
        return bool(self._kind(os.path.join(folder, name)))

    def _kind(self, path: Path | str) -> int:
        return self.inputs.ask(file_kind, str(path))

    def exists(self, path: Path) -> bool:
        return self.is_folder(path) or self.is_file(path)

    def is_folder(self, path: Path) -> bool:
        return self._kind(path) == stat.S_IFDIR

    def repository_of(self, folder: Path) -> Path | None:
        """The nearest folder, from this one upwards, that has a `.git`."""
        folders = self.repository_folders(folder)
        return folders[-1] if folders else None

    def repository_folders(self, folder: Path) -> list[Path]:
        """The folders from this one up to its repository's root. Empty outside a repository."""
        return up_to_root(folder, lambda each: bool(self._kind(each / ".git")))

    def git_folder(self, root: Path) -> Path:
        """A repository's git folder. In a worktree or a submodule, the file `.git` points to it."""
        git = root / ".git"
        try:
            link = self.read(git).text if self.is_file(git) else git.name
        except OSError:
            return git
        return absolute(root / link.removeprefix("gitdir:").strip().replace("\0", ""))

    def owner_and_mode(self, path: Path) -> tuple[int, int] | None:
        return self.inputs.ask(owner_and_mode, str(path))

    def real_path(self, path: Path) -> Path:
        """Where the path leads, through links."""
        return Path(self.inputs.ask(real_path, str(path)))

    def children(self, folder: Path) -> list[str]:
        """The names of the files and folders in a folder, sorted. Empty if it is missing."""
        return list(self.inputs.ask(names_in, str(folder)))

    def files_under(self, folder: Path, suffix: str = "") -> list[Path]:
        """The files at any depth whose names end so, sorted. Links to folders are followed once."""
        found, seen, pending = [], set(), [folder]
        while pending:
            parent = pending.pop()
            if (real := self.real_path(parent)) in seen:
                continue
            seen.add(real)
            for name in reversed(self.children(parent)):
                if self.is_folder(path := parent / name):
                    pending.append(path)
                elif name.endswith(suffix):
                    found.append(path)
        return sorted(found)

    def remember(self, key: Hashable, compute: Callable[[], _T]) -> _T:
        if key not in self._remembered:
            self._remembered[key] = compute()
        remembered: _T = self._remembered[key]
        return remembered

    def nearest(self, folder: Path | str, find: _Find[_T], names: Sequence[str] = ()) -> _T | None:
        """What `find` gives for this folder, or for the first above it where it gives anything.

        With `names`, it is called only for a folder that has one of these entries.
        """
        known: dict[str, _T | None] = self.remember(find, dict)  # text is a cheaper key than a Path
        visited, found, name = [], None, str(folder)
        while name not in known:
            visited.append(name)
            if not names or self.may_have(name, names):
                found = find(self, Path(name))
            if found is not None or (name := os.path.dirname(name)) == visited[-1]:
                break
        else:
            found = known[name]
        known.update(dict.fromkeys(visited, found))
        return found

    def above(self, path: Path | str, find: _Find[_T], names: Sequence[str] = ()) -> _T | None:
        """`nearest` from a file's folder. A walk asks it several times for each file."""
        try:
            found: _T | None = self._remembered[find][str(path).rpartition(os.sep)[0]]
        except KeyError:
            return self.nearest(os.path.dirname(path), find, names)
        return found
