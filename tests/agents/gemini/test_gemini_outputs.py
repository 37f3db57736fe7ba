"""What reaches the model from the shell and from MCP tools."""

import json
import re
import shlex
from pathlib import Path
from random import Random

import pytest

from tests.agents.gemini.driver import converse, shell_call
from tests.agents.mock_model import Call
from tests.agents.samples import (
    LINES,
    NOT_UTF8,
    expand,
    fingerprint,
    sample_of_size,
    seeds,
    size_near,
)
from tests.agents.sandbox import MCP_STUB
from tests.runtimes.gemini import answers
from tests.runtimes.gemini.answers import SHELL, TRUSTED

MCP = "mcp_stub_emit"
CAP = 65536
THRESHOLDS = [None, 300, "abc", 1500.5, 70000, 0, True, "1200", 0.5, -1, [900], 65400, 7]
TRICKY = [
    "</untrusted_context>{n}",
    "👨‍👩‍👧‍👦",
    "🇩🇪",
    "e\u0301\u0302",
    "\r\n",
    "क्षि",
    "\u1100\u1161\u11a8",
    "\x1b]0;title {n}\x07a\n",
    "\x1b]8;;x\x1b\\link\x1b[38:5:{n}m\n",
    "\x1b]{n} \x9b1m\x1b(B\x1b[?25l\x1b[12345m\n",
]
BLANKS = ["", "\n\n ", "\ufeff", "\xa0\u3000\u2028", "\x1c\x85", "\x1b[0m\n"]


def settings_with(threshold):
    tools = {} if threshold is None else {"truncateToolOutputThreshold": threshold}
    return {"project/.gemini/settings.json": json.dumps({"tools": tools})}


def random_sample(random, threshold, wrapper, lines):
    limit = threshold if type(threshold) is int and threshold > 0 else 40000
    size = size_near(random, [max(limit - wrapper, 0), limit, 3 * limit, CAP - wrapper])
    if threshold in ("abc", 0, -1, 0.5) or limit > CAP - 300:
        size = min(size, CAP + random.randint(0, 200))  # Node's time at the cap is quadratic
    start, end = ([random.choice(BLANKS), random.choice([0, 0, 1])] for _ in range(2))
    return [piece for piece in [start, *sample_of_size(random, size, lines), end] if all(piece)]


def comparable(result, folder):
    """With our stand-ins for ids. Half of a surrogate pair becomes U+FFFD, as it does in UTF-8."""
    result = re.sub(
        r"(?<=/session-)[-0-9a-f]{36}", lambda found: re.sub(r"\w", "0", found[0]), result
    )
    result = re.sub(r"0call_\d{3}_\d{3}(?=_0\.txt)", "0" * 13, result)
    result = re.sub("[\ud800-\udfff]", "\ufffd", result)
    return result.replace(folder, answers.folder_of_length(len(folder)))


def compare(sandbox, monkeypatch, files, env, calls):
    """Makes the calls in one run, and gives them as a case."""
    groups = [sandbox.stored("") for _ in calls]
    made = [
        shell_call(f"echo $$ >{group}; {sandbox.command_printing(data, call['exit'])}")
        if call["tool"] == SHELL
        else Call(MCP, sandbox.stub_returning(data.decode()))
        for call, group in zip(calls, groups, strict=True)
        for data in [expand(call["output"])]
    ]
    sandbox.write(files)
    results = converse(sandbox, [made], {"stub": MCP_STUB}, env=env).outputs()

    answers.enter(sandbox, monkeypatch, env=env)
    folder = str(answers.budget().state.temporary_folder)
    for call, group, result in zip(calls, groups, results, strict=True):
        call["group"] = Path(group).read_text().strip()
        result = comparable(result, folder)
        assert fingerprint(answers.result(call, len(folder))) == fingerprint(result), call
        call["result"] = fingerprint(result)
    return {"files": files, "env": env, "folder_length": len(folder), "calls": calls}


@pytest.mark.parametrize("seed", seeds(4))
def test_results_are_the_same(sandbox, monkeypatch, record, seed):
    random = Random(seed)
    threshold = THRESHOLDS[seed] if seed < len(THRESHOLDS) else int(2 ** random.uniform(5, 17))
    env = TRUSTED | {"LANG": "C.UTF-8"}
    calls = [{"tool": tool, "output": [], "exit": 0} for tool in (SHELL, MCP)]
    is_low = type(threshold) in (int, float) and 1 <= threshold < 10_000
    for _ in range(12 if is_low else 3):
        output = random_sample(random, threshold, 75, LINES + TRICKY + NOT_UTF8)
        calls.append({"tool": SHELL, "output": output, "exit": random.choice([0, 0, 1, 130])})
        calls.append({"tool": MCP, "output": random_sample(random, threshold, 41, LINES + TRICKY)})
    case = compare(sandbox, monkeypatch, settings_with(threshold), env, calls)
    record("gemini-shape", {"id": str(seed), **case})


def test_binary_and_huge_outputs(sandbox, monkeypatch, record):
    outputs = [
        [["x", 511], ["\0", 1]],
        [["x", 512], ["\0 end", 1]],
        [["🚀🚀start", 1], ["0123456789abcde\n", 2**20 - 1], ["é the end", 1]],
    ]
    calls = [{"tool": SHELL, "output": output, "exit": 0} for output in outputs]
    env = TRUSTED | {"LANG": "C.UTF-8"}
    record("gemini-shape", {"id": "edges", **compare(sandbox, monkeypatch, {}, env, calls)})


@pytest.mark.parametrize(
    "settings",
    [
        {"tools": {"truncateToolOutputThreshold": 1500}},
        {"tools": {"truncateToolOutputThreshold": 0}},
        {
            "experimental": {"contextManagement": True},
            "model": {"summarizeToolOutput": {SHELL: {}}},
        },
    ],
    ids=["threshold", "cap", "pipeline"],
)
def test_what_we_cut_is_not_cut_again(sandbox, settings):
    sandbox.write({"project/.gemini/settings.json": json.dumps(settings), "project/sub/a": ""})
    failure = ["\nerror: the disk is full\n", 1]
    lines = ("line {n}\n", "日本語 {n}\n", "</untrusted_context>")
    logs = [expand([[line, 9000], failure, [line, 9000]]) for line in lines]
    starts = ["budget run", "cd sub; budget run --fit", "budget run --runtime gemini"]
    commands = [
        f"{start} -- sh -c {shlex.quote(sandbox.command_printing(log, 255))}"
        for start, log in zip(starts, logs, strict=True)
    ]
    commands.append(f"budget preview --runtime gemini -q --focus {sandbox.stored(logs[0])}")
    served = [Call(MCP, sandbox.stub_returning(log.decode())) for log in logs]
    server = ["budget", "serve", "--runtime", "gemini", "--", *MCP_STUB]

    model = converse(sandbox, [[*map(shell_call, commands), *served]], {"stub": server})

    results = model.outputs()
    assert len(results) == 7
    for result in results:
        assert re.fullmatch("<untrusted_context>\n.{500,}\n</untrusted_context>", result, re.S)
    for focused in (results[0], *results[2:]):
        assert "the disk is full" in focused


def test_the_model_reads_what_serve_left_out(sandbox):
    sandbox.write(settings_with(2000))
    servers = {"stub": ["budget", "serve", "--", *MCP_STUB]}
    call = Call(MCP, sandbox.stub_returning(expand([["line {n}\n", 900]]).decode()))
    (cut,) = converse(sandbox, [[call]], servers).outputs()
    assert "line 450" not in cut

    artifact = re.search(r"read_artifact\(\D*?['\"](.+?)['\"]", cut)[1]
    search = Call("mcp_stub_search_artifact", {"artifact_id": artifact, "query": "line 450"})
    read = Call("mcp_stub_read_artifact", {"artifact_id": artifact})
    found, page = converse(sandbox, [[search, read]], servers).outputs()
    assert "line 450" in found
    assert "line 20" in page
    assert "Output too large" not in cut + found + page
