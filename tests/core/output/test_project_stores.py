"""Saved outputs belong to one project, while the limits of the store hold for all."""

import json
import os
import time

import pytest

from budgetlint.core.budget import Selection
from budgetlint.core.output.cache_store import CacheStore, earlier_store, project_of
from budgetlint.core.output.output import Output
from budgetlint.enforce.gateway.limits import gateway_limits
from budgetlint.enforce.gateway.own_tools import OwnTools
from budgetlint.runtimes.registry import open_budget
from tests.core.output.support import budgeted
from tests.support import run, write

SECRET = Output("DB_PASSWORD=hunter2\n")


@pytest.fixture
def other(project, tmp_path_factory):
    """Another project of the same name as the working one."""
    folder = tmp_path_factory.mktemp("elsewhere") / project.name
    write(folder, {".git/HEAD": ""})
    write(project, {".git/HEAD": "", "src/main.py": ""})
    return folder


def aged(entry, days):
    os.utime(entry.location, (0, time.time() - days * 86400))
    return entry


def ask_gateway(folder, tool, **arguments):
    limits = gateway_limits(open_budget(Selection(folder)), print, folder=folder)
    return json.dumps(OwnTools(limits).call(tool, arguments))


def test_a_project_is_a_repository_or_else_one_folder(project, home):
    write(project, {"repo/.git": "gitdir: x", "repo/src/a": "", "loose/src/a": ""})
    write(home, {".git/HEAD": "", "notes/a": ""})
    (project / "link").symlink_to(project / "repo/src")
    assert project_of(project / "repo/src") == project_of(project / "link") == project / "repo"
    assert project_of(project / "loose/src") == project / "loose/src"
    assert project_of(home / "notes") == home / "notes"


def test_the_gateway_reaches_only_its_own_project(project, other):
    ours = CacheStore(project / "src").put("ours", SECRET)
    assert ours.id in ask_gateway(project, "list_artifacts")
    assert "hunter2" in ask_gateway(project, "read_artifact", artifact_id=ours.id)
    for entry in (CacheStore(other).put("theirs", SECRET), earlier_store().put("old", SECRET)):
        assert entry.id not in ask_gateway(project, "list_artifacts")
        for name in (entry.id, entry.uri, entry.location):
            assert "no saved output" in ask_gateway(project, "read_artifact", artifact_id=name)


def test_the_store_in_a_sandbox_is_one_projects_too(project, other, home, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(home))
    entry = CacheStore(other).in_sandbox(create=True).put("theirs", SECRET)
    assert entry.id in ask_gateway(other, "list_artifacts")
    assert entry.id not in ask_gateway(project, "list_artifacts")


def test_a_gateway_that_starts_in_the_home_folder_lists_nothing(home):
    entry = CacheStore(home).put("t", SECRET)
    assert "[no artifacts]" in ask_gateway(home, "list_artifacts")
    assert "hunter2" in ask_gateway(home, "read_artifact", artifact_id=entry.id)


def test_an_agents_spills_from_any_project_open_by_id_but_are_not_listed(project):
    write(project, {"a.md": budgeted("on_overflow: spill")})
    entry = open_budget(Selection(project)).stores()[0].put("run_command", SECRET)
    assert "[no artifacts]" in ask_gateway(project, "list_artifacts")
    assert "hunter2" in ask_gateway(project, "read_artifact", artifact_id=entry.uri)


def test_the_shell_opens_any_id_but_lists_no_other_project(other):
    theirs, old = CacheStore(other).put("theirs", SECRET), earlier_store().put("old", SECRET)
    listed = json.loads(run("budget", "spill", "list", "--json").stdout)
    assert [entry["id"] for entry in listed] == [old.id]
    for entry in (theirs, old):
        assert run("budget", "spill", "read", entry.id).stdout == "DB_PASSWORD=hunter2\n"


def test_the_permission_for_the_earlier_folder_covers_no_project():
    assert not CacheStore().folder.is_relative_to(earlier_store().folder)


def test_the_limits_hold_for_all_projects_together(other):
    aged(earlier_store().put("expired", Output("a")), 8)
    aged(CacheStore(other).put("oldest", Output("bbbb")), 2)
    aged(CacheStore(other).put("newer", Output("cccc")), 1)
    CacheStore(max_size=10).put("new", Output("dddd"))
    left = [*earlier_store().entries(), *CacheStore(other).entries()]
    assert [entry.tool for entry in left] == ["newer"]


def test_the_empty_folder_of_an_unused_project_is_removed(other):
    store = CacheStore(other)
    store.delete(store.put("t", SECRET))
    os.utime(store.folder, (0, 0))
    CacheStore().put("t", SECRET)
    assert not store.folder.exists()


def test_a_run_that_never_finishes_evicts_too(other):
    aged(CacheStore(other).put("t", SECRET), 8)
    CacheStore().begin("Bash").close()
    assert CacheStore(other).entries() == []


def test_a_plain_gc_removes_what_has_expired_in_every_project(other):
    fresh = CacheStore().put("fresh", SECRET)
    stores = [CacheStore(), CacheStore(other), earlier_store()]
    for entry in [store.put("expired", SECRET) for store in stores]:
        aged(entry, 8)
    result = run("budget", "spill", "gc")
    assert (result.returncode, "removed 3 outputs" in result.stdout) == (0, True)
    assert [entry.id for store in stores for entry in store.entries()] == [fresh.id]
