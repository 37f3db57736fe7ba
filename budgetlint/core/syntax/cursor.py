"""The key path at a cursor, and how to go on typing there.

A parser gives up on half-typed text, so each syntax reads only its words and punctuation.
"""

import re
from collections.abc import Callable, Generator, Iterable
from typing import NamedTuple

from budgetlint.core.syntax.tree import MAX_DEPTH, KeyPath

MARK = "\U0010fffd"
"""Stands at the cursor, so that there is a word there even on an empty line."""
QUOTED = r""" "(?:[^"\\\r\n]|\\.)*+"? | '(?:[^'\r\n]|'')*+'? """


class Word(NamedTuple):
    path: KeyPath
    """For a key, that of its mapping."""
    is_key: bool
    """Also true of a word that stands alone in a block, where it may yet become a key."""
    start: int
    end: int
    bracketed: bool = False
    in_header: bool = False
    """Whether it is part of the name in a TOML `[header]`."""


class Cursor(NamedTuple):
    word: Word
    taken: frozenset[str]
    """The other keys of the word's mapping, or the other items of its list."""
    comma_before: int | None = None
    """In brackets, the end of the member before the word, if no comma stands between the two."""
    needs_comma_after: bool = False


class _Bracket:
    def __init__(self, path: KeyPath, is_mapping: bool) -> None:
        self.path, self.is_mapping = path, is_mapping
        self.member: KeyPath = (*path, "" if is_mapping else 0)
        self.awaits_value = False


class TypingHelp:
    """Finds the word at a cursor, in bracketed text. A syntax adds its own forms in a subclass."""

    assignment = ": "
    token = rf"""(?P<comment>\#[^\r\n]*) | [][{{}},:] | {QUOTED}
        | (?=\S) (?: [^][{{}},:\s] | :(?=[^][{{}},\s{MARK}]) | [ \t]++(?=[^][{{}},:\s\#]) )++"""

    def __init__(self, key: Callable[[str, str], str]) -> None:
        self.key = key

    def cursor_at(self, text: str, start: int, end: int, offset: int) -> Cursor | None:
        """The word at `offset` in text[start:end]. None in a comment, or inside a long text."""
        marked = text[start:offset] + MARK + text[offset:end]
        words = list(self.words(marked))
        own = next((word for word in words if word.start <= offset - start < word.end), None)
        if own is None:
            return None
        taken = frozenset(
            marked[word.start : word.end].strip("\"'")
            for word in words
            if word is not own and self.is_sibling(marked, word, own)
        )
        cursor = Cursor(own._replace(start=start + own.start, end=start + own.end - 1), taken)
        return self._with_missing_commas(cursor, text, start, end) if own.bracketed else cursor

    def _with_missing_commas(self, cursor: Cursor, text: str, start: int, end: int) -> Cursor:
        token = re.compile(self.token, re.X)
        before = [t for t in token.finditer(text, start, cursor.word.start) if not t["comment"]]
        after = (t[0] for t in token.finditer(text, cursor.word.end, end) if not t["comment"])
        assignment = self.assignment.strip()
        if before and before[-1][0] not in ("{", "[", ",", assignment):
            cursor = cursor._replace(comma_before=before[-1].end())
        return cursor._replace(
            needs_comma_after=next(after, ",") not in ("}", "]", ",", assignment)
        )

    def words(self, text: str) -> Iterable[Word]:
        tokens = re.finditer(self.token, text, re.X)
        first = next((t for t in tokens if not t["comment"] and t[0] != "\ufeff"), None)
        return self.words_in_brackets(text, first.start(), ()) if first else ()

    def is_sibling(self, text: str, word: Word, own: Word) -> bool:
        if word.is_key and word.path == own.path:
            return True
        is_item = bool(own.path) and isinstance(own.path[-1], int)
        return is_item and word.path[:-1] == own.path[:-1] and not self.is_assigned(text, word.end)

    def is_assigned(self, text: str, offset: int) -> bool:
        """Whether the key that ends at `offset` has what follows a key already."""
        return bool(re.compile(rf"[ \t]*{self.assignment.strip()}").match(text, offset))

    def after_key(self, word: Word, value: str, *, holds_keys: bool) -> str | None:
        """The snippet that follows a key in place of `word`. None if the key cannot stand there.

        `value` is a snippet for a first value, without which the text would not parse.
        """
        return self.assignment + value

    def block(self, word: Word, value: object, scalar: Callable[[object], str]) -> str | None:
        """What follows a key to give it a nested value. `scalar` writes the innermost values."""
        return self.assignment + self.inline(value, scalar)

    def inline(self, value: object, scalar: Callable[[object], str]) -> str:
        if not isinstance(value, dict):
            return scalar(value)
        pairs = (
            self.key(name, "") + self.assignment + self.inline(member, scalar)
            for name, member in value.items()
        )
        return "{" + ", ".join(pairs) + "}"

    def key_words(self, token: re.Match[str], path: KeyPath) -> list[Word]:
        """The parts of a key, each with the path of its own mapping."""
        return [Word(path, True, *token.span())]

    def leaves_brackets(self, token: re.Match[str], column: int, owner_column: int) -> bool:
        """Whether a token that starts a line shows that the brackets above were left open."""
        return False

    def words_in_brackets(
        self, text: str, start: int, path: KeyPath, owner_column: int = -1
    ) -> Generator[Word, None, int]:
        """The words inside the brackets at `start`. Returns where the line after them starts."""
        brackets: list[_Bracket] = []
        previous_end = start
        for token in re.compile(self.token, re.X).finditer(text, start):
            gap, word = text[previous_end : token.start()], token[0]
            column = len(gap) - max(gap.rfind("\n"), gap.rfind("\r")) - 1
            if column < len(gap) and (
                not brackets or self.leaves_brackets(token, column, owner_column)
            ):
                return token.start() - column
            previous_end = token.end()
            if (not brackets and token.start() > start) or len(brackets) > MAX_DEPTH:
                continue
            inner = brackets[-1] if brackets else None
            if word in ("[", "{"):
                brackets.append(_Bracket(inner.member if inner else path, word == "{"))
                if inner:
                    inner.awaits_value = False
            elif inner is None or token["comment"]:
                continue
            elif word in ("]", "}"):
                brackets.pop()
            elif word in (",", self.assignment.strip()):
                inner.awaits_value = word != ","
                if word == "," and isinstance(index := inner.member[-1], int):
                    inner.member = (*inner.path, index + 1)
            elif inner.is_mapping and not inner.awaits_value:
                keys = self.key_words(token, inner.path)
                inner.member = path_of_key(text, keys[-1])
                yield from (key._replace(bracketed=True) for key in keys)
            else:
                inner.awaits_value = False
                yield Word(inner.member, False, *token.span(), bracketed=True)
        return len(text)


def path_of_key(text: str, key: Word) -> KeyPath:
    return (*key.path, text[key.start : key.end].strip("\"'"))[:MAX_DEPTH]
