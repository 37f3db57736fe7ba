"""Our own store, where `run`, the hooks and `serve` keep whole outputs: a folder for each project.

An output can hold secrets, so one project's store lists and opens only that project's outputs.
The limits on age and size hold for all projects together.
"""

import hashlib
import os
import re
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from budgetlint.core.config.units import format_size
from budgetlint.core.files import PRIVATE, cache_folder, make_private_folder, own_temporary_folder
from budgetlint.core.output.folder_store import FolderStore
from budgetlint.core.output.output import Output
from budgetlint.core.output.store import SavedOutput, Store, StoreError, evictable, newest_first
from budgetlint.core.workspace import Workspace

MAX_SIZE = 2 * 1024**3
MAX_ENTRIES = 2000  # each save lists them all
MAX_AGE_SECONDS = 7 * 24 * 3600

# Not below `spill`: earlier versions wrote a permission to read all of that folder.
_PROJECTS = "outputs"


class _CacheFolder(FolderStore):
    lifetime = MAX_AGE_SECONDS


class CacheStore(_CacheFolder):
    """One project's store in the user's cache folder.

    Each save evicts what is too old, then the oldest, to fit.
    """

    def __init__(
        self, folder: Path | None = None, max_size: int = MAX_SIZE, *, cache: Path | None = None
    ) -> None:
        """`folder` is any folder of the project. By default it is the working folder."""
        self._cache = cache or cache_folder()
        self._project = project_of(folder)
        super().__init__(self._cache / _PROJECTS / _folder_name(self._project))
        self.max_size = max_size
        # Some clients start their servers in the home folder or the root, whatever the project.
        self.mixes_projects = _home().is_relative_to(self._project)

    def in_sandbox(self, *, create: bool = False) -> "CacheStore | None":
        """The same project's store in TMPDIR, for an agent's sandbox with a read-only cache."""
        cache = _sandbox_cache(create=create)
        return CacheStore(self._project, self.max_size, cache=cache) if cache else None

    def begin(self, tool: str, state: str = "unfinished") -> BinaryIO:
        """An unbuffered file for an output that is still growing. It is listed at once."""
        self._evict(0)  # now, since a command that is killed never reaches `finish`
        make_private_folder(self.folder)
        name = f"{state}-{self._safe_name(tool)}-{os.urandom(6).hex()}{self.suffix}"
        return open(self.folder / name, "x+b", 0, opener=partial(os.open, mode=PRIVATE))

    def finish(self, path: str, tool: str, digest: str, output: Output) -> SavedOutput:
        """Like `put`, for a file from `begin` and its SHA-256. The caller then removes `path`."""
        tool = self._safe_name(tool)
        entry = self._entry(f"{tool}-{digest[:12]}", tool, output.size, time.time())
        try:
            with suppress(FileExistsError):
                os.link(path, entry.location)
            os.utime(entry.location)
            self._evict(entry.size, entry.location, os.fspath(path))
        except OSError:  # it was evicted meanwhile, or this disk has no hard links
            return self.put(tool, output)
        return entry

    def _safe_name(self, tool: str) -> str:
        return _plain_name(tool)

    def check_size(self, size: int) -> None:
        if size > self.max_size:
            raise StoreError(f"the store holds at most {format_size(self.max_size)}")

    def _save(self, entry: SavedOutput, output: Output) -> None:
        self._evict(entry.size, entry.location)
        super()._save(entry, output)

    def _evict(self, new_size: int, *new_files: str) -> None:
        """Make room, among the outputs of all projects, for one more of this size."""
        stores, now = _stores_in(self._cache), time.time()
        entries = (entry for store in stores for entry in store.entries())
        others = newest_first(entry for entry in entries if entry.location not in new_files)
        recent, surplus = others[: MAX_ENTRIES - 1], others[MAX_ENTRIES - 1 :]
        for other in surplus + evictable(recent, now, max_size=self.max_size - new_size):
            with suppress(PermissionError):  # Windows keeps a file that someone is reading
                self.delete(other)
        for store in stores:
            with suppress(OSError):  # above all, a folder that is not empty
                if now - store.folder.stat().st_mtime > MAX_AGE_SECONDS:
                    store.remove_abandoned_files()
                    store.folder.rmdir()


def project_of(folder: Path | None = None) -> Path:
    """The root of the repository that holds a folder. Outside any, the folder itself."""
    try:
        real = Path(os.path.realpath(folder or os.curdir))
    except FileNotFoundError:  # the working folder has been removed
        return Path(os.devnull)
    root = Workspace().repository_of(real)
    # A repository of dotfiles must not make one project of all that is in the home folder.
    return real if root is None or _home().is_relative_to(root) else root


def _home() -> Path:
    return Path(os.path.realpath(os.path.expanduser("~")))


def project_stores(folder: Path | None = None) -> list[Store]:
    """Where one project's outputs can be. New ones go to the first."""
    store = CacheStore(folder)
    spare = store.in_sandbox()
    return [store, spare] if spare else [store]


def earlier_store() -> FolderStore:
    """The one folder in which earlier versions saved the outputs of all projects."""
    return _CacheFolder(cache_folder() / "spill")


def all_stores() -> list[Store]:
    """The stores of every project. Only the user's own shell may reach these."""
    stores: list[Store] = [*_stores_in(cache_folder())]
    if sandbox := _sandbox_cache(create=False):
        stores += _stores_in(sandbox)
    return stores


def _stores_in(cache: Path) -> list[FolderStore]:
    earlier = earlier_store() if cache == cache_folder() else _CacheFolder(cache)
    try:
        with os.scandir(cache / _PROJECTS) as found:
            projects = [Path(each.path) for each in found if each.is_dir(follow_symlinks=False)]
    except (FileNotFoundError, NotADirectoryError):
        projects = []
    return [*map(_CacheFolder, projects), earlier]


def _sandbox_cache(*, create: bool) -> Path | None:
    return own_temporary_folder(f"budgetlint-{_short_hash(cache_folder())}", create=create)


def _folder_name(project: Path) -> str:
    return f"{_plain_name(project.name)}-{_short_hash(project)}"


def _short_hash(path: Path) -> str:
    return hashlib.sha256(os.fsencode(os.path.normcase(path))).hexdigest()[:12]


def _plain_name(name: str) -> str:
    # A model passes the id to a shell, where a leading `-` would be read as an option.
    return re.sub(r"[^\w.-]|^[.-]", "_", name[:64], flags=re.ASCII)
