"""What the model gets, after Claude Code's own limits and the hook."""

from pathlib import Path

import pytest

import budgetlint
from budgetlint.core.budget import Selection
from budgetlint.core.output.output import Output
from budgetlint.runtimes.claude_code import native
from budgetlint.runtimes.registry import open_budget
from tests.runtimes.claude_code.events import set_limits
from tests.support import run

pytestmark = pytest.mark.usefixtures("project")


def seq(count):
    return "".join(f"{number}\n" for number in range(1, count + 1))


def preview(tool, text, values=None):
    return budgetlint.shape(text, tool=tool, runtime="claude-code", values=values).text


def budget():
    return open_budget(Selection(Path.cwd(), runtime="claude-code"))


@pytest.mark.parametrize(
    ("tool", "most", "values"),
    [
        ("Bash", 30_000, {}),
        ("PowerShell", 8_000, {"bashOutputMaxChars": 8000}),
        ("Bash", 4_000, {"bashOutputMaxChars": 1}),
        ("Grep", 20_000, {}),
        ("mcp__a__b", 50_000, {"MAX_MCP_OUTPUT_TOKENS": 99_000}),
        ("Bash", 3_000, {"BASH_MAX_OUTPUT_LENGTH": 3000}),
    ],
)
def test_a_long_result_becomes_a_file_and_a_preview(tool, most, values):
    text = ("x" * 199 + "\n") * (most // 200)
    assert preview(tool, text, values) == text
    saved = preview(tool, text + "x", values)
    assert saved.startswith("<persisted-output>\nOutput too large (")
    assert saved.endswith(f"Preview (first 2KB):\n{text[:2000]}...\n</persisted-output>")
    assert abs(len(saved) - native.PREVIEW_SIZE) < 50


def test_only_focus_replaces_the_preview_of_a_saved_bash_output():
    values = {"bash.maxBytes": "10KB"}
    focused = preview("Bash", seq(20_000), values)
    assert "\n20000\n" in focused and "/tool-results/" in focused
    assert len(focused) < native.PREVIEW_SIZE
    plain = preview("Bash", seq(20_000), values | {"bash.focus": False})
    assert plain.startswith("<persisted-output>")


def test_read_gives_a_first_page_and_the_hook_cuts_that():
    values = {"CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS": 1000}
    page = preview("Read", seq(9_000), values)
    assert page == seq(877) + "[Truncated: PARTIAL view: showing lines 1-877 of 9000 total]"
    assert "offset=37.\n[Trunc" in preview("Read", seq(9_000), values | {"read.maxBytes": 100})


def test_searches_stop_by_themselves_and_the_hook_knows_the_total():
    assert preview("Glob", seq(500)) == seq(500)
    assert preview("Glob", seq(501)).startswith(seq(100) + "(Showing 100 of 501 matching files;")
    assert preview("Grep", seq(999)).startswith(seq(250) + "\n[Showing results")
    assert "(999 total matches, showing first 5)" in preview(
        "Grep", seq(999), {"grep.maxResults": 5}
    )


def test_the_hook_makes_no_grep_result_larger():
    text = ("m" * 120 + "\n") * 250
    assert len(preview("Grep", text, {"grep.maxResults": 100})) < native.PREVIEW_SIZE


def test_what_a_page_leaves_out_counts_as_lost():
    output = Output(seq(999))
    assert budget().shaper("Glob").shape(output).lost == [range(len(seq(100)), output.size)]


def test_the_recommended_limit_keeps_the_verdict():
    assert "\n312 passed\n" in preview(
        "Bash", seq(5000) + "312 passed\n", {"bash.maxBytes": "10KB"}
    )


def test_room_is_bounded_without_a_limit_and_follows_one(project):
    assert budget().output_limits("Bash")[:3] == (30_000, None, 9_986)
    assert budget().output_limits("mcp__a__b")[:3] == (50_000, None, None)
    set_limits(project, {"bash": {"maxBytes": 2000, "preserveStart": False}})
    assert budget().output_limits("PowerShell")[:5] == (2000, None, 2000, 0, None)


def test_a_failure_is_kept_within_what_claude_code_shows_of_one():
    words = ["run", "--runtime", "claude-code", "--set", "bash.maxBytes=20KB", "--"]
    result = run("budget", *words, "sh", "-c", "seq 20000; exit 1")
    assert 9_000 < len("Exit code 1\n" + result.stdout) <= 10_000
    assert "budget spill read" in result.stdout
