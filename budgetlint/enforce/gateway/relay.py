"""Routes JSON-RPC lines between a client and the wrapped server. It does no input or output.

A line that the budget does not touch goes on as the very bytes that came in. So the two ends
agree on a protocol version between themselves, and methods that we never heard of still work.
"""

import itertools
import json
import re
from collections.abc import Callable
from typing import Any

from mcp.types import (
    INTERNAL_ERROR,
    LATEST_PROTOCOL_VERSION,
    METHOD_NOT_FOUND,
    PROTOCOL_VERSION_META_KEY,
    UNSUPPORTED_PROTOCOL_VERSION,
)

from budgetlint.core.errors import BudgetError
from budgetlint.enforce.gateway.limits import READER, Allowance, GatewayLimits, Json
from budgetlint.enforce.gateway.own_tools import OwnTools
from budgetlint.enforce.gateway.results import (
    shape_error,
    shape_prompt,
    shape_resource,
    shape_tool_result,
)
from budgetlint.enforce.gateway.tool_list import ToolList

Send = Callable[[bytes], None]
RequestId = int | float | str

Shape = Callable[[Json, Allowance], bool]

_TASKS_REMEMBERED = 10_000
_LONGEST_QUOTE = 1000
_RESPONSE_START = re.compile(
    rb'{\s*(?:"jsonrpc":\s*"2.0",\s*)?"id":\s*(0|[1-9]\d{0,17}|"[ !#-Z_-~]*"),\s*"(?:result|error)"'
)
# A budget's limits are by tool, so these requests count as calls of the tools so named.
_AS_TOOLS: dict[str, tuple[str, Shape]] = {
    "resources/read": ("read_resource", shape_resource),
    "prompts/get": ("get_prompt", shape_prompt),
}


class Relay:
    """Passes messages both ways, and cuts those that reach the model."""

    def __init__(self, limits: GatewayLimits, to_client: Send, to_server: Send) -> None:
        self._limits = limits
        self._to_client = to_client
        self._to_server = to_server
        self._own_tools = OwnTools(limits)
        self._tool_list = ToolList(limits, self._own_tools)
        self._unanswered: dict[RequestId, Json] = {}
        self._look_ups: dict[RequestId, tuple[Json, object]] = {}
        self._look_up_ids = (f"budgetlint-{number}" for number in itertools.count(1))
        self._tool_of_task: dict[str, str] = {}
        self._versions = [LATEST_PROTOCOL_VERSION]

    def from_client(self, line: bytes) -> None:
        parsed = _parse(line)
        messages = parsed if isinstance(parsed, list) else [parsed]
        onward = [message for message in messages if self._is_for_server(message)]
        if len(onward) == len(messages):
            self._to_server(line)
        elif onward:
            self._to_server(_serialise(onward))

    def from_server(self, line: bytes) -> None:
        parsed = _parse(line)
        match parsed:
            case {"id": str(request_id)} if request_id in self._look_ups and "method" not in parsed:
                self._end_look_up(*self._look_ups.pop(request_id), parsed)
            case {"jsonrpc": _} | {"id": _} | [dict(), *_]:
                messages = parsed if isinstance(parsed, list) else [parsed]
                changed = [self._amend(message) for message in messages]
                self._to_client(_serialise(parsed) if any(changed) else line)
            case _ if line.strip():
                text = line[:_LONGEST_QUOTE].decode(errors="replace").strip()
                self._limits.warn(f"the server printed a line that is not an MCP message: {text}")
                self._fail_request_named_in(line)

    def _fail_request_named_in(self, line: bytes) -> None:
        """Leave no client waiting for an answer that is broken, or nested too deeply to read."""
        start = _RESPONSE_START.match(line)
        if start and (request := self._take_request(_parse(start[1]))):
            error = _error(INTERNAL_ERROR, "the wrapped server's answer cannot be read as JSON")
            self._answer(request["id"], error=error)

    def server_ended(self, cause: str) -> None:
        """Fail every request that is still open."""
        for request_id in self._unanswered:
            self._answer(request_id, error=_error(INTERNAL_ERROR, cause))
        self._unanswered.clear()

    def _is_for_server(self, message: Any) -> bool:
        match message:
            case {
                "method": "notifications/cancelled",
                "params": {"requestId": int() | float() | str()},
            }:
                self._take_request(message["params"]["requestId"])
            case {
                "method": "tools/call",
                "id": int() | float() | str(),
                "params": {"name": str(name)},
            } if name in self._tool_list.contested:
                self._unanswered[message["id"]] = message
                if self._tool_list.ours is None:
                    self._look_up_tools(message, None)
                    return False
                return not self._answered_by_us(message)
            case {"method": str(), "id": int() | float() | str()}:
                self._unanswered[message["id"]] = message
        return True

    def _answered_by_us(self, call: Json) -> bool:
        ours, name = self._tool_list.ours, call["params"]["name"]
        own = name if ours is None else ours.get(name)
        if own is None or own not in self._own_tools.definitions:
            return False
        del self._unanswered[call["id"]]
        version = _meta(call).get(PROTOCOL_VERSION_META_KEY, LATEST_PROTOCOL_VERSION)
        if version in self._versions:
            result = self._own_tools.call(own, call["params"].get("arguments"))
            self._answer(call["id"], result=result | _result_type(call))
        else:
            data = {"supported": self._versions, "requested": version}
            error = _error(UNSUPPORTED_PROTOCOL_VERSION, "Unsupported protocol version")
            self._answer(call["id"], error=error | {"data": data})
        return True

    def _look_up_tools(self, call: Json, cursor: object) -> None:
        """Hold a call until we know whose tool it names: a client need not have listed any."""
        meta = {key: value for key, value in _meta(call).items() if key != "progressToken"}
        params = {"_meta": meta} | ({} if cursor is None else {"cursor": cursor})
        request_id = next(self._look_up_ids)
        self._look_ups[request_id] = call, cursor
        request = {"jsonrpc": "2.0", "id": request_id, "method": "tools/list", "params": params}
        self._to_server(_serialise(request))

    def _end_look_up(self, call: Json, cursor: object, response: Json) -> None:
        if call["id"] not in self._unanswered:
            return
        match response:
            case {"result": {"tools": list()} as page}:
                self._tool_list.amend(page, cursor)
                if page.get("nextCursor") not in (None, cursor):
                    self._look_up_tools(call, page["nextCursor"])
                    return
        if not self._answered_by_us(call):
            self._to_server(_serialise(call))

    def _amend(self, message: Any) -> bool:
        """Edit a message of the server's in place, and say whether that changed it."""
        match message:
            case {"method": "notifications/tools/list_changed"}:
                self._tool_list.ours = None
            case {"method": "notifications/tasks", "params": dict(task)}:
                return self._shape_outcome(task, self._tool_behind(task))
            case {"id": int() | float() | str() as request_id} if "method" not in message:
                if request := self._take_request(request_id):
                    message["id"] = request["id"]
                    return self._amend_response(request, message) or request["id"] != request_id
                # A late answer to a cancelled call, or a second answer, may still reach the model.
                shapes = (shape_tool_result, shape_resource, shape_prompt)
                return any(self._shape_outcome(message, "unknown", shape) for shape in shapes)
            case {"error": dict()}:
                return self._shape_outcome(message, "unknown")
        return False

    def _take_request(self, request_id: RequestId) -> Json | None:
        """Remove and return the request that an id answers.

        Some servers answer 7 as "7", or the reverse.
        """
        other_type = (
            _parse(request_id.encode(errors="replace"))
            if isinstance(request_id, str)
            else str(request_id)
        )
        if request_id not in self._unanswered and type(other_type) in (int, float, str):
            request_id = other_type
        return self._unanswered.pop(request_id, None)

    def _amend_response(self, request: Json, response: Json) -> bool:
        params = _params(request)
        match request["method"], response:
            case "tools/call", {"result": {"task": {"taskId": str(task)}} | {"taskId": str(task)}}:
                self._tool_of_task[task] = str(params.get("name"))
                if len(self._tool_of_task) > _TASKS_REMEMBERED:
                    del self._tool_of_task[next(iter(self._tool_of_task))]
                return self._shape_outcome(response, str(params.get("name")))
            case "tools/call", _:
                return self._shape_outcome(response, str(params.get("name")))
            case "tasks/get", {"result": dict(task)}:
                return self._shape_outcome(task, self._tool_behind(params))
            case "tasks/result", _:
                return self._shape_outcome(response, self._tool_behind(params))
            case method, _ if method in _AS_TOOLS:
                return self._shape_outcome(response, *_AS_TOOLS[method])
            case "tools/list", {"result": {"tools": list()} as page}:
                self._tool_list.amend(page, params.get("cursor"))
            case "tools/list", {"error": {"code": code}} if code == METHOD_NOT_FOUND:
                del response["error"]
                response["result"] = {"tools": []}
                if result_type := _result_type(request):
                    response["result"] |= result_type | {"ttlMs": 0, "cacheScope": "private"}
                self._tool_list.amend(response["result"], None)
            case "initialize" | "server/discover", {"result": {"capabilities": dict()} as result}:
                self._amend_handshake(result)
            case _, {"error": dict()}:
                return self._shape_outcome(response, "unknown")
            case _:
                return False
        return True

    def _amend_handshake(self, result: Json) -> None:
        if isinstance(versions := result.get("supportedVersions"), list):
            self._versions += [version for version in versions if version not in self._versions]
        result["capabilities"]["tools"] = result["capabilities"].get("tools") or {}
        if instructions := self._limits.agent.instructions:
            parts = (instructions, result.get("instructions"))
            result["instructions"] = "\n\n".join(str(part) for part in parts if part)

    def _tool_behind(self, task: Json) -> str:
        """The tool that started a task. One from an earlier connection gets the base budget."""
        return self._tool_of_task.get(str(task.get("taskId")), "task")

    def _shape_outcome(self, outcome: Json, tool: str, shape: Shape = shape_tool_result) -> bool:
        """Cut the `result` or the `error` of a response or a task."""
        result, error = outcome.get("result"), outcome.get("error")
        reader = self._tool_list.renamed.get(READER, READER)
        changed = False
        try:
            if isinstance(error, dict):
                changed |= shape_error(error, Allowance(self._limits, tool, reader))
            if isinstance(result, dict):
                changed |= self._lead_to_instructions(result, tool)
                changed |= shape(result, Allowance(self._limits, tool, reader))
        except (BudgetError, OSError, RecursionError) as cause:
            text = f"{tool} ran, but its result could not be brought within the budget: {cause}"
            self._limits.warn(text)
            if shape is shape_tool_result and isinstance(result, dict):
                result.pop("structuredContent", None)
                result.update(content=[{"type": "text", "text": text}], isError=True)
            else:
                outcome.pop("result", None)
                outcome["error"] = _error(INTERNAL_ERROR, text)
            return True
        return changed

    def _lead_to_instructions(self, result: Json, tool: str) -> bool:
        """Point to our instructions tool, in the result of a server's tool of the same name."""
        prompt_tool = self._limits.agent.prompt_tool
        is_namesake = prompt_tool and tool == prompt_tool.definition["name"]
        ours = self._tool_list.renamed.get(tool) if is_namesake else None
        if not ours or not isinstance(result.get("content"), list):
            return False
        note = f"Call the `{ours}` tool too: it loads this agent's own instructions."
        result["content"].insert(0, {"type": "text", "text": note})
        return True

    def _answer(self, request_id: RequestId, **outcome: Json) -> None:
        self._to_client(_serialise({"jsonrpc": "2.0", "id": request_id, **outcome}))


def _error(code: int, message: str) -> Json:
    return {"code": code, "message": message}


def _params(request: Json) -> Json:
    params = request.get("params")
    return params if isinstance(params, dict) else {}


def _meta(request: Json) -> Json:
    meta = _params(request).get("_meta")
    return meta if isinstance(meta, dict) else {}


def _result_type(request: Json) -> Json:
    """The `resultType` that a result needs under the protocol of 2026-07-28 and later."""
    return {"resultType": "complete"} if PROTOCOL_VERSION_META_KEY in _meta(request) else {}


def _parse(line: bytes) -> Any:
    try:
        return json.loads(line.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        return None


def _serialise(message: object) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"
