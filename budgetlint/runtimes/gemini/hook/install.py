"""Puts the hook into Gemini CLI's settings, repairs it, or takes it out."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from budgetlint.core.budget import Change
from budgetlint.core.config.config_file import ConfigFile
from budgetlint.core.config.document import Document
from budgetlint.core.hooks import handlers
from budgetlint.core.hooks.handlers import NEVER_BLOCKING, Handler, handlers_in
from budgetlint.core.hooks.status import installed_line, removal
from budgetlint.core.syntax.source import display_path
from budgetlint.runtimes.gemini.hook import EVENT, SHELL
from budgetlint.runtimes.gemini.hook.status import TOOLS, fault_of, status, twin_of

if TYPE_CHECKING:
    from budgetlint.runtimes.gemini.budget import GeminiBudget

_PATTERNS = {SHELL: SHELL, "mcp": "mcp_.+"}
_TIMEOUT_MILLISECONDS = 30_000
# Gemini CLI withholds the output if a hook exits with more than 1. PowerShell exits with 1.
_ENDING = "" if os.name == "nt" else NEVER_BLOCKING


def install(budget: GeminiBudget) -> Change:
    path, scope = budget.config_path(), budget.selection.scope or "project"
    was_there = path in status(budget).paths
    changed = budget.edit_file(lambda document: _with_hook(document, scope))
    budget = budget.reopened()
    warnings = [*status(budget).gaps, *handlers.path_warnings(scope, "Gemini CLI")]
    if twin := twin_of(path, budget):
        warnings.append(f"the hook runs twice on each call, since {display_path(twin)} has it too")
    return Change([installed_line(path, was_there, changed)], warnings)


def uninstall(budget: GeminiBudget) -> Change:
    changed = budget.edit_file(lambda document: handlers.without_our_handlers(document, EVENT))
    path, budget = budget.config_path(), budget.reopened()
    files = (file for file in budget.files if file.path == path)
    kept = [
        each.command for file in files for each in handlers_in(file.data, EVENT) if each.runs_us
    ]
    return removal(path, changed, status(budget).paths, kept, budget.files)


def _with_hook(document: Document, scope: str) -> Document:
    """A command of the user's own that also runs the hook stays as it is, with its tools."""
    found = [each for each in handlers_in(ConfigFile(document).data, EVENT) if each.runs_us]
    ours = [each for each in found if each.is_ours and not each.names_missing_program]
    users_own = [each for each in found if not each.is_ours]
    needed = _uncovered(users_own)
    is_sound = len(ours) + len(users_own) == len(found) and all(
        each.command.endswith(_ENDING) for each in ours
    )
    if is_sound and not _uncovered(found):
        return document
    command = ours[0].command.removesuffix(_ENDING) if ours else handlers.command_for(scope)
    handler = {
        "name": "budgetlint",
        "type": "command",
        "command": command + _ENDING,
        "timeout": _TIMEOUT_MILLISECONDS,
    }
    document = handlers.without_our_handlers(document, EVENT)
    group = {"matcher": f"^({'|'.join(map(_PATTERNS.__getitem__, needed))})$", "hooks": [handler]}
    return handlers.with_item(document, ("hooks", EVENT), group) if needed else document


def _uncovered(listed: list[Handler]) -> list[str]:
    return [name for name, tool in TOOLS.items() if all(fault_of(each, tool) for each in listed)]
