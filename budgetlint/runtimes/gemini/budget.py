"""Gemini CLI's budget: how its settings merge, and what they do to a tool's output."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from budgetlint.core.budget import Budget, Selection, ToolOutput
from budgetlint.core.budget_spec import BudgetSpec, Editing, Faults, Loaded, Tools, load_places
from budgetlint.core.config.layers import Layer, Setting
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.gemini import rules
from budgetlint.runtimes.gemini.javascript import is_truthy
from budgetlint.runtimes.gemini.places import FOLDER, TOOL_NAMES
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
    read = partial(SettingsFile, variable=None if workspace.repository_only else session.variable)
    loaded = load_places(session.folder, session.places, selection, workspace, read)
    return loaded._replace(layers=list(_layers(loaded.files)), state=session)


def _layers(files: Sequence[SettingsFile]) -> Iterator[Layer]:
    """Yield each file's values. A block that is not a mapping resets the weaker files' values."""
    written: Layer = {}
    for file in (each for each in files if not each.ignored_because):
        blocks, note = file.replaced_blocks(), f"the {file.scope} file's block is not a mapping"
        yield {
            name: Setting(setting.field.default, "default", setting.field, note=note)
            for name, setting in written.items()
            if name.startswith(blocks)
        } | file.layer
        written |= file.layer


def _faults(budget: GeminiBudget) -> Faults:
    """Sort the faults. A file that does not parse stops Gemini CLI, trusted or not."""
    untrusted = (file for file in budget.ignored_files if file.ignored_because == UNTRUSTED)
    refusals = Faults.by_effect(fault for file in untrusted for fault in file.findings).refusals
    own = (fault for file in budget.files for fault in file.findings)
    return Faults.by_effect([*budget.state.trust[1], *refusals, *own])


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
    """Use the smallest limit of this folder and its parents, since a session may start there."""
    above = (file.path.parent.parent for file in budget.ignored_files if file.scope == "parent")
    sessions = [budget, *(SPEC.of_folder(folder, budget.workspace) for folder in above)]
    shapers = [_shaper(session, tool or SHELL) for session in sessions]
    limits = (shaper.output_limits() for shaper in shapers)
    return ToolOutput(shapers[0], min(limits, key=lambda each: each.max_bytes or 0))


def _shaper(budget: GeminiBudget, tool: str) -> "GeminiShaper":
    from budgetlint.runtimes.gemini.shaper import GeminiShaper, McpShaper, ReadShaper, ShellShaper

    other = McpShaper if tool.startswith("mcp_") else GeminiShaper
    kind = {SHELL: ShellShaper, _READ: ReadShaper}.get(tool, other)
    threshold = budget.resolved[THRESHOLD].value
    is_on = kind in (ShellShaper, McpShaper) and not isinstance(threshold, str) and threshold > 0
    summaries = budget.last_written("model", "summarizeToolOutput", tool)
    return kind(
        tool,
        min(threshold, _WINDOW_CHARACTERS) if is_on else None,
        budget.state.temporary_folder,
        summarises=tool == SHELL and is_truthy(summaries),
        has_pipeline=bool(rules.pipeline_switch(budget.resolved)),
    )


def _tool_caveat(budget: GeminiBudget, tool: str) -> str | None:
    if budget.tool_name(tool).startswith((SHELL, _READ, "mcp_")):
        return None
    return (
        f"the threshold is only for `{SHELL}` and `mcp__SERVER__TOOL`. This is the cap on "
        f"every result, without any limit or heading that {quote(tool)} has of its own"
    )


SPEC = BudgetSpec(
    "gemini",
    SCHEMA,
    _load,
    _output,
    Editing(lambda budget, source: SettingsFile(source).document),
    Tools(
        usual=[SHELL],
        names=TOOL_NAMES,
        mcp_name="mcp_{server}_{tool}",
        own_setting=rf"model\.summarizeToolOutput\.(?P<tool>{SHELL})\..+",
        caveat=_tool_caveat,
    ),
    adjust=_adjust,
    faults=_faults,
    check=lambda budget, file: rules.check(file, budget.resolved),
)
open_budget = SPEC.open
