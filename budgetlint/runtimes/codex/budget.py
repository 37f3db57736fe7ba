"""Codex's budget: the limits under the chosen model, and what they do to a tool's output."""

import os
from collections.abc import Iterator, Sequence

from budgetlint.core.budget import Budget, Selection, ToolOutput
from budgetlint.core.budget_spec import (
    Arguments,
    BudgetSpec,
    Editing,
    Faults,
    Loaded,
    Tools,
    load_places,
)
from budgetlint.core.config.document import Document
from budgetlint.core.config.editing import set_value
from budgetlint.core.config.layers import Layer, Setting
from budgetlint.core.errors import BudgetError
from budgetlint.core.findings import Finding
from budgetlint.core.output.tokens import BYTES_PER_TOKEN
from budgetlint.core.syntax.source import Source
from budgetlint.core.syntax.tree import KeyPath
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.codex import faults, places, rules
from budgetlint.runtimes.codex.config_file import (
    CATALOG,
    DOC_LIMIT,
    FALLBACKS,
    MARKERS,
    OUTPUT_LIMIT,
    SCHEMA,
    SERVERS,
    CodexFile,
)
from budgetlint.runtimes.codex.cuts import Limit
from budgetlint.runtimes.codex.instructions import Instructions, load_instructions
from budgetlint.runtimes.codex.models import Model, clamped, find_model, limits_under
from budgetlint.runtimes.codex.session import Session
from budgetlint.runtimes.codex.shaper import (
    CALL_LIMIT,
    CodexShaper,
    McpShaper,
    ScriptShaper,
    ShellShaper,
)
from budgetlint.runtimes.codex.tools import SCRIPT, SHELL, SHELL_NAMES, as_offered, is_mcp, is_named

CodexBudget = Budget[Session]


def _load(selection: Selection, workspace: Workspace, *, trusted: bool = False) -> Loaded:
    session = Session(selection, workspace, trusted=trusted)
    loaded = load_places(session.folder, list(session.places()), selection, workspace, session.read)
    scopes = (each for each in ("profile", "project") if each in loaded.editable)
    return loaded._replace(
        layers=[_layer_of(file) for file in loaded.files if not file.ignored_because],
        state=session,
        notes=list(session.notes()),
        default_scope=next(scopes, "user"),
    )


def _layer_of(file: CodexFile) -> Layer:
    """Return a file's values. A project's markers do not count: Codex finds the file by them."""
    skipped = MARKERS if file.scope == "project" else None
    return {name: setting for name, setting in file.layer.items() if name != skipped}


def _catalog(budget: CodexBudget) -> Sequence[Model]:
    return budget.state.catalog(budget.stacked[CATALOG])


def _model_name(budget: CodexBudget) -> str:
    chosen, catalog = budget.stacked["model"], _catalog(budget)
    return catalog[0].slug if chosen.origin == "default" and catalog else str(chosen.value)


def model_of(budget: CodexBudget) -> Model:
    return find_model(_model_name(budget), _catalog(budget))


def uses_script(budget: CodexBudget, tool: str) -> bool:
    """Whether the model reaches this tool only from a script."""
    is_forced = budget.last_written("features", "code_mode_only") is True
    listed = budget.last_written("features", "code_mode", "direct_only_tool_namespaces")
    direct = tuple(f"{name}__" for name in listed) if isinstance(listed, list) else ()
    code_mode = is_forced or model_of(budget).code_mode
    return tool == SCRIPT or (code_mode and not as_offered(tool).startswith(direct))


def _limited_tools(budget: CodexBudget) -> dict[str, str]:
    """The tools that have a limit of their own, by the name of that field."""
    return {name: tool for name in budget.stacked if (tool := budget.tool_of(name))}


def _limits_without_effect(budget: CodexBudget) -> list[str]:
    return [name for name, tool in _limited_tools(budget).items() if uses_script(budget, tool)]


def _limit_field(budget: CodexBudget, tool: str) -> str:
    own = (name for name, each in _limited_tools(budget).items() if is_named(each, tool))
    return OUTPUT_LIMIT if uses_script(budget, tool) else next(own, OUTPUT_LIMIT)


def _adjust(budget: CodexBudget) -> Layer:
    settings = limits_under(model_of(budget), budget.stacked)
    settings["model"] = settings["model"]._replace(value=_model_name(budget))
    if settings[OUTPUT_LIMIT].value > CALL_LIMIT.amount:
        note = f"the shell and scripts stop at {CALL_LIMIT.amount}"
        settings[OUTPUT_LIMIT] = settings[OUTPUT_LIMIT]._replace(note=note)
    for name in _limits_without_effect(budget):
        settings[name] = settings[name]._replace(note="no effect in code mode")
    return settings


def _settings(budget: CodexBudget, tool: str | None) -> Layer:
    resolved = budget.resolved
    if tool is None:
        return resolved
    field = _limit_field(budget, tool)
    limit = resolved[field]
    if field != OUTPUT_LIMIT:
        hidden = resolved[OUTPUT_LIMIT]._replace(shadows=())
        limit = limit._replace(shadows=(*limit.shadows, hidden))
    elif uses_script(budget, tool) or not is_mcp(tool):
        limit = clamped(limit, CALL_LIMIT.amount)
    others = {name for name, own in _limited_tools(budget).items() if not is_named(own, tool)}
    return {name: resolved[name] for name in resolved if name not in others} | {OUTPUT_LIMIT: limit}


def shaper_of(budget: CodexBudget, tool: str) -> CodexShaper:
    field = _limit_field(budget, tool)
    setting, limit = budget.resolved[field], model_of(budget).output_limit
    if field == OUTPUT_LIMIT and limit.in_bytes and setting.origin != "default":
        limit = Limit(setting.value * BYTES_PER_TOKEN, in_bytes=True)
    elif setting.origin != "default":
        limit = Limit(setting.value)
    if uses_script(budget, tool):
        return ScriptShaper(limit, field, of_shell=not is_mcp(tool))
    return McpShaper(limit, field) if is_mcp(tool) else ShellShaper(limit, field)


def _output(budget: CodexBudget, tool: str | None) -> ToolOutput:
    shaper = shaper_of(budget, tool or SHELL)
    return ToolOutput(shaper, shaper.output_limits())


def _tool_caveat(budget: CodexBudget, tool: str) -> str | None:
    if budget.tool_name(tool) in (SHELL, SCRIPT) or is_mcp(tool):
        return None
    known = f"`{SHELL}`, `{SCRIPT}` and `mcp__SERVER__TOOL`"
    return f"{quote(tool)} is treated as the shell. The tools that budgetlint simulates are {known}"


def _field_name(budget: CodexBudget, typed: str, tool: str | None) -> str:
    if tool and typed == "output_token_limit":
        return OUTPUT_LIMIT
    return f"agents.{typed}" if typed == "max_threads" else typed


def project_instructions(budget: CodexBudget, unsaved: Source | None = None) -> list[Instructions]:
    markers, fallbacks, limit = (budget.stacked[n].value for n in (MARKERS, FALLBACKS, DOC_LIMIT))
    folders = places.project_folders(budget.folder, markers, budget.workspace, places.exists)
    return load_instructions(folders, fallbacks, limit, budget.workspace, unsaved)


def _faults(budget: CodexBudget) -> Faults:
    """Sort the faults. Without the user's files, a missing server or catalog may be in them."""
    sees_all, files = not budget.workspace.repository_only, budget.files
    catalog, found = budget.stacked[CATALOG], list[Finding]()
    if not _catalog(budget) and (sees_all or not _is_outside(catalog)):
        found += faults.catalog_faults(catalog)
    for index, file in enumerate(files):
        found += faults.faults_after_merging(file, files[index + 1 :], budget.command_line)
        if sees_all:
            found += faults.server_faults(file, file.entries(SERVERS), files)
        found += faults.profile_faults(file, budget.state.profile)
        found += faults.trust_faults(file)
    return Faults.by_effect(found)


def _is_outside(catalog: Setting) -> bool:
    """Whether the path is outside the repository, and so may exist on the author's machine."""
    return bool(catalog.value.startswith("~") or os.path.isabs(catalog.value))


def _check(budget: CodexBudget, file: CodexFile) -> Iterator[Finding]:
    stacked = budget.stacked
    yield from rules.zero_findings(file)
    yield from rules.no_effect_findings(file, stacked)
    if _catalog(budget):
        model = budget.resolved["model"]
        yield from rules.code_mode_findings(file, _limits_without_effect(budget), model)
        yield from rules.clamp_findings(file, model_of(budget), stacked)
    if FALLBACKS in file.layer and file.scope == "project":
        yield from rules.fallback_findings(file, project_instructions(budget), stacked)


def lint_config(source: Source, workspace: Workspace) -> Iterator[Finding]:
    """Check one config file as if it were trusted. A server without limits is not reported."""
    selection = Selection(source.path.parent, source=source)
    loaded = _load(selection, workspace, trusted=True)
    budget: CodexBudget = Budget(SPEC, selection, workspace, loaded)
    file = next(file for file in budget.files if file.path == source.path)
    yield from file.findings
    slots = file.document.slots.values()
    limited = (slot.path[1] for slot in slots if slot.field.is_setting and slot.path[0] == SERVERS)
    yield from faults.server_faults(file, dict.fromkeys(map(str, limited)), budget.files)
    yield from faults.profile_faults(file, budget.state.profile)
    yield from faults.trust_faults(file)
    catalog = budget.stacked[CATALOG]
    is_own = CATALOG in file.layer and catalog.span == file.layer[CATALOG].span
    if is_own and not _catalog(budget) and not (_is_outside(catalog) and file.scope == "project"):
        yield from faults.catalog_faults(catalog)
    yield from _check(budget, file)


def _write(budget: CodexBudget, document: Document, keys: KeyPath, value: object) -> Document:
    """Refuse a limit on an undefined server. The user's file cannot rely on a project's server."""
    files = budget.loaded.files
    if document.source.path.parent == budget.state.home:
        files = [file for file in files if file.scope != "project"]
    if keys[0] == SERVERS and not faults.has_transport(server := str(keys[1]), files):
        raise BudgetError(
            f"the server {quote(server)} has no `command` or `url` for this file, so Codex would "
            "not start with a limit on it. Add the server first, or change --scope"
        )
    return set_value(document, keys, value)


SPEC = BudgetSpec(
    "codex",
    SCHEMA,
    _load,
    _output,
    Editing(lambda budget, source: CodexFile(source).document, new_text="", write=_write),
    Tools(
        usual=[SHELL],
        names=dict.fromkeys(SHELL_NAMES, SHELL),
        own_setting=rf"{SERVERS}\.(?P<server>.+?)\.tools\.(?P<tool>.+)\.output_token_limit",
        caveat=_tool_caveat,
    ),
    Arguments(_field_name),
    adjust=_adjust,
    settings=_settings,
    faults=_faults,
    check=_check,
)
open_budget = SPEC.open
