import os
import random
import subprocess

import pytest

from budgetlint.core.syntax.gitignore import Patterns
from budgetlint.core.walk import walk

NAMES = ["a", "ab", "b.md", "a b", "#a", "!a", "A1", "[a]"]
PIECES = [*NAMES[:4], "*", "*", "?", "/", "/", "/**/", "[a-b]", "[!a]", "[[:upper:]]", r"\#", r"\["]


def random_line(choose):
    middle = "".join(choose.choices(PIECES, k=choose.randint(1, 4)))
    start, end = choose.choice(["", "", "/", "**/"]), choose.choice(["", "", "/", "/**", " ", "\\"])
    return choose.choice(["", "", "!"]) + start + middle + end


def test_a_walk_leaves_out_what_git_does(tmp_path):
    choose = random.Random(1)
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    for case in range(120):
        for _ in range(12):
            folders = choose.choices(NAMES[:2], k=choose.randint(0, 3))
            file = tmp_path.joinpath(str(case), *folders, choose.choice(NAMES[2:]))
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
        for folder in (tmp_path / str(case), file.parent):
            lines = [random_line(choose) for _ in range(6)]
            (folder / ".gitignore").write_text(choose.choice(["\n", "\r\n"]).join(lines))
    command = ["git", "ls-files", "-z", "--others", "--exclude-per-directory=.gitignore"]
    listed = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    kept = {tmp_path / name for name in os.fsdecode(listed).split("\0") if name}
    assert set(walk(tmp_path)) == set(map(str, kept))
    assert 200 < len(kept) < sum(path.is_file() for path in tmp_path.rglob("*")) - 200


@pytest.mark.parametrize(
    ("lines", "path", "covered"),
    [
        (["old"], "a/old/b/c.md", True),
        (["/old"], "a/old/c.md", False),
        (["old/"], "old", False),
        (["old/", "!old/keep.md"], "old/keep.md", False),
        (["*.md", "!old/"], "old/a.md", True),
        (["[" * 50_000, "[a"], "[a", False),
        (["*a" * 40 + "b"], "a" * 200, False),
        (["**/a/" * 20 + "b"], "a/" * 60 + "c", False),
    ],
)
def test_a_folders_verdict_covers_the_files_that_have_none(lines, path, covered):
    assert Patterns(lines).cover(path) is covered
