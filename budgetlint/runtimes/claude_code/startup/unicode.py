"""How Claude Code cleans, measures and orders the texts of its skill listing."""

import re
import unicodedata
from functools import cache

_PICTURE = "[\xa9\xae\u203c-\u2bff\u3030-\u3299\U0001f000-\U0001faff]"
_EMOJI_SEQUENCE = (
    "[\U0001f1e6-\U0001f1ff]{2}|[#*0-9]\ufe0f\u20e3|"
    f"{_PICTURE}(?:[\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]|\u200d{_PICTURE})+"
)
_JOINED_LETTER = "[\u0600-\u0dff][\u200c\u200d]"
_INVISIBLE = (
    "[\0-\x1f\x7f-\x9f\xad\u034f\u061c\u200b-\u200f\u2028-\u202e\u2060-\u206f\u2800\u3164"
    "\ud800-\uf8ff\ufe00-\ufe0f\ufeff\U000e0000-\U000e0fff]+"
)
_PUNCTUATION = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
_PUNCTUATION_FIRST = {ord(mark): rank - len(_PUNCTUATION) for rank, mark in enumerate(_PUNCTUATION)}


def cleaned(text: str) -> str:
    """Replace each run of invisible characters by a space, unless it shapes an emoji or a word."""
    if text.isascii():
        return re.sub("[\0-\x1f\x7f]+", " ", text)
    pattern = f"({_EMOJI_SEQUENCE}|{_JOINED_LETTER})|{_INVISIBLE}"
    return re.sub(pattern, lambda found: found[1] or " ", text)


def width(text: str) -> int:
    """Return the columns that a text takes in a terminal, by which the listing is measured."""
    if text.isascii():
        return len(text)
    return sum(map(_columns, re.sub(_EMOJI_SEQUENCE, "  ", unicodedata.normalize("NFC", text))))


@cache
def _columns(char: str) -> int:
    if unicodedata.category(char) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(char) in "WF" else 1


def sort_key(name: str) -> tuple[list[int], str, str]:
    """Order names as JavaScript's `localeCompare` does: by letters, then accents, then case."""
    folded = unicodedata.normalize("NFD", name.casefold())
    letters = (ord(char) for char in folded if not unicodedata.combining(char))
    return [_PUNCTUATION_FIRST.get(code, code) for code in letters], folded, name.swapcase()
