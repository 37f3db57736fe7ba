"""Diffs that `git apply` and `patch` accept."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from difflib import Match, SequenceMatcher
from itertools import accumulate

from budgetlint.core.syntax.edits import Edit

_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def unified_diff(
    old: str, new: str, path: str, context: int = 3, passes: Sequence[Sequence[Edit]] = ()
) -> str:
    """A patch. `passes` are the edits that made `new`, and replace difflib's slow search."""
    if old == new:
        return ""
    before, after = _LINE.findall(old), _LINE.findall(new)
    matcher = _KnownEdits(before, after, passes) if passes else SequenceMatcher(None, before, after)
    lines = [f"--- a/{path}\n", f"+++ b/{path}\n"]
    for hunk in matcher.get_grouped_opcodes(context):
        first, last = hunk[0], hunk[-1]
        lines.append(f"@@ -{_range(first[1], last[2])} +{_range(first[3], last[4])} @@\n")
        for change, a_start, a_end, b_start, b_end in hunk:
            if change == "equal":
                lines += (" " + line for line in before[a_start:a_end])
            else:
                lines += ("-" + line for line in before[a_start:a_end])
                lines += ("+" + line for line in after[b_start:b_end])
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def _range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


class _KnownEdits(SequenceMatcher[str]):
    """Matches the lines that the edits have left alone."""

    def __init__(
        self, before: list[str], after: list[str], passes: Sequence[Sequence[Edit]]
    ) -> None:
        super().__init__()
        self.before, self.after, self.passes = before, after, passes

    def get_matching_blocks(self) -> list[Match]:
        starts = _line_starts(self.before)
        for edits in self.passes:
            starts = _shifted(starts, sorted(edits))
        blocks: list[Match] = []
        for offset, b in _line_starts(self.after).items():
            if (a := starts.get(offset)) is None or self.before[a] != self.after[b]:
                continue
            last = blocks[-1] if blocks else None
            if last and (last.a + last.size, last.b + last.size) == (a, b):
                blocks[-1] = Match(last.a, last.b, last.size + 1)
            else:
                blocks.append(Match(a, b, 1))
        return [*blocks, Match(len(self.before), len(self.after), 0)]


def _line_starts(lines: list[str]) -> dict[int, int]:
    """Each line's index, by its offset."""
    return dict(zip(accumulate(map(len, lines), initial=0), range(len(lines)), strict=False))


def _shifted(starts: dict[int, int], edits: list[Edit]) -> dict[int, int]:
    """Move the offsets past the edits. A line whose start they replace is left out."""
    ends = [edit.end for edit in edits]
    shifts = list(accumulate((len(text) - (end - start) for start, end, text in edits), initial=0))
    shifted = {}
    for offset, line in starts.items():
        done = bisect_right(ends, offset)
        if done == len(edits) or offset < edits[done].start:
            shifted[offset + shifts[done]] = line
    return shifted
