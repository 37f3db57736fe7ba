"""Claude Code's types of file: settings, MCP servers, skills, sub-agents and instructions."""

import re
from collections.abc import Iterable

from budgetlint.core.file_type import Context, FileType
from budgetlint.core.findings import Finding
from budgetlint.core.lazy import Lazy
from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.claude_code.agents.file_types import SUBAGENT
from budgetlint.runtimes.claude_code.startup.file_types import INSTRUCTIONS, SKILL

_ALWAYS_LOAD = r'(?i)"always[-_ ]?load'
_names_a_budget = Lazy("claude_code.settings.file:names_a_budget")
_mcp_findings = Lazy("claude_code.settings.checks:mcp_findings")


def _is_settings(source: Source, workspace: Workspace, named: bool) -> bool:
    folder = source.path.parent.name
    if folder in (".claude", ".vscode", ".gemini") or not named:
        return folder == ".claude"
    return bool(_names_a_budget(source))  # CLAUDE_CONFIG_DIR can give the user's folder any name


def _is_mcp_worth_checking(source: Source) -> bool:
    """Return whether the list of servers has a setting of ours, or does not parse."""
    import json

    try:
        json.loads(source.text_without_bom.strip() or "{}")
    except (ValueError, RecursionError):
        return True
    return bool(re.search(_ALWAYS_LOAD, source.text))


def _check_mcp(source: Source, context: Context) -> Iterable[Finding]:
    return _mcp_findings(source) if _is_mcp_worth_checking(source) else ()


SETTINGS = FileType(
    "claude-settings",
    patterns=("settings.json", "settings.local.json"),
    confirm=_is_settings,
    documents=Lazy("claude_code.settings.checks:settings_documents"),
    check=Lazy("claude_code.settings.checks:check_settings"),
    budget=Lazy("claude_code.settings.budget:SPEC.of_file"),
    comments=False,
)
MCP = FileType(
    "claude-mcp",
    patterns=(".mcp.json",),
    confirm=lambda source, workspace, named: named or _is_mcp_worth_checking(source),
    documents=Lazy("claude_code.settings.checks:mcp_documents"),
    check=_check_mcp,
    comments=False,
)
FILE_TYPES = (SETTINGS, MCP, SKILL, SUBAGENT, INSTRUCTIONS)
