"""TOML 1.1 as a located tree. tomli checks it and gives the values; tokens give the positions."""

import datetime
import re
from functools import reduce
from itertools import islice
from typing import Any, NamedTuple

from budgetlint.core.syntax.source import BOM
from budgetlint.core.syntax.toml_syntax.loading import load_toml
from budgetlint.core.syntax.toml_syntax.tokens import KEY_PARTS, code_tokens
from budgetlint.core.syntax.tree import (
    MAX_DEPTH,
    MAX_NODES,
    Collection,
    Entry,
    Key,
    KeyPath,
    Mapping,
    Node,
    Scalar,
    Sequence,
    TooLarge,
)


class Statement(NamedTuple):
    """A `[header]`, an `[[array header]]` or a `key = value`."""

    path: KeyPath
    table: KeyPath
    """The path of the header or inline table that contains it. For a header, its own."""
    start: int
    end: int
    is_header: bool


class Scope(Mapping):
    """The root or an inline table: what holds statements."""

    def __init__(self, start: int, end: int, *, bracketed: bool) -> None:
        super().__init__(start, end, [], bracketed)
        self.statements: list[Statement] = []
        self.key_places: list[tuple[int, KeyPath]] = []
        """In the root only: where each statement of the file starts."""


def parse_toml(text: str, start: int, end: int) -> Scope:
    start += text.startswith(BOM, start)
    _check_limits(text, start, end)
    data = load_toml(text, start, end)
    return _Builder(text, start, end).build(data)


def _check_limits(text: str, start: int, end: int) -> None:
    """Refuse a text past the limits of depth or size, before tomli spends time on it."""
    depth, nodes = 0, 0
    for token in code_tokens(text, start, end):
        word = token["word"] or ""
        parts = (
            sum(1 for _ in islice(KEY_PARTS.finditer(word), MAX_DEPTH + 1)) if "." in word else 1
        )
        depth += (token[0] in "[{") - (token[0] in "]}")
        nodes += parts
        if max(depth, parts) > MAX_DEPTH or nodes > 3 * MAX_NODES:
            raise TooLarge(token.start(), deep=max(depth, parts) > MAX_DEPTH)


class _OpenTable(NamedTuple):
    node: Collection
    data: Any
    path: KeyPath


class _Builder:
    """Walks the tokens of valid TOML beside the data that tomli made of them."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self.tokens = code_tokens(text, start, end)
        self.root = Scope(start, end, bracketed=False)
        self.tables: dict[tuple[Node, str], tuple[Key, Collection]] = {}
        self.nodes = 0

    def build(self, data: dict[str, Any]) -> Scope:
        table = top = _OpenTable(self.root, data, ())
        for token in self.tokens:
            if token[0] == "[":
                table = self.header(top, token.start())
            else:
                self.pair(self.root, table, token)
        return self.root

    def header(self, place: _OpenTable, start: int) -> _OpenTable:
        token = next(self.tokens)
        if is_array := token[0] == "[":
            token = next(self.tokens)
            next(self.tokens)
        keys = _keys(token)
        for key in keys:
            place = self.descend(place, key, appends=is_array and key is keys[-1])
        end = next(self.tokens).end()
        self.note(self.root, Statement(place.path, place.path, start, end, True))
        return place

    def descend(self, place: _OpenTable, key: Key, *, appends: bool = False) -> _OpenTable:
        """The table that a part of a header or of a dotted key names."""
        data, path = place.data[key.text], (*place.path, key.text)
        if known := self.tables.get((place.node, key.text)):
            first, node = known
            first.repeats.append(key)
        else:
            node = _table(Sequence if isinstance(data, list) else Mapping, key)
            self.tables[place.node, key.text] = key, node
            self.add(place, key, node)
        place = _OpenTable(node, data, path)
        if appends:
            self.add(place, None, _table(Mapping, key))
        if isinstance(node, Sequence):
            index, last = len(node.entries) - 1, node.entries[-1].value
            assert isinstance(last, Mapping)
            return _OpenTable(last, data[index], (*path, index))
        return place

    def pair(self, scope: Scope, table: _OpenTable, token: re.Match[str]) -> None:
        *parents, key = _keys(token)
        place = reduce(self.descend, parents, table)
        path = (*place.path, key.text)
        value = self.value(next(self.tokens), place.data[key.text], path)
        self.add(place, key, value)
        self.note(scope, Statement(path, table.path, token.start(), value.end, False))

    def value(self, first: re.Match[str], data: Any, path: KeyPath) -> Node:
        if first[0] not in "[{":
            return _scalar(first, data)
        start, end = first.span()
        node = Scope(start, end, bracketed=True) if first[0] == "{" else Sequence(start, end, [])
        place = _OpenTable(node, data, path)
        while (token := next(self.tokens))[0] not in "]}":
            if isinstance(node, Scope):
                self.pair(node, place, token)
            else:
                index = len(node.entries)
                self.add(place, None, self.value(token, data[index], (*path, index)))
        node.end = token.end()
        return node

    def add(self, place: _OpenTable, key: Key | None, value: Node) -> None:
        self.nodes += 1
        if len(place.path) >= MAX_DEPTH or self.nodes > MAX_NODES:
            raise TooLarge(value.start, deep=len(place.path) >= MAX_DEPTH)
        place.node.entries.append(Entry.of(key, value))

    def note(self, scope: Scope, statement: Statement) -> None:
        scope.statements.append(statement)
        self.root.key_places.append((statement.start, statement.path))


def _table(kind: type[Collection], name: Key) -> Collection:
    node = kind(name.start, name.end, [], bracketed=False)
    node.is_scattered = True
    return node


def _keys(token: re.Match[str]) -> list[Key]:
    keys = []
    for part in KEY_PARTS.finditer(token.string, *token.span()):
        quote = part[0][0] if part[0][0] in "\"'" else ""
        name = part[0][1:-1] if quote else part[0]
        if quote == '"' and "\\" in name:
            name = next(iter(load_toml(f"{part[0]}=0", 0, len(part[0]) + 2)))
        keys.append(Key(*part.span(), name, name, quote))
        keys[-1].repeats = []
    return keys


def _scalar(token: re.Match[str], value: object) -> Scalar:
    if isinstance(value, str):
        return Scalar(*token.span(), value, value, token[0][0])
    if isinstance(value, datetime.date | datetime.time):
        value = token[0]
    elif isinstance(value, int) and value.bit_length() > 1000:  # too long for Python to print
        value = float("inf")
    return Scalar(*token.span(), token[0], value)
