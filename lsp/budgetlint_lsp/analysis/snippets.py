"""Whole blocks from the schema's examples, in the snippet syntax that editors share."""

import itertools
import re
from collections.abc import Callable

from budgetlint.core.config.schema import Field
from budgetlint.core.syntax.cursor import Word
from budgetlint.core.syntax.interface import Syntax


def example_of(field: Field, tools: Callable[[], list[str]]) -> object:
    """The schema's example, naming only tools that the file's budget has."""
    return _with_own_tools(field.schema.get("examples", [None])[0], field, tools)


def _with_own_tools(value: object, field: Field | None, tools: Callable[[], list[str]]) -> object:
    if not isinstance(value, dict) or field is None:
        return value
    if "x-keys" in field.schema and not field.properties:
        own = {tool: limits for tool, limits in value.items() if tool in tools()}
        return own or dict(zip(tools(), value.values(), strict=False))
    members = {key: _with_own_tools(each, field.child(key), tools) for key, each in value.items()}
    return {key: each for key, each in members.items() if each != {}}


def block(key: str, example: object, syntax: Syntax, word: Word) -> str | None:
    """The key with an example under it. Each value is a tab stop."""
    if not example or not _is_nested(example):
        return None
    stops = itertools.count(1)

    def tab_stop(value: object) -> str:
        return f"${{{next(stops)}:{escaped(syntax.literal(value, ''))}}}"

    text = syntax.typing_help().block(word, example, tab_stop)
    return text and escaped(key) + text


def first_value(value: object, syntax: Syntax) -> str:
    """A value that typing replaces. Its quotes or brackets stay."""
    literal = syntax.literal(value, "")
    if literal[0] in "\"'[{":
        return f"{literal[0]}${{1:{escaped(literal[1:-1])}}}{escaped(literal[-1])}"
    return f"${{1:{escaped(literal)}}}"


def escaped(text: str) -> str:
    return re.sub(r"[\\$}]", r"\\\g<0>", text)


def without_stops(snippet: str) -> str:
    """A snippet as plain text, for a client that has no snippets."""
    stop_or_escape = r"(\\.)|\$0|\$\{\d+:((?:\\.|[^\\}])*)\}"
    unwrapped = re.sub(stop_or_escape, lambda found: found[1] or found[2] or "", snippet)
    return re.sub(r"\\(.)", r"\1", unwrapped)


def _is_nested(value: object) -> bool:
    members = value if isinstance(value, list) else [value]
    return bool(value) and all(isinstance(member, dict) for member in members)
