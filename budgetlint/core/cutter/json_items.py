"""Focus on one JSON value: its shape, and whole items from each of its arrays."""

import json
import re
from typing import Any, NamedTuple

from budgetlint.core.cutter.kept import Kept
from budgetlint.core.output.output import CHUNK, Output
from budgetlint.core.output.scan import marked_lines
from budgetlint.core.wording import count

_MOST_LEVELS = 64
_LEAST_ROOM = 200
_KEYS_NAMED = 24
_ERROR_LEAD = 100  # bytes from the start of a marked part to its error
_NOTICE = "[This JSON is cut, so it does not parse. Its shape: {}]"
_SPACE = re.compile(r"[ \t\r\n]*")
_SEPARATOR = re.compile(r"[ \t\r\n]*(,?)(?:[ \t\r]*\n)?")
_OPENING = re.compile(r'\s*(?:\{\s*"\w*|["\[])?')
_STRING_BODY = re.compile(r'(?:[^"\\]++|\\.)*+', re.DOTALL)
_FAILURE = re.compile(
    r"""["](?: (?i:fail(?:ed|ure)?|error(?:ed)?|fatal|critical)"(?!\s*:)
           | (?:ok|success|passed)":\s*false | errors?":\s*(?:"[^"]|\{\s*"|\[\s*["{]) )""",
    re.VERBOSE,
)
_decode = json.JSONDecoder().raw_decode


class _Span(NamedTuple):
    rank: float
    """Roughly, the bytes of its own array or object that come before it. Lowest is kept first."""
    start: int
    stop: int


class _Array(NamedTuple):
    length: int
    first: Any


def keep_json(kept: Kept) -> str:
    """Keep whole items.

    Returns the notice that gives the shape, or "" if the output is not JSON.
    """
    output = kept.reader.output
    opening = output.read(0, 256).removeprefix(b"\xef\xbb\xbf").lstrip()[:1]
    closing = output.read(max(0, output.size - 256)).rstrip()[-1:]
    if (
        opening + closing not in (b"[]", b"{}")
        or kept.bytes_left < _LEAST_ROOM
        or kept.lines_left < 4
    ):
        return ""
    room = min(kept.bytes_left, kept.lines_left * max(output.size // output.lines, 1), output.size)
    walk = _Walk(output, room)
    try:
        stop, shape = walk.large_value(0, output.read(0, 256).index(opening), 0, 0)
        if walk.skip_space(stop) < output.size:
            return ""
    except (ValueError, RecursionError):
        return ""
    notice = _notice(shape, kept.bytes_left // 3)
    kept.reserve(len(notice.encode()) + 1, 1)
    lines, line, counted = {}, 1, 0
    for start in sorted(span.start for span in walk.spans):
        line += output.count_newlines(counted, start)
        lines[start], counted = line, start
    for _, start, stop in sorted(walk.spans):
        kept.add_span(kept.reader.place(start, lines[start]), min(stop, kept.reader.end.offset))
    return notice


class _Walk:
    """Reads the value through a window, in which a character is a byte, and ranks its parts."""

    def __init__(self, output: Output, room: int) -> None:
        self.spans: list[_Span] = []
        self._output = output
        self._room = room
        self._origin, self._window = 0, ""
        self._failure_bytes = self._counted_singly_to = 0

    def skip_space(self, offset: int) -> int:
        while (stop := self._match(_SPACE, offset)[0]) > offset:
            offset = stop
        return offset

    def large_value(self, lead: int, start: int, rank: float, level: int) -> tuple[int, Any]:
        """Where a value stops that is too large to keep whole, and its shape.

        `lead` is where its key or its indentation starts.
        """
        opening = self._character(start)
        if opening == '"':
            return self._long_string(lead, start, rank), ""
        if opening not in ("[", "{") or level == _MOST_LEVELS:
            raise ValueError("not JSON, or nested too deeply")
        offset, _ = self._match(_SEPARATOR, start + 1)
        self._offer(rank, lead, offset)
        is_array, closing = opening == "[", "]" if opening == "[" else "}"
        members: dict[str, Any] = {}
        length, before, lead = 0, 0.0, offset
        goes_on = self._character(self.skip_space(offset)) != closing
        while goes_on:
            if is_array and before > self._room and offset > self._counted_singly_to:
                offset, skipped = self._skip_items(offset)
                length += skipped
            lead, start, key = offset, self.skip_space(offset), ""
            if not is_array:
                key, start = self._key(start)
            stop, shape, is_whole = self._value(lead, start, rank + before, level + 1)
            offset, separator = self._match(_SEPARATOR, stop)
            goes_on = bool(separator[1])
            if is_whole:  # the last item shows where the array ends up
                own_rank = before if goes_on else min(before, self._room / 8)
                self._offer(rank + own_rank, lead, offset)
            else:
                self._offer(rank + before, stop, offset)
            if length == 0 or (not is_array and length <= _KEYS_NAMED):
                members[key] = shape
            length += 1
            # An object's keys all differ, so each says more than one more item would.
            size = min(offset - lead, self._room // 2)
            before += size if is_array else min(size, 200) / 4
        stop = self.skip_space(offset) + 1
        if self._character(stop - 1) != closing:
            raise ValueError("not JSON")
        self._offer(rank, offset, stop if level else self._output.size)
        return stop, _Array(length, members.get("")) if is_array else (length, members)

    def _value(self, lead: int, start: int, rank: float, level: int) -> tuple[int, Any, bool]:
        """Where a value stops, its shape, and whether it is small enough to keep whole."""
        index = self._index(start)
        try:
            value, end = _decode(self._window, index)
        except json.JSONDecodeError:  # it may only be longer than the window
            return *self.large_value(lead, start, rank, level), False
        stop = self._origin + end
        if stop - start > self._room // 2 and isinstance(value, str | list | dict):
            if rank <= self._room:
                return *self.large_value(lead, start, rank, level), False
        elif self._failure_bytes < self._room // 2 and _FAILURE.search(self._window, index, end):
            self._offer(self._failure_bytes, lead, self._match(_SEPARATOR, stop)[0])
            self._failure_bytes += stop - lead
        return stop, value, True

    def _skip_items(self, offset: int) -> tuple[int, int]:
        """Counts many items at a time, while none is wanted. Returns where they stop."""
        skipped = 0
        while True:
            index = self._index(offset)
            text = self._window[index : index + CHUNK // 2]
            # The next item probably starts as this one does. If not, the text does not parse.
            opening = text[: self._match(_OPENING, offset)[0] - offset]
            comma = max(text.rfind(f",{newline}{opening}") for newline in ("", "\n", "\r\n"))
            text = text[: max(comma, 0)]
            is_wanted = self._failure_bytes < self._room // 2 and _FAILURE.search(text)
            try:
                items = [] if is_wanted else json.loads(f"[{text}]")
            except ValueError:
                items = []
            if not items:
                self._counted_singly_to = offset + CHUNK // 2
                return offset, skipped
            offset, skipped = self._match(_SEPARATOR, offset + len(text))[0], skipped + len(items)

    def _key(self, start: int) -> tuple[str, int]:
        index = self._index(start)
        key, end = _decode(self._window, index)
        colon = self.skip_space(self._origin + end)
        if not isinstance(key, str) or self._character(colon) != ":":
            raise ValueError("not JSON")
        return key, self.skip_space(colon + 1)

    def _long_string(self, lead: int, start: int, rank: float) -> int:
        stop = start + 1
        while (reached := self._match(_STRING_BODY, stop)[0]) > stop:
            stop = reached
        if self._character(stop) != '"':
            raise ValueError("not JSON")
        if rank <= self._room:  # both of its ends, in steps
            step = max(self._room // 32, 16)
            half = min((stop - start) // 2, self._room)
            snap = self._output.boundary_before
            for inward in range(0, half - step + 1, step):
                first = snap(start + inward) if inward else lead
                self._offer(rank + 2 * inward, first, snap(start + inward + step))
                last = snap(stop + 1 - inward)
                self._offer(rank + 2 * inward, snap(stop + 1 - inward - step), last)
            self._offer_first_error(range(start, stop), rank, step)
        return stop + 1

    def _offer_first_error(self, string: range, rank: float, step: int) -> None:
        """A long string is often a log. The steps are those of its start, so that none overlap."""
        errors = (each for each in marked_lines(self._output, string, 1) if each.sign.is_error)
        if error := next(errors, None):
            snap, centre = self._output.boundary_before, error.offset + _ERROR_LEAD
            steps, reach = string[step:-step:step], self._room // step
            middle = (centre - string.start) // step
            for first in steps[max(middle - reach, 0) : middle + reach]:
                self._offer(rank + abs(first - centre), snap(first), snap(first + step))

    def _offer(self, rank: float, start: int, stop: int) -> None:
        if rank <= self._room and 0 < stop - start <= self._room:
            self.spans.append(_Span(rank, start, stop))
            if len(self.spans) > 4 * self._room:
                self.spans = sorted(self.spans)[: self._room]

    def _character(self, offset: int) -> str:
        index = self._index(offset)
        return self._window[index : index + 1]

    def _match(self, pattern: re.Pattern[str], offset: int) -> tuple[int, re.Match[str]]:
        index = self._index(offset)
        match = pattern.match(self._window, index)
        assert match  # each pattern may be empty
        return self._origin + match.end(), match

    def _index(self, offset: int) -> int:
        """Where the offset is in the window, which is moved so that a chunk or more follows."""
        end = self._origin + len(self._window)
        if offset < self._origin or (offset + CHUNK > end and end < self._output.size):
            self._origin = offset
            self._window = self._output.read(offset, offset + 4 * CHUNK).decode("latin-1")
        return offset - self._origin


def _notice(shape: Any, most: int) -> str:
    """The notice of the value's shape, with as many levels and keys as fit."""
    for levels, keys in (
        (5, _KEYS_NAMED),
        (3, _KEYS_NAMED),
        (3, 8),
        (2, 8),
        (2, 3),
        (1, 3),
        (1, 0),
    ):
        notice = _NOTICE.format(_describe(shape, levels, keys))
        if len(notice.encode()) <= most:
            break
    return notice


def _describe(shape: Any, levels: int, keys: int) -> str:
    """`shape` is a decoded value, an `_Array`, or a large object's length and first members."""
    if isinstance(shape, list):
        shape = _Array(len(shape), shape[0] if shape else None)
    if isinstance(shape, _Array):
        first = _describe(shape.first, levels - 1, keys) if levels > 1 and shape.length else ""
        items = count(shape.length, "item")
        return f"[{items} like {first}]" if first else f"[{items}]"
    if isinstance(shape, dict):
        shape = len(shape), shape
    if not isinstance(shape, tuple):
        return ""
    length, members = shape
    named = []
    for key, value in list(members.items())[:keys]:
        inner = _describe(value, levels - 1, keys) if levels > 1 else ""
        named.append(_shown_key(key) + (inner and f": {inner}"))
    rest = [f"... {length:,} keys in all"] if length > len(named) else []
    return "{" + ", ".join(named + rest) + "}"


def _shown_key(key: str) -> str:
    text = key.encode("latin-1", "backslashreplace").decode(errors="backslashreplace")
    return text if text.isidentifier() else json.dumps(text[:60], ensure_ascii=False)
