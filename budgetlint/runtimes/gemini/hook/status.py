"""Whether our hook runs in a Gemini CLI session, what it changes, and what lint says."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from budgetlint.core.config.config_file import ConfigFile
from budgetlint.core.findings import Finding
from budgetlint.core.hooks.handlers import (
    Handler,
    handlers_in,
    list_at,
    pattern_matches,
    span_of_handler,
)
from budgetlint.core.hooks.rules import COMPETING_HOOK, DUPLICATE_HOOK, HOOK_NOT_INSTALLED
from budgetlint.core.hooks.status import (
    HARMLESS_REMEDY,
    Competitor,
    HookStatus,
    giving_way,
    not_harmless,
)
from budgetlint.core.output.options import output_options
from budgetlint.core.secrets import mask_secrets
from budgetlint.core.syntax.source import display_path
from budgetlint.core.wording import quote
from budgetlint.runtimes.gemini import rules
from budgetlint.runtimes.gemini.hook import EVENT, SHELL
from budgetlint.runtimes.gemini.places import FOLDER, user_folder
from budgetlint.runtimes.gemini.settings_file import CAP, THRESHOLD

if TYPE_CHECKING:
    from budgetlint.core.hooks.events import Plan
    from budgetlint.core.output.shaping import Shaper
    from budgetlint.runtimes.gemini.budget import GeminiBudget
    from budgetlint.runtimes.gemini.shaper import GeminiShaper

INSTALL = "Run `budget hook install --runtime gemini`"
TOOLS = {SHELL: SHELL, "mcp": "mcp_server_tool"}
"""A tool's name for each kind of output that the hook cuts."""

_READ = "read_file"
_LEAST_MILLISECONDS = 1000
_POLICY_ON_READING = re.compile(rf"""(?m)^\s*toolName\s*=.*["'](?:{_READ}|\*)["']""")
_POLICY_REFUSES = re.compile(r"""(?m)^\s*decision\s*=\s*["'](?:deny|ask_user)""")
_AGENT_TOOLS = re.compile(r"(?m)^tools:.*(?:\n[ \t-].*)*")


def status(budget: GeminiBudget) -> HookStatus:
    paths = list(dict.fromkeys(path for path, each in _handlers(budget) if each.runs_us))
    if not paths:
        return HookStatus()
    effects, gaps = {}, []
    for name, tool in TOOLS.items():
        if gap := _gap(budget, tool):
            gaps.append(gap)
        elif plan := plan_for(budget, tool):
            results = "results" if plan["can_read"] else "failures"
            size = min(plan["characters"], plan["bytes"])
            effects[name] = f"focuses the {results} of `{name}` that are over {size:,} characters"
    if obstacle := _why_it_cannot_read(budget):
        gaps.append(f"the hook cuts only failures, because it needs `{_READ}`, and {obstacle}")
    return HookStatus(paths, effects, list(dict.fromkeys(gaps)), partial(_shaper, budget))


def plan_for(budget: GeminiBudget, tool: str) -> Plan:
    """What the hook does to a tool's results. Empty if it leaves them alone."""
    if rules.pipeline_switch(budget.resolved) or _competitors(budget, tool):
        return {}
    threshold = budget.resolved[THRESHOLD].value
    is_on = not isinstance(threshold, str) and threshold > 0
    return {
        "characters": int(min(threshold, CAP)) if is_on else CAP,
        "bytes": CAP,
        "can_read": not _why_it_cannot_read(budget),
        "options": tuple(output_options(budget.folder, budget.workspace)),
    }


def check_hook(file: ConfigFile, budget: GeminiBudget) -> Iterator[Finding]:
    """The findings on one settings file that has our hook."""
    ours = [each for each in handlers_in(file.data, EVENT) if each.runs_us]
    if not ours:
        return
    span = span_of_handler(file.document, ours[0].path)
    if fault := _switched_off(budget):
        yield HOOK_NOT_INSTALLED.at(span, f"this hook does not run, because {fault}", "Turn it on")
    elif fault := next(filter(None, (_fault(budget, tool) for tool in TOOLS.values())), None):
        yield HOOK_NOT_INSTALLED.at(span, f"this hook does not work, because {fault}", INSTALL)
    found = (each for tool in TOOLS.values() for each in _competitors(budget, tool))
    for competitor in dict.fromkeys(found):
        problem = f"this hook leaves output uncut, because {competitor}"
        yield COMPETING_HOOK.at(span, problem, HARMLESS_REMEDY, identity=[competitor.label])
    if twin := twin_of(file.path, budget):
        problem = f"the hook runs twice on each call, since {display_path(twin)} has it too"
        yield DUPLICATE_HOOK.at(span, problem, "Uninstall one of the two")


def twin_of(path: Path, budget: GeminiBudget) -> Path | None:
    """Another file that runs our hook. Gemini CLI merges handlers of one name and command."""
    ours = [(at, (h.fields.get("name"), h.command)) for at, h in _handlers(budget) if h.runs_us]
    own = {key for at, key in ours if at == path}
    return next((at for at, key in ours if own and at != path and key not in own), None)


def fault_of(handler: Handler, tool: str) -> str | None:
    """Why a handler of ours does not work for this tool, as a clause."""
    timeout = handler.fields.get("timeout")
    if handler.fields.get("type") != "command":
        return 'its handler lacks `"type": "command"`'
    if isinstance(timeout, int | float) and timeout < _LEAST_MILLISECONDS:
        return f"its `timeout` of {timeout} counts milliseconds"
    if not _matches(handler.matcher, tool):
        return f"its matcher {quote(str(handler.matcher))} leaves out {quote(tool)}"
    return None


def _gap(budget: GeminiBudget, tool: str) -> str | None:
    if not budget.state.is_trusted:
        return "Gemini CLI runs no hook until you trust this folder, with `/permissions trust`"
    if fault := _switched_off(budget):
        return f"the hook does not run, because {fault}"
    if fault := _fault(budget, tool):
        return f"the hook does not work, because {fault}. {INSTALL}"
    if switch := rules.pipeline_switch(budget.resolved):
        return f"the hook cuts nothing while {quote(switch)} is on"
    what = f"the output of `{SHELL}`" if tool == SHELL else "MCP results"
    return next((giving_way(what, each) for each in _competitors(budget, tool)), None)


def _fault(budget: GeminiBudget, tool: str) -> str | None:
    faults = [fault_of(each, tool) for _, each in _handlers(budget) if each.runs_us]
    return None if None in faults else next(iter(faults), "it is not installed")


def _switched_off(budget: GeminiBudget) -> str | None:
    if budget.state.written("hooksConfig", "enabled")[-1:] == [False]:
        return "`hooksConfig.enabled` is false"
    if all(_is_disabled(budget, each) for _, each in _handlers(budget) if each.runs_us):
        return "`hooksConfig.disabled` names it"
    return None


def _is_disabled(budget: GeminiBudget, handler: Handler) -> bool:
    name = handler.fields.get("name") or handler.command
    return any(name in list_at(file.data, "hooksConfig", "disabled") for file in budget.files)


def _competitors(budget: GeminiBudget, tool: str) -> list[Competitor]:
    others = (
        Competitor(each.label, path)
        for path, each in [*_handlers(budget), *_extension_handlers(budget)]
        if not each.runs_us and not _is_disabled(budget, each) and _may_match(each.matcher, tool)
    )
    return not_harmless(others, budget.folder, budget.workspace)


def _may_match(matcher: object, tool: str) -> bool:
    """For the stand-in of all MCP tools, a matcher for any one of them counts."""
    return _matches(matcher, tool) or (tool == TOOLS["mcp"] and "mcp_" in str(matcher))


def _matches(matcher: object, tool: str) -> bool:
    pattern = str(matcher or "").strip()
    return pattern in ("", "*", tool) or pattern_matches(pattern, tool)


def _handlers(budget: GeminiBudget) -> list[tuple[Path, Handler]]:
    untrusted = [file for file in budget.ignored_files if file.scope == "project"]
    files = [*budget.files, *untrusted]
    return [(file.path, each) for file in files for each in handlers_in(file.data, EVENT)]


def _extension_handlers(budget: GeminiBudget) -> Iterator[tuple[Path, Handler]]:
    for extension in _extensions(budget):
        path = extension / "hooks" / "hooks.json"
        yield from ((path, each) for each in handlers_in(budget.state.data_in(path), EVENT))


def _extensions(budget: GeminiBudget) -> Iterator[Path]:
    if not (user := user_folder(budget.workspace)):
        return
    for name in budget.workspace.children(user / "extensions"):
        folder = user / "extensions" / name
        record = budget.state.data_in(folder / ".gemini-extension-install.json")
        is_linked = isinstance(record, dict) and record.get("type") == "link"
        yield Path(str(record.get("source"))) if is_linked else folder


def _why_it_cannot_read(budget: GeminiBudget) -> str | None:
    """What may keep `read_file` from delivering our text. The output would then be lost."""
    if any(_READ in list_at(file.data, "tools", "exclude") for file in budget.files):
        return "`tools.exclude` names it"
    core = budget.state.written("tools", "core")
    if (
        core
        and isinstance(core[-1], list)
        and not {_READ, "ReadFileTool"} & set(map(str, core[-1]))
    ):
        return "`tools.core` leaves it out"
    workspace = budget.workspace
    if budget.state.temporary_folder.is_relative_to(budget.folder):
        return "the project's ignore files may hide Gemini CLI's own folder from it"
    guards = (
        Competitor(each.label, file.path)
        for file in budget.files
        for each in handlers_in(file.data, "BeforeTool")
        if _matches(each.matcher, _READ) and not _is_disabled(budget, each)
    )
    for guard in not_harmless(guards, budget.folder, workspace)[:1]:
        return (
            f"{quote(mask_secrets(guard.label))} in {display_path(guard.path)} may refuse it. "
            "If it never does, add it to `harmless-hooks` under `[output]` in budgetlint.toml"
        )
    folders = [
        budget.folder / FOLDER,
        *filter(None, [user_folder(workspace)]),
        *_extensions(budget),
    ]
    folders += [file.path.parent for file in budget.files if file.scope == "system"]
    for folder in folders:
        for path in workspace.files_under(folder / "policies", ".toml"):
            for rule in workspace.read(path).text.split("[[rule]]"):
                is_for_all = "argsPattern" not in rule and "mcpName" not in rule
                if is_for_all and _POLICY_ON_READING.search(rule) and _POLICY_REFUSES.search(rule):
                    return f"a rule in {display_path(path)} restricts it"
        for path in workspace.files_under(folder / "agents", ".md"):
            listed = _AGENT_TOOLS.search(workspace.read(path).text)
            if listed and _READ not in listed[0] and re.search(f"{SHELL}|mcp_", listed[0]):
                return f"the sub-agent {display_path(path)} does not have it"
    return None


def _shaper(budget: GeminiBudget, tool: str, *, failed: bool = False) -> Shaper | None:
    from budgetlint.runtimes.gemini.hook.shaper import HookShaper

    tool = budget.tool_name(tool)
    if not (tool == SHELL or tool.startswith("mcp_")) or _gap(budget, tool):
        return None
    plan = plan_for(budget, tool)
    return (
        HookShaper(cast("GeminiShaper", budget.shaper(tool)), plan)
        if plan["can_read"] or failed
        else None
    )
