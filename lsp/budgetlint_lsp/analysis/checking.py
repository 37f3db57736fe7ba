"""A text's findings, as the command line would give them, and the edits on offer for them."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from budgetlint.core.config.option_files import OPTION_FILES
from budgetlint.core.errors import BudgetError
from budgetlint.core.findings import Edit, Finding, Fix
from budgetlint.core.syntax.edits import common_prefix_length
from budgetlint.core.syntax.source import BOM, Source, Span
from budgetlint.core.workspace import Workspace
from budgetlint.lint.fixes import fix_all
from budgetlint.lint.linter import Linter
from budgetlint.lint.secrets import masked_text, without_secrets

_MOST_FINDINGS_WITH_ACTIONS = 50


class Action(NamedTuple):
    """A code action. One whose fix has no edits explains the finding's rule."""

    fix: Fix
    finding: Finding | None = None
    preferred: bool = False


class _WithoutOptions(Workspace):
    """All other files as the given workspace has them, so that their changes still count."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace

    def read(self, path: Path) -> Source:
        return self._workspace.read(path)

    def is_file(self, path: Path) -> bool:
        return path.name not in OPTION_FILES and self._workspace.is_file(path)

    def children(self, folder: Path) -> list[str]:
        return self._workspace.children(folder)

    def files_under(self, folder: Path, suffix: str = "") -> list[Path]:
        return self._workspace.files_under(folder, suffix)


class Checker:
    def __init__(self, source: Source, workspace: Workspace) -> None:
        self._source = source
        try:
            self.findings = self._first_check(workspace)
        except (BudgetError, OSError) as error:
            self.findings = self._first_check(_WithoutOptions(workspace))
            message, remedy = str(error).rstrip("."), "Until then, the default options apply"
            if self._kind or source.path.name in OPTION_FILES:
                self.findings.insert(0, Finding("", "error", Span(source, 0, 0), message, remedy))
        self.fixable = sum(bool(each.fix and each.fix.is_safe) for each in self.findings)

    def _first_check(self, workspace: Workspace) -> list[Finding]:
        self._linter = Linter(workspace)
        source = self._source
        self._kind = self._linter.kind_of(source)
        findings = self._linter.check(source, self._kind) if self._kind else []
        own = [finding for finding in findings if finding.span.source.path == source.path]
        masked = self._masked_text(own) if own else ""
        return [without_secrets(finding, masked) for finding in own]

    def _masked_text(self, findings: list[Finding]) -> str:
        """The text with its secrets masked. For speed, Markdown only as far as findings quote."""
        source = self._source
        if source.path.suffix != ".md":
            return masked_text(source, self._kind)
        end = source.line_end(max(finding.span.end for finding in findings))
        return masked_text(Source(source.path, source.text[:end]), self._kind) + source.text[end:]

    def quick_fixes(self, start: int, end: int) -> Iterator[Action]:
        """For the findings on the lines that the range touches: the nearest first."""
        first, last = self._source.line_start(start), self._source.line_end(end)
        here = [
            each
            for each in self.findings
            if each.span.start <= last and first <= (each.lost or each.span).end
        ]
        here.sort(key=lambda each: not each.span.start <= start <= each.span.end)
        yield from (Action(each.fix, each, preferred=True) for each in here if each.fix)
        yield from (Action(fix, each) for each in here for fix in each.alternatives)
        distinct = {(each.rule, each.span.line): each for each in here if each.rule}
        findings = list(distinct.values())[:_MOST_FINDINGS_WITH_ACTIONS]
        # Editors preselect the first action, and a hasty Enter must not hide a fault.
        if not any(each.fix or each.alternatives for each in here):
            yield from (Action(Fix(f"Explain {each.rule}", ()), each) for each in findings)
        # Editors underline a comment in a `.json` file, even where the runtime allows one.
        if self._kind and self._source.path.suffix.lower() != ".json":
            for finding in findings:
                if edit := self._linter.suppressing_edit(finding, self._kind):
                    yield Action(Fix(f"Suppress {finding.rule} on this line", (edit,)), finding)

    def fix_all(self, *, keeps_bom: bool) -> Action | None:
        """What `--fix` does, as one edit, which cannot reach a hidden byte order mark."""
        if not self._kind or not self.fixable:
            return None
        fixed = fix_all(self._source, self._linter, self._kind).source.text
        if keeps_bom:
            fixed = BOM + fixed.removeprefix(BOM)
        if fixed == self._source.text:
            return None
        return Action(Fix("Fix all", (_difference(self._source, fixed),)))


def _difference(source: Source, new: str) -> Edit:
    """One edit from the old text to the new, in whole lines, so that no CRLF is split."""
    old = source.text
    same_start = common_prefix_length(old, new)
    start = min(source.line_start(same_start), same_start)
    same_end = common_prefix_length(old[start:][::-1], new[start:][::-1])
    end = source.next_line_start(len(old) - same_end)
    return Edit(start, end, new[start : len(new) - (len(old) - end)])
