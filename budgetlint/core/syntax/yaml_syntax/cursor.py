"""The words of half-typed YAML, placed by their indentation."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from budgetlint.core.syntax.cursor import MARK, QUOTED, TypingHelp, Word
from budgetlint.core.syntax.tree import MAX_DEPTH, KeyPath

# Compiled on first use: the linter loads this module, and has no cursor.
_PATTERNS = (
    r"([ ]*+)([^\r\n]*+)(?:\r\n?|\n|\Z)",
    rf"-(?:[ \t]+|$|(?={MARK}))",
    rf"({QUOTED} | [^\s#\[{{] (?:[^\s:]|[ \t]++(?=[^\s\#:]))*+) [ \t]*:(?=\s|$|{MARK})",
    r"[ \t]*(?:[&!]\S*[ \t]*)*",
    rf"{QUOTED} | [^\s#\[{{] (?: [^\s:] | :(?=\S) | [ \t]++(?=[^\s\#:]) )*+",
)


class _Parent(NamedTuple):
    column: int
    path: KeyPath
    is_item: bool = False


class YamlTypingHelp(TypingHelp):
    def words(self, text: str) -> Iterator[Word]:
        a_line, a_dash, a_key, anchor_or_tag, a_scalar = (re.compile(p, re.X) for p in _PATTERNS)
        parents = [_Parent(-1, ())]
        items: Counter[KeyPath] = Counter()
        position = int(text.startswith("\ufeff"))
        text_deeper_than = None  # A scalar goes on in the lines that are indented under its owner.
        while position < len(text) and (line := a_line.match(text, position)):
            start, at, end, position = line.start(), line.end(1), line.end(2), line.end()
            if not line[2].strip() or line[2].startswith("#"):
                continue
            if text_deeper_than is not None and at - start > text_deeper_than:
                continue
            text_deeper_than = None
            while (dash := a_dash.match(text, at, end)) and len(parents) < MAX_DEPTH:
                # A list may stand in the same column as its key.
                while (parents[-1].column, parents[-1].is_item) > (at - start, False):
                    parents.pop()
                path = parents[-1].path
                parents.append(_Parent(at - start, (*path, items[path]), is_item=True))
                items[path] += 1
                at = dash.end()
            while parents[-1].column >= at - start:
                parents.pop()
            if key := a_key.match(text, at, end):
                path = parents[-1].path
                yield Word(path, True, *key.span(1))
                parents.append(_Parent(at - start, (*path, key[1].strip("\"'"))[:MAX_DEPTH]))
                at = key.end()
            if properties := anchor_or_tag.match(text, at, end):
                at = properties.end()
            owner = parents[-1]
            if text.startswith(("[", "{"), at):
                after = yield from self.words_in_brackets(text, at, owner.path, owner.column)
                position = max(position, after)
            elif scalar := a_scalar.match(text, at, end):
                is_long = scalar[0].startswith(("|", ">"))
                if not is_long:
                    yield Word(owner.path, not key, *scalar.span())
                if key or is_long:
                    text_deeper_than = parents.pop().column if owner.path else None

    def leaves_brackets(self, token: re.Match[str], column: int, owner_column: int) -> bool:
        return column <= owner_column and token[0][0] not in "]}#"

    def after_key(self, word: Word, value: str, *, holds_keys: bool) -> str:
        # Editors do not indent after a colon in Markdown, so the snippet opens the next line.
        return ":\n  $0" if holds_keys and not word.bracketed else ": $0"

    def block(self, word: Word, value: object, scalar: Callable[[object], str]) -> str | None:
        return None if word.bracketed else "\n".join(self._lines("", value, scalar))

    def _lines(self, name: str, value: Any, scalar: Callable[[object], str]) -> Iterator[str]:
        members = value if isinstance(value, list) else [value]
        if not value or not all(isinstance(member, dict) for member in members):
            yield f"{name}: {self.inline(value, scalar)}"
            return
        yield f"{name}:"
        for member in members:
            below = [line for key in member for line in self._lines(key, member[key], scalar)]
            for index, line in enumerate(below):
                yield "  " + ("" if member is value else "  " if index else "- ") + line
