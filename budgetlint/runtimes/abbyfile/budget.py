"""An Abbyfile agent's budget: its frontmatter, the user's config.yaml, and `per_tool`."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from budgetlint.core.budget import Budget, Change, SavedEdit, Selection, ToolOutput
from budgetlint.core.budget_spec import Arguments, BudgetSpec, Editing, Faults, Loaded, Tools
from budgetlint.core.config.document import Document
from budgetlint.core.config.editing import remove_value, set_value
from budgetlint.core.config.layers import Layer, Setting, defaults, stack
from budgetlint.core.config.schema import load_schema
from budgetlint.core.config.spelling import did_you_mean
from budgetlint.core.config.units import format_go_duration, parse_go_duration
from budgetlint.core.contract import Contract
from budgetlint.core.errors import BudgetError, UsageError
from budgetlint.core.output.tokens import CLAUDE
from budgetlint.core.rules import NO_EFFECT
from budgetlint.core.syntax.source import Source, Span
from budgetlint.core.syntax.tree import KeyPath
from budgetlint.core.wording import listing, quote
from budgetlint.core.workspace import Workspace, absolute
from budgetlint.runtimes.abbyfile.files.agent import Agent
from budgetlint.runtimes.abbyfile.files.faults import command_fault
from budgetlint.runtimes.abbyfile.files.manifest import Listing, listing_of, nearest_manifest
from budgetlint.runtimes.abbyfile.files.overrides import Overrides
from budgetlint.runtimes.abbyfile.frontmatter.delimiters import looks_like_agent
from budgetlint.runtimes.abbyfile.project import (
    SeveralAgents,
    find_agent,
    installed_agents,
    project_agents,
)
from budgetlint.runtimes.abbyfile.resolve import (
    BLOCK,
    PER_TOOL,
    Resolution,
    command_line_schema,
    size_hint,
    tool_fields,
)
from budgetlint.runtimes.abbyfile.subagent import marked_version
from budgetlint.runtimes.abbyfile.tools import BUILT_IN, INSTRUCTIONS_TOOL

_PER_TOOL_ELSEWHERE = (
    "Abbyfile would ignore `per_tool` in config.yaml: it reads per-tool values only from the "
    "frontmatter. Set it there and build again, or try it with --set"
)


class AgentFiles(NamedTuple):
    """The files of one Abbyfile agent. Any of them may be missing."""

    agent: Agent | None
    listing: Listing | None
    """Its entry in the manifest."""
    overrides: Overrides | None
    install_folder: Path | None
    """Where the installed agent keeps its files. None without a name that can be a folder's."""


AbbyfileBudget = Budget[AgentFiles]


def open_budget(selection: Selection, workspace: Workspace) -> AbbyfileBudget:
    return Budget(SPEC, selection, workspace)


def require_abbyfile(budget: Budget) -> AbbyfileBudget:
    if budget.spec is not SPEC:
        raise UsageError(
            f"this command is for Abbyfile, not {budget.runtime}. Name an Abbyfile agent with -a, "
            "or convert a plain sub-agent with `budget init`"
        )
    return budget


def of_agent(
    workspace: Workspace,
    source: Source | None,
    listing: Listing | None = None,
    *,
    name: str | None = None,
    config: Path | None = None,
) -> AbbyfileBudget:
    """Open the budget of an agent whose files the caller has found."""
    selection = Selection(source.path.parent if source else Path.cwd())
    loaded = _load_files(selection, workspace, source, listing, name, config)
    return Budget(SPEC, selection, workspace, loaded)


def budget_of_agent(source: Source, workspace: Workspace) -> AbbyfileBudget:
    return of_agent(workspace, source, listing_of(source.path, workspace))


def budget_of_overrides(source: Source, workspace: Workspace) -> AbbyfileBudget:
    name, manifest = source.path.parent.name, nearest_manifest(source.path.parent, workspace)
    entry = manifest.listings.get(name) if manifest else None
    agent = workspace.read_if_present(entry.path) if entry else None
    return of_agent(workspace, agent, entry, name=name, config=source.path)


def budget_named(name: str, folder: Path, workspace: Workspace) -> AbbyfileBudget:
    """Open the project's agent of this name, or else what its config.yaml alone sets."""
    agent = next((each for each in project_agents(folder, workspace) if each.name == name), None)
    source = workspace.read_if_present(agent.path) if agent and agent.path else None
    return of_agent(workspace, source, agent.listing if agent else None, name=name)


def _load(selection: Selection, workspace: Workspace) -> Loaded:
    overrides = selection.flags.get("overrides")
    config = absolute(selection.folder / overrides) if overrides else None
    if config:
        workspace.admit_pipe(config)
    found, notes = None, []
    try:
        found = find_agent(selection, workspace)
    except SeveralAgents as several:
        if selection.needs_agent or selection.agent:
            raise
        notes.append(f"going on without an agent, since {several}")
    name, path, entry = found or (None, None, None)
    source = workspace.read(path) if path else None
    loaded = _load_files(selection, workspace, source, entry, name, config)
    return loaded._replace(notes=[*notes, *loaded.notes])


def _load_files(
    selection: Selection,
    workspace: Workspace,
    source: Source | None,
    entry: Listing | None,
    name: str | None,
    config: Path | None,
) -> Loaded:
    agent = Agent.as_read(source) if source else None
    name = entry.key if entry else name or (agent.name if agent else None)
    is_valid = re.fullmatch(load_schema("agent").leaves["name"].schema["pattern"], name or "")
    installed = installed_agents(workspace)
    folder = installed / name if installed and name and is_valid else None
    path = config or (folder and folder / "config.yaml")
    saved = workspace.read_if_present(path) if path else None
    overrides = Overrides(saved) if saved else None
    notes = []
    if config and not saved:
        notes.append(f"{config} does not exist, so it overrides nothing")
    elif name and not agent:
        notes.append(f"the source file of {quote(name)} was not found; using defaults")
    not_editable = (
        "there is no agent here. Name one with -a, by its file or its name. `budget init` creates "
        "one, or converts a plain sub-agent"
    )
    if name and not installed:
        not_editable = "there is no home folder for config.yaml. Set HOME"
    blocks = overrides.document.value if overrides and not overrides.dropped_for else {}
    return Loaded(
        absolute(selection.folder),
        [overrides] if overrides else [],
        [*Resolution(agent).frontmatter_layers(), *(overrides.layers if overrides else ())],
        AgentFiles(agent, entry, overrides, folder),
        name,
        is_per_folder=False,
        notes=notes,
        editable={"project": [path]} if path else {},
        not_editable=not_editable,
        tools=agent.served_tools if agent else {},
        footer=[f"{n}: (override)" for n in ("memory_limits", "command_policy") if n in blocks],
    )


def _faults(budget: AbbyfileBudget) -> Faults:
    agent, entry, overrides, _ = budget.state
    dropped = overrides.dropped_for if overrides else []
    warnings = overrides.faults if overrides and not dropped else []
    if agent is None:
        return Faults((), dropped, warnings)

    from budgetlint.runtimes.abbyfile.checks import misreadings, refusals

    if not (refused := refusals(agent)):
        return Faults((), dropped, [*misreadings(agent), *warnings])
    text = agent.source.text
    if not entry and marked_version(text) is not None:
        problem, remedy = "this is a generated sub-agent", "Use -a to name the agent's source file"
        refused = [NO_EFFECT.at(Span(agent.source, 0, 0), problem, remedy)]
    elif not entry and agent.documents and not looks_like_agent(text):
        remedy = "Correct it or, if this is a plain sub-agent, convert it with `budget init`"
        refused[0] = refused[0]._replace(remedy=remedy)
    return Faults(refused, dropped, warnings)


def _settings(budget: AbbyfileBudget, tool: str | None) -> Layer:
    """A tool's own value hides the base value of the same field."""
    owners = {name: budget.tool_of(name) for name in budget.stacked}
    base = {name: budget.stacked[name] for name, owner in owners.items() if not owner}
    settings = dict(base)
    if tool:
        base |= defaults({f"{BLOCK}.inline_large": tool_fields()["inline_large"]})
        settings |= base
    for name, owner in owners.items():
        if owner and tool in (None, owner):
            general = f"{BLOCK}.{name.rpartition('.')[2]}"
            own = stack(base, {general: budget.stacked[name]})[general]
            settings[general if tool else name] = own
    blocks = list(budget.spec.schema.properties)
    in_order = sorted(settings, key=lambda name: blocks.index(name.split(".")[0]))
    return {name: _as_it_runs(name, settings[name]) for name in in_order}


def _as_it_runs(name: str, setting: Setting) -> Setting:
    if setting.field.unit != "duration":
        return setting
    duration = parse_go_duration(setting.value) or 0
    if name == "tool_timeout" and not duration:
        return setting._replace(value=setting.field.default)
    return setting._replace(value=format_go_duration(duration))


def result_size_hint(budget: AbbyfileBudget, tool: str) -> int | None:
    """Return the `anthropic/maxResultSizeChars` that the tool advertises."""
    return size_hint(budget.settings(tool))


def contract_of(budget: AbbyfileBudget) -> Contract:
    """Return the agent's contract as it was built: config.yaml plays no part, but `--set` does."""
    name = f"{BLOCK}.summary_lines"
    setting = budget.settings()[name]
    if setting.origin != "command_line":
        setting = Resolution(budget.state.agent).compiled[name]
    fields = budget.state.agent.return_fields if budget.state.agent else []
    return Contract(setting.value or setting.field.default, tuple(field for field, _ in fields))


def _output(budget: AbbyfileBudget, tool: str | None) -> ToolOutput:
    from budgetlint.runtimes.abbyfile.output.shaper import output_limits, runtime_shaper
    from budgetlint.runtimes.abbyfile.output.spills import stores_of

    agent, entry, _, folder = budget.state
    settings = budget.settings(tool)
    stores = stores_of(folder, budget.settings(), agent) if folder else []
    store = next(iter(stores), None)
    return ToolOutput(
        runtime_shaper(settings, tool, agent, entry, store),
        output_limits(settings),
        stores,
        ("spill", "head-tail"),
        store if settings[f"{BLOCK}.on_overflow"].value == "spill" else None,
        lambda saved: [saved.uri],
        is_exempt=tool == INSTRUCTIONS_TOOL,
    )


def _tool_caveat(budget: AbbyfileBudget, tool: str) -> str | None:
    agent = budget.state.agent
    tried = filter(None, map(budget.tool_of, budget.command_line))
    known = [*agent.served_tools, *agent.per_tool, *tried] if agent else None
    if known is None or budget.tool_name(tool) in known:
        return None
    remedy = did_you_mean(tool, known) or f"It has {listing(dict.fromkeys(known), 'and')}"
    return f"this agent has no tool {quote(tool)}, so the base budget applies. {remedy}"


def _field_name(budget: AbbyfileBudget, typed: str, tool: str | None) -> str:
    """`per_tool.` may lack its block, and may use Claude Code's name for the tool."""
    own = re.fullmatch(rf"(?:{BLOCK}\.)?per_tool\.(.+)\.([^.]+)", typed)
    return f"{PER_TOOL}.{budget.tool_name(own[1])}.{own[2]}" if own else typed


def _show_value(setting: Setting) -> str | None:
    """Print lists and overridden durations as Abbyfile's own `config get` does."""
    if isinstance(setting.value, list):
        compact = json.dumps(setting.value, ensure_ascii=False, separators=(",", ":"))
        return re.sub("[<>&\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", compact)
    if setting.field.unit == "duration" and setting.origin == "override" and (span := setting.span):
        as_written = span.source.text[span.start : span.end].strip("\"'")
        if parse_go_duration(as_written) == parse_go_duration(setting.value):
            return as_written
    return None


def _write(budget: AbbyfileBudget, document: Document, keys: KeyPath, value: object) -> Document:
    if "per_tool" in keys:
        raise BudgetError(_PER_TOOL_ELSEWHERE)
    if keys == ("sandbox", "allow_commands") and isinstance(value, list):
        for entry in value:
            if fault := command_fault(entry):
                place = f"the command {quote(entry)} in `sandbox.allow_commands`"
                raise BudgetError(f"{place} {fault[0]}. {fault[1]}")
    return set_value(document, keys, value)


def _report(budget: AbbyfileBudget, edit: SavedEdit) -> Change:
    from budgetlint.runtimes.abbyfile.edit_report import report_edit

    agent, entry, overrides, _ = budget.state
    return report_edit(edit, agent, entry, overrides)


SPEC = BudgetSpec(
    "abbyfile",
    command_line_schema(),
    _load,
    _output,
    Editing(
        lambda budget, source: Overrides(source).document,
        new_text="",
        write=_write,
        remove=lambda budget, document, keys: remove_value(document, keys),
        report=_report,
        private=True,
    ),
    Tools(
        names=BUILT_IN,
        any_case=True,
        mcp_name=None,
        own_setting=rf"{BLOCK}\.per_tool\.(?P<tool>.+)\.[^.]+",
        caveat=_tool_caveat,
    ),
    Arguments(
        _field_name,
        show_value=_show_value,
        sources=dict.fromkeys(("default", "frontmatter", "per_tool"), "compiled"),
        unknown_field_help="`budget config get` lists the fields. Abbyfile reads `per_tool` and "
        "its `inline_large` only from the agent's file",
    ),
    token_estimator=CLAUDE,
    adjust=lambda budget: _settings(budget, None),
    settings=lambda budget, tool: _settings(budget, tool) if tool else budget.resolved,
    faults=_faults,
)
