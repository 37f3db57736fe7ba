"""Unknown keys in a file that mixes budget settings with others, such as themes and permissions.

A key is reported only if it is a misspelling or a former name of a key in the schema, or is such a
key in the wrong place. Where the schema lists all keys of a block, every unknown key is reported.
"""

from collections.abc import Callable, Iterator
from functools import cache

from budgetlint.core import rules
from budgetlint.core.config import key_fixes
from budgetlint.core.config.document import Document, UnknownKey
from budgetlint.core.config.schema import Field
from budgetlint.core.config.spelling import did_you_mean, intended
from budgetlint.core.findings import Effect, Finding, Fix
from budgetlint.core.syntax.tree import Collection, Entry, KeyPath, Mapping, Scalar, dotted
from budgetlint.core.wording import listing, quote

EffectAt = Callable[[KeyPath], Effect | None]
"""What the runtime does with an unknown key at this path, where the schema cannot say it."""


def mixed_file_findings(document: Document, effect_at: EffectAt | None = None) -> list[Finding]:
    """Return the faults against the schema, without those about unrelated keys."""
    foreign = {unknown.entry.start for unknown in document.unknown_keys}
    findings = [
        finding
        for finding in document.findings
        if finding.rule != rules.DUPLICATE_KEY.name or finding.span.start not in foreign
    ]
    judge = _UnknownKeyChecker(document, effect_at)
    return findings + [found for key in document.unknown_keys for found in judge.findings(key)]


class _UnknownKeyChecker:
    def __init__(self, document: Document, effect_at: EffectAt | None) -> None:
        self._document = document
        self._effect_at = effect_at
        self._proper_places = _proper_places(document.schema)
        self._claimed: set[KeyPath] = set()
        """Places that a fix writes to. A second fix to one would make a duplicate."""

    def findings(self, unknown: UnknownKey) -> Iterator[Finding]:
        entry, field = unknown.entry, unknown.field
        name, path = entry.name, (*unknown.parent, entry.name)
        span = self._document.span(entry.key or entry.value)
        if name in field.schema.get("x-foreign-keys", ()):
            return
        if former := field.schema.get("x-former", {}).get(name):
            harm, remedy, *successor = former
            fix = (
                self._relocating_fix(path, entry, tuple(successor[0]), remedy)
                if successor
                else None
            )
            yield rules.UNKNOWN_KEY.at(span, f"{quote(name)} {harm}", remedy, fix)
        elif note := field.schema.get("x-misplaced", {}).get(name):
            effect = field.effect(note[2]) if len(note) > 2 else None
            yield rules.MISPLACED_KEY.at(span, f"{quote(name)} {note[0]}", note[1], effect=effect)
        elif known := _misspelling_of(entry, field):
            yield self._misspelt(unknown, known)
        elif misplaced := list(self._misplaced_below(path, entry, field)):
            yield from misplaced
        elif field.closed:
            remedy = did_you_mean(name, field.properties)
            remedy = remedy or f"The keys here are {listing(field.properties, 'and')}"
            message = f"unknown key {quote(name)}"
            yield rules.UNKNOWN_KEY.at(span, message, remedy, effect=self._effect(path, field))

    def _misspelt(self, unknown: UnknownKey, known: str) -> Finding:
        main = self._document.schema.main_path((*unknown.parent, known))
        if len(main) == len(unknown.parent) + 1:  # suggest the main name, if it is in this block
            known = str(main[-1])
        entry, home = unknown.entry, (*unknown.parent, known)
        if home in self._document.slots:
            remedy, fix = f"Remove it: {quote(known)} is set as well", None
            choices = key_fixes.beside_right_spelling(self._document, unknown, known)
        else:
            remedy, choices = f"Write {quote(known)}", []
            fix = self._relocating_fix((*unknown.parent, entry.name), entry, home, remedy)
        effect = self._effect((*unknown.parent, entry.name), unknown.field)
        span = self._document.span(entry.key or entry.value)
        return rules.UNKNOWN_KEY.at(
            span,
            f"unknown key {quote(entry.name)}",
            remedy,
            fix,
            effect=effect,
            alternatives=choices,
        )

    def _misplaced_below(self, path: KeyPath, entry: Entry, field: Field) -> Iterator[Finding]:
        """Report the schema's keys that are at this entry, or anywhere below it."""
        home = self._proper_places.get(entry.name)
        known = self._document.schema.at(*home) if home else None
        # A block that has a known name but no known key belongs to something else.
        if home and known and (known.type != "object" or _holds_setting(entry, known)):
            place = f"under {quote(dotted(home[:-1]))}" if home[:-1] else "at the top level"
            is_taken = home in self._document.slots
            remedy = f"{'Merge it into the one' if is_taken else 'Move it to its place'} {place}"
            message = f"{quote(entry.name)} is not read here"
            span = self._document.span(entry.key or entry.value)
            fix = self._relocating_fix(path, entry, home, remedy)
            yield rules.MISPLACED_KEY.at(
                span, message, remedy, fix, effect=self._effect(path, field)
            )
        elif isinstance(entry.value, Collection):
            if entry.name in self._document.schema.schema.get("x-free-form", ()):
                return
            for index, inner in enumerate(entry.value.entries):
                yield from self._misplaced_below(
                    (*path, inner.name if inner.key else index), inner, field
                )

    def _effect(self, path: KeyPath, field: Field) -> Effect | None:
        effect = self._effect_at(path) if self._effect_at else None
        return effect or field.effect("unknown")

    def _relocating_fix(self, path: KeyPath, entry: Entry, home: KeyPath, title: str) -> Fix | None:
        """A fix that renames an entry, or moves a single value."""
        document = self._document
        if home in document.slots or home in self._claimed or entry.key is None:
            return None
        self._claimed.add(home)
        if path[:-1] == home[:-1]:
            block = document.schema.at(*path[:-1]) or document.schema
            is_certain = key_fixes.is_safe_rename(entry.name, str(home[-1]), block)
            is_safe = is_certain and not document.schema.controls_access(home)
            return document.rewrite(entry.key, home[-1], is_safe=is_safe)
        if not isinstance(entry.value, Scalar) or len(self._claimed) > key_fixes.MOST_EDITED_KEYS:
            return None
        value, field = entry.value.value, document.schema.at(*home)
        if field and "x-holds" in field.schema:  # a variable's value must be text
            value = entry.value.text
        return key_fixes.move_value(document, path, value, home, title)


def _misspelling_of(entry: Entry, parent: Field) -> str | None:
    known = intended(entry.name, parent.properties)
    if known is None or parent.closed:
        return known
    field = parent.properties[known]
    if field.type != "object":
        return None if isinstance(entry.value, Mapping) else known
    # Short words such as `mode` and `model` are both real, so a block must hold a known key.
    return known if "x-distinctive" in field.schema or _holds_setting(entry, field) else None


def _holds_setting(entry: Entry, field: Field) -> bool:
    if not isinstance(entry.value, Mapping):
        return field.is_setting
    for inner in entry.value.entries:
        child = field.child(intended(inner.name, field.properties) or inner.name)
        if child and _holds_setting(inner, child):
            return True
    return False


@cache
def _proper_places(schema: Field) -> dict[str, tuple[str, ...]]:
    """Return the right place of each `x-distinctive` key, and of each dotted name."""
    homes = {".".join(path): path for path, _ in schema.walk() if len(path) > 1}
    distinctive = (path for path, field in schema.walk() if "x-distinctive" in field.schema)
    return homes | {path[-1]: path for path in distinctive}
