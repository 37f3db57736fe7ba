"""Our hook leaves alone an output that another hook could rewrite, and says so."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import budgetlint
from budgetlint.core.budget import Selection
from budgetlint.core.output.cache_store import CacheStore
from budgetlint.enforce.hooks import answer, hook_status, install
from budgetlint.runtimes.claude_code.hook import launch
from budgetlint.runtimes.registry import open_budget
from tests.runtimes.claude_code.events import LOG, bash, set_limits, tool_event, updated
from tests.support import write

AGENT = "---\nname: a\ndescription: d\n{}\n---\n"


@pytest.fixture(autouse=True)
def limited(project):
    set_limits(project, {"bash": {"maxBytes": 2000}, "mcp__*": {"maxBytes": 2000}})
    install(".", "project")


def other_hook(matcher="Bash", **fields):
    handler = {"type": "command", "command": "./redact.sh"} | fields
    return {"hooks": {"PostToolUse": [{"matcher": matcher, "hooks": [handler]}]}}


def is_cut(**fields):
    return updated("Bash", bash(LOG), **fields) is not None


def status():
    return hook_status(open_budget(Selection(Path.cwd(), runtime="claude-code")))


def plugin(files):
    installed = {"plugins": {"kit@shop": [{"installPath": "kit"}]}}
    return {
        "~/.claude/settings.json": {"enabledPlugins": {"kit@shop": True}},
        "~/.claude/plugins/installed_plugins.json": installed,
        **{f"~/.claude/kit/{name}": content for name, content in files.items()},
    }


IN_FRONTMATTER = AGENT.format(f"hooks: {json.dumps(other_hook()['hooks'])}")
PLACES = {
    "local": {".claude/settings.local.json": other_hook()},
    "user": {"~/.claude/settings.json": other_hook("*")},
    "http": {".claude/settings.local.json": other_hook("", type="http", **{"if": "Bash(env *)"})},
    "plugin": plugin({"hooks/hooks.json": other_hook()}),
    "manifest": plugin({".claude-plugin/plugin.json": other_hook()}),
    "managed": {"~/system/etc/claude-code/managed-settings.json": other_hook()},
    "skill": {".claude/skills/s/SKILL.md": IN_FRONTMATTER},
    "command": {".claude/commands/c.md": "\ufeff" + IN_FRONTMATTER.replace("\n", "\r\n")},
}


def put(files):
    for name, content in files.items():
        text = content if isinstance(content, str) else json.dumps(content)
        write(".", {os.path.expanduser(name): text})


@pytest.mark.parametrize("files", PLACES.values(), ids=PLACES)
def test_it_gives_way_until_the_other_hook_is_declared_harmless(files):
    put(files)
    assert not is_cut() and CacheStore().entries() == []
    (warning,) = install(".", "project").warnings
    findings = [each for each in budgetlint.lint_paths(".") if each.rule == "competing-hook"]
    linted = [f"{each.message} {each.remedy}" for each in findings]
    assert bool(linted) == (files is not PLACES["managed"])  # lint reads no system files
    for message in (warning, status().gaps[0], *linted):
        assert "./redact.sh" in message and "harmless-hooks" in message
    assert "Bash" not in status().effects
    assert budgetlint.shape(LOG, runtime="claude-code").text == LOG

    put({"budgetlint.toml": '[output]\nharmless-hooks = ["*/redact.sh"]\n'})
    assert is_cut() and install(".", "project").warnings == [] and "Bash" in status().effects


@pytest.mark.parametrize(
    "settings",
    [other_hook("Edit|Write"), other_hook(**{"async": True}), other_hook("*", **{"if": "Edit(*)"})],
)
def test_a_hook_that_cannot_rewrite_the_output_does_not_count(settings):
    put({".claude/settings.local.json": settings})
    assert is_cut() and budgetlint.lint_paths(".") == []


def test_a_hook_on_one_server_stops_only_that_servers_cut():
    put({".claude/settings.local.json": other_hook("mcp__vault__.*")})
    assert updated("mcp__vault__get", LOG) is None and updated("mcp__db__query", LOG) and is_cut()
    assert [each.rule for each in budgetlint.lint_paths(".")] == ["competing-hook"]


def test_a_sub_agents_own_hook_counts_in_that_sub_agent():
    put({".claude/agents/a.md": IN_FRONTMATTER})
    assert is_cut() and not is_cut(agent_type="a")


def test_an_administrator_can_turn_our_hook_off():
    put({"~/system/etc/claude-code/managed-settings.json": {"allowManagedHooksOnly": True}})
    assert "allowManagedHooksOnly" in install(".", "project").warnings[0]
    assert status().installed and not status().effects


def test_a_secret_in_the_other_hooks_command_is_not_printed():
    command = "curl -H 'Authorization: Bearer abcdef1234567890abcdef' localhost"
    put({".claude/settings.local.json": other_hook(command=command)})
    assert "abcdef1234567890" not in install(".", "project").warnings[0]


@pytest.mark.skipif(sys.platform == "win32", reason="it has no `ps`")
@pytest.mark.parametrize("read", [launch._command_line, launch._split_from_ps])
def test_flags_are_read_from_the_running_program(monkeypatch, read):
    words = ["--settings", '{"a": 1}', "--plugin-dir=my kit", "-p", "go"]
    script = [sys.executable, "-c", "print(flush=True); input()", *words]
    with subprocess.Popen(script, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        program.stdout.readline()
        monkeypatch.setenv("CLAUDE_PID", str(program.pid))
        monkeypatch.setattr(launch, "_command_line", read)
        flags = launch.launch_flags("s")
        program.communicate(b"\n")
    assert flags == [("--settings", '{"a": 1}'), ("--plugin-dir", "my kit")]


@pytest.mark.parametrize(
    ("entry", "words", "session", "gives_way"),
    [
        ("sdk-py", "claude", "s", True),
        ("sdk-cli", "claude\0--input-format\0stream-json", "s", True),
        ("sdk-cli", "claude\0-p\0go", "s", False),
        ("sdk-ts", "claude", "outer", False),
    ],
)
def test_a_program_that_drives_the_session_may_have_a_callback(
    monkeypatch, entry, words, session, gives_way
):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", entry)
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", session)
    monkeypatch.setenv("CLAUDE_PID", "1")
    monkeypatch.setattr(launch, "_command_line", lambda _: words)
    reply = json.loads(answer(tool_event("Bash", bash(LOG)).encode()))
    assert list(reply) == ["systemMessage" if gives_way else "hookSpecificOutput"]
    assert updated("Bash", bash("short")) is None
    put({"budgetlint.toml": '[output]\nharmless-hooks = ["agent-sdk"]\n'})
    assert is_cut()
