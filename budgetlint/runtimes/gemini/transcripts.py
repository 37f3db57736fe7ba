"""Gemini CLI's chat files: JSON Lines or, until early 2026, one JSON document.

A message is written again under the same id each time that it grows.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from budgetlint.core.transcript_files import file_lines, json_lines_under
from budgetlint.core.transcripts import (
    START,
    UNKNOWN_TOOL,
    UNREADABLE,
    Count,
    Location,
    Request,
    ToolResult,
    Transcript,
    Unwrapped,
    decoded,
    first_text,
    is_within,
    loose_record,
    opening_records,
    seconds_of,
    typed_records,
)
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.gemini.places import user_folder

_KNOWN_TYPES = frozenset({"", "user", "gemini", "info", "warning", "error"})
_DOCUMENT = re.compile(rb'\{\s*"sessionId":.*?"projectHash":[^{}]*"messages":', re.DOTALL)
_CUT_OPENING = re.compile(r"\AOutput too large\. Showing first .*\n")
_CUT_MARKER = re.compile(r"\n\n\.\.\. \[.{1,20} characters omitted\] \.\.\.\n\n")
_WRAPPER = re.compile(r"\A<untrusted_context[^>\n]*>\n(.*)\n</untrusted_context>\Z", re.DOTALL)
_SHELL_FOOTER = re.compile(r"(?:\nExit Code: -?\d+)?(?:\nProcess Group PGID: \d+)?\Z")
_SHELL = "run_shell_command"


class _Tokens(msgspec.Struct, gc=False):
    input: Count = 0
    """With the cached ones."""
    cached: Count = 0
    output: Count = 0
    thoughts: Count = 0


class _Call(msgspec.Struct, rename="camel", gc=False):
    id: str = ""
    name: str = UNKNOWN_TOOL
    args: msgspec.Raw = msgspec.Raw(b"{}")
    status: str = ""
    result: Any = None
    agent_id: str | None = None


class _Patch(msgspec.Struct, rename="camel", gc=False):
    remove_ids: list[str] = []


class _Update(msgspec.Struct, gc=False):
    messages: "list[_Record] | None" = None


class _Record(msgspec.Struct, rename="camel", gc=False):
    """A message, the file's header, or a change to the history."""

    type: str = ""
    id: str = ""
    timestamp: str | None = None
    content: Any = None
    model: str | None = None
    tokens: _Tokens | None = None
    tool_calls: list[_Call] | None = None
    session_id: str = ""
    kind: str | None = None
    rewind_to: str | None = msgspec.field(default=None, name="$rewindTo")
    patch: _Patch | None = msgspec.field(default=None, name="$patch")
    update: _Update | None = msgspec.field(default=None, name="$set")


class ChatFile(Transcript):
    runtime = "gemini"
    home = "~/.gemini/tmp"
    file_patterns = ("session-*.json",)
    shaper_adds_frame = True
    common_names = {  # noqa: RUF012
        _SHELL: "Bash",
        "read_file": "Read",
        "replace": "Edit",
        "write_file": "Write",
        "activate_skill": "Skill",
    }

    def __init__(self) -> None:
        super().__init__()
        self._at = START
        self._agent = ""
        self._before: dict[str, int] = {}
        """For each message in the context, the last request before it."""
        self._request_of: dict[str, int] = {}
        self._answered: set[tuple[int, str]] = set()

    @staticmethod
    def find(workspace: Workspace, project: Path | None) -> Iterator[Location]:
        home = user_folder(workspace)
        hashed = hashlib.sha256(os.fsencode(project or "")).hexdigest()
        for chats in sorted(home.glob("tmp/*/chats")) if home else ():
            if chats.parent.name == hashed or is_within(_project_of(chats), project):
                # A resumed document is copied to a newer file, whose messages then count first.
                files = [*json_lines_under(chats), *sorted(chats.glob("session-*.json"))]
                yield from map(Location, files)

    @staticmethod
    def recognises(record: Mapping[str, Any]) -> bool:
        return record.get("type") == "gemini" or {"sessionId", "projectHash"} <= record.keys()

    @staticmethod
    def sessions_in(path: Path, opening: bytes) -> list[Location] | None:
        is_named_so = path.match("session-*.json") and b'"messages"' in opening
        return [Location(path)] if is_named_so or _DOCUMENT.match(opening) else None

    @staticmethod
    def companion_folder(path: Path) -> Path | None:
        session = next(opening_records(file_lines(path)), {}).get("sessionId")
        is_name = isinstance(session, str) and re.fullmatch(r"[\w-]+", session)
        return path.parent / str(session) if is_name else None

    def lines(self, location: Location) -> Iterator[bytes]:
        self.folder = _project_of(location.path.parent) or ""
        lines = file_lines(location.path)
        first = next(lines, b"")
        if location.path.suffix != ".json" and first.strip() != b"{" and not _DOCUMENT.match(first):
            yield first
            yield from lines
            return
        try:
            document = loose_record(first + b"".join(lines))
        except UNREADABLE:
            self.skipped.corrupt_lines += 1
            return
        messages = document.pop("messages", None)
        for record in (document, *(messages if isinstance(messages, list) else ())):
            yield json.dumps(record).encode()

    def results(self, lines: Iterable[bytes]) -> Iterator[ToolResult]:
        for line, record in typed_records(lines, _Record, _KNOWN_TYPES, self.skipped):
            if record.type == "gemini":
                yield from self._respond(record, line)
            elif record.type == "user" and record.id not in self._before:
                self._before[record.id] = self._at
                text = _text_of(record.content)
                if not text.startswith("<session_context>"):
                    self.add_text(self._at, text, is_prompt=True)
            elif record.kind == "subagent":
                self._agent = record.session_id
            elif record.rewind_to:
                self._at = self._before.get(record.rewind_to, self._at)
            elif record.patch:
                self._remove(set(record.patch.remove_ids))
            elif record.update and record.update.messages is not None:
                self._remove(self._before.keys() - {each.id for each in record.update.messages})

    def _respond(self, record: _Record, line: int) -> Iterator[ToolResult]:
        at = self._request_of.get(record.id)
        if at is None:
            self._before[record.id] = self._at
            time, model = seconds_of(record.timestamp), record.model or ""
            at = self._at = self._request_of[record.id] = self.add_request(
                Request(self._at, record.id, None, bool(model), time, model, self._agent)
            )
        request = self.requests[at]
        request.answer = self.estimator.count(_text_of(record.content))
        if tokens := record.tokens:
            request.is_request, request.has_thinking = True, tokens.thoughts > 0
            request.input, request.cached = tokens.input, min(tokens.cached, tokens.input)
            request.output = tokens.output + tokens.thoughts
        # The next message of the user repeats these results.
        for call in record.tool_calls or ():
            if call.result is not None and (at, call.id) not in self._answered:
                self._answered.add((at, call.id))
                if call.agent_id:
                    name = first_text(decoded(call.args), ["agent_name"])
                    self.agent_names[call.agent_id] = name if "agent" in call.name else call.name
                text, identity = _result_text(call), (record.id, call.id)
                failed = call.status == "error" or _has_failed(call.name, text)
                yield ToolResult(call.name, call.args, text, failed, line, at, identity)

    def _remove(self, ids: set[str]) -> None:
        """A compression removes the older messages, and keeps the rest."""
        has_dropped = any(each in self._request_of for each in ids & self._before.keys())
        self._before = {each: at for each, at in self._before.items() if each not in ids}
        if has_dropped:
            kept = {self._request_of[each] for each in self._before if each in self._request_of}
            self._at = self.compact(self._at, kept)

    @staticmethod
    def unwrap(result: ToolResult) -> Unwrapped:
        text, was_cut = _CUT_OPENING.subn("", result.text)
        if was_cut:
            text = _CUT_MARKER.sub("", text, count=1)
        if wrapped := _WRAPPER.match(text):
            text = wrapped[1]
        if result.tool == _SHELL:
            end = max(len(text) - 100, 0)
            text = (text[:end] + _SHELL_FOOTER.sub("", text[end:])).removeprefix("Output: ")
        frame_bytes = 0 if was_cut else len(result.text.encode()) - len(text.encode())
        return Unwrapped(text, frame_bytes, was_cut=bool(was_cut))


def _project_of(chats: Path) -> str | None:
    with suppress(OSError):
        return os.fsdecode((chats.parent / ".project_root").read_bytes()).strip()
    return None


def _has_failed(tool: str, text: str) -> bool:
    return tool == _SHELL and re.search(r"\nExit Code: -?[1-9]", text[-100:]) is not None


def _parts(content: object) -> list[dict[str, Any]]:
    parts = content if isinstance(content, list) else [content]
    return [part if isinstance(part, dict) else {"text": part} for part in parts]


def _text_of(content: object) -> str:
    texts = (part.get("text") for part in _parts(content) if not part.get("thought"))
    return "".join(text for text in texts if isinstance(text, str))


def _result_text(call: _Call) -> str:
    """A result may hold those of the parallel calls too, so the call's id picks one."""
    answers = (part.get("functionResponse") for part in _parts(call.result))
    for answer in answers:
        if isinstance(answer, dict) and answer.get("id", call.id) == call.id:
            return first_text(answer.get("response"), ("output", "error"))
    return _text_of(call.result)


TRANSCRIPT = ChatFile
