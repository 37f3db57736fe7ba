"""Our hook, and the plugin that carries it, in the real Claude Code."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest

from tests.agents.claude.driver import PROGRAM, bash
from tests.agents.claude.model import Task
from tests.agents.hooked import BUILD, ERROR, assert_focused, path_without_budget
from tests.agents.mock_model import Call
from tests.agents.sandbox import MCP_STUB
from tests.support import ROOT, run

SETTINGS = "project/.claude/settings.json"
LIMITS = {"toolOutputLimits": {"bash": {"maxBytes": 8192}, "mcp__*": {"maxBytes": 8192}}}
FAILS, SUCCEEDS = bash("cat build.log; exit 3"), bash("cat short.log")
STUB = {"stub": MCP_STUB}
PLUGIN = ROOT / "editors" / "claude-code"
SHORT = BUILD[20_000:45_000] + "\nthe last line\n"


@pytest.fixture(autouse=True)
def logs(claude):
    claude.write({"project/build.log": BUILD, "project/short.log": SHORT, "project/sub/a": ""})


def hooked(claude, settings=LIMITS, flags=""):
    claude.write({SETTINGS: settings})
    claude.shell(f"budget hook install {flags}")


def read(claude, name, **arguments):
    return Call("Read", {"file_path": str(claude.project / name), **arguments})


def write(claude, name, content="new\n"):
    return Call("Write", {"file_path": str(claude.project / name), "content": content})


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_commands(claude, shell):
    hooked(claude)
    in_agent = Task("general-purpose", [[FAILS], "Done"])
    redirected = bash("cat build.log; exec > mine.log; cat build.log; exit 2")
    background = bash("cat build.log; exit 4", run_in_background=True)
    calls = [FAILS, SUCCEEDS, bash("cat build.log"), redirected, in_agent, background]
    calls += [bash("BUDGET_UNCUT=1 cat build.log; exit 1"), bash("cd sub"), bash("pwd")]

    session = claude.converse([[call] for call in calls], env={"SHELL": f"/usr/bin/{shell}"})

    failed, succeeded, saved, other, _, started, uncut, _, folder = session.outputs
    assert failed.startswith("Exit code 3\n") and other.startswith("Exit code 2\n")
    for text in (failed, saved, other, *in_agent.outputs):
        assert_focused(text)
    assert ERROR in succeeded and len(succeeded) <= 8192
    assert (claude.project / "mine.log").read_text() == BUILD
    assert ERROR not in uncut and "saved to" not in uncut
    assert folder.endswith("/project/sub")
    assert BUILD in claude.shell(f"cat {re.search(r'/[^ ]*[.]output', started)[0]}")


def test_with_no_limit_only_a_failure_that_claude_code_would_cut_changes(claude):
    hooked(claude, {})
    whole = bash("head -c 11010 build.log; exit 255")
    different = bash("diff /dev/null short.log")
    failed, succeeded, barely, diff = claude.converse([[FAILS, SUCCEEDS, whole, different]]).outputs
    assert_focused(failed, 10_000)
    assert succeeded == SHORT.strip()
    assert barely == f"Exit code 255\n{BUILD[:11_010]}"
    assert diff.count("\n> ") == SHORT.count("\n")


@pytest.mark.parametrize("is_hooked", [False, True])
def test_the_preview_of_a_failure_is_what_the_model_gets(claude, is_hooked):
    claude.write({"project/wide.log": "é😀 größer\n" * 1500, "project/small.log": BUILD[:11_001]})
    if is_hooked:
        hooked(claude)
    names = ["build.log", "short.log", "wide.log", "small.log"]
    outputs = claude.converse([[bash(f"cat {name}; exit 1") for name in names]]).outputs
    for name, text in zip(names, outputs, strict=True):
        ours = claude.shell(f"budget preview {name} --failed --runtime claude-code --quiet")
        assert text == f"Exit code 1\n{ours.rstrip()}", name


def test_mcp_results(claude):
    hooked(claude, LIMITS | {"env": {"MAX_MCP_OUTPUT_TOKENS": "10000"}})
    rows = {"rows": list(range(4000))}
    arguments = [
        claude.stub_returning(SHORT),
        claude.stub_returning(BUILD),
        claude.stub_returning("x", structuredContent=rows),
        claude.stub_returning(SHORT, isError=True),
    ]
    calls = [Call("mcp__stub__emit", each) for each in arguments]
    plain, oversized, structured, failed = claude.converse([calls], servers=STUB).outputs
    assert ERROR in plain and len(plain) <= 8192
    assert_focused(oversized)
    assert "/tool-results/" in oversized
    assert len(structured) <= 8192 and "saved to" in structured
    assert "saved to" not in failed and len(failed) > 8192  # no hook can change an MCP error


def test_permission_rules_hold_and_a_saved_output_can_be_read(claude):
    rules = {"allow": ["Bash(sh fails.sh)"], "deny": ["Bash(touch *)"]}
    claude.write(
        {
            "project/fails.sh": "cat build.log; exit 3",
            "home/.claude/settings.json": {"permissions": rules},
        }
    )
    hooked(claude, flags="--allow-read")

    def follow_the_notice(outputs):
        path, first = re.search(r"saved to: (.*)\nMore: read lines (\d+)", outputs[0]).groups()
        return [Call("Read", {"file_path": path, "offset": int(first), "limit": 2})]

    turns = [
        [bash("sh fails.sh")],
        [bash("touch made")],
        [bash("sh -c 'echo > made'")],
        follow_the_notice,
    ]
    failed, denied, unasked, more = claude.converse(turns, mode="default").outputs
    assert_focused(failed)
    assert "denied" in denied and not (claude.project / "made").exists(), unasked
    assert "went as planned" in more


def test_without_budget_all_is_as_without_the_hook(claude):
    claude.write({SETTINGS: LIMITS})
    unhooked = claude.converse([[FAILS, SUCCEEDS]]).outputs
    hooked(claude)
    env = {"PATH": path_without_budget(claude)}
    assert claude.converse([[FAILS, SUCCEEDS]], env=env).outputs == unhooked


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_the_trap_needs_no_proc(claude, shell):
    """Claude Code itself needs /proc, so this starts the shell as it does."""
    hooked(claude)
    file = "@ROOT@/tmp/claude-1000/p/s/tasks/b.output"
    start = json.dumps({"hook_event_name": "SessionStart"})
    script = f"""test ! -e /proc/self; mkdir -p $(dirname {file})
        echo '{start}' | CLAUDE_ENV_FILE=env.sh budget hook
        {shell} -c "$(cat env.sh); eval 'cat build.log; exit 3'" >> {file} 2>&1 || cat {file}"""
    command = claude.confined(["bash", "-ec", script], "project", None)
    command[command.index("--proc")] = "--tmpfs"
    assert_focused(run(*command).stdout)


REDACT = """import json, sys
response = json.load(sys.stdin)["tool_response"]
response["stdout"] = response["stdout"].replace("planned", "***")
reply = {"hookEventName": "PostToolUse", "updatedToolOutput": response}
print(json.dumps({"hookSpecificOutput": reply}))
"""


@pytest.mark.parametrize("place", ["user", "flag"])
def test_another_hooks_redaction_stands(claude, place):
    handler = {"type": "command", "command": "python -S @ROOT@/redact.py"}
    other = {"hooks": {"PostToolUse": [{"matcher": "Bash", "hooks": [handler]}]}}
    claude.write(
        {"redact.py": REDACT, "home/.claude/settings.json": other if place == "user" else {}}
    )
    hooked(claude)
    flags = ["--settings", json.dumps(other)] if place == "flag" else []
    (text,) = claude.converse([[SUCCEEDS]], flags=flags).outputs
    assert text == SHORT.replace("planned", "***").strip()


def test_a_write_waits_until_the_hidden_lines_are_read(claude):
    hooked(claude, {"toolOutputLimits": {"read": {"maxBytes": 16_000}}})

    def read_as_told(outputs):
        assert (claude.project / "short.log").read_text() == SHORT
        offset, limit = map(int, re.search(r"offset=(\d+), limit=(\d+)", outputs[1]).groups())
        return [read(claude, "short.log", offset=offset, limit=limit)]

    overwrite = [write(claude, "short.log")]
    session = claude.converse([[read(claude, "short.log")], overwrite, read_as_told, overwrite])
    cut, refused, rest, _ = session.outputs
    assert ERROR not in cut and "you have not seen" in refused and ERROR in rest
    assert (claude.project / "short.log").read_text() == "new\n"


@pytest.mark.parametrize("flags", [["--continue"], ["--continue", "--fork-session"]])
def test_a_later_session_is_guarded_and_trapped_too(claude, flags):
    hooked(claude, {"toolOutputLimits": {"read": {"maxBytes": 16_000}}})
    claude.converse([[read(claude, "short.log")]])
    later = claude.converse([[write(claude, "short.log")], [FAILS]], flags=flags, first_id=100)
    assert "you have not seen" in later.outputs[-2]
    assert (claude.project / "short.log").read_text() == SHORT
    assert_focused(later.outputs[-1], 10_000)


def test_a_failure_in_a_sub_agent_has_that_agents_budget(claude):
    agent = "---\nname: a\ndescription: d\ncontext_budget: {max_output_bytes: 2000}\n---\nWork."
    claude.write({"project/.claude/agents/a.md": agent})
    hooked(claude, {})
    short = bash("""tail -c 5000 build.log | grep -v "it's é"; exit 2""")
    task = Task("a", [[FAILS], [short], "Done"])
    session = claude.converse([[task], [short]])
    assert_focused(task.outputs[0], 2000)
    assert len(task.outputs[1]) <= 2000 < 5000 < len(session.outputs[1])
    preview = claude.shell("budget preview build.log --failed -a a --runtime claude-code --quiet")
    assert task.outputs[0] == f"Exit code 3\n{preview.rstrip()}"


def test_a_command_that_outlives_its_timeout_keeps_its_whole_file(claude):
    hooked(claude)
    slow = bash("cat build.log; until [ -e go ]; do sleep 0.1; done; exit 3", timeout=1000)
    started = claude.converse([[slow], [bash("touch go; sleep 3")]]).outputs[0]
    assert BUILD in claude.shell(f"cat {re.search(r'/[^ ]*[.]output', started)[0]}")


def test_under_the_agent_sdk_only_a_failure_is_cut(claude):
    hooked(claude)
    env = {"CLAUDE_CODE_ENTRYPOINT": "sdk-py"}
    flags = ["--output-format", "stream-json", "--verbose"]
    session = claude.converse([[FAILS, SUCCEEDS]], env=env, flags=flags)
    failed, succeeded = session.outputs
    assert "agent-sdk" in session.stdout and "`agent-sdk`" not in json.dumps(session.requests)
    assert_focused(failed)
    assert succeeded == SHORT.strip()


def test_a_cut_first_page_is_corrected(claude):
    env = {"CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS": "5000"}
    hooked(claude, {"toolOutputLimits": {"read": {"maxBytes": 2600}}, "env": env})
    session = claude.converse([[read(claude, "build.log")]])
    assert "100\tstep 0099" in session.outputs[0] and "step 0100" not in session.outputs[0]
    offsets = re.findall(r"offset=(\d+)", json.dumps(session.requests[-1]["messages"][-2:]))
    assert offsets[0] == offsets[-1] == "101"


def test_a_sub_agent_of_a_plugin_dir_has_its_budget_line_numbers_included(claude):
    agent = "---\nname: a\ndescription: d\ncontext_budget: {max_output_bytes: 1000}\n---\nWork."
    claude.write({"kit/.claude-plugin/plugin.json": {"name": "kit"}, "kit/agents/a.md": agent})
    hooked(claude, {})
    task = Task("kit:a", [[SUCCEEDS, read(claude, "short.log")], "Done"])
    claude.converse([[task]], flags=["--plugin-dir", "@ROOT@/kit"])
    assert [500 < len(text.encode()) <= 1000 for text in task.outputs] == [True, True]


@pytest.mark.parametrize("how", ["flag", "marketplace"])
def test_the_plugin_cuts_output_and_shows_the_model_a_bad_budget(claude, how):
    claude.write({SETTINGS: LIMITS})
    flags = ["--plugin-dir", PLUGIN] if how == "flag" else []
    if how == "marketplace":
        claude.shell(f"{PROGRAM} plugin marketplace add {PLUGIN.parent}")
        claude.shell(f"{PROGRAM} plugin install budgetlint@budgetlint --scope project")
        assert "no problems" in claude.shell("budgetlint --strict 2>&1")
    agent = "---\nname: a\ndescription: d\ncontext_budget: {max_output_byte: 1000}\n---\nWork."

    # The server answers in its own time, so the model waits until a copy of its answers has that.
    server = shlex.quote(str(Path(sys.executable).with_name("budgetlint-lsp")))
    claude.write({"bin/budgetlint-lsp": f"#!/bin/sh\n{server} | tee @ROOT@/answers"})
    (claude.root / "bin/budgetlint-lsp").chmod(0o755)
    wait = bash("until grep -q max_output_bytes ../answers; do sleep 0.2; done; sleep 1")
    turns = [
        [FAILS, SUCCEEDS],
        [write(claude, ".claude/agents/a.md", agent)],
        [wait],
        [bash("true")],
    ]

    session = claude.converse(
        turns, flags=flags, env={"PATH": f"@ROOT@/bin:{claude.environ['PATH']}"}
    )

    assert_focused(session.outputs[0])
    assert len(session.outputs[1]) <= 8192
    told = json.dumps(session.requests[-1]["messages"])
    assert "new-diagnostics" in told and "max_output_bytes" in told
