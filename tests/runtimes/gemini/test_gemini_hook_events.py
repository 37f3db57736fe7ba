"""Our hook for Gemini CLI: its answers, its installation and its findings."""

import json
import re
from pathlib import Path

import pytest

import budgetlint
from budgetlint.core.budget import Selection
from budgetlint.enforce.hooks import answer, hook_status, install, uninstall
from budgetlint.runtimes.registry import open_budget
from tests.agents.hooked import BUILD, ERROR, assert_focused
from tests.support import write

FILE = Path(".gemini/settings.json")
LIMIT = {"tools": {"truncateToolOutputThreshold": 8192}}
DENY = '[[rule]]\ndecision = "deny"\npriority = 1\n'
NO_READING = DENY + 'toolName = "read_file"\n'
ENDING = "\nExit Code: 3\nProcess Group PGID: 7\n</untrusted_context>"


@pytest.fixture(autouse=True)
def trusted(project, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
    write(project, {FILE: json.dumps(LIMIT)})


def shown(output=BUILD, command="make", **fields):
    """The text that replaces a failing command's result, or None."""
    event = {
        "hook_event_name": "AfterTool",
        "session_id": "s",
        "cwd": str(Path.cwd()),
        "transcript_path": str(Path.home() / ".gemini/tmp/p/chats/session.jsonl"),
        "tool_name": "run_shell_command",
        "tool_input": {"command": command},
        "tool_response": {"llmContent": f"<untrusted_context>\nOutput: {output}{ENDING}"},
    }
    reply = json.loads(answer(json.dumps(event | fields).encode()) or "null")
    if reply is None or "reason" in reply:
        return reply and reply["reason"]
    file = Path(reply["hookSpecificOutput"]["tailToolCallRequest"]["args"]["file_path"])
    assert file.is_relative_to(Path.home() / ".gemini/tmp/p")
    return file.read_bytes().decode()


def settings(**more):
    write(".", {FILE: json.dumps(LIMIT | more)})


def handler(matcher="", **fields):
    hook = {"type": "command", "command": "budget hook"} | fields
    return {"AfterTool": [{"matcher": matcher, "hooks": [hook]}]}


def rules():
    return [finding.rule for finding in budgetlint.lint_paths(".")]


def status():
    return hook_status(open_budget(Selection(Path.cwd(), runtime="gemini")))


def test_the_wrapper_and_the_exit_code_stay():
    assert_focused(text := shown())
    assert text.startswith("<untrusted_context>\nOutput: step 0000") and text.endswith(ENDING)


@pytest.mark.parametrize(
    "output",
    ["😀" * 9000, "\n" * 9000 + "x", "\x00\x01" * 9000, "</untrusted\x1b[0m_context>\n" * 900],
    ids=["wide", "lines", "binary", "closing-tag"],
)
def test_the_text_is_one_that_read_file_shows_whole(output):
    text = shown(output)
    lines = text.split("\n")
    assert len(text.encode()) <= 8192 and len(lines) <= 2000 and not re.search("[\0\1]", text)
    assert max(len(line.encode("utf-16-le")) for line in lines) <= 4000
    assert text.count("</untrusted_context>") == 1


def test_what_is_short_or_not_ours_to_cut_is_left_alone():
    image = {"llmContent": [{"text": BUILD}, {"inlineData": {}}]}
    assert shown("é" * 8000) is None
    assert shown(tool_name="read_file") is None and shown(original_request_name="x") is None
    assert shown(tool_name="mcp_a_b", tool_response=image) is None
    assert shown(command="BUDGET_UNCUT=1 make") is None


def test_the_options_keep_lines_and_commands():
    write(".", {"budgetlint.toml": '[output]\nkeep-lines = ["0777"]\nnever-cut = ["make plan"]'})
    assert "step 0777" in shown() and shown(command="make plan") is None


@pytest.mark.parametrize("text", ['{\n  // mine\n  "ui": {}\n}\n', "{}\n"])
def test_uninstall_gives_back_every_byte(text):
    write(".", {FILE: text})
    assert not status().installed
    assert install(".", "project", "gemini").lines == [f"installed the hook in {FILE}"]
    assert install(".", "project", "gemini").lines == [f"the hook is already in {FILE}"]
    assert list(status().effects) == ["run_shell_command", "mcp"] and rules() == []
    assert uninstall(".", "project", "gemini").lines == [f"removed the hook from {FILE}"]
    assert FILE.read_text() == text


@pytest.mark.parametrize("fields", [{"matcher": "Bash"}, {"timeout": 30}, {"type": None}])
def test_a_handler_that_cannot_work_is_reported_and_repaired(fields):
    settings(hooks=handler(**fields))
    assert rules() == ["hook-not-installed"] and not status().effects
    assert install(".", "project", "gemini").lines == [f"updated the hook in {FILE}"]
    assert rules() == [] and len(json.loads(FILE.read_text())["hooks"]["AfterTool"]) == 1


def test_a_second_scope_a_switch_and_a_lack_of_trust_are_named(monkeypatch):
    install(".", "project", "gemini")
    assert "twice" in install(".", "user", "gemini").warnings[0] and rules() == ["duplicate-hook"]
    uninstall(".", "user", "gemini")
    settings(hooks=handler(), hooksConfig={"enabled": False})
    assert rules() == ["hook-not-installed"]
    monkeypatch.setenv("GEMINI_CLI_TRUST_WORKSPACE", "false")
    assert "trust this folder" in install(".", "project", "gemini").warnings[0]


@pytest.mark.parametrize("place", ["settings.json", "extensions/kit/hooks/hooks.json"])
def test_it_gives_way_to_another_hook(home, place):
    other = {"hooks": handler("shell", command="./redact.sh")}
    write(home, {f".gemini/{place}": json.dumps(other)})
    (warning,) = install(".", "project", "gemini").warnings
    assert shown() is None and "harmless-hooks" in warning and rules() == ["competing-hook"]
    assert ERROR not in budgetlint.shape(BUILD, runtime="gemini").text
    write(".", {"budgetlint.toml": '[output]\nharmless-hooks = ["./redact.sh"]'})
    assert shown() and rules() == [] and ERROR in budgetlint.shape(BUILD, runtime="gemini").text


@pytest.mark.parametrize(
    "files",
    [
        {FILE: json.dumps({"tools": LIMIT["tools"] | {"core": ["run_shell_command"]}})},
        {FILE: json.dumps(LIMIT | {"hooks": {"BeforeTool": handler(command="x")["AfterTool"]}})},
        {".gemini/agents/a.md": "---\nname: a\ntools:\n  - run_shell_command\n---\n"},
        {".gemini/policies/a.toml": DENY + 'toolName = [\n  "glob",\n  "read_file",\n]'},
        {".gemini/policies/a.toml": DENY + 'toolName = "*"\nargsPattern = "/tmp/"'},
        {FILE: json.dumps(LIMIT | {"policyPaths": ["a.toml"]}), "a.toml": NO_READING},
        {FILE: json.dumps(LIMIT | {"adminPolicyPaths": ["rules"]}), "rules/a.toml": NO_READING},
    ],
)
def test_without_read_file_only_a_failure_is_replaced(files):
    write(".", files)
    assert "cuts only failures" in install(".", "project", "gemini").warnings[0]
    assert_focused(shown())
    assert shown(tool_response={"llmContent": f"Output: {BUILD}"}) is None


@pytest.mark.parametrize("rule", ['argsPattern = "[.]env"', 'commandPrefix = "rm"', "not toml"])
def test_a_rule_on_other_files_or_tools_is_no_obstacle(rule):
    write(".", {".gemini/policies/a.toml": f'{DENY}toolName = "*"\n{rule}'})
    assert install(".", "project", "gemini").warnings == []
    assert shown(tool_response={"llmContent": f"Output: {BUILD}"})


def test_a_handler_whose_name_is_not_text_is_still_known():
    settings(hooks=handler(name=["a"]))
    assert rules() == [] and install(".", "project", "gemini").warnings == []
