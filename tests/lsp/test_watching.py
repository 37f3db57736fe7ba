"""Answers follow every file that they depend on."""

import os

import pytest

from budgetlint_lsp.watching import WatchedWorkspace, stamp
from tests.support import agent, run, write

MISSPELT = agent("context_budget:\n  head_line: 50\n")
CONFIG = ".abbyfile/a/config.yaml"


def override(lines):
    return f"context_budget:\n  head_lines: {lines}\n"


@pytest.mark.parametrize("saved", [override(9), "\ufeff" + override(9).replace("\n", "\r\n")])
def test_the_disk_wins_over_an_open_file_that_was_not_edited(editor, saved):
    write(editor.home, {CONFIG: saved})
    editor.open(editor.home / CONFIG, override(9))
    file = editor.open("a.md", agent(override(30)))
    write(editor.home, {CONFIG: override(7)})
    assert file.hints() == {"head_lines: 30": "→ 7 (override)"}
    (editor.home / CONFIG).unlink()
    assert file.hints() == {}


def test_an_edit_wins_over_the_disk_until_it_is_saved(editor):
    write(editor.home, {CONFIG: override(9)})
    config, file = editor.open(editor.home / CONFIG), editor.open("a.md", agent(override(30)))
    config.change(override(8))
    write(editor.home, {CONFIG: override(7)})
    assert file.hints() == {"head_lines: 30": "→ 8 (override)"}
    write(editor.home, {CONFIG: config.text})
    config.tell_saved()
    write(editor.home, {CONFIG: override(6)})
    assert file.hints() == {"head_lines: 30": "→ 6 (override)"}


def test_follows_the_options_that_are_extended(editor, project):
    write(project, {"budgetlint.toml": 'extend = "base.toml"\n', "base.toml": ""})
    file = editor.open("a.md", MISSPELT)
    assert file.rules == ["unknown-key"]
    write(project, {"base.toml": 'ignore = ["unknown-key"]\n'})
    editor.wait_until(lambda: file.rules == [])


def test_honours_and_follows_the_baseline(editor, project):
    write(project, {"a.md": MISSPELT})
    run("budgetlint", "--write-baseline", "known.json")
    write(project, {"budgetlint.toml": 'baseline = "known.json"\n'})
    file = editor.open("a.md")
    assert file.rules == []
    file.change(agent("context_budget:\n  tail_line: 5\n  head_line: 50\n"))
    assert [file.under(each.range) for each in file.diagnostics] == ["tail_line"]
    write(project, {"a.md": file.text})
    run("budgetlint", "--write-baseline", "known.json")
    editor.wait_until(lambda: file.rules == [])


def test_broken_options_show_in_their_own_file_and_in_no_unrelated_one(editor, project):
    write(project, {"budgetlint.toml": "exclude = [\n"})
    assert editor.open("README.md", "# Notes\n").diagnostics == []
    assert len(editor.open("budgetlint.toml").diagnostics) == 1


@pytest.mark.parametrize(
    ("look", "added"),
    [
        (lambda workspace, folder: workspace.children(folder), "new.md"),
        (lambda workspace, folder: workspace.children(folder / "absent"), "absent/new.md"),
        (lambda workspace, folder: workspace.files_under(folder, ".md"), "a/b/new.md"),
        (
            lambda workspace, folder: workspace.without_user_config.is_file(folder / "new.md"),
            "new.md",
        ),
    ],
)
def test_a_new_file_shows_in_the_stamps(project, look, added):
    write(project, {"a/b/other.txt": ""})
    for folder in project, project / "a/b":
        os.utime(folder, (0, 0))  # so that a change within the clock's tick shows too
    stamps = {}
    look(WatchedWorkspace({}, stamps), project)
    write(project, {added: ""})
    assert stamps != {path: stamp(path) for path in stamps}
