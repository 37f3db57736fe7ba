"""The names of Gemini CLI's files, folders and tools."""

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
TOOL_NAMES = {
    "Bash": "run_shell_command",
    "Read": "read_file",
    "Write": "write_file",
    "Edit": "replace",
    "MultiEdit": "replace",
    "Grep": "grep_search",
    "Glob": "glob",
    "LS": "list_directory",
    "WebFetch": "web_fetch",
    "WebSearch": "google_web_search",
    "TodoWrite": "write_todos",
}
"""Gemini CLI's name for each of Claude Code's tools."""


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
