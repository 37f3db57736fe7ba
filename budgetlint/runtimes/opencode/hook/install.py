"""Writes our plugin into OpenCode's folder of plugins, or removes it."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from budgetlint.core.budget import Change
from budgetlint.core.errors import BudgetError, UsageError
from budgetlint.core.files import change_file
from budgetlint.core.hooks.handlers import PROGRAM
from budgetlint.core.hooks.installing import installed_line, path_warnings, program_for, removal
from budgetlint.core.syntax.source import Source, display_path
from budgetlint.runtimes.opencode import places
from budgetlint.runtimes.opencode.hook.status import MARK, status, twins

if TYPE_CHECKING:
    from budgetlint.core.budget import Budget


def install(budget: Budget) -> Change:
    path, scope = _plugin_path(budget), budget.selection.scope or "project"
    template = Path(__file__).with_name("plugin.js").read_text("utf-8")
    text = template.replace(json.dumps(PROGRAM), json.dumps(program_for(scope)))
    was_there = path.exists()
    changed = change_file(path, lambda old: _in_place_of(old, text))
    budget = budget.reopened()
    warnings = [*status(budget).gaps, *path_warnings(scope, "OpenCode")]
    warnings += map(str, twins(path, budget))
    return Change([installed_line(path, was_there, changed)], warnings)


def uninstall(budget: Budget) -> Change:
    path = _plugin_path(budget)
    changed = change_file(path, lambda old: _in_place_of(old, ""), delete_if_empty=True)
    if changed:
        with suppress(OSError):  # it holds other plugins
            path.parent.rmdir()
    return removal(path, changed, status(budget.reopened()).paths)


def _in_place_of(old: Source | None, text: str) -> str:
    if old and old.text.strip() and MARK not in old.text:
        raise BudgetError(
            f"{display_path(old.path)} was not written by `budget hook install`, so it was left as "
            "it is. Rename it, and try again"
        )
    return text


def _plugin_path(budget: Budget) -> Path:
    project = budget.workspace.repository_of(budget.folder) or budget.folder
    is_users = budget.selection.scope == "user"
    folder = places.user_folder(budget.workspace) if is_users else project / places.FOLDER_NAME
    if not folder:
        raise UsageError("there is no home folder. Set HOME, or leave out `--scope user`")
    return folder / "plugins" / places.PLUGIN_NAME
