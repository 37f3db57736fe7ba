"""Our answers to the questions that tests/agents/claude asks the real Claude Code."""

import re
from pathlib import Path

from budgetlint.core.budget import Selection
from budgetlint.core.output.output import Output
from budgetlint.runtimes.claude_code import native
from budgetlint.runtimes.registry import open_budget
from tests.agents.samples import expand, fingerprint

MCP = "mcp__stub__emit"


def budget():
    return open_budget(Selection(Path.cwd(), runtime="claude-code"))


def comparable(tool, text):
    """A result without what preview does not copy: paths, advice, and the space around it."""
    text = re.sub(r"/\S*/tool-results/\S*\.txt", "PATH", text)
    if text.startswith(("Error: result (", "File content (")):
        return text.partition(". ")[0]
    if tool == "Glob":  # the order of files is that of their times
        return f"{text.count('.x')} paths {text.partition('(')[2]}"
    if re.fullmatch(r"\(\w+ completed with no output\)|No matches found|\s*", text):
        return ""
    return fingerprint(text if tool == MCP else native.trimmed(text))


def result(call):
    """What the model gets of a call that succeeds. Of a Read, only whether it gets all."""
    shaped = budget().shaper(call["tool"]).shape(Output(expand(call["output"])))
    if call["tool"] == "Read" and shaped.strategy != "refuse":
        return shaped.strategy or "whole"
    return comparable(call["tool"], shaped.text)


def failure_size():
    return budget().output_limits("Bash").max_bytes_on_failure
