"""Changing one value in a document. Its syntax proposes the edits, which are then checked."""

from contextlib import suppress

from budgetlint.core.config.document import Document
from budgetlint.core.config.edit_checks import ABSENT, data_of, look_up, side_effect
from budgetlint.core.errors import BudgetError
from budgetlint.core.syntax.editor import Refused, Trail
from budgetlint.core.syntax.edits import Edit, Fix, apply_edits
from budgetlint.core.syntax.source import Source, display_path
from budgetlint.core.syntax.tree import (
    Collection,
    Entry,
    KeyPath,
    Mapping,
    Node,
    Scalar,
    Sequence,
    dotted,
)
from budgetlint.core.wording import quote


def set_value(document: Document, path: KeyPath, value: object) -> Document:
    """The document with `value` at `path`. Absent parents are made; a list's length appends."""
    while len(found := _found(document, path)) > 1 or (found and found[0].value.is_scattered):
        document = _remove_last(document, path)
    trail, editor = _follow(document, path), document.editor
    known, rest, holder = path[: len(trail) - 1], path[len(trail) - 1 :], trail[-1].value
    if rest and isinstance(rest[0], str) and isinstance(holder, Sequence) and holder.entries:
        raise BudgetError(
            f"{document.span(holder)}: {quote(trail[-1].name)} is a list, but must be a mapping "
            "of keys to values. Correct it, or reset it first"
        )
    slot = document.get(*known) if rest and isinstance(holder, Scalar) else None
    if slot and slot.field.types and slot.value is not None:  # a valid short form of the block
        reason = f"{quote(slot.name)} is a single value and not a mapping, so it would be lost"
        raise _cannot_edit(document, path, reason)
    try:
        edits = editor.insert(trail, known, rest, value) if rest else editor.replace(trail, value)
    except Refused as reason:
        raise _cannot_edit(document, path, str(reason)) from None
    return _confirmed(document, edits, path, value)


def remove_value(document: Document, path: KeyPath) -> Document:
    """The document without `path`, and without the parents that this leaves empty."""
    if not _found(document, path):
        if look_up(data_of(document), path) is not ABSENT:
            raise _cannot_edit(document, path, "`<<` merges it in from an anchor")
        return document
    document = _remove_last(document, path)
    while isinstance(path[-1], str) and _found(document, path):
        document = _remove_last(document, path)
    return _without_empty_parent(document, path)


def path_to_set(document: Document, keys: KeyPath) -> KeyPath:
    """Return the path at which a new value wins: the alias and letter case that the file has."""
    path = document.spellings.get(keys, [keys])[0]
    return _in_each_case(document, path)[-1]


def remove_field(document: Document, keys: KeyPath) -> Document:
    """Remove a field and its aliases. A block keeps the keys that the schema does not have."""
    field = document.schema.at(*keys)
    if field and not field.is_setting and not field.closed:
        for path in [path for path in document.slots if path and path[:-1] == keys]:
            document = remove_field(document, path)
        return document
    for spelling in document.spellings.get(keys, [keys]):
        for path in _in_each_case(document, spelling):
            document = remove_value(document, path)
    return document


def _in_each_case(document: Document, keys: KeyPath) -> list[KeyPath]:
    """The path in each letter case that the file has, where its block takes any."""
    for depth, key in enumerate(keys):
        block = document.slots.get(keys[:depth])
        if block and block.field.takes_any_case and isinstance(block.entry.value, Mapping):
            names = (each.name for each in block.entry.value.entries if each.name.lower() == key)
            paths = [(*keys[:depth], name, *keys[depth + 1 :]) for name in dict.fromkeys(names)]
            return paths or [keys]
    return [keys]


def move_value(
    document: Document, path: KeyPath, home: KeyPath, value: object
) -> tuple[Document, Document]:
    """The document without `path`, and then with `value` and its comments at `home`."""
    old, entry = document.editor, _found(document, path)[-1]
    start, end = old.comments_above(entry.start)
    above = [old.text[a:b] for a, b in old.comments_in(start, end)]
    after = old.comments_in(entry.end, document.source.line_end(entry.end))
    without = remove_value(_edited(document, [Edit(start, end, "")]), path)
    moved = set_value(without, home, value)
    new, placed = moved.editor, _found(moved, home)[-1]
    lines, edits = new.code_lines, []
    if above:
        at, newline = lines.line_start(placed.start), moved.source.newline_at(placed.start)
        edits.append(Edit(at, at, "".join(new.leading(placed.start) + c + newline for c in above)))
    comments = (old.text[a:b] for a, b in after)
    if lost := [c for c in comments if without.source.text.count(c) < old.text.count(c)]:
        at = lines.line_end(placed.end)
        edits.append(Edit(at, at, "  " + " ".join(lost)))
    return without, _confirmed(moved, edits, home, value) if edits else moved


def move(
    document: Document,
    parent: Mapping,
    entry: Entry,
    home: Document,
    path: tuple[str, ...],
    title: str,
    *,
    keep: bool = False,
) -> Fix | None:
    """Return a fix that moves an entry, with its comments, to `path` in a block of its file."""
    if not _is_editable(home):
        return None
    moved = document.editor.move(parent, entry, home.editor, _follow(home, path), path)
    if moved is None:
        return None
    copy, deletion = moved
    return Fix(title, (*copy,) if keep else (*copy, deletion))


def _without_empty_parent(document: Document, removed: KeyPath) -> Document:
    """Remove the parents that became empty, unless one has a comment or hides computed keys."""
    path = removed[:-1]
    if not path or (value := look_up(data_of(document), path)) not in (ABSENT, None, {}, []):
        return document
    if value is ABSENT:  # a TOML table that only its dotted keys made
        return _without_empty_parent(document, path)
    holder = _follow(document, path)[-2].value
    if not (isinstance(holder, Mapping) and holder.has_computed_keys):
        with suppress(BudgetError):
            return _without_empty_parent(_remove_last(document, path, every_comment=True), path)
    if value is None:  # YAML would read a key without a value as null
        return set_value(document, path, [] if isinstance(removed[-1], int) else {})
    return document


def _is_editable(document: Document) -> bool:
    root = document.root
    return isinstance(root, Mapping) or (isinstance(root, Scalar) and root.value is None)


def _follow(document: Document, path: KeyPath) -> Trail:
    """Return the root's entry, and then the entry of each step of the path that is written."""
    if document.root is None or not _is_editable(document):
        if not document.findings:
            raise _cannot_edit(document, path, "the file's keys are not written as literal text")
        raise BudgetError(f"{document.findings[0]} The file was left as it is.")
    trail = [Entry.of(None, document.root)]
    for step in path:
        if not (found := _entries(trail[-1].value, step)):
            break
        trail.append(found[-1])
    return trail


def _entries(node: Node, step: str | int) -> list[Entry]:
    if isinstance(node, Mapping):
        return [entry for entry in node.entries if entry.key and entry.name == step]
    if isinstance(node, Collection) and isinstance(step, int):
        return node.entries[step : step + 1]
    return []


def _found(document: Document, path: KeyPath) -> list[Entry]:
    """The entries at a path: several where a key is written twice."""
    trail = _follow(document, path[:-1])
    return _entries(trail[-1].value, path[-1]) if len(trail) == len(path) else []


def _remove_last(document: Document, path: KeyPath, *, every_comment: bool = False) -> Document:
    trail = _follow(document, path)
    edits = document.editor.remove(trail, path)
    return _confirmed(document, edits, path, ABSENT, every_comment=every_comment)


def _edited(document: Document, edits: list[Edit]) -> Document:
    old = document.source
    text = apply_edits(old.text, edits)
    end = document.end + len(text) - len(old.text)
    return Document(Source(old.path, text), document.syntax, document.schema, document.start, end)


def _confirmed(
    document: Document,
    edits: list[Edit],
    path: KeyPath,
    value: object,
    *,
    every_comment: bool = True,
) -> Document:
    """The edited document, provided that the edits changed that one value and nothing else."""
    edited = _edited(document, edits)
    if reason := side_effect(document, edited, path, value, every_comment=every_comment):
        raise _cannot_edit(document, path, reason)
    return edited


def _cannot_edit(document: Document, path: KeyPath, reason: str) -> BudgetError:
    return BudgetError(
        f"{display_path(document.source.path)}: {quote(dotted(path))} cannot be changed safely: "
        f"{reason}. Edit the file by hand"
    )
