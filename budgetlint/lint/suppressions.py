"""`# budgetlint: ignore[rule, rule]`: for its own line or, alone on a line, for the next."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from budgetlint.core.findings import Edit, Finding, apply_edits
from budgetlint.core.rules import OVER_POLICY, UNUSED_SUPPRESSION
from budgetlint.core.syntax.source import Source, Span
from budgetlint.core.syntax.tree import Collection, Node, Scalar
from budgetlint.core.wording import quote

if TYPE_CHECKING:
    from budgetlint.core.config.document import Document

MARK = "budgetlint:"
_DIRECTIVE = re.compile(
    r"(?<!\S)(?:#|//|/\*)[ \t]*budgetlint:[ \t]*(?:ignore[ \t]*\[([^\]#\r\n]*)\])?"
)
_NAME = re.compile(r"[^\s,]+")
_CODE = re.compile(r"\S")


class Suppression(NamedTuple):
    rule: str
    """Empty in a comment that names no rule."""
    line: int
    span: Span
    comment_mark: str = "#"
    subject: str = ""
    """The name after `rule:`, such as the option of the policy whose breach is waived."""


def suppressions_in(source: Source, documents: "Sequence[Document]") -> list[Suppression]:
    """The suppressions in real comments: none in the prompt, and none inside a quoted text."""
    return [
        suppression
        for document in documents
        if source.text.find(MARK, document.start, document.end) >= 0
        for suppression in _in_document(document)
    ]


def _in_document(document: "Document") -> Iterator[Suppression]:
    source, syntax = document.source, document.syntax
    comments = list(syntax.comments(source.text, document.start, document.end, document.root))
    # The document's lines with its comments blanked; an offset in it lacks `first`.
    first = source.line_start(document.start)
    blanks = (Edit(a - first, b - first, " " * (b - a)) for a, b in comments)
    code = apply_edits(source.text[first : document.end], blanks)
    next_code = 0
    for start, end in comments:
        for match in _DIRECTIVE.finditer(source.text[start:end]):
            target = start
            if not _CODE.search(code, source.line_start(start) - first, start - first):
                if next_code <= start:
                    below = _CODE.search(code, end - first)
                    next_code = first + below.start() if below else document.end
                target = next_code
            line = source.position(target)[0]
            names = list(_NAME.finditer(match.string, *match.span(1))) if match[1] else []
            for name in names or [match]:
                span = Span(source, start + name.start(), start + name.end())
                rule, _, subject = (name[0] if names else "").partition(":")
                yield Suppression(rule, line, span, syntax.comment_mark, subject)


def _is_inside_text(node: Node, offset: int) -> bool:
    if isinstance(node, Collection):
        return any(_is_inside_text(entry.value, offset) for entry in node.entries)
    return isinstance(node, Scalar) and bool(node.quote) and node.start < offset < node.end


def hidden_by(
    suppressions: Sequence[Suppression], findings: Sequence[Finding]
) -> dict[Suppression, list[Finding]]:
    """The findings that each one hides: all of its rule on its line, but only one policy breach."""
    on_line = defaultdict(list)
    for finding in findings if suppressions else ():
        on_line[finding.span.source.path, finding.span.line, finding.rule].append(finding)
    hidden = {}
    for each in sorted(suppressions, key=lambda each: not each.subject):
        here = on_line[each.span.source.path, each.line, each.rule]
        hidden[each] = [finding for finding in here if each.subject in ("", finding.subject)]
        if hidden[each] and each.rule == OVER_POLICY.name:
            hidden[each] = hidden[each][:1]
            here.remove(hidden[each][0])
    return hidden


def report_unused(
    suppressions: Sequence[Suppression],
    findings: Sequence[Finding],
    needs_other_file: Callable[[str], bool],
) -> Iterator[Finding]:
    from budgetlint.lint.catalogue import REMOVED_RULES, all_rules, no_such_rule

    for (rule, line, span, mark, _), hidden in hidden_by(suppressions, findings).items():
        if not rule:
            message = "this comment names no rule, so it hides nothing"
            yield UNUSED_SUPPRESSION.at(span, message, f"Write `{mark} budgetlint: ignore[RULE]`")
        elif rule in REMOVED_RULES:
            continue
        elif rule not in all_rules():
            yield UNUSED_SUPPRESSION.at(span, *no_such_rule(rule))
        elif not hidden and rule != UNUSED_SUPPRESSION.name and not needs_other_file(rule):
            name = span.source.text[span.start : span.end]
            message = f"there is no {quote(name)} on line {line} to hide"
            yield UNUSED_SUPPRESSION.at(span, message, "Remove it from the comment")


def suppressing_edit(finding: Finding, documents: "Sequence[Document]") -> Edit | None:
    """The edit that hides a finding, where a comment can stand on or above its line."""
    source, offset = finding.span.source, finding.span.start
    document = next((d for d in documents if d.start <= offset <= d.end), None)
    if document is None or document.root is None or not document.syntax.comment_mark:
        return None
    name = f"{finding.rule}:{finding.subject}" if finding.subject else finding.rule
    for other in suppressions_in(source, [document]):
        if other.rule and other.line == finding.span.line:
            return Edit(other.span.end, other.span.end, f", {name}")
    start = source.line_start(offset)
    if _is_inside_text(document.root, start) or any(
        a < start < b for a, b in document.editor.comments
    ):
        return None
    line = source.text[start:offset]
    indent = line[: len(line) - len(line.lstrip())]
    comment = f"{document.syntax.comment_mark} {MARK} ignore[{name}]"
    return Edit(start, start, indent + comment + source.newline_at(offset))
