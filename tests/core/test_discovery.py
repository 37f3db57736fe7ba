from pathlib import Path

import pytest

from budgetlint.core.discovery import Discovery
from budgetlint.core.file_type import OPENING_DASHES, FileType
from budgetlint.core.lazy import Lazy
from budgetlint.core.syntax.source import Source
from budgetlint.core.walk import walk
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.registry import discovery, kinds, runtimes
from tests.support import write


def found(project, file_type):
    sources = Discovery([file_type]).find(walk(project), Workspace())
    return [source.path.relative_to(project).as_posix() for source in sources]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"patterns": ("*.md",)}, ["A.MD", "a.md", "ba.md", "x/a.md", "x/y/b.md", "xx/a.md"]),
        ({"patterns": ("a.md",)}, ["a.md", "x/a.md", "xx/a.md"]),
        ({"patterns": ("x/a.md", "plain")}, ["plain", "x/a.md"]),
        ({"patterns": ("*.md",), "below": ("x",)}, ["x/a.md", "x/y/b.md"]),
        ({"patterns": ("*.md",), "starts_with": OPENING_DASHES}, ["a.md"]),
        ({"patterns": ("*.md",), "contains_any": (b"one", b"two")}, ["a.md", "ba.md"]),
        ({"patterns": (), "is_listed": lambda path, _: path.endswith("plain")}, ["plain"]),
    ],
)
def test_each_part_of_a_row_selects_files(project, row, expected):
    write(project, dict.fromkeys(["A.MD", "plain", "x/a.md", "x/y/b.md", "xx/a.md"], ""))
    write(project, {"a.md": "\ufeff\n---\none", "ba.md": "two\n---\n"})
    assert found(project, FileType("test", **row)) == expected


def test_a_file_without_a_clue_is_never_decoded(project, monkeypatch):
    write(project, {"README.md": "# Title\n", "app.py": "x = 1\n", "data.json": "{}"})
    monkeypatch.delattr(Source, "from_bytes")
    assert [discovery().read(path, Workspace()) for path in walk(Path(project))] == [None] * 3


def test_every_function_that_a_row_names_exists():
    rows = [*kinds(), *runtimes().values()]
    rows += [*(kind.editor for kind in kinds()), *(each.savings for each in runtimes().values())]
    named = [part for row in rows for part in row if isinstance(part, Lazy)]
    assert named
    assert all(callable(part.target) for part in named)
