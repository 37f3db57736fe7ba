"""Looks up tool calls in a running session's transcripts, where no event tells enough.

Claude Code does not promise their format. Whatever cannot be read counts as no call.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

_UNREADABLE = (OSError, ValueError, RecursionError, LookupError, TypeError)
_RECENT_BYTES = 1 << 20


def calls_of(tool: str, transcript: object) -> Iterator[dict[str, Any]]:
    """Each call of the tool, with its `id` and `input`."""
    if isinstance(transcript, str) and os.path.isfile(path := os.path.expanduser(transcript)):
        with open(path, "rb") as lines:
            for line in lines:
                yield from _calls_in(line, tool)


def agent_running(command: str, folder: str) -> str | None:
    """The type of the sub-agent that waits for this shell command. `folder` has the transcripts."""
    quoted = json.dumps(command, ensure_ascii=False).encode(errors="replace")
    for path in Path(folder).rglob("agent-*.jsonl") if folder else ():
        with suppress(*_UNREADABLE), open(path, "rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - _RECENT_BYTES, 0))
            recent = file.read()
            lines = (line for line in recent.split(b"\n") if quoted in line)
            for call in (call for line in lines for call in _calls_in(line, "Bash")):
                is_answered = f'"tool_use_id":"{call["id"]}"'.encode() in recent
                if call["input"]["command"] == command and not is_answered:
                    return str(json.loads(path.with_suffix(".meta.json").read_bytes())["agentType"])
    return None


def _calls_in(line: bytes, tool: str) -> list[dict[str, Any]]:
    with suppress(*_UNREADABLE):
        if f'"{tool}"'.encode() in line:
            blocks = json.loads(line)["message"]["content"]
            return [each for each in blocks if each["type"] == "tool_use" and each["name"] == tool]
    return []
