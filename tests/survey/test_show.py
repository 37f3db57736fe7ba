import json
import os

import pytest

from budgetlint.cli.dispatch import dispatch
from tests.support import agent, write

AGENT = agent("context_budget:\n  head_lines: 7\n  per_tool:\n    run_command: {head_lines: 5}\n")
SETTINGS = '{"toolOutputLimits": {"bash": {"maxBytes": %d}}}'
OFFLOAD = 'agent_config = {"tool_offload": {"threshold_bytes": %d}}\n'


@pytest.fixture
def show(project, capsys):
    def printed(*arguments, code=0):
        assert dispatch(["show", *arguments]) == code
        return capsys.readouterr().out

    return printed


def rows(text):
    """The rows of written values."""
    return [tuple(row.values()) for row in json.loads(text) if row["field"] != "startup_tokens"]


def test_each_written_value_is_one_row(project, home, show):
    write(home, {".abbyfile/a/config.yaml": "context_budget: {head_lines: 1}\n"})
    write(project, {"a.md": AGENT, "app.py": OFFLOAD % 1 + OFFLOAD % 2})
    write(project, {".claude/settings.json": SETTINGS % 9000})
    per_tool = "context_budget.per_tool.run_command.head_lines"
    bash = "toolOutputLimits.bash.maxBytes"
    assert rows(show("--json")) == [
        ("abbyfile", "a", None, "context_budget.head_lines", 7, "a.md", 8),
        ("abbyfile", "a", "run_command", per_tool, 5, "a.md", 10),
        ("claude-code", None, "bash", bash, 9000, ".claude/settings.json", 1),
        ("omnicore", None, None, "tool_offload.threshold_bytes", 1, "app.py", 1),
        ("omnicore", None, None, "tool_offload.threshold_bytes", 2, "app.py", 2),
    ]


def test_a_value_that_another_beats_says_so(project, show):
    write(
        project,
        {".claude/settings.json": SETTINGS % 9, ".claude/settings.local.json": SETTINGS % 8},
    )
    assert [row[4] for row in rows(show("--json"))] == [8, 9]
    assert "beaten by .claude/settings.local.json:1" in show()


def test_ignored_excluded_and_outside_files_are_left_out(project, home, show):
    write(project, {".gitignore": "build/\n", "budgetlint.toml": 'exclude = ["tests/"]\n'})
    write(project, {"build/a.md": AGENT, "tests/a.md": AGENT})
    write(home, {"a.md": AGENT})
    os.symlink(home / "a.md", "linked.md")
    assert rows(show("--json")) == []
    assert len(rows(show("--json", "build"))) == 2


def test_a_path_narrows_it(project, show):
    write(project, {"one/a.md": AGENT, "two/a.md": AGENT})
    assert {row[5] for row in rows(show("--json", "two"))} == {"two/a.md"}
    assert {row[5] for row in rows(show("--json", "one/a.md"))} == {"one/a.md"}
    show("absent", code=2)


def test_with_nothing_set_it_gives_the_defaults_and_the_next_step(project, show):
    assert "Found no settings or agents" in show()
    write(project, {"CLAUDE.md": "x" * 4000})
    printed = " ".join(show().split())
    assert "Claude Code bashOutputMaxChars 30000" in printed
    assert (
        "To set one: `budget config set bashOutputMaxChars VALUE --runtime claude-code`" in printed
    )
    assert "Claude Code 445 CLAUDE.md" in printed


def test_a_broken_file_is_named(project, show):
    write(project, {".claude/settings.json": "{", "a.md": AGENT})
    printed = show(code=1)
    assert "Not listed: .claude/settings.json:1" in printed
    assert "context_budget.head_lines" in printed


def test_defaults_are_those_of_the_folder_that_is_shown(project, show):
    write(project, {"CLAUDE.md": "Hi", "api/.claude/settings.json": '{"bashOutputMaxChars": 9000}'})
    write(project, {"api/v2/CLAUDE.md": "Hi"})
    assert "30000" in show()
    assert "30000" not in show("api")
    assert "9000" not in show("api/v2")


def test_a_sub_agents_tools_are_no_budget(project, show):
    text = "---\nname: a\ndescription: A\ntools: Read\ndisallowedTools: Bash\nmaxTurns: 5\n---\n"
    write(project, {".claude/agents/a.md": text})
    assert [row[3] for row in rows(show("--json"))] == ["maxTurns"]


def test_the_handshake_that_it_points_to_needs_no_flag_with_one_runtime(project, capsys):
    write(project, {"CLAUDE.md": "Hello", ".claude/settings.json": "{}"})
    assert dispatch(["handshake"]) == 0
    assert "CLAUDE.md" in capsys.readouterr().out
