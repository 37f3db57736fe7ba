"""A baseline: the findings that a project had when it switched the gate on."""

import json
import math
import os
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import NamedTuple

from budgetlint.core.errors import UsageError
from budgetlint.core.file_type import FileType
from budgetlint.core.files import change_file
from budgetlint.core.findings import Finding
from budgetlint.core.syntax.source import BOM, MAX_BYTES, Source, display_path
from budgetlint.core.syntax.tree import Collection, Node
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace, absolute
from budgetlint.lint.options import STARTUP_CEILING
from budgetlint.lint.secrets import masked_text

_FORMAT = "budgetlint-baseline"
_VERSION = 1
_LONGEST_TEXT = 60


class Identity(NamedTuple):
    """What makes a finding the same one later. No line number is part of it, and no prose."""

    path: Path
    rule: str
    key: str
    """The dotted keys above the place."""
    about: tuple[str, ...]
    """The text at the place and then the finding's own `identity`, or the option of a policy."""

    @property
    def place(self) -> tuple[Path, str, str, str]:
        return self.path, self.rule, self.key, self.about[0] if self.about else ""


class BaselineEntry(NamedTuple):
    identity: Identity
    amount: float = 0
    """How large a breach of the policy was. A larger one is a new finding."""

    def __str__(self) -> str:
        path, rule, key, _ = self.identity
        return f"{rule} in {display_path(path)}" + (f" at {quote(key)}" if key else "")


class Baseline:
    def __init__(self, entries: Iterable[BaselineEntry]) -> None:
        self.entries = list(entries)
        self._by_place: dict[object, list[BaselineEntry]] = defaultdict(list)
        for entry in sorted(self.entries, key=attrgetter("amount")):
            self._by_place[entry.identity.place].append(entry)

    def matching(self, found: Sequence[BaselineEntry]) -> list[BaselineEntry | None]:
        """For each of one file's findings, the entry that records it. An entry records only one.

        The entry of a breach that has grown has a smaller amount. An entry may hold more names
        than its finding, as those of older releases do.
        """
        unused = {each.place: list(self._by_place.get(each.place, ())) for each, _ in found}
        matches: list[BaselineEntry | None] = [None] * len(found)
        for may_have_grown in (False, True):
            for number, (identity, amount) in enumerate(found):
                if matches[number]:
                    continue
                entries, names = unused[identity.place], set(identity.about)
                if may_have_grown:
                    order = range(len(entries) - 1, -1, -1)
                else:
                    order = range(
                        bisect_left(entries, amount, key=attrgetter("amount")), len(entries)
                    )
                at = next(
                    (at for at in order if names <= set(entries[at].identity.about or names)), None
                )
                if at is not None:
                    matches[number] = entries.pop(at)
        return matches


def baseline_entries(
    findings: Sequence[Finding], kind_of: Callable[[Source], FileType | None]
) -> list[BaselineEntry]:
    """The entry that would record each finding."""
    sources = {finding.span.source for finding in findings}
    files = {source: _IndexedFile(source, kind_of(source)) for source in sources}
    return [files[finding.span.source].entry_for(finding) for finding in findings]


class _IndexedFile:
    def __init__(self, source: Source, kind: FileType | None) -> None:
        self._masked = masked_text(source, kind)
        self._documents = sorted(kind.documents(source) if kind else (), key=attrgetter("start"))
        self._keys = sorted(key for each in self._documents for key in _key_starts(each.root, ""))

    def entry_for(self, finding: Finding) -> BaselineEntry:
        source, start, end = finding.span
        at = bisect_right(self._documents, start, key=attrgetter("start"))
        document = self._documents[at - 1] if at and start <= self._documents[at - 1].end else None
        at = bisect_right(self._keys, start, key=itemgetter(0))
        key = self._keys[at - 1][1] if at and document and document.root else ""
        if finding.subject == STARTUP_CEILING:
            key, about = "", [finding.subject]  # it is about the whole file
        elif finding.subject:
            about = [finding.subject]
        elif document is None:
            about = ["", *finding.identity] if finding.identity else []  # prose may change freely
        else:
            if document.root is None:
                start, end = source.line_start(start), source.line_end(start)
            about = [" ".join(self._masked[start:end].split()).strip("\"'")[:_LONGEST_TEXT]]
            about += finding.identity
        identity = Identity(source.path, finding.rule, key, tuple(dict.fromkeys(about)))
        return BaselineEntry(identity, finding.amount or 0)


def _key_starts(node: Node | None, above: str) -> Iterator[tuple[int, str]]:
    """Each entry's offset with its dotted keys. A list's items add none, so that they may move."""
    for entry in node.entries if isinstance(node, Collection) else ():
        key = ".".join(filter(None, (above, entry.name)))
        yield (entry.key.start if entry.key else entry.start), key
        if not entry.value.is_aliased or entry.value_start == entry.value.start:
            yield from _key_starts(entry.value, key)


def read_baseline(path: Path, workspace: Workspace) -> Baseline:
    """The baseline in a file. Raises UsageError if that is missing or is no baseline."""

    def read() -> Baseline:
        try:
            return Baseline(_parse(workspace.read(path)))
        except OSError as error:
            raise _refusal(path, error.strerror) from None

    return workspace.remember((read_baseline, path), read)


def _parse(source: Source) -> list[BaselineEntry]:
    folder = source.path.parent
    try:
        data = json.loads(source.text.removeprefix(BOM))
        if data[_FORMAT] == _VERSION:
            return [
                BaselineEntry(
                    Identity(
                        absolute(folder / entry["path"]),
                        str(entry["rule"]),
                        str(entry.get("key", "")),
                        tuple(map(str, entry.get("about", ()))),
                    ),
                    math.inf
                    if entry.get("amount") == "unlimited"
                    else float(entry.get("amount", 0)),
                )
                for entry in data["findings"]
            ]
    except json.JSONDecodeError as error:
        raise _refusal(source.path, f"line {error.lineno} is not valid JSON") from None
    except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError):
        pass
    raise _refusal(source.path, "it is not in the form that this version writes")


def _refusal(path: Path, cause: str | None) -> UsageError:
    name = display_path(path)
    remedy = f"Make it with `budgetlint --write-baseline {name}`"
    return UsageError(f"cannot read the baseline {name}: {cause}. {remedy}")


def write_baseline(
    path: Path, entries: Iterable[BaselineEntry], keeps: Callable[[BaselineEntry], bool]
) -> None:
    """Replace its entries, except those that `keeps`: the ones that this run did not judge."""

    def rewritten(old: Source | None) -> str:
        kept = []
        if old and old.text.strip():
            if _FORMAT not in old.text:
                name = display_path(path)
                raise UsageError(
                    f"{name} exists and is no baseline. Delete it, or name another file"
                )
            with suppress(UsageError):  # such as after a merge conflict
                kept = list(filter(keeps, _parse(old)))
        # One line for each, sorted, so that git's diffs and merges stay small.
        lines = sorted(_line(entry, path.parent) for entry in (*kept, *entries))
        listed = ",".join(f"\n    {line}" for line in lines)
        text = f'{{\n  "{_FORMAT}": {_VERSION},\n  "findings": [{listed}\n  ]\n}}\n'
        if len(text) > MAX_BYTES:
            raise UsageError(
                "there are too many findings for a baseline. Ignore the commonest rule"
            )
        return text.replace("\n", old.newline_at(0)) if old else text

    change_file(path, rewritten)


def _line(entry: BaselineEntry, folder: Path) -> str:
    (path, rule, key, about), amount = entry
    fields = {
        "path": Path(os.path.relpath(path, folder)).as_posix(),
        "rule": rule,
        "key": key,
        "about": about,
        "amount": "unlimited" if amount == math.inf else math.ceil(amount),
    }
    return json.dumps({name: value for name, value in fields.items() if value})
