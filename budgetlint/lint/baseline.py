"""A baseline: the findings that a project has accepted, and how they are recognised later."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import NamedTuple

from budgetlint.core.config.document import Document
from budgetlint.core.file_type import FileType
from budgetlint.core.findings import Finding
from budgetlint.core.syntax.source import Source, display_path
from budgetlint.core.syntax.tree import Collection, Node
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace
from budgetlint.lint.options import STARTUP_CEILING, SUBAGENT_CEILING
from budgetlint.lint.secrets import masked_text

VERSION = 2
_LONGEST_TEXT = 60
_RULES_OF_VERSION_1 = """
    ambiguous-number bash-refuses-all blank-item byte-cap-too-small byte-order-mark clamped-value
    dotted-tool-name duplicate-hook duplicate-key duplicate-name eager-prompt-too-long
    endless-compaction file-only-conflict hook-not-installed inherited-unit inline-large-cap
    input-too-large invalid-type invalid-value memory-false misplaced-key missing-file
    missing-frontmatter missing-key model-unused moot-limit name-mismatch no-effect not-utf8
    over-policy preview-exceeds-cap preview-exceeds-threshold shadowed-override spill-fills-memory
    stray-delimiter syntax-error text-cut truncated-text unknown-key unknown-placeholder
    unknown-tool unquoted-with-crlf unused-suppression zero-ignored zero-not-off
"""


class BaselineEntry(NamedTuple):
    """One accepted finding. It holds no line number and no message, since those may change."""

    path: Path
    """The file, or the project's root if `is_project`."""
    rule: str
    key: str
    """The dotted keys above the place."""
    about: tuple[str, ...]
    """The finding's `subject` or else the text at its place, and then its `identity`."""
    amount: float = 0
    """How far over a ceiling it was. A larger amount is a new finding."""
    is_project: bool = False

    @property
    def text(self) -> str:
        return self.about[0] if self.about else ""

    def is_about(self, found: "BaselineEntry") -> bool:
        """Version 1 stored more names than findings have now, and masked other characters."""
        pairs = zip(self.text, found.text, strict=True)
        if self.text != found.text and not all(a == b or "*" in (a, b) for a, b in pairs):
            return False
        return not self.about or set(found.about[1:]) <= set(self.about)

    def __str__(self) -> str:
        if self.is_project:
            return f"{self.rule} ({', '.join(self.about)}) in the project {display_path(self.path)}"
        place = f" at {quote(self.key)}" if self.key else ""
        return f"{self.rule} in {display_path(self.path)}{place}"


class Match(NamedTuple):
    """A finding that a baseline knows."""

    recorded: BaselineEntry | None
    """None if the finding is accepted only because the baseline is older than its check."""
    renewed: BaselineEntry
    """The entry to keep: with today's path, and with today's amount unless that has grown."""
    has_grown: bool = False

    @classmethod
    def of(cls, recorded: BaselineEntry, found: BaselineEntry) -> "Match":
        renewed = found._replace(amount=min(recorded.amount, found.amount))
        return cls(recorded, renewed, recorded.amount < found.amount)


class Baseline:
    def __init__(self, entries: Iterable[BaselineEntry], version: int = VERSION) -> None:
        self.entries = list(entries)
        self.version = version
        self._by_path: dict[Path, list[BaselineEntry]] = defaultdict(list)
        for entry in self.entries:
            self._by_path[entry.path].append(entry)

    def matches(self, findings: Sequence[Finding], maker: "EntryMaker") -> list[Match | None]:
        """For each of one file's findings, the entry that records it. An entry records only one."""
        found = list(map(maker.entry_for, findings))
        paths = dict.fromkeys(entry.path for entry in found)
        matches = _paired([each for path in paths for each in self._by_path.get(path, ())], found)
        if self.version == VERSION:
            return matches
        return [
            match
            if match and match.recorded and match.recorded.is_project
            else self._match_in_version_1(finding, maker, match)
            for finding, match in zip(findings, matches, strict=True)
        ]

    def _match_in_version_1(
        self, finding: Finding, maker: "EntryMaker", match: Match | None
    ) -> Match | None:
        """Accept what the release that wrote the baseline did not report, or counted lower."""
        found, key = maker.entry_for(finding), maker.key_of(finding)
        if finding.old_amount is None:
            is_newer = found.is_project or found.rule not in _RULES_OF_VERSION_1.split()
            return match or (Match(None, found) if is_newer else None)
        # That release recorded a whole project's finding under the file that showed it.
        entries = [
            entry
            for entry in (self.entries if found.is_project else self._by_path.get(found.path, ()))
            if (entry.rule, entry.about) == (finding.rule, (finding.subject,))
            if entry.path.is_relative_to(found.path) and entry.key == key
        ]
        entries.sort(key=attrgetter("amount"))
        if enough := [entry for entry in entries if entry.amount >= finding.old_amount]:
            shown_here = (entry for entry in enough if entry.path == finding.span.source.path)
            return Match(next(shown_here, enough[0]), found)
        if finding.old_amount and entries:
            return Match.of(entries[-1], found)._replace(has_grown=True)
        return None if finding.old_amount else Match(None, found)

    def matches_after_moves(
        self, found: Sequence[BaselineEntry], workspace: Workspace
    ) -> list[Match | None]:
        """Match the findings of files that have no entries with the entries of files that are gone.

        Each file that is gone serves one other file, so a copy is still new.
        """
        new: dict[Path, list[BaselineEntry]] = defaultdict(list)
        for entry in found:
            if entry.path not in self._by_path:
                new[entry.path].append(entry)
        recorded = self._by_path.items() if new else ()
        gone = {path: entries for path, entries in recorded if not workspace.exists(path)}
        matches = {
            path: iter(_paired(gone[old], new[path])) for path, old in _moves(gone, new).items()
        }
        return [next(matches[each.path]) if each.path in matches else None for each in found]


def _paired(entries: Sequence[BaselineEntry], found: Sequence[BaselineEntry]) -> list[Match | None]:
    def same_place(entry: BaselineEntry) -> Hashable:
        return entry.rule, entry.key, len(entry.text)

    def same_ceiling(entry: BaselineEntry) -> Hashable:
        """A lower limit may be written under another key than the one that it replaces."""
        return (entry.rule, entry.text) if entry.amount else same_place(entry)

    matches: list[Match | None] = [None] * len(found)
    unused = sorted(entries, key=attrgetter("amount"))
    for group_of, may_grow in ((same_place, False), (same_ceiling, False), (same_place, True)):
        groups = defaultdict(list)
        for entry in unused:
            groups[group_of(entry)].append(entry)
        for number, each in enumerate(found):
            group = [] if matches[number] else groups[group_of(each)]
            first = bisect_left(group, each.amount, key=attrgetter("amount"))
            for at in reversed(range(len(group))) if may_grow else range(first, len(group)):
                if group[at].is_about(each):
                    matches[number] = Match.of(group.pop(at), each)
                    break
        unused = [entry for group in groups.values() for entry in group]
        unused.sort(key=attrgetter("amount"))
    return matches


def _moves(
    gone: dict[Path, list[BaselineEntry]], new: dict[Path, list[BaselineEntry]]
) -> dict[Path, Path]:
    """Return the former path of each file that has moved, judged by its findings and its name."""

    def clues(path: Path, entries: list[BaselineEntry]) -> list[list[Hashable]]:
        """What a moved file has in common with its former self, the surest first."""
        each = sorted((entry.rule, entry.key, entry.text) for entry in entries)
        return [[(path.name, *each)], [tuple(each)], [(path.name, one) for one in each], [*each]]

    gone_clues = {path: clues(path, entries) for path, entries in gone.items()}
    new_clues = {path: clues(path, entries) for path, entries in new.items()}
    moves: dict[Path, Path] = {}
    for level in range(4):
        candidates = defaultdict(list)
        for path, levels in gone_clues.items():
            for clue in levels[level]:
                candidates[clue].append(path)
        for path, levels in new_clues.items():
            for clue in levels[level]:
                while candidates[clue] and path not in moves:
                    if gone_clues.pop(old := candidates[clue].pop(), None):
                        moves[path] = old
    return moves


class EntryMaker:
    """Makes the entry that would record a finding."""

    def __init__(self, kind_of: Callable[[Source], FileType | None]) -> None:
        self._kind_of = kind_of
        self._files: dict[Source, _IndexedFile] = {}

    def entry_for(self, finding: Finding) -> BaselineEntry:
        rule, amount = finding.rule, finding.amount or 0
        if finding.project:
            about: tuple[str, ...] = (finding.subject, *finding.identity)
            return BaselineEntry(finding.project, rule, "", about, amount, is_project=True)
        text = finding.subject or self._file_of(finding).text_at(finding)
        about = (text, *finding.identity) if text or finding.identity else ()
        return BaselineEntry(finding.span.source.path, rule, self.key_of(finding), about, amount)

    def key_of(self, finding: Finding) -> str:
        if finding.subject in (STARTUP_CEILING, SUBAGENT_CEILING):
            return ""  # it is about the whole file
        return self._file_of(finding).key_at(finding.span.start)

    def _file_of(self, finding: Finding) -> "_IndexedFile":
        source = finding.span.source
        if source not in self._files:
            self._files[source] = _IndexedFile(source, self._kind_of(source))
        return self._files[source]


class _IndexedFile:
    def __init__(self, source: Source, kind: FileType | None) -> None:
        self._masked = masked_text(source, kind)
        self._documents = sorted(kind.documents(source) if kind else (), key=attrgetter("start"))
        self._keys = sorted(key for each in self._documents for key in _key_starts(each.root, ""))

    def key_at(self, offset: int) -> str:
        document, at = (
            self._document_at(offset),
            bisect_right(self._keys, offset, key=itemgetter(0)),
        )
        return self._keys[at - 1][1] if at and document and document.root else ""

    def text_at(self, finding: Finding) -> str:
        source, start, end = finding.span
        if (document := self._document_at(start)) is None:
            return ""  # prose may change, and the finding stays the same one
        if document.root is None:
            start, end = source.line_start(start), source.line_end(start)
        return " ".join(self._masked[start:end].split()).strip("\"'")[:_LONGEST_TEXT]

    def _document_at(self, offset: int) -> Document | None:
        at = bisect_right(self._documents, offset, key=attrgetter("start"))
        return self._documents[at - 1] if at and offset <= self._documents[at - 1].end else None


def _key_starts(node: Node | None, above: str) -> Iterator[tuple[int, str]]:
    """Each entry's offset with its dotted keys. A list's items add none, so that they may move."""
    for entry in node.entries if isinstance(node, Collection) else ():
        key = ".".join(filter(None, (above, entry.name)))
        yield (entry.key.start if entry.key else entry.start), key
        if not entry.value.is_aliased or entry.value_start == entry.value.start:
            yield from _key_starts(entry.value, key)
