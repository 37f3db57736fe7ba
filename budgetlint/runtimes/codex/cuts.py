"""Codex's ways of cutting a text. Sizes are UTF-8 bytes, and a token is four of them."""

import codecs
import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from budgetlint.core.output.output import CONTINUATIONS, Output
from budgetlint.core.output.tokens import BYTES_PER_TOKEN, estimate_tokens


class Limit(NamedTuple):
    """A limit in tokens or in bytes. The unit decides the rounding and the marker's words."""

    amount: int
    in_bytes: bool = False

    @property
    def size(self) -> int:
        return self.amount if self.in_bytes else self.amount * BYTES_PER_TOKEN

    def in_tokens(self) -> "Limit":
        return Limit(estimate_tokens(self.size))

    def with_allowance(self) -> "Limit":
        """Return the limit plus a fifth, which Codex allows for headers."""
        return Limit(math.ceil(self.amount * 1.2), self.in_bytes)

    def less(self, size: int) -> "Limit":
        cost = size if self.in_bytes else estimate_tokens(size)
        return Limit(max(self.amount - cost, 0), self.in_bytes)


class Repaired(Output):
    """A span of an output, with U+FFFD for what is not UTF-8."""

    def __init__(self, raw: bytes, start: int) -> None:
        super().__init__(raw.decode(errors="replace"))
        self._raw, self._start = raw, start

    def original_offset(self, offset: int) -> int:
        def size_of_first(length: int) -> int:
            return len(codecs.utf_8_decode(self._raw[:length], "replace", False)[0].encode())

        return self._start + bisect_left(range(len(self._raw)), offset, key=size_of_first)


class SourceSpan(NamedTuple):
    source: Output
    start: int
    stop: int


class Text:
    """Spans of a tool's output with Codex's own words between them, so that losses are known."""

    def __init__(self, *pieces: SourceSpan) -> None:
        self.pieces = [piece for piece in pieces if piece.start < piece.stop]
        self.size = sum(piece.stop - piece.start for piece in self.pieces)

    @classmethod
    def of(cls, whole: Output | str) -> "Text":
        source = Output(whole) if isinstance(whole, str) else whole
        return cls(SourceSpan(source, 0, source.size))

    @classmethod
    def decoded(cls, output: Output, start: int, stop: int) -> "Text":
        raw = output.read(start, stop)
        try:
            raw.decode()
        except UnicodeDecodeError:
            return cls.of(Repaired(raw, start))
        return cls(SourceSpan(output, start, stop))

    def __add__(self, other: "Text") -> "Text":
        return Text(*self.pieces, *other.pieces)

    def slice(self, start: int, stop: int) -> "Text":
        pieces = []
        for source, first, last in self.pieces:
            pieces.append(SourceSpan(source, max(first, first + start), min(last, first + stop)))
            start, stop = start - (last - first), stop - (last - first)
        return Text(*pieces)

    def chunks(self) -> Iterator[bytes]:
        for source, start, stop in self.pieces:
            yield from source.chunks(start, stop)

    def count_characters(self) -> int:
        return sum(len(chunk.translate(None, CONTINUATIONS)) for chunk in self.chunks())

    def count_lines(self) -> int:
        newlines = sum(source.count_newlines(start, stop) for source, start, stop in self.pieces)
        return newlines + (self._read(self.size - 1, self.size) not in b"\n")

    def head(self, size: int) -> "Text":
        """At most that many bytes from the start, without a split character."""
        start = max(size - 3, 0)
        edge = Output(self._read(start, size + 1))
        return self.slice(0, start + edge.boundary_before(size - start))

    def tail(self, size: int) -> "Text":
        start = self.size - size
        edge = Output(self._read(start, start + 3))
        return self.slice(start + edge.boundary_after(0), self.size)

    def _read(self, start: int, stop: int) -> bytes:
        return b"".join(self.slice(start, stop).chunks())


def cut_ends(text: Text, limit: Limit) -> tuple[Text, Text]:
    """The head with the marker, and the tail, of a text that is over the limit."""
    head, tail = text.head(limit.size // 2), text.tail(limit.size - limit.size // 2)
    if limit.in_bytes:
        removed = f"{text.slice(head.size, text.size - tail.size).count_characters()} chars"
    else:
        removed = f"{estimate_tokens(text.size - limit.size)} tokens"
    return head + Text.of(f"…{removed} truncated…"), tail


def cut(text: Text, limit: Limit) -> Text:
    """The text with a marker for its middle.

    The marker is not counted, so a second cut removes it.
    """
    if text.size <= limit.size:
        return text
    head, tail = cut_ends(text, limit)
    return head + tail


def cut_parts(parts: Sequence[Text], limit: Limit) -> list[Text]:
    """Cut parts that share one limit, in order. Those that find none left are dropped."""
    kept, dropped = [], 0
    for part in (part for part in parts if part.size):
        if limit.amount:
            kept.append(cut(part, limit))
            limit = limit.less(part.size)
        else:
            dropped += 1
    return [*kept, Text.of(f"[omitted {dropped} text items ...]")] if dropped else kept
