"""The names and folders under which OpenCode looks for files."""

import sys
from pathlib import Path

from budgetlint.core.workspace import Workspace, absolute

FILE_NAMES = ("opencode.json", "opencode.jsonc")
"""The weaker first."""
OLD_USER_FILE_NAME = "config.json"
FOLDER_NAME = ".opencode"
PLUGIN_NAME = "budgetlint.js"
"""The file of our hook."""
MARKERS = (*FILE_NAMES, FOLDER_NAME)
NO_PROJECT_FILES = "OPENCODE_DISABLE_PROJECT_CONFIG"


def is_on(variable: str, workspace: Workspace) -> bool:
    return workspace.environ.get(variable, "").lower() in ("1", "true")


def project_folders(folder: Path, workspace: Workspace) -> list[Path]:
    """From this folder up to the repository's root or, outside one, to the top of the disk."""
    above = [] if workspace.repository_only else folder.parents
    return workspace.repository_folders(folder) or [folder, *above]


def user_folder(workspace: Workspace) -> Path | None:
    return _xdg_folder("XDG_CONFIG_HOME", ".config", workspace)


def extra_folder(start: Path, workspace: Workspace) -> Path | None:
    name = workspace.environ.get("OPENCODE_CONFIG_DIR")
    return absolute(start / name) if name else None


def data_folder(workspace: Workspace) -> Path | None:
    return _xdg_folder("XDG_DATA_HOME", ".local/share", workspace)


def saved_outputs_folder(workspace: Workspace) -> Path:
    return (data_folder(workspace) or Path("~/.local/share/opencode")) / "tool-output"


def managed_folder(workspace: Workspace) -> Path | None:
    if moved := workspace.environ.get("OPENCODE_TEST_MANAGED_CONFIG_DIR"):
        return Path(moved)
    by_system = {
        "darwin": "/Library/Application Support",
        "win32": workspace.environ.get("PROGRAMDATA") or "C:\\ProgramData",
    }
    return (
        None if workspace.repository_only else Path(by_system.get(sys.platform, "/etc"), "opencode")
    )


def _xdg_folder(variable: str, default: str, workspace: Workspace) -> Path | None:
    """OpenCode's folder under an XDG one, which it uses on every system."""
    base = workspace.environ.get(variable) or (workspace.home and workspace.home / default)
    return absolute(base) / "opencode" if base else None
