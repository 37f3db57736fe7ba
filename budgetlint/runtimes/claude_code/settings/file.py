"""One of Claude Code's settings files: its values, and its faults against the schema."""

import re
from collections.abc import Iterator
from functools import cached_property

from budgetlint.core import rules
from budgetlint.core.config.config_file import ConfigFile
from budgetlint.core.config.document import Document, Slot
from budgetlint.core.config.layers import Layer
from budgetlint.core.config.schema import load_schema
from budgetlint.core.config.values import example
from budgetlint.core.findings import Effect, Finding
from budgetlint.core.syntax.json_syntax import JSON
from budgetlint.core.syntax.source import BOM, Source, Span
from budgetlint.core.syntax.tree import MISMATCH, Scalar, dotted
from budgetlint.core.wording import quote
from budgetlint.runtimes.claude_code.settings import values
from budgetlint.runtimes.claude_code.settings.near_misses import key_findings
from budgetlint.runtimes.claude_code.tools import SETTING, keys_for

SCHEMA = load_schema("claude_settings")

_OUR_NAMES = re.compile(
    "|".join(path[-1] for path, field in SCHEMA.walk() if "x-distinctive" in field.schema)
)


def names_a_budget(source: Source) -> bool:
    """Whether a text, which need not parse, mentions a setting of ours or cannot be read."""
    return source.is_binary or bool(_OUR_NAMES.search(source.text))


class SettingsFile(ConfigFile):
    def __init__(self, source: Source, scope: str = "file") -> None:
        is_whole = source.undecodable_at is None and not source.too_large
        if is_whole and not source.text.removeprefix(BOM).strip():
            source = Source(source.path, "{}\n")
        super().__init__(Document(source, JSON, SCHEMA), scope)

    @cached_property
    def findings(self) -> list[Finding]:
        document = self.document
        if document.root is None:
            return document.findings
        own = {document.value_span(slot): self._own_findings(slot) for slot in self._own_slots()}
        found = [each for each in key_findings(document) if each.span not in own]
        found += (each for findings in own.values() for each in findings)
        return sorted(found, key=lambda finding: finding.span.start)

    @cached_property
    def layer(self) -> Layer:
        """The values as Claude Code reads them."""
        slots = self.document.slots
        # Of two spellings of one tool, the last counts.
        replaced = {
            dotted(path)
            for path, slot in slots.items()
            if len(path) == 3 and path[0] == SETTING
            if not slots[path[:2]].entry.start < slot.entry.start < slots[path[:2]].entry.end
        }
        written = super().layer
        return {name: values.as_read(written[name]) for name in written if name not in replaced}

    def valid_slots(self) -> Iterator[tuple[str, Slot]]:
        """The place of each value in `layer`, by its dotted name."""
        named = ((dotted(path), slot) for path, slot in self.document.slots.items())
        return ((name, slot) for name, slot in named if name in self.layer)

    def fault_for(self, tool: str) -> Finding | None:
        """What, in this file, leaves it unclear which limit the tool should have."""
        if not self.is_readable:
            return self.findings[0]
        spans = [
            self.document.value_span(slot)
            for path, slot in self.document.slots.items()
            if path[:1] == (SETTING,) and self._is_faulty(slot)
            if len(path) == 1 or path[1] in keys_for(tool)
        ]
        return next((f for f in self.findings if f.span in spans), None) if spans else None

    def _is_faulty(self, slot: Slot) -> bool:
        return slot.value is MISMATCH or slot.path in self.document.invalid

    def _own_slots(self) -> Iterator[Slot]:
        """The values on which we can say more than the schema does, or must say less."""
        for path, slot in self.document.slots.items():
            if path in ((), ("env",)):
                is_own = slot.value is MISMATCH
            else:
                is_own = "x-holds" in slot.field.schema or self._is_faulty(slot)
                is_own &= path[0] != SETTING and isinstance(slot.entry.value, Scalar)
            if is_own:
                yield slot

    def _own_findings(self, slot: Slot) -> Iterator[Finding]:
        node, span = slot.entry.value, self.document.value_span(slot)
        if slot.path in ((), ("env",)):
            # The value is not quoted, since it may hold a secret.
            subject = "`env`" if slot.path else "the file"
            message = f"{subject} must be a mapping of names to values"
            if not slot.path or names_a_budget(self.document.source):
                yield rules.INVALID_TYPE.at(
                    span,
                    message,
                    'Write it as `{"NAME": "VALUE"}`',
                    effect=slot.field.effect("mistyped"),
                )
            return
        assert isinstance(node, Scalar)
        if "x-holds" in slot.field.schema:
            yield from self._variable_findings(slot, node)
            return
        plain = self._schema_findings[span]
        if meant := values.meant_value(slot.name, slot.field, node.text):
            plain = plain._replace(
                remedy=f"Write `{meant}`", fix=self.document.rewrite(node, meant, is_safe=True)
            )
        yield plain

    @cached_property
    def _schema_findings(self) -> dict[Span, Finding]:
        return {finding.span: finding for finding in self.document.findings}

    def _variable_findings(self, slot: Slot, node: Scalar) -> Iterator[Finding]:
        field, span = slot.field, self.document.value_span(slot)
        problem = values.variable_problem(field, node.text) if node.text.strip() else None
        meant = values.meant_value(slot.name, field, node.text) if problem else node.text
        is_guess = node.text.startswith("0.")  # a fraction where a percentage belongs
        fix = None if meant is None else self.document.rewrite(node, meant, is_safe=not is_guess)
        remedy = fix.title if fix else example(field)
        if slot.value is MISMATCH:
            message = f"{quote(slot.name)} must be text in quotes, not {quote(node.text)}"
            yield rules.INVALID_TYPE.at(span, message, remedy, fix, effect=field.effect("mistyped"))
        elif problem:
            effect = field.effect("invalid")
            if "x-leading-digits" in field.schema and (digits := re.match("[0-9]+", node.text)):
                read = self.layer[dotted(slot.path)].value
                if read:
                    effect = Effect(f"Claude Code reads {digits[0][:19]} and uses {read}")
            yield rules.INVALID_VALUE.at(
                span, f"{quote(slot.name)} {problem}", remedy, fix, effect=effect
            )
