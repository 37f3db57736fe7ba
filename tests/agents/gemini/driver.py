"""Runs the real Gemini CLI against a mock of the Gemini API, and asks its loader for settings."""

import contextlib
import json
from pathlib import Path

import pytest

from tests.agents.mock_model import Call, MockModel, Reply, event_stream
from tests.agents.sandbox import installed
from tests.runtimes.gemini.answers import SHELL, SYSTEM

OFFLINE = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


class GeminiModel(MockModel):
    def reply(self, path, body):
        if "countTokens" in path:
            return Reply('{"totalTokens": 10}', "application/json")
        calls = self.next_calls() if body.get("tools") else {}
        parts = [
            # The id names the saved file, so it has the length of one that Gemini CLI makes up.
            {"functionCall": {"id": f"{call.tool}_0{key}_0", "name": call.tool, "args": call[1]}}
            for key, call in calls.items()
        ]
        content = {"role": "model", "parts": parts or [{"text": "done"}]}
        answer = {
            "candidates": [{"content": content, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 10, "totalTokenCount": 10},
        }
        if "stream" in path:
            return event_stream(answer)
        return Reply(json.dumps(answer), "application/json")

    def outputs_in(self, body):
        parts = (part for content in body.get("contents", ()) for part in content["parts"])
        results = (part["functionResponse"] for part in parts if "functionResponse" in part)
        return {each["id"][-14:]: next(iter(each["response"].values())) for each in results}


def shell_call(command):
    return Call(SHELL, {"command": command})


def bundle():
    return installed("gemini", "@google/gemini-cli/bundle")


def run(sandbox, model, servers=None, cwd="project", env=None, flags=()):
    """One headless prompt, with these MCP servers' commands."""
    listed = {
        name: {"command": each[0], "args": each[1:]} for name, each in (servers or {}).items()
    }
    sandbox.write({"home/.gemini/settings.json": json.dumps(OFFLINE | {"mcpServers": listed})})
    sandbox.write({"home/.gemini/trustedFolders.json": '{"@ROOT@/project": "TRUST_FOLDER"}'})
    variables = {
        "GEMINI_API_KEY": "none",
        "GOOGLE_GEMINI_BASE_URL": model.url,
        "GEMINI_CLI_NO_RELAUNCH": "true",
    }
    command = ["node", bundle() / "gemini.js", "-m", "gemini-2.5-pro", "--yolo", "-p", "go"]
    return sandbox.run([*command, *flags], cwd, SYSTEM | variables | (env or {}))


def converse(sandbox, turns=(), servers=None, cwd="project", env=None, flags=()):
    """Gives the mock model after a run that succeeds."""
    with GeminiModel(turns) as model:
        ended = run(sandbox, model, servers, cwd, env, flags)
    assert ended.returncode == 0, ended.stderr
    return model


@contextlib.contextmanager
def settings_loader(sandbox):
    """Gives `load(folder, env)`. The loader remembers a folder, so each case needs its own."""
    script = Path(__file__).with_name("load_settings.mjs")
    with sandbox.start(["node", script, bundle()], env=SYSTEM) as process:

        def load(folder, env):
            question = json.dumps({"folder": str(sandbox.folder(folder)), "env": env})
            print(sandbox.fill(question), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline() or pytest.fail(process.stderr.read()))

        yield load


def loaded_agents(sandbox, folder):
    """The limits of each agent that Gemini CLI's loader takes from a folder, by the file's path."""
    script = Path(__file__).with_name("load_settings.mjs")
    with sandbox.start(["node", script, bundle()], env=SYSTEM) as process:
        answer, errors = process.communicate(json.dumps({"agents": str(folder)}) + "\n", 120)
    return json.loads(answer or pytest.fail(errors))
