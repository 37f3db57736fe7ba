import json
import os
import subprocess

import pytest

from tests.support import agent, commit, git, run, write

BAD = agent("context_budget:\n  head_lines: -1\n", tools="Read")


def reported(*arguments):
    return [
        found["path"] for found in json.loads(run("budgetlint", "--format=json", *arguments).stdout)
    ]


def test_a_walk_honours_gitignore_at_every_level(project):
    run("git", "init", "-q")
    names = ["a.md", "out/a.md", "sub/keep.md", "sub/skip.md", "sub/x.gen.md", "node_modules/a.md"]
    write(project, dict.fromkeys([*names, ".claude/agents/a.md", "env/a.md"], BAD))
    ignores = {
        ".gitignore": "\ufeffout/\r\n*.gen.md\r\nkeep.md\r\n!\r\n",
        "sub/.gitignore": "/skip.md\n!keep.md",
    }
    write(project, ignores | {"env/pyvenv.cfg": ""})
    assert reported() == [".claude/agents/a.md", "a.md", "sub/keep.md"]
    assert reported("sub") == ["sub/keep.md"]
    assert reported("out/a.md") == ["out/a.md"]


def test_a_loose_config_counts_only_when_named(project):
    write(project, {"prod.yaml": "context_budget:\n  head_lines: -1\n", "ci.yaml": "on: push\n"})
    assert reported() == []
    assert reported("prod.yaml", "ci.yaml") == ["prod.yaml"]


def test_kind_forces_a_named_file(project):
    write(project, {"notes.txt": "hello\n"})
    assert reported("notes.txt") == []
    assert reported("--kind", "agent", "notes.txt") == ["notes.txt"]


def test_prose_between_rules_is_not_a_second_block(project):
    write(project, {"SKILL.md": "---\nname: s\n---\n\n---\n\nSome text.\n\n---\n"})
    assert run("budgetlint").stdout == "Checked 0 files: found no budget to check.\n"


def test_many_files_are_all_checked_in_order(project):
    names = [f"agents/{number:03}.md" for number in range(800)]
    write(project, {name: BAD if name.endswith("7.md") else agent(tools="Read") for name in names})
    assert reported() == [name for name in names if name.endswith("7.md")]


def test_a_person_at_a_terminal_learns_how_to_start(project):
    reader, terminal = os.openpty()
    subprocess.run(["budgetlint"], stderr=terminal, check=True)
    os.close(terminal)
    assert b"`budget init`" in os.read(reader, 1000)
    os.close(reader)
    assert run("budgetlint").stderr == ""


def test_a_foreign_tool_offload_key_is_passed_over(project):
    files = {"a.yaml": "tool_offload: gpu", "b.json": '{"tool_offload": {"device": "gpu"}}'}
    write(project, files | {"ours.yaml": "tool_offload: {threshold_tokens: -1}"})
    assert reported() == reported(*files, "ours.yaml") == ["ours.yaml"]


def test_a_file_forced_to_be_omnicores_must_hold_a_config(project):
    files = {"a.py": 'config = {"tool_offload": {}}', "b.json": '{"printer": 1}'}
    write(project, files | {"ours.json": '{"max_steps": 5}'})
    assert reported("--kind=omnicore", *files, "ours.json") == list(files)


def test_a_file_that_several_runtimes_read_counts_for_each(project):
    write(project, {"AGENTS.md": "Hello", "opencode.json": "{}", ".codex/config.toml": ""})
    for flags in ([], ["--kind=instructions"]):
        summary = run("budgetlint", *flags, "AGENTS.md").stdout
        assert summary == "Checked 1 file (1 Codex, 1 OpenCode): no problems.\n"


def test_kind_applies_to_the_files_of_a_folder_that_look_like_it(project):
    files = {"catalog/a.md": "---\nname: a\ndescription: d\nallowed-tools: Read\n---\n"}
    write(project, files | {"catalog/README.md": "# Agents\n", "catalog/other.md": BAD})
    assert reported("catalog") == ["catalog/other.md"]
    assert reported("--kind=claude-agent", "catalog") == ["catalog/a.md", "catalog/other.md"]


def test_a_file_may_be_named_like_a_flag(project):
    write(project, {"-x.md": BAD, "-h.md": BAD})
    assert reported("--quiet", "-x.md", "-h.md") == ["-h.md", "-x.md"]


@pytest.mark.parametrize(
    "files",
    [
        {"tree/.git/info/exclude": "RULES"},
        {"~/.config/git/ignore": "RULES"},
        {
            "~/.gitconfig": '[Core]\r\n\texcludesFile = "~/my rules" # mine\r\n',
            "~/my rules": "RULES",
        },
        {"~/.config/git/ignore": "*", "~/.gitconfig": "[core] excludesfile=~/r", "~/r": "RULES"},
    ],
    ids=["repository", "user", "configured", "replaced"],
)
def test_a_walk_leaves_out_what_git_leaves_out(project, home, files):
    tree = project / "tree"
    commit(tree, dict.fromkeys(["tracked.mine.md", "mine/tracked.md"], BAD))
    git(tree, "worktree", "add", "--quiet", "../linked")
    for name, text in files.items():
        write(project, {name.replace("~", str(home)): text.replace("RULES", "*.mine.md\nmine/\n")})
    names = ["a.md", "a.mine.md", "mine/a.md", "sub/a.md", "sub/b.mine.md", "sub/kept.mine.md"]
    for folder in (tree, project / "linked"):
        write(folder, dict.fromkeys(names, BAD) | {"sub/.gitignore": "!kept.mine.md"})
        listed = git(folder, "ls-files", "--cached", "--others", "--exclude-standard", "*.md")
        expected = sorted(f"{folder.name}/{name}" for name in listed.split())
        assert len(expected) == 5
        assert reported(folder) == expected
        assert reported(folder / "sub") == [name for name in expected if "/sub/" in name]


def test_settings_are_checked_through_a_link_to_their_folder(project):
    write(project, {"shared/config.toml": "tool_output_token_limit = 900\n"})
    (project / ".codex").symlink_to("shared")
    assert "Checked 1 file (1 Codex): no problems" in run("budgetlint").stdout
    write(project, {"shared/config.toml": "tool_output_token_limt = 900\n"})
    assert ".codex/config.toml:1:1: error[unknown-key]" in run("budgetlint").stdout
