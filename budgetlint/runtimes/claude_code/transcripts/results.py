"""The requests and tool results of a session's file."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from budgetlint.core.transcript_files import file_lines, json_lines_under
from budgetlint.core.transcripts import (
    START,
    UNKNOWN_TOOL,
    UNREADABLE,
    ChatMessage,
    Location,
    Request,
    Skipped,
    StartPart,
    ToolResult,
    Transcript,
    Unwrapped,
    decoded,
    is_within,
    loose_record,
    opening_records,
    seconds_of,
)
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.claude_code.places import folder_name_of, user_folder
from budgetlint.runtimes.claude_code.transcripts.attachments import read_attachment
from budgetlint.runtimes.claude_code.transcripts.chat import live_conversation
from budgetlint.runtimes.claude_code.transcripts.records import (
    KNOWN_TYPES,
    Block,
    Message,
    Progress,
    Record,
    Usage,
    read_records,
)
from budgetlint.runtimes.claude_code.transcripts.rendering import SAVED_PREVIEW, unwrap

_MOST_EARLY_RESULTS = 100
_REMEMBERED_IDS = 50_000  # far more records than one context window holds
_UNKNOWN_CALL = Block(name=UNKNOWN_TOOL)
_LONGEST_FOLDER_NAME = 200  # a longer one is cut, and gets a hash
_TYPED_COMMAND = re.compile(r"<command-name>/?([^<\s]+)</command-name>")


class SessionFile(Transcript):
    runtime = "claude-code"
    home = "~/.claude/projects"

    def __init__(self) -> None:
        super().__init__()
        self._request_at: dict[str | None, int] = {}
        """By the id of a record, a message or a result."""
        self._caller_of: dict[str | None, int] = {}
        """By the id of a record that holds results."""
        self._latest: dict[str, int] = {}
        """By the sub-agent's id."""
        self._calls: dict[str | None, tuple[Block, int]] = {}
        self._early: dict[str, tuple[Record, Block, int, int]] = {}
        """Results that were written before their calls, by the call's id."""
        self._usage: Usage | None = None
        self._agent_type = ""

    @staticmethod
    def find(workspace: Workspace, project: Path | None) -> Iterator[Location]:
        projects = Path(user_folder(workspace.environ), "projects")
        name = folder_name_of(project)
        for folder in sorted(projects.glob(f"{name[:_LONGEST_FOLDER_NAME]}*")):
            for path in json_lines_under(folder):
                # `/work/shop-2` and `/work/shop/2` have the same folder, so the records decide.
                records = opening_records(file_lines(path)) if project else ()
                cwd = next((record["cwd"] for record in records if "cwd" in record), None)
                # A session may also have been copied here, or moved with its project.
                was_put_here = folder.name == name and not folder_name_of(cwd).startswith(name)
                if was_put_here or is_within(cwd, project):
                    yield Location(path)

    @staticmethod
    def recognises(record: Mapping[str, Any]) -> bool:
        return str(record.get("type")) in KNOWN_TYPES

    @staticmethod
    def companion_folder(path: Path) -> Path:
        return path.parent / path.stem / "subagents"

    def lines(self, location: Location) -> Iterable[bytes]:
        if location.path.name.startswith("agent-"):
            with suppress(OSError, *UNREADABLE):
                about = loose_record(location.path.with_suffix(".meta.json").read_bytes())
                self._agent_type = str(about.get("agentType") or "")
        return super().lines(location)

    def results(self, lines: Iterable[bytes]) -> Iterator[ToolResult]:
        # This loop sees every record, so it calls out only for those that hold text.
        request_at, latest = self._request_at, self._latest
        for line, record in read_records(lines, self.skipped):
            agent = (record.agent_id or "sidechain") if record.is_sidechain else ""
            at = request_at.get(record.parent_uuid)
            if record.subtype == "compact_boundary":
                at = latest[agent] = self._compact(record, latest.get(agent, START))
            elif at is None:
                # A parent on a corrupt line is unknown; it is nearly always the record before.
                at = latest[agent] = START if record.starts_afresh() else latest.get(agent, START)
                self.lacks_beginning |= bool(record.parent_uuid and not request_at)
            if record.message:
                if record.type == "assistant":
                    at = latest[agent] = self._respond(record, record.message, at, agent)
                    if self._early:
                        yield from self._release(filter(self._calls.__contains__, self._early))
                elif record.type == "user":
                    yield from self._receive(record, record.message, at, line)
            elif record.attachment:
                self._attach(record, at)
            elif isinstance(record.data, Progress) and isinstance(record.data.message, Record):
                reporter = record.data.agent_id or record.parent_call or "sidechain"
                yield from self._follow(record.data.message, reporter, record.parent_call, line)
            if record.uuid:
                request_at[record.uuid] = at
                if len(request_at) > 2 * _REMEMBERED_IDS:
                    self._forget_oldest()
        yield from self._release(self._early)

    def _follow(
        self, record: Record, agent: str, call_id: str | None, line: int
    ) -> Iterator[ToolResult]:
        """Read a sub-agent's message that stands inside a `progress` record."""
        if agent not in self._latest and call_id in self._calls:
            arguments = decoded(self._calls[call_id][0].input)
            if isinstance(arguments, dict) and isinstance(arguments.get("subagent_type"), str):
                self.agent_names[agent] = arguments["subagent_type"]
        at = self._latest.setdefault(agent, START)
        if record.message and record.type == "assistant":
            self._latest[agent] = self._respond(record, record.message, at, agent)
        elif record.message and record.type == "user":
            yield from self._receive(record, record.message, at, line)

    def _respond(self, record: Record, message: Message, parent: int, agent: str) -> int:
        at = self._request_at.get(message.id) if message.id else None
        if at is None:
            # Claude Code writes its own notices, such as API errors, as the model's messages.
            is_request = message.model != "<synthetic>"
            model = (message.model or "claude") if is_request else ""
            time = seconds_of(record.timestamp)
            at = self.add_request(Request(parent, message.id, None, is_request, time, model, agent))
            if message.id:
                self._request_at[message.id] = at
            self.folder = self.folder or record.cwd or ""
            if self._agent_type:
                self.agent_names[agent] = self._agent_type
        request = self.requests[at]
        # Each record of a response repeats the usage.
        if message.usage and (message.usage != self._usage or not request.input):
            self._usage = message.usage
            _note_usage(message.usage, request)
        for block in message.blocks():
            if block.type == "tool_use":
                self._calls[block.id] = block, at
            elif block.type == "text":
                request.answer += self.estimator.of_size(len(block.text))
            elif block.type.endswith("thinking"):
                request.has_thinking = True
        return at

    def _receive(
        self, record: Record, message: Message, at: int, line: int
    ) -> Iterator[ToolResult]:
        for block in message.blocks():
            if block.type == "text":
                is_added = record.is_meta or record.is_compact_summary
                self.add_text(at, block.text, is_prompt=not is_added)
                self.used.update(StartPart("skill", n) for n in _TYPED_COMMAND.findall(block.text))
            elif block.type == "tool_result" and block.tool_use_id not in self._request_at:
                if block.tool_use_id in self._calls or len(self._early) >= _MOST_EARLY_RESULTS:
                    yield self._result(record, block, at, line)
                else:
                    self._early[block.tool_use_id or str(line)] = record, block, at, line

    def _release(self, call_ids: Iterable[str]) -> Iterator[ToolResult]:
        for call_id in sorted(call_ids, key=lambda each: self._early[each][-1]):
            record, block, at, line = self._early.pop(call_id)
            result = self._result(record, block, at, line)
            if record.uuid:
                self._request_at[record.uuid] = result.request
            yield result

    def _result(self, record: Record, block: Block, at: int, line: int) -> ToolResult:
        call_id, text = block.tool_use_id, block.result_text()
        call, caller = self._calls.pop(call_id, (_UNKNOWN_CALL, at))
        if call_id:
            self._request_at[call_id] = caller
        self._caller_of[record.uuid] = caller
        failed, is_preview = bool(block.is_error), text.startswith(SAVED_PREVIEW)
        images = 0 if text is block.content else block.images()
        return ToolResult(
            call.name, call.input, text, failed, line, caller, call_id, is_preview, images
        )

    def _attach(self, record: Record, at: int) -> None:
        attachment = read_attachment(record.attachment)
        # What is attached before the first request belongs to the start.
        if at != START and (record.rendered or attachment.is_sent()):
            self.add_text(at, bytes(record.rendered or record.attachment), is_prompt=False)
        if not record.is_sidechain:
            for part, key, text in attachment.start_parts():
                self.loaded.setdefault(part, {})[key] = text

    def _compact(self, record: Record, last: int) -> int:
        preserved = record.compact_metadata.preserved() if record.compact_metadata else None
        uuids = preserved.among(self._request_at) if preserved else []
        root = self.compact(last, {self._caller_of[u] for u in uuids if u in self._caller_of})
        # The next record may name a preserved one as its parent.
        self._request_at.update(dict.fromkeys(uuids, root))
        return root

    def _forget_oldest(self) -> None:
        for old in list(islice(self._request_at, _REMEMBERED_IDS)):
            self._caller_of.pop(old, None)
            del self._request_at[old]

    @staticmethod
    def conversation(lines: Iterable[bytes], skipped: Skipped) -> list[ChatMessage]:
        return live_conversation(lines, skipped)

    @staticmethod
    def unwrap(result: ToolResult) -> Unwrapped:
        return unwrap(result.tool, result.text)


def _note_usage(usage: Usage, request: Request) -> None:
    """Behind some gateways the first records hold a placeholder, so the last figures count."""
    if not (tokens := usage.context_tokens()):
        return
    request.input, request.output = tokens, usage.output_tokens or 0
    request.cached = usage.cache_read_input_tokens or 0
    request.written = usage.cache_creation_input_tokens or 0
    if usage.cache_creation:
        for_hour = usage.cache_creation.ephemeral_1h_input_tokens or 0
        request.written_for_hour = min(for_hour, request.written)
    if usage.iterations:
        request.passes = len(usage.iterations)
        for other in (each for each in usage.iterations if each.type != "message"):
            request.input += other.context_tokens()
            request.output += other.output_tokens or 0
            request.cached += other.cache_read_input_tokens or 0
            request.written += other.cache_creation_input_tokens or 0
