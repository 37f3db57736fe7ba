"""Values of a sub-agent that are valid, but that nothing enforces or that a setting overrides."""

from collections.abc import Iterator

from budgetlint.core import rules
from budgetlint.core.config.document import Document, Slot
from budgetlint.core.config.layers import Layer, Setting
from budgetlint.core.config.spelling import intended
from budgetlint.core.findings import Finding, Related
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.claude_code.agents.definition import (
    BUDGET,
    CONTRACT,
    Definition,
    tool_in,
)
from budgetlint.runtimes.claude_code.agents.location import project_of
from budgetlint.runtimes.claude_code.hook.handlers import SessionHooks
from budgetlint.runtimes.claude_code.hook.limits import CAPS
from budgetlint.runtimes.claude_code.hook.rules import can_judge, competitors_at, not_installed
from budgetlint.runtimes.claude_code.plugins import Plugin
from budgetlint.runtimes.claude_code.settings.budget import ClaudeCodeBudget, checked_budget
from budgetlint.runtimes.claude_code.settings.precedence import session_window
from budgetlint.runtimes.claude_code.tools import BUILT_IN, family_of, keys_for

CUT_TOOLS = tuple(BUILT_IN.values())
_ANY_MCP_TOOL = "mcp__server__tool"
_ABBYFILE_NAMES = {
    "run_command": "Bash",
    "read_file": "Read",
    "grep_search": "Grep",
    "glob_files": "Glob",
}


def check_budget(
    definition: Definition, plugin: Plugin | None, workspace: Workspace
) -> Iterator[Finding]:
    session = checked_budget(project_of(definition.path, workspace), workspace)
    yield from _check_per_tool(definition)
    yield from _check_zeros(definition)
    yield from _check_repeated_fields(definition.document)
    yield from _check_beaten(definition, session)
    yield from check_hook(definition, plugin, session)


def tool_caveat(tool: str) -> str | None:
    """Return a warning if a key under `per_tool` is not a tool that the hook can cut."""
    if family_of(tool):
        return None
    return f"the hook cannot cut the output of {quote(tool)}"


def memory_turned_off_by(settings: Layer) -> Setting | None:
    """The setting that turns auto memory off, if any. The variable beats the key."""
    variable, key = settings["env.CLAUDE_CODE_DISABLE_AUTO_MEMORY"], settings["autoMemoryEnabled"]
    if variable.value is not None:
        return variable if variable.value else None
    return None if key.value else key


def check_hook(
    definition: Definition, plugin: Plugin | None, session: ClaudeCodeBudget
) -> Iterator[Finding]:
    tools, has_contract = (
        _capped_tools(definition),
        definition.return_fields or definition.summary_lines,
    )
    if not ((tools or has_contract) and can_judge(session)):
        return
    document, hooks = definition.document, SessionHooks(session, definition, plugin)
    gaps = {BUDGET: [hooks.gap_in_cutting(tool) for tool in tools], CONTRACT: []}
    if has_contract:
        key = CONTRACT if definition.return_fields else BUDGET
        gaps[key].append(hooks.gap("SubagentStop", definition.agent_type(plugin)))
    for key, found in gaps.items():
        if gap := next(filter(None, found), None):
            message = f"Claude Code itself does not read `{key}`, and {gap}"
            span = document.key_span(document.slots[key,])
            yield not_installed(span, message, gap)
    if tools:
        names = ["mcp__*" if tool == _ANY_MCP_TOOL else tool for tool in tools]
        yield from competitors_at(document.key_span(document.slots[BUDGET,]), names, hooks)


def _capped_tools(definition: Definition) -> list[str]:
    """List the tools whose output the sub-agent limits. One name stands for a wildcard."""
    own = [_sample_of(tool) for name in definition.layer if (tool := tool_in(name))]
    return [
        tool
        for tool in dict.fromkeys([*own, *CUT_TOOLS, _ANY_MCP_TOOL])
        if family_of(tool) and definition.may_use(tool) and _is_capped(definition, tool)
    ]


def _sample_of(key: str) -> str:
    if not key.lower().startswith("mcp__"):
        return intended(key, CUT_TOOLS) or key
    server, _, tool = key[len("mcp__") :].replace("*", "").partition("__")
    return f"mcp__{server or 'server'}__{tool or 'tool'}"


def _is_capped(definition: Definition, tool: str) -> bool:
    limits = definition.limits_for(tool)
    passes = "on_overflow" in limits and limits["on_overflow"].value == "passthrough"
    return not passes and not limits.keys().isdisjoint(CAPS)


def _check_per_tool(definition: Definition) -> Iterator[Finding]:
    document = definition.document
    entries = [slot for path, slot in document.slots.items() if path[:-1] == (BUDGET, "per_tool")]
    taken = {slot.name.lower() for slot in entries}
    for slot in entries:
        if not family_of(slot.name):
            yield _unknown_tool(document, slot, taken)
        elif not slot.name.lower().startswith("mcp__") and not any(
            definition.may_use(tool) for tool in CUT_TOOLS if slot.name.lower() in keys_for(tool)
        ):
            message = f"this sub-agent does not have {quote(slot.name)}, so its limits do nothing"
            remedy = "Give it the tool, or remove the entry"
            yield rules.NO_EFFECT.at(document.key_span(slot), message, remedy)


def _unknown_tool(document: Document, slot: Slot, taken: set[str]) -> Finding:
    """Report an unknown tool. The fix's name is added to `taken`, to avoid duplicate keys."""
    meant = _ABBYFILE_NAMES.get(slot.name) or intended(slot.name, CUT_TOOLS)
    remedy = f"It can cut {', '.join(CUT_TOOLS)} and `mcp__SERVER__TOOL`"
    fix = None
    if meant:
        remedy = f"Write Claude Code's name, `{meant}`"
        if slot.entry.key and meant.lower() not in taken:
            fix = document.rewrite(slot.entry.key, meant, is_safe=True)
            taken.add(meant.lower())
    message = f"{tool_caveat(slot.name)}, so these limits do nothing"
    return rules.UNKNOWN_KEY.at(document.key_span(slot), message, remedy, fix)


def _check_zeros(definition: Definition) -> Iterator[Finding]:
    for name, setting in definition.layer.items():
        field = name.rpartition(".")[2]
        base = definition.layer.get(f"{BUDGET}.{field}")
        if setting.value == 0 and setting.span and tool_in(name) and base and base.value:
            message = f"0 under `per_tool` means unset, so `{field}` is still {base.value:,}"
            remedy = "Write a value above 0, or turn off the caps with `on_overflow: passthrough`"
            yield rules.NO_EFFECT.at(
                setting.span, message, remedy, related=base.related("set here")
            )


def _check_repeated_fields(document: Document) -> Iterator[Finding]:
    seen: dict[str, Slot] = {}
    for path, slot in document.slots.items():
        is_name = path[:2] == (CONTRACT, "fields") and path[3:] == ("name",)
        if is_name and isinstance(slot.value, str) and seen.setdefault(slot.value, slot) != slot:
            first = Related(document.value_span(seen[slot.value]), "first declared here")
            message = f"the return field {quote(slot.value)} is declared twice"
            span = document.value_span(slot)
            yield rules.NO_EFFECT.at(span, message, "Remove or rename one", related=[first])


def _check_beaten(definition: Definition, session: ClaudeCodeBudget) -> Iterator[Finding]:
    settings = session.resolved
    memory, window = (definition.layer.get(key) for key in ("memory", "autoCompactWindow"))
    if memory and memory.span and (switch := memory_turned_off_by(settings)):
        message = "`memory` does nothing while auto memory is off"
        remedy = "Remove it, or turn auto memory on"
        yield rules.NO_EFFECT.at(memory.span, message, remedy, related=switch.related("turned off"))
    outer = session_window(settings)
    if window and window.span and outer.value and outer.value < window.value:
        message = f"a sub-agent can only lower the window, and the session's is {outer.value}"
        related = outer.related("the session's window is set here")
        yield rules.NO_EFFECT.at(window.span, message, "Lower or remove it", related=related)
