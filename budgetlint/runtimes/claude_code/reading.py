"""Reads the files that define sub-agents, skills and plugins. A bad file counts as empty."""

import json
import os
from itertools import takewhile
from pathlib import Path

from budgetlint.core.workspace import Workspace, absolute
from budgetlint.runtimes.claude_code.places import main_checkout, managed_folder


class WorkspaceFiles:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.home = str(workspace.home) if workspace.home else None
        moved = workspace.environ.get("CLAUDE_CONFIG_DIR")
        self.config_folder = moved and os.path.abspath(moved)

    @property
    def user_folder(self) -> str | None:
        """`~/.claude`, or None where the user's files are not to be read."""
        return self.config_folder or (self.home and os.path.join(self.home, ".claude"))

    @property
    def managed_folder(self) -> str | None:
        """The administrator's folder, or None where only the repository is to be read."""
        return None if self.workspace.repository_only else managed_folder(self.workspace.inputs)

    def text(self, path: str) -> str:
        """A file's text. Empty if it cannot be read."""
        try:
            return self.workspace.read(Path(path)).text
        except (OSError, ValueError):  # ValueError: a NUL in a path that a manifest gave
            return ""

    def children(self, folder: str) -> list[str]:
        return self.workspace.children(Path(folder))

    def markdown_under(self, folder: str) -> list[str]:
        return list(map(str, self.workspace.files_under(Path(folder), ".md")))

    def json_object(self, path: str) -> dict[str, object]:
        """A JSON file's object. Empty if the file is missing or broken."""
        try:
            value = json.loads(self.text(path).removeprefix("\ufeff") or "{}")
        except (ValueError, RecursionError):
            return {}
        return value if isinstance(value, dict) else {}

    def claude_folders(self, start: str, kind: str) -> list[str]:
        """The project's folders of one kind, such as `.claude/skills`, the nearest first.

        Outside a repository, Claude Code looks in every folder above, until the home folder. In a
        worktree that has no such folder, it takes the main checkout's.
        """
        folders = self.project_folders(start)
        top, may_leave = Path(folders[-1]), not self.workspace.repository_only
        if may_leave and not self.workspace.exists(top / ".git"):
            folders = list(takewhile(lambda each: each != self.home, map(str, [top, *top.parents])))
        elif may_leave and not self.workspace.exists(top / ".claude" / kind):
            folders.append(main_checkout(str(top), self.workspace))
        return [os.path.join(folder, ".claude", kind) for folder in dict.fromkeys(folders)]

    def outer_folders(self, kind: str) -> tuple[list[str], list[str]]:
        """The administrator's folder of that kind, and the user's. Each list may be empty."""
        managed, user = self.managed_folder, self.user_folder
        return (
            [os.path.join(managed, ".claude", kind)] if managed else [],
            [os.path.join(user, kind)] if user else [],
        )

    def project_folders(self, start: str) -> list[str]:
        """List the folders from `start` up to its repository's root, which cannot be HOME.

        Outside a repository, the list has only `start`.
        """
        folders = list(map(str, self.workspace.repository_folders(absolute(start))))
        return folders if folders and self.home not in folders else [os.path.abspath(start)]
