"""Edits inside brackets, which every syntax has. A syntax adds its own forms in a subclass."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import takewhile

from budgetlint.core.syntax.edits import Edit, apply_edits
from budgetlint.core.syntax.source import Source
from budgetlint.core.syntax.tree import Collection, Entry, KeyPath, Mapping, Node, Range, Scalar

Trail = list[Entry]
"""The root's entry, then one for each step of a path."""


class Refused(Exception):
    """An edit that would do harm. Its text is the reason."""


def nested(path: KeyPath, value: object) -> object:
    for step in reversed(path):
        value = [value] if isinstance(step, int) else {step: value}
    return value


def leading_keys(path: KeyPath) -> list[str]:
    """The keys of a path, up to its first list index."""
    return [str(step) for step in takewhile(lambda step: isinstance(step, str), path)]


class Editor:
    """Proposes edits to one parsed block of a file. The caller verifies their result."""

    assignment = ": "

    def __init__(
        self,
        source: Source,
        block: Range,
        root: Node,
        comments: list[Range],
        literal: Callable[[object, str], str],
        key: Callable[[str, str], str],
    ) -> None:
        self.source, self.text = source, source.text
        self.start, self.end = block
        self.root, self.comments = root, comments
        self.literal, self.key = literal, key

    def replace(self, trail: Trail, value: object) -> list[Edit]:
        """Give the last entry a new value. The comments inside the old one follow it."""
        entry = trail[-1]
        quote = entry.value.quote if isinstance(entry.value, Scalar) else ""
        text, end = self._in_place(value, entry.start, entry.end, quote), entry.end
        if comments := self.comments_in(entry.value_start, end):
            if comma := re.compile(r"[ \t]*,").match(self.text, end):
                text, end = text + ",", comma.end()
            text += self.kept_comments(comments, entry.start, end)
        return [Edit(entry.value_start, end, text)]

    def insert(self, trail: Trail, known: KeyPath, rest: KeyPath, value: object) -> list[Edit]:
        """Put a value at `rest` below the last entry, whose own path is `known`."""
        node, step = trail[-1].value, rest[0]
        if not isinstance(node, Collection | Scalar):
            raise Refused(f"`{trail[-1].name}` is computed by code, and may contain other settings")
        if not isinstance(node, Collection) or isinstance(node, Mapping) != isinstance(step, str):
            return self.replace(trail, nested(rest, value))
        if not node.entries and not self.comments_in(node.start, node.end):
            text = self._in_place(nested(rest, value), node.start, node.end)
            return [Edit(node.start, node.end, text)]
        quotes = [entry.key.quote for entry in node.entries if entry.key] or [""]
        key = self.key(step, quotes[-1]) + self.assignment if isinstance(step, str) else ""
        return self.append(node, key, nested(rest[1:], value))

    def remove(self, trail: Trail, path: KeyPath) -> list[Edit]:
        """Remove the last entry. Comments that have a line to themselves stay."""
        node = trail[-2].value
        assert isinstance(node, Collection)
        return self.remove_member(node, node.entries.index(trail[-1]))

    def move(
        self, parent: Mapping, entry: Entry, home: "Editor", trail: Trail, path: tuple[str, ...]
    ) -> tuple[list[Edit], Edit] | None:
        """Edits that copy an entry's lines to `path` in `home`, and one that deletes them here."""
        return None

    def key_places(self) -> Iterator[tuple[int, KeyPath]]:
        """Where each key and item is written."""
        return _key_places(self.root, ())

    def render(self, value: object, near: int, quote: str = "") -> str:
        """A value that may take several lines, indented like the line of `near`."""
        return self.literal(value, quote)

    def _in_place(self, value: object, near: int, old_end: int, quote: str = "") -> str:
        """A value's text. It stays on one line if more would separate a key from its comment."""
        rest_of_line = self.text[old_end : self._line_end(old_end)]
        if self.comments and rest_of_line.strip(" \t,"):
            return self.literal(value, quote)
        return self.render(value, near, quote)

    def members(self, node: Collection) -> list[Range]:
        """The spans between a collection's commas."""
        return [(entry.start, entry.end) for entry in node.entries]

    def append(self, node: Collection, key: str, value: object) -> list[Edit]:
        newline, members = self.source.newline_at(node.start), self.members(node)
        if not members:
            at = self.comments_in(node.start, node.end)[-1][1]
            indent = self.leading(node.start) + self.indent_unit
            text = self.render(value, node.start).replace(newline, newline + self.indent_unit)
            return [Edit(at, at, newline + indent + key + text)]
        start, end, comma = self._extent(node, members, len(members) - 1)
        line_end = self._line_end(end if comma is None else comma)
        starts_line = self.starts_line(start)
        indent = self.leading(start) if starts_line else " " * self.column(start)
        on_own_line = newline + indent + key + self.render(value, start)
        if line_end < node.end:  # below the last member's comment
            if comma is not None:
                return [Edit(line_end, line_end, on_own_line + ",")]
            return [Edit(end, line_end, "," + self.text[end:line_end] + on_own_line)]
        if starts_line and not self.comments_in(end, line_end):
            return [Edit(end, end, "," + on_own_line)]
        return [Edit(end, end, f", {key}{self.literal(value, '')}")]

    def remove_member(self, node: Collection, index: int) -> list[Edit]:
        members = self.members(node)
        if len(members) == 1 and not self.comments_in(node.start, node.end):
            return [Edit(node.start + 1, node.end - 1, "")]
        start, end, comma = self._extent(node, members, index)
        edits = []
        if comma is None and index:  # the last member has no comma, so the new last loses its own
            before = self.code.index(",", members[index - 1][1])
            is_alone_there = not self.comments_in(before, self._line_end(end))
            if not self.text[before + 1 : start].strip() and is_alone_there:
                return [Edit(before, end, "")]
            edits.append(Edit(before, before + 1, ""))
        elif comma is not None and self.text[end:comma].strip(" \t"):
            edits.append(Edit(comma, comma + 1, ""))
        elif comma is not None:
            end = comma + 1
        line_start, line_end = self._line_start(start), self._line_end(end)
        if not self.code[line_start:start].strip() and not self.code[end:line_end].strip(" \t,"):
            lines = self.remove_lines(line_start, line_end)
            return [lines, *(edit for edit in edits if not start <= edit.start < line_end)]
        return [*edits, self._remove_from_shared_line(start, end)]

    def _remove_from_shared_line(self, start: int, end: int) -> Edit:
        comments = self.comments_in(start, end)
        rest = self.text[end : self._line_end(end)]
        gap = len(rest) - len(rest.lstrip())
        member_follows = self.code[end + gap : end + gap + 1].strip(" \r\n]}")
        if self.starts_line(start) and not comments:
            return Edit(start, end + gap, "")
        if member_follows and self._line_end(start) >= end and not comments:
            return Edit(start, end + gap, "")
        text = self.kept_comments(comments, start, end) if comments or member_follows else ""
        while self.text[start - 1] in " \t":
            start -= 1
        return Edit(start, end + gap if text else end, text)

    def remove_lines(self, start: int, end: int) -> Edit:
        """Delete the lines from `start` to `end`, except those that hold only a comment."""
        start, end = self.source.line_start(start), self.source.next_line_start(end)
        lines = dict.fromkeys(
            (self._line_start(at), self.source.next_line_start(self._line_end(at)))
            for at, _ in self.comments_in(start, end)
            if self.is_alone(at)
        )
        return Edit(start, end, "".join(self.text[first:last] for first, last in lines))

    def kept_comments(self, comments: list[Range], owner: int, end: int) -> str:
        """The comments of a deleted text that ended at `end`, as text to put back there."""
        line_break = self.source.newline_at(owner) + self.leading(owner)
        first_line_end = self.source.line_end(owner)
        text = "".join(
            (" " if start < first_line_end else line_break + self.indent_unit)
            + self.text[start:stop]
            for start, stop in comments
        )
        has_code_after = self.text[end : self.source.line_end(end)].strip()
        return text + line_break if has_code_after else text

    def _extent(
        self, node: Collection, members: list[Range], index: int
    ) -> tuple[int, int, int | None]:
        """A member's start and end, with any parentheses around it, and the comma after it."""
        start, end = members[index]
        left = self.code.find(",", members[index - 1][1], start) if index else node.start
        right = members[index + 1][0] if index + 1 < len(members) else node.end - 1
        comma = self.code.find(",", end, right)
        start -= len(self.code[left + 1 : start].lstrip())
        end += len(self.code[end : right if comma < 0 else comma].rstrip())
        return start, end, None if comma < 0 else comma

    @cached_property
    def code(self) -> str:
        """The text with spaces for its comments, so that a long comment is part of one line."""
        blanks = (Edit(start, end, " " * (end - start)) for start, end in self.comments)
        return apply_edits(self.text, blanks)

    @cached_property
    def code_lines(self) -> Source:
        return Source(self.source.path, self.code) if self.comments else self.source

    def _line_start(self, offset: int) -> int:
        return self.code_lines.line_start(offset)

    def _line_end(self, offset: int) -> int:
        return self.code_lines.line_end(offset)

    def starts_line(self, offset: int) -> bool:
        return not self.code[self._line_start(offset) : offset].strip()

    def is_alone(self, comment: int) -> bool:
        """Whether a comment's line holds no code."""
        line = self._line_start(comment), self._line_end(comment)
        return not re.compile(r"\S").search(self.code, *line)

    def comments_above(self, offset: int) -> Range:
        """The lines of comment right above a key that starts its line. Not a file's heading."""
        start = end = self._line_start(offset)
        while start > self.start and self.starts_line(offset):
            above = self._line_start(start - 1 - self.text.endswith("\r\n", 0, start))
            if self.code[above:start].strip() or not self.comments_in(above, start):
                break
            start = above
        is_heading = not self.text[self.start : start].strip("\ufeff \t\r\n")
        return end if is_heading else start, end

    def comments_in(self, start: int, end: int) -> list[Range]:
        first, last = (bisect_left(self.comments, (offset, 0)) for offset in (start, end))
        return self.comments[first:last]

    def column(self, offset: int) -> int:
        return self.source.position(offset)[1] - 1

    def leading(self, offset: int) -> str:
        line = self.text[self.source.line_start(offset) : offset]
        return line[: len(line) - len(line.lstrip())]

    @cached_property
    def indent_unit(self) -> str:
        match = re.compile(r"^([ \t]+)[^\s#*]", re.M).search(self.text, self.start, self.end)
        return match[1] if match else "  "


def _key_places(node: Node, path: KeyPath) -> Iterator[tuple[int, KeyPath]]:
    for index, entry in enumerate(node.entries if isinstance(node, Collection) else ()):
        own = (*path, entry.name if isinstance(node, Mapping) else index)
        if entry.key or not entry.value.fills_lines:  # else it starts with its own first key
            yield entry.start, own
        if entry.value_start == entry.value.start:  # else an alias
            yield from _key_places(entry.value, own)
