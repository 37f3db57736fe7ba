"""Chat messages: their text as OmniCoreAgent counts it, and which of them belong together.

The package holds OpenAI's format. Anthropic's `tool_use` and `tool_result` blocks are understood
too, so that a cut never separates those either.
"""

import json
from collections.abc import Sequence
from typing import Any

from budgetlint.core.errors import BudgetError
from budgetlint.core.wording import listing, quote

Message = dict[str, Any]

_ROLES = ("user", "assistant", "tool", "system", "developer", "function")
_METADATA = ("metadata", "msg_metadata")
_to_json = json.JSONEncoder(ensure_ascii=False, default=str).encode


def check_messages(messages: Sequence[object]) -> None:
    for number, message in enumerate(messages, 1):
        if fault := _fault(message):
            raise BudgetError(f"message {number} {fault}")


def render(message: Message) -> str:
    """The text whose tokens the package counts for a message."""
    content = message.get("content")
    text = content if isinstance(content, str) else "" if content is None else _to_json(content)
    if calls := tool_calls(message):
        requests = [
            {
                "id": _unsigned(call.get("id")),
                "name": (function := call.get("function") or {}).get("name"),
                "arguments": function.get("arguments"),
            }
            for call in calls
        ]
        text += f"\nTool requests: {_to_json(requests)}"
    if message["role"] == "tool" and (call_id := _unsigned(_field(message, "tool_call_id"))):
        text += f"\nTool call ID: {call_id}"
    return text


def tool_calls(message: Message) -> list[dict[str, Any]]:
    return _field(message, "tool_calls") or []


def call_ids(message: Message) -> list[str]:
    """One id for each tool that the message calls."""
    return [str(call.get("id")) for call in tool_calls(message) or _blocks(message, "tool_use")]


def result_ids(message: Message) -> list[str]:
    """One id for each call that the message answers."""
    if message["role"] == "tool":
        return [str(_field(message, "tool_call_id"))]
    return [str(block.get("tool_use_id")) for block in _blocks(message, "tool_result")]


def is_request(message: Message) -> bool:
    """Whether a person wrote the message."""
    return message["role"] == "user" and not result_ids(message)


def _field(message: Message, name: str) -> Any:
    # The package's memory stores keep these fields in a message's metadata.
    if value := message.get(name):
        return value
    metadata = message.get("metadata") or message.get("msg_metadata")
    return metadata.get(name) if metadata else None


def _blocks(message: Message, kind: str) -> list[dict[str, Any]]:
    content = message.get("content")
    if not isinstance(content, list):
        return []
    return [block for block in content if isinstance(block, dict) and block.get("type") == kind]


def _unsigned(call_id: object) -> object:
    """A call's id without the signature that Gemini appends, which the package does not count."""
    return call_id.partition("__thought__")[0] if isinstance(call_id, str) else call_id


def _fault(message: object) -> str | None:
    if not isinstance(message, dict) or "role" not in message:
        return 'is not an object with a role: write {"role": "user", "content": "..."}'
    if message["role"] not in _ROLES:
        return f"has the role {quote(str(message['role']))}: write {listing(_ROLES)}"
    if len(message) == 2 and "content" in message:  # the usual message has nothing more to check
        return None
    for name in _METADATA:
        if name in message and not isinstance(message[name] or {}, dict):
            return f"has a `{name}` that is not an object: remove it"
    calls: object = tool_calls(message)
    if calls and not (isinstance(calls, list) and all(map(_is_call, calls))):
        return 'has bad `tool_calls`: write [{"id": "...", "function": {"name": "...", ...}}]'
    return None


def _is_call(call: object) -> bool:
    return isinstance(call, dict) and isinstance(call.get("function") or {}, dict)
