"""Whether the hook that enforces our limits will run, run once, and have the output to itself."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from budgetlint.core.findings import Finding, Related
from budgetlint.core.hooks.handlers import COMMAND, Handler, handlers_in, span_of_handler
from budgetlint.core.hooks.rules import DUPLICATE_HOOK, HOOK_NOT_INSTALLED
from budgetlint.core.hooks.status import findings_at, giving_way
from budgetlint.core.syntax.source import Span, display_path
from budgetlint.core.wording import quote
from budgetlint.runtimes.claude_code.hook.handlers import (
    HOOKS_OFF,
    MANAGED_ONLY,
    NO_GUARD,
    NO_HOOK,
    SessionHooks,
    fault_of,
    sample_of,
)
from budgetlint.runtimes.claude_code.tools import BUILT_IN, SETTING, cap_field

if TYPE_CHECKING:
    from budgetlint.runtimes.claude_code.settings.budget import ClaudeCodeBudget
    from budgetlint.runtimes.claude_code.settings.file import SettingsFile

_MOST_HANDLERS = 50  # each is tried on each limited tool


def can_judge(session: ClaudeCodeBudget) -> bool:
    """Not beside a broken file, which has a finding of its own and may hold the hook."""
    handlers = (each for file in session.files for each in handlers_in(file.data, "PostToolUse"))
    return all(file.is_readable for file in session.files) and len([*handlers]) <= _MOST_HANDLERS


def has_our_hook(file: SettingsFile) -> bool:
    return any(each.runs_us for each in handlers_in(file.data, "PostToolUse"))


def remedy_for(gap: str) -> str:
    remedies = {
        HOOKS_OFF: "Remove `disableAllHooks`",
        MANAGED_ONLY: "Ask your administrator to add the hook to the managed settings",
    }
    return remedies.get(gap, f"Run `{COMMAND} install`")


def not_installed(span: Span, problem: str, gap: str) -> Finding:
    finding = HOOK_NOT_INSTALLED.at(span, problem, remedy_for(gap))
    # The releases that wrote baselines of version 1 had no guard on Write to miss.
    return finding._replace(old_amount=0) if gap == NO_GUARD else finding


def check_hook(file: SettingsFile, session: ClaudeCodeBudget) -> Iterator[Finding]:
    hooks, document = SessionHooks(session), file.document
    for tool, span in _limited_tools(file) if can_judge(session) else ():
        gap = hooks.gap_in_cutting(sample_of(tool))
        if gap in (NO_HOOK, HOOKS_OFF, MANAGED_ONLY):
            cause = "this project has no hook to enforce them" if gap == NO_HOOK else gap
            problem = f"Claude Code ignores these limits, and {cause}"
            span = document.key_span(document.slots[SETTING,])
            yield not_installed(span, problem, gap)
            return
        if gap:
            problem = f"nothing enforces this limit, because {gap}"
            yield not_installed(span, problem, gap)


def check_competitors(file: SettingsFile, session: ClaudeCodeBudget) -> Iterator[Finding]:
    hooks = SessionHooks(session)
    for tool, span in _limited_tools(file) if can_judge(session) else ():
        yield from competitors_at(span, [tool], hooks)


def competitors_at(span: Span, tools: Iterable[str], hooks: SessionHooks) -> Iterator[Finding]:
    """One finding for each other hook that keeps ours from cutting one of these tools."""
    hooked = (tool for tool in tools if not hooks.gap("PostToolUse", sample_of(tool)))
    found = {competitor: tool for tool in hooked for competitor in hooks.competitors(tool)}
    named = (giving_way(f"the output of {quote(tool)}", each) for each, tool in found.items())
    yield from findings_at(span, named)


def check_duplicates(file: SettingsFile, others: Iterable[SettingsFile]) -> Iterator[Finding]:
    """One finding, if another file also runs the hook, by another command."""
    for own in _working(file):
        for other in (each for each in others if each.path != file.path):
            if twin := next((h for h in _working(other) if h.command != own.command), None):
                problem = (
                    f"the hook runs twice on each call, since {display_path(other.path)} has it "
                    "under another command"
                )
                spare = file.scope if other.scope in ("project", "managed") else other.scope
                remedy = f"Run {quote(f'{COMMAND} uninstall --scope {spare}')}"
                related = [Related(span_of_handler(other.document, twin.path), "the other one")]
                span = span_of_handler(file.document, own.path)
                yield DUPLICATE_HOOK.at(span, problem, remedy, None, related)
                return


def tool_named(key: str) -> str:
    """Claude Code's name for a key of our limits. For many MCP tools, it ends in `*`."""
    if key.lower() in BUILT_IN:
        return BUILT_IN[key.lower()]
    _, server, *own = key.split("__")
    return "mcp__*" if server == "*" else "__".join(["mcp", server, *(own or ["*"])])


def _limited_tools(file: SettingsFile) -> Iterator[tuple[str, Span]]:
    document = file.document
    for _, slot in file.valid_slots():
        if slot.path[0] == SETTING and slot.name == cap_field(str(slot.path[1])) and slot.value:
            tool = document.slots[slot.path[:2]]
            yield tool_named(tool.entry.name), document.key_span(tool)


def _working(file: SettingsFile) -> list[Handler]:
    """The first handler that works for Bash. One is enough, and keeps huge files quick."""
    listed = handlers_in(file.data, "PostToolUse")
    return [each for each in listed if each.runs_us and not fault_of(each, "Bash")][:1]
