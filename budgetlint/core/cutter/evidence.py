"""Which lines of a log are most likely to explain its failure."""

import math
import re
from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from typing import NamedTuple

from budgetlint.core.cutter.pieces import Place
from budgetlint.core.cutter.unusual import unusual_lines
from budgetlint.core.output import signs
from budgetlint.core.output.output import Output
from budgetlint.core.output.scan import MarkedLine, marked_lines

_LARGE_LOG = 8 * 1024**2
_HINTS_REACH = 2 * 1024**2  # further from the end of a large log, only errors are looked for
_MOST_GROUPS = 1500
_EARLY_MEMBERS = 4
_FOLDED_FROM = 50
_ENDINGS = frozenset((signs.EXIT, signs.STEP_FAILED, signs.SUCCESS))
_WARNINGS = frozenset((signs.WARNING, signs.PLACED_WARNING))
_NAMES = re.compile(rb"""'[^']*'|"[^"]*"|`[^`]*`|(?<!\S)\S*?(?:[/_\\]|\w[.:]+\w|[a-z][A-Z])\S*""")

# What a line's weight is multiplied by, where it stands:
_IN_PASSED_STEP = 0.2
_IN_EARLIER_STEP = 0.35
_IN_CLEAN_UP = 0.5
_FAR_FROM_EXIT = 0.8

_EXPLAINS_FROM = 0.7  # the value of a line that is likely to be the cause
_EXPLAINED = 0.5  # a bare exit's factor, once there is such a line
_NEAR_EXIT_LINES = 200
_LAST_WORDS_LINES = 60
_FAINT_BELOW = 0.5  # the weight of a sign
_FAILED_COMMAND_WEIGHT = 0.3
_UNUSUAL_DECAY = 0.3


class Rated(NamedTuple):
    value: float
    """Relevance from 0 to 1, relative to the top line."""
    marked: MarkedLine


class Group:
    """The lines that differ only in their numbers."""

    __slots__ = ("count", "early", "family", "last")

    def __init__(self, early: list[MarkedLine], last: MarkedLine, count: int = 1) -> None:
        self.early, self.last, self.count = early, last, count
        self.family = b""
        """What groups share that differ only in their names and paths. It is worked out late."""

    @property
    def is_folded(self) -> bool:
        """Whether it is shown once, with its count."""
        sign = self.last.sign
        return self.count >= _FOLDED_FROM and (sign.is_error or sign in _WARNINGS)

    def may_lie_in(self, start: Place, stop: Place) -> bool:
        """Whether a member may be in this span.

        Of a large group, only the first and last are known.
        """
        if self.count > _EARLY_MEMBERS:
            return start.line <= self.last.line and self.early[0].offset < stop.offset
        return any(start.line <= each.line and each.offset < stop.offset for each in self.early)

    def members(self) -> list[MarkedLine]:
        early = self.early[:1] if self.is_folded else self.early
        return early if early[-1] is self.last else [*early, self.last]


class Evidence:
    """The errors, hints and unusual lines of a log, gathered in fixed memory."""

    def __init__(self, output: Output) -> None:
        self.errors = 0
        self.groups: dict[bytes, Group] = {}
        self._steps = _Steps(output.lines)
        border = 0
        if output.size > _LARGE_LOG:
            border = output.after_newlines(1, output.size - _HINTS_REACH)
        self._gather(marked_lines(output, range(border), 1, samples_floods=True))
        line = output.newlines + 1 - output.count_newlines(border)
        near_end = range(border, output.size)
        self._gather(marked_lines(output, near_end, line, hints=True, samples_floods=True))
        self._find_unusual = partial(unusual_lines, output, near_end, line)

    @cached_property
    def unusual(self) -> list[MarkedLine]:
        return self._find_unusual()

    @property
    def ends_in_clean_up(self) -> bool:
        """Whether this is a CI job's log, whose last lines follow the failed step."""
        return bool(self._steps.verdicts)

    def is_notable(self, gaps: Iterable[tuple[Place, Place]]) -> bool:
        """Whether something failed, and these gaps may hold part of the reason."""
        groups = self.groups.values()
        if not self.errors and all(group.last.sign is not signs.OBJECTION for group in groups):
            return False
        return self.ends_in_clean_up or any(g.may_lie_in(*gap) for gap in gaps for g in groups)

    @cached_property
    def rated(self) -> list[Rated]:
        """The marked lines, best first: rare, first of their kind, and near other signs."""
        self._forget_surplus()
        ranks = self._family_ranks()
        rarity = {}
        for template, group in self.groups.items():
            for turn, marked in enumerate(group.members(), 1):
                rarity[marked] = ((1 + ranks[template]) * turn) ** -0.5 * group.count**-0.1
        lines = sorted(rarity, key=lambda marked: marked.offset)
        steps = self._steps.factors(lines)
        rated = [
            Rated(
                marked.sign.weight * rarity[marked] * step * _support_from_neighbours(lines, index),
                marked,
            )
            for index, (marked, step) in enumerate(zip(lines, steps, strict=True))
        ]
        if any(value >= _EXPLAINS_FROM and each.sign.weight == 1 for value, each in rated):
            rated = [
                Rated(value * (_EXPLAINED if each.sign in _ENDINGS else 1), each)
                for value, each in rated
            ]
        unusual = zip(self.unusual, self._steps.factors(self.unusual), strict=True)
        for rank, (marked, step) in enumerate(unusual, 1):
            rated.append(Rated(marked.sign.weight * step * rank**-_UNUSUAL_DECAY, marked))
        if command := self._steps.failed_command():
            rated.append(Rated(_FAILED_COMMAND_WEIGHT, command))
        rated.sort(key=lambda each: -each.value)
        return [Rated(value / rated[0].value, marked) for value, marked in rated]

    def _gather(self, lines: Iterator[MarkedLine]) -> None:
        groups, steps = self.groups, self._steps
        for marked in lines:
            sign = marked.sign
            self.errors += marked.repeats if sign.is_error else 0
            if sign in _ENDINGS:
                steps.ends.append(marked)
            elif sign is signs.COMMAND:
                steps.commands.append(marked)
            elif sign is signs.SUMMARY:
                steps.last_summary = marked.line
            elif sign is signs.ANNOTATION:
                steps.last_annotation = marked.line
            if not sign.weight:
                continue
            if group := groups.get(marked.template):
                group.count += marked.repeats
                group.last = marked
                if group.count <= _EARLY_MEMBERS:
                    group.early.append(marked)
            else:
                groups[marked.template] = Group([marked], marked, marked.repeats)
                if len(groups) > 4 * _MOST_GROUPS:
                    self._forget_surplus()

    def _forget_surplus(self) -> None:
        """Drop surplus groups, from large families first, so that a flood hides no other error."""
        if len(self.groups) <= _MOST_GROUPS:
            return
        ranks = self._family_ranks()

        def order(template: bytes) -> tuple[bool, bool, int, int]:
            group = self.groups[template]
            last = group.last
            return not last.sign.is_error, not group.is_folded, ranks[template], -last.line

        for template in sorted(self.groups, key=order)[_MOST_GROUPS:]:
            del self.groups[template]

    def _family_ranks(self) -> dict[bytes, int]:
        """For each group, how many of its family came before it."""
        seen: Counter[bytes] = Counter()
        ranks = {}
        for template, group in self.groups.items():
            if not group.family:
                words = _NAMES.sub(b"", template).split()[:4]
                group.family = b" ".join([group.last.sign.name.encode(), *words])
            ranks[template] = seen[group.family]
            seen[group.family] += 1
        return ranks


class _Steps:
    """The commands of a script or a CI job, and how they ended, as far as the log says."""

    def __init__(self, last_line: int) -> None:
        self.commands: deque[MarkedLine] = deque(maxlen=_MOST_GROUPS)
        self.ends: deque[MarkedLine] = deque(maxlen=_MOST_GROUPS)
        self.last_summary = self.last_annotation = 0
        self._last_line = last_line

    @cached_property
    def verdicts(self) -> list[int]:
        """The lines on which a CI system says that a step failed."""
        lines = [end.line for end in self.ends if end.sign is signs.STEP_FAILED]
        # An action that fails has no exit code, only its message.
        return lines or ([self.last_annotation] if self.last_annotation else [])

    @cached_property
    def exits(self) -> list[int]:
        """The lines that end a failed step. A step can outlive a tool, so CI has the last word."""
        return self.verdicts or [end.line for end in self.ends if end.sign is signs.EXIT]

    def failed_command(self) -> MarkedLine | None:
        first_exit = _next(self.exits, 0)
        return next((each for each in reversed(self.commands) if each.line < first_exit), None)

    def factors(self, lines: Iterable[MarkedLine]) -> Iterator[float]:
        """For each line, how much its step has to do with the failure."""
        passed = {end.line for end in self.ends if end.sign is signs.SUCCESS}
        exits, ends = self.exits, sorted([*self.exits, *passed])
        commands = [command.line for command in self.commands]
        for marked in lines:
            next_exit = _next(exits, marked.line)
            distance = (next_exit or self._last_line) - marked.line
            factor = _FAR_FROM_EXIT + (1 - _FAR_FROM_EXIT) / (1 + distance / _NEAR_EXIT_LINES)
            if marked.sign.weight < _FAINT_BELOW:  # the only sign in an unknown tool's last lines
                factor *= 1 + 1 / (1 + distance / _LAST_WORDS_LINES)
            steps = bisect_left(commands, next_exit) - bisect_left(commands, marked.line)
            if exits and marked.line > max(exits[-1], self.last_summary):
                factor *= _IN_CLEAN_UP
            elif steps > 0:
                has_passed = _next(ends, marked.line) in passed
                factor *= (
                    _IN_PASSED_STEP if has_passed else _IN_EARLIER_STEP / math.sqrt(min(steps, 4))
                )
            yield factor


def _next(numbers: list[int], line: int) -> int:
    """The first of the numbers from `line` on, or 0."""
    index = bisect_left(numbers, line)
    return numbers[index] if index < len(numbers) else 0


def _support_from_neighbours(lines: list[MarkedLine], index: int) -> float:
    """A factor for a line's value: higher near other kinds of sign, lower after many of its own."""
    own = lines[index]
    kinds = {
        other.sign.name
        for other in lines[max(index - 8, 0) : index + 9]
        if abs(other.line - own.line) <= 8 and other.sign.weight >= _FAINT_BELOW
    }
    earlier = sum(
        other.sign is own.sign and own.line - other.line <= 150
        for other in lines[max(index - 30, 0) : index]
    )
    return (1 + 0.2 * min(len(kinds - {own.sign.name}), 3)) / math.pow(1 + earlier, 0.1)
