"""The words of half-typed TOML, placed by the headers above them."""

import re
from collections.abc import Callable, Iterator

from budgetlint.core.syntax.cursor import MARK, QUOTED, TypingHelp, Word, path_of_key
from budgetlint.core.syntax.toml_syntax.tokens import KEY_PART, LONG_STRING
from budgetlint.core.syntax.tree import KeyPath

_KEY = rf"{KEY_PART} (?:[ \t]*+\.[ \t]*+{KEY_PART}?)*+"
_STATEMENT = rf"""[ \t\ufeff]*+ (?: (?P<brackets>\[\[?) [ \t]*+ )? (?P<key>{_KEY})?
    (?: [ \t]*+ (?P<equals>=) [ \t]*+
        (?: (?P<long>{LONG_STRING}) | (?P<open>[\[{{]) | (?P<value>{QUOTED}|[^\s\#]++) )? )?
    [^\r\n]*+ [\r\n]*+"""
_HEADER_OR_PAIR = rf"""\[\[? [A-Za-z_{MARK}][^\],\r\n]*+ \]\]? [ \t]*+ (?:[\r\n\#]|\Z)
    | {_KEY} [ \t]*+ ="""


class TomlTypingHelp(TypingHelp):
    assignment = " = "
    token = rf"(?P<comment>\#[^\r\n]*) | [][{{}},=] | {LONG_STRING} | {_KEY}"

    def words(self, text: str) -> Iterator[Word]:
        statement, a_key = re.compile(_STATEMENT, re.X), re.compile(_KEY, re.X)
        table: KeyPath = ()
        lengths: dict[KeyPath, int] = {}  # of the arrays of tables so far
        position = 0
        while position < len(text) and (line := statement.match(text, position)):
            position = line.end()
            if not line["key"] or not (key := a_key.match(text, *line.span("key"))):
                continue
            if line["brackets"]:
                keys = self.key_words(key, (), lengths)
                yield from (word._replace(in_header=True) for word in keys)
                table = path_of_key(text, keys[-1])
                if line["brackets"] == "[[":
                    lengths[table] = lengths.get(table, 0) + 1
                    table = (*table, lengths[table] - 1)
                continue
            keys = self.key_words(key, table)
            yield from keys
            path = path_of_key(text, keys[-1])
            if line["open"]:
                owner = key.start() - line.start()
                after = yield from self.words_in_brackets(text, line.start("open"), path, owner)
                position = max(position, after)
            elif line["value"]:
                yield Word(path, False, *line.span("value"))

    def key_words(
        self, token: re.Match[str], path: KeyPath, lengths: dict[KeyPath, int] | None = None
    ) -> list[Word]:
        words = []
        for part in re.compile(KEY_PART, re.X).finditer(token.string, *token.span()):
            words.append(Word(path, True, *part.span()))
            path = path_of_key(token.string, words[-1])
            if lengths and path in lengths:
                path = (*path, lengths[path] - 1)
        return words

    def leaves_brackets(self, token: re.Match[str], column: int, owner_column: int) -> bool:
        """Whether the brackets were left open, as a `[header]` or an unindented `key =` shows."""
        found = re.compile(_HEADER_OR_PAIR, re.X).match(token.string, token.start())
        return column <= owner_column and found is not None

    def is_sibling(self, text: str, word: Word, own: Word) -> bool:
        """Whether the word is taken already. A table's name may stand again, before a dot."""
        is_table = word.in_header or text.startswith(".", word.end)
        is_prefix = text.startswith(".", own.end) or (
            own.in_header and text.startswith(".", word.end)
        )
        return not (word.is_key and is_table and is_prefix) and super().is_sibling(text, word, own)

    def is_assigned(self, text: str, offset: int) -> bool:
        return bool(re.compile(r"[ \t]*[=.]").match(text, offset))

    def after_key(self, word: Word, value: str, *, holds_keys: bool) -> str | None:
        if word.in_header:
            return "" if holds_keys else None
        return super().after_key(word, value, holds_keys=holds_keys)

    def block(self, word: Word, value: object, scalar: Callable[[object], str]) -> str | None:
        """An inline table: a header would take in the keys below the cursor."""
        return None if word.in_header else super().block(word, value, scalar)
