"""Finds the project or the plugin that a checked file belongs to."""

import os
from collections.abc import Callable
from pathlib import Path

from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.claude_code.plugins import (
    MANIFEST_FOLDER,
    Plugin,
    plugins_declared_in,
)
from budgetlint.runtimes.claude_code.reading import WorkspaceFiles

_IN_CLAUDE_FOLDER = f"{os.sep}.claude{os.sep}"


def claude_folder_of(path: Path, subfolder: str, workspace: Workspace) -> Path | None:
    """The `.claude` folder, or CLAUDE_CONFIG_DIR, in whose `subfolder` the file is at any depth."""
    above, is_inside, _ = str(path).rpartition(_IN_CLAUDE_FOLDER + subfolder + os.sep)
    if is_inside:
        return Path(above or os.sep, ".claude")
    moved = workspace.remember(claude_folder_of, lambda: workspace.environ.get("CLAUDE_CONFIG_DIR"))
    return Path(moved) if moved and path.is_relative_to(Path(moved, subfolder)) else None


def link_targets(path: Path, subfolder: str, workspace: Workspace) -> frozenset[Path]:
    """Return the targets of the links at and in the nearest `.claude/SUBFOLDER` above a file.

    A walk does not follow a link to a folder, so it meets those files only there.
    """
    project = workspace.above(path, _with_claude_folder, (".claude",))
    if project is None or project == workspace.home:
        return frozenset()

    def targets() -> frozenset[Path]:
        folder, root = project / ".claude" / subfolder, workspace.real_path(project)
        entries = [folder, *(folder / name for name in workspace.children(folder))]
        reached = map(workspace.real_path, entries)
        inside = (project / real.relative_to(root) for real in reached if root in real.parents)
        return frozenset(inside).difference(entries)

    return workspace.remember((link_targets, project, subfolder), targets)


def _with_claude_folder(workspace: Workspace, folder: Path) -> Path | None:
    return folder if workspace.is_folder(folder / ".claude") else None


def project_of(path: Path, workspace: Workspace) -> Path:
    """Return the project whose sessions use this sub-agent, skill or memory."""
    above, is_inside, _ = str(path).rpartition(_IN_CLAUDE_FOLDER)
    if is_inside:
        return Path(above or os.sep)
    root, home = workspace.above(path, _repository_root, (".git",)), workspace.home
    # A repository that holds all of HOME is not the project of a file in HOME.
    if root is None or (home and path.is_relative_to(home) and home.is_relative_to(root)):
        return path.parent
    return root


def _repository_root(workspace: Workspace, folder: Path) -> Path | None:
    return folder if workspace.exists(folder / ".git") else None


def plugin_with_agent(path: Path, workspace: Workspace) -> Plugin | None:
    return _plugin_with(Plugin.has_agent, path, workspace)


def plugin_with_skill(path: Path, workspace: Workspace) -> Plugin | None:
    return _plugin_with(Plugin.has_skill, path, workspace)


def _plugin_with(
    has: Callable[[Plugin, str], bool], path: Path, workspace: Workspace
) -> Plugin | None:
    """The plugin that `has` this file. The nearest manifest is asked first."""
    file = str(path)
    plugins = workspace.above(file, _declared_around, (MANIFEST_FOLDER,)) or []
    return next((plugin for plugin in plugins if has(plugin, file)), None)


def _declared_around(workspace: Workspace, folder: Path) -> list[Plugin] | None:
    """The plugins that this folder declares, and then those that the folders above it do."""
    if not workspace.children(folder / MANIFEST_FOLDER):
        return None
    own = plugins_declared_in(str(folder), WorkspaceFiles(workspace))
    outer = workspace.above(folder, _declared_around, (MANIFEST_FOLDER,)) if folder.name else None
    return own + (outer or [])
