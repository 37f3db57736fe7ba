import json
import subprocess
import tomllib

import pytest

from tests.support import run, write

SUBAGENT = "---\nname: a\ndescription: d\n{}---\nReview the change.\n".format
CLEAN = {"CLAUDE.md": "Keep functions short.\n" * 50, ".claude/agents/a.md": SUBAGENT("")}


def options_in(project):
    return tomllib.loads((project / "budgetlint.toml").read_text())


def test_todays_start_becomes_the_ceiling(project):
    write(project, CLEAN)
    result = run("budgetlint", "--init")
    assert result.returncode == 0
    assert "budgetlint --strict" in result.stdout
    assert "repo: local" in result.stdout
    session, agent = (
        json.loads(run("budget", "handshake", "--json", *flags).stdout)["estimated_total_tokens"]
        for flags in (["--runtime", "claude-code"], ["-a", ".claude/agents/a.md"])
    )
    policy = {"max-startup-tokens": session, "max-subagent-startup-tokens": agent}
    assert options_in(project) == {"policy": policy}
    assert not (project / "budgetlint-baseline.json").exists()
    assert run("budgetlint", "--strict").returncode == 0
    write(project, {"CLAUDE.md": CLEAN["CLAUDE.md"] + "One more rule.\n"})
    assert run("budgetlint").returncode == 1


def test_todays_problems_go_into_a_baseline(project):
    write(project, CLEAN | {".claude/agents/a.md": SUBAGENT("max_turns: 5\n")})
    assert "accepts the 1 problem" in run("budgetlint", "--init").stdout
    assert "no new problems (1 in the baseline)" in run("budgetlint", "--strict").stdout


def test_an_empty_project_gets_no_ceiling(project):
    assert run("budgetlint", "--init").returncode == 0
    assert options_in(project) == {"policy": {}}


@pytest.mark.parametrize(
    "existing",
    [
        {"budgetlint.toml": "# mine\n"},
        {"pyproject.toml": '[tool.budgetlint]\nignore = ["no-effect"]\n'},
        {"budgetlint-baseline.json": "mine", "opencode.json": "{"},
    ],
)
def test_nothing_is_overwritten_or_hidden(existing, project):
    write(project, existing)
    result = run("budgetlint", "--init")
    assert result.returncode == 2
    assert "nothing was written" in result.stderr
    assert {path.name: path.read_text() for path in project.iterdir()} == existing


@pytest.mark.parametrize("rules", [".gitignore", ".git/info/exclude", "~/.config/git/ignore"])
def test_files_that_git_ignores_are_in_no_figure_of_the_repository(project, home, rules):
    def figures():
        [shown] = json.loads(run("budget", "show", "--json").stdout)
        start = json.loads(run("budget", "handshake", "--json").stdout)
        run("budgetlint", "--init")
        policy = options_in(project)["policy"]
        (project / "budgetlint.toml").unlink()
        assert shown["value"] == start["repository_tokens"] == policy["max-startup-tokens"]
        return policy

    write(project, CLEAN | {".claude/rules/team.md": "Test every fix."})
    subprocess.run("git init -q && git add .", shell=True, check=True)
    in_a_clone = figures()
    write(home if "~" in rules else project, {rules.removeprefix("~/"): "rules/\n*.local.json"})
    personal = {"rules/mine.md": "Be brief. " * 99, "settings.local.json": '{"model": "haiku"}'}
    write(project / ".claude", personal)
    assert figures() == in_a_clone


def test_a_project_in_an_ignored_folder_still_has_a_start(project, monkeypatch):
    write(project, {".git/HEAD": "", ".gitignore": "*", "app/CLAUDE.md": CLEAN["CLAUDE.md"]})
    monkeypatch.chdir("app")
    assert "max-startup-tokens = " in run("budgetlint", "--init").stdout
