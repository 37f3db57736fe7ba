"""Codex's rollouts: what counts, how it is cut again, and which budget they select."""

import json
import sys
from importlib import import_module

import pytest
from hypothesis import given
from hypothesis import strategies as st

from budgetlint.core.transcripts import Skipped
from budgetlint.runtimes.codex.transcripts import TRANSCRIPT
from tests.enforce.replay.replaying import later_requests, log, replay_json, usage_in
from tests.enforce.replay.rollouts import Rollout, parts, shell_result
from tests.enforce.replay.sessions import Session
from tests.support import run, write

LOW = ("--set", "tool_output_token_limit=500")
MCP_HEADER = "Wall time: 0.0000 seconds\nOutput:"
SCRIPT_HEADER = "Script completed\nWall time 0.0 seconds\nOutput:\n"
TEXT = log(400, line200="ERROR: in the middle")


def preview(text, tool, model, *options):
    chosen = ("--runtime", "codex", "--set", f"model={model}", "--tool", tool)
    return run("budget", "preview", "-q", *chosen, *options, input=text).stdout


@pytest.mark.parametrize(("usage", "tokens"), [("records", 3000), ("events", 3000), ("bare", 0)])
def test_each_format_gives_the_same_figures(project, usage, tokens):
    rollout = Rollout(usage=usage)
    rollout.prompt()
    rollout.call("shell", "12345", {"command": ["sh", "-c", "make all"]})
    rollout.call("query", [*parts("ab", "é"), {"type": "input_image"}], namespace="mcp__db")
    rollout.say()
    report = replay_json(rollout.save(project / "r.jsonl"))
    assert (report["runtime"], report["requests"], report["input_tokens"]) == ("codex", 3, tokens)
    assert (report["corrupt_lines"], report["unknown_records"]) == (0, 0)
    assert report["carried_bytes_before"] == 2 * 5 + 4
    assert [(each["tool"], each["subject"]) for each in report["largest"]] == [
        ("shell", "sh -c 'make all'"),
        ("mcp__db__query", ""),
    ]


@pytest.mark.parametrize(
    ("tool", "model", "output"),
    [
        ("exec_command", "gpt-5.5", shell_result(TEXT)),
        ("exec_command", "other", shell_result(TEXT, exit_code=2)),
        ("exec_command", "gpt-5.5", f"Exit code: 1\nWall time: 0.2 seconds\nOutput:\n{TEXT}"),
        ("exec_command", "gpt-5.5", f"Command: sh -c 'a\nb'\n{shell_result(TEXT)}"),
        ("shell", "gpt-5.5", json.dumps({"output": TEXT, "metadata": {"exit_code": 1}})),
        ("mcp__db__query", "gpt-5.5", parts(MCP_HEADER, TEXT)),
        ("exec", "gpt-6.3-astra", parts(SCRIPT_HEADER, TEXT)),
    ],
    ids=["shell", "failure", "older header", "with command", "oldest header", "mcp", "script"],
)
def test_the_size_after_is_that_of_the_preview_for_the_recorded_model(project, tool, model, output):
    rollout = Rollout(model=model)
    rollout.call(tool, output)
    report = replay_json(rollout.save(project / "r.jsonl"), *LOW)
    assert report["bytes_after"] == len(preview(TEXT, tool, model, *LOW).encode())
    assert (report["results_cut"], report["error_lines_lost"], report["results_failed"]) == (
        1,
        1,
        0,
    )


@pytest.mark.parametrize("tool", ["exec_command", "mcp__db__query", "exec"])
@pytest.mark.parametrize("options", [(), LOW], ids=["default", "low"])
def test_what_codex_has_cut_is_not_cut_again_by_the_same_limit(project, tool, options):
    model = "gpt-6.3-astra" if tool == "exec" else "gpt-5.5"
    rollout = Rollout(model=model)
    rollout.call(tool, preview(log(2000), tool, model, *options))
    report = replay_json(rollout.save(project / "r.jsonl"), *options)
    assert (report["results_cut"], report["bytes_after"]) == (0, report["bytes_before"])


def test_an_output_counts_after_the_last_cut_which_the_rollout_only_names(project):
    rollout = Rollout(model="gpt-6.3-astra")
    rollout.call("exec", parts(SCRIPT_HEADER, TEXT), "// @exec: {}\ntext(1)", limit=600)
    [result] = replay_json(rollout.save(project / "r.jsonl"))["largest"]
    assert result["bytes_before"] == len(preview(TEXT, "exec", "gpt-6.3-astra", *LOW).encode())
    assert result["subject"] == "text(1)"


def test_an_old_version_cut_by_its_default_and_wrote_usage_before_parallel_calls(project):
    rollout = Rollout(model="gpt-5.1-codex", usage="events", cli_version="0.63.0")
    rollout.prompt()
    rollout.respond()
    rollout.add("response_item", type="ghost_snapshot")
    for call_id in "ab":
        rollout.add("response_item", type="function_call", name="mcp__db__query", call_id=call_id)
        rollout.add(
            "response_item", type="function_call_output", call_id=call_id, output="x" * 81_825
        )
    rollout.respond()
    report = replay_json(rollout.save(project / "r.jsonl"))
    assert (report["requests"], report["results_cut"]) == (2, 0)
    assert report["bytes_before"] == report["carried_bytes_before"] == 2 * 48_027


@given(
    st.lists(st.sampled_from(["call", "say", "compact", "keep"]) | st.integers(1, 3), max_size=20),
    st.sampled_from(["records", "events"]),
)
def test_weights_are_those_of_a_simulated_context(steps, usage):
    """A number undoes that many turns. `keep` is a compaction that keeps the newest result."""
    rollout, context, turns, expected, ids = Rollout(usage=usage), [], [], {}, {}
    for number, step in enumerate(steps):
        if step in ("compact", "keep"):
            context, turns = context[-1:] if step == "keep" else [], []
            kept = [{"type": "function_call_output", "call_id": ids[text]} for text in context]
            rollout.add("compacted", message="", replacement_history=kept)
        elif isinstance(step, int):
            if step <= len(turns):
                rollout.add("event_msg", type="thread_rolled_back", num_turns=step)
                context, turns = turns[-step], turns[:-step]
        else:
            turns.append(context)
            rollout.prompt()
            for text in context:
                expected[text] += 1
            if step == "say":
                rollout.say()
            else:
                ids[str(number)] = rollout.call("shell", str(number))
                context, expected[str(number)] = [*context, str(number)], 0
    assert dict(later_requests(TRANSCRIPT, rollout.lines())) == expected
    assert usage_in(TRANSCRIPT, rollout.lines()) == (rollout.requests, 1000 * rollout.requests)


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_a_fork_repeats_nothing_though_other_sessions_have_the_same_ids(project, order):
    original, stranger = Rollout("a", usage="events"), Rollout("c", usage="events")
    for rollout in (original, stranger):
        rollout.prompt()
        rollout.call("shell", "x" * 100)
        rollout.say()
        rollout.save(project / f"{rollout.thread}.jsonl")
    fork = Rollout("b", usage="events", forked_from_id="a")
    fork.records, fork.requests = fork.records[:1] + original.records, original.requests
    fork.prompt("Again.")
    fork.say()
    fork.save(project / "b.jsonl")
    report = replay_json(*(f"{name}.jsonl" for name in order), "c.jsonl")
    assert (report["tool_results"], report["requests"], report["input_tokens"]) == (2, 5, 5000)
    assert report["carried_bytes_before"] == 300


def test_an_output_alone_is_read_beside_lines_that_are_not(project):
    output = {"type": "function_call_output", "call_id": "c", "output": "hello"}
    record = json.dumps({"type": "response_item", "payload": output})
    write(project, {"r.jsonl": f'\ufeff\r\n{{"cut\r\n{record}\r\n{{"type":"new","payload":1}}\r\n'})
    report = replay_json("r.jsonl")
    assert (report["runtime"], report["bytes_before"], report["unknown_records"]) == ("codex", 5, 1)


@pytest.fixture
def mixed(project):
    session, rollout = Session(), Rollout()
    session.call("Bash", log(300))
    session.call("Bash", log(100), is_error=True)
    rollout.shell(TEXT)
    rollout.shell(log(100), exit_code=1)
    session.save(project / "all/s.jsonl")
    rollout.save(project / "all/2026/rollout.jsonl")
    return "all"


@pytest.mark.parametrize(
    ("options", "runtime", "cut"),
    [
        ((*LOW, "--runtime", "codex"), "codex", 4),
        (("--set", "bash.maxBytes=2KB", "--runtime", "claude-code"), "claude-code", 2),
        (("--set", "max_output_bytes=2KB"), "abbyfile", 2),
        (("--runtime", "opencode", "--set", "tool_output.max_bytes=2000"), "opencode", 4),
        (("--focus", "--max", "2KB"), "codex", 4),
    ],
)
def test_a_mixed_folder_goes_under_one_budget_which_may_spare_failures(
    mixed, options, runtime, cut
):
    report = replay_json(mixed, *options)
    assert (report["runtime"], list(report["tools"])) == (runtime, ["exec_command", "Bash"])
    assert (report["results_cut"], report["results_failed"]) == (cut, 4 - cut)


@pytest.mark.parametrize(
    ("options", "tool"), [(LOW, "exec_command"), (("--set", "bash.maxBytes=2KB"), "Bash")]
)
def test_one_runtimes_field_saves_nothing_in_the_sessions_of_another(mixed, options, tool):
    tools = replay_json(mixed, *options)["tools"]
    assert [name for name, each in tools.items() if each["results_cut"]] == [tool]


def test_focus_shows_the_evidence_that_codex_and_fit_lose(mixed):
    for cut, kept in (((), 0), (("--fit",), 0), (("--focus",), 1)):
        report = replay_json(mixed, *LOW, *cut)
        assert (report["error_lines_kept"], report["error_lines_lost"]) == (kept, 1 - kept)
    assert report["kept_errors"][0]["text"].startswith("ERROR: in the middle")


def test_what_is_not_read_is_named(project, mixed):
    write(project, {"all/history.jsonl": '{"text": "hi"}\n', "all/old.jsonl.zst": b"\x28\xb5"})
    notes = run("budget", "replay", mixed).stderr
    assert "history.jsonl and 1 other file, of unknown format" in notes


def test_the_conversation_is_what_a_compaction_left_and_what_followed(project):
    rollout = Rollout()
    rollout.prompt("Forgotten.")
    summary = {"type": "message", "role": "user", "content": parts("Summary.")}
    rollout.add("compacted", message="Summary.", replacement_history=[summary])
    rollout.call("shell", "a.txt", {"cmd": "ls"})
    rollout.prompt("Undone.")
    rollout.say()
    rollout.add("event_msg", type="thread_rolled_back", num_turns=1)
    function = {"name": "shell", "arguments": '{"cmd": "ls"}'}
    call = {"id": "call0", "type": "function", "function": function}
    assert TRANSCRIPT.conversation(rollout.lines(), Skipped()) == [
        {"role": "user", "content": "Summary."},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "content": "a.txt", "tool_call_id": "call0"},
    ]
    shown = run("budget", "history", "--json", input=b"".join(rollout.lines()).decode())
    assert len(json.loads(shown.stdout)["messages"]) == 3


@pytest.mark.parametrize("usage", ["events", "records"])
def test_forks_that_reach_the_same_total_by_different_requests_both_count(project, usage):
    root = Rollout("root", usage=usage)
    root.prompt()
    root.say()
    root.save(project / "1.jsonl")
    for name in "ab":
        fork = Rollout(name, usage=usage, forked_from_id="root")
        fork.records, fork.requests = fork.records[:1] + root.records, root.requests
        fork.prompt(f"Audit part {name}.")
        fork.say()
        fork.save(project / f"2{name}.jsonl")
    report = replay_json(".")
    assert (report["requests"], report["input_tokens"]) == (3, 3000)


@pytest.mark.parametrize("usage", ["events", "records"])
@pytest.mark.parametrize(
    "dropped", [(), ("token_usage_record",), ("token_usage_record", "event_msg")]
)
def test_the_answers_that_a_sub_agent_inherits_are_no_requests(project, usage, dropped):
    parent = Rollout("parent", usage=usage)
    for _ in range(2):
        parent.prompt()
        parent.call("shell", "done")
        parent.say()
    parent.save(project / "1.jsonl")
    child = Rollout("child", usage=usage, forked_from_id="parent", parent_thread_id="parent")
    child.records[1:] = [
        record
        for record in parent.records
        if record["type"] not in dropped
        if not record["payload"].get("type", "").startswith(("function_call", "reasoning"))
    ]
    child.requests = parent.requests
    child.prompt("Review it.")
    child.say()
    child.save(project / "2.jsonl")
    report = replay_json(".")
    assert (report["requests"], report["input_tokens"], report["sessions"]) == (5, 5000, 1)
    assert report["costliest"]["subagents"] == [{"name": "default", "calls": 1, "tokens": 1000}]


@pytest.mark.parametrize("suffix", ["zst", "gz", "xz"])
def test_a_compressed_rollout_is_read_as_far_as_it_is_whole(project, home, suffix):
    rollout = Rollout(cwd=str(project))
    rollout.shell(TEXT)
    rollout.say()
    zstd = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
    compress = import_module({"zst": zstd, "gz": "gzip", "xz": "lzma"}[suffix]).compress
    packed, name = compress(b"".join(rollout.lines())), f".codex/archived_sessions/r.jsonl.{suffix}"
    write(home, {name: packed})
    whole = replay_json()
    assert (whole["requests"], whole["tool_results"], whole["corrupt_lines"]) == (2, 1, 0)
    write(home, {name: packed + compress(TEXT.encode())[:30]})
    assert replay_json() == whole | {"corrupt_lines": 1}
