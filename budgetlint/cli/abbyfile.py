"""The budget, for commands that make sense for Abbyfile alone."""

import argparse

from budgetlint.cli.selection import selected_budget
from budgetlint.core.budget import Budget
from budgetlint.core.errors import UsageError
from budgetlint.runtimes.abbyfile.budget import AbbyfileBudget


def selected_abbyfile(args: argparse.Namespace) -> AbbyfileBudget:
    return as_abbyfile(selected_budget(args))


def as_abbyfile(budget: Budget) -> AbbyfileBudget:
    if budget.runtime != "abbyfile":
        raise UsageError(
            f"this command is for Abbyfile, not {budget.runtime}. Name an Abbyfile agent with -a, "
            "or convert a plain sub-agent with `budget init`"
        )
    return budget
