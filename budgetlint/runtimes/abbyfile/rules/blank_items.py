"""Items of a list that are blank, which Abbyfile drops or matches against everything."""

from collections.abc import Iterator

from budgetlint.core.config.document import Document, Slot
from budgetlint.core.findings import Finding, Rule
from budgetlint.core.syntax.tree import Scalar, Sequence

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
                if isinstance(item.value, Scalar) and (effect := _effect(slot, item.value)):
                    remedy = "Fill it in, or remove it"
                    yield BLANK_ITEM.at(document.span(item.value), effect, remedy)


def _effect(slot: Slot, item: Scalar) -> str | None:
    if item.value is not None:
        return None if item.text else _WHEN_TEXT_IS_EMPTY.get(slot.name)
    dropped = f"Abbyfile drops this blank item of `{slot.name}`"
    then = None if slot.value else _WHEN_NONE_IS_LEFT.get(slot.name)
    return f"{dropped}, and {then}" if then else dropped
