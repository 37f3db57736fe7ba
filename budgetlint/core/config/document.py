"""One block of a file: its tree, its values as the schema types them, and its faults."""

from functools import cached_property
from typing import Any, NamedTuple

from budgetlint.core import rules
from budgetlint.core.config import values
from budgetlint.core.config.schema import Field
from budgetlint.core.config.units import format_size
from budgetlint.core.findings import Edit, Effect, Finding, Fix, Related
from budgetlint.core.syntax.editor import Editor
from budgetlint.core.syntax.interface import Syntax
from budgetlint.core.syntax.source import MAX_BYTES, Source, Span
from budgetlint.core.syntax.tree import (
    COMPUTED,
    MISMATCH,
    UNSET,
    Entry,
    Key,
    KeyPath,
    Mapping,
    Node,
    ReadError,
    Scalar,
    Sequence,
    TooLarge,
)
from budgetlint.core.wording import quote


class Slot(NamedTuple):
    """A key or an item that the schema knows, with its value, which may be UNSET or MISMATCH."""

    path: KeyPath
    entry: Entry
    field: Field
    value: Any

    @property
    def name(self) -> str:
        return next((step for step in reversed(self.path) if isinstance(step, str)), "")


class UnknownKey(NamedTuple):
    """A key that the schema does not have at this place."""

    parent: KeyPath
    field: Field
    mapping: Mapping
    entry: Entry


class Document:
    """One block of a file, decoded and checked against its schema."""

    def __init__(
        self,
        source: Source,
        syntax: Syntax,
        schema: Field,
        start: int = 0,
        end: int | None = None,
        *,
        title: str = "the file",
        root: Node | None = None,
    ) -> None:
        """Reads text[start:end], unless the caller has its `root` already."""
        self.source = source
        self.syntax = syntax
        self.schema = schema
        self.start = start
        self.end = len(source.text) if end is None else end
        self.title = title
        self.slots: dict[KeyPath, Slot] = {}
        self.unknown_keys: list[UnknownKey] = []
        self.computed: set[KeyPath] = set()
        self._read_faults: list[Finding] = []
        self.root = root or self._parse()
        self.value: dict[str, Any] = {}
        """The data, without the keys that are unknown, mistyped or computed."""
        if self.root is not None:
            decoded = self._decode((), Entry.of(None, self.root), schema)
            self.value = decoded if isinstance(decoded, dict) else {}

    def get(self, *path: str | int) -> Slot | None:
        """The slot at a path, if it holds a value of the right type."""
        slot = self.slots.get(path)
        return None if slot is None or slot.value is UNSET or slot.value is MISMATCH else slot

    @cached_property
    def spellings(self) -> dict[KeyPath, list[KeyPath]]:
        """The paths under which each value is written, by its main path. The first one wins."""
        found: dict[KeyPath, list[KeyPath]] = {}
        for path in (*self.slots, *self.computed):
            found.setdefault(self.schema.main_path(path), []).append(path)
        for paths in found.values():
            if len(paths) > 1:
                paths.sort(key=self.schema.alias_rank)
        return found

    def span(self, node: Node) -> Span:
        return Span(self.source, node.start, node.end)

    def key_span(self, slot: Slot) -> Span:
        return self.span(slot.entry.key or slot.entry.value)

    def value_span(self, slot: Slot) -> Span:
        """The value, or its key where the value is empty or fills lines of its own."""
        entry = slot.entry
        if entry.key and (entry.value.fills_lines or entry.value_start == entry.end):
            return self.span(entry.key)
        return Span(self.source, entry.value_start, entry.end)

    @cached_property
    def editor(self) -> Editor:
        assert self.root is not None
        return self.syntax.editor(self.source, self.start, self.end, self.root)

    def rewrite(self, node: Node, value: object, *, is_safe: bool = False) -> Fix | None:
        """A fix that gives a key or a value new text, unless aliases share it."""
        if node.anchor or node.fills_lines:
            return None
        if isinstance(node, Key):
            name = self.syntax.key(str(value), node.quote)
            edits = tuple(Edit(key.start, key.end, name) for key in (node, *node.repeats))
            return Fix(f"Write {quote(name)}", edits, is_safe)
        literal = self.syntax.literal(value, node.quote if isinstance(node, Scalar) else "")
        return Fix(f"Write {quote(literal)}", (Edit(node.start, node.end, literal),), is_safe)

    @property
    def findings(self) -> list[Finding]:
        """Every fault but unknown keys, which are judged with the file's other blocks."""
        return [*self._read_faults, *self.invalid.values()]

    @cached_property
    def invalid(self) -> dict[KeyPath, Finding]:
        """Values of the right type that the schema refuses, and required keys that are absent."""
        if () not in self.slots or self.slots[()].value is MISMATCH:
            return {}
        faults = list(values.faults(self.schema, self.value))
        for slot in self.slots.values():
            if slot.field.unit and (fault := values.duration_fault(slot.path, *slot[2:])):
                faults.append(fault)
        if not faults:
            return {}
        # A mistyped or computed value is missing from its parent. That is not a second fault.
        holes = self.computed | {
            slot.path for slot in self.slots.values() if slot.value is MISMATCH
        }
        parents = {hole[:-1] for hole in holes}
        return {
            fault.path: self._report(fault)
            for fault in faults
            if fault.path not in (holes if fault.about == "absence" else parents)
        }

    def _report(self, fault: values.Fault) -> Finding:
        if fault.about == "absence":
            return self._report_absence(fault.path)
        slot = self.slots[fault.path]
        span = self.key_span(slot) if fault.about == "key" else self.value_span(slot)
        subject = "a name" if fault.about == "key" else self._subject(slot)
        message = f"{subject} {fault.problem}"
        fix = self._corrected(slot, fault.meant)
        choices = (self.rewrite(slot.entry.value, choice) for choice in fault.choices)
        return rules.INVALID_VALUE.at(
            span,
            message,
            fault.remedy,
            fix,
            effect=slot.field.effect("invalid"),
            alternatives=filter(None, choices),
        )

    def _corrected(self, slot: Slot, meant: object) -> Fix | None:
        """A fix that writes what the author meant, if that is known."""
        if meant is None:
            return None
        is_safe = not self.schema.controls_access(slot.path)
        return self.rewrite(slot.entry.value, meant, is_safe=is_safe)

    def _report_absence(self, path: KeyPath) -> Finding:
        parent = self.slots[path[:-1]]
        field = parent.field.child(path[-1]) or parent.field
        if empty := self.slots.get(path):
            span = self.key_span(empty)
        elif isinstance(node := parent.entry.value, Mapping) and node.entries:
            span = self.span(parent.entry.key or node.entries[0].key or node)
        else:
            span = self.key_span(parent) if parent.path else Span(self.source, *[self.start] * 2)
        message = f"{self._subject(parent)} needs {quote(str(path[-1]))}"
        remedy = "Give it a value" if empty else "Add it"
        if field.type != "object" and (sample := values.sample(field)) is not None:
            remedy += f", such as {quote(sample if empty else f'{path[-1]}: {sample}')}"
        return rules.MISSING_KEY.at(
            span, message, remedy, effect=field.effect("invalid"), identity=[str(path[-1])]
        )

    def _subject(self, slot: Slot) -> str:
        if not slot.path:
            return self.title
        return ("an item of " if isinstance(slot.path[-1], int) else "") + quote(slot.name)

    def _parse(self) -> Node | None:
        source = self.source
        reads_on = self.syntax.replaces_bad_bytes and source.undecodable_at and not source.too_large
        if not reads_on and (fault := unreadable(source)):
            self._read_faults.append(fault)
            return None
        try:
            return self.syntax.parse(self.source.text, self.start, self.end)
        except ReadError as error:
            span = Span(self.source, error.offset, min(error.offset + 1, self.end))
            if isinstance(error, TooLarge):
                fault = rules.INPUT_TOO_LARGE.at(span, error.problem, error.remedy)
            else:
                effect = self.schema.effect("mistyped")
                fault = rules.SYNTAX_ERROR.at(
                    span, error.problem, error.remedy, error.fix, effect=effect
                )
            self._read_faults.append(fault)
            return None

    def _decode(self, path: KeyPath, entry: Entry, field: Field) -> object:
        node, value = entry.value, MISMATCH
        if isinstance(node, Scalar):
            value = self.syntax.convert(node, field.types)
            if value is COMPUTED:
                self.computed.add(path)
                value = UNSET
        elif isinstance(node, Mapping):
            if not field.types or "object" in field.types:
                value = self._decode_mapping(path, node, field)
        elif not isinstance(node, Sequence):
            self.computed.add(path)
            return UNSET
        elif not field.types or "array" in field.types:
            value = self._decode_items(path, node, field.items)
        slot = self.slots[path] = Slot(path, entry, field, value)
        if value is MISMATCH:
            self._read_faults.append(self._report_mismatch(slot))
        return value

    def _decode_items(self, path: KeyPath, node: Sequence, field: Field) -> list[object]:
        items: list[object] = []
        for entry in node.entries:
            item = self._decode((*path, len(items)), entry, field)
            if item is not UNSET and item is not MISMATCH:
                items.append(item)
        return items

    def _decode_mapping(self, path: KeyPath, node: Mapping, field: Field) -> dict[str, object]:
        decoded: dict[str, object] = {}
        entries = {entry.key.text: entry for entry in node.effective() if entry.key}
        if len(entries) != len(node.entries) or node.merged or field.takes_any_case:
            self._refuse_duplicates(node, field)
            if node.has_computed_keys:
                self.computed.add((*path, ""))
        for name, entry in entries.items():
            child = field.properties.get(name)
            if child is None:
                name = field.canonical_name(name)
                child = field.child(name)
                if child is None or self._is_setting_among_names(entry, field, child):
                    self.unknown_keys.append(UnknownKey(path, field, node, entry))
                    continue
            value = self._decode((*path, name), entry, child)
            if value is UNSET and child.type == "object" and name not in field.properties:
                value = {}
            if value is not UNSET and value is not MISMATCH:
                decoded[name] = value
        return decoded

    def _is_setting_among_names(self, entry: Entry, parent: Field, child: Field) -> bool:
        """Whether a setting stands where a name belongs, as in `per_tool: {head_lines: 5}`."""
        top = self.schema.properties.get(entry.name)
        is_known = entry.name in child.properties or bool(top and "x-distinctive" in top.schema)
        is_value = isinstance(entry.value, Scalar) and entry.value.value is not None
        return is_value and is_known and entry.name not in parent.properties

    def _refuse_duplicates(self, node: Mapping, field: Field) -> None:
        seen: dict[str, Entry] = {}
        for entry in node.entries:
            first = seen.setdefault(field.canonical_name(entry.name), entry)
            if first is not entry and first.key and entry.key:
                effect = field.effect("duplicate") or Effect("the first value is lost")
                finding = rules.DUPLICATE_KEY.at(
                    self.span(entry.key),
                    f"{quote(entry.name)} is set twice",
                    "Keep one",
                    related=[Related(self.span(first.key), "first set here")],
                    effect=effect,
                )
                self._read_faults.append(finding)
        for merged in node.merged:
            self._refuse_duplicates(merged, field)

    def _report_mismatch(self, slot: Slot) -> Finding:
        node, field = slot.entry.value, slot.field
        found = "a list" if isinstance(node, Sequence) else "a mapping"
        if isinstance(node, Scalar):
            found = ("the text " if node.quote else "") + quote(node.text) if node.text else "empty"
            if node.quote and field.type == "object" and not field.closed:
                found = "text"  # this block also holds other settings, so it may be a secret
        fix = self._corrected(slot, _intended_value(node, field))
        remedy = fix.title if fix else values.example(field)
        if fix and isinstance(node, Scalar) and node.quote and fix.edits[0].text == node.text:
            remedy = "Remove the quotes"
            fix = fix._replace(title=remedy)
        if isinstance(node, Scalar) and not node.quote and field.type == "object":
            key, colon, _ = node.text.partition(":")
            remedy = "Put a space after the colon" if colon and field.child(key) else remedy
        message = f"{self._subject(slot)} must be {values.expected(field)}, not {found}"
        return rules.INVALID_TYPE.at(
            self.value_span(slot),
            message,
            remedy,
            fix,
            effect=field.effect("mistyped"),
        )


def unreadable(source: Source) -> Finding | None:
    if source.too_large:
        message = f"the file is larger than {format_size(MAX_BYTES)}, so it is not checked"
        return rules.INPUT_TOO_LARGE.at(Span(source, 0, 0), message, "Shorten or exclude it")
    if (offset := source.undecodable_at) is not None:
        message = "the file is not UTF-8 text, so it is not checked"
        return rules.NOT_UTF8.at(Span(source, offset, offset), message, "Save it as UTF-8")
    return None


def _intended_value(node: Node, field: Field) -> object:
    if isinstance(node, Sequence) and field.schema.get("x-comma-separated"):
        items = [entry.value for entry in node.entries]
        texts = [item.text for item in items if isinstance(item, Scalar)]
        return ", ".join(texts) if len(texts) == len(items) else None
    if not isinstance(node, Scalar) or not node.text or field.type == "string":
        return None
    # Commas split a list of names for sure; in a command or a path they may be part of it.
    if field.type == "array" and "," in node.text and not field.schema.get("x-comma-separated"):
        return None
    if field.type == "array" and (field.items.type == "object" or field.schema.get("x-words")):
        return None
    grouped = node.text.replace(",", "")
    is_grouped = grouped.isdecimal() and len(grouped) < 20 and f"{int(grouped):,}" == node.text
    return values.from_text(field, grouped if is_grouped else node.text)
