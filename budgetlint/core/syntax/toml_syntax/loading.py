"""The values of a TOML text, by tomli, or its fault in an author's terms."""

import re
from collections.abc import Iterator
from typing import Any

from budgetlint.core.syntax.edits import Edit, apply_edits
from budgetlint.core.syntax.toml_syntax.tokens import code_tokens
from budgetlint.core.syntax.tree import (
    ReadError,
)

_LINE_END = re.compile(r"(?:#[^\r\n]*+)?\r?\n")
# tomli's own words may quote the file, which may hold secrets.
_TWICE = "Keep one. TOML defines each key and table once"
_PROBLEMS = {
    "Cannot overwrite|Duplicate inline": ("this key is set twice", _TWICE),
    "Cannot (declare|redefine|mutate)": ("this table is already defined", _TWICE),
    "Invalid value": ("a value is missing or malformed", "Put text in quotes"),
    "Invalid date": ("there is no such date", "Correct it"),
    "Expected '='": ("a key needs `=` and a value", "Write `key = value`"),
    "Expected newline": (
        "there is extra text after the value",
        "Put text in quotes, and one key on a line",
    ),
    r"Expected '\]": (
        "the table's header is not closed",
        "Write `[name]`, and quote names that have special characters",
    ),
    "Unclosed": ("a comma or a closing bracket is missing", "Add it here or just above"),
    r"Unterminated|Expected \"'|(Illegal|Found invalid) character '\\n": (
        "the text is not closed",
        "Close the quote",
    ),
    "Illegal character|Found invalid": ("a control character is not allowed", "Delete it"),
    "Unescaped|Invalid hex|Escaped": ("unknown escape", "Double the backslash, or use '...'"),
    "": ("a key or a table's header belongs here", "Write `key = value` or `[name]`"),
}


def load_toml(text: str, start: int, end: int) -> dict[str, Any]:
    import tomli

    block = apply_edits(text[start:end], _breaks_in_inline_tables(text[start:end]))
    try:
        return tomli.loads(block)
    except tomli.TOMLDecodeError as error:
        # Its offsets are those of a copy without carriage returns; lines and columns hold.
        above = sum(len(line) + 1 for line in block.split("\n")[: error.lineno - 1])
        raise _explain(text, start, end, start + above + error.colno - 1, error.msg) from None
    except ValueError:
        digits = re.search(r"[\d_]{640}", block)
        offset = start + (digits.start() if digits else 0)
        raise ReadError(offset, "this number has too many digits", "Shorten it") from None


def _breaks_in_inline_tables(block: str) -> Iterator[Edit]:
    """Blank out line breaks around `=` in an inline table, which Rust's `toml` allows."""
    brackets, previous_end = [""], 0
    for token in code_tokens(block, 0, len(block)) if "{" in block else ():
        if brackets[-1] == "{" and "\n" in (gap := block[previous_end : token.start()]):
            blank = _LINE_END.sub(lambda found: " " * len(found[0]), gap)
            if "=" in blank:
                yield Edit(previous_end, token.start(), blank)
        if token[0] in "[{":
            brackets.append(token[0])
        elif token[0] in "]}" and len(brackets) > 1:
            brackets.pop()
        previous_end = token.end()


def _explain(text: str, start: int, end: int, offset: int, message: str) -> ReadError:
    if (space := text[offset : offset + 1]) == "\r" and not text.startswith("\r\n", offset):
        return ReadError(offset, "a line of TOML cannot end with CR alone", "Save it with LF")
    if space.isspace() and not space.isascii():
        return ReadError(
            offset, f"U+{ord(space):04X} is not allowed as a space in TOML", "Write a plain space"
        )
    problem, remedy = next(
        words for pattern, words in _PROBLEMS.items() if re.match(pattern, message)
    )
    if message == 'Expected "\'"':  # it looked for the closing quote to the end of the file
        offset = text.rindex("'", start, end)
    elif remedy == _TWICE or offset >= end:
        # tomli stops after the statement, or at the end of the file. Point at where it opens.
        offset = _opening(text, start, min(offset, end), inside=message.startswith("Duplicate"))
    return ReadError(offset, f"this is not valid TOML ({problem})", remedy)


def _opening(text: str, start: int, offset: int, *, inside: bool) -> int:
    """Where the last statement before `offset` starts or, `inside` brackets, the last key."""
    keys, previous_end = [start], start
    for token in code_tokens(text, start, offset):
        starts_line = "\n" in text[previous_end : token.start()]
        is_key = text[token.end() : token.end() + 80].lstrip(" \t").startswith("=")
        if is_key or (starts_line and len(keys) == 1):
            keys[-1] = token.start()
        if token[0] in "[{":
            keys.append(token.start())
        elif token[0] in "]}" and len(keys) > 1:
            keys.pop()
        previous_end = token.end()
    return keys[-1 if inside else 0]
