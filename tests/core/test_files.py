"""Changing a user's file loses nothing: not its owner, mode or links, nor another's change."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from budgetlint.core.errors import BudgetError
from budgetlint.core.files import change_file
from tests.support import ROOT, agent, git, run, write

SIZE_AS_TEXT = "context_budget:\n  max_output_bytes: 64KB\n"
WRITERS = {
    "fix": ["budgetlint", "--fix", "c.yaml"],
    "set": ["budget", "config", "set", "max_output_bytes", "65536", "--overrides", "c.yaml"],
}


def mode_of(path):
    return stat.S_IMODE(os.stat(path).st_mode)


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("is_linked", [False, True])
def test_owner_mode_and_hard_links_stay(project, writer, is_linked):
    write(project, {"a.md": agent(), "c.yaml": SIZE_AS_TEXT})
    if is_linked:
        os.link("c.yaml", "twin.yaml")
    if os.geteuid() == 0:
        os.chown("c.yaml", 1000, 1001)
    os.chmod("c.yaml", 0o664)
    before = os.stat("c.yaml")
    assert run(*WRITERS[writer]).returncode == 0
    after = os.stat("c.yaml")
    kept = ("st_uid", "st_gid", "st_mode", "st_nlink")
    assert [getattr(after, name) for name in kept] == [getattr(before, name) for name in kept]
    assert "65536" in Path("twin.yaml" if is_linked else "c.yaml").read_text()
    assert not list(project.glob(".*budget-*"))


@pytest.mark.parametrize("new", ["", "short", "long " * 9])
def test_a_linked_file_can_shrink_and_grow(project, new):
    write(project, {"a": "of middle size"})
    os.link("a", "b")
    assert change_file(project / "a", lambda old: new)
    assert Path("b").read_text() == new


@pytest.mark.parametrize(("umask", "mode"), [(0o077, 0o600), (0o002, 0o664)])
def test_new_files_honour_the_umask(project, umask, mode):
    for command in (["init", "a"], ["subagent"], ["hook", "install"]):
        assert run("budget", *command, umask=umask).returncode == 0
    names = ["Abbyfile", "agents/a.md", ".claude/agents/a.md", ".claude/settings.json"]
    assert [mode_of(name) for name in names] == [mode] * 4


@pytest.mark.parametrize("writer", WRITERS)
def test_a_read_only_file_is_refused(project, writer):
    write(project, {"a.md": agent(), "c.yaml": SIZE_AS_TEXT})
    os.chmod("c.yaml", 0o444)
    result = run(*WRITERS[writer])
    assert result.returncode != 0
    assert "c.yaml is read-only" in result.stderr
    assert Path("c.yaml").read_text() == SIZE_AS_TEXT


def test_a_linked_file_is_emptied_and_not_deleted(project):
    write(project, {"a": "old"})
    os.link("a", "b")
    change_file(project / "a", lambda old: "", delete_if_empty=True)
    assert (Path("a").samefile("b"), Path("b").read_text()) == (True, "")


KILLED_AT_STEP = """
import os, sys
from pathlib import Path
from budgetlint.core import files

steps = int(sys.argv[1])

def count(frame, event, function):
    global steps
    if event == "c_return" and function.__name__ in ("write", "truncate", "fsync", "replace"):
        if frame.f_code.co_filename == files.__file__ and (steps := steps - 1) == 0:
            os._exit(9)

sys.setprofile(count)
files.change_file(Path("a").absolute(), lambda old: sys.argv[2])
"""


@pytest.mark.parametrize("new", ["short", "long " * 9 + "text"])
def test_a_killed_change_leaves_whole_text_and_no_copy_for_git(project, new):
    write(project, {"a": "", ".gitignore": "/a\n/b\n"})
    os.link("a", "b")
    git(project, "init", "--quiet")
    for step in range(1, 20):
        write(project, {"a": "of middle size"})
        code = run(sys.executable, "-c", KILLED_AT_STEP, step, new).returncode
        assert Path("b").read_text().rstrip("\n") in ("of middle size", new)
        assert git(project, "status", "--porcelain") == "?? .gitignore\n"
        if code == 0:
            break
    assert step > 4
    assert sorted(os.listdir()) == [".git", ".gitignore", "a", "b"]


def test_a_fifo_is_not_replaced(project):
    os.mkfifo("out.html")
    result = run("budget", "replay", str(ROOT / "examples/transcripts"), "--html", "out.html")
    assert result.returncode == 2
    assert "out.html: Not a regular file" in result.stderr
    assert Path("out.html").is_fifo()


def test_a_save_in_an_editor_meanwhile_is_not_overwritten(project):
    def edit_while_the_user_saves(old):
        Path("a").write_text("theirs")
        return "ours"

    write(project, {"a": "old"})
    with pytest.raises(BudgetError, match="changed by another program"):
        change_file(project / "a", edit_while_the_user_saves)
    assert Path("a").read_text() == "theirs"


def test_bytes_that_are_not_utf8_are_never_rewritten(project):
    write(project, {"a": b"caf\xe9"})
    with pytest.raises(BudgetError, match="not UTF-8"):
        change_file(project / "a", lambda old: old.text + "!")
    assert Path("a").read_bytes() == b"caf\xe9"


def test_parallel_inits_all_reach_the_manifest(project):
    runs = [
        subprocess.Popen(["budget", "init", name], stdout=subprocess.DEVNULL) for name in "abcde"
    ]
    assert [each.wait() for each in runs] == [0] * 5
    assert Path("Abbyfile").read_text().count("path:") == 5


def test_a_home_that_cannot_be_written_does_not_stop_a_change(project, monkeypatch):
    write(project, {"not-a-folder": ""})
    monkeypatch.setenv("HOME", str(project / "not-a-folder"))
    assert change_file(project / "a", lambda old: "new")
