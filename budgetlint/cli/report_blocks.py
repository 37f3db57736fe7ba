"""A report made of paragraphs and tables, for a terminal or as Markdown."""

import argparse
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from budgetlint.core.console import aligned
from budgetlint.core.wording import printable

# GitHub refuses a comment of more than 65,536 characters.
_MOST_MARKDOWN_ROWS = 150
_LONGEST_CELL = 48


class Code(str):
    """A cell that holds users' text."""


class Strong(str):
    """A cell that should catch the eye."""


class Table(NamedTuple):
    heading: Sequence[str]
    rows: Sequence[Sequence[str]]


Block = str | Table | list[str]
"""A paragraph, a table or a list. In text, backticks mark code."""


def add_formats(parser: argparse.ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="print an array, with one object for each value")
    add("--markdown", action="store_true", help="print Markdown, as for a pull request's comment")


def short_code(text: str) -> Code:
    return Code(text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 1] + "…")


def print_blocks(blocks: Iterable[Block], *, markdown: bool) -> None:
    render = _as_markdown if markdown else _as_text
    filled = (block for block in blocks if (block.rows if isinstance(block, Table) else block))
    print("\n\n".join("\n".join(render(block)) for block in filled))


def _filled_columns(table: Table) -> list[list[str]]:
    """The heading and the rows, without the columns that are empty."""
    kept = [at for at, column in enumerate(zip(*table.rows, strict=True)) if any(column)]
    return [[row[at] for at in kept] for row in (table.heading, *table.rows)]


def _as_text(block: Block) -> list[str]:
    if not isinstance(block, Table):
        return [printable(line) for line in ([block] if isinstance(block, str) else block)]
    heading, *rows = _filled_columns(block)
    return aligned([[title.upper() for title in heading], *([*map(printable, r)] for r in rows)])


def _as_markdown(block: Block) -> list[str]:
    if isinstance(block, str):
        return [_prose(block)]
    if isinstance(block, list):
        return [f"- {_prose(line)}" for line in block[:_MOST_MARKDOWN_ROWS]] + _rest(block)
    heading, *rows = _filled_columns(block)
    shown = [heading, ["---"] * len(heading), *(map(_cell, r) for r in rows[:_MOST_MARKDOWN_ROWS])]
    return [f"| {' | '.join(row)} |" for row in shown] + _rest(rows)


def _rest(items: Sequence[object]) -> list[str]:
    more = len(items) - _MOST_MARKDOWN_ROWS
    return ["", f"And {more:,} more, which `--json` lists."] if more > 0 else []


def _cell(text: str) -> str:
    if isinstance(text, Code):
        return _code(text).replace("|", r"\|")
    return f"**{text}**" if isinstance(text, Strong) else _prose(text).replace("|", r"\|")


def _code(text: str) -> str:
    text = printable(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    space = " " if len(fence) > 1 else ""
    return f"{fence}{space}{text}{space}{fence}" if text else ""


def _prose(text: str) -> str:
    """Text as Markdown. A word that could become a link, a mention or a tag is shown as code."""
    pieces = re.split(r"`([^`]+)`", printable(text))
    risky = re.compile(r"[^\s]*(?:[`<>\[\]@#*_&~\\$]|://|www\.)[^\s]*")
    plain = [risky.sub(lambda word: _code(word[0]), piece) for piece in pieces[::2]]
    pieces[::2], pieces[1::2] = plain, map(_code, pieces[1::2])
    # Two spans of code must not touch, or their backticks would join.
    return "".join(
        f" {piece}" if piece.startswith("`") and earlier.endswith("`") else piece
        for earlier, piece in pairwise(["", *filter(None, pieces)])
    )
