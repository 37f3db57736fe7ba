"""Compare with a git revision, and see what got looser.

It compares the values in effect, the size of what loads at the start (`startup_tokens`), MCP
servers, hooks and the policy. It reads only the repository, and changes nothing in it. The exit
code is 1 if a changed file is too broken to be compared.

--json prints an array of objects with runtime, name, tool, field, before, after, path, line and
looser. The missing side of something new or deleted is null, and so is the policy's runtime.

examples:
  budget diff
  budget diff origin/main...HEAD --markdown --fail-on looser
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from budgetlint.cli.report_blocks import (
    Block,
    Code,
    Strong,
    Table,
    add_formats,
    print_blocks,
    short_code,
)
from budgetlint.core.console import print_json, tell
from budgetlint.core.syntax.source import relative_path
from budgetlint.core.wording import count, quote
from budgetlint.runtimes.registry import runtimes
from budgetlint.survey.changed_value import ChangedValue
from budgetlint.survey.difference import Difference
from budgetlint.survey.git import Repository

_DIRECTIONS = {True: Strong("looser"), False: "tighter", None: ""}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "revision",
        nargs="?",
        default="HEAD",
        metavar="REV",
        help="compared with the working tree (default: HEAD); or A..B, or A...B as in git",
    )
    parser.add_argument("other", nargs="?", metavar="REV2", help="the same as REV..REV2")
    add_formats(parser)
    parser.add_argument(
        "--fail-on",
        choices=("looser", "any"),
        help="exit 1 if a value got looser, or if any value changed",
    )
    parser.add_argument(
        "--startup-allowance",
        type=int,
        default=500,
        metavar="TOKENS",
        help="how much the text that loads at the start may grow before it counts as looser "
        "(default: %(default)s)",
    )
    parser.add_argument(
        "--exit-code",
        dest="fail_on",
        action="store_const",
        const="any",
        help="the same as --fail-on any",
    )


def run(args: argparse.Namespace) -> int:
    with Repository(Path.cwd()) as repository:
        difference = Difference(
            repository.compare(args.revision, args.other), args.startup_allowance
        )
    if args.json:
        print_json(list(map(_as_json, difference.values)))
        for fault in (*difference.faults, *difference.unseen):
            tell("warning", fault)
    else:
        if args.markdown:
            print("### Context budgets\n")
        print_blocks(_report(difference, markdown=args.markdown), markdown=args.markdown)
    if args.fail_on == "looser":
        return int(difference.is_broken_now or any(each.is_looser for each in difference.values))
    return int(bool(difference.faults or (args.fail_on and difference.values)))


def _as_json(change: ChangedValue) -> dict[str, object]:
    return {
        "runtime": change.runtime,
        "name": change.name,
        "tool": change.tool,
        "field": change.field,
        "before": change.before and change.before.value,
        "after": change.after and change.after.value,
        "path": relative_path(change.path),
        "line": change.line,
        "looser": bool(change.is_looser),
    }


def _report(difference: Difference, *, markdown: bool) -> Iterator[Block]:
    """The report's blocks. The summary comes first in Markdown, and last on a terminal."""
    looser_first = sorted(difference.values, key=lambda change: not change.is_looser)
    heading = ["Change", "Runtime", "Agent", "Setting", "Before", "After", "Place", "Note"]
    yield _summary(difference) if markdown else ""
    yield Table(heading, list(map(_row, looser_first)))
    gaps = (*difference.faults, *difference.unseen)
    yield [*(gap[0].upper() + gap[1:] for gap in gaps), *difference.notes]
    yield "" if markdown else _summary(difference)


def _summary(difference: Difference) -> str:
    changes, (before, after) = difference.values, difference.labels
    looser = sum(bool(change.is_looser) for change in changes)
    target = after if after == "the working tree" else quote(after)
    between = f"between {quote(before)} and {target}"
    is_whole = not (difference.faults or difference.unseen)
    unknown = "" if is_whole else ", apart from what could not be compared"
    if not changes:
        return f"No budget changed {between}{unknown}."
    return f"{count(len(changes), 'value')} changed {between}{unknown}: {looser or 'none'} looser."


def _row(change: ChangedValue) -> list[str]:
    direction = "removed" if not change.after else "" if change.before else "added"
    return [
        _DIRECTIONS[change.is_looser] or direction or "changed",
        runtimes()[change.runtime].title if change.runtime else "all",
        Code(change.name or ""),
        Code(change.field),
        *(short_code(side.text) if side else "-" for side in (change.before, change.after)),
        Code(relative_path(change.path) + (f":{change.line}" if change.line else "")),
        change.note,
    ]
