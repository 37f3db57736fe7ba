import errno
import json
import os
import re
import signal
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

from budgetlint.core.output.cache_store import CacheStore
from budgetlint.core.output.output import Output
from budgetlint.core.output.store import SavedOutput, StoreError, evictable, find_entry
from budgetlint.runtimes.abbyfile.output.memory import MemoryLimits
from budgetlint.runtimes.abbyfile.output.spills import FileSink, MemorySink
from tests.support import write

HOUR = 3600 * 10**9
KEY = "spill-t-ba7816bf8f01"  # of `abc`


def memory(**limits):
    return MemorySink(Path.home() / ".abbyfile/a", MemoryLimits(**limits))


@pytest.fixture(params=["file", "memory", "cache"])
def store(request, home):
    stores = {"file": FileSink(home / ".abbyfile/a"), "memory": memory(), "cache": CacheStore()}
    return stores[request.param]


def files(folder):
    return sorted(path.name for path in folder.glob("*"))


def test_gives_back_what_it_was_given_and_keeps_it_private(store, home):
    entry = store.put("t", Output(b"\xff\r\n"))
    for reference in (entry.id, entry.uri, entry.location):
        with store.open(find_entry([store], reference)[1]) as output:
            assert output.read() == b"\xff\r\n"
    made = [*store.folder.iterdir(), store.folder, store.folder.parent]
    assert {stat.S_IMODE(path.stat().st_mode) for path in made} == {0o600, 0o700}
    store.delete(entry)
    store.delete(entry)
    assert files(store.folder) == []


def test_naming_an_entry_writes_nothing(store, home):
    foreseen = store.put("t", Output("abc"), save=False)
    assert (store.entries(), files(home)) == ([], [])
    assert foreseen.uri == store.put("t", Output("abc")).uri


@pytest.mark.parametrize("tool", ["../../x", "/etc/x", "..", "a\\b", "a\0b", "", "a\nb", "-x"])
def test_no_tool_name_leads_outside(store, tool):
    entry = store.put(tool, Output("abc"))
    assert Path(entry.location).resolve().parent == store.folder
    assert [listed.id for listed in store.entries()] == [entry.id]


def test_no_reference_or_link_leads_outside(store, home):
    entry = store.put("t", Output("abc"))
    secret = store.folder.parent / Path(entry.location).name
    secret.write_text("secret")
    for path in store.folder.iterdir():
        path.unlink()
        path.symlink_to(secret)
    for reference in (entry.id, f"../{entry.id}", str(secret), f"file://{secret}"):
        assert store.find(reference) is None
    store.put("t", Output("abc"))
    assert secret.read_text() == "secret"


def test_a_full_disk_leaves_nothing(store):
    class FillsTheDisk(Output):
        def chunks(self):
            yield b"abc"
            if store.folder.exists():
                raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(StoreError, match="No space left"):
        store.put("t", FillsTheDisk("abc"))
    assert files(store.folder) == []


def test_a_kill_leaves_no_entry_and_the_next_save_tidies_up():
    script = (
        "import os; from tests.core.output.test_stores import *;"
        "os.replace = lambda old, new, real=os.replace:"
        " os.kill(os.getpid(), 9) if new.suffix == '.md' else real(old, new);"
        "memory().put('t', Output('abc'))"
    )
    root = Path(__file__).parents[3]
    assert subprocess.run([sys.executable, "-c", script], cwd=root).returncode == -signal.SIGKILL
    assert (memory().entries(), memory().memory.sizes()) == ([], {})
    memory(max_total_bytes=3).put("t", Output("abc"))
    assert files(memory().folder) == [f"{KEY}.md", f"{KEY}.meta.json"]


def test_parallel_spills_keep_within_the_limits():
    def put(number):
        try:
            return memory(max_keys=5).put("t", Output(str(number) * 10_000)).id
        except StoreError:
            return None

    with ThreadPoolExecutor(8) as pool:
        saved = set(pool.map(put, range(12))) - {None}
    assert saved == {entry.id for entry in memory().entries()}
    assert (len(saved), len(files(memory().folder))) == (5, 10)


def test_names_are_abbyfiles(home):
    entry = FileSink(home / "my agent").put("x/t", Output("abc"))
    assert entry.uri == f"file://{home}/my agent/spill/t-ba7816bf8f01.txt"
    assert memory().put("x/t", Output("abc")).uri == "memory://a/spill-x-t-ba7816bf8f01"


def test_metadata_is_abbyfiles():
    path = memory().folder / f"{KEY}.meta.json"
    moment = r'"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{0,8}[1-9])?Z"'
    memory().put("t", Output("abc"))
    assert re.fullmatch(f'{{"createdAt":{moment},"updatedAt":{moment}}}', path.read_text())
    first = json.loads(path.read_text())
    memory(ttl=72 * HOUR).put("t", Output("abc"))
    memory(ttl=HOUR).put("t", Output("abc"))
    last = json.loads(path.read_text())
    assert (last["createdAt"], last["ttl"]) == (first["createdAt"], "72h0m0s")
    assert last["updatedAt"] != first["updatedAt"]


@pytest.mark.parametrize("save", [False, True])
@pytest.mark.parametrize(
    ("limits", "refusal"),
    [
        ({"max_value_bytes": 2, "max_keys": 1}, "max_value_bytes"),
        ({"max_keys": 1, "max_total_bytes": 1}, "max_keys"),
        ({"max_total_bytes": 8}, "max_total_bytes is 8, and the memory would contain 9"),
        ({"max_value_bytes": 3, "max_keys": 2, "max_total_bytes": 9}, None),
        ({"max_value_bytes": -1, "max_keys": -1, "max_total_bytes": -1}, None),
    ],
)
def test_limits_are_checked_in_the_runtimes_order(limits, refusal, save):
    write(memory().folder, {"notes.md": "12345", "notes.meta.json": "{}", "stray": "1"})
    if refusal:
        with pytest.raises(StoreError, match=refusal):
            memory(**limits).put("t", Output("abc"), save=save)
        assert len(files(memory().folder)) == 3
    else:
        assert memory(**limits).put("t", Output("abc"), save=save).id == KEY


def test_a_full_memory_still_takes_the_same_output_again():
    store = memory(max_keys=1, max_total_bytes=3)
    assert store.put("t", Output("abc")).id == store.put("t", Output("abc")).id == KEY


@pytest.mark.parametrize(
    ("metadata", "ttl", "expired"),
    [
        ('{"updatedAt":"2020-01-01T00:00:00.123456789Z"}', HOUR, True),
        ('{"updatedAt":"2020-01-01T00:00:00Z"}', 0, False),
        ('{"updatedAt":"2020-01-01T00:00:00+02:00","ttl":"1h"}', 0, True),
        ('{"updatedAt":"2020-01-01T00:00:00Z","ttl":"900000h"}', HOUR, False),
        ('{"updatedAt":"2020-01-01T00:00:00Z","ttl":"3d"}', HOUR, True),
        ('{"updatedAt":"0001-01-01T00:00:00Z"}', HOUR, False),
        ('{"updatedAt":"2020-01-01T00:00:00Z","ttl":5}', HOUR, False),
        ('{"updatedAt":"2020-01-01"}', HOUR, False),
        ('\ufeff{"updatedAt":"2020-01-01T00:00:00Z"}', HOUR, False),
        ("[", HOUR, False),
    ],
)
def test_keys_expire_as_in_the_runtime(metadata, ttl, expired):
    store = memory(ttl=ttl)
    write(store.folder, {f"{KEY}.md": "abc", f"{KEY}.meta.json": metadata})
    assert store.memory.expired_keys(time.time()) == [KEY] * expired
    assert store.entries()[0].expired(time.time()) == expired


def test_our_store_evicts_the_old_and_then_the_oldest():
    store = CacheStore(max_size=10)
    for text, days in (("a", 8), ("bbbb", 2), ("cccc", 1)):
        os.utime(store.put(text, Output(text)).location, (0, time.time() - days * 86400))
    assert sorted(entry.tool for entry in store.entries()) == ["bbbb", "cccc"]
    store.put("dddd", Output("dddd"))
    with pytest.raises(StoreError, match="at most 10 B"):
        store.put("e", Output("e" * 11))
    assert sorted(entry.tool for entry in store.entries()) == ["cccc", "dddd"]


def test_a_file_that_cannot_be_evicted_costs_no_spill(monkeypatch):
    def in_use(self, entry):
        raise PermissionError(errno.EACCES, "used by another process")

    store = CacheStore(max_size=4)
    store.put("a", Output("aaaa"))
    monkeypatch.setattr(CacheStore, "delete", in_use)
    assert Path(store.put("b", Output("bbbb")).location).read_text() == "bbbb"


def test_our_store_holds_a_limited_number_of_files(monkeypatch):
    monkeypatch.setattr("budgetlint.core.output.cache_store.MAX_ENTRIES", 2)
    store = CacheStore()
    for tool, age in (("a", 30), ("b", 20), ("c", 10)):
        os.utime(store.put(tool, Output(tool)).location, (0, time.time() - age))
    assert sorted(entry.tool for entry in store.entries()) == ["b", "c"]


def test_a_full_disk_is_foreseen(store, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=2))
    with pytest.raises(StoreError, match="no room"):
        store.put("t", Output("abc"), save=False)


def test_what_has_expired_takes_no_room_from_the_rest():
    entries = [
        SavedOutput("new", "", "", "", 5, 90, lifetime=0),
        SavedOutput("old", "", "", "", 5, 10),
    ]
    assert [entry.id for entry in evictable(entries, 100, max_size=5)] == ["new"]
