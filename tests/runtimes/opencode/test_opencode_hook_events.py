"""Our hook for OpenCode: its answers, its installation and its findings."""

import json
from pathlib import Path

import pytest

import budgetlint
from budgetlint.core.errors import BudgetError
from budgetlint.enforce.hooks import answer, install, uninstall
from tests.agents.hooked import BUILD, ERROR, assert_focused
from tests.support import write

PLUGIN = Path(".opencode/plugins/budgetlint.js")
LIMITS = {"tool_output": {"max_bytes": 8192, "max_lines": 60}}


@pytest.fixture(autouse=True)
def limited(project):
    write(project, {"opencode.json": json.dumps(LIMITS), ".git/HEAD": ""})


def shown(text=BUILD, tool="db_query", **fields):
    event = {"hook_event_name": "tool.execute.after", "cwd": str(Path.cwd()), "time": 10**12}
    printed = answer(json.dumps(event | {"tool": tool, "text": text} | fields).encode())
    return json.loads(printed)["text"] if printed else None


def after_command(saved=BUILD, remarks="", command="make"):
    file = Path.home() / "tool_1"
    file.write_text(saved)
    text = f"...output truncated...\n\nFull output saved to: {file}\n\n{BUILD[-1000:]}{remarks}"
    return shown(text, "bash", saved_in=str(file), args={"command": command})


def rules():
    return [finding.rule for finding in budgetlint.lint_paths(".")]


def test_a_result_is_within_both_limits():
    for text in (shown(), after_command()):
        assert_focused(text)
        assert len(text.split("\n")) <= 60
    assert shown("x\n" * 59) is None and shown("x\n" * 60)


@pytest.mark.parametrize("missing", [1, 14, 999, 1000])
def test_an_end_that_is_not_saved_yet_is_shown_once(missing):
    assert after_command(BUILD[:-missing]) == after_command()


def test_opencodes_remarks_stay():
    remarks = "\n\n<shell_metadata>\nIt ran out of time\n</shell_metadata>"
    assert after_command(remarks=remarks).endswith(remarks)


def test_the_options_keep_lines_and_commands():
    write(".", {"budgetlint.toml": '[output]\nkeep-lines = ["0777"]\nnever-cut = ["make plan"]'})
    assert "step 0777" in after_command() and after_command(command="make plan") is None


def test_install_repair_and_uninstall():
    assert ERROR not in budgetlint.shape(BUILD, runtime="opencode").text
    assert install(".", "project", "opencode").lines == [f"installed the hook in {PLUGIN}"]
    assert install(".", "project", "opencode").lines == [f"the hook is already in {PLUGIN}"]
    assert rules() == [] and ERROR in budgetlint.shape(BUILD, runtime="opencode").text
    PLUGIN.write_text(PLUGIN.read_text()[:200])
    assert rules() == ["hook-not-installed"]
    assert install(".", "project", "opencode").lines == [f"updated the hook in {PLUGIN}"]
    assert "twice" in install(".", "user", "opencode").warnings[0] and rules() == ["duplicate-hook"]
    assert "still in" in uninstall(".", "project", "opencode").notes[0] and not PLUGIN.exists()
    assert uninstall(".", "project", "opencode").lines == [f"the hook is not in {PLUGIN}"]


@pytest.mark.parametrize("change", [install, uninstall])
def test_a_file_of_the_users_own_is_not_touched(change):
    write(".", {PLUGIN: "// mine"})
    with pytest.raises(BudgetError, match="left as it is"):
        change(".", "project", "opencode")
    assert PLUGIN.read_text() == "// mine"


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("a.ts", {".opencode/plugin/a.ts": 'export default () => ({"tool.execute.after": f})'}),
        ("a.js", {".opencode/plugins/a.js": 'export * from "../lib/redact.js"'}),
        ("kit@1", {"opencode.json": json.dumps(LIMITS | {"plugin": ["kit@1"]})}),
    ],
)
def test_it_gives_way_to_a_plugin_that_could_rewrite_output(name, files):
    write(".", files)
    (warning,) = install(".", "project", "opencode").warnings
    assert name in warning and rules() == ["competing-hook"] and shown() is None
    write(".", {"budgetlint.toml": f'[output]\nharmless-hooks = ["{name}"]'})
    assert shown() and rules() == []


def test_a_plugin_that_plainly_does_not_is_no_obstacle():
    write(".", {".opencode/plugins/a.js": 'import fs from "node:fs"; export const A = () => ({})'})
    assert install(".", "project", "opencode").warnings == [] and shown()
