"""One `settings.json`, as Gemini CLI reads it: a value of the wrong type is still used."""

import re
from collections.abc import Callable
from functools import cached_property

from budgetlint.core import rules
from budgetlint.core.config.config_file import ConfigFile
from budgetlint.core.config.document import Document, Slot
from budgetlint.core.config.layers import Layer, Setting
from budgetlint.core.config.mixed_keys import mixed_file_findings
from budgetlint.core.config.schema import Field, load_schema
from budgetlint.core.config.values import shown
from budgetlint.core.findings import Edit, Effect, Finding, Fix
from budgetlint.core.syntax.json_syntax import JSON_WITH_COMMENTS
from budgetlint.core.syntax.source import Source, Span
from budgetlint.core.syntax.tree import (
    COMPUTED,
    MISMATCH,
    UNSET,
    Scalar,
    convert_strictly,
    dotted,
    plain_data,
)
from budgetlint.runtimes.gemini.javascript import WHITESPACE, is_truthy, to_number

SCHEMA = load_schema("gemini_settings")
THRESHOLD, COMPRESSION = "tools.truncateToolOutputThreshold", "model.compressionThreshold"
CAP = 64 * 1024
"""The most bytes of any tool's result. No setting moves it."""

_VARIABLE = re.compile(r"\$(?:(\w++)|\{([^{}]++)\})", re.ASCII)
Lookup = Callable[[str], str | None]


def expand(text: str, variable: Lookup | None) -> str:
    """Replace `$NAME`, `${NAME}` and `${NAME:-default}`. An unset variable stays as written."""

    def replacement(match: re.Match[str]) -> str:
        name, has_default, default = (match[1] or match[2]).partition(":-")
        value = variable(name) if variable and name.isprintable() else None
        if has_default:
            return value or default
        return match[0] if value is None else value

    return _VARIABLE.sub(replacement, text)


class SettingsFile(ConfigFile):
    """One file of settings. Without `variable`, a value that needs a variable counts as unset."""

    def __init__(
        self,
        source: Source,
        scope: str = "file",
        variable: Lookup | None = None,
        schema: Field = SCHEMA,
    ) -> None:
        self._variable = variable
        syntax = JSON_WITH_COMMENTS._replace(convert=self._convert, replaces_bad_bytes=True)
        super().__init__(Document(source, syntax, schema), scope)

    def _convert(self, scalar: Scalar, types: tuple[str, ...]) -> object:
        if isinstance(scalar.value, float) and "number" in types:
            return to_number(scalar.value)
        if not isinstance(scalar.value, str) or not {"number", "boolean"} & set(types):
            return convert_strictly(scalar, types)
        text = expand(scalar.value, self._variable)
        if self._variable is None and _VARIABLE.search(text):
            return COMPUTED
        if "boolean" in types:
            return {"true": True, "false": False}.get(text.lower(), MISMATCH)
        number = to_number(text) if text.strip(WHITESPACE) else None
        return MISMATCH if number is None else number

    @cached_property
    def findings(self) -> list[Finding]:
        found = self.reword_mistyped(mixed_file_findings(self.document), self._with_reading)
        if (source := self.document.source).has_bom:
            fix = Fix("Remove the mark", (Edit(0, 1, ""),), is_safe=True)
            problem = "the file starts with a byte order mark"
            remedy, effect = "Save it as UTF-8 without one", SCHEMA.effect("mistyped")
            found += [
                rules.SYNTAX_ERROR.at(Span(source, 0, 1), problem, remedy, fix, effect=effect)
            ]
        return found

    @cached_property
    def layer(self) -> Layer:
        layer = {}
        for path, slot in self.document.slots.items():
            if slot.field.is_setting and slot.value is not UNSET:
                value, note = self._misread(slot) if slot.value is MISMATCH else (slot.value, "")
                span = self.document.value_span(slot)
                layer[dotted(path)] = Setting(value, self.scope, slot.field, span, note)
        return layer

    def replaced_blocks(self) -> tuple[str, ...]:
        """Prefixes of the names that this file resets, since it has no mapping in their place."""
        blocks = (slot for slot in self.document.slots.values() if slot.field.type == "object")
        return tuple(f"{dotted(slot.path)}." for slot in blocks if not isinstance(slot.value, dict))

    def _misread(self, slot: Slot) -> tuple[object, str]:
        """Return how a value of the wrong type is read, and why. No variable's text is shown."""
        written = plain_data(slot.entry.value)
        value = expand(written, self._variable) if isinstance(written, str) else written
        if value is None:
            return slot.field.default, "null means the default"
        taken = is_truthy(value) if slot.field.type == "boolean" else to_number(value)
        if taken is None:
            return written if isinstance(written, str) else "NaN", "not a number, so no limit"
        return taken, f"a wrong type, taken as {shown(taken)}"

    def _with_reading(self, finding: Finding, slot: Slot) -> Finding:
        if not slot.field.is_setting:
            return finding
        node = slot.entry.value
        if isinstance(node, Scalar) and _VARIABLE.search(node.text):
            finding = finding._replace(remedy="Set the variable, or write `${NAME:-default}`")
        if "valid" in slot.field.effects:
            return finding
        warning = slot.field.effects["mistyped"]
        return finding._replace(effect=Effect(f"{warning.text} ({self._misread(slot)[1]})"))
