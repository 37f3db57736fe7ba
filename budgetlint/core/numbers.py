"""Finds `25.000`: twenty-five thousand in much of Europe, and 25 to every runtime."""

import re
from collections.abc import Iterator, Sequence

from budgetlint.core.file_type import FileType
from budgetlint.core.findings import Finding, Rule
from budgetlint.core.syntax.source import Source
from budgetlint.core.syntax.tree import Scalar
from budgetlint.core.wording import quote

_CONFIG = ".abbyfile/tester/config.yaml"
AMBIGUOUS_NUMBER = Rule(
    "ambiguous-number",
    "warning",
    "A number is read as a different number",
    "A dot is not a thousands separator, so `25.000` is 25. In Abbyfile, a leading zero makes a "
    "number octal, so `050` is 40; a fraction is dropped, so `0.5` is 0, which turns a limit off.",
    bad={_CONFIG: "context_budget:\n  head_lines: 050\n"},
    good={_CONFIG: "context_budget:\n  head_lines: 50\n"},
)
_CLUE = re.compile(r"\.\d\d\d(?![\w.])")


def thousands_dots(source: Source, kind: FileType, found: Sequence[Finding]) -> Iterator[Finding]:
    """Report each such value that has no finding yet."""
    if not _CLUE.search(source.text):
        return
    from budgetlint.core.config.values import has_thousands_dot

    reported = {finding.span.start for finding in found if finding.severity == "error"}
    reported |= {finding.span.start for finding in found if finding.rule == AMBIGUOUS_NUMBER.name}
    for document in kind.documents(source):
        for slot in document.slots.values():
            node, span = slot.entry.value, document.value_span(slot)
            if not isinstance(node, Scalar) or span.start in reported:
                continue
            if has_thousands_dot(slot.field, node.text):
                meant = node.text.replace(".", "")
                finding = AMBIGUOUS_NUMBER.at(
                    span,
                    f"{quote(node.text)} is read as {float(node.text):g}, not as {meant}",
                    f"Write `{meant}`, with no separator",
                    document.rewrite(node, meant if isinstance(node.value, str) else int(meant)),
                )
                yield finding._replace(old_amount=0)
