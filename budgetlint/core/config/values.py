"""Values against their schema: what is wrong with one, and what was meant."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from budgetlint.core.config import units
from budgetlint.core.config.schema import Field
from budgetlint.core.config.spelling import intended
from budgetlint.core.errors import BudgetError
from budgetlint.core.syntax.tree import KeyPath
from budgetlint.core.wording import listing, printable, quote

_TYPE_NAMES = {
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "string": "text",
    "array": "a list",
    "object": "a mapping of keys to values",
}
_BOOLEANS = dict.fromkeys(("1", "t", "true"), True) | dict.fromkeys(("0", "f", "false"), False)


class Fault(NamedTuple):
    path: KeyPath
    problem: str
    """The end of a sentence that starts with the field's name."""
    remedy: str
    meant: object = None
    about: str = "value"
    """The faulty part: `value`, `key`, or `absence` if the path names a missing required key."""
    choices: Sequence[str] = ()
    """The allowed words, where it is not clear which one was meant."""


def expected(field: Field) -> str:
    return (
        "a whole number of bytes" if field.unit == "bytes" else _TYPE_NAMES[field.type or "string"]
    )


def example(field: Field) -> str:
    """A remedy for when the intent is not clear."""
    if remedy := field.schema.get("x-remedy"):
        return str(remedy)
    if field.choices:
        return f"Write {listing(field.choices)}"
    if field.type == "object" and field.properties:
        return f"Put {listing(field.properties)} under it"
    text = sample(field)
    return "Correct or remove it" if text is None else f"For example: {quote(text)}"


def sample(field: Field) -> str | None:
    value = field.schema.get("examples", [field.default])[0]
    return None if value is None else shown(value)


def shown(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def from_text(field: Field, text: str) -> object:
    """Return the value that a person means by this text, or None if that is not clear."""
    trimmed = text.strip()
    if field.type in ("integer", "number"):
        if re.fullmatch(r"[-+]?[0-9]{1,19}", trimmed):
            return int(trimmed) if abs(int(trimmed)) <= units.INT64_MAX else None
        if field.type == "number" and re.fullmatch(r"[-+]?[0-9]{1,19}\.[0-9]+", trimmed):
            return float(trimmed)
        size = units.parse_size(trimmed) if field.unit == "bytes" else None
        return size if size is not None and size <= units.INT64_MAX else None
    if field.type == "boolean":
        return _BOOLEANS.get(trimmed.lower())
    if field.type == "array":
        return _list_from_text(trimmed)
    if field.unit == "duration" and units.parse_go_duration(text) is None:
        duration = units.parse_duration(trimmed)
        return None if duration is None else units.format_duration(duration)
    return text if field.type in ("string", None) else None


def _list_from_text(text: str) -> list[str] | None:
    if not text.startswith("["):
        return [item.strip() for item in text.split(",") if item.strip()]
    try:
        items = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return items if all(isinstance(item, str) for item in items) else None


def has_thousands_dot(field: Field, text: str) -> bool:
    """Whether the text is like `25.000`, in a field that counts and takes no fraction."""
    held = Field(field.schema.get("x-holds", field.schema))
    if held.type not in ("integer", "number") or not re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text):
        return False
    return held.schema.get("maximum", 1000) >= 1000 and not isinstance(field.default, float)


def refuse_thousands_dot(name: str, field: Field, text: str) -> None:
    if has_thousands_dot(field, text.strip()):
        meant = text.strip().replace(".", "")
        raise BudgetError(f"{quote(name)} must not have a thousands separator. Write `{meant}`")


def parse_argument(name: str, field: Field, text: str) -> object:
    """A value typed on the command line, in the form that the runtime reads."""
    refuse_thousands_dot(name, field, text)
    value = from_text(field, text)
    if re.search("[\ud800-\udfff]", shown(value)):
        raise BudgetError(f"{quote(name)} cannot be {quote(text)}, which is not UTF-8 text")
    if value is None or (text == "" and (field.choices or field.unit)):
        kind = "a duration with a unit" if field.unit == "duration" else expected(field)
        raise BudgetError(f"{quote(name)} must be {kind}, not {quote(text)}. {example(field)}")
    for fault in faults(field, value):
        raise BudgetError(f"{quote(name)} {fault.problem}. {fault.remedy}")
    if fault_in_duration := duration_fault((), field, value):
        raise BudgetError(f"{quote(name)} {fault_in_duration.problem}. {fault_in_duration.remedy}")
    return value


def duration_fault(path: KeyPath, field: Field, value: object) -> Fault | None:
    """The fault in a duration's form or range, which JSON Schema cannot express."""
    if field.unit != "duration" or not isinstance(value, str) or not value:
        return None
    duration = units.parse_go_duration(value)
    if duration is None:
        meant = from_text(field, value)
        problem = f"is {quote(value)}, which Go cannot read as a duration"
        remedy = f"Write `{meant}`" if meant else "Write a number with `s`, `m` or `h`, like `90s`"
        return Fault(path, problem, remedy, meant)
    least = field.schema.get("x-minimum", "0s")
    if duration < (units.parse_go_duration(least) or 0):
        return Fault(path, f"must be at least {least}, not {value}", example(field))
    return None


def faults(schema: Field, value: object) -> Iterator[Fault]:
    # jsonschema takes longer to import than a whole run on a clean file, so it only explains.
    if passes_quickly(schema, value):
        return
    for error in validator(schema).iter_errors(value):
        path: KeyPath = tuple(error.absolute_path)
        field = schema.at(*path) or Field({})
        if error.validator == "required":
            for name in error.validator_value:
                if name not in error.instance:
                    yield Fault((*path, name), "is required", "Add it", about="absence")
        elif "propertyNames" in error.absolute_schema_path:
            fault = _describe(error, (*path, error.instance), Field(error.schema))
            yield fault._replace(about="key")
        else:
            yield duration_fault(path, field, error.instance) or _describe(error, path, field)


def passes_quickly(schema: Field, value: object) -> bool:
    try:
        return bool(_quick_validator(schema).is_valid(value))
    except ValueError:  # a value that JSON cannot hold, such as half a surrogate pair
        return False


@cache
def _quick_validator(schema: Field) -> Any:
    import jsonschema_rs

    return jsonschema_rs.Draft202012Validator(schema.schema)


@cache
def validator(schema: Field) -> Any:
    import jsonschema

    def pattern(_validator: Any, regex: str, instance: object, _schema: Any) -> Iterator[Any]:
        # Python's `$` also matches before a final newline; JSON Schema's and Go's do not.
        if isinstance(instance, str) and not re.search(re.sub(r"\$$", r"\\Z", regex), instance):
            yield jsonschema.ValidationError("has the wrong form")

    extend: Any = jsonschema.validators.extend
    return extend(jsonschema.Draft202012Validator, {"pattern": pattern})(schema.schema)


def _describe(error: Any, path: KeyPath, field: Field) -> Fault:
    written, limit = quote(shown(error.instance)), error.validator_value
    bounds = {
        "minimum": "at least",
        "maximum": "at most",
        "exclusiveMinimum": "above",
        "exclusiveMaximum": "below",
    }
    if error.validator in bounds:
        problem = f"must be {bounds[error.validator]} {limit}, not {shown(error.instance)}"
    elif error.validator in ("minLength", "minItems", "minProperties") and limit == 1:
        problem = "must not be empty"
    elif choices := field.choices:
        meant = intended(str(error.instance), choices)
        remedy = f"Write {quote(meant)}" if meant else f"Write {listing(choices)}"
        is_value = "propertyNames" not in error.absolute_schema_path
        offered = choices if is_value and not meant else ()
        return Fault(path, f"cannot be {written}", remedy, meant, choices=offered)
    elif "x-form" in error.schema:
        problem = f"must be {error.schema['x-form']}, not {written}"
    else:
        problem = f"is not valid: {printable(error.message[:200])}"
    return Fault(path, problem, example(field))
