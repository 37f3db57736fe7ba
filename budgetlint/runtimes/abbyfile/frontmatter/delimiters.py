"""The `---` lines of an agent file: how Abbyfile splits on them, and how its author meant it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from budgetlint.core.config.spelling import intended
from budgetlint.core.syntax.source import BOM

GO_SPACE = (
    "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)
"""What Go's strings.TrimSpace removes. Python's strip() also takes U+001C to U+001F."""

MOST_STRAY_DELIMITERS = 1000
"""How many stray `---` lines are reported. Past that, they are data."""

_MARKS_OF_AN_AGENT = ("abbyfile", "context_budget", "return_contract", "memory_limits")
TOP_LEVEL_KEY = re.compile(r"""^["']?([\w -]{1,40})["']?[ \t]*:""", re.M)
_STARTS_LIKE_YAML = re.compile(r"(?:\s|#.*)*+(?:[a-z][\w-]*:|\{|\Z)")
_OPENS_WITH_DASHES = re.compile(r"\ufeff?\s*+---")
_DASHES_END_A_LINE = re.compile(rf"---(?:(?!\n)[{GO_SPACE}])*+(?:\n|\Z)")
_FENCE = re.compile(r"^ {0,3}(?P<fence>```++|~~~++).*(?:\n(?! {0,3}(?P=fence)).*)*+(?:\n.*)?", re.M)
"""A fenced block of code, to the end of the text if it is never closed."""
_BLOCK_SCALAR_HEADER = re.compile(r"[:-] +[|>][-+0-9]{0,2}\s*(?:#.*)?$")


class Delimiter(NamedTuple):
    start: int
    dashes: int
    end: int
    """After the line's break."""


class Layout(NamedTuple):
    blocks: tuple[tuple[int, int], ...]
    """Start and end of each closed block."""
    body_start: int
    stray_delimiters: tuple[Delimiter, ...] = ()
    """Lines that were meant as text, but that change how Abbyfile splits the file."""
    unclosed: Delimiter | None = None
    unopened: Delimiter | None = None
    """The end of a second block that has no `---` of its own to start it."""


def delimiters(text: str, position: int = 0) -> Iterator[Delimiter]:
    for dashes in _DASHES_END_A_LINE.finditer(text, position):
        start = text.rfind("\n", 0, dashes.start()) + 1
        if not text[start : dashes.start()].strip(GO_SPACE):
            yield Delimiter(start, *dashes.span())


def as_read(text: str) -> Layout:
    """The layout that Abbyfile reads: four delimiters anywhere make two blocks, fewer one."""
    return _layout(list(islice(delimiters(text), 4)))


@lru_cache(maxsize=1)  # a file is recognised, and then checked
def as_meant(text: str) -> Layout:
    text = _bom_as_space(text)
    found, in_scalars = _outside_block_scalars(text)
    layout = _layout(found)._replace(stray_delimiters=tuple(in_scalars))
    if len(found) < 2:
        return layout._replace(unclosed=found[0] if found else None)
    first_keys = _keys(text, found[0].end, found[1].start)
    if "name" not in first_keys and text[: found[0].start].strip() and not _has_mark(first_keys):
        return Layout((), 0)
    if len(found) == 2:
        return layout
    gap = text[found[1].end : found[2].start].strip()
    second_end = found[3].start if len(found) == 4 else len(text)
    has_settings = _holds_settings(text, found[2].end, second_end) and not _FENCE.search(gap)
    one_block = "abbyfile" in first_keys
    if not (one_block or has_settings) and _lacks_its_opening(text, found):
        blocks = (layout.blocks[0], (found[1].end, found[2].start))
        return layout._replace(blocks=blocks, body_start=found[2].end, unopened=found[2])
    if len(found) == 3:
        return layout._replace(unclosed=found[2]) if has_settings and not one_block else layout
    if (has_settings and not (one_block and gap)) or not (one_block or gap):
        return layout
    in_prompt = islice(delimiters(text, found[1].end), MOST_STRAY_DELIMITERS)
    return _layout(found[:2])._replace(stray_delimiters=(*in_scalars, *in_prompt))


def fences(text: str, position: int) -> list[range]:
    return [range(*fence.span()) for fence in _FENCE.finditer(text, position)]


def looks_like_agent(text: str) -> bool:
    """Whether the text is an agent's. Nothing is parsed, so one with broken YAML still counts."""
    if not _OPENS_WITH_DASHES.match(text):
        return False
    text = _bom_as_space(text if "\n" in text else text.replace("\r", "\n"))
    found = list(islice(delimiters(text), 4))
    if not found or text[: found[0].start].strip():
        return False
    if len(found) == 4 and not text[found[1].end : found[2].start].strip():
        named = "name" in _keys(text, found[0].end, found[1].start)
        if named and _STARTS_LIKE_YAML.match(text, found[2].end, found[3].start):
            return True
    if len(found) > 2 and _lacks_its_opening(text, found):
        return True
    if len(found) != 2 and ("```" in text or "~~~" in text):
        text = _FENCE.sub("", text)
        found = _outside_block_scalars(text)[0]
    elif any(delimiter.dashes > delimiter.start for delimiter in found):
        found = _outside_block_scalars(text)[0]
    ends = [delimiter.start for delimiter in found[1::2]] + [len(text)]
    blocks = zip(found[::2], ends, strict=False)
    return any(_has_mark(_keys(text, opening.end, end)) for opening, end in blocks)


def is_one_plain_block(text: str) -> bool:
    """Whether it has neither a second block nor the key `abbyfile`, as a plain sub-agent."""
    text = text if "\n" in text else text.replace("\r", "\n")
    layout = as_meant(text)
    if len(layout.blocks) + bool(layout.unclosed) != 1:
        return False
    start, end = layout.blocks[0] if layout.blocks else (0, len(text))
    return not any(intended(key, ["abbyfile"]) for key in _keys(text, start, end))


def _bom_as_space(text: str) -> str:
    return " " + text[1:] if text.startswith(BOM) else text


def _layout(found: list[Delimiter]) -> Layout:
    pairs = list(zip(found[::2], found[1::2], strict=False))
    blocks = tuple((opening.end, closing.start) for opening, closing in pairs)
    return Layout(blocks, pairs[-1][1].end if pairs else 0)


def _outside_block_scalars(text: str) -> tuple[list[Delimiter], list[Delimiter]]:
    """The first four delimiters that are not lines of a `|` or `>` text, and those that are."""
    found: list[Delimiter] = []
    inside: list[Delimiter] = []
    for delimiter in delimiters(text):
        is_indented = delimiter.dashes > delimiter.start
        if len(found) % 2 and is_indented and (inside or _in_scalar(text, found[-1], delimiter)):
            inside += [delimiter] if len(inside) < MOST_STRAY_DELIMITERS else []
            continue
        found.append(delimiter)
        if len(found) == 4:
            break
    return found, inside


def _in_scalar(text: str, opening: Delimiter, delimiter: Delimiter) -> bool:
    indent = delimiter.dashes - delimiter.start
    for line in reversed(text[opening.end : delimiter.start].split("\n")):
        if line.strip() and (own := len(line) - len(line.lstrip())) < indent:
            if _BLOCK_SCALAR_HEADER.search(line):
                return True
            indent = own
    return False


def _keys(text: str, start: int, end: int) -> list[str]:
    return TOP_LEVEL_KEY.findall(text, start, end)


def _holds_settings(text: str, start: int, end: int) -> bool:
    is_yaml = bool(
        _STARTS_LIKE_YAML.match(text, start, end) and TOP_LEVEL_KEY.search(text, start, end)
    )
    return is_yaml or _has_mark(_keys(_FENCE.sub("", text[start:end]), 0, end))


def _lacks_its_opening(text: str, found: list[Delimiter]) -> bool:
    start, end = found[1].end, found[2].start
    return (
        _STARTS_LIKE_YAML.match(text, start, end) is not None
        and "name" in _keys(text, found[0].end, found[1].start)
        and _has_mark(_keys(_FENCE.sub("", text[start:end]), 0, end))
    )


def _has_mark(keys: list[str]) -> bool:
    return any(map(_is_mark, keys))


@lru_cache(maxsize=1024)
def _is_mark(key: str) -> bool:
    # With a space or a capital alone, `Context budget:` is a line of prose.
    return " " not in key and intended(key, _MARKS_OF_AN_AGENT) is not None
