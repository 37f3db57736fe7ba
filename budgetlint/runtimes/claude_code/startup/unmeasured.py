"""The MCP servers and hooks that add to a Claude Code session's start. Nothing here runs them."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from budgetlint.core.handshake import Server, ServerOffer, Unmeasured, compact_json, context_hooks
from budgetlint.core.output.tokens import utf16_length
from budgetlint.runtimes.claude_code.plugins import MANIFEST_FOLDER, Plugin
from budgetlint.runtimes.claude_code.reading import WorkspaceFiles
from budgetlint.runtimes.claude_code.startup.built_in import defers_tools
from budgetlint.runtimes.claude_code.startup.markdown import utf16_start
from budgetlint.runtimes.claude_code.startup.session import SessionSettings, texts_in, value_at

SESSION_EVENTS = ("SessionStart", "UserPromptSubmit")
_PLACEHOLDER = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
_DESCRIPTION_CHARS = 4096


class JsonFile(NamedTuple):
    path: Path
    data: Mapping[str, Any]


def read_json(path: str, files: WorkspaceFiles) -> JsonFile:
    return JsonFile(Path(path), files.json_object(path))


def user_state(files: WorkspaceFiles) -> JsonFile | None:
    """Return `~/.claude.json`, where Claude Code keeps the user's servers and approvals."""
    folder = files.config_folder or files.home
    return read_json(os.path.join(folder, ".claude.json"), files) if folder else None


def hooks_in(sources: Iterable[JsonFile], events: Sequence[str]) -> list[Unmeasured]:
    return [hook for path, data in sources for hook in context_hooks(path, data, events)]


def plugin_parts(plugin: Plugin, key: str, usual: str, files: WorkspaceFiles) -> list[JsonFile]:
    """Return a plugin's `usual` file, and what its manifest holds or names under `key`."""
    manifest = read_json(os.path.join(plugin.root, MANIFEST_FOLDER, "plugin.json"), files)
    written = manifest.data.get(key)
    names = [usual, *texts_in(written if isinstance(written, list) else [written])]
    paths = dict.fromkeys(os.path.normpath(os.path.join(plugin.root, name)) for name in names)
    return [*(read_json(path, files) for path in paths), manifest]


def plugin_servers(
    plugin: Plugin, settings: SessionSettings, files: WorkspaceFiles
) -> Iterator[Server]:
    settings = settings.changed({"env": {"CLAUDE_PLUGIN_ROOT": plugin.root}})
    for path, data in plugin_parts(plugin, "mcpServers", ".mcp.json", files):
        entries = data.get("mcpServers", data if path.name != "plugin.json" else None)
        yield from servers_in(path, entries, settings, f"plugin:{plugin.name}:")


def session_servers(
    start: Path, plugins: Iterable[Plugin], settings: SessionSettings, files: WorkspaceFiles
) -> list[Server]:
    """Return the servers that a session connects to. Of one name, the last found wins."""
    if files.managed_folder:
        managed = read_json(os.path.join(files.managed_folder, "managed-mcp.json"), files)
        if "mcpServers" in managed.data:
            return list(servers_in(managed.path, managed.data["mcpServers"], settings))
    folders, state = files.project_folders(str(start)), user_state(files)
    own = value_at(state.data, "projects", folders[-1]) if state else None
    refused = texts_in(settings.get("disabledMcpjsonServers"))
    refused += texts_in(value_at(own, "disabledMcpjsonServers"))
    found = [server for plugin in plugins for server in plugin_servers(plugin, settings, files)]
    if state:
        found += servers_in(state.path, state.data.get("mcpServers"), settings)
    for folder in reversed(folders):
        path, data = read_json(os.path.join(folder, ".mcp.json"), files)
        shared = servers_in(path, data.get("mcpServers"), settings)
        found += (server for server in shared if server.name not in refused)
    if state:
        found += servers_in(state.path, value_at(own, "mcpServers"), settings)
    disabled = texts_in(value_at(own, "disabledMcpServers"))
    return list({server.name: server for server in found if server.name not in disabled}.values())


def servers_in(
    path: Path, entries: object, settings: SessionSettings, prefix: str = ""
) -> Iterator[Server]:
    for name, entry in entries.items() if isinstance(entries, dict) else ():
        if isinstance(entry, dict) and ("command" in entry or "url" in entry):
            is_whole = entry.get("alwaysLoad") is True or not defers_tools(settings)
            text = partial(_loaded_text, prefix + name, is_whole, settings)
            yield Server(prefix + name, path, _expanded(entry, settings), is_whole, text)


def _expanded(value: Any, settings: SessionSettings) -> Any:
    """Return an entry with its `${VARIABLE}` and `${VARIABLE:-default}` filled in."""
    if isinstance(value, dict):
        return {key: _expanded(each, settings) for key, each in value.items()}
    if isinstance(value, list):
        return [_expanded(each, settings) for each in value]
    if not isinstance(value, str):
        return value
    return _PLACEHOLDER.sub(
        lambda found: str(settings.get("env", found[1]) or found[2] or found[0]), value
    )


def _loaded_text(name: str, is_whole: bool, settings: SessionSettings, offer: ServerOffer) -> str:
    most = settings.get("env", "CLAUDE_CODE_MAX_MCP_DESCRIPTION_LENGTH") or _DESCRIPTION_CHARS

    def capped(text: str) -> str:
        return utf16_start(text, most) + "… [truncated]" if utf16_length(text) > most else text

    parts = [f"## {name}\n{capped(offer.instructions)}\n"] if offer.instructions else []
    server = "mcp__" + re.sub(r"[^\w-]", "_", name, flags=re.A)
    for tool in offer.tools:
        full_name = f"{server}__" + re.sub(r"[^\w-]", "_", tool["name"], flags=re.A)
        if settings.denies(server) or settings.denies(full_name):
            continue
        if is_whole or value_at(tool, "_meta", "anthropic/alwaysLoad") is True:
            definition = {
                "name": full_name,
                "description": capped(tool.get("description") or ""),
                "input_schema": tool.get("inputSchema"),
            }
            parts.append(compact_json(definition))
        else:
            parts.append(f"{full_name}\n")
    return "".join(parts)
