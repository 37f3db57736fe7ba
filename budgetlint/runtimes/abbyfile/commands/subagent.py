"""Write the agent's Claude Code sub-agent file.

The file is the one that `abby build --subagent` emits. One that lacks Abbyfile's closing marker
is never overwritten, and one that was edited by hand only with --force. config.yaml and
override.md change nothing in it. Plugin packaging is left to Abbyfile.

examples:
  budget subagent -a reviewer.md
  budget subagent --agent-version 1.2.0 -o build/reviewer.md
  budget subagent --check
"""

import argparse
import os
import sys
from pathlib import Path

from budgetlint.core.command import OpenBudget
from budgetlint.core.console import tell
from budgetlint.core.errors import BudgetError, UsageError
from budgetlint.core.files import change_file
from budgetlint.core.syntax.diffs import unified_diff
from budgetlint.core.syntax.source import BOM, Source, relative_path
from budgetlint.core.wording import printable, quote
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.abbyfile.budget import contract_of, require_abbyfile
from budgetlint.runtimes.abbyfile.files.manifest import FIRST_VERSION
from budgetlint.runtimes.abbyfile.hand_edits import is_unedited, remember
from budgetlint.runtimes.abbyfile.project import subagent_file
from budgetlint.runtimes.abbyfile.subagent import marked_version, render

BUDGET_OPTIONS = ("agent", "set")
_NATIVE_TOOLS = (
    "the agent's limits apply to Claude Code's own tools only after `budget hook install`"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--agent-version",
        metavar="V",
        help="the version to write (default: the one in the manifest, or else in the existing "
        f"file, or else {FIRST_VERSION})",
    )
    add(
        "-o",
        "--output",
        metavar="FILE",
        help="default: .claude/agents/NAME.md, beside the manifest if there is one; - is stdout",
    )
    add(
        "--check",
        action="store_true",
        help="write nothing; if the file is out of date, print a diff and fail",
    )
    add("--force", action="store_true", help="overwrite a generated file that was edited by hand")


def run(args: argparse.Namespace, open_budget: OpenBudget) -> int:
    budget = require_abbyfile(open_budget())
    if not budget.state.agent or budget.name is None:
        raise UsageError("a sub-agent is made from an agent's file. Name one with -a")
    if args.check and args.output == "-":
        raise UsageError("--check needs a file to compare with, not `-o -`")
    if args.output and (args.output.endswith(("/", os.sep)) or os.path.isdir(args.output)):
        file = os.path.join(args.output, f"{budget.name}.md")
        raise UsageError(f"-o takes a file, not a folder: write {quote(file)}")
    root = budget.state.listing.manifest.source.path.parent if budget.state.listing else Path.cwd()
    target = Path(args.output or subagent_file(root, budget.name))
    existing = None if args.output == "-" else Workspace().read_if_present(target)
    if existing:
        _require_generated(existing, budget.state.agent.source.path)
    version = (
        args.agent_version
        or (budget.state.listing and budget.state.listing.version)
        or (existing and marked_version(existing.text))
        or FIRST_VERSION
    )
    text = render(budget.state.agent, budget.name, contract_of(budget).summary_lines, version)
    if version.startswith("v") or " " in version:
        tell("warning", f"the marker reads `v{version}`; write the version like {FIRST_VERSION}")
    if not budget.state.agent.description:
        tell("warning", "Claude Code skips a sub-agent that has no `description`; add one")

    place = relative_path(target)
    if args.output == "-":
        sys.stdout.buffer.write(text.encode())
    elif existing and existing.text == text and existing.undecodable_at is None:
        print(printable(f"{place} is up to date"))
        if not args.check:
            remember(target, text)
    elif args.check:
        raise _stale(existing, text, place)
    else:
        _write(target, text, budget.state.agent.source, force=args.force)
        print(printable(f"wrote {place}"), flush=True)
        tell("note", _NATIVE_TOOLS)
    return 0


def _write(target: Path, text: str, agent_file: Source, *, force: bool) -> None:
    def replaced(existing: Source | None) -> str:
        if existing:
            _require_generated(existing, agent_file.path)
        if existing and not force and not is_unedited(existing, agent_file):
            place = relative_path(target)
            _print_diff(existing, text, place)
            raise BudgetError(
                f"{place} may have been edited by hand, so it was left as it is. Move your edits "
                f"to {relative_path(agent_file.path)}, then add --force to overwrite it"
            )
        return text

    change_file(target, replaced, generated=True)
    remember(target, text)


def _print_diff(existing: Source, text: str, place: str) -> None:
    for line in unified_diff(existing.text, text, place).split("\n")[:-1]:
        print(printable(line), flush=True)


def _require_generated(existing: Source, source: Path) -> None:
    if existing.path.samefile(source):
        cause = "is the agent's own source. Move it"
    elif existing.is_binary:
        cause = "is not UTF-8 text, so it may not be a generated file. Delete it"
    elif marked_version(existing.text) is None:
        cause = "does not end in the `<!-- abbyfile: ... -->` marker of a generated file. Delete it"
    else:
        return
    raise BudgetError(f"{relative_path(existing.path)} {cause}, or choose another file with -o")


def _stale(existing: Source | None, text: str, place: str) -> BudgetError:
    remedy = "Run the same command without --check"
    if not existing:
        return BudgetError(f"{place} does not exist. {remedy}")
    if existing.undecodable_at is not None or existing.text.startswith(BOM):
        return BudgetError(f"{place} is not UTF-8 without a byte order mark. {remedy}")
    if existing.text.replace("\r\n", "\n") == text.replace("\r\n", "\n"):
        keep = "and keep both files at `eol=lf` in .gitattributes"
        return BudgetError(f"{place} differs only in its line endings. {remedy}, {keep}")
    _print_diff(existing, text, place)
    return BudgetError(f"{place} is stale. {remedy}")
