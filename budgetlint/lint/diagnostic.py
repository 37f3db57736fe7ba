"""A finding as it is reported: lines and columns, and none of the file's text but its line."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from budgetlint.core.findings import Finding, Severity
from budgetlint.core.syntax.source import Source, Span, relative_path
from budgetlint.lint.secrets import without_secrets

_EXCERPT_MARGIN = 60


@dataclass(frozen=True, slots=True)
class ReportedSpan:
    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    excerpt: tuple[str, str, str] = field(repr=False)
    """The line's text before, at and after the place, shortened where it is long."""

    @classmethod
    def of(cls, span: Span, text: str) -> "ReportedSpan":
        """`text` is the file's, with its secrets masked."""
        source = span.source
        first, last = source.line_start(span.start), source.line_end(span.start)
        start = min(max(span.start, first), last)
        end = min(max(span.end, start), last, start + 2 * _EXCERPT_MARGIN)
        left, right = max(first, start - _EXCERPT_MARGIN), min(last, end + _EXCERPT_MARGIN)
        before, after = (
            ("…" if left > first else "") + text[left:start],
            text[end:right] + ("…" if right < last else ""),
        )
        positions = *source.position(span.start), *source.position(span.end)
        return cls(relative_path(source.path), *positions, (before, text[start:end], after))

    def region(self) -> dict[str, int]:
        names = "line", "column", "end_line", "end_column"
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True, slots=True)
class Diagnostic(ReportedSpan):
    """One finding. Lines and columns start at 1, and columns count code points."""

    rule: str
    severity: Severity
    message: str
    """The fault, what the runtime will do, and the remedy."""
    fix: dict[str, Any] | None = field(compare=False)
    """As in the JSON report: `title`, `applicability`, and `edits` with a region and its `text`."""
    problem: str = field(repr=False)
    remedy: str = field(repr=False)
    related: tuple[tuple[ReportedSpan, str], ...] = field(repr=False)

    @property
    def has_safe_fix(self) -> bool:
        return self.fix is not None and self.fix["applicability"] == "safe"

    @classmethod
    def from_finding(cls, finding: Finding, masked: Callable[[Source], str]) -> "Diagnostic":
        source, fix = finding.span.source, None
        text = masked(source)
        place, finding = ReportedSpan.of(finding.span, text), without_secrets(finding, text)
        if finding.fix:
            edits = [
                ReportedSpan.of(Span(source, edit.start, edit.end), text).region()
                | {"text": edit.text}
                for edit in sorted(finding.fix.edits)
            ]
            applicability = "safe" if finding.fix.is_safe else "unsafe"
            fix = {"title": finding.fix.title, "applicability": applicability, "edits": edits}
        related = [
            (ReportedSpan.of(span, masked(span.source)), label) for span, label in finding.related
        ]
        return cls(
            path=place.path,
            **place.region(),
            excerpt=place.excerpt,
            rule=finding.rule,
            severity=finding.severity,
            message=finding.text,
            fix=fix,
            problem=finding.message,
            remedy=finding.remedy,
            related=tuple(related),
        )
