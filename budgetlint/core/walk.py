"""The files below a folder, without those that git ignores."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from budgetlint.core.cache import results_folder
from budgetlint.core.git_ignores import LocalIgnores, patterns_in
from budgetlint.core.inputs import Inputs
from budgetlint.core.syntax.gitignore import Patterns
from budgetlint.core.workspace import Workspace

# Never the user's own files, whether or not a .gitignore says so.
_SKIPPED = frozenset({".git", ".hg", ".svn", ".tox", "__pycache__", "node_modules"})


def repository_of(folder: Path) -> Path | None:
    """The repository's root, for commands. Checks ask their workspace, which records it."""
    return Workspace().repository_of(folder)


class _Ignores(NamedTuple):
    """The rules that hold in one folder."""

    shared: tuple[tuple[int, Patterns], ...] = ()
    """Each .gitignore, the nearest first, with the length of its folder's path."""
    local: LocalIgnores | None = None
    only_tracked: bool = False
    """Whether the rules ignore this folder, although git tracks something in it."""
    keeps_tracked: bool = False
    """Whether a .gitignore, too, never hides a tracked file. That costs a look at git's index."""

    def with_gitignore(self, folder: str, workspace: Workspace) -> "_Ignores":
        patterns = patterns_in([Path(folder, ".gitignore")], workspace)
        if patterns is None:
            return self
        return self._replace(shared=((len(os.path.join(folder, "")), patterns), *self.shared))

    def below(self, path: str, name: str) -> "_Ignores | None":
        """The rules within an entry, or None if it is ignored. A folder's names end in `/`."""
        for prefix_length, patterns in self.shared:
            verdict = patterns.verdict(path[prefix_length:].replace(os.sep, "/"), name)
            if verdict:
                return self._if_tracked(path) if self.keeps_tracked else None
            if verdict is not None:
                return self
        if self.only_tracked or (self.local and self.local.match(path, name)):
            return self._if_tracked(path)
        return self

    def _if_tracked(self, path: str) -> "_Ignores | None":
        is_tracked = self.local and self.local.is_tracked(path)
        return self._replace(only_tracked=True) if is_tracked else None


def walk(
    root: Path,
    on_error: Callable[[OSError], None] = lambda error: None,
    enters: Callable[[str], bool] = lambda folder: True,
    inputs: Inputs | None = None,
    listings: dict[str, set[str]] | None = None,
    *,
    keeps_tracked: bool = False,
) -> Iterator[str]:
    """The paths of the files below `root`, by name. What it reads is recorded in `inputs`.

    It adds each folder to `listings`, which is a workspace's. Links to folders, virtual
    environments and our own cache are not entered.
    """
    workspace, own_cache = Workspace(inputs=inputs), results_folder()
    pending = [(str(root), _inherited(root, workspace)._replace(keeps_tracked=keeps_tracked))]
    while pending:
        folder, ignores = pending.pop()
        try:
            workspace.inputs.watch(folder)
            with os.scandir(folder) as scan:
                entries = {entry.name: entry for entry in scan}
        except OSError as error:
            on_error(error)
            continue
        if listings is not None:
            listings[folder] = set(map(str.lower, entries))
        if "pyvenv.cfg" in entries and folder != str(root):
            continue
        if ".git" in entries:
            local = LocalIgnores.of(Path(folder), workspace)
            ignores = ignores._replace(local=local, only_tracked=False)
        if ".gitignore" in entries:
            ignores = ignores.with_gitignore(folder, workspace)
        folders = []
        for name in sorted(entries.keys() - _SKIPPED):
            entry = entries[name]
            if not entry.is_dir(follow_symlinks=False):
                if ignores.below(entry.path, name) is not None:
                    yield entry.path
            elif (within := ignores.below(entry.path + "/", name + "/")) is not None:
                folders.append((entry.path, within))
        pending += reversed([each for each in folders if each[0] != own_cache and enters(each[0])])


def _inherited(root: Path, workspace: Workspace) -> _Ignores:
    """The rules from the folders above, up to the repository's root."""
    folders = [root, *root.parents]
    top = workspace.repository_of(root) or root
    if top == root:
        return _Ignores()
    ignores = _Ignores(local=LocalIgnores.of(top, workspace))
    for folder in folders[folders.index(top) : 0 : -1]:
        ignores = ignores.with_gitignore(str(folder), workspace)
    return ignores


def as_cloned(workspace: Workspace, project: Path) -> Workspace:
    """Return the files that CI has: without the user's own, and without those that git ignores.

    If git ignores the whole project, it is no part of that repository, and nothing in it is hidden.
    """
    personal, shared = workspace.with_user_config, workspace.without_user_config
    known: dict[str, _Ignores | None] = shared.remember(as_cloned, dict)

    def rules_in(folder: str) -> _Ignores | None:
        if folder not in known:
            above, name = os.path.split(folder)
            if personal.may_have(folder, (".git",)) and personal.exists(Path(folder, ".git")):
                local = LocalIgnores.of(Path(folder), personal)
                rules: _Ignores | None = _Ignores(local=local, keeps_tracked=True)
            elif name:
                outer = rules_in(above)
                rules = outer and outer.below(folder + "/", name + "/")
            else:
                rules = _Ignores()
            if rules and rules.local and personal.may_have(folder, (".gitignore",)):
                rules = rules.with_gitignore(folder, personal)
            known[folder] = rules
        return known[folder]

    def is_ignored(path: str) -> bool:
        folder, _, name = path.rpartition(os.sep)
        rules = rules_in(folder)
        return rules is None or rules.below(path, name) is None

    if rules_in(str(project)) is None:
        return shared
    return shared.remember((as_cloned, Workspace), lambda: shared.hiding(is_ignored))
