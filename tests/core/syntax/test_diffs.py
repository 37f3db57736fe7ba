import difflib
import random
import subprocess

from budgetlint.core.syntax.diffs import unified_diff
from budgetlint.core.syntax.edits import Edit, apply_edits


def test_reads_like_difflibs():
    old = "".join(f"line {number:02}\n" for number in range(40))
    edits = [Edit(0, 8, ""), Edit(80, 87, "changed"), Edit(240, 240, "added\n")]
    new = apply_edits(old, edits)
    lines = (text.splitlines(keepends=True) for text in (old, new))
    expected = "".join(difflib.unified_diff(*lines, "a/f", "b/f"))
    assert unified_diff(old, new, "f", passes=[edits]) == unified_diff(old, new, "f") == expected


def test_many_changes_among_equal_lines_stay_one_line_each():
    old = "- item\n  n: '5'\n" * 2000
    edits = [Edit(at, at + 3, "5") for at in range(12, len(old), 16)]
    lines = unified_diff(old, apply_edits(old, edits), "f", passes=[edits]).split("\n")
    assert (lines.count("-  n: '5'"), lines.count(" - item")) == (2000, 2000)


def test_git_applies_it(tmp_path):
    rng, patch, wanted = random.Random(1), "", {}

    def text(most):
        return "".join(rng.choices(["a\n", "b\r\n", "c", "\n"], k=rng.randrange(most)))

    for name in map(str, range(100)):
        old = new = text(30)
        passes = []
        for _ in range(2):
            a, b, c, d = sorted(rng.randint(0, len(new)) for _ in range(4))
            passes.append([Edit(a, b, text(3)), Edit(c, d, text(3))])
            new = apply_edits(new, passes[-1])
        (tmp_path / name).write_bytes(old.encode())
        patch += unified_diff(old, new, name, passes=passes)
        wanted[name] = new.encode()
    subprocess.run(["git", "apply"], input=patch.encode(), cwd=tmp_path, check=True)
    assert {name: (tmp_path / name).read_bytes() for name in wanted} == wanted
