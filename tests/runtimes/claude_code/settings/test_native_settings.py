"""Claude Code's own keys and variables: what lint says, and which value wins."""

import json
from pathlib import Path

import pytest

import budgetlint
from budgetlint.core.budget import Selection
from budgetlint.core.errors import BudgetError
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.claude_code.places import managed_folder
from budgetlint.runtimes.registry import open_budget
from tests.support import agent, run, write

pytestmark = pytest.mark.usefixtures("project")

FILE = ".claude/settings.json"
PCT, WINDOW = "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "CLAUDE_CODE_AUTO_COMPACT_WINDOW"
MCP = "MAX_MCP_OUTPUT_TOKENS"


def env(**variables):
    return {"env": variables}


def found(settings):
    return budgetlint.lint_text(json.dumps(settings, indent=2), FILE)


def budget(workspace=None, **options):
    return open_budget(Selection(Path.cwd(), runtime="claude-code", **options), workspace)


@pytest.mark.parametrize(
    ("settings", "rule", "fixed"),
    [
        (env(MAX_MCP_OUTPUT_TOKEN="9"), "unknown-key", env(**{MCP: "9"})),
        (env(MCP_MAX_OUTPUT_TOKENS="9"), "unknown-key", env(**{MCP: "9"})),
        (env(max_mcp_output_tokens="9"), "unknown-key", env(**{MCP: "9"})),
        (env(CLAUDE_CODE_AUTOCOMPACT_PCT_OVERRIDE="80"), "unknown-key", env(**{PCT: "80"})),
        (env(AUTO_COMPACT_WINDOW="200000"), "unknown-key", env(**{WINDOW: "200000"})),
        ({MCP: "9"}, "misplaced-key", env(**{MCP: "9"})),
        (env(**{MCP: "12 k"}), "invalid-value", env(**{MCP: "12000"})),
        (env(**{PCT: "0.8"}), "invalid-value", env(**{PCT: "80"})),
        ({"autoCompactWindow": "200k"}, "invalid-type", {"autoCompactWindow": 200_000}),
        ({"bashOutputMaxChars": "20000"}, "invalid-type", {"bashOutputMaxChars": 20_000}),
        ({"bashOutputMaxChar": 20_000}, "unknown-key", {"bashOutputMaxChars": 20_000}),
        (
            {"claudeMdExcludes": ["a/CLAUDE.md"]},
            "no-effect",
            {"claudeMdExcludes": ["**/a/CLAUDE.md"]},
        ),
    ],
)
def test_a_fault_whose_intent_is_clear_is_fixed(settings, rule, fixed):
    assert [finding.rule for finding in found(settings)] == [rule]
    assert json.loads(budgetlint.fix_text(json.dumps(settings), FILE, unsafe_fixes=True)) == fixed


@pytest.mark.parametrize(
    ("settings", "rule", "says"),
    [
        ({"bashOutputMaxChars": 0}, "invalid-value", "at least 1"),
        ({"bashOutputMaxChars": 1.5}, "invalid-type", "ignores this key, and reads the rest"),
        ({"autoCompactEnabled": "no"}, "invalid-type", "ignores the whole file"),
        ({"permissions": {"deny": "Bash"}}, "invalid-type", "ignores the whole file"),
        ({"promptCacheTtl": "2h"}, "invalid-value", "ignores this key"),
        (env(**{MCP: "50.000"}), "ambiguous-number", "read as 50, not as 50000"),
        (env(**{MCP: None}), "invalid-type", "uses its default"),
        (env(MAX_THINKING_TOKENS="lots"), "invalid-value", "uses 0"),
        ({"bashOutputMaxChars": 9000}, "failure-loses-end", "after byte 9,000"),
        (env(BASH_MAX_OUTPUT_LENGTH="2k"), "failure-loses-end", "after byte 2,000"),
        ({"bashOutputMaxChars": 500_000}, "clamped-value", "to 128000"),
        ({"autoCompactWindow": 50_000}, "invalid-value", "at least 100000"),
        ({"skillListingBudgetFraction": 5}, "invalid-value", "at most 1"),
        ({"autoCompactThreshold": 80}, "unknown-key", "not a key"),
        (env(CLAUDE_CODE_AUTO_COMPACT_THRESHOLD="80"), "unknown-key", PCT),
        (env(CLAUDE_AUTOCOMPACT_PERCENT_OVERRIDE="80"), "unknown-key", PCT),
        ({"autoCompactPercentage": 80}, "unknown-key", PCT),
        (env(CLAUDE_CODE_AUTO_COMPACT="0"), "unknown-key", "`autoCompactEnabled`"),
        (env(CLAUDE_CODE_TASK_MAX_OUTPUT_LENGTH="9"), "unknown-key", "Remove it"),
        ({"taskOutputMaxChars": 9}, "unknown-key", "since Claude Code 2.1.277"),
        ({"maxThinkingTokens": 9}, "unknown-key", "`MAX_THINKING_TOKENS` under `env`"),
        (
            {"permissions": {"toolOutputLimits": {"bash": {"maxBytes": 9}}}},
            "misplaced-key",
            "at the top level",
        ),
        (
            {"hooks": {"toolOutputLimits": {"bash": {"maxBytes": 9}}}},
            "misplaced-key",
            "at the top level",
        ),
        (env(TASK_MAX_OUTPUT_LENGTH="9"), "unknown-key", "no effect"),
        (env(BASH_MAX_OUTPUT_LENGTH="500000"), "clamped-value", "set `bashOutputMaxChars`"),
        (env(MAX_THINKING_TOKENS="500"), "clamped-value", "to 1024"),
        (env(**{WINDOW: "50000"}), "clamped-value", "to 100000"),
        (env(**{WINDOW: "5x"}), "invalid-value", "uses 100000"),
        (env(**{MCP: "lots"}), "invalid-value", "uses its default"),
        (env(BASH_MAX_OUTPUT_LENGTH={"a": 1}), "invalid-type", "uses its default"),
        (env(CLAUDE_CODE_MAX_TURNS="9"), "no-effect", "in a project's settings"),
        (env(CLAUDE_CODE_MAX_CONCURRENT_SUBAGENTS="1e1"), "invalid-value", "uses its default"),
        (env(ENABLE_TOOL_SEARCH="auto:101"), "invalid-value", "0 to 100"),
        ({"bashOutputMaxChars": 40000} | env(BASH_MAX_OUTPUT_LENGTH="9"), "no-effect", "is 40000"),
        ({"autoCompactWindow": 300_000} | env(**{WINDOW: "2e5"}), "no-effect", "is 200000"),
        ({"autoCompactEnabled": True} | env(DISABLE_COMPACT="1"), "no-effect", "is true"),
        ({"autoCompactEnabled": False} | env(DISABLE_AUTO_COMPACT="0"), "no-effect", "is false"),
        ({"autoCompactEnabled": False} | env(**{PCT: "50"}), "no-effect", "is false"),
        ({"alwaysThinkingEnabled": True} | env(MAX_THINKING_TOKENS="0"), "no-effect", "is 0"),
        (
            {"autoMemoryEnabled": False} | env(CLAUDE_CODE_DISABLE_AUTO_MEMORY="0"),
            "no-effect",
            "`autoMemoryEnabled` has no effect",
        ),
        (
            env(MAX_THINKING_TOKENS="9000", CLAUDE_CODE_MAX_OUTPUT_TOKENS="8000"),
            "clamped-value",
            "at most 7999",
        ),
    ],
)
def test_a_finding_says_what_claude_code_will_do(settings, rule, says):
    (finding,) = found(settings)
    assert finding.rule == rule and says in finding.message


@pytest.mark.parametrize(
    "settings",
    [
        env(NODE_ENV="test", PORT=80, BASH_MAX_TIMEOUT_MS="9", CLAUDE_CODE_MAX_RETRIES="2"),
        env(MAX_THINKING_TOKENS="0", DISABLE_COMPACT="TRUE", **{MCP: "64_000"}),
        env(CLAUDE_CODE_MAX_OUTPUT_TOKENS="64e3", ENABLE_TOOL_SEARCH="auto:0", **{PCT: "83.5"}),
        env(**{MCP: "", f"_{PCT}": "50", f"// {WINDOW}": "why"}),
        {"_comment": {MCP: "why"}, "mcpServers": {"a": env(**{MCP: "9"})}},
        {"modelSettings": {"opus-4.6": {"autoCompactWindow": "auto", "effort": "high"}}},
        {"autoCompactEnabled": False} | env(DISABLE_AUTO_COMPACT="1"),
        {"alwaysThinkingEnabled": True} | env(MAX_THINKING_TOKENS="31999"),
        {"claudeMdExcludes": ["/srv/CLAUDE.md", "**/a/*", "C:/a/CLAUDE.md"]},
        env(OPENCODE_DISABLE_AUTOCOMPACT="1", DISABLE_MICROCOMPACT="1", CLAUDE_MAX_TOKENS="9"),
        env(DISABLE_COMPACT=True, CLAUDE_CODE_MAX_OUTPUT_TOKENS="16k", **{MCP: 9000}),
        env(**{WINDOW: "0.5m", PCT: "80%", MCP: "12,000"}),
        {"permissions": {"allow": [1]}, "theme": 1},
    ],
)
def test_what_works_or_is_not_ours_is_silent(settings):
    assert found(settings) == []


@pytest.mark.parametrize(
    ("data", "rule"),
    [
        (b'{"bashOutputMaxChars": 9000,}', "syntax-error"),
        ('{"bashOutputMaxChars": 9000}'.encode("utf-16"), "not-utf8"),
        (b'{"bashOutputMaxChars": ' + b"[" * 99, "input-too-large"),
    ],
)
def test_a_broken_file_gets_one_finding(data, rule):
    write(".", {FILE: data})
    assert [finding.rule for finding in budgetlint.lint_paths(".")] == [rule]


def test_a_file_in_utf16_has_its_values_but_is_not_edited():
    data = '{"bashOutputMaxChars": 9000}'.encode("utf-16")
    write(".", {FILE: data})
    assert run("budget", "config", "get", "bashOutputMaxChars").stdout.startswith("9000")
    assert "UTF-8" in run("budget", "config", "set", "bashOutputMaxChars", "8000").stderr
    assert Path(FILE).read_bytes() == data


@pytest.mark.parametrize(
    "settings",
    [env(API_KEY="s3cret", MAX_MCP_OUTPUT_TOKEN="9"), {"env": f"API_KEY=s3cret {MCP}=9"}],
)
def test_no_secret_is_printed(settings):
    write(".", {FILE: json.dumps(settings)})
    linted = run("budgetlint")
    shown = run("budget", "config", "get", "--runtime", "claude-code", "--show-origin")
    assert linted.returncode == 1
    assert "s3cret" not in linted.stdout + linted.stderr + shown.stdout + shown.stderr


@pytest.mark.parametrize(
    ("server", "rules", "fixed"),
    [
        ({"alwaysLoad": True}, [], {"alwaysLoad": True}),
        ({"alwaysLoad": "true"}, ["invalid-type"], {"alwaysLoad": True}),
        ({"always_load": True}, ["unknown-key"], {"alwaysLoad": True}),
        ({"alwaysAllow": 1}, [], {"alwaysAllow": 1}),
    ],
)
def test_of_an_mcp_server_only_always_load_is_checked(server, rules, fixed):
    text = json.dumps({"mcpServers": {"db": {"command": 5, **server}}})
    assert [finding.rule for finding in budgetlint.lint_text(text, ".mcp.json")] == rules
    after = json.loads(budgetlint.fix_text(text, ".mcp.json"))
    assert after["mcpServers"]["db"] == {"command": 5, **fixed}


def test_a_file_beats_the_shell_and_lint_never_reads_the_shell(monkeypatch):
    monkeypatch.setenv(MCP, "1e3")
    monkeypatch.setenv(WINDOW, "50k")
    write(".", {FILE: json.dumps({"autoCompactWindow": 200_000} | env(**{MCP: "2_000"}))})
    values = budget(assignments=[f"{MCP}=3k"]).settings()
    tokens, window = values[f"env.{MCP}"], values[f"env.{WINDOW}"]
    assert [(each.value, each.origin) for each in (tokens, *tokens.shadows)] == [
        (3000, "command_line"),
        (2000, "project"),
        (1000, "environment"),
        (25000, "default"),
    ]
    assert (window.value, window.note) == (100_000, "clamped from 50k")
    assert values["autoCompactWindow"].note == f"no effect, since env.{WINDOW} is 100000"
    assert budgetlint.lint_paths(".") == []


def test_a_file_that_one_value_voids_is_named_with_what_it_would_have_set():
    write(".", {FILE: json.dumps({"bashOutputMaxChars": 50_000, "idleCompaction": "no"})})
    shown = run("budget", "config", "get", "bashOutputMaxChars", "--show-origin")
    assert (shown.returncode, shown.stdout.split()[0]) == (1, "30000")
    assert "50000" in shown.stdout and "ignores the whole file" in shown.stderr
    assert "bad value on line 1" in budget().set("bash.maxBytes", "9KB").warnings[0]
    assert budget().set("idleCompaction", "false").warnings == []


def test_a_subfolder_gets_the_roots_shared_file_only_within_a_session(project, monkeypatch):
    write(".", {FILE: '{"bashOutputMaxChars": 50000}', ".git/HEAD": "", "sub/a": ""})
    monkeypatch.chdir("sub")
    assert budget().settings()["bashOutputMaxChars"].origin == "default"
    assert "will not read that file" in budget().notes[0]
    assert budget().config_path() == project / FILE
    monkeypatch.setenv("CLAUDECODE", "1")
    assert budget().settings()["bashOutputMaxChars"].value == 50_000


def test_managed_settings_win_but_lint_does_not_read_them(home):
    managed = {"idleCompaction": "no"} | env(**{WINDOW: "300k"})
    write(managed_folder(), {"managed-settings.d/a.json": json.dumps(managed)})
    write(".", {".claude/settings.local.json": '{"autoCompactWindow": 200000}'})
    assert budget().settings()[f"env.{WINDOW}"][:2] == (300_000, "managed")
    assert "overridden by 300000 (managed" in budget().set(WINDOW, "200k").warnings[0]
    budget().reset("env")
    assert budgetlint.lint_paths(".") == []


def test_the_most_turns_count_only_in_the_users_file(home):
    assert "in a project's settings" in budget().set("CLAUDE_CODE_MAX_TURNS", "9").warnings[0]
    assert budget(scope="user").set("CLAUDE_CODE_MAX_TURNS", "9").warnings == []
    assert budgetlint.lint_paths(home / FILE) == []
    write(home, {FILE: json.dumps(env(CLAUDE_CODE_MAX_TURNS="0"))})
    assert "stops at startup" in budgetlint.lint_paths(home / FILE)[0].message


def test_the_hook_keeps_the_end_that_a_low_limit_would_lose():
    assert "from 1000 to 4000" in budget().set("bashOutputMaxChars", "1000").warnings[0]
    assert "failure-loses-end" in [finding.rule for finding in budgetlint.lint_paths(".")]
    assert run("budget", "hook", "install").returncode == 0
    assert [finding.rule for finding in budgetlint.lint_paths(".")] == ["clamped-value"]


def test_a_bad_number_of_turns_in_the_shell_stops_the_start(monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_MAX_TURNS", "2x")
    with pytest.raises(BudgetError, match="not `2x`, so Claude Code stops at startup"):
        budget().raise_if_invalid()


def test_the_repository_alone_leaves_out_home_and_the_shell(home, monkeypatch):
    monkeypatch.setenv(MCP, "9")
    write(home, {FILE: '{"bashOutputMaxChars": 9000}'})
    values = budget(Workspace(repository_only=True)).settings()
    assert {setting.origin for setting in values.values()} == {"default"}


def test_excludes_are_merged_over_the_layers(home):
    write(home, {FILE: '{"claudeMdExcludes": ["**/a"]}'})
    write(".", {FILE: '{"claudeMdExcludes": ["**/b"]}'})
    assert budget().settings()["claudeMdExcludes"].value == ["**/a", "**/b"]


def test_set_writes_a_variable_as_text_and_reset_spares_the_others():
    write(".", {FILE: json.dumps(env(API_KEY="k"))})
    budget().set(MCP, "12000")
    budget().set("modelSettings.opus-4.6.autoCompactWindow", "auto")
    assert "to 128000" in budget().set("bashOutputMaxChars", "500k").warnings[0]
    assert json.loads(Path(FILE).read_text()) == env(API_KEY="k", **{MCP: "12000"}) | {
        "modelSettings": {"opus-4.6": {"autoCompactWindow": "auto"}},
        "bashOutputMaxChars": 500_000,
    }
    for field in ("env", "modelSettings", "bashOutputMaxChars"):
        budget().reset(field)
    assert json.loads(Path(FILE).read_text()) == env(API_KEY="k")


@pytest.mark.parametrize(
    ("field", "value"),
    [(PCT, "0.8"), (MCP, "many"), (MCP, ""), ("autoCompactWindow", "5"), ("env.API_KEY", "k")],
)
def test_set_refuses_what_would_not_be_read(field, value):
    with pytest.raises(BudgetError):
        budget().set(field, value)
    assert not Path(FILE).exists()


def test_the_policy_sees_written_caps_alone():
    limits = {"bash": {"maxBytes": 0}, "grep": {"maxResults": 7}}
    write(".", {FILE: json.dumps({"toolOutputLimits": limits} | env(**{MCP: "1000"}))})
    assert {cap.name: (cap.max_bytes, cap.max_lines) for cap in budget().output_caps()} == {
        f"env.{MCP}": (4000, None),
        "toolOutputLimits.bash.maxBytes": (float("inf"), None),
        "toolOutputLimits.grep.maxResults": (None, 7),
    }


@pytest.mark.parametrize(
    ("prompt", "length", "is_cut"),
    [
        ("x" * 4096, None, False),
        ("語" * 4096, None, False),
        ("x" * 4097, None, True),
        ("x" * 4097, "5000", False),
        ("x" * 3000, "2048", True),
        ("x" * 4097, "5e3", True),
    ],
    ids=["at-cap", "wide", "over", "raised", "lowered", "not-digits"],
)
def test_an_eager_prompt_is_measured_in_characters(prompt, length, is_cut):
    text = agent("context_budget:\n  eager_instructions: true\n").replace("Work.", prompt)
    if length:
        write(".", {FILE: json.dumps(env(CLAUDE_CODE_MAX_MCP_DESCRIPTION_LENGTH=length))})
    rules = [finding.rule for finding in budgetlint.lint_text(text, "agents/a.md")]
    assert ("eager-prompt-too-long" in rules) == is_cut
