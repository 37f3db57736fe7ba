"""Puts the hook into a settings file, repairs it, or takes it out. Every other byte stays."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from budgetlint.core.budget import Budget, Change
from budgetlint.core.config import editing
from budgetlint.core.config.config_file import ConfigFile
from budgetlint.core.config.document import Document
from budgetlint.core.hooks.handlers import list_at
from budgetlint.core.hooks.installing import Installation, installed_line, path_warnings, with_item
from budgetlint.core.hooks.status import giving_way, running_twice
from budgetlint.core.output.cache_store import CacheStore, earlier_store
from budgetlint.core.syntax.source import display_path
from budgetlint.core.wording import listing
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.claude_code.hook.handlers import (
    ANY_MCP_TOOL,
    EVENTS,
    HOOKS_OFF,
    MANAGED_ONLY,
    RUN_LATE,
    SessionHooks,
    fault_of,
)
from budgetlint.runtimes.claude_code.hook.rules import check_duplicates
from budgetlint.runtimes.claude_code.tools import BUILT_IN, SETTING

if TYPE_CHECKING:
    from budgetlint.runtimes.claude_code.settings.budget import ClaudeCodeBudget

_ALLOWED = ("permissions", "allow")


def _matcher(event: str, names: list[str]) -> str | None:
    listed = "|".join(names)
    if event == "PostToolUse":
        return f"^({listed.replace(ANY_MCP_TOOL, 'mcp__.+')})$"
    return listed if event == "PreToolUse" else None


_HANDLERS = Installation(EVENTS, _matcher, fault_of, {"timeout": 30}, (*RUN_LATE, "if"))


def install(before: ClaudeCodeBudget, *, allow_read: bool = False) -> Change:
    path, scope = before.config_path(), before.selection.scope or "project"
    was_there = path in SessionHooks(before).paths
    rule, broad_rule = _read_rule(CacheStore(before.folder).folder), _earlier_read_rule()
    had_broad_rule = any(file.path == path for file in _allowing(before, broad_rule))
    changed = before.edit_file(
        lambda old: _without_rule(broad_rule, _HANDLERS.added_to(old, scope))
    )
    lines, notes = [installed_line(path, was_there, changed)], []
    if had_broad_rule:
        lines.append(f"removed {broad_rule}, which covered the saved outputs of all projects")
    # The rule names this checkout's own folder, so it belongs in no shared file.
    if allow_read or (had_broad_rule and scope != "user"):
        local = _local(before)
        local.edit_file(partial(_with_rule, rule))
        lines.append(f"allowed {rule} in {display_path(local.config_path())}")
    budget = before.reopened()
    warnings = [*_obstacles(budget, scope)]
    warnings += [] if was_there else path_warnings(scope, "Claude Code", personal_scope="local")
    warnings += [
        f"{display_path(file.path)} allows {broad_rule}, which covers the outputs that earlier "
        f"versions saved for all projects. Run `budget hook install --scope {file.scope}`"
        for file in _allowing(budget, broad_rule)
    ]
    if not any(name.startswith(SETTING) for file in budget.files for name in file.layer):
        notes.append(
            "no limits are set yet, so the hook cuts only long failures. Try `budget config set "
            "bash.maxBytes 10KB --runtime claude-code`"
        )
    if not _allowing(budget, rule):
        notes.append(
            "the model needs your permission to read a saved output. Add `--allow-read` to give "
            "it for the outputs of this project"
        )
    return Change(lines, warnings, notes)


def uninstall(before: ClaudeCodeBudget) -> Change:
    rule, broad_rule = _read_rule(CacheStore(before.folder).folder), _earlier_read_rule()
    changed = before.edit_file(lambda old: _without_rule(broad_rule, _HANDLERS.removed_from(old)))
    budget = before.reopened()
    still_in = SessionHooks(budget).paths
    if not still_in and _allowing(budget, rule):
        _local(budget).edit_file(partial(_without_rule, rule))
    return _HANDLERS.removal(before.config_path(), changed, still_in, budget.files)


def _obstacles(budget: ClaudeCodeBudget, scope: str) -> Iterator[str]:
    """What keeps the hook that was just installed from running exactly once, and from cutting."""
    hooks, path = SessionHooks(budget), budget.config_path()
    if (gap := hooks.gap("PostToolUse", "Bash")) in (HOOKS_OFF, MANAGED_ONLY):
        yield f"{gap}, so Claude Code will not run it"
    for file in (each for each in budget.loaded.files if each.path == path):
        if file.ignored_because:
            yield f"Claude Code ignores {display_path(path)}: {file.ignored_because}"
        yield from (finding.text for finding in check_duplicates(file, budget.files))
    settings = [file.path for file in budget.files]
    for plugin in [each for each in hooks.paths if each not in settings][:1]:
        yield str(running_twice(plugin))
    by_tool = {tool: hooks.competitors(tool) for tool in (*BUILT_IN.values(), "mcp__*")}
    for competitor in dict.fromkeys(each for found in by_tool.values() for each in found):
        tools = listing([tool for tool, found in by_tool.items() if competitor in found], "and")
        yield str(giving_way(f"the output of {tools}", competitor))
    project = budget.state.project
    reaches_subfolders = scope == "user" or (scope == "local" and os.name != "nt")
    if project != budget.folder and not reaches_subfolders:
        yield (
            f"a session started in {budget.folder} will not read that file. Start Claude Code in "
            f"{project}, or install with `--scope {'user' if os.name == 'nt' else 'local'}`"
        )


def _local(budget: ClaudeCodeBudget) -> ClaudeCodeBudget:
    return Budget(budget.spec, budget.selection._replace(scope="local"), Workspace())


def _read_rule(folder: Path) -> str:
    """The permission to read saved outputs. Claude Code marks an absolute path with `//`."""
    home = Workspace().home
    if home and folder.is_relative_to(home):
        return f"Read(~/{folder.relative_to(home).as_posix()}/**)"
    return f"Read(//{folder.as_posix().lstrip('/')}/**)"


def _earlier_read_rule() -> str:
    return _read_rule(earlier_store().folder)


def _allowing(budget: ClaudeCodeBudget, rule: str) -> list[ConfigFile]:
    return [file for file in budget.files if rule in list_at(file.data, *_ALLOWED)]


def _with_rule(rule: str, document: Document) -> Document:
    is_there = rule in list_at(ConfigFile(document).data, *_ALLOWED)
    return document if is_there else with_item(document, _ALLOWED, rule)


def _without_rule(rule: str, document: Document) -> Document:
    if rule in (allowed := list_at(ConfigFile(document).data, *_ALLOWED)):
        return editing.remove_value(document, (*_ALLOWED, allowed.index(rule)))
    return document
