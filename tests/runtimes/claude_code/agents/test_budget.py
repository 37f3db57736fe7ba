import json

import pytest

import budgetlint
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.claude_code.agents.lookup import find_agent
from budgetlint.runtimes.claude_code.reading import WorkspaceFiles
from tests.runtimes.claude_code.agents.support import AGENT, PLUGIN, lint, subagent
from tests.support import commit, run, write

pytestmark = pytest.mark.usefixtures("project")

LIMITS = """\
context_budget:
  max_output_bytes: 4000  # why
  per_tool:
    bash: {max_output_bytes: 1000, max_output_lines: 0}
    mcp__db__*: {max_output_bytes: 2000}
    mcp__db__dump: {max_output_bytes: 9000}
"""
OUTPUT = "".join(f"line {number}\n" for number in range(2000))


@pytest.mark.parametrize(
    ("tool", "cap"),
    [("Read", 4000), ("Bash", 1000), ("mcp__db__query", 2000), ("mcp__db__dump", 9000)],
)
def test_the_most_specific_written_value_applies(tool, cap):
    write(".", {AGENT: subagent(LIMITS)})
    values = budgetlint.resolve("a", tool=tool)
    assert values["context_budget.max_output_bytes"].value == cap
    assert values["context_budget.max_output_lines"].value is None


@pytest.mark.parametrize(("in_settings", "cap"), [(600, 600), (5000, 1000)])
def test_a_preview_takes_the_tighter_of_the_agent_and_the_settings(in_settings, cap):
    settings = json.dumps({"toolOutputLimits": {"bash": {"maxBytes": in_settings}}})
    write(".", {AGENT: subagent(LIMITS), ".claude/settings.json": settings})
    run("budget", "hook", "install")
    shown = run("budget", "preview", "-q", "-a", "a", "--tool", "Bash", input=OUTPUT).stdout
    assert cap / 3 < len(shown) <= cap + 300  # the notice may stand on top of the cap


def test_set_and_reset_change_only_their_value(project):
    before = subagent(LIMITS).replace("Reviews", "Use when: asked")
    write(".", {AGENT: before})
    result = run("budget", "config", "set", "per_tool.Bash.max_output_bytes", "2KB", "-a", "a")
    assert "budget hook install" in result.stderr
    run("budget", "config", "set", "maxTurns", "9", "-a", AGENT)
    assert run("budget", "config", "get", "maxTurns", "-a", "a").stdout == "9 (frontmatter)\n"
    run("budget", "config", "reset", "maxTurns", "-a", "a")
    assert (project / AGENT).read_text() == before.replace("1000", "2048")


def test_an_unknown_name_gets_a_guess():
    write(".", {AGENT: subagent(name="reviewer")})
    result = run("budget", "config", "get", "--runtime", "claude-code", "-a", "reveiwer")
    assert (result.returncode, "Did you mean `reviewer`?" in result.stderr) == (2, True)


def test_the_nearest_agent_wins_and_plugins_are_scoped(project, home):
    installed = {"plugins": {"kit@market": [{"installPath": str(home / "kit")}]}}
    write(home, {AGENT: subagent(), ".claude/agents/x.md": subagent(name="'own'")} | PLUGIN)
    write(home, {".claude/plugins/installed_plugins.json": json.dumps(installed)})
    write(home, {"kit/agents/x.md": subagent(), "kit/agents/deep/y.md": "Work.\n"})
    write(project, {".git/HEAD": "", AGENT: subagent()})
    expected = {
        "a": project / AGENT,
        "own": home / ".claude/agents/x.md",
        "kit:a": home / "kit/agents/x.md",
        "kit:deep:y": home / "kit/agents/deep/y.md",
    }
    for agent_type, path in expected.items():
        assert find_agent(agent_type, str(project / "src"), WorkspaceFiles(Workspace()))[0] == str(
            path
        )
    assert find_agent("other:a", str(project), WorkspaceFiles(Workspace())) is None


def test_the_policy_judges_written_caps():
    run("budget", "hook", "install")
    found = lint(
        {AGENT: subagent(LIMITS), "budgetlint.toml": "[policy]\nmax-output-bytes = 5000\n"}
    )
    over = [(each.path, each.line) for each in found if each.rule == "over-policy"]
    assert over == [(AGENT, 9), *[(".claude/settings.json", 1)] * 3]  # the session's defaults


def test_diff_sees_a_raised_cap(project):
    commit(project, {AGENT: subagent(LIMITS)})
    write(project, {AGENT: subagent(LIMITS.replace("1000", "3000"))})
    [change] = json.loads(run("budget", "diff", "--json").stdout)
    assert [change[key] for key in ("name", "tool", "before", "after")] == ["a", "bash", 1000, 3000]


@pytest.mark.parametrize("named", ["a", AGENT])
def test_a_reply_is_checked_against_what_is_written(named):
    write(".", {AGENT: subagent("return_contract:\n  fields: [{name: verdict}]\n")})
    kept = run("budget", "contract", "-a", named, input="note\n" * 99 + "verdict: ok\n")
    assert kept.stdout == "kept: 1 of 1 field, 99 summary lines, 507 bytes\n"
    assert run("budget", "contract", "-a", named, input="Done.\n").returncode == 1


@pytest.mark.parametrize(
    ("field", "typed", "value"),
    [
        ("autoCompactWindow", "200k", 200_000),
        ("return_contract.fields", "verdict, proof", [{"name": "verdict"}, {"name": "proof"}]),
        ("tools", "Read,Grep", ["Read", "Grep"]),
    ],
)
def test_a_typed_value_is_saved_in_the_form_that_is_read(field, typed, value):
    write(".", {AGENT: subagent()})
    assert run("budget", "config", "set", field, typed, "-a", "a").returncode == 0
    assert budgetlint.resolve("a")[field].value == value
