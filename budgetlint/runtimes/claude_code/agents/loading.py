"""Frontmatter for which Claude Code skips a sub-agent, or loses all of a file's keys."""

import re
from collections.abc import Iterator

from budgetlint.core import rules
from budgetlint.core.config.document import Document
from budgetlint.core.config.mixed_keys import mixed_file_findings
from budgetlint.core.config.spelling import intended
from budgetlint.core.findings import Edit, Effect, Finding, Fix
from budgetlint.core.syntax.source import BOM, Source, Span
from budgetlint.core.syntax.tree import MISMATCH, plain_data
from budgetlint.core.syntax.yaml_syntax import YAML
from budgetlint.core.wording import quote
from budgetlint.runtimes.claude_code.agents.frontmatter import block_of
from budgetlint.runtimes.claude_code.agents.lenient_yaml import is_repair_refused

SKIPPED = "Claude Code skips this sub-agent"
STRIPPED = "Claude Code loads it with none of its keys"

_LATE_OR_OPEN = re.compile(r"\ufeff?(\s*)---([-a-z]*)[ \t]*[\r\n](?:\s|#.*)*+[\w-]+ *:")
_RUNS_ON = re.compile(r"""^description:[ \t]++[^|>"'\s].*+\s*\n(?![\w-]+:|#).""", re.M)
_CLOSING_LINE = re.compile(r"^---[ \t]*\r?$", re.M)
_KEY = re.compile(r"^([\w-]+) *:", re.M)
_HOOK_KEYS = re.compile("^(?:hooks|PreToolUse|PermissionRequest)", re.M)
_ONLY_IN_AGENTS = {"name", "tools", "allowed-tools", "model", "context_budget", "return_contract"}


def unread_frontmatter(document: Document, effect: str) -> list[Finding]:
    """The one fault for which no key is used, if there is one."""
    source = document.source
    if block_of(source.text) is None:
        return list(_check_delimiters(source, effect))
    is_read = document.root is not None and document.slots[()].value is not MISMATCH
    if is_read and not (effect == SKIPPED and _loses_identity(document)):
        return []
    if early_end := list(check_early_end(document)):
        return [finding._replace(effect=Effect(effect)) for finding in early_end]
    fault = document.findings[0]
    if fault.rule == rules.INPUT_TOO_LARGE.name:
        return [fault]
    if _RUNS_ON.search(source.text, document.start, fault.span.end) and not fault.fix:
        fault = fault._replace(remedy="Write `description: |`, and indent all its lines below it")
    if is_repair_refused(source.text, document.start, document.end):
        fault = fault._replace(old_amount=0)
    return [fault._replace(effect=Effect(effect))]


def _check_delimiters(source: Source, effect: str) -> Iterator[Finding]:
    opening = _LATE_OR_OPEN.match(source.text)
    if opening is None:
        return
    span = Span(source, opening.end(1), opening.end(1) + len("---"))
    if "\n" not in source.text:
        message = "the lines end in CR alone, so no frontmatter is found"
        yield rules.SYNTAX_ERROR.at(span, message, "Save the file with LF line ends")
    elif opening[2]:
        message, span = "only `---` opens frontmatter", span._replace(end=opening.end(2))
        fix = Fix("Write `---`", (Edit(*opening.span(2), ""),))
        yield rules.SYNTAX_ERROR.at(span, message, fix.title, fix, effect=Effect(effect))
    elif opening[1]:
        fix = Fix(
            "Remove the space before it", (Edit(source.text.startswith(BOM), span.start, ""),)
        )
        message = "frontmatter must open the file"
        yield rules.SYNTAX_ERROR.at(span, message, fix.title, fix, effect=Effect(effect))
    else:
        message = "no `---` line closes the frontmatter"
        yield rules.SYNTAX_ERROR.at(
            span, message, "Add one below its last key", effect=Effect(effect)
        )


def check_early_end(document: Document) -> Iterator[Finding]:
    """Report a `---` inside a value or a comment, if keys are lost after it."""
    lost = _keys_after_early_end(document)
    if lost or (lost is not None and document.root is None):
        effect = Effect(f"Claude Code does not read {quote(lost[0])}") if lost else None
        span = Span(document.source, document.end, document.end + len("---"))
        message = "this `---` ends the frontmatter"
        finding = rules.SYNTAX_ERROR.at(span, message, "Remove it, or write `--`", effect=effect)
        yield finding._replace(old_amount=0)


def _keys_after_early_end(document: Document) -> list[str] | None:
    """Return None if the frontmatter ends at the line that is meant to close it."""
    text, end = document.source.text, document.end
    closing = _CLOSING_LINE.search(text, end) if document.start else None
    if closing is None or text[end - 1] == "\n":
        return None
    return _KEY.findall(text, end, closing.start())


def _loses_identity(document: Document) -> bool:
    lost = _keys_after_early_end(document) or ()
    return any(key in lost and not document.get(key) for key in ("name", "description"))


def check_identity(document: Document) -> Iterator[Finding]:
    """Check `name` and `description`, which only a plugin's sub-agent can do without."""
    keys = {entry.name for entry in getattr(document.root, "entries", ())}
    is_documentation = "title" in keys or document.source.path.name.lower() == "readme.md"
    if keys.isdisjoint(_ONLY_IN_AGENTS) and (is_documentation or "description" not in keys):
        return
    for key in ("name", "description"):
        slot, written = document.slots.get((key,)), document.get(key)
        if slot is None and (misspelt := _misspellings(document, key)):
            yield from (finding._replace(effect=Effect(SKIPPED)) for finding in misspelt)
        elif slot and not isinstance(plain_data(slot.entry.value), str | None):
            message = f"YAML does not read this `{key}` as text"
            span, effect = document.value_span(slot), Effect(SKIPPED)
            finding = rules.INVALID_TYPE.at(span, message, "Put it in quotes", effect=effect)
            yield finding._replace(old_amount=0)
        elif not (written and written.value):
            span = document.key_span(slot) if slot else Span(document.source, *_opening(document))
            remedy = "Give it a value" if slot else "Add it"
            yield rules.MISSING_KEY.at(
                span, f"there is no `{key}`", remedy, effect=Effect(SKIPPED), identity=[key]
            )
    name = document.get("name")
    if name and (name.value.startswith("-") or ":" in name.value):
        fault = "hold `:`" if ":" in name.value else "start with `-`"
        message = f"a name cannot {fault}"
        remedy = "Use lower-case letters and hyphens"
        yield rules.INVALID_VALUE.at(
            document.value_span(name), message, remedy, effect=Effect(SKIPPED)
        )


def _misspellings(document: Document, key: str) -> list[Finding]:
    entries = (each.entry for each in document.unknown_keys if not each.parent)
    starts = [entry.start for entry in entries if intended(entry.name, [key])]
    return [each for each in mixed_file_findings(document) if each.span.start in starts]


def check_guards(document: Document) -> Iterator[Finding]:
    """Check `hooks`, which a plugin's sub-agent ignores."""
    if _HOOK_KEYS.search(document.source.text, document.start, document.end):
        from budgetlint.runtimes.claude_code import guards  # it loads the settings' schema

        hooks = guards.HOOKS | {"type": ["object", "null", "boolean"]}
        schema = {"type": "object", "x-access": True, "properties": {"hooks": hooks}}
        yield from guards.fatal_faults(document, YAML, guards.fatal_keys(schema, Effect(SKIPPED)))


def _opening(document: Document) -> tuple[int, int]:
    start = document.source.line_starts[0]
    return start, start + len("---")
