"""Brings what a server gives the model within the budget: results, errors, resources, prompts.

Each function edits a message in place, and says whether that changed it. All the parts of one
message share one budget, so that many small blocks cannot add up to more.
"""

import json
from collections import defaultdict
from typing import Any

from budgetlint.enforce.gateway.limits import Allowance, Json

_MOST_FOR_DATA = 0.5  # of the budget, for a JSON value that stands beside text
_MOST_MESSAGES = 8  # of a prompt that are cut one by one. More would each get too little.
_ROLES = ("user", "assistant")
_Group = tuple[tuple[str, ...], bool]
"""The audience of some blocks, and whether they are links."""
_FOR_ALL: _Group = ((), False)


def shape_tool_result(result: Json, allowance: Allowance) -> bool:
    content = result.get("content") or []
    if not isinstance(content, list):
        content = [content]
    groups: dict[_Group, list[str]] = defaultdict(list)
    for block in filter(_texts, content):
        groups[_group_of(block)] += _texts(block)
    texts = [text for group in groups.values() for text in group]
    structured = result.get("structuredContent")
    if allowance.holds(texts if structured is None else [*texts, _compact(structured)]):
        return False
    grown = set()
    if structured is not None:
        prose = [text for (_, are_links), each in groups.items() if not are_links for text in each]
        # Some clients show the model the structured copy alone, which would undo the cut.
        if _repeats(structured, content, prose):
            del result["structuredContent"]
        elif not allowance.take(_compact(structured), _MOST_FOR_DATA):
            groups[_FOR_ALL].append(_indented(result.pop("structuredContent")))
            grown.add(_FOR_ALL)
    merged = {
        group: "\n".join(groups[group]) if cut is None else cut
        for group, cut in zip(groups, allowance.share(list(groups.values())), strict=True)
        if cut is not None or group in grown
    }
    result["content"] = _with_merged(content, merged)
    return True


def shape_error(error: Json, allowance: Allowance) -> bool:
    """A JSON-RPC error keeps its code. Data that is too large joins the message."""
    texts, data = [str(error.get("message", ""))], error.get("data")
    if allowance.holds(texts if data is None else [*texts, _compact(data)]):
        return False
    if data is not None and not allowance.take(_compact(data), _MOST_FOR_DATA):
        texts.append(data if isinstance(data, str) else _indented(data))
        del error["data"]
    [cut] = allowance.share([texts])
    error["message"] = "\n".join(texts) if cut is None else cut
    return True


def shape_resource(result: Json, allowance: Allowance) -> bool:
    """The answer to `resources/read`. Its texts become one, under the first one's URI."""
    contents = result.get("contents")
    if not isinstance(contents, list):
        return False
    texts = [each for each in contents if _is_text_for_model(each)]
    if len(texts) == 1:
        [cut] = allowance.share([[texts[0]["text"]]])
    else:
        [cut] = allowance.share([[line for each in texts for line in _resource_texts(each)]])
    if cut is None:
        return False
    first = texts[0] | {"text": cut, "mimeType": "text/plain"}
    result["contents"] = [first, *(each for each in contents if not _is_text_for_model(each))]
    return True


def shape_prompt(result: Json, allowance: Allowance) -> bool:
    """The answer to `prompts/get`. Its messages keep their roles, unless they are many."""
    messages = result.get("messages")
    if not isinstance(messages, list):
        return False
    worded = [each for each in messages if _message_texts(each)]
    if allowance.holds([text for each in worded for text in _message_texts(each)]):
        return False
    if len(worded) > _MOST_MESSAGES:
        texts = [t for each in worded for t in (f"[{each.get('role')}]", *_message_texts(each))]
        worded = [{"role": "user", "content": _text_block({}, "\n".join(texts))}]
        result["messages"] = [*worded, *(each for each in messages if not _message_texts(each))]
    cuts = allowance.share([_message_texts(each) for each in worded])
    for message, cut in zip(worded, cuts, strict=True):
        if cut is not None:
            message["content"] = _text_block(message["content"], cut)
    return True


def _texts(block: object) -> list[str]:
    """What a client may show the model of a content block, as text."""
    match block:
        case {"type": "text", "text": str(text)}:
            return [text]
        case {"type": "resource", "resource": {"text": str()} as resource}:
            return _resource_texts(resource)
        case {"type": "image" | "audio" | "resource"} | None:
            return []
        case str():
            return [block]
    return [_compact(block)]  # a link, or a block that we do not know


def _resource_texts(resource: Any) -> list[str]:
    return [f"[resource {resource.get('uri')}]", resource["text"]]


def _message_texts(message: object) -> list[str]:
    return _texts(message.get("content")) if isinstance(message, dict) else []


def _is_text_for_model(resource: object) -> bool:
    """A `ui://` resource is a page that the client itself draws, and a cut would break it."""
    if not isinstance(resource, dict) or not isinstance(resource.get("text"), str):
        return False
    return not str(resource.get("uri")).startswith("ui://")


def _group_of(block: object) -> _Group:
    audience: tuple[str, ...] = ()
    match block:
        case {"annotations": {"audience": list(roles)}}:
            audience = tuple(role for role in _ROLES if role in roles)
    return audience, isinstance(block, dict) and block.get("type") == "resource_link"


def _with_merged(content: list[Any], merged: dict[_Group, str]) -> list[Any]:
    """The content, with one text block in the place of each merged group's blocks."""
    blocks, unplaced = [], dict(merged)
    for block in content:
        group = _group_of(block) if _texts(block) else None
        if group not in merged:
            blocks.append(block)
        elif group in unplaced:
            blocks.append(_text_block(block, unplaced.pop(group)))
    return [*blocks, *(_text_block({}, text) for text in unplaced.values())]


def _text_block(replaced: object, text: str) -> Json:
    old = replaced if isinstance(replaced, dict) else {}
    kept = {key: old[key] for key in ("annotations", "_meta") if key in old}
    return {"type": "text", "text": text, **kept}


def _repeats(structured: object, content: list[Any], texts: list[str]) -> bool:
    """Whether the content blocks already say all that the structured value does."""
    forms = [structured]
    if isinstance(structured, dict) and len(structured) == 1:
        forms += structured.values()  # SDKs wrap what is no object: {"result": ...}
    if any(form in (content, texts) or [form] == texts for form in forms):
        return True
    parsed = [_parsed(text) for text in texts]
    return any(form == parsed or form in parsed for form in forms)


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _indented(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=1)
