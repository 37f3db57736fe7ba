"""The return contract of an Abbyfile agent."""

from budgetlint.core.contract import Contract
from budgetlint.runtimes.abbyfile.budget import AbbyfileBudget
from budgetlint.runtimes.abbyfile.resolve import Resolution

_SUMMARY_LINES = "context_budget.summary_lines"


def contract_of(budget: AbbyfileBudget) -> Contract:
    """The agent's contract as it was built: config.yaml plays no part, but `--set` does."""
    setting = budget.settings()[_SUMMARY_LINES]
    if setting.origin != "command_line":
        setting = Resolution(budget.state.agent).compiled[_SUMMARY_LINES]
    fields = budget.state.agent.return_fields if budget.state.agent else []
    return Contract(setting.value or setting.field.default, tuple(name for name, _ in fields))
