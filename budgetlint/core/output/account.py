"""A report of what shaping did to one output, for a person or a script."""

import codecs
from collections.abc import Iterator
from itertools import islice
from typing import Any

from budgetlint.core.budget import Budget
from budgetlint.core.output.lines import lost_error_lines
from budgetlint.core.output.output import Output
from budgetlint.core.output.shaping import Shaped, Shaper
from budgetlint.core.wording import count

_ERRORS_QUOTED = 5
_ERRORS_COUNTED = 1000


class ShapingReport:
    """What shaping did to an output.

    Making one reads it again, to find the errors that were lost.
    """

    def __init__(
        self, budget: Budget, tool: str, shaper: Shaper, shaped: Shaped, *, save: bool = False
    ) -> None:
        self.tool = tool
        self.shaped = shaped
        self.saved = save and shaped.uri is not None
        self.tokens_before = budget.token_estimator.count(shaped.original)
        self.tokens_after = budget.token_estimator.count(shaped)
        settings = budget.settings(tool)
        self.exceeded = {key: settings[key] for key in shaped.exceeded}
        self.notes = shaper.caveats(shaped.original)
        if save and not shaped.uri:
            self.notes.append("--save wrote nothing, since this output is not spilled")
        growth = shaped.size - shaped.original.size
        grew = (
            f"the output grew by {count(growth, 'byte')}" if growth > 0 and shaped.changed else None
        )
        self.warnings = list(filter(None, [budget.tool_caveat(tool), *shaped.warnings, grew]))
        if shaped.original.read(0, 2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            self.warnings.append(
                "this looks like UTF-16, which PowerShell's `>` writes; its bytes are measured as "
                "they are, so save it as UTF-8"
            )
        self.lost_errors = list(islice(lost_error_lines(shaped), _ERRORS_COUNTED))

    def lines(self, *, can_save: bool = True) -> Iterator[tuple[str, str]]:
        """The report as labels and messages. These quote the output, control codes and all."""
        shaped = self.shaped
        after = f" -> {_measures(shaped, self.tokens_after)}" if shaped.changed else ""
        yield shaped.strategy or "unchanged", _measures(shaped.original, self.tokens_before) + after
        for key, cap in self.exceeded.items():
            yield "note", f"over {key}: {cap.value} ({cap.describe_origin()})"
        if shaped.uri:
            unsaved = "nothing was saved" + ("; --save does that" if can_save else "")
            yield "note", f"saved to {shaped.uri}" if self.saved else unsaved
        yield from (("note", note) for note in self.notes)
        yield from (("warning", warning) for warning in self.warnings)
        if lost := self.lost_errors:
            amount = f"{len(lost):,} or more" if len(lost) == _ERRORS_COUNTED else len(lost)
            yield "warning", f"lines that look like errors are hidden ({amount} in all)"
            yield from ((f"  line {e.number}", e.text.strip()) for e in lost[:_ERRORS_QUOTED])

    def as_json(self) -> dict[str, Any]:
        before, after = self.shaped.original, self.shaped
        return {
            "tool": self.tool,
            "strategy": after.strategy,
            "uri": after.uri,
            "saved": self.saved,
            "bytes_before": before.size,
            "bytes_after": after.size,
            "lines_before": before.lines,
            "lines_after": after.lines,
            "estimated_tokens_before": self.tokens_before,
            "estimated_tokens_after": self.tokens_after,
            "exceeded": {
                key: {"value": cap.value, "origin": cap.origin, "path": cap.path, "line": cap.line}
                for key, cap in self.exceeded.items()
            },
            "lost_error_lines": [{"line": e.number, "text": e.text} for e in self.lost_errors],
            "warnings": self.warnings,
            "notes": self.notes,
            "output": after.text,
        }


def _measures(text: Output | Shaped, tokens: int) -> str:
    size = f"{count(text.lines, 'line')}, {count(text.size, 'byte')}"
    return f"{size}, about {count(tokens, 'token')}"
