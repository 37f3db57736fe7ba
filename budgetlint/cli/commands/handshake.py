"""Show what a session or an agent loads before its first word.

--json prints loaded (each text's role, path, bytes, estimated_tokens and cut) and
estimated_total_tokens. For an Abbyfile agent it prints eager, instructions, get_instructions,
hints (null where dropped) and estimated_tokens.

examples:
  budget handshake --runtime claude-code
  budget handshake -a reviewer.md
  budget handshake --set eager_instructions=true --json
"""

import argparse
import os

from budgetlint.cli.selection import add_selection, selected_budget, selection_of
from budgetlint.core.console import print_json, tell
from budgetlint.core.wording import printable
from budgetlint.runtimes.registry import handshake_of, open_budget, runtimes, runtimes_with


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_selection(parser)


def run(args: argparse.Namespace) -> int:
    if not (args.runtime or args.agent):
        args.runtime = _only_runtime_here(args)
    handshake = handshake_of(selected_budget(args))
    for label, messages in (("note", handshake.notes), ("warning", handshake.warnings)):
        for message in messages:
            tell(label, message)
    if args.json:
        print_json(handshake.as_json())
    else:
        print(*map(printable, handshake.lines()), sep="\n")
    return 0


def _only_runtime_here(args: argparse.Namespace) -> str | None:
    """The one runtime that has files in the working folder, unless an agent is found there."""
    able = runtimes_with("handshake")
    used = [name for name in able if any(map(os.path.exists, runtimes()[name].markers))]
    return used[0] if len(used) == 1 and not open_budget(selection_of(args)).name else None
