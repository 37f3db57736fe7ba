"""`budget replay`, with no path, on what the real programs record."""

import json
import os

import pytest

from tests.agents.claude.driver import ClaudeSandbox, bash
from tests.agents.claude.model import Task
from tests.agents.codex import driver as codex
from tests.agents.gemini import driver as gemini
from tests.agents.mock_model import Call
from tests.agents.opencode import driver as opencode
from tests.agents.sandbox import MCP_STUB

SKILL = "---\nname: idle\ndescription: Sorts the pebbles by their colour\n---\nSort them.\n"


def replay(sandbox, *options, cwd="project"):
    ended = sandbox.run(["budget", "replay", "--json", *options], cwd)
    assert (ended.returncode, ended.stderr) == (0, "")
    return json.loads(ended.stdout)


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def check_account(sandbox, runtime, model):
    """The figures are those of the requests that the model got, and only this project has them."""
    before = files_of(sandbox.home)
    report = replay(sandbox, cwd="project/src")
    assert files_of(sandbox.home) == before
    assert (report["runtime"], report["sessions"], report["results_cut"]) == (runtime, 1, 0)
    assert (report["requests"], report["input_tokens"]) == (
        len(model.requests),
        10 * len(model.requests),
    )
    assert report["bytes_before"] == sum(len(output.encode()) for output in model.outputs())
    sent = (output for body in model.requests for output in model.outputs_in(body).values())
    assert report["carried_bytes_before"] == sum(len(output.encode()) for output in sent)
    assert sandbox.run(["budget", "replay"], "project-2").returncode == 2
    assert replay(sandbox, "--all-projects", cwd="project-2") == report
    return report


def test_codex(sandbox):
    sandbox.write({"home/.codex/config.toml": 'model = "gpt-5.5"\n'})
    model, _ = codex.converse(sandbox, [[codex.shell_call("seq 30", code_mode=False)]])
    check_account(sandbox, "codex", model)


def test_a_rollout_that_codex_has_compressed(sandbox):
    sandbox.write({"home/.codex/config.toml": 'model = "gpt-5.5"\n'})
    codex.converse(sandbox, [[codex.shell_call("seq 30", code_mode=False)]])
    before = replay(sandbox)
    [rollout] = sandbox.home.glob(".codex/sessions/**/*.jsonl")
    os.utime(rollout, (0, 0))  # only old ones are compressed, while a later session runs
    waiting = codex.shell_call(f"while [ -e {rollout.name} ]; do sleep 0.1; done", code_mode=False)
    flags = ["-c", "features.local_thread_store_compression=true"]
    codex.converse(sandbox, [[waiting]], flags, cwd=rollout.parent.relative_to(sandbox.home.parent))
    assert not rollout.exists()
    assert rollout.with_suffix(".jsonl.zst").exists()
    after = replay(sandbox)
    assert [after[key] for key in ("requests", "input", "bytes_before")] == [
        before[key] for key in ("requests", "input", "bytes_before")
    ]


@pytest.mark.parametrize(
    ("runtime", "driver", "file", "setting", "read", "delegate"),
    [
        (
            "gemini",
            gemini,
            ".gemini/settings.json",
            {"tools": {"truncateToolOutputThreshold": 3000}, "skills": {"disabled": ["idle"]}},
            Call("read_file", {"file_path": "absent"}),
            Call("invoke_agent", {"agent_name": "generalist", "prompt": "Look."}),
        ),
        (
            "opencode",
            opencode,
            "opencode.json",
            {"tool_output": {"max_bytes": 3000}, "permission": {"skill": {"idle": "deny"}}},
            Call("read", {"filePath": "absent"}),
            Call("task", {"subagent_type": "general", "description": "Look", "prompt": "Look."}),
        ),
    ],
    ids=["gemini", "opencode"],
)
def test_the_account_and_what_advised_settings_do(
    sandbox, runtime, driver, file, setting, read, delegate
):
    sandbox.write({"project/.agents/skills/idle/SKILL.md": SKILL})
    # OpenCode drops whole chunks of a pipe, so its cut is known only if the last one is large.
    texts = ("seq 1500 > a; cat a; exit 2", "seq 30000 > b; cat b")
    commands = [[driver.shell_call(text)] for text in texts]
    model = driver.converse(sandbox, [*commands, [read], [delegate], [driver.shell_call("seq 2")]])
    report = check_account(sandbox, runtime, model)
    [agent] = report["costliest"]["subagents"]
    assert (agent["name"], agent["calls"]) == (next(iter(delegate.arguments.values())), 1)
    assert "pebbles" in json.dumps(model.requests[0])

    sandbox.write({f"project/{file}": json.dumps(setting)})
    foretold = {each["bytes_before"]: each["bytes_after"] for each in replay(sandbox)["largest"]}
    limited = driver.converse(sandbox, commands)
    sizes = [[len(output.encode()) for output in each.outputs()[:2]] for each in (model, limited)]
    assert [foretold[size] for size in sizes[0]] == pytest.approx(sizes[1], abs=20)
    assert "pebbles" not in json.dumps(limited.requests[0])
    assert replay(sandbox)["results_cut"] == 2  # the second session's are cut already


def test_claude_code_and_the_advice_to_drop_what_was_never_used(tmp_path_factory):
    claude = ClaudeSandbox(tmp_path_factory.mktemp("c"))
    claude.write({"project/.claude/skills/idle/SKILL.md": SKILL})

    def converse(turns):
        return claude.converse(turns, servers={"stub": MCP_STUB}, input_tokens=[20_000])

    first = converse([[bash("seq 3")], [Task("general-purpose", [[bash("seq 2")]])]])
    report = replay(claude)
    assert (report["requests"], report["input_tokens"], report["tool_results"]) == (5, 60_020, 3)
    assert report["costliest"]["subagents"] == [
        {"name": "general-purpose", "calls": 1, "tokens": 20}
    ]

    # Advice needs five sessions. The mock model gives every one the same ids, so copies get others.
    [recorded] = claude.home.glob(".claude/projects/*/*.jsonl")
    for number in range(4):
        text = recorded.read_text("utf-8").replace('"msg_', f'"msg_{number}_')
        recorded.with_name(f"{number}.jsonl").write_text(text, "utf-8")
    advice = {each["field"]: each for each in replay(claude, "--suggest")["advice"]}
    assert "Workflow" in advice["permissions.deny"]["value"]
    assert advice["skillOverrides"]["value"]["idle"] == "name-only"
    edits = [
        advice[field]["edit"].partition("\n")[2] for field in ("permissions.deny", "skillOverrides")
    ]
    claude.write({"project/.claude/settings.json": json.loads(edits[0]) | json.loads(edits[1])})
    before, after = (len(json.dumps(each.first_request)) for each in (first, converse([])))
    foretold = 20_000 * sum(
        advice[field]["cost_saved_share"] for field in ("permissions.deny", "skillOverrides")
    )
    assert 2 < (before - after) / foretold < 4.5  # bytes a token
