"""The limits of a Codex session that starts in one folder."""

from collections.abc import Iterator
from functools import cached_property

from budgetlint.core.budget import Change, OutputCap, OutputLimits
from budgetlint.core.config.config_file import ConfigFile
from budgetlint.core.config.document import Document
from budgetlint.core.config.layers import Layer, Setting
from budgetlint.core.errors import BudgetError
from budgetlint.core.findings import Finding
from budgetlint.core.output.tokens import BYTES_PER_TOKEN
from budgetlint.core.syntax.source import Source, Span
from budgetlint.core.syntax.tree import KeyPath, dotted
from budgetlint.core.wording import quote
from budgetlint.runtimes.codex import places, rules
from budgetlint.runtimes.codex.config_file import (
    DOC_LIMIT,
    FALLBACKS,
    MARKERS,
    OUTPUT_LIMIT,
    SCHEMA,
    SERVERS,
    THREADS,
    THREADS_ALIAS,
)
from budgetlint.runtimes.codex.faults import has_transport
from budgetlint.runtimes.codex.instructions import Instructions, load_instructions
from budgetlint.runtimes.codex.layers import CodexLayers
from budgetlint.runtimes.codex.limits import clamped, limits_under
from budgetlint.runtimes.codex.models import Model, find_model
from budgetlint.runtimes.codex.output.cuts import Limit
from budgetlint.runtimes.codex.output.shapers import (
    CALL_LIMIT,
    CodexShaper,
    McpShaper,
    ScriptShaper,
    ShellShaper,
)
from budgetlint.runtimes.codex.tools import (
    SCRIPT,
    SHELL,
    SHELL_NAMES,
    as_offered,
    is_mcp,
    is_named,
    tool_at,
)

_THREADS_KEYS = tuple(THREADS.split("."))
_ALIAS_KEYS = tuple(THREADS_ALIAS.split("."))


class CodexBudget(CodexLayers):
    runtime = "codex"

    @cached_property
    def model_name(self) -> str:
        chosen = self.stacked["model"]
        return self.catalog[0].slug if chosen.origin == "default" and self.catalog else chosen.value

    @cached_property
    def model(self) -> Model:
        return find_model(self.model_name, self.catalog)

    def in_effect(self, stacked: Layer) -> Layer:
        settings = limits_under(self.model, stacked)
        settings["model"] = settings["model"]._replace(value=self.model_name)
        if settings[OUTPUT_LIMIT].value > CALL_LIMIT.amount:
            note = f"the shell and scripts stop at {CALL_LIMIT.amount}"
            settings[OUTPUT_LIMIT] = settings[OUTPUT_LIMIT]._replace(note=note)
        for name, tool in self._limited_tools.items():
            if self.uses_script(tool):
                settings[name] = settings[name]._replace(note="no effect in code mode")
        return settings

    def settings(self, tool: str | None = None) -> Layer:
        if tool is None:
            return self.resolved
        tool = self.tool_name(tool)
        field = self._limit_field(tool)
        limit = self.resolved[field]
        if field != OUTPUT_LIMIT:
            hidden = self.resolved[OUTPUT_LIMIT]
            limit = limit._replace(shadows=(*limit.shadows, hidden._replace(shadows=())))
        elif self.uses_script(tool) or not is_mcp(tool):
            limit = clamped(limit, CALL_LIMIT.amount)
        others = {n for n, own in self._limited_tools.items() if not is_named(own, tool)}
        settings = {name: setting for name, setting in self.resolved.items() if name not in others}
        return settings | {OUTPUT_LIMIT: limit}

    def uses_script(self, tool: str) -> bool:
        """Whether the model reaches this tool only from a script."""
        code_mode = self.model.code_mode or self.written("features", "code_mode_only") is True
        return tool == SCRIPT or (code_mode and not as_offered(tool).startswith(self._direct))

    @cached_property
    def _direct(self) -> tuple[str, ...]:
        """How the names start of the tools that are called directly also in code mode."""
        listed = self.written("features", "code_mode", "direct_only_tool_namespaces")
        return tuple(f"{name}__" for name in listed) if isinstance(listed, list) else ()

    @cached_property
    def _limited_tools(self) -> dict[str, str]:
        """The tools that have a limit of their own, by the name of that field."""
        paths = [path for file in self.files for path in file.document.slots]
        paths += [SCHEMA.keys_of(name) or () for name in self.command_line]
        named = {dotted(path): tool for path in paths if (tool := tool_at(path))}
        return {name: tool for name, tool in named.items() if name in self.stacked}

    def _limit_field(self, tool: str) -> str:
        own = (n for n, each in self._limited_tools.items() if is_named(each, tool))
        return OUTPUT_LIMIT if self.uses_script(tool) else next(own, OUTPUT_LIMIT)

    def shaper(self, tool: str | None) -> CodexShaper:
        tool = self.tool_name(tool or SHELL)
        field = self._limit_field(tool)
        setting, limit = self.resolved[field], self.model.output_limit
        if field == OUTPUT_LIMIT and limit.in_bytes and setting.origin != "default":
            limit = Limit(setting.value * BYTES_PER_TOKEN, in_bytes=True)
        elif setting.origin != "default":
            limit = Limit(setting.value)
        if self.uses_script(tool):
            return ScriptShaper(limit, field, of_shell=not is_mcp(tool))
        return McpShaper(limit, field) if is_mcp(tool) else ShellShaper(limit, field)

    def output_limits(self, tool: str | None) -> OutputLimits:
        return self.shaper(tool).output_limits()

    def output_caps(self) -> list[OutputCap]:
        settings = {name: self.resolved[name] for name in (OUTPUT_LIMIT, *self._limited_tools)}
        return [
            OutputCap(name, setting, setting.value * BYTES_PER_TOKEN)
            for name, setting in settings.items()
            if setting.span
        ]

    def tools(self) -> dict[str, Span | None]:
        own = {tool: self.resolved[name].span for name, tool in self._limited_tools.items()}
        return {SHELL: None, **own}

    def tool_of(self, name: str) -> str | None:
        return self._limited_tools.get(name)

    def inherited_setting(self, name: str, tool: str) -> Setting:
        return self.settings(tool)[OUTPUT_LIMIT]

    def tool_name(self, native: str) -> str:
        return SHELL if native in SHELL_NAMES else native

    def tool_caveat(self, tool: str) -> str | None:
        if self.tool_name(tool) in (SHELL, SCRIPT) or is_mcp(tool):
            return None
        known = f"`{SHELL}`, `{SCRIPT}` and `mcp__SERVER__TOOL`"
        return f"{quote(tool)} is taken as the shell. The tools that are modelled are {known}"

    def canonical_name(self, field: str, tool: str | None = None) -> str:
        if tool and field == "output_token_limit":
            return OUTPUT_LIMIT
        return THREADS if field in (THREADS_ALIAS, _ALIAS_KEYS[-1]) else field

    def project_instructions(self, unsaved: Source | None = None) -> list[Instructions]:
        markers, fallbacks, room = (self.stacked[n].value for n in (MARKERS, FALLBACKS, DOC_LIMIT))
        folders = places.project_folders(self.folder, markers, self.workspace, places.exists)
        return load_instructions(folders, fallbacks, room, self.workspace, unsaved)

    def check(self, file: ConfigFile) -> Iterator[Finding]:
        yield from rules.zero_findings(file)
        yield from rules.idle_findings(file, self.stacked)
        if self.catalog:
            yield from rules.code_mode_findings(file, self.uses_script, self.resolved["model"])
            yield from rules.clamp_findings(file, self.model, self.stacked)
        if FALLBACKS in file.layer and file.scope == "project":
            yield from rules.fallback_findings(file, self.project_instructions(), self.stacked)

    def new_file_text(self) -> str:
        return ""

    def set(self, field: str, text: str) -> Change:
        keys, _ = self.field_named(field)
        if keys[0] == SERVERS:
            self._require_server(str(keys[1]))
        return super().set(field, text)

    def _require_server(self, server: str) -> None:
        """The user's file is read in every project, so a project's server does not count for it."""
        files = [*self.files, *(file for file, _ in self.ignored_files)]
        if self.config_path().parent == self.home:
            files = [file for file in files if file.scope != "project"]
        if not has_transport(server, files):
            raise BudgetError(
                f"the server {quote(server)} has no `command` or `url` for this file, so a limit "
                "on it would keep Codex from starting. Add the server first, or change --scope"
            )

    def with_value(self, document: Document, keys: KeyPath, value: object) -> Document:
        if keys == _THREADS_KEYS and _ALIAS_KEYS in document.slots and keys not in document.slots:
            keys = _ALIAS_KEYS
        return super().with_value(document, keys, value)

    def without_value(self, document: Document, keys: KeyPath) -> Document:
        if keys == _THREADS_KEYS:
            document = super().without_value(document, _ALIAS_KEYS)
        return super().without_value(document, keys)


open_budget = CodexBudget.open
