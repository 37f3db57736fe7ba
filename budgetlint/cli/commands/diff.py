"""Show how the effective budgets changed since a git revision, and what got looser.

It reads the repository alone, as `budget show` does, and never touches the working tree or the
index. The exit code is 1 if a changed file is too broken on either side to be compared.

--json prints an array of objects with runtime, name, tool, field, before, after, path, line and
looser. The missing side of a new or deleted agent is null.

examples:
  budget diff
  budget diff origin/main...HEAD --markdown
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
from budgetlint.core.config.layers import Setting
from budgetlint.core.console import print_json, tell
from budgetlint.core.syntax.source import relative_path
from budgetlint.core.wording import count, quote
from budgetlint.runtimes.registry import runtimes
from budgetlint.survey.difference import ChangedValue, Difference
from budgetlint.survey.found_budget import COMPUTED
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
        "--exit-code",
        dest="fail_on",
        action="store_const",
        const="any",
        help="the same as --fail-on any",
    )


def run(args: argparse.Namespace) -> int:
    with Repository(Path.cwd()) as repository:
        difference = Difference(repository.compare(args.revision, args.other))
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
        "runtime": change.budget.runtime,
        "name": change.budget.name,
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
    yield [
        f"{runtimes()[runtime].title}{f' agent {quote(name)}' if name else ''} loads about "
        f"{count(after, 'token')} at the start ({after - before:+,})"
        for runtime, name, before, after in difference.startup
    ]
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
    def cell(setting: Setting | None) -> str:
        if setting is None:
            return "-"
        if setting.origin == COMPUTED:
            return "set at run time"
        is_default = setting.origin == "default" and setting.value is not None
        return short_code(change.budget.show(setting) + (" (default)" if is_default else ""))

    direction = "removed" if not change.after else "" if change.before else "added"
    return [
        _DIRECTIONS[change.is_looser] or direction or "changed",
        runtimes()[change.budget.runtime].title,
        Code(change.budget.name or ""),
        Code(change.field),
        cell(change.before),
        cell(change.after),
        Code(relative_path(change.path) + (f":{change.line}" if change.line else "")),
        change.after.note if change.after else "",
    ]
