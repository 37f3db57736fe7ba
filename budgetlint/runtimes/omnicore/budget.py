"""One `agent_config`, as the `budget` commands see it."""

import math
import os
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from budgetlint.core import rules
from budgetlint.core.budget import Budget, Change, OutputCap, OutputLimits, Overflow, Selection
from budgetlint.core.config import editing
from budgetlint.core.config.document import Document
from budgetlint.core.config.layers import Layer, Setting
from budgetlint.core.config.unknown_keys import schema_findings
from budgetlint.core.config.values import shown
from budgetlint.core.discovery import Discovery
from budgetlint.core.errors import BudgetError, UsageError
from budgetlint.core.files import change_file
from budgetlint.core.findings import Finding
from budgetlint.core.output.tokens import BYTES_PER_TOKEN
from budgetlint.core.syntax.python_syntax import computed_keys
from budgetlint.core.syntax.source import Source, Span, relative_path
from budgetlint.core.syntax.tree import KeyPath, Mapping, Scalar
from budgetlint.core.walk import walk
from budgetlint.core.wording import listing
from budgetlint.core.workspace import Workspace, absolute
from budgetlint.runtimes.omnicore.arguments import assigned, field_name, parse_value, with_block
from budgetlint.runtimes.omnicore.documents import BLOCKS, SCHEMA, TITLE
from budgetlint.runtimes.omnicore.file_types import FILE_TYPES
from budgetlint.runtimes.omnicore.recognition import agent_configs
from budgetlint.runtimes.omnicore.rules import check
from budgetlint.runtimes.omnicore.settings import FIELDS, is_computed, resolve, values_of
from budgetlint.runtimes.omnicore.tokens import TokenCounter, token_counter
from budgetlint.runtimes.omnicore.tools import BY_CLAUDE_CODE_NAME

if TYPE_CHECKING:
    from budgetlint.core.output.shaping import Shaper
    from budgetlint.core.output.store import Store

_DAY = 24 * 3600
_RETENTION = "tool_offload.retention_days"
_ENABLED = "tool_offload.enabled"
_BYTES_PER_UNIT = {
    "tool_offload.threshold_bytes": 1,
    "tool_offload.threshold_tokens": BYTES_PER_TOKEN,
    "tool_offload.max_preview_tokens": BYTES_PER_TOKEN,
}


class OmnicoreBudget(Budget):
    runtime = "omnicore"

    def __init__(self, document: Document | None, selection: Selection | None = None) -> None:
        self._document = document
        self._selection = selection or Selection(Path.cwd())
        self._command_line: Layer = {}
        for assignment in self._selection.assignments:
            self._command_line |= assigned(assignment)
        self._settings = resolve(document, self._command_line)
        if document is None:
            self.notes = ["no `agent_config` was found, so these are OmniCoreAgent's defaults"]
            return
        findings, tolerated = schema_findings([document]), _tolerated(document)
        self.warnings = [finding for finding in findings if tolerated(finding)]
        self.refusals = [finding for finding in findings if not tolerated(finding)]
        if computed := list(self.computed_settings()):
            which = "any field" if len(computed) > 8 else listing(computed, "and")
            self.notes = [
                f"{_place(document)}: code that is never run may change {which}, "
                "so give its value with `--set FIELD=VALUE`"
            ]
        elif document.title != TITLE and not any(s.span for s in self._settings.values()):
            name = relative_path(document.source.path)
            self.notes = [f"{name} sets none of OmniCoreAgent's fields, so these are its defaults"]

    @cached_property
    def counter(self) -> TokenCounter:
        return token_counter(self._selection.flags.get("tokens"))

    def settings(self, tool: str | None = None) -> Layer:
        return self._settings

    def computed_settings(self) -> dict[str, Path]:
        return {name: self.config_path() for name in FIELDS if self._is_computed(name)}

    def canonical_name(self, field: str, tool: str | None = None) -> str:
        return with_block(field)

    def show(self, setting: Setting) -> str:
        return "null (no limit)" if setting.value is None else shown(setting.value)

    def tool_name(self, native: str) -> str:
        return BY_CLAUDE_CODE_NAME.get(native, native)

    def mcp_tool_name(self, server: str, tool: str) -> str:
        return tool

    def config_path(self) -> Path:
        return self._required_document().source.path

    def set(self, field: str, text: str) -> Change:
        name = field_name(field)
        value = parse_value(name, text)
        edited = self._edit(name, lambda old, keys: editing.set_value(_filled(old), keys, value))
        return self._change(f"Set {name} = {shown(value)} in", edited, name)

    def reset(self, field: str) -> Change:
        name = field if field in BLOCKS else field_name(field)
        edited = self._edit(name, editing.remove_value)
        if edited.source.text == self._required_document().source.text:
            return self._change(f"{name} was not set in", edited, name)
        if _deciding_code(edited, name):
            return self._change(f"Removed {name} from", edited, name)
        return self._change(f"Reset {name} to its default in", edited, name)

    def shaper(self, tool: str | None) -> "Shaper":
        from budgetlint.runtimes.omnicore.output.offload import Offloader

        values = values_of(self._settings)
        return Offloader(tool or "unknown_tool", values, self.counter, self.stores()[0])

    def output_limits(self, tool: str | None) -> OutputLimits:
        from budgetlint.runtimes.omnicore.output.offload import inline_room

        return inline_room(values_of(self._settings), self.counter)

    def overflow(self, tool: str | None) -> Overflow:
        agent = self._selection.agent
        options = ["--runtime", self.runtime, *(["-a", agent] if agent else [])]
        return Overflow("offload", "offload", self.stores()[0], lambda saved: [saved.id, *options])

    def output_caps(self) -> list[OutputCap]:
        """Each threshold or preview size that is written, or the switch that lifts them all."""
        enabled = self._settings[_ENABLED]
        if not enabled.value:
            return [OutputCap(_ENABLED, enabled, math.inf)] if enabled.span else []
        return [
            OutputCap(name, setting, setting.value * size)
            for name, size in _BYTES_PER_UNIT.items()
            if (setting := self._settings[name]).span
        ]

    def stores(self) -> "list[Store]":
        from budgetlint.runtimes.omnicore.output.artifacts import ArtifactStore
        from budgetlint.runtimes.omnicore.output.workspace import artifact_place

        place = artifact_place(self._document, self._selection.folder, os.environ)
        # Nothing is deleted by a default that code may have replaced.
        days = None if self._is_computed(_RETENTION) else self._settings[_RETENTION].value
        lifetime = None if days is None else days * _DAY
        with_metadata = self._settings["tool_offload.include_metadata"].value
        return [ArtifactStore(place, self.counter, lifetime, with_metadata)]

    def _is_computed(self, name: str) -> bool:
        document = self._document
        return (
            document is not None and name not in self._command_line and is_computed(document, name)
        )

    def _required_document(self) -> Document:
        if self._document is None:
            raise UsageError("no `agent_config` was found here: name its file with `-a FILE`")
        return self._document

    def _edit(self, name: str, edit: Callable[[Document, KeyPath], Document]) -> Document:
        known = self._required_document()
        path, keys = known.source.path, tuple(name.split("."))
        if any(keys[: len(code)] == code[: len(keys)] for code in known.computed):
            raise BudgetError(f"{_place(known)}: code computes `{name}`: change it by hand")
        number = list(map(_opening, agent_configs(known.source))).index(_opening(known))
        edited = known

        def edited_text(source: Source | None) -> str:
            nonlocal edited
            # Another process may have changed the file since it was read.
            current = agent_configs(source)[number : number + 1] if source else []
            if not current:
                raise BudgetError(f"{relative_path(path)} has just changed: try again")
            edited = edit(current[0], keys)
            return edited.source.text

        change_file(path, edited_text)
        return edited

    def _change(self, summary: str, edited: Document, name: str) -> Change:
        before = {finding.message for finding in check(self._required_document())}
        warnings = [str(finding) for finding in check(edited) if finding.message not in before]
        if caution := _deciding_code(edited, name):
            warnings.append(f"{_place(edited)}: {caution}")
        return Change([f"{summary} {relative_path(edited.source.path)}"], warnings)


def open_budget(selection: Selection, workspace: Workspace) -> OmnicoreBudget:
    if selection.agent:
        documents = _named(selection.folder, selection.agent, workspace)
    else:
        documents = _in_project(absolute(selection.folder), workspace)
    if len(documents) > 1:
        places = listing(map(_place, documents[:10]))
        raise UsageError(f"there are {len(documents)} `agent_config`s: pass `-a` with {places}")
    return OmnicoreBudget(documents[0] if documents else None, selection)


def _named(folder: Path, agent: str, workspace: Workspace) -> list[Document]:
    at_line = re.fullmatch(r"(.+):([0-9]{1,9})", agent)
    path = absolute(folder / (at_line[1] if at_line else agent))
    source = workspace.read(path)
    documents = (
        agent_configs(source) if Discovery(FILE_TYPES).may_be_ours(str(path), workspace) else []
    )
    if at_line:
        documents = [document for document in documents if int(at_line[2]) in _lines(document)][:1]
    if not documents:
        raise UsageError(
            f"{agent} holds no `agent_config`: name a Python file that has one as a dict literal, "
            "or a YAML or JSON file"
        )
    return documents


def _in_project(folder: Path, workspace: Workspace) -> list[Document]:
    sources = Discovery(FILE_TYPES).find(walk(folder, inputs=workspace.inputs), workspace)
    return [document for source in sources for document in agent_configs(source)]


def _lines(document: Document) -> range:
    source = document.source
    return range(source.position(document.start)[0], source.position(document.end)[0] + 1)


def _filled(document: Document) -> Document:
    """YAML's bare `agent_config:` as `{}`, to which keys can be added."""
    source, root = document.source, document.root
    if not isinstance(root, Scalar) or root.value is not None or document.title != TITLE:
        return document
    text = source.text[: root.start].rstrip(" ") + " {}" + source.text[root.end :]
    return Document(Source(source.path, text), document.syntax, SCHEMA, title=TITLE)


def _deciding_code(document: Document, name: str) -> str | None:
    """A warning, if Python's `**other` may decide a field, or would without an empty block."""
    keys = tuple(name.split("."))
    for depth in reversed(range(len(keys))):
        slot = document.slots.get(keys[:depth])
        if slot is None or not isinstance(node := slot.entry.value, Mapping):
            continue
        code = computed_keys(document.source.text, node)
        if node.has_computed_keys and is_computed(document, ".".join(keys[: depth + 1])):
            return f"{code} may decide the value of `{name}`: check it by hand"
        block = node.get(keys[depth])
        if node.has_computed_keys and block and getattr(block.value, "entries", None) == []:
            return f"the empty `{block.name}` stays, since without it {code} may decide `{name}`"
    return None


def _opening(document: Document) -> int:
    return document.root.start if document.root else document.start


def _place(document: Document) -> str:
    return str(Span(document.source, _opening(document), _opening(document)))


def _tolerated(document: Document) -> Callable[[Finding], bool]:
    """A test for the faults with which the package still runs."""
    ignoring = SCHEMA.properties["tool_offload"].effects["unknown"]
    spans = {
        document.span(unknown.entry.key or unknown.entry.value)
        for unknown in document.unknown_keys
        if unknown.field.effects["unknown"] == ignoring
    } | {
        document.value_span(slot)
        for slot in document.slots.values()
        if slot.field.type == "boolean"
    }
    return lambda finding: finding.span in spans or finding.rule == rules.DUPLICATE_KEY.name
