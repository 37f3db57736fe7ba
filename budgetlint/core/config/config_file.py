"""One file among a runtime's layers of settings."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from budgetlint.core.config.document import Document, Slot
from budgetlint.core.config.layers import Layer, Setting
from budgetlint.core.config.mixed_keys import mixed_file_findings
from budgetlint.core.findings import Finding
from budgetlint.core.syntax.tree import MISMATCH, KeyPath, Mapping, dotted, plain_data


class ConfigFile:
    """A file's valid values and its faults.

    Subclass it where a runtime reads a value its own way.
    """

    def __init__(self, document: Document, scope: str = "file") -> None:
        self.document = document
        self.as_read = document
        """The document after the runtime has replaced its placeholders."""
        self.path = document.source.path
        self.scope = scope
        self.ignored_because = ""
        """Why the runtime skips this file, if it does."""
        self.is_readable = isinstance(document.root, Mapping)

    @cached_property
    def data(self) -> dict[str, Any]:
        """The whole file's data, other tools' settings included. It may hold secrets."""
        data = plain_data(self.as_read.root)
        return data if isinstance(data, dict) else {}

    @cached_property
    def findings(self) -> list[Finding]:
        """The faults against the schema. Keys that are not about budgets are left alone."""
        return mixed_file_findings(self.document)

    @cached_property
    def layer(self) -> Layer:
        """Each valid value, by its main name. A list is one value."""
        layer = {}
        for main in self.as_read.spellings:
            if (slot := self.slot_in_use(main)) and slot.field.is_setting:
                span = self.as_read.value_span(slot)
                layer[dotted(main)] = Setting(slot.value, self.scope, slot.field, span)
        return layer

    def slot_in_use(self, main: KeyPath) -> Slot | None:
        """Return the place from which the runtime takes a value that may have aliases."""
        paths = filter(self.is_read, self.as_read.spellings.get(main, ()))
        return next((self.as_read.slots[path] for path in paths), None)

    def is_read(self, path: KeyPath) -> bool:
        """Whether the runtime uses the value at this path."""
        is_valid = self.as_read.get(*path) is not None and path not in self.as_read.invalid
        return is_valid and all(isinstance(step, str) for step in path)

    def computed_names(self) -> Iterable[str]:
        """Yield the settings whose values are known only when the runtime runs."""
        schema = self.as_read.schema
        for path in sorted(self.as_read.computed, key=dotted):
            if (field := schema.at(*path)) and field.is_setting:
                yield dotted(schema.main_path(path))
            else:
                yield from (name for name in schema.leaves if name.startswith(f"{dotted(path)}."))

    def stray_keys(self) -> list[KeyPath]:
        """Return the unknown keys in blocks for which the schema lists every key."""
        unknown = self.document.unknown_keys
        return [(*key.parent, key.entry.name) for key in unknown if key.field.closed]

    def reword_mistyped(
        self, findings: list[Finding], reword: Callable[[Finding, Slot], Finding]
    ) -> list[Finding]:
        """The findings, with those on a value of the wrong type passed through `reword`."""
        slots = (slot for slot in self.as_read.slots.values() if slot.value is MISMATCH)
        at = {self.as_read.value_span(slot).start: slot for slot in slots}
        return [
            reword(each, slot) if (slot := at.get(each.span.start)) else each for each in findings
        ]


def written_in(files: Iterable[ConfigFile], *keys: str) -> list[Any]:
    """Return the value at these keys in each file that has one and is not ignored."""
    values: list[Any] = [file.data for file in files if not file.ignored_because]
    for key in keys:
        values = [each.get(key) for each in values if isinstance(each, dict)]
    return [each for each in values if each is not None]
