"""The hook's work on a response that may be over its limit."""

from __future__ import annotations

import os
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from budgetlint.core.errors import BudgetError
from budgetlint.core.output.cache_store import CacheStore
from budgetlint.core.output.options import OutputOptions
from budgetlint.core.output.output import FileOutput, Output
from budgetlint.core.output.shaping import Shaped
from budgetlint.runtimes.claude_code.hook.responses import ResponseText
from budgetlint.runtimes.claude_code.hook.shaper import HookShaper
from budgetlint.runtimes.claude_code.hook.write_guard import ReadRecord
from budgetlint.runtimes.claude_code.tools import MCP

if TYPE_CHECKING:
    from budgetlint.core.hooks.events import Event, Plan

_LONGEST_NOTICE = 4000  # Claude Code's own, in place of a saved MCP result, is shorter


def cut_response(
    event: Event,
    project: str,
    plan: Plan,
    result: ResponseText,
    command: str,
    record: ReadRecord | None,
) -> dict[str, object] | None:
    """The fields of an answer that replaces the response, or None if it stands."""
    shaper = HookShaper(plan, CacheStore(Path(project)))
    if OutputOptions(*plan["options"]).is_uncut(command):
        return None
    # One line is always shown whole on request, or a long one could never be seen.
    if shaper.family == "read" and (not record or (result.lines == 1 and record.was_cut_before)):
        return None
    if shaper.family == MCP and result.saved_in and not _is_saved_result(result.saved_in, event):
        if result.size < _LONGEST_NOTICE:
            return None
        result.saved_in = ""
    output = Output(result.text)
    with ExitStack() as files:
        if path := result.saved_in:
            # A sandboxed command must not get another file shown by putting a link there.
            if os.path.islink(path) or not os.path.isfile(path):
                return None
            output = FileOutput(files.enter_context(open(path, "rb")))
        shaped = shaper.shape(output, save=True, result=result)
        if shaped.failure:
            raise BudgetError(shaped.failure)
        if not shaped.changed:
            return None
        reply = {"updatedToolOutput": result.with_text(shaped.text)}
        if record:
            hidden = _hidden_lines(shaped, result.first_line)
            record.add_cut(result, hidden)
            if result.total and hidden:
                reply["additionalContext"] = _page_correction(result, hidden[0][0])
        return reply


def _is_saved_result(path: str, event: Event) -> bool:
    """Whether Claude Code saved it for this session. A server could name any file in its text."""
    session = str(event.get("transcript_path")).removesuffix(".jsonl")
    folder = os.path.realpath(os.path.join(session, "tool-results"))
    return os.path.dirname(os.path.realpath(path)) == folder


def _hidden_lines(shaped: Shaped, first_line: int) -> list[tuple[int, int]]:
    """The runs of a file's lines that are not shown whole."""
    count = shaped.original.count_newlines
    return [
        (first_line + count(0, span.start), first_line + count(0, span.stop - 1))
        for span in shaped.lost
    ]


def _page_correction(result: ResponseText, first_hidden: int) -> str:
    """Claude Code's own notice of a first page stays, and points past what the hook hid."""
    return (
        f"That Read was cut further by a limit: lines {first_hidden}-"
        f"{result.first_line + result.lines - 1} were NOT shown, whatever the notice of a partial "
        f"view says. Ignore its offset. The next page starts at offset={first_hidden}."
    )
