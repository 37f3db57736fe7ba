"""Checks or fixes one file at a time, and adds the outcome to a report."""

import os
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Literal, NamedTuple

from budgetlint.core.errors import BudgetError
from budgetlint.core.file_type import FileType
from budgetlint.core.files import change_file
from budgetlint.core.findings import Edit, Finding
from budgetlint.core.inputs import Inputs, stamp
from budgetlint.core.syntax.source import Source, relative_path
from budgetlint.core.workspace import Workspace, absolute, read_file
from budgetlint.lint.linter import Linter, Review, kind_named
from budgetlint.lint.report import Place, Report
from budgetlint.runtimes.registry import kinds, kinds_of

Fixing = Literal["no", "write", "diff"]

FoundBy = Literal["user", "walk", "runtime"]
"""Who chose a file: the user named it, a walk met it, or it shows a finding about a start."""

CleanFiles = dict[str, tuple[object, list[str]]]
"""The walked files that have no fault: each with its stamp, and the runtimes that read it."""

UNNAMED_INPUT = "stdin.md"
"""The name under which a text with none is recognised."""
_CONTEXT_LINES = (3, 2, 1)


class Request(NamedTuple):
    """What the command line asks for. Its paths are absolute."""

    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    kind: str | None = None
    overrides: Source | None = None
    fixing: Fixing = "no"
    unsafe_fixes: bool = False
    baseline: Path | None = None
    write_baseline: Path | None = None
    prunes: bool = False
    fixable_paths: Sequence[Path] = ()
    """The real files and folders in which fixes may be saved. `check_paths` fills it in."""


class FileChecker:
    def __init__(self, request: Request, workspace: Workspace | None = None) -> None:
        self.request = request
        self.report = Report()
        self._fixable_paths = set(request.fixable_paths)
        self.walked = Inputs()
        """What every run reads anew: the walk, and the starts. The workspace records the rest."""
        self.clean: CleanFiles = {}
        self._read_walked = partial(read_file, inputs=self.walked)
        self.linter = Linter(
            workspace,
            select=request.select,
            ignore=request.ignore,
            kind=kind_named(request.kind) if request.kind else None,
            overrides=request.overrides,
            baseline=False if request.write_baseline else request.baseline,
        )
        if workspace is None:
            self.linter.start_workspace = Workspace(inputs=self.walked)
            self.linter.start_workspace.listings = self.linter.workspace.listings

    def check_file(self, path: str, found_by: FoundBy) -> None:
        linter, named = self.linter, found_by == "user"
        linter.expects_start_findings = found_by != "walk"
        try:
            if found_by == "walk":
                source = linter.discovery.read(path, linter.workspace, self._read_walked)
            else:
                source = linter.read_named(path)
            kind = source and linter.kind_of(source, named=named, is_loaded=found_by == "runtime")
            if not source or not kind:
                if named:
                    self._pass_over(Path(path))
                self._note_clean(path, [])
            elif self.request.fixing == "write":
                self._fix_on_disk(source, kind)
            else:
                self._check(source, kind)
        except OSError as error:
            # A walk meets dangling links, sockets and the like. One that a manifest lists is
            # reported with the manifest.
            if (named or os.path.isfile(path)) and not linter.excludes(Path(path)):
                self.report.fail(error)

    def skip_if_clean(self, path: str, known: CleanFiles) -> bool:
        """Count a file without reading it, if it is unchanged since a run that found it clean."""
        if path not in known or self.walked.ask(stamp, path) != known[path][0]:
            return False
        self.clean[path] = known[path]
        if runtimes := known[path][1]:
            self._count(Path(path), runtimes)
        return True

    def check_text(self, source: Source) -> Source:
        """Gives the text after any fixes, and writes nothing."""
        if kind := self.linter.kind_of(source):
            return self._check(source, kind)
        self._pass_over(source.path)
        return source

    def check_pipe(self, source: Source) -> None:
        """Check a pipe's text. Its name may say nothing of its kind, and no fix can be saved."""
        as_input = Source(absolute(UNNAMED_INPUT), source.text)
        if not source.path.is_relative_to(as_input.path.parent):
            self.linter.options_path_for_pipe[source.path] = as_input.path
        kind = self.linter.kind_of(source) or self.linter.kind_of(as_input)
        if kind is None:
            self._pass_over(source.path)
        elif self.request.fixing == "write":
            self._record(source, kind, self._review(source, kind))
        else:
            self._check(source, kind)

    def note_baseline(self, path: Path) -> None:
        if baseline := self.linter.baseline_for(path):
            self.report.baselines.add(baseline)

    def _note_clean(self, path: str, runtimes: list[str]) -> None:
        seen = self.walked.answers["stamp"].get(path)
        if seen and not self.linter.expects_start_findings:
            self.clean[path] = seen, runtimes

    def _count(self, path: Path, runtimes: list[str]) -> None:
        self.report.checked.append(relative_path(path))
        self.report.by_runtime.update(runtimes)
        self.note_baseline(path)

    def _pass_over(self, path: Path) -> None:
        cause = "no budget settings found. Use `--kind` to check it anyway"
        if self.linter.excludes(path):
            cause = "the options exclude it"
        self.report.passed_over.append(f"{relative_path(path)} was not checked: {cause}")

    def _review(self, source: Source, kind: FileType) -> Review:
        return self.linter.review(self.linter.faults(source, kind), source, kind)

    def _check(self, source: Source, kind: FileType) -> Source:
        if self.request.fixing == "no":
            self._record(source, kind, self._review(source, kind))
            return source
        from budgetlint.lint.fixes import fix_all

        fixed = fix_all(source, self.linter, kind, unsafe=self.request.unsafe_fixes)
        self._record(fixed.source, kind, fixed.review)
        self.report.fixes += fixed.applied
        if fixed.applied and self.request.fixing == "diff":
            self._add_diff(source, fixed.source, fixed.passes, kind)
        return fixed.source

    def _fix_on_disk(self, source: Source, kind: FileType) -> None:
        from budgetlint.lint.fixes import Fixed, fix_all

        fix = partial(fix_all, linter=self.linter, kind=kind, unsafe=self.request.unsafe_fixes)
        fixed = fix(source)
        if fixed.applied and not self._may_write(source.path):
            fixed = Fixed(source, self._review(source, kind), 0)

        def edit(current: Source | None) -> str | None:
            nonlocal source, fixed
            if current is None:
                raise BudgetError(f"{relative_path(source.path)}: deleted while it was being fixed")
            if current.text != source.text:  # another process changed it before we had the lock
                source, fixed = current, fix(current)
            return fixed.source.text if fixed.applied else None

        try:
            if fixed.applied:
                change_file(source.path, edit)
        except (OSError, BudgetError) as error:
            self.report.fail(error)
            fixed = Fixed(source, self._review(source, kind), 0)
        self._record(fixed.source, kind, fixed.review)
        self.report.fixes += fixed.applied

    def _may_write(self, path: Path) -> bool:
        """Whether the file, behind any link, lies in the paths that were given. Else say so."""
        real = Path(os.path.realpath(path))
        if not self._fixable_paths.isdisjoint((real, *real.parents)):
            return True
        self.report.passed_over.append(
            f"{relative_path(path)} was not fixed: a link leads to {real}, "
            "outside the paths that were given. Name that file to fix it"
        )
        return False

    def _add_diff(
        self, old: Source, new: Source, passes: Sequence[Sequence[Edit]], kind: FileType
    ) -> None:
        from budgetlint.core.syntax.diffs import unified_diff
        from budgetlint.lint.secrets import masked_text

        name, masked = relative_path(old.path), (masked_text(old, kind), masked_text(new, kind))
        # Less context is better than masked context, with which the patch would not apply.
        for context in _CONTEXT_LINES:
            patch = unified_diff(*masked, name, context, passes)
            if patch == unified_diff(old.text, new.text, name, context, passes):
                break
        else:
            patch = unified_diff(*masked, name, passes=passes)
            self.report.masked_diffs.append(name)
        self.report.diffs.append(patch)

    def _record(self, source: Source, kind: FileType, review: Review) -> None:
        report, sharing = self.report, kinds_of(source, self.linter.workspace, kind)
        runtimes = [kinds()[each] for each in sharing if each in kinds()]
        self._count(source.path, runtimes)
        if not any(review):
            self._note_clean(str(source.path), runtimes)
            return
        report.waived.update(map(_place, review.waived))
        report.baselined.update(map(_place, review.baselined))
        baseline = self.linter.baseline_for(source.path)
        for finding, match in review.matches:
            if match.recorded:
                report.used_entries[match.recorded] += 1
            elif _place(finding) in report.baselined:
                report.newer_than_baseline.add(_place(finding))
            if baseline and self.request.prunes:
                report.renewed_entries[baseline, _place(finding)] = match.renewed
        if not review.findings:
            return
        from budgetlint.lint.diagnostic import Diagnostic
        from budgetlint.lint.secrets import masked_text

        kind_of = self.linter.kinds_around(source, kind)
        masked = cache(lambda file: masked_text(file, kind_of(file)))
        diagnostics = [Diagnostic.from_finding(finding, masked) for finding in review.findings]
        report.diagnostics += diagnostics
        if baseline or self.request.write_baseline:
            from budgetlint.lint.baseline import EntryMaker

            entries = map(EntryMaker(kind_of).entry_for, review.findings)
            report.new_entries.update(zip(diagnostics, entries, strict=True))


def _place(finding: Finding) -> Place:
    return str(finding.span.source.path), finding.span.start, finding.message
