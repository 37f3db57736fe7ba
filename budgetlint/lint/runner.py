"""Checks many files, on every core when there are enough of them."""

import os
import stat
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from budgetlint.core import cache
from budgetlint.core.inputs import Inputs, file_kind
from budgetlint.core.syntax.source import Source, relative_path
from budgetlint.core.walk import walk
from budgetlint.core.workers import in_processes, usable_cores
from budgetlint.core.workspace import Workspace, absolute
from budgetlint.lint.file_checker import CleanFiles, FileChecker, FoundBy, Request
from budgetlint.lint.report import Report
from budgetlint.lint.startup import marker_in
from budgetlint.lint.unchecked import notes_on_unchecked

_FILES_PER_TASK = 100
_SECONDS_WORTH_WORKERS = 0.8

_Task = Sequence[tuple[str, FoundBy]]


class _Part(NamedTuple):
    """What a worker hands back for one task."""

    report: Report
    clean: CleanFiles
    walked: Inputs
    shared: Inputs


def check_paths(
    paths: Iterable[Path],
    request: Request,
    *,
    parallel: bool = False,
    inputs: Inputs | None = None,
    workspace: Workspace | None = None,
) -> Report:
    """Check files and folders. With `inputs` the cache is used, and all that is read is recorded.

    A clean file is skipped while it is unchanged, and so is everything else that any check read.
    A `workspace` may hold unsaved texts, which other processes would not see.
    """
    roots = list(map(absolute, paths))
    if request.fixing == "write":
        given = [*roots, request.overrides.path] if request.overrides else roots
        request = request._replace(fixable_paths=list(_real_paths(given)))
    checker = FileChecker(request, workspace)
    shared, key = checker.linter.workspace.inputs, ("clean files", roots, request)
    known: CleanFiles = (inputs and cache.load(key, shared)) or {}
    files = [
        (path, found_by)
        for path, found_by in _files(roots, checker)
        if not (found_by == "walk" and checker.skip_if_clean(path, known))
    ]
    _check_files(files, checker, parallel=parallel and not workspace)
    report = _finish(checker, roots)
    report.notes += () if request.kind else notes_on_unchecked(checker)
    if inputs:
        for part in (shared, checker.walked):
            # The stamps of the walked folders already show which entries are missing in them.
            answers = {name: each for name, each in part.answers.items() if name != "are_missing"}
            inputs.add(answers, is_reliable=part.is_reliable and not report.failures)
        if inputs.is_reliable and checker.clean != known:
            cache.store(key, checker.clean, shared)
    return report


def _real_paths(given: Sequence[Path]) -> Iterator[Path]:
    """Where the given paths really are. A file that a link takes out of the project is left out.

    Tools such as pre-commit name every file, so naming a link is no consent to change its target.
    """
    here = Path.cwd()
    for path in given:
        real = Path(os.path.realpath(path))
        is_plain = not path.is_relative_to(here) and not path.is_symlink()
        if real.is_relative_to(here) or is_plain or path.is_dir():
            yield real


def _check_files(files: _Task, checker: FileChecker, *, parallel: bool) -> None:
    seconds: list[float] = []
    for at in range(0, len(files), _FILES_PER_TASK):
        if parallel and _pays_for_workers(seconds, len(files) - at):
            _check_in_processes(files[at:], checker)
            break
        started, modules = time.process_time(), len(sys.modules)
        for path, found_by in files[at : at + _FILES_PER_TASK]:
            checker.check_file(path, found_by)
        if len(sys.modules) == modules:  # an import would make the pace look slow
            seconds.append(time.process_time() - started)


def check_source(source: Source, request: Request) -> tuple[Report, Source]:
    """For text that is not on disk. Also gives the text after any fixes."""
    checker = FileChecker(request, Workspace({source.path: source.text}))
    fixed = checker.check_text(source)
    return _finish(checker, []), fixed


def read_named(path: Path) -> Source:
    """A file that the user names. Unlike one that a walk finds, it may be a pipe."""
    workspace = Workspace()
    workspace.admit_pipe(path)
    return workspace.read(path)


def _files(roots: Sequence[Path], checker: FileChecker) -> list[tuple[str, FoundBy]]:
    """The files to read."""
    linter, report = checker.linter, checker.report
    files: dict[str, FoundBy] = {}

    def enters(folder: str) -> bool:
        return not linter.excludes(folder, is_folder=True)

    for root in dict.fromkeys(roots):
        try:
            mode = checker.walked.ask(file_kind, str(root)) or root.stat().st_mode
            if stat.S_ISFIFO(mode):
                checker.walked.is_reliable = False
                checker.check_pipe(read_named(root))
            elif not stat.S_ISDIR(mode):
                files[str(root)] = "user"
        except OSError as error:
            report.fail(error)
            continue
        if stat.S_ISDIR(mode):
            checker.note_baseline(root / "any")  # its entries are stale if every file is gone
            in_projects = {str(root / "any")}
            for file in walk(root, report.fail, enters, checker.walked, linter.workspace.listings):
                if marker := marker_in(file):
                    in_projects.add(marker)
                found = [file]
                # A walk enters no link, but a runtime finds its settings through `.claude -> x`.
                if marker == file and linter.workspace.is_folder(Path(file)):
                    found = list(walk(Path(file), report.fail, lambda _: False, checker.walked))
                for each in found:
                    if linter.discovery.may_be_ours(each, linter.workspace):
                        files.setdefault(each, "walk")
            # A runtime also loads what a walk skips, such as files behind a link to a folder.
            for path in sorted(in_projects):
                for shown in linter.files_with_start_findings(Path(path), thorough=False):
                    if shown.is_relative_to(root) and files.get(str(shown)) != "user":
                        files[str(shown)] = "runtime"
    return list(files.items())


def _pays_for_workers(seconds: Sequence[float], files_left: int) -> bool:
    """Whether the files left are worth starting processes for, by the pace so far."""
    pace = sum(seconds) / len(seconds) / _FILES_PER_TASK if seconds else 0
    return pace * files_left > _SECONDS_WORTH_WORKERS and usable_cores() > 1


def _check_in_processes(files: _Task, checker: FileChecker) -> None:
    shared = checker.linter.workspace.inputs
    tasks = [files[at : at + _FILES_PER_TASK] for at in range(0, len(files), _FILES_PER_TASK)]
    for part in in_processes(
        partial(_worker, checker.request), tasks, min(usable_cores(), len(tasks))
    ):
        checker.report.add(part.report)
        checker.clean |= part.clean
        checker.walked.add(part.walked.answers, is_reliable=part.walked.is_reliable)
        shared.add(part.shared.answers, is_reliable=part.shared.is_reliable)


def _worker(request: Request) -> Callable[[_Task], _Part]:
    checker = FileChecker(request)
    shared = checker.linter.workspace.inputs

    def check(files: _Task) -> _Part:
        checker.report, checker.clean = Report(), {}
        for path, found_by in files:
            checker.check_file(path, found_by)
        shared.watch_code()
        return _Part(checker.report, checker.clean, checker.walked.take(), shared.take())

    return check


def _finish(checker: FileChecker, roots: Sequence[Path]) -> Report:
    report, request = checker.report, checker.request
    if (config := request.overrides) and relative_path(config.path) not in report.checked:
        if config.path.is_file():
            checker.check_file(str(config.path), "user")
        else:
            checker.check_pipe(config)
    # Several agents can find the same fault in one config.yaml.
    unique = dict.fromkeys(report.diagnostics)
    report.diagnostics = sorted(unique, key=lambda found: (found.path, found.line, found.column))
    # The order must not depend on which files the cache let us skip.
    report.checked.sort()
    report.by_runtime = Counter(dict(sorted(report.by_runtime.items())))
    report.failures = list(dict.fromkeys(report.failures))
    if request.write_baseline or request.prunes or report.baselines:
        from budgetlint.lint.baseline_run import settle_baselines

        settle_baselines(checker, roots)
    return report
