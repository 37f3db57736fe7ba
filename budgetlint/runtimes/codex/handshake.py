"""What a Codex session starts with: instructions, skills, sub-agents' roles, servers and hooks."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from budgetlint.core.handshake import (
    Handshake,
    LoadedText,
    Server,
    ServerOffer,
    Unmeasured,
    compact_json,
    context_hooks,
    tables_in,
)
from budgetlint.core.skills import REMEDIES
from budgetlint.core.syntax.source import display_path
from budgetlint.core.wording import count
from budgetlint.core.workspace import absolute
from budgetlint.runtimes.codex.budget import CodexBudget, model_of, project_instructions
from budgetlint.runtimes.codex.config_file import DOC_LIMIT, SERVERS, CodexFile
from budgetlint.runtimes.codex.instructions import user_instructions
from budgetlint.runtimes.codex.models import UNKNOWN
from budgetlint.runtimes.codex.places import INSTRUCTIONS
from budgetlint.runtimes.codex.skills import OMITS_DESCRIPTIONS, SkillListing

_CONTEXT_EVENTS = ("SessionStart", "UserPromptSubmit")
_LONGEST_SUMMARY = 250
_WITHOUT_DESCRIPTIONS = {
    "skill listing": "Only names and paths load, so remove the skills that nobody uses"
}


def handshake_of(budget: CodexBudget) -> Handshake:
    loaded, cautions, notes = list(_from_settings(budget)), [], []
    if own := user_instructions(budget.workspace):
        loaded.append(LoadedText("user instructions", own.path, own.text.strip()))
    if budget.state.is_distrusted():
        notes.append("the project is marked untrusted, so its instructions are not loaded")
    limit = f"{DOC_LIMIT} is {budget.resolved[DOC_LIMIT].value}"
    for file in () if notes else project_instructions(budget):
        path = file.source.path
        if file.text:
            cut = f"the last {count(file.lost, 'byte')}, since {limit}" if file.lost else ""
            loaded.append(LoadedText("instructions", path, file.text, cut))
        elif file.lost:
            cautions.append(f"{display_path(path)} is not loaded, since {limit}")
        elif path.name == INSTRUCTIONS[0] and budget.workspace.is_file(path.with_name("AGENTS.md")):
            cautions.append(f"{display_path(path)} is empty, and hides the AGENTS.md beside it")
    listing, omits_descriptions = SkillListing(budget), budget.resolved[OMITS_DESCRIPTIONS].value
    return Handshake(
        [*loaded, *listing.loaded, *_roles(budget)],
        budget.token_estimator,
        notes=notes,
        cautions=cautions,
        problems=listing.problems,
        remedies=REMEDIES | (_WITHOUT_DESCRIPTIONS if omits_descriptions else {}),
        servers=list(_servers(budget)),
        others=list(_hooks(budget)),
    )


def _from_settings(budget: CodexBudget) -> Iterator[LoadedText]:
    """Yield the instructions that config.toml itself holds or names."""
    written = {
        key: (file.path, value)
        for file in budget.files
        for key in ("developer_instructions", "model_instructions_file")
        if isinstance(value := file.value(key), str) and value
    }
    if found := written.get("developer_instructions"):
        yield LoadedText("instructions", *found, name="developer_instructions")
    if found := written.get("model_instructions_file"):
        path, workspace = absolute(found[0].parent / found[1]), budget.workspace
        top = workspace.repository_of(budget.folder) or budget.folder
        if (path.is_relative_to(top) or not workspace.repository_only) and workspace.is_file(path):
            yield LoadedText("instructions", path, workspace.read(path).text.strip())


def _settings_folders(budget: CodexBudget) -> list[Path]:
    places = budget.state.places()
    return list(dict.fromkeys(each.path.parent for each in places if not each.ignored_because))


def _roles(budget: CodexBudget) -> list[LoadedText]:
    found: list[tuple[Path, object, object]] = []
    for folder in _settings_folders(budget):
        for path in budget.workspace.files_under(folder / "agents", ".toml"):
            with suppress(OSError):
                file = CodexFile(budget.workspace.read(path))
                if file.value("developer_instructions"):
                    found.append((path, file.value("name"), file.value("description")))
    for file in budget.files:
        roles = tables_in(file.data, "agents").items()
        found += ((file.path, name, role.get("description")) for name, role in roles)
    by_name = {
        name: LoadedText("agent description", path, f"{name}: {{\n{text.strip()}\n}}\n", name=name)
        for path, name, text in found
        if isinstance(name, str) and isinstance(text, str)
    }
    return list(by_name.values())


def _servers(budget: CodexBudget) -> Iterator[Server]:
    merged: dict[str, tuple[Path, dict[str, Any]]] = {}
    for file in budget.files:
        for name, table in tables_in(file.data, SERVERS).items():
            path, weaker = merged.get(name, (file.path, {}))
            merged[name] = path, weaker | table
    is_whole = model_of(budget) is UNKNOWN
    for name, (path, table) in merged.items():
        if table.get("enabled") is not False and ("command" in table or "url" in table):
            entry = table | {"headers": table.get("http_headers")}
            if token := budget.workspace.environ.get(str(table.get("bearer_token_env_var"))):
                entry["headers"] = {**(entry["headers"] or {}), "Authorization": f"Bearer {token}"}
            yield Server(name, path, entry, is_whole, partial(_server_text, name, table, is_whole))


def _server_text(name: str, table: Mapping[str, Any], is_whole: bool, offer: ServerOffer) -> str:
    """A model that Codex knows gets one line for a server. Any other gets all of its tools."""
    namespace = "mcp__" + re.sub(r"\W", "_", name)
    if not is_whole:
        summary = offer.instructions.strip().partition("\n")[0]
        return f"- {namespace}: {summary[:_LONGEST_SUMMARY]}\n" if summary else f"- {namespace}\n"
    tools = [
        {
            "type": "function",
            "name": re.sub(r"\W", "_", tool["name"]),
            "description": tool.get("description", ""),
            "strict": False,
            "parameters": tool.get("inputSchema"),
        }
        for tool in offer.tools
        if tool["name"] in table.get("enabled_tools", [tool["name"]])
        if tool["name"] not in table.get("disabled_tools", ())
    ]
    whole = {"type": "namespace", "name": namespace, "description": offer.instructions}
    return compact_json(whole | {"tools": tools})


def _hooks(budget: CodexBudget) -> Iterator[Unmeasured]:
    for file in budget.files:
        yield from context_hooks(file.path, file.data, _CONTEXT_EVENTS)
    for path in (folder / "hooks.json" for folder in _settings_folders(budget)):
        with suppress(OSError, ValueError, RecursionError):
            data = json.loads(budget.workspace.read(path).text)
            yield from context_hooks(path, data, _CONTEXT_EVENTS)
