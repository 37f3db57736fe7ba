"""Pieces of messages."""

from collections.abc import Iterable
from itertools import islice

_QUOTE_LENGTH = 60
_MOST_LISTED = 24


def printable(text: str) -> str:
    """Users' text with every control character spelt out, so that no terminal acts on it."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def quote(text: str) -> str:
    """Users' text for a message: in backticks, printable and short."""
    shortened = text if len(text) <= _QUOTE_LENGTH else text[:_QUOTE_LENGTH] + "…"
    return f"`{printable(shortened)}`"


def joined(words: Iterable[str], last: str) -> str:
    """One or more of our own words as a phrase, such as `a, b and c`."""
    *others, final = words
    return f"{', '.join(others)} {last} {final}" if others else final


def listing(words: Iterable[str], last: str = "or") -> str:
    *others, final = [quote(word) for word in islice(words, _MOST_LISTED + 1)] or ["none"]
    return joined([*others, "more" if len(others) == _MOST_LISTED else final], last)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def short_number(number: float) -> str:
    """A large number in a few characters, such as `12.3k` or `1.50B`."""
    for unit, scale, decimals in (("B", 10**9, 2), ("M", 10**6, 2), ("k", 10**3, 1)):
        if number >= scale:
            return f"{number / scale:.{decimals}f}{unit}"
    return f"{number:.0f}"
