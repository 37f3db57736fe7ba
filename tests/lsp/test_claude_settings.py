import json

import pytest

from budgetlint.core.config.schema import load_schema
from tests.support import run, write

SHARED, LOCAL = ".claude/settings.json", ".claude/settings.local.json"


def limits(entries):
    return '{\n  "model": "🚀",\n  "toolOutputLimits": {' + entries + "}\n}\n"


@pytest.mark.parametrize("name", [SHARED, LOCAL])
def test_underlines_and_fixes_a_key_and_offers_no_comment(editor, name):
    file = editor.open(name, limits('"bash": {"truncationMessage": "🚀", "max‸Byte": 900}'))
    [error] = [each for each in file.diagnostics if each.code == "unknown-key"]
    assert file.under(error.range) == '"maxByte"'
    actions = file.actions(["quickfix"])
    assert not [each for each in actions if "Suppress" in each.title]
    file.apply(actions[0])
    assert json.loads(file.text)["toolOutputLimits"]["bash"]["maxBytes"] == 900


def test_an_editors_own_settings_are_left_alone(editor):
    file = editor.open(".vscode/settings.json", '{\n  // why\n  "‸"\n}')
    assert (file.diagnostics, file.completions()) == ([], {})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"model": "x", "‸"}', set(load_schema("claude_settings").properties)),
        (limits('"Bash": {}, "read": {}, "g‸'), {"powershell", "grep", "glob"}),
        (limits('"Grep": {‸}'), {"maxResults", "truncationMessage"}),
        (limits('"mcp__db__query": {"preserveEnd":‸}'), {"true", "false"}),
        ('{"permissions": {"‸"}}', set()),
        ("‸", set()),
    ],
)
def test_offers_what_fits_the_place(editor, text, expected):
    labels = editor.open(SHARED, text).completions()
    assert {label for label in labels if not label.endswith(" block")} == expected


def test_a_block_is_valid_json(editor):
    file = editor.open(SHARED, '{"model": "x", "too‸"}')
    file.complete("toolOutputLimits block")
    assert json.loads(file.text)["toolOutputLimits"] == {"bash": {"maxBytes": 10240}}


def test_tells_of_all_three_layers(editor, project):
    write(editor.home, {SHARED: limits('"bash": {"maxBytes": 100}')})
    local = editor.open(LOCAL, limits('"BASH": {"maxBytes": 2048}'))
    file = editor.open(SHARED, limits('\n"Bash": {"max‸Bytes": 4000}'))
    assert "`2048` (2 KB, an estimated 911 tokens) from local" in file.hover()
    assert "from user, `~/.claude/settings.json:3`" in file.hover()
    assert file.hints() == {'"Bash": {"maxBytes": 4000': "→ 2048 (local)"}
    assert file.definitions() == [(local.uri, 3)]


def test_hover_on_a_tool_previews_its_limit(editor):
    file = editor.open(SHARED, limits('"ba‸sh": {"maxBytes": 2000}'))
    assert "... (output truncated, " in file.hover()
    file.change(limits('"ba‸sh": {}'))
    assert "<persisted-output>" in file.hover()
    assert list(editor.home.iterdir()) == []


def test_installing_the_hook_clears_its_warning(editor, project):
    write(project, {LOCAL: limits('"bash": {"maxBytes": 2000}')})
    file = editor.open(LOCAL)
    assert file.rules == ["hook-not-installed"]
    assert run("budget", "hook", "install").returncode == 0
    editor.wait_until(lambda: file.rules == [])


def test_hover_previews_a_cap_that_is_smaller_than_its_notice(editor):
    file = editor.open(SHARED, limits('"ba‸sh": {"maxBytes": 200}'))
    assert "... (output truncated, " in file.hover()


def test_hover_on_a_broken_line_tells_of_its_own_key(editor):
    file = editor.open(SHARED, limits('\n"bash": {\n"max‸Bytes": 5000,\n}\n'))
    assert file.hover().startswith("**`maxBytes`**")
    file.change(limits('\n"ba‸sh": {\n"maxBytes": 5000,\n}\n'))
    assert file.hover().endswith("This leaves out the lines that do not parse.")
