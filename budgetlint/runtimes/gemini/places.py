"""The names and folders under which Gemini CLI looks for files."""

import sys
from pathlib import Path

from budgetlint.core.workspace import Workspace, absolute

FOLDER, INSTRUCTIONS = ".gemini", "GEMINI.md"
AGENTS = "agents"
SETTINGS, DEFAULTS = "settings.json", "system-defaults.json"
SYSTEM = Path(
    {
        "darwin": "/Library/Application Support/GeminiCli",
        "win32": r"C:\ProgramData\gemini-cli",
    }.get(sys.platform, "/etc/gemini-cli")
)


def path_in(variable: str, workspace: Workspace) -> Path | None:
    named = workspace.environ.get(variable)
    return absolute(named) if named else None


def user_folder(workspace: Workspace) -> Path | None:
    home = path_in("GEMINI_CLI_HOME", workspace) or workspace.home
    return home and home / FOLDER


def is_writable_only_by_root(path: Path, workspace: Workspace) -> bool:
    """Whether only root can change a file and the folders above it. Windows is not checked."""
    if sys.platform == "win32" or not workspace.exists(path):
        return True
    checked = {path, *path.parents, *workspace.real_path(path).parents}
    found = filter(None, map(workspace.owner_and_mode, checked))
    return all(owner == 0 and not mode & 0o022 for owner, mode in found)
