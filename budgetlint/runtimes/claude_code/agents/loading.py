"""Frontmatter for which Claude Code skips a sub-agent, or loses all of a file's keys."""

import re
from collections.abc import Iterator

from budgetlint.core import rules
from budgetlint.core.config.document import Document
from budgetlint.core.config.spelling import intended
from budgetlint.core.findings import Edit, Effect, Finding, Fix, Rule
from budgetlint.core.syntax.source import BOM, Source, Span
from budgetlint.core.syntax.tree import MISMATCH, Mapping
from budgetlint.runtimes.claude_code.agents.frontmatter import block_of
from budgetlint.runtimes.claude_code.agents.lenient_yaml import LooseText

_EXAMPLE = "---\r\nname: tester\r\ndescription: {}\r\n---\r\n"
UNQUOTED_WITH_CRLF = Rule(
    "unquoted-with-crlf",
    "info",
    "Frontmatter that needs quotes, in a file with CRLF line ends",
    "Claude Code forgives a missing pair of quotes around text such as `Use when: asked`. A user "
    "found that 2.1.251 does so only with LF line ends, and otherwise drops the file without a "
    "word. The examples have CRLF.",
    bad={".claude/agents/tester.md": _EXAMPLE.format("Use when: tests fail")},
    good={".claude/agents/tester.md": _EXAMPLE.format('"Use when: tests fail"')},
)

SKIPPED = "Claude Code skips this sub-agent"
STRIPPED = "Claude Code loads it with none of its keys"

_LATE_OR_OPEN = re.compile(r"\ufeff?(\s*)---[ \t]*[\r\n](?:\s|#.*)*+[\w-]+:")
_RUNS_ON = re.compile(r"""^description:[ \t]++[^|>"'\s].*+\s*\n(?![\w-]+:|#).""", re.M)
_ONLY_IN_AGENTS = {"name", "tools", "allowed-tools", "model", "context_budget", "return_contract"}


def unread_frontmatter(document: Document, effect: str) -> list[Finding]:
    """The one fault for which no key is read, if there is one."""
    source = document.source
    if block_of(source.text) is None:
        return list(_check_delimiters(source, effect))
    if document.root is not None and document.slots[()].value is not MISMATCH:
        return []
    fault = document.findings[0]
    if fault.rule == rules.INPUT_TOO_LARGE.name:
        return [fault]
    if _RUNS_ON.search(source.text, document.start, fault.span.end) and not fault.fix:
        fault = fault._replace(remedy="Write `description: |`, and indent all its lines below it")
    return [fault._replace(effect=Effect(effect))]


def _check_delimiters(source: Source, effect: str) -> Iterator[Finding]:
    opening = _LATE_OR_OPEN.match(source.text)
    if opening is None:
        return
    span = Span(source, opening.end(1), opening.end(1) + len("---"))
    if "\n" not in source.text:
        message = "the lines end in CR alone, so no frontmatter is found"
        yield rules.SYNTAX_ERROR.at(span, message, "Save the file with LF line ends")
    elif opening[1]:
        fix = Fix(
            "Remove the space before it", (Edit(source.text.startswith(BOM), span.start, ""),)
        )
        message = f"frontmatter must open the file, so {effect}"
        yield rules.SYNTAX_ERROR.at(span, message, fix.title, fix)
    else:
        message = f"no `---` line closes the frontmatter, so {effect}"
        yield rules.SYNTAX_ERROR.at(span, message, "Add one below its last key")


def check_line_ends(document: Document) -> Iterator[Finding]:
    for entry in document.root.entries if isinstance(document.root, Mapping) else ():
        node = entry.value
        if isinstance(node, LooseText) and document.source.newline_at(node.end) == "\r\n":
            fix = document.rewrite(node, node.text)
            yield UNQUOTED_WITH_CRLF.at(
                document.span(node),
                "this text needs quotes, and with CRLF line ends Claude Code 2.1.251 was seen "
                "to lose such frontmatter",
                "Quote the value",
                fix and fix._replace(title="Quote the value"),
            )


def check_identity(document: Document) -> Iterator[Finding]:
    """Check `name` and `description`, which only a plugin's sub-agent can do without."""
    keys = {entry.name for entry in getattr(document.root, "entries", ())}
    is_documentation = "title" in keys or document.source.path.name.lower() == "readme.md"
    if keys.isdisjoint(_ONLY_IN_AGENTS) and (is_documentation or "description" not in keys):
        return
    for key in ("name", "description"):
        slot, written = document.slots.get((key,)), document.get(key)
        if slot is None and any(intended(other, [key]) for other in keys):
            continue  # reported as a misspelt key
        if not (written and written.value.strip()) and not (slot and slot.value is MISMATCH):
            span = document.key_span(slot) if slot else Span(document.source, *_opening(document))
            remedy = "Give it a value" if slot else "Add it"
            yield rules.MISSING_KEY.at(
                span, f"there is no `{key}`, so {SKIPPED}", remedy, identity=[key]
            )
    name = document.get("name")
    if name and (name.value.startswith("-") or ":" in name.value):
        fault = "hold `:`" if ":" in name.value else "start with `-`"
        message = f"a name cannot {fault}, so {SKIPPED}"
        remedy = "Use lower-case letters and hyphens"
        yield rules.INVALID_VALUE.at(document.value_span(name), message, remedy)


def _opening(document: Document) -> tuple[int, int]:
    start = document.source.line_starts[0]
    return start, start + len("---")
