"""Edits to YAML's indented blocks."""

import re

from budgetlint.core.syntax.editor import Editor, Trail, leading_keys, nested
from budgetlint.core.syntax.edits import Edit
from budgetlint.core.syntax.tree import Collection, Entry, KeyPath, Mapping, Scalar, Sequence


class YamlEditor(Editor):
    def replace(self, trail: Trail, value: object) -> list[Edit]:
        entry, old = trail[-1], trail[-1].value
        is_long_text = isinstance(old, Scalar) and old.quote in ("|", ">")
        is_alias = entry.value_start != old.start
        if entry.key is None or is_alias:
            return super().replace(trail, value)
        text = f": {self.literal(value, '')}"
        if old.fills_lines or is_long_text:
            end = self.source.line_end(entry.end)
            comments = self.kept_comments(self.comments_in(entry.key.end, end), entry.start, end)
            return [Edit(entry.key.end, end, text + comments)]
        if entry.value_start == entry.end:  # no value is written
            has_no_colon = ":" not in self.code[entry.key.end : entry.end]  # `{a}`
            return [Edit(entry.key.end, entry.key.end if has_no_colon else entry.end, text)]
        return super().replace(trail, value)

    def insert(self, trail: Trail, known: KeyPath, rest: KeyPath, value: object) -> list[Edit]:
        holder = trail[-1]
        if any(getattr(entry.value, "bracketed", False) for entry in trail):
            return super().insert(trail, known, rest, value)
        if isinstance(holder.value, Sequence):
            item = self.literal(nested(rest[1:], value), "")
            return self.insert_lines(holder, [f"- {item}"])
        keys = leading_keys(rest)
        if not keys:
            return self.replace(trail, nested(rest, value))
        lines = [f"{self.indent_unit * n}{self.key(key, '')}:" for n, key in enumerate(keys)]
        lines[-1] += f" {self.literal(nested(rest[len(keys) :], value), '')}"
        return self.insert_lines(holder, lines)

    def remove(self, trail: Trail, path: KeyPath) -> list[Edit]:
        parent, entry = trail[-2].value, trail[-1]
        assert isinstance(parent, Collection)
        if parent.bracketed:
            return super().remove(trail, path)
        if entry.key and self.code[self.source.line_start(entry.start) : entry.start].count("-"):
            # The first key of an item shares its line with the dash.
            if len(parent.entries) == 1:
                return self.replace(trail[:-1], {})
            lines = self.remove_lines(entry.start, entry.end)
            start = entry.start - self.text.endswith(" ", 0, entry.start)
            if lines.text or self.comments_in(lines.end, parent.entries[1].start):
                return [Edit(start, lines.end, self.source.newline_at(start) + lines.text)]
            return [Edit(entry.start, parent.entries[1].start, "")]
        return [self.remove_lines(entry.start, entry.end)]

    def move(
        self, parent: Mapping, entry: Entry, home: Editor, trail: Trail, path: tuple[str, ...]
    ) -> tuple[list[Edit], Edit] | None:
        start, end = self.source.line_start(entry.start), self.source.line_end(entry.end)
        if not isinstance(home, YamlEditor) or not entry.key or parent.bracketed or parent.merged:
            return None
        if self.text[start : entry.start].strip() or re.search(r"\s[&*]\w", self.text[start:end]):
            return None
        holder = trail[-1].value
        is_empty = isinstance(holder, Scalar) and holder.value is None
        if not (is_empty or (isinstance(holder, Mapping) and _takes_lines(holder))):
            return None
        text = " " * (entry.start - start) + path[-1] + self.text[entry.key.end : end]
        indent = re.compile(f"^ {{0,{entry.start - start}}}")
        lines = [indent.sub("", line) for line in re.split(r"\r\n?|\n", text)]
        above, _ = self.comments_above(entry.start)
        lines[:0] = (self.text[a:b] for a, b in self.comments_in(above, start))
        for key in reversed(path[len(trail) - 1 : -1]):
            lines = [f"{key}:", *(line and home.indent_unit + line for line in lines)]
        deletion = Edit(above, self.source.next_line_start(end), "")
        return home.insert_lines(trail[-1], lines), deletion

    def insert_lines(self, holder: Entry, lines: list[str]) -> list[Edit]:
        """Add lines under an entry, in place of its value unless that is a block."""
        source, node = self.source, holder.value
        edits: list[Edit] = []
        offset = source.next_line_start(holder.end)
        if isinstance(node, Collection) and not node.bracketed:
            first = node.entries[0].start
            dash = self.code.rfind("-", 0, first) if isinstance(node, Sequence) else first
            indent = " " * self.column(dash)
            offset, edits = self._after_long_text(node, offset)
        elif holder.key:
            indent = " " * self.column(holder.start) + self.indent_unit
            comments = self.comments_in(holder.key.end, holder.end)
            kept = self.kept_comments(comments, holder.start, holder.end) if comments else ""
            edits.append(Edit(holder.key.end, holder.end, ":" + kept))
        else:
            indent, offset = "", min(node.end, self.end)
            edits.append(Edit(node.start, offset, ""))
        newline = source.newline_at(source.line_start(max(offset - 1, 0)))
        text = newline.join(line and indent + line for line in lines)
        text = text + newline if source.line_start(offset) >= offset else newline + text
        changes = [edit for edit in edits if self.text[edit.start : edit.end] != edit.text]
        return [*changes, Edit(offset, offset, text)]

    def _after_long_text(self, block: Collection, offset: int) -> tuple[int, list[Edit]]:
        """Where lines can follow a block without changing a `|` or `>` text that ends it."""
        last = block.entries[-1]
        while isinstance(last.value, Collection) and last.value.fills_lines:
            last = last.value.entries[-1]
        text = last.value
        if not isinstance(text, Scalar) or text.quote not in ("|", ">") or last.end != text.end:
            return offset, []
        header = re.compile(r"[|>](\d?)([+-]?)").search(self.text, text.start)
        assert header
        if header[2] == "+" and (blank := re.compile(r"(?: *\r?\n)*").match(self.text, offset)):
            offset = blank.end()  # `+` makes blank lines part of the text
        if self.source.line_start(offset) < offset:  # `-` keeps the new line break out of it
            return offset, [Edit(*header.span(2), "-")]
        return offset, []


def _takes_lines(mapping: Collection) -> bool:
    return not mapping.bracketed or not mapping.entries
