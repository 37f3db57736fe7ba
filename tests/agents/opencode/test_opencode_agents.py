"""Which agents stop OpenCode, and which models it compacts."""

import json

import pytest

import budgetlint
from tests.agents.opencode.driver import ChatModel, read_config, run, shell_call

FOLDER = "project/.opencode/agents"
SOUND = [
    *("tools: {write: false, Read: true}", 'color: "#3366ff"', "color: accent", "mode: subagent"),
    *("permission: ask", 'permission: {edit: deny, bash: {"git *": allow}}', "temperature: 1"),
    *("description: Use when: stuck", "name: Any Name", "skills: [a]", "model: local/qwen"),
    *("options: {a: 1}", "hidden: true", "prompt: 5", "steps: 12.0"),
]
FATAL = [
    *("tools: Read, Grep", "tools: [Read]", "tools: {bash: no}", "tools:", "color: blue"),
    *("color: #3366ff", "mode: agent", "permission: {bash: yes}", "permission: [a]"),
    *("permission: {bash: {a: never}}", "description:", "temperature: low", "model: [a]"),
]


def case_of(number, line, *, starts):
    return {"id": str(number), "text": f"---\n{line}\n---\nWork.\n", "starts": starts}


def errors_in(path):
    return [found.message for found in budgetlint.lint_paths(path) if found.severity == "error"]


def test_sound_agents_load(sandbox, record):
    cases = [case_of(n, line, starts=True) for n, line in enumerate(SOUND, len(FATAL))]
    sandbox.write({f"{FOLDER}/{case['id']}.md": case["text"] for case in cases})
    assert len(read_config(sandbox)["agent"]) == len(cases)
    assert errors_in(sandbox.project) == []
    for case in cases:
        record("opencode-agents", case)


@pytest.mark.parametrize(("number", "line"), list(enumerate(FATAL)))
def test_one_bad_value_stops_opencode(sandbox, record, number, line):
    case = case_of(number, line, starts=False)
    sandbox.write({f"{FOLDER}/a.md": case["text"]})
    assert read_config(sandbox) is None
    [error] = errors_in(sandbox.project)
    assert "refuses to start" in error
    record("opencode-agents", case)


def test_an_agent_in_the_settings_stops_it_too(sandbox):
    sandbox.write({"project/opencode.json": '{"agent": {"a": {"tools": ["read"]}}}'})
    assert len(errors_in(sandbox.project)) == 1
    assert read_config(sandbox) is None


def settings(model, entry):
    options = {"baseURL": f"{model.url}/v1", "apiKey": "none"}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": entry}}
    return json.dumps({"model": "own/m", "snapshot": False, "provider": {"own": provider}})


def test_an_agent_whose_model_has_no_provider_fails(sandbox):
    with ChatModel() as model:
        entry = {"limit": {"context": 100_000, "output": 8000}}
        sandbox.write({"project/opencode.json": settings(model, entry)})
        sandbox.write({f"{FOLDER}/a.md": "---\nmodel: sonnet\n---\nWork.\n"})
        ended = run(sandbox, ["run", "--agent", "a", "--title", "test", "go"], "project", None)
    assert ended.returncode != 0
    assert model.requests == []
    assert len(errors_in(sandbox.project)) == 1


class FullModel(ChatModel):
    """Its first answer reports a history of a million tokens."""

    def reply(self, path, body):
        self.input_tokens = 1_000_000 if len(self.requests) == 1 else 10
        return super().reply(path, body)


@pytest.mark.parametrize("entry", [{}, {"limit": {"context": 100_000, "output": 8000}}])
def test_only_a_model_with_a_limit_is_compacted(sandbox, entry):
    with FullModel([[shell_call("true")]]) as model:
        sandbox.write({"project/opencode.json": settings(model, entry)})
        ended = run(sandbox, ["run", "--title", "test", "go"], "project", None)
    assert ended.returncode == 0, ended.stderr
    is_compacted = any(not body.get("tools") for body in model.requests)
    assert is_compacted == bool(entry)
    found = [each.rule for each in budgetlint.lint_paths(sandbox.project)]
    assert found == ([] if is_compacted else ["never-compacts"])
