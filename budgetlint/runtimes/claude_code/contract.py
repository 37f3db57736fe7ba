"""The return contract of a plain sub-agent, for `budget contract`."""

import sys

from budgetlint.core.budget import Budget
from budgetlint.core.contract import Contract, read_contract
from budgetlint.core.errors import UsageError
from budgetlint.core.wording import quote
from budgetlint.runtimes.claude_code.agents.budget import Subagent


def contract_of(budget: Budget) -> Contract:
    """Return the contract as the hook applies it: only what is written counts."""
    agent = budget.state
    if not isinstance(agent, Subagent):
        raise UsageError("a session has no return contract. Name a sub-agent with -a")
    lines = budget.settings()["context_budget.summary_lines"].value
    fields = tuple(name for name, _ in agent.definition.return_fields)
    if lines or fields:
        return Contract(lines or sys.maxsize, fields)
    if in_prompt := read_contract(agent.source.text):
        return in_prompt
    raise UsageError(f"{quote(agent.name)} has no `return_contract` or `summary_lines`. Add one")
