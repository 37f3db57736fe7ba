"""Print what the model would get from a tool, byte for byte.

Our hook counts if it is installed. A limit given with --set is shown as if it were.
With --fit, --focus or --max it prints the cut that `budget run` makes with the same flags.
What happened, and what was lost, goes to stderr. Nothing is written without --save.

--json prints tool, strategy (null if unchanged), uri, saved, bytes_before, bytes_after,
lines_before, lines_after, estimated_tokens_before, estimated_tokens_after, exceeded (each cap's
value, origin, path and line), lost_error_lines (the first 1,000, each with line and text),
warnings, notes and output, in which invalid UTF-8 becomes U+FFFD.

examples:
  budget preview build.log --runtime claude-code
  pytest 2>&1 | budget preview --set tail_lines=120 > /dev/null
  budget preview build.log --max 8KB
"""

import argparse

from budgetlint.cli.selection import add_selection, selection_of, tell_remarks
from budgetlint.cli.tool_output import (
    add_cut_options,
    add_tool_option,
    print_output,
    project_output_options,
)
from budgetlint.core.console import open_input, print_json, tell
from budgetlint.core.errors import BudgetError, UsageError
from budgetlint.core.hooks.status import HookStatus
from budgetlint.core.output.account import ShapingReport
from budgetlint.core.output.shaping import Shaper
from budgetlint.core.output.spool import reading
from budgetlint.core.wording import quote
from budgetlint.core.workspace import absolute
from budgetlint.enforce.hooks import hook_status
from budgetlint.enforce.project_budget import budget_to_preview
from budgetlint.enforce.shapers import shaper_for


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", default="-", metavar="FILE", help="the tool's output (default: stdin)")
    add_tool_option(parser)
    add_cut_options(parser, default_mode=None)
    add(
        "--failed",
        action="store_true",
        help="treat the input as the output of a command that failed; the exit code is not shown",
    )
    add(
        "--save",
        action="store_true",
        help="save the whole output, so that the path or id in the result can be opened",
    )
    add("-q", "--quiet", action="store_true", help="leave out the report on stderr")
    add("--json", action="store_true", help="print the result and the report as one JSON object")
    add_selection(parser)


def run(args: argparse.Namespace) -> int:
    budget, mode = budget_to_preview(selection_of(args), args.mode, args.max_bytes)
    tell_remarks(budget.raise_if_invalid(), quiet=args.quiet)
    tool = budget.tool_name(args.tool)
    keep_lines = project_output_options().keep_lines if mode else ()
    shaper = shaper_for(budget, tool, mode, args.max_bytes, keep_lines)
    if mode and args.failed:
        raise UsageError("--failed is for a runtime's own cut. Leave out --fit, --focus and --max")
    if not mode:
        hook = hook_status(budget)
        shaper = _on_failure(shaper, hook, tool) if args.failed else hook.shaper(tool) or shaper
        for gap in () if args.quiet else hook.gaps:
            tell("note", gap)
    with open_input(args.file) as stream, reading(stream) as output:
        if args.file != "-":
            output.path = absolute(args.file)
        shaped = shaper.shape(output, save=args.save)
        if args.quiet and not args.json:
            print_output(shaped.chunks())
        else:
            account = ShapingReport(budget, tool, shaper, shaped, save=args.save)
            if args.json:
                print_json(account.as_json())
            else:
                print_output(shaped.chunks(), account.lines())
    if shaped.failure:
        raise BudgetError(shaped.failure)
    return 0


def _on_failure(usual: Shaper, hook: HookStatus, tool: str) -> Shaper:
    if shaper := hook.shaper(tool, failed=True) or usual.on_failure():
        return shaper
    raise UsageError(f"a failure of {quote(tool)} cannot be previewed here. Leave out --failed")
