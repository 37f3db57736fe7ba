"""Measures of text other than bytes: estimated tokens, and JavaScript's length.

Claude's vocabulary is not public, so its tokens are estimated from four counts of characters. The
weights were fitted to the usage that public Claude Code transcripts record.
"""

import re
import string
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, Protocol

BYTES_PER_TOKEN = 4
"""The rule of Codex and of Claude Code's own limits, and our guess where we have no data."""

_WINDOW = 4096
_MOST_WINDOWS = 64
_SLICE = 256
# One bit for each class of byte. A window is counted as one big integer, without a Python loop.
_LETTER, _DIGIT, _PUNCTUATION, _BLANK, _ALONE, _LOWER, _CAPITAL = (1 << bit for bit in range(7))
_CLAUDE_VERSION = re.compile(r"(?<!\d)(\d)(?:[-.](\d))?(?!\d|m\])")  # `[1m]` is a window
_CLAUDE_NAMES = ("claude", "opus", "sonnet", "haiku", "fable")


class Readable(Protocol):
    """Text that may be too large to hold, such as an `Output`."""

    @property
    def size(self) -> int: ...

    def read(self, start: int, stop: int, /) -> bytes: ...


class Weights(NamedTuple):
    """The tokens that each feature of a text adds."""

    piece: float
    """A run of letters, digits, punctuation or two or more blanks; a newline; a non-ASCII sign."""
    lower: float
    capital: float
    hump: float
    """A lower-case letter before a capital."""


class TokenEstimator(NamedTuple):
    """Estimates the tokens of a text for one family of models."""

    label: str
    """Completes the sentence "Tokens are estimates ..."."""
    bytes_per_token: float
    """The median, for a size whose text is not known."""
    weights: Weights | None = None

    def count(self, text: str | bytes | Readable) -> int:
        """Return the tokens in a text. Of a text over 256 KB, evenly spread parts are counted."""
        if isinstance(text, str):
            text = text.encode(errors="replace")
        size = len(text) if isinstance(text, bytes) else text.size
        if self.weights is None or not size:
            return self.of_size(size)
        tokens, counted = 0.0, 0
        for window in _windows(text, size):
            tokens += _weigh(window, self.weights)
            counted += len(window)
        return max(round(tokens * size / counted), 1)

    def count_roughly(self, data: bytes) -> int:
        """Return the tokens by a sample of 1 KB, or by a short text's size. It is quick."""
        size = len(data)
        if self.weights is None or size <= _SLICE:
            return self.of_size(size)
        if size > 4 * _SLICE:
            data = b"".join([data[at : at + _SLICE] for at in range(0, size, size // 4 + 1)])
        return round(_weigh(data, self.weights) * size / len(data))

    def of_size(self, size: int) -> int:
        """Return the tokens in `size` bytes of ordinary text, such as a limit allows."""
        return -(-size * 100 // round(self.bytes_per_token * 100))


CLAUDE = TokenEstimator("for Claude 4.7 and later", 2.25, Weights(1.154, 0.111, 0.606, 1.801))
CLAUDE_4_6 = TokenEstimator("for Claude 4.6 and earlier", 3.17, Weights(1.038, 0.018, 0.083, 1.866))
FOUR_BYTES = TokenEstimator(f"at {BYTES_PER_TOKEN} bytes each", BYTES_PER_TOKEN)


@lru_cache(maxsize=64)
def estimator_for(model: str | None) -> TokenEstimator:
    """Return the estimator for a model's name. No name, or an alias, means the newest Claude."""
    name = (model or "").lower()
    if name in ("", "inherit", "default", "best"):
        return CLAUDE
    starts = [name.index(word) for word in _CLAUDE_NAMES if word in name]
    if not starts:
        return FOUR_BYTES
    version = _CLAUDE_VERSION.search(name, min(starts))
    if version and (int(version[1]), int(version[2] or 0)) < (4, 7):
        return CLAUDE_4_6
    return CLAUDE


def estimate_tokens(size: int) -> int:
    """Tokens in `size` bytes by the rule of 4 bytes a token, rounded up."""
    return -(-size // BYTES_PER_TOKEN)


def utf16_length(text: str) -> int:
    """`text.length` in JavaScript, where an emoji counts as two."""
    return len(text.encode("utf-16-le", "replace")) // 2


def _windows(text: bytes | Readable, size: int) -> Iterator[bytes]:
    step = max(_WINDOW, -(-size // _MOST_WINDOWS))
    for start in range(0, size, step):
        stop = start + _WINDOW
        yield text[start:stop] if isinstance(text, bytes) else text.read(start, stop)


def _class_table() -> bytes:
    table = bytearray(256)
    for characters, bits in (
        (string.ascii_lowercase.encode(), _LETTER | _LOWER),
        (string.ascii_uppercase.encode(), _LETTER | _CAPITAL),
        (string.digits.encode(), _DIGIT),
        (string.punctuation.encode(), _PUNCTUATION),
        (b" \t", _BLANK),
        (b"\n" + bytes(range(0xC0, 0x100)), _ALONE),  # the bytes that start a non-ASCII character
    ):
        for character in characters:
            table[character] = bits
    return bytes(table)


_CLASSES = _class_table()
_RUNS, _BLANKS, _ALONES, _LOWERS, _CAPITALS = (
    int.from_bytes(bytes([bits]) * _WINDOW)
    for bits in (_LETTER | _DIGIT | _PUNCTUATION, _BLANK, _ALONE, _LOWER, _CAPITAL)
)


def _weigh(window: bytes, weights: Weights) -> float:
    classes = int.from_bytes(window.translate(_CLASSES))
    previous = classes >> 8
    starts = classes ^ (classes & previous)
    second_blanks = classes & (starts >> 8) & _BLANKS
    capitals = classes & _CAPITALS
    return (
        weights.piece * (starts & _RUNS | second_blanks | classes & _ALONES).bit_count()
        + weights.lower * (classes & _LOWERS).bit_count()
        + weights.capital * capitals.bit_count()
        + weights.hump * (capitals >> 1 & previous).bit_count()
    )
