"""What `diff` and `show` say of the start, of servers, of hooks and of the policy."""

import json

import pytest

from tests.support import commit, run, write

SETTINGS, OPTIONS = ".claude/settings.json", "budgetlint.toml"
RULE = "Keep every function short, and name it for what it does.\n"


def rows(*arguments):
    return json.loads(run("budget", *arguments, "--json").stdout)


def changes(*arguments):
    keys = ("field", "before", "after", "looser")
    return [tuple(row[key] for key in keys) for row in rows("diff", *arguments)]


def fails(*arguments):
    return run("budget", "diff", "--fail-on", "looser", *arguments).returncode


def test_show_diff_and_handshake_agree_on_the_start(project):
    commit(project, {"CLAUDE.md": RULE * 50 + "@more.md\n", "more.md": RULE})
    (before,) = rows("show")
    write(project, {"more.md": RULE * 200})
    (change,) = rows("diff")
    assert (before["field"], before["path"]) == ("startup_tokens", "CLAUDE.md")
    assert (change["field"], change["path"], change["looser"]) == (before["field"], "more.md", True)
    after = rows("handshake")["estimated_total_tokens"]
    assert (change["before"], change["after"]) == (before["value"], after)


@pytest.mark.parametrize(
    ("lines", "flags", "code"),
    [
        (10, [], 0),
        (101, [], 0),
        (101, ["--startup-allowance=0"], 1),
        (2000, [], 1),
        (2000, ["--startup-allowance=900000"], 0),
    ],
)
def test_only_growth_past_the_allowance_fails(project, lines, flags, code):
    commit(project, {"CLAUDE.md": RULE * 100})
    write(project, {"CLAUDE.md": RULE * lines})
    assert fails(*flags) == code
    assert run("budget", "diff", "--exit-code", *flags).returncode == 1


def test_a_runtimes_first_settings_do_not_make_its_instructions_new(project):
    commit(project, {"AGENTS.md": RULE * 300, ".codex/config.toml": ""})
    write(project, {"opencode.json": "{}"})
    assert changes() == []


def test_a_new_server_is_looser_and_a_removed_one_is_not(project):
    def servers(**entry):
        return {".mcp.json": json.dumps({"mcpServers": {"db": {"command": "db", **entry}}})}

    commit(project, {"CLAUDE.md": RULE})
    commit(project, servers())
    commit(project, servers(alwaysLoad=True))
    assert changes("HEAD~2..HEAD~") == [("mcp_server", None, "db", True)]
    assert changes("HEAD~..HEAD") == [("mcp_server", "db", "db (always loaded)", True)]
    assert changes("HEAD..HEAD~") == [("mcp_server", "db (always loaded)", "db", False)]
    assert changes("HEAD~..HEAD~2") == [("mcp_server", "db", None, False)]


def test_a_hook_that_adds_context_is_named_without_its_secret(project):
    handler = {"type": "command", "command": "curl -H 'Authorization: Bearer abc123def456ghi789'"}
    commit(project, {SETTINGS: "{}"})
    write(project, {SETTINGS: json.dumps({"hooks": {"SessionStart": [{"hooks": [handler]}]}})})
    ((field, _, after, looser),) = changes()
    assert (field, looser, "curl" in after, "abc123" in after) == (
        "context_hook",
        True,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("max-startup-tokens = 5000", "max-startup-tokens = 500000", (5000, 500000, True)),
        ("max-startup-tokens = 5000", "max-startup-tokens = 4000", (5000, 4000, False)),
        ("max-output-bytes = 5000", "", (5000, None, True)),
        ("", "max-output-lines = 5", (None, 5, False)),
        ('strategies = ["spill"]', "", (["spill"], [], True)),
        ("require-return-contract = true", "", (True, False, True)),
        ('return-fields = ["a", "b"]', 'return-fields = ["a"]', (["a", "b"], ["a"], True)),
    ],
)
def test_a_policy_is_compared(project, before, after, expected):
    commit(project, {OPTIONS: f"[policy]\n{before}\n"})
    write(project, {OPTIONS: f"[policy]\n{after}\n"})
    assert changes() == [(f"policy.{(before or after).split()[0]}", *expected)]
    assert fails() == expected[-1]


@pytest.mark.parametrize(
    "files",
    [
        {"api/budgetlint.toml": ""},
        {"base.toml": ""},
        {OPTIONS: 'extend = "base.toml"\nignore = ["over-policy"]\n'},
        {OPTIONS: 'extend = "base.toml"\nselect = ["unknown-key"]\n'},
        {OPTIONS: 'extend = "base.toml"\nseverity = {over-policy = "info"}\n'},
        {OPTIONS: 'extend = "base.toml"\nexclude = ["*.md"]\n'},
        {OPTIONS: 'extend = "base.toml"\nper-file-ignores = {"*" = ["over-policy"]}\n'},
    ],
)
def test_other_ways_to_lift_a_policy_are_looser_too(project, files):
    policy = "[policy]\nmax-startup-tokens = 5000\n"
    commit(project, {OPTIONS: 'extend = "base.toml"\n', "base.toml": policy})
    write(project, files)
    assert fails() == 1


@pytest.mark.parametrize(
    ("patterns", "looser"), [('"a", "!b", "!c"', False), ('"!b"', False), ('"a"', True)]
)
def test_an_exclusion_is_looser_only_if_it_hides_more(project, patterns, looser):
    options = "exclude = [{}]\n[policy]\nmax-startup-tokens = 5000\n".format
    commit(project, {OPTIONS: options('"a", "!b"')})
    write(project, {OPTIONS: options(patterns)})
    assert [(row[0], row[-1]) for row in changes()] == [("exclude", looser)]


@pytest.mark.parametrize("runtime", ["claude-code", "gemini", "opencode"])
def test_a_removed_hook_is_looser_and_show_says_what_it_did(project, runtime):
    commit(project)
    run("budget", "hook", "install", "--runtime", runtime)
    assert changes() == [("budget_hook", False, True, False)]
    assert "is installed in" in run("budget", "show").stdout
    commit(project)
    run("budget", "hook", "uninstall", "--runtime", runtime)
    assert changes() == [("budget_hook", True, False, True)]
    assert "is installed in" not in run("budget", "show").stdout


@pytest.mark.parametrize("cause", ["disableAllHooks", "another hook"])
def test_a_hook_that_stops_cutting_is_looser(project, cause):
    commit(project, {SETTINGS: '{"toolOutputLimits": {"bash": {"maxBytes": 4000}}}'})
    run("budget", "hook", "install", "--runtime", "claude-code")
    commit(project)
    settings = json.loads((project / SETTINGS).read_text())
    if cause == "another hook":
        handler = {"type": "command", "command": "./redact"}
        settings["hooks"]["PostToolUse"].append({"matcher": "Bash", "hooks": [handler]})
    else:
        settings[cause] = True
    write(project, {SETTINGS: json.dumps(settings)})
    assert ("budget_hook.Bash", True, False, True) in changes()


def test_a_repository_with_only_agents_md_has_a_start(project):
    commit(project, {"AGENTS.md": RULE})
    assert [row["runtime"] for row in rows("show")] == ["codex", "opencode"]


def test_a_sub_agents_own_growth_is_reported_and_shared_growth_only_once(project):
    path, head = ".claude/agents/a.md", "---\nname: a\ndescription: d\n---\n"
    commit(project, {path: head + RULE, "CLAUDE.md": RULE})
    write(project, {"CLAUDE.md": RULE * 200})
    assert [(row["name"], row["path"]) for row in rows("diff")] == [(None, "CLAUDE.md")]
    write(project, {path: head + RULE * 200, "CLAUDE.md": RULE})
    [row] = rows("diff")
    assert (row["name"], row["path"], row["looser"]) == ("a", path, True)
