"""An Abbyfile agent's budget, with the user's config.yaml."""

import json
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from budgetlint.core.budget import Budget, Change, OutputLimits, Overflow, Selection
from budgetlint.core.config.layers import Layer, Setting, command_line_layer, defaults, stack
from budgetlint.core.config.schema import load_schema
from budgetlint.core.config.spelling import did_you_mean
from budgetlint.core.config.units import format_go_duration, parse_go_duration
from budgetlint.core.errors import BudgetError, UsageError
from budgetlint.core.output.tokens import CLAUDE
from budgetlint.core.syntax.source import Source, Span, relative_path
from budgetlint.core.wording import listing, quote
from budgetlint.core.workspace import Workspace, absolute
from budgetlint.runtimes.abbyfile.files.agent import Agent
from budgetlint.runtimes.abbyfile.files.manifest import Listing, listing_of, nearest_manifest
from budgetlint.runtimes.abbyfile.files.overrides import Overrides
from budgetlint.runtimes.abbyfile.frontmatter.delimiters import looks_like_agent
from budgetlint.runtimes.abbyfile.frontmatter.generated import marked_version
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
    config_fields,
    tool_fields,
)
from budgetlint.runtimes.abbyfile.tools import BUILT_IN, INSTRUCTIONS_TOOL

if TYPE_CHECKING:
    from budgetlint.core.output.shaping import Shaper
    from budgetlint.core.output.store import Store
    from budgetlint.runtimes.abbyfile.override_edits import OverridesEditor

_TOOL_ASSIGNMENT = re.compile(rf"(?:{BLOCK}\.)?per_tool\.([^=]+)\.([^.=]+=.*)", re.S)
_SOURCES = {"override": "override", "command_line": "command_line"}


def open_budget(selection: Selection, workspace: Workspace) -> "AbbyfileBudget":
    overrides = selection.flags.get("overrides")
    config = selection.folder / overrides if overrides else None
    if config:
        workspace.admit_pipe(absolute(config))
    found, notes = None, []
    try:
        found = find_agent(selection, workspace)
    except SeveralAgents as several:
        if selection.needs_agent or selection.agent:
            raise
        notes.append(f"going on without an agent, since {several}")
    budget = AbbyfileBudget(
        workspace,
        workspace.read(found.path) if found and found.path else None,
        found.listing if found else None,
        name=found.name if found else None,
        config=config and absolute(config),
        assignments=selection.assignments,
    )
    budget.notes = [*notes, *budget.notes]
    return budget


def budget_named(name: str, folder: Path, workspace: Workspace) -> "AbbyfileBudget":
    """That of the project's agent of this name, or else what its config.yaml alone sets."""
    agent = next((each for each in project_agents(folder, workspace) if each.name == name), None)
    source = workspace.read_if_present(agent.path) if agent and agent.path else None
    return AbbyfileBudget(workspace, source, agent.listing if agent else None, name=name)


class AbbyfileBudget(Budget):
    runtime = "abbyfile"
    token_estimator = CLAUDE

    def __init__(
        self,
        workspace: Workspace,
        source: Source | None = None,
        listing: Listing | None = None,
        *,
        name: str | None = None,
        config: Path | None = None,
        assignments: Sequence[str] = (),
    ) -> None:
        self.agent = Agent.as_read(source) if source else None
        self.listing = listing
        self.name = listing.key if listing else name or (self.agent.name if self.agent else None)
        is_valid = re.fullmatch(
            load_schema("agent").leaves["name"].schema["pattern"], self.name or ""
        )
        installed = installed_agents(workspace)
        self._has_home = installed is not None
        self.folder = installed / self.name if installed and self.name and is_valid else None
        """Where the installed agent keeps its files. None without a name that can be a folder's."""
        self._config = config or (self.folder / "config.yaml" if self.folder else None)
        saved = workspace.read_if_present(self._config) if self._config else None
        self.overrides = Overrides(saved) if saved else None
        self._assignments = assignments
        self.resolution = self.resolve(self.overrides)
        self.notes = self._notes(config, saved)
        if self.overrides:
            self.dropped = self.overrides.dropped_for
            self.warnings = [] if self.dropped else self.overrides.faults
        if self.agent:
            from budgetlint.runtimes.abbyfile.checks import misreadings, refusals

            self.refusals = refusals(self.agent)
            if not self.refusals:
                self.warnings = [*misreadings(self.agent), *self.warnings]

    def _notes(self, config: Path | None, saved: Source | None) -> list[str]:
        if config and not saved:
            return [f"{config} does not exist, so it overrides nothing"]
        if self.name and not self.agent:
            return [
                f"the frontmatter of {quote(self.name)} is not at hand, so defaults stand for it"
            ]
        return []

    def raise_if_invalid(self) -> Self:
        agent = self.agent
        if self.refusals and agent and not self.listing:
            text, place = agent.source.text, relative_path(agent.source.path)
            if marked_version(text) is not None:
                raise BudgetError(f"{place} is a generated sub-agent. Give -a the agent's source")
            if agent.documents and not looks_like_agent(text):
                remedy = "If it is a plain sub-agent, convert it with `budget init`"
                raise BudgetError(f"{str(self.refusals[0]).removesuffix('.')}. {remedy}")
        return super().raise_if_invalid()

    def resolve(self, overrides: Overrides | None) -> Resolution:
        """The budget under that config.yaml and the `--set` values."""
        for_base = []
        for_tools: dict[str, Layer] = {}
        for assignment in self._assignments:
            if match := _TOOL_ASSIGNMENT.fullmatch(assignment):
                own = command_line_layer([match[2]], tool_fields())
                layer = for_tools.setdefault(self.tool_name(match[1]), {})
                layer.update({f"{BLOCK}.{name}": setting for name, setting in own.items()})
            else:
                for_base.append(assignment)
        layers = overrides.layers if overrides else []
        return Resolution(
            self.agent,
            *layers,
            command_line_layer(for_base, config_fields()),
            command_line_tools=for_tools,
        )

    def settings(self, tool: str | None = None) -> Layer:
        if tool:
            inline = defaults({f"{BLOCK}.inline_large": tool_fields()["inline_large"]})
            own = self.resolution.per_tool.get(self.tool_name(tool), {})
            resolved = stack(self.resolution.base, inline, own)
        else:
            resolved = dict(self.resolution.base)
            for name, own in self.resolution.per_tool.items():
                effective = self.resolution.for_tool(name)
                for field in own:
                    resolved[f"{PER_TOOL}.{name}{field.removeprefix(BLOCK)}"] = effective[field]
        in_block_order = sorted(resolved, key=lambda name: self._blocks.index(name.split(".")[0]))
        return {name: _as_it_runs(name, resolved[name]) for name in in_block_order}

    @cached_property
    def _blocks(self) -> list[str]:
        return list(load_schema("overrides").properties)

    def hint(self, tool: str) -> int | None:
        return self.resolution.hint(self.tool_name(tool))

    def tools(self) -> dict[str, Span]:
        return self.agent.served_tools if self.agent else {}

    def tool_name(self, native: str) -> str:
        is_own = native in self.tools()
        return native if is_own else BUILT_IN.get(native.capitalize(), native)

    def mcp_tool_name(self, server: str, tool: str) -> str:
        return self.tool_name(tool)

    def tool_caveat(self, tool: str) -> str | None:
        known = [*self.agent.served_tools, *self.resolution.per_tool] if self.agent else None
        if known is None or self.tool_name(tool) in known:
            return None
        remedy = did_you_mean(tool, known) or f"It has {listing(dict.fromkeys(known), 'and')}"
        return f"this agent has no tool {quote(tool)}, so the base budget applies. {remedy}"

    def source_of(self, setting: Setting) -> str:
        return _SOURCES.get(setting.origin, "compiled")

    def show(self, setting: Setting) -> str:
        if isinstance(setting.value, list):
            compact = json.dumps(setting.value, ensure_ascii=False, separators=(",", ":"))
            return re.sub("[<>&\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", compact)
        if setting.field.unit == "duration" and setting.origin == "override" and setting.span:
            as_written = setting.span.source.text[setting.span.start : setting.span.end].strip(
                "\"'"
            )
            if parse_go_duration(as_written) == parse_go_duration(setting.value):
                return as_written
        return super().show(setting)

    def closing_lines(self) -> list[str]:
        present = self.overrides.document.value if self.overrides and not self.dropped else {}
        blocks = ("memory_limits", "command_policy")
        return [f"{block}: (override)" for block in blocks if block in present]

    def config_path(self) -> Path:
        if self._config is None:
            self.raise_if_invalid()
            if self.name and not self._has_home:
                raise UsageError("there is no home folder for config.yaml. Set HOME")
            raise UsageError(
                "there is no agent here. Name one with -a, by its file or its name. "
                "`budget init` starts one, or converts a plain sub-agent"
            )
        return self._config

    def set(self, field: str, text: str) -> Change:
        return self._editor().set(field, text)

    def reset(self, field: str) -> Change:
        return self._editor().reset(field)

    def _editor(self) -> "OverridesEditor":
        from budgetlint.runtimes.abbyfile.override_edits import OverridesEditor

        return OverridesEditor(
            self.config_path, self.agent, self.listing, self.overrides, self.resolve
        )

    def tool_of(self, name: str) -> str | None:
        is_own = name.startswith(f"{PER_TOOL}.")
        return name.removeprefix(f"{PER_TOOL}.").rpartition(".")[0] if is_own else None

    def shaper(self, tool: str | None) -> "Shaper":
        from budgetlint.runtimes.abbyfile.output.shaping import runtime_shaper

        name = self.tool_name(tool) if tool else None
        store = next(iter(self.stores()), None)
        return runtime_shaper(self.settings(tool), name, self.agent, self.listing, store)

    def output_limits(self, tool: str | None) -> OutputLimits:
        from budgetlint.runtimes.abbyfile.output.shaping import room_of

        return room_of(self.settings(tool))

    def overflow(self, tool: str | None) -> Overflow:
        spills = self.settings(tool)[f"{BLOCK}.on_overflow"].value == "spill"
        store = next(iter(self.stores()), None) if spills else None
        is_exempt = tool == INSTRUCTIONS_TOOL
        return Overflow("spill", "head-tail", store, lambda saved: [saved.uri], is_exempt)

    def stores(self) -> "list[Store]":
        from budgetlint.runtimes.abbyfile.output.spills import stores_of

        return stores_of(self.folder, self.settings(), self.agent) if self.folder else []


def _as_it_runs(name: str, setting: Setting) -> Setting:
    if setting.field.unit != "duration":
        return setting
    duration = parse_go_duration(setting.value) or 0
    if name == "tool_timeout" and not duration:
        return setting._replace(value=setting.field.default)
    return setting._replace(value=format_go_duration(duration))


def budget_of_agent(source: Source, workspace: Workspace) -> AbbyfileBudget:
    return AbbyfileBudget(workspace, source, listing_of(source.path, workspace))


def budget_of_overrides(source: Source, workspace: Workspace) -> AbbyfileBudget:
    name, manifest = source.path.parent.name, nearest_manifest(source.path.parent, workspace)
    listing = manifest.listings.get(name) if manifest else None
    agent = workspace.read_if_present(listing.path) if listing else None
    return AbbyfileBudget(workspace, agent, listing, name=name, config=source.path)
