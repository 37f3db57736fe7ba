"""Measure what a budget would have saved, and cut, in your agents' transcripts.

Transcripts are only read, and nothing leaves this machine. With --fit, --focus or --max, it
measures our own cut instead, as if `budget run` or `budget serve` had made every call.

A session's file brings its sub-agents with it. Under another runtime's budget, a tool gets the
limits of its counterpart: under Abbyfile, Bash is run_command and Read is read_file.

fields of --json:
  at the top   runtime, transcripts, requests, input_tokens, corrupt_lines, unknown_records,
               the figures, tools (the figures of each), caps, suggestion
  the figures  tool_results, results_cut, results_failed and bytes_failed (left whole),
               [carried_]{bytes,tokens}_{before,after}, error_lines_lost, error_lines_kept,
               last_lines_lost, largest, lost_errors, kept_errors
  largest      up to ten, each with tool, subject, path, line, bytes_before, bytes_after
  *_errors     each with tool, text, path, line
  caps         a plain cut at each size: max_bytes, results_cut, bytes_saved, carried_bytes_saved
  suggestion   null, or text, advice, commands, the figures, tools

examples:
  budget replay ~/.claude/projects --runtime claude-code --suggest
  budget replay ~/.codex/sessions --suggest
  budget replay session.jsonl -a agents/tester.md --html replay.html
  budget replay session.jsonl --focus --max 8KB --json
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from budgetlint.cli.selection import add_selection, selected_budget, selection_of
from budgetlint.cli.tool_output import add_cut_options
from budgetlint.core.budget import Budget
from budgetlint.core.console import print_json, tell, wants_colour
from budgetlint.core.errors import UnknownField, UsageError
from budgetlint.core.files import write_atomically
from budgetlint.core.wording import count
from budgetlint.runtimes.registry import ability_of, open_budget

if TYPE_CHECKING:
    from budgetlint.enforce.replay.meter import OurCut
    from budgetlint.enforce.replay.report import Trial
    from budgetlint.enforce.replay.sources import TranscriptFile
    from budgetlint.enforce.replay.tally import Replay

_LONG_WORK_BYTES = 32 * 1024**2
_PIPED_WIDTH = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="a .jsonl transcript, or a folder")
    add("--suggest", action="store_true", help="also print and measure a budget that fits the data")
    add("--json", action="store_true", help="print the figures as one object")
    add("--html", type=Path, metavar="FILE", help="also write a self-contained page with charts")
    add_cut_options(parser, default_mode=None)
    add_selection(parser)


def run(args: argparse.Namespace) -> int:
    from rich.console import Console

    from budgetlint.cli.replay_text import print_report
    from budgetlint.enforce.replay.meter import OurCut
    from budgetlint.enforce.replay.page import render_page
    from budgetlint.enforce.replay.report import Report

    _check_usage(args)
    files = _find_files(args)
    budget = _choose_budget(args, files)
    if args.suggest:
        ability_of(budget.runtime, "suggestion")
    our_cut = OurCut(args.mode or "fit", args.max_bytes) if args.mode or args.max_bytes else None
    measured = _replay(files, budget, "Replaying", our_cut)
    _print_remarks(measured)
    trial = _try_suggestion(args, files, budget, measured) if args.suggest else None
    report = Report(budget.runtime, measured, trial, our_cut)
    if args.json:
        print_json(report.to_json())
    else:
        width = None if sys.stdout.isatty() else _PIPED_WIDTH
        print_report(report, Console(width=width, force_terminal=wants_colour(sys.stdout)))
        if measured.tools and not (measured.overall.totals.results_cut or args.suggest):
            tell("note", "this budget cuts nothing here; try --suggest")
    if args.html:
        write_atomically(args.html, render_page(report).encode())
        tell("note", f"wrote {args.html}, which quotes commands, paths and lines of output")
    return 0


def _check_usage(args: argparse.Namespace) -> None:
    for path in args.paths:
        path.stat()  # a wrong path is reported before any long work
        if args.suggest and not (path.is_file() or path.is_dir()):
            raise UsageError(
                f"--suggest reads each transcript twice, so save {path} to a file first"
            )
    if args.suggest and (args.mode or args.max_bytes):
        raise UsageError(
            "--suggest is for the runtime's own cut: leave out --focus, --fit and --max"
        )
    if args.html and args.html.suffix.lower() == ".jsonl":
        raise UsageError(f"--html would write over {args.html}: give it a name such as replay.html")
    if args.html and (args.html.is_dir() or not args.html.parent.is_dir()):
        raise UsageError(f"cannot write {args.html}: --html takes a file in a folder that exists")


def _find_files(args: argparse.Namespace) -> "list[TranscriptFile]":
    from budgetlint.enforce.replay.sources import (
        compressed_transcripts,
        find_transcripts,
        formats,
        title_of,
    )

    if packed := compressed_transcripts(args.paths):
        amount = count(len(packed), "compressed file")
        tell("warning", f"cannot read {amount}, such as {packed[0]}. Unpack copies to replay them")
    files = find_transcripts(args.paths)
    if unknown := [file.path for file in files if not file.format and file.path.stat().st_size]:
        titles = " or ".join(map(title_of, formats()))
        others = f" and {count(len(unknown) - 1, 'other file')}" if unknown[1:] else ""
        tell(
            "note",
            f"found no transcript of {titles} in {unknown[0]}{others}. "
            "Only those are read: UTF-8, with one JSON record a line",
        )
    return files


def _choose_budget(args: argparse.Namespace, files: "Sequence[TranscriptFile]") -> Budget:
    """The selected budget, else the files' own, the default, or the one that knows --set."""
    from budgetlint.enforce.replay.sources import title_of

    if args.agent or args.runtime:
        return selected_budget(args)
    writers = list(dict.fromkeys(file.format for file in files if file.format))
    implied = [writers[0].runtime] if len(writers) == 1 and writers[0].implies_runtime else []
    candidates = [*implied, None]
    if args.assignments or selection_of(args).flags:
        candidates += [writer.runtime for writer in writers]
    refusals = []
    for runtime in dict.fromkeys(candidates):
        try:
            budget = selected_budget(argparse.Namespace(**vars(args) | {"runtime": runtime}))
        except (UnknownField, UsageError) as refusal:
            refusals.append(refusal)
            continue
        if len(writers) > 1:
            titles = " and ".join(sorted(map(title_of, writers)))
            tell(
                "note", f"these transcripts are from {titles}; --runtime chooses one budget for all"
            )
        return budget
    raise refusals[0]


def _replay(
    files: "Sequence[TranscriptFile]", budget: Budget, label: str, our_cut: "OurCut | None" = None
) -> "Replay":
    from budgetlint.enforce.replay.measure import replay

    size = sum(file.path.stat().st_size for file in files)
    if size < _LONG_WORK_BYTES or not sys.stderr.isatty():
        return replay(files, budget, our_cut)

    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task(label, total=size)
        return replay(files, budget, our_cut, lambda size: progress.advance(task, size))


def _print_remarks(measured: "Replay") -> None:
    skipped = measured.ledger.skipped
    if skipped.corrupt_lines:
        tell("note", f"skipped {count(skipped.corrupt_lines, 'corrupt line')}")
    if skipped.unknown_records:
        tell("note", f"skipped {count(skipped.unknown_records, 'record')} of unknown type")
    for note in measured.notes:
        tell("note", note)
    for warning in measured.warnings:
        tell("warning", warning)
    if not measured.tools:
        tell("warning", "found no tool result")


def _try_suggestion(
    args: argparse.Namespace, files: "Sequence[TranscriptFile]", budget: Budget, measured: "Replay"
) -> "Trial | None":
    from budgetlint.enforce.replay.report import Trial
    from budgetlint.enforce.replay.suggest import commands_for, suggest

    suggestion = suggest(measured, budget)
    if suggestion is None:
        tell("note", "there is no budget to suggest: no result is large enough for a lower limit")
        return None
    selection = selection_of(args)
    suggested = open_budget(
        selection._replace(runtime=budget.runtime, assignments=suggestion.assignments)
    )
    commands = commands_for(suggestion, budget, selection)
    trial = Trial(suggestion, commands, _replay(files, suggested, "Trying the suggestion"))
    for warning in trial.replay.warnings:
        tell("warning", f"under the suggestion, {warning}")
    return trial
