"""The hook's short cut must agree with the resolver."""

import json
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from budgetlint.core.budget import Selection
from budgetlint.core.output.output import Output
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.claude_code.hook.quick_check import is_within_limit, plain_cap
from budgetlint.runtimes.claude_code.hook.responses import read_response
from budgetlint.runtimes.claude_code.hook.shaper import fault_for, hook_shaper
from budgetlint.runtimes.claude_code.places import settings_files, user_folder
from budgetlint.runtimes.claude_code.settings.budget import SPEC
from tests.runtimes.claude_code.events import bash, glob, grep, read, set_limits
from tests.support import write

TOOLS = ["Bash", "PowerShell", "Grep", "mcp__a__B"]
KEYS = st.sampled_from(
    [
        "bash",
        "Bash",
        "grep",
        "GREP",
        "mcp__a__b",
        "MCP__a__B",
        "other",
        "mcp__*",
        "mcp__a",
        "mcp__A__*",
        "powershell",
    ]
)


def mostly(usual, *odd):
    return st.integers(0, 11).flatmap(lambda n: st.sampled_from(odd) if n == 5 else usual)


def objects(keys, values, least=0):
    """As text, so that a key can stand twice."""
    pairs = st.lists(st.tuples(keys, values), min_size=least, max_size=3)
    return pairs.map(lambda pairs: "{" + ", ".join(f'"{k}": {v}' for k, v in pairs) + "}")


VALUES = mostly(st.integers(0, 9).map(str), "-1", "2.0", "1e2", "true", "null", '"3"', "9" * 120)
FIELDS = st.sampled_from(["maxBytes", "maxResults", "contextLines", "maxbytes"])
ENTRIES = mostly(objects(FIELDS, VALUES, 1), "5", "null", "[]", "{}")
LIMITS = mostly(objects(KEYS, ENTRIES, 1), "null", "[]")
BLOCKS = objects(mostly(st.just("toolOutputLimits"), "ToolOutputLimits"), LIMITS)
TEXTS = mostly(BLOCKS, None, "", " \r\n", "{", "[]", "null", "\ufeff{}")


@settings(max_examples=250)
@given(texts=st.lists(TEXTS, min_size=4, max_size=4))
def test_both_find_the_same_cap(project, texts):
    write(project, {".git/HEAD": ""})
    app = str(project / "app")
    (project / "app/.claude").mkdir(parents=True, exist_ok=True)
    for (_, path), text in zip(settings_files(app, user_folder()), texts, strict=False):
        write(project, {path: text}) if text is not None else Path(path).unlink(missing_ok=True)
    budget = SPEC.open(Selection(Path(app)), Workspace())
    for tool in TOOLS:
        quick, resolved = plain_cap(tool, app), hook_shaper(budget, tool).cap
        if fault_for(budget, tool):
            assert resolved == 0
        elif quick is not None:
            assert quick == resolved
        if not (budget.warnings or budget.dropped or "." in json.dumps(texts)):
            assert quick is not None or any(odd in json.dumps(texts) for odd in ("1e2", "9" * 120))


@given(st.text("a€\n", max_size=12), st.text("e", max_size=4), st.integers(1, 12))
def test_both_draw_the_line_at_the_same_size(project, text, stderr, cap):
    limits = {"bash": "maxBytes", "read": "maxBytes", "grep": "maxResults", "glob": "maxResults"}
    set_limits(project, {tool: {field: cap} for tool, field in limits.items()})
    budget = SPEC.open(Selection(project), Workspace())
    lines = text.split("\n")
    responses = [bash(text, stderr=stderr), read(text), grep(lines), glob(lines)]
    for tool, response in zip(limits, responses, strict=True):
        result = read_response(tool, response, cap)
        shaped = hook_shaper(budget, tool).shape(Output(result.text), result=result)
        assert is_within_limit(tool, response, str(project)) == (not shaped.exceeded)
