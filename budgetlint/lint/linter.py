"""From one text to its findings, with the project's options, its suppressions and the baseline."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from budgetlint.core import rules
from budgetlint.core.discovery import Discovery
from budgetlint.core.errors import UsageError
from budgetlint.core.file_type import Context, FileType
from budgetlint.core.findings import Edit, Effect, Finding
from budgetlint.core.numbers import thousands_dots
from budgetlint.core.syntax.source import Source
from budgetlint.core.wording import listing, quote
from budgetlint.core.workspace import Workspace
from budgetlint.lint.options import STARTUP_CEILING, Options, options_for
from budgetlint.lint.startup import LOADED_FILE, Start, start_findings, starts_around
from budgetlint.lint.suppressions import (
    MARK,
    Suppression,
    hidden_by,
    report_unused,
    suppressing_edit,
    suppressions_in,
)
from budgetlint.runtimes.registry import discovery, kinds, kinds_named, kinds_of

if TYPE_CHECKING:
    from budgetlint.lint.baseline import Match

_OVERRIDES_KIND = "overrides"
_POLICY_RULE = rules.OVER_POLICY.name


class Review(NamedTuple):
    """What became of one file's faults."""

    findings: Sequence[Finding] = ()
    """Those to report, in order of place."""
    waived: Sequence[Finding] = ()
    """Breaches of the policy that a comment or `per-file-ignores` hides."""
    baselined: Sequence[Finding] = ()
    matches: "Sequence[tuple[Finding, Match]]" = ()
    """The faults that the baseline knows, selected or not."""


class Linter:
    """Turns one text into findings, under the options of its project."""

    def __init__(
        self,
        workspace: Workspace | None = None,
        *,
        select: Iterable[str] = (),
        ignore: Iterable[str] = (),
        kind: FileType | None = None,
        overrides: Source | None = None,
        baseline: Path | Literal[False] | None = None,
    ) -> None:
        """`kind` is that of every named file; `overrides` is checked together with each agent.

        `baseline` replaces the one in the options; False means none.
        """
        self.workspace = workspace or Workspace()
        self.start_workspace = self.workspace
        """Reads what sessions load at the start. A run keeps that apart from what checks read."""
        self.expects_start_findings = True
        """False while a run checks a file that it knows to show no finding about a start."""
        self.overrides = overrides
        self.options_path_for_pipe: dict[Path, Path] = {}
        """For a text that lies in no project, such as a pipe: the file whose options it gets."""
        self._select = frozenset(select)
        self._ignore = frozenset(ignore)
        self._kind = kind
        self._baseline = baseline
        # In a folder, `kind` also takes the files that look like it and that no other type claims.
        alike = kinds_named(kind.name) if kind else []
        self._anywhere = {each._replace(below=(), confirm=None): each for each in alike}
        self.discovery = Discovery([*kinds(), *self._anywhere]) if kind else discovery()

    def read_named(self, path: str) -> Source | None:
        """The file's text, or None if its path shows that it is not ours. Raises OSError."""
        file = Path(path)
        is_wanted = (
            self._kind
            or self._is_overrides(file)
            or self.discovery.may_be_ours(path, self.workspace)
            or file in self.files_with_start_findings(file)
        )
        return self.workspace.read(file) if is_wanted else None

    def kind_of(
        self, source: Source, *, named: bool = True, is_loaded: bool = False
    ) -> FileType | None:
        """The file's kind. None if it is not ours, or the options exclude it."""
        if self._is_overrides(source.path):
            return kind_named(_OVERRIDES_KIND)
        kind = self.discovery.type_of(source, self.workspace, named=named)
        if kind and self._anywhere:
            kind = self._anywhere.get(kind, kind)
        if named and self._kind and not (kind and kind.name == self._kind.name):
            kind = self._kind
        if (
            kind is None
            and (is_loaded or named)
            and source.path in self.files_with_start_findings(source.path)
        ):
            kind = LOADED_FILE
        return None if kind and self.excludes(source.path) else kind

    def excludes(self, path: Path | str, *, is_folder: bool = False) -> bool:
        return self._options(path).excludes(path, is_folder=is_folder)

    def files_with_start_findings(self, path: Path, *, thorough: bool = True) -> list[Path]:
        """Return the files that show a finding about the start of this file's project."""
        options = self._options(path)
        starts = self._starts_around(path, options, thorough=thorough)
        files = [file for start in starts for file in start.problems]
        if options.policy:
            from budgetlint.lint.policy import files_with_breaches

            files += files_with_breaches(starts, options, self.workspace)
        return files

    def baseline_for(self, path: Path) -> Path | None:
        if self._baseline is None:
            return self._options(path).baseline
        return self._baseline or None

    def check(self, source: Source, kind: FileType) -> list[Finding]:
        """The findings to report, in order of place.

        With `overrides`, some may lie in that file.
        """
        findings = self.review(self.faults(source, kind), source, kind).findings
        if not findings or not (path := self.baseline_for(source.path)):
            return list(findings)
        from budgetlint.lint.baseline import EntryMaker
        from budgetlint.lint.baseline_file import read_baseline

        found = list(map(EntryMaker(self.kinds_around(source, kind)).entry_for, findings))
        moved = read_baseline(path, self.workspace).matches_after_moves(found, self.workspace)
        pairs = zip(findings, moved, strict=True)
        return [finding for finding, match in pairs if not match or match.has_grown]

    def faults(self, source: Source, kind: FileType) -> list[Finding]:
        """Every finding, also those that the options, a comment or the baseline hide."""
        from budgetlint.core.config.document import unreadable

        if fault := unreadable(source):
            return [fault]
        options = self._options(source.path)
        context = Context(self.workspace, options.values, self.overrides)
        sharing = kinds_of(source, self.workspace, kind)
        checks = [each.check for each in sharing if not each.is_plain(source)]
        found = [finding for check in checks for finding in check(source, context)]
        found += list(thousands_dots(source, kind, found))
        starts = []
        if self.expects_start_findings or options.policy:
            starts = self._starts_around(source.path, options, thorough=kind is LOADED_FILE)
            found += start_findings(source, starts)
        if options.policy:
            from budgetlint.lint.policy import check_policy

            found += check_policy(source, sharing, starts, options, self.workspace)
        # Through an alias or a second runtime, one place can show the same fault more than once.
        found = list({(each.span, each.rule, each.message): each for each in found}.values())
        if MARK in source.text:
            found += self._unused_suppressions(source, kind, found)
        return sorted(found, key=lambda finding: (finding.span.start, finding.rule))

    def review(self, faults: Sequence[Finding], source: Source, kind: FileType) -> Review:
        if not faults:
            return Review()
        options = self._options(source.path)
        suppressions = self._suppressions(source, kind)
        if self.overrides and self.overrides.path != source.path:
            suppressions += self._suppressions(self.overrides, kind_named(_OVERRIDES_KIND))
        hidden = {id(fault) for some in hidden_by(suppressions, faults).values() for fault in some}
        open_faults = [fault for fault in faults if id(fault) not in hidden]
        found_rules = {fault.rule for fault in faults}
        selected = {rule for rule in found_rules if self._is_selected(rule, source.path)}
        waived = [fault for fault in faults if fault.rule == _POLICY_RULE]
        if _POLICY_RULE in selected:
            waived = [breach for breach in waived if id(breach) in hidden]
        elif _POLICY_RULE not in options.ignored_in(source.path):
            waived = []
        matches = list(zip(open_faults, self._matches(open_faults, source, kind), strict=True))
        findings: list[Finding] = []
        baselined: list[Finding] = []
        for fault, match in matches:
            if fault.rule not in selected:
                continue
            finding = _with_severity(fault, options)
            if match is None:
                findings.append(finding)
            elif match.has_grown:
                grown = "it has grown since the baseline"
                if fault.rule == _POLICY_RULE:
                    grown = f"over the baseline's {match.renewed.amount:,.0f}"
                findings.append(finding._replace(effect=Effect(grown, conjunction="and")))
            else:
                baselined.append(finding)
        if self._baseline is not False:  # a new baseline needs each runtime's amount
            findings = _one_for_all_runtimes(findings)
        return Review(findings, waived, baselined, [(f, match) for f, match in matches if match])

    def kinds_around(self, source: Source, kind: FileType) -> Callable[[Source], FileType | None]:
        """Gives the kind of each file that a finding in this one points to."""
        return lambda other: kind if other.path == source.path else self.kind_of(other)

    def suppressing_edit(self, finding: Finding, kind: FileType) -> Edit | None:
        if not kind.comments or finding.rule == rules.UNUSED_SUPPRESSION.name:
            return None
        return suppressing_edit(finding, kind.documents(finding.span.source))

    def _starts_around(self, path: Path, options: Options, *, thorough: bool) -> list[Start]:
        # Under a policy, any file's result can depend on a start.
        workspace = self.workspace if options.policy else self.start_workspace
        return starts_around(path, options, workspace, thorough=thorough)

    def _options(self, path: Path | str) -> Options:
        return options_for(
            self.options_path_for_pipe.get(Path(path), path)
            if self.options_path_for_pipe
            else path,
            self.workspace,
        )

    def _is_selected(self, rule: str, path: Path) -> bool:
        """Whether a rule is reported: `--ignore` beats `--select`, and both beat the options."""
        if rule in self._ignore:
            return False
        if self._select:
            return rule in self._select
        options = self._options(path)
        selected, ignored = options.values.get("select"), options.values.get("ignore", ())
        is_ignored = rule in ignored or rule in options.ignored_in(path)
        return not is_ignored and (not selected or rule in selected)

    def _is_overrides(self, path: Path) -> bool:
        return self.overrides is not None and path == self.overrides.path

    def _matches(
        self, faults: Sequence[Finding], source: Source, kind: FileType
    ) -> "list[Match | None]":
        if not (path := self.baseline_for(source.path)):
            return [None] * len(faults)
        from budgetlint.lint.baseline import EntryMaker
        from budgetlint.lint.baseline_file import read_baseline

        maker = EntryMaker(self.kinds_around(source, kind))
        return read_baseline(path, self.workspace).matches(faults, maker)

    def _suppressions(self, source: Source, kind: FileType) -> list[Suppression]:
        has_any = kind.comments and MARK in source.text
        return suppressions_in(source, kind.documents(source)) if has_any else []

    def _unused_suppressions(
        self, source: Source, kind: FileType, found: list[Finding]
    ) -> Iterable[Finding]:
        if any(finding.rule in rules.UNREADABLE for finding in found):
            return ()  # most rules did not run
        own = [finding for finding in found if finding.span.source is source]
        suppressions = self._suppressions(source, kind)
        return list(report_unused(suppressions, own, kind.cross_file_rules.__contains__))


def _one_for_all_runtimes(findings: list[Finding]) -> list[Finding]:
    """Where several runtimes load the same file and are over the ceiling, keep the largest."""
    starts = [each for each in findings if each.project and each.subject == STARTUP_CEILING]
    largest = max(starts, key=lambda each: each.amount or 0, default=None)
    return [each for each in findings if each is largest or each not in starts]


def _with_severity(finding: Finding, options: Options) -> Finding:
    severity = options.values.get("severity", {}).get(finding.rule)
    return finding._replace(severity=severity) if severity else finding


def kind_named(name: str) -> FileType:
    if not kinds_named(name):
        names = dict.fromkeys(kind.name for kind in kinds())
        raise UsageError(f"unknown kind {quote(name)}. Choose {listing(names)}")
    return kinds_named(name)[0]
