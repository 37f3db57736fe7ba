"""Finds the lines that bear a sign of failure, in an output of any size and in fixed memory."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from budgetlint.core.output import signs
from budgetlint.core.output.floods import samples_of
from budgetlint.core.output.output import CHUNK, Output, newlines_in
from budgetlint.core.output.signs import Sign, message_of, sign_of

_BLOCK = 4 * CHUNK
_PART = 400  # a line of over twice this size is judged in parts
_REMEMBERED = 20_000
_FLOOD_FROM = 20_000  # lines with a clue, before any block is sampled
_DENSE_BLOCK = 300  # lines with a clue
_DIGITS = b"0123456789"
# Addresses, hashes and UUIDs, and the rules that centre a heading whatever its numbers.
_VARYING = re.compile(rb"[0-9a-f][0-9a-f-]{5,}|___+")


class MarkedLine(NamedTuple):
    """A line with a sign."""

    line: int
    offset: int
    """Of the line or, in a long one, of the part with the sign."""
    sign: Sign
    template: bytes
    repeats: int = 1
    """How many lines it stands for, itself included, where a flood was sampled."""


@lru_cache(maxsize=16)  # a cut asks about the same line several times in a row
def template_of(message: bytes) -> bytes:
    """Return a line without its numbers and hashes, so that its repeats compare equal."""
    return b" ".join(_VARYING.sub(b"", message[: 2 * _PART]).translate(None, _DIGITS).split())


def marked_lines(
    output: Output, span: range, line: int, *, hints: bool = False, samples_floods: bool = False
) -> Iterator[MarkedLine]:
    """The lines with a sign, numbered from `line`.

    Without `hints`, only errors are sure to be found.
    """
    clues = signs.compiled(signs.clues(hints=hints))
    known: dict[bytes, tuple[Sign | None, bytes]] = {}
    last_error = all_suspects = suspects = errors = lines = 0
    for origin, block in line_blocks(output, span):
        # The previous block tells what this one is like. The last one is always read in full.
        is_dense = suspects >= _DENSE_BLOCK and all_suspects >= _FLOOD_FROM
        if samples_floods and is_dense and origin + len(block) < span.stop:
            places = _sampled_suspects(clues, block, roughly=4 * errors >= lines)
        else:
            places = _suspects(clues, block, 0, len(block))
        counted = suspects = errors = 0
        first_line = line
        for start, stop, repeats in places:
            suspects += repeats
            text = block[start:stop]
            key = text.translate(None, _DIGITS)
            verdict = known.get(key)
            if verdict is None:
                verdict = _judge(text, hints)
                if len(known) == _REMEMBERED:
                    known.clear()
                if verdict[0] not in signs.TOLD_BY_NUMBERS:
                    known[key] = verdict
            if sign := verdict[0]:
                line += newlines_in(block[counted:start])
                counted = start
                errors += repeats if sign.is_error else 0
                if line != last_error:  # a long line counts once, however many parts show errors
                    last_error = line if sign.is_error else 0
                    yield MarkedLine(line, origin + start, sign, verdict[1], repeats)
        line += newlines_in(block[counted:])
        lines = line - first_line
        all_suspects += suspects


def line_blocks(output: Output, span: range) -> Iterator[tuple[int, bytes]]:
    """Blocks with their offsets. Each ends with a line or, failing that, overlaps the next."""
    start = span.start
    while start < span.stop:
        block = output.read(start, min(start + _BLOCK, span.stop))
        if start + _BLOCK >= span.stop:
            yield start, block
            return
        size = block.rfind(b"\n") + 1
        yield start, block[: size or None]
        start += size or _BLOCK - _PART


def _judge(text: bytes, hints: bool) -> tuple[Sign | None, bytes]:
    message = message_of(text)
    sign = signs.with_colour(sign_of(message), text) if hints else sign_of(message, hints=False)
    return sign, template_of(message) if sign and sign.weight else b""


def _suspects(
    clues: re.Pattern[bytes], block: bytes, place: int, end: int, repeats: int = 1
) -> Iterator[tuple[int, int, int]]:
    """The start and stop of each line that holds a clue or, of a long line, of each such part."""
    start = stop = -1
    while place < end and (match := clues.search(block, place, end)):
        clue = match.end() - 1
        if clue > stop:
            start = block.rfind(b"\n", 0, clue) + 1
            stop = block.find(b"\n", clue)
            stop = len(block) if stop < 0 else stop
        if stop - start <= 2 * _PART:
            place = stop + 1
            yield start, stop, repeats
        else:
            place = min(clue + _PART // 2, stop + 1)
            first = start if clue - start < _PART else clue - _PART // 4
            first = max(first, block.rfind(b"\r", first, clue) + 1)  # never within a progress frame
            yield first, min(clue + _PART * 3 // 4, stop), repeats


def _sampled_suspects(
    clues: re.Pattern[bytes], block: bytes, *, roughly: bool
) -> Iterator[tuple[int, int, int]]:
    samples = samples_of(block, roughly=roughly)
    if samples is None:
        yield from _suspects(clues, block, 0, len(block))
    for sample in samples or ():
        yield from _suspects(clues, block, *sample)
