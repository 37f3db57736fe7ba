"""The records of a transcript, with only the fields that we read.

msgspec passes over every other field without building it. That is most of a file: `toolUseResult`
repeats each output.
"""

from collections.abc import Iterable, Iterator
from itertools import dropwhile
from typing import Any

import msgspec

from budgetlint.core.transcripts import Count, Skipped, typed_records

KNOWN_TYPES = frozenset(
    {
        "user",
        "assistant",
        "system",
        "progress",
        "attachment",
        "summary",
        "file-history-snapshot",
        "queue-operation",
        "ai-title",
        "content-replacement",
        "custom-title",
        "last-prompt",
        "tag",
        "agent-color",
        "agent-name",
        "agent-setting",
        "api-request",
        "api-request-blob",
        "api-request-route",
        "api-request-shape",
        "atis-latch",
        "attribution-snapshot",
        "bridge-session",
        "call-started",
        "cost-state",
        "file-history-delta",
        "mode",
        "permission-mode",
        "pr-link",
        "tools-used",
        "worktree-state",
    }
)


class Block(msgspec.Struct, gc=False):
    """A part of a message: `text`, `tool_use`, `tool_result`, or a kind that holds no text."""

    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: msgspec.Raw = msgspec.Raw(b"{}")
    tool_use_id: str = ""
    content: Any = None
    is_error: bool | None = None

    def result_text(self) -> str:
        """What the model read of a tool's result. Images are not text."""
        if isinstance(self.content, str):
            return self.content
        parts = self.content if isinstance(self.content, list) else []
        texts = (part.get("text") for part in parts if isinstance(part, dict))
        return "\n".join(text for text in texts if isinstance(text, str))

    def images(self) -> int:
        parts = self.content if isinstance(self.content, list) else ()
        return sum(isinstance(part, dict) and part.get("type") == "image" for part in parts)

    def arguments(self) -> str:
        """A call's input, as JSON."""
        return bytes(self.input).decode(errors="replace")


class CacheWrites(msgspec.Struct, gc=False):
    ephemeral_1h_input_tokens: Count | None = None


class Usage(msgspec.Struct, gc=False):
    input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    cache_creation: CacheWrites | None = None
    output_tokens: Count | None = None
    iterations: "list[Usage] | None" = None
    """Each pass over the context. The figures above are sums over those of type `message`."""
    type: str = "message"

    def context_tokens(self) -> int:
        return (
            (self.input_tokens or 0)
            + (self.cache_creation_input_tokens or 0)
            + (self.cache_read_input_tokens or 0)
        )


class Message(msgspec.Struct, gc=False):
    """One response of the model is written as several messages with the same `id`."""

    id: str | None = None
    model: str | None = None
    content: str | list[Block] | None = None
    usage: Usage | None = None

    def blocks(self) -> list[Block]:
        if isinstance(self.content, str):
            return [Block("text", self.content)]
        return self.content or []


class Preserved(msgspec.Struct, rename="camel", gc=False):
    """The records that outlive a compaction, as a list or by their ends. They follow the anchor."""

    anchor_uuid: str | None = None
    uuids: list[str] | None = None
    head_uuid: str | None = None
    tail_uuid: str | None = None

    def among(self, earlier: Iterable[str | None]) -> list[str]:
        """Their ids. `earlier` has those of the records so far, in the file's order."""
        if self.uuids is not None:
            return self.uuids
        segment = []
        for uuid in filter(None, dropwhile(lambda uuid: uuid != self.head_uuid, earlier)):
            segment.append(uuid)
            if uuid == self.tail_uuid:
                return segment
        return []


class Compaction(msgspec.Struct, rename="camel", gc=False):
    preserved_messages: Preserved | None = None
    preserved_segment: Preserved | None = None

    def preserved(self) -> Preserved | None:
        return self.preserved_messages or self.preserved_segment


class Progress(msgspec.Struct, rename="camel", gc=False):
    """Older versions report each message of a sub-agent here, and some record it nowhere else."""

    message: "Record | str | None" = None
    agent_id: str | None = None


class Record(msgspec.Struct, rename="camel", gc=False):
    type: str
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: str | None = ""
    """None at the start of a conversation; empty where the record does not say."""
    is_sidechain: bool | None = None
    agent_id: str | None = None
    message: Message | None = None
    compact_metadata: Compaction | None = None
    timestamp: str | float | None = None
    cwd: str | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    attachment: msgspec.Raw = msgspec.Raw(b"")
    rendered: msgspec.Raw = msgspec.Raw(b"")
    """An attachment as the model got it."""
    data: Progress | str | None = None
    parent_call: str | None = msgspec.field(default=None, name="parentToolUseID")

    def writer(self) -> str | None:
        """The sub-agent that wrote the record; None for the main thread."""
        return (self.agent_id or "") if self.is_sidechain else None

    def starts_afresh(self) -> bool:
        """Whether nothing before this record is in the context: a first prompt, or a compaction."""
        if self.subtype == "compact_boundary":
            return True
        if self.parent_uuid is not None or self.type != "user" or self.message is None:
            return False
        return all(block.type != "tool_result" for block in self.message.blocks())


def read_records(lines: Iterable[bytes], skipped: Skipped) -> Iterator[tuple[int, Record]]:
    return typed_records(lines, Record, KNOWN_TYPES, skipped)
