"""The engine: `Budget` resolves, explains and edits the settings of any runtime."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, reduce
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Self

from budgetlint.core.config import editing
from budgetlint.core.config.config_file import ConfigFile, written_in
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
from budgetlint.core.config.values import shown
from budgetlint.core.errors import BudgetError, UnknownField, UsageError
from budgetlint.core.files import change_file
from budgetlint.core.findings import Finding
from budgetlint.core.syntax import tree
from budgetlint.core.syntax.source import BOM, Source, Span, display_path
from budgetlint.core.syntax.tree import KeyPath, dotted
from budgetlint.core.workspace import Workspace, absolute

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    from budgetlint.core.budget_spec import BudgetSpec, Editing, Loaded
    from budgetlint.core.output.output import Output
    from budgetlint.core.output.shaping import Shaper
    from budgetlint.core.output.store import SavedOutput, Store

    State = TypeVar("State", default=Any)
else:  # `default` needs Python 3.13
    from typing import TypeVar

    State = TypeVar("State")

_BYTES_PER_UNIT = {"bytes": 1, "tokens": 4}
_NO_ONE_BUDGET = "no single budget is selected. Name one with -a or --runtime"


class Selection(NamedTuple):
    """The options that `budget` commands share."""

    folder: Path
    """Where the project is looked for, and what relative paths start from."""
    agent: str | None = None
    runtime: str | None = None
    flags: Mapping[str, str] = MappingProxyType({})
    """The values given to the runtimes' own flags, by name."""
    assignments: Sequence[str] = ()
    scope: str | None = None
    needs_agent: bool = True
    """Whether it is an error to choose none of several agents. If not, the defaults apply."""
    starts_here: bool = False
    """Whether the session starts in `folder` itself, so that no project root is looked for."""
    source: Source | None = None
    """The text of a file of settings, which is used in place of the saved one."""
    find_origin: "Callable[[str, Path], Budget | None] | None" = None
    """Given a generated file's text and project, returns the budget that it was generated from."""

    def start_folder(self, settings_folder: str | None = None) -> Path:
        """Return where a session starts. With a `source`, it is above the settings folder."""
        if self.source is None:
            return absolute(self.folder)
        folder = self.source.path.parent
        return folder.parent if folder.name == settings_folder else folder


class SavedEdit(NamedTuple):
    """One `set` or `reset` that has been saved."""

    keys: KeyPath
    document: Document
    """The file as it is now."""
    changed: bool
    text: str | None = None
    """The value as it was typed. None for `reset`."""
    value: object = None

    @property
    def name(self) -> str:
        return dotted(self.keys)

    @property
    def summary(self) -> str:
        path = display_path(self.document.source.path)
        if self.text is not None:
            return f"{self.name} = {shown(self.value)} (saved in {path})"
        return f"{self.name} {'removed from' if self.changed else 'was not set in'} {path}"


class Change(NamedTuple):
    """What a command that changed a file tells the user."""

    lines: Sequence[str]
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()


class OutputLimits(NamedTuple):
    """The largest output that a tool can return without the runtime cutting it."""

    max_bytes: int | None
    max_lines: int | None = None
    """Counted as the pieces of `split("\\n")`."""
    max_bytes_on_failure: int | None = None
    """For a command that fails, where the runtime shows less of one."""
    head_lines: int | None = None
    """The most lines that the user wants from the start. None: as many as fit."""
    tail_lines: int | None = None
    saves: bool = True
    """False where the user chose not to keep whole outputs."""
    bytes_setting: str | None = None
    """The caps' names in `settings()`, for reports."""
    lines_setting: str | None = None
    tokens_setting: str | None = None
    token_share: "Callable[[Output], float] | None" = None
    """Where the runtime has a tokenizer: a text's tokens divided by the most that it may have."""
    decodes: bool = True
    """Whether a byte that is not UTF-8 becomes U+FFFD, three bytes, before it is counted."""

    def holds(self, output: "Output") -> bool:
        return self.holds_size_of(output) and self.text_share(output) <= 1

    def holds_size_of(self, output: "Output") -> bool:
        within_bytes = self.max_bytes is None or output.size <= self.max_bytes
        return within_bytes and (self.max_lines is None or output.newlines < self.max_lines)

    def text_share(self, output: "Output") -> float:
        """Return how much of the limits the text uses, by tokens and decoded size. 1 is all."""
        share = self.token_share(output) if self.token_share else 0
        if self.decodes and self.max_bytes and 3 * output.size > self.max_bytes:
            return max(share, len(output.read().decode(errors="replace").encode()) / self.max_bytes)
        return share


class ToolOutput(NamedTuple):
    """Everything that a runtime does with one tool's output."""

    shaper: "Shaper | None"
    """The runtime's own cut, byte for byte. None for several runtimes at once."""
    limits: OutputLimits
    stores: "Sequence[Store]" = ()
    """The places where the runtime keeps whole outputs."""
    strategies: tuple[str, str] | None = None
    """The runtime's names for a cut whose whole output is saved, and for one whose output is not.

    With these, `preview --fit` saves as the runtime does. Without them, it uses budgetlint's store.
    """
    saves_to: "Store | None" = None
    spill_arguments: "Callable[[SavedOutput], Sequence[str]]" = lambda saved: [saved.id]
    """The arguments with which `budget spill read` finds an entry of `saves_to`."""
    is_exempt: bool = False
    """Whether the runtime leaves this tool's output alone, whatever its size."""


class OutputCap(NamedTuple):
    """How much of a tool's output one setting lets through, as its schema's `x-output-cap` says."""

    name: str
    setting: Setting
    max_bytes: float | None = None
    """Infinity if the value lifts the limit. Tokens count 4 bytes each, characters one."""
    max_lines: float | None = None


class Budget(Generic[State]):
    """The limits in effect for one agent, or for a session that starts in one folder."""

    def __init__(
        self,
        spec: "BudgetSpec",
        selection: Selection,
        workspace: Workspace,
        loaded: "Loaded | None" = None,
    ) -> None:
        self.spec, self.selection, self.workspace = spec, selection, workspace
        self.loaded = loaded = loaded or spec.load(selection, workspace)
        self.runtime, self.name, self.folder = spec.runtime, loaded.name, loaded.folder
        self.token_estimator = spec.token_estimator
        self.state: State = loaded.state
        """The runtime's own object, such as its view of trust or the agent's definition."""
        self.files: list[Any] = [file for file in loaded.files if not file.ignored_because]
        """The runtime's `ConfigFile`s that apply, the weakest first."""
        self.ignored_files = [file for file in loaded.files if file.ignored_because]
        self.notes = [
            f"{display_path(file.path)} is ignored: {file.ignored_because}"
            for file in self.ignored_files
        ]
        self.notes += loaded.notes
        self.command_line: Layer = {}
        """The values of `--set`."""
        for assignment in selection.assignments:
            if assignment not in loaded.passed_on:
                keys, field, value = self._parse(*split_assignment(assignment))
                setting = Setting(value, "command_line", field)
                self.command_line[dotted(keys)] = spec.as_read(setting)
        self.refusals, self.dropped, self.warnings = spec.faults(self)

    def raise_if_invalid(self) -> Self:
        if self.refusals:
            raise BudgetError(str(self.refusals[0]))
        return self

    def check(self, file: ConfigFile) -> Iterable[Finding]:
        """Run the runtime's own rules on one of the files."""
        return self.spec.check(self, file)

    def unenforced_limits(self) -> list[Finding]:
        """Report limits that are written, but that nothing applies."""
        return list(self.spec.unenforced(self))

    # Values and their origins

    @cached_property
    def stacked(self) -> Layer:
        """The winning value of each field as it is written, before the runtime adjusts it."""
        unset = defaults(self.spec.schema.settings)
        unset = {name: self.spec.as_read(setting) for name, setting in unset.items()}
        layers = self.loaded.layers
        if layers is None:
            layers = [file.layer for file in self.files]
        return stack(unset, *layers, self.command_line)

    @cached_property
    def resolved(self) -> Layer:
        """The values in effect."""
        return self.spec.adjust(self)

    def settings(self, tool: str | None = None) -> Layer:
        """Return every value in effect by dotted name; with `tool`, as it applies to that tool."""
        return self.spec.settings(self, tool and self.tool_name(tool))

    def inherited_setting(self, name: str, tool: str) -> Setting | None:
        """Return what applies in place of a tool's own value `name`, where no file sets that."""
        for_tool, field = self.settings(tool), name.rpartition(".")[2]
        alike = (each for other, each in for_tool.items() if other.rpartition(".")[2] == field)
        general = for_tool.get(self.canonical_name(field, tool))
        return for_tool.get(name) or general or next(alike, None)

    def unwritten_setting(self, name: str) -> Layer:
        """Return the default of a field that is listed only once it is set, such as an agent's."""
        keys = self.spec.schema.keys_of(name)
        field = keys and self.spec.schema.at(*keys)
        return defaults({name: field}) if field else {}

    def ignored_settings(self, name: str) -> list[Setting]:
        """Return the field's values in files that the runtime skips. Each one's note says why."""
        return [
            file.layer[name]._replace(note=file.ignored_because)
            for file in self.ignored_files
            if name in file.layer
        ]

    def computed_settings(self) -> dict[str, Path]:
        """Return the settings that code or a variable decides at run time, each with its file."""
        computed: dict[str, Path] = {}
        for file in self.files:
            computed = {name: path for name, path in computed.items() if name not in file.layer}
            computed |= dict.fromkeys(file.computed_names(), file.path)
        return {name: path for name, path in computed.items() if name not in self.command_line}

    def written(self, *keys: str) -> list[Any]:
        """Return each file's value at these keys, the weakest first. The schema may lack them."""
        return written_in(self.files, *keys)

    def last_written(self, *keys: str, default: object = None) -> Any:
        """Return the value of the strongest file that has these keys."""
        return [default, *self.written(*keys)][-1]

    def source_of(self, setting: Setting) -> str:
        """Return the word that `config get` prints in brackets."""
        return self.spec.arguments.sources.get(setting.origin, setting.origin)

    def show(self, setting: Setting) -> str:
        usual = "(not set)" if setting.value is None else shown(setting.value)
        return self.spec.arguments.show_value(setting) or usual

    # Tools and their output

    def tools(self) -> Mapping[str, Span | None]:
        """Return the tools whose output the budget limits, each with where it is declared."""
        if self.loaded.tools is not None:
            return self.loaded.tools
        written = (name for name, each in self.stacked.items() if each.origin != "default")
        return dict.fromkeys([*self.spec.tools.usual, *filter(None, map(self.tool_of, written))])

    def tool_name(self, typed: str) -> str:
        """Return the runtime's name for a tool, which may be given by Claude Code's name."""
        tools = self.spec.tools
        if typed in (self.loaded.tools or ()):
            return typed
        if tools.mcp_name and (parts := re.fullmatch("mcp__(.+?)__(.+)", typed)):
            return self.mcp_tool_name(parts[1], parts[2])
        return tools.names.get(typed.capitalize() if tools.any_case else typed, typed)

    def mcp_tool_name(self, server: str, tool: str) -> str:
        form = self.spec.tools.mcp_name
        return form.format(server=server, tool=tool) if form else self.tool_name(tool)

    def tool_of(self, name: str) -> str | None:
        """Return the tool that a setting is for, if it is for one tool alone."""
        pattern = self.spec.tools.own_setting
        if not pattern or not (match := re.fullmatch(pattern, name)):
            return None
        server = match.groupdict().get("server")
        return self.mcp_tool_name(server, match["tool"]) if server else match["tool"]

    def tool_caveat(self, tool: str) -> str | None:
        """Return a warning if the name is not one of this budget's tools."""
        return self.spec.tools.caveat(self, tool)

    def output(self, tool: str | None) -> ToolOutput:
        return self.spec.output(self, tool and self.tool_name(tool))

    def shaper(self, tool: str | None) -> "Shaper":
        """Return what the runtime itself does to that tool's output, byte for byte."""
        if shaper := self.output(tool).shaper:
            return shaper
        raise UsageError(_NO_ONE_BUDGET)

    def output_limits(self, tool: str | None) -> OutputLimits:
        return self.output(tool).limits

    def stores(self) -> "list[Store]":
        return list(self.output(None).stores)

    def output_caps(self) -> list[OutputCap]:
        """Return the limits on tool output that files set. Defaults are not among them."""
        settings = list(self.resolved.items())
        # The rest of the team does not have the local file, so the value that it hides counts too.
        for name, setting in self.resolved.items():
            if setting.origin == "local":
                settings += [(name, each) for each in setting.shadows if each.origin != "local"][:1]
        caps = [cap for name, each in settings if each.span and (cap := output_cap(name, each))]
        return [cap for cap in caps if "alone" in cap.setting.field.schema["x-output-cap"]] or caps

    # Fields as users type them, and edits

    def canonical_name(self, typed: str, tool: str | None = None) -> str:
        """Return a field's name as `settings` has it, given a short form or an alias."""
        name = self.spec.arguments.field_name(self, typed, tool)
        keys = self.spec.schema.keys_of(name)
        return dotted(self.spec.schema.main_path(keys)) if keys else name

    def field_named(self, typed: str, *, or_block: bool = False) -> tuple[KeyPath, Field]:
        """Return the field that a user means. Raises UnknownField."""
        schema, name = self.spec.schema, self.canonical_name(typed)
        keys: KeyPath | None = schema.keys_of(name, or_block=or_block)
        if keys is None:
            known = [dotted(path) for path, each in schema.walk() if each.is_setting or or_block]
            name = full_name(name, known, self.spec.arguments.unknown_field_help)
            keys = schema.keys_of(self.canonical_name(name), or_block=or_block) or ()
        return keys, schema.at(*keys) or schema

    def _parse(self, typed: str, text: str) -> tuple[KeyPath, Field, object]:
        keys, field = self.field_named(typed)
        return keys, field, self.spec.arguments.parse_value(dotted(keys), field, text)

    def config_path(self) -> Path:
        """Return the file that `set` and `reset` change."""
        if self.selection.source and not self.selection.scope:
            return self.selection.source.path
        scope = self.selection.scope or self.loaded.default_scope
        if paths := self.loaded.editable.get(scope):
            return next(filter(self.workspace.is_file, paths), paths[-1])
        self.raise_if_invalid()
        usual = f"there is no {scope} file here. Set HOME, or name a file with -a"
        raise UsageError(self.loaded.not_editable or usual)

    @property
    def _editing(self) -> "Editing":
        if self.spec.editing is None:
            raise UsageError(_NO_ONE_BUDGET)
        return self.spec.editing

    def set(self, typed: str, text: str) -> Change:
        keys, _, value = self._parse(typed, text)

        def write(document: Document) -> Document:
            return self._editing.write(self, document, editing.path_to_set(document, keys), value)

        return self._editing.report(self, SavedEdit(keys, *self._rewrite(write), text, value))

    def reset(self, typed: str) -> Change:
        """Remove a field or a block. A misspelt key can be removed by its written name."""
        strays = {dotted(path): path for file in self.files for path in file.stray_keys()}
        try:
            paths = [self.field_named(typed, or_block=True)[0]]
        except UnknownField:
            if typed not in strays:
                raise
            paths = [strays[typed]]
        paths += [strays[name] for name in (typed, dotted(paths[0])) if name in strays]

        def remove(document: Document) -> Document:
            return reduce(lambda old, keys: self._editing.remove(self, old, keys), paths, document)

        return self._editing.report(self, SavedEdit(paths[0], *self._rewrite(remove)))

    def edit_file(self, edit: Callable[[Document], Document]) -> bool:
        """Change the file of the chosen scope, and tell whether anything changed."""
        return self._rewrite(edit)[1]

    def _rewrite(self, edit: Callable[[Document], Document]) -> tuple[Document, bool]:
        path, rules = self.config_path(), self._editing
        results: list[Document] = []

        def new_text(source: Source | None) -> str | None:
            if source is None or (rules.new_text and not source.text.lstrip(BOM).strip()):
                source = Source(path, rules.new_text)
            old = rules.read(self, source)
            if old.findings and not isinstance(old.root, tree.Mapping):
                raise BudgetError(f"{old.findings[0]} The file was left as it is.")
            results.append(edit(old))
            text = results[-1].source.text
            if text == old.source.text:
                return None
            return "" if rules.private and not text.strip(BOM + " \r\n{}") else text

        changed = change_file(path, new_text, private=rules.private, delete_if_empty=rules.private)
        return results[-1], changed

    def reopened(self) -> "Budget[State]":
        """Return the same budget from the files as they are now, without `--set`."""
        workspace, source = Workspace(), self.selection.source
        source = source and workspace.read(source.path)
        return Budget(self.spec, self.selection._replace(assignments=(), source=source), workspace)

    def report_edit(self, edit: SavedEdit) -> Change:
        """Report the change, with a warning for each reason that the new value may not apply."""
        if edit.text is None:
            return Change([edit.summary])
        return Change([edit.summary], self.reopened().warnings_after_set(edit))

    def warnings_after_set(self, edit: SavedEdit) -> list[str]:
        path, name = edit.document.source.path, edit.name
        if reasons := [file.ignored_because for file in self.ignored_files if file.path == path]:
            return [f"this has no effect yet, because the file is ignored: {reasons[0]}"]
        broken = [str(finding) for finding in (*self.refusals, *self.dropped)]
        winner = self.resolved.get(name)
        saved = next((file for file in self.files if file.path == path), None)
        if winner is None or saved is None or name not in saved.layer:
            return broken
        span = saved.layer[name].span
        if winner.span != span and any(hidden.span == span for hidden in winner.shadows):
            shadow = f"{shown(winner.value)} ({winner.describe_origin()})"
            return [f"this has no effect, because it is overridden by {shadow}", *broken]
        return [*(found.text for found in self.check(saved) if found.span == span), *broken]


def output_cap(name: str, setting: Setting) -> OutputCap | None:
    """Return how much output a value lets through, if its field limits tool output."""
    rule = setting.field.schema.get("x-output-cap")
    if rule is None or ("when" in rule and setting.value != rule["when"]):
        return None
    if "when" in rule:
        amounts = (float(rule[unit]) if unit in rule else None for unit in ("bytes", "lines"))
        return OutputCap(name, setting, *amounts)
    amount = setting.value
    if not isinstance(amount, int | float) or setting.field.lifts_limit(amount):
        amount = math.inf
    amount = min(amount, rule.get("most", math.inf))
    if rule["unit"] == "lines":
        return OutputCap(name, setting, max_lines=amount)
    return OutputCap(name, setting, amount * _BYTES_PER_UNIT[rule["unit"]])
