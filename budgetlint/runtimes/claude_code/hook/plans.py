"""What the settings say about one kind of call, as plain data that the hook caches."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from budgetlint.core.config.layers import Layer
from budgetlint.core.contract import read_contract
from budgetlint.core.output.options import output_options
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.claude_code import native
from budgetlint.runtimes.claude_code.hook.handlers import SessionHooks, launched_plugins
from budgetlint.runtimes.claude_code.hook.launch import AGENT_SDK
from budgetlint.runtimes.claude_code.hook.limits import AgentLimits, by_field, tighter
from budgetlint.runtimes.claude_code.tools import (
    HANDBACK,
    SETTING,
    cap_field,
    counts_results,
    family_of,
    key_of,
)

if TYPE_CHECKING:
    from budgetlint.core.hooks.events import OpenSession, Plan
    from budgetlint.runtimes.claude_code.agents.definition import Definition
    from budgetlint.runtimes.claude_code.settings.budget import ClaudeCodeBudget

_SDK_NOTICE = (
    "budgetlint left a long output uncut, because the program that runs this session could hide "
    f"secrets in it. If it never rewrites output, add `{AGENT_SDK}` to `harmless-hooks` under "
    "`[output]` in budgetlint.toml"
)


def make_plan(
    open_session: OpenSession,
    workspace: Workspace,
    project: str,
    agent_type: str | None,
    tool: str,
    flags: Sequence[tuple[str, str]],
) -> Plan:
    plugins = launched_plugins(flags, project, workspace)
    agent = open_session(project, workspace, agent_type, plugins) if agent_type else None
    if tool == HANDBACK:
        return contract_plan(agent.state.definition) if agent else {}
    session = open_session(project, workspace)
    plan = tool_plan(session, tool, agent.state.tool_limits(tool) if agent else {})
    if plan["max_bytes"] or plan["max_lines"]:
        hooks = SessionHooks(session, agent and agent.state.definition, flags=flags)
        is_unguarded = family_of(tool) == "read" and not hooks.guards_writes
        others = [each.label for each in hooks.competitors(tool)]
        plan["gives_way"] = is_unguarded or bool(others)
        if others == [AGENT_SDK]:  # neither `install` nor lint can know of that one
            plan["notice"] = _SDK_NOTICE
    return plan


def tool_plan(session: ClaudeCodeBudget, tool: str, agent_limits: Layer) -> Plan:
    """The limits on a tool's output. `agent_limits` are those of the sub-agent that calls it."""
    # Claude Code skips a file that it cannot read, and so does the hook.
    faults = (file.fault_for(tool) for file in session.files if file.is_readable)
    fault = next(filter(None, faults), None)
    limits = {} if fault else session.settings(tool)
    entry = by_field({name: each for name, each in limits.items() if name.startswith(SETTING)})
    agent = AgentLimits.of(agent_limits if entry else {})
    cap, end = entry.get(cap_field(tool), 0), limits.get(key_of(tool, "preserveEnd"))
    own_bytes, own_lines = (0, cap) if counts_results(tool) else (cap, 0)
    return {
        "tool": tool,
        "entry": entry,
        "is_end_refused": end is not None and end.origin != "default" and not end.value,
        "agent": tuple(agent),
        "native": tuple(native.NativeLimits.of(tool, session.resolved)),
        "max_bytes": tighter(own_bytes, agent.max_output_bytes) or 0,
        "max_lines": tighter(own_lines, agent.max_output_lines) or 0,
        "agent_bytes": agent.max_output_bytes or 0,
        "failure_bytes": native.failure_size(session.resolved),
        "read_back": session.resolved[native.read_back_setting(session.resolved)].value,
        "options": tuple(output_options(session.folder, session.workspace)),
        "fault": str(fault) if fault else None,
        "gives_way": False,
    }


def without_limits(plan: Plan) -> Plan:
    """The plan for a hook that leaves the tool's output alone."""
    return plan | {"entry": {}, "agent": (), "max_bytes": 0, "max_lines": 0, "agent_bytes": 0}


def contract_plan(definition: Definition) -> Plan:
    """The frontmatter's contract, or else the prompt's Return Protocol. Empty if it has neither."""
    fields, lines = dict(definition.return_fields), definition.summary_lines
    if fields or lines:
        return {"summary_lines": lines or sys.maxsize, "fields": fields}
    in_prompt = read_contract(definition.document.source.text)
    # Claude Code skips a file that it cannot parse, so another one defined this sub-agent.
    if not (in_prompt and definition.is_readable):
        return {}
    return {"summary_lines": in_prompt.summary_lines, "fields": dict.fromkeys(in_prompt.fields, "")}
