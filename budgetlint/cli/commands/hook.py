"""Enforce tool output limits and return contracts in Claude Code.

With no action, read one hook event from standard input and print the answer, if there is one.
Whatever goes wrong, the tool's output stands and the exit code is not 2, which would block.
So wrong usage exits 1.

examples:
  budget hook install --allow-read
  budget config set bash.maxBytes 10KB --runtime claude-code
  budget hook uninstall --scope user
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # importing `typing` would cost as much as all the rest
if TYPE_CHECKING:
    import argparse

FAILED = 1  # Claude Code shows the reason to the user, and carries on


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        choices=["install", "uninstall"],
        help="add the hook to a settings file or repair it, or remove it",
    )
    parser.add_argument(
        "--scope",
        choices=["user", "project", "local"],
        default="project",
        help="which file (default: project)",
    )
    parser.add_argument(
        "--allow-read",
        action="store_true",
        help="with install: also let the model read saved outputs without asking",
    )
    parser.add_argument("--runtime", choices=["claude-code"], help="the only runtime with hooks")


def run(args: argparse.Namespace) -> int:
    if args.action is None:
        return answer_event()

    from budgetlint.core.console import announce
    from budgetlint.enforce.hooks import install, uninstall

    if args.action == "uninstall":
        return announce(uninstall(os.getcwd(), args.scope))
    return announce(install(os.getcwd(), args.scope, allow_read=args.allow_read))


def answer_event() -> int:
    from budgetlint.core.errors import BudgetError
    from budgetlint.enforce.hooks import answer

    try:
        if sys.stdin.isatty():
            raise BudgetError("expected an event on standard input; see `budget hook --help`")
        sys.stdout.write(answer(sys.stdin.buffer.read()))
    except Exception as error:  # even a fault of ours must not get in the session's way
        from budgetlint.core.console import tell

        reason = str(error) if isinstance(error, BudgetError | OSError) else repr(error)
        tell("error", f"budget hook changed nothing: {reason}")
        return FAILED
    return 0
