"""Frontmatter as Claude Code reads it, which is more than strict YAML allows.

If the YAML is broken, Claude Code quotes each top-level value that has punctuation, replaces each
indenting tab by two spaces, and tries once more. So `description: Use when: asked` is text.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import suppress

from budgetlint.core.config.document import Document
from budgetlint.core.config.schema import Field
from budgetlint.core.findings import Edit, apply_edits
from budgetlint.core.syntax.source import Source
from budgetlint.core.syntax.tree import (
    MISMATCH,
    UNSET,
    Collection,
    Mapping,
    Node,
    ReadError,
    Scalar,
    TooLarge,
    convert_strictly,
)
from budgetlint.core.syntax.yaml_syntax import YAML
from budgetlint.runtimes.claude_code.agents.frontmatter import block_of, tool_names
from budgetlint.runtimes.claude_code.numbers import read_number

_TABS = re.compile(r"^\t+", re.M)
_ENTRY = re.compile(r"^([A-Za-z_-]+):[ \t]+(\S(?:.*\S)?)[ \t]*", re.M)
_HAS_MEANING = re.compile(r"^(?:[&!|>#]|\*\w)|\s#")
_LEFT_OPEN = re.compile(r"""["']|\[(?!.*\]$)""")
_PUNCTUATION = re.compile(r"[][{}*&#!|>%@`]|: ")
_BLOCK_MARK = re.compile(r"[|>][-+0-9]{0,2}")
_OUR_BLOCKS = ("context_budget", "return_contract")
_NO_REPAIR = (
    "Quote the value, and indent with spaces. Claude Code cannot recover from this mistake if the "
    "frontmatter also has a `|` or `>` text, or has CRLF line ends and a comment or `{...}`"
)
_SWITCHES = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)


class LooseText(Scalar):
    """A value that lacks the quotes which strict YAML needs."""


def _parse(text: str, start: int, end: int) -> Node:
    try:
        return YAML.parse(text, start, end)
    except TooLarge:
        raise
    except ReadError as error:
        first_error = error
    tabs = [Edit(*each.span(), "  " * len(each[0])) for each in _TABS.finditer(text, start, end)]
    loose = list(_loose_values(text, start, end))
    has_crlf = text.find("\r\n", start, end) >= 0
    if has_crlf:  # it then tries without quotes first, and adds them with more care
        with suppress(ReadError):
            return _parse_repaired(text[:end], start, tabs, [])
        loose = [entry for entry in loose if not _LEFT_OPEN.match(entry[2])]
    if any(_prevents_repair(entry[2], has_crlf) for entry in loose):
        if len(loose) > 1 or tabs:
            first_error.remedy = _NO_REPAIR
        raise first_error
    # Claude Code does not read our own blocks, so they keep their meaning for us.
    loose = [entry for entry in loose if not (entry[1] in _OUR_BLOCKS and _is_collection(entry[2]))]
    if not (tabs or loose):
        raise first_error
    return _parse_repaired(text[:end], start, tabs, loose)


def is_repair_refused(text: str, start: int, end: int) -> bool:
    """Return whether a value keeps Claude Code from repairing another one that needs quotes."""
    loose, has_crlf = list(_loose_values(text, start, end)), "\r\n" in text[start:end]
    return len(loose) > 1 and any(_prevents_repair(entry[2], has_crlf) for entry in loose)


def _loose_values(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    """Yield each top-level key and value that Claude Code quotes in its second attempt."""
    for entry in _ENTRY.finditer(text, start, end):
        value = entry[2]
        is_quoted = value[0] in "\"'" and value[0] == value[-1]
        has_punctuation = _PUNCTUATION.search(text, entry.start(2), entry.end())
        if (has_punctuation or not value.replace("\t", "").isprintable()) and not is_quoted:
            is_list = value[0] == "[" and value[-1] == "]" and _is_collection(value)
            if not is_list:
                yield entry


def _prevents_repair(value: str, has_crlf: bool) -> bool:
    """Return whether quotes would break a `|` text or, with CRLF, change a valid value."""
    if has_crlf:
        return bool(_HAS_MEANING.search(value)) or (value[0] == "{" and _is_collection(value))
    return bool(_BLOCK_MARK.fullmatch(value))


def _is_collection(value: str) -> bool:
    line = f"key: {value}"
    try:
        root = YAML.parse(line, 0, len(line))
    except ReadError:
        return False
    return isinstance(root, Mapping) and isinstance(root.entries[0].value, Collection)


def _parse_repaired(text: str, start: int, tabs: list[Edit], values: list[re.Match[str]]) -> Node:
    """Parse the repaired text, and give each node its place in the text as it is written."""
    repairs = sorted([*tabs, *(Edit(*entry.span(2), '""') for entry in values)])
    repaired, as_written = apply_edits(text, repairs), _offset_before(repairs)
    loose = {entry.start(2): entry[2] for entry in values}
    try:
        root = YAML.parse(repaired, start, len(repaired))
    except ReadError as error:
        error.offset, error.fix = as_written(error.offset), None
        raise
    _move(root, as_written, set())
    if isinstance(root, Mapping):
        for index, entry in enumerate(root.entries):
            if written := loose.get(entry.value_start):
                node = LooseText(entry.value_start, entry.end, written, written)
                root.entries[index] = entry._replace(value=node)
    return root


def _offset_before(edits: list[Edit]) -> Callable[[int], int]:
    """Return a function from an offset in the edited text to that offset before the edits."""
    ends, growths = [0], [0]
    for edit in edits:
        growths.append(growths[-1] + len(edit.text) - (edit.end - edit.start))
        ends.append(edit.end + growths[-1])
    return lambda offset: offset - growths[bisect_right(ends, offset) - 1]


def _move(node: Node, moved: Callable[[int], int], done: set[Node]) -> None:
    if node in done:  # an alias
        return
    done.add(node)
    node.start, node.end = moved(node.start), moved(node.end)
    if isinstance(node, Collection):
        for index, entry in enumerate(node.entries):
            node.entries[index] = entry._replace(
                start=moved(entry.start), value_start=moved(entry.value_start), end=moved(entry.end)
            )
            for child in filter(None, (entry.key, entry.value)):
                _move(child, moved, done)


def _convert(scalar: Scalar, types: tuple[str, ...]) -> object:
    wanted, text = types[0] if types else None, scalar.text
    if scalar.value is None:
        return UNSET
    if wanted in ("string", None):
        return text
    if wanted == "array" and "string" in types:
        return tool_names(text)
    if wanted == "boolean" and "integer" in types:  # a skill's switch
        return _SWITCHES.get(text.lower(), MISMATCH)
    if wanted == "boolean" and text in ("true", "false"):
        return text == "true"
    if wanted == "integer" and "string" in types and isinstance(scalar.value, str):
        return MISMATCH if (number := read_number(text)) is None else number
    if wanted == "integer" and re.fullmatch("[0-9]{1,18}", text):
        return int(text)
    return convert_strictly(scalar, types[:1])


FRONTMATTER = YAML._replace(parse=_parse, convert=_convert)


def frontmatter_document(source: Source, schema: Field) -> Document:
    """The frontmatter as a document, which is empty where the file has none."""
    start, end = block_of(source.text) or (0, 0)
    return Document(source, FRONTMATTER, schema, start, end, title="the frontmatter")
