"""Looks up tool calls in a running session's transcripts, where no event tells enough.

Claude Code does not promise their format. Whatever cannot be read counts as no call.
"""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

_T = TypeVar("_T")
_UNREADABLE = (OSError, ValueError, RecursionError, LookupError, TypeError)
_RECENT_BYTES = 1 << 20
_MOST_SECONDS_LATE = 2


def calls_of(tool: str, transcript: object) -> Iterator[dict[str, Any]]:
    """Each call of the tool, with its `id` and `input`."""
    if isinstance(transcript, str) and os.path.isfile(path := os.path.expanduser(transcript)):
        with open(path, "rb") as lines:
            for line in lines:
                yield from _calls_in(line, tool)


def wait_for_call(tool: str, call_id: object, transcript: object) -> None:
    _soon(lambda: any(call.get("id") == call_id for call in calls_of(tool, transcript)))


def agent_running(command: str, folder: str) -> str | None:
    """The type of the sub-agent that waits for this shell command. `folder` has the transcripts."""

    def waiting() -> Path | None:
        paths = [*Path(folder).rglob("agent-*.jsonl"), session]
        return next((path for path in paths if _waits_for(command, path)), None)

    session = Path(f"{Path(folder).parent}.jsonl")
    if os.path.isdir(folder) and (path := _soon(waiting)) and path != session:
        with suppress(*_UNREADABLE):
            return str(json.loads(path.with_suffix(".meta.json").read_bytes())["agentType"])
    return None


def _soon(find: Callable[[], _T]) -> _T:
    """Claude Code writes a transcript a moment late, and a session may keep none."""
    deadline = time.monotonic() + _MOST_SECONDS_LATE
    while not (found := find()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return found


def _waits_for(command: str, transcript: Path) -> bool:
    quoted = json.dumps(command, ensure_ascii=False).encode(errors="replace")
    with suppress(*_UNREADABLE), open(transcript, "rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _RECENT_BYTES, 0))
        recent = file.read()
        lines = (line for line in recent.split(b"\n") if quoted in line)
        return any(
            call["input"]["command"] == command
            and f'"tool_use_id":"{call["id"]}"'.encode() not in recent
            for line in lines
            for call in _calls_in(line, "Bash")
        )
    return False


def _calls_in(line: bytes, tool: str) -> list[dict[str, Any]]:
    with suppress(*_UNREADABLE):
        if f'"{tool}"'.encode() in line:
            blocks = json.loads(line)["message"]["content"]
            return [each for each in blocks if each["type"] == "tool_use" and each["name"] == tool]
    return []
