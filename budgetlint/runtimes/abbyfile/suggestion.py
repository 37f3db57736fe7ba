"""Measured caps as a `context_budget` block."""

from collections.abc import Mapping

from budgetlint.core.budget import Budget
from budgetlint.core.savings import Cap, Suggestion
from budgetlint.runtimes.abbyfile.resolve import BLOCK

# The byte cap cuts from the end, taking tail and marker first, so long lines need some slack.
_PREVIEW_SHARE = 0.7
_READ = "read_file"


def suggest(budget: Budget, tools: Mapping[str, Cap], overall: Cap) -> Suggestion | None:
    """Suggest `per_tool` values for the agent's own tools or, without any, base values."""
    lines, assignments = [f"{BLOCK}:"], []
    if own := {
        tool: cap for tool, cap in tools.items() if cap.max_bytes and tool in budget.tools()
    }:
        lines.append("  per_tool:")
        for tool, cap in own.items():
            lines.append(f"    {tool}:")
            for field, value in _values(budget, tool, cap).items():
                lines.append(f"      {field}: {value}")
                assignments.append(f"per_tool.{tool}.{field}={value}")
    elif overall.max_bytes:
        for field, value in _values(budget, None, overall).items():
            lines.append(f"  {field}: {value}")
            assignments.append(f"{BLOCK}.{field}={value}")
    else:
        return None
    advice = "Merge this into the agent's second frontmatter block, or under its `abbyfile` key."
    if _READ in own if own else _READ in tools and tools[_READ].max_bytes:
        advice += f" It cuts `{_READ}` too, so the model may need a second call before an edit."
    # `budget config set` writes config.yaml, where Abbyfile ignores `per_tool`.
    return Suggestion("\n".join([*lines, ""]), advice, assignments, None if own else {})


def _values(budget: Budget, tool: str | None, cap: Cap) -> dict[str, object]:
    kept = int(_PREVIEW_SHARE * (cap.max_bytes or 0) / cap.line_bytes)
    line_cap = budget.settings(tool)[f"{BLOCK}.max_output_lines"].value
    each_side = max(1, (min(kept, line_cap - 1) if line_cap > 0 else kept) // 2)
    return {
        "max_output_bytes": cap.max_bytes,
        "head_lines": each_side,
        "tail_lines": each_side,
        # Without an agent there is no place to save outputs, so `spill` cannot be measured.
        "on_overflow": "spill" if budget.stores() else "head-tail",
    }
