"""Gemini CLI's budget: how its settings merge, and what they do to a tool's output."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from budgetlint.core.budget import Budget, Selection, ToolOutput
from budgetlint.core.budget_spec import (
    BudgetSpec,
    Editing,
    Faults,
    Loaded,
    Tools,
    paths_by_scope,
    read_places,
)
from budgetlint.core.config.document import Document
from budgetlint.core.config.editing import set_value
from budgetlint.core.config.layers import Layer, Setting
from budgetlint.core.errors import BudgetError
from budgetlint.core.syntax.tree import KeyPath
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.gemini import rules
from budgetlint.runtimes.gemini.javascript import is_truthy
from budgetlint.runtimes.gemini.places import FOLDER
from budgetlint.runtimes.gemini.session import UNTRUSTED, Session
from budgetlint.runtimes.gemini.settings_file import COMPRESSION, SCHEMA, THRESHOLD, SettingsFile

if TYPE_CHECKING:
    from budgetlint.runtimes.gemini.shaper import GeminiShaper

GeminiBudget = Budget[Session]

SHELL, _READ = "run_shell_command", "read_file"
_WINDOW_CHARACTERS = 4 * 1024**2
"""The threshold never passes what is left of the model's window."""


def _load(selection: Selection, workspace: Workspace) -> Loaded:
    session = Session(selection.start_folder(FOLDER), workspace)
    places, variable = list(session.places()), session.variable
    files = read_places(
        places,
        selection.source,
        workspace,
        lambda text, scope: SettingsFile(
            text, scope, None if workspace.repository_only else variable
        ),
    )
    layers = list(_layers([file for file in files if not file.ignored_because]))
    return Loaded(session.folder, files, layers, session, editable=paths_by_scope(places))


def _layers(files: Sequence[SettingsFile]) -> Iterator[Layer]:
    """A block that is not a mapping resets what the weaker files have set in it."""
    written: Layer = {}
    for file in files:
        blocks, note = file.replaced_blocks(), f"the {file.scope} file's block is not a mapping"
        yield {
            name: Setting(setting.field.default, "default", setting.field, note=note)
            for name, setting in written.items()
            if name.startswith(blocks)
        } | file.layer
        written |= file.layer


def _faults(budget: GeminiBudget) -> Faults:
    """A file that does not parse stops Gemini CLI, even in a folder that is not trusted."""
    parsed = [file for file in budget.loaded.files if file.ignored_because in ("", UNTRUSTED)]
    refusals = [*budget.state.trust[1], *(fault for file in parsed for fault in file.refusals)]
    faults = (fault for file in budget.files for fault in file.findings)
    return Faults(refusals, warnings=[fault for fault in faults if fault not in refusals])


def _adjust(budget: GeminiBudget) -> Layer:
    stacked = budget.stacked
    notes = {name: "no effect" for name, each in stacked.items() if "valid" in each.field.effects}
    if rules.pipeline_switch(stacked):
        notes |= dict.fromkeys(
            (THRESHOLD, COMPRESSION), "no effect while the experimental pipeline is on"
        )
    elif stacked[COMPRESSION].value == 0:
        notes[COMPRESSION] = f"taken as {stacked[COMPRESSION].field.default}"
    return stacked | {name: stacked[name]._replace(note=note) for name, note in notes.items()}


def _output(budget: GeminiBudget, tool: str | None) -> ToolOutput:
    """The limits are the smallest of this folder and its parents: a session may start there."""
    above = (file.path.parent.parent for file in budget.ignored_files if file.scope == "parent")
    sessions = [budget, *(SPEC.of_folder(folder, budget.workspace) for folder in above)]
    shapers = [_shaper(session, tool or SHELL) for session in sessions]
    limits = (shaper.output_limits() for shaper in shapers)
    return ToolOutput(shapers[0], min(limits, key=lambda each: each.max_bytes or 0))


def _shaper(budget: GeminiBudget, tool: str) -> "GeminiShaper":
    from budgetlint.runtimes.gemini.reading import ReadShaper
    from budgetlint.runtimes.gemini.shaper import GeminiShaper, McpShaper, ShellShaper

    other = McpShaper if tool.startswith("mcp_") else GeminiShaper
    kind = {SHELL: ShellShaper, _READ: ReadShaper}.get(tool, other)
    threshold = budget.resolved[THRESHOLD].value
    is_on = kind in (ShellShaper, McpShaper) and not isinstance(threshold, str) and threshold > 0
    summaries = budget.state.written("model", "summarizeToolOutput", tool) if tool == SHELL else []
    return kind(
        tool,
        min(threshold, _WINDOW_CHARACTERS) if is_on else None,
        budget.state.temporary_folder,
        summarises=bool(summaries) and is_truthy(summaries[-1]),
        has_pipeline=bool(rules.pipeline_switch(budget.resolved)),
    )


def _tool_caveat(budget: GeminiBudget, tool: str) -> str | None:
    if budget.tool_name(tool).startswith((SHELL, _READ, "mcp_")):
        return None
    return (
        f"the threshold is only for `{SHELL}` and `mcp__SERVER__TOOL`. This is the cap on "
        f"every result, without any limit or heading that {quote(tool)} has of its own"
    )


def _write(budget: GeminiBudget, document: Document, keys: KeyPath, value: object) -> Document:
    named = document.get("model")
    if keys[0] == "model" and named and isinstance(named.value, str):
        raise BudgetError(
            '`model` is set to a name, which would be lost. Write {"name": ...} first'
        )
    return set_value(document, keys, value)


SPEC = BudgetSpec(
    "gemini",
    SCHEMA,
    _load,
    _output,
    Editing(lambda budget, source: SettingsFile(source).document, write=_write),
    Tools(
        usual=[SHELL],
        names={"Bash": SHELL, "Read": _READ, "Grep": "grep_search", "Glob": "glob"},
        mcp_name="mcp_{server}_{tool}",
        own_setting=rf"model\.summarizeToolOutput\.(?P<tool>{SHELL})\..+",
        caveat=_tool_caveat,
    ),
    adjust=_adjust,
    faults=_faults,
    check=lambda budget, file: rules.check(file, budget.resolved),
)
open_budget = SPEC.open
