"""Install a hook that keeps the errors of an agent's long output.

There is one for Claude Code, Gemini CLI and OpenCode. In Claude Code it also enforces
`toolOutputLimits`, and each sub-agent's budget and return contract.

With no action, read one hook event from standard input and print the answer, if there is one.
Whatever goes wrong, the tool's output stands and the exit code is not 2, which would block.
So wrong usage exits 1.

examples:
  budget hook install --allow-read
  budget hook install --runtime gemini
  budget hook uninstall --runtime opencode --scope user
"""

from __future__ import annotations

import os
import sys

from budgetlint.core.errors import BudgetError
from budgetlint.enforce.hooks import DEFAULT_RUNTIME, HOOKED_RUNTIMES, answer, install, uninstall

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
        help="which file (default: project); only Claude Code has local",
    )
    parser.add_argument(
        "--allow-read",
        action="store_true",
        help="with install: let Claude Code read this project's saved outputs without asking",
    )
    parser.add_argument(
        "--runtime",
        choices=sorted([*HOOKED_RUNTIMES, "codex"]),
        help=f"whose hook (default: the project's runtime, else {DEFAULT_RUNTIME}). "
        "For codex, print what to use instead",
    )


def run(args: argparse.Namespace) -> int:
    if args.action is None:
        return answer_event()

    from budgetlint.core.console import announce

    runtime = args.runtime or _runtime_here(args)
    if args.action == "uninstall":
        return announce(uninstall(os.getcwd(), args.scope, runtime))
    return announce(install(os.getcwd(), args.scope, runtime, allow_read=args.allow_read))


def _runtime_here(args: argparse.Namespace) -> str:
    """Return the project's runtime. Claude Code wins if the project or an option is for it."""
    from pathlib import Path

    from budgetlint.enforce.runtime_choice import choose_among

    if args.allow_read or args.scope != "project":
        return DEFAULT_RUNTIME
    return choose_among(HOOKED_RUNTIMES, Path.cwd(), preferred=DEFAULT_RUNTIME)


def answer_event() -> int:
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
