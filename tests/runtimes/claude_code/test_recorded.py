"""What the real Claude Code did in `make test-agents`, checked without it."""

import json

from tests.agents.sandbox import Sandbox
from tests.runtimes.claude_code import answers
from tests.support import each_case, write


@each_case("claude-shape")
def test_results(project, case):
    write(project, {".claude/settings.json": json.dumps(case["settings"])})
    assert [answers.result(call) for call in case["calls"]] == [c["result"] for c in case["calls"]]


@each_case("claude-settings")
def test_settings(tmp_path, monkeypatch, case):
    sandbox = Sandbox(tmp_path)
    sandbox.write(case["files"])
    sandbox.enter(monkeypatch, case["cwd"], case["env"] | {"BUDGETLINT_SYSTEM_ROOT": "@ROOT@"})
    assert answers.session() == case["session"]


@each_case("claude-agents", lambda case: case["agent"] != "refused")
def test_sub_agents(project, case):
    assert answers.sub_agent(case["name"], case["text"]) == case["agent"]
