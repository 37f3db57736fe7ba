"""The tool results of a rollout, and the requests that carried them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from budgetlint.core.budget import Budget
from budgetlint.core.output.shaping import Shaper
from budgetlint.core.transcripts import (
    START,
    ChatMessage,
    Ledger,
    Skipped,
    ToolResult,
    Transcript,
    Unwrapped,
)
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
)
from budgetlint.runtimes.codex.transcripts.recutting import shaper_of_recorded
from budgetlint.runtimes.codex.transcripts.rendering import (
    SCRIPT_TOOLS,
    SHELL_TOOLS,
    as_sent,
    has_failed,
    subject,
    unrecorded_cut,
    unwrap,
)

_UNKNOWN_CALL = Payload()


class Rollout(Transcript):
    """No record marks the start of a response, and versions differ in where they write its usage.

    So one starts with the model's first item after any input, or with a second figure of usage.
    """

    runtime = "codex"
    location = "~/.codex/sessions"
    shaper_adds_frame = True

    def __init__(self, ledger: Ledger) -> None:
        super().__init__(ledger)
        self._model = ""
        self._usual_cut: Metadata | None = None
        self._thread: str | None = None
        self._trail = 0
        """A hash of the items so far. A fork's copies have the same, whatever ids a server gave."""
        self._response = START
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
    def recognises(record: Mapping[str, Any]) -> bool:
        return is_of_rollout(record)

    def results(self, lines: Iterable[bytes]) -> Iterator[ToolResult]:
        for line, record in read_records(lines, self.ledger.skipped):
            kind, item = record.type, record.payload or record
            if kind == "event_msg":
                if item.type == "token_count" and item.info and not self._has_usage_records:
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
                self._count(identity, item.usage)
            elif kind == "turn_context":
                self._model = item.model or self._model
            elif kind == "compacted":
                self._compact(item.replacement_history or ())
            elif item.id and kind in HEADERS:
                # A fork that copies its history repeats its ancestors' headers, the oldest last.
                self._thread = item.forked_from_id or item.id
                self._trail = hash(self._thread)
                self._usual_cut = unrecorded_cut(item.cli_version)

    def _result(self, item: Payload, metadata: Metadata | None, line: int) -> ToolResult:
        call, caller = self._calls.pop(item.call_id, (_UNKNOWN_CALL, self._response))
        text = as_sent(item.output, metadata)
        self._trail = hash((self._trail, item.id, item.call_id, len(text)))
        self._callers[item.call_id] = caller
        self._is_responding &= self._began_with_usage
        copy = not self.ledger.is_new(self._trail)
        tool, arguments, failed = call.tool(), call.call_input(), has_failed(text)
        return ToolResult(tool, arguments, text, failed, line, caller, copy, model=self._model)

    def _follow(self, item: Payload) -> None:
        self._trail = hash((self._trail, item.id, item.call_id, bytes(item.content)))
        if item.role == "assistant" or item.type == "reasoning" or item.type.endswith("_call"):
            if not self._is_responding:
                self._respond(self.ledger.is_new(self._trail))
            if item.type in CALLS:
                self._calls[item.call_id] = item, self._response
        elif item.role or item.type.endswith("_output"):
            self._is_responding = False
            if item.role == "user" and self._turn_starts[-1:] != [self._response]:
                self._turn_starts.append(self._response)

    def _respond(self, is_request: bool) -> None:
        self.ledger.requests += is_request
        self._response = self.context.add(self._response, is_request)
        self._is_responding = self._lacks_usage = True
        self._began_with_usage = False

    def _count(self, identity: object, usage: Usage | None) -> None:
        if not self.ledger.is_new(identity):
            return
        if not self._lacks_usage:
            self._respond(True)
            self._began_with_usage = True
        self._lacks_usage = False
        self.ledger.input_tokens += usage.input_tokens if usage else 0

    def _count_event(self, counts: TokenCount) -> None:
        """These events repeat. The running total tells a new one."""
        total = counts.total_token_usage
        if total and total.input_tokens:
            self._count((self._thread, total.input_tokens), counts.last_token_usage)

    def _compact(self, history: Iterable[Payload]) -> None:
        kept = {item.call_id for item in history if item.type in OUTPUTS}
        self._callers = {call: self._callers[call] for call in kept & self._callers.keys()}
        self._response = self.context.compact(set(self._callers.values()))
        self._is_responding = False

    def _roll_back(self, turns: int) -> None:
        if turns > 0 and self._turn_starts:
            self._response = self._turn_starts[-turns:][0]
            del self._turn_starts[-turns:]
            self._is_responding = False

    @staticmethod
    def conversation(lines: Iterable[bytes], skipped: Skipped) -> list[ChatMessage]:
        return live_conversation(lines, skipped)

    @staticmethod
    def subject(result: ToolResult) -> str:
        return subject(result)

    @staticmethod
    def unwrap(result: ToolResult) -> Unwrapped:
        return unwrap(result.tool, result.text)

    @staticmethod
    def own_shaper(budget: Budget, tool: str, model: str) -> Shaper:
        return shaper_of_recorded(budget, tool, model)

    @staticmethod
    def common_name(tool: str) -> str:
        return "Bash" if tool in SHELL_TOOLS or tool in SCRIPT_TOOLS else tool
