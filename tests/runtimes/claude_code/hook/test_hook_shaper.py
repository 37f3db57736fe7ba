import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from budgetlint.core.budget import Selection
from budgetlint.core.output.cache_store import CacheStore
from budgetlint.core.output.output import Output
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.claude_code import native
from budgetlint.runtimes.claude_code.hook import truncation
from budgetlint.runtimes.claude_code.settings.budget import SPEC
from budgetlint.runtimes.claude_code.tools import family_of


def shaper(tool, store=None, **fields):
    """The hook alone, without focus."""
    fields |= {"focus": False} if family_of(tool) in ("bash", "mcp") else {}
    assignments = [f"{tool}.{name}={value}" for name, value in fields.items()]
    budget = SPEC.open(Selection(Path.home(), assignments=assignments), Workspace())
    hook = budget.shaper(tool).hook
    hook.store = store or hook.store
    return hook


def shape(tool, text, **fields):
    """The result, with the saved file's path as PATH."""
    return re.sub(r"(?<=saved to: ).*", "PATH", shaper(tool, **fields).shape(Output(text)).text)


def numbered(count, width=10, start=1):
    return "".join(f"{n:0{width - 1}}\n" for n in range(start, start + count))


def test_bash_keeps_the_first_bytes_and_gives_totals():
    assert shape("Bash", numbered(2500), maxBytes=25) == (
        "000000001\n000000002\n00000\n"
        "... (output truncated, 25,000 total bytes, 2,500 total lines)\n"
        "Full output saved to: PATH"
    )


def test_read_keeps_both_ends_and_gives_what_is_hidden():
    assert shape("Read", numbered(9000), maxBytes=45) == (
        "000000001\n000000002\n"
        "... (file continues, 8,996 more lines, 89,960 more bytes)\n"
        "Use Read with offset/limit parameters to access full content.\n"
        "Full output saved to: PATH\n"
        "The end resumes at line 8999; the line numbers shown below are not the file's.\n"
        "000008999\n000009000\n"
    )


def test_searches_keep_the_first_results():
    assert shape("Grep", numbered(1000), maxResults=2) == (
        "000000001\n000000002\n... (1,000 total matches, showing first 2)\n"
        "Use head_limit parameter to cap results.\nFull output saved to: PATH"
    )
    assert shape("glob", numbered(1000)[:-1], maxResults=1) == (
        "000000001\n... (1,000 total files, showing first 1)\nFull output saved to: PATH"
    )


@pytest.mark.parametrize(
    ("tool", "start", "end", "expected"),
    [
        ("Bash", False, True, "NOTICE\nThe end resumes at line 499.\n000000499\n000000500\n"),
        ("Bash", True, True, "000000001\nNOTICE\nThe end resumes at line 500.\n000000500\n"),
        ("Bash", False, False, "NOTICE"),
        ("Read", True, False, "000000001\n000000002\nNOTICE\nThe next page starts at offset=3."),
    ],
)
def test_the_kept_ends_can_be_chosen(tool, start, end, expected):
    text = shape(tool, numbered(500), maxBytes=25, preserveStart=start, preserveEnd=end)
    assert re.sub(r"(?s)\.\.\. \(.*PATH", "NOTICE", text) == expected


def test_one_long_line_is_cut_between_characters():
    assert shape("Bash", "€" * 900, maxBytes=7).startswith("€€\n... (")
    text = shape("Read", "€" * 900, maxBytes=14)
    assert text.startswith("€€\n... (file continues, 1 more lines, 2,688 more bytes)")
    assert "resumes within line 1;" in text and text.endswith(".\n€€")


def test_an_end_with_long_lines_borrows_from_the_start():
    text = numbered(500) + numbered(3, width=300)
    assert shape("Read", text, maxBytes=1000, contextLines=3).endswith(numbered(3, width=300))
    assert not shape("Read", text, maxBytes=1000, contextLines=0).endswith(numbered(3, width=300))


@given(
    st.lists(st.text("a€🚀\r", max_size=12), min_size=1, max_size=30).map("\n".join),
    st.integers(1, 150),
    st.integers(0, 5),
)
def test_both_ends_fit_and_hold_their_context(text, room, context):
    data = text.encode()
    if len(data) <= room:
        return
    stop, resume = truncation.start_and_end(Output(data), room, context)
    start, end = data[:stop], data[resume:]
    assert stop < resume and len(start + end) <= room
    assert text.startswith(start.decode()) and text.endswith(end.decode())
    lines = re.findall(rb"[^\n]*\n|[^\n]+", data)
    first, last = b"".join(lines[:context]), b"".join(lines[::-1][:context][::-1])
    if len(first + last) <= room:
        assert start.startswith(first) and end.endswith(last)


def test_only_known_placeholders_are_filled():
    text = shape("Bash", "x" * 2000, maxBytes=1, truncationMessage=r"{bytes} {total} {0} { \1")
    assert text.splitlines()[1] == r"2,000 {total} {0} { \1"


@pytest.mark.parametrize(
    ("tool", "text", "fields"),
    [
        ("Bash", numbered(2000), {}),
        ("Bash", numbered(100), {"maxBytes": 1000}),
        ("Bash", numbered(101), {"maxBytes": 1000}),
        ("Bash", numbered(3001), {"maxBytes": 100}),
        ("Grep", numbered(100, width=90), {"maxResults": 100}),
        ("Grep", numbered(20, width=3000), {"maxResults": 5}),
    ],
    ids=["unset", "at-cap", "notice-is-larger", "saved", "at-count", "wide-results"],
)
def test_what_a_cut_would_not_shrink_is_left_alone_and_not_saved(tool, text, fields):
    shaped = shaper(tool, **fields).shape(Output(text), save=True)
    assert (shaped.changed, shaped.text, CacheStore().entries()) == (False, text, [])


def test_the_native_limit_counts_bytes():
    assert shaper("Bash", maxBytes=99).shape(Output("€" * 10_000)).changed
    assert not shaper("Bash", maxBytes=99).shape(Output("€" * 10_001)).changed


@pytest.mark.parametrize(
    ("tool", "fields"), [("mcp__a__b", {"maxBytes": 10240}), ("Grep", {"maxResults": 100})]
)
def test_a_result_stays_below_the_preview_that_would_replace_it(tool, fields):
    output = Output(numbered(1000, width=100))
    shaped = shaper(tool, **fields).shape(output)
    assert shaped.text.startswith(numbered(18, width=100)) and shaped.size < native.PREVIEW_SIZE
    assert "keeps no more than that" in shaper(tool, **fields).caveats(output)[0]


def test_the_notice_names_the_whole_output_and_only_save_writes_it():
    output = Output(numbered(900))
    previewed = shaper("Bash", maxBytes=100).shape(output)
    assert CacheStore().entries() == []
    saved = shaper("Bash", maxBytes=100).shape(output, save=True)
    assert saved.text == previewed.text
    assert Path(saved.text.rpartition("saved to: ")[2]).read_bytes() == output.read()


def test_what_cannot_be_saved_is_not_cut():
    shaped = shaper("Bash", CacheStore(max_size=10), maxBytes=100).shape(Output("x" * 900))
    assert not shaped.changed and "cannot be saved" in shaped.failure


def test_read_never_grows_once_its_lines_are_numbered():
    limited, changed = shaper("Read", maxBytes=100), 0
    for size in range(101, 700):
        shaped = limited.shape(Output("x" * size))
        changed += shaped.changed
        assert shaped.size + 7 * shaped.lines <= size + 7
    assert changed
