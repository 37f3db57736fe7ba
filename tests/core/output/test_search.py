import json
import re
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from budgetlint.core.output import search
from budgetlint.core.output.output import Output
from budgetlint.core.output.search import matches, with_context

lines = st.lists(st.sampled_from(["a", "b", "É", "é", " ", "\x1b[31m"]), max_size=5).map("".join)


@given(
    st.lists(lines, max_size=25),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["ab", "é", "^a", "b$", "a.+b", r"a\s+b"]),
    st.integers(0, 3),
    st.integers(1, 50),
)
def test_gives_what_a_search_of_each_plain_line_gives(raw, ending, pattern, context, block):
    plain = [line.replace("\x1b[31m", "") for line in raw]
    hits = [n for n, line in enumerate(plain) if re.search(pattern, line, re.I)]
    near = [n for n in range(len(plain)) if any(abs(n - hit) <= context for hit in hits)]
    output = Output("".join(line + ending for line in raw))
    with patch.object(search, "_BLOCK", block):
        rows = list(with_context(output, matches(output, pattern, regex=True), context))
    found = [(row.line - 1, row.text, row.is_match) for row in rows]
    assert found == [(n, plain[n], n in hits) for n in near]
    assert all(output.count_newlines(0, row.offset) == row.line - 1 for row in rows)


def test_every_match_on_one_huge_line_has_its_offset_and_a_bounded_excerpt():
    records = [{"id": n, "state": "failed" if n % 2000 == 7 else "passéd"} for n in range(60_000)]
    data = json.dumps(records, ensure_ascii=False).encode()
    rows = list(matches(Output(data), "FAILED"))
    assert [row.offset for row in rows] == [m.start() for m in re.finditer(b"failed", data)]
    assert len(rows) == 30
    assert all("failed" in r.text and len(r.text) < 220 and "\ufffd" not in r.text for r in rows)


@pytest.mark.parametrize(("pattern", "rows"), [("(x+x+)+y", 0), ("z*", 1), (".*", 1)])
def test_no_pattern_hangs_or_floods_on_a_huge_line(pattern, rows):
    found = list(matches(Output("x" * 500_000), pattern, regex=True))
    assert len(found) == rows
    assert all(len(row.text) < 320 for row in found)


def test_context_of_a_long_line_is_bounded():
    output = Output("x" * 5000 + "\nhit\n" + "y" * 5000)
    texts = [row.text for row in with_context(output, matches(output, "hit"), 2)]
    assert texts == ["x" * 100 + "…", "hit", "y" * 100 + "…"]
