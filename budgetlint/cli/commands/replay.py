"""Show where your agents' input tokens went, and which settings would save some.

With no PATH, it reads this project's sessions of Claude Code, Codex, OpenCode and Gemini CLI.
Transcripts are only read, secrets in them are masked, and nothing leaves this machine.

Tool results are measured under the settings of the runtime that wrote them. --set tries another
limit, and -a or --runtime other settings. --max, --focus and --fit measure `budget run`'s cut.

fields of --json:
  at the top   runtime, transcripts, sessions, requests, input_tokens, output_tokens, input, cache,
               costliest, advice, corrupt_lines, unknown_records, the figures, tools (the figures
               of each), caps, suggestion
  input        start, tool_results, tool_inputs, thinking, messages, other; they add up to
               input_tokens
  cache        read_tokens, written_tokens, misses (each with cause, requests, tokens, cost_share)
  costliest    tools, files and subagents: up to twenty, each with name, calls, tokens
  advice       null without --suggest; else each with runtime, title, field, value,
               cost_saved_share, stress_cost_saved_share, simulated, sessions, evidence, risk,
               risk_share, command, edit
  the figures  tool_results, results_cut, results_failed and bytes_failed (left whole),
               [carried_]{bytes,tokens}_{before,after}, error_lines_lost, error_lines_kept,
               last_lines_lost, largest, lost_errors, kept_errors. A carried figure counts a
               result once for each later request that held it
  largest      up to ten, each with tool, subject, path, line, bytes_before, bytes_after
  *_errors     each with tool, text, path, line
  caps         a plain cut at each size: max_bytes, results_cut, bytes_saved, carried_bytes_saved
  suggestion   the limits on output that --suggest tried: null, or text, advice, commands, the
               figures, tools. They are worth saving only if advice lists them

examples:
  budget replay --suggest
  budget replay --all-projects --since 30d --html replay.html
  budget replay session.jsonl --set bashOutputMaxChars=8000
  budget replay ~/.codex/sessions --max 8KB --json
"""

import argparse
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from budgetlint.cli.selection import add_selection, selection_of, tell_remarks
from budgetlint.cli.tool_output import add_cut_options, project_output_options
from budgetlint.core.budget import Selection
from budgetlint.core.console import print_json, tell
from budgetlint.core.errors import UnknownField, UsageError
from budgetlint.core.files import PRIVATE, write_atomically
from budgetlint.core.walk import repository_of
from budgetlint.core.wording import count, quote
from budgetlint.enforce.hooks import hook_status
from budgetlint.enforce.runtime_choice import choose_budget
from budgetlint.runtimes.registry import open_budget, runtimes

if TYPE_CHECKING:
    from budgetlint.enforce.replay.measure import Replay
    from budgetlint.enforce.replay.sources import Source

_LONG_WORK_BYTES = 32 * 1024**2
_TRANSCRIPT_SUFFIXES = (".jsonl", ".json", ".db", ".zst", ".gz", ".xz")
_SECONDS = {"h": 3600, "d": 24 * 3600, "w": 7 * 24 * 3600}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "paths",
        nargs="*",
        type=Path,
        metavar="PATH",
        help="a transcript, or a folder of them (default: this project's sessions)",
    )
    add("--all-projects", action="store_true", help="read the sessions of all your projects")
    add(
        "--since",
        type=_point_in_time,
        default=0,
        metavar="WHEN",
        help="count only requests since a date, such as 2026-07-01, or in the last 12h, 7d or 4w",
    )
    add("--suggest", action="store_true", help="simulate other settings, and rank what they save")
    form = parser.add_mutually_exclusive_group().add_argument
    form("--json", action="store_true", help="print the figures as one object")
    form("--markdown", action="store_true", help="print the report as Markdown")
    add("--html", type=Path, metavar="FILE", help="also write the report as a private page")
    add_cut_options(parser, default_mode=None)
    add_selection(parser)


def _point_in_time(text: str) -> float:
    from budgetlint.core.transcripts import seconds_of

    if period := re.fullmatch(r"(\d{1,6}) ?([hdw])", text.strip().lower()):
        return time.time() - int(period[1]) * _SECONDS[period[2]]
    if seconds := seconds_of(text.strip()):
        return seconds
    raise argparse.ArgumentTypeError(
        f"{quote(text)} is neither a date such as 2026-07-01 nor a period such as 12h, 7d or 4w"
    )


def run(args: argparse.Namespace) -> int:
    from budgetlint.cli.replay_sections import sections
    from budgetlint.cli.report_blocks import print_blocks
    from budgetlint.enforce.replay.advice import advise
    from budgetlint.enforce.replay.limits import OurCut
    from budgetlint.enforce.replay.measure import replay
    from budgetlint.enforce.replay.meter import Plan
    from budgetlint.enforce.replay.report import Report
    from budgetlint.enforce.replay.suggest import try_limits

    _check_usage(args)
    project = repository_of(Path.cwd()) or Path.cwd()
    sources = _find_sources(args, project)
    wanted = selection_of(args)
    if not (args.paths or wanted.agent or wanted.flags):
        wanted = wanted._replace(folder=project)  # its sessions are read, so its settings count
    selections = _choose_budgets(wanted, list(dict.fromkeys(s.format.runtime for s in sources)))
    our_cut = None
    if args.mode or args.max_bytes:
        our_cut = OurCut(args.mode or "focus", args.max_bytes, project_output_options().keep_lines)
    plan = Plan(selections, our_cut, args.since, args.suggest, args.all_projects)
    with _progress("Replaying", sum(each.size for each in sources)) as advance:
        measured = replay(sources, plan, project, advance)
    if args.since and not measured.account.requests:
        raise UsageError("found no request since that time. Give --since an earlier one")
    saved = (open_budget(each._replace(assignments=())) for each in selections.values())
    for gap in dict.fromkeys(gap for each in saved for gap in hook_status(each).gaps):
        tell("warning", gap)
    writer = measured.account.by_runtime.most_common(1)[0][0]
    report = Report(selections[writer].runtime or writer, measured)
    if args.suggest:
        trial = try_limits(measured, writer)
        advice = advise(measured, trial, report.runtime, wanted.folder)
        report = report._replace(advice=advice, trial=trial)
    _print_remarks(measured)
    if args.html:  # first, since a reader such as `head` may end us while we print
        from budgetlint.cli.report_page import render_page

        page = render_page("Where the input went", sections(report))
        if args.html.is_file():
            args.html.chmod(PRIVATE)  # a file that is replaced keeps its mode
        write_atomically(args.html, page.encode(errors="replace"), PRIVATE)
    if args.json:
        print_json(report.to_json())
    else:
        print_blocks(sections(report), markdown=args.markdown, wraps=True)
    if args.html:
        tell("note", f"wrote {args.html}")
    return 0


def _check_usage(args: argparse.Namespace) -> None:
    if args.paths and args.all_projects:
        raise UsageError("give either a PATH or --all-projects")
    for path in args.paths:
        path.stat()  # a wrong path is reported before any long work
    if args.suggest and (args.mode or args.max_bytes):
        raise UsageError(
            "--suggest is for the runtime's own cut: leave out --focus, --fit and --max"
        )
    if args.html and args.html.suffix.lower() in _TRANSCRIPT_SUFFIXES:
        raise UsageError(f"--html would write over {args.html}: give it a name such as replay.html")
    if args.html and (args.html.is_dir() or not args.html.parent.is_dir()):
        raise UsageError(f"cannot write {args.html}: --html takes a file in a folder that exists")


def _find_sources(args: argparse.Namespace, project: Path) -> "list[Source]":
    from budgetlint.enforce.replay.sources import describe_formats, sessions_at, sessions_of_user

    if not args.paths:
        return sessions_of_user(None if args.all_projects else project, args.runtime, args.since)
    sources, unknown = sessions_at(args.paths)
    if unknown:
        others = f" and {count(len(unknown) - 1, 'other file')}" if unknown[1:] else ""
        tell("warning", f"skipped {unknown[0]}{others}, of unknown format. {describe_formats()}")
    return sources


def _choose_budgets(wanted: Selection, writers: Sequence[str]) -> dict[str, Selection]:
    """The budget for each runtime's sessions: its own, unless options choose one for all.

    A runtime that does not know the fields of --set goes without them, if another one does.
    """

    def opened(selection: Selection) -> Selection:
        budget = choose_budget(selection).raise_if_invalid()
        tell_remarks(budget)
        for field in runtimes()[budget.runtime].savings.simulated & budget.command_line.keys():
            tell(
                "warning",
                f"--set changes no figure for {quote(field)}, since it only replays limits on tool "
                "output. `--suggest` simulates several values of that setting",
            )
        return selection._replace(runtime=budget.runtime)

    if wanted.agent or wanted.runtime:
        return dict.fromkeys(writers, opened(wanted))
    chosen, refusals = {}, []
    for writer in writers:
        try:
            chosen[writer] = opened(wanted._replace(runtime=writer))
        except (UnknownField, UsageError) as refusal:
            refusals.append(refusal)
    if chosen:
        return {w: chosen.get(w) or opened(Selection(wanted.folder, runtime=w)) for w in writers}
    try:
        return dict.fromkeys(writers, opened(wanted))
    except (UnknownField, UsageError):
        raise refusals[0] from None


@contextmanager
def _progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Show how far long work is, if stderr is a terminal. The function adds to what is done."""
    is_shown = total >= _LONG_WORK_BYTES and sys.stderr is not None and sys.stderr.isatty()
    done, line = 0, ""

    def advance(amount: int) -> None:
        nonlocal done, line
        done += amount
        if is_shown and line != (new := f"{label}: {done / total:.0%}"):
            line = new
            print(f"\r{line}", end="", file=sys.stderr, flush=True)

    advance(0)
    try:
        yield advance
    finally:
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)


def _print_remarks(measured: "Replay") -> None:
    skipped = measured.skipped
    if skipped.corrupt_lines:
        tell("note", f"skipped {count(skipped.corrupt_lines, 'corrupt line')}")
    if skipped.unknown_records:
        tell("note", f"skipped {count(skipped.unknown_records, 'record')} of unknown type")
    if measured.results_cut_by_us:
        results = count(measured.results_cut_by_us, "tool result")
        tell("note", f"budgetlint had cut {results} already, and a transcript holds only the rest")
    for note in measured.notes:
        tell("note", note)
    for warning, place in measured.results.warnings.items():
        tell("warning", f"{warning} (first at {place})")
