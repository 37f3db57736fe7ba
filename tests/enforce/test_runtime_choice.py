"""Which runtime a command means when it names none."""

import pytest

import budgetlint
from budgetlint.cli.dispatch import dispatch
from tests.core.output.support import budgeted
from tests.support import run, write

CLAUDE = {".claude/settings.json": '{"bashOutputMaxChars": 10000}'}
CODEX = {".codex/config.toml": ""}
LOG = "ok\n" * 20_000 + "error: no such column\n" + "ok\n" * 20_000


@pytest.fixture
def budget(capsys):
    def call(words):
        code = dispatch(words.split())
        return code, "".join(capsys.readouterr())

    return call


@pytest.mark.parametrize(
    ("files", "field"),
    [
        (CLAUDE, "bashOutputMaxChars"),
        (CODEX, "tool_output_token_limit"),
        ({"GEMINI.md": "Hi"}, "tools.truncateToolOutputThreshold"),
        ({"opencode.json": "{}"}, "tool_output.max_bytes"),
        ({"agent.py": 'agent_config = {"tool_offload": {}}'}, "tool_offload.enabled"),
        (CLAUDE | {"a.md": budgeted("head_lines: 5")}, "context_budget.head_lines"),
    ],
)
def test_the_projects_runtime_applies_also_in_a_subfolder(project, monkeypatch, files, field):
    write(project, files | {".git/HEAD": "", "src/a.c": ""})
    assert field in budgetlint.resolve()
    monkeypatch.chdir(project / "src")
    assert field in budgetlint.resolve()


def test_preview_shows_the_cut_of_the_only_runtime(project):
    write(project, CLAUDE)
    assert budgetlint.shape(LOG).strategy == budgetlint.shape(LOG, runtime="claude-code").strategy
    assert budgetlint.shape(LOG).strategy is not None


@pytest.mark.parametrize("words", ["config get", "config path", "preview log", "handshake"])
def test_several_runtimes_are_named_with_the_flag(project, budget, words):
    write(project, CLAUDE | CODEX | {"log": ""})
    code, printed = budget(words)
    assert code == 2
    assert "Claude Code and Codex. Choose one with --runtime `claude-code` or `codex`" in printed


def test_a_shared_file_counts_only_where_no_runtime_has_its_own(project, budget):
    write(project, {"AGENTS.md": "Hi"})
    assert "--runtime `codex` or `opencode`" in budget("handshake")[1]
    write(project, CLAUDE)
    assert "bashOutputMaxChars" in budget("config get")[1]


def test_a_field_or_a_flag_chooses_among_several(project, budget):
    write(project, CLAUDE | CODEX | {"a.md": budgeted("head_lines: 5")})
    assert budget("config get bashOutputMaxChars") == (0, "10000 (project)\n")
    assert "settings.local.json" in budget("config path --scope local")[1]
    assert "tool_output_token_limit" in budget("config get --profile work")[1]


def test_several_runtimes_do_not_matter_to_saved_outputs(project, budget):
    write(project, CLAUDE | CODEX)
    for words in ("spill list", "spill gc"):
        code, printed = budget(words)
        assert (code, "--runtime" in printed) == (0, False)


def test_an_empty_project_has_no_default_runtime(project, budget):
    code, printed = budget("config get")
    assert (code, "--runtime `abbyfile`, `claude-code`" in printed) == (2, True)
    assert budget("config get head_lines") == (0, "100 (compiled)\n")
    assert "Did you mean `threshold_bytes`?" in budget("config get treshold_bytes")[1]


def test_with_no_budget_run_and_preview_cut_to_10_kb(project):
    write(project, {"log": LOG})
    for printed in (run("budget", "run", "--", "cat", "log").stdout, budgetlint.shape(LOG).text):
        assert len(printed) <= 10240 and "no such column" in printed
    assert budgetlint.shape("x\n" * 5120).strategy is None


def test_max_is_the_same_cut_in_run_and_in_preview(project):
    write(project, {"log": LOG})
    previewed = run("budget", "preview", "--max", "2KB", input=LOG).stdout
    assert previewed == run("budget", "run", "--max", "2KB", "--", "cat", "log").stdout
    assert previewed == budgetlint.shape(LOG, max_bytes=2048).text
    assert "no such column" in previewed


@pytest.mark.parametrize(
    ("files", "printed"),
    [
        ({"GEMINI.md": ""}, ".gemini"),
        ({"GEMINI.md": "", "CLAUDE.md": ""}, ".claude"),
        ({}, ".claude"),
        ({"GEMINI.md": "", "opencode.json": "{}"}, "--runtime `gemini` or `opencode`"),
    ],
)
def test_the_hook_is_that_of_the_projects_runtime(project, budget, files, printed):
    write(project, files)
    assert printed in budget("hook uninstall")[1]
