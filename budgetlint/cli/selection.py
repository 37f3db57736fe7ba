"""The options that `budget` commands share, and the budget that they select."""

import argparse
from collections.abc import Collection
from pathlib import Path
from typing import Any

from budgetlint.cli.parser import leave_out_of_usage
from budgetlint.core.budget import Budget, Selection
from budgetlint.core.command import BudgetOption
from budgetlint.core.console import tell
from budgetlint.enforce.runtime_choice import choose_budget
from budgetlint.runtimes.registry import DEFAULT_RUNTIME, open_budget, runtime_names, runtimes


def add_selection(
    parser: argparse.ArgumentParser,
    shown: Collection[BudgetOption] = ("agent", "runtime", "set", "files", "counting"),
    *,
    scope: bool = False,
    only: str | None = None,
) -> None:
    """Add the options that select a budget. All are accepted, but the help lists only `shown`.

    A command for `only` one runtime also hides the flags of the others.
    """
    group = parser.add_argument_group("which budget")

    def add(option: BudgetOption | None, *flags: str, help: str, **details: Any) -> argparse.Action:
        help = help if option in shown else argparse.SUPPRESS
        return group.add_argument(*flags, help=help, **details)

    agent_help = "an agent's file or name (default: the project's only agent)"
    add("agent", "-a", "--agent", metavar="PATH|NAME", help=agent_help)
    runtime_help = f"{', '.join(runtime_names())} (default: the one that the project uses)"
    add("runtime", "--runtime", choices=runtime_names(), metavar="NAME", help=runtime_help)
    add(
        "set",
        "--set",
        action="append",
        default=[],
        dest="assignments",
        metavar="FIELD=VALUE",
        help="try a value without saving it",
    )
    for name, runtime in runtimes().items():
        for flag in runtime.flags:
            topic = flag.topic if only in (None, name) else None
            argument = add(
                topic, f"--{flag.name}", metavar=flag.metavar, choices=flag.choices, help=flag.help
            )
            if not only:
                leave_out_of_usage(argument)
    if scope:
        scopes = dict.fromkeys(each for runtime in runtimes().values() for each in runtime.scopes)
        add("scope", "--scope", choices=list(scopes), help="which of the runtime's files to change")


def selection_of(args: argparse.Namespace) -> Selection:
    names = (flag.name for runtime in runtimes().values() for flag in runtime.flags)
    return Selection(
        folder=Path.cwd(),
        agent=args.agent,
        runtime=args.runtime,
        flags={name: value for name in names if (value := vars(args)[name.replace("-", "_")])},
        assignments=args.assignments,
        scope=getattr(args, "scope", None),
        needs_agent=getattr(args, "needs_agent", True),
    )


def selected_budget(
    args: argparse.Namespace, *, quiet: bool = False, field: str | None = None
) -> Budget:
    """Open the selected budget, and print a warning for whatever the runtime would ignore."""
    budget = choose_budget(selection_of(args), field).raise_if_invalid()
    tell_remarks(budget, quiet=quiet)
    return budget


def budget_for_command(args: argparse.Namespace, runtime: str) -> Budget:
    """Open the budget for one runtime's own command. A file or name after -a may choose another."""
    selection = selection_of(args)
    if not selection.runtime and not (selection.agent and runtime == DEFAULT_RUNTIME):
        selection = selection._replace(runtime=runtime)
    budget = open_budget(selection).raise_if_invalid()
    tell_remarks(budget)
    return budget


def tell_remarks(budget: Budget, *, quiet: bool = False) -> None:
    for label, message in remarks_on(budget, quiet=quiet):
        tell(label, message)


def remarks_on(budget: Budget, *, quiet: bool = False) -> list[tuple[str, str]]:
    findings = (*budget.dropped, *(() if quiet else budget.warnings))
    notes = () if quiet else budget.notes
    return [*(("warning", str(found)) for found in findings), *(("note", note) for note in notes)]
