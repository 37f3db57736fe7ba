"""Our hook in the real Gemini CLI."""

import json
import re

import pytest

from tests.agents.gemini.driver import converse, shell_call
from tests.agents.hooked import BUILD, ERROR, assert_focused, path_without_budget
from tests.agents.mock_model import Call
from tests.agents.sandbox import MCP_STUB

STUB = {"stub": MCP_STUB}
FAILS, SUCCEEDS = shell_call("cat build.log; exit 3"), shell_call("cat build.log")
DENY = '[[rule]]\ntoolName = "{}"\n{}decision = "deny"\npriority = 900\n'


def hooked(sandbox, files=None):
    settings = json.dumps({"tools": {"truncateToolOutputThreshold": 8192}})
    sandbox.write({"project/.gemini/settings.json": settings, "project/build.log": BUILD})
    sandbox.write(files or {})
    assert sandbox.run(["budget", "hook", "install", "--runtime", "gemini"]).returncode == 0


def test_long_results_are_focused_and_a_deny_rule_holds(sandbox):
    rule = DENY.format("run_shell_command", 'commandPrefix = "touch"\n')
    hooked(sandbox, {"home/.gemini/policies/rules.toml": rule})
    one_line = json.dumps({"rows": ["é😀 \x01" * 900] * 9}, ensure_ascii=False)
    calls = [
        FAILS,
        SUCCEEDS,
        Call("mcp_stub_emit", sandbox.stub_returning(BUILD)),
        Call("mcp_stub_emit", sandbox.stub_returning(BUILD, isError=True)),
        Call("mcp_stub_emit", sandbox.stub_returning(one_line)),
        shell_call("echo short"),
        shell_call("touch made"),
    ]

    *focused, long_line, short, denied = converse(sandbox, [calls], STUB).outputs()

    for text in focused:
        assert_focused(text)
    for text in (*focused, long_line, short):
        assert re.fullmatch("<untrusted_context.*</untrusted_context>", text, re.S)
    assert "\nExit Code: 3\n" in focused[0] and "Exit Code" not in focused[1]
    assert "More: read bytes" in long_line and len(long_line.encode()) <= 8192
    assert "Output: short\n" in short
    assert "denied" in denied and not (sandbox.project / "made").exists()
    preview = sandbox.run(["budget", "preview", "build.log", "--runtime", "gemini", "--quiet"])
    assert_same_cut(preview.stdout, focused[1])


def assert_same_cut(ours, real):
    """But for names and numbers that differ from run to run, and can move the cut by a line."""
    steps = [set(re.findall(r"step \d+", text)) for text in (ours, real)]
    assert ERROR in ours and len(steps[0] ^ steps[1]) <= 2


@pytest.mark.parametrize("flag", ["", "--policy", "--admin-policy"])
def test_without_read_file_no_output_is_lost(sandbox, flag):
    policy = "rules.toml" if flag else "home/.gemini/policies/rules.toml"
    hooked(sandbox, {policy: DENY.format("read_file", "")})
    flags = [f"{flag}=@ROOT@/{policy}"] if flag else []
    failed, succeeded = converse(sandbox, [[FAILS, SUCCEEDS]], flags=flags).outputs()
    assert_focused(failed)
    assert succeeded.startswith("Output too large") and "the last line" in succeeded


def test_without_budget_gemini_cli_cuts_as_it_would(sandbox):
    hooked(sandbox)
    env = {"PATH": path_without_budget(sandbox)}
    failed, short = converse(sandbox, [[FAILS, shell_call("echo short")]], env=env).outputs()
    assert failed.startswith("Output too large") and "Exit Code: 3" in failed
    assert "Output: short\n" in short
