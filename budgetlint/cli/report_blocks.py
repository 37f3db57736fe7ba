"""A report as a list of blocks, drawn for a terminal or as Markdown. `report_page` draws HTML."""

import argparse
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from budgetlint.core.console import aligned, wants_colour
from budgetlint.core.wording import printable, short_number

# GitHub refuses a comment of more than 65,536 characters.
_MOST_MARKDOWN_ROWS = 150
_LONGEST_CELL = 48
_WIDEST, _NARROWEST, _SHORTEST_BAR, _SPARKS = 100, 30, 6, 24
_LEVELS = "▁▂▃▄▅▆▇█"
_BOLD, _FAINT, _BLUE, _CYAN = 1, 2, 34, 36


class Code(str):
    """A cell that holds users' text."""


class Strong(str):
    """A cell that should catch the eye."""


class Figure(str):
    """A cell that holds a number."""


class Note(str):
    """A paragraph or a cell that is less important."""


class Snippet(str):
    """Lines to copy, which are never broken."""


class Heading(NamedTuple):
    text: str
    level: int = 2


class Table(NamedTuple):
    heading: Sequence[str]
    rows: Sequence[Sequence[str]]


class Bar(NamedTuple):
    label: str
    share: float
    amount: str
    meaning: str


class Bars(NamedTuple):
    """A chart of the parts of a whole."""

    bars: Sequence[Bar]


class Timeline(NamedTuple):
    """A chart of the tokens in each request of a session."""

    title: str
    detail: str
    values: Sequence[int]
    marks: Mapping[str, Sequence[int]]
    """For each of two kinds of event, by its plural, the indices at which it happened."""


class Card(NamedTuple):
    """Blocks under a title and its one important figure."""

    title: str
    figure: str
    detail: str
    blocks: "Sequence[Block]"


Block = str | list[str] | Heading | Table | Bars | Timeline | Card
"""A string is a paragraph, in which backticks mark code."""


def add_formats(parser: argparse.ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="print a JSON array, with one object for each value")
    add("--markdown", action="store_true", help="print Markdown, as for a pull request's comment")


def short_code(text: str) -> Code:
    return Code(text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 1] + "…")


def filled(blocks: Iterable[Block]) -> list[Block]:
    """The blocks that are not empty."""
    return [block for block in blocks if (block.rows if isinstance(block, Table) else block)]


def filled_columns(table: Table) -> list[list[str]]:
    """The heading and the rows, without the columns that are empty."""
    kept = [at for at, column in enumerate(zip(*table.rows, strict=True)) if any(column)]
    return [[row[at] for at in kept] for row in (table.heading, *table.rows)]


def print_blocks(blocks: Iterable[Block], *, markdown: bool, wraps: bool = False) -> None:
    """With `wraps`, paragraphs in text are broken to fit the terminal."""
    width = min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST) if wraps else None
    render = _as_markdown if markdown else _Text(width, wants_colour(sys.stdout)).lines
    print("\n\n".join("\n".join(render(block)) for block in filled(blocks)))


class _Text(NamedTuple):
    """Draws blocks for a terminal."""

    width: int | None
    has_colour: bool

    def lines(self, block: Block) -> list[str]:
        match block:
            case Heading():
                return [self._styled(printable(block.text), _BOLD)]
            case Snippet():
                return [self._styled(f"  {printable(line)}", _CYAN) for line in block.split("\n")]
            case Note():
                return [self._styled(line, _FAINT) for line in self._wrapped(block)]
            case str():
                return self._wrapped(block)
            case list():
                return list(map(printable, block))
            case Table():
                heading, *rows = filled_columns(block)
                return _columns([[title.upper() for title in heading], *rows])
            case Bars():
                return self._bars(block)
            case Timeline():
                title = printable(f"{block.title}  {block.detail}")
                return [title, f"  {self._styled(_sparkline(block), _BLUE)}  {_summary(block)}"]
            case Card():
                inner = self._replace(width=self.width and self.width - 3)
                body = (line for each in filled(block.blocks) for line in inner.lines(each))
                title = self._styled(printable(f"{block.title}: {block.figure}"), _BOLD)
                return [f"{title} ({block.detail})", *(f"   {line}" for line in body)]

    def _wrapped(self, text: str) -> list[str]:
        if self.width is None:
            return [printable(text)]
        width = max(self.width, _NARROWEST)
        return textwrap.wrap(printable(text), width, break_long_words=False, break_on_hyphens=False)

    def _bars(self, chart: Bars) -> list[str]:
        longest = max(bar.share for bar in chart.bars) or 1
        starts = _columns(
            [(b.label, Figure(f"{b.share:.1%}"), Figure(b.amount)) for b in chart.bars]
        )
        taken = len(starts[0]) + max(len(bar.meaning) for bar in chart.bars) + 4
        room = max((self.width or _WIDEST) - taken, _SHORTEST_BAR)
        return [
            f"{start}  {self._styled(('█' * round(room * bar.share / longest)).ljust(room), _BLUE)}"
            f"  {self._styled(bar.meaning, _FAINT)}"
            for start, bar in zip(starts, chart.bars, strict=True)
        ]

    def _styled(self, text: str, code: int) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if self.has_colour else text


def _columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """Aligned lines. A column that ends with a `Figure` is aligned to the right."""
    columns = []
    for column in zip(*rows, strict=True):
        texts = list(map(printable, column))
        width = max(map(len, texts)) if isinstance(column[-1], Figure) else 0
        columns.append([text.rjust(width) for text in texts])
    return aligned(list(zip(*columns, strict=True)))


def _sparkline(chart: Timeline) -> str:
    values, length = chart.values, min(len(chart.values), _SPARKS)
    edges = (len(values) * step // length for step in range(length + 1))
    scale = (len(_LEVELS) - 1) / (max(values) or 1)
    return "".join(_LEVELS[round(max(values[a:b]) * scale)] for a, b in pairwise(edges))


def _summary(chart: Timeline) -> str:
    marks = (f", {name}: {len(places):,}" for name, places in chart.marks.items() if places)
    return f"up to {short_number(max(chart.values))} tokens{''.join(marks)}"


def _as_markdown(block: Block) -> list[str]:
    match block:
        case Heading():
            return [f"{'#' * block.level} {_prose(block.text)}"]
        case Snippet():
            return [f"    {printable(line)}" for line in block.split("\n")]
        case str():
            return [_prose(block)]
        case list():
            return [f"- {_prose(line)}" for line in block[:_MOST_MARKDOWN_ROWS]] + _rest(block)
        case Table():
            heading, *rows = filled_columns(block)
            cells = (map(_cell, row) for row in rows[:_MOST_MARKDOWN_ROWS])
            shown = [heading, ["---"] * len(heading), *cells]
            return [f"| {' | '.join(row)} |" for row in shown] + _rest(rows)
        case Bars():
            lines = (f"{b.label} ({b.meaning}): {b.share:.1%}, {b.amount}" for b in block.bars)
            return _as_markdown(list(lines))
        case Timeline():
            return [f"{_code(block.title)}, {block.detail}: {_sparkline(block)} {_summary(block)}"]
        case Card():
            title = Heading(f"{block.title}: {block.figure} ({block.detail})", level=3)
            parts = map(_as_markdown, filled([title, *block.blocks]))
            return [line for part in parts for line in ("", *part)][1:]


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
