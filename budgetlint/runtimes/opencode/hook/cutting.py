"""Focuses a command's output, or an MCP result, within OpenCode's `tool_output`."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from budgetlint.core.errors import BudgetError
from budgetlint.core.files import write_private
from budgetlint.core.hooks.events import command_in, text_in
from budgetlint.core.hooks.focusing import cut_to_fit, focus_cutter
from budgetlint.core.output.decoding import as_utf8
from budgetlint.core.output.options import OutputOptions
from budgetlint.core.output.output import FileOutput, Output
from budgetlint.core.output.shaping import Shaped, Shaper
from budgetlint.core.output.spool import Spool
from budgetlint.core.output.store import hex_digest

if TYPE_CHECKING:
    from budgetlint.core.hooks.events import Event, Plan

_NOTICE = "...output truncated...\n\nFull output saved to: {}\n\n"
_REMARKS = re.compile(r"\n\n<(shell|bash)_metadata>\n(?:(?!\n\n<).)*</\1_metadata>\Z", re.S)
"""What OpenCode adds after an output, such as that the command ran out of time."""
_NO_OUTPUT = "(no output)"


def focused_command(event: Event, plan: Plan) -> str | None:
    text, path = event["text"], text_in(event, "saved_in")
    notice = _NOTICE.format(path)
    if not text.startswith(notice) or _options(plan).is_uncut(command_in(event.get("args"))):
        return None
    remarks = found[0] if (found := _REMARKS.search(text)) else ""
    end = text[len(notice) : len(text) - len(remarks)]
    with open(path, "rb") as stream:
        output = _with_end(
            FileOutput(stream), b"" if end == _NO_OUTPUT else end.encode(errors="replace")
        )
        shaped = _focused(output, Path(path), plan, remarks)
        return shaped.text if shaped else None


def focused_result(event: Event, plan: Plan) -> str | None:
    if _options(plan).is_uncut():
        return None
    output = Output(event["text"])
    if not isinstance(milliseconds := event.get("time"), int):
        raise BudgetError("the event has no whole number in `time`")
    # OpenCode's own names start with the time, by which it removes old files.
    name = f"tool_{milliseconds * 4096 % 16**12:012x}{hex_digest(output, 'sha256')[:14]}"
    path = Path(plan["folder"], name)
    if not (shaped := _focused(output, path, plan)):
        return None
    write_private(path, output.chunks())
    return shaped.text


class HookShaper(Shaper):
    """What the model gets of a tool's output in OpenCode with our hook, for previews."""

    shapes_failures = True

    def __init__(self, native: Shaper, plan: Plan) -> None:
        self._native, self._plan = native, plan
        self.max_bytes, self.max_lines = native.max_bytes, native.max_lines

    def shape(self, output: Output, *, save: bool = False) -> Shaped:
        unhooked = self._native.shape(output, save=save)
        shaped = unhooked.uri and _focused(as_utf8(output), Path(unhooked.uri), self._plan)
        return shaped._replace(exceeded=unhooked.exceeded) if shaped else unhooked


def _focused(output: Output, path: Path, plan: Plan, remarks: str = "") -> Shaped | None:
    cutter = focus_cutter(plan["bytes"], plan["lines"], path, _options(plan).keep_lines)
    return cut_to_fit(cutter, output, lambda text: text + remarks)


def _with_end(saved: Output, end: bytes) -> Output:
    """The saved output, and what it lacks of the end that OpenCode shows: it is written late."""
    last = saved.read(max(saved.size - len(end), 0))
    if last == end:
        return saved
    opening = end[:1]
    start = last.find(opening)
    while start >= 0 and not end.startswith(memoryview(last)[start:]):
        start = last.find(opening, start + 1)
    whole = Spool()
    for chunk in saved.chunks():
        whole.write(chunk)
    whole.write(end[len(last) - start :] if start >= 0 else end)
    return whole


def _options(plan: Plan) -> OutputOptions:
    return OutputOptions(*plan["options"])
