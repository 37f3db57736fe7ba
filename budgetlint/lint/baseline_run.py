"""What a whole run does with its baselines: follow moved files, find stale entries, and write."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from budgetlint.core.errors import UsageError
from budgetlint.core.syntax.source import relative_path
from budgetlint.core.workspace import absolute
from budgetlint.lint.baseline import BaselineEntry
from budgetlint.lint.baseline_file import read_baseline, write_baseline
from budgetlint.lint.file_checker import FileChecker


def settle_baselines(checker: FileChecker, roots: Sequence[Path]) -> None:
    """Finish the report once every file is checked. Entries of other files and rules are kept."""
    report, request = checker.report, checker.request
    checked, given = set(report.checked), set(roots)
    moved: set[BaselineEntry] = set()

    def is_given(path: Path) -> bool:
        return not given.isdisjoint((path, *path.parents))

    def is_selected(rule: str) -> bool:
        return rule not in request.ignore and (not request.select or rule in request.select)

    def was_checked(entry: BaselineEntry) -> bool:
        is_seen = entry in moved or relative_path(entry.path) in checked or is_given(entry.path)
        return is_seen and is_selected(entry.rule)

    def write(path: Path, entries: list[BaselineEntry]) -> None:
        is_whole = is_given(path.parent) and not (request.select or request.ignore)
        write_baseline(path, entries, lambda entry: not was_checked(entry), is_whole=is_whole)

    recorded: Counter[BaselineEntry] = Counter()
    for path in sorted(report.baselines):
        moved.update(_follow_moves(checker, path))
        recorded.update(filter(was_checked, read_baseline(path, checker.linter.workspace).entries))
    if report.failures:
        return
    report.stale_entries = list((recorded - report.used_entries).elements())
    if request.write_baseline:
        write(request.write_baseline, list(report.new_entries.values()))
    if request.prunes:
        if not report.baselines:
            raise UsageError("there is no baseline to prune. Name it: `--prune-baseline FILE`")
        for path in sorted(report.baselines):
            kept = (entry for (file, _), entry in report.renewed_entries.items() if file == path)
            write(path, [entry for entry in kept if is_selected(entry.rule)])
        report.pruned, report.stale_entries = len(report.stale_entries), []
        report.newer_than_baseline.clear()


def _follow_moves(checker: FileChecker, path: Path) -> list[BaselineEntry]:
    """Accept the findings that this baseline records under a former path. Return those entries."""
    report, linter = checker.report, checker.linter
    new = [
        each
        for each in report.diagnostics
        if each in report.new_entries and linter.baseline_for(absolute(each.path)) == path
    ]
    found = [report.new_entries[each] for each in new]
    matches = read_baseline(path, linter.workspace).matches_after_moves(found, linter.workspace)
    accepted, used = set(), []
    for diagnostic, match in zip(new, matches, strict=True):
        if match and match.recorded:
            place = diagnostic.path, diagnostic.line, f"{diagnostic.column} {diagnostic.message}"
            report.renewed_entries[path, place] = match.renewed
            used.append(match.recorded)
            if not match.has_grown:
                accepted.add(diagnostic)
                report.baselined.add(place)
    report.used_entries.update(used)
    report.diagnostics = [each for each in report.diagnostics if each not in accepted]
    return used
