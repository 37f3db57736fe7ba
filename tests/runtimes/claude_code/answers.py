"""Our answers to the questions that tests/agents/claude asks the real Claude Code."""

import re
from pathlib import Path

import budgetlint
from budgetlint.core.budget import Selection
from budgetlint.core.output.output import Output
from budgetlint.core.syntax.source import Source
from budgetlint.runtimes.claude_code import native
from budgetlint.runtimes.claude_code.agents.definition import Definition
from budgetlint.runtimes.claude_code.agents.loading import SKIPPED
from budgetlint.runtimes.registry import open_budget
from tests.agents.samples import expand, fingerprint

MCP, FAILING = "mcp__stub__emit", "failing Bash"
MOST_REPLY, DEFAULT_WINDOW = 128_000, 400_000
"""Those of the model that the tests name."""
FILE_TOKENS, TURNS = 50_000, 4
"""The size of the file that a session reads, and the length of its script."""


def budget():
    return open_budget(Selection(Path.cwd(), runtime="claude-code"))


def comparable(tool, text):
    """A result without what preview does not copy: paths, advice, and blanks."""
    text = re.sub(r"/\S*/tool-results/\S*\.txt", "PATH", text).replace("\0", " ")
    if text.startswith(("Error: result (", "File content (")):
        return text.partition(". ")[0]
    if tool == "Glob":  # the order of files is that of their times
        return f"{text.count('.x')} paths {text.partition('(')[2]}"
    if re.fullmatch(r"\(\w+ completed with no output\)|No matches found|\s*", text):
        return ""
    return fingerprint(text if tool == MCP else native.trimmed(text))


def result(call):
    """What the model gets of a call. Of a Read, only whether it gets all."""
    shaper = budget().shaper(call["tool"].removeprefix("failing "))
    shaper = shaper.on_failure() if call["tool"] == FAILING else shaper
    shaped = shaper.shape(Output(expand(call["output"])))
    if call["tool"] == "Read" and shaped.strategy != "refuse":
        return shaped.strategy or "whole"
    return comparable(call["tool"], shaped.text)


def failure_size():
    return budget().output_limits("Bash").max_bytes_on_failure


def session():
    """What the settings in effect make of a session, in the terms in which a test can see it."""
    found = budget()
    if found.refusals:
        return "does not start"
    values = {name.removeprefix("env."): each.value for name, each in found.settings().items()}
    window = values["CLAUDE_CODE_AUTO_COMPACT_WINDOW"] or values["autoCompactWindow"]
    no_memory = values["CLAUDE_CODE_DISABLE_AUTO_MEMORY"]
    return {
        "reply": min(values["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] or MOST_REPLY, MOST_REPLY),
        "read_back": found.resolved[native.read_back_setting(found.resolved)].value,
        "read_tokens": min(values["CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS"], FILE_TOKENS),
        "turns": min(values["CLAUDE_CODE_MAX_TURNS"] or TURNS, TURNS),
        "instructions": not values["CLAUDE_CODE_DISABLE_CLAUDE_MDS"],
        "memory": values["autoMemoryEnabled"] if no_memory is None else not no_memory,
        "defers_tools": values["ENABLE_TOOL_SEARCH"] in (None, "true", "auto:0"),
        "long_cache": values["promptCacheTtl"] == "1h",
        "window": window or DEFAULT_WINDOW,
    }


def takes_turns(text):
    """Whether a sub-agent with this text gets a script. The others only start, to save time."""
    return "maxTurns" in text or "autoCompactWindow" in text


def sub_agent(name, text):
    """The same for a sub-agent with this text."""
    path = f".claude/agents/{name}.md"
    definition = Definition(Source(Path(path).absolute(), text))
    is_skipped = any(SKIPPED in finding.message for finding in budgetlint.lint_text(text, path))
    if is_skipped or definition.value("name") == f"{name} # ours":  # it then has another name
        return "skipped"
    turns = min(definition.value("maxTurns") or TURNS, TURNS) if takes_turns(text) else 1
    return {
        "tools": [tool for tool in ("Bash", "Read") if definition.may_use(tool)],
        "turns": turns,
        "instructions": not definition.value("omitClaudeMd"),
        "compacts": definition.value("autoCompactWindow") == 100_000 and turns > 2,
    }
