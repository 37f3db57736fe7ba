"""Settings files that hold other keys, and secrets, beside ours."""

import json
import re

import pytest

from tests.support import write

CLAUDE, CODEX = ".claude/settings.json", ".codex/config.toml"
SECRET = "sk-live-0123456789"
WITH_SECRETS = [
    (CLAUDE, '{"env": {"A": "$", "MAX_MCP_OUTPUT_TOKEN": "5"}, "apiKeyHelper": "$"}'),
    (CLAUDE, '{"env": "$"}'),
    (CLAUDE, '{"env": {"A": $}}'),
    (CODEX, '[mcp_servers.a]\ncommand = "x"\nargs = ["$"]\nenv = {A = "$"}\ntools = "$"\n'),
    (CODEX, 'mcp_servers = "$"\n'),
    (CODEX, "[mcp_servers.a.env]\nA = $\n"),
    ("opencode.jsonc", '{"provider": {"p": {"options": {"apiKey": "$"}}, "q": "$"}} // $\n'),
    (".gemini/settings.json", '{"mcpServers": {"a": {"env": {"A": "$"}}}, "tools": "$"}'),
    (".claude/agents/a.md", "---\nname: a\nmcpServers:\n  - a: {env: {A: $}, args: [$]}\n---\n"),
]


def outline(symbols):
    return {each.name: outline(each.children) or each.detail for each in symbols}


@pytest.mark.parametrize(("name", "text"), WITH_SECRETS)
def test_no_answer_shows_a_secret(editor, name, text):
    file = editor.open(name, text.replace("$", SECRET))
    answers = [file.diagnostics, file.symbols(), file.hints()]
    for offset in range(0, len(file.text), 4):
        file.cursor = file.positions.position(offset)
        answers += [file.hover(), file.completions()]
    assert SECRET[3:] not in str([*answers, [each.title for each in file.actions()]])


def test_a_refused_preview_shows_no_secret(editor):
    file = editor.open(CODEX, f'mcp_servers = "{SECRET}"\n')
    write(editor.home, {CODEX: file.text})
    with pytest.raises(Exception, match="would refuse") as refusal:
        editor.command("tools", file.uri)
    assert SECRET not in str(refusal.value)


def test_the_outline_has_only_our_keys(editor):
    text = '{"a": 1, "env": {"A": "b", "DISABLE_COMPACT": "1"}, "modelSettings": {"m": {"a": 1}}}'
    assert outline(editor.open(CLAUDE, text).symbols()) == {"env": {"DISABLE_COMPACT": "1"}}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (CLAUDE, '{"mod‸el": "x"}'),
        (CLAUDE, '{"e‸nv": {"A": "b"}}'),
        (CLAUDE, '{"env": {"DEB‸UG": "b", "DISABLE_COMPACT": "1"}}'),
        (CODEX, '[mcp_servers.mo‸del]\ncommand = "x"\n'),
        (".gemini/settings.json", '{"to‸ols": {"sandbox": true}}'),
        ("opencode.json", '{"prov‸ider": {"p": {"name": "x"}}}'),
        (".claude/agents/a.md", "---\nname: a\ndescription: d\nmo‸del: sonnet\n---\n"),
        (".opencode/agents/a.md", "---\ndescription: d\nno‸te: a/b\n---\n"),
        ("agents/a.md", "---\nna‸me: a\ndescription: d\n---\n"),
    ],
)
def test_no_hover_on_what_is_not_ours(editor, name, text):
    assert editor.open(name, text).hover() is None


def test_a_variable_is_completed_as_text(editor):
    file = editor.open(CLAUDE, '{"env": {"A": "b", "MAX_MCP‸"}}')
    file.complete("MAX_MCP_OUTPUT_TOKENS")
    file.change(re.sub(r'"\d+"', '"‸"', file.text))
    file.complete("12000")
    assert json.loads(file.text)["env"] == {"A": "b", "MAX_MCP_OUTPUT_TOKENS": "12000"}
    assert (file.diagnostics, file.hints()) == ([], {})


def test_a_variable_is_explained_as_what_it_holds(editor):
    file = editor.open(CLAUDE, '{"env": {"BASH_MAX‸_OUTPUT_LENGTH": "900000"}}')
    assert "a whole number, in quotes" in file.hover()
    assert "`150000` from project, this line (clamped from 900000)" in file.hover()
    assert list(file.hints().values()) == ["→ 150000 (clamped from 900000)"]


def test_says_why_a_file_is_ignored(editor, project):
    write(project, {".git/HEAD": ""})
    file = editor.open(CODEX, "tool_output_‸token_limit = 4000\n")
    assert "The runtime ignores this file" in file.hover() and "trust" in file.hover()
    assert list(file.hints().values()) == ["→ 10000 (this file is ignored)"]


def test_a_block_shows_what_another_layer_adds_to_it(editor, project):
    write(project, {".claude/settings.local.json": '{"env": {"MAX_THINKING_TOKENS": "2000"}}'})
    file = editor.open(CLAUDE, '{\n"env": {\n"DISABLE_COMPACT": "1"}}')
    assert file.hints() == {'"env": {': "MAX_THINKING_TOKENS → 2000 (local)"}
