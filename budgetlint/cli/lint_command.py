"""Check the context budgets of AI agents.

examples:
  budgetlint                          check every budget below this folder
  budgetlint --init                   set up the check for this repository
  budgetlint --fix agents/            apply every safe fix
  budgetlint --write-baseline b.json  accept today's findings, and fail only on new ones
  budgetlint a.md --overrides c.yaml  check an agent together with a config.yaml
  budgetlint --explain unknown-key    show why a rule exists

--format json prints an array of findings, info included. Each has rule, severity, message, path
(relative to the working folder), a region (line, column, end_line, end_column) and fix: null, or
a title, an applicability (safe or unsafe) and edits that each have a region and its new text.
Lines and columns start at 1, columns count code points, and the end is exclusive.

exit codes: 0 fine, 1 errors found, 2 wrong usage or a path that cannot be read
"""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from budgetlint.cli.parser import Parser, completes
from budgetlint.core import cache
from budgetlint.core.console import open_input, tell, wants_colour
from budgetlint.core.errors import UsageError
from budgetlint.core.inputs import Inputs
from budgetlint.core.syntax.source import MAX_BYTES, Source
from budgetlint.core.wording import count, printable
from budgetlint.core.workspace import absolute
from budgetlint.lint import text_report
from budgetlint.lint.file_checker import UNNAMED_INPUT, Request
from budgetlint.lint.report import Report
from budgetlint.lint.runner import check_paths, check_source, read_named
from budgetlint.runtimes.registry import kinds

FORMATS = ("text", "concise", "json", "github", "sarif", "gitlab", "junit")
_FOR_PEOPLE = ("text", "concise")
_MOST_STALE_NAMED = 20


def build_parser() -> Parser:
    parser = Parser(prog="budgetlint", description=__doc__)
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="files and folders (default: .); - is stdin")
    add("--format", choices=FORMATS, default="text", help="the format of the report")
    fixing = parser.add_mutually_exclusive_group()
    fixing.add_argument(
        "--fix", action="store_true", help="apply the safe fixes, and report the rest"
    )
    fixing.add_argument("--diff", action="store_true", help="print the fixes, and change nothing")
    fixing.add_argument(
        "--init",
        action="store_true",
        help="write options that limit the start-up tokens to their current number, and a baseline "
        "if needed",
    )
    fixing.add_argument(
        "--write-baseline",
        type=Path,
        metavar="FILE",
        help="record the current findings in this file",
    )
    fixing.add_argument(
        "--prune-baseline",
        nargs="?",
        const="",
        metavar="FILE",
        help="remove the baseline's entries that are no longer found, and add no new ones",
    )
    add(
        "--unsafe-fixes",
        action="store_true",
        help="with --fix or --diff: include the fixes that can change what an agent is allowed to "
        "do",
    )
    add(
        "--baseline",
        type=Path,
        metavar="FILE",
        help="report only the findings that are not in this baseline",
    )
    add("--statistics", action="store_true", help="count the findings of each rule")
    add("--strict", action="store_true", help="fail on warnings too")
    add("--verbose", action="store_true", help="show info findings in text output")
    add("--quiet", action="store_true", help="do not mention files that are not checked")
    for flag, meaning in (
        ("--select", "report only these"),
        ("--ignore", "do not report these rules"),
    ):
        option = add(flag, action="append", default=[], metavar="RULES", help=f"{meaning}: a,b")
        completes(option, _rule_names)
    kind_names = list(dict.fromkeys(kind.name for kind in kinds()))
    add(
        "--kind",
        choices=kind_names,
        metavar="KIND",
        help="check the named files as this kind; in a folder, check the files that look like this "
        f"kind. One of: {', '.join(kind_names)}",
    )
    add("--stdin-filename", metavar="NAME", help="check stdin as if it were this file")
    add("--overrides", type=Path, metavar="FILE", help="check agents together with a config.yaml")
    completes(add("--explain", metavar="RULE", help="describe a rule, with examples"), _rule_names)
    add("--no-cache", action="store_true", help="neither read nor write the cache of results")
    add("--list-rules", action="store_true", help="name every rule")
    parser.add_version()
    return parser


def run(cache_key: object) -> int:
    """Run the command, and keep its output under this key if a repeat would print the same."""
    parser = build_parser()
    parser.offer_completion()
    args = parser.parse_intermixed_args(list(map(_as_path_if_file, sys.argv[1:])))
    if args.explain is not None or args.list_rules:
        return _describe_rules(args.explain)
    if args.init:
        return _init(args.paths)
    request, out = _request(args), sys.stdout
    inputs = None
    if args.stdin_filename or "-" in args.paths:
        report, fixed = _check_stdin(args, request)
        if args.fix:
            sys.stdout.buffer.write(fixed)
            out = sys.stderr
    else:
        changes_files = request.fixing != "no" or request.write_baseline or request.prunes
        if not (args.no_cache or changes_files or args.overrides):
            inputs = Inputs()
        report = check_paths(map(Path, args.paths or ["."]), request, parallel=True, inputs=inputs)
    notices = list(_notices(report, args))
    for notice in notices:
        tell(*notice)
    if args.write_baseline:
        return _confirm_baseline(report, args.write_baseline)
    text = "" if args.diff else _render(report, args, colour=wants_colour(out))
    out.write(text)
    if args.diff:
        _print_diffs(report)
    failing = ("error", "warning") if args.strict else ("error",)
    failed = report.diffs or any(found.severity in failing for found in report.diagnostics)
    exit_code = UsageError.exit_code if report.failures else int(bool(failed))
    if inputs and args.format in (*_FOR_PEOPLE, "json"):  # the others look up the repository
        cache.store(cache_key, (notices, text, exit_code), inputs)
    return exit_code


def _init(paths: list[str]) -> int:
    from budgetlint.lint.init import set_up

    folder, *others = map(absolute, paths or ["."])
    if others or not folder.is_dir():
        raise UsageError("--init takes one folder, or none for this one")
    print(set_up(folder), end="")
    return 0


def _as_path_if_file(word: str) -> str:
    """A file such as `-x.md` is no flag. pre-commit passes names with no `--` before them."""
    return f"./{word}" if word.startswith("-") and "." in word and os.path.isfile(word) else word


def _request(args: argparse.Namespace) -> Request:
    if args.statistics and args.format not in (*_FOR_PEOPLE, "json"):
        raise UsageError(f"--statistics has no {args.format} form. Choose text or json")
    baseline = args.prune_baseline or args.baseline
    return Request(
        select=_rules(args.select),
        ignore=_rules(args.ignore),
        kind=args.kind,
        overrides=args.overrides and read_named(absolute(args.overrides)),
        fixing="write" if args.fix else "diff" if args.diff else "no",
        unsafe_fixes=args.unsafe_fixes,
        baseline=absolute(baseline) if baseline else None,
        prunes=args.prune_baseline is not None,
        write_baseline=args.write_baseline and absolute(args.write_baseline),
    )


def _notices(report: Report, args: argparse.Namespace) -> Iterator[tuple[str, str]]:
    for failure in report.failures:
        yield "error", failure
    for notice in () if args.quiet else report.passed_over:
        yield "warning", notice
    for note in () if args.quiet else report.notes:
        yield "note", note
    for entry in report.stale_entries[:_MOST_STALE_NAMED]:
        yield "warning", f"stale baseline entry: {entry} is no longer found"
    if report.stale_entries:
        yield ("note", "`--prune-baseline` drops stale entries")
    if newer := len(report.newer_than_baseline):
        yield (
            "note",
            f"the baseline is from an older release, so it also hides {count(newer, 'finding')} "
            "that the release did not report. `--prune-baseline` upgrades it and records them",
        )
    has_news = report.checked or report.failures or report.passed_over or report.notes
    if not has_news and sys.stderr.isatty():
        yield (
            "note",
            "`budget init` creates an Abbyfile agent, or converts a Claude Code sub-agent to one",
        )


def _confirm_baseline(report: Report, path: Path) -> int:
    if report.failures:
        raise UsageError(f"{path} was not written, since not every file could be checked")
    recorded = count(len(report.new_entries), "finding")
    print(f"{text_report.checked_files(report)}: recorded {recorded} in {printable(str(path))}.")
    return 0


def _check_stdin(args: argparse.Namespace, request: Request) -> tuple[Report, bytes]:
    if set(args.paths) - {"-"}:
        raise UsageError("give either paths or standard input, not both")
    with open_input("-") as stream:
        data = stream.read(-1 if args.fix else MAX_BYTES + 1)
    source = Source.from_bytes(absolute(args.stdin_filename or UNNAMED_INPUT), data)
    report, fixed = check_source(source, request)
    return report, data if fixed is source else fixed.text.encode()


def _render(report: Report, args: argparse.Namespace, *, colour: bool) -> str:
    if args.format not in _FOR_PEOPLE:
        return _render_for_programs(report, args)
    shown = [found for found in report.diagnostics if args.verbose or found.severity != "info"]
    if args.statistics:
        return text_report.statistics_text(shown, report)
    render = text_report.full_text if args.format == "text" else text_report.concise_text
    return render(shown, report, colour=colour)


def _render_for_programs(report: Report, args: argparse.Namespace) -> str:
    import json

    from budgetlint.lint import data_reports

    found = report.diagnostics
    match args.format:
        case "json" if args.statistics:
            return json.dumps(text_report.statistics(found), indent=2) + "\n"
        case "json":
            return data_reports.json_report(found)
        case "github":
            return data_reports.github_report(found)
        case "gitlab":
            return data_reports.gitlab_report(found)
        case "junit":
            return data_reports.junit_report(found, report)
    from budgetlint.lint.sarif import sarif_report

    return sarif_report(found, report)


def _print_diffs(report: Report) -> None:
    patch = "".join(report.diffs)
    if sys.stdout.isatty():
        patch = "\n".join(printable(line.rstrip("\r")) for line in patch.split("\n"))
    sys.stdout.buffer.write(patch.encode(errors="surrogateescape"))
    sys.stdout.flush()
    for name in report.masked_diffs:
        tell(
            "note",
            f"the patch of {name} hides text that may be secret, so it cannot be applied. Use "
            "--fix instead",
        )
    remaining = sum(found.severity != "info" for found in report.diagnostics)
    fixed = f"Would fix {count(report.fixes, 'finding')} in {count(len(report.diffs), 'file')}"
    unsafe = sum(bool(found.fix) and not found.has_safe_fix for found in report.diagnostics)
    hint = f" ({unsafe} fixable with --unsafe-fixes)" if unsafe else ""
    print(f"{fixed}; {remaining} would remain{hint}.", file=sys.stderr)


def _rules(lists: list[str]) -> list[str]:
    names = [name for listed in lists for name in listed.replace(",", " ").lower().split()]
    if names:
        from budgetlint.lint.catalogue import known_rules

        known_rules(names)
    return names


def _rule_names() -> list[str]:
    from budgetlint.lint.catalogue import all_rules

    return list(all_rules())


def _describe_rules(name: str | None) -> int:
    from budgetlint.lint.catalogue import all_rules, no_such_rule
    from budgetlint.lint.explain import explain

    if name is not None:
        if name.lower() not in all_rules():
            raise UsageError(". ".join(no_such_rule(name.lower())))
        print(explain(all_rules()[name.lower()]), end="")
        return 0
    width = max(map(len, all_rules()))
    for rule in all_rules().values():
        print(f"{rule.name:{width}}  {rule.severity:7}  {rule.summary}")
    return 0
