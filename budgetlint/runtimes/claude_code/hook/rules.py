"""Whether the hook that enforces our limits will run, and run once."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from budgetlint.core.findings import Finding, Related, Rule
from budgetlint.core.syntax.source import Span, display_path
from budgetlint.core.syntax.tree import Collection, KeyPath
from budgetlint.core.wording import quote
from budgetlint.runtimes.claude_code.hook.handlers import COMMAND, Handler
from budgetlint.runtimes.claude_code.tools import BUILT_IN, SETTING, cap_field

if TYPE_CHECKING:
    from budgetlint.runtimes.claude_code.settings.file import SettingsFile

NO_HOOK = "this project has no hook to enforce it"
HOOKS_OFF = "`disableAllHooks` turns the hook off"
_MOST_HANDLERS = 50  # each is tried on each limited tool


def example_settings(tool: str, command: str = COMMAND, **fields: object) -> dict[str, str]:
    """The files of a rule's example. An empty `command` leaves the hook out."""
    lines = [f'"{SETTING}": {json.dumps({tool: fields})}']
    if command:
        group = {"hooks": [{"type": "command", "command": command}]}
        lines.append(f'"hooks": {json.dumps({"PostToolUse": [group]})}')
    return {".claude/settings.json": "{\n  " + ",\n  ".join(lines) + "\n}\n"}


def _example_in_two_layers(local_command: str) -> dict[str, str]:
    (local,) = example_settings("bash", local_command, maxBytes=8192).values()
    return example_settings("bash", maxBytes=10240) | {".claude/settings.local.json": local}


HOOK_NOT_INSTALLED = Rule(
    "hook-not-installed",
    "warning",
    "Limits are set, but no hook enforces them",
    "Claude Code itself reads neither `toolOutputLimits` nor a sub-agent's `context_budget`. A "
    "handler counts if it ends in `budget hook`, has a `type`, is not `async`, and has a matcher "
    "for the tool, in the same letter case. A project's shared files are judged without the "
    "user's own, which neither teammates nor CI have.",
    bad=example_settings("bash", "", maxBytes=10240),
    good=example_settings("bash", maxBytes=10240),
)
DUPLICATE_HOOK = Rule(
    "duplicate-hook",
    "warning",
    "The hook runs twice on each call",
    "Claude Code merges only identical handlers. With `budget hook` in one file and its full path "
    "in another, it starts both.",
    bad=_example_in_two_layers("/opt/bin/budget hook"),
    good=_example_in_two_layers(""),
)


def hook_gap(files: Sequence[SettingsFile], event: str, name: str) -> str | None:
    """Why the hook does not run for this tool or sub-agent, as a clause. None if it may."""
    switches = (file.data["disableAllHooks"] for file in files if "disableAllHooks" in file.data)
    if [*switches][-1:] == [True]:
        return HOOKS_OFF
    listed = [file.handlers[event] for file in files]
    if sum(map(len, listed)) > _MOST_HANDLERS or not all(file.is_readable for file in files):
        return None
    faults = [handler.fault_for(name) for handlers in listed for handler in handlers]
    if None in faults:
        return None
    return faults[-1] if faults else NO_HOOK


def remedy_for(gap: str) -> str:
    return "Remove `disableAllHooks`" if gap == HOOKS_OFF else f"Run `{COMMAND} install`"


def check_hook(file: SettingsFile, files: Sequence[SettingsFile]) -> Iterator[Finding]:
    document = file.document
    for _, slot in file.valid_slots():
        if slot.path[0] != SETTING or slot.name != cap_field(str(slot.path[1])) or not slot.value:
            continue
        tool = document.slots[slot.path[:2]]
        gap = hook_gap(files, "PostToolUse", _sample_name(tool.entry.name))
        if gap in (NO_HOOK, HOOKS_OFF):
            cause = "this project has no hook to enforce them" if gap == NO_HOOK else gap
            span = document.key_span(document.slots[SETTING,])
            message = f"Claude Code ignores these limits, and {cause}"
            yield HOOK_NOT_INSTALLED.at(span, message, remedy_for(gap))
            return
        if gap:
            message = f"nothing enforces this limit, because {gap}"
            yield HOOK_NOT_INSTALLED.at(document.key_span(tool), message, remedy_for(gap))


def check_duplicates(file: SettingsFile, others: Sequence[SettingsFile]) -> Iterator[Finding]:
    """One finding, if another file also runs the hook, by another command."""
    for own in _working(file):
        for other in (each for each in others if each.path != file.path):
            if twin := next((h for h in _working(other) if h.command != own.command), None):
                message = (
                    f"the hook runs twice on each call, since {display_path(other.path)} has it "
                    "under another command"
                )
                spare = file.scope if other.scope == "project" else other.scope
                remedy = f"Run {quote(f'{COMMAND} uninstall --scope {spare}')}"
                related = [Related(_span_at(other, twin.path), "the other one")]
                yield DUPLICATE_HOOK.at(_span_at(file, own.path), message, remedy, None, related)
                return


def _working(file: SettingsFile) -> list[Handler]:
    """The first handler that works for Bash. One is enough, and keeps huge files quick."""
    return [h for h in file.handlers["PostToolUse"] if not h.fault_for("Bash")][:1]


def _sample_name(key: str) -> str:
    """The name of a tool that a key of `toolOutputLimits` covers."""
    if key.lower() in BUILT_IN:
        return BUILT_IN[key.lower()]
    _, server, *own = key.replace("*", "any").split("__")
    return "__".join(["mcp", server, *(own or ["any"])])


def _span_at(file: SettingsFile, path: KeyPath) -> Span:
    """The key `command` of the handler at a path that the schema does not cover."""
    node = file.document.root
    for step in (*path, "command"):
        assert isinstance(node, Collection)
        named = [entry for entry in node.entries if entry.name == step]
        entry = node.entries[step] if isinstance(step, int) else (named or node.entries)[-1]
        node = entry.value
    return file.document.span(entry.key or entry.value)
