"""The skills, sub-agents, MCP servers and hooks in a Gemini CLI session's start. It cuts none."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from budgetlint.core.file_type import Context
from budgetlint.core.findings import Finding
from budgetlint.core.handshake import (
    LoadedText,
    Server,
    ServerOffer,
    Unmeasured,
    compact_json,
    context_hooks,
    tables_in,
)
from budgetlint.core.skills import (
    SkillFile,
    check_dropped,
    frontmatter_block,
    frontmatter_values,
    skills_in,
)
from budgetlint.runtimes.gemini.budget import GeminiBudget
from budgetlint.runtimes.gemini.places import AGENTS, FOLDER, user_folder
from budgetlint.runtimes.gemini.settings_file import expand

_CONTEXT_EVENTS = ("SessionStart", "BeforeAgent")
_ADDED_PARAMETER = 260
"""The size of a parameter that Gemini CLI adds to every tool."""


def _homes(budget: GeminiBudget) -> list[Path]:
    """Return the folders that hold a `.gemini`, the weaker first."""
    user = user_folder(budget.workspace)
    return [*([user.parent] if user else []), *([budget.folder] if budget.state.is_trusted else [])]


def _listed(budget: GeminiBudget, *keys: str) -> list[object]:
    lists = (each for each in budget.written(*keys) if isinstance(each, list))
    return [item for each in lists for item in each]


def skill_listing(budget: GeminiBudget) -> tuple[list[LoadedText], list[Finding]]:
    """Return a text for each skill, and findings for those that Gemini CLI drops."""
    if budget.last_written("skills", "enabled") is False:
        return [], []
    folders = [home / name / "skills" for home in _homes(budget) for name in (FOLDER, ".agents")]
    disabled = [str(each).lower() for each in _listed(budget, "skills", "disabled")]
    listed, dropped = {}, []
    for skill in map(_as_read, skills_in(folders, budget.workspace, depth=1)):
        path, name = skill.source.path, re.sub(r'[:\\/<>*?"|]', "-", skill.text("name"))
        if fault := skill.lacks(["name", "description"]):
            dropped.append((skill, fault))
        elif name.lower() not in disabled:
            # The total must not depend on where a repository is checked out.
            location = path.relative_to(budget.folder) if budget.workspace.repository_only else path
            text = (
                f"  <skill>\n    <name>{name}</name>\n"
                f"    <description>{skill.text('description')}</description>\n"
                f"    <location>{location}</location>\n  </skill>\n"
                f"'{name}', \"{name}\","  # the tool that loads a skill names each one twice
            )
            listed[name] = LoadedText("skill listing", path, text)
    return list(listed.values()), list(check_dropped(dropped, "Gemini CLI"))


def _as_read(skill: SkillFile) -> SkillFile:
    """Where YAML gives no name or description, Gemini CLI takes the text after each key."""
    block = frontmatter_block(skill.source)
    if block is None or not skill.lacks(["name", "description"]):
        return skill
    entries = re.findall(r"^(name|description):(.*(?:\n(?![\w-]+:).+)*)", block, re.M)
    return skill._replace(fields={key: " ".join(text.split()) for key, text in entries})


def agent_listing(budget: GeminiBudget) -> list[LoadedText]:
    """Return a text for each sub-agent. The project's count as if the user had accepted them."""
    listed, workspace = {}, budget.workspace
    for folder in (home / FOLDER / AGENTS for home in _homes(budget)):
        for file in workspace.children(folder):
            if file.startswith("_") or not file.endswith(".md"):
                continue
            from budgetlint.runtimes.gemini.agent_file import check_agent  # slow to load

            with suppress(OSError):
                source = workspace.read(folder / file)
                fields = frontmatter_values(source) or {}
                name, description = str(fields.get("name")), fields.get("description")
                is_off = budget.last_written("agents", "overrides", name, "enabled") is False
                faults = check_agent(source, Context(workspace, {}))
                if description and not is_off and not any(each.effect for each in faults):
                    text = f"- {name} -> {description}\n"
                    listed[name] = LoadedText("agent description", source.path, text)
    return list(listed.values())


def servers(budget: GeminiBudget) -> list[Server]:
    allowed, excluded = _listed(budget, "mcp", "allowed"), _listed(budget, "mcp", "excluded")
    found = {}
    for file in budget.files if budget.state.is_trusted else ():
        for name, block in tables_in(file.data, "mcpServers").items():
            entry = block | {"url": block.get("httpUrl") or block.get("url")}
            for key in ("env", "headers"):
                texts = block[key].items() if isinstance(block.get(key), dict) else ()
                entry[key] = {k: expand(str(text), budget.state.variable) for k, text in texts}
            if name not in excluded and (not allowed or name in allowed):
                found[name] = Server(
                    name, file.path, entry, True, partial(_server_text, name, block)
                )
    return list(found.values())


def _server_text(server: str, block: Mapping[str, Any], offer: ServerOffer) -> str:
    definitions = (
        {
            "name": f"mcp_{server}_{tool['name']}",
            "description": tool.get("description", ""),
            "parametersJsonSchema": tool.get("inputSchema"),
        }
        for tool in offer.tools
        if tool["name"] in block.get("includeTools", [tool["name"]])
        if tool["name"] not in block.get("excludeTools", ())
    )
    return offer.instructions + "".join(
        compact_json(each) + " " * _ADDED_PARAMETER for each in definitions
    )


def hooks(budget: GeminiBudget) -> Iterator[Unmeasured]:
    for file in budget.files:
        yield from context_hooks(file.path, file.data, _CONTEXT_EVENTS)
