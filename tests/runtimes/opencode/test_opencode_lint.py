import json

import pytest

import budgetlint
from tests.support import run, write

pytestmark = pytest.mark.usefixtures("project")

REFUSES, IGNORES = "OpenCode refuses to start", "OpenCode ignores it"
SECRET = "sk-0123456789"


def lint(settings):
    text = settings if isinstance(settings, str) else json.dumps(settings)
    return budgetlint.lint_text(text, "opencode.json")


def model(provider="local", **limit):
    return {"provider": {provider: {"models": {"m-4.1": {"limit": limit}}}}}


@pytest.mark.parametrize(
    ("settings", "rule", "words"),
    [
        ({"tool_output": {"max_lines": 0}}, "invalid-value", "cannot be turned off"),
        ({"tool_output": {"max_bytes": 2**53}}, "invalid-value", REFUSES),
        ({"tool_output": {"max_bytes": None}}, "invalid-type", REFUSES),
        ({"compaction": {"auto": "false"}}, "invalid-type", REFUSES),
        ({"compaction": {"buffer": -1}}, "invalid-value", IGNORES),
        ({"compaction": {"threshold": 0.8}}, "unknown-key", IGNORES),
        ({"compaction": {"reserved": 1, "buffer": 2}}, "no-effect", "`compaction.reserved` is set"),
        ({"compaction": {"tail_turns": 0, "keep": {"tokens": 9}}}, "no-effect", "no recent turn"),
        ({"experimental": {"compaction": {"auto": False}}}, "misplaced-key", IGNORES),
        ({"steps": 5}, "misplaced-key", IGNORES),
        ({"agent": {"steps": 5}}, "misplaced-key", REFUSES),
        ({"agent": {"a": {"max_steps": 5}}}, "unknown-key", "sends it to the provider"),
        ({"agent": {"a": {}}, "agents": {"a": {"steps": 5}}}, "no-effect", "ignores `agents.a`"),
        ({"agents": {"a": {"steps": 5, "model": "opus"}}}, "no-effect", "ignores `agents.a`"),
        (model(context=9000), "missing-key", REFUSES),
        (model(context=9000, output=9000), "endless-compaction", "lower `output`"),
        (model(context=90000, output=0), "clamped-value", "asks for 32,000"),
        (
            model(context=90000, input=5000, output=1000) | {"compaction": {"reserved": 5000}},
            "endless-compaction",
            "lower `compaction.reserved`",
        ),
        (
            model(context=90000, output=1000) | {"compaction": {"reserved": 5000}},
            "no-effect",
            "`local/m-4.1`",
        ),
        ("// nothing yet\n", "syntax-error", REFUSES),
        ('{"tool_output": {"max_lines": 1, "max_lines": 2}}', "duplicate-key", "only the last"),
    ],
)
def test_each_fault_says_what_opencode_does(settings, rule, words):
    [finding] = lint(settings)
    assert finding.rule == rule
    assert words in finding.message


def test_a_misspelt_former_name_is_corrected_to_the_present_one():
    [finding] = lint({"agent": {"a": {"max_steps": 5}}})
    assert finding.remedy == "Write `steps`"


@pytest.mark.parametrize(
    "settings",
    [
        "",
        '\ufeff{ // why\r\n "tool_output": {"max_lines": 1.0e3, "max_bytes": {env:N},},\r\n}\r\n',
        '{"agent": {"a": {"prompt": "{file:./absent.md}", "maxSteps": 3}, "compaction": {}}}',
        {"theme": 1, "model": "a/b", "mcp": {"x": {"environment": {"max_lines": "1"}}}},
        {"experimental": {"compaction": {"autocontinue": True}}},
        {"compaction": {"reserved": 10000}},
        model(context=0, output=1000),
        model(context=9000, output=9000) | {"compaction": {"auto": False}},
        model("openai", context=90000, output=1000) | {"compaction": {"reserved": 5000}},
        model(context=90000, output=1000) | {"compaction": {"reserved": 1}, "model": "other/m"},
    ],
)
def test_sound_files_and_the_keys_of_others_get_silence(settings):
    assert lint(settings) == []


@pytest.mark.parametrize(
    ("frontmatter", "expected"),
    [
        ("description: Use when: stuck\r\nsteps: 5\r\n", []),
        ("description: Use when: stuck\nsteps: 0\n", [("invalid-value", 3)]),
        ("steps: '5'\n", [("invalid-type", 2)]),
        ("max_steps: 5\n", [("unknown-key", 2)]),
        ("steps: 5\ntools: [\n", [("syntax-error", 2)]),
    ],
)
def test_an_agent_in_markdown(frontmatter, expected):
    found = budgetlint.lint_text(f"---\n{frontmatter}---\nWork.\n", ".opencode/agents/a.md")
    assert [(each.rule, each.line) for each in found] == expected


def test_a_models_true_size_is_only_remarked_on():
    [finding] = lint(model(context=200000, output=64000))
    assert (finding.rule, finding.severity) == ("clamped-value", "info")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"toolOutput": {"maxLines": 5}}', '{"tool_output": {"max_lines": 5}}'),
        ('{"tool_output": {"max_bytes": "16KB"}}', '{"tool_output": {"max_bytes": 16384}}'),
        ('{"subagent_depth": "{env:DEPTH}"}', '{"subagent_depth": {env:DEPTH}}'),
        ('{"max_lines": 5}', '{"tool_output": {"max_lines": 5}}'),
    ],
)
def test_fixes(before, after):
    assert "".join(
        budgetlint.fix_text(before, "opencode.jsonc", unsafe_fixes=True).split()
    ) == "".join(after.split())


@pytest.mark.parametrize(
    "text",
    [
        f'{{"provider": {{"p": {{"options": {{"apiKey": "{SECRET}"}}}}}}, "subagent_depth": -1}}',
        f'{{"provider": {{"p": {{"options": {{"apiKey": "{SECRET}" "b": 1}}}}}}}}',
        f'{{"provider": {{"apiKey": "{SECRET}"}}}}',
        f'{{"tool_output": {{"max_lines": "{{env:KEY}}"}}}} // {SECRET}',
        '{"tool_output": {"max_lines": "{file:key}"}}',
        '{"tool_output": {"max_lines": {env:KEY}}, "max_bytes": "{env:KEY}"}',
        '{"agent": {"{env:KEY}": {"steps": 3, "{file:key}": {"max_lines": 1}}}}',
    ],
)
def test_no_secret_is_printed(project, monkeypatch, text):
    monkeypatch.setenv("KEY", SECRET)
    write(project, {"opencode.json": text, "key": SECRET})
    for command in (["budgetlint"], ["budget", "config", "get", "--runtime", "opencode"]):
        result = run(*command)
        assert "opencode.json:1" in result.stdout + result.stderr
        assert SECRET not in result.stdout + result.stderr
