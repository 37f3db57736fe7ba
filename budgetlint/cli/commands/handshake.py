"""List what a session loads at the start, and its tokens.

It gives the totals by kind, the largest texts with a way to shorten each, and what it could not
measure. For Claude Code it adds the program's own part, and the settings that make it smaller.

--json prints loaded (each text's role, path, name, bytes, estimated_tokens and cut),
estimated_total_tokens, repository_tokens, totals, unmeasured, built_in_bytes, savings and plugins.
For an Abbyfile agent it prints eager, instructions, get_instructions, hints (null where dropped)
and estimated_tokens.

examples:
  budget handshake
  budget handshake --runtime codex --all
  budget handshake -a reviewer.md
  budget handshake --set disableWorkflows=true --json
"""

import argparse
from importlib.util import find_spec
from pathlib import Path

from budgetlint.cli.handshake_report import StartReport
from budgetlint.cli.selection import add_selection, selected_budget
from budgetlint.core.budget import Budget
from budgetlint.core.console import print_json, tell
from budgetlint.core.errors import BudgetError, missing_extra
from budgetlint.core.handshake import Handshake, OwnReport
from budgetlint.core.walk import as_cloned
from budgetlint.core.wording import count, printable, quote
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.registry import handshake_of, open_budget, runtimes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--all", action="store_true", help="list every text, not only the largest")
    parser.add_argument(
        "--start-servers",
        action="store_true",
        help="run the MCP servers that the settings name, to measure them. Only use it on a "
        "project that you trust",
    )
    add_selection(parser, ["agent", "runtime", "set", "files"])


def run(args: argparse.Namespace) -> int:
    budget = selected_budget(args)
    handshake = _as_if_trusted(budget)
    if args.start_servers and handshake.servers:
        handshake = _with_servers_measured(handshake)
    for label, messages in (("note", handshake.notes), ("warning", handshake.warnings)):
        for message in messages:
            tell(label, message)
    report = handshake.own_report
    if report is None:
        who = f"the agent {quote(budget.name)}" if budget.name else runtimes()[budget.runtime].title
        start = StartReport(handshake, who, _repository_tokens(budget), lists_all=args.all)
        report = OwnReport(start.lines(), start.as_json())
    if args.json:
        print_json(report.json)
    else:
        print(*map(printable, report.lines), sep="\n")
    return 0


def _as_if_trusted(budget: Budget) -> Handshake:
    """Return the start of a project that the user has trusted, as `budget show` counts it."""
    as_it_is = handshake_of(budget)
    if budget.name:
        return as_it_is
    selection = budget.selection._replace(runtime=budget.runtime)
    trusted = handshake_of(open_budget(selection, Workspace(assume_trust=True)))
    if (trusted.texts, trusted.unmeasured) != (as_it_is.texts, as_it_is.unmeasured):
        tell(
            "note",
            f"you have not trusted this folder in {runtimes()[budget.runtime].title}, so for now "
            f"it loads {count(as_it_is.tokens, 'token')}. The figures below apply after you trust "
            "it",
        )
    return trusted


def _with_servers_measured(handshake: Handshake) -> Handshake:
    if not find_spec("mcp"):
        raise missing_extra("mcp", "--start-servers")
    from budgetlint.enforce.server_sizes import with_servers_measured

    return with_servers_measured(handshake, Path.cwd())


def _repository_tokens(budget: Budget) -> int | None:
    """Return the figure of `budget show` and the policy, which leave out this user's own files."""
    try:
        selection = budget.selection._replace(runtime=budget.runtime)
        return handshake_of(open_budget(selection, as_cloned(Workspace(), Path.cwd()))).tokens
    except (BudgetError, OSError):  # the agent or the profile is this user's own
        return None
