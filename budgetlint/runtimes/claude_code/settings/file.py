"""One of Claude Code's settings files: its values, and its faults against the schema."""

import re
from collections.abc import Iterator
from functools import cached_property

from budgetlint.core import rules
from budgetlint.core.config.config_file import ConfigFile
from budgetlint.core.config.document import Document, Slot
from budgetlint.core.config.layers import Layer, Setting
from budgetlint.core.config.schema import Field, load_schema
from budgetlint.core.config.values import example, has_thousands_dot, shown
from budgetlint.core.findings import Effect, Finding
from budgetlint.core.syntax.json_syntax import JSON
from budgetlint.core.syntax.source import BOM, Source, Span
from budgetlint.core.syntax.tree import MISMATCH, Scalar, dotted, plain_data
from budgetlint.core.wording import quote
from budgetlint.runtimes.claude_code.guards import OTHER_KEYS, fatal_faults, fatal_keys
from budgetlint.runtimes.claude_code.settings import values
from budgetlint.runtimes.claude_code.settings.near_misses import key_findings
from budgetlint.runtimes.claude_code.tools import SETTING, keys_for

SCHEMA = load_schema("claude_settings")
MANAGED = "managed"
"""The scope of an administrator's files."""

_OTHER_KEYS = fatal_keys(OTHER_KEYS, SCHEMA.effects["mistyped"])
_KEY_IGNORED = Effect("Claude Code ignores this key")
_NO_START = Effect("Claude Code does not start", stops=True)

_OUR_NAMES = re.compile(
    "|".join(path[-1] for path, field in SCHEMA.walk() if "x-distinctive" in field.schema)
)


def names_a_budget(source: Source) -> bool:
    """Return whether a text names a setting that bounds context, or cannot be read."""
    return source.is_binary or bool(_OUR_NAMES.search(source.text))


def drops_file(finding: Finding) -> bool:
    return finding.effect is not None and finding.effect.drops_file


class SettingsFile(ConfigFile):
    def __init__(self, source: Source, scope: str = "file") -> None:
        is_whole = source.undecodable_at is None and not source.too_large
        if is_whole and not source.text.removeprefix(BOM).strip():
            source = Source(source.path, "{}\n")
        super().__init__(Document(source, JSON, SCHEMA), scope)

    @cached_property
    def findings(self) -> list[Finding]:
        found = self._faults()
        if self.scope != MANAGED:
            return found
        # An administrator's file is never dropped: a fault costs its key, or the whole start.
        effect = _KEY_IGNORED if self.is_readable else _NO_START
        return [each._replace(effect=effect) if drops_file(each) else each for each in found]

    @cached_property
    def voiding_fault(self) -> Finding | None:
        """The first bad value for which Claude Code ignores the file, although it parses."""
        return next(filter(drops_file, self.findings), None) if self.is_readable else None

    def _faults(self) -> list[Finding]:
        document = self.document
        if document.root is None:
            return document.findings
        own = {
            document.value_span(slot): self._better_findings(slot)
            for slot in self._slots_to_explain()
        }
        found = [each for each in key_findings(document) if each.span not in own]
        found += (each for findings in own.values() for each in findings)
        if self.is_readable:
            found += fatal_faults(document, JSON, _OTHER_KEYS)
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
        written = {name: each for name, each in super().layer.items() if name not in replaced}
        for path, slot in slots.items():
            if "x-holds" in slot.field.schema:  # any JSON value is set, and hides weaker layers
                text = values.variable_text(plain_data(slot.entry.value))
                span = self.document.value_span(slot)
                written[dotted(path)] = Setting(text, self.scope, slot.field, span)
        return {
            name: values.as_read(setting)
            for name, setting in written.items()
            if not self._ignores(setting.field)
        }

    def ignored_variables(self) -> Iterator[Slot]:
        """Yield the variables that Claude Code does not take from a file of this scope."""
        return (slot for slot in self.document.slots.values() if self._ignores(slot.field))

    def _ignores(self, field: Field) -> bool:
        return "x-not-in-project" in field.schema and self.scope in ("project", "local")

    def valid_slots(self) -> Iterator[tuple[str, Slot]]:
        """Yield the dotted name and the slot of each value in `layer`."""
        named = ((dotted(path), slot) for path, slot in self.document.slots.items())
        return ((name, slot) for name, slot in named if name in self.layer)

    def fault_for(self, tool: str) -> Finding | None:
        """Return this file's first fault that makes the tool's limit unclear."""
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

    def _slots_to_explain(self) -> Iterator[Slot]:
        """Yield the values whose findings replace those of the schema."""
        for path, slot in self.document.slots.items():
            if path in ((), ("env",)):
                is_own = slot.value is MISMATCH
            else:
                is_bad_value = self._is_faulty(slot) and isinstance(slot.entry.value, Scalar)
                is_own = "x-holds" in slot.field.schema or (is_bad_value and path[0] != SETTING)
            if is_own:
                yield slot

    def _better_findings(self, slot: Slot) -> Iterator[Finding]:
        node, span = slot.entry.value, self.document.value_span(slot)
        if slot.path in ((), ("env",)):
            # The value is not quoted, since it may hold a secret.
            subject = "`env`" if slot.path else "the file"
            message = f"{subject} must be a mapping of names to values"
            remedy, effect = 'Write it as `{"NAME": "VALUE"}`', slot.field.effect("mistyped")
            yield rules.INVALID_TYPE.at(span, message, remedy, effect=effect)
            return
        if "x-holds" in slot.field.schema:
            yield from self._variable_findings(slot)
            return
        assert isinstance(node, Scalar)
        plain = self._schema_findings[span]
        if meant := values.meant_value(slot.name, slot.field, node.text):
            plain = plain._replace(
                remedy=f"Write `{meant}`", fix=self.document.rewrite(node, meant, is_safe=True)
            )
        yield plain

    @cached_property
    def _schema_findings(self) -> dict[Span, Finding]:
        return {finding.span: finding for finding in self.document.findings}

    def _variable_findings(self, slot: Slot) -> Iterator[Finding]:
        field, node, span = slot.field, slot.entry.value, self.document.value_span(slot)
        text = values.variable_text(plain_data(node))
        if has_thousands_dot(field, text) and values.read_variable(field, text) == float(text):
            return  # `ambiguous-number` reports it, as in every runtime
        if problem := text and not self._ignores(field) and values.variable_problem(field, text):
            meant = values.meant_value(slot.name, field, text)
            is_guess = text.startswith("0.")  # a fraction where a percentage belongs
            fix = (
                None if meant is None else self.document.rewrite(node, meant, is_safe=not is_guess)
            )
            read, effect = self.layer[dotted(slot.path)].value, field.effect("invalid")
            if values.read_variable(field, text) is not None:
                effect = Effect(f"Claude Code uses {shown(read)}")
            rule = rules.INVALID_VALUE if isinstance(slot.value, str) else rules.INVALID_TYPE
            remedy = fix.title if fix else example(field)
            yield rule.at(span, f"{quote(slot.name)} {problem}", remedy, fix, effect=effect)
