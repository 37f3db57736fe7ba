"""What reaches the model from each tool, under Claude Code's own limits."""

import re
from random import Random

import pytest

from tests.agents.claude.driver import bash
from tests.agents.mock_model import Call
from tests.agents.samples import LINES, NOT_UTF8, expand, sample_of_size, seeds, size_near
from tests.agents.sandbox import MCP_STUB
from tests.runtimes.claude_code import answers
from tests.runtimes.claude_code.answers import FAILING, MCP

SETTINGS = "project/.claude/settings.json"
BLANKS = ["\n\n ", " \r\n\t\n", "\ufeff", "\xa0\u3000\u2028", "\x1c\x85"]
SPELLINGS = ["{}", "{}", "{:,}", "{:_}", " {} ", "{} tokens"]
ALPHABETS = ["m", "é", "€", "🚀"]
MORE_LINES = [
    *LINES,
    '{"id": {n}, "ok": true},',
    "e\u0301 👩‍💻 {n}\n",
    "\0{n}\n",
    "long " * 700 + "\n",
]


def random_settings(random):
    ranges = {
        "BASH_MAX_OUTPUT_LENGTH": (7, 18),
        "MAX_MCP_OUTPUT_TOKENS": (8, 15),
        "CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS": (9, 17),
    }
    numbers = {name: int(2 ** random.uniform(*each)) for name, each in ranges.items()}
    env = {name: n for name, n in numbers.items() if random.random() < 0.6}
    settings = {"env": {name: random.choice(SPELLINGS).format(n) for name, n in env.items()}}
    if random.random() < 0.4:
        settings["bashOutputMaxChars"] = int(2 ** random.uniform(11, 17.5))
    return settings


def random_calls(random, settings):
    def written(name, default):
        return int(re.sub(r"\D", "", settings["env"].get(name, str(default))))

    def text(*limits, lines=MORE_LINES):
        return sample_of_size(random, size_near(random, limits), lines)

    def blank():
        return [[random.choice(BLANKS), random.randint(1, 3)]] if random.random() < 0.3 else []

    shell = (settings.get("bashOutputMaxChars", 30_000), written("BASH_MAX_OUTPUT_LENGTH", 30_000))
    for _ in range(4):
        yield "Bash", [*blank(), *text(*shell, lines=MORE_LINES + NOT_UTF8), *blank()]
        yield FAILING, [*blank(), *text(*shell, 11_012, lines=MORE_LINES + NOT_UTF8), *blank()]
    for _ in range(3):
        yield MCP, text(50_000, 4 * written("MAX_MCP_OUTPUT_TOKENS", 25_000))
    for _ in range(2):
        page = 4 * written("CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS", 25_000)
        yield "Read", [*text(page, 256 * 1024), ["last", 1]]
        word = random.choice(ALPHABETS) * random.choice([1, 39, 79, 99, 124])  # to 500 bytes
        yield "Grep", [[f"m{word}\n", size_near(random, [30, 100, 200, 250])]]
        name = random.choice(ALPHABETS[:2]) * random.choice([1, 70, 90, 110])
        yield (
            "Glob",
            [[f"{random.getrandbits(24):06x}/{name}{{n}}.x\n", 1 + size_near(random, [400, 500])]],
        )


def call_for(claude, tool, data):
    """A call for which the tool finds these bytes."""
    if tool in ("Bash", FAILING):
        return bash(claude.command_printing(data, int(tool == FAILING)))
    if tool == MCP:
        return Call(MCP, claude.stub_returning(data.decode()))
    if tool == "Glob":
        paths = data.decode().splitlines()
        claude.write({f"project/{path}": "" for path in paths})
        return Call(tool, {"pattern": paths[0].partition("/")[0] + "/*"})
    path = claude.stored(data)
    if tool == "Grep":
        return Call(tool, {"pattern": "m", "path": path, "output_mode": "content", "-n": False})
    return Call(tool, {"file_path": path})


def observed(tool, data, result):
    if tool == "Read" and result.startswith("1\t"):
        shown = "\n".join(line.partition("\t")[2] for line in result.split("\n"))
        return "whole" if shown.split() == data.decode().split() else "page"
    if tool == FAILING:
        result = result.removeprefix("Exit code 1").removeprefix("\n")
    return answers.comparable(tool, result)


def compare(claude, monkeypatch, settings, outputs):
    """Makes the calls in one run, and gives them as a case."""
    claude.write({SETTINGS: settings})
    claude.enter(monkeypatch)
    calls = [{"tool": tool, "output": output} for tool, output in outputs]
    turns = [[call_for(claude, call["tool"], expand(call["output"]))] for call in calls]
    failure = b"x" * (answers.failure_size() - 1) + b"."
    turns.append([bash(claude.command_printing(failure, 255))])

    session = claude.converse(turns, servers={"stub": MCP_STUB}, flags=["--allowedTools=Glob,Grep"])

    *results, failed = session.outputs
    assert failed == f"Exit code 255\n{failure.decode()}"
    differences = []
    for call, result in zip(calls, results, strict=True):
        call["result"] = observed(call["tool"], expand(call["output"]), result)
        if (ours := answers.result(call)) != call["result"]:
            differences.append((call, ours))
    assert not differences, "\n".join(map(repr, [settings, *differences]))
    return {"settings": settings, "calls": calls}


@pytest.mark.parametrize("seed", seeds(5))
def test_results_are_the_same(claude, monkeypatch, record, seed):
    random = Random(seed)
    settings = random_settings(random)
    case = compare(claude, monkeypatch, settings, random_calls(random, settings))
    record("claude-shape", {"id": str(seed), **case})


def test_the_edge_of_each_default_limit(claude, monkeypatch, record):
    outputs = [
        *(("Bash", [["é", count]]) for count in (15_000, 15_001)),
        (FAILING, [["x", 1], ["🚀", 7000], ["y", 1]]),  # both cuts fall inside an emoji
        *((MCP, [["é", count]]) for count in (50_000, 50_001, 100_001, 100_002)),
        *(("Read", [["1234567\n", 32_768], ["x", count]]) for count in (0, 1)),
        *(("Grep", [["m\n", count]]) for count in (250, 251)),
        *(("Grep", [["m" * 99 + "\n", 199], ["m", count]]) for count in (100, 101)),
        *(("Glob", [[f"{count}/{{n}}.x\n", count]]) for count in (500, 501)),
        # 400 paths of 40,000 and 40,001 characters, without their last line break
        *(
            ("Glob", [[f"{n}/{'e' * 92}{{n}}.x\n", 399], [f"{n}/{'f' * (205 + n)}.x\n", 1]])
            for n in (1, 2)
        ),
    ]
    record("claude-shape", {"id": "edges", **compare(claude, monkeypatch, {}, outputs)})
