"""The linter, as a whole process.

One file: budgetlint on an agent, against check-jsonschema on that agent's second block.
A tree: 10,000 agents of about 7 KB in 100 `.claude/agents/` folders, against agnix.
Each tree is timed twice: a first run, which finds an empty cache and fills it, and a run again with
nothing changed. Memory is that of the largest process, times the number of processes.
Repositories: each checkout in LINT_REPOSITORIES (paths, joined as in PATH) against agnix, and
`budget show` and `budget diff` against our first lint. They run in a clone, in which one limit is
changed, so that `budget diff` has to read both sides.
"""

import json
import os
import subprocess
from contextlib import chdir
from pathlib import Path

from benchmarks.measure import Cost, compare, installed, report, report_ratio, scratch
from budgetlint.core.config.schema import published_schema

AGENTS = 10_000
FIRST_RUN_TARGETS = {"erk": 1.8}
"""By the checkout's name. For any other repository it is 1."""
_WITH_OR_WITHOUT_FINDINGS = (0, 1)
BLOCK = """\
description: Runs the test suite and explains each failure
tools: Read, Grep, Bash
sandbox:
  allow_commands: [make test]
context_budget:
  max_output_lines: {lines}
  max_output_bytes: 262144
  on_overflow: head-tail
  head_lines: 100
  tail_lines: 40
  summary_lines: 25
  eager_instructions: false
  per_tool:
    run_command:
      on_overflow: spill
return_contract:
  fields:
    - name: verdict
      description: pass or fail
    - name: proof
"""
PROMPT = "".join(
    f"## Step {step}\n\n" + "- Read the failing test, then the code that it covers.\n" * 8 + "\n"
    for step in range(14)
)


def agent(number: int) -> str:
    identity = f"name: agent-{number}\ndescription: Runs the tests of service {number}\n"
    return f"---\n{identity}---\n\n---\n{BLOCK.format(lines=2000 + number)}---\n\n{PROMPT}"


def first_run(command: list[str], peer: list[str], runs: int) -> tuple[Cost, Cost]:
    """Compare with the peer, and empty our cache before each run."""

    def empty_cache() -> None:
        for entry in Path(os.environ["XDG_CACHE_HOME"], "budgetlint", "results").glob("*"):
            entry.unlink()

    return compare(
        command, peer, runs, exit_codes=_WITH_OR_WITHOUT_FINDINGS, before_each=empty_cache
    )


def against_agnix(
    name: str, command: list[str], peer: list[str], runs: int, first_target: float
) -> Cost:
    """Report a first run and a repeated one. Returns the cost of the first."""
    first, theirs = first_run(command, peer, runs)
    report_ratio(f"Lint {name}, first run / agnix", first.seconds, theirs.seconds, first_target)
    again, theirs = compare(command, peer, runs, exit_codes=_WITH_OR_WITHOUT_FINDINGS)
    report_ratio(f"Lint {name} again / agnix", again.seconds, theirs.seconds, 0.5)
    return first


def one_file() -> None:
    Path("agent.md").write_text(agent(0))
    Path("block.yaml").write_text(BLOCK.format(lines=2000))
    Path("schema.json").write_text(json.dumps(published_schema("agent_second_block")))
    peer = [installed("check-jsonschema"), "--schemafile", "schema.json", "block.yaml"]
    ours, theirs = first_run([installed("budgetlint"), "agent.md"], peer, runs=21)
    report_ratio("Lint one file / check-jsonschema", ours.seconds, theirs.seconds, 0.4)


def tree() -> None:
    for number in range(AGENTS):
        path = Path(f"tree/service-{number % 100}/.claude/agents/agent-{number}.md")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(agent(number))
    command = [installed("budgetlint"), "tree"]
    summary = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    if not summary.startswith(f"Checked {AGENTS:,} files"):
        raise SystemExit(summary)
    peer = [installed("agnix"), "--max-files", "0", "tree"]
    ours = against_agnix("10,000 agents", command, peer, 3, 0.7)
    processes = (os.cpu_count() or 1) + 1
    detail = f"{processes} processes of at most {ours.peak_megabytes:.0f} MB"
    report("Lint 10,000 agents, MB", ours.peak_megabytes * processes, 150, detail)


def repository(path: Path) -> None:
    lint, budget = [installed("budgetlint")], installed("budget")
    subprocess.run(["git", "clone", "--quiet", path, path.name], check=True)
    with chdir(path.name):
        setting = [budget, "config", "set", "--runtime", "claude-code", "--scope", "project"]
        for step in (
            [*setting, "bashOutputMaxChars", "9000"],
            ["git", "add", "--force", ".claude/settings.json"],
            ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-m", "Set"],
            [*setting, "bashOutputMaxChars", "12345"],
        ):
            subprocess.run(step, capture_output=True, check=True)
        if "12345" not in subprocess.check_output([budget, "diff"], text=True):
            raise SystemExit(f"budget diff does not show the changed limit in {path.name}")
        target = FIRST_RUN_TARGETS.get(path.name, 1)
        against_agnix(path.name, lint, [installed("agnix"), "."], 11, target)
        for job in ("show", "diff"):
            ours, theirs = first_run([budget, job], lint, 11)
            report_ratio(f"{job.title()} {path.name} / our lint", ours.seconds, theirs.seconds, 2)


if __name__ == "__main__":
    listed = os.environ.get("LINT_REPOSITORIES", "").split(os.pathsep)
    repositories = [Path(name).resolve() for name in listed if name]
    with scratch():
        one_file()
        tree()
        for each in repositories:
            repository(each)
