"""Focus on a log: its ends, and the evidence between them with the lines that explain it.

Each line with a sign, each unusual line and each end is a seed with a value. A kept line passes
most of its value on to the next one, more so within a block such as a traceback. The best line on
offer is kept, again and again, until the room is full.
"""

import heapq
import re
from collections import Counter
from itertools import count
from typing import NamedTuple

from budgetlint.core.cutter import context
from budgetlint.core.cutter.context import DOWN, SEED, UP, VERDICTS
from budgetlint.core.cutter.ends import Ends, keep_ends
from budgetlint.core.cutter.evidence import Evidence, Group
from budgetlint.core.cutter.kept import Kept
from budgetlint.core.cutter.notices import repeat_note
from budgetlint.core.cutter.pieces import Piece, Place
from budgetlint.core.output import signs
from budgetlint.core.output.scan import template_of
from budgetlint.core.output.signs import Sign

_HEAD_VALUE, _TAIL_VALUE = 0.05, 0.4
_CLEAN_UP_VALUE = 0.05  # of the tail, where it follows a CI job's failed step
_SHORT_GAP = 500  # bytes between kept lines, which are then likely to be one report
_SHORT_GAP_SHARE = 0.97
_LEAST_VALUE = 0.03  # where the ends have set lengths, the room is not filled for its own sake
_MOST_REFUSALS = 20  # lines that did not fit, after which the room counts as full
_SMALL_GAP = 120  # bytes that are shown rather than marked
_MARKER_BYTES = 20
_COSTLIEST = 300  # bytes. A longer line ranks no lower, or a long message would never be whole.
_LONGEST_UNUSUAL = 400  # bytes
_PASSAGE = 160  # bytes from a line on, by which a repeated report is known
_PASSAGE_LINES = 3  # different ones, or it is only one line that repeats
_COUNTED_FROM = 10  # repeats of a report, from which its error lines are counted and not shown
_ROUTINE_FROM = 3  # lines that open with the same word
_MOST_LEAPT = 3000  # lines
_LEAP_SHARE = 0.5
_FLOOD = 500  # repeats
_KEY_SIGNS = (signs.EXCEPTION, signs.ASSERTION, signs.DIAGNOSTIC, signs.SUMMARY)
_UNTOLD = 1.3  # a key line with only new words comes before the context of those that are shown
_VARYING = b"0123456789 _=-"  # numbers, and the padding that makes up for their width
_WORD = re.compile(rb"[A-Za-z_]{3,}")


class _Offer(NamedTuple):
    """A line, or a part of a long one, that could be kept next."""

    value: float
    piece: Piece
    direction: int
    seed: Sign | None
    """The sign of the line that the value came from. None for an end."""
    seed_indent: int = 0
    follows_fold: bool = False
    """Whether the line before it was one of a folded group."""


def keep_evidence(kept: Kept, evidence: Evidence, ends: Ends) -> None:
    focus = _Focus(kept, evidence)
    is_open = None in ends
    _keep_outermost_lines(kept, ends)
    focus.spread(ends, 0 if is_open else _LEAST_VALUE)
    if not is_open:
        keep_ends(kept, ends, stops_at=focus.is_folded)


def keep_unusual(kept: Kept, evidence: Evidence, ends: Ends) -> None:
    """With no error to explain, the unusual lines get up to half of the room, the ends the rest."""
    reader, size, lines = kept.reader, kept.bytes_left // 2, kept.lines_left // 2
    kept.reserve(size, lines)
    for marked in evidence.unusual:
        start = reader.place(reader.output.boundary_after(marked.offset), marked.line)
        piece = reader.after(start, reader.end.offset, _LONGEST_UNUSUAL)
        if kept.add(piece):
            kept.bridge(piece, _MARKER_BYTES)
    kept.reserve(-size, -lines)
    keep_ends(kept, ends)


def _keep_outermost_lines(kept: Kept, ends: Ends) -> None:
    """The last line, or the end of it, and the first line if it is short."""
    reader, room = kept.reader, kept.bytes_left
    if ends.tail != 0:
        last = reader.before(reader.end, 0, max(room // 4, min(room // 2, 100)))
        kept.add(last if last.start.starts_line else reader.before(reader.end, 0, room // 8))
    first = reader.after(reader.start, reader.end.offset, room // 6)
    if ends.head != 0 and first.stop.starts_line:
        kept.add(first)


class _Focus:
    def __init__(self, kept: Kept, evidence: Evidence) -> None:
        self._kept, self._reader, self._evidence = kept, kept.reader, evidence
        self._longest = min(max(kept.bytes_left // 10, min(kept.bytes_left // 3, 200)), 2000)
        self._offers: list[tuple[float, int, _Offer]] = []
        self._turns = count()
        self._visited: set[tuple[int, int]] = set()
        self._templates: Counter[bytes] = Counter()
        self._openings: Counter[bytes] = Counter()
        self._leapt = {0}  # the first line has a seed of its own
        self._words: set[bytes] = set()
        self._passages: dict[bytes, Piece] = {}
        self._counted: set[bytes] = set()

    def is_folded(self, piece: Piece) -> bool:
        return self._folded_group(signs.message_of(piece.text)) is not None

    def spread(self, ends: Ends, least: float) -> None:
        """Keeps the best line on offer until the room is full, or none is worth `least`."""
        reader = self._reader
        tail_value = _CLEAN_UP_VALUE if self._evidence.ends_in_clean_up else _TAIL_VALUE
        for lines, value, place, direction in (
            (ends.head, _HEAD_VALUE, reader.start, DOWN),
            (ends.tail, tail_value, reader.end, UP),
        ):
            if lines != 0:
                self._follow(_Offer(value, Piece(place, place, b""), direction, None), direction)
        seeds, refusals = self._evidence.rated[::-1], 0
        while refusals < _MOST_REFUSALS:
            while seeds and (not self._offers or seeds[-1].value >= -self._offers[0][0]):
                value, marked = seeds.pop()
                start = reader.place(reader.output.boundary_after(marked.offset), marked.line)
                piece = reader.after(start, reader.end.offset, self._longest)
                indent = context.indent_of(signs.message_of(piece.text))
                self._offer(_Offer(value, piece, SEED, marked.sign, indent))
            if not self._offers or -self._offers[0][0] < least:
                return
            priority, _, offer = heapq.heappop(self._offers)
            if self._priority(offer) < -priority:  # its words have been shown since
                self._offer(offer)
            elif (visit := (offer.piece.start.offset, offer.direction)) not in self._visited:
                self._visited.add(visit)
                refusals += not self._take(offer)

    def _offer(self, offer: _Offer) -> None:
        heapq.heappush(self._offers, (-self._priority(offer), next(self._turns), offer))

    def _priority(self, offer: _Offer) -> float:
        """An offer's value per cost.

        Long lines cost more, and a seed with new words is worth more.
        """
        size = min(len(offer.piece.text), _COSTLIEST)
        priority: float = offer.value / max((size + 40) / 100, 1) ** 0.5
        if offer.direction == SEED:
            words = set(_WORD.findall(offer.piece.text))
            if offer.seed in _KEY_SIGNS and words and not words & self._words:
                return priority * _UNTOLD
            priority *= 0.6 + 0.2 * len(words - self._words) / max(len(words), 3)
        return priority

    def _take(self, offer: _Offer) -> bool:
        """Keeps the line and offers its neighbours. False if it does not fit."""
        piece, message = offer.piece, signs.message_of(offer.piece.text)
        template, group = template_of(message), self._folded_group(message)
        if group and not group.last.sign.is_error and offer.seed in VERDICTS:
            group = None  # the warnings above a verdict may be the reason for it
        if group and not _is_worth_showing(offer, group):
            if offer.follows_fold:
                return True
        elif (copy := self._earlier_copy(piece)) and self._is_counted(copy, template):
            return True
        elif not (copy and _adds_nothing(message, copy)) and not self._keep(offer, message, group):
            return False
        for direction in (offer.direction,) if offer.direction else (DOWN, UP):
            self._follow(offer._replace(follows_fold=group is not None), direction)
        return True

    def _keep(self, offer: _Offer, message: bytes, folded: Group | None) -> bool:
        piece, template = offer.piece, template_of(message)
        if not self._kept.add_rest_of(piece):
            return False
        if folded and template not in self._templates:
            self._kept.annotate(piece, repeat_note(folded.count))
        elif not folded:
            self._kept.bridge(piece, _SMALL_GAP)
        self._templates[template] += 1
        self._openings[_opening(message)] += 1
        self._words.update(_WORD.findall(message))
        if not piece.stop.starts_line and piece.start != piece.stop != self._reader.end:
            rest = self._reader.after(piece.stop, self._reader.end.offset, self._longest)
            self._offer(_Offer(offer.value * context.rest_share(message), rest, DOWN, offer.seed))
        return True

    def _earlier_copy(self, piece: Piece) -> Piece | None:
        """A line that is shown higher up and, with the next ones, is the same but for numbers."""
        start = piece.start.offset
        passage = self._reader.output.read(start, start + 4 * _PASSAGE).translate(None, _VARYING)
        passage = passage[:_PASSAGE]
        if len(set(passage.split(b"\n")[:-1])) < _PASSAGE_LINES:
            return None
        first = self._passages.setdefault(passage, piece)
        return first if first.start.offset < start and self._kept.shows(first) else None

    def _is_counted(self, copy: Piece, template: bytes) -> bool:
        """Whether a report repeats so often that a count under its first copy stands for it."""
        group = self._evidence.groups.get(template)
        if not group or group.count < _COUNTED_FROM:
            return False
        if group.last.sign.is_error and not group.is_folded and template not in self._counted:
            self._counted.add(template)
            self._kept.annotate(copy, repeat_note(group.count))
        return True

    def _follow(self, offer: _Offer, direction: int) -> None:
        """Offers the line below or above."""
        reader = self._reader
        if direction == DOWN:
            start = reader.next_line(offer.piece.stop)
        else:
            start = reader.previous_line(offer.piece.start)
        if start:
            piece = reader.after(start, reader.end.offset, self._longest)
            message = signs.message_of(piece.text)
            repeats = self._templates[template_of(message)] if message else 0
            share = context.share(offer.seed, offer.seed_indent, direction, message)
            share *= context.dilution(piece.text, repeats)
            gap = self._kept.gap_at(start.offset)
            if gap and gap[1].offset - gap[0].offset <= _SHORT_GAP:
                share = max(share, _SHORT_GAP_SHARE)
            if direction == UP and offer.seed in VERDICTS:
                self._leap(offer._replace(piece=piece, direction=UP), message)
            self._offer(offer._replace(value=offer.value * share, piece=piece, direction=direction))

    def _leap(self, offer: _Offer, message: bytes) -> None:
        """Offers the line above a run of routine lines, such as passing tests or uploads."""
        if not message or self._openings[_opening(message)] < _ROUTINE_FROM:
            return
        reader, line = self._reader, offer.piece.start.line
        for above, (offset, text) in enumerate(reader.lines_up_from(offer.piece, self._longest)):
            if offset in self._leapt or len(self._leapt) > _MOST_LEAPT:
                return
            self._leapt.add(offset)
            message = signs.message_of(text)
            if message and self._openings[_opening(message)] < _ROUTINE_FROM - 1:
                piece = reader.after(Place(offset, line - above), reader.end.offset, self._longest)
                self._offer(offer._replace(value=offer.value * _LEAP_SHARE, piece=piece))
                return

    def _folded_group(self, message: bytes) -> Group | None:
        group = self._evidence.groups.get(template_of(message))
        is_member = group and group.is_folded and signs.sign_of(message) is group.last.sign
        return group if is_member else None


def _is_worth_showing(offer: _Offer, group: Group) -> bool:
    """Whether to show a line of a folded group: its first, or one in another failure's block."""
    in_block = offer.direction != SEED and offer.seed not in VERDICTS and not offer.follows_fold
    return offer.piece.start.line == group.early[0].line or (in_block and group.count < _FLOOD)


def _adds_nothing(message: bytes, copy: Piece) -> bool:
    """Whether a line of a repeated report can be passed over. Each failure keeps its error."""
    sign = signs.sign_of(message)
    return message == signs.message_of(copy.text) and not (sign and sign.is_error)


def _opening(message: bytes) -> bytes:
    """The first word, as far as the lines of one routine share it."""
    return b"".join(template_of(message[:80]).split()[:1])[:6]
