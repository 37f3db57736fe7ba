"""The `budget` command line: its list of commands, and running one of them."""

import argparse
import importlib
from collections.abc import Callable, Iterator
from types import ModuleType

from budgetlint.cli.parser import Parser, completing
from budgetlint.core.console import guarded
from budgetlint.core.errors import UsageError
from budgetlint.core.wording import quote
from budgetlint.runtimes.registry import part_of, runtimes

_INTRODUCTION = """\
See and control what fills an AI agent's context.

To check files for faults, run `budgetlint`. It does the linting."""
_EXAMPLES = """\
examples:
  budget show
  budget replay --suggest
  budget run -- pytest

`budget COMMAND --help` explains one command."""
_TASKS = {
    "see what fills the context": ("show", "handshake", "replay", "diff"),
    "choose and try limits": ("config", "preview", "schema"),
    "cut long output, and keep what matters": ("hook", "run", "serve", "spill"),
}
"""The modules of `cli/commands/`, by the task that they help with."""
_SHARED = [name for names in _TASKS.values() for name in names]


def build_parser(only: str | None = None) -> Parser:
    """The parser of every command, or of `only` that one, which spares importing the rest."""
    parser = Parser(prog="budget", epilog=_EXAMPLES)
    parser.add_version()
    subparsers = parser.add_subparsers(
        prog="budget", metavar="COMMAND", required=True, help=argparse.SUPPRESS
    )
    parser.usage = "budget COMMAND [OPTIONS]"
    owners: dict[str, str | None] = dict.fromkeys(_SHARED)
    if only not in owners:
        owners |= {name: owner for owner, each in runtimes().items() for name in each.commands}
    summaries = {}
    for name in [only] if only is not None and only in owners else owners:
        owner = owners[name]
        module = (
            part_of(owner, f"commands.{name}")
            if owner
            else importlib.import_module(f"budgetlint.cli.commands.{name}")
        )
        help_text = module.__doc__ or ""
        summaries[name] = help_text.split("\n")[0]
        command = subparsers.add_parser(name, help=summaries[name], description=help_text)
        module.add_arguments(command)
        command.set_defaults(run=_with_budget(module, command, owner) if owner else module.run)
    if only not in owners:
        parser.description = "\n".join([_INTRODUCTION, *_command_list(summaries)])
        if only and not only.startswith("-"):
            raise UsageError(_no_such_command(only, list(owners)))
    return parser


def _command_list(summaries: dict[str, str]) -> Iterator[str]:
    """The lines that list the commands by task. Those for a single framework come last."""
    own = {f"only for {each.title}": each.commands for each in runtimes().values() if each.commands}
    for task, names in {**_TASKS, **own}.items():
        yield f"\n{task}:"
        yield from (f"  {name:<11}{summaries[name]}" for name in names)


def _no_such_command(typed: str, known: list[str]) -> str:
    from budgetlint.core.config.spelling import did_you_mean

    remedy = did_you_mean(typed, known) or "`budget --help` lists the commands"
    if typed in ("lint", "check", "fix"):
        remedy = "To check files for faults, run `budgetlint`"
    return f"there is no command {quote(typed)}. {remedy}"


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
