"""Where Claude Code keeps its settings and sub-agents. The hook loads this on every call."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # importing `typing` would cost as much as all the rest
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

SCOPES = ("user", "project", "local")
DEFAULT_SCOPE = "project"


def user_folder(environ: Mapping[str, str] = os.environ, home: str = "") -> str:
    home = home or os.path.expanduser("~")
    return environ.get("CLAUDE_CONFIG_DIR") or os.path.join(home, ".claude")


def managed_folder() -> str:
    """The folder of an administrator's files. BUDGETLINT_SYSTEM_ROOT replaces the root above it."""
    root, below = {
        "darwin": ("/", "Library/Application Support/ClaudeCode"),
        "win32": ("C:\\", "Program Files\\ClaudeCode"),
    }.get(sys.platform, ("/", "etc/claude-code"))
    return os.path.join(os.environ.get("BUDGETLINT_SYSTEM_ROOT") or root, below)


def project_folder(
    working_folder: str,
    environ: Mapping[str, str] = os.environ,
    is_folder: Callable[[str], bool] = os.path.isdir,
) -> str:
    """Where the session started. Claude Code tells a hook; otherwise the nearest likely folder."""
    if told := environ.get("CLAUDE_PROJECT_DIR"):
        return told
    folders = _up_to_root(working_folder)
    with_settings = (f for f in folders if is_folder(os.path.join(f, ".claude")))
    return next(with_settings, None) or _repository(working_folder) or working_folder


def settings_files(project: str, user: str | None) -> list[tuple[str, str]]:
    """Scopes and paths, the weakest first. The last path of a scope is the one to edit.

    Without the `user` folder, they are the repository's own files.
    """
    files = [("user", os.path.join(user, "settings.json"))] if user else []
    files += [
        ("project", os.path.join(project, ".claude", "settings.json")),
        ("local", os.path.join(project, ".claude", "settings.local.json")),
    ]
    # In a subfolder or a worktree, Claude Code also reads the main checkout's local file.
    repository = _repository(project)
    root = main_checkout(repository) if repository and user else repository
    if root and root != os.path.abspath(project) and os.name != "nt":
        files.append(("local", os.path.join(root, ".claude", "settings.local.json")))
    return files


def _repository(folder: str) -> str | None:
    return next(filter(_is_repository, _up_to_root(folder)), None)


def main_checkout(repository: str) -> str:
    """The main checkout of a repository. A worktree's `.git` file points to it."""
    try:
        with open(os.path.join(repository, ".git"), "rb") as pointer:
            target = os.fsdecode(pointer.readline()).removeprefix("gitdir: ")
    except OSError:
        return repository
    main, is_worktree, _ = target.rpartition("/.git/worktrees/")
    return os.path.normpath(os.path.join(repository, main)) if is_worktree else repository


def _is_repository(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, ".git"))


def _up_to_root(folder: str) -> list[str]:
    """The folder and its parents, up to the repository's root. Home's `.claude` is the user's."""
    folders: list[str] = []
    home = os.path.realpath(os.path.expanduser("~"))
    folder = os.path.abspath(folder)
    while folder not in folders[-1:] and os.path.realpath(folder) != home:
        folders.append(folder)
        if _is_repository(folder):
            break
        folder = os.path.dirname(folder)
    return folders
