"""The requests and tool results of a rollout."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from hashlib import blake2b
from pathlib import Path
from typing import Any

from budgetlint.core.budget import Budget
from budgetlint.core.output.shaping import Shaper
from budgetlint.core.transcript_files import file_lines, json_lines_under
from budgetlint.core.transcripts import (
    START,
    ChatMessage,
    Location,
    Request,
    Skipped,
    ToolResult,
    Transcript,
    Unwrapped,
    decoded,
    is_within,
    opening_records,
    seconds_of,
)
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.codex.places import codex_home
from budgetlint.runtimes.codex.transcripts.chat import live_conversation
from budgetlint.runtimes.codex.transcripts.records import (
    BARE_ITEMS,
    CALLS,
    HEADERS,
    OUTPUTS,
    Metadata,
    Payload,
    TokenCount,
    Usage,
    is_of_rollout,
    read_records,
    texts_of,
)
from budgetlint.runtimes.codex.transcripts.recutting import shaper_of_recorded
from budgetlint.runtimes.codex.transcripts.rendering import (
    SCRIPT_TOOLS,
    SHELL_TOOLS,
    as_sent,
    has_failed,
    patch_texts,
    subject,
    unrecorded_cut,
    unwrap,
)

_UNKNOWN_CALL = Payload()
_ADDED_BY_CODEX = ("# AGENTS.md instructions", "<environment_context>", "<user_instructions>")


class Rollout(Transcript):
    """No record marks the start of a response, and versions differ in where they write its usage.

    So one starts with the model's first item after any input, or with a second figure of usage.
    """

    runtime = "codex"
    home = "~/.codex/sessions"
    shaper_adds_frame = limits_depend_on_model = True
    common_names = dict.fromkeys(SHELL_TOOLS | SCRIPT_TOOLS, "Bash") | {"apply_patch": "Edit"}

    def __init__(self) -> None:
        super().__init__()
        self._model = self._agent = ""
        self._timestamp: str | None = None
        self._usual_cut: Metadata | None = None
        self._thread: str | None = None
        self._items = b""
        """A hash of the items so far. A fork's copies have the same, whatever ids a server gave."""
        self._prompts = b""
        """The same of the prompts alone, since a sub-agent inherits those without the calls."""
        self._running_total: Usage | None = None
        self._at = START
        self._is_responding = False
        self._lacks_usage = False
        self._began_with_usage = False
        """Then parallel calls alternate with their results, so a result does not end it."""
        self._has_usage_records = False
        self._turn_starts: list[int] = []
        self._calls: dict[str | None, tuple[Payload, int]] = {}
        self._callers: dict[str | None, int] = {}
        """For each result that is in the context, by its call's id."""

    @staticmethod
    def find(workspace: Workspace, project: Path | None) -> Iterator[Location]:
        home = codex_home(workspace)
        for folder in (home / "sessions", home / "archived_sessions") if home else ():
            for path in json_lines_under(folder):
                header = next(opening_records(file_lines(path)), {}).get("payload")
                if is_within(header.get("cwd") if isinstance(header, dict) else None, project):
                    yield Location(path)

    @staticmethod
    def recognises(record: Mapping[str, Any]) -> bool:
        return is_of_rollout(record)

    def results(self, lines: Iterable[bytes]) -> Iterator[ToolResult]:
        for line, record in read_records(lines, self.skipped):
            kind, item = record.type, record.payload or record
            self._timestamp = record.timestamp or self._timestamp
            if kind == "event_msg":
                if item.type == "token_count" and item.info:
                    self._count_event(item.info)
                elif item.type == "thread_rolled_back":
                    self._roll_back(item.num_turns or 0)
            elif kind == "response_item" or kind in BARE_ITEMS:
                if item.type in OUTPUTS:
                    yield self._result(item, record.metadata or self._usual_cut, line)
                else:
                    self._follow(item)
            elif kind == "token_usage_record":
                self._has_usage_records = True
                identity = item.thread_id or self._thread, item.response_id or line
                self._count(identity, item.usage or Usage())
            elif kind == "turn_context":
                self._model = item.model or self._model
            elif kind == "compacted":
                self._compact(item.replacement_history or ())
            elif item.id and kind in HEADERS:
                self._begin(item, item.id)
        # Where usage is recorded, an answer without any was inherited from another thread.
        if any(request.input for request in self.requests):
            for request in self.requests:
                request.is_request = request.input > 0

    def _begin(self, header: Payload, thread: str) -> None:
        if self._thread is None:
            self.folder = header.cwd or ""
            is_spawned = isinstance(header.source, dict) and "subagent" in header.source
            if header.parent_thread_id or is_spawned:
                self._agent = thread
                self.agent_names[thread] = header.agent_role or "default"
        # A fork that copies its history repeats its ancestors' headers, the oldest last.
        self._thread = header.forked_from_id or thread
        self._items = self._prompts = _digest(self._thread)
        self._usual_cut = unrecorded_cut(header.cli_version)

    def _result(self, item: Payload, metadata: Metadata | None, line: int) -> ToolResult:
        call, caller = self._calls.pop(item.call_id, (_UNKNOWN_CALL, self._at))
        text = as_sent(item.output, metadata)
        self._items = _digest(self._items, item.id, item.call_id, len(text))
        self._callers[item.call_id] = caller
        self._is_responding &= self._began_with_usage
        failed = has_failed(text)
        return ToolResult(call.tool(), call.call_input(), text, failed, line, caller, self._items)

    def _follow(self, item: Payload) -> None:
        texts = texts_of(decoded(item.content)) if item.role else []
        self._items = _digest(self._items, item.id, item.call_id, texts)
        if item.role == "assistant" or item.type == "reasoning" or item.type.endswith("_call"):
            if not self._is_responding:
                self._respond()
            request = self.requests[self._at]
            request.has_thinking |= item.type == "reasoning"
            request.answer += sum(map(self.estimator.count, texts))
            if item.type in CALLS:
                self._calls[item.call_id] = item, self._at
        elif item.role or item.type.endswith("_output"):
            self._is_responding = False
            if item.role == "user":
                self._prompts = _digest(self._prompts, texts)
                if self._turn_starts[-1:] != [self._at]:
                    self._turn_starts.append(self._at)
            for text in texts:
                is_prompt = item.role == "user" and not text.startswith(_ADDED_BY_CODEX)
                if is_prompt or self._at != START:
                    self.add_text(self._at, text, is_prompt=is_prompt)

    def _respond(self) -> None:
        time = seconds_of(self._timestamp)
        request = Request(self._at, self._items, time=time, model=self._model, agent=self._agent)
        self._at = self.add_request(request)
        self._is_responding = self._lacks_usage = True
        self._began_with_usage = False

    def _count(self, identity: Hashable, usage: Usage) -> None:
        if not self._lacks_usage:
            self._respond()
            self._began_with_usage = True
        self._lacks_usage = False
        request = self.requests[self._at]
        request.id, request.input, request.output = (
            identity,
            usage.input_tokens,
            usage.output_tokens,
        )
        request.cached = min(usage.cached_input_tokens, request.input)
        request.written = min(usage.cache_write_input_tokens, request.input - request.cached)

    def _count_event(self, counts: TokenCount) -> None:
        """These events repeat. The running total tells a new one."""
        total = counts.total_token_usage
        if not total or not total.input_tokens or total == self._running_total:
            return
        self._running_total = total
        identity = self._prompts, total.input_tokens, total.output_tokens
        if self._has_usage_records:
            self.requests[self._at].other_id = identity
        else:
            self._count(identity, counts.last_token_usage or Usage())

    def _compact(self, history: Iterable[Payload]) -> None:
        kept = {item.call_id for item in history if item.type in OUTPUTS}
        self._callers = {call: self._callers[call] for call in kept & self._callers.keys()}
        self._at = self.compact(self._at, set(self._callers.values()))
        self._is_responding = self._lacks_usage = False

    def _roll_back(self, turns: int) -> None:
        if turns > 0 and self._turn_starts:
            self._at = self._turn_starts[-turns:][0]
            del self._turn_starts[-turns:]
            self._is_responding = self._lacks_usage = False

    @staticmethod
    def conversation(lines: Iterable[bytes], skipped: Skipped) -> list[ChatMessage]:
        return live_conversation(lines, skipped)

    @staticmethod
    def subject(result: ToolResult) -> str:
        return subject(result)

    @staticmethod
    def edit(result: ToolResult) -> tuple[str, str]:
        return patch_texts(result)

    @staticmethod
    def unwrap(result: ToolResult) -> Unwrapped:
        return unwrap(result.tool, result.text)

    @staticmethod
    def own_shaper(budget: Budget, tool: str, model: str) -> Shaper:
        return shaper_of_recorded(budget, tool, model)


def _digest(*parts: object) -> bytes:
    """A hash that, unlike Python's own, is the same in every process."""
    return blake2b(ascii(parts).encode(), digest_size=8).digest()
