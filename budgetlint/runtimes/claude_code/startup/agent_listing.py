"""The list of sub-agents that a Claude Code session gets: each one's description and tools."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from budgetlint.core.handshake import LoadedText
from budgetlint.runtimes.claude_code.agents.frontmatter import tool_names
from budgetlint.runtimes.claude_code.agents.lookup import agent_folders
from budgetlint.runtimes.claude_code.plugins import Plugin, markdown_in
from budgetlint.runtimes.claude_code.reading import WorkspaceFiles
from budgetlint.runtimes.claude_code.startup.markdown import fields_of
from budgetlint.runtimes.claude_code.startup.session import SessionSettings, texts_in

_MEMORY_TOOLS = ("Write", "Edit", "Read")

_Agent = tuple[str, str, Mapping[str, Any]]
"""A sub-agent's name, its file, and its frontmatter."""


def agent_listing(
    start: str | None, plugins: Iterable[Plugin], settings: SessionSettings, files: WorkspaceFiles
) -> list[LoadedText]:
    """Return one line for each sub-agent. Without a `start` folder, only for the plugins' ones."""
    lines: dict[str, LoadedText] = {}
    own = _own_agents(start, files) if start else ()
    for name, path, fields in (*own, *_plugin_agents(plugins, files)):
        if name not in lines and not settings.denies("Agent", name):
            description = fields["description"].replace("\\n", "\n")
            line = f"- {name}: {description} (Tools: {_tools(fields, settings)})\n"
            lines[name] = LoadedText("agent description", Path(path), line)
    return list(lines.values())


def _own_agents(start: str, files: WorkspaceFiles) -> Iterator[_Agent]:
    """Yield the strongest first. Claude Code skips a file without a good name and description."""
    for path in markdown_in(agent_folders(start, files), files):
        fields = fields_of(files.text(path))
        name, description = fields.get("name"), fields.get("description")
        is_named = isinstance(name, str) and re.fullmatch("[^:-][^:]*", name)
        is_described = isinstance(description, str) and description
        if is_named and is_described and not _has_broken_guard(path, fields, files):
            yield str(name), path, fields


def _has_broken_guard(path: str, fields: Mapping[str, Any], files: WorkspaceFiles) -> bool:
    if fields.keys().isdisjoint(("hooks", "PreToolUse", "PermissionRequest")):
        return False
    from budgetlint.runtimes.claude_code.agents import definition, loading  # slow to load

    agent = definition.Definition(files.workspace.read(Path(path)))
    return any(loading.check_guards(agent.document))


def _plugin_agents(plugins: Iterable[Plugin], files: WorkspaceFiles) -> Iterator[_Agent]:
    for plugin in plugins:
        for path in markdown_in(plugin.agent_paths, files):
            if text := files.text(path):
                fields = fields_of(text)
                description = str(fields.get("description") or f"Agent from {plugin.name} plugin")
                name = plugin.agent_type(path, str(fields.get("name") or ""))
                yield name, path, {**fields, "description": description.strip()}


def _tools(fields: Mapping[str, Any], settings: SessionSettings) -> str:
    allowed, taken = _tool_names(fields.get("tools")), _tool_names(fields.get("disallowedTools"))
    if not allowed or "*" in allowed:
        return f"All tools except {', '.join(taken)}" if taken else "All tools"
    if fields.get("memory") in ("user", "project", "local") and settings.has_memory:
        allowed += [tool for tool in _MEMORY_TOOLS if tool not in allowed]
    left = (tool for tool in allowed if tool not in taken)
    return ", ".join(left) or "None"


def _tool_names(written: object) -> list[str]:
    texts = texts_in(written if isinstance(written, list) else [written])
    return [name for text in texts for name in tool_names(text)]
