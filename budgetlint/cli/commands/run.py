"""Run a command, and cut its output but keep the errors.

Both streams are merged, without colour codes and progress frames. A long output is cut to its
ends and its errors, and saved whole for `budget spill`. It ends as the command did, with its
exit code or by its signal. `BUDGET_UNCUT=1` before a command leaves its output whole.
Without --max, -a or --runtime, the project's budget applies. If it has none, the limit is 10 KB.

examples:
  budget run --max 8KB -- pytest
  budget run --set max_output_lines=200 -- sh -c 'make && make test'
"""

import argparse
import signal
import sys
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TextIO

from budgetlint.cli.selection import add_selection, remarks_on, selection_of
from budgetlint.cli.tool_output import (
    DEFAULT_TOOL,
    add_command,
    add_cut_options,
    add_tool_option,
    command_of,
    enforced_budget,
    print_output,
    show_on_terminal,
)
from budgetlint.core.errors import UsageError
from budgetlint.core.output.options import output_options
from budgetlint.enforce.process import die_of
from budgetlint.enforce.project_budget import within_calling_runtime
from budgetlint.enforce.run import Outcome, run_shaped


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_tool_option(parser)
    add_cut_options(parser)
    add_selection(parser)
    parser.set_defaults(needs_agent=False)
    add_command(parser, "COMMAND")


def run(args: argparse.Namespace) -> int:
    command = command_of(args)
    if not command or not command[0]:
        raise UsageError("name the command to run, as in `budget run -- pytest`")
    budget = enforced_budget(args)
    if args.max_bytes is None:
        budget = within_calling_runtime(budget, selection_of(args))
    tool = budget.tool_name(args.tool)
    remarks = remarks_on(budget)
    if args.tool != DEFAULT_TOOL and (caveat := budget.tool_caveat(tool)):
        remarks.append(("warning", caveat))
    options = output_options(Path.cwd())
    if options.warning:
        remarks.append(("warning", options.warning))
    terminal = _terminal()
    show_prompt = partial(show_on_terminal, terminal) if terminal else None
    try:
        with run_shaped(
            command, budget, tool, args.mode, args.max_bytes, remarks, options, show_prompt
        ) as outcome:
            chunks = _not_yet_shown(outcome) if terminal is sys.stdout else outcome.shaped.chunks()
            print_output(chunks, outcome.remarks)
    except KeyboardInterrupt:
        die_of(signal.SIGINT)
        raise
    if outcome.ending.signal_number:
        die_of(outcome.ending.signal_number)
    return outcome.ending.exit_code


def _terminal() -> TextIO | None:
    """The stream on which a user who can answer the command would see its question."""
    if not (sys.stdin and sys.stdin.isatty()):
        return None
    return next((stream for stream in (sys.stdout, sys.stderr) if stream and stream.isatty()), None)


def _not_yet_shown(outcome: Outcome) -> Iterator[bytes]:
    shaped, size = outcome.shaped, len(outcome.shown)
    if not shaped.changed and shaped.original.read(0, size) == outcome.shown:
        return shaped.original.chunks(size)
    is_line_open = outcome.shown and not outcome.shown.endswith(b"\n")
    return chain([b"\n"] if is_line_open else [], shaped.chunks())
