"""The records of a rollout, with only the fields that we read.

msgspec passes over every other field without building it, such as the copies of each output that
events hold for the screen. Until September 2025 an item was a record of its own, with no `payload`.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec

from budgetlint.core.transcripts import UNKNOWN_TOOL, Count, Skipped, typed_records

CALLS = frozenset({"function_call", "custom_tool_call", "local_shell_call"})
OUTPUTS = frozenset({"function_call_output", "custom_tool_call_output"})
BARE_ITEMS = CALLS | OUTPUTS | {"message", "reasoning", "web_search_call"}
_ENVELOPES = frozenset(
    {
        "session_meta",
        "response_item",
        "event_msg",
        "turn_context",
        "token_usage_record",
        "compacted",
        "world_state",
    }
)
_UNTYPED = ""  # the header and the `state` records of a rollout with bare items
HEADERS = frozenset({"session_meta", _UNTYPED})
_KNOWN_TYPES = _ENVELOPES | BARE_ITEMS | {_UNTYPED}
_ABSENT = msgspec.Raw(b"")


class Usage(msgspec.Struct, gc=False):
    input_tokens: Count = 0
    """With the cached ones."""
    cached_input_tokens: Count = 0
    cache_write_input_tokens: Count = 0
    output_tokens: Count = 0


class TokenCount(msgspec.Struct, gc=False):
    last_token_usage: Usage | None = None
    total_token_usage: Usage | None = None


class Payload(msgspec.Struct, gc=False):
    """An item of the conversation, an event, or the body of another record."""

    type: str = _UNTYPED
    id: str | None = None
    role: str | None = None
    content: msgspec.Raw = _ABSENT
    call_id: str | None = None
    name: str | None = None
    namespace: str | None = None
    arguments: msgspec.Raw = _ABSENT
    input: msgspec.Raw = _ABSENT
    action: msgspec.Raw = _ABSENT
    output: Any = None
    cli_version: str | None = None
    model: str | None = None
    thread_id: str | None = None
    forked_from_id: str | None = None
    parent_thread_id: str | None = None
    agent_role: str | None = None
    source: Any = None
    cwd: str | None = None
    response_id: str | None = None
    usage: Usage | None = None
    info: TokenCount | None = None
    num_turns: int | None = None
    message: msgspec.Raw = _ABSENT
    replacement_history: "list[Payload] | None" = None

    def tool(self) -> str:
        name = self.name or ("local_shell" if self.type == "local_shell_call" else UNKNOWN_TOOL)
        if self.namespace and self.namespace.startswith("mcp__"):
            return f"{self.namespace.removesuffix('__')}__{name}"
        return name

    def call_input(self) -> msgspec.Raw:
        return self.arguments or self.input or self.action


class Metadata(msgspec.Struct, gc=False):
    fallback_token_limit_override: int | None = None
    """The limit of the last cut, which is made after an output is recorded."""


class Record(Payload):
    timestamp: str | None = None
    payload: Payload | None = None
    metadata: Metadata | None = None


def read_records(lines: Iterable[bytes], skipped: Skipped) -> Iterator[tuple[int, Record]]:
    return typed_records(lines, Record, _KNOWN_TYPES, skipped)


def is_of_rollout(record: Mapping[str, Any]) -> bool:
    kind = str(record.get("type"))
    if "payload" in record:
        return kind in _ENVELOPES
    return record.get("record_type") == "state" or kind in CALLS | OUTPUTS


def texts_of(content: object) -> list[str]:
    """The parts of an output or a message. Images are not text."""
    if isinstance(content, dict):  # early versions wrote `content` beside `success`
        content = content.get("content")
    if not isinstance(content, list):
        return [content] if isinstance(content, str) else []
    texts = (part.get("text") for part in content if isinstance(part, dict))
    return [text for text in texts if isinstance(text, str)]
