"""Whether an edit changed only what it was meant to: every other value, and every other comment."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from budgetlint.core import rules
from budgetlint.core.config.document import Document
from budgetlint.core.syntax.tree import Collection, KeyPath, Mapping, Node, Scalar, dotted
from budgetlint.core.wording import quote

ABSENT = object()


def side_effect(
    before: Document, after: Document, path: KeyPath, value: object, *, every_comment: bool
) -> str | None:
    """Describe any other change that the edit made.

    Unless `every_comment` is set, the comments of `path` itself may be lost.
    """
    if after.root is None and after.findings[0].rule == rules.INPUT_TOO_LARGE.name:
        return "the file would be too large to read"
    has_anchors = _uses_anchors(before.root)
    if after.root is None:
        return "an alias would lose its anchor" if has_anchors else "the result would not parse"
    old, new = data_of(before), data_of(after)
    if (other := _changed_beside(old, new, path, value)) is not None:
        cause = " (do anchors or `<<` share it?)" if has_anchors else ""
        return f"{quote(dotted(other))} would change too{cause}"
    if value is not ABSENT and look_up(new, path) != value:
        return "it would not be read as that value"
    now = list(_comments(after, path))
    texts, pairs = Counter(c.text for c in now), Counter((c.text, c.key) for c in now)
    for comment in _comments(before, path):
        if comment.is_own and not every_comment:
            continue
        texts[comment.text] -= 1
        pairs[comment.text, comment.key] -= 1
        if texts[comment.text] < 0:
            return f"the comment on line {comment.line} would be lost"
        if comment.key and pairs[comment.text, comment.key] < 0:
            return f"the comment on line {comment.line} would be separated from its key"
    return None


def data_of(document: Document) -> object:
    """Return the document as dicts, lists and values. Code is kept as its text."""

    def data(node: Node) -> object:
        if isinstance(node, Mapping):
            return {entry.name: data(entry.value) for entry in node.effective()}
        if isinstance(node, Collection):
            return [data(entry.value) for entry in node.entries]
        if isinstance(node, Scalar):
            return node.value if node.value == node.value else "NaN"
        return ("code", document.source.text[node.start : node.end])

    return document.root and data(document.root)


def look_up(data: object, path: KeyPath) -> object:
    for step in path:
        data = _members(data).get(step, ABSENT)
    return data


def _members(data: object) -> dict[str | int, object]:
    if isinstance(data, list):
        return dict(enumerate(data))
    return dict(data) if isinstance(data, dict) else {}


def _changed_beside(before: object, after: object, path: KeyPath, value: object) -> KeyPath | None:
    step, rest = path[0], path[1:]
    if not rest and value is ABSENT and isinstance(before, list) and isinstance(step, int):
        return None if (after or []) == before[:step] + before[step + 1 :] else (step + 1,)
    old, new = _members(before), _members(after)
    inner = old.pop(step, None), new.pop(step, None)
    if old != new:
        return (next(key for key in old | new if old.get(key, ABSENT) != new.get(key, ABSENT)),)
    below = _changed_beside(*inner, rest, value) if rest else None
    return below and (step, *below)


def _uses_anchors(node: Node | None) -> bool:
    entries = node.entries if isinstance(node, Collection) else []
    return any(entry.value.is_aliased or _uses_anchors(entry.value) for entry in entries)


class _Comment(NamedTuple):
    text: str
    line: int
    key: tuple[str, ...]
    """The first key on its line or, if it stands alone, on the line below. Not an edited key."""
    is_own: bool
    """Whether it stands after the edited entry, and after nothing else."""


def _comments(document: Document, edited: KeyPath) -> Iterator[_Comment]:
    editor = document.editor
    if not editor.comments:
        return
    lines = editor.code_lines
    places = sorted(editor.key_places(), key=lambda place: place[0])
    offsets = [offset for offset, _ in places]
    keys: dict[int, tuple[str, ...]] = {}
    for offset, path in places:
        if path[: len(edited)] != edited:  # without indexes, which shift when an item goes
            names = tuple(step for step in path if isinstance(step, str))
            keys.setdefault(lines.position(offset)[0], names)
    for start, end in reversed(editor.comments):
        line, is_alone = lines.position(start)[0], editor.is_alone(start)
        if is_alone:
            keys[line] = keys.get(line + 1, ())
        # A `/* */` comment may stand before the first key of its line.
        first_on_line = bisect_left(offsets, lines.line_start(start))
        nearest = max(bisect_right(offsets, start) - 1, 0)
        if first_on_line < len(offsets) and offsets[first_on_line] < lines.line_end(start):
            nearest = max(nearest, first_on_line)
        key = keys.get(line, ())
        follows_edited = bool(places) and places[nearest][1][: len(edited)] == edited
        shown_line = document.source.position(start)[0]
        is_own = follows_edited and not is_alone and not key
        yield _Comment(editor.text[start:end].rstrip(), shown_line, key, is_own)
