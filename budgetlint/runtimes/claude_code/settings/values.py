"""What Claude Code makes of a value: the number in a variable's text, and its clamps."""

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

_SWITCHES = {"1": True, "true": True, "0": False, "false": False}
_LOOSE_SWITCHES = dict.fromkeys(("yes", "on"), "1") | dict.fromkeys(("no", "off"), "0")
_DIGITS = re.compile(r"[0-9]{1,19}")
_NUMBER = re.compile(r"-?[0-9]{1,19}(_[0-9]{3}){0,5}(\.[0-9]{1,19})?(e\+?[0-9]{1,2})?")
_LOOSE_NUMBER = re.compile(
    rf"(?P<number>{_NUMBER.pattern}) ?(?P<unit>[km]?)"
    r"(%|(?P<of_tokens> ?tokens)|(?P<of_text>b| ?chars| ?characters))?"
)
_COUNTS_CHARACTERS = re.compile("char|length", re.I)
"""In a setting's name. The other sizes count tokens."""
_SCALES = {"": 1, "k": 1_000, "m": 1_000_000}


@cache
def held_field(field: Field) -> Field:
    """The schema of what a variable's text holds. Any other field is its own."""
    return Field(field.schema["x-holds"]) if "x-holds" in field.schema else field


def as_read(setting: Setting) -> Setting:
    """The value that Claude Code goes by, with a note where that is not the one written."""
    field, written, note = setting.field, setting.value, ""
    value = written
    if "x-holds" in field.schema and written is not None:
        value = parse_variable(field, written)
        if "x-leading-digits" in field.schema and value is None and _DIGITS.match(written):
            value, note = int(_DIGITS.findall(written)[0]), f"{quote(written)} is read as a number"
        elif not written.strip() or variable_problem(field, written):
            default = as_read(Setting(field.default, "default", field)).value
            return setting._replace(
                value=default, note=f"the default, in place of {quote(written)}"
            )
    if (held := clamped(field, value)) != value:
        note = f"clamped from {written}"
    return setting._replace(value=held, note=note)


def clamped(field: Field, value: object) -> object:
    """The value within its `x-clamp` range. 0 stays, since it switches the setting off."""
    if "x-clamp" not in field.schema or not isinstance(value, int) or not value:
        return value
    least, most = field.schema["x-clamp"]
    return max(least or 0, min(value, most or value))


def parse_variable(field: Field, text: str) -> object:
    """The value in a variable's text. None unless it has a form that Claude Code documents."""
    held, bare = held_field(field), text.strip().lower()
    if held.type == "boolean":
        return _SWITCHES.get(bare)
    if held.type == "string":
        return shown(_SWITCHES.get(bare, bare))
    form = _DIGITS if "x-digits" in field.schema else _NUMBER
    return _typed(held, Decimal(bare)) if form.fullmatch(bare) else None


def variable_problem(field: Field, text: str) -> str | None:
    """What is wrong with the text, as the end of a sentence that starts with the name."""
    held, value = held_field(field), parse_variable(field, text)
    if value is None:
        form = "`1`, `true`, `0` or `false`" if held.type == "boolean" else expected(held)
        return (
            f"must be {form}{' in plain digits' * ('x-digits' in field.schema)}, not {quote(text)}"
        )
    return next((fault.problem for fault in faults(held, value)), None)


def meant_value(name: str, field: Field, text: str) -> object:
    """What to store for a text such as `200k` or `80%`. None where the intent is not clear."""
    held, bare = held_field(field), text.strip().lower()
    if held.type == "boolean":
        return _LOOSE_SWITCHES.get(bare) if held is not field else None
    loose = _LOOSE_NUMBER.fullmatch(re.sub(r"(?<=[0-9]),(?=[0-9]{3}\b)", "", bare))
    if not loose or held.type not in ("integer", "number"):
        return None
    if loose["of_tokens" if _COUNTS_CHARACTERS.search(name) else "of_text"]:
        return None
    number = Decimal(loose["number"]) * _SCALES[loose["unit"]]
    is_percentage, most = bare.endswith("%"), held.schema.get("maximum")
    if is_percentage and most not in (1, 100):
        return None
    if most == 100 and number < 1 and not is_percentage:
        number *= 100
    elif most == 1 and is_percentage:
        number /= 100
    value = _typed(held, number)
    if value is None or any(faults(held, value)):
        return None
    return value if held is field else shown(value)


def parse_typed(name: str, field: Field, text: str) -> object:
    """A value typed on the command line, in the form that a settings file holds."""
    refuse_thousands_dot(name, field, text)
    if "x-holds" not in field.schema:
        if "string" in field.types[1:] and not any(faults(field, text)):
            return text
        meant = meant_value(name, field, text)
        return parse_argument(name, field, text if meant is None else shown(meant))
    problem = variable_problem(field, text)
    # A fraction for a percentage is refused, not guessed at.
    meant = meant_value(name, field, text) if parse_variable(field, text) is None else None
    if problem and meant is None:
        example = meant_value(name, field, text) or field.schema["examples"][0]
        raise BudgetError(f"{quote(name)} {problem}. For example: `{example}`")
    return meant or text.strip()


def _typed(field: Field, number: Decimal) -> int | float | None:
    if number == number.to_integral_value():
        return int(number)
    return float(number) if field.type == "number" else None
