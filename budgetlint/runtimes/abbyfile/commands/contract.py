"""Check that a sub-agent's reply has the agreed form.

Every required field must be there, and the other lines must number at most `summary_lines`.
-a names a Claude Code sub-agent, an Abbyfile agent, or the file emitted from one. With no agent,
only the default line cap is checked. The reply is UTF-8, of up to 8 MB.

A field is `name: value` in any letter case, also as a list item or a heading, or in bold, italics
or backticks. `none` is a value; nothing at all is not. The value goes on in lines that are
indented further or fenced, and in a list under a bare `name:`. A code fence that opens with a
field holds fields.

Blank lines do not count, nor does a heading such as `Artifacts` with the items, indented lines and
bare paths under it. Every other line is summary, a repeated field and other fenced text included.

--json prints ok, fields, missing, summary_lines, max_summary_lines, over_by and bytes.

examples:
  budget contract reply.md
  budget contract -a .claude/agents/reviewer.md --json < reply.md
"""

import argparse
import os
import sys
from pathlib import Path

from budgetlint.core.budget import Budget
from budgetlint.core.command import OpenBudget
from budgetlint.core.config.document import unreadable
from budgetlint.core.console import open_input, print_json, tell
from budgetlint.core.contract import (
    Contract,
    Verdict,
    check_reply,
    read_contract,
)
from budgetlint.core.errors import BudgetError, UsageError
from budgetlint.core.syntax.source import MAX_BYTES, Source
from budgetlint.core.wording import count, quote
from budgetlint.core.workspace import Workspace, absolute
from budgetlint.runtimes.abbyfile.frontmatter.delimiters import looks_like_agent
from budgetlint.runtimes.abbyfile.subagent import marked_version
from budgetlint.runtimes.registry import ability_of

BUDGET_OPTIONS = ("agent", "set")
_NO_CAP = sys.maxsize


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="-", metavar="REPLY_FILE", help="default: stdin")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace, open_budget: OpenBudget) -> int:
    contract = _emitted_contract(args) or _agent_contract(open_budget())
    verdict = check_reply(_read_reply(args.file), contract)
    if args.json:
        print_json(_as_json(verdict))
    else:
        for problem in verdict.problems:
            print(problem)
        lines = count(verdict.summary_lines, "summary line")
        if contract.summary_lines != _NO_CAP:
            lines = f"{verdict.summary_lines:,} of {count(contract.summary_lines, 'summary line')}"
        print(
            f"{'broken' if verdict.problems else 'kept'}: "
            f"{len(verdict.values)} of {count(len(contract.fields), 'field')}, "
            f"{lines}, {count(verdict.size, 'byte')}"
        )
    return int(bool(verdict.problems))


def _emitted_contract(args: argparse.Namespace) -> Contract | None:
    if not (args.agent and os.path.isfile(args.agent)):
        return None
    text = _text_of(Workspace().read(absolute(args.agent)))
    if marked_version(text) is None and looks_like_agent(text):
        return None
    contract = read_contract(text)
    if contract is None:
        raise UsageError(
            f"{quote(args.agent)} has no Return Protocol, and no `return_contract`. Add one, or "
            "use -a to name the agent's source file or the file that `budget subagent` wrote"
        )
    if args.assignments:
        raise UsageError(
            f"--set cannot change {quote(args.agent)}. Use -a to name the agent's source file"
        )
    return contract


def _agent_contract(budget: Budget) -> Contract:
    contract: Contract = ability_of(budget.runtime, "contract")(budget)
    if not budget.name:
        tell("warning", "there is no agent here, so no field is required. Name one with -a")
    return contract


def _read_reply(name: str) -> str:
    with open_input(name) as stream:
        path = Path("<stdin>" if name == "-" else name)
        return _text_of(Source.from_bytes(path, stream.read(MAX_BYTES + 1)))


def _text_of(source: Source) -> str:
    if fault := unreadable(source):
        raise BudgetError(str(fault))
    return source.text


def _as_json(verdict: Verdict) -> dict[str, object]:
    cap = verdict.contract.summary_lines
    return {
        "ok": not verdict.problems,
        "fields": verdict.values,
        "missing": verdict.missing,
        "summary_lines": verdict.summary_lines,
        "max_summary_lines": None if cap == _NO_CAP else cap,
        "over_by": verdict.over_by,
        "bytes": verdict.size,
    }
