"""Reports keys that the schema does not have at their place: misspelt, misplaced or unknown."""

from collections.abc import Iterator, Sequence
from functools import cache

from budgetlint.core import rules
from budgetlint.core.config import editing, key_fixes
from budgetlint.core.config.document import Document, UnknownKey
from budgetlint.core.config.schema import Field
from budgetlint.core.config.spelling import did_you_mean, intended
from budgetlint.core.findings import Finding, Fix
from budgetlint.core.syntax.tree import KeyPath, Mapping, Scalar, dotted
from budgetlint.core.wording import listing, quote

# A finding, and the place that its key was meant for.
_Verdict = tuple[Finding, Document, KeyPath]


def schema_findings(documents: Sequence[Document]) -> list[Finding]:
    """Every fault against the schemas in the blocks of one file, one finding for each."""
    findings: list[Finding] = []
    meant: set[tuple[Document, KeyPath]] = set()
    for document in documents:
        for unknown in document.unknown_keys:
            if verdict := _check_key(unknown, document, documents):
                finding, home, path = verdict
                findings.append(finding._replace(fix=None) if (home, path) in meant else finding)
                meant.update((home, path[:length]) for length in range(1, len(path) + 1))
    for document in documents:
        explained = {
            id(finding)
            for path, finding in document.invalid.items()
            if finding.rule == rules.MISSING_KEY.name and (document, path) in meant
        }
        findings += [finding for finding in document.findings if id(finding) not in explained]
    return findings


def _check_key(
    unknown: UnknownKey, document: Document, documents: Sequence[Document]
) -> _Verdict | None:
    name, field = unknown.entry.name, unknown.field
    span = document.span(unknown.entry.key or unknown.entry.value)
    if name in field.schema.get("x-foreign-keys", ()):
        return None
    if note := field.schema.get("x-misplaced", {}).get(name):
        finding = rules.MISPLACED_KEY.at(span, f"{quote(name)} {note[0]}", note[1])
        return finding, document, (*unknown.parent, name)
    if homes := list(_proper_places(unknown, name, document, documents)):
        return _misplaced(unknown, document, *homes[0], certain=len(homes) == 1)
    if known := intended(name, field.properties):
        return _misspelt(unknown, document, documents, known)
    elsewhere = {key for other in documents for key in _places(other.schema) if "_" in key}
    if known := intended(name, elsewhere | set(field.schema.get("x-misplaced", ()))):
        return _misspelt(unknown, document, documents, known)
    if not field.closed or unknown.entry.value.is_aliased:  # such a key only holds an anchor
        return None
    if holder := _parent_by_lost_indent(unknown, document):
        return _misplaced(unknown, document, document, holder, certain=True)
    glued, colon, _ = name.partition(":")
    if colon and glued in field.properties:
        remedy = "Put a space after the colon"
    else:
        remedy = did_you_mean(name, field.properties) or (
            f"The keys here are {listing(field.properties, 'and')}"
        )
    finding = _unknown(unknown, document, remedy)
    return finding, document, (*unknown.parent, name)


def _unknown(
    unknown: UnknownKey, document: Document, remedy: str, fix: Fix | None = None
) -> Finding:
    span = document.span(unknown.entry.key or unknown.entry.value)
    problem, effect = f"unknown key {quote(unknown.entry.name)}", unknown.field.effect("unknown")
    return rules.UNKNOWN_KEY.at(span, problem, remedy, fix, effect=effect)


def _misspelt(
    unknown: UnknownKey, document: Document, documents: Sequence[Document], known: str
) -> _Verdict:
    key = unknown.entry.key or unknown.entry.value
    path = (*unknown.parent, known)
    fix, choices = None, []
    if path in document.slots:
        remedy = f"Remove it: {quote(known)} is set as well"
        choices = key_fixes.beside_right_spelling(document, unknown, known)
    elif unknown.mapping.has_computed_keys and not isinstance(unknown.entry.value, Scalar):
        remedy = (
            f"Write {quote(known)}, which then replaces the same key from `**`, if there is one"
        )
    else:
        # The key may belong elsewhere, and a later fix may move it there.
        places = [(document, path)]
        if known not in unknown.field.properties:
            places += _proper_places(unknown, known, document, documents)
        is_certain = key_fixes.is_safe_rename(unknown.entry.name, known, unknown.field)
        is_safe = is_certain and not any(home.schema.controls_access(at) for home, at in places)
        remedy, fix = f"Write {quote(known)}", document.rewrite(key, known, is_safe=is_safe)
    finding = _unknown(unknown, document, remedy, fix)
    return finding._replace(alternatives=tuple(choices)), document, path


@cache
def _places(schema: Field) -> dict[str, list[tuple[str, ...]]]:
    """The paths at which each key is read, also by its dotted name."""
    places: dict[str, list[tuple[str, ...]]] = {}
    for path, _ in schema.walk():
        for name in {".".join(path[start:]) for start in range(len(path))}:
            places.setdefault(name, []).append(path)
    return places


def _proper_places(
    unknown: UnknownKey, name: str, document: Document, documents: Sequence[Document]
) -> Iterator[tuple[Document, tuple[str, ...]]]:
    for home in documents:
        for path in _places(home.schema).get(name, ()):
            # Among other tools' keys, a word like `bash` counts only if its block is there too.
            distinctive = "_" in name or "." in name or len(path) == 1 or path[:-1] in home.slots
            shared = name in unknown.field.schema.get("x-shared-keys", ())
            if unknown.field.closed or distinctive or shared:
                yield home, path


def _parent_by_lost_indent(unknown: UnknownKey, document: Document) -> tuple[str, ...] | None:
    """The place of an entry that lost its indent, and stands beside `per_tool` or its like."""
    value = unknown.entry.value
    keys = {entry.name for entry in value.entries} if isinstance(value, Mapping) else set()
    for name, sibling in unknown.field.properties.items():
        named = sibling.named_by_user.get("")
        is_written = (*unknown.parent, name) in document.slots
        if keys and named and is_written and keys <= named.properties.keys():
            return (*map(str, unknown.parent), name, unknown.entry.name)
    return None


def _misplaced(
    unknown: UnknownKey, document: Document, home: Document, path: tuple[str, ...], *, certain: bool
) -> _Verdict | None:
    entry = unknown.entry
    shared = entry.name in unknown.field.schema.get("x-shared-keys", ())
    taken = path in home.slots
    if shared and (taken or home.root is None or not _value_fits(unknown, home.schema.at(*path))):
        return None
    place = f"under {quote(dotted(path[:-1]))}" if path[:-1] else "at the top level"
    if home is not document:
        place = f"{place} in {home.title}" if path[:-1] else f"in {home.title}"
    remedy = f"{'Copy' if shared else 'Move'} it to its place {place}"
    fix = None
    if taken:
        remedy = f"Merge it into the {quote(path[-1])} {place}"
    elif unknown.field.child(entry.name):
        remedy = f"Put it under a name here, or move it to its place {place}"
    elif _may_belong_here(unknown):
        remedy = f"Remove it, or move it to its place {place}"
    elif certain and not (shared and _has_foreign_items(unknown, home.schema.at(*path))):
        fix = editing.move(document, unknown.mapping, entry, home, path, remedy, keep=shared)
        if fix and not shared:
            written = (*unknown.parent, entry.name)
            fix = fix._replace(is_safe=key_fixes.is_safe_move(document, written, home, path))
    message, effect = f"{quote(entry.name)} is not read here", unknown.field.effect("unknown")
    span = document.span(entry.key or entry.value)
    return rules.MISPLACED_KEY.at(span, message, remedy, fix, effect=effect), home, path


def _may_belong_here(unknown: UnknownKey) -> bool:
    """Whether the key may be meant for where it stands, such as a cap in a custom tool."""
    is_plain_word = unknown.entry.name.isalpha() and isinstance(unknown.entry.value, Scalar)
    return bool(unknown.parent and is_plain_word) or any(isinstance(s, int) for s in unknown.parent)


def _has_foreign_items(unknown: UnknownKey, field: Field | None) -> bool:
    """Whether a list that another tool reads too has an item that only that tool knows."""
    known = field.items.schema.get("x-suggestions") if field else None
    items = [item.value for item in getattr(unknown.entry.value, "entries", [unknown.entry])]
    words = ",".join(getattr(item, "text", "?") for item in items).replace(",", " ").split()
    return bool(known) and not all(intended(word, known or ()) for word in words)


def _value_fits(unknown: UnknownKey, field: Field | None) -> bool:
    """Whether a key that another tool also reads has a value that fits the schema's field."""
    value = unknown.entry.value
    if field and field.type == "array" and field.items.type == "object":
        return any(isinstance(item.value, Mapping) for item in getattr(value, "entries", ()))
    text = getattr(value, "text", "a collection").lower()
    return getattr(value, "value", text) is not None and not (
        field and text in field.schema.get("x-reads-as-off", ())
    )
