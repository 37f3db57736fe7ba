"""`budget handshake`: its report, and the MCP servers that it starts only when asked."""

import json
import shlex

import pytest

from tests.agents.sandbox import MCP_STUB
from tests.support import run, write

SKILL = "---\nname: s{0}\ndescription: Does task {0}\n---\n"
HOOKS = {
    "SessionStart": [
        {"hooks": [{"type": "command", "command": "news --password hunter2hunter2"}]},
        {"matcher": "compact", "hooks": [{"type": "command", "command": "recap"}]},
        {"hooks": [{"type": "command", "command": "budget hook"}]},
    ]
}
SERVER = ["sh", "-c", f"touch started; exec {shlex.join(MCP_STUB)} one two"]
ENTRY = {"command": SERVER[0], "args": SERVER[1:]}
WITH_SERVER = {
    "claude-code": {".mcp.json": json.dumps({"mcpServers": {"stub": ENTRY}}), "CLAUDE.md": ""},
    "gemini": {".gemini/settings.json": json.dumps({"mcpServers": {"stub": ENTRY}})},
    "opencode": {
        "opencode.json": json.dumps({"mcp": {"stub": {"type": "local", "command": SERVER}}})
    },
    "codex": {".codex/config.toml": f"[mcp_servers.stub]\ncommand = 'sh'\nargs = {SERVER[1:]}\n"},
}


@pytest.fixture(autouse=True)
def repository(project, monkeypatch):
    write(project, {".git/HEAD": ""})
    monkeypatch.delenv("GEMINI_CLI_TRUST_WORKSPACE", raising=False)


def start(*options):
    return json.loads(run("budget", "handshake", "--json", *options).stdout)


def test_it_leads_with_totals_and_lists_everything_only_with_all(project):
    write(project, {f".claude/skills/s{n}/SKILL.md": SKILL.format(n) for n in range(100)})
    short, whole = (run("budget", "handshake", *more).stdout for more in ([], ["--all"]))
    assert short.split("\n")[3].split()[2:] == ["100", "skill", "listing"]
    assert (short.count("SKILL.md"), whole.count("SKILL.md")) == (5, 100)
    assert "And 95 more" in short
    assert short.count("Shorten its description") == 1


@pytest.mark.parametrize("runtime", WITH_SERVER)
def test_only_the_flag_starts_a_server(project, runtime):
    write(project, WITH_SERVER[runtime])
    for command in (["budgetlint"], ["budget", "show"], ["budget", "handshake", "--all"]):
        assert run(*command).returncode == 0
    assert [(each["kind"], each["name"]) for each in start()["unmeasured"]] == [
        ("MCP server", "stub")
    ]
    assert not (project / "started").exists()
    measured = start("--start-servers")
    assert [(each["role"], each["name"]) for each in measured["loaded"]] == [("MCP server", "stub")]
    assert measured["unmeasured"] == []
    assert (project / "started").exists()


@pytest.mark.parametrize(
    "entry",
    [{"command": "no-such-program"}, {"command": "true"}, {"command": "sh", "args": 5}],
    ids=str,
)
def test_a_server_that_does_not_answer_stays_unmeasured(project, entry):
    write(project, {".mcp.json": json.dumps({"mcpServers": {"bad": entry, "stub": ENTRY}})})
    result = run("budget", "handshake", "--runtime", "claude-code", "--start-servers", "--json")
    assert [each["name"] for each in json.loads(result.stdout)["unmeasured"]] == ["bad"]
    assert result.stderr.startswith("warning: the MCP server `bad` is not measured: ")
    assert result.stderr.count("\n") == 1


def test_a_server_that_ends_is_quoted_without_its_secrets(project):
    entry = {"command": "sh", "args": ["-c", "echo a >&2; echo Refused password=hunter2 >&2"]}
    write(project, {".mcp.json": json.dumps({"mcpServers": {"bad": entry}})})
    result = run("budget", "handshake", "--runtime", "claude-code", "--start-servers")
    assert "Its last message: Refused password=" in result.stderr
    assert "hunter2" not in result.stderr
    assert "--start-servers" not in result.stdout


@pytest.mark.parametrize(
    "file", [".claude/settings.json", ".gemini/settings.json", ".codex/hooks.json"]
)
def test_hooks_that_add_context_are_named_without_their_secrets(project, file):
    write(project, {file: json.dumps({"hooks": HOOKS})})
    [hook] = start()["unmeasured"]
    assert (hook["kind"], hook["path"]) == ("hook", file)
    assert hook["name"].startswith("SessionStart: news --password ")
    assert "hunter2" not in hook["name"]


@pytest.mark.parametrize("runtime", WITH_SERVER)
def test_it_agrees_with_show_in_a_folder_that_is_not_trusted(project, runtime):
    write(project, dict.fromkeys(("CLAUDE.md", "AGENTS.md", "GEMINI.md"), "Rules.\n" * 500))
    write(project, {"opencode.json": "{}", ".codex/config.toml": "project_doc_max_bytes = 100"})
    shown = json.loads(run("budget", "show", "--json").stdout)
    [row] = (r for r in shown if (r["runtime"], r["field"]) == (runtime, "startup_tokens"))
    result = run("budget", "handshake", "--json", "--runtime", runtime)
    assert json.loads(result.stdout)["estimated_total_tokens"] == row["value"] > 0
    assert ("after you trust it" in result.stderr) == (runtime in ("codex", "gemini"))


def test_the_users_own_files_are_told_apart(project, home):
    write(project, {"CLAUDE.md": "Rules."})
    alone = start()["estimated_total_tokens"]
    write(home, {".claude/CLAUDE.md": "My own rules."})
    assert start()["estimated_total_tokens"] > start()["repository_tokens"] == alone
    assert f"The repository's files alone load {alone}," in run("budget", "handshake").stdout


def test_a_saving_is_what_the_setting_takes_off_the_built_in_part(project):
    write(project, {"CLAUDE.md": "Rules."})
    before, after = start(), start("--set", "disableWorkflows=true")
    [saving] = (
        each for each in before["savings"] if each["settings"] == {"disableWorkflows": True}
    )
    assert before["built_in_bytes"] - after["built_in_bytes"] == saving["bytes"] > 5000
    assert before["estimated_total_tokens"] == after["estimated_total_tokens"]


def test_a_catalogue_has_the_cost_of_each_plugin(project):
    plugins = [{"name": name, "source": f"./{name}"} for name in ("small", "large")]
    write(project, {".claude-plugin/marketplace.json": json.dumps({"plugins": plugins})})
    write(project, {f"large/skills/s{n}/SKILL.md": SKILL.format(n) for n in range(3)})
    write(project, {"small/.mcp.json": json.dumps({"stub": ENTRY})})
    large, small = start()["plugins"]
    assert (large["name"], large["bytes"]) == ("large", 3 * len("- large:s0: Does task 0\n"))
    assert [each["name"] for each in small["unmeasured"]] == ["plugin:small:stub"]
