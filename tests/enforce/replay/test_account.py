"""Where the input went: its parts, the cache, the rankings, and which requests count."""

import json
import re
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from budgetlint.core.budget import Selection
from budgetlint.core.output.tokens import CLAUDE
from budgetlint.core.transcripts import Location
from budgetlint.enforce.replay import measure, results
from budgetlint.enforce.replay.meter import Plan
from budgetlint.enforce.replay.sources import Source
from budgetlint.runtimes.claude_code.transcripts import TRANSCRIPT
from tests.enforce.replay.replaying import log, replay_json
from tests.enforce.replay.sessions import Metered, Session, use
from tests.support import ROOT, run, write

TEXT = "The quick brown fox jumps over the lazy dog.\n" * 400
TOKENS = CLAUDE.count(TEXT)


def test_each_part_counts_once_for_each_request_that_held_it(project):
    session = Metered(start=20_000)
    session.prompt(TEXT, grows=TOKENS)
    session.call("Read", TEXT * 2, {"file_path": "/shop/a.py"}, grows=2 * TOKENS, thinking=3000)
    session.call("Write", "ok", {"file_path": "/shop/b.py", "content": TEXT}, grows=TOKENS)
    session.say()
    report = replay_json(session.save(project / "s.jsonl"))
    parts = [3 * 20_000, 2 * 2 * TOKENS, TOKENS, 2 * 3000, 3 * TOKENS, 0]
    assert list(report["input"].values()) == pytest.approx(parts, rel=0.05, abs=600)
    assert sum(report["input"].values()) == report["input_tokens"]
    for ranking, names in (("tools", ["Read", "Write"]), ("files", ["a.py", "b.py"])):
        ranked = report["costliest"][ranking]
        assert [each["name"] for each in ranked] == names
        assert [each["tokens"] for each in ranked] == pytest.approx([4 * TOKENS, TOKENS], rel=0.05)


def test_a_compaction_keeps_the_start_and_its_summary_is_other(project):
    session = Metered(start=20_000)
    session.call("Read", TEXT, grows=TOKENS)
    session.say()
    session.compact()
    session.size = 25_000
    session.say()
    parts = replay_json(session.save(project / "s.jsonl"))["input"]
    assert (parts["start"], parts["other"]) == (60_000, pytest.approx(5000, abs=5))


STEP = st.tuples(
    st.sampled_from(["call", "prompt", "compact", "rewind", "think"]), st.integers(0, 90_000)
)


@settings(max_examples=60)
@given(st.lists(STEP, max_size=12))
def test_the_parts_add_up_and_none_is_negative_whatever_the_usage(steps):
    session = Metered(start=1000)
    for step, size in steps:
        if step == "compact":
            session.compact()
        elif step == "rewind" and session.records:
            session.last = session.records[size % len(session.records)]["uuid"]
        elif step == "prompt":
            session.prompt("word " * (size // 100))
        session.size = size
        session.call("Bash", "word " * (size % 999), thinking=step == "think")
    plan = Plan({"claude-code": Selection(ROOT / "nowhere", runtime="claude-code")})
    account = measure.replay(
        [Source(TRANSCRIPT, Location(ROOT), 0, iter(session.lines()))], plan
    ).account
    parts = account.by_kind()
    assert sum(parts.values()) == account.input_tokens == sum(size for _, size in steps)
    assert min(parts.values()) >= 0
    ranked = sum(each.tokens for each in account.tools.values())
    assert ranked == pytest.approx(parts["tool_results"] + parts["tool_inputs"], abs=2)


@pytest.mark.parametrize(
    ("minutes", "change", "cause"),
    [
        (20, {}, "short_pause"),
        (90, {}, "long_pause"),
        (1, {"model": "claude-sonnet-5", "cached": 0}, "model_changed"),
        (1, {"size": 40_000, "cached": 0}, "history_changed"),
        (1, {"cached": 0}, "unexplained"),
        (4, {}, None),
    ],
)
def test_a_miss_has_its_cause_and_its_extra_cost(project, minutes, change, cause):
    session = Metered(start=50_000)
    session.say()
    session.wait(minutes)
    vars(session).update(change)
    session.say()
    cache = replay_json(session.save(project / "s.jsonl"))["cache"]
    lost = session.size
    share = round(lost * (1.25 - 0.1) / (1.25 * (50_000 + lost)), 4)
    missed = {"cause": cause, "requests": 1, "tokens": lost, "cost_share": share}
    assert cache == (
        {"read_tokens": 0, "written_tokens": 50_000 + lost, "misses": [missed]}
        if cause
        else {"read_tokens": 50_000, "written_tokens": 50_000, "misses": []}
    )


@pytest.mark.parametrize("has_own_file", [False, True])
def test_a_sub_agent_counts_once_also_if_only_progress_records_hold_it(project, has_own_file):
    main, helper = Session(), Session("h", agent="a1")
    helper.prompt()
    helper.call("Grep", "found")
    helper.say()
    main.respond(use("task", "Task", {"subagent_type": "Explore"}))
    for record in helper.records:
        data = {"type": "agent_progress", "agentId": "a1", "message": record}
        main.add("progress", data=data, parentToolUseID="task")
    main.result("task", "Done.")
    if has_own_file:
        helper.save(project / "s/subagents/agent-a1.jsonl")
    report = replay_json(main.save(project / "s.jsonl"))
    assert (report["requests"], report["input_tokens"], report["sessions"]) == (3, 3000, 1)
    assert report["costliest"]["subagents"] == [{"name": "Explore", "calls": 1, "tokens": 2000}]


def test_a_response_that_asks_an_advisor_reads_the_context_in_each_pass(project):
    session = Metered(start=50)
    session.call("Bash", TEXT, grows=TOKENS)
    session.say()
    passes = [
        {"type": kind, "input_tokens": session.size} for kind in ("message", "advisor_message")
    ]
    usage = {"input_tokens": 2 * session.size, "iterations": [*passes, passes[0]]}
    session.records[-1]["message"]["usage"] = usage
    report = replay_json(session.save(project / "s.jsonl"))
    assert report["input_tokens"] == 50 + 3 * session.size
    assert report["carried_bytes_before"] == 3 * len(TEXT)
    assert report["input"]["tool_results"] == pytest.approx(3 * TOKENS, rel=0.03)


def test_since_counts_later_requests_with_the_earlier_text_that_they_held(project):
    session = Metered(start=20_000)
    session.call("Read", TEXT, grows=TOKENS)
    session.wait(3 * 24 * 60)
    session.say()
    report = replay_json(session.save(project / "s.jsonl"), "--since", "2026-07-03")
    assert (report["requests"], report["tool_results"]) == (1, 0)
    assert report["input"]["start"] == 20_000
    assert report["input"]["tool_results"] == pytest.approx(TOKENS, rel=0.03)


def test_several_processes_give_the_same_report_as_one(project, monkeypatch):
    arguments = ROOT / "examples/transcripts", "--suggest"
    alone = replay_json(*arguments)
    monkeypatch.setattr(results, "usable_cores", lambda: 2)
    for module in (measure, results):
        monkeypatch.setattr(module, "_BYTES_WORTH_A_PROCESS", 1)
    monkeypatch.setattr(results, "_BATCH_BYTES", 20_000)
    assert replay_json(*arguments) == alone
    assert alone["suggestion"]["results_cut"]


@pytest.mark.parametrize(
    ("tool", "setting"),
    [("Read", "CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS=4000"), ("Bash", "bashOutputMaxChars=4000")],
)
def test_the_runtimes_own_limit_applies_as_in_preview(project, tool, setting):
    session, text = Session(), log(500)
    session.call(tool, text)
    report = replay_json(session.save(project / "s.jsonl"), "--set", setting)
    seen = run("budget", "preview", "-q", "--tool", tool, "--set", setting, input=text).stdout
    assert (report["runtime"], report["bytes_after"]) == ("claude-code", len(seen.encode()))
    assert report["bytes_after"] < 17_000


def test_a_default_limit_does_not_cut_what_the_call_asked_for(project):
    session = Session()
    session.call("Grep", log(300), {"head_limit": 300})
    assert replay_json(session.save(project / "s.jsonl"))["results_cut"] == 0


def test_a_limit_of_the_hook_counts_only_once_the_hook_is_installed(project):
    write(project, {".claude/settings.json": '{"toolOutputLimits": {"bash": {"maxBytes": 2000}}}'})
    session = Session()
    session.call("Bash", log(150))
    session.call("Bash", log(150), is_error=True)
    path = session.save(project / "s.jsonl")
    before = run("budget", "replay", path, "--json")
    assert json.loads(before.stdout)["results_cut"] == 0
    assert "budget hook install" in before.stderr
    assert run("budget", "replay", path, "--set", "grep.maxResults=5").stderr == before.stderr
    run("budget", "hook", "install")
    assert replay_json(path)["results_cut"] == 2

    hooked = Session()
    hooked.call("Bash", run("budget", "preview", "-q", input=log(150)).stdout)
    after = run("budget", "replay", hooked.save(path), "--json")
    assert json.loads(after.stdout)["results_cut"] == 0
    assert "had cut 1 tool result already" in after.stderr


def test_max_is_the_cut_of_budget_run(project):
    text = log(400, line200="ERROR: in the middle")
    write(project, {"log.txt": text})
    session = Session()
    session.call("Bash", text)
    report = replay_json(session.save(project / "s.jsonl"), "--max", "2KB")
    printing = [sys.executable, "-c", "print(open('log.txt').read(), end='')"]
    seen = run("budget", "run", "--max", "2KB", "--", *printing).stdout
    assert (report["bytes_after"], report["error_lines_kept"]) == (len(seen.encode()), 1)


@pytest.mark.parametrize(
    ("tool", "entry"),
    [
        ("Bash", {"maxBytes": 3000, "focus": False, "preserveEnd": True}),
        ("Read", {"maxBytes": 3000}),
        ("Grep", {"maxResults": 20}),
        ("mcp__db__query", {"maxBytes": 3000}),
    ],
)
def test_what_the_hook_has_cut_is_no_new_saving(project, tool, entry):
    limits = {"toolOutputLimits": {tool.lower(): entry}}
    write(project, {".claude/settings.json": json.dumps(limits)})
    run("budget", "hook", "install")
    session = Session()
    session.call(tool, run("budget", "preview", "-q", "--tool", tool, input=log(200)).stdout)
    done = run("budget", "replay", session.save(project / "s.jsonl"), "--json")
    assert json.loads(done.stdout)["results_cut"] == 0
    assert "had cut 1 tool result already" in done.stderr


def test_the_runtimes_own_limit_also_cuts_a_failing_command(project):
    session, text = Session(), log(150, line150="ERROR: the reason")
    session.call("Bash", f"Exit code 1\n{text}", is_error=True)
    path, setting = session.save(project / "s.jsonl"), ("--set", "bashOutputMaxChars=4000")
    assert replay_json(path)["results_cut"] == 0
    report = replay_json(path, *setting)
    seen = run("budget", "preview", "-q", "--failed", *setting, input=text).stdout
    assert report["bytes_after"] == len(f"Exit code 1\n{seen}")
    assert (report["error_lines_lost"], report["results_failed"]) == (1, 0)


def test_files_of_the_same_name_in_two_projects_stay_apart(project, home):
    for name in ("shop", "blog"):
        session = Metered(name, folder=f"/{name}")
        session.call("Read", "text", {"file_path": f"/{name}/README.md"})
        session.say()
        session.save(home / f".claude/projects/-{name}/s.jsonl")
    files = replay_json("--all-projects")["costliest"]["files"]
    assert [each["name"] for each in files] == ["/blog/README.md", "/shop/README.md"]


def test_the_unrecorded_beginning_of_a_conversation_is_not_the_start(project):
    whole, rest = Metered("a", start=10_000), Metered("b", start=90_000)
    rest.last = "a record that is in no file"
    for session in (whole, rest):
        session.prompt("")
        session.say("")
        session.save(project / f"{session.name}.jsonl")
    parts = replay_json(".")["input"]
    assert (parts["start"], parts["other"]) == (20_000, 80_000)


def test_a_session_in_the_projects_folder_counts_unless_it_is_a_namesakes(project, home):
    folder = home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(project))
    for name, ran_in in (("moved", "/old/place"), ("namesake", f"{project.parent}-{project.name}")):
        session = Metered(name, folder=ran_in)
        session.call("Read", "text", {"file_path": f"/{name}.md"})
        session.say()
        session.save(folder / f"{name}.jsonl")
    assert [each["name"] for each in replay_json()["costliest"]["files"]] == ["/moved.md"]
