"""The settings in effect for one project: the shell's variables, then user, project and local."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from budgetlint.core.budget import OutputCap, OutputLimits, Overflow, Selection
from budgetlint.core.config import editing
from budgetlint.core.config.config_file import ConfigFile
from budgetlint.core.config.document import Document
from budgetlint.core.config.layers import Layer, Setting, defaults, stack
from budgetlint.core.config.schema import Field
from budgetlint.core.errors import UnknownField
from budgetlint.core.findings import Finding
from budgetlint.core.layered_budget import LayeredBudget, LayerPlace
from budgetlint.core.output.tokens import CLAUDE
from budgetlint.core.syntax.source import Source, Span
from budgetlint.core.syntax.tree import KeyPath, Mapping
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace, absolute
from budgetlint.runtimes.claude_code import native
from budgetlint.runtimes.claude_code.hook import rules as hook_rules
from budgetlint.runtimes.claude_code.hook.limits import AgentLimits
from budgetlint.runtimes.claude_code.places import project_folder, settings_files, user_folder
from budgetlint.runtimes.claude_code.settings import values
from budgetlint.runtimes.claude_code.settings.file import SCHEMA, SettingsFile
from budgetlint.runtimes.claude_code.settings.limit_rules import check_limits
from budgetlint.runtimes.claude_code.settings.native_rules import check_native
from budgetlint.runtimes.claude_code.settings.precedence import with_conflicts
from budgetlint.runtimes.claude_code.settings.tool_limits import limits_of, split_name
from budgetlint.runtimes.claude_code.tools import SETTING, cap_field, family_of, key_of

if TYPE_CHECKING:
    from budgetlint.core.output.shaping import Shaper
    from budgetlint.runtimes.claude_code.hook.shaper import HookShaper

_TOOLS = "`bash`, `powershell`, `read`, `grep`, `glob`, `mcp__SERVER__TOOL` and `mcp__SERVER__*`"
_ALWAYS_LISTED = ("bash", "read", "grep", "glob")
_EXCLUDES = "claudeMdExcludes"


class ClaudeCodeBudget(LayeredBudget):
    runtime = "claude-code"
    token_estimator = CLAUDE
    schema = SCHEMA
    files: list[SettingsFile]  # type: ignore[assignment]

    def folder_of(self, path: Path) -> Path:
        return path.parent.parent if path.parent.name == ".claude" else path.parent

    @cached_property
    def project(self) -> Path:
        """The folder whose `.claude` holds the shared settings."""
        if self.source or self.selection.starts_here:
            return self.folder
        environ, is_folder = self.workspace.environ, self.workspace.is_folder
        return absolute(project_folder(str(self.folder), environ, lambda f: is_folder(Path(f))))

    def places(self) -> list[LayerPlace]:
        home = self.workspace.home
        user = user_folder(self.workspace.environ, str(home)) if home else None
        files = settings_files(str(self.project), user)
        return [LayerPlace(scope, absolute(path)) for scope, path in files]

    def path_to_edit(self, scope: str, paths: Sequence[Path]) -> Path:
        return paths[-1]

    def read(self, source: Source, scope: str) -> SettingsFile:
        return SettingsFile(source, scope)

    def shell_layer(self) -> Layer:
        environ, variables = self.workspace.environ, SCHEMA.properties["env"].properties
        return {
            f"env.{name}": values.as_read(Setting(environ[name], "environment", field))
            for name, field in variables.items()
            if environ.get(name)
        }

    @cached_property
    def stacked(self) -> Layer:
        """The winning value of each name, before one setting bears on another."""
        unset, command_line = _as_read(defaults(SCHEMA.leaves)), _as_read(self.command_line)
        return stack(unset, self.shell_layer(), *self.layers(), command_line)

    @cached_property
    def resolved(self) -> Layer:
        resolved = with_conflicts(self.stacked)
        excludes = resolved[_EXCLUDES]
        globs = [glob for each in reversed((excludes, *excludes.shadows)) for glob in each.value]
        if len(excludes.shadows) > 1:
            merged = list(dict.fromkeys(globs))
            resolved[_EXCLUDES] = excludes._replace(value=merged, note="merged with other layers")
        return resolved

    def settings(self, tool: str | None = None) -> Layer:
        resolved = self.resolved
        if tool:
            return limits_of(tool, resolved) | {n: resolved[n] for n in native.settings_for(tool)}
        limits = [item for each in self.tools() for item in limits_of(each, resolved).items()]
        return dict(limits) | {n: s for n, s in resolved.items() if not n.startswith(SETTING)}

    def tools(self) -> dict[str, Span | None]:
        written = (self.tool_of(n) for n, each in self.stacked.items() if each.origin != "default")
        return dict.fromkeys([*_ALWAYS_LISTED, *filter(None, written)])

    def tool_of(self, name: str) -> str | None:
        return split_name(name)[0] or None

    def tool_caveat(self, tool: str) -> str | None:
        return None if family_of(tool) else f"{quote(tool)} cannot have a limit; {_TOOLS} can"

    def canonical_name(self, field: str, tool: str | None = None) -> str:
        written_tool, name = split_name(field)
        if written_tool or (tool and SCHEMA.at(SETTING, tool, name)):
            return key_of(written_tool or tool or "", name).removesuffix(".")
        return field

    def field_named(self, typed: str, *, or_block: bool = False) -> tuple[KeyPath, Field]:
        try:
            return super().field_named(typed, or_block=or_block)
        except UnknownField as error:
            if "Did you mean" in str(error) and (self.tool_of(typed) or "." not in typed):
                raise
        raise UnknownField(
            f"unknown field: {quote(typed)}. `budget config get --runtime claude-code` lists the "
            f"fields. A limit is TOOL.FIELD, such as `bash.maxBytes`; the tools are {_TOOLS}"
        )

    def parse_value(self, name: str, field: Field, text: str) -> object:
        parse = super().parse_value if self.tool_of(name) else values.parse_typed
        return parse(name, field, text)

    def with_value(self, document: Document, keys: KeyPath, value: object) -> Document:
        return editing.set_value(document, _paths_as_written(document, keys)[-1], value)

    def without_value(self, document: Document, keys: KeyPath) -> Document:
        for written in _paths_as_written(document, keys):
            document = super().without_value(document, written)
        return document

    def check(self, file: ConfigFile) -> Iterator[Finding]:
        assert isinstance(file, SettingsFile)
        yield from check_native(file, self.stacked)
        yield from check_limits(file, self.resolved)

    def warnings_after_set(self, name: str) -> list[str]:
        warnings = super().warnings_after_set(name)
        saved = next((file for file in self.files if file.path == self.config_path()), None)
        if saved and (tool := self.tool_of(name)):
            warnings += [finding.text for finding in hook_rules.check_hook(saved, self.files)]
            faults = (file.fault_for(tool) for file in self.files if file.is_readable)
            warnings += map(str, filter(None, faults))
            if name == key_of("read", "maxBytes") and saved.layer[name].value:
                warnings.append(native.CUT_READ_RISK)
        return warnings

    def unenforced_limits(self) -> list[Finding]:
        readable = (file for file in self.files if file.is_readable)
        return [found for file in readable for found in hook_rules.check_hook(file, self.files)]

    def hook_gap(self, event: str, name: str) -> str | None:
        """Why the hook does not run for this tool or sub-agent, as a clause. None if it does."""
        return hook_rules.hook_gap(self.files, event, name)

    def fault_for(self, tool: str) -> Finding | None:
        """The fault for which the hook leaves this tool's output alone."""
        return next(filter(None, (file.fault_for(tool) for file in self.files)), None)

    def hook_shaper(self, tool: str | None, agent_limits: Layer | None = None) -> "HookShaper":
        """What the hook alone does. `agent_limits` are those of the sub-agent that calls."""
        from budgetlint.core.output.cache_store import CacheStore
        from budgetlint.runtimes.claude_code.hook.shaper import HookShaper

        tool = tool or "Bash"
        limits = {} if self.fault_for(tool) else limits_of(tool, self.resolved)
        agent = AgentLimits.of(agent_limits or {})
        own = native.NativeLimits.of(tool, self.resolved)
        return HookShaper(tool, limits, agent, own, CacheStore())

    def shaper(self, tool: str | None, agent_limits: Layer | None = None) -> "Shaper":
        from budgetlint.runtimes.claude_code.shaper import ClaudeCodeShaper

        return ClaudeCodeShaper(self.hook_shaper(tool, agent_limits))

    def output_limits(self, tool: str | None, agent_limits: Layer | None = None) -> OutputLimits:
        hook = self.hook_shaper(tool, agent_limits)
        name, most = hook.tightest_bytes(hook.native.inline_setting)
        failure = min(most, native.failure_size(self.resolved)) if hook.family == "bash" else None
        head, tail = hook.wanted_lines()
        return OutputLimits(
            most,
            hook.max_lines,
            failure,
            head,
            tail,
            bytes_setting=name,
            lines_setting=hook.tightest_lines(),
        )

    def overflow(self, tool: str | None) -> Overflow:
        from budgetlint.core.output.cache_store import CacheStore

        return Overflow("truncate", "truncate", CacheStore())

    def output_caps(self) -> list[OutputCap]:
        """Also those that a local file beats, since teammates do not have that file."""
        shared = (file.layer for file in self.files if file.scope != "local")
        for_team = with_conflicts(stack(_as_read(defaults(SCHEMA.leaves)), *shared))
        caps = [*_output_caps(self.resolved), *_output_caps(for_team)]
        return list({(cap.name, cap.setting.span): cap for cap in caps}.values())


class _FilesAlone(ClaudeCodeBudget):
    """Without the shell's variables, and without a file that cannot be opened."""

    def shell_layer(self) -> Layer:
        return {}

    def places(self) -> list[LayerPlace]:
        return list(filter(self._opens, super().places()))

    def is_current(self) -> bool:
        """Whether its files still have the text that it read."""
        try:
            return all(
                self.workspace.read(file.path).text == file.document.source.text
                for file in self.files
            )
        except OSError:
            return False

    def _opens(self, place: LayerPlace) -> bool:
        try:
            self.workspace.read_if_present(place.path)
        except OSError:  # it is reported when its own turn comes
            return False
        return True


def checked_budget(
    project: Path, workspace: Workspace, source: Source | None = None, *, personal: bool = False
) -> ClaudeCodeBudget:
    """The settings by which lint judges a file: the user's own only for a `personal` one."""
    workspace = workspace if personal else workspace.without_user_config
    if source:
        return _FilesAlone(Selection(project), workspace, source)
    # Every skill and sub-agent asks, so the files are parsed again only if a fix has changed them.
    known: dict[Path, _FilesAlone] = workspace.remember(checked_budget, dict)
    if project not in known or not known[project].is_current():
        known[project] = _FilesAlone(Selection(project), workspace)
    return known[project]


def _output_caps(resolved: Layer) -> list[OutputCap]:
    written = {name: each for name, each in resolved.items() if each.span}
    caps = [
        OutputCap(name, written[name], size)
        for name, size in native.output_sizes(resolved).items()
        if name in written
    ]
    for name, setting in written.items():
        tool, field = split_name(name)
        if tool and field == cap_field(tool):
            most = setting.value or math.inf
            sizes = (most, None) if field == "maxBytes" else (None, most)
            caps.append(OutputCap(name, setting, *sizes))
    return caps


def _as_read(layer: Layer) -> Layer:
    return {name: values.as_read(setting) for name, setting in layer.items()}


def _paths_as_written(document: Document, keys: KeyPath) -> list[KeyPath]:
    """The path in each letter case in which the file has its tool. The last is the strongest."""
    slot = document.slots.get((SETTING,)) if len(keys) > 1 and keys[0] == SETTING else None
    entries = slot.entry.value.entries if slot and isinstance(slot.entry.value, Mapping) else []
    names: Iterable[str] = (each.name for each in entries if each.name.lower() == keys[1])
    return [(SETTING, name, *keys[2:]) for name in dict.fromkeys(names)] or [keys]


def budget_of_settings(source: Source, workspace: Workspace) -> ClaudeCodeBudget:
    return ClaudeCodeBudget(Selection(source.path.parent), workspace, source)
