"""The figures of `budget replay --json`."""

import pytest

from budgetlint.core.output.tokens import CLAUDE
from tests.enforce.replay.replaying import log, numbered, replay_json
from tests.enforce.replay.sessions import Session
from tests.support import agent, run, write

CLAUDE_CODE = ("--runtime", "claude-code")
SMALL = (
    "--runtime",
    "abbyfile",
    "--set",
    "max_output_lines=10",
    "--set",
    "head_lines=2",
    "--set",
    "tail_lines=3",
)
TOTALS = [
    *("tool_results", "results_cut", "results_failed", "bytes_failed"),
    *("bytes_before", "bytes_after", "tokens_before", "tokens_after"),
    *("carried_bytes_before", "carried_bytes_after"),
    *("carried_tokens_before", "carried_tokens_after"),
    *(
        "error_lines_lost",
        "error_lines_kept",
        "last_lines_lost",
        "largest",
        "lost_errors",
        "kept_errors",
    ),
]


def one_call(project, tool, content, **fields):
    session = Session()
    session.prompt()
    session.call(tool, content, {"description": "build", "command": "make all"}, **fields)
    session.say()
    session.say()
    return session.save(project / "s.jsonl").name


def preview(text, tool, *options):
    return run("budget", "preview", "-q", "--tool", tool, *options, input=text).stdout


def test_the_json_fields(project):
    report = replay_json(
        one_call(project, "Bash", log(900, line450="ERROR: x")), *SMALL, "--suggest"
    )
    assert list(report) == [
        *("runtime", "transcripts", "sessions", "requests", "input_tokens", "output_tokens"),
        *("input", "cache", "costliest", "advice", "corrupt_lines", "unknown_records"),
        *TOTALS,
        *("tools", "caps", "suggestion"),
    ]
    assert list(report["tools"]["Bash"]) == TOTALS
    assert list(report["suggestion"]) == ["text", "advice", "commands", *TOTALS, "tools"]
    place = {"tool": "Bash", "path": "s.jsonl", "line": 3}
    sizes = {"bytes_before": 45_000, "bytes_after": report["bytes_after"]}
    assert report["largest"] == [place | sizes | {"subject": "make all"}]
    assert report["lost_errors"] == [place | {"text": f"{'ERROR: x':.<49}"}]
    assert report["caps"][0] == {
        "max_bytes": 512,
        "results_cut": 1,
        "bytes_saved": 45_000 - 512,
        "carried_bytes_saved": 2 * (45_000 - 512),
    }


@pytest.mark.parametrize(
    "options",
    [
        SMALL,
        ("--runtime", "omnicore"),
        (*CLAUDE_CODE, "--set", "bash.maxBytes=1000"),
    ],
    ids=["abbyfile", "omnicore", "claude-code"],
)
def test_the_size_after_is_that_of_the_preview_and_nothing_is_saved(project, home, options):
    text = log(200, line1="é", line100="ERROR: in the middle")
    report = replay_json(one_call(project, "Bash", text), *options)
    assert [path.name for path in (*project.iterdir(), *home.iterdir())] == ["s.jsonl"]
    seen = preview(text, "Bash", *options)
    after = len(seen.encode())
    assert after < 2000
    tokens = CLAUDE.count_roughly(text.encode())
    tokens_after = round(tokens * after / 10_001)
    assert [report[field] for field in TOTALS[:12]] == [
        *(1, 1, 0, 0),
        *(10_001, after, tokens, tokens_after),
        *(20_002, 2 * after, 2 * tokens, 2 * tokens_after),
    ]
    is_kept = "ERROR: in the middle" in seen
    assert is_kept == ("claude-code" in options)
    assert (report["error_lines_kept"], report["error_lines_lost"]) == (is_kept, not is_kept)


def test_a_tool_gets_the_budget_of_its_name_in_the_runtime(project):
    budget = "context_budget:\n  per_tool:\n    run_command:\n      max_output_bytes: 8000\n"
    write(project, {"a.md": agent(budget)})
    session = Session()
    session.call("Bash", log(400))
    session.call("Read", log(500))
    tools = replay_json(session.save(project / "s.jsonl"), "-a", "a.md")["tools"]
    assert [(name, tool["results_cut"]) for name, tool in tools.items()] == [
        ("Read", 0),
        ("Bash", 1),
    ]


def test_failures_and_saved_previews_stay_whole(project):
    session = Session()
    session.call("Bash", log(100), is_error=True)
    session.call("Bash", f"<persisted-output>\n{log(40)}</persisted-output>")
    report = replay_json(session.save(project / "s.jsonl"), *SMALL)
    assert report["bytes_after"] == report["bytes_before"] == 7038
    assert (report["results_failed"], report["bytes_failed"]) == (1, 5000)
    assert not any(cap["bytes_saved"] for cap in report["caps"])


def test_the_hook_limits_a_file_before_its_lines_are_numbered(project):
    text = log(200)
    path = one_call(project, "Read", numbered(text))
    assert replay_json(path, *CLAUDE_CODE, "--set", "read.maxBytes=10000")["results_cut"] == 0
    options = (*CLAUDE_CODE, "--set", "read.maxBytes=3000")
    seen = numbered(preview(text, "Read", *options))
    assert replay_json(path, *options)["bytes_after"] == len(seen.encode())


def test_the_header_of_a_search_is_no_result(project):
    path = one_call(project, "Grep", "Found 100 files\n" + log(100).rstrip())
    for limit, cut in ((100, 0), (50, 1)):
        report = replay_json(path, *CLAUDE_CODE, "--set", f"grep.maxResults={limit}")
        assert report["results_cut"] == cut


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_a_forked_session_repeats_no_result_but_goes_on_carrying_it(project, order):
    original, fork = Session("a"), Session("b")
    original.call("Bash", "x" * 100)
    original.say()
    fork.records, fork.last = list(original.records), original.last
    fork.say()
    original.say()
    original.save(project / "a.jsonl")
    fork.save(project / "b.jsonl")
    report = replay_json(*(f"{name}.jsonl" for name in order))
    assert (report["tool_results"], report["bytes_before"], report["requests"]) == (1, 100, 4)
    assert report["carried_bytes_before"] == 300


@pytest.mark.parametrize("paths", [["."], ["s.jsonl"], ["s", ".", "s.jsonl"]])
def test_sub_agents_are_included_and_each_file_is_read_once(project, paths):
    helper = Session("h", agent="a1")
    helper.call("Grep", "abc")
    helper.save(project / "s/subagents/workflows/run/agent-a1.JSONL")
    write(project, {"s/tool-results/x.txt": "not a transcript"})
    one_call(project, "Bash", "12345")
    report = replay_json(*paths)
    assert (report["transcripts"], report["bytes_before"], report["corrupt_lines"]) == (2, 8, 0)


def test_the_largest_results_are_the_largest_of_all_tools(project):
    session = Session()
    for number in range(40):
        session.call("Bash" if number % 3 else "Read", "x" * (number * 7 % 40))
    largest = replay_json(session.save(project / "s.jsonl"))["largest"]
    assert [result["bytes_before"] for result in largest] == list(range(39, 29, -1))


def test_omnicore_never_offloads_a_file_tool_and_names_its_counter(project):
    replay = (one_call(project, "Read", numbered(log(200))), "--runtime", "omnicore")
    assert replay_json(*replay)["results_cut"] == 0
    assert replay_json(*replay, "--set", "enable_workspace_files=false")["results_cut"] == 1
    assert replay_json(*replay, "--suggest")["suggestion"] is None
    notes = run("budget", "replay", *replay).stderr
    assert "`read_file` is a built-in tool" in notes
    assert "count tokens by words" in notes


@pytest.mark.parametrize(
    ("options", "within", "over"),
    [
        (SMALL, log(9), log(10)),
        (("--set", "max_output_bytes=500"), log(10), log(10) + "x"),
        (("--runtime", "omnicore"), "x" * 2000, "x" * 2001),
        (("--runtime", "omnicore"), "a " * 385, "a " * 386),
    ],
    ids=["lines", "bytes", "offload-bytes", "offload-tokens"],
)
def test_a_result_is_cut_as_soon_as_it_is_over(project, options, within, over):
    reports = [replay_json(one_call(project, "Bash", text), *options) for text in (within, over)]
    assert [report["results_cut"] for report in reports] == [0, 1]


def test_every_result_of_a_long_session_is_weighed(project):
    session = Session()
    for _ in range(2500):
        session.call("Bash", "12345")
    report = replay_json(session.save(project / "s.jsonl"))
    assert (report["tool_results"], report["bytes_before"]) == (2500, 12_500)
    assert report["carried_bytes_before"] == 5 * sum(range(2500))
