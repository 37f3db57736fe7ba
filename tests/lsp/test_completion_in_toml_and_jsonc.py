import pytest

CODEX, OPENCODE, CLAUDE = ".codex/config.toml", "opencode.jsonc", ".claude/settings.json"
LIMIT = "tool_output_token_limit"


@pytest.mark.parametrize(
    ("name", "marked", "label", "result"),
    [
        (CODEX, "tool_‸\n", LIMIT, f"{LIMIT} = 10000\n"),
        (CODEX, "tool_‸ = 5\n", LIMIT, f"{LIMIT} = 5\n"),
        (CODEX, "[mcp_servers.a]\nt‸", "tools", "[mcp_servers.a]\ntools = {}"),
        (CODEX, "[mcp‸]", "mcp_servers", "[mcp_servers]"),
        (
            OPENCODE,
            '{ // {\n"tool_output": {‸',
            "max_lines",
            '{ // {\n"tool_output": {"max_lines": 2000',
        ),
        (
            CLAUDE,
            '{\n"model": "x",\n"bash‸"\n"env": {}\n}',
            "bashOutputMaxChars",
            '{\n"model": "x",\n"bashOutputMaxChars": 30000,\n"env": {}\n}',
        ),
        (
            OPENCODE,
            '{\n"model": "x" // why\n‸\n}',
            "compaction",
            '{\n"model": "x", // why\n"compaction": {}\n}',
        ),
        (
            OPENCODE,
            '{"compaction": {"auto": ‸\n"prune": true}}',
            "false",
            '{"compaction": {"auto": false,\n"prune": true}}',
        ),
    ],
)
def test_a_completion_is_written_in_the_files_own_syntax(editor, name, marked, label, result):
    file = editor.open(name, marked)
    file.complete(label)
    assert file.text == result


def test_a_header_is_offered_only_tables(editor):
    assert LIMIT not in editor.open(CODEX, "[‸]").completions()


def test_a_missing_comma_is_named_and_added(editor):
    file = editor.open(CLAUDE, '{"bashOutputMaxChars": 5000\n‸"env": {}}')
    assert "a comma is missing" in file.diagnostics[0].message
    file.apply(file.actions()[0])
    assert file.text == '{"bashOutputMaxChars": 5000,\n"env": {}}'
