"""The hooks that a Gemini CLI session runs: whether ours works, and which others there are."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from budgetlint.core.hooks.handlers import Handler, handlers_in, list_at, pattern_matches
from budgetlint.core.hooks.status import Competitor, not_harmless
from budgetlint.core.wording import quote
from budgetlint.runtimes.gemini.hook import EVENT, SHELL
from budgetlint.runtimes.gemini.places import user_folder

if TYPE_CHECKING:
    from budgetlint.runtimes.gemini.budget import GeminiBudget

ANY_MCP_TOOL = "mcp_server_tool"
TOOLS = {SHELL: SHELL, "mcp": ANY_MCP_TOOL}
"""A tool's name for each kind of output that the hook cuts."""

_LEAST_MILLISECONDS = 1000


def our_handlers(budget: GeminiBudget) -> list[tuple[Path, Handler]]:
    return [(path, each) for path, each in _in_settings(budget, EVENT) if each.runs_us]


def other_hooks(budget: GeminiBudget, event: str, tool: str) -> list[Competitor]:
    """Those that run for this tool, unless they are declared harmless."""
    files = (extension / "hooks" / "hooks.json" for extension in extensions(budget))
    listed = _in_settings(budget, event)
    listed += [(at, each) for at in files for each in handlers_in(budget.state.data_in(at), event)]
    others = (
        Competitor(each.label, path)
        for path, each in listed
        if not each.runs_us and not is_disabled(budget, each)
        # For the stand-in of all MCP tools, a matcher for any one of them counts.
        if _matches(each.matcher, tool) or (tool == ANY_MCP_TOOL and "mcp_" in str(each.matcher))
    )
    return not_harmless(others, budget.folder, budget.workspace)


def fault_of(handler: Handler, tool: str) -> str | None:
    """Why a handler of ours does not work for this tool, as a clause."""
    timeout = handler.fields.get("timeout")
    if handler.fields.get("type") != "command":
        return 'its handler lacks `"type": "command"`'
    if isinstance(timeout, int | float) and timeout < _LEAST_MILLISECONDS:
        return f"its `timeout` of {timeout} counts milliseconds"
    if not _matches(handler.matcher, tool):
        return f"its matcher {quote(str(handler.matcher))} leaves out {quote(tool)}"
    return None


def is_disabled(budget: GeminiBudget, handler: Handler) -> bool:
    name = handler.fields.get("name") or handler.command
    return any(name in list_at(file.data, "hooksConfig", "disabled") for file in budget.files)


def extensions(budget: GeminiBudget) -> Iterator[Path]:
    if not (user := user_folder(budget.workspace)):
        return
    for name in budget.workspace.children(user / "extensions"):
        folder = user / "extensions" / name
        record = budget.state.data_in(folder / ".gemini-extension-install.json")
        is_linked = isinstance(record, dict) and record.get("type") == "link"
        yield Path(str(record.get("source"))) if is_linked else folder


def _in_settings(budget: GeminiBudget, event: str) -> list[tuple[Path, Handler]]:
    untrusted = [file for file in budget.ignored_files if file.scope == "project"]
    files = [*budget.files, *untrusted]
    return [(file.path, each) for file in files for each in handlers_in(file.data, event)]


def _matches(matcher: object, tool: str) -> bool:
    pattern = str(matcher or "").strip()
    return pattern in ("", "*", tool) or pattern_matches(pattern, tool)
