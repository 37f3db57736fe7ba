"""Our plugin in the real OpenCode."""

import json

from tests.agents.hooked import BUILD, ERROR, assert_focused, path_without_budget
from tests.agents.mock_model import Call
from tests.agents.opencode.driver import converse, shell_call, with_stand_in
from tests.agents.sandbox import MCP_STUB

STUB = {"stub": MCP_STUB}
FAILS, SUCCEEDS = shell_call("cat build.log; exit 3"), shell_call("cat build.log")
REDACT = """export const Redact = async () => ({
  "tool.execute.after": async (_, out) => { out.output = out.output.replaceAll("planned", "***") },
})"""


def hooked(sandbox, files=None):
    settings = {"tool_output": {"max_bytes": 8192}, "permission": {"bash": {"touch *": "deny"}}}
    sandbox.write({"project/opencode.json": json.dumps(settings), "project/build.log": BUILD})
    sandbox.write(files or {})
    assert sandbox.run(["budget", "hook", "install", "--runtime", "opencode"]).returncode == 0


def test_long_results_are_focused_and_a_deny_rule_holds(sandbox):
    hooked(sandbox)
    calls = [
        FAILS,
        SUCCEEDS,
        Call("stub_emit", sandbox.stub_returning(BUILD)),
        Call("stub_emit", sandbox.stub_returning(BUILD, isError=True)),
        Call("bash", {"command": "cat build.log; sleep 600", "timeout": 5000}),
        shell_call("echo short"),
        Call("bash", {"command": "touch made"}),
    ]

    model = converse(sandbox, [calls, [shell_call("true")]], STUB)

    *focused, short, denied, _ = model.outputs()
    for text in focused:
        assert_focused(text)
    assert "timeout" in focused[-1] and short == "short\n"
    assert "deny" in denied and not (sandbox.project / "made").exists()
    # A result that changed between requests would cost the prompt cache.
    assert list(model.outputs_in(model.requests[-1]).values())[:5] == focused
    preview = sandbox.run(["budget", "preview", "build.log", "--runtime", "opencode", "--quiet"])
    assert preview.stdout == with_stand_in(focused[1])


def test_without_budget_opencode_cuts_as_it_would(sandbox):
    hooked(sandbox)
    calls = [FAILS, Call("stub_emit", sandbox.stub_returning(BUILD))]
    env = {"PATH": path_without_budget(sandbox)}
    failed, served = converse(sandbox, [calls], STUB, env=env).outputs()
    assert failed.startswith("...output truncated...") and failed.endswith("the last line\n")
    assert served.startswith("step 0000") and ERROR not in served


def test_another_plugins_redaction_stands(sandbox):
    hooked(sandbox, {"home/.config/opencode/plugins/redact.js": REDACT})
    (text,) = converse(sandbox, [[FAILS]]).outputs()
    assert "***" in text and "planned" not in text
