"""What a `budget` command is: a module, named after the command, whose docstring is its help.

A shared command is in `cli/commands/`. It defines `add_arguments(parser)` and `run(args) -> int`.

A command for one runtime alone is in that runtime's `commands/` folder, and is listed in
`Runtime.commands`. It defines `add_arguments(parser)`, `run(args, open_budget) -> int` and
`BUDGET_OPTIONS`: the options for choosing a budget that its help shows.
"""

import argparse
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from budgetlint.core.budget import Budget

BudgetOption = Literal["agent", "runtime", "set", "scope", "files", "counting"]
"""`files` and `counting` stand for the runtimes' own flags with that `Flag.topic`."""

OpenBudget = Callable[[], "Budget"]
"""Opens the budget that the command line selects, and prints its warnings."""


def add_actions(
    parser: argparse.ArgumentParser, **actions: Callable[..., int]
) -> dict[str, argparse.ArgumentParser]:
    """Add subcommands, as in `budget spill list`. Each function's docstring is its help."""
    subparsers = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    parsers = {}
    for name, action in actions.items():
        text = inspect.getdoc(action) or ""
        parsers[name] = subparsers.add_parser(name, help=text.split("\n")[0], description=text)
        parsers[name].set_defaults(action=action)
    parser.set_defaults(action_parsers=list(parsers.values()))
    return parsers


def run_action(args: argparse.Namespace, *more: object) -> int:
    exit_code: int = args.action(args, *more)
    return exit_code
