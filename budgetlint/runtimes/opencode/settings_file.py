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

_SYNTAX = JSONC._replace(replaces_bad_bytes=True)
_ABOUT_KEYS = (rules.UNKNOWN_KEY.name, rules.MISPLACED_KEY.name, rules.DUPLICATE_KEY.name)
_NEW_AGENT_FORMS = {
    "model": r"[^/#]+/[^#]+(#[^#]+)?",
    "mode": "subagent|primary|all",
    "color": "#[0-9a-fA-F]{6}",
}
"""An entry of `agents` with any other text under these keys is dropped whole."""


class SettingsFile(ConfigFile):
    """One config file. `document` is as written, and `as_read` has its placeholders replaced."""

    def __init__(
        self, source: Source, scope: str = "file", workspace: Workspace | None = None
    ) -> None:
        super().__init__(Document(source, _SYNTAX, SCHEMA), scope)
        if workspace and not workspace.repository_only and PLACEHOLDER.search(source.text):
            parse = Expansion(source.path.parent, workspace).parse
            self.as_read = Document(source, _SYNTAX._replace(parse=parse), SCHEMA)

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
            # A text in place of a provider may be its API key, so it is not quoted.
            problem = f"{quote(slot.name)} must be an object"
            return finding._replace(span=self.as_read.key_span(slot), problem=problem)
        is_quoted = self.document.source.text.startswith('"', node.start)
        if is_quoted and isinstance(node, Scalar) and PLACEHOLDER.fullmatch(node.text):
            fix = Fix("Remove the quotes", (Edit(node.start, node.end, node.text),))
            remedy = f"{fix.title}: OpenCode replaces the placeholder before it parses the file"
            return finding._replace(remedy=remedy, fix=fix)
        return finding
