"""Applies fixes until none is left, and never one that breaks the file."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from budgetlint.core import rules
from budgetlint.core.file_type import FileType
from budgetlint.core.findings import Edit, Finding, Fix, apply_edits
from budgetlint.core.syntax.source import Source
from budgetlint.lint.linter import Linter, Review

# One pass fixes one syntax error of a block, or one of the fixes that touch each other.
_MOST_PASSES = 100
_MOST_TRIED_ALONE = 20


class Fixed(NamedTuple):
    source: Source
    review: Review
    """The findings that remain."""
    applied: int
    passes: Sequence[Sequence[Edit]] = ()
    """The edits, in the order in which they were applied."""


def fix_all(source: Source, linter: Linter, kind: FileType, *, unsafe: bool = False) -> Fixed:
    """Apply the reported findings' safe fixes, or with `unsafe` all of them.

    A fix that causes a new fault, even a hidden one, is left out.
    """
    faults, count, seen = linter.faults(source, kind), 0, {source.text}
    passes = []
    for _ in range(_MOST_PASSES):
        findings = linter.review(faults, source, kind).findings
        offered = [
            finding
            for finding in findings
            if finding.fix and (finding.fix.is_safe or unsafe) and finding.span.source is source
        ]
        together = _compatible(offered)
        alone = [[finding] for finding in offered[:_MOST_TRIED_ALONE] if [finding] != together]
        for batch in [together, *alone] if offered else []:
            edits = [edit for finding in batch if finding.fix for edit in finding.fix.edits]
            candidate = Source(source.path, apply_edits(source.text, edits))
            remaining = linter.faults(candidate, kind)
            if candidate.text not in seen and not _is_worse(faults, remaining, batch):
                source, faults, count = candidate, remaining, count + len(batch)
                seen.add(source.text)
                passes.append(edits)
                break
        else:
            break
    return Fixed(source, linter.review(faults, source, kind), count, passes)


def _compatible(findings: list[Finding]) -> list[Finding]:
    taken: list[Edit] = []
    chosen = []
    for finding in findings:
        if finding.fix and not _touches(finding.fix, taken):
            chosen.append(finding)
            for edit in finding.fix.edits:
                taken.insert(bisect_left(taken, edit), edit)
    return chosen


def _touches(fix: Fix, taken: list[Edit]) -> bool:
    for edit in fix.edits:
        index = bisect_left(taken, edit)
        neighbours = taken[max(index - 1, 0) : index + 1]
        if any(other.start <= edit.end and edit.start <= other.end for other in neighbours):
            return True
    return False


def _is_worse(before: list[Finding], after: list[Finding], batch: list[Finding]) -> bool:
    def tally(findings: list[Finding], names: frozenset[str]) -> int:
        return sum(finding.rule in names for finding in findings)

    if tally(after, rules.UNREADABLE) > tally(before, rules.UNREADABLE):
        return True
    # A block that could not be read may have held duplicates all along.
    duplicates = frozenset({rules.DUPLICATE_KEY.name})
    reveals = tally(batch, rules.UNREADABLE) > 0
    return not reveals and tally(after, duplicates) > tally(before, duplicates)
