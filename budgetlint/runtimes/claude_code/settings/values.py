"""Converts written values into those that Claude Code uses, and says what is wrong with them."""

import json
import re
from decimal import Decimal
from functools import cache

from budgetlint.core.config.layers import Setting
from budgetlint.core.config.schema import Field
from budgetlint.core.config.values import (
    expected,
    faults,
    parse_argument,
    refuse_thousands_dot,
    shown,
)
from budgetlint.core.errors import BudgetError
from budgetlint.core.wording import quote
from budgetlint.runtimes.claude_code.numbers import read_number

_SWITCHES = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(
    ("0", "false", "no", "off"), False
)
_LOOSE_NUMBER = re.compile(
    r"(?P<number>[0-9]{1,19}(\.[0-9]{1,19})?(e\+?[0-9]{1,2})?) ?(?P<unit>[km]?)"
    r"(%| ?tokens|b| ?chars| ?characters)?"
)
_COUNTS_CHARACTERS = re.compile("char|length", re.I)
"""In a setting's name. The other sizes count tokens."""
_GROUP_MARK = re.compile(r"(?<=[0-9])[,_](?=[0-9]{3}(?![0-9]))")
_DOTTED_THOUSANDS = re.compile(r"[0-9]{1,3}\.[0-9]{3}")
_SCALES = {"": 1, "k": 1_000, "m": 1_000_000}


@cache
def variable_schema(field: Field) -> Field:
    """Return the schema of the value in a variable's text. For a key, return its own field."""
    return Field(field.schema["x-holds"]) if "x-holds" in field.schema else field


def as_read(setting: Setting) -> Setting:
    """Return the setting with the value that Claude Code uses, and a note if that differs."""
    field, written, note = setting.field, setting.value, ""
    value = written
    if "x-holds" in field.schema and written is not None:
        written = variable_text(written)
        value = read_variable(field, written)
        if value is None:
            default = as_read(Setting(field.default, "default", field)).value
            return setting._replace(
                value=default, note=f"the default, in place of {quote(written)}"
            )
        if variable_problem(field, written):
            note = f"read from {quote(written)}"
    if (in_range := clamped(field, value)) != value:
        note = f"clamped from {written}"
    return setting._replace(value=in_range, note=note)


def variable_text(value: object) -> str:
    """Return the text that a JSON value under `env` becomes, as JavaScript's `String` does."""
    if isinstance(value, list):
        return ",".join("" if item is None else variable_text(item) for item in value)
    if isinstance(value, dict):
        return "[object Object]"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value if isinstance(value, str) else json.dumps(value)


def clamped(field: Field, value: object) -> object:
    """The value within its `x-clamp` range. 0 stays, since it switches the setting off."""
    if "x-clamp" not in field.schema or not isinstance(value, int) or not value:
        return value
    least, most = field.schema["x-clamp"]
    return max(least or 0, min(value, most or value))


def read_variable(field: Field, text: str) -> object:
    """Return the value that Claude Code takes from a variable's text. None means its default."""
    inner, cleaned = variable_schema(field), text.strip().lower()
    if inner.type == "boolean":
        return _SWITCHES.get(cleaned)
    if inner.type == "string":
        word = shown(_SWITCHES.get(cleaned, cleaned))
        if word.startswith("auto:"):
            percent = read_number(word.removeprefix("auto:"))
            return "auto" if percent is None else f"auto:{max(0, min(percent, 100))}"
        return None if any(faults(inner, word)) else word
    number = read_number(text, field.schema.get("x-number-form", "usual"))
    if number is not None and 0 < number <= inner.schema.get("maximum", number):
        return number
    can_be_off = inner.schema["minimum"] == 0
    return 0 if can_be_off and text else None


def variable_problem(field: Field, text: str) -> str | None:
    """Return the text's problem, as the end of a sentence that starts with the variable's name.

    A text that Claude Code reads as it is meant has none.
    """
    inner, cleaned = variable_schema(field), text.strip().lower()
    if inner.type == "boolean":
        is_known = cleaned in _SWITCHES
        return None if is_known else f"must be `1`, `true`, `0` or `false`, not {quote(text)}"
    value: object = shown(_SWITCHES.get(cleaned, cleaned))
    if inner.type != "string":
        form = field.schema.get("x-number-form", "usual")
        value = read_number(text, form)
        meant = _number_meant(inner, cleaned)
        if value is None or value not in (read_number(text, "plain"), meant and float(meant)):
            in_digits = " in plain digits" if form in ("digits", "plain") else ""
            return f"must be {expected(inner)}{in_digits}, not {quote(text)}"
    return next((fault.problem for fault in faults(inner, value)), None)


def _number_meant(field: Field, cleaned: str) -> Decimal | None:
    if field.type == "integer" and _DOTTED_THOUSANDS.fullmatch(cleaned):
        return None  # `50.000` is 50000 in many languages
    loose = _LOOSE_NUMBER.fullmatch(_GROUP_MARK.sub("", cleaned))
    return Decimal(loose["number"]) * _SCALES[loose["unit"]] if loose else None


def meant_value(name: str, field: Field, text: str) -> object:
    """Return the value to store for a text such as `200k` or `80%`, or None if it is unclear."""
    inner, cleaned = variable_schema(field), text.strip().lower()
    number = _number_meant(inner, cleaned)
    if number is None or inner.type not in ("integer", "number"):
        return None
    other_unit = "tokens" if _COUNTS_CHARACTERS.search(name) else ("b", "chars", "characters")
    if cleaned.endswith(other_unit):
        return None
    is_percentage, most = cleaned.endswith("%"), inner.schema.get("maximum")
    if is_percentage and most not in (1, 100):
        return None
    if most == 100 and number < 1 and not is_percentage:
        number *= 100
    elif most == 1 and is_percentage:
        number /= 100
    value = _typed(inner, number)
    if value is None or any(faults(inner, value)):
        return None
    return value if inner is field else shown(value)


def parse_typed(name: str, field: Field, text: str) -> object:
    """A value typed on the command line, in the form that a settings file holds."""
    refuse_thousands_dot(name, field, text)
    if "x-holds" not in field.schema:
        if "string" in field.types[1:] and not any(faults(field, text)):
            return text
        meant = meant_value(name, field, text)
        return parse_argument(name, field, text if meant is None else shown(meant))
    problem, meant = variable_problem(field, text), meant_value(name, field, text)
    is_fraction = "maximum" in variable_schema(field).schema  # refused, not taken for a percentage
    if problem and (meant is None or is_fraction):
        example = meant or field.schema["examples"][0]
        raise BudgetError(f"{quote(name)} {problem}. For example: `{example}`")
    return meant or text.strip()


def _typed(field: Field, number: Decimal) -> int | float | None:
    if number == number.to_integral_value():
        return int(number)
    return float(number) if field.type == "number" else None
