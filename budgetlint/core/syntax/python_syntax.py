"""Python dict literals as a located tree. Nothing is run: a computed value is a plain Node.

Only the literal is parsed. So the rest of the file may be half typed, or written for a newer Python
than the one that runs us.
"""

import ast
import json
import re
import sys
import warnings
from bisect import bisect_left
from collections.abc import Iterator

from budgetlint.core.syntax.cursor import Cursor, TypingHelp
from budgetlint.core.syntax.editor import Editor, Refused, Trail
from budgetlint.core.syntax.edits import Edit
from budgetlint.core.syntax.interface import Syntax
from budgetlint.core.syntax.tree import (
    MAX_DEPTH,
    MAX_NODES,
    Entry,
    KeyPath,
    Mapping,
    Node,
    Range,
    ReadError,
    Scalar,
    Sequence,
    TooLarge,
)

_COMMENT_OR_STRING = "|".join(
    [r"#[^\r\n]*"]
    + [rf"{q}{{3}}(?:[^{q}\\]++|\\.|{q}(?!{q}{q}))*+(?:{q}{{3}})?" for q in "\"'"]
    + [rf"{q}(?:[^{q}\\\r\n]++|\\\r\n|\\.)*+{q}?" for q in "\"'"]
)
_PUNCTUATION = re.compile(rf"{_COMMENT_OR_STRING}|(?P<open>[(\[{{])|(?P<close>[)\]}}])|,", re.S)


def literals_named(name: str, text: str) -> Iterator[tuple[int, int]]:
    """Where each `{...}` is that is given to a variable, argument or key ending in `name`."""
    annotation = r"(?::[ \t]*[\w.]++(?:\[[^=\r\n]{0,80}\])?(?: ?\| ?None)?\s*+)?"
    variable = rf"(?i:{name})\s*+{annotation}="
    key = rf"[\"']{name}[\"']\s*+(?::|\]\s*+=)"
    pattern = re.compile(
        rf"(?P<site>(?:{variable}|{key})[\s(\\]*+)(?=\{{)|{_COMMENT_OR_STRING}", re.S
    )
    position = 0
    while match := pattern.search(text, position):
        position = match.end()
        if match["site"]:
            position = closing(text, position)
            yield match.end(), position


def closing(text: str, start: int) -> int:
    """The end of the bracket that opens at `start`, or of the text if it is never closed."""
    depth = 0
    for token in _PUNCTUATION.finditer(text, start):
        depth += bool(token["open"]) - bool(token["close"])
        if not depth:
            return token.end()
    return len(text)


def parse_python(text: str, start: int, end: int) -> Node:
    depth = 0
    for number, token in enumerate(_PUNCTUATION.finditer(text, start, end)):
        depth += bool(token["open"]) - bool(token["close"])
        if depth > MAX_DEPTH or number > MAX_NODES:
            raise TooLarge(token.start(), deep=depth > MAX_DEPTH)
    code = re.sub("\r(?!\n)", "\n", text[start:end]).encode(errors="replace")
    try:
        with warnings.catch_warnings(action="ignore"):  # such as of an unknown escape
            expression = ast.parse(code.decode(), mode="eval").body
    except SyntaxError as error:
        lines_before = code.decode().split("\n")[: (error.lineno or 1) - 1]
        offset = start + sum(len(line) + 1 for line in lines_before) + (error.offset or 1) - 1
        python = "Python {}.{}".format(*sys.version_info)
        # Python counts any line in its message from the start of the literal.
        problem = re.sub(r" \(detected at line \d+\)| on line \d+", "", error.msg)
        raise ReadError(
            min(offset, end), f"{python} cannot parse this literal ({problem})", "Correct it"
        ) from None
    except ValueError as error:
        raise ReadError(start, str(error), "Correct it") from None
    except (RecursionError, MemoryError):
        raise TooLarge(start, deep=True) from None
    return _Builder(text, start, code).node(expression)


class _Builder:
    def __init__(self, text: str, start: int, code: bytes) -> None:
        self.text, self.start = text, start
        self.line_starts = [0, *(match.end() for match in re.finditer(b"\n", code))]
        self.continuations = [match.start() for match in re.finditer(b"[\x80-\xbf]", code)]

    def offset(self, line: int, column: int) -> int:
        """The offset in the text of a position from `ast`, which counts columns in bytes."""
        byte = self.line_starts[line - 1] + column
        return self.start + byte - bisect_left(self.continuations, byte)

    def node(self, expression: ast.expr) -> Node:
        start = self.offset(expression.lineno, expression.col_offset)
        end = self.offset(expression.end_lineno or 1, expression.end_col_offset or 0)
        match expression:
            case ast.Dict(keys, values):
                return Mapping(start, end, list(map(self.entry, keys, values)))
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return Sequence(start, end, [Entry.of(None, self.node(item)) for item in items])
            case ast.Constant(str(text)):
                return Scalar(start, end, text, text, self.text[end - 1])
            case ast.Constant() | ast.UnaryOp(
                ast.USub() | ast.UAdd(), ast.Constant(int() | float())
            ) if (value := _number_or_constant(expression)) is not ...:
                return Scalar(start, end, self.text[start:end], value)
        return Node(start, end)

    def entry(self, key: ast.expr | None, value: ast.expr) -> Entry:
        """A dict's entry. `**other` and a computed key get no key: they may set anything."""
        name, node = key and self.node(key), self.node(value)
        if isinstance(name, Scalar):
            return Entry.of(name, node)
        start = name.start if name else self.text.rfind("**", 0, node.start)
        return Entry.of(None, Node(start, node.end))


def _number_or_constant(expression: ast.expr) -> object:
    try:
        return ast.literal_eval(expression)
    except ValueError:  # -True
        return ...


def python_literal(value: object, quote: str = "") -> str:
    if isinstance(value, dict):
        pairs = (
            f"{python_literal(k, quote)}: {python_literal(v, quote)}" for k, v in value.items()
        )
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, str) and quote != "'":
        return json.dumps(value, ensure_ascii=False)
    return repr(value)


def python_comments(text: str, start: int, end: int, root: Node | None) -> Iterator[Range]:
    # The literal's line may start inside a string, so the scan starts afresh at its brace.
    brace = root.start if root else start
    for part in (start, brace), (brace, end):
        yield from (
            token.span() for token in _PUNCTUATION.finditer(text, *part) if token[0][0] == "#"
        )


def computed_keys(text: str, mapping: Mapping) -> str:
    """A name for the code that may give a dict more keys. Other code may hold a secret."""
    code = (text[entry.start : entry.end] for entry in mapping.entries if entry.key is None)
    names = [f"`{each}`" for each in code if re.fullmatch(r"\*\*[\w.]{1,60}", each)]
    return names[-1] if names else "`**` or a computed key"


class PythonEditor(Editor):
    def insert(self, trail: Trail, known: KeyPath, rest: KeyPath, value: object) -> list[Edit]:
        node, is_block = trail[-1].value, len(rest) > 1 or isinstance(value, dict)
        if is_block and isinstance(node, Mapping) and node.has_computed_keys:
            code = computed_keys(self.text, node)
            raise Refused(f"a new `{rest[0]}` would replace all of one that {code} may give")
        return super().insert(trail, known, rest, value)


class PythonTypingHelp(TypingHelp):
    def cursor_at(self, text: str, start: int, end: int, offset: int) -> Cursor | None:
        """The word at the cursor. None inside a call, whose commas start no new key."""
        tokens = [token[0] for token in _PUNCTUATION.finditer(text, start, offset)]
        in_call = tokens.count("(") > tokens.count(")")
        return None if in_call else super().cursor_at(text, start, end, offset)


PYTHON = Syntax(
    "python",
    parse_python,
    python_literal,
    python_literal,
    "#",
    python_comments,
    PythonEditor,
    PythonTypingHelp,
)
