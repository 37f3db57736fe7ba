"""Resolve, preview and enforce the context budgets of AI agents.

examples:
  budget config get --show-origin
  budget preview build.log --tool run_command
  budget run -- pytest
"""

import argparse
import importlib
import pkgutil
from collections.abc import Callable
from types import ModuleType

from budgetlint.cli import commands
from budgetlint.cli.parser import Parser, completing
from budgetlint.core.console import guarded
from budgetlint.runtimes.registry import part_of, runtimes


def build_parser(only: str | None = None) -> Parser:
    """The parser of every command, or of `only` that one, which spares importing the rest."""
    parser = Parser(prog="budget", description=__doc__)
    parser.add_version()
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    owners: dict[str, str | None] = {
        each.name: None for each in pkgutil.iter_modules(commands.__path__)
    }
    if only not in owners:
        owners |= {name: owner for owner, each in runtimes().items() for name in each.commands}
    for name in [only] if only is not None and only in owners else sorted(owners):
        owner = owners[name]
        module = (
            part_of(owner, f"commands.{name}")
            if owner
            else importlib.import_module(f"{commands.__name__}.{name}")
        )
        help_text = module.__doc__ or ""
        command = subparsers.add_parser(name, help=help_text.split("\n")[0], description=help_text)
        module.add_arguments(command)
        command.set_defaults(run=_with_budget(module, command, owner) if owner else module.run)
    return parser


def _with_budget(
    module: ModuleType, parser: argparse.ArgumentParser, runtime: str
) -> Callable[[argparse.Namespace], int]:
    """Give a runtime's own command the options for a budget, and return what runs it."""
    from budgetlint.cli.selection import add_selection, budget_for_command

    if module.BUDGET_OPTIONS:
        for innermost in parser.get_default("action_parsers") or [parser]:
            add_selection(innermost, module.BUDGET_OPTIONS, only=runtime)
    return lambda args: module.run(args, lambda: budget_for_command(args, runtime))


def dispatch(argv: list[str]) -> int:
    def run() -> int:
        parser = build_parser(argv[0] if argv and not completing() else None)
        parser.offer_completion()
        args, unknown = parser.parse_known_args(argv or ["--help"])
        if unknown:  # argparse would show the outermost usage, which names none of the flags
            args.innermost_parser.error(f"unrecognized arguments: {' '.join(unknown)}")
        exit_code: int = args.run(args)
        return exit_code

    return guarded(run)
