import json
import os
import time

import pytest

from budgetlint.core.output.cache_store import CacheStore
from budgetlint.core.output.lines import last_lines_span, line_span
from budgetlint.core.output.output import Output
from tests.core.output.support import budgeted, numbered
from tests.support import run, write

OLD, NEW = "spill-run_command-000000000001", "spill-read_file-000000000002"
LONG_AGO = '{"createdAt":"2020-01-01T00:00:00Z","updatedAt":"2020-01-02T03:04:05.123456789Z"}'


@pytest.fixture(autouse=True)
def memory(project, home):
    """Files as the runtime leaves them: an old spill, a new one, and two keys of the agent's."""
    folder = home / ".abbyfile/a/memory"
    write(project, {"a.md": budgeted("on_overflow: spill", memory=True)})
    write(folder, {f"{OLD}.md": numbered(60), f"{NEW}.md": "new"})
    write(folder, {"notes.md": "mine", "spill-plans.md": "also mine"})
    write(folder, {f"{key}.meta.json": LONG_AGO for key in (OLD, "notes")})
    return folder


def budget(*arguments):
    return run("budget", *arguments)


def keys(folder):
    return {path.stem for path in folder.glob("*.md")}


def set_limits(memory, limits):
    write(memory.parent, {"config.yaml": f"memory_limits: {limits}\n"})


def test_lists_every_store_newest_first_and_no_key_of_the_agents(memory):
    ours = CacheStore().put("t", Output("abc"))
    os.utime(ours.location, (0, time.time() - 60))
    rows = budget("spill", "list").stdout.splitlines()
    assert [row.split()[0] for row in rows] == ["ID", NEW, ours.id, OLD]
    assert json.loads(budget("spill", "list", "--json").stdout)[-1] == {
        "id": OLD,
        "uri": f"memory://a/{OLD}",
        "location": str(memory / f"{OLD}.md"),
        "tool": "run_command",
        "bytes": 471,
        "saved_at": "2020-01-02T03:04:05+00:00",
        "expired": False,
    }


@pytest.mark.parametrize(
    ("arguments", "code", "output"),
    [
        (["read", OLD], 0, numbered(60)),
        (["read", f"memory://a/{OLD}.", "--lines", "2:3"], 0, "line 2\nline 3\n"),
        (["read", OLD, "--lines", "60:"], 0, "line 60\n"),
        (["read", OLD, "--lines", "7"], 0, "line 7\n"),
        (["read", OLD, "--lines", "3:2"], 2, ""),
        (["tail", OLD, "-n", "2"], 0, "line 59\nline 60\n"),
        (["search", OLD, "LINE 6"], 0, "6:line 6\n60:line 60\n"),
        (["search", OLD, "line.6"], 1, ""),
        (["search", OLD, "e [56]0$", "--regex"], 0, "50:line 50\n60:line 60\n"),
        (["search", OLD, "line", "--limit", "2"], 0, "1:line 1\n2:line 2\n"),
        (
            ["search", OLD, " (1|60)$", "-EC1"],
            0,
            "1:line 1\n2-line 2\n--\n59-line 59\n60:line 60\n",
        ),
        (["search", OLD, "(", "--regex"], 2, ""),
        (["read", OLD, "--bytes", "0:5"], 0, "line 1"),
        (["read", OLD, "--bytes", "468:"], 0, "60\n"),
        (["read", OLD, "--bytes", "900:999"], 0, ""),
        (["read", "notes"], 2, ""),
        (["read", "memory://a/../../../a.md"], 2, ""),
    ],
    ids=range(17),
)
def test_reads(arguments, code, output):
    result = budget("spill", *arguments)
    assert (result.returncode, result.stdout) == (code, output)


@pytest.mark.parametrize("text", ["", "a", "a\n", "a\nb", "a\n\nb\n\n"])
def test_line_ranges(text):
    lines, output = text.splitlines(keepends=True), Output(text)
    for number in range(6):
        last, middle = last_lines_span(output, number), line_span(output, 2, number + 2)
        assert text[last.start : last.stop] == "".join(lines[max(len(lines) - number, 0) :])
        assert text[middle.start : middle.stop] == "".join(lines[1 : number + 2])


def test_byte_ranges_split_no_character_and_join_up():
    entry = CacheStore().put("t", Output("a€€€"))
    pieces = [budget("spill", "read", entry.id, "--bytes", span).stdout for span in (":2", "3:")]
    assert pieces == ["a€", "€€"]


def test_a_broken_agent_hides_none_of_our_outputs(project):
    write(project, {"a.md": budgeted("head_lines: [")})
    entry = CacheStore().put("t", Output("abc"))
    assert entry.id in budget("spill", "list").stdout


def test_a_uri_needs_no_agent_option(project):
    write(project, {"b.md": budgeted("head_lines: 1").replace("name: a", "name: b")})
    assert budget("spill", "read", f"memory://a/{NEW}").stdout == "new"
    assert budget("spill", "read", CacheStore().put("t", Output("abc")).uri).stdout == "abc"


@pytest.mark.parametrize(
    ("options", "limits", "gone"),
    [
        (["--older-than", "3d"], "{}", {OLD}),
        (["--max-size", "100"], "{}", {OLD}),
        (["--max-size", "0"], "{}", {OLD, NEW}),
        (["--max-size", "0", "--dry-run"], "{}", set()),
        ([], "{ttl: 72h}", {OLD}),
    ],
)
def test_gc_evicts_spills_alone(memory, options, limits, gone):
    set_limits(memory, limits)
    before = keys(memory)
    assert f"memory://a/{OLD}\n" in budget("spill", "gc", *options).stdout
    assert before - keys(memory) == gone
    assert (memory / f"{OLD}.meta.json").exists() == (OLD not in gone)


@pytest.mark.parametrize("options", [["--older-than", "3"], ["--max-size", "big"]])
def test_gc_refuses_a_bad_age_or_size(memory, options):
    assert (budget("spill", "gc", *options).returncode, len(keys(memory))) == (2, 4)


def test_gc_says_why_it_leaves_spills_that_have_no_ttl(memory):
    result = budget("spill", "gc")
    assert (result.returncode, len(keys(memory)), "no TTL" in result.stderr) == (0, 4, True)


def test_memory_status(memory):
    set_limits(memory, "{max_keys: 8, max_total_bytes: 1000, ttl: 72h}")
    assert json.loads(budget("memory", "status", "--json").stdout) == {
        "max_keys": {"limit": 8, "used": 4, "spills": 2},
        "max_value_bytes": {"limit": None, "used": 471, "spills": 471},
        "max_total_bytes": {"limit": 1000, "used": 487, "spills": 474},
        "ttl": {"limit": "72h", "used": 2, "spills": 1},
    }
    row = budget("memory", "status").stdout.splitlines()[3]
    assert row.split() == ["max_total_bytes", "1,000", "487", "(49%)", "474"]


def test_memory_gc_removes_every_expired_key(memory):
    set_limits(memory, "{ttl: 72h}")
    assert budget("memory", "gc", "--dry-run").stdout.endswith("would remove 2 expired keys\n")
    assert budget("memory", "gc").stdout == f"notes\n{OLD}\nremoved 2 expired keys\n"
    assert {path.name for path in memory.iterdir()} == {f"{NEW}.md", "spill-plans.md"}


def test_memory_needs_an_agent(project):
    (project / "a.md").unlink()
    result = budget("memory", "status")
    assert (result.returncode, "name one with -a" in result.stderr) == (2, True)


def test_memory_status_says_when_the_agent_has_no_memory(project):
    assert budget("memory", "status").stderr == ""
    write(project, {"a.md": budgeted("on_overflow: spill")})
    assert "has no `memory`" in budget("memory", "status").stderr
