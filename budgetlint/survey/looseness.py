"""Whether a change lets more reach the model, by the schema's `x-looser` and `x-no-limit`."""

import math
from typing import Any

from budgetlint.core.config.schema import Field
from budgetlint.core.config.units import parse_go_duration


def is_looser(field: Field, before: Any, after: Any) -> bool | None:
    """Whether the new value is looser. None where the two values have no order."""
    if "x-looser" not in field.schema:
        return None
    old, new = _rank(field, before), _rank(field, after)
    if isinstance(before, list) and isinstance(after, list) and old != math.inf != new:
        had, has = set(map(str, before)), set(map(str, after))
        gained, lost = has - had, had - has
        freed, barred = (gained, lost) if field.schema["x-looser"] == "higher" else (lost, gained)
        return True if freed else False if barred else None
    return None if old is None or new is None or old == new else new > old


def _rank(field: Field, value: Any) -> float | None:
    """A value's rank: the looser, the higher."""
    order = field.schema["x-looser"]
    if field.lifts_limit(value):
        return math.inf
    if isinstance(order, list):
        return order.index(value) if value in order else None
    if isinstance(value, list):
        value = len(value)
    elif isinstance(value, str):
        value = parse_go_duration(value) if field.unit == "duration" else _number(value)
    if not isinstance(value, int | float):
        return None
    return value if order == "higher" else -value


def _number(text: str) -> float | None:
    """The number in a variable's text, or None."""
    try:
        return float(text)
    except ValueError:
        return None
