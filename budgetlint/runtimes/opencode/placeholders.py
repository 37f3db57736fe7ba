"""`{env:NAME}` and `{file:PATH}`, which OpenCode replaces in the text before it parses it.

The tree of the replaced text gets the places and the wording of the written text, so that no
message quotes what a variable or a file holds.
"""

import json
import re
from bisect import bisect_left, bisect_right
from pathlib import Path
from typing import NamedTuple

from budgetlint.core.syntax.json_syntax import JSONC
from budgetlint.core.syntax.source import MAX_BYTES
from budgetlint.core.syntax.tree import Collection, Entry, Node, ReadError, Scalar
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace, absolute

_VARIABLE = re.compile(r"\{env:([^{}]++)\}")
PLACEHOLDER = re.compile(rf"{_VARIABLE.pattern}|\{{file:((?:[^{{}}]++|\{{env:[^{{}}]++\}})++)\}}")
_COMMENT_LINE = re.compile(r"^[^\S\n]*+//.*", re.M)


class _Replacement(NamedTuple):
    written: re.Match[str]
    start: int
    """In the replaced text, as is `end`."""
    end: int


class Expansion:
    """Parses a text as OpenCode does, with this user's variables and files filled in."""

    def __init__(self, folder: Path, workspace: Workspace) -> None:
        self._folder = folder
        self._workspace = workspace
        self._replacements: list[_Replacement] = []

    def parse(self, text: str, start: int, end: int) -> Node:
        replaced = self._replace(text)
        try:
            root = JSONC.parse(replaced, 0, len(replaced))
        except ReadError as error:
            JSONC.parse(text, start, end)  # a fault in the written text has the better message
            raise self._at_placeholder(error) from None
        return self._relocate(root, text)

    def _replace(self, text: str) -> str:
        comments = [edge for line in _COMMENT_LINE.finditer(text) for edge in line.span()]
        pieces: list[str] = []
        size = kept_from = 0
        for match in PLACEHOLDER.finditer(text):
            if match[1]:
                value = self._variable(match)
            elif bisect_right(comments, match.start()) % 2:
                continue
            else:
                value = self._file(match)
            size += match.start() - kept_from + len(value)
            if size > MAX_BYTES:
                raise ReadError(match.start(), "the placeholders add too much text", "Use fewer")
            pieces += [text[kept_from : match.start()], value]
            kept_from = match.end()
            self._replacements.append(_Replacement(match, size - len(value), size))
        return "".join([*pieces, text[kept_from:]])

    def _variable(self, match: re.Match[str]) -> str:
        return self._workspace.environ.get(match[1], "")

    def _file(self, match: re.Match[str]) -> str:
        name, home = _VARIABLE.sub(self._variable, match[2]), self._workspace.home
        path = home / name[2:] if home and name.startswith("~/") else self._folder / name
        try:
            text = self._workspace.read(absolute(path)).text
        except (OSError, ValueError):
            problem = f"the file of {quote(match[0])} cannot be read"
            raise ReadError(match.start(), problem, "Create it, or correct the path") from None
        return json.dumps(text.strip(), ensure_ascii=False)[1:-1]

    def _at_placeholder(self, error: ReadError) -> ReadError:
        """Return an error about the last placeholder before the fault, its likely cause."""
        index = bisect_right(self._replacements, error.offset, key=lambda each: each.start)
        written, start, end = self._replacements[max(index - 1, 0)]
        state = "is empty or not set" if start == end else "does not fit here"
        problem = f"{quote(written[0])} {state}, which leaves invalid JSON"
        return ReadError(written.start(), problem, "Give it a value that is valid in this place")

    def _relocate(self, node: Node, text: str) -> Node:
        node.start, node.end = self._written_start(node.start), self._written_end(node.end)
        if isinstance(node, Collection):
            for index, entry in enumerate(node.entries):
                if entry.key:
                    name = entry.key.text
                    self._relocate(entry.key, text)
                    if text[entry.key.start] != '"':  # part of a whole block that was put in
                        entry.key.text = name
                node.entries[index] = Entry.of(entry.key, self._relocate(entry.value, text))
        elif isinstance(node, Scalar) and PLACEHOLDER.search(text, node.start, node.end):
            node.text = text[node.start : node.end].strip('"')
        return node

    def _written_start(self, offset: int) -> int:
        index = bisect_right(self._replacements, offset, key=lambda each: each.start)
        if not index:
            return offset
        written, _, end = self._replacements[index - 1]
        return written.start() if offset < end else written.end() + offset - end

    def _written_end(self, offset: int) -> int:
        index = bisect_left(self._replacements, offset, key=lambda each: each.start)
        if not index:
            return offset
        written, _, end = self._replacements[index - 1]
        return written.end() + max(offset - end, 0)
