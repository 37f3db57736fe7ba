"""Edits to TOML's tables and dotted keys."""

from collections.abc import Iterator
from itertools import groupby

from budgetlint.core.syntax.editor import Editor, Refused, Trail, leading_keys, nested
from budgetlint.core.syntax.edits import Edit
from budgetlint.core.syntax.toml_syntax.parsing import Scope, Statement
from budgetlint.core.syntax.tree import Collection, KeyPath, Range, Sequence


class TomlEditor(Editor):
    assignment = " = "

    def insert(self, trail: Trail, known: KeyPath, rest: KeyPath, value: object) -> list[Edit]:
        holder = trail[-1].value
        if not holder.fills_lines:
            return super().insert(trail, known, rest, value)
        scope = _scope(trail)
        inside = [each for each in scope.statements if each.path[: len(known)] == known]
        if isinstance(holder, Sequence):
            if not isinstance(table := nested(rest[1:], value), dict):
                raise Refused("its list can contain only tables")
            pairs = [self._pair((key,), member) for key, member in table.items()]
            return self._section(inside, [f"[[{self._dotted(known)}]]", *pairs])
        keys = leading_keys(rest)
        path, value = (*known, *keys), nested(rest[len(keys) :], value)
        # The table's header and pairs, or the dotted keys that make it. Not its sub-tables'.
        own = [each for each in inside if len(each.table) <= len(known)]
        if scope.bracketed:
            key = self._dotted(path[len(own[-1].table) :])
            return self.append(scope, key + self.assignment, value)
        if own and (len(keys) == 1 or len(own[-1].table) < len(known)):
            last, at = own[-1], self.source.line_end(own[-1].end)
            line = self.leading(last.start) + self._pair(path[len(last.table) :], value)
            return [Edit(at, at, self.source.newline_at(at) + line)]
        if len(path) == 1:  # the first key of the top level goes above every table
            return self._section([], [self._pair(path, value)])
        return self._section(inside, [f"[{self._dotted(path[:-1])}]", self._pair(path[-1:], value)])

    def remove(self, trail: Trail, path: KeyPath) -> list[Edit]:
        parent = trail[-2].value
        if isinstance(parent, Sequence) and parent.bracketed:
            return super().remove(trail, path)
        scope = _scope(trail[:-1])
        is_hit = [each.path[: len(path)] == path for each in scope.statements]
        if scope.bracketed:  # one dotted key at a time, as they share commas
            return self.remove_member(scope, is_hit.index(True))
        if (header := self._spare_header(path)) is not None:
            is_hit[header] = True
        runs = groupby(zip(is_hit, scope.statements, strict=True), lambda pair: pair[0])
        return [self._remove_run([each for _, each in run]) for hit, run in runs if hit]

    def members(self, node: Collection) -> list[Range]:
        if isinstance(node, Scope):
            return [(each.start, each.end) for each in node.statements]
        return super().members(node)

    def key_places(self) -> Iterator[tuple[int, KeyPath]]:
        """A dotted key counts once, by its whole path."""
        return iter(self._root.key_places)

    @property
    def _root(self) -> Scope:
        assert isinstance(self.root, Scope)
        return self.root

    def _spare_header(self, path: KeyPath) -> int | None:
        """The index of a header that `path` alone needs, since sub-tables imply its table."""
        statements, table = self._root.statements, path[:-1]
        own = [index for index, each in enumerate(statements) if each.table == table]
        if len(own) != 2 or not table or isinstance(table[-1], int):
            return None
        header, pair = (statements[index] for index in own)
        has_comments = self.comments_in(self._line_above(header.start), pair.start)
        has_tables = any(each.table[: len(table)] == table != each.table for each in statements)
        return own[0] if pair.path == path and has_tables and not has_comments else None

    def _section(self, after: list[Statement], lines: list[str]) -> list[Edit]:
        """Add lines, set off by blank ones, above the header that follows some statements."""
        source, offset = self.source, after[-1].end if after else -1
        following = (s.start for s in self._root.statements if s.is_header and s.start > offset)
        at = next(following, None)
        newline = source.newline_at(max(offset, 0))
        text = newline.join(lines)
        if at is None:
            at = self.end
            text = text + newline if source.line_start(at) >= at else newline + text
        else:
            at, text = source.line_start(at), text + newline * 2
            while (above := self._line_above(at)) < at and self._is_comment_line(above):
                at = above
        starts_line = source.line_start(at) >= at
        follows_blank_line = starts_line and not self.text[self._line_above(at) : at].strip()
        return [Edit(at, at, text if follows_blank_line else newline + text)]

    def _line_above(self, offset: int) -> int:
        return self.source.line_start(max(self.source.line_start(offset) - 1, 0))

    def _is_comment_line(self, line_start: int) -> bool:
        comments = self.comments_in(line_start, self.source.line_end(line_start))
        return bool(comments) and self.is_alone(comments[0][0])

    def _remove_run(self, run: list[Statement]) -> Edit:
        """Delete statements that follow one another, and a blank line that is then not needed."""
        start, end, kept = self.remove_lines(run[0].start, run[-1].end)
        above, below = self._line_above(start), self.source.next_line_start(end)
        if not kept and not self.text[above:start].strip() and not self.text[end:below].strip():
            start, end = (start, below) if below > end else (above, end)
        if not kept and self.source.line_start(end) < end:  # the file has no final line break
            start = min(start, self.source.line_end(self._line_above(start)))
        return Edit(start, end, kept)

    def _pair(self, keys: KeyPath, value: object) -> str:
        return self._dotted(keys) + self.assignment + self.literal(value, "")

    def _dotted(self, path: KeyPath) -> str:
        return ".".join(self.key(step, "") for step in path if isinstance(step, str))


def _scope(trail: Trail) -> Scope:
    return next(entry.value for entry in reversed(trail) if isinstance(entry.value, Scope))
