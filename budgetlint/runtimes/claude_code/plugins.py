"""Plugins: which folders are one, and where each keeps its sub-agents, skills and commands."""

import os
from collections.abc import Iterator

from budgetlint.runtimes.claude_code.reading import WorkspaceFiles

MANIFEST_FOLDER = ".claude-plugin"


class Plugin:
    def __init__(self, root: str, manifest: dict[str, object], name: str = "") -> None:
        self.root = root
        self.name = str(manifest.get("name") or name or os.path.basename(root))
        self.agent_paths = self._paths(manifest.get("agents", "agents"))
        """Files and folders. A manifest's replace the default, except for skills."""
        self.command_paths = self._paths(manifest.get("commands", "commands"))
        self.skill_paths = self._paths("skills") + self._paths(manifest.get("skills"))
        self.hook_paths = self._paths("hooks/hooks.json") + self._paths(manifest.get("hooks"))
        self.inline_hooks = _objects(manifest.get("hooks"))

    def _paths(self, listed: object) -> list[str]:
        texts = listed if isinstance(listed, list) else [listed]
        return [_joined(self.root, text) for text in texts if _is_path(text)]

    def has_agent(self, path: str) -> bool:
        return any(path == own or path.startswith(own + os.sep) for own in self.agent_paths)

    def has_skill(self, path: str) -> bool:
        """Return whether a SKILL.md is in a listed folder, or one level below."""
        folder = os.path.dirname(path)
        return folder in self.skill_paths or os.path.dirname(folder) in self.skill_paths

    def agent_type(self, path: str, name: str | None) -> str:
        """`plugin:name`, with any subfolders between. The default name is the file's."""
        folder = next((own for own in self.agent_paths if path.startswith(own + os.sep)), None)
        subfolders = path[len(folder) + 1 :].split(os.sep)[:-1] if folder else []
        return ":".join([self.name, *subfolders, name or os.path.basename(path)[: -len(".md")]])


def markdown_in(paths: list[str], files: WorkspaceFiles) -> Iterator[str]:
    for path in paths:
        yield from [path] if path.endswith(".md") else files.markdown_under(path)


def plugin_at(root: str, files: WorkspaceFiles) -> Plugin:
    return Plugin(root, _manifest(root, files))


def plugins_declared_in(folder: str, files: WorkspaceFiles) -> list[Plugin]:
    """The folder itself if it has a manifest, and what its marketplace keeps in local folders."""
    own = _manifest(folder, files)
    plugins = [Plugin(folder, own)] if own else []
    marketplace = files.json_object(os.path.join(folder, MANIFEST_FOLDER, "marketplace.json"))
    for entry in _objects(marketplace.get("plugins")):
        if _is_path(source := entry.get("source")):
            root = _joined(folder, source)
            plugins.append(Plugin(root, entry | _manifest(root, files)))
    return plugins


def installed_plugins(project: str, files: WorkspaceFiles) -> Iterator[tuple[str, Plugin]]:
    """The user's plugins that a session in this project can have, each with its `name@market`."""
    if not files.user_folder:
        return
    record = files.json_object(os.path.join(files.user_folder, "plugins", "installed_plugins.json"))
    installed, folders = record.get("plugins"), files.project_folders(project)
    for key, installs in installed.items() if isinstance(installed, dict) else ():
        for install in _objects(installs):
            root = install.get("installPath")
            if _is_path(root) and install.get("projectPath") in (None, *folders):
                root = _joined(files.user_folder, root)
                yield key, Plugin(root, _manifest(root, files), key.partition("@")[0])
                break


def _manifest(root: str, files: WorkspaceFiles) -> dict[str, object]:
    path = os.path.join(root, MANIFEST_FOLDER, "plugin.json")
    return files.workspace.remember((_manifest, path), lambda: files.json_object(path))


def _objects(value: object) -> list[dict[str, object]]:
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, dict)]


def _is_path(value: object) -> bool:
    return isinstance(value, str) and value.isprintable()


def _joined(folder: str, path: object) -> str:
    return os.path.normpath(os.path.join(folder, str(path)))
