import os
import stat
import sys
from pathlib import Path

import platformdirs
import pytest

from budgetlint.core import cache, inputs
from budgetlint.core.workspace import Workspace
from tests.support import let_files_age, write


def kept(look):
    """Store a value that depends on what `look` reads."""
    let_files_age()
    workspace = Workspace()
    look(workspace)
    cache.store("key", {"value": 1}, workspace.inputs)
    assert cache.load("key") == {"value": 1}


def entries():
    return list(Path(cache.results_folder()).iterdir())


def relink(path, target):
    path.unlink()
    path.symlink_to(target)


CHANGES = {
    "a file that was read": (lambda w, p: w.read(p / "a"), lambda p: write(p, {"a": "new"})),
    "a missing file": (lambda w, p: w.read_if_present(p / "b"), lambda p: write(p, {"b": ""})),
    "a file that was looked for": (lambda w, p: w.is_file(p / "b"), lambda p: write(p, {"b": ""})),
    "a listing": (lambda w, p: w.children(p / "d"), lambda p: write(p, {"d/b": ""})),
    "a deep listing": (lambda w, p: w.files_under(p), lambda p: write(p, {"d/e/b": ""})),
    "a link": (lambda w, p: w.real_path(p / "link"), lambda p: relink(p / "link", "d")),
    "a link's file": (lambda w, p: w.read(p / "link"), lambda p: relink(p / "link", "d/e/a")),
    "a mode": (lambda w, p: w.owner_and_mode(p / "a"), lambda p: (p / "a").chmod(0o400)),
    "a variable": (lambda w, p: w.environ.get("CHOSEN"), lambda p: os.environ.update(CHOSEN="b")),
    "all variables": (lambda w, p: list(w.environ), lambda p: os.environ.pop("CHOSEN")),
}


@pytest.mark.parametrize(("look", "change"), CHANGES.values(), ids=CHANGES)
def test_a_value_is_dropped_when_an_input_changes(project, monkeypatch, look, change):
    monkeypatch.setenv("CHOSEN", "a")
    write(project, {"a": "old", "d/e/a": "old"})
    (project / "link").symlink_to("a")
    kept(lambda workspace: look(workspace, project))
    change(project)
    assert cache.load("key") is None


@pytest.mark.parametrize("has_change_time", [True, False], ids=["posix", "windows"])
def test_an_edit_that_keeps_size_and_mtime_is_noticed(project, monkeypatch, has_change_time):
    monkeypatch.setattr(inputs, "_HAS_CHANGE_TIME", has_change_time)
    write(project, {"a": "old"})
    before = os.stat("a")
    kept(lambda workspace: workspace.read(project / "a"))
    write(project, {"a": "new"})
    os.utime("a", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert cache.load("key") is None


def test_nothing_is_kept_of_a_file_that_was_written_just_now(project):
    workspace = Workspace()
    write(project, {"a": "old"})
    workspace.read(project / "a")
    cache.store("key", 1, workspace.inputs)
    assert cache.load("key") is None


def test_an_edit_of_our_own_code_is_noticed(project, monkeypatch):
    write(project, {"budgetlint_part.py": "LIMIT = 1"})
    monkeypatch.syspath_prepend(project)
    monkeypatch.setitem(sys.modules, "budgetlint_part", None)  # so that it is removed afterwards
    del sys.modules["budgetlint_part"]
    __import__("budgetlint_part")
    kept(lambda workspace: None)
    write(project, {"budgetlint_part.py": "LIMIT = 2"})
    assert cache.load("key") is None


def test_a_damaged_entry_is_ignored():
    kept(lambda workspace: None)
    [entry] = entries()
    whole = entry.read_bytes()
    for damaged in (b"", whole[:-1], whole + b"x", whole[:-2] + b"\x07" + whole[-1:]):
        entry.write_bytes(damaged)
        assert cache.load("key") is None


def test_an_entry_that_others_may_write_is_ignored():
    kept(lambda workspace: None)
    entries()[0].chmod(0o666)
    assert cache.load("key") is None


def test_entries_are_private_and_hold_no_input_in_clear(project, monkeypatch):
    monkeypatch.setenv("TOKEN", "first-secret")
    write(project, {"a": "second-secret"})
    kept(lambda workspace: (workspace.environ["TOKEN"], workspace.read(project / "a")))
    [entry] = entries()
    assert b"-secret" not in entry.read_bytes()
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (entry, *entry.parents[:2])]
    assert modes == [0o600, 0o700, 0o700]


@pytest.mark.parametrize(("limit", "value"), [("MAX_ENTRIES", 3), ("MAX_BYTES", 4_000_000)])
def test_the_cache_does_not_grow_past_its_limits(monkeypatch, limit, value):
    monkeypatch.setattr(cache, limit, value)
    for number in range(8):
        cache.store(number, "x" * 800_000, inputs.Inputs())
    assert 3 <= len(entries()) <= 4


@pytest.mark.parametrize("chosen", ["", "/some/where"])
def test_the_folder_is_the_one_that_platformdirs_names(monkeypatch, chosen):
    monkeypatch.setenv("XDG_CACHE_HOME", chosen)
    usual = platformdirs.user_cache_path("budgetlint", appauthor=False)
    assert cache.results_folder() == str(usual / "results")


def test_nothing_is_written_into_the_project(project, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", "relative")
    cache.store("key", 1, inputs.Inputs())
    assert os.listdir(project) == []
