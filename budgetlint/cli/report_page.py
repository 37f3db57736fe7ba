"""A report's blocks as one HTML page that loads nothing and runs nothing."""

import math
from collections.abc import Iterable
from html import escape
from importlib.resources import files

from budgetlint.cli.report_blocks import (
    Bars,
    Block,
    Card,
    Code,
    Figure,
    Heading,
    Note,
    Snippet,
    Table,
    Timeline,
    filled,
    filled_columns,
)
from budgetlint.core.wording import printable, short_number

_MOST_POINTS = 400


class _Markup(str):
    """HTML that was built here. Every other string is text, and is escaped."""


_HEAD = _Markup("""
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
""")


def render_page(title: str, blocks: Iterable[Block]) -> str:
    style = _Markup(files(__package__).joinpath("report_page.css").read_text("utf-8"))
    head = _element("head", _HEAD, _element("title", title), _element("style", style))
    body = _element("body", _element("main", *map(_as_html, filled(blocks))))
    return f"<!doctype html>\n{_element('html', head, body, lang='en')}\n"


def _element(name: str, /, *children: str, **attributes: object) -> _Markup:
    """`class_` is `class`, and `aria_label` is `aria-label`."""
    opening = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(printable(str(value)))}"'
        for key, value in attributes.items()
    )
    content = (
        child
        if isinstance(child, _Markup)
        else escape("\n".join(map(printable, child.split("\n"))))
        for child in children
    )
    return _Markup(f"<{name}{opening}>{''.join(content)}</{name}>")


def _as_html(block: Block) -> _Markup:
    match block:
        case Heading():
            return _element(f"h{block.level}", block.text)
        case Snippet():
            return _element("pre", block)
        case Note():
            return _element("p", *_prose(block), class_="note")
        case str():
            return _element("p", *_prose(block))
        case list():
            return _element("ul", *(_element("li", *_prose(line)) for line in block))
        case Table():
            return _table(block)
        case Bars():
            return _bars(block)
        case Timeline():
            return _timeline(block)
        case Card():
            figure = _element("div", _element("b", block.figure), _element("small", block.detail))
            header = _element("header", _element("h3", block.title), figure)
            return _element("section", header, *map(_as_html, filled(block.blocks)), class_="card")


def _prose(text: str) -> list[str]:
    """Words in backticks become code."""
    pieces = text.split("`")
    pieces[1::2] = [_element("code", piece) for piece in pieces[1::2]]
    return pieces


def _code(text: str) -> _Markup:
    """On a narrow screen, a path breaks after a slash."""
    *folders, last = text.split("/")
    return _element("code", *(x for each in folders for x in (each, _Markup("/<wbr>"))), last)


def _table(table: Table) -> _Markup:
    def cell(tag: str, text: str, like: str) -> _Markup:
        kind = (
            "figure" if isinstance(like, Figure) else "note" if isinstance(like, Note) else "text"
        )
        return _element(tag, _code(text) if isinstance(text, Code) else text, class_=kind)

    heading, *rows = filled_columns(table)
    head = _element("tr", *(cell("th", *pair) for pair in zip(heading, rows[0], strict=True)))
    body = (_element("tr", *(cell("td", text, text) for text in row)) for row in rows)
    whole = _element("table", _element("thead", head), _element("tbody", *body))
    return _element("div", whole, class_="panel")


def _bars(chart: Bars) -> _Markup:
    longest = max(bar.share for bar in chart.bars) or 1
    rows = (
        _element(
            "div",
            _element(
                "div", _element("b", bar.label), _element("small", bar.meaning), class_="name"
            ),
            _element("div", _element("i", style=f"width:{bar.share / longest:.2%}"), class_="bar"),
            _element(
                "div",
                _element("b", f"{bar.share:.1%}"),
                _element("small", bar.amount),
                class_="value",
            ),
        )
        for bar in chart.bars
    )
    return _element("figure", *rows, class_="bars")


def _timeline(chart: Timeline) -> _Markup:
    """A line chart. Its positions are percentages, so it fits any width."""
    values, last = chart.values, max(len(chart.values) - 1, 1)
    unit = 10 ** math.floor(math.log10(max(*values, 20) / 2))
    top = 2 * unit * math.ceil(max(*values, 20) / 2 / unit)

    def place(at: int) -> tuple[float, float]:
        return round(100 * at / last, 2), round(100 - 100 * values[at] / top, 2)

    shapes = []
    for percent in (0, 50, 100):
        y, label = f"{100 - percent}%", short_number(top * percent / 100).replace(".0k", "k")
        shapes.append(_element("line", x1=0, x2="100%", y1=y, y2=y))
        shapes.append(_element("text", label, x=-8, y=y, dy=4, class_="end"))
    shapes.append(_element("text", "request 1", x=0, y="100%", dy=18))
    shapes.append(_element("text", f"{len(values):,}", x="100%", y="100%", dy=18, class_="end"))
    marked = {near for places in chart.marks.values() for at in places for near in (at - 1, at)}
    drawn = {*range(0, len(values), len(values) // _MOST_POINTS + 1), len(values) - 1} | marked
    line = " ".join("{},{}".format(*place(at)) for at in sorted(drawn - {-1}))
    area = _element("polygon", points=f"0,100 {line} 100,100"), _element("polyline", points=line)
    shapes.append(_element("svg", *area, viewBox="0 0 100 100", preserveAspectRatio="none"))
    keys = []
    for number, (name, places) in enumerate(chart.marks.items()):
        kind = f"mark{number}"
        keys.append(_element("span", _element("i", class_=kind), f"{name}: {len(places):,}"))
        for at in places:
            x, y_percent = place(at)
            hint = _element("title", f"{name} at request {at + 1:,}: {values[at]:,} tokens")
            radius = 6 - 2 * number  # two marks can share a place
            shapes.append(
                _element("circle", hint, cx=f"{x}%", cy=f"{y_percent}%", r=radius, class_=kind)
            )
    about = _element("span", _element("code", chart.title), f" {chart.detail}", class_="about")
    plot = _element("svg", *shapes, role="img", aria_label=f"Tokens by request in {chart.title}")
    caption = _element("figcaption", about, *keys)
    return _element("figure", caption, _element("div", plot, class_="plot"))
