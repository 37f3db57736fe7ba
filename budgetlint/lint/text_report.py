"""The reports for people: findings in full or one a line, statistics, and the summary."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from budgetlint.core.wording import count, printable
from budgetlint.lint.report import Report
from budgetlint.runtimes.registry import runtimes

if TYPE_CHECKING:
    from budgetlint.lint.diagnostic import Diagnostic, ReportedSpan

_STYLES = {"error": "1;31", "warning": "1;33", "info": "1;36", "frame": "1;34", "strong": "1"}


def full_text(diagnostics: "Sequence[Diagnostic]", report: Report, *, colour: bool = False) -> str:
    lines = [line for diagnostic in diagnostics for line in _describe(diagnostic, colour)]
    return "\n".join([*lines, summary(diagnostics, report), ""])


def concise_text(
    diagnostics: "Sequence[Diagnostic]", report: Report, *, colour: bool = False
) -> str:
    lines = [_headline(diagnostic, diagnostic.message, colour) for diagnostic in diagnostics]
    return "\n".join([*lines, summary(diagnostics, report), ""])


def statistics(diagnostics: "Sequence[Diagnostic]") -> list[dict[str, Any]]:
    """How many findings each rule has, the most first."""
    from budgetlint.lint.catalogue import all_rules

    counts = Counter(found.rule for found in diagnostics)
    fixable = Counter(found.rule for found in diagnostics if found.has_safe_fix)
    return [
        {
            "rule": name,
            "count": counts[name],
            "fixable": fixable[name],
            "summary": all_rules()[name].summary,
        }
        for name in sorted(counts, key=lambda name: (-counts[name], name))
    ]


def statistics_text(diagnostics: "Sequence[Diagnostic]", report: Report) -> str:
    rows = statistics(diagnostics)
    digits = max((len(str(row["count"])) for row in rows), default=0)
    width = max((len(row["rule"]) for row in rows), default=0)
    lines = [
        f"{row['count']:{digits}}  {row['rule']:{width}}  "
        f"[{'*' if row['fixable'] else ' '}] {row['summary']}"
        for row in rows
    ]
    return "\n".join([*lines, summary(diagnostics, report), ""])


def summary(shown: "Sequence[Diagnostic]", report: Report) -> str:
    """The last line of a report: what was checked, and what was found or hidden."""
    tally = Counter(diagnostic.severity for diagnostic in report.diagnostics)
    problems = [count(tally[level], level) for level in ("error", "warning") if tally[level]]
    if report.failures:
        problems.append(f"{count(len(report.failures), 'path')} could not be read or written")
    clean = "no new problems" if report.baselined else "no problems"
    verdict = ", ".join(problems) or (clean if report.checked else "found no budget to check")
    is_hidden = len(shown) < len(report.diagnostics)
    counts = {
        "fixed": report.fixes,
        "fixable with --fix": sum(found.has_safe_fix for found in shown),
        "fixable with --fix --unsafe-fixes": sum(
            bool(found.fix) and not found.has_safe_fix for found in shown
        ),
        "info shown by --verbose" if is_hidden else "info": tally["info"],
        "waived": len(report.waived),
        "in the baseline": len(report.baselined),
        "stale in the baseline": len(report.stale_entries),
        "pruned from the baseline": report.pruned or 0,
    }
    asides = ", ".join(f"{number:,} {label}" for label, number in counts.items() if number)
    return f"{checked_files(report)}: {verdict}" + (f" ({asides})." if asides else ".")


def checked_files(report: Report) -> str:
    """A file that several runtimes read counts for each."""
    parts = [f"{n:,} {runtimes()[name].title}" for name, n in sorted(report.by_runtime.items())]
    checked = f"Checked {count(len(report.checked), 'file')}"
    return f"{checked} ({', '.join(parts)})" if parts else checked


def _headline(diagnostic: "Diagnostic", message: str, colour: bool) -> str:
    label = _paint(colour, diagnostic.severity, f"{diagnostic.severity}[{diagnostic.rule}]")
    return f"{_paint(colour, 'strong', _address(diagnostic))}: {label}: {printable(message)}"


def _paint(colour: bool, style: str, text: str) -> str:
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if colour else text


def _describe(diagnostic: "Diagnostic", colour: bool) -> Iterator[str]:
    paint = partial(_paint, colour)

    def frame(place: "ReportedSpan", style: str, mark: str, label: str = "") -> Iterator[str]:
        before, marked, after = (printable(part.replace("\t", "    ")) for part in place.excerpt)
        yield f"{paint('frame', f'{place.line:>{gutter}} |')} {before}{marked}{after}".rstrip()
        underline = paint(style, mark * max(_width(marked), 1) + (label and f" {label}"))
        yield f"{paint('frame', ' ' * gutter + ' |')} {' ' * _width(before)}{underline}"

    gutter = max(len(str(place.line)) for place in (diagnostic, *dict(diagnostic.related))) + 2
    yield _headline(diagnostic, diagnostic.problem, colour)
    yield from frame(diagnostic, diagnostic.severity, "^")
    for place, note in diagnostic.related:
        if place.path != diagnostic.path:
            yield f"{paint('frame', ' ' * (gutter - 1) + '-->')} {_address(place)}"
        yield from frame(place, "frame", "-", note)
    heading = "fix" if diagnostic.has_safe_fix else "unsafe fix" if diagnostic.fix else "help"
    yield f"{paint('frame', ' ' * gutter + ' =')} {heading}: {printable(diagnostic.remedy)}"
    yield ""


def _address(place: "ReportedSpan") -> str:
    return f"{printable(place.path)}:{place.line}:{place.column}"


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(char) in "WF" for char in text)
    return len(text) + wide - sum(unicodedata.combining(char) > 0 for char in text)
