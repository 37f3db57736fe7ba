"""Where a value leads, and the outline of a file."""

from typing import NamedTuple

from budgetlint.core.config.document import Document
from budgetlint.core.syntax.source import Span
from budgetlint.core.syntax.tree import Collection, Entry, KeyPath, Mapping, Scalar, Sequence
from budgetlint.core.wording import printable
from budgetlint.core.workspace import absolute
from budgetlint.lint.secrets import masked_text
from budgetlint_lsp.analysis.analysed_file import AnalysedFile, CursorPlace
from budgetlint_lsp.analysis.unwritten import unwritten_settings

_LONGEST_DETAIL = 60
_TYPES: dict[type, str] = {Mapping: "object", Sequence: "array"}


class Symbol(NamedTuple):
    name: str
    detail: str
    type: str
    """`object`, `array` or `value`."""
    whole: tuple[int, int]
    key: tuple[int, int]
    children: "list[Symbol]"


def definitions(subject: AnalysedFile, offset: int) -> list[Span]:
    place = subject.place_at(offset)
    if place is None:
        return []
    if place.is_tool_entry:
        declaration = subject.tools(place.document).get(place.slot.name)
        return [declaration] if declaration else []
    if unwritten := unwritten_settings(subject).get(place.document.key_span(place.slot).start):
        return [*_winners(subject, place), *(each.span for each in unwritten.values() if each.span)]
    if "x-path" in place.slot.field.schema and isinstance(place.slot.value, str):
        path = absolute(subject.source.path.parent / place.slot.value)
        is_there = subject.workspace.is_file(path)
        return [Span(subject.workspace.read(path), 0, 0)] if is_there else []
    return _winners(subject, place)


def _winners(subject: AnalysedFile, place: CursorPlace) -> list[Span]:
    """The value in effect instead of this one, and those that hide it for single tools."""
    settings = [subject.setting(place)] + [
        setting
        for tool in subject.tools(place.document)
        for setting in subject.settings(place.document, tool).values()
        if any(place.holds(hidden.span) for hidden in setting.shadows)
    ]
    spans = [each.span for each in settings if each and each.span and not place.holds(each.span)]
    return list({(span.source.path, span.start): span for span in spans}.values())


def symbols(subject: AnalysedFile) -> list[Symbol]:
    """The outline of our keys. Another program's have their own, and may hold secrets."""
    if subject.is_draft:
        return []
    masked = masked_text(subject.source, subject.kind)
    return [
        symbol
        for document in subject.documents
        if isinstance(document.root, Collection)
        for symbol in _members(document, (), document.root, masked)
    ]


def _members(document: Document, path: KeyPath, node: Collection, masked: str) -> list[Symbol]:
    field = document.schema.at(*path)
    members = []
    for index, entry in enumerate(node.entries):
        own = (*path, field.canonical_name(entry.name) if field and entry.key else index)
        slot = document.slots.get(own)
        if CursorPlace(document, slot, None).is_ours() if slot else field and field.closed:
            members.append(_symbol(document, own, entry, masked))
    return members


def _symbol(document: Document, path: KeyPath, entry: Entry, masked: str) -> Symbol:
    node, whole = entry.value, (entry.start, max(entry.end, (entry.key or entry).end))
    slot = document.slots.get(path)
    is_plain = masked[node.start : node.end] == document.source.text[node.start : node.end]
    name = entry.name if entry.key else (_item_name(entry) if is_plain else "") or str(path[-1])
    is_setting = entry.key and slot and slot.field.is_setting
    detail = node.text if isinstance(node, Scalar) and is_setting and is_plain else ""
    # An alias's members lie elsewhere in the file.
    is_here = slot and node.start >= entry.start
    return Symbol(
        printable(name).strip() or '""',
        printable(detail[:_LONGEST_DETAIL]),
        _TYPES.get(type(node), "value"),
        whole,
        (entry.start, entry.key.end) if entry.key and entry.key.start == entry.start else whole,
        _members(document, path, node, masked) if is_here and isinstance(node, Collection) else [],
    )


def _item_name(item: Entry) -> str:
    named = item.value.get("name") if isinstance(item.value, Mapping) else item
    return named.value.text[:_LONGEST_DETAIL] if named and isinstance(named.value, Scalar) else ""
