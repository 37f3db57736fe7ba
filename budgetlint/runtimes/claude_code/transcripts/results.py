"""The tool results of a session's file, and the requests that carried them."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from budgetlint.core.budget import Budget
from budgetlint.core.output.shaping import Shaper
from budgetlint.core.transcripts import (
    START,
    UNKNOWN_TOOL,
    ChatMessage,
    Ledger,
    Skipped,
    ToolResult,
    Transcript,
    Unwrapped,
)
from budgetlint.runtimes.claude_code.shaper import ClaudeCodeShaper
from budgetlint.runtimes.claude_code.transcripts.chat import live_conversation
from budgetlint.runtimes.claude_code.transcripts.records import (
    KNOWN_TYPES,
    Block,
    Message,
    Preserved,
    read_records,
)
from budgetlint.runtimes.claude_code.transcripts.rendering import SAVED_PREVIEW, subject, unwrap

_REMEMBERED_IDS = 50_000  # far more records than one context window holds
_UNKNOWN_CALL = Block(name=UNKNOWN_TOOL)


class SessionFile(Transcript):
    runtime = "claude-code"
    location = "~/.claude/projects"
    implies_runtime = False  # Abbyfile's agents run in Claude Code, and leave these files too

    def __init__(self, ledger: Ledger) -> None:
        super().__init__(ledger)
        self._response_at: dict[str | None, int] = {}
        """By the id of a record, a message or a result."""
        self._caller_of: dict[str | None, int] = {}
        """By the id of a record that holds results."""
        self._input_tokens: dict[int, int] = {}

    @staticmethod
    def recognises(record: Mapping[str, Any]) -> bool:
        return str(record.get("type")) in KNOWN_TYPES

    def results(self, lines: Iterable[bytes]) -> Iterator[ToolResult]:
        # This loop sees every record, so it calls out only for what is rare.
        response_at, is_new = self._response_at, self.ledger.is_new
        latest: dict[str | None, int] = {}
        calls: dict[str, tuple[Block, int]] = {}
        for line, record in read_records(lines, self.ledger.skipped):
            response = response_at.get(record.parent_uuid)
            if record.compact_metadata and (preserved := record.compact_metadata.preserved()):
                response = latest[record.writer()] = self._compact(preserved)
            elif response is None:
                writer = record.writer()
                # A parent on a corrupt line is unknown; it is nearly always the record before.
                response = latest[writer] = (
                    START if record.starts_afresh() else latest.get(writer, START)
                )
            if message := record.message:
                blocks = message.content if isinstance(message.content, list) else ()
                if record.type == "assistant":
                    response = latest[record.writer()] = self._respond(message, response)
                    for block in blocks:
                        if block.type == "tool_use":
                            calls[block.id] = block, response
                elif record.type == "user":
                    for block in blocks:
                        if block.type == "tool_result" and block.tool_use_id not in response_at:
                            call, caller = calls.pop(block.tool_use_id, (_UNKNOWN_CALL, response))
                            if block.tool_use_id:
                                response_at[block.tool_use_id] = caller
                            self._caller_of[record.uuid] = caller
                            text, failed = block.result_text(), bool(block.is_error)
                            copy, saved = (
                                not is_new(block.tool_use_id),
                                text.startswith(SAVED_PREVIEW),
                            )
                            yield ToolResult(
                                call.name, call.input, text, failed, line, caller, copy, saved
                            )
            if record.uuid:
                response_at[record.uuid] = response
            if len(response_at) > 2 * _REMEMBERED_IDS:
                self._forget_oldest()

    def _respond(self, message: Message, parent: int) -> int:
        response = self._response_at.get(message.id) if message.id else None
        if response is None:
            # Claude Code writes its own notices, such as API errors, as the model's messages.
            is_request = message.model != "<synthetic>" and self.ledger.is_new(message.id)
            self.ledger.requests += is_request
            response = self.context.add(parent, is_request)
            if message.id:
                self._response_at[message.id] = response
        # Behind some gateways the first records hold a placeholder, so the last figure counts.
        tokens = message.usage.context_tokens() if message.usage else 0
        if tokens and self.context.is_request[response]:
            self.ledger.input_tokens += tokens - self._input_tokens.get(response, 0)
            self._input_tokens[response] = tokens
        return response

    def _compact(self, preserved: Preserved) -> int:
        uuids = preserved.among(self._response_at)
        callers = {self._caller_of[uuid] for uuid in uuids if uuid in self._caller_of}
        root = self.context.compact(callers)
        # The next record may name a preserved one as its parent.
        self._response_at.update(dict.fromkeys(uuids, root))
        return root

    def _forget_oldest(self) -> None:
        for old in list(islice(self._response_at, _REMEMBERED_IDS)):
            self._caller_of.pop(old, None)
            self._input_tokens.pop(self._response_at.pop(old), None)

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
        """The hook's shaper alone, since Claude Code's own limits have been applied already."""
        shaper = budget.shaper(tool)
        return shaper.hook if isinstance(shaper, ClaudeCodeShaper) else shaper

    @staticmethod
    def companion_folder(path: Path) -> Path:
        return path.parent / path.stem / "subagents"
