"""Changes to a text, by offset."""

from collections.abc import Iterable
from typing import NamedTuple


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Fix(NamedTuple):
    """Edits, in the finding's own file, that apply together or not at all."""

    title: str
    edits: tuple[Edit, ...]
    is_safe: bool = False
    """False if it may change what an agent may do, widen a value's scope, or touch a name that
    belongs to someone else. `--fix` applies only safe fixes; an editor offers all."""


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    pieces, kept_from = [], 0
    for edit in sorted(edits):
        pieces += [text[kept_from : edit.start], edit.text]
        kept_from = edit.end
    return "".join([*pieces, text[kept_from:]])


def common_prefix_length(one: str, other: str) -> int:
    differing = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))
