"""Samples a flood: a block of a log in which nearly every line would have to be judged.

Judging a line takes microseconds, while sorting lines into kinds takes a few calls for the whole
block. So the first and the last line of each kind are judged, and stand for the others.
"""

import string
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

_MOST_KINDS = 300
_LEAST_LINES_PER_KIND = 15  # on average, or sampling would save little
_DIGITS = string.digits.encode()
_SMALL_LETTERS = string.ascii_lowercase.encode() + bytes(range(128, 256))
_ERROR_WORDS = (b"rror", b"ail", b"atal", b"anic", b"xception", b"not ", b"enied", b"efused")
_MARKS = bytes(range(14, 14 + len(_ERROR_WORDS)))
_ALL_BUT_MARKS = bytes(range(256)).translate(None, _MARKS + b"\n")


class Sample(NamedTuple):
    start: int
    stop: int
    repeats: int
    """How many lines it stands for, itself included."""


def samples_of(block: bytes, *, roughly: bool) -> list[Sample] | None:
    """Lines that stand for all of the block, in order. None if it has too many kinds of line."""
    for forms in _forms(block, roughly):
        kinds = forms.split(b"\n")
        counts = Counter(kinds)
        if len(counts) <= min(len(kinds) // _LEAST_LINES_PER_KIND, _MOST_KINDS):
            return _first_and_last(block, kinds, counts)
    return None


def _forms(block: bytes, roughly: bool) -> Iterator[bytes]:
    """The block with less and less of each line left. Lines of one kind are then equal."""
    # `0 errors` must stay apart from `3 errors`.
    yield block.replace(b" 0", b" \0").replace(b"=0", b"=\0").translate(None, _DIGITS)
    if roughly:
        for word, mark in zip(_ERROR_WORDS, _MARKS, strict=True):
            block = block.replace(word, bytes([mark]))
        yield block.translate(None, _DIGITS + _SMALL_LETTERS)
        yield block.translate(None, _ALL_BUT_MARKS)


def _first_and_last(block: bytes, kinds: list[bytes], counts: Counter[bytes]) -> list[Sample]:
    indexes = range(len(kinds))
    last = dict(zip(kinds, indexes, strict=True))
    first = dict(zip(reversed(kinds), reversed(indexes), strict=True))
    chosen = dict.fromkeys(first.values(), 1)
    chosen |= {index: counts[kind] - 1 for kind, index in last.items() if counts[kind] > 1}
    sizes = list(accumulate(map(len, block.split(b"\n")), initial=0))
    return [Sample(sizes[n] + n, sizes[n + 1] + n, count) for n, count in sorted(chosen.items())]
