"""The files below a folder, without those that git ignores."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from budgetlint.core.syntax.gitignore import Patterns
from budgetlint.core.syntax.source import BOM

# Never the user's own files, whether or not a .gitignore says so.
_SKIPPED = frozenset({".git", ".hg", ".svn", ".tox", "__pycache__", "node_modules"})

_Ignores = tuple[tuple[int, Patterns], ...]


def repository_of(folder: Path) -> Path | None:
    return next((path for path in (folder, *folder.parents) if (path / ".git").exists()), None)


def walk(
    root: Path,
    on_error: Callable[[OSError], None] = lambda error: None,
    enters: Callable[[Path], bool] = lambda folder: True,
) -> Iterator[str]:
    """The paths of the files below `root`, by name.

    Links to folders and virtual environments are not entered.
    """
    top = repository_of(root)
    above = [folder for folder in reversed(root.parents) if top and folder.is_relative_to(top)]
    inherited: _Ignores = ()
    for folder in above:
        inherited += _ignores_in(folder)
    pending = [(root, inherited)]
    while pending:
        folder, ignores = pending.pop()
        try:
            with os.scandir(folder) as scan:
                entries = {entry.name: entry for entry in scan}
        except OSError as error:
            on_error(error)
            continue
        if "pyvenv.cfg" in entries and folder != root:
            continue
        if ".gitignore" in entries:
            ignores += _ignores_in(folder)
        folders = []
        for name, entry in sorted(entries.items()):
            is_folder = entry.is_dir(follow_symlinks=False)
            ending = "/" if is_folder else ""
            if name in _SKIPPED or _is_ignored(entry.path + ending, name + ending, ignores):
                continue
            if not is_folder:
                yield entry.path
            elif enters(child := folder / name):
                folders.append((child, ignores))
        pending += reversed(folders)


def _ignores_in(folder: Path) -> _Ignores:
    file = folder / ".gitignore"
    if not os.path.isfile(file) or not os.access(file, os.R_OK):
        return ()
    lines = file.read_text("utf-8", errors="replace").removeprefix(BOM).split("\n")
    return ((len(os.path.join(folder, "")), Patterns(lines)),)


def _is_ignored(path: str, name: str, ignores: _Ignores) -> bool:
    for prefix_length, patterns in reversed(ignores):
        verdict = patterns.verdict(path[prefix_length:].replace(os.sep, "/"), name)
        if verdict is not None:
            return verdict
    return False
