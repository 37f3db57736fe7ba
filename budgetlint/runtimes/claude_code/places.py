"""Where Claude Code keeps its settings and sub-agents. The hook loads this on every call."""

from __future__ import annotations

import os
import re
import sys

from budgetlint.core.inputs import Inputs, file_kind, real_path, variable

TYPE_CHECKING = False  # importing `typing` would cost as much as all the rest
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from budgetlint.core.workspace import Workspace

SCOPES = ("user", "project", "local")


def user_folder(environ: Mapping[str, str] = os.environ, home: str = "") -> str:
    home = home or os.path.expanduser("~")
    return environ.get("CLAUDE_CONFIG_DIR") or os.path.join(home, ".claude")


def managed_folder(inputs: Inputs | None = None) -> str:
    """The folder of an administrator's files. BUDGETLINT_SYSTEM_ROOT replaces the root above it."""
    (inputs or Inputs()).ask(variable, "BUDGETLINT_SYSTEM_ROOT")
    root, below = {
        "darwin": ("/", "Library/Application Support/ClaudeCode"),
        "win32": ("C:\\", "Program Files\\ClaudeCode"),
    }.get(sys.platform, ("/", "etc/claude-code"))
    return os.path.join(os.environ.get("BUDGETLINT_SYSTEM_ROOT") or root, below)


def project_folder(
    working_folder: str,
    environ: Mapping[str, str] = os.environ,
    is_folder: Callable[[str], bool] = os.path.isdir,
    inputs: Inputs | None = None,
) -> str:
    """Return the folder in which the session started. Outside a hook, it is a guess."""
    if told := environ.get("CLAUDE_PROJECT_DIR"):
        return told
    inputs = inputs or Inputs()
    folders = _up_to_root(working_folder, inputs)
    with_settings = (f for f in folders if is_folder(os.path.join(f, ".claude")))
    return next(with_settings, None) or _repository(working_folder, inputs) or working_folder


def settings_files(project: str, user: str | None, workspace: Workspace) -> list[tuple[str, str]]:
    """Scopes and paths, the weakest first. The last path of a scope is the one to edit.

    Without the `user` folder, they are the repository's own files.
    """
    files = [("user", os.path.join(user, "settings.json"))] if user else []
    shared = os.path.join(project, ".claude", "settings.json")
    if ("user", shared) not in files:  # as it is in the home folder
        files.append(("project", shared))
    files.append(("local", os.path.join(project, ".claude", "settings.local.json")))
    # In a subfolder or a worktree, Claude Code also reads the main checkout's local file.
    repository = _repository(project, workspace.inputs)
    root = main_checkout(repository, workspace) if repository and user else repository
    if root and root != os.path.abspath(project) and os.name != "nt":
        files.append(("local", os.path.join(root, ".claude", "settings.local.json")))
    return files


def _repository(folder: str, inputs: Inputs) -> str | None:
    return next((up for up in _up_to_root(folder, inputs) if _is_repository(up, inputs)), None)


def main_checkout(repository: str, workspace: Workspace) -> str:
    """Return the main checkout of a repository. A worktree's `.git` file points to it."""
    from pathlib import Path

    git = workspace.git_folder(Path(repository))
    return str(git.parents[2]) if git.parts[-3:-1] == (".git", "worktrees") else repository


def _is_repository(folder: str, inputs: Inputs) -> bool:
    return bool(inputs.ask(file_kind, os.path.join(folder, ".git")))


def _up_to_root(folder: str, inputs: Inputs) -> list[str]:
    """List the folder and its parents up to the repository's root, without the home folder."""
    folders: list[str] = []
    home = inputs.ask(real_path, inputs.home())
    folder = os.path.abspath(folder)
    while folder not in folders[-1:] and inputs.ask(real_path, folder) != home:
        folders.append(folder)
        if _is_repository(folder, inputs):
            break
        folder = os.path.dirname(folder)
    return folders


def folder_name_of(project: object) -> str:
    """The name of the folder under `projects` that holds a project's sessions and memory."""
    return re.sub("[^A-Za-z0-9]", "-", str(project or ""))
