"""Focus in the hook, and which key's limit a tool gets."""

from pathlib import Path

import pytest

import budgetlint
from budgetlint.core.output.cache_store import CacheStore
from tests.runtimes.claude_code.events import (
    LOG,
    bash,
    install_for_user,
    read,
    saved_in,
    set_limits,
    updated,
)
from tests.support import write

ERROR = "error: no such column: total\n"
BUILD = LOG[:13_000] + ERROR + LOG[13_000:] + "the last line\n"


@pytest.fixture(autouse=True)
def installed():
    install_for_user()


def cut(project, **fields):
    set_limits(project, {"bash": {"maxBytes": 2000, **fields}})
    return updated("Bash", bash(BUILD))["stdout"]


def test_focus_keeps_the_ends_and_the_error_within_the_cap(project):
    text = cut(project)
    assert text.startswith(LOG[:52]) and ERROR in text and "the last line\n" in text
    assert len(text) <= 2000 and saved_in(text) == BUILD and "More: read lines" in text
    assert budgetlint.shape(BUILD, runtime="claude-code").text == text


def test_without_focus_the_start_is_kept_and_the_notice_comes_on_top(project):
    assert cut(project, focus=False).startswith(BUILD[:2000] + "\n... (output truncated, 26,043")


def test_focus_honours_the_ends_and_the_message(project):
    no_start = cut(project, preserveStart=False, truncationMessage="[{lines} in all]")
    assert ERROR in no_start and "[1,002 in all]" in no_start and "step 0000" not in no_start
    no_end = cut(project, preserveEnd=False)
    assert ERROR in no_end and "the last line" not in no_end


def test_stderr_counts_under_focus(project):
    set_limits(project, {"bash": {"maxBytes": 2000}})
    response = updated("Bash", bash(BUILD, stderr="w" * 900))
    assert response["stderr"] == "w" * 900 and len(response["stdout"]) <= 1100


def saved_by_claude_code(file):
    return bash(BUILD[:9000], persistedOutputPath=str(file), persistedOutputSize=1)


@pytest.mark.parametrize(("cap", "most"), [(10_240, 1800), (1000, 1000)])
def test_focus_reads_the_file_that_claude_code_saved(project, cap, most):
    file = project / "whole.txt"
    file.write_text(LOG * 2 + BUILD)
    set_limits(project, {"bash": {"maxBytes": cap}})
    response = updated("Bash", saved_by_claude_code(file))
    text = response["stdout"]
    assert response == bash(text) and len(text) <= most
    assert ERROR in text and "the last line\n" in text and f"saved to: {file}" in text
    assert CacheStore().entries() == []


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("whole.txt", {}),
        ("whole.txt", {"maxBytes": 100_000}),
        ("whole.txt", {"maxBytes": 2000, "focus": False}),
        ("link", {"maxBytes": 2000}),
        ("missing", {"maxBytes": 2000}),
        (".claude", {"maxBytes": 2000}),
    ],
)
def test_otherwise_claude_codes_preview_stands(project, name, limit):
    (project / "whole.txt").write_text(LOG * 2)
    (project / "link").symlink_to("whole.txt")
    set_limits(project, {"bash": limit})
    assert updated("Bash", saved_by_claude_code(project / name)) is None


def test_read_has_no_focus(project):
    set_limits(project, {"read": {"maxBytes": 2000}})
    assert ERROR not in updated("Read", read(BUILD))["file"]["content"]


def test_powershell_takes_what_it_does_not_set_from_bash(project):
    set_limits(project, {"bash": {"maxBytes": 2000, "truncationMessage": "[cut]"}})
    assert 1500 < len(updated("PowerShell", bash(BUILD))["stdout"]) <= 2000
    set_limits(project, {"PowerShell": {"maxBytes": 4000}}, "settings.local.json")
    text = updated("PowerShell", bash(BUILD))["stdout"]
    assert 3500 < len(text) <= 4000 and "[cut]" in text and ERROR in text


@pytest.mark.parametrize(
    ("tool", "cap"),
    [("mcp__x__a", 5000), ("mcp__db__a", 4000), ("mcp__gh__a", 3000), ("mcp__gh__Logs", 2000)],
)
def test_the_most_specific_mcp_key_wins_over_any_layer(project, tool, cap):
    caps = {"mcp__db": 4000, "mcp__gh__*": 3000, "mcp__gh__logs": 2000, "mcp__gh__all": 0}
    set_limits(project, {key: {"maxBytes": size} for key, size in caps.items()})
    set_limits(project, {"mcp__*": {"maxBytes": 5000}}, "settings.local.json")
    text = updated(tool, BUILD)
    assert cap - 500 < len(text) <= cap and ERROR in text
    assert updated("mcp__gh__all", BUILD) is None


def test_a_long_output_that_claude_code_would_save_after_the_hook_is_focused(project):
    set_limits(project, {"bash": {"maxBytes": 10_000}}, env={"BASH_MAX_OUTPUT_LENGTH": "150000"})
    text = updated("Bash", bash(LOG + BUILD))["stdout"]
    assert ERROR in text and len(text) <= 1800


def oversized(path):
    return (
        "Error: result (168,894 characters across 30,000 lines) exceeds maximum allowed tokens. "
        f"Output has been saved to {path}.\nFormat: Plain text\n{'advice ' * 150}"
    )


def test_an_mcp_result_that_claude_code_saved_is_focused_and_keeps_its_path(project):
    set_limits(project, {"mcp__*": {"maxBytes": 900}})
    write(project, {"t/tool-results/mcp.txt": BUILD})
    text = updated("mcp__a__b", oversized(project / "t/tool-results/mcp.txt"))
    assert ERROR in text and len(text) <= 900 and saved_in(text) == BUILD
    assert "26,043 total bytes" in text and CacheStore().entries() == []


def test_a_server_cannot_have_another_file_shown_nor_pass_the_limit(project):
    set_limits(project, {"mcp__*": {"maxBytes": 900}})
    write(project, {"private.txt": "private\n" * 900})
    notice = oversized(project / "private.txt")
    assert updated("mcp__a__b", notice) is None
    text = updated("mcp__a__b", notice + LOG)
    assert len(text) <= 900 and "private\n" not in text


@pytest.mark.parametrize("focus", [True, False])
def test_the_options_keep_lines_and_commands(project, focus):
    set_limits(project, {"bash": {"maxBytes": 2000, "focus": focus}})
    Path("budgetlint.toml").write_text('[output]\nkeep-lines = ["0777"]\nnever-cut = ["make plan"]')

    def after(command):
        return updated("Bash", bash(LOG), tool_input={"command": command})

    assert "step 0777" in after("make all")["stdout"]
    assert after("cd app && make plan") is None
    assert after("BUDGET_UNCUT=1 make all") is None
