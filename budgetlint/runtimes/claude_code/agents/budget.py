"""The budget of one sub-agent: its frontmatter, on top of the settings of its session."""

import math
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from budgetlint.core.budget import Budget, OutputCap, OutputLimits, Overflow, Selection
from budgetlint.core.config.config_file import ConfigFile
from budgetlint.core.config.document import Document
from budgetlint.core.config.layers import Layer, Setting, stack
from budgetlint.core.config.schema import Field
from budgetlint.core.config.spelling import did_you_mean
from budgetlint.core.config.values import parse_argument
from budgetlint.core.errors import BudgetError, UsageError
from budgetlint.core.findings import Finding
from budgetlint.core.layered_budget import LayeredBudget, LayerPlace
from budgetlint.core.output.tokens import CLAUDE
from budgetlint.core.syntax.source import Source, Span, display_path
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
from budgetlint.runtimes.claude_code.agents.generated import inherited_limits, is_served_by
from budgetlint.runtimes.claude_code.agents.location import (
    home_of,
    plugin_with_agent,
    project_of,
)
from budgetlint.runtimes.claude_code.reading import WorkspaceFiles
from budgetlint.runtimes.claude_code.settings.budget import ClaudeCodeBudget
from budgetlint.runtimes.claude_code.settings.precedence import WINDOW_VARIABLE
from budgetlint.runtimes.claude_code.settings.values import meant_value
from budgetlint.runtimes.claude_code.tools import family_of

if TYPE_CHECKING:
    from budgetlint.core.output.shaping import Shaper
    from budgetlint.core.output.store import Store

_GENERATED = "a generated sub-agent. Give -a the agent's source"
_NOT_LIMITS = ("name", "description", "mcpServers")
_CONTRACT_FIELDS = (f"{BUDGET}.summary_lines", f"{CONTRACT}.fields")


class SubagentBudget(LayeredBudget):
    runtime = "claude-code"
    token_estimator = CLAUDE
    schema = SCHEMA
    source: Source
    _generator: Budget | None = None

    def __init__(self, selection: Selection, workspace: Workspace, source: Source) -> None:
        self.definition = Definition(source)
        is_own = home_of(source.path, "agents", workspace)
        self.plugin = None if is_own else plugin_with_agent(source.path, workspace)
        assignments = selection.assignments
        self._session_assignments = [
            each for each in assignments if _is_session_setting(each.partition("=")[0])
        ]
        own = [each for each in assignments if each not in self._session_assignments]
        super().__init__(selection._replace(assignments=own), workspace, source)
        self.name: str = self.definition.agent_type(self.plugin)

    @classmethod
    def open(cls, selection: Selection, workspace: Workspace) -> Self:
        """-a is the sub-agent's file, or its type."""
        assert selection.agent is not None
        if selection.scope:
            raise UsageError("a sub-agent's values stand in its own file. Leave out --scope")
        path = absolute(selection.folder / selection.agent)
        if not selection.agent.endswith(".md"):
            path = _path_of(selection.agent, str(selection.folder), WorkspaceFiles(workspace))
        budget = cls(selection, workspace, workspace.read(path))
        if block_of(budget.source.text) is None and not budget.dropped:
            raise UsageError(f"{display_path(path)} is no sub-agent: it has no frontmatter")
        if budget.definition.is_generated:
            if selection.runtime is None:
                raise BudgetError(
                    f"{display_path(path)} is {_GENERATED}, or add `--runtime claude-code` for "
                    "what the hook applies"
                )
        elif selection.runtime is None and BUDGET not in budget.definition.document.value:
            budget.notes = [
                f"this is a plain Claude Code sub-agent, with no `{BUDGET}`. `budget config set` "
                "adds one; `budget init` makes it an Abbyfile agent"
            ]
        return budget

    @cached_property
    def session(self) -> ClaudeCodeBudget:
        return ClaudeCodeBudget(
            Selection(self.folder, assignments=self._session_assignments), self.workspace
        )

    def inherit(self, find_source: Callable[[str, Path], Budget | None]) -> None:
        self._generator = find_source(self.source.text, self.folder)
        if self._generator:
            self.notes = [*self.notes, *self._generator.notes]
            self.warnings = [*self.warnings, *self._generator.dropped]

    def folder_of(self, path: Path) -> Path:
        """The project that a sub-agent runs in. The user's own run in the one at hand."""
        user_folder = WorkspaceFiles(self.workspace).user_folder
        if user_folder and path.is_relative_to(user_folder):
            return absolute(self.selection.folder)
        return project_of(path, self.workspace)

    def places(self) -> list[LayerPlace]:
        return [LayerPlace("frontmatter", self.source.path)]

    def read(self, source: Source, scope: str) -> ConfigFile:
        return self.definition if source is self.source else Definition(source)

    def classify_errors(self) -> None:
        effect = loading.STRIPPED if self.plugin else loading.SKIPPED
        self.dropped = loading.unread_frontmatter(self.definition.document, effect)
        self.warnings = [] if self.dropped else self.definition.findings

    def in_effect(self, stacked: Layer) -> Layer:
        own = {
            name: setting
            for name, setting in stacked.items()
            if name not in _NOT_LIMITS and (setting.value or not tool_in(name))
        }
        window = own["autoCompactWindow"]
        if window.value and (variable := self.session.settings()[WINDOW_VARIABLE]).value:
            note = "CLAUDE_CODE_AUTO_COMPACT_WINDOW"
            beating = Setting(variable.value, variable.origin, window.field, variable.span, note)
            return stack(own, {"autoCompactWindow": beating})
        return own

    def settings(self, tool: str | None = None) -> Layer:
        own = self.resolved
        if self._generator:  # its contract stands in its prompt
            own = {name: each for name, each in own.items() if name not in _CONTRACT_FIELDS}
        if tool is None:
            return stack(own, self._inherited(), self.command_line) if self._generator else own
        base = {name: value for name, value in own.items() if not tool_in(name)}
        return base | self.tool_limits(tool) | self.session.settings(tool)

    def _inherited(self) -> Layer:
        """A generated sub-agent's limits, with `per_tool` under Claude Code's names."""
        assert self._generator
        base = inherited_limits(self._generator, None)
        return base | {
            name.replace(f"{BUDGET}.", f"{PER_TOOL}{tool}."): setting
            for tool in self.tools()
            for name, setting in inherited_limits(self._generator, tool).items()
            if setting != base.get(name)
        }

    def tool_limits(self, tool: str | None) -> Layer:
        tool, generator = tool or "Bash", self._generator
        limits = limits_for(written_limits(self.command_line if generator else self.resolved), tool)
        own = {f"{BUDGET}.{field}": setting for field, setting in limits.items()}
        return stack(inherited_limits(generator, tool), own) if generator else own

    def canonical_name(self, field: str, tool: str | None = None) -> str:
        """A field's full name.

        `per_tool.` may lack its block, and a tool may be in any letter case.
        """
        if _is_session_setting(field):
            if tool:
                return self.session.canonical_name(field, tool)
            raise BudgetError(
                f"{quote(field)} is a setting of the whole session, not of one sub-agent. "
                "Leave out -a, and give `--runtime claude-code`"
            )
        name = f"{BUDGET}.{field}" if field.partition(".")[0] == "per_tool" else field
        for written in self.definition.tool_keys:
            prefix = f"{PER_TOOL}{written}."
            if f"{name}.".lower().startswith(prefix.lower()):
                return (prefix + name[len(prefix) :]).removesuffix(".")
        return name

    def parse_value(self, name: str, field: Field, text: str) -> object:
        if field.items.type == "object":  # return fields, typed as their names
            named = field.items.properties["name"]
            return [{"name": parse_argument(name, named, each.strip())} for each in text.split(",")]
        meant = meant_value(field, text) if name == "autoCompactWindow" else None
        return meant or parse_argument(name, field, text)

    def tool_of(self, name: str) -> str | None:
        return tool_in(name)

    def tools(self) -> dict[str, Span | None]:
        return dict.fromkeys(filter(self.definition.may_use, budget_checks.CUT_TOOLS))

    def tool_caveat(self, tool: str) -> str | None:
        if self._generator and is_served_by(self._generator, tool):
            return f"the agent's own server cuts {quote(tool)} first. For that, give -a its source"
        return budget_checks.tool_caveat(tool)

    def output_caps(self) -> list[OutputCap]:
        caps = []
        for name, setting in self.definition.layer.items():
            field = name.rpartition(".")[2]
            if not name.startswith(BUDGET) or (tool_in(name) and not setting.value):
                continue
            if field == "max_output_bytes":
                caps.append(OutputCap(name, setting, max_bytes=setting.value or math.inf))
            elif field == "max_output_lines":
                caps.append(OutputCap(name, setting, max_lines=setting.value or math.inf))
            elif setting.value == "passthrough":
                caps.append(OutputCap(name, setting, math.inf, math.inf))
        return caps

    def shaper(self, tool: str | None) -> "Shaper":
        return self.session.shaper(tool, agent_limits=self.tool_limits(tool))

    def output_limits(self, tool: str | None) -> OutputLimits:
        return self.session.output_limits(tool, agent_limits=self.tool_limits(tool))

    def overflow(self, tool: str | None) -> Overflow | None:
        return self.session.overflow(tool)

    def stores(self) -> "list[Store]":
        return self.session.stores()

    def edit_file(self, edit: Callable[[Document], Document]) -> bool:
        if self.definition.is_generated:
            raise BudgetError(f"{display_path(self.source.path)} is {_GENERATED}")
        if self.dropped:
            raise BudgetError(f"{self.dropped[0]} The file was left as it is.")
        return super().edit_file(edit)

    def warnings_after_set(self, name: str) -> list[str]:
        warnings = super().warnings_after_set(name)
        if (tool := tool_in(name)) and (caveat := self.tool_caveat(tool)):
            warnings.append(f"this does nothing: {caveat}")
        if name.startswith(BUDGET):
            warnings += [finding.text for finding in self.unenforced_limits()][:1]
        return warnings

    def unenforced_limits(self) -> list[Finding]:
        return list(budget_checks.check_hook(self.definition, self.plugin, self.session))


def _is_session_setting(field: str) -> bool:
    """Whether a typed name is one of the settings', and none of a sub-agent's."""
    first, session = field.strip().partition(".")[0], ClaudeCodeBudget.schema
    is_setting = session.at(first) or session.at("env", first) or family_of(first)
    return bool(is_setting) and first not in SCHEMA.properties


def _path_of(typed: str, project: str, files: WorkspaceFiles) -> Path:
    paths = lookup.agents_called(typed, project, files)
    if len(paths) == 1:
        return Path(*paths.values())
    if paths:
        raise UsageError(f"several plugins have a {quote(typed)}. Choose {listing(paths)}")
    names = [name for name, _, _ in lookup.own_agents(project, files)]
    remedy = did_you_mean(typed, names) or "Give -a its `name`, or the path of its file"
    raise UsageError(f"{quote(typed)} is neither a file nor a sub-agent. {remedy}")


def budget_of_subagent(source: Source, workspace: Workspace) -> SubagentBudget:
    return SubagentBudget(Selection(source.path.parent), workspace, source)
