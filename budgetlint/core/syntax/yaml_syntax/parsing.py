"""YAML as a located tree. Every quirk of ruamel's C parser stays in this module."""

import re
from collections.abc import Iterator
from typing import Any

from _ruamel_yaml import CParser
from ruamel.yaml import events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from budgetlint.core.syntax.edits import Edit, Fix
from budgetlint.core.syntax.source import BOM
from budgetlint.core.syntax.tree import (
    MAX_DEPTH,
    MAX_NODES,
    Collection,
    Entry,
    Mapping,
    Node,
    Range,
    ReadError,
    Scalar,
    Sequence,
    TooLarge,
)
from budgetlint.core.syntax.yaml_scalars import resolve, resolve_tagged, yaml_literal

# The C parser refuses two things that Go's yaml.v3 accepts: a colon inside a text in brackets
# (`[npm run test:unit]`) and the escape `\'`. It also skips a byte order mark that starts a later
# line. Private-use characters replace the three while it parses, which keeps every offset.
_COLON, _BACKSLASH, _INNER_BOM = "\U0010fffb", "\U0010fffc", "\U0010fffd"
_INNER_COLON = re.compile(r"""(?<=[^\s"'\[\]{},])(\s*+):(?=\S)""")
_ESCAPE = re.compile(r"\\.", re.S)
_NOT_YAML_CHARACTER = re.compile("[\0-\b\v\f\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")


def parse_yaml(text: str, start: int, end: int, *, go_escapes: bool = False) -> Node:
    """The first document. `go_escapes` refuses `\\/` and accepts `\\'`, as yaml.v3 does."""
    start += text.startswith(BOM, start)
    block = text[start:end].replace(BOM, _INNER_BOM)
    if character := _NOT_YAML_CHARACTER.search(block):
        problem = f"YAML does not allow the character U+{ord(character[0]):04X}"
        raise ReadError(start + character.start(), problem, "Delete it")
    if go_escapes and "\\'" in block:
        block = _ESCAPE.sub(lambda m: _BACKSLASH + "'" if m[0] == "\\'" else m[0], block)
    try:
        try:
            return _Builder(block, start, go_escapes).document()
        except MarkedYAMLError as error:
            if error.problem != "found unexpected ':'":
                raise
            return _Builder(_INNER_COLON.sub(rf"\1{_COLON}", block), start, go_escapes).document()
    except MarkedYAMLError as error:
        context = error.context_mark or error.problem_mark
        offsets = start + error.problem_mark.index, start + context.index
        raise explain(text, start, end, error.problem, *offsets) from None
    except ReaderError as error:
        raise ReadError(start, error.reason, "Delete the character") from None


class _Builder:
    """Builds the tree from events, since the C composer recurses until the process crashes."""

    def __init__(self, block: str, offset: int, go_escapes: bool) -> None:
        self.block = block
        self.offset = offset
        self.next_event = CParser(block).get_event
        self.refuses_slash = go_escapes and "\\/" in block
        self.has_substitutes = not block.isascii()
        self.anchors: dict[str, tuple[Node, int, int] | None] = {}
        self.nodes = 0
        self.deepest = 0

    def document(self) -> Node:
        self.next_event()
        if type(self.next_event()) is events.StreamEndEvent:
            end = self.offset + len(self.block)
            return Scalar(end, end, "", None)
        root = self.node(self.next_event(), 0)[0]
        self.next_event()
        return root

    def node(self, event: Any, depth: int) -> tuple[Node, int, int]:
        """The node, and where it is written: elsewhere than the node itself for an alias."""
        start, end = self.offset + event.start_mark.index, self.offset + event.end_mark.index
        kind = type(event)
        if kind is events.ScalarEvent and not event.anchor:  # most nodes, so worth a short cut
            self.nodes += 1
            if depth > self.deepest or self.nodes > MAX_NODES:
                self.grow(0, depth, start)
            scalar = self.scalar(event, start, end)
            return scalar, start, scalar.end
        if kind is events.AliasEvent:
            return self.alias(event.anchor, start, depth), start, end
        anchor, nodes_before, deepest_before = event.anchor, self.nodes, self.deepest
        if anchor:
            self.anchors[anchor], self.deepest = None, depth
        self.grow(1, depth, start)
        node: Node
        if kind is events.ScalarEvent:
            node = self.scalar(event, start, end)
        else:
            node = self.collection(event, start, depth + 1)
        if anchor:
            node.anchor = anchor
            self.anchors[anchor] = node, self.nodes - nodes_before, self.deepest - depth
            self.deepest = max(self.deepest, deepest_before)
        return node, start, node.end

    def grow(self, nodes: int, depth: int, offset: int) -> None:
        self.nodes += nodes
        if depth > self.deepest:
            self.deepest = depth
        if depth > MAX_DEPTH or self.nodes > MAX_NODES:
            raise TooLarge(offset, deep=depth > MAX_DEPTH)

    def alias(self, name: str, offset: int, depth: int) -> Node:
        target = self.anchors.get(name)
        if target is None:
            # The name is not shown: it may be an unquoted password.
            fault = "lies inside its own anchor" if name in self.anchors else "has no anchor"
            raise ReadError(
                offset,
                f"a leading `*` makes this an alias, which {fault}",
                "Quote the value if it is text, or define its anchor above it in the same block",
            )
        node, size, height = target
        node.is_aliased = True
        self.grow(size, depth + height, offset)
        return node

    def scalar(self, event: Any, start: int, end: int) -> Scalar:
        text, style = event.value, event.style
        if self.has_substitutes:
            text = text.replace(_COLON, ":").replace(_INNER_BOM, BOM)
            text = text.replace(_BACKSLASH, "" if style == '"' else "\\")
        if style in ("|", ">"):
            end = start + len(self.block[start - self.offset : end - self.offset].rstrip())
        elif style == '"' and self.refuses_slash:
            self.refuse_slash(start, end)
        node = Scalar(start, end, text, text if style else resolve(text), style)
        if event.ctag is not None and (tag := str(event.ctag)) != "!":
            node.tag, node.value = tag, resolve_tagged(text, tag)
        return node

    def refuse_slash(self, start: int, end: int) -> None:
        for escape in _ESCAPE.finditer(self.block, start - self.offset, end - self.offset):
            if escape[0] == "\\/":
                offset = self.offset + escape.start()
                raise ReadError(offset, "`\\/` is an unknown escape", "Write `/` alone")

    def collection(self, opening: Any, start: int, depth: int) -> Collection:
        is_mapping = type(opening) is events.MappingStartEvent
        closing = events.MappingEndEvent if is_mapping else events.SequenceEndEvent
        node = (Mapping if is_mapping else Sequence)(start, start, [], bool(opening.flow_style))
        while type(event := self.next_event()) is not closing:
            value, value_start, end = self.node(event, depth)
            key, entry_start = None, value_start
            if is_mapping:
                if not isinstance(value, Scalar):
                    raise ReadError(value_start, "a key must be text", "Quote it, if it is a value")
                key = value
                value, value_start, end = self.node(self.next_event(), depth)
                if key.text == "<<" and not key.quote and isinstance(node, Mapping):
                    node.merged += _merged(value, value_start)
            node.entries.append(Entry(key, value, entry_start, value_start, end))
            node.end = end
        if node.bracketed:
            node.end = max(node.end, self.offset + event.end_mark.index)
        return node


def _merged(value: Node, offset: int) -> tuple[Mapping, ...]:
    nodes = [entry.value for entry in value.entries] if isinstance(value, Sequence) else [value]
    mappings = tuple(node for node in nodes if isinstance(node, Mapping))
    if len(mappings) < len(nodes):
        raise ReadError(offset, "`<<` merges mappings only", "Give it an alias of a mapping")
    return mappings


def yaml_comments(text: str, start: int, end: int, root: Node | None) -> Iterator[Range]:
    comment = re.compile(r"""(?<![^\s,\[\]{}"'\ufeff])#[^\r\n]*""")
    for scalar in _scalars(root):
        text_start = scalar.start
        if scalar.quote in ("|", ">"):  # a comment may follow the indicator
            line = re.compile(r"[^\r\n]*").match(text, text_start)
            text_start = line.end() if line else text_start
        yield from (match.span() for match in comment.finditer(text, start, text_start))
        start = max(start, text_start, scalar.end)
    yield from (match.span() for match in comment.finditer(text, start, end))


def _scalars(node: Node | None) -> Iterator[Scalar]:
    """The scalars that may hold a `#`, in the order of the text."""
    if isinstance(node, Scalar) and (node.quote or "#" in node.text):
        yield node
    for entry in node.entries if isinstance(node, Collection) else ():
        if entry.key and entry.key.start == entry.start:
            yield from _scalars(entry.key)
        if entry.value_start == entry.value.start:  # else an alias
            yield from _scalars(entry.value)


_PROSE = r"""[^\s"'\[{|>&!#].*|(?:\[[^\]#]*\]|"[^"#]*"|'[^'#]*') +\w.*"""
_KEY_AND_TEXT = re.compile(rf"( *(?:- +)?)[\w.-]+:[ \t]+({_PROSE})")
_COMMENT = re.compile(r"[ \t]#(?![0-9])")
_MAY_BE_TEXT = re.compile(r"[ \t]#(?!budgetlint:)[^\s#]")
_REMEDIES = {
    "found unknown escape character": "Double the backslash, or use single quotes",
    "found unexpected end of stream": "Close the quote",
    "could not find expected ':'": "Write `key: value`, with a space after the colon",
    "did not find expected ',' or ']'": "Close the list, and quote items with punctuation",
    "did not find expected ',' or '}'": "Close the braces, and quote values with punctuation",
}


def explain(text: str, start: int, end: int, problem: str, offset: int, opened: int) -> ReadError:
    """The parser's error as a ReadError. `opened` is where the unfinished construct began."""
    if problem in ("found unexpected end of stream", "could not find expected ':'") or (
        offset >= end
    ):
        offset = min(opened, max(end - 1, start))
    line_start = max(text.rfind("\n", start, offset) + 1, start)
    line, _, below = text[line_start:end].partition("\n")
    if "\t" in line[: len(line) - len(line.lstrip())]:
        return ReadError(offset, "a tab cannot indent YAML", "Indent with spaces")
    comment = _COMMENT.search(line)
    entry = _KEY_AND_TEXT.fullmatch((line[: comment.start()] if comment else line).rstrip())
    if entry and line_start + entry.start(2) <= offset:
        cause = "`: `" if "mapping values" in problem else f"a leading `{entry[2][0]}`"
        edit = Edit(line_start + entry.start(2), line_start + entry.end(2), yaml_literal(entry[2]))
        is_clear = not (comment and _MAY_BE_TEXT.match(line, comment.start()))
        is_clear = is_clear and _is_one_text(entry, below)
        fix = Fix("Quote the value", (edit,), is_safe=True) if is_clear else None
        return ReadError(offset, f"unquoted text cannot contain {cause}", "Quote the value", fix)
    remedy = _REMEDIES.get(problem, "Check the indentation and the quotes here and just above")
    return ReadError(offset, f"this is not valid YAML ({problem})", remedy)


def _is_one_text(entry: re.Match[str], below: str) -> bool:
    """Whether the value is one line of text: not continued below, nor a second key."""
    following = re.search(r"^( *)[^\s#]", below, re.M)
    continues = following and len(following[1]) > len(entry[1])
    return not continues and not re.match(r"[a-z0-9_]+:( \S+)?$|[a-z]+_\w+:|- ", entry[2])
