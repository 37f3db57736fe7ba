"""The budget of one sub-agent: its frontmatter, on top of the settings of its session."""

import sys
from functools import cached_property
from pathlib import Path

from budgetlint.core.budget import Budget, Change, SavedEdit, Selection, ToolOutput
from budgetlint.core.budget_spec import Arguments, BudgetSpec, Editing, Faults, Loaded, Tools
from budgetlint.core.config.document import Document
from budgetlint.core.config.layers import Layer, Setting, stack
from budgetlint.core.config.schema import Field
from budgetlint.core.config.spelling import did_you_mean
from budgetlint.core.config.values import parse_argument
from budgetlint.core.contract import Contract, read_contract
from budgetlint.core.errors import BudgetError, UsageError
from budgetlint.core.findings import Finding
from budgetlint.core.output.tokens import CLAUDE
from budgetlint.core.syntax.source import Source, display_path
from budgetlint.core.wording import listing, quote
from budgetlint.core.workspace import Workspace, absolute
from budgetlint.runtimes.claude_code.agents import budget_checks, loading, lookup
from budgetlint.runtimes.claude_code.agents.definition import (
    BUDGET,
    CONTRACT,
    PER_TOOL,
    SCHEMA,
    Definition,
    limits_for,
    tool_in,
    written_limits,
)
from budgetlint.runtimes.claude_code.agents.frontmatter import block_of
from budgetlint.runtimes.claude_code.agents.location import (
    claude_folder_of,
    plugin_with_agent,
    project_of,
)
from budgetlint.runtimes.claude_code.hook.limits import TOOL_FIELDS
from budgetlint.runtimes.claude_code.reading import WorkspaceFiles
from budgetlint.runtimes.claude_code.settings import budget as session_budget
from budgetlint.runtimes.claude_code.settings.precedence import session_window
from budgetlint.runtimes.claude_code.settings.values import meant_value
from budgetlint.runtimes.claude_code.tools import MCP, family_of

_GENERATED = "a generated sub-agent. Use -a to name the agent's source file"
_NOT_LIMITS = ("name", "description", "mcpServers")
_CONTRACT_FIELDS = (f"{BUDGET}.summary_lines", f"{CONTRACT}.fields")


class Subagent:
    """A sub-agent's file, with the plugin and the session that it belongs to."""

    def __init__(self, source: Source, selection: Selection, workspace: Workspace) -> None:
        self.source, self.definition, self._workspace = source, Definition(source), workspace
        is_own = claude_folder_of(source.path, "agents", workspace)
        self.plugin = None if is_own else plugin_with_agent(source.path, workspace)
        self.name = self.definition.agent_type(self.plugin)
        user_folder = WorkspaceFiles(workspace).user_folder
        is_users = user_folder and source.path.is_relative_to(user_folder)
        self.project = (
            absolute(selection.folder) if is_users else project_of(source.path, workspace)
        )
        """The project in which it runs. For the user's own sub-agents, the current one."""
        self.session_assignments = [
            each for each in selection.assignments if _is_session_setting(each.partition("=")[0])
        ]
        self.origin = selection.find_origin and selection.find_origin(source.text, self.project)
        """The budget of the agent that this file was generated from, if it was."""

    @cached_property
    def session(self) -> session_budget.ClaudeCodeBudget:
        selection = Selection(self.project, assignments=self.session_assignments)
        return Budget(session_budget.SPEC, selection, self._workspace)

    def tool_limits(self, tool: str | None, command_line: Layer | None = None) -> Layer:
        """Return the sub-agent's own limits for one tool, without those of its session."""
        tool, in_file = tool or "Bash", {} if self.origin else self.definition.layer
        limits = limits_for(written_limits(stack(in_file, command_line or {})), tool)
        own = {f"{BUDGET}.{field}": setting for field, setting in limits.items()}
        return stack(_origin_limits(self.origin, tool), own) if self.origin else own


SubagentBudget = Budget[Subagent]


def open_subagent(selection: Selection, workspace: Workspace) -> SubagentBudget:
    """Open the sub-agent that -a names by its file or its type."""
    assert selection.agent is not None
    if selection.scope:
        raise UsageError("a sub-agent's values are in its own file. Leave out --scope")
    path = absolute(selection.folder / selection.agent)
    if not selection.agent.endswith(".md"):
        path = _path_of(selection.agent, str(selection.folder), WorkspaceFiles(workspace))
    source = workspace.read(path)
    budget: SubagentBudget = Budget(SPEC, selection._replace(source=source), workspace)
    definition = budget.state.definition
    if block_of(source.text) is None and not budget.dropped:
        raise UsageError(f"{display_path(path)} is not a sub-agent: it has no frontmatter")
    if selection.runtime is None and definition.is_generated:
        raise BudgetError(
            f"{display_path(path)} is {_GENERATED}, or add `--runtime claude-code` for "
            "what the hook applies"
        )
    if selection.runtime is None and BUDGET not in definition.document.value:
        budget.notes.append(
            f"this is a plain Claude Code sub-agent, with no `{BUDGET}`. `budget config set` "
            "adds one; `budget init` makes it an Abbyfile agent"
        )
    return budget


def contract_of(budget: Budget) -> Contract:
    """Return the contract as the hook applies it: only what is written counts."""
    agent = budget.state
    if not isinstance(agent, Subagent):
        raise UsageError("a session has no return contract. Name a sub-agent with -a")
    lines = budget.settings()["context_budget.summary_lines"].value
    fields = tuple(name for name, _ in agent.definition.return_fields)
    if lines or fields:
        return Contract(lines or sys.maxsize, fields)
    if in_prompt := read_contract(agent.source.text):
        return in_prompt
    raise UsageError(f"{quote(agent.name)} has no `return_contract` or `summary_lines`. Add one")


def _load(selection: Selection, workspace: Workspace) -> Loaded:
    assert selection.source is not None
    agent = Subagent(selection.source, selection, workspace)
    return Loaded(
        agent.project,
        [agent.definition],
        state=agent,
        name=agent.name,
        notes=agent.origin.notes if agent.origin else (),
        tools=dict.fromkeys(filter(agent.definition.may_use, budget_checks.CUT_TOOLS)),
        passed_on=agent.session_assignments,
    )


def _faults(budget: SubagentBudget) -> Faults:
    agent = budget.state
    effect = loading.STRIPPED if agent.plugin else loading.SKIPPED
    dropped = loading.unread_frontmatter(agent.definition.document, effect)
    own = [] if dropped else agent.definition.findings
    return Faults((), dropped, [*own, *(agent.origin.dropped if agent.origin else ())])


def _adjust(budget: SubagentBudget) -> Layer:
    own = {
        name: setting
        for name, setting in budget.stacked.items()
        if name not in _NOT_LIMITS and (setting.value or not tool_in(name))
    }
    window = own["autoCompactWindow"]
    session = session_window(budget.state.session.resolved)
    if window.value and session.value and session.value < window.value:
        note = "the session's smaller window"
        beating = Setting(session.value, session.origin, window.field, session.span, note)
        return stack(own, {"autoCompactWindow": beating})
    return own


def _settings(budget: SubagentBudget, tool: str | None) -> Layer:
    own, origin = budget.resolved, budget.state.origin
    if origin:  # its contract is in its prompt
        own = {name: each for name, each in own.items() if name not in _CONTRACT_FIELDS}
    if tool is None:
        return (
            stack(own, _all_origin_limits(budget, origin), budget.command_line) if origin else own
        )
    base = {name: value for name, value in own.items() if not tool_in(name)}
    return (
        base
        | budget.state.tool_limits(tool, budget.command_line)
        | budget.state.session.settings(tool)
    )


def _all_origin_limits(budget: SubagentBudget, origin: Budget) -> Layer:
    """A generated sub-agent's limits, with `per_tool` under Claude Code's names."""
    base = _origin_limits(origin, None)
    return base | {
        name.replace(f"{BUDGET}.", f"{PER_TOOL}{tool}."): setting
        for tool in budget.tools()
        for name, setting in _origin_limits(origin, tool).items()
        if setting != base.get(name)
    }


def _is_served_by(origin: Budget, tool: str) -> bool:
    """Return whether the tool belongs to the MCP server of the agent that `origin` is for."""
    return tool.startswith(f"mcp__{origin.name}__")


def _origin_limits(origin: Budget, tool: str | None) -> Layer:
    """Return the limits that a generated sub-agent's source sets, for one tool or for all."""
    if tool and _is_served_by(origin, tool):
        return {}
    family = family_of(tool or "")
    settings = origin.settings(family.capitalize() if family and family != MCP else tool)
    names = (f"context_budget.{field}" for field in TOOL_FIELDS)
    return {name: settings[name] for name in names if settings[name].origin != "default"}


def _output(budget: SubagentBudget, tool: str | None) -> ToolOutput:
    return session_budget.tool_output(
        budget.state.session, tool, budget.state.tool_limits(tool, budget.command_line)
    )


def _tool_caveat(budget: SubagentBudget, tool: str) -> str | None:
    if budget.state.origin and _is_served_by(budget.state.origin, tool):
        return (
            f"the agent's own server cuts {quote(tool)} first. To see that cut, use -a to name "
            "the agent's source file"
        )
    return budget_checks.tool_caveat(tool)


def _unenforced(budget: SubagentBudget) -> list[Finding]:
    agent = budget.state
    return list(budget_checks.check_hook(agent.definition, agent.plugin, agent.session))


def _field_name(budget: SubagentBudget, typed: str, tool: str | None) -> str:
    """Return a field's full name. `context_budget.` may be left out before `per_tool`."""
    if _is_session_setting(typed):
        if tool:
            return budget.state.session.canonical_name(typed, tool)
        raise BudgetError(
            f"{quote(typed)} is a setting of the whole session, not of one sub-agent. "
            "Leave out -a, and give `--runtime claude-code`"
        )
    name = f"{BUDGET}.{typed}" if typed.partition(".")[0] == "per_tool" else typed
    for written in budget.state.definition.tool_keys:
        prefix = f"{PER_TOOL}{written}."
        if f"{name}.".lower().startswith(prefix.lower()):
            return (prefix + name[len(prefix) :]).removesuffix(".")
    return name


def _parse_value(name: str, field: Field, text: str) -> object:
    if field.items.type == "object":  # return fields, typed as their names
        named = field.items.properties["name"]
        return [{"name": parse_argument(name, named, each.strip())} for each in text.split(",")]
    meant = meant_value(name, field, text) if name == "autoCompactWindow" else None
    return meant or parse_argument(name, field, text)


def _read_for_editing(budget: SubagentBudget, source: Source) -> Document:
    if budget.state.definition.is_generated:
        raise BudgetError(f"{display_path(source.path)} is {_GENERATED}")
    if budget.dropped:
        raise BudgetError(f"{budget.dropped[0]} The file was left as it is.")
    return Definition(source).document


def _report(budget: SubagentBudget, edit: SavedEdit) -> Change:
    change = budget.report_edit(edit)
    if edit.text is None or not edit.name.startswith(BUDGET):
        return change
    warnings = list(change.warnings)
    if (tool := tool_in(edit.name)) and (caveat := budget.tool_caveat(tool)):
        warnings.append(f"this does nothing: {caveat}")
    warnings += [finding.text for finding in budget.reopened().unenforced_limits()[:1]]
    return change._replace(warnings=warnings)


def _is_session_setting(field: str) -> bool:
    """Return whether a typed name is a field of the settings, and not of a sub-agent."""
    first, session = field.strip().partition(".")[0], session_budget.SPEC.schema
    is_setting = session.at(first) or session.at("env", first) or family_of(first)
    return bool(is_setting) and first not in SCHEMA.properties


def _path_of(typed: str, project: str, files: WorkspaceFiles) -> Path:
    paths = lookup.agents_called(typed, project, files)
    if len(paths) == 1:
        return Path(*paths.values())
    if paths:
        raise UsageError(f"several plugins have a {quote(typed)}. Choose {listing(paths)}")
    names = [name for name, _, _ in lookup.own_agents(project, files)]
    remedy = did_you_mean(typed, names) or "Use -a with its `name`, or with the path of its file"
    raise UsageError(f"{quote(typed)} is neither a file nor a sub-agent. {remedy}")


SPEC = BudgetSpec(
    "claude-code",
    SCHEMA,
    _load,
    _output,
    Editing(_read_for_editing, new_text="", report=_report),
    Tools(own_setting=rf"{BUDGET}\.per_tool\.(?P<tool>.+)\.[^.]+", caveat=_tool_caveat),
    Arguments(_field_name, _parse_value),
    token_estimator=CLAUDE,
    adjust=_adjust,
    settings=_settings,
    faults=_faults,
    unenforced=_unenforced,
)
