import re

import pytest

from tests.core.cutter.support import filler, focus


def hunk(name, lines):
    return f"@@ -1,0 +1,{lines} @@\n" + f"+error: {name}\n" * lines


def file_diff(name, *sizes, git=True):
    header = f"diff --git a/{name} b/{name}\nindex 1..2 100644\n" * git
    return f"{header}--- a/{name}\n+++ b/{name}\n" + "".join(hunk(name, size) for size in sizes)


@pytest.mark.parametrize("git", [True, False])
def test_names_every_file_and_keeps_whole_hunks_under_their_headers(git):
    names = [f"src/my part {n}.py" for n in range(40)]
    text = focus("".join(file_diff(name, 400, 3, 9, git=git) for name in names), 4096).text
    assert all(name in text for name in names)
    assert "[This diff of 40 files is cut." in text
    assert "error line" not in text
    hunks = re.findall(r"^@@ -1,0 \+1,(\d+) @@\n((?:\+error: (.*)\n)+)", text, re.M)
    assert len(hunks) > 5
    for size, body, name in hunks:
        assert body.count("\n") == int(size)
        assert f"+++ b/{name}\n" in text


def test_counts_the_files_whose_names_do_not_fit():
    text = focus("".join(file_diff(f"part{n}.py", 1) for n in range(900))).text
    more = int(re.search(r", (\d+) more\]", text)[1])
    assert len(set(re.findall(r"part\d+\.py", text))) + more == 900


def test_a_commit_keeps_its_message():
    message = "commit 0123456789abcdef\n\n    Add tax\n\n"
    text = focus(message + file_diff("a.py", 900) + file_diff("b.py", 2)).text
    assert text.startswith(message)
    assert file_diff("b.py", 2) in text


def test_shows_the_start_of_a_hunk_where_none_fits():
    assert "@@\n+error: a.py\n" in focus(file_diff("a.py", 900)).text


def test_a_log_that_starts_with_a_diff_keeps_its_verdict():
    assert "1 failed" in focus(file_diff("a.py", 2) + filler(900) + "1 failed\n").text


@pytest.mark.parametrize("after", [0, 3000])
def test_a_log_that_starts_with_a_diff_may_end_in_a_stack(after):
    log = f"{filler(900)}TypeError: no cart\n{filler(after)}    at load (cart.js:1:1)\n"
    text = focus(file_diff("a.py", 2) + log).text
    assert "TypeError: no cart" in text
    assert "This diff" not in text


def test_a_table_of_changes_may_come_first():
    stat = " a.py | 900 +++\n b.py |   2 +\n 2 files changed, 902 insertions(+)\n\n"
    text = focus(stat + file_diff("a.py", 900) + file_diff("b.py", 2)).text
    assert file_diff("b.py", 2) in text
    assert "[This diff of 2 files is cut. Not shown: a.py]" in text


HISTORIES = {
    "log": "commit {0:07}abc\nAuthor: A <a@example.com>\n\n    Step {0}\n\n",
    "long messages": "commit {0:07}abc\n\n" + "    Some words on step {0}\n" * 200 + "\n",
    "oneline": "{0:07}abc Step {0}\n",
    "coloured oneline": "\x1b[33m{0:07}abc\x1b[m Step {0}\n",
    "patches": "From {0:07}abc Mon Sep 17 00:00:00 2001\nSubject: Step {0}\n\n---\n",
    "mercurial": "changeset:   {0}:{0:07}abc\nsummary:     Step {0}\n\n",
}


@pytest.mark.parametrize("header", HISTORIES.values(), ids=HISTORIES)
def test_each_hunk_of_a_history_stands_under_its_own_commit(header):
    history = "".join(
        header.format(n) + file_diff(f"part{n}.py", 9 - n % 7, 400) for n in range(30)
    )
    shown, commit = set(), None
    for line in focus(history, 4096).text.splitlines():
        if found := re.search(r"(\d{7})abc", line):
            commit = int(found[1])
        elif line.startswith("+error"):
            assert line == f"+error: part{commit}.py"
            shown.add(commit)
    assert len(shown) > 3
