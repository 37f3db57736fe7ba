"""Hover, inlay hints and definitions, which all tell of the value in effect."""

import pytest_lsp
from lsprotocol import types

from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import Workspace
from budgetlint_lsp.analysis.analysed_file import analyse
from budgetlint_lsp.analysis.hover import hover
from tests.support import agent, run, write

CONFIG = ".abbyfile/a/config.yaml"
PER_TOOL = "context_budget:\n  head_lines: 30\n  per_tool:\n    run_command:\n      head_lines: 7\n"


def marked(text, before):
    return text.replace(before, "‸" + before, 1)


def test_hover_gives_meaning_default_and_size(editor):
    text = editor.open("a.md", agent("context_budget:\n  max_‸output_bytes: 65536\n")).hover()
    assert "Default: `262144` (256 KB, an estimated 116,509 tokens)" in text
    assert "**In effect:** `65536` (64 KB, an estimated 29,128 tokens) from frontmatter" in text


def test_hover_names_the_installed_override(editor):
    write(editor.home, {CONFIG: "\r\ncontext_budget:\r\n  head_lines: 9\r\n"})
    file = editor.open("a.md", agent(marked(PER_TOOL, "30")))
    assert "**In effect:** `9` from override, `~/.abbyfile/a/config.yaml:3`" in file.hover()
    assert "Hides `30` from frontmatter, this line" in file.hover()
    assert file.definitions() == [((editor.home / CONFIG).as_uri(), 3), (file.uri, 11)]


def test_hover_names_an_override_file_that_cannot_be_read(editor):
    (editor.home / CONFIG).mkdir(parents=True)
    text = editor.open("a.md", agent(marked(PER_TOOL, "head_lines"))).hover()
    assert "The value in effect is not known" in text
    assert "config.yaml: Not a regular file" in text


def test_hover_works_beside_a_broken_line(editor):
    file = editor.open("a.md", agent("description: a: b\n" + marked(PER_TOOL, "7")))
    assert "**In effect for `run_command`:** `7` from per_tool, this line" in file.hover()


def test_hover_gives_the_meaning_under_a_bracket_that_is_not_closed(editor):
    text = editor.open("a.md", agent(marked(PER_TOOL, "head_lines"), tools="[Read")).hover()
    assert text.startswith("**`head_lines`**: a whole number")
    assert text.endswith("Default: `100`")


def test_plain_text_keeps_users_stars(start_editor):
    file = start_editor(types.ClientCapabilities()).open(CONFIG, 'model: ‸"a**`b**"\n')
    assert "\nIn effect: `` a**`b** `` from override" in file.hover()


def test_hover_on_a_tool_previews_its_own_budget(editor):
    text = editor.open("a.md", agent(marked(PER_TOOL, "run_command"))).hover()
    assert "⋮ 5 more lines kept\nline 00007 " in text
    assert "elided — full output not returned …]" in text


def test_hover_on_a_strategy_previews_it_and_saves_nothing(editor):
    file = editor.open("a.md", agent("context_budget:\n  on_overflow: ‸spill\n"))
    assert "Full output saved to file://" in file.hover()
    assert list(editor.home.iterdir()) == []
    file.change(agent("context_budget:\n  on_overflow: ‸passthrough\n"))
    assert "reaches the model whole" in file.hover()


def test_hover_keeps_users_text_as_text(editor):
    file = editor.open(CONFIG, 'model: ‸"` ![x](y) \\e"\n')
    assert "`` ` ![x](y) \\x1b ``" in file.hover()


def test_no_hover_in_the_prompt(editor):
    assert editor.open("a.md", agent() + "head_‸lines: 5\n").hover() is None
    file = editor.open("b.md", "---\nname: b\nabbyfile: {}\n---\nGo.\n\n---\ntoo‸ls: Read\n")
    assert (file.hover(), file.completions()) == (None, {})


def test_hover_in_a_block_that_is_not_closed_yet(editor):
    assert "**`name`**" in editor.open("agents/a.md", "---\nna‸me: a").hover()


def test_hints_stand_only_where_the_written_value_is_not_in_effect(editor):
    write(editor.home, {CONFIG: "context_budget:\n  max_output_lines: 900\n"})
    block = """context_budget:
  max_output_lines: 500  # why
  max_output_bytes: 9000
  head_lines: 0
  tail_lines: 20
  per_tool:
    run_command:
      max_output_bytes: 0
      tail_lines: 5
"""
    assert editor.open("a.md", agent(block)).hints() == {
        "max_output_lines: 500": "→ 900 (override)",
        "head_lines: 0": "→ 100 (default)",
        "max_output_bytes: 0": "→ 9000 (inherited from frontmatter)",
    }


def test_config_set_refreshes_the_hints(start_editor, project):
    write(project, {"a.md": agent(PER_TOOL)})
    editor = start_editor(pytest_lsp.client_capabilities("neovim@v0.11.0"))
    file = editor.open("a.md")
    assert file.hints() == {}
    assert run("budget", "config", "set", "head_lines", "12", "-a", "a.md").returncode == 0
    editor.wait_until(lambda: editor.refreshes)
    assert file.hints() == {"head_lines: 30": "→ 12 (override)"}


def test_a_tool_leads_to_its_declaration(editor):
    block = "custom_tools:\n  - name: lint\n    command: ruff\n" + PER_TOOL + "    lint: {}\n"
    file = editor.open("a.md", agent(marked(block, "run_command")))
    assert file.definitions() == [(file.uri, 6)]
    file.change(agent(marked(block, "lint: {}")))
    assert file.definitions() == [(file.uri, 8)]


def test_a_manifests_path_leads_to_the_agent(editor, project):
    write(project, {"my agents/a.md": agent()})
    file = editor.open("Abbyfile", "agents:\n  a:\n    path: ./my ‸agents/a.md\n")
    assert file.definitions() == [((project / "my agents/a.md").as_uri(), 1)]
    file.change("agents:\n  a:\n    path: ‸absent.md\n")
    assert file.definitions() == []


def test_symbols_outline_both_blocks(editor):
    def outline(symbols):
        return {each.name: outline(each.children) or each.detail for each in symbols}

    block = PER_TOOL + "return_contract:\n  fields:\n    - name: verdict\n"
    assert outline(editor.open("a.md", agent(block)).symbols()) == {
        "name": "a",
        "tools": "Read, Bash",
        "context_budget": {"head_lines": "30", "per_tool": {"run_command": {"head_lines": "7"}}},
        "return_contract": {"fields": {"verdict": {"name": "verdict"}}},
    }


def test_an_override_of_a_key_that_is_not_written_shows_on_its_block(editor):
    write(editor.home, {CONFIG: "tool_timeout: 9s\ncontext_budget:\n  head_lines: 7\n"})
    file = editor.open("a.md", agent("context_‸budget:\n  tail_lines: 5\n"))
    assert file.hints() == {
        "name: a": "tool_timeout → 9s (override)",
        "context_budget:": "head_lines → 7 (override)",
    }
    assert "**In effect for `head_lines`:** `7` from override, `~/.abbyfile/a" in file.hover()
    file.change(agent("context_budget:\n  per_tool:\n    run_command: {head_lines: 5}\n"))
    assert file.hints()["context_budget:"] == "head_lines → 7 (override)"


def test_hover_needs_no_home(project, monkeypatch):
    monkeypatch.setattr("os.path.expanduser", str)
    monkeypatch.setattr("pathlib.Path.home", None)
    write(project, {".claude/settings.local.json": '{"bashOutputMaxChars": 5000}'})
    source = Source(project / ".claude/settings.json", '{"bashOutputMaxChars": 9000}')
    assert "settings.local.json:1" in hover(analyse(source, Workspace()), 3)[1]


def test_a_key_that_carries_the_hint_of_an_override_leads_to_it(editor):
    config = editor.home / ".abbyfile/a/config.yaml"
    write(editor.home, {config: "context_budget:\n  head_lines: 7\n"})
    file = editor.open("a.md", agent("context_‸budget:\n  tail_lines: 5\n"))
    assert file.definitions() == [(config.as_uri(), 2)]
