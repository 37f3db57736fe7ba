"""Focuses a result of Gemini CLI's, and keeps what stands around the output: the tag that marks it
as untrusted, and the exit code.

No answer replaces a result directly. The hook writes its text to a file, and has Gemini CLI run
`read_file` on that in the original call's place.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from budgetlint.core.errors import BudgetError
from budgetlint.core.files import write_private
from budgetlint.core.hooks.events import text_in
from budgetlint.core.hooks.focusing import cut_to_fit, focus_cutter
from budgetlint.core.hooks.processes import words_of_ancestors
from budgetlint.core.output.options import OutputOptions
from budgetlint.core.output.output import Output
from budgetlint.core.output.shaping import Shaped
from budgetlint.core.output.store import hex_digest
from budgetlint.runtimes.gemini.hook import EVENT, READ, SHELL

if TYPE_CHECKING:
    from budgetlint.core.hooks.events import Event, Plan

_OPEN, _CLOSE = "<untrusted_context>\n", "</untrusted_context>"
_WRAPPED = re.compile(rf"(<untrusted_context[^>\n]*>\n)(.*)(\n{_CLOSE})", re.S)
_HOW_IT_ENDED = re.compile(
    r"(?:\nError: .*)?(?:\nExit Code: .*)?(?:\nSignal: .*)?"
    r"(?:\nBackground PIDs: .*)?(?:\nProcess Group PGID: .*)?\Z"
)
_POLICY_FLAG = re.compile(r"--(?:policy|admin-policy|adminPolicy)(?:=|$)")
_SHELL_LABEL = "Output: "
_ERROR_DATA = " with response: "
# `read_file` shortens a file with more lines or longer ones, and takes control codes for binary.
_MOST_LINES, _LONGEST_LINE = 2000, 2000
_CONTROL_CODES = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


class Result(NamedTuple):
    """A tool's output, and the text around it."""

    before: str
    output: str
    after: str


def focused_answer(event: Event, texts: list[str], command: str, plan: Plan) -> object:
    if OutputOptions(*plan["options"]).is_uncut(command):
        return None
    is_error = bool(event["tool_response"].get("error"))
    result = _error_result(texts[0]) if is_error else _result(texts, event["tool_name"] == SHELL)
    has_failed = is_error or "\nExit Code: " in result.after
    can_read = plan["can_read"] and not _has_policy_flag()
    if not (can_read or has_failed):
        return None
    output = Output(result.output)
    path = saved_path(_temporary_folder(event), text_in(event, "session_id"), output)
    if not (shaped := focused(result.before, output, result.after, path, plan)):
        return None
    write_private(path, output.chunks())
    if is_error or not can_read:
        return {"decision": "deny", "reason": shaped.text}  # the model gets it as the call's error
    shown = path.with_suffix(f".{hex_digest(Output(shaped.data), 'sha256')[:8]}.txt")
    write_private(shown, [shaped.data])
    call = {"name": READ, "args": {"file_path": str(shown)}}
    return {"hookSpecificOutput": {"hookEventName": EVENT, "tailToolCallRequest": call}}


def focused(before: str, output: Output, after: str, path: Path, plan: Plan) -> Shaped | None:
    """The whole result that the model gets. None if the limit leaves no room for any output."""

    def finish(text: str) -> str:
        text = _CONTROL_CODES.sub("\ufffd", text).replace(_CLOSE, "&lt;/untrusted_context&gt;")
        lines = (before + text.removesuffix("\n") + after).split("\n")
        return "\n".join(piece for line in lines for piece in _readable_pieces(line))

    size = min(plan["characters"], plan["bytes"])
    keep_lines = OutputOptions(*plan["options"]).keep_lines
    return cut_to_fit(focus_cutter(size, _MOST_LINES, path, keep_lines), output, finish)


def saved_path(temporary_folder: Path, session: str, output: Output) -> Path:
    """Beside Gemini CLI's own saved outputs, where the model may read it without asking."""
    folder = temporary_folder / "tool-outputs" / f"session-{re.sub('[^0-9A-Za-z-]', '_', session)}"
    return folder / f"{hex_digest(output, 'sha256')[:12]}.txt"


def _has_policy_flag() -> bool:
    """Such a policy may take `read_file` away. A shell and a launcher may stand between us."""
    return any(map(_POLICY_FLAG.match, words_of_ancestors(3)))


def _readable_pieces(line: str) -> list[str]:
    is_narrow = len(line.encode("utf-16-le", "replace")) == 2 * len(line)
    width = _LONGEST_LINE if is_narrow else _LONGEST_LINE // 2
    return [line[start : start + width] for start in range(0, len(line) or 1, width)]


def _result(texts: list[str], is_shell: bool) -> Result:
    parts = [
        Result(*wrapped.groups()) if (wrapped := _WRAPPED.fullmatch(text)) else Result("", text, "")
        for text in texts
    ]
    before, _, after = max(parts, key=lambda part: len(part.before))
    output = "\n".join(part.output for part in parts)
    if not (is_shell and output.startswith(_SHELL_LABEL)):
        return Result(before, output, after)
    ending = _HOW_IT_ENDED.search(output, max(len(output) - _LONGEST_LINE, 0))
    assert ending
    return Result(
        before + _SHELL_LABEL, output[len(_SHELL_LABEL) : ending.start()], ending[0] + after
    )


def _error_result(text: str) -> Result:
    """An MCP server's error, whose text Gemini CLI quotes as JSON on one line."""
    result = _result([text], is_shell=False)
    summary, _, data = result.output.rpartition(_ERROR_DATA)
    try:
        texts = list(_texts_in(json.loads(data)))
    except (ValueError, RecursionError):
        return result
    return Result(_OPEN, "\n".join([summary, *texts]), f"\n{_CLOSE}") if texts else result


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, dict) and isinstance(value.get("text"), str):
        yield value["text"]
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)


def _temporary_folder(event: Event) -> Path:
    for folder in Path(text_in(event, "transcript_path")).parents:
        if folder.name == "chats":
            return folder.parent
    raise BudgetError("the event's `transcript_path` does not lead to Gemini CLI's own folder")
