"""The options that `budget` commands share, and the budget that they select."""

import argparse
import os
from pathlib import Path

from budgetlint.cli.console import tell
from budgetlint.core.budget import Budget, Selection
from budgetlint.core.wording import listing
from budgetlint.runtimes.registry import DEFAULT_RUNTIME, open_budget, runtime_names, runtimes


def add_selection(
    parser: argparse.ArgumentParser, *, scope: bool = False, only: str | None = None
) -> None:
    """Add the options that select a budget. A command for `only` one runtime hides the others'."""

    def help_for(runtime: str | None, text: str) -> str:
        return text if only in (None, runtime) else argparse.SUPPRESS

    add = parser.add_argument_group("which budget").add_argument
    add(
        "-a",
        "--agent",
        metavar="PATH|NAME",
        help="an agent's file or name (default: the project's only agent)",
    )
    inferred = help_for(None, "default: that of the file, else " + DEFAULT_RUNTIME)
    default = None if only == DEFAULT_RUNTIME else only
    add("--runtime", choices=runtime_names(), default=default, help=inferred)
    add(
        "--set",
        action="append",
        default=[],
        dest="assignments",
        metavar="FIELD=VALUE",
        help="try a value without saving it",
    )
    for name, runtime in runtimes().items():
        for flag in runtime.flags:
            text = help_for(name, flag.help)
            add(f"--{flag.name}", metavar=flag.metavar, choices=flag.choices, help=text)
    if scope:
        scopes = dict.fromkeys(each for runtime in runtimes().values() for each in runtime.scopes)
        add("--scope", choices=list(scopes), help="which of the runtime's files to change")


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


def selected_budget(args: argparse.Namespace, *, quiet: bool = False) -> Budget:
    """The selected budget. It prints a warning for whatever the runtime would ignore."""
    budget = open_budget(selection_of(args)).raise_if_invalid()
    tell_remarks(budget, quiet=quiet)
    if not (quiet or args.runtime or args.agent or budget.name) and (used := _runtimes_here()):
        default = runtimes()[DEFAULT_RUNTIME].title
        tell("note", f"this is {default}'s budget; for this folder's add --runtime {listing(used)}")
    return budget


def _runtimes_here() -> list[str]:
    """Those that have files in the working folder. One with agents may be hosting the default's."""
    return [
        name
        for name, runtime in runtimes().items()
        if name != DEFAULT_RUNTIME and not runtime.has_agent
        if any(map(os.path.exists, runtime.markers))
    ]


def tell_remarks(budget: Budget, *, quiet: bool = False) -> None:
    for label, message in remarks_on(budget, quiet=quiet):
        tell(label, message)


def remarks_on(budget: Budget, *, quiet: bool = False) -> list[tuple[str, str]]:
    findings = (*budget.dropped, *(() if quiet else budget.warnings))
    notes = () if quiet else budget.notes
    return [*(("warning", str(found)) for found in findings), *(("note", note) for note in notes)]
