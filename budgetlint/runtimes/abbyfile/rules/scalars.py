"""Single values and blank items that Abbyfile does not read as they look."""

import re
from collections.abc import Iterator

from budgetlint.core import rules
from budgetlint.core.config.document import Document, Slot
from budgetlint.core.config.units import parse_go_duration
from budgetlint.core.findings import Edit, Finding, Fix, Rule
from budgetlint.core.numbers import AMBIGUOUS_NUMBER
from budgetlint.core.syntax.source import Span
from budgetlint.core.syntax.tree import MISMATCH, UNSET, Scalar, Sequence
from budgetlint.core.syntax.yaml_scalars import STANDARD_TAG, yaml_literal
from budgetlint.core.wording import quote
from budgetlint.runtimes.abbyfile.files.agent import Agent
from budgetlint.runtimes.abbyfile.rules.checked_budget import example

ZERO_IGNORED = Rule(
    "zero-ignored",
    "warning",
    "A 0 that means the default, or the base value",
    "In frontmatter, `head_lines`, `tail_lines` and `summary_lines` take their defaults when they "
    "are 0. Under `per_tool`, 0 means that the base value applies, so a cap of 0 there does not "
    "mean unlimited.",
    bad=example("context_budget:\n  tail_lines: 0\n"),
    good=example("context_budget:\n  tail_lines: 1\n"),
)
TRUNCATED_TEXT = Rule(
    "truncated-text",
    "warning",
    "Unquoted text loses its start or end",
    "YAML takes ` #` for the start of a comment, and a first word with `!` or `&` for a tag or "
    "an anchor. The model sees only the rest.",
    bad=example("description: Fixes bug #12 first\n"),
    good=example('description: "Fixes bug #12 first"\n'),
)
MEMORY_FALSE = Rule(
    "memory-false",
    "error",
    "`memory: false` turns memory on",
    "Abbyfile reads `memory` as text, and any text means on. The agent gets five more tools and a "
    "store on disk, and its long outputs are saved there.",
    bad={"tester.md": "---\nname: tester\nabbyfile:\n  tools: [Read]\n  memory: false\n---\n"},
    good={"tester.md": "---\nname: tester\nabbyfile:\n  tools: [Read]\n---\n"},
)

_GLUED_COMMENT = re.compile(r"[ \t]+#(?!budgetlint:)[^\s#]\S*+(?:[ \t]++(?!#\s)\S++)*+")


def check_scalars(document: Document, *, is_frontmatter: bool) -> Iterator[Finding]:
    for slot in document.slots.values():
        node, field = slot.entry.value, slot.field
        finding = None
        if "input_schema" in slot.path[:-2]:
            finding = _unwritable_key(document, slot)
        elif not isinstance(node, Scalar) or slot.value is MISMATCH:
            continue
        elif field.type == "integer" and slot.value is not UNSET and slot.value >= 0:
            finding = _ambiguous(document, slot, node)
            if not finding and slot.value == 0 and is_frontmatter:
                finding = _zero(document, slot, field.schema.get("x-frontmatter-zero"))
        elif "x-prose" in field.schema and not node.quote:
            finding = _truncated(document, slot, node)
        elif slot.path == ("tool_timeout",) and parse_go_duration(node.text) == 0:
            finding = _zero(document, slot, "default")
        if finding:
            yield finding


def _ambiguous(document: Document, slot: Slot, node: Scalar) -> Finding | None:
    if node.text == str(slot.value):
        return None
    digits = node.text.replace("_", "").lstrip("+")
    if digits.isdecimal() and digits.lstrip("0") != str(slot.value).lstrip("0"):
        cause, remedy = "is octal", f"Write `{digits.lstrip('0')}` or `{slot.value}`"
    elif node.value != slot.value:
        cause, remedy = "loses its fraction", "Write a whole number"
    else:
        return None
    message = f"{quote(node.text)} {cause}, so Abbyfile reads {slot.value}"
    return AMBIGUOUS_NUMBER.at(document.value_span(slot), message, remedy)


def _zero(document: Document, slot: Slot, meaning: str | None) -> Finding | None:
    if meaning is None:
        return None
    remedy = "Remove it, or write a value above 0"
    if meaning == "default":
        message = f"0 means the default here, so `{slot.name}` is {slot.field.default}"
    else:
        message = f"0 under `per_tool` means unset, so `{slot.name}` comes from the base budget"
        if slot.name.startswith("max_"):
            remedy = "Write a larger cap, or turn off both caps with `on_overflow: passthrough`"
    return ZERO_IGNORED.at(document.value_span(slot), message, remedy)


def _truncated(document: Document, slot: Slot, node: Scalar) -> Finding | None:
    text, start, end = document.source.text, slot.entry.value_start, slot.entry.end
    if start != node.start:
        return None
    if (node.tag and not node.tag.startswith(STANDARD_TAG)) or (
        node.anchor and not node.is_aliased
    ):
        lost, is_clear = text[start:end].split()[0], True
    elif comment := _GLUED_COMMENT.match(text, end):
        lost, end = comment[0].strip(), comment.end()
        is_clear = lost[1].isdecimal()
    else:
        return None
    whole = text[start:end].lstrip()
    start = end - len(whole)
    fix = Fix("Quote the value", (Edit(start, end, yaml_literal(whole, '"')),), is_safe=True)
    return TRUNCATED_TEXT.at(
        Span(document.source, start, end),
        f"YAML drops {quote(lost)} from this text, so Abbyfile reads {quote(node.text)}",
        "Quote the value" + ("" if is_clear else ", or start a comment with `# `"),
        fix if is_clear and "\n" not in whole else None,
    )


def _unwritable_key(document: Document, slot: Slot) -> Finding | None:
    key = slot.entry.key
    if key is None or isinstance(key.value, str):
        return None
    message = f"the key {quote(key.text)} is not text, so `abby build` cannot write it as JSON"
    fix = document.rewrite(key, key.text, is_safe=True)
    return rules.INVALID_TYPE.at(document.span(key), message, "Quote it", fix)


def says_no_memory(slot: Slot | None) -> bool:
    return bool(slot and slot.value.lower() in slot.field.schema["x-reads-as-off"])


def check_memory(agent: Agent) -> Iterator[Finding]:
    slot, document = agent.memory_slot, agent.documents[0] if agent.documents else None
    if slot and document and says_no_memory(slot):
        yield MEMORY_FALSE.at(
            document.value_span(slot),
            f"Abbyfile takes any text to mean on, so `memory: {slot.value}` turns memory on",
            "Remove the key, or write `null`",
            document.rewrite(slot.entry.value, None),
        )


_AGENT = "---\nname: tester\nabbyfile:\n  tools:\n    -{}\n---\n"
BLANK_ITEM = Rule(
    "blank-item",
    "warning",
    "An item of a list is blank",
    "Abbyfile drops a `-` that has no value, and a list that is left empty restricts nothing: "
    'with no `tools`, a sub-agent inherits every tool. In `command_policy`, `""` matches every '
    "command.",
    bad={"tester.md": _AGENT.format("")},
    good={"tester.md": _AGENT.format(" Read")},
)

_WHEN_NONE_IS_LEFT = {
    "tools": "with no tool left, the sub-agent inherits every one",
    "allowed_prefixes": "with no prefix left, every command is allowed",
}
_WHEN_TEXT_IS_EMPTY = {
    "allowed_prefixes": "every command starts with an empty text, so the list allows them all",
    "denied_substrings": "every command contains an empty text, so they are all refused",
}


def check_blank_items(document: Document) -> Iterator[Finding]:
    for slot in document.slots.values():
        if slot.field.type == "array" and isinstance(slot.entry.value, Sequence):
            for item in slot.entry.value.entries:
                if isinstance(item.value, Scalar) and (effect := _blank_effect(slot, item.value)):
                    remedy = "Fill it in, or remove it"
                    yield BLANK_ITEM.at(document.span(item.value), effect, remedy)


def _blank_effect(slot: Slot, item: Scalar) -> str | None:
    if item.value is not None:
        return None if item.text else _WHEN_TEXT_IS_EMPTY.get(slot.name)
    dropped = f"Abbyfile drops this blank item of `{slot.name}`"
    then = None if slot.value else _WHEN_NONE_IS_LEFT.get(slot.name)
    return f"{dropped}, and {then}" if then else dropped
