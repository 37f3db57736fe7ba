"""OpenCode's sessions, in its SQLite database.

Only the tables `session`, `message` and `part` are read. The others hold accounts.
"""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec

from budgetlint.core.errors import BudgetError
from budgetlint.core.transcripts import (
    START,
    UNKNOWN_TOOL,
    Count,
    Location,
    Request,
    ToolResult,
    Transcript,
    Unwrapped,
    is_within,
    typed_records,
)
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.opencode.places import data_folder

_SESSIONS = "SELECT id, directory FROM session ORDER BY id DESC"  # ids count down with time
_SESSION = "SELECT directory, parent_id FROM session WHERE id = ?"
_PARTS = """
    SELECT message.id, message.time_created, CAST(message.data AS BLOB), CAST(part.data AS BLOB)
    FROM message LEFT JOIN part ON part.message_id = message.id
    WHERE message.session_id = ? ORDER BY message.time_created, message.id, part.id
"""
_CUT_NOTICE = re.compile(
    r"\A\.\.\.output truncated\.\.\.\n\nFull output saved to: .*\n\n"
    r"|\n\n\.\.\.\d+ (?:bytes|lines) truncated\.\.\.\n\nThe tool call succeeded .*\n.*\Z"
)


class _Cache(msgspec.Struct, gc=False):
    read: Count = 0
    write: Count = 0


class _Tokens(msgspec.Struct, gc=False):
    input: Count = 0
    """Without the cached ones."""
    output: Count = 0
    reasoning: Count = 0
    cache: _Cache = msgspec.field(default_factory=_Cache)


class _Message(msgspec.Struct, gc=False):
    role: str = ""
    agent: str = ""
    provider: str = msgspec.field(default="", name="providerID")
    model: str = msgspec.field(default="", name="modelID")
    tokens: _Tokens | None = None
    summary: Any = None
    """True on the response that a compaction asked for."""


class _Metadata(msgspec.Struct, gc=False):
    exit: Any = None


class _State(msgspec.Struct, gc=False):
    status: str = ""
    input: msgspec.Raw = msgspec.Raw(b"{}")
    output: str = ""
    error: str = ""
    metadata: _Metadata | None = None


class _Part(msgspec.Struct, gc=False):
    type: str = ""
    text: str = ""
    synthetic: bool = False
    tool: str = UNKNOWN_TOOL
    call_id: str = msgspec.field(default="", name="callID")
    state: _State | None = None


class _Row(msgspec.Struct, gc=False):
    """A message, or one part of the message before it."""

    type: str
    milliseconds: float = 0
    message: _Message | None = None
    part: _Part | None = None


class Database(Transcript):
    runtime = "opencode"
    home = "~/.local/share/opencode/opencode.db"
    file_patterns = ("opencode*.db",)
    common_names = {name.lower(): name for name in ("Bash", "Read", "Edit", "Write", "Skill")}  # noqa: RUF012

    def __init__(self) -> None:
        super().__init__()
        self._agent = ""

    @staticmethod
    def find(workspace: Workspace, project: Path | None) -> Iterator[Location]:
        folder = data_folder(workspace)
        for path in sorted(folder.glob("opencode*.db")) if folder else ():
            for session, directory in _rows(path, _SESSIONS):
                if is_within(directory, project):
                    yield Location(path, session)

    @staticmethod
    def sessions_in(path: Path, opening: bytes) -> list[Location] | None:
        if not opening.startswith(b"SQLite format 3\0"):
            return None
        return [Location(path, session) for session, _ in _rows(path, _SESSIONS)]

    def lines(self, location: Location) -> Iterator[bytes]:
        for directory, parent in _rows(location.path, _SESSION, location.key):
            self.folder, self._agent = str(directory), location.key if parent else ""
        last = None
        for message_id, time, message, part in _rows(location.path, _PARTS, location.key):
            if message_id != last:
                time = json.dumps(time, default=str).encode()
                yield b'{"type":"row","milliseconds":%b,"message":%b}' % (time, message or b"")
            if part:
                yield b'{"type":"row","part":%b}' % part
            last = message_id

    def results(self, lines: Iterable[bytes]) -> Iterator[ToolResult]:
        at, message = START, _Message()
        for line, row in typed_records(lines, _Row, {"row"}, self.skipped):
            if row.message:
                if message.summary is True:
                    at = self.compact(at)
                message = row.message
                if message.role == "assistant":
                    at = self._respond(message, at, row.milliseconds)
            elif not (part := row.part):
                continue
            elif message.role == "user":
                self.add_text(at, part.text, is_prompt=not part.synthetic)
            elif part.type == "text":
                self.requests[at].answer += self.estimator.count(part.text)
            elif part.type == "reasoning":
                self.requests[at].has_thinking = True
            elif (state := part.state) and state.status in ("completed", "error"):
                failed = state.status == "error" or bool(state.metadata and state.metadata.exit)
                identity = self.requests[at].id, part.call_id
                text = state.output or state.error
                yield ToolResult(part.tool, state.input, text, failed, line, at, identity)

    def _respond(self, message: _Message, parent: int, milliseconds: float) -> int:
        tokens, model = message.tokens or _Tokens(), f"{message.provider}/{message.model}"
        total = tokens.input + tokens.cache.read + tokens.cache.write
        if self._agent and message.agent != "compaction":
            self.agent_names[self._agent] = message.agent
        request = Request(
            parent,
            (milliseconds, model, total),  # a fork gives its copies new ids
            is_request=total > 0,
            time=milliseconds / 1000,
            model=model,
            agent=self._agent,
            input=total,
            cached=tokens.cache.read,
            written=tokens.cache.write,
            output=tokens.output + tokens.reasoning,
            has_thinking=tokens.reasoning > 0,
        )
        return self.add_request(request)

    @staticmethod
    def unwrap(result: ToolResult) -> Unwrapped:
        text, notices = _CUT_NOTICE.subn("", result.text)
        return Unwrapped(text, 0, was_cut=notices > 0)


def _rows(path: Path, query: str, *values: str) -> Iterator[Any]:
    # Even a read-only connection leaves journal files behind, unless the file is called immutable.
    is_open = path.with_name(f"{path.name}-wal").exists()
    uri = f"{path.absolute().as_uri()}?{'mode=ro' if is_open else 'immutable=1'}"
    try:
        with closing(sqlite3.connect(uri, uri=True)) as database:
            yield from database.execute(query, values)
    except sqlite3.Error as error:
        raise BudgetError(f"cannot read {path} as a database of OpenCode 1.x: {error}") from None


TRANSCRIPT = Database
