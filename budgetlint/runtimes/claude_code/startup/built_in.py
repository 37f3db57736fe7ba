"""The size of Claude Code's own part of the first request, and the settings that change it.

The figures are bytes, measured on 2.1.358 in `-p` mode. A pair is the size with the short wording
that current models get, and with the long wording of older ones.
"""

import re
from collections.abc import Iterator
from typing import Any

from budgetlint.core.handshake import BuiltIn, Saving
from budgetlint.runtimes.claude_code.startup.session import SessionSettings
from budgetlint.runtimes.claude_code.startup.skills import SkillListing, built_in_skills

TOOL_SIZES = {
    "Agent": (5392, 10523),
    "Bash": (4023, 12723),
    "Edit": (966, 1702),
    "ListAgents": (1973, 1973),
    "Read": (2038, 2929),
    "ReportFindings": (2514, 2514),
    "ScheduleWakeup": (4705, 4705),
    "Skill": (1811, 1811),
    "Workflow": (5773, 5757),
    "Write": (639, 1024),
}
_INSTEAD_OF_BASH = {"Glob": (745, 995), "Grep": (3378, 3791)}
_DEFERRED_TOOLS = {
    "CronCreate": (4915, 4915),
    "CronDelete": (427, 427),
    "CronList": (277, 277),
    "EnterWorktree": (4027, 4027),
    "ExitWorktree": (3013, 3013),
    "Monitor": (7579, 7579),
    "NotebookEdit": (1627, 1627),
    "SendMessage": (6211, 6211),
    "TaskStop": (789, 789),
    "WebFetch": (1082, 2234),
    "WebSearch": (863, 1897),
}
_DEFERRED_ON_OLDER_MODELS = {
    "TaskCreate": (2816, 2816),
    "TaskGet": (1018, 1018),
    "TaskList": (1189, 1189),
    "TaskUpdate": (3514, 3514),
}
_TOOL_SEARCH = 2010
WORKFLOW_MANUAL = 17985
"""What the Workflow tool grows by when the skill `workflow-authoring` is not listed."""
_SYSTEM_PROMPT = {"opus": 5110, "haiku-5": 7673, "fable": 9583, "sonnet": 6282}
_OTHER_SYSTEM_PROMPT, _LONG_SYSTEM_PROMPT = 4830, 15594
_MEMORY_PROMPT = 2073, 12861
_AGENT_LIST = 1640, 2298
_BUILT_IN_AGENTS = {
    "claude": 133,
    "Explore": 542,
    "general-purpose": 310,
    "Plan": 365,
    "statusline-setup": 112,
}
_GIT_IN_BASH, _GIT_STATUS, _ATTRIBUTION = (851, 6681), 561, 585
_BACKGROUND_TASKS = {"Agent": (754, 1421), "Bash": (763, 1285)}
_ENVIRONMENT = 980
_OUTPUT_STYLES = {"Concise": 1552, "Explanatory": 1361, "Learning": 5234}
_AROUND_INSTRUCTIONS, _AROUND_EACH_FILE = 235, 95

_SAVINGS: list[tuple[dict[str, Any], str]] = [
    ({"disableWorkflows": True}, "workflows"),
    ({"disableWorkflows": True, "disableBundledSkills": True}, "workflows and the bundled skills"),
    ({"permissions": {"deny": ["ScheduleWakeup"]}}, "`/loop` without an interval"),
    ({"permissions": {"deny": ["ReportFindings"]}}, "the tool that lists a review's findings"),
    ({"permissions": {"deny": ["ListAgents"]}}, "the tool that lists other running agents"),
    ({"permissions": {"deny": ["Agent"]}}, "sub-agents"),
    ({"autoMemoryEnabled": False}, "memory between sessions"),
    ({"includeGitInstructions": False}, "git's status, and the advice on commits"),
    ({"env": {"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}}, "background commands and agents"),
    ({"env": {"CLAUDE_CODE_SIMPLE_SYSTEM_PROMPT": "1"}}, "the long wording of prompt and tools"),
    ({"env": {"ENABLE_TOOL_SEARCH": "true"}}, "one step, when a rare tool is first used"),
]


def built_in_part(settings: SessionSettings, instruction_files: int) -> BuiltIn:
    size = built_in_size(settings)
    savings = (
        Saving(change, size - built_in_size(settings.changed(change)), loses)
        for change, loses in _SAVINGS
    )
    worthwhile = {each.size: each for each in reversed(list(savings)) if each.size > 0}
    if instruction_files:
        size += _AROUND_INSTRUCTIONS + _AROUND_EACH_FILE * instruction_files
    return BuiltIn(size, sorted(worthwhile.values(), key=lambda saving: -saving.size))


def built_in_size(settings: SessionSettings) -> int:
    tools = tool_sizes(settings)
    return sum(tools.values()) + sum(_texts(settings, tools))


def tool_sizes(settings: SessionSettings) -> dict[str, int]:
    """Return the size of each built-in tool whose definition is in every request."""
    wording = int(settings.has_long_prompt)
    pairs = TOOL_SIZES | (_INSTEAD_OF_BASH if settings.denies("Bash") else {})
    sizes = {name: pair[wording] for name, pair in pairs.items()}
    if "workflow-authoring" not in built_in_skills(settings):
        sizes["Workflow"] += WORKFLOW_MANUAL
    if not settings.has_workflows:
        del sizes["Workflow"]
    if not _has_git_instructions(settings):
        sizes["Bash"] -= _GIT_IN_BASH[wording]
    if settings.switch("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"):
        for name, pair in _BACKGROUND_TASKS.items():
            sizes[name] -= pair[wording]
    sizes |= {"ToolSearch": _TOOL_SEARCH} if defers_tools(settings) else _deferred_sizes(settings)
    return {name: size for name, size in sizes.items() if not settings.denies(name)}


def defers_tools(settings: SessionSettings) -> bool:
    """Return whether rare tools and MCP tools are only named until the model searches for them."""
    if settings.denies("ToolSearch") or settings.switch("CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS"):
        return False
    mode = str(settings.get("env", "ENABLE_TOOL_SEARCH"))
    if automatic := re.fullmatch(r"auto(?::([0-9]{1,3}))?", mode):
        tokens = sum(_deferred_sizes(settings).values()) / 4
        return tokens >= settings.window_tokens * int(automatic[1] or 10) / 100
    return settings.switch("ENABLE_TOOL_SEARCH") is not False


def cost_of_no_search(settings: SessionSettings) -> int:
    """Return how much larger the built-in tools are than they would be with tool search."""
    sizes = tool_sizes(settings)
    return sum(sizes.get(name, 0) for name in _deferred_sizes(settings)) - _TOOL_SEARCH


def _deferred_sizes(settings: SessionSettings) -> dict[str, int]:
    pairs = _DEFERRED_TOOLS | (_DEFERRED_ON_OLDER_MODELS if settings.is_older_model else {})
    has_cron = not settings.switch("CLAUDE_CODE_DISABLE_CRON")
    wording = int(settings.has_long_prompt)
    return {name: pair[wording] for name, pair in pairs.items() if has_cron or "Cron" not in name}


def _texts(settings: SessionSettings, tools: dict[str, int]) -> Iterator[int]:
    """Yield the size of each part that is no tool."""
    wording, model = int(settings.has_long_prompt), settings.model or "sonnet"
    model = "haiku-5" if model == "haiku" else model
    prompts = (size for name, size in _SYSTEM_PROMPT.items() if name in model)
    yield _LONG_SYSTEM_PROMPT if wording else next(prompts, _OTHER_SYSTEM_PROMPT)
    yield _ENVIRONMENT
    yield _OUTPUT_STYLES.get(str(settings.get("outputStyle")), 0)
    yield SkillListing((), settings).built_in_size
    if settings.has_memory:
        yield _MEMORY_PROMPT[wording]
    if "Agent" in tools:
        denied = (size for name, size in _BUILT_IN_AGENTS.items() if settings.denies("Agent", name))
        yield _AGENT_LIST[wording] - sum(denied)
    if _has_git_instructions(settings):
        yield _GIT_STATUS
        is_empty = settings.get("attribution", "commit") == settings.get("attribution", "pr") == ""
        if "Bash" in tools and not is_empty and settings.get("attribution") is not False:
            yield _ATTRIBUTION


def _has_git_instructions(settings: SessionSettings) -> bool:
    is_off = settings.switch("CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS")
    return settings.get("includeGitInstructions") is not False if is_off is None else not is_off
