"""Keeps the model from overwriting lines of a file that the hook hid from it.

Claude Code takes a file as read even if the hook cut the text. So from the first cut on, the hook
records which lines each Read hid and showed. A record is for one file. Reads run in parallel, so
each only appends a line to it, which names its conversation and its call.
"""

from __future__ import annotations

import json
import os
import sys
import time

from budgetlint.core.cache import results_folder
from budgetlint.core.inputs import digest

TYPE_CHECKING = False  # importing `typing` would cost as much as all the rest
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from budgetlint.core.hooks.events import Event
    from budgetlint.runtimes.claude_code.hook.responses import ResponseText

    Lines = list[tuple[int, int]]
    """Runs of lines, each as its first and its last."""

_FORGOTTEN_AFTER_SECONDS = 30 * 24 * 3600  # Claude Code then forgets the session too
_MOST_RUNS_NAMED = 5


class ReadRecord:
    def __init__(self, file: str, location: str, event: Event) -> None:
        self._file, self._location, self._event = file, location, event
        self._conversation = [event.get("session_id"), event.get("agent_id")]

    @classmethod
    def of(cls, event: Event) -> ReadRecord | None:
        """The record of the file that a Read or a Write names. None if none can be kept."""
        arguments, cache = event.get("tool_input"), results_folder()
        typed = arguments.get("file_path") if isinstance(arguments, dict) else None
        if not (cache and isinstance(typed, str)):
            return None
        file = os.path.realpath(os.path.join(event.get("cwd", ""), os.path.expanduser(typed)))
        name = file if sys.platform == "linux" else file.casefold()
        key = digest(ascii(name).encode()).hex()
        return cls(file, os.path.join(os.path.dirname(cache), "reads", key), event)

    @property
    def was_cut_before(self) -> bool:
        """Whether this conversation has had a Read of the file cut."""
        return any(entry["hidden"] for entry in self._reads()[1])

    def add_whole(self, result: ResponseText) -> None:
        if os.path.exists(self._location):
            self._append(result, [], result.lines)

    def add_cut(self, result: ResponseText, hidden: Lines) -> None:
        folder = os.path.dirname(self._location)
        os.makedirs(folder, 0o700, exist_ok=True)
        for entry in os.scandir(folder):
            if time.time() - entry.stat().st_mtime > _FORGOTTEN_AFTER_SECONDS:
                os.unlink(entry.path)
        self._append(result, hidden, result.lines - sum(b - a + 1 for a, b in hidden))

    def _append(self, result: ResponseText, hidden: Lines, shown: int) -> None:
        last = result.first_line + result.lines - 1
        entry = {
            "conversation": self._conversation,
            "call": self._event.get("tool_use_id"),
            "version": self._version(),
            "file_lines": max(result.file_lines - self._ends_in_newline(), last),
            "shown": _without([(result.first_line, last)], hidden),
            "hidden": hidden,
            "step": max(shown, 1) if hidden else 0,
        }
        # Claude Code refuses a Write after its own first page, but only until the next Read.
        if result.total:
            entry["hidden"] = [*hidden, (last + 1, entry["file_lines"])]
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
        with open(os.open(self._location, flags, 0o600), "wb", buffering=0) as record:
            record.write(json.dumps(entry).encode() + b"\n")

    def refusal_of_write(self) -> str | None:
        if not os.path.isfile(self._file):
            return None
        own, entries = self._reads()
        # A sub-agent may not have seen what its caller did, so its own Reads must be enough too.
        if not (unseen := self._unseen(entries) or self._unseen(own)):
            return None
        runs = ", ".join(f"{a}-{b}" if a < b else str(a) for a, b in unseen[:_MOST_RUNS_NAMED])
        more = " and more" if len(unseen) > _MOST_RUNS_NAMED else ""
        step = min((entry["step"] for entry in entries if entry["step"]), default=1)
        first, last = unseen[0]
        return (
            f"A limit on output cut your Read of {self._file}, so you have not seen these lines of "
            f"it as it is now: {runs}{more}. Write would destroy them. Read them first, in pieces "
            f"that are short enough to be shown whole (offset={first}, "
            f"limit={min(step, last - first + 1)}, and so on), or change the file with Edit."
        )

    def _reads(self) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        """This conversation's own Reads, and those together with the ones that it may inherit.

        A fork has a new id, but its transcript repeats the calls of the session that it came from.
        A sub-agent's event names its caller's transcript.
        """
        if not os.path.exists(self._location):
            return [], []
        with open(self._location, "rb") as record:
            entries = [json.loads(line) for line in record]
        own = [entry for entry in entries if entry["conversation"] == self._conversation]
        if len(own) == len(entries):
            return own, own

        from budgetlint.runtimes.claude_code.hook.calls import calls_of, wait_for_call

        event, transcript = self._event, self._event.get("transcript_path")
        if event.get("tool_use_id") and not event.get("agent_id"):
            wait_for_call(event["tool_name"], event["tool_use_id"], transcript)
        calls = {call.get("id") for call in calls_of("Read", transcript)}
        return own, [
            entry
            for entry in entries
            if entry["conversation"] == self._conversation or entry["call"] in calls
        ]

    def _unseen(self, entries: list[dict[str, Any]]) -> Lines:
        """If the file changes while lines are unseen, they may have moved: then all count."""
        unseen: Lines = []
        version = None
        for version in dict.fromkeys(entry["version"] for entry in entries):
            reads = [entry for entry in entries if entry["version"] == version]
            hidden = (run for entry in reads for run in entry["hidden"])
            needed = [(1, reads[0]["file_lines"])] if unseen else _joined(hidden)
            unseen = _without(needed, [run for entry in reads for run in entry["shown"]])
        if unseen and version != self._version():
            with open(self._file, "rb") as file:
                return _joined([(1, sum(1 for _ in file))])
        return unseen

    def _version(self) -> str:
        if not os.path.isfile(self._file):
            return ""
        status = os.stat(self._file)
        return f"{status.st_size}:{status.st_mtime_ns}"

    def _ends_in_newline(self) -> bool:
        """Claude Code then counts one more line, which is empty."""
        if not os.path.isfile(self._file):
            return False
        with open(self._file, "rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
            return file.read(1) == b"\n"


def _joined(runs: Iterable[tuple[int, int]]) -> Lines:
    joined: Lines = []
    for first, last in sorted((first, last) for first, last in runs if first <= last):
        if joined and first <= joined[-1][1] + 1:
            joined[-1] = joined[-1][0], max(joined[-1][1], last)
        else:
            joined.append((first, last))
    return joined


def _without(runs: Lines, removed: Lines) -> Lines:
    for start, stop in _joined(removed):
        pieces = (((a, min(b, start - 1)), (max(a, stop + 1), b)) for a, b in runs)
        runs = _joined(piece for pair in pieces for piece in pair)
    return runs
