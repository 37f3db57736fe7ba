"""Measured caps as `tool_offload` thresholds, which hold for every tool."""

import json
from collections.abc import Mapping

from budgetlint.core.budget import Budget
from budgetlint.core.output.tokens import estimate_tokens
from budgetlint.core.savings import Cap, Suggestion
from budgetlint.runtimes.omnicore.settings import is_built_in, values_of


def suggest(budget: Budget, tools: Mapping[str, Cap], overall: Cap) -> Suggestion | None:
    settings = values_of(budget.settings())
    caps = (cap.max_bytes or 0 for tool, cap in tools.items() if not is_built_in(tool, settings))
    max_bytes = max(caps, default=0)
    if not max_bytes:
        return None
    values = {"threshold_bytes": max_bytes, "threshold_tokens": estimate_tokens(max_bytes)}
    assignments = [f"tool_offload.{field}={value}" for field, value in values.items()]
    # With no boolean in it, the same text is Python, JSON and YAML.
    advice = "Merge this into `agent_config`"
    if not settings["tool_offload.enabled"]:
        advice += ", and turn `tool_offload.enabled` on"
        assignments.append("tool_offload.enabled=true")
    text = json.dumps({"tool_offload": values}, indent=2)
    return Suggestion(f"{text}\n", f"{advice}.", assignments)
