"""What the argument parsers of both commands share."""

import argparse
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any


class Parser(argparse.ArgumentParser):
    """An argument parser that keeps the layout of its help, and takes no abbreviated flags."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options, formatter_class=_Formatter, allow_abbrev=False)
        self.set_defaults(innermost_parser=self)

    def add_version(self) -> None:
        self.add_argument("--version", action=_Version, nargs=0, help="print the version and exit")

    def offer_completion(self) -> None:
        if completing():
            import argcomplete

            argcomplete.autocomplete(self)


def completing() -> bool:
    return "_ARGCOMPLETE" in os.environ


def completes(argument: argparse.Action, words: Callable[[], Iterable[str]]) -> None:
    """Offer these words for an argument in the shell."""
    vars(argument)["completer"] = lambda **_: list(words())


def leave_out_of_usage(argument: argparse.Action) -> None:
    """List an argument that few users need in the help, but not in the usage line."""
    vars(argument)["is_rare"] = True


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def add_usage(
        self, usage: str | None, actions: Iterable[argparse.Action], *rest: Any, **named: Any
    ) -> None:
        common = [action for action in actions if "is_rare" not in vars(action)]
        super().add_usage(usage, common, *rest, **named)


class _Version(argparse.Action):
    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: str | Sequence[Any] | None,
        option_string: str | None = None,
    ) -> None:
        from importlib.metadata import version

        print(parser.prog, version("budgetlint"))
        parser.exit()
