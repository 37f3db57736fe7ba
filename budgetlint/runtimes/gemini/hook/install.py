"""Puts the hook into Gemini CLI's settings, repairs it, or takes it out."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from budgetlint.core.budget import Change
from budgetlint.core.hooks.handlers import NEVER_BLOCKING
from budgetlint.core.hooks.installing import Installation, installed_line, path_warnings
from budgetlint.runtimes.gemini.hook import EVENT
from budgetlint.runtimes.gemini.hook.handlers import ANY_MCP_TOOL, TOOLS, fault_of
from budgetlint.runtimes.gemini.hook.status import status, twins

if TYPE_CHECKING:
    from budgetlint.runtimes.gemini.budget import GeminiBudget

_HANDLERS = Installation(
    {EVENT: list(TOOLS.values())},
    lambda _, tools: f"^({'|'.join(tools).replace(ANY_MCP_TOOL, 'mcp_.+')})$",
    fault_of,
    {"name": "budgetlint", "timeout": 30_000},
    harmful_fields=["timeout"],
    # Gemini CLI withholds the output if a hook exits with more than 1. PowerShell exits with 1.
    ending="" if os.name == "nt" else NEVER_BLOCKING,
)


def install(budget: GeminiBudget) -> Change:
    path, scope = budget.config_path(), budget.selection.scope or "project"
    was_there = path in status(budget).paths
    changed = budget.edit_file(lambda document: _HANDLERS.added_to(document, scope))
    budget = budget.reopened()
    warnings = [*status(budget).gaps, *path_warnings(scope, "Gemini CLI")]
    warnings += map(str, twins(path, budget))
    return Change([installed_line(path, was_there, changed)], warnings)


def uninstall(budget: GeminiBudget) -> Change:
    changed = budget.edit_file(_HANDLERS.removed_from)
    after = budget.reopened()
    return _HANDLERS.removal(budget.config_path(), changed, status(after).paths, after.files)
