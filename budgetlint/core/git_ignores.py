"""The ignore rules that git keeps outside the tree: `.git/info/exclude`, and the user's own."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from budgetlint.core.syntax.gitignore import Patterns
from budgetlint.core.workspace import Workspace, absolute

_SECTION_OR_EXCLUDES = (
    r'(?im)^[ \t]*(?:\[([^]\n]*)\][ \t]*)?(?:excludesfile[ \t]*=[ \t]*((?:"[^"\n]*"|[^"#;\n])*))?'
)


class LocalIgnores:
    """One repository's rules. They differ from user to user, so they never hide a tracked file."""

    def __init__(
        self, root: Path, git: Path, patterns: Patterns | None, workspace: Workspace
    ) -> None:
        self._prefix_length = len(os.path.join(root, ""))
        self._git = git
        self._patterns = patterns
        self._workspace = workspace

    @classmethod
    def of(cls, root: Path, workspace: Workspace) -> "LocalIgnores":
        git = workspace.git_folder(root)
        common = absolute(git / _text(git / "commondir", workspace).strip())
        files = [*_users_file(root, common, workspace), common / "info" / "exclude"]
        return cls(root, git, patterns_in(files, workspace), workspace)

    def match(self, path: str, name: str) -> bool:
        return bool(self._patterns and self._patterns.verdict(self._relative(path), name))

    def is_tracked(self, path: str) -> bool:
        """Whether git's index has this file, or a file in this folder."""
        name = os.fsencode(self._relative(path))
        if name.endswith(b"/"):
            return name in self._index
        if b"/" in name and name.rpartition(b"/")[2] not in self._file_names:
            return False  # a search of the whole index for each of many ignored files is slow
        # In the index a path follows the low byte of its length, and ends in a NUL.
        return bytes([len(name) % 256]) + name + b"\0" in self._index

    def _relative(self, path: str) -> str:
        return path[self._prefix_length :].replace(os.sep, "/")

    @cached_property
    def _file_names(self) -> set[bytes]:
        return set(re.findall(rb"/([^/\0]++)\0", self._index))

    @cached_property
    def _index(self) -> bytes:
        try:
            return self._workspace.read_bytes(str(self._git / "index"))
        except (OSError, ValueError):
            return b""


def patterns_in(files: Iterable[Path], workspace: Workspace) -> Patterns | None:
    """The patterns of some ignore files, the weakest first. None if there are none."""
    lines = [line for file in files for line in _text(file, workspace).split("\n")]
    return Patterns(lines) if any(line.strip() and line[0] != "#" for line in lines) else None


def _users_file(root: Path, common: Path, workspace: Workspace) -> list[Path]:
    """The file that `core.excludesFile` names, or else git's default."""
    home, environ = workspace.home, workspace.environ
    base = environ.get("XDG_CONFIG_HOME") or (home and home / ".config")
    chosen = os.path.join(base, "git", "ignore") if base else ""
    configs = [base and Path(base, "git", "config"), home and home / ".gitconfig"]
    if moved := environ.get("GIT_CONFIG_GLOBAL"):
        configs = [absolute(moved)]
    for config in filter(None, [*configs, common / "config"]):
        section = ""
        for found in re.finditer(_SECTION_OR_EXCLUDES, _text(Path(config), workspace)):
            section = found[1] or section
            if found[2] is not None and section.strip().lower() == "core":
                chosen = found[2].strip().replace('"', "").replace("\\\\", "\\")
    return [root / os.path.expanduser(chosen)] if chosen else []


def _text(path: Path, workspace: Workspace) -> str:
    try:
        return workspace.read(path).text_without_bom
    except (OSError, ValueError):
        return ""
