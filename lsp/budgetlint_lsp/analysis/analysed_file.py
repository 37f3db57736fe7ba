"""A file as the editor sees it: its blocks, its budget, and the setting behind each value."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from budgetlint.core import rules
from budgetlint.core.budget import Budget
from budgetlint.core.config.document import Document, Slot
from budgetlint.core.config.layers import Layer, Setting
from budgetlint.core.errors import BudgetError, describe
from budgetlint.core.file_type import FileType, Region
from budgetlint.core.syntax import tree
from budgetlint.core.syntax.cursor import Cursor
from budgetlint.core.syntax.source import Source, Span
from budgetlint.core.syntax.tree import KeyPath, dotted
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.registry import kind_of, kinds

_MOST_BROKEN_LINES = 8


class CursorPlace(NamedTuple):
    document: Document
    slot: Slot
    tool_depth: int | None
    """Which step of the path is a tool's name."""

    @property
    def tool(self) -> str | None:
        return None if self.tool_depth is None else str(self.slot.path[self.tool_depth])

    @property
    def is_tool_entry(self) -> bool:
        return self.tool_depth == len(self.slot.path) - 1

    def holds(self, span: Span | None) -> bool:
        return (
            span is not None
            and span.source.path == self.document.source.path
            and span.start == self.document.value_span(self.slot).start
        )

    def full_names(self) -> Iterator[str]:
        """What a budget may call this place: it leaves out the blocks around itself."""
        return _endings(self.slot.path)

    def is_ours(self) -> bool:
        """Whether it is ours. A block such as `env` is not, if it has only others' keys."""
        field, block = self.slot.field, self.slot.entry.value
        if not isinstance(block, tree.Mapping) or not block.entries or field.closed:
            return bool(field.types or field.description)
        if self.tool or "x-distinctive" in field.schema or not field.types:
            return bool(field.types or field.description)
        inner = (self.document.slots.get((*self.slot.path, each.name)) for each in block.entries)
        return any(self._replace(slot=slot).is_ours() for slot in inner if slot)


class AnalysedFile:
    def __init__(
        self, kind: FileType, source: Source, workspace: Workspace, *, is_draft: bool = False
    ) -> None:
        self.kind = kind
        self.is_draft = is_draft
        """A draft may yet become a file of this kind. Until then no value of it is in effect."""
        self.source = source
        self.workspace = workspace
        self.documents = kind.documents(source)
        self.failure: str | None = None
        """Why a budget could not be resolved."""
        self._budgets: dict[Document, Budget | None] = {}
        self._settings: dict[tuple[Document, str | None], Layer] = {}

    def with_source(self, source: Source) -> "AnalysedFile":
        return AnalysedFile(self.kind, source, self.workspace, is_draft=self.is_draft)

    def without(self, start: int, end: int) -> "AnalysedFile":
        """A copy with spaces in place of a part, so that every offset still holds."""
        return self.with_source(with_spaces(self.source, start, end))

    def without_line(self, offset: int) -> "AnalysedFile":
        return self.without(self.source.line_start(offset), self.source.line_end(offset))

    def closed_at(self, offset: int) -> "AnalysedFile":
        """A copy in which the block that is still open at the offset is closed."""
        if self.document_at(offset):
            return self
        source = self.source
        if self.kind.editor.has_frontmatter:
            source = Source(source.path, source.text[: source.line_end(offset)] + "\n---\n")
        return self.with_source(source)

    def _region_at(self, offset: int) -> Region | None:
        if find := self.kind.editor.region_at:
            return find(self.source, offset)
        around = (each for each in self.documents if each.start <= offset <= each.end)
        return next((Region(each, each.start, each.end) for each in around), None)

    def repaired(self) -> "AnalysedFile":
        """A copy without the lines that do not parse, so that they do not silence the rest."""
        subject = self
        for _ in range(_MOST_BROKEN_LINES):
            faults = [
                finding.span.start
                for document in subject.documents
                if document.root is None
                for finding in document.findings
                if finding.rule == rules.SYNTAX_ERROR.name
            ]
            if not faults:
                break
            subject = subject.without_line(faults[0])
        return subject

    def budget(self, document: Document) -> Budget | None:
        if self.is_draft:
            return None
        if document not in self._budgets:
            try:
                self._budgets[document] = self.kind.budget_of(document, self.workspace)
            except (BudgetError, OSError) as error:
                self._budgets[document] = None
                self.failure = describe(error) if isinstance(error, OSError) else str(error)
        return self._budgets[document]

    def tools(self, document: Document) -> Mapping[str, Span | None]:
        budget = self.budget(document)
        return budget.tools() if budget else {}

    def settings(self, document: Document, tool: str | None) -> Layer:
        if (document, tool) not in self._settings:
            budget = self.budget(document)
            self._settings[document, tool] = budget.settings(tool) if budget else {}
        return self._settings[document, tool]

    def setting_name(self, place: CursorPlace) -> str | None:
        """The budget's name for the field at this place."""
        budget = self.budget(place.document)
        if not budget or place.slot.field.type == "object":
            return None
        settings = self.settings(place.document, place.tool)
        return next((n for n in canonical_names(budget, _names(place)) if n in settings), None)

    def setting(self, place: CursorPlace) -> Setting | None:
        """What is in effect for the field at this place."""
        name = self.setting_name(place)
        return self.settings(place.document, place.tool)[name] if name else None

    def ignored_because(self, place: CursorPlace) -> str | None:
        """Why the runtime passes over the file that holds this value, if it does."""
        budget, name = self.budget(place.document), self.setting_name(place)
        ignored = budget.ignored_settings(name) if budget and name else ()
        return next((each.note for each in ignored if place.holds(each.span)), None)

    def places(self) -> Iterator[CursorPlace]:
        """Every key and item that the schema knows, children before their parents."""
        for document in self.documents:
            holders = [
                path for path, slot in document.slots.items() if "x-keys" in slot.field.schema
            ]
            for path, slot in document.slots.items():
                depths = (len(each) for each in holders if each == path[:-1][: len(each)])
                if path:
                    yield CursorPlace(document, slot, next(depths, None))

    def document_at(self, offset: int) -> Document | None:
        return next((each for each in self.documents if each.start <= offset <= each.end), None)

    def cursor_at(self, offset: int) -> tuple[Document, Cursor] | None:
        """The word at the offset, with its path in a document that need not parse."""
        region, text = self._region_at(offset), self.source.text
        if region is None:
            return None
        typing = region.document.syntax.typing_help()
        if not (cursor := typing.cursor_at(text, region.start, region.end, offset)):
            return None
        if region.under is not None:
            path = cursor.word.path
            if region.under not in path:
                return None
            inner = path[path.index(region.under) + 1 :]
            cursor = cursor._replace(word=cursor.word._replace(path=inner))
        return region.document, cursor

    def place_at(self, offset: int) -> CursorPlace | None:
        for place in self.places():
            document, slot, _ = place
            spans = [document.key_span(slot)]
            if not isinstance(slot.entry.value, tree.Mapping):  # It may hold others' keys.
                spans.append(document.value_span(slot))
            if any(span.start <= offset <= span.end for span in spans):
                return place
        return None


def canonical_names(budget: Budget, guesses: Iterable[str]) -> Iterator[str]:
    """The budget's own spelling of each name, without the names that it refuses."""
    for name in guesses:
        with suppress(BudgetError):
            yield budget.canonical_name(name)


def with_spaces(source: Source, start: int, end: int) -> Source:
    return Source(source.path, source.text[:start] + " " * (end - start) + source.text[end:])


def analyse(source: Source, workspace: Workspace) -> AnalysedFile | None:
    """The file's analysis, or None if it is not ours. One that is excluded still gets help."""
    if kind := kind_of(source, workspace):
        return AnalysedFile(kind, source, workspace)
    draft = next((kind for kind in kinds() if kind.editor.is_draft(source)), None)
    return AnalysedFile(draft, source, workspace, is_draft=True) if draft else None


def _names(place: CursorPlace) -> Iterator[str]:
    """The names that a budget may have for this place, with and without its tool."""
    yield from place.full_names()
    if depth := place.tool_depth:
        yield from _endings((*place.slot.path[: depth - 1], *place.slot.path[depth + 1 :]))


def _endings(path: KeyPath) -> Iterator[str]:
    if all(isinstance(step, str) for step in path):
        yield from (dotted(path[start:]) for start in range(len(path)))
