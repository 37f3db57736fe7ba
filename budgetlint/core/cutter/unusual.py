"""Finds the lines that are unlike the many around them, whatever their tool or language.

A line's form is its first two words and its last, with a blank for each word that is not common
nearby. Where nearly all lines have one of a few forms, the others are unusual.
"""

import heapq
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, chain

from budgetlint.core.output import signs
from budgetlint.core.output.output import Output
from budgetlint.core.output.scan import MarkedLine, line_blocks

_WINDOW = 1000  # lines that are compared with each other, or up to twice as many
_LEAST_LINES = 100
_COMMON_WORD = 0.04  # of a window's lines
_COMMON_FORM = 0.025
_MOST_UNUSUAL = 0.15  # with more, the window has no routine to stand out from
_MOST_FOUND = 200
_LONGEST_READ = 400  # bytes of a line
_ZEROS = bytes.maketrans(b"0123456789", b"0" * 10)

_Form = tuple[bytes, ...]
_NO_FORM: _Form = (b"", b"", b"")


def unusual_lines(output: Output, span: range, line: int) -> list[MarkedLine]:
    """The most unusual lines first, numbered from `line`. The first and last line do not count."""
    found = heapq.nsmallest(_MOST_FOUND, _with_rarity(output, span, line))
    marked = (MarkedLine(number, offset, signs.UNUSUAL, b"") for _, number, offset in found)
    return [each for each in marked if 1 < each.line < output.lines]


def _with_rarity(output: Output, span: range, line: int) -> Iterator[tuple[float, int, int]]:
    """For each unusual line: the share of its window that is unusual, its number and its offset."""
    for origin, block in line_blocks(output, span):
        texts = block.translate(_ZEROS).split(b"\n")
        windows = max(len(texts) // _WINDOW, 1)
        sizes: list[int] = []
        for window in range(windows):
            first, stop = (len(texts) * edge // windows for edge in (window, window + 1))
            unusual = _unusual_among(texts[first:stop])
            for index, text in enumerate(texts[first:stop] if unusual else (), first):
                if text in unusual:
                    sizes = sizes or list(accumulate(map(len, texts), initial=0))
                    start = sizes[index] + index
                    if not _is_harmless(block[start : start + min(len(text), _LONGEST_READ)]):
                        yield unusual[text], line + index, origin + start
        line += len(texts) - 1


def _unusual_among(texts: list[bytes]) -> dict[bytes, float]:
    counts = Counter(texts)
    words = {text: key_words for text in counts if (key_words := _key_words(text))}
    total = sum(counts[text] for text in words)
    if total < _LEAST_LINES:
        return {}
    uses = Counter(chain.from_iterable(words[text] for text in texts if text in words))
    common = {word for word, count in uses.items() if count >= total * _COMMON_WORD}
    forms = {
        text: tuple(word if word in common else b"" for word in key_words)
        for text, key_words in words.items()
    }
    form_counts = Counter(forms[text] for text in texts if text in forms)
    rare = {form for form, count in form_counts.items() if count < total * _COMMON_FORM}
    rare.add(_NO_FORM)
    share = sum(form_counts[form] for form in rare) / total
    if share > _MOST_UNUSUAL:
        return {}
    return {text: share for text, form in forms.items() if form in rare}


def _key_words(text: bytes) -> _Form:
    """The first two words and the last. Numbers are words too, but all alike."""
    words = signs.message_of(text[:_LONGEST_READ]).split()
    if not words:
        return ()
    chosen = (words[0], words[min(1, len(words) - 1)], words[-1])
    return tuple(word.translate(None, b"0") or b"0" for word in chosen)


def _is_harmless(text: bytes) -> bool:
    """Whether a line is known to be no failure, as a passing test or source code is."""
    sign = signs.sign_of(signs.message_of(text))
    return sign is not None and not sign.weight
