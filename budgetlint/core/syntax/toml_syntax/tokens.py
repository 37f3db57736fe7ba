"""TOML's words, brackets and comments, and how its keys and values are read and written."""

import json
import re
from collections.abc import Iterator

from budgetlint.core.syntax.tree import (
    MISMATCH,
    Node,
    Range,
    Scalar,
    convert_strictly,
)

KEY_PART = r"""(?: "(?:[^"\\\r\n]++|\\.)*+"? | '[^'\r\n]*+'? | [^\s\[\]{},=\#"'.]++ )"""
LONG_STRING = r"""(?: "{3} (?:[^"\\]++|\\[\s\S]|"(?!""))*+ "{0,5}
    | '{3} (?:[^']++|'(?!''))*+ '{0,5} )"""
KEY_PARTS = re.compile(KEY_PART, re.X)
# A word is a whole dotted key, or a value such as `1.5` or `1979-05-27 07:32:00`.
_TOKEN = re.compile(
    rf"""(?P<comment> \#[^\r\n]*+ ) | [\[\]{{}}]
    | {LONG_STRING}
    | (?P<word> (?:\d{{4}}-\d\d-\d\d[ ](?=\d\d:))? {KEY_PART} (?:[ \t]*+\.[ \t]*+{KEY_PART})*+ )""",
    re.X,
)


def code_tokens(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    return (token for token in _TOKEN.finditer(text, start, end) if not token["comment"])


def toml_comments(text: str, start: int, end: int, root: Node | None) -> Iterator[Range]:
    """The comments' spans, except an opening `#:schema` line, which is a directive to editors."""
    for token in _TOKEN.finditer(text, start, end):
        if token["comment"] and not (token.start() <= start + 1 and token[0].startswith("#:")):
            yield token.span()


_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")


def convert(scalar: Scalar, types: tuple[str, ...]) -> object:
    """A scalar's value under the schema's types.

    In TOML `5.0` is no integer, and a date no text.
    """
    is_date = isinstance(scalar.value, str) and not scalar.quote
    if types and (is_date or (isinstance(scalar.value, float) and "number" not in types)):
        return MISMATCH
    return convert_strictly(scalar, types)


def toml_key(name: str, quote: str = "") -> str:
    return name if _BARE_KEY.fullmatch(name) and not quote else toml_literal(name, quote)


def toml_literal(value: object, quote: str = "") -> str:
    if isinstance(value, dict):
        pairs = ", ".join(f"{toml_key(k)} = {toml_literal(v, quote)}" for k, v in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(toml_literal(item, quote) for item in value)}]"
    if isinstance(value, str) and quote == "'" and value.isprintable() and "'" not in value:
        return f"'{value}'"
    if isinstance(value, float):
        return repr(value)
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
