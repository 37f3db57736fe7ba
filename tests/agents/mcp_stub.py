"""An MCP server on stdio. Each of its tools returns the result in the JSON file at `path`.

If that has a member `error`, the call fails with this JSON-RPC error.
The arguments name the tools; the default is one, `emit`. An argument may also be a JSON object
with a tool's `name` and other members, such as its `description`.
"""

import json
import sys
from pathlib import Path


def tool(argument):
    members = json.loads(argument) if argument.startswith("{") else {"name": argument}
    return {
        "description": "Return a stored result",
        "annotations": {"readOnlyHint": True},
        "inputSchema": {"type": "object", "properties": {"path": {"type": "string"}}},
        **members,
    }


def result_of(method, parameters):
    if method == "initialize":
        return {
            "protocolVersion": parameters["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "stub", "version": "1"},
        }
    if method == "tools/list":
        return {"tools": [tool(name) for name in sys.argv[1:] or ["emit"]]}
    if method == "tools/call":
        return json.loads(Path(parameters["arguments"]["path"]).read_bytes())
    return {}


if __name__ == "__main__":
    for message in map(json.loads, sys.stdin):
        if "id" in message:
            result = result_of(message["method"], message.get("params"))
            outcome = {"error": result["error"]} if "error" in result else {"result": result}
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **outcome}), flush=True)
