"""Which budget our cutter works within, seen through `budgetlint.shape`."""

import json
from pathlib import Path

import pytest

import budgetlint
from budgetlint.core.budget import Selection
from budgetlint.enforce.project_budget import budget_to_enforce
from tests.core.output.support import budgeted, numbered
from tests.support import run, write

pytestmark = pytest.mark.usefixtures("project")

LOG = numbered(900)
SETTINGS = {".claude/settings.json": json.dumps({"toolOutputLimits": {"bash": {"maxBytes": 2000}}})}
OFFLOAD = {"agent.yaml": "agent_config:\n  tool_offload: {enabled: true, threshold_bytes: 700}\n"}


def size(**options):
    return len(budgetlint.shape(LOG, focus=True, **options).data)


def chosen():
    budget = budget_to_enforce(Selection(Path.cwd()))
    return budget.runtime, " ".join(budget.notes)


def test_the_only_budget_applies_also_from_a_subfolder(project, monkeypatch):
    write(project, SETTINGS | {".git/HEAD": "", "src/a.c": ""})
    assert 1500 < size() <= 2000
    assert budgetlint.shape(LOG).text == LOG  # without the hook, Claude Code ignores the limit
    monkeypatch.chdir(project / "src")
    assert chosen() == ("claude-code", "")
    assert 1500 < size() <= 2000


def test_the_result_fits_all_of_several_budgets_unless_there_is_an_agent(project):
    write(project, SETTINGS | OFFLOAD)
    assert size() <= 700
    write(project, {"opencode.json": '{"tool_output": {"max_lines": 20}}'})
    assert budgetlint.shape(LOG, fit=True).text.count("\n") < 20
    assert "(`claude-code`, `omnicore` and `opencode`)" in chosen()[1]
    report = json.loads(run("budget", "preview", "--fit", "--json", input=LOG).stdout)
    assert report["exceeded"]["tool_offload.threshold_bytes"]["value"] == 700
    write(project, {"a.md": budgeted("head_lines: 5")})
    assert "the agent `a` applies" in chosen()[1]


@pytest.mark.parametrize("text", ["{}", "{", '{"theme": "dark"}'])
def test_settings_that_limit_nothing_are_no_budget(project, home, text):
    write(project, {".claude/settings.json": text})
    write(home, SETTINGS)
    assert chosen()[0] == "combined"


def test_a_field_tells_its_runtime(project):
    write(project, SETTINGS)
    assert 700 < size(values={"bash.maxBytes": 1000}) <= 1000
    assert size(values={"max_output_bytes": 500}) <= 500
    with pytest.raises(budgetlint.BudgetError, match="unknown field"):
        size(values={"nonsense": 1})


def test_max_bytes_replaces_the_budgets_limits(project):
    write(project, {"a.md": budgeted("max_output_lines: 10", "head_lines: 1")})
    assert 3900 < size(agent="a.md", max_bytes=4000) <= 4000


@pytest.mark.parametrize("max_bytes", [0, -1, "8KB", True])
def test_max_bytes_must_be_a_size(max_bytes):
    with pytest.raises(budgetlint.BudgetError, match="whole number"):
        size(max_bytes=max_bytes)


@pytest.mark.parametrize("threshold", [1, 50, 200, 2000])
@pytest.mark.parametrize("text", [LOG, "a " * 900, "x" * 9000])
def test_omnicore_would_not_offload_our_result(text, threshold):
    options = {"runtime": "omnicore", "values": {"tool_offload.threshold_bytes": threshold}}
    cut = budgetlint.shape(text, fit=True, **options)
    assert cut.strategy
    assert budgetlint.shape(cut.data, **options).strategy is None


def test_bytes_that_are_not_utf8_count_as_the_runtime_will_decode_them(project):
    write(project, SETTINGS)
    assert len(budgetlint.shape(b"caf\xe9\xe9\xe9\n" * 250, fit=True).text.encode()) <= 2000
