"""The limits that a generated sub-agent has from the agent that it was generated from."""

from budgetlint.core.budget import Budget
from budgetlint.core.config.layers import Layer
from budgetlint.runtimes.claude_code.hook.limits import TOOL_FIELDS
from budgetlint.runtimes.claude_code.tools import MCP, family_of


def is_served_by(source: Budget, tool: str) -> bool:
    """Whether the agent's own server has shaped the output before the hook gets it."""
    return tool.startswith(f"mcp__{source.name}__")


def inherited_limits(source: Budget, tool: str | None) -> Layer:
    """What is written for one of Claude Code's tools, or for all. Its defaults do not apply."""
    if tool and is_served_by(source, tool):
        return {}
    family = family_of(tool or "")
    settings = source.settings(family.capitalize() if family and family != MCP else tool)
    names = (f"context_budget.{field}" for field in TOOL_FIELDS)
    return {name: settings[name] for name in names if settings[name].origin != "default"}
