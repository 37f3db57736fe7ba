"""The cutter: an output within caps that hold for the whole result, notices included.

cut = Cutter(8192, focus=True, store=CacheStore()).shape(Output(log), save=True)
"""

import sys
from collections.abc import Callable, Sequence
from copy import copy
from functools import partial

from budgetlint.core.cutter import notices
from budgetlint.core.cutter.closing import Closing, Losses
from budgetlint.core.cutter.diffs import is_diff, keep_diff
from budgetlint.core.cutter.ends import Ends, keep_ends, tail_without_marker
from budgetlint.core.cutter.evidence import Evidence
from budgetlint.core.cutter.focus import keep_evidence, keep_unusual
from budgetlint.core.cutter.json_items import keep_json
from budgetlint.core.cutter.kept import Kept
from budgetlint.core.cutter.notices import Fetch
from budgetlint.core.cutter.pieces import Clean, Piece, Reader
from budgetlint.core.cutter.wanted import wanted_pieces, with_wanted
from budgetlint.core.output.output import Output
from budgetlint.core.output.shaping import Shaped, Shaper
from budgetlint.core.output.store import SavedOutput, Store, StoreError

_LEAST_TEXT = 24  # bytes of the output itself, which outrank any notice


class Cutter(Shaper):
    """Fit keeps the ends of an output. Focus also keeps the evidence between them."""

    def __init__(
        self,
        max_bytes: int | None = None,
        max_lines: int | None = None,
        *,
        focus: bool = False,
        head_lines: int | None = None,
        tail_lines: int | None = None,
        keep_lines: Sequence[str] = (),
        store: Store | None = None,
        tool: str = "Bash",
        pointer: Callable[[SavedOutput, Fetch], str] = notices.spill_command,
        message: str = "",
        clean: Clean | None = None,
        bytes_setting: str | None = None,
        lines_setting: str | None = None,
    ) -> None:
        self.max_bytes, self.max_lines, self.focus = max_bytes, max_lines, focus
        self.head_lines, self.tail_lines = head_lines, tail_lines
        """The most lines wanted from the start, and from the end. None: as many as fit."""
        self.keep_lines = keep_lines
        """Regular expressions for lines that get their room before all others."""
        self.store, self.tool = store, tool
        """Where the whole output is saved, and under which name."""
        self.pointer = pointer
        """Words the last notice, which tells the model how to get more."""
        self.message = message
        """The user's own notice, which goes before ours."""
        self.clean = clean
        """Drops colour codes from kept text. It must keep every newline, and never add a byte."""
        self.bytes_setting, self.lines_setting = bytes_setting, lines_setting
        """The names of the caps, for `Shaped.exceeded`."""

    def with_caps(self, max_bytes: int | None, max_lines: int | None) -> "Cutter":
        other = copy(self)
        other.max_bytes, other.max_lines = max_bytes, max_lines
        vars(other).pop("safe_size", None)  # it was worked out from the old cap
        return other

    def shape(self, output: Output, *, save: bool = False) -> Shaped:
        too_long = self.max_lines is not None and output.newlines >= self.max_lines
        too_large = self.max_bytes is not None and output.size > self.max_bytes
        if not (too_long or too_large):
            return Shaped.unchanged(output)
        saved, evidence, warnings = None, None, []
        try:
            saved = self.store.put(self.tool, output, save=save) if self.store else None
        except StoreError as error:
            warnings.append(f"the spill is refused, so the hidden text is lost: {error}")
        try:
            # The errors in a diff are only its code's words.
            evidence = Evidence(Output(b"") if is_diff(output) else output)
        except StoreError as error:
            warnings.append(f"errors were not looked for, since {error}")
        pointer = partial(self.pointer, saved) if saved else None
        cut = self._cut(output, evidence, Closing(output.lines, self.message, pointer))
        names = (too_long and self.lines_setting, too_large and self.bytes_setting)
        return cut._replace(
            strategy="focus" if self.focus else "fit",
            exceeded=[name for name in names if name],
            uri=saved.uri if saved else None,
            warnings=[*warnings, *cut.warnings],
        )

    def _cut(self, output: Output, evidence: Evidence | None, full: Closing) -> Shaped:
        reader = Reader(output, self.clean)
        size = sys.maxsize if self.max_bytes is None else self.max_bytes
        newlines = sys.maxsize if self.max_lines is None else self.max_lines - 1
        errors = evidence.errors if evidence else 0
        worst = Losses.at_most(output, errors)
        # Without evidence, the middle of the output cannot be read.
        is_searched = self.keep_lines and evidence
        wanted = wanted_pieces(reader, self.keep_lines, size) if is_searched else []
        for closing in full.shorter_forms():
            longest = closing.text(worst)
            empty = partial(Kept, reader, size - len(longest), newlines - longest.count(b"\n"))
            kept = empty()
            if kept.bytes_left < _LEAST_TEXT or kept.lines_left < 1:
                continue
            kept, summary = self._choose(empty, evidence, wanted)
            if not any(kept.spans()) and not summary and self.tail_lines != 0:
                continue
            losses = Losses.of(kept, evidence, size, newlines)
            text, end = kept.text(), closing.text(losses, summary)
            if end and text.endswith(b"\n"):
                end = end[1:] + b"\n"
            elif end and len(text + end) < size and (text + end).count(b"\n") < newlines:
                end += b"\n"
            is_short = full.pointer and not closing.pointer
            return Shaped(
                output,
                [text, end],
                warnings=["the caps leave no room for the closing note"] if is_short else [],
                hidden=[range(start.offset, stop.offset) for start, stop in kept.gaps()],
                hidden_errors=losses.errors,
            )
        tail = tail_without_marker(reader, size, max(newlines, 0))
        warning = "the caps leave no room for a marker"
        hidden = [range(tail.start.offset)]
        return Shaped(output, [tail.text], warnings=[warning], hidden=hidden, hidden_errors=errors)

    def _choose(
        self, empty: Callable[[], Kept], evidence: Evidence | None, wanted: Sequence[Piece]
    ) -> tuple[Kept, str]:
        """The pieces to keep, and a notice on the output's structure or on the wanted lines."""
        ends = Ends(self.head_lines, self.tail_lines)
        if self.focus and evidence:
            kept = empty()
            summary = keep_diff(kept, wanted) if is_diff(kept.reader.output) else keep_json(kept)
            if summary and all(map(kept.shows, wanted)):
                return kept, summary
        kept, notice = with_wanted(empty, wanted)
        keep_ends(kept, ends)
        if self.focus and evidence and evidence.is_notable(kept.gaps()):
            kept, notice = with_wanted(empty, wanted)
            keep_evidence(kept, evidence, ends)
        elif self.focus and evidence and any(kept.gap_at(each.offset) for each in evidence.unusual):
            kept, notice = with_wanted(empty, wanted)
            keep_unusual(kept, evidence, ends)
        return kept, notice
