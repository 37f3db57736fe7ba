"""A budget over layered files: finding them, stacking their values, `set` and `reset`."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from budgetlint.core.budget import Budget, Change, Selection
from budgetlint.core.config import editing
from budgetlint.core.config.config_file import ConfigFile
from budgetlint.core.config.document import Document
from budgetlint.core.config.layers import (
    Layer,
    Setting,
    defaults,
    full_name,
    split_assignment,
    stack,
)
from budgetlint.core.config.schema import Field
from budgetlint.core.config.values import parse_argument, shown
from budgetlint.core.errors import BudgetError, UsageError
from budgetlint.core.files import change_file
from budgetlint.core.findings import Finding
from budgetlint.core.syntax.source import Source, display_path
from budgetlint.core.syntax.tree import KeyPath, dotted
from budgetlint.core.workspace import Workspace, absolute


class LayerPlace(NamedTuple):
    """Where the runtime looks for a file of settings. The file need not exist."""

    scope: str
    """The origin of its values."""
    path: Path
    ignored_because: str = ""
    """Why the runtime passes over it, such as a folder that is not trusted."""


class LayeredBudget(Budget):
    """A runtime gives it the files, the schema and how values merge.

    With a `source`, that text replaces its own layer, or else goes above the other files.
    """

    schema: Field
    default_scope = "project"

    def __init__(
        self, selection: Selection, workspace: Workspace, source: Source | None = None
    ) -> None:
        self.selection = selection
        self.workspace = workspace
        self.source = source
        self.folder = self.folder_of(source.path) if source else absolute(selection.folder)
        """Where the runtime would be started."""
        self.files: list[ConfigFile] = []
        """Those that apply, the weakest first."""
        self.ignored_files: list[tuple[ConfigFile, str]] = []
        places = {place.path: place for place in self.places()}
        if source:
            places.setdefault(source.path, LayerPlace("file", source.path))
        for path, place in places.items():
            text = source if source and source.path == path else workspace.read_if_present(path)
            if text and place.ignored_because:
                self.ignored_files.append((self.read(text, place.scope), place.ignored_because))
            elif text:
                self.files.append(self.read(text, place.scope))
        self.notes = [
            f"{display_path(file.path)} is ignored: {reason}" for file, reason in self.ignored_files
        ]
        self.command_line: Layer = {}
        for typed, value_text in map(split_assignment, selection.assignments):
            keys, field = self.field_named(typed)
            value = self.parse_value(dotted(keys), field, value_text)
            self.command_line[dotted(keys)] = Setting(value, "command_line", field)
        self.classify_errors()

    @classmethod
    def open(cls, selection: Selection, workspace: Workspace) -> Self:
        """The budget of a folder or, with -a, of a file of settings or of instructions."""
        path = absolute(selection.folder / selection.agent) if selection.agent else None
        if path and path.suffix == ".md" and workspace.is_file(path):
            return cls(selection._replace(folder=path.parent), workspace)
        return cls(selection, workspace, workspace.read(path) if path else None)

    @classmethod
    def of_file(cls, source: Source, workspace: Workspace) -> Self:
        """The budget that this text is a layer of."""
        return cls(Selection(source.path.parent), workspace, source)

    @classmethod
    def of_folder(cls, folder: Path, workspace: Workspace) -> Self:
        """The budget of a session that starts there."""
        return cls(Selection(folder), workspace)

    @abstractmethod
    def folder_of(self, path: Path) -> Path:
        """The folder in which the runtime would be started to read this file."""

    @abstractmethod
    def places(self) -> Iterable[LayerPlace]:
        """Where files may be, the weakest first. Take HOME and variables from the workspace."""

    @abstractmethod
    def read(self, source: Source, scope: str) -> ConfigFile: ...

    def classify_errors(self) -> None:
        """Fill `refusals`, `dropped` and `warnings` by what the runtime does with each fault."""
        self.dropped = [file.findings[0] for file in self.files if not file.is_readable]
        self.warnings = [
            fault for file in self.files if file.is_readable for fault in file.findings
        ]

    def layers(self) -> Sequence[Layer]:
        """The files' values, the weakest first. Override it to add variables or other merging."""
        return [file.layer for file in self.files]

    def in_effect(self, stacked: Layer) -> Layer:
        """The values that really apply. Override it for clamps, and for dependent defaults."""
        return stacked

    @cached_property
    def resolved(self) -> Layer:
        fields = {name: field for name, field in self.schema.leaves.items() if field.is_setting}
        return self.in_effect(stack(defaults(fields), *self.layers(), self.command_line))

    def settings(self, tool: str | None = None) -> Layer:
        return self.resolved

    def unwritten_setting(self, name: str) -> Layer:
        keys = self.schema.keys_of(name)
        field = keys and self.schema.at(*keys)
        return defaults({name: field}) if field else {}

    def ignored_settings(self, name: str) -> list[Setting]:
        return [
            file.layer[name]._replace(note=reason)
            for file, reason in self.ignored_files
            if name in file.layer
        ]

    def field_named(self, typed: str, *, or_block: bool = False) -> tuple[KeyPath, Field]:
        """The field that a user means. Raises UnknownField."""
        name = self.canonical_name(typed)
        keys = self.schema.keys_of(name, or_block=or_block)
        if keys is None:
            known = [dotted(path) for path, field in self.schema.walk() if field.is_setting]
            keys = self.schema.keys_of(full_name(name, known)) or ()
        return keys, self.schema.at(*keys) or self.schema

    def parse_value(self, name: str, field: Field, text: str) -> object:
        """A value typed on the command line, in the form that a file holds."""
        return parse_argument(name, field, text)

    def config_path(self) -> Path:
        if self.source and not self.selection.scope:
            return self.source.path
        scope = self.selection.scope or self.default_scope
        paths = [place.path for place in self.places() if place.scope == scope]
        if not paths:
            raise UsageError(f"there is no {scope} file here. Set HOME, or name a file with -a")
        return self.path_to_edit(scope, paths)

    def path_to_edit(self, scope: str, paths: Sequence[Path]) -> Path:
        """Of a scope's places, the weakest first, the one that `set` changes."""
        return next(filter(self.workspace.is_file, reversed(paths)), paths[-1])

    def set(self, field: str, text: str) -> Change:
        keys, schema = self.field_named(field)
        name = dotted(keys)
        value = self.parse_value(name, schema, text)
        self.edit_file(lambda document: self.with_value(document, keys, value))
        line = f"{name} = {shown(value)} (saved in {display_path(self.config_path())})"
        return Change([line], self.reopened().warnings_after_set(name))

    def reset(self, field: str) -> Change:
        keys, _ = self.field_named(field, or_block=True)
        was_set = self.edit_file(lambda document: self.without_value(document, keys))
        done = "removed from" if was_set else "was not set in"
        return Change([f"{dotted(keys)} {done} {display_path(self.config_path())}"])

    def with_value(self, document: Document, keys: KeyPath, value: object) -> Document:
        """The document with a value set. Override it where the runtime has another form or name."""
        return editing.set_value(document, keys, value)

    def without_value(self, document: Document, keys: KeyPath) -> Document:
        """The document without a field. A shared block, such as `env`, loses only our keys."""
        field = self.schema.at(*keys)
        if field is None or field.is_setting or field.closed:
            return editing.remove_value(document, keys)
        for path in [path for path in document.slots if path and path[:-1] == keys]:
            document = self.without_value(document, path)
        return document

    def edit_file(self, edit: Callable[[Document], Document]) -> bool:
        """Change the file of the chosen scope, and tell whether anything changed."""
        path = self.config_path()

        def edited(source: Source | None) -> str | None:
            file = self.read(source or Source(path, self.new_file_text()), "file")
            if not file.is_readable:
                raise BudgetError(f"{file.document.findings[0]} The file was left as it is.")
            text = edit(file.document).source.text
            return None if text == file.document.source.text else text

        return change_file(path, edited)

    def new_file_text(self) -> str:
        return "{}\n"

    def reopened(self) -> Self:
        """The same budget from the files as they are now, without `--set`."""
        workspace = Workspace()
        source = self.source and workspace.read(self.source.path)
        return type(self)(self.selection._replace(assignments=()), workspace, source)

    def check(self, file: ConfigFile) -> Iterable[Finding]:
        """The runtime's own rules on one of the files: valid values that do not work as meant."""
        return ()

    def warnings_after_set(self, name: str) -> list[str]:
        """Warnings on what keeps the value that was just saved from working."""
        path = self.config_path()
        if reasons := [reason for file, reason in self.ignored_files if file.path == path]:
            return [f"this does nothing yet, since the file is ignored: {reasons[0]}"]
        broken = [str(finding) for finding in (*self.refusals, *self.dropped)]
        winner = self.resolved.get(name)
        saved = next((file for file in self.files if file.path == path), None)
        if winner is None or saved is None or name not in saved.layer:
            return broken
        span = saved.layer[name].span
        if winner.span != span and any(hidden.span == span for hidden in winner.shadows):
            shadow = f"{shown(winner.value)} ({winner.describe_origin()})"
            return [f"this does nothing: it is shadowed by {shadow}", *broken]
        return [*(found.text for found in self.check(saved) if found.span == span), *broken]
