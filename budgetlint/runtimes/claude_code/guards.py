"""Hooks that guard tools. If one cannot load, Claude Code drops the whole file that holds it."""

from collections.abc import Iterator

from budgetlint.core import rules
from budgetlint.core.config.document import Document
from budgetlint.core.config.schema import Field, Schema, load_schema
from budgetlint.core.findings import Effect, Finding
from budgetlint.core.syntax.interface import Syntax
from budgetlint.core.syntax.tree import Entry, Mapping, Sequence
from budgetlint.core.wording import quote

OTHER_KEYS: Schema = load_schema("claude_settings").schema["x-other-keys"]
HOOKS: Schema = OTHER_KEYS["properties"]["hooks"]


def fatal_faults(document: Document, syntax: Syntax, keys: Field) -> Iterator[Finding]:
    """Report the faults against `keys`, and guards outside `hooks`. Each costs the whole file."""
    effect = keys.effects["invalid"]
    checked = Document(
        document.source, syntax, keys, document.start, document.end, root=document.root
    )
    found = [each for each in checked.findings if each.effect == effect]
    for entry in document.root.entries if isinstance(document.root, Mapping) else ():
        if entry.key and _lists_hooks(entry):
            span, remedy = document.span(entry.key), "Put each event's name under `hooks`"
            if entry.name in HOOKS["properties"]:
                message = f"{quote(entry.name)} is outside `hooks`"
                found.append(rules.MISPLACED_KEY.at(span, message, remedy, effect=effect))
            elif entry.name == "hooks" and not keys.properties["hooks"].types:
                message = "`hooks` must be a mapping, not a list"
                found.append(rules.INVALID_TYPE.at(span, message, remedy, effect=effect))
    return (each._replace(old_amount=0) for each in found)


def fatal_keys(schema: Schema, effect: Effect) -> Field:
    return Field(schema, {"mistyped": effect, "invalid": effect})


def _lists_hooks(entry: Entry) -> bool:
    items = entry.value.entries if isinstance(entry.value, Sequence) else ()
    return any(isinstance(item.value, Mapping) for item in items)
