"""What a runtime recorded of its sessions, for `budget replay` and `budget history`.

`Runtime.transcripts` names a subclass of `Transcript`. It reads one session at a time, and knows
nothing of the others.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple, Protocol, TypeVar

import msgspec

from budgetlint.core.budget import Budget
from budgetlint.core.output.shaping import Shaper
from budgetlint.core.output.tokens import FOUR_BYTES, estimator_for
from budgetlint.core.savings import PartKind
from budgetlint.core.secrets import mask_secrets
from budgetlint.core.transcript_files import file_lines
from budgetlint.core.workspace import Workspace

START = 0
"""The root of a session's tree of requests: nothing has been said yet."""
UNKNOWN_TOOL = "(unknown)"
UNREADABLE = (ValueError, msgspec.DecodeError, RecursionError)
_OPENING_LINES = 100

ChatMessage = dict[str, Any]
"""In OpenAI's form: `role` and `content`, and `tool_calls` or `tool_call_id`."""
Count = Annotated[int, msgspec.Meta(ge=0, le=10**12)]
"""A recorded number of tokens. A line with any other number is corrupt."""


class Request(msgspec.Struct, gc=False):
    """One request to the model, with its response. It holds all that its ancestors held."""

    parent: int
    id: Hashable = None
    """A value that a copy in a resumed or forked session has too. Empty where there is none."""
    other_id: Hashable = None
    """A second such value, where a copy may lack the record behind the first."""
    is_request: bool = True
    """False for a compaction and for the runtime's own notices. Replay also clears it on copies."""
    time: float = 0
    model: str = ""
    agent: str = ""
    """The id of the sub-agent's run. Empty in the main conversation."""
    input: int = 0
    """All input tokens as the API counted them, cached or not."""
    cached: int = 0
    written: int = 0
    written_for_hour: int = 0
    """The part of `written` that the cache keeps for an hour."""
    output: int = 0
    passes: int = 1
    """How many times the model read the context. The figures above are sums over them."""
    prompt: int = 0
    """Estimated tokens of the user's text that is new in this request."""
    reminders: int = 0
    """The same for text that the runtime added."""
    answer: int = 0
    """The same for the text of the response."""
    has_thinking: bool = False
    compacts: int | None = None
    """For a compaction, the last request before it."""
    preserves: Collection[int] = ()
    """For a compaction, the requests whose tool results stay in the context."""


class ToolResult(msgspec.Struct, gc=False):
    tool: str
    arguments: msgspec.Raw
    """The call's input, as the transcript has it."""
    text: str
    """What the model got."""
    failed: bool
    line: int
    request: int
    """The index of the request whose response made the call."""
    id: Hashable
    """As `Request.id`."""
    is_preview: bool = False
    """The runtime saved the output and gave this in its place, so no limit can reach it."""
    images: int = 0


class Unwrapped(NamedTuple):
    """A tool's own text, without what the runtime put around it."""

    text: str
    frame_bytes: int
    """Of the headers, footers and reminders."""
    number_bytes: float = 0
    """Of each line's number."""
    was_cut: bool = False
    """The runtime had cut it, and its notice has been taken off."""

    def rendered_size(self, size: int, lines: int) -> int:
        """What the model would get for another text in this one's place."""
        return size + self.frame_bytes + round(self.number_bytes * lines)


class StartPart(NamedTuple):
    """Something that a session loads whether or not it is used."""

    kind: PartKind
    name: str


@dataclass
class Skipped:
    corrupt_lines: int = 0
    unknown_records: int = 0


class Location(NamedTuple):
    """Where one session is recorded."""

    path: Path
    key: str = ""
    """Its id, in a file that holds many sessions."""

    def __str__(self) -> str:
        return f"{self.path}#{self.key}" if self.key else str(self.path)


class Transcript(ABC):
    """One runtime's format of transcripts. An instance reads one session.

    Its attributes are complete once `results` is exhausted.
    """

    runtime: ClassVar[str]
    home: ClassVar[str]
    """Where the runtime keeps them, for messages."""
    file_patterns: ClassVar[Sequence[str]] = ()
    """The names of its files that are not JSON Lines."""
    shaper_adds_frame: ClassVar[bool] = False
    """Whether `own_shaper` itself puts back what `unwrap` takes off."""
    limits_depend_on_model: ClassVar[bool] = False
    common_names: ClassVar[Mapping[str, str]] = {}
    """Claude Code's names for its tools, which every `Budget.tool_name` knows."""

    def __init__(self) -> None:
        self.requests = [Request(START, is_request=False)]
        """A tree: a compaction and a sub-agent each start at its root, and a rewind branches."""
        self.skipped = Skipped()
        self.folder = ""
        """Where the session ran."""
        self.lacks_beginning = False
        """Its first request holds a conversation that is recorded elsewhere, or nowhere."""
        self.estimator = FOUR_BYTES
        """For the latest model."""
        self.loaded: dict[StartPart, dict[str, str]] = {}
        """The texts of each part of the start that the transcript records, by any key."""
        self.used: set[StartPart] = set()
        """The parts that were used other than by a tool call."""
        self.agent_names: dict[str, str] = {}
        """By `Request.agent`."""
        self._waiting: dict[int, list[tuple[bool, str | bytes]]] = {}

    def add_request(self, request: Request) -> int:
        """Add a request, which takes the text that has waited for it. Return its index."""
        if request.model:
            self.estimator = estimator_for(request.model)
        for is_prompt, text in self._waiting.pop(request.parent, ()):
            if is_prompt:
                request.prompt += self.estimator.count(text)
            else:
                request.reminders += self.estimator.of_size(len(text))
        self.requests.append(request)
        return len(self.requests) - 1

    def add_text(self, after: int, text: str | bytes, *, is_prompt: bool) -> None:
        """Note the user's or the runtime's text, which is new in the next request."""
        self._waiting.setdefault(after, []).append((is_prompt, text))

    def compact(self, last: int, preserved: Collection[int] = ()) -> int:
        self.requests.append(Request(START, is_request=False, compacts=last, preserves=preserved))
        return len(self.requests) - 1

    @abstractmethod
    def results(self, lines: Iterable[bytes]) -> Iterator[ToolResult]:
        """Read the session, and yield its tool results."""

    @staticmethod
    @abstractmethod
    def find(workspace: Workspace, project: Path | None) -> Iterable[Location]:
        """The user's sessions that ran in a project's folder or below it; with None, all."""

    @staticmethod
    def recognises(record: Mapping[str, Any]) -> bool:
        """Whether a record from the start of a JSON Lines file shows that it has this format."""
        return False

    @staticmethod
    def sessions_in(path: Path, opening: bytes) -> list[Location] | None:
        """The sessions of a file in this format that is not JSON Lines. None for any other file."""
        return None

    @staticmethod
    def companion_folder(path: Path) -> Path | None:
        """Where the transcripts of a session's sub-agents are."""
        return None

    def lines(self, location: Location) -> Iterable[bytes]:
        """The session's records, as lines of JSON."""
        return file_lines(location.path)

    @staticmethod
    def conversation(lines: Iterable[bytes], skipped: Skipped) -> list[ChatMessage]:
        """The messages that the runtime would resume with, where `budget history` reads them."""
        return []

    @staticmethod
    def subject(result: ToolResult) -> str:
        """What tells a call from the others of its tool: the command, the path, the pattern."""
        return first_text(decoded(result.arguments), _SUBJECT_KEYS)

    @staticmethod
    def edit(result: ToolResult) -> tuple[str, str]:
        """For a call that changes a file: the text that it quotes, and the text that it writes."""
        arguments = decoded(result.arguments)
        if not isinstance(arguments, dict):
            return "", ""
        old, new = (
            next((arguments[key] for key in keys if isinstance(arguments.get(key), str)), "")
            for keys in (("old_string", "oldString"), ("new_string", "newString", "content"))
        )
        return old, new

    @staticmethod
    @abstractmethod
    def unwrap(result: ToolResult) -> Unwrapped: ...

    @staticmethod
    def own_shaper(budget: Budget, tool: str, model: str) -> Shaper:
        """What a budget of the same runtime does to unwrapped text."""
        return budget.shaper(tool)


_SUBJECT_KEYS = ("command", "file_path", "filePath", "pattern", "url", "query", "description")


def part_of_tool(tool: str) -> StartPart:
    """The part of the start that offers a tool: its MCP server, or the tool itself."""
    if tool.startswith("mcp__"):
        return StartPart("server", tool.split("__")[1])
    return StartPart("tool", tool)


def is_within(folder: object, project: Path | None) -> bool:
    """Whether a recorded working folder belongs to the project. Without a project, any does."""
    return project is None or (isinstance(folder, str) and Path(folder).is_relative_to(project))


def seconds_of(timestamp: object) -> float:
    """An ISO 8601 time as seconds since 1970, or 0 where there is none."""
    try:
        return datetime.fromisoformat(timestamp).timestamp() if isinstance(timestamp, str) else 0
    except (ValueError, OverflowError, OSError):
        return 0


def decoded(raw: msgspec.Raw | str) -> Any:
    """A value of JSON. None if it is absent, or is not JSON."""
    try:
        return msgspec.json.decode(raw)
    except UNREADABLE:
        return None


def opening_records(lines: Iterable[bytes]) -> Iterator[dict[str, Any]]:
    """The readable records among a file's first lines."""
    for line in islice(filter(bytes.strip, lines), _OPENING_LINES):
        try:
            yield loose_record(line)
        except UNREADABLE:
            continue


class _Typed(Protocol):
    type: str


_Record = TypeVar("_Record", bound=_Typed)


def typed_records(
    lines: Iterable[bytes], form: type[_Record], known: Collection[str], skipped: Skipped
) -> Iterator[tuple[int, _Record]]:
    """Each record of a known type, after its line number. The rest is counted in `skipped`."""
    decode = msgspec.json.Decoder(form).decode
    for number, line in enumerate(lines, 1):
        try:
            record = decode(line)
        except UNREADABLE:
            if not line.strip():
                continue
            try:
                value = loose_record(line)
                if not isinstance(value.get("type"), str) or value["type"] not in known:
                    skipped.unknown_records += 1
                    continue
                record = decode(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
            except UNREADABLE:
                skipped.corrupt_lines += 1
                continue
        if record.type in known:
            yield number, record
        else:
            skipped.unknown_records += 1


def loose_record(line: bytes) -> dict[str, Any]:
    """A record read by `json`, for lines that msgspec refuses, such as one with half an emoji."""
    # Given bytes, json would read most lines of a UTF-16 file, and so hide that it drops the rest.
    value = json.loads(line.decode("utf-8-sig", "surrogatepass"))
    if not isinstance(value, dict):
        raise ValueError("not a record")
    return value


def first_text(arguments: object, keys: Iterable[str]) -> str:
    """Of a call's arguments, the first that is text, preferring these keys.

    One that is named like a secret is passed over: without its name, it could not be masked.
    """
    if not isinstance(arguments, dict):
        return ""
    public = (key for key in arguments if mask_secrets(f"{key}=x").endswith("x"))
    values = map(arguments.get, chain(keys, public))
    return next((value for value in values if isinstance(value, str)), "")


def chat_call(call_id: str, tool: str, arguments: str) -> dict[str, Any]:
    """An entry of a `ChatMessage`'s `tool_calls`."""
    return {"id": call_id, "type": "function", "function": {"name": tool, "arguments": arguments}}
