import json
import os
from pathlib import Path

import pytest

from budgetlint.core.budget import Selection
from budgetlint.core.errors import BudgetError
from budgetlint.enforce.hooks import install
from budgetlint.runtimes.registry import open_budget
from tests.runtimes.claude_code.events import LOG, bash, hook, set_limits, tool_event
from tests.support import run, write

pytestmark = pytest.mark.usefixtures("project")

FILE = Path(".claude/settings.json")
CAP = "toolOutputLimits.bash.maxBytes"


def budget(folder=".", **options):
    return open_budget(Selection(Path(folder).absolute(), runtime="claude-code", **options))


def command(*words, **options):
    return run("budget", *words, "--runtime", "claude-code", **options)


def test_layers_resolve_field_by_field_with_origins(project, home):
    set_limits(home, {"BASH": {"maxBytes": 1, "preserveEnd": True}})
    set_limits(project, {"bash": {"maxBytes": 2}})
    set_limits(project, {"Bash": {"maxBytes": 3}}, "settings.local.json")
    values = json.loads(command("config", "get", "--json").stdout)
    place = {"path": ".claude/settings.local.json", "line": 4}
    assert values[CAP] == {"value": 3, "source": "local", "origin": "local"} | place
    assert values["toolOutputLimits.bash.preserveEnd"]["origin"] == "user"
    assert values["toolOutputLimits.read.maxBytes"]["origin"] == "default"
    tried = budget(assignments=["Bash.maxBytes=1KB"]).settings("Bash")[CAP]
    assert [(s.value, s.origin) for s in (tried, *tried.shadows)] == [
        (1024, "command_line"),
        (3, "local"),
        (2, "project"),
        (1, "user"),
        (0, "default"),
    ]


def test_in_a_subfolder_the_local_file_is_the_repositorys(project):
    write(project, {".git/HEAD": ""})
    set_limits(project, {"bash": {"maxBytes": 1}, "read": {"maxBytes": 1}})
    set_limits(project / "app", {"bash": {"maxBytes": 2}})
    budget("app", scope="local").set("bash.maxBytes", "3")
    resolved = budget("app").settings()
    assert (resolved[CAP].path, resolved[CAP].shadows[0].value) == (
        ".claude/settings.local.json",
        2,
    )
    assert resolved["toolOutputLimits.read.maxBytes"].value == 0


def test_a_project_below_home_does_not_edit_the_users_file(home):
    set_limits(home, {})
    (home / "app").mkdir()
    assert budget(home / "app").config_path() == home / "app/.claude/settings.json"


def test_a_named_file_selects_the_runtime_and_is_the_one_edited(project):
    set_limits(project / "app", {"bash": {"maxBytes": 2}}, "settings.local.json")
    named = open_budget(Selection(project, agent="app/.claude/settings.local.json"))
    assert (named.settings()[CAP].origin, named.config_path().name) == (
        "local",
        "settings.local.json",
    )


def test_set_and_reset_leave_every_other_byte():
    others = '\ufeff{\r\n\t"env": {"A":"\\u00e9"}'
    text = others + ',\r\n\t"toolOutputLimits": {"Bash": { "maxBytes" : 5 }}\r\n}'
    write(".", {FILE: text})
    result = command("config", "set", "bash.maxBytes", "10KB")
    assert result.stdout == f"{CAP} = 10240 (saved in .claude/settings.json)\n"
    assert "Run `budget hook install`" in result.stderr
    edited = text.replace(": 5", ": 10240").encode()
    assert FILE.read_bytes() == edited
    for field in ("mcp__db__Query.maxBytes", "MCP__DB__query"), ("grep.maxResults",) * 2:
        budget().set(field[0], "7")
        assert 7 in [setting.value for setting in budget().settings().values()]
        budget().reset(field[1])
        assert FILE.read_bytes() == edited
    budget().reset("toolOutputLimits")
    assert FILE.read_bytes() == (others + "\r\n}").encode()


@pytest.mark.parametrize(
    ("field", "value", "reason"),
    [
        ("bash.maxBytes", "-1", "at least 0"),
        ("grep.maxResults", "1KB", "whole number"),
        ("bash.maxByte", "1", "Did you mean"),
        ("edit.maxBytes", "1", "the tools are `bash`"),
        ("grep.maxBytes", "1", "unknown field"),
        ("bash", "1", "unknown field"),
    ],
)
def test_a_refused_value_writes_nothing(field, value, reason):
    with pytest.raises(BudgetError, match=reason):
        budget().set(field, value)
    assert not FILE.parent.exists()


def test_set_says_when_it_is_in_vain(project):
    install(".", "user")
    assert budget(scope="local").set("bash.maxBytes", "1KB").warnings == []
    assert "overridden by 1024 (local" in budget().set("bash.maxBytes", "2KB").warnings[0]
    assert "stops at 500" in budget().set("glob.maxResults", "600").warnings[0]


def test_set_mends_a_bad_value_but_not_a_broken_file(project):
    set_limits(project, {"bash": {"maxBytes": "lots"}})
    assert budget().shaper("Bash").hook.max_bytes is None
    budget().set("bash.maxBytes", "9")
    assert budget().shaper("Bash").hook.max_bytes == 9
    write(".", {FILE: "{ // mine\n}"})
    assert command("config", "get").returncode == 1
    with pytest.raises(BudgetError, match="left as it is"):
        budget().set("bash.maxBytes", "9")


def test_preview_cuts_as_the_hook_does_and_names_the_native_limit(project):
    set_limits(project, {"bash": {"maxBytes": 10240, "focus": False}})
    unhooked = command("preview", "--tool", "Bash", input=LOG)
    assert unhooked.stdout == LOG and "no hook to enforce it" in unhooked.stderr
    install(".", "user")
    result = command("preview", "--tool", "Bash", input=LOG)
    assert result.stdout.startswith(LOG[:10240] + "\n... (output truncated, 26,000 total bytes")
    assert f"over {CAP}: 10240 (project, .claude/settings.json:4)" in result.stderr
    assert "2 KB preview; the hook leaves that alone" in command("preview", input=LOG * 2).stderr


@pytest.mark.parametrize("words", [["Bash.maxBytes"], ["maxBytes", "--tool", "Bash"], [CAP]])
def test_get_takes_a_field_however_it_is_canonical_name(project, words):
    set_limits(project, {"bash": {"maxBytes": 2}})
    assert command("config", "get", *words).stdout == "2 (project)\n"


def test_an_empty_name_resets_nothing(project):
    set_limits(project, {"bash": {"maxBytes": 10}})
    with pytest.raises(BudgetError, match="unknown field"):
        budget().reset("")
    assert budget().settings()[CAP].value == 10


@pytest.mark.skipif(os.name == "nt", reason="there, Claude Code reads the project's file alone")
def test_a_worktree_has_the_local_limits_of_its_main_checkout(project):
    git = ("git", "-c", "user.name=a", "-c", "user.email=a@example.com")
    run(*git, "init", "main")
    run(*git, "-C", "main", "commit", "--allow-empty", "-m", "Start")
    run(*git, "-C", "main", "worktree", "add", "../branch")
    set_limits(project / "main", {"bash": {"maxBytes": 10}}, "settings.local.json")
    assert budget("branch").settings()[CAP].value == 10
    assert "truncated" in hook(tool_event("Bash", bash(LOG), cwd=str(project / "branch"))).stdout
