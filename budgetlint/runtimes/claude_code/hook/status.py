"""Whether our hook runs in a Claude Code session or sub-agent, and what it changes there."""

from __future__ import annotations

import sys
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from budgetlint.core.budget import Budget
from budgetlint.core.hooks.status import HookStatus, giving_way
from budgetlint.core.wording import count
from budgetlint.runtimes.claude_code.hook.handlers import NO_HOOK, SessionHooks, sample_of
from budgetlint.runtimes.claude_code.hook.limits import failure_sizes
from budgetlint.runtimes.claude_code.hook.plans import contract_plan, tool_plan, without_limits
from budgetlint.runtimes.claude_code.hook.rules import remedy_for, tool_named
from budgetlint.runtimes.claude_code.tools import family_of

if TYPE_CHECKING:
    from budgetlint.core.hooks.events import Plan
    from budgetlint.core.output.shaping import Shaper


def status(budget: Budget[Any]) -> HookStatus:
    """The status for a session's budget, or for a sub-agent's."""
    agent = budget.state if budget.name else None
    session = agent.session if agent else budget
    hooks = SessionHooks(session, agent and agent.definition, agent and agent.plugin)
    effects, gaps = {}, []
    own_keys = filter(family_of, agent.definition.tool_keys) if agent else ()
    keys = [*session.tools(), *own_keys, *(["mcp__*"] if agent else [])]
    for tool in dict.fromkeys(map(tool_named, keys)):
        plan = _plan(budget, tool)
        if not (caps := _caps(plan)):
            continue
        if gap := hooks.gap_in_cutting(sample_of(tool)):
            gaps.append(f"the limit on `{tool}` does nothing, because {gap}. {remedy_for(gap)}")
        elif competitors := hooks.competitors(tool):
            gaps += [str(giving_way(f"the output of `{tool}`", each)) for each in competitors]
        else:
            effects[tool] = f"cuts the output of `{tool}` to {caps}"
    if not (gap := hooks.gap("SessionStart", "startup")):
        _, size = failure_sizes(_plan(budget, "Bash"))
        effects["failures"] = f"keeps the errors of a failing command within {count(size, 'byte')}"
    elif hooks.paths:
        cause = "it has no handler for SessionStart" if gap == NO_HOOK else gap
        gaps.append(f"the hook does not cut failing commands, because {cause}. {remedy_for(gap)}")
    if sys.platform == "win32":
        effects.pop("failures", None)
    if agent and contract_plan(agent.definition) and not hooks.gap("SubagentStop", agent.name):
        effects["reports"] = "sends back a report that breaks the return contract"
    return HookStatus(hooks.paths, effects, gaps, partial(_shaper, budget, hooks))


def _plan(budget: Budget[Any], tool: str) -> Plan:
    if not budget.name:
        return tool_plan(budget, tool, {})
    return tool_plan(
        budget.state.session, tool, budget.state.tool_limits(tool, budget.command_line)
    )


def _caps(plan: Plan) -> str:
    caps = ((plan["max_bytes"], "byte"), (plan["max_lines"], "line"))
    return " and ".join(count(amount, unit) for amount, unit in caps if amount)


def _shaper(
    budget: Budget[Any], hooks: SessionHooks, tool: str, *, failed: bool = False
) -> Shaper | None:
    from budgetlint.core.output.cache_store import CacheStore
    from budgetlint.runtimes.claude_code.hook.shaper import FailureShaper, HookShaper

    if not family_of(tool):
        return None
    store, name = CacheStore(budget.folder), tool_named(tool)
    if failed:
        is_trapped = name == "Bash" and not hooks.gap("SessionStart", "startup")
        return FailureShaper(HookShaper(_plan(budget, tool), store)) if is_trapped else None
    session = budget.state.session if budget.name else budget
    is_tried = bool(budget.name and budget.command_line) or any(
        map(session.tool_of, session.command_line)
    )
    if is_tried or not (hooks.gap_in_cutting(sample_of(name)) or hooks.competitors(name)):
        return None  # a limit from `--set` is shown as if the hook ran
    unhooked = HookShaper(without_limits(_plan(budget, tool)), store)
    shaper: Any = budget.shaper(tool)
    return cast("Shaper", shaper.with_hook(unhooked))
