"""JSON and its dialects with comments, as a located tree.

The standard parser checks a copy of the text, in which spaces replace what a dialect adds.
Tokens give the positions.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from budgetlint.core.syntax.cursor import QUOTED, TypingHelp
from budgetlint.core.syntax.editor import Editor
from budgetlint.core.syntax.edits import Edit, Fix, apply_edits
from budgetlint.core.syntax.interface import Syntax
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

_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_TOKEN = re.compile(rf'{_STRING}|[\[\]{{}}]|[^\s\[\]{{}}:,"]++', re.S)
_COMMENT = r"//[^\r\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?"
_PLACEHOLDER = r"\{(?:env|file):[^{}\r\n]++\}"


class Placeholder(Node):
    """A value without quotes that holds `{env:NAME}` or `{file:PATH}`."""

    def __init__(self, start: int, end: int, text: str) -> None:
        super().__init__(start, end)
        self.text = text


class Dialect(NamedTuple):
    """What a program accepts beyond strict JSON."""

    has_comments: bool = False
    has_trailing_commas: bool = False
    has_placeholders: bool = False
    """`{env:NAME}` and `{file:PATH}`, which are replaced before the text is parsed."""
    may_be_empty: bool = False

    def parse(self, text: str, start: int, end: int) -> Node:
        start += text.startswith(BOM, start)
        if self.may_be_empty and start == end:
            return Mapping(start, end, [])
        strict = apply_edits(text, self._blanks(text, start, end)) if self.has_comments else text
        _check_limits(strict, start, end)
        try:
            json.loads(strict[start:end], parse_int=float)
        except json.JSONDecodeError as error:
            raise self._explain(strict, start + error.pos, error.msg) from None
        tokens = _TOKEN.finditer(strict, start, end)
        return _build(text, next(tokens), tokens)

    def comments(self, text: str, start: int, end: int, root: Node | None) -> Iterator[Range]:
        tokens = self._tokens(text, start, end) if self.has_comments else ()
        return (token.span() for token in tokens if token["comment"])

    def syntax(self) -> Syntax:
        mark = "//" if self.has_comments else ""
        literal, tools = json_literal, (JsonEditor, JsonTypingHelp)
        return Syntax("json", self.parse, literal, literal, mark, self.comments, *tools)

    def _tokens(self, text: str, start: int, end: int) -> Iterator[re.Match[str]]:
        placeholder = _PLACEHOLDER if self.has_placeholders else "(?!)"
        pattern = (
            rf'(?P<string>"(?:[^"\\{{]++|{placeholder}|\{{|\\.)*+"?)|(?P<comment>{_COMMENT})'
            rf"|(?P<placeholder>[\w.+-]*+(?:{placeholder}[\w.+-]*+)++)|[\w.+-]++|\S"
        )
        return re.compile(pattern, re.S).finditer(text, start, end)

    def _blanks(self, text: str, start: int, end: int) -> Iterator[Edit]:
        """Edits that leave strict JSON, and keep every offset."""
        comma, previous = None, "["
        for number, token in enumerate(self._tokens(text, start, end)):
            word = token[0]
            if number > 4 * MAX_NODES:
                raise TooLarge(token.start(), deep=False)
            if token["comment"]:
                if word.startswith("/*") and not word.endswith("*/", 2):
                    raise ReadError(token.start(), "this comment is not closed", "End it with `*/`")
                yield Edit(*token.span(), " " * len(word))
                continue
            if token["placeholder"]:
                yield Edit(*token.span(), "1" * len(word))
            elif token["string"] and self.has_placeholders and "\\" in word:
                yield Edit(*token.span(), re.sub(_PLACEHOLDER, _without_backslashes, word))
            elif comma and word in "]}" and self.has_trailing_commas:
                yield Edit(*comma.span(), " ")
            comma = token if word == "," and previous not in "[{,:" else None
            previous = word

    def _explain(self, text: str, offset: int, problem: str) -> ReadError:
        if not text.lstrip(BOM).strip():
            return ReadError(0, "the file contains no JSON value", "Write `{}`, or remove the file")
        # Python 3.13 points at a trailing comma, earlier versions at the bracket after it.
        comma = offset if "trailing comma" in problem else len(text[:offset].rstrip()) - 1
        if re.compile(r",\s*[\]}]").match(text, max(comma, 0)):
            fix = Fix("Remove the comma", (Edit(comma, comma + 1, ""),), is_safe=True)
            return ReadError(comma, "JSON allows no comma before a closing bracket", fix.title, fix)
        if "',' delimiter" in problem and re.compile(r'["\w{\[]').match(text, offset):
            fix = Fix("Add a comma", (Edit(comma + 1, comma + 1, ","),), is_safe=True)
            return ReadError(offset, "a comma is missing before this", fix.title, fix)
        remedy = "JSON has no comments, no single quotes and no comma before a closing bracket"
        if self.has_comments:
            remedy = "Check the commas, brackets and double quotes here and just above"
        return ReadError(offset, f"this is not valid JSON ({problem.removesuffix(' at')})", remedy)


def _without_backslashes(path: re.Match[str]) -> str:
    """A placeholder without a Windows path's backslashes, which would be taken for escapes."""
    return path[0].replace("\\", "/")


def _check_limits(text: str, start: int, end: int) -> None:
    depth = 0
    for number, token in enumerate(_TOKEN.finditer(text, start, end)):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if depth > MAX_DEPTH or number > MAX_NODES:
            raise TooLarge(token.start(), deep=depth > MAX_DEPTH)


def _build(text: str, first: re.Match[str], tokens: Iterator[re.Match[str]]) -> Node:
    if first[0][0] != '"' and (written := text[first.start() : first.end()]) != first[0]:
        return Placeholder(*first.span(), written)
    if first[0] not in "[{":
        return _scalar(first)
    node: Collection = (Mapping if first[0] == "{" else Sequence)(first.start(), first.end(), [])
    while (token := next(tokens))[0] not in "]}":
        key = _scalar(token) if isinstance(node, Mapping) else None
        node.entries.append(Entry.of(key, _build(text, next(tokens) if key else token, tokens)))
    node.end = token.end()
    return node


def _scalar(token: re.Match[str]) -> Scalar:
    if token[0] in ("NaN", "Infinity", "-Infinity"):
        raise ReadError(token.start(), f"JSON has no `{token[0]}`", "Write a number")
    value = json.loads(token[0], parse_int=lambda digits: (int, float)[len(digits) > 99](digits))
    if isinstance(value, str):
        return Scalar(token.start(), token.end(), value, value, '"')
    return Scalar(token.start(), token.end(), token[0], value)


def json_literal(value: object, quote: str = "") -> str:
    return json.dumps(value, ensure_ascii=False)


class JsonEditor(Editor):
    def render(self, value: object, near: int, quote: str = "") -> str:
        text = json.dumps(value, ensure_ascii=False, indent=self.indent_unit)
        return text.replace("\n", self.source.newline_at(near) + self.leading(near))


class JsonTypingHelp(TypingHelp):
    token = rf"""(?P<comment>{_COMMENT}) | {_PLACEHOLDER} | [][{{}},:] | {QUOTED}
        | [^][{{}},:\s/"]++"""


JSON = Dialect().syntax()
JSON_WITH_COMMENTS = Dialect(has_comments=True).syntax()
JSONC = Dialect(
    has_comments=True, has_trailing_commas=True, has_placeholders=True, may_be_empty=True
).syntax()
