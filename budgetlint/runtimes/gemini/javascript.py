"""Numbers and text as JavaScript has them: loose conversions, and lengths in UTF-16 units."""

import math
import re
import sys
from collections.abc import Callable

from budgetlint.core.output.output import CHUNK, CONTINUATIONS, Output

WHITESPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)
"""What `trim()` removes."""

_DECIMAL = r"[-+]?(?:Infinity|(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?)"
_PREFIXED = r"0(?:[xX][0-9a-fA-F]{1,99}|[oO][0-7]{1,99}|[bB][01]{1,99})"
_BELOW_FOUR_BYTE_LEADS = bytes(range(0xF0))


def to_number(value: object) -> float | None:
    """`Number(value)` for a value from JSON, kept finite. None is NaN."""
    if isinstance(value, list) and len(value) < 2:
        return None if value and isinstance(value[0], bool) else to_number((value or [0])[0])
    if isinstance(value, str):
        text = value.strip(WHITESPACE) or "0"
        if re.fullmatch(_PREFIXED, text):
            return int(text, 0)
        return to_number(float(text)) if re.fullmatch(_DECIMAL, text) else None
    if not isinstance(value, int | float | None):
        return None
    number = math.copysign(min(abs(value or 0), sys.float_info.max), value or 0)
    return int(number) if number.is_integer() and abs(number) < 2**63 else number


def is_truthy(value: object) -> bool:
    return isinstance(value, list | dict) or bool(value)


def locale_string(number: float) -> str:
    """`number.toLocaleString()` in English. Other locales differ only in the separators."""
    return f"{number:,.3f}".rstrip("0").rstrip(".")


def length(data: bytes) -> int:
    """Return the UTF-16 length of UTF-8 bytes. A split character counts with its first byte."""
    if data.isascii():
        return len(data)
    starts = data.translate(None, CONTINUATIONS)
    return len(starts) + len(starts.translate(None, _BELOW_FOUR_BYTE_LEADS))


def offset_after(text: Output, units: int, start: int = 0) -> tuple[int, bool]:
    """Return the byte offset after that many UTF-16 units, and whether it splits a character."""
    for chunk in text.chunks(start):
        if (found := length(chunk)) >= units:
            break
        units, start = units - found, start + len(chunk)
    start = text.boundary_after(start)
    ahead = text.read(start, start + CHUNK + 3).decode(errors="ignore").encode("utf-16-le")
    whole = ahead[: 2 * units].decode("utf-16-le", "ignore").encode()
    return start + len(whole), length(whole) < units


def trimmed(text: Output) -> range:
    """The span that `trim()` leaves."""
    start, stop = 0, text.size
    while blank := _blank_bytes(text.read(start, start + CHUNK), str.lstrip):
        start += blank
    while blank := _blank_bytes(text.read(max(start, stop - CHUNK), stop), str.rstrip):
        stop -= blank
    return range(start, stop)


def _blank_bytes(data: bytes, strip: Callable[[str, str], str]) -> int:
    piece = data.decode(errors="ignore")
    return len(piece.encode()) - len(strip(piece, WHITESPACE).encode())
