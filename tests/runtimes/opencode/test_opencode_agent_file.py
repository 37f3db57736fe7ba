import json

import pytest

import budgetlint
from tests.support import each_case, run, write

FILE = ".opencode/agents/a.md"
LIMIT = {"limit": {"context": 100_000, "output": 8000}}


def found_in(project, files):
    write(project, files)
    return budgetlint.lint_paths(".")


@each_case("opencode-agents")
def test_a_refusal_is_reported_where_the_real_program_refuses(project, case):
    found = found_in(project, {FILE: case["text"]})
    assert ["refuses to start" in each.message for each in found] == (
        [] if case["starts"] else [True]
    )


def test_another_runtimes_turn_limit_is_reported_with_its_key_here(project):
    [found] = found_in(project, {FILE: "---\nmaxTurns: 12\n---\n"})
    assert (found.rule, found.fix["edits"][0]["text"]) == ("unknown-key", "steps")


def test_each_fault_of_an_agent_in_the_settings_is_reported_once(project):
    agent = {"steps": 0, "tools": ["read"], "prompt": "Work"}
    found = found_in(project, {"opencode.json": json.dumps({"agent": {"a": agent}})})
    assert [each.rule for each in found] == ["invalid-value", "invalid-type"]


@pytest.mark.parametrize(
    ("provider", "entry", "others", "expected"),
    [
        ("own", {}, {}, ["warning"]),
        ("own", {}, {"model": "own/m"}, ["warning"]),
        ("own", {}, {"model": "own/other"}, ["info"]),
        ("own", {}, {"compaction": {"auto": False}}, []),
        ("own", LIMIT, {}, []),
        ("anthropic", {}, {}, []),
    ],
)
def test_a_model_that_never_compacts(project, provider, entry, others, expected):
    settings = others | {"provider": {provider: {"models": {"m": entry}}}}
    found = found_in(project, {"opencode.json": json.dumps(settings)})
    assert [each.severity for each in found if each.rule == "never-compacts"] == expected


def test_a_limit_in_another_layer_counts(project):
    files = {
        name: json.dumps({"provider": {"own": {"models": {"m": entry}}}})
        for name, entry in (("opencode.json", {}), (".opencode/opencode.json", LIMIT))
    }
    assert found_in(project, files) == []


@pytest.mark.parametrize(
    "text", ["\n---\nsteps: 5\n---\n", "---\nsteps: 5\nWork.", "---\rsteps: 5\r---\r"]
)
def test_frontmatter_without_its_two_lines_is_reported(project, text):
    assert [each.rule for each in found_in(project, {FILE: text})] == ["syntax-error"]


def test_a_baseline_of_the_first_version_hides_only_what_its_release_could_not_report(project):
    baseline = {"b.json": '{"budgetlint-baseline": 1, "findings": []}'}
    write(project, baseline | {FILE: "---\nsteps: 0\ncolor: blue\n---\n"})
    write(project, {".gemini/agents/a.md": "---\nname: a\n---\n"})
    found = json.loads(run("budgetlint", "--baseline=b.json", "--format=json").stdout)
    assert [(each["path"], each["line"]) for each in found] == [(FILE, 2)]
