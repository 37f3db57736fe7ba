"""Fixes that rename, move or remove a key, and when they are safe.

A fix is unsafe if it changes what an agent may do, widens a value's scope, or touches a name that
may belong to someone else.
"""

from budgetlint.core.config import editing
from budgetlint.core.config.document import Document, UnknownKey
from budgetlint.core.config.schema import Field
from budgetlint.core.config.spelling import is_same_word
from budgetlint.core.errors import BudgetError
from budgetlint.core.findings import Edit, Fix
from budgetlint.core.syntax.edits import common_prefix_length
from budgetlint.core.syntax.tree import Entry, KeyPath, Mapping, Scalar, plain_data
from budgetlint.core.wording import quote

MOST_EDITED_KEYS = 20
"""How many keys of one file get a fix that moves or removes them. Each parses the file again."""
_SHORTEST_UNIQUE_NAME = 10
_FEWEST_WORDS_IN_UNIQUE_VARIABLE = 4


def is_safe_rename(typed: str, known: str, block: Field) -> bool:
    """Whether a key can only be a misspelling of `known`. The caller checks `controls_access`."""
    if block.closed:
        return True
    if known.isupper():  # a variable may be meant for the project's own programs
        return typed.isupper() and len(known.split("_")) >= _FEWEST_WORDS_IN_UNIQUE_VARIABLE
    return len(known) >= _SHORTEST_UNIQUE_NAME or is_same_word(typed, known)


def is_safe_move(document: Document, path: KeyPath, home: Document, target: KeyPath) -> bool:
    """Whether a key can move to `target` in `home` and still mean what its author wrote."""
    block: Field | None = document.schema
    for step in path[:-1]:  # under a server, a provider or an agent, it was meant for that one
        block = block and block.properties.get(str(step))
    field = home.schema.at(*target)
    if block is None or field is None:
        return False
    is_unique = "x-distinctive" in field.schema or len(str(path[-1])) >= _SHORTEST_UNIQUE_NAME
    made = (target[:end] for end in range(1, len(target) + 1) if target[:end] not in home.slots)
    return (block.closed or is_unique) and not any(map(home.schema.controls_access, made))


def move_value(
    document: Document, path: KeyPath, value: object, target: KeyPath, title: str
) -> Fix | None:
    """A fix that moves a single value, with its comments."""
    try:
        without, moved = editing.move_value(document, path, target, value)
    except BudgetError:
        return None
    edits = _edits_of_move(document.source.text, without.source.text, moved.source.text)
    return Fix(title, edits, is_safe_move(document, path, document, target))


def beside_right_spelling(document: Document, unknown: UnknownKey, known: str) -> list[Fix]:
    """The choices for a misspelt key whose right spelling is set too: merge it, or remove it."""
    if unknown not in document.unknown_keys[:MOST_EDITED_KEYS]:
        return []
    entry, target = unknown.entry, (*unknown.parent, known)
    old, name = document.source.text, quote(entry.name)
    try:
        without = merged = editing.remove_value(document, (*unknown.parent, entry.name))
        for inner in _mergeable(entry, document, target):
            merged = editing.set_value(merged, (*target, inner.name), plain_data(inner.value))
    except BudgetError:
        return []
    removal = Fix(f"Remove {name}", (_edit_between(old, without.source.text),))
    if merged is without:
        return [removal]
    edits = _edits_of_move(old, without.source.text, merged.source.text)
    return [Fix(f"Merge {name} into {quote(known)}", edits), removal]


def _mergeable(entry: Entry, document: Document, target: KeyPath) -> list[Entry]:
    """The entries of a block, if they are single values that the block at `target` lacks."""
    other = document.slots[target].entry.value
    if not (isinstance(entry.value, Mapping) and isinstance(other, Mapping)):
        return []
    entries = entry.value.entries
    fits = all(isinstance(each.value, Scalar) and not other.get(each.name) for each in entries)
    return entries if fits and len(entries) <= MOST_EDITED_KEYS else []


def _edits_of_move(old: str, without: str, moved: str) -> tuple[Edit, ...]:
    """A removal and an insertion. One wide edit would repeat the text between, secrets included."""
    removal, insertion = _edit_between(old, without), _edit_between(without, moved)
    if insertion.end < removal.start:
        return insertion, removal
    if insertion.start > removal.start + len(removal.text):
        shift = len(old) - len(without)
        return removal, Edit(insertion.start + shift, insertion.end + shift, insertion.text)
    return (_edit_between(old, moved),)


def _edit_between(old: str, new: str) -> Edit:
    start = common_prefix_length(old, new)
    kept = common_prefix_length(old[start:][::-1], new[start:][::-1])
    return Edit(start, len(old) - kept, new[start : len(new) - kept])
