import json

import pytest

import budgetlint
from budgetlint.enforce.hooks import install
from tests.runtimes.claude_code.events import REQUESTED, set_limits
from tests.support import run, write

pytestmark = pytest.mark.usefixtures("project")

CAPPED = {"bash": {"maxBytes": 100}}


def found():
    return [finding.rule for finding in budgetlint.lint_paths(".")]


def test_the_requested_block_has_no_error(project):
    set_limits(project, REQUESTED)
    result = run("budgetlint", "--format", "json")
    assert result.returncode == 0
    assert [(f["rule"], f["line"], f["column"]) for f in json.loads(result.stdout)] == [
        ("hook-not-installed", 2, 3)
    ]


@pytest.mark.parametrize(
    ("limits", "others", "rules"),
    [
        ({"BASH": {"maxBytes": 29_999}, "mcp__my-db__Query": {"maxBytes": 1}}, {}, []),
        ({"read": {"maxBytes": 10**6}, "Grep": {"maxResults": 1000}}, {}, []),
        ({"bash": {"maxBytes": 30_000}}, {}, ["moot-limit"]),
        ({"bash": {"maxBytes": 30_000}}, {"bashOutputMaxChars": 50_000}, []),
        ({"bash": {"maxBytes": 4_000}}, {"bashOutputMaxChars": 1}, ["moot-limit", "clamped-value"]),
        ({"mcp__a__b": {"maxBytes": 60_000}}, {}, ["moot-limit"]),
        ({"bash": {"truncationMessage": "{total} of { these }"}}, {}, ["unknown-placeholder"]),
        ({"bash": {"contextLines": 3}}, {}, ["no-effect"]),
        ({"bash": {"contextLines": 3, "preserveEnd": True}}, {}, []),
        ({"Bash": {"maxBytes": "10KB"}}, {}, ["invalid-type"]),
        ({"Bash": {"maxBytes": -1}}, {}, ["invalid-value"]),
        ({"bash": {"max_bytes": 1}}, {}, ["unknown-key"]),
        ({"edit": {"maxBytes": 1}}, {}, ["unknown-key"]),
        ({"mcp__db__": {"maxBytes": 1}}, {}, ["unknown-key"]),
        ({"grep": {"maxBytes": 1}}, {}, ["misplaced-key"]),
        ({"bash": {}, "Bash": {}}, {}, ["duplicate-key"]),
        ({"mcp__a__b": {}, "MCP__a__b": {}}, {}, ["duplicate-key"]),
        (CAPPED, {"disableAllHooks": True}, ["hook-not-installed"]),
    ],
)
def test_findings(project, limits, others, rules):
    set_limits(project, limits, **others)
    install(".", "project")
    assert found() == rules


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("", []),
        ('{"model": "a", "model": "b", "bash": 1, "hooks": 5}', []),
        ('{"model": "a",}', ["syntax-error"]),
        ('{"toolOutputLimits": {},}', ["syntax-error"]),
        ('{"toolOutputLimits": {}, "toolOutputLimits": {}}', ["duplicate-key"]),
        ('{"toolOutputLimit": {}}', ["unknown-key"]),
    ],
)
def test_only_the_keys_about_limits_are_judged(project, text, rules):
    write(project, {".claude/settings.json": text, ".vscode/settings.json": text})
    assert found() == rules


def test_the_users_hook_counts_for_personal_settings_alone(project):
    install(".", "user")
    set_limits(project, CAPPED, "settings.local.json")
    assert found() == []
    set_limits(project, CAPPED)
    assert found() == ["hook-not-installed"]
    install(".", "local")
    assert found() == []
