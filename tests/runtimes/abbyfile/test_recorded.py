"""Results recorded from Abbyfile's own functions."""

import budgetlint
from budgetlint.core.budget import Selection
from budgetlint.runtimes.abbyfile.budget import result_size_hint
from budgetlint.runtimes.registry import open_budget
from tests.support import each_case, write


def values(settings, block):
    return {
        name.removeprefix(f"{block}."): setting.value
        for name, setting in settings.items()
        if name.startswith(f"{block}.") and name.count(".") == 1 and "inline_large" not in name
    }


@each_case("abbyfile-parse", lambda case: not case["accepted"])
def test_a_refused_agent_has_an_error(case, project):
    write(project, {"a.md": case["agent"]})
    assert "error" in [found.severity for found in budgetlint.lint_paths(["a.md"], kind="agent")]
    assert open_budget(Selection(project, "a.md")).refusals


@each_case("abbyfile-parse", lambda case: case["accepted"])
def test_an_accepted_agent_resolves(case, project):
    write(project, {"a.md": case["agent"]})
    budget = open_budget(Selection(project, "a.md"))
    assert list(budget.refusals) == []
    assert values(budget.settings(), "context_budget") == case["budget"]
    agent = budget.state.agent
    assert [agent.memory, agent.tools, agent.prompt] == [
        case[k] for k in ("memory", "tools", "prompt")
    ]


@each_case("abbyfile-resolve")
def test_layers_resolve(case, project, home):
    write(project, {"a.md": case["agent"]})
    write(home, {".abbyfile/a/config.yaml": case["overrides"]})
    budget = open_budget(Selection(project))
    assert (not budget.dropped) == case["overrides_load"]
    assert values(budget.settings(), "context_budget") == case["base"]
    assert values(budget.settings(case["tool"]), "context_budget") == case["for_tool"]
    assert values(budget.settings(), "memory_limits") == case["memory_limits"]
    assert result_size_hint(budget, case["tool"]) == case["hint"]


@each_case("lint", lambda case: "abby_parses" in case)
def test_refusals_are_those_of_the_build(case, project):
    write(project, case["files"])
    assert (not open_budget(Selection(project, "agent.md")).refusals) == case["abby_parses"]
