"""Answers one of Claude Code's hook events.

This runs on every tool call, so the library is loaded only once there is something to do. What
the settings say comes from a cached plan. No input is ever rewritten, and nothing is approved.
"""

from __future__ import annotations

import os

from budgetlint.core.errors import BudgetError
from budgetlint.core.hooks.events import cached_plan, command_in, text_in
from budgetlint.runtimes.claude_code.hook.launch import launch_flags
from budgetlint.runtimes.claude_code.hook.responses import ResponseText, read_response
from budgetlint.runtimes.claude_code.hook.write_guard import ReadRecord
from budgetlint.runtimes.claude_code.places import project_folder
from budgetlint.runtimes.claude_code.tools import HANDBACK, family_of

TYPE_CHECKING = False  # importing `typing` would cost as much as all the rest
if TYPE_CHECKING:
    from budgetlint.core.hooks.events import Event, OpenSession, Plan
    from budgetlint.core.workspace import Workspace
    from budgetlint.runtimes.claude_code.hook.reports import ReportChecker


def answer(event: Event, open_session: OpenSession) -> object:
    handle = _HANDLERS.get(text_in(event, "hook_event_name"))
    return handle(event, open_session) if handle else None


def _at_start(event: Event, open_session: OpenSession) -> None:
    from budgetlint.runtimes.claude_code.hook.trap import add_trap

    add_trap(_project(event), str(event.get("transcript_path")), _plan(event, open_session, "Bash"))


def _after_failure(event: Event, open_session: OpenSession) -> None:
    """Answer our own trap. Claude Code's event for a failure comes too late to change anything."""
    from budgetlint.runtimes.claude_code.hook.trap import cut_failure

    cut_failure(
        _project(event), lambda agent: _plan(event | {"agent_type": agent}, open_session, "Bash")
    )


def _after_tool(event: Event, open_session: OpenSession) -> object:
    if "tool_response" not in event:
        raise BudgetError("the event has no `tool_response`")
    tool, response = text_in(event, "tool_name"), event["tool_response"]
    if not (family := family_of(tool)):
        return None
    if family == "bash" and isinstance(response, dict) and response.get("backgroundOutputPath"):
        from budgetlint.runtimes.claude_code.hook.trap import keep_whole

        keep_whole(text_in(response, "backgroundOutputPath"))
    plan = _plan(event, open_session, tool)
    # Under a cap on lines, stderr is cut with the rest.
    result = read_response(tool, response, 0 if plan["max_lines"] else plan["max_bytes"])
    record = ReadRecord.of(event) if family == "read" and result else None
    reply, is_over = None, result and _may_be_over(plan, result)
    if result and is_over and not plan["gives_way"]:
        from budgetlint.runtimes.claude_code.hook.cutting import cut_response

        command = command_in(event.get("tool_input")) if family == "bash" else ""
        reply = cut_response(event, _project(event), plan, result, command, record)
    if record and result and not reply:
        record.add_whole(result)
    if plan["fault"]:
        raise BudgetError(plan["fault"])
    if is_over and "notice" in plan:
        return {"systemMessage": plan["notice"]}  # for the user, not the model
    return reply and {"hookSpecificOutput": {"hookEventName": "PostToolUse", **reply}}


def _may_be_over(plan: Plan, result: ResponseText) -> bool:
    if result.saved_in:
        return bool(plan["max_bytes"] or plan["max_lines"])
    lines = result.lines + result.stderr.count("\n") + bool(result.stderr)
    measures = (
        (result.size, plan["max_bytes"]),
        (result.size + result.numbering(result.lines), plan["agent_bytes"]),
        (lines, plan["max_lines"]),
    )
    return any(amount > most for amount, most in measures if most)


def _before_tool(event: Event, open_session: OpenSession) -> object:
    """Refuse a Write over lines that the hook hid, or a report that breaks its contract."""
    reason, tool = None, event.get("tool_name")
    if tool == "Write" and (record := ReadRecord.of(event)):
        reason = record.refusal_of_write()
    elif tool == HANDBACK and (checker := _report_checker(event, open_session)):
        arguments = event.get("tool_input")
        report = text_in(arguments if isinstance(arguments, dict) else {}, "message")
        reason = checker.refusal_of_handback(report)
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return reason and {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


def _after_subagent(event: Event, open_session: OpenSession) -> object:
    text_in(event, "agent_type")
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
    reason = checker.refusal_of_reply(text_in(event, "last_assistant_message"))
    return {"decision": "block", "reason": reason} if reason else None


_HANDLERS = {
    "SessionStart": _at_start,
    "CommandFailed": _after_failure,
    "PostToolUse": _after_tool,
    "PreToolUse": _before_tool,
    "SubagentStop": _after_subagent,
}


def _report_checker(event: Event, open_session: OpenSession) -> ReportChecker | None:
    plan = _plan(event, open_session, HANDBACK) if event.get("agent_type") else {}
    if not plan:
        return None

    from budgetlint.runtimes.claude_code.hook.reports import ReportChecker

    run = f"{event.get('session_id')}/{event['agent_id']}" if event.get("agent_id") else None
    return ReportChecker(plan["summary_lines"], plan["fields"], run)


def _plan(event: Event, open_session: OpenSession, tool: str) -> Plan:
    project, flags = _project(event), launch_flags(event.get("session_id"))
    agent_type = text_in(event, "agent_type") if event.get("agent_type") else None

    def make_plan(workspace: Workspace) -> Plan:
        from budgetlint.runtimes.claude_code.hook.plans import make_plan

        return make_plan(open_session, workspace, project, agent_type, tool, flags)

    return cached_plan(("claude-code", project, agent_type, tool, flags), make_plan)


def _project(event: Event) -> str:
    return os.path.abspath(project_folder(text_in(event, "cwd") if "cwd" in event else os.getcwd()))
