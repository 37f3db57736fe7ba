"""What may be typed at the cursor, from the schema."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from budgetlint.core.config.document import Document
from budgetlint.core.config.schema import Field
from budgetlint.core.config.values import shown
from budgetlint.core.findings import Edit
from budgetlint.core.syntax.cursor import Cursor
from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.registry import kind_of, kinds
from budgetlint_lsp.analysis import snippets
from budgetlint_lsp.analysis.analysed_file import AnalysedFile, analyse, with_spaces
from budgetlint_lsp.analysis.describing import describe_choice, describe_field

_REST_OF_WORD = re.compile(r"[\w.-]*")
_WORD = re.compile(r"""["']{2}|["']?[\w-]++["']?|["']""")
_ONE_WORD = re.compile(r"\ufeff?[\w-]*+\s*")
_EMPTY_BLOCKS: dict[str | None, object] = {"object": {}, "array": []}

Role = Literal["key", "value", "number", "snippet"]


class Suggestion(NamedTuple):
    label: str
    role: Role
    edit: Edit
    """Its text is in snippet syntax. Later lines are indented from the first one's text."""
    matches: str
    """The text that the typed word is compared with."""
    documentation: str = ""
    other_edit: Edit | None = None
    """A comma that the member before needs."""


def suggestions(
    source: Source, workspace: Workspace, offset: int, trigger: str | None = None
) -> list[Suggestion]:
    """The completions at an offset. A list that a `trigger` opens takes Enter, so it holds less."""
    if trigger == " " and not source.text[:offset].rstrip(" ").endswith((":", "=", ",", "-")):
        return []
    found = _all_suggestions(source, workspace, offset)
    if trigger == " ":
        return [each for each in found if each.role == "value"]
    return [each for each in found if not trigger or each.role != "number"]


def _all_suggestions(source: Source, workspace: Workspace, offset: int) -> list[Suggestion]:
    start, end = source.line_start(offset), source.line_end(offset)
    if start == source.line_starts[0] and (templates := _templates(source, workspace)):
        dashes = "---" if source.text.startswith("-", start) else ""
        return [
            Suggestion(label, "snippet", Edit(start, end, snippet), dashes or label)
            for label, snippet in templates.items()
        ]
    subject = analyse(source, workspace)
    # The half-typed word may be all that keeps the file from being recognised.
    if subject is None and (without := analyse(_without_word(source, offset), workspace)):
        subject = without.with_source(source)
    if subject is None or source.text.startswith("---", start):
        return []
    subject = subject.closed_at(offset)
    found = subject.cursor_at(offset)
    return list(_Completer(subject, *found, offset).all()) if found else []


def _without_word(source: Source, offset: int) -> Source:
    words = _WORD.finditer(source.text, source.line_start(offset), source.line_end(offset))
    word = next((each for each in words if each.start() <= offset <= each.end()), None)
    start, end = word.span() if word else (offset, offset)
    # JSON allows no spare comma.
    if (before := source.text[:start].rstrip()).endswith(","):
        start = len(before) - 1
    elif (after := source.text[end:].lstrip()).startswith(","):
        end = len(source.text) - len(after) + 1
    return with_spaces(source, start, end)


def _templates(source: Source, workspace: Workspace) -> dict[str, str]:
    """Whole-file snippets, for a file that holds no more than the word being typed."""
    if not _ONE_WORD.fullmatch(source.text):
        return {}
    known = kind_of(source, workspace)  # such as CLAUDE.md, which is no place for an agent
    offered = (kind.editor.templates(source, workspace) for kind in ([known] if known else kinds()))
    return {label: text for templates in offered for label, text in templates.items()}


class _Completer:
    def __init__(
        self, subject: AnalysedFile, document: Document, cursor: Cursor, offset: int
    ) -> None:
        self.subject, self.document, self.offset = subject, document, offset
        self.cursor, self.word, self.taken = cursor, cursor.word, cursor.taken
        self.typing = document.syntax.typing_help()
        self.text = subject.source.text
        self.start, self.end = self.word.start, self.word.end
        written = self.text[self.start : self.end]
        self.is_blank = not written.strip("\"'")
        self.quote = written[0] if written.startswith(('"', "'")) else ""
        if not (self.quote and written[1:].endswith(self.quote)):
            self.end = self._end_of_name()

    def all(self) -> Iterator[Suggestion]:
        field = self.document.schema.at(*self.word.path)
        if field is None:
            return
        if not self.word.is_key:
            yield from self._values(field)
        elif field.type == "object":
            yield from self._keys(field)
        elif self.word.path and isinstance(self.word.path[-1], int):
            yield from self._values(field)

    def _keys(self, parent: Field) -> Iterator[Suggestion]:
        names = list(parent.properties)
        if "x-keys" in parent.schema and not names:
            names = self._tools
        taken = {parent.canonical_name(name) for name in self.taken}
        is_assigned = self.typing.is_assigned(self.text, self.end)
        for name in names:
            field = parent.child(name)
            if name in taken or field is None:
                continue
            key = self.document.syntax.key(name, self.quote)
            value = snippets.first_value(_first_value(field), self.document.syntax)
            ending = self.typing.after_key(self.word, value, holds_keys=field.type == "object")
            if ending is None:
                continue
            documentation = "\n\n".join(describe_field(field))
            matches = key if self.quote else name
            snippet = snippets.escaped(key) + ("" if is_assigned else ending)
            yield self._suggestion(name, "key", snippet, matches, documentation)
            if not is_assigned and (block := self._block(key, field)):
                yield self._suggestion(f"{name} block", "snippet", block, matches, documentation)

    @cached_property
    def _tools(self) -> list[str]:
        # In brackets, the tools may be declared on this very line.
        return self._tools_in(self.subject.without_line(self.offset)) or self._tools_in(
            self.subject.without(self.start, self.end)
        )

    def _tools_in(self, subject: AnalysedFile) -> list[str]:
        # The line that was taken out may be what made the file one of its kind.
        whole = AnalysedFile(subject.kind, subject.source, subject.workspace).repaired()
        document = whole.document_at(self.offset)
        return list(whole.tools(document)) if document else []

    def _suggestion(
        self, label: str, role: Role, snippet: str, matches: str, documentation: str
    ) -> Suggestion:
        """The suggestion of a snippet, with the commas, spaces and indentation that it needs."""
        dashes = self.text[self.subject.source.line_start(self.start) : self.start].lstrip()
        snippet = snippet.replace("\n", "\n" + " " * (len(dashes) + dashes.endswith("-")))
        if self.text.endswith((":", "-"), 0, self.start):
            snippet = " " + snippet
        if self.cursor.needs_comma_after:
            snippet += ","
        if self.text.startswith("#", self.end):
            snippet += " "
        comma, other_edit = self.cursor.comma_before, None
        if comma == self.start:  # Two edits may not touch.
            snippet = ", " + snippet
        elif comma is not None:
            other_edit = Edit(comma, comma, ",")
        edit = Edit(self.start, self.end, snippet)
        return Suggestion(label, role, edit, matches, documentation, other_edit)

    def _block(self, key: str, field: Field) -> str | None:
        example = snippets.example_of(field, lambda: self._tools)
        return snippets.block(key, example, self.document.syntax, self.word)

    def _values(self, field: Field) -> Iterator[Suggestion]:
        if field.type == "string" and field.schema.get("x-comma-separated"):
            yield from self._names_between_commas(field)
            return
        for value in _likely_values(field):
            if shown(value) in self.taken:
                continue
            literal = self.document.syntax.literal(value, self.quote)
            label = value if isinstance(value, str) else literal
            is_number = label[:1].isdigit() and not field.choices
            if is_number and not self.is_blank:
                continue  # Enter would turn a typed 200 into 2000.
            note = describe_choice(field, value) + (
                " The default." if value == field.default else ""
            )
            role: Role = "number" if is_number else "value"
            matches = literal if self.quote else label
            yield self._suggestion(label, role, snippets.escaped(literal), matches, note.strip())

    def _names_between_commas(self, field: Field) -> Iterator[Suggestion]:
        before = self.text[self.start : self.offset]
        start = self.offset - len(re.split(r"[\s,\"']", before)[-1])
        others = self.text[self.start : start] + self.text[self._end_of_name() : self.word.end]
        taken = re.split(r"[\s,\"']", others)
        space = " " if self.text.endswith((":", ","), 0, start) else ""
        for name in field.schema.get("x-suggestions", []):
            if name not in taken:
                edit = Edit(start, self._end_of_name(), space + snippets.escaped(name))
                yield Suggestion(name, "value", edit, name)

    def _end_of_name(self) -> int:
        rest = _REST_OF_WORD.match(self.text, self.offset)
        return rest.end() if rest else self.offset


def _first_value(field: Field) -> object:
    """What a new key holds until the user types: its default, which changes nothing, if any."""
    if field.type in _EMPTY_BLOCKS:
        return _EMPTY_BLOCKS[field.type]
    samples = [field.default, *field.schema.get("examples", []), *_likely_values(field), ""]
    return next(sample for sample in samples if sample is not None)


def _likely_values(field: Field) -> list[object]:
    if field.type == "boolean":
        return [True, False]
    if listed := field.choices or field.schema.get("x-suggestions"):
        return list(listed)
    if field.type in ("integer", "number") or field.unit or "x-holds" in field.schema:
        samples = [field.default, *field.schema.get("examples", [])]
        return list(dict.fromkeys(sample for sample in samples if sample is not None))
    return []
