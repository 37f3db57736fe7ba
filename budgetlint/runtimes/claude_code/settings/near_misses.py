"""Unknown keys in a settings file, with the ways in which people get a variable's name wrong."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache

from budgetlint.core import rules
from budgetlint.core.config.document import Document, UnknownKey
from budgetlint.core.config.mixed_keys import mixed_file_findings
from budgetlint.core.config.schema import Field
from budgetlint.core.config.spelling import intended
from budgetlint.core.findings import Finding
from budgetlint.core.syntax.tree import KeyPath, Scalar, dotted
from budgetlint.core.wording import quote

_PREFIX = re.compile(r"^claude_?(code_?)?", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z0-9]+(?![a-z])")
# JSON has no comments, so people write notes, and switch keys off, under such names.
_COMMENT = re.compile(r"[_#$/]|comments?$|notes?$", re.IGNORECASE)
_LONGEST_NAME = 64
_PERCENTAGE = "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"
# Guides pass on many guesses at that name. The unit may be another, so they get no fix.
_GUESSED_PERCENTAGE = re.compile(r"auto_?compact(_(pct|percent(age)?|threshold|override))+")


def key_findings(document: Document) -> list[Finding]:
    """Return the faults against the schema, and the keys that are close to a known one."""
    unknown = sorted(document.unknown_keys, key=lambda key: key.entry.start)
    notes = [key.entry for key in unknown if _is_comment(key)]
    starts = [entry.start for entry in notes]

    def is_in_note(finding: Finding) -> bool:
        before = bisect_right(starts, finding.span.start)
        return before > 0 and finding.span.start < notes[before - 1].end

    found = mixed_file_findings(document)
    reported = {finding.span.start for finding in found}
    unreported = [key for key in unknown if key.entry.start not in reported]
    found += _near_misses(document, unreported)
    return [finding for finding in found if not is_in_note(finding)]


def _is_comment(key: UnknownKey) -> bool:
    return bool(_COMMENT.match(key.entry.name)) and not key.field.closed


def _near_misses(document: Document, keys: list[UnknownKey]) -> Iterator[Finding]:
    renamed: set[KeyPath] = set()
    for key in keys:
        entry = key.entry
        if key.parent not in ((), ("env",)) or not isinstance(entry.value, Scalar) or not entry.key:
            continue
        if len(entry.name) > _LONGEST_NAME:
            continue
        message, effect = f"unknown key {quote(entry.name)}", key.field.effect("unknown")
        if not (home := _meant_path(entry.name, document.schema)):
            if advice := _advice_on(entry.name, document.schema):
                yield rules.UNKNOWN_KEY.at(document.span(entry.key), message, advice, effect=effect)
            continue
        remedy, fix = f"Write {quote(home[-1])}", None
        if home in document.slots:
            remedy = f"Remove it: {quote(dotted(home))} is set as well"
        elif home[:-1] != key.parent:
            remedy += " under `env`" if home[:-1] else " at the top level"
        elif home not in renamed:
            fix = document.rewrite(entry.key, home[-1])
            renamed.add(home)
        yield rules.UNKNOWN_KEY.at(document.span(entry.key), message, remedy, fix, effect=effect)


def _meant_path(name: str, schema: Field) -> tuple[str, ...] | None:
    """Find the setting with the same words, ignoring a prefix, their order and one typo."""
    paths, stem = _paths_by_stem(schema), _stem(name)
    reordered = (known for known in paths if sorted(known.split("_")) == sorted(stem.split("_")))
    known = intended(stem, paths) or next(reordered, None)
    return paths[known] if known else None


def _advice_on(name: str, schema: Field) -> str | None:
    """Return the remedy for a guessed name, or for a misspelt name that is no longer read."""
    stem = _stem(name)
    if _GUESSED_PERCENTAGE.fullmatch(stem):
        return f"For a percentage, set `{_PERCENTAGE}` under `env`"
    remedies = _remedies_by_stem(schema)
    return remedies.get(intended(stem, remedies) or "")


@cache
def _remedies_by_stem(schema: Field) -> dict[str, str]:
    former = schema.schema["x-former"] | schema.properties["env"].schema["x-former"]
    return {_stem(name): remedy for name, (_, remedy) in former.items()}


@cache
def _paths_by_stem(schema: Field) -> dict[str, tuple[str, ...]]:
    """Index the settings by `_stem`. If a variable and a key have one stem, the variable wins."""
    ours = (path for path, field in schema.walk() if "x-distinctive" in field.schema)
    return {_stem(path[-1]): path for path in ours}


def _stem(name: str) -> str:
    return "_".join(_WORD.findall(_PREFIX.sub("", name))).lower()
