"""How Claude Code reads a number from text, such as a variable's `16k` or `150,000`."""

import math
import re

_INTEGER = r"[+-]?[0-9]+"
_DECIMAL = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)"
_EXPONENT = r"e[+-]?[0-9]+"
_GROUPED = re.compile(r"[+-]?[0-9]{1,3}([_, \xa0\u202f])[0-9]{3}(?:\1[0-9]{3})*")
_SHORT = re.compile(r"([0-9]+(?:\.[0-9]+)?)([km])")
_SCALES = {"k": 1_000, "m": 1_000_000}


def read_number(text: str, form: str = "usual") -> int | float | None:
    """Return the number that Claude Code takes from a text, or None if it finds none.

    `form` is a field's `x-number-form`. The usual one takes `64000`, `64,000`, `64e3` and `64k`,
    and of any other text the digits that it starts with.
    """
    text = text.strip().lower()
    if form == "digits":
        return _whole(float(text)) if re.fullmatch(_INTEGER, text) else None
    if form == "decimal":
        return _leading_decimal(text)
    if form == "window" and text.endswith(("k", "m")):
        return _scaled(_leading_decimal(text), text[-1])
    if re.fullmatch(f"{_DECIMAL}{_EXPONENT}|{_INTEGER}", text):
        return _whole(float(text))
    if grouped := _GROUPED.fullmatch(text):
        return _whole(float(text.replace(grouped[1], "")))
    if form == "plain":
        return None
    if short := _SHORT.fullmatch(text):
        return _scaled(float(short[1]), "k") if short[2] == "k" else None
    leading = re.match(_INTEGER, text)
    return _whole(float(leading[0])) if leading else None


def _leading_decimal(text: str) -> int | float | None:
    leading = re.match(f"{_DECIMAL}(?:{_EXPONENT})?", text)
    if not leading or math.isinf(number := float(leading[0])):
        return None
    return int(number) if number.is_integer() else number


def _scaled(number: float | None, unit: str) -> int | None:
    return None if number is None else _whole((float(number) * _SCALES[unit] + 0.5) // 1)


def _whole(number: float) -> int | None:
    return int(number) if number.is_integer() else None
