import json

import pytest
from lsprotocol import types

from tests.support import run, write

LONG = "# Ru‸les\n" + "Keep it short.\n" * 100


def test_the_cut_follows_the_limit_in_another_file(editor, project):
    write(project, {".git/HEAD": ""})
    file = editor.open("AGENTS.md", LONG)
    assert file.diagnostics == []
    write(project, {".codex/config.toml": "project_doc_max_bytes = 1000\n"})
    editor.wait_until(lambda: file.rules == ["text-cut"])
    write(project, {".codex/config.toml": "project_doc_max_bytes = 9000\n"})
    editor.wait_until(lambda: file.rules == [])


def loaded_tokens(name, *arguments):
    loaded = json.loads(run("budget", "handshake", "--json", *arguments).stdout)["loaded"]
    return sum(text["estimated_tokens"] for text in loaded if text["path"] == name)


def test_the_cost_and_its_share_of_the_ceiling_follow_the_typing(editor, project):
    write(project, {".git/HEAD": "", "budgetlint.toml": "[policy]\nmax-startup-tokens = 2000\n"})
    write(project, {"CLAUDE.md": "Short.\n"})
    file = editor.open("CLAUDE.md")
    assert "under 1% of the ceiling of 2,000" in file.lenses()[0]
    file.change(LONG)
    lenses = file.lenses()
    write(project, {"CLAUDE.md": file.text})
    tokens = loaded_tokens("CLAUDE.md")
    share = f"{tokens / 2000:.0%} of the ceiling of 2,000"
    assert lenses == [f"About {tokens:,} tokens in every request of Claude Code, {share}"]
    assert lenses[0] in file.hover()
    file.change("# Rules\nKeep‸ it short.\n")
    assert file.hover() is None


NAMED = "---\nname: a\ndescription: Reviews a change\n---\nRead it all, and then say what breaks.\n"


@pytest.mark.parametrize(
    ("name", "whose"),
    [
        ("AGENTS.md", ["of Codex", "of OpenCode"]),
        ("docs/imported.md", ["of Claude Code"]),
        ("api/CLAUDE.md", ["of Claude Code, started here"]),
        (".claude/skills/a/SKILL.md", ["of Claude Code"]),
        (".claude/agents/a.md", ["of Claude Code", "of this agent"]),
        ("README.md", []),
    ],
)
def test_each_start_that_holds_the_file_is_named(editor, project, name, whose):
    write(project, {".git/HEAD": "", "CLAUDE.md": "@docs/imported.md\n", name: NAMED})
    if name == "AGENTS.md":
        write(project, {"opencode.json": "{}", ".codex/config.toml": ""})
    assert [each.partition("every request ")[2] for each in editor.open(name).lenses()] == whose


def test_an_editor_without_code_lenses_gets_a_hint(start_editor, project):
    write(project, {".git/HEAD": "", "CLAUDE.md": "# Rules\n"})
    hints = start_editor(types.ClientCapabilities()).open("CLAUDE.md").hints()
    assert "in every request of Claude Code" in hints["# Rules"]


@pytest.mark.parametrize(
    "keys",
    [
        "description: {kept}{lost}",
        'description: "{kept}{lost}"',
        "description: >-\n  {kept}\n  {lost}",
    ],
)
def test_a_skills_description_is_marked_from_where_it_is_cut(editor, project, keys):
    kept = ("word " * 400)[: 1534 if ">" in keys else 1535]
    text = f"---\n{keys.format(kept=kept, lost='LOST, all of it')}\n---\n"
    write(project, {".git/HEAD": "", ".claude/skills/a/SKILL.md": text})
    file = editor.open(".claude/skills/a/SKILL.md")
    (cut,) = file.diagnostics
    assert (cut.code, file.under(cut.range).rstrip('"\n')) == ("text-cut", "LOST, all of it")
