from pathlib import Path

import pytest

import budgetlint
from budgetlint.core.budget import Selection
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.registry import handshake_of, open_budget
from tests.support import run, write

LIMIT = "provider.p.models.m.limit"


@pytest.fixture(autouse=True)
def repository(project, monkeypatch):
    (project / ".git").mkdir()
    monkeypatch.setenv("OPENCODE_TEST_MANAGED_CONFIG_DIR", str(project / "managed"))


def budget(workspace=None, **options):
    return open_budget(Selection(Path.cwd(), runtime="opencode", **options), workspace)


def lines(number):
    return f'{{"tool_output": {{"max_lines": {number}}}}}'


def test_origins_and_a_project_that_is_switched_off(project, home, monkeypatch):
    write(home, {".config/opencode/opencode.jsonc": lines(1)})
    write(project, {"opencode.json": lines(2)})
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", lines(3))
    monkeypatch.setenv("OPENCODE_DISABLE_PROJECT_CONFIG", "1")
    result = run("budget", "config", "get", "max_lines", "--runtime", "opencode", "--show-origin")
    assert result.stdout.splitlines() == [
        "3 (inline) [inline, OPENCODE_CONFIG_CONTENT:1]",
        f"  shadows 1 [user, {home}/.config/opencode/opencode.jsonc:1]",
        "  shadows 2000 [default]",
        "  ignores 2 [project, opencode.json:1]: OPENCODE_DISABLE_PROJECT_CONFIG is set",
    ]


def test_a_teammate_sees_the_repository_alone(project, home, monkeypatch):
    write(home, {".opencode/opencode.json": lines(1), ".config/opencode/AGENTS.md": "Mine."})
    write(project, {"opencode.json": '{"tool_output": {"max_bytes": 9, "max_lines": {env:N}}}'})
    monkeypatch.setenv("N", "5")
    shared = budget(Workspace(repository_only=True))
    assert [(cap.name, cap.max_bytes) for cap in shared.output_caps()] == [
        ("tool_output.max_bytes", 9)
    ]
    assert handshake_of(shared).loaded == []


def test_a_value_keeps_its_written_place_after_placeholders(project, monkeypatch):
    monkeypatch.setenv("BLOCK", '{"max_bytes":\n 7}')
    text = '{"a": "{file:prompt}",\n"tool_output": {env:BLOCK},\n"subagent_depth": 3}'
    write(project, {"opencode.json": text, "prompt": "many\n" * 50})
    values = budgetlint.resolve(runtime="opencode")
    places = [
        (values[name].value, values[name].line)
        for name in ("tool_output.max_bytes", "subagent_depth")
    ]
    assert places == [(7, 2), (3, 3)]


@pytest.mark.parametrize(
    ("value", "words"),
    [("{env:N}", "`{env:N}` is empty or not set"), ("{file:n}", "`{file:n}` cannot be read")],
)
def test_a_placeholder_that_stops_opencode_is_named_and_can_be_replaced(project, value, words):
    write(project, {"opencode.json": lines(value)})
    [refusal] = budget().refusals
    assert words in refusal.message
    budget().set("max_lines", "5")
    assert (project / "opencode.json").read_text() == lines(5)


def test_set_changes_the_strongest_file_and_the_name_that_it_uses(project):
    text = '{\r\n  "compaction": {"buffer": 5}, // why\r\n}\r\n'
    write(project, {"opencode.json": "{}", ".opencode/opencode.jsonc": text})
    budget().set("compaction.reserved", "6")
    assert (project / ".opencode/opencode.jsonc").read_bytes() == text.replace("5", "6").encode()


def test_set_warns_of_a_stronger_layer(project):
    write(project, {"opencode.json": lines(2)})
    [warning] = budget(scope="user").set("max_lines", "5").warnings
    assert "overridden by 2 (project, opencode.json:1)" in warning


def test_reset_removes_every_name_of_a_setting(project):
    write(
        project, {"opencode.json": '{"agent": {"a": {"steps": 1, "maxSteps": 2, "mode": "all"}}}'}
    )
    budget().reset("agent.a.maxSteps")
    assert (project / "opencode.json").read_text() == '{"agent": {"a": {"mode": "all"}}}'


def test_a_models_limit_is_never_left_half_written(project):
    write(project, {"opencode.json": ""})
    with pytest.raises(budgetlint.BudgetError, match=r"limit\.context` too"):
        budget().set(f"{LIMIT}.output", "1000")
    [note] = budget().set(f"{LIMIT}.context", "90000").notes
    assert "limit.output` too" in note
    with pytest.raises(budgetlint.BudgetError, match="Reset"):
        budget().reset(f"{LIMIT}.output")
    assert not budget().refusals
    budget().reset(LIMIT)
    assert "provider" not in (project / "opencode.json").read_text()


def test_a_preview_gives_its_account_and_saves_only_when_asked(home):
    options = {"runtime": "opencode", "values": {"max_bytes": 10}}
    preview = budgetlint.shape("x" * 11 + "\n", **options)
    assert preview.text.endswith("\n\n(no output)")
    assert "gets none of it" in preview.warnings[0]
    assert not (home / ".local").exists()
    saved = budgetlint.shape("x" * 11, tool="mcp__db__query", save=True, **options)
    assert Path(saved.uri).read_text() == "x" * 11


def test_a_tool_with_limits_of_its_own_is_not_passed_in_silence():
    result = run("budget", "preview", "--runtime", "opencode", "--tool", "Read", input="a\n" * 3000)
    assert "`read` ignores `tool_output`" in result.stderr


def test_the_handshake_starts_in_the_folder_of_a_named_file(project):
    settings = '{"instructions": ["https://example.com/rules.md"]}'
    write(project, {"opencode.json": settings, "AGENTS.md": "Root.", "api/AGENTS.md": "Deeper."})
    handshake = handshake_of(budget(agent="api/AGENTS.md"))
    assert [text.size for text in handshake.loaded] == [7, 5]
    assert [each[:2] for each in handshake.unmeasured] == [("URL", "https://example.com/rules.md")]


def test_an_agent_that_no_file_names_has_the_default():
    result = run("budget", "config", "get", "agent.plan.steps", "--runtime", "opencode")
    assert result.stdout == "(not set) (default)\n"


def test_a_name_that_no_mcp_tool_has_is_pointed_out():
    assert "The shell is `bash`" in budget().tool_caveat("shell")
    assert budget().tool_caveat("mcp__db__query") is None
