"""Runs the real OpenCode against a mock of the Chat Completions API."""

import json
import platform
import re

from tests.agents.mock_model import Call, MockModel, event_stream
from tests.agents.sandbox import installed

OFFLINE = {
    f"OPENCODE_DISABLE_{feature}": "1"
    for feature in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "SHARE")
} | {"npm_config_offline": "true"}
MANAGED = {"OPENCODE_TEST_MANAGED_CONFIG_DIR": "@ROOT@/managed"}
"""Keeps the machine's own /etc/opencode out of a test."""


class ChatModel(MockModel):
    input_tokens = 10

    def reply(self, path, body):
        calls = self.next_calls() if body.get("tools") else {}
        listed = [self.item(index, *each) for index, each in enumerate(calls.items())]
        delta = {"tool_calls": listed} if calls else {"content": "done"}
        end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if calls else "stop"}
        usage = {"prompt_tokens": self.input_tokens, "completion_tokens": 0}
        usage["total_tokens"] = self.input_tokens
        return event_stream(
            {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
            {"choices": [end], "usage": usage},
            "[DONE]",
        )

    @staticmethod
    def item(index, call_id, call):
        function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
        return {"index": index, "id": call_id, "type": "function", "function": function}

    def outputs_in(self, body):
        results = (message for message in body["messages"] if message["role"] == "tool")
        return {message["tool_call_id"]: message["content"] for message in results}

    def system_prompt(self):
        messages = self.requests[0]["messages"]
        return "\n".join(message["content"] for message in messages if message["role"] == "system")


def shell_call(command):
    """The pause lets OpenCode drain the pipe: it can lose the end of a command that exits fast."""
    return Call("bash", {"command": f"({command}); code=$?; sleep 0.5; exit $code"})


def with_stand_in(text):
    """A result, with our stand-in for the id of its saved file."""
    return re.sub(r"(?<=/tool-output/tool_)\w{26}", "0" * 26, text)


def run(sandbox, arguments, cwd, env):
    machine = "arm64" if platform.machine() == "aarch64" else "x64"
    program = installed("opencode", f"opencode-linux-{machine}/bin/opencode")
    return sandbox.run([program, *arguments], cwd, {**OFFLINE, **MANAGED, **(env or {})})


def converse(sandbox, turns=(), servers=None, cwd="project", env=None):
    """Run `opencode run` once, with these MCP servers' commands. Gives the mock model."""
    with ChatModel(turns) as model:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{model.url}/v1", "apiKey": "none"},
            "models": {"m": {"limit": {"context": 200_000, "output": 8000}}},
        }
        settings = {
            "share": "disabled",
            "snapshot": False,
            "permission": {"external_directory": "allow"},
            "enabled_providers": ["mock"],
            "provider": {"mock": provider},
            "mcp": {
                name: {"type": "local", "command": command, "timeout": 120_000}
                for name, command in (servers or {}).items()
            },
        }
        env = {"OPENCODE_CONFIG_CONTENT": json.dumps(settings), **(env or {})}
        ended = run(sandbox, ["run", "-m", "mock/m", "--title", "test", "go"], cwd, env)
    assert ended.returncode == 0, ended.stderr
    return model


def read_config(sandbox, cwd="project", env=None):
    """What `opencode debug config` prints. None if OpenCode refuses to start."""
    ended = run(sandbox, ["debug", "config"], cwd, env)
    if ended.returncode:
        assert re.search("Configuration is invalid|not valid JSON", ended.stderr), ended.stderr
        return None
    return json.loads(ended.stdout)
