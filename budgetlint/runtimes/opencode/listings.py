"""The skills, sub-agents and MCP servers that OpenCode tells the model of. It cuts none."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from budgetlint.core.budget import Budget
from budgetlint.core.findings import Finding
from budgetlint.core.handshake import LoadedText, Server, ServerOffer, compact_json, tables_in
from budgetlint.core.skills import check_dropped, skills_in
from budgetlint.core.workspace import absolute
from budgetlint.runtimes.opencode import places
from budgetlint.runtimes.opencode.permissions import denial_test

_BUILT_IN_AGENTS = ("build", "plan", "general", "explore", "title", "summary", "compaction")
_NO_DESCRIPTION = "This subagent should only be called manually by the user."


def skill_listing(budget: Budget) -> tuple[list[LoadedText], list[Finding]]:
    """Return a text for each skill, and findings for those that OpenCode drops."""
    is_denied, workspace = denial_test([file.data for file in budget.files]), budget.workspace
    top = workspace.repository_of(budget.folder) or budget.folder
    listed, dropped = {}, []
    for skill in skills_in(_skill_folders(budget), workspace):
        path, name = skill.source.path, skill.text("name")
        if fault := skill.lacks(["name", "description"]):
            # Claude Code needs neither, so its skills are not at fault.
            dropped += [] if skill.folder.parent.name == ".claude" else [(skill, fault)]
        elif not is_denied("skill", name):
            # The total must not depend on where a repository is checked out.
            is_shared = workspace.repository_only and path.is_relative_to(top)
            text = (
                f"  <skill>\n    <name>{name}</name>\n"
                f"    <description>{skill.text('description')}</description>\n"
                f"    <location>{path.relative_to(top) if is_shared else path}</location>\n"
                "  </skill>\n"
            )
            listed[name] = LoadedText("skill listing", path, text)
    return list(listed.values()), list(check_dropped(dropped, "OpenCode"))


def _skill_folders(budget: Budget) -> Iterator[Path]:
    """Yield the weakest first."""
    workspace = budget.workspace
    project = places.project_folders(budget.folder, workspace)
    homes = [workspace.home] if workspace.home else []
    if not places.is_on("OPENCODE_DISABLE_EXTERNAL_SKILLS", workspace):
        switches = ("OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_SKILLS")
        skips_claude = any(places.is_on(each, workspace) for each in switches)
        names = [".agents"] if skips_claude else [".claude", ".agents"]
        yield from (each / name / "skills" for each in (*homes, *project) for name in names)
    if places.is_on(places.NO_PROJECT_FILES, workspace):
        project = []
    own = (each / places.FOLDER_NAME for each in (*project, *homes))
    for folder in (
        places.user_folder(workspace),
        *own,
        places.extra_folder(budget.folder, workspace),
    ):
        yield from (folder / name for name in ("skill", "skills") if folder)
    for paths in budget.written("skills", "paths"):
        for text in map(str, paths) if isinstance(paths, list) else ():
            base = workspace.home if text.startswith("~/") else budget.folder
            path = base and text.isprintable() and absolute(base / text.removeprefix("~/"))
            is_inside = path and any(path.is_relative_to(each) for each in project)
            if path and (is_inside or not workspace.repository_only):
                yield path


def _merged(budget: Budget, key: str) -> dict[str, tuple[Path, dict[str, Any]]]:
    """Return the named blocks under a key, each with the last file that has it."""
    merged: dict[str, tuple[Path, dict[str, Any]]] = {}
    for file in budget.files:
        for name, block in tables_in(file.data, key).items():
            merged[name] = file.path, (merged[name][1] if name in merged else {}) | block
    return merged


def agent_listing(budget: Budget) -> Iterator[LoadedText]:
    """Yield a line for each sub-agent, and the default agent's prompt if it has one."""
    is_denied = denial_test([file.data for file in budget.files])
    chosen = budget.last_written("default_agent", default="build")
    for name, (path, agent) in _merged(budget, "agent").items():
        if name == chosen and isinstance(agent.get("prompt"), str):
            yield LoadedText("prompt", path, agent["prompt"], name=name)
        is_primary = agent.get("mode") == "primary" or path.parent.name in ("mode", "modes")
        is_built_in = name in _BUILT_IN_AGENTS and "description" not in agent
        if not (is_primary or is_built_in or agent.get("disable") or is_denied("task", name)):
            line = f"- {name}: {agent.get('description') or _NO_DESCRIPTION}\n"
            yield LoadedText("agent description", path, line, name=name)


def servers(budget: Budget) -> Iterator[Server]:
    for name, (path, block) in _merged(budget, "mcp").items():
        command = block["command"] if isinstance(block.get("command"), list) else []
        if block.get("enabled") is not False and (command or "url" in block):
            entry = block | {"command": "".join(map(str, command[:1])), "args": command[1:]}
            entry["env"] = block.get("environment")
            yield Server(name, path, entry, True, partial(_server_text, budget, name))


def _server_text(budget: Budget, server: str, offer: ServerOffer) -> str:
    is_denied = denial_test([file.data for file in budget.files])
    parts = []
    for tool in offer.tools:
        name = re.sub(r"[^\w-]", "_", f"{server}_{tool['name']}", flags=re.A)
        schema: Mapping[str, Any] = tool.get("inputSchema", {})
        function = {
            "name": name,
            "description": tool.get("description", ""),
            "parameters": {"properties": {}, **schema, "additionalProperties": False},
        }
        if not is_denied(name, "*"):
            parts.append(compact_json({"type": "function", "function": function}))
    if offer.instructions:
        lines = "".join(f"    {line}\n" for line in offer.instructions.split("\n"))
        parts.append(f'  <server name="{server}">\n{lines}  </server>\n')
    return "".join(parts)
