"""Finds the known word that a misspelt word was meant to be."""

import re
from collections.abc import Iterable
from itertools import islice

from budgetlint.core.wording import quote

MOST_CANDIDATES = 50
"""How many names are compared with a typo, so that many faults stay quick."""
_SEPARATORS = re.compile(r"[-_ ]")
_LONGEST_WORD = 128


def intended(word: str, known: Iterable[str]) -> str | None:
    """Return the one known word that differs only in letter case, separators or one typo."""
    typed = _normalized(word)
    candidates = {candidate: _normalized(candidate) for candidate in known}
    matches = [candidate for candidate, form in candidates.items() if form == typed] or [
        candidate for candidate, form in candidates.items() if _is_one_typo_apart(typed, form)
    ]
    return matches[0] if len(matches) == 1 else None


def is_same_word(one: str, other: str) -> bool:
    """Whether two words differ only in case and separators."""
    return _normalized(one) == _normalized(other)


def did_you_mean(word: str, known: Iterable[str]) -> str | None:
    """A "Did you mean" sentence. The guess is good enough to show, though not always to apply."""
    candidates = list(islice(known, MOST_CANDIDATES))
    guess = intended(word, candidates) or _closest(word, candidates)
    return f"Did you mean {quote(guess)}?" if guess else None


def _closest(word: str, candidates: list[str]) -> str | None:
    import difflib

    parts = set(_SEPARATORS.split(word.lower()))
    longer = [
        each for each in candidates if len(parts) > 1 and parts < set(_SEPARATORS.split(each))
    ]
    close = longer or difflib.get_close_matches(word[:_LONGEST_WORD], candidates, 1, 0.7)
    return next(iter(close), None)


def _normalized(word: str) -> str:
    return _SEPARATORS.sub("", word).lower()


def _is_one_typo_apart(typed: str, known: str) -> bool:
    if len(known) < 4 or abs(len(typed) - len(known)) > 1:
        return False
    while typed and known and typed[0] == known[0]:
        typed, known = typed[1:], known[1:]
    while typed and known and typed[-1] == known[-1]:
        typed, known = typed[:-1], known[:-1]
    swapped = len(typed) == 2 and typed == known[::-1]
    return swapped or max(len(typed), len(known)) <= 1
