"""How much of a failure's labelled evidence reaches the model through each real program.

Each program has our hook and a limit of 8 KB, and runs `cat LOG; exit 1` for a mock model. What
counts is the first 8 KB of the result in the program's next request. Recall is as in
`bench_recall`, and each log is also compared with focus alone, which has no wrapper to pay for.
`scripts/test-agents.sh bench` installs the programs and runs this with no network. SAMPLE=20 takes
every 20th log, and ONLY=gemini runs one program.
"""

import json
import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from benchmarks.bench_recall import recall
from benchmarks.corpus import Case, cases, corpus_path
from budgetlint.core.cutter.cutter import Cutter
from budgetlint.core.output.cache_store import CacheStore
from budgetlint.core.output.output import Output
from budgetlint.core.output.plain_text import plain_text
from tests.agents.claude.driver import ClaudeSandbox
from tests.agents.gemini import driver as gemini
from tests.agents.mock_model import Call
from tests.agents.opencode import driver as opencode
from tests.agents.sandbox import Sandbox

LIMIT = 8192
TARGET = 0.92
LOGS_IN_A_SESSION = 60
LOGS_IN_A_TURN = 12  # many more would pass a limit on the results of one turn


class Program(NamedTuple):
    title: str
    runtime: str
    sandbox: Callable[[str], Any]
    shell: str
    settings: tuple[str, object]
    outputs: Callable[[Any, list[list[Call]]], list[str]]


PROGRAMS = (
    Program(
        "Claude Code",
        "claude-code",
        ClaudeSandbox,
        "Bash",
        (".claude/settings.json", {"toolOutputLimits": {"bash": {"maxBytes": LIMIT}}}),
        lambda sandbox, turns: sandbox.converse(turns).outputs,
    ),
    Program(
        "Gemini CLI",
        "gemini",
        Sandbox,
        "run_shell_command",
        (".gemini/settings.json", {"tools": {"truncateToolOutputThreshold": LIMIT}}),
        lambda sandbox, turns: gemini.converse(sandbox, turns).outputs(),
    ),
    Program(
        "OpenCode",
        "opencode",
        Sandbox,
        "bash",
        ("opencode.json", {"tool_output": {"max_bytes": LIMIT}}),
        lambda sandbox, turns: opencode.converse(sandbox, turns).outputs(),
    ),
)


def recalls(program: Program, logs: Sequence[Case]) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        sandbox = program.sandbox(folder)
        name, settings = program.settings
        sandbox.write({f"project/{name}": json.dumps(settings)})
        sandbox.run(["budget", "hook", "install", "--runtime", program.runtime]).check_returncode()
        sandbox.write({f"project/{number}.log": case.log for number, case in enumerate(logs)})
        calls = [Call(program.shell, {"command": f"cat {n}.log; exit 1"}) for n in range(len(logs))]
        turns = [calls[n : n + LOGS_IN_A_TURN] for n in range(0, len(calls), LOGS_IN_A_TURN)]
        outputs = program.outputs(sandbox, turns)
    return [
        recall(case, text.encode(errors="replace")[:LIMIT])
        for case, text in zip(logs, outputs, strict=True)
    ]


def recall_of_focus(case: Case) -> float:
    with tempfile.TemporaryDirectory() as folder:
        store = CacheStore(cache=Path(folder))
        cutter = Cutter(LIMIT, focus=True, store=store, clean=plain_text)
        return recall(case, cutter.shape(Output(case.log)).data)


def main() -> None:
    if not (path := corpus_path("recall through the real programs")):
        return
    logs = list(cases(path))[:: int(os.environ.get("SAMPLE", "1"))]
    alone = [recall_of_focus(case) for case in logs]
    for program in (each for each in PROGRAMS if os.environ.get("ONLY") in (None, each.runtime)):
        starts = range(0, len(logs), LOGS_IN_A_SESSION)
        scores = [s for n in starts for s in recalls(program, logs[n : n + LOGS_IN_A_SESSION])]
        changes = [score - other for score, other in zip(scores, alone, strict=True)]
        verdict = "met" if mean(scores) >= TARGET else "**missed**"
        print(
            f"| recall at 8 KB in {program.title}, with the hook | {mean(scores):.3f} | "
            f"{TARGET} or more | {verdict} | {len(scores)} logs; {scores.count(1)} lost nothing; "
            f"focus alone keeps {mean(alone):.3f}, more in {sum(c < 0 for c in changes)} logs "
            f"and less in {sum(c > 0 for c in changes)} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
