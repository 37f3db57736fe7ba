"""A suggestion, once pasted, lints clean and saves what it said."""

import json
import shlex
import textwrap

import pytest

from budgetlint.runtimes.registry import runtimes
from tests.enforce.replay.replaying import log, numbered, replay_json
from tests.enforce.replay.sessions import Session
from tests.support import agent, run, write

ABBYFILE = ("--suggest", "--runtime", "abbyfile")
WITH_SETTINGS = [name for name, runtime in runtimes().items() if runtime.savings.files]


@pytest.fixture
def transcript(project):
    session = Session()
    for tool in ("Bash", "Read", "Grep", "Glob", "WebFetch", "mcp__db__Query"):
        for lines in (*range(1, 19), 150, 500):
            text = log(lines, line250="ERROR: in the middle")
            session.call(tool, numbered(text) if tool == "Read" else text)
    session.call("Edit", "ok")
    return session.save(project / "s.jsonl")


def check_pasted(suggestion, transcript, *options):
    lint = run("budgetlint", "--strict", "--format", "json")
    assert [f for f in json.loads(lint.stdout) if f["severity"] != "info"] == []
    pasted = replay_json(transcript, *options)
    assert 0 < pasted["results_cut"] <= 12
    assert pasted["bytes_after"] < pasted["bytes_before"] * 0.9
    measured = {
        key: value for key, value in suggestion.items() if key not in ("text", "advice", "commands")
    }
    assert measured.items() <= pasted.items()


@pytest.mark.parametrize("line_cap", [0, 30])
def test_abbyfile_gets_per_tool_values_for_the_tools_of_its_agent(project, transcript, line_cap):
    own = f"  max_output_lines: {line_cap}\n  head_lines: 10\n  tail_lines: 10\n"
    write(project, {"a.md": agent(f"context_budget:\n{own}", tools="Read, Bash, Edit")})
    suggestion = replay_json(transcript, *ABBYFILE)["suggestion"]
    assert [line for line in suggestion["text"].split("\n") if line.endswith(":")] == [
        "context_budget:",
        "  per_tool:",
        "    read_file:",
        "    run_command:",
    ]
    assert suggestion["commands"] == []
    assert "second call before an edit" in suggestion["advice"]
    assert suggestion["text"].count("on_overflow: spill") == 2
    write(project, {"a.md": agent(suggestion["text"] + own, tools="Read, Bash, Edit")})
    check_pasted(suggestion, transcript, "--runtime", "abbyfile")


def test_abbyfile_without_an_agent_gets_base_values(project, transcript):
    suggestion = replay_json(transcript, *ABBYFILE)["suggestion"]
    block = textwrap.indent(suggestion["text"], "  ")
    write(project, {"a.md": f"---\nname: a\nabbyfile:\n  tools: [Read]\n{block}---\nWork.\n"})
    check_pasted(suggestion, transcript, "--runtime", "abbyfile")


def test_claude_code_gets_limits_for_the_tools_that_the_hook_covers(project, transcript):
    suggestion = replay_json(transcript, "--suggest", "--runtime", "claude-code")["suggestion"]
    by_bytes = {"maxBytes": 4096, "preserveEnd": True}
    assert json.loads(suggestion["text"])["toolOutputLimits"] == {
        **dict.fromkeys(["bash", "mcp__db__query"], by_bytes),
        "grep": {"maxResults": 50},
        "glob": {"maxResults": 50},
    }
    write(project, {".claude/settings.json": suggestion["text"]})
    assert run("budget", "hook", "install").returncode == 0
    check_pasted(suggestion, transcript, "--runtime", "claude-code")


def test_omnicore_gets_thresholds(project, transcript):
    suggestion = replay_json(transcript, "--suggest", "--runtime", "omnicore")["suggestion"]
    write(project, {"agent.py": f"agent = OmniCoreAgent(agent_config={suggestion['text']})\n"})
    check_pasted(suggestion, transcript, "-a", "agent.py")


@pytest.mark.parametrize(
    ("sizes", "cap"),
    [
        ([4096], None),
        ([2, 5000], 4096),
        ([2] * 17 + [7000, 9000, 9000], 8192),
        ([100_000] * 2, 16384),
    ],
)
def test_the_cap_is_the_smallest_within_bounds_that_cuts_one_result_in_ten(project, sizes, cap):
    session = Session()
    for size in sizes:
        session.call("Bash", "x" * size)
    suggestion = replay_json(session.save(project / "s.jsonl"), *ABBYFILE)["suggestion"]
    assert f"max_output_bytes: {cap}\n" in suggestion["text"] if cap else suggestion is None


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"a.md": agent("", tools="Edit")}, ()),
        ({"my agent.py": "a = OmniCoreAgent(agent_config={})\n"}, ("-a", "my agent.py")),
        ({".claude/agents/x.md": "---\nname: x\ndescription: Does x\n---\nWork.\n"}, ("-a", "x")),
        *(({}, ("--runtime", name)) for name in WITH_SETTINGS),
    ],
    ids=["abbyfile", "omnicore", "sub-agent", *WITH_SETTINGS],
)
def test_the_commands_set_what_was_measured(project, transcript, files, options):
    write(project, files)
    suggestion = replay_json(transcript, "--suggest", *options)["suggestion"]
    for command in suggestion["commands"]:
        done = run(*shlex.split(command))
        assert done.returncode == 0, done.stderr
        assert "does nothing" not in done.stderr
    after = replay_json(transcript, *options)
    assert after["bytes_after"] == suggestion["bytes_after"] < after["bytes_before"]
    assert after["tools"]["Bash"]["last_lines_lost"] == 0 or "omnicore" in after["runtime"]


def test_codex_gets_no_higher_limit_and_no_command_for_a_file_that_is_shadowed(
    project, home, transcript
):
    trust = f"[projects.{json.dumps(str(project))}]\ntrust_level = 'trusted'\n"
    write(home, {".codex/config.toml": trust})
    replay = (transcript, "--runtime", "codex", "--suggest")
    write(project, {".codex/config.toml": "tool_output_token_limit = 9000\n"})
    assert replay_json(*replay)["suggestion"]["commands"] == [
        "budget config set tool_output_token_limit 1024 --runtime codex --scope project"
    ]
    write(project, {".codex/config.toml": "tool_output_token_limit = 1000\n"})
    assert replay_json(*replay)["suggestion"] is None


def test_abbyfile_keeps_the_verdict_of_logs_with_longer_lines_than_most(project):
    session = Session()
    for _ in range(30):
        session.call("Bash", "ok\n" * 300)
    session.call("Bash", f"{'step':.<149}\n" * 100 + "1 failed\n")
    suggestion = replay_json(session.save(project / "s.jsonl"), *ABBYFILE)["suggestion"]
    assert (suggestion["results_cut"], suggestion["last_lines_lost"]) == (1, 0)
    assert suggestion["commands"] == []
    assert replay_json("s.jsonl", "--set", "max_output_bytes=4KB")["last_lines_lost"] == 1
