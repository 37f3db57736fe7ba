"""The conversation that Codex would resume from a rollout, as plain chat messages."""

import json
from collections.abc import Iterable

from budgetlint.core.transcripts import ChatMessage, Skipped, chat_call, decoded
from budgetlint.runtimes.codex.transcripts.records import (
    CALLS,
    OUTPUTS,
    Metadata,
    Payload,
    read_records,
    texts_of,
)
from budgetlint.runtimes.codex.transcripts.rendering import as_sent, unrecorded_cut


def live_conversation(lines: Iterable[bytes], skipped: Skipped) -> list[ChatMessage]:
    """What the last compaction left and what followed it, without the turns that were undone."""
    messages: list[ChatMessage] = []
    usual_cut = None
    for _, record in read_records(lines, skipped):
        item = record.payload or record
        if record.type == "session_meta":
            usual_cut = unrecorded_cut(item.cli_version)
        elif record.type == "compacted":
            messages = []
            for kept in item.replacement_history or ():
                _append(messages, kept)
            if item.replacement_history is None and (summary := texts_of(decoded(item.message))):
                messages.append({"role": "user", "content": summary[0]})
        elif item.type == "thread_rolled_back":
            for _ in range(min(item.num_turns or 0, len(messages))):
                while messages and messages.pop()["role"] != "user":
                    pass
        elif record.type == "response_item" or item is record:
            _append(messages, item, record.metadata or usual_cut)
    return messages


def _append(messages: list[ChatMessage], item: Payload, metadata: Metadata | None = None) -> None:
    if item.type in CALLS:
        if not messages or messages[-1]["role"] != "assistant":
            messages.append({"role": "assistant", "content": ""})
        arguments = decoded(item.call_input())
        text = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
        call = chat_call(item.call_id or "", item.tool(), text)
        messages[-1].setdefault("tool_calls", []).append(call)
    elif item.type in OUTPUTS:
        text = as_sent(item.output, metadata)
        messages.append({"role": "tool", "content": text, "tool_call_id": item.call_id or ""})
    elif item.type == "message" and (text := "\n".join(texts_of(decoded(item.content)))):
        role = item.role if item.role in ("user", "assistant") else "system"
        messages.append({"role": role, "content": text})
