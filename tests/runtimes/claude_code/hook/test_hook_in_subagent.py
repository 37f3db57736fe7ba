"""A sub-agent's own budget and contract, as the hook enforces them."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from budgetlint.enforce.hooks import answer
from tests.runtimes.claude_code.events import (
    LOG,
    bash,
    event,
    grep,
    install_for_user,
    read,
    set_limits,
    updated,
)
from tests.support import agent, run, write

pytestmark = pytest.mark.usefixtures("project")

CONTRACT = "return_contract:\n  fields:\n    - {name: verdict, description: pass or fail}\n"


@pytest.fixture(autouse=True)
def installed():
    install_for_user()


def definition(frontmatter):
    return f"---\nname: a\ndescription: d\n{frontmatter}---\nWork.\n"


def define(frontmatter):
    write(".", {".claude/agents/a.md": definition(frontmatter)})


def stdout(text=LOG, tool="Bash"):
    return (updated(tool, bash(text), agent_type="a") or bash(text))["stdout"]


def test_a_budget_holds_in_its_own_subagent_alone():
    define(
        "context_budget:\n  max_output_bytes: 2000\n  per_tool:\n    Bash: {max_output_lines: 20}\n"
    )
    assert 10 < stdout().count("\n") < 20 and LOG[-26:] in stdout()
    assert 1500 < len(updated("mcp__a__b", LOG, agent_type="a")) <= 2000
    assert updated("Bash", bash(LOG)) is None
    assert updated("Bash", bash(LOG), agent_type="Explore") is None


@pytest.mark.parametrize("focus", [True, False])
@pytest.mark.parametrize(("own", "shared"), [(1000, 5000), (5000, 1000)])
def test_the_tighter_cap_wins(project, own, shared, focus):
    define(f"context_budget: {{max_output_bytes: {own}}}\n")
    set_limits(project, {"bash": {"maxBytes": shared, "focus": focus}})
    notice_on_top = 250 * (shared < own and not focus)
    assert 700 < len(stdout()) <= 1000 + notice_on_top


def test_passthrough_lifts_only_the_subagents_cap(project):
    define("context_budget: {max_output_bytes: 1000, on_overflow: passthrough}\n")
    assert stdout() == LOG
    set_limits(project, {"bash": {"maxBytes": 5000}})
    assert 4000 < len(stdout()) <= 5000


@settings(max_examples=25)
@given(st.integers(1, 3000), st.integers(1, 60))
def test_both_caps_hold_for_every_tool_notices_included(size, lines):
    define(f"context_budget: {{max_output_bytes: {size}, max_output_lines: {lines}}}\n")
    text = LOG[:13_000]
    for result in (
        stdout(text),
        updated("Read", read(text), agent_type="a")["file"]["content"],
        updated("Grep", grep(text.splitlines()), agent_type="a")["content"],
    ):
        assert len(result) <= size and len(result.splitlines()) <= lines


@pytest.mark.parametrize("start", [1, 99_990])
def test_the_cap_on_a_read_includes_claude_codes_line_numbers(start):
    define("context_budget: {max_output_bytes: 1000}\n")
    for text in ("x\n" * 400, LOG):
        content = updated("Read", read(text, start), agent_type="a")["file"]["content"]
        numbered = "\n".join(f"{n}\t{line}" for n, line in enumerate(content.split("\n"), start))
        assert 500 < len(numbered) <= 1000


def test_an_emitted_subagent_has_what_its_source_and_overrides_set(project, home):
    manifest = 'version: "1"\nagents:\n  a:\n    path: a.md\n    version: 0.1.0\n'
    write(project, {"Abbyfile": manifest, "a.md": agent(first_block="description: d\n")})
    assert run("budget", "subagent").returncode == 0
    assert stdout("x\n" * 9000) == "x\n" * 9000
    per_tool = "context_budget:\n  per_tool:\n    run_command: {max_output_bytes: 3000}\n"
    write(project, {"a.md": agent(per_tool)})
    write(home, {".abbyfile/a/config.yaml": "context_budget:\n  max_output_bytes: 9000\n"})
    assert 2500 < len(stdout()) <= 3000 and len(stdout(tool="PowerShell")) <= 3000
    assert 8000 < len(updated("mcp__db__query", LOG, agent_type="a")) <= 9000
    assert updated("mcp__a__run_command", LOG, agent_type="a") is None

    chosen = ("-a", "a", "--runtime", "claude-code")
    assert run("budget", "preview", *chosen, input=LOG).stdout.startswith(stdout())
    values = json.loads(run("budget", "config", "get", *chosen, "--json").stdout)
    assert values["context_budget.max_output_bytes"]["value"] == 9000
    assert values["context_budget.max_output_lines"]["value"] is None
    for_bash = run("budget", "config", "get", "max_output_bytes", "--tool", "Bash", *chosen)
    assert for_bash.stdout.startswith("3000 ")


def test_a_subagents_preview_can_try_a_setting_of_the_session():
    define("context_budget: {max_output_bytes: 40000}\n")
    tried = run("budget", "preview", "-a", "a", "--set", "bashOutputMaxChars=4000", input=LOG)
    assert tried.stdout.startswith("<persisted-output>")
    refused = run("budget", "config", "set", "MAX_MCP_OUTPUT_TOKENS", "9", "-a", "a")
    assert refused.returncode and "Leave out -a" in refused.stderr


def reply_to(name, **fields):
    printed = answer(event(name, agent_type="a", **{"agent_id": "1"} | fields).encode())
    return json.loads(printed) if printed else None


def hand_back(message, **fields):
    call = {"tool_name": "SubagentHandback", "tool_input": {"message": message}}
    reply = reply_to("PreToolUse", **call, **fields)
    return reply and reply["hookSpecificOutput"]


def stop(message, **fields):
    return reply_to("SubagentStop", last_assistant_message=message, **fields)


def test_a_plain_subagent_is_told_what_a_missing_field_means():
    define(CONTRACT)
    assert "`verdict` is: pass or fail" in stop("Fine.")["reason"]
    assert stop("note\n" * 500 + "verdict: pass") is None
    define("context_budget: {summary_lines: 2}\n")
    assert "1 over the cap of 2" in stop("a\nb\nc")["reason"]


def test_a_report_that_is_handed_back_is_refused_once():
    define(CONTRACT)
    refusal = hand_back("Fine.")
    assert refusal["permissionDecision"] == "deny" and "updatedInput" not in refusal
    assert "missing `verdict`" in refusal["permissionDecisionReason"]
    assert hand_back("Fine.") is None
    assert hand_back("Fine.", agent_id="2")


def test_closing_words_after_a_handback_are_not_the_report(project):
    define(CONTRACT)
    assert hand_back("verdict: pass") is None
    assert stop("Report sent.") is None
    assert stop("Report sent.")
    call = {"type": "tool_use", "id": "t", "name": "SubagentHandback", "input": {}}
    write(project, {"t.jsonl": json.dumps({"type": "assistant", "message": {"content": [call]}})})
    assert stop("Report sent.", agent_transcript_path=str(project / "t.jsonl")) is None


def test_no_other_call_is_answered_before_it_runs():
    define(CONTRACT)
    assert reply_to("PreToolUse", tool_name="Bash", tool_input={"command": "make"}) is None


@pytest.mark.parametrize(
    ("text", "over"),
    [(LOG, "bash.maxBytes"), (LOG * 2, "bashOutputMaxChars")],
    ids=["hook", "saved"],
)
def test_a_preview_names_the_limits_of_both(project, text, over):
    define("context_budget: {max_output_bytes: 4000}\n")
    set_limits(project, {"bash": {"maxBytes": 2000}})
    result = run("budget", "preview", "-a", ".claude/agents/a.md", input=text)
    assert result.stdout.startswith(stdout(text) if text == LOG else LOG[:52])
    assert len(result.stdout) <= 2000
    assert over in result.stderr and "context_budget.max_output_bytes" in result.stderr


def test_a_plugins_subagent_goes_by_its_scoped_name(project):
    text = definition("context_budget: {max_output_bytes: 2000}\n")
    write(project, {".claude-plugin/plugin.json": '{"name": "kit"}', "agents/a.md": text})
    assert len(updated("Bash", bash(LOG), agent_type="kit:a")["stdout"]) <= 2000
    assert stdout() == LOG


def test_a_long_output_is_held_to_the_cap_whether_or_not_claude_code_saved_it():
    define("context_budget: {max_output_bytes: 1000}\n")
    assert len(stdout(LOG * 3)) <= 1000
    write(".", {"whole.txt": LOG * 3})
    saved = bash(LOG, persistedOutputPath="whole.txt")
    assert len(updated("Bash", saved, agent_type="a")["stdout"]) <= 1000
