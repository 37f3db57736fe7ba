"""Write a new agent, or convert a Claude Code sub-agent.

The agent is listed in the nearest manifest, which is created for a project's first agent. No file
is overwritten, and the original of a conversion stays as it is.

examples:
  budget init reviewer
  budget init .claude/agents/debugger.md
"""

import argparse
import os
from pathlib import Path

from budgetlint.core.command import OpenBudget
from budgetlint.core.config.schema import load_schema
from budgetlint.core.config.values import parse_argument
from budgetlint.core.console import tell
from budgetlint.core.errors import BudgetError, UsageError
from budgetlint.core.files import change_file
from budgetlint.core.syntax.source import Source, display_path
from budgetlint.core.wording import printable, quote
from budgetlint.core.workspace import Workspace, absolute
from budgetlint.runtimes.abbyfile.project import manifest_path, place_for, subagent_file
from budgetlint.runtimes.abbyfile.starter import converted, new_agent

BUDGET_OPTIONS = ()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("origin", metavar="NAME|FILE", help="the new agent's name, or a sub-agent to convert")
    add("-o", "--output", type=Path, metavar="FILE", help="default: agents/NAME.md")


def run(args: argparse.Namespace, open_budget: OpenBudget) -> int:
    if args.output and args.output.suffix.lower() != ".md":
        raise UsageError(f"-o takes the name of a .md file, not {quote(str(args.output))}")
    workspace, original = Workspace(), absolute(args.origin)
    if not original.suffix and os.path.basename(args.origin) == args.origin:
        parse_argument("name", load_schema("agent").leaves["name"], args.origin)
        starter = new_agent(args.origin)
    elif workspace.is_file(original):
        starter = converted(workspace.read(original))
    else:
        raise UsageError(
            f"{quote(args.origin)} is not a file. To create a new agent, give only a name"
        )
    target, manifest = _write(starter.name, starter.text, args.output)
    listed = f", and listed it in {display_path(manifest.path)}" if manifest else ""
    print(printable(f"wrote {display_path(target)}{listed}"), flush=True)
    for warning in starter.warnings:
        tell("warning", warning)
    root = manifest.path.parent if manifest else Path.cwd()
    if original == subagent_file(root, starter.name):
        tell("note", f"delete {display_path(original)}, so that `budget subagent` can write it")
    return 0


def _write(name: str, text: str, output: Path | None) -> tuple[Path, Source | None]:
    """Write the agent under the manifest's lock, and give its path and the new manifest."""
    placed: list[tuple[Path, Source | None]] = []

    def only_if_new(existing: Source | None) -> str:
        if existing:
            raise BudgetError(f"{display_path(existing.path)} exists. Choose another file with -o")
        return text

    def with_entry(_: Source | None) -> str | None:
        target, manifest = place_for(name, output, Path.cwd(), Workspace())
        change_file(target, only_if_new)
        placed.append((target, manifest))
        return manifest.text if manifest else None

    change_file(manifest_path(Path.cwd(), Workspace()), with_entry)
    return placed[0]
