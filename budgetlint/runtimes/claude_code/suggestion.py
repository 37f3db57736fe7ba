"""Measured caps as a `toolOutputLimits` block."""

import json
from collections.abc import Mapping

from budgetlint.core.budget import Budget
from budgetlint.core.savings import Cap, Suggestion
from budgetlint.runtimes.claude_code import native
from budgetlint.runtimes.claude_code.tools import SETTING, counts_results, family_of


def suggest(budget: Budget, tools: Mapping[str, Cap], overall: Cap) -> Suggestion | None:
    entries = {tool.lower(): entry for tool, cap in tools.items() if (entry := _entry(tool, cap))}
    if not entries:
        return None
    assignments = [
        f"{SETTING}.{key}.{field}={json.dumps(value)}"
        for key, entry in entries.items()
        for field, value in entry.items()
    ]
    file, install = ".claude/settings.json", "budget hook install"
    options: dict[str, str | None] = {"agent": None} if budget.name else {}  # the session's own
    if budget.selection.scope == "user":
        file, install, options["scope"] = f"~/{file}", f"{install} --scope user", "user"
    text = json.dumps({SETTING: entries}, indent=2) + "\n"
    advice = f"Merge this into {file}, and run `{install}`."
    return Suggestion(text, advice, assignments, options, install)


def _entry(tool: str, cap: Cap) -> dict[str, int | bool] | None:
    family = family_of(tool)
    # The hidden part of a file is often what the model edits next, and a cut Read counts as whole.
    if family in (None, "read"):
        return None
    if counts_results(tool):
        has_no_effect = family == "glob" and (cap.max_lines or 0) >= native.GLOB_RESULTS
        return {"maxResults": cap.max_lines} if cap.max_lines and not has_no_effect else None
    # The end of a log is where its errors and its totals are.
    return {"maxBytes": cap.max_bytes, "preserveEnd": True} if cap.max_bytes else None
