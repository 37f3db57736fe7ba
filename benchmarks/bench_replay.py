"""`budget replay` against ccusage 20.0.24, on public transcripts and on 1 GB of generated ones.

TRANSCRIPTS names a folder of public Claude Code transcripts; docs/replay.md says where to get them.
On those, the input tokens must equal ccusage's, and a folder named in `SHARES` must have about the
shares that an independent analysis found.

The generated ones are files of about 2 MB, with the proportions of public ones: each call has a
response of two records, three progress records and a result; each result is in its record twice;
and what the model saw is about a sixth of the bytes, with sizes from a seeded log-normal
distribution. Every id is unique, so nothing is skipped as a copy. Codex's rollouts have the records
of real ones. An argument sets another size, in MB.

Both sides are whole processes that may use every core, timed in turns from a warm page cache.
The targets for time are for the public transcripts. Memory is that of the largest process.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from benchmarks.measure import compare, cost, installed, report, report_ratio, scratch

CCUSAGE = "ccusage@20.0.24"
# Percent of the input. The analysis left out the sub-agents that stand only in progress records.
SHARES = {
    "erk": {
        "start": 34.6,
        "tool_results": 44.5,
        "tool_inputs": 10.7,
        "thinking": 0.4,
        "messages": 1.1,
        "other": 8.8,
    },
    "entire": {
        "start": 39.6,
        "tool_results": 37.2,
        "tool_inputs": 9.8,
        "thinking": 3.2,
        "messages": 2.3,
        "other": 7.8,
    },
    "git-sync": {"start": 15.2, "tool_results": 34.1, "tool_inputs": 19.4, "thinking": 19.1},
}
# The share of calls, and the median size of a result.
TOOLS = {"Bash": (40, 300), "Read": (25, 3500), "Edit": (25, 150), "Grep": (10, 250)}
CALLS_IN_A_FILE = 200
MARK = "SESSION"
CODE = [
    '    total = sum(item["price"] for item in order.items)  # → cents',
    "def handle(request, *, retries=3):",
    "",
    "        return Response(status=200, body=render(template, context))",
    "tests/test_orders.py::test_refund PASSED",
] * 20 + ['        raise ValueError("no such order")', "ERROR: could not connect"]


def output(tool: str, rng: random.Random) -> tuple[str, str]:
    """A tool's own text, and what the model saw."""
    size = min(rng.lognormvariate(0, 1.1) * TOOLS[tool][1], 80_000)
    lines = rng.choices(CODE, k=1 + int(size) // 50)
    numbered = (f"{number:6}→{line}" for number, line in enumerate(lines, 1))
    return "\n".join(lines), "\n".join(numbered if tool == "Read" else lines)


def call_records(number: int, rng: random.Random) -> Iterator[dict[str, Any]]:
    [tool] = rng.choices(list(TOOLS), [share for share, _ in TOOLS.values()])
    own, seen = output(tool, rng)
    call_id = f"toolu_{MARK}{number:016}"
    usage = {"input_tokens": 3, "cache_read_input_tokens": 80_000, "output_tokens": 120}
    arguments = {"command": rng.choice(CODE), "description": rng.choice(CODE)}
    for block in (
        {"type": "text", "text": "\n".join(rng.choices(CODE, k=8))},
        {"type": "tool_use", "id": call_id, "name": tool, "input": arguments},
    ):
        message = {"id": f"msg_{MARK}{number:016}", "role": "assistant", "content": [block]}
        yield {
            "type": "assistant",
            "message": message | {"model": "claude-opus-4-6", "usage": usage},
        }
    for _ in range(3):
        data = {"type": "hook_progress", "hookEvent": "PostToolUse", "command": "scripts/check.sh"}
        yield {"type": "progress", "data": data, "toolUseID": call_id}
    result = {"type": "tool_result", "tool_use_id": call_id, "content": seen}
    edited = {"originalFile": output("Read", rng)[0] * 2} if tool == "Edit" else {}
    yield {
        "type": "user",
        "message": {"role": "user", "content": [result]},
        "toolUseResult": {"stdout": own, "stderr": "", "interrupted": False} | edited,
    }


def session(rng: random.Random) -> bytes:
    lines: list[str] = []
    parent = None
    for number in range(CALLS_IN_A_FILE):
        for record in call_records(number, rng):
            uuid = f"{MARK}-{len(lines):028}"
            common = {
                "parentUuid": parent,
                "isSidechain": False,
                "userType": "external",
                "cwd": "/home/user/projects/shop",
                "sessionId": f"{MARK}-{0:028}",
                "version": "2.1.63",
                "gitBranch": "main",
                "uuid": uuid,
                "timestamp": "2026-02-12T16:13:25.613Z",
            }
            lines.append(json.dumps(common | record, ensure_ascii=False, separators=(",", ":")))
            parent = uuid
    return "\n".join([*lines, ""]).encode()


def rollout_records(number: int, rng: random.Random) -> Iterator[tuple[str, dict[str, Any]]]:
    [tool] = rng.choices(list(TOOLS), [share for share, _ in TOOLS.values()])
    own = output(tool, rng)[0][:39_000]
    call = {"id": f"fc_{MARK}{number:029}", "call_id": f"call_{MARK}{number:016}"}
    thread = {"thread_id": f"{MARK}-{0:028}", "turn_id": f"{MARK}-{1:028}"}
    usage = {"input_tokens": 80_000, "cached_input_tokens": 79_000, "output_tokens": 120}
    total = usage | {"input_tokens": 80_000 * (number + 1)}
    arguments = json.dumps({"cmd": rng.choice(CODE), "yield_time_ms": 1000})
    header = "Chunk ID: 83caf6\nWall time: 0.0100 seconds\nProcess exited with code 0\nOutput:\n"
    yield "response_item", {"type": "reasoning", "summary": [], "encrypted_content": "g" * 1500}
    yield (
        "response_item",
        {"type": "function_call", "name": "exec_command", "arguments": arguments} | call,
    )
    response = {"response_id": f"resp_{number}", "usage": usage, "thread_token_usage": total}
    yield "token_usage_record", thread | response
    item = {"type": "CommandExecution", "aggregated_output": own, "exit_code": 0}
    yield "event_msg", {"type": "item_completed", "item": item} | thread
    yield "response_item", {"type": "function_call_output", "output": header + own} | call
    info = {"total_token_usage": total, "last_token_usage": usage, "model_context_window": 258_400}
    yield "event_msg", {"type": "token_count", "info": info, "rate_limits": {"limit_id": "codex"}}


def rollout(rng: random.Random) -> bytes:
    records = [("session_meta", {"id": f"{MARK}-{0:028}", "base_instructions": "x" * 20_000})]
    for number in range(CALLS_IN_A_FILE):
        records += rollout_records(number, rng)
    lines = []
    for ordinal, (kind, payload) in enumerate(records):
        record: dict[str, Any] = {"timestamp": "2026-02-12T16:13:25.613Z", "ordinal": ordinal}
        record |= {"type": kind, "payload": payload}
        if "output" in payload:
            record["metadata"] = {"fallback_token_limit_override": 12_000}
        lines.append(json.dumps(record, ensure_ascii=False, separators=(",", ":")))
    return "\n".join([*lines, ""]).encode()


def generate(folder: Path, size: int, write: Callable[[random.Random], bytes]) -> None:
    rng = random.Random(5)
    sessions = [write(rng) for _ in range(8)]
    folder.mkdir(parents=True)
    number = 0
    while size > 0:
        text = sessions[number % len(sessions)].replace(MARK.encode(), b"%07d" % number)
        size -= (folder / f"{number}.jsonl").write_bytes(text)
        number += 1


def install_ccusage(folder: Path) -> list[str]:
    """The command for Claude Code's totals. It calls the native program, without Node's start."""
    options = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock", "--silent"]
    subprocess.run(["npm", "install", "--prefix", folder, *options, CCUSAGE], check=True)
    [program] = folder.glob("node_modules/@ccusage/ccusage-*/bin/ccusage*")
    program.chmod(0o755)
    return [str(program), "claude", "daily", "--offline", "--json"]


def output_of(command: list[str]) -> Any:
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def compare_times(name: str, ccusage: list[str], runs: int, targets: Sequence[float] = ()) -> None:
    for options, target in zip_longest(([], ["--suggest"]), targets):
        ours, peer = compare(
            [installed("budget"), "replay", "--all-projects", *options], ccusage, runs
        )
        job = " ".join([f"Replay of {name}", *options])
        if target:
            report_ratio(f"{job}: time against ccusage", ours.seconds, peer.seconds, target)
        else:
            ratio = ours.seconds / peer.seconds
            print(f"| {job}: time against ccusage | {ratio:.2f} | | | {ours.seconds:.1f} s |")
        report(f"{job}: peak memory in MB", ours.peak_megabytes, 200)


def compare_figures(projects: Path, ccusage: list[str]) -> None:
    totals = output_of(ccusage)["totals"]
    theirs = totals["inputTokens"] + totals["cacheReadTokens"] + totals["cacheCreationTokens"]
    replay = [installed("budget"), "replay", "--json"]
    ours = output_of([*replay, "--all-projects"])["input_tokens"]
    report("Input tokens: difference from ccusage", abs(ours - theirs), 0, f"{ours:,} tokens")
    for name, expected in SHARES.items():
        if (projects / name).is_dir():
            found = output_of([*replay, str(projects / name)])
            shares = {kind: 100 * found["input"][kind] / found["input_tokens"] for kind in expected}
            gap = max(abs(shares[kind] - expected[kind]) for kind in expected)
            detail = ", ".join(f"{kind} {share:.1f}%" for kind, share in shares.items())
            report(f"Shares of {name}: largest difference in points", gap, 3, detail)


def main() -> None:
    megabytes = int(sys.argv[1]) if sys.argv[1:] else 1024
    public = os.environ.get("TRANSCRIPTS") and Path(os.environ["TRANSCRIPTS"]).resolve()
    with tempfile.TemporaryDirectory() as tools:
        ccusage = install_ccusage(Path(tools))  # before HOME changes, which has npm's settings
        with scratch() as home:
            for name in ("CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
                os.environ.pop(name, None)
            projects = home / ".claude/projects"
            if public:
                shutil.copytree(public, projects)
                compare_figures(projects, ccusage)
                compare_times("public transcripts", ccusage, runs=5, targets=(2, 3))
                shutil.rmtree(projects)
            else:
                print("| Replay of public transcripts | | | skipped | set TRANSCRIPTS |")
            generate(projects / "shop", megabytes * 1024**2, session)
            compare_times(f"{megabytes:,} MB", ccusage, runs=1)
            shutil.rmtree(projects)
            generate(home / ".codex/sessions", megabytes * 1024**2, rollout)
            peak = cost(
                [installed("budget"), "replay", "--all-projects", "--suggest"]
            ).peak_megabytes
            report(f"Replay of {megabytes:,} MB of Codex's --suggest: peak memory in MB", peak, 200)


if __name__ == "__main__":
    main()
