"""One `opencode.json`, as OpenCode reads it."""

import re
from collections.abc import Iterator
from functools import cached_property

from budgetlint.core import rules
from budgetlint.core.config.config_file import ConfigFile
from budgetlint.core.config.document import Document, Slot
from budgetlint.core.config.layers import Layer
from budgetlint.core.config.mixed_keys import mixed_file_findings
from budgetlint.core.config.schema import load_schema
from budgetlint.core.findings import Edit, Finding, Fix
from budgetlint.core.syntax.json_syntax import JSONC
from budgetlint.core.syntax.source import Source
from budgetlint.core.syntax.tree import KeyPath, Scalar, dotted
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.opencode.placeholders import PLACEHOLDER, Expansion

SCHEMA = load_schema("opencode_config")
AGENT_SCHEMA = load_schema("opencode_agent")
MAX_LINES, MAX_BYTES = "tool_output.max_lines", "tool_output.max_bytes"

_ABOUT_KEYS = (rules.UNKNOWN_KEY.name, rules.MISPLACED_KEY.name, rules.DUPLICATE_KEY.name)
_NEW_AGENT_FORMS = {
    "model": r"[^/#]+/[^#]+(#[^#]+)?",
    "mode": "subagent|primary|all",
    "color": "#[0-9a-fA-F]{6}",
}
"""An entry of `agents` with any other text under these keys is dropped whole."""


def read_document(source: Source) -> Document:
    """Parse the file as written. A placeholder without quotes is an unknown value."""
    return Document(source, JSONC, SCHEMA)


def stops_opencode(fault: Finding) -> bool:
    """Whether OpenCode refuses to start for this fault, as the schema's `x-effects` say."""
    is_unread = fault.rule in (rules.NOT_UTF8.name, rules.INPUT_TOO_LARGE.name)
    return is_unread or fault.stops_runtime


class SettingsFile(ConfigFile):
    """One config file. `document` is as written, and `as_read` has its placeholders replaced."""

    def __init__(self, source: Source, scope: str, workspace: Workspace) -> None:
        super().__init__(read_document(source), scope)
        if source.undecodable_at:  # OpenCode reads on past a bad byte, though not UTF-16
            source = Source(source.path, source.text)
        self.as_read = self.document if source is self.document.source else read_document(source)
        if not workspace.repository_only and PLACEHOLDER.search(source.text):
            parse = Expansion(source.path.parent, workspace).parse
            self.as_read = Document(source, JSONC._replace(parse=parse), SCHEMA)

    @cached_property
    def findings(self) -> list[Finding]:
        document = self.as_read
        found = mixed_file_findings(self.document)
        if document is not self.document:  # keys are judged as written, since fixes edit that text
            found = [each for each in found if each.rule in _ABOUT_KEYS]
            found += [each for each in document.findings if each.rule not in _ABOUT_KEYS]
        return [*self.reword_mistyped(found, self._reworded), *self._faults_in_agents()]

    def _faults_in_agents(self) -> Iterator[Finding]:
        """The values beside `steps` that stop OpenCode here, as they do in an agent's own file."""
        document = self.as_read
        for path, slot in document.slots.items():
            if len(path) == 2 and path[0] in ("agent", "mode") and isinstance(slot.value, dict):
                agent = Document(document.source, JSONC, AGENT_SCHEMA, root=slot.entry.value)
                steps = (agent.slots.get((key,)) for key in slot.field.properties)
                reported = {agent.value_span(each).start for each in steps if each}
                stopping = (fault for fault in agent.findings if fault.stops_runtime)
                others = (fault for fault in stopping if fault.span.start not in reported)
                yield from (fault._replace(old_amount=0) for fault in others)

    def computed_names(self) -> Iterator[str]:
        """Yield the settings that a placeholder gives, when this user's variables are not used."""
        for path in sorted(self.as_read.computed, key=dotted):
            if (field := SCHEMA.at(*path)) and field.is_setting:
                yield dotted(SCHEMA.main_path(path))
            else:
                yield from (name for name in SCHEMA.leaves if name.startswith(f"{dotted(path)}."))

    def modes(self) -> Layer:
        """The part of `layer` that is written under `mode`."""
        paths = (path for path in self.as_read.slots if path[:1] == ("mode",))
        names = (dotted(SCHEMA.main_path(path)) for path in paths if self.is_read(path))
        return {name: self.layer[name] for name in names if name in self.layer}

    def is_read(self, keys: KeyPath) -> bool:
        if not super().is_read(keys):
            return False
        if len(keys) < 2 or keys[0] != "agents":
            return True
        agent = self.data["agents"].get(keys[1], {})
        return ("agent", keys[1]) not in self.as_read.slots and all(
            re.fullmatch(form, agent[key])
            for key, form in _NEW_AGENT_FORMS.items()
            if isinstance(agent.get(key), str)
        )

    def _reworded(self, finding: Finding, slot: Slot) -> Finding:
        """A finding on a value of the wrong type."""
        node = slot.entry.value
        if finding.rule != rules.INVALID_TYPE.name:
            return finding
        if slot.field.type == "object" and not slot.field.closed and slot.path:
            # What stands in place of a provider may be its API key, so it is not quoted.
            problem = f"{quote(slot.name)} must be an object"
            return finding._replace(span=self.as_read.key_span(slot), problem=problem)
        is_quoted = self.document.source.text.startswith('"', node.start)
        if is_quoted and isinstance(node, Scalar) and PLACEHOLDER.fullmatch(node.text):
            fix = Fix("Remove the quotes", (Edit(node.start, node.end, node.text),))
            remedy = f"{fix.title}: OpenCode replaces the placeholder before it parses the file"
            return finding._replace(remedy=remedy, fix=fix)
        return finding
