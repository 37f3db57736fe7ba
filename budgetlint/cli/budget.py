"""The `budget` command. It imports little at the top, because the hook must start at once."""

import gc
import sys


def main() -> int:
    argv = sys.argv[1:]
    if argv == ["hook"]:
        # A search for cycles, on the way and at the exit, would cost much of so short a run.
        gc.set_threshold(100_000)

        from budgetlint.cli.commands.hook import answer_event

        code = answer_event()
        gc.freeze()
        return code

    from budgetlint.cli.dispatch import dispatch

    if argv[:1] != ["hook"]:
        return dispatch(argv)

    from budgetlint.cli.commands.hook import FAILED

    # Exit code 2 would block the tool call in Claude Code.
    try:
        exit_code: object = dispatch(argv)
    except SystemExit as stop:  # argparse
        exit_code = stop.code
    return FAILED if exit_code else 0
