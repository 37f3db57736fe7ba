"""Whether our plugin runs in an OpenCode session, what it changes, and what lint says."""

from __future__ import annotations

import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from budgetlint.core.findings import Finding
from budgetlint.core.hooks.handlers import list_at
from budgetlint.core.hooks.rules import HOOK_NOT_INSTALLED
from budgetlint.core.hooks.status import (
    Competitor,
    HookStatus,
    Obstacle,
    findings_at,
    giving_way,
    keeping_errors,
    not_harmless,
    running_twice,
)
from budgetlint.core.output.options import output_options
from budgetlint.core.syntax.source import Source, Span
from budgetlint.core.workspace import Workspace, absolute
from budgetlint.runtimes.opencode import places
from budgetlint.runtimes.opencode.hook import EVENT, SHELL
from budgetlint.runtimes.opencode.places import PLUGIN_NAME
from budgetlint.runtimes.opencode.settings_file import MAX_BYTES, MAX_LINES

if TYPE_CHECKING:
    from budgetlint.core.budget import Budget
    from budgetlint.core.hooks.events import Plan
    from budgetlint.core.output.shaping import Shaper

MARK = "Written by `budget hook install --runtime opencode`"
_BROKEN = Obstacle(
    f"the plugin does not work, because it no longer handles `{EVENT}`",
    "Run `budget hook install --runtime opencode`",
    HOOK_NOT_INSTALLED,
)
_REWRITES = re.compile(r"tool\.execute\.after|chat\.messages\.transform")
# The code of any other module is out of sight.
_IMPORTS_OTHERS = re.compile(
    r"""\b(?:from|import|require)[\s(]*["']"""
    r"""(?!@opencode-ai/|node:|(?:bun|zod|fs|fs/promises|path|os|child_process|crypto)["'])"""
)


def status(budget: Budget) -> HookStatus:
    ours = _ours(budget)
    if not ours:
        return HookStatus()
    paths = [source.path for source in ours]
    if obstacles := _obstacles(budget, ours):
        return HookStatus(paths, gaps=list(map(str, obstacles)))
    plan = plan_for(budget)
    limit = f"{plan['bytes']:,} bytes and {plan['lines']:,} lines"
    effects = {name: keeping_errors(name, limit) for name in (SHELL, "mcp")}
    return HookStatus(paths, effects, shaper=partial(_shaper, budget, plan))


def plan_for(budget: Budget) -> Plan:
    """What the hook does to results. Empty if it leaves them alone."""
    if _competitors(budget):
        return {}
    return {
        "bytes": budget.resolved[MAX_BYTES].value,
        "lines": budget.resolved[MAX_LINES].value,
        "folder": str(places.saved_outputs_folder(budget.workspace)),
        "options": tuple(output_options(budget.folder, budget.workspace)),
    }


def check_plugin(source: Source, budget: Budget) -> list[Finding]:
    span = Span(source, 0, len(source.text.partition("\n")[0]))
    return findings_at(span, [*_obstacles(budget, [source]), *twins(source.path, budget)])


def twins(path: Path, budget: Budget) -> list[Obstacle]:
    return [running_twice(each.path) for each in _ours(budget) if each.path != path][:1]


def _obstacles(budget: Budget, ours: list[Source]) -> list[Obstacle]:
    broken = [] if any(EVENT in source.text for source in ours) else [_BROKEN]
    return broken + [giving_way("all output", each) for each in _competitors(budget)]


def _ours(budget: Budget) -> list[Source]:
    named = (path for path in _plugin_files(budget) if path.name == PLUGIN_NAME)
    return [source for source in map(budget.workspace.read, named) if MARK in source.text]


def _competitors(budget: Budget) -> list[Competitor]:
    workspace, ours = budget.workspace, [source.path for source in _ours(budget)]
    files = (path for path in _plugin_files(budget) if path not in ours)
    found = [Competitor(path.name, path.parent) for path in files if _may_rewrite(path, workspace)]
    for file in budget.files:
        for entry in list_at(file.data, "plugin"):
            name = str(entry[0] if isinstance(entry, list) and entry else entry)
            path = absolute(file.path.parent / unquote(name.removeprefix("file://")))
            if path not in ours and _may_rewrite(path, workspace):
                found.append(Competitor(name, file.path))
    return not_harmless(found, budget.folder, workspace)


def _may_rewrite(plugin: Path, workspace: Workspace) -> bool:
    """Only a single file that can be read shows that it does not. A package from npm may."""
    try:
        text = workspace.read(plugin).text
    except (OSError, ValueError):
        return True
    return bool(_REWRITES.search(text) or _IMPORTS_OTHERS.search(text))


def _plugin_files(budget: Budget) -> list[Path]:
    workspace = budget.workspace
    folders = [
        places.user_folder(workspace),
        workspace.home and workspace.home / places.FOLDER_NAME,
        places.extra_folder(budget.folder, workspace),
    ]
    if not places.is_on(places.NO_PROJECT_FILES, workspace):
        project = places.project_folders(budget.folder, workspace)
        folders += [folder / places.FOLDER_NAME for folder in project]
    return [
        folder / subfolder / name
        for folder in dict.fromkeys(filter(None, folders))
        for subfolder in ("plugin", "plugins")
        for name in workspace.children(folder / subfolder)
        if name.endswith((".js", ".ts"))
    ]


def _shaper(budget: Budget, plan: Plan, tool: str, *, failed: bool = False) -> Shaper | None:
    from budgetlint.runtimes.opencode.hook.cutting import HookShaper

    tool = budget.tool_name(tool)
    return HookShaper(budget.shaper(tool), plan) if tool == SHELL or "_" in tool else None
