"""Where Codex looks for its files: its home, the system's folder, and a project's folders."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from budgetlint.core.workspace import Workspace, absolute, up_to_root

FOLDER = ".codex"
CONFIG = "config.toml"
PROFILE_SUFFIX = ".config.toml"
INSTRUCTIONS = ("AGENTS.override.md", "AGENTS.md")
SYSTEM = Path("C:/ProgramData/OpenAI/Codex" if os.name == "nt" else "/etc/codex")
MANAGED = SYSTEM / "managed_config.toml"


def codex_home(workspace: Workspace) -> Path | None:
    if chosen := workspace.environ.get("CODEX_HOME"):
        return absolute(chosen)
    return workspace.home and workspace.home / FOLDER


def is_own_folder(folder: Path, workspace: Workspace) -> bool:
    return folder.name == FOLDER or folder in (codex_home(workspace), SYSTEM)


def is_role_file(path: Path) -> bool:
    """Whether the file describes a sub-agent, and so is not a layer of settings."""
    return path.parent.name == "agents" and path.name != CONFIG


def exists(path: Path, workspace: Workspace) -> bool:
    names = workspace.remember((exists, path.parent), lambda: workspace.children(path.parent))
    return path.name in names


def marks_config_root(path: Path, workspace: Workspace) -> bool:
    """Whether this marker makes a root for config files. A `.git` folder needs a HEAD."""
    if path.name == ".git":
        return workspace.is_file(path) or workspace.is_file(path / "HEAD")
    return exists(path, workspace)


def project_folders(
    folder: Path,
    markers: Sequence[str],
    workspace: Workspace,
    marks_root: Callable[[Path, Workspace], bool] = marks_config_root,
) -> list[Path]:
    """Return the folders from the project's root down to `folder`, or it alone if there is none."""
    usable = [marker for marker in markers if "\0" not in marker]
    folders = up_to_root(
        folder, lambda up: any(marks_root(up / each, workspace) for each in usable)
    )
    return folders[::-1] or [folder]


def repository_of(folder: Path, workspace: Workspace) -> Path | None:
    """The repository whose trust covers a folder. For a linked worktree, the main one."""
    root = project_folders(folder, [".git"], workspace)[0]
    if not workspace.is_file(root / ".git"):
        return root if workspace.is_file(root / ".git" / "HEAD") else None
    linked = workspace.git_folder(root)
    is_worktree = linked.parent.name == "worktrees" and workspace.is_file(linked / "gitdir")
    return linked.parent.parent.parent if is_worktree else None
