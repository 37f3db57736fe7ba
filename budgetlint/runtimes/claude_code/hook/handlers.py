"""The hooks that a Claude Code session runs: whether ours is among them, and which others are."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from budgetlint.core.hooks.handlers import COMMAND, Handler, handlers_in, pattern_matches
from budgetlint.core.hooks.status import Competitor, not_harmless
from budgetlint.core.syntax.tree import plain_data
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.claude_code.hook.launch import AGENT_SDK, PLUGIN_FLAG, SETTINGS_FLAG
from budgetlint.runtimes.claude_code.plugins import Plugin, installed_plugins, plugin_at
from budgetlint.runtimes.claude_code.reading import WorkspaceFiles
from budgetlint.runtimes.claude_code.tools import BUILT_IN, HANDBACK

if TYPE_CHECKING:
    from budgetlint.runtimes.claude_code.agents.definition import Definition
    from budgetlint.runtimes.claude_code.settings.budget import ClaudeCodeBudget

ANY_MCP_TOOL = "mcp__server__tool"
EVENTS = {
    "PostToolUse": (*BUILT_IN.values(), ANY_MCP_TOOL),
    "PreToolUse": (HANDBACK, "Write"),
    "SubagentStop": ("any-agent",),
    "SessionStart": ("startup", "resume", "clear", "fork"),
}
"""For each event, names that a whole installation is run for."""

NO_HOOK = "this project has no hook to enforce it"
HOOKS_OFF = "`disableAllHooks` turns the hook off"
MANAGED_ONLY = "`allowManagedHooksOnly` turns the hook off"
NO_GUARD = "the hook cuts a Read only where it also guards Write, and no handler does"
RUN_LATE = ("async", "asyncRewake")

_OUR_PLUGIN = "budgetlint"
_EXACT_NAMES = re.compile(r"[A-Za-z0-9_,| -]+")
_FRONTMATTER = re.compile(r"\ufeff?---\s*\n(.*?)\n---", re.S)
_WHOLE_INSTALLATION = {
    "hooks": {event: [{"hooks": [{"type": "command", "command": COMMAND}]}] for event in EVENTS}
}

Declared = tuple[Path, Any]
"""A file, and its data, which may have a block `hooks`."""


class SessionHooks:
    """With `agent`, the hooks that run in that sub-agent. `plugin` is the one that brings it."""

    def __init__(
        self,
        session: ClaudeCodeBudget,
        agent: Definition | None = None,
        plugin: Plugin | None = None,
        flags: Sequence[tuple[str, str]] = (),
    ) -> None:
        self._session, self._agent, self._plugin, self._flags = session, agent, plugin, flags
        self._files = WorkspaceFiles(session.workspace)
        self._project = str(session.state.project)
        self._listed: dict[str, list[tuple[Path, Handler]]] = {}

    def ours(self, event: str) -> list[tuple[Path, Handler]]:
        """The handlers that run our hook, each with its file."""
        if event not in self._listed:
            self._listed[event] = [each for each in _listed(self._all, event) if each[1].runs_us]
        return self._listed[event]

    @property
    def paths(self) -> list[Path]:
        return list(dict.fromkeys(path for event in EVENTS for path, _ in self.ours(event)))

    def gap(self, event: str, name: str) -> str | None:
        """Why our hook does not run for this tool or sub-agent, as a clause. None if it does."""
        managed = {file.path: file.data for file in self._session.files if file.scope == "managed"}
        switches = {
            path: data["disableAllHooks"]
            for path, data in self._settings
            if "disableAllHooks" in data
        }
        is_off = [*switches.values()][-1:] == [True]
        ours = self.ours(event)
        if is_off or any(data.get("allowManagedHooksOnly") is True for data in managed.values()):
            # Only an administrator can turn off an administrator's hooks.
            is_all_off = is_off and [*switches][-1] in managed
            ours = [each for each in ours if each[0] in managed and not is_all_off]
            if not ours:
                return HOOKS_OFF if is_off else MANAGED_ONLY
        faults = [fault_of(handler, name) for _, handler in ours]
        if None in faults:
            return None
        return faults[-1] if faults else NO_HOOK

    def gap_in_cutting(self, tool: str) -> str | None:
        gap = self.gap("PostToolUse", tool)
        return gap or (NO_GUARD if tool == "Read" and not self.guards_writes else None)

    @property
    def guards_writes(self) -> bool:
        """Whether our hook surely sees every Write, wherever it sees a Read."""
        frontmatter = self._agent and self._agent.path  # it counts only in a trusted folder
        readers = {path for path, each in self.ours("PostToolUse") if not fault_of(each, "Read")}
        return any(
            not fault_of(handler, "Write") and "if" not in handler.fields
            for path, handler in self.ours("PreToolUse")
            if path != frontmatter or readers == {frontmatter}
        )

    def competitors(self, tool: str) -> list[Competitor]:
        """The other hooks that could rewrite a tool's output. A name may end in `*`."""
        listed = _listed([*self._all, *self._skills], "PostToolUse")
        running = [(path, handler) for path, handler in listed if _may_answer(handler, tool)]
        # A command of the user's that ends in our hook is harmless only if it is the one hook.
        is_alone = len({handler.command for _, handler in running}) == 1
        others = [
            Competitor(handler.label, path)
            for path, handler in running
            if not (handler.is_ours or (handler.runs_us and is_alone))
        ]
        others += [Competitor(flag, Path(by)) for flag, by in self._flags if flag == AGENT_SDK]
        return not_harmless(others, Path(self._project), self._session.workspace)

    @cached_property
    def _settings(self) -> list[Declared]:
        """The weakest first."""
        files = self._session.files
        found: list[Declared] = [(file.path, file.data) for file in files]
        given = [self._given(value) for flag, value in self._flags if flag == SETTINGS_FLAG]
        unmanaged = sum(file.scope != "managed" for file in files)
        return [*found[:unmanaged], *given, *found[unmanaged:]]

    def _given(self, value: str) -> Declared:
        with suppress(ValueError, RecursionError):
            if isinstance(data := json.JSONDecoder().raw_decode(value.strip())[0], dict):
                return Path(SETTINGS_FLAG), data
        path = os.path.join(self._project, value)
        return Path(path), self._files.json_object(path)

    @cached_property
    def _all(self) -> list[Declared]:
        found = [*self._settings, *self._plugin_hooks()]
        if self._agent and not self._plugin and self._agent.document.root:
            data = plain_data(self._agent.document.root)
            if isinstance(data, dict) and isinstance(hooks := data.get("hooks"), dict):
                # In frontmatter, `Stop` stands for `SubagentStop`.
                found.append(
                    (self._agent.path, {"hooks": {"SubagentStop": hooks.get("Stop")} | hooks})
                )
        return found

    @cached_property
    def _switched_plugins(self) -> dict[str, tuple[Path, object]]:
        blocks = ((path, data.get("enabledPlugins")) for path, data in self._settings)
        return {
            key: (path, is_on)
            for path, block in blocks
            if isinstance(block, dict)
            for key, is_on in block.items()
        }

    @cached_property
    def _plugins(self) -> list[Plugin]:
        switches = self._switched_plugins
        installed = installed_plugins(self._project, self._files) if switches else ()
        return [
            *(plugin for key, plugin in installed if key in switches and switches[key][1]),
            *launched_plugins(self._flags, self._project, self._session.workspace),
            *filter(None, [self._plugin]),
        ]

    def _plugin_hooks(self) -> Iterator[Declared]:
        for plugin in self._plugins:
            for path in plugin.hook_paths:
                yield Path(path), self._files.json_object(path)
            for block in plugin.inline_hooks:
                yield Path(plugin.root), block if "hooks" in block else {"hooks": block}
        # A team's settings can ask for our plugin, although its files are only in each one's home.
        is_found = any(plugin.name == _OUR_PLUGIN for plugin in self._plugins)
        for key, (file, is_on) in self._switched_plugins.items():
            is_asked_for = is_on and key.partition("@")[0] == _OUR_PLUGIN
            if is_asked_for and not is_found and self._session.workspace.repository_only:
                yield file, _WHOLE_INSTALLATION

    @cached_property
    def _skills(self) -> list[Declared]:
        """The hooks of a skill or a command run once it has been used, which no event tells."""
        files = self._files
        homes = [os.path.join(each, ".claude") for each in files.project_folders(self._project)]
        homes += filter(None, [files.user_folder])
        folders = [os.path.join(home, name) for home in homes for name in ("skills", "commands")]
        folders += [
            each for one in self._plugins for each in (*one.skill_paths, *one.command_paths)
        ]
        remember = self._session.workspace.remember
        return [
            each
            for folder in folders
            for each in remember(
                (_skills_with_hooks, folder), partial(_skills_with_hooks, folder, files)
            )
        ]


def launched_plugins(
    flags: Sequence[tuple[str, str]], project: str, workspace: Workspace
) -> list[Plugin]:
    roots = (os.path.join(project, value) for flag, value in flags if flag == PLUGIN_FLAG)
    files = WorkspaceFiles(workspace)
    return [plugin_at(root, files) for root in dict.fromkeys(map(os.path.abspath, roots))]


def fault_of(handler: Handler, name: str) -> str | None:
    """Why a handler of ours does nothing for this tool or sub-agent, as a clause."""
    if handler.fields.get("type") != "command":
        return 'the hook\'s handler lacks `"type": "command"`'
    if any(handler.fields.get(key) for key in RUN_LATE):
        return "the hook is `async`, and so answers too late"
    if not _matches(handler.matcher, name):
        return f"the hook's matcher {quote(str(handler.matcher))} leaves out {quote(name)}"
    if not str(handler.fields.get("if", name)).startswith(name):
        return f"the hook's `if` leaves out {quote(name)}"
    return None


def _may_answer(handler: Handler, tool: str) -> bool:
    """Whether a handler may run for this tool, in time to replace its output."""
    fields, start = handler.fields, tool.removesuffix("*")
    if "type" not in fields or any(fields.get(key) for key in RUN_LATE):
        return False
    named = str(fields.get("if", tool)).partition("(")[0].strip()
    if named != tool and named in (*BUILT_IN.values(), "Write", "Edit"):
        return named == "Read" and tool in ("Grep", "Glob")  # a rule on reading covers searches
    is_family = start != tool and start.lower() in str(handler.matcher).lower()
    return is_family or handler.matcher is None or _matches(handler.matcher, sample_of(tool))


def _matches(matcher: object, name: str) -> bool:
    if matcher in ("", "*") or not isinstance(matcher, str):
        return isinstance(matcher, str)
    if _EXACT_NAMES.fullmatch(matcher):
        return name in re.split(r"[,| ]+", matcher)
    return pattern_matches(matcher, name)


def _listed(declared: Sequence[Declared], event: str) -> Iterator[tuple[Path, Handler]]:
    return ((path, handler) for path, data in declared for handler in handlers_in(data, event))


def _skills_with_hooks(folder: str, files: WorkspaceFiles) -> list[Declared]:
    found: list[Declared] = []
    for name in files.children(folder):
        path = os.path.join(folder, name, *([] if name.endswith(".md") else ["SKILL.md"]))
        block = _FRONTMATTER.match(files.text(path))
        if hooks := block and re.search(r"(?m)^hooks:.*(?:\n(?:[ \t#].*|\r?))*", block[1]):
            import yaml

            with suppress(yaml.YAMLError, RecursionError):
                found.append((Path(path), yaml.safe_load(hooks[0])))
    return found


def sample_of(tool: str) -> str:
    """The name of one tool, for a name that may end in `*`."""
    return ANY_MCP_TOOL if tool == "mcp__*" else tool.replace("*", "tool")
