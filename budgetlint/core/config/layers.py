"""Settings in layers. A value keeps its origin and the values that it shadows."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from budgetlint.core.config.document import Document
from budgetlint.core.config.schema import Field
from budgetlint.core.config.spelling import did_you_mean
from budgetlint.core.errors import UnknownField, UsageError
from budgetlint.core.findings import Related
from budgetlint.core.syntax.source import Span, display_path
from budgetlint.core.syntax.tree import KeyPath
from budgetlint.core.wording import listing, quote


class Setting(NamedTuple):
    """A field's value, with where it came from and what it hides."""

    value: Any
    origin: str
    """`default`, `command_line`, or the runtime's name for a layer."""
    field: Field
    span: Span | None = None
    note: str = ""
    """Why the value in effect is not the one written, such as `clamped from 500000`."""
    shadows: "tuple[Setting, ...]" = ()
    """The values that it hides, the strongest first."""

    @property
    def path(self) -> str | None:
        return display_path(self.span.source.path) if self.span else None

    @property
    def line(self) -> int | None:
        return self.span.line if self.span else None

    def describe_origin(self) -> str:
        """For a message: `default`, or `frontmatter, agent.md:8`."""
        return f"{self.origin}, {self.span}" if self.span else self.origin

    def related(self, label: str) -> list[Related]:
        return [Related(self.span, label)] if self.span else []


Layer = dict[str, Setting]
"""Settings by dotted name."""


def defaults(fields: Mapping[str, Field]) -> Layer:
    return {name: Setting(field.default, "default", field) for name, field in fields.items()}


def document_layer(
    document: Document, names: Iterable[str], origin: str, under: KeyPath = ()
) -> Layer:
    """Those of the named fields that a document sets, below the path `under`."""
    return {
        name: Setting(slot.value, origin, slot.field, document.value_span(slot))
        for name in names
        if (slot := document.get(*under, *name.split(".")))
    }


def split_assignment(assignment: str) -> tuple[str, str]:
    typed, equals, text = assignment.partition("=")
    if not equals:
        raise UsageError(f"--set takes FIELD=VALUE, not {quote(assignment)}")
    return typed, text


def stack(lowest: Layer, *layers: Layer) -> Layer:
    """Merge layers field by field. A later one wins, and records what it shadows."""
    resolved = dict(lowest)
    for layer in layers:
        for name, setting in layer.items():
            if below := resolved.get(name):
                hidden = Setting(*below[:-1]) if below.shadows else below
                setting = Setting(*setting[:-1], (hidden, *below.shadows))
            resolved[name] = setting
    return resolved


def full_name(typed: str, names: Iterable[str], help_text: str | None = None) -> str:
    """The field that a user means. Its block may be left out: the first that has it counts."""
    known = list(names)
    if typed in known:
        return typed
    if short := next((name for name in known if name.split(".", 1)[-1] == typed), None):
        return short
    last_parts = {name.rpartition(".")[2] for name in known}
    remedy = did_you_mean(typed, known)
    if not (remedy or (help_text and "." in typed)):
        remedy = did_you_mean(typed, sorted(last_parts))
    remedy = remedy or help_text or f"Choose {listing(known)}"
    raise UnknownField(f"unknown field: {quote(typed)}. {remedy}")
