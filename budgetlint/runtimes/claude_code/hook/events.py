"""Answers one of Claude Code's hook events.

This runs on every tool call, so the library is loaded only once there is something to do.
"""

from __future__ import annotations

import os

from budgetlint.core.errors import BudgetError
from budgetlint.runtimes.claude_code.hook.quick_check import is_within_limit
from budgetlint.runtimes.claude_code.places import project_folder
from budgetlint.runtimes.claude_code.tools import HANDBACK, family_of

TYPE_CHECKING = False  # importing `typing` would cost as much as all the rest
if TYPE_CHECKING:
    from typing import Any

    from budgetlint.core.hook import OpenSession
    from budgetlint.runtimes.claude_code.hook.reports import ReportChecker


def answer(event: dict[str, Any], open_session: OpenSession) -> object:
    handle = _HANDLERS.get(_text(event, "hook_event_name"))
    return handle(event, open_session) if handle else None


def _after_tool(event: dict[str, Any], open_session: OpenSession) -> object:
    if "tool_response" not in event:
        raise BudgetError("the event has no `tool_response`")
    tool, response, project = _text(event, "tool_name"), event["tool_response"], _project(event)
    if not family_of(tool):
        return None
    if not event.get("agent_type") and is_within_limit(tool, response, project):
        return None

    from budgetlint.runtimes.claude_code.hook.cutting import cut_response
    from budgetlint.runtimes.claude_code.hook.shaper import fault_for, hook_shaper

    budget, agent = open_session(project, None), _agent(event, open_session)
    if fault := fault_for(budget, tool):
        raise BudgetError(str(fault))
    updated = cut_response(
        hook_shaper(budget, tool, agent and agent.state.tool_limits(tool)), response
    )
    if updated is None:
        return None
    return {"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": updated}}


def _before_tool(event: dict[str, Any], open_session: OpenSession) -> object:
    """Answer PreToolUse: check a sub-agent's report.

    No input is rewritten, and nothing is approved.
    """
    checker = _report_checker(event, open_session) if event.get("tool_name") == HANDBACK else None
    if checker is None:
        return None
    tool_input = event.get("tool_input")
    report = _text(tool_input if isinstance(tool_input, dict) else {}, "message")
    if not (reason := checker.refusal_of_handback(report)):
        return None
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


def _after_subagent(event: dict[str, Any], open_session: OpenSession) -> object:
    _text(event, "agent_type")
    checker = _report_checker(event, open_session)
    if checker is None or checker.has_handed_back(event.get("agent_transcript_path")):
        return None
    if event.get("stop_hook_active"):  # it has been sent back once already
        return None
    if "last_assistant_message" not in event:  # optional in Claude Code's types
        raise BudgetError(
            "Claude Code sent no `last_assistant_message`, so the report of "
            f"`{event['agent_type']}` went unchecked. Check it with `budget contract`"
        )
    reason = checker.refusal_of_reply(_text(event, "last_assistant_message"))
    return {"decision": "block", "reason": reason} if reason else None


_HANDLERS = {
    "PostToolUse": _after_tool,
    "PreToolUse": _before_tool,
    "SubagentStop": _after_subagent,
}


def _agent(event: dict[str, Any], open_session: OpenSession) -> Any:
    """The sub-agent's budget, in a sub-agent that has a file."""
    agent_type = event.get("agent_type") and _text(event, "agent_type")
    return open_session(_project(event), agent_type) if agent_type else None


def _report_checker(event: dict[str, Any], open_session: OpenSession) -> ReportChecker | None:
    if not (agent := _agent(event, open_session)):
        return None

    from budgetlint.runtimes.claude_code.hook.reports import ReportChecker

    run = f"{event.get('session_id')}/{event['agent_id']}" if event.get("agent_id") else None
    return ReportChecker.of(agent.state.definition, run)


def _project(event: dict[str, Any]) -> str:
    return project_folder(_text(event, "cwd") if "cwd" in event else os.getcwd())


def _text(event: dict[str, Any], key: str) -> str:
    value = event.get(key)
    if not isinstance(value, str):
        raise BudgetError(f"the event has no text in `{key}`")
    return value
