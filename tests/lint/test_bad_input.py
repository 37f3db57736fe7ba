import json
import os
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import budgetlint
from tests.support import agent, load_cases, run, write

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
DEEP_ALIASES = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(80))
BAD = {
    "latin-1": (agent("description: é\n").encode("latin-1"), "not-utf8", 7),
    "utf-16": (agent().encode("utf-16"), "not-utf8", 1),
    "bare-cr": (agent().replace("\n", "\r"), "missing-frontmatter", 1),
    "deep": (agent("x: " + "[" * 50_000 + "\n"), "input-too-large", 7),
    "deep-aliases": (agent(DEEP_ALIASES), "input-too-large", 71),
    "bomb": (agent(BOMB), "input-too-large", 21),
    "cycle": (agent("x: &x [*x]\n"), "syntax-error", 7),
    "huge": (agent() + "x" * 8 * 1024**2, "input-too-large", 1),
    "control": (agent("context_budget:\n  head\x1b_lines: 5\n"), "syntax-error", 8),
    "long-number": (agent(f"context_budget:\n  head_lines: {'9' * 9000}\n"), "invalid-type", 8),
    "climbing-name": (agent().replace("name: a", "name: ../x"), "invalid-value", 2),
    "name-and-newline": (agent().replace("name: a", 'name: "a\\n"'), "invalid-value", 2),
    "indented-rule": (
        "---\nname: a\ndescription: |\n  one\n  ---\n  two\nabbyfile: {}\n---\n",
        "stray-delimiter",
        5,
    ),
}


@pytest.mark.parametrize("name", BAD)
def test_one_finding_names_the_cause(name, project):
    content, rule, line = BAD[name]
    write(project, {"a.md": content})
    found = [(f.rule, f.line) for f in budgetlint.lint_paths("a.md") if f.severity != "info"]
    assert found == [(rule, line)]


def test_other_files_are_checked_beside_unreadable_ones(project):
    write(project, {"ok.md": agent(tools="Raed"), "image.md": bytes(range(256)) * 9})
    (project / "loop.md").symlink_to("loop.md")
    (project / "up").symlink_to(".")
    os.mkfifo(project / "pipe.yaml")
    result = run("budgetlint", "--format=json", ".", "absent.md")
    assert result.returncode == 2
    assert [found["path"] for found in json.loads(result.stdout)] == ["ok.md"]
    assert sorted(result.stderr.splitlines()) == [
        "error: absent.md: No such file or directory",
    ]


def test_a_closed_pipe_ends_quietly(project):
    write(project, {"a.md": agent(tools="Raed")})
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(["budgetlint"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


SEEDS = [file for case in load_cases("lint") for file in case["files"].items()]
PIECES = [
    *"\n\r\t :#-[]{},\"'\\|>!&*\ufeff\u2028\U0001f680",
    "---\n",
    "&x ",
    "*x",
    "<<: ",
    "\n  ",
    "null",
]


@st.composite
def damaged_files(draw):
    path, text = draw(st.sampled_from(SEEDS))
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, min(len(text), 400)))
        piece = draw(st.sampled_from(PIECES) | st.text(max_size=4))
        text = text[:at] + piece + text[at + draw(st.integers(0, 6)) :]
    return path, text


@settings(max_examples=600)
@given(damaged_files())
def test_any_text_has_valid_places_and_fixes_that_settle(project, file):
    path, text = file
    kind = "agent" if path.endswith(".md") else None
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    before = budgetlint.lint_text(text, path, kind=kind)
    for found in before:
        assert (found.line, found.column) <= (found.end_line, found.end_column)
        assert 1 <= found.column <= len(lines[found.line - 1]) + 2
        assert found.end_line <= len(lines)
        assert found.message.isprintable()
    fixed = budgetlint.fix_text(text, path, kind=kind)
    assert budgetlint.fix_text(fixed, path, kind=kind) == fixed
    broken = [
        sum(found.rule == "syntax-error" for found in findings)
        for findings in (before, budgetlint.lint_text(fixed, path, kind=kind))
    ]
    assert broken[1] <= broken[0]


def test_the_api_raises_its_own_error_for_a_path_that_it_cannot_read(project):
    with pytest.raises(budgetlint.BudgetError, match=r"absent\.yaml: No such file"):
        budgetlint.lint_paths(".", overrides="absent.yaml")
    with pytest.raises(budgetlint.BudgetError, match="Not a regular file"):
        budgetlint.resolve(overrides=".")


def test_a_dropped_config_hides_nothing_in_an_agent(project):
    own = "context_budget:\n  per_tool:\n    read_file: {head_lines: 5}\n"
    config = "context_budget:\n  head_lines: 6\n  tail_lines: x\n"
    write(project, {"a.md": agent(own, tools="Read"), "c.yaml": config})
    assert [f.rule for f in budgetlint.lint_paths("a.md", overrides="c.yaml")] == ["invalid-type"]


@pytest.mark.parametrize("command", ["budgetlint -", "budget history"])
def test_closed_standard_input_is_named(command, project):
    result = run("sh", "-c", f"{command} <&-")
    assert (result.returncode, "standard input is closed" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".claude/settings.json", '{"permissions": {"deny": ["Read(.env)"]},}'),
        (".claude/settings.local.json", '{"permissions": {'),
        (".mcp.json", '{"mcpServers": {},}'),
        (".codex/config.toml", "[tui"),
        (".gemini/settings.json", '{"ui": '),
        ("opencode.json", '{"theme": '),
    ],
)
def test_settings_that_do_not_parse_are_an_error_even_without_a_budget(name, text, project):
    write(project, {name: text})
    assert [found.rule for found in budgetlint.lint_paths(".")] == ["syntax-error"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".claude/settings.json", '{"env": {"MAX_MCP_OUTPUT_TOKENS": "25.000"}}'),
        (".claude/agents/a.md", "---\nname: a\ndescription: d\nmaxTurns: 25.000\n---\n"),
        (".abbyfile/a/config.yaml", "context_budget: {max_output_lines: 25.000}"),
        (".gemini/settings.json", '{"tools": {"truncateToolOutputThreshold": 25.000}}'),
        ("opencode.json", '{"tool_output": {"max_bytes": 25.000}}'),
    ],
)
def test_a_dot_is_no_thousands_separator(name, text, project):
    messages = [found.message for found in budgetlint.lint_text(text, name)]
    assert any("`25.000` is read as 25, not as 25000" in message for message in messages)


@pytest.mark.parametrize(
    ("runtime", "field"),
    [("claude-code", "MAX_MCP_OUTPUT_TOKENS"), ("gemini", "tools.truncateToolOutputThreshold")],
)
def test_a_thousands_dot_is_not_saved(runtime, field, project):
    result = run("budget", "config", "set", field, "25.000", "--runtime", runtime)
    assert "Write `25000`" in result.stderr
    assert list(project.iterdir()) == []


def test_a_key_without_a_space_after_its_colon(project):
    text = "context_budget:\n  max_output_lines:500\n"
    [found] = budgetlint.lint_text(text, ".abbyfile/a/config.yaml")
    assert found.message.endswith("Put a space after the colon.")
