"""OpenCode's settings for one folder, as the `budget` commands see them."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from budgetlint.core.budget import Change, OutputCap, OutputLimits, Selection
from budgetlint.core.config import editing
from budgetlint.core.config.config_file import ConfigFile
from budgetlint.core.config.document import Document
from budgetlint.core.config.layers import Layer, Setting
from budgetlint.core.errors import BudgetError
from budgetlint.core.findings import Finding
from budgetlint.core.layered_budget import LayeredBudget, LayerPlace
from budgetlint.core.syntax.source import Source
from budgetlint.core.syntax.tree import KeyPath, dotted
from budgetlint.core.walk import repository_of
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.opencode import places, rules
from budgetlint.runtimes.opencode.agent_file import AgentFile
from budgetlint.runtimes.opencode.layer_order import LayerOrder
from budgetlint.runtimes.opencode.models import ANSWER_TOKENS
from budgetlint.runtimes.opencode.places import FILE_NAMES, FOLDER_NAME, is_on
from budgetlint.runtimes.opencode.settings_file import (
    MAX_BYTES,
    MAX_LINES,
    SCHEMA,
    SettingsFile,
    read_document,
    stops_opencode,
)
from budgetlint.runtimes.opencode.spellings import main_spelling, spellings_of

if TYPE_CHECKING:
    from budgetlint.core.output.shaping import Shaper

_INLINE = "OPENCODE_CONFIG_CONTENT"
_SHELL, _READ = "bash", "read"
_SEARCH_LIMITS = {"grep": "100 matches", "glob": "100 paths"}
UNCONFIGURED_TOOLS = (_READ, *_SEARCH_LIMITS)
"""Those that ignore `tool_output`."""


class OpenCodeBudget(LayeredBudget):
    runtime = "opencode"
    schema = SCHEMA

    def __init__(
        self, selection: Selection, workspace: Workspace, source: Source | None = None
    ) -> None:
        super().__init__(selection, workspace, source)
        if text := workspace.environ.get(_INLINE):
            inline = SettingsFile(Source(self.folder / _INLINE, text), "inline", workspace)
            weaker = sum(file.scope not in ("managed", "file") for file in self.files)
            self.files.insert(weaker, inline)
            self.classify_errors()

    def folder_of(self, path: Path) -> Path:
        above = path.parents if path.suffix == ".md" else [path.parent]
        return next((each.parent for each in above if each.name == FOLDER_NAME), path.parent)

    @cached_property
    def _order(self) -> LayerOrder:
        return LayerOrder(self.folder, self.workspace)

    def places(self) -> Iterable[LayerPlace]:
        return self._order.places

    def read(self, source: Source, scope: str) -> ConfigFile:
        if source.path in self._order.agent_names:
            return AgentFile(source, scope, self._order.agent_names[source.path])
        return SettingsFile(source, scope, self.workspace)

    def classify_errors(self) -> None:
        """A bad value stops OpenCode, also where a stronger layer replaces it."""
        faults = [fault for file in self.files for fault in file.findings]
        self.refusals = [fault for fault in faults if stops_opencode(fault)]
        self.warnings = [fault for fault in faults if not stops_opencode(fault)]

    def layers(self) -> Sequence[Layer]:
        """What stands under `mode`, in whichever file, is applied after all the files."""
        files: list[Layer] = []
        modes: list[Layer] = []
        for file in self.files:
            late = file.modes() if isinstance(file, SettingsFile) else {}
            files.append({name: each for name, each in file.layer.items() if name not in late})
            modes.append(late)
        switched_off = {
            name: Setting(False, "environment", field, note=field.schema["x-env"])
            for name, field in SCHEMA.leaves.items()
            if "x-env" in field.schema and is_on(field.schema["x-env"], self.workspace)
        }
        return [*files, *modes, switched_off]

    def in_effect(self, stacked: Layer) -> Layer:
        return {name: each for name, each in stacked.items() if self.canonical_name(name) == name}

    def canonical_name(self, field: str, tool: str | None = None) -> str:
        keys = SCHEMA.keys_of(field)
        return dotted(main_spelling(keys)) if keys else field

    def computed_settings(self) -> dict[str, Path]:
        computed: dict[str, Path] = {}
        for file in self.files:
            computed = {name: path for name, path in computed.items() if name not in file.layer}
            if isinstance(file, SettingsFile):
                computed |= dict.fromkeys(file.unexpanded(), file.path)
        return computed

    def data(self) -> list[dict[str, Any]]:
        """All that each file says, the weakest first. It may hold secrets."""
        return [file.data for file in self.files]

    def instructions(self) -> list[str]:
        """The entries of `instructions`. They add up, except among the user's three files."""
        lists: dict[object, list[object]] = {}
        for file, data in zip(self.files, self.data(), strict=True):
            if isinstance(entries := data.get("instructions"), list):
                lists[file.scope if file.scope == "user" else file] = entries
        united = (each for entries in lists.values() for each in entries if isinstance(each, str))
        return list(dict.fromkeys(united))

    def check(self, file: ConfigFile) -> Iterable[Finding]:
        if not isinstance(file, SettingsFile):
            return ()
        models = [data["model"] for data in self.data() if "model" in data]
        return rules.check(file, self.resolved, models[-1] if models else None)

    def path_to_edit(self, scope: str, paths: Sequence[Path]) -> Path:
        """The strongest file that exists, so that the value wins."""
        top = (repository_of(self.folder) or self.folder) if scope == "project" else paths[0].parent
        existing = [each for each in paths if top in each.parents and self.workspace.is_file(each)]
        return existing[-1] if existing else top / FILE_NAMES[0]

    def new_file_text(self) -> str:
        """OpenCode rewrites a file that names no schema."""
        return '{\n  "$schema": "https://opencode.ai/config.json"\n}\n'

    def set(self, field: str, text: str) -> Change:
        change = super().set(field, text)
        output = dotted((*self.field_named(field)[0][:-1], "output"))
        if output in self.resolved or field.endswith("output") or ".limit." not in output:
            return change
        note = f"OpenCode needs {quote(output)} too, so it is now {ANSWER_TOKENS}"
        return change._replace(notes=[f"{note}. Set it to the most that the model can answer"])

    def with_value(self, document: Document, keys: KeyPath, value: object) -> Document:
        if not document.source.text.lstrip("\ufeff"):
            document = read_document(Source(document.source.path, self.new_file_text()))
        keys = _spelling_to_write(document, keys)
        edited = editing.set_value(document, keys, value)
        for missing in _missing_keys(edited, keys[:-1]):
            if known := self.resolved.get(dotted(missing)):
                edited = editing.set_value(edited, missing, known.value)
            elif missing[-1] == "output":
                edited = editing.set_value(edited, missing, ANSWER_TOKENS)
            else:
                raise BudgetError(f"OpenCode needs {quote(dotted(missing))} too. Set that first")
        return edited

    def without_value(self, document: Document, keys: KeyPath) -> Document:
        for spelling in spellings_of(keys):
            document = super().without_value(document, spelling)
        if _missing_keys(document, keys[:-1]):
            block = quote(dotted(keys[:-1]))
            raise BudgetError(f"OpenCode needs both `context` and `output`. Reset {block} instead")
        return document

    def tools(self) -> dict[str, None]:
        return {_SHELL: None}

    def tool_name(self, native: str) -> str:
        """An MCP tool's own name is SERVER_TOOL."""
        if parts := re.fullmatch("mcp__(.+?)__(.+)", native):
            return f"{parts[1]}_{parts[2]}"
        return native.lower() if native.lower() in (_SHELL, *UNCONFIGURED_TOOLS) else native

    def tool_caveat(self, tool: str) -> str | None:
        name = self.tool_name(tool)
        if limit := _SEARCH_LIMITS.get(name):
            return f"{quote(tool)} ignores `tool_output`: it stops at {limit}, not shown here"
        if name in (_SHELL, _READ) or "_" in name:
            return None
        return f"{quote(tool)} is taken to be cut as an MCP tool is. The shell is `{_SHELL}`"

    def output_caps(self) -> Sequence[OutputCap]:
        lines, size = self.resolved[MAX_LINES], self.resolved[MAX_BYTES]
        caps = [
            OutputCap(MAX_LINES, lines, None, lines.value),
            OutputCap(MAX_BYTES, size, size.value),
        ]
        return [cap for cap in caps if cap.setting.origin != "default"]

    def output_limits(self, tool: str | None) -> OutputLimits:
        size, lines = self.resolved[MAX_BYTES].value, self.resolved[MAX_LINES].value
        return OutputLimits(size, lines, bytes_setting=MAX_BYTES, lines_setting=MAX_LINES)

    def shaper(self, tool: str | None) -> "Shaper":
        from budgetlint.runtimes.opencode.permissions import may_delegate
        from budgetlint.runtimes.opencode.reading import ReadShaper
        from budgetlint.runtimes.opencode.shaper import Exempt, McpShaper, ShellShaper

        if tool in UNCONFIGURED_TOOLS:
            return ReadShaper() if tool == _READ else Exempt()
        lines, size = self.resolved[MAX_LINES].value, self.resolved[MAX_BYTES].value
        folder = places.saved_outputs_folder(self.workspace)
        if tool in (None, _SHELL):
            return ShellShaper(lines, size, folder)
        return McpShaper(lines, size, folder, may_delegate(self.data()))


def _spelling_to_write(document: Document, keys: KeyPath) -> KeyPath:
    """The one that the file has. A new entry under `agent` would hide all of one under `agents`."""
    is_hidden = keys[0] == "agent" and keys[:2] in document.slots
    for spelling in spellings_of(keys):
        if spelling[0] == "agents":
            if spelling[:2] in document.slots and not is_hidden:
                return spelling
        elif spelling in document.slots or spelling in document.computed:
            return spelling
    return keys


def _missing_keys(document: Document, block: KeyPath) -> list[KeyPath]:
    slot = document.slots.get(block)
    required = [(*block, key) for key in slot.field.schema.get("required", ())] if slot else []
    return [
        keys for keys in required if keys not in document.slots and keys not in document.computed
    ]


open_budget = OpenCodeBudget.open
