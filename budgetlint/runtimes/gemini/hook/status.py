"""Whether our hook runs in a Gemini CLI session, what it changes, and what lint says."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from budgetlint.core.config.config_file import ConfigFile
from budgetlint.core.findings import Finding
from budgetlint.core.hooks.handlers import handlers_in, span_of_handler
from budgetlint.core.hooks.rules import HOOK_NOT_INSTALLED
from budgetlint.core.hooks.status import (
    HookStatus,
    Obstacle,
    findings_at,
    giving_way,
    keeping_errors,
    running_twice,
)
from budgetlint.core.output.options import output_options
from budgetlint.core.wording import quote
from budgetlint.runtimes.gemini import rules
from budgetlint.runtimes.gemini.hook import EVENT, READ, SHELL
from budgetlint.runtimes.gemini.hook.delivery import why_it_cannot_read
from budgetlint.runtimes.gemini.hook.handlers import (
    TOOLS,
    fault_of,
    is_disabled,
    other_hooks,
    our_handlers,
)
from budgetlint.runtimes.gemini.settings_file import CAP, THRESHOLD

if TYPE_CHECKING:
    from budgetlint.core.hooks.events import Plan
    from budgetlint.core.output.shaping import Shaper
    from budgetlint.runtimes.gemini.budget import GeminiBudget
    from budgetlint.runtimes.gemini.shaper import GeminiShaper

_INSTALL = "Run `budget hook install --runtime gemini`"


def status(budget: GeminiBudget) -> HookStatus:
    paths = list(dict.fromkeys(path for path, _ in our_handlers(budget)))
    if not paths:
        return HookStatus()
    effects, gaps = {}, [str(each) for each in _obstacles(budget, *TOOLS.values())]
    for name, tool in TOOLS.items():
        if not _obstacles(budget, tool):
            plan = plan_for(budget, tool)
            limit = f"{min(plan['characters'], plan['bytes']):,} characters"
            effects[name] = keeping_errors(name, limit, only_failures=not plan["can_read"])
    if cause := why_it_cannot_read(budget):
        gaps.append(f"the hook cuts only failures, because it needs `{READ}`, and {cause}")
    return HookStatus(paths, effects, gaps, partial(_shaper, budget))


def plan_for(budget: GeminiBudget, tool: str) -> Plan:
    """What the hook does to a tool's results. Empty if it leaves them alone."""
    if rules.pipeline_switch(budget.resolved) or other_hooks(budget, EVENT, tool):
        return {}
    threshold = budget.resolved[THRESHOLD].value
    is_on = not isinstance(threshold, str) and threshold > 0
    return {
        "characters": int(min(threshold, CAP)) if is_on else CAP,
        "bytes": CAP,
        "can_read": not why_it_cannot_read(budget),
        "options": tuple(output_options(budget.folder, budget.workspace)),
    }


def check_hook(file: ConfigFile, budget: GeminiBudget) -> list[Finding]:
    """The findings on one settings file that has our hook."""
    for ours in (each for each in handlers_in(file.data, EVENT) if each.runs_us):
        obstacles = [*_obstacles(budget, *TOOLS.values()), *twins(file.path, budget)]
        return findings_at(span_of_handler(file.document, ours.path), obstacles)
    return []


def twins(path: Path, budget: GeminiBudget) -> list[Obstacle]:
    """Another file that runs our hook. Gemini CLI merges handlers of one name and command."""
    ours = [(at, (each.fields.get("name"), each.command)) for at, each in our_handlers(budget)]
    own = [key for at, key in ours if at == path]
    return [running_twice(at) for at, key in ours if own and at != path and key not in own][:1]


def _obstacles(budget: GeminiBudget, *tools: str) -> list[Obstacle]:
    """What keeps the hook from cutting the results of any of these tools."""
    found = []
    if not budget.state.is_trusted:
        problem = "Gemini CLI runs no hook until you trust this folder, with `/permissions trust`"
        found.append(Obstacle(problem))
    if cause := _switched_off(budget):
        problem = f"the hook does not run, because {cause}"
        found.append(Obstacle(problem, "Turn it on", HOOK_NOT_INSTALLED))
    elif cause := next(filter(None, (_fault(budget, tool) for tool in tools)), None):
        problem = f"the hook does not work, because {cause}"
        found.append(Obstacle(problem, _INSTALL, HOOK_NOT_INSTALLED))
    if switch := rules.pipeline_switch(budget.resolved):
        found.append(Obstacle(f"the hook cuts nothing while {quote(switch)} is on"))
    others = {tool: other_hooks(budget, EVENT, tool) for tool in tools}
    for other in dict.fromkeys(each for listed in others.values() for each in listed):
        kinds = ("commands" if at == SHELL else "MCP tools" for at in tools if other in others[at])
        found.append(giving_way(f"the output of {' and '.join(kinds)}", other))
    return found


def _fault(budget: GeminiBudget, tool: str) -> str | None:
    faults = [fault_of(each, tool) for _, each in our_handlers(budget)]
    return None if None in faults else next(iter(faults), "it is not installed")


def _switched_off(budget: GeminiBudget) -> str | None:
    if budget.last_written("hooksConfig", "enabled") is False:
        return "`hooksConfig.enabled` is false"
    if all(is_disabled(budget, each) for _, each in our_handlers(budget)):
        return "`hooksConfig.disabled` names it"
    return None


def _shaper(budget: GeminiBudget, tool: str, *, failed: bool = False) -> Shaper | None:
    from budgetlint.runtimes.gemini.hook.shaper import HookShaper

    tool = budget.tool_name(tool)
    if not (tool == SHELL or tool.startswith("mcp_")) or _obstacles(budget, tool):
        return None
    plan = plan_for(budget, tool)
    return (
        HookShaper(cast("GeminiShaper", budget.shaper(tool)), plan)
        if plan["can_read"] or failed
        else None
    )
