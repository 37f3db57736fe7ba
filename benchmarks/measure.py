"""Times whole processes, and prints each figure beside its target."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_megabytes: float


def installed(command: str) -> str:
    """A command of the environment that runs the benchmark."""
    return str(Path(sys.executable).with_name(command))


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder that is also HOME and the working folder."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(HOME=folder, XDG_CACHE_HOME=f"{folder}/.cache")
        os.environ["BUDGETLINT_SYSTEM_ROOT"] = f"{folder}/system"
        for name in ("CLAUDE_CONFIG_DIR", "PYTHONDONTWRITEBYTECODE"):
            os.environ.pop(name, None)
        os.chdir(folder)
        yield Path(folder)


def cost(
    command: Sequence[str], stdin: Path | None = None, exit_codes: Sequence[int] = (0,)
) -> Cost:
    with open(stdin or os.devnull, "rb") as source:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, stdin=source, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in exit_codes:
        raise SystemExit(f"{' '.join(command)} ended with {process.returncode}")
    return Cost(seconds, usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024))


def compare(
    ours: Sequence[str],
    peer: Sequence[str],
    runs: int,
    stdin: Path | None = None,
    exit_codes: Sequence[int] = (0,),
    before_each: Callable[[], object] = lambda: None,
) -> tuple[Cost, Cost]:
    """Median time and highest memory of both, run in turns after one warm-up each."""
    pairs = []
    for _ in range(runs + 1):
        before_each()
        pairs.append((cost(ours, stdin, exit_codes), cost(peer, stdin, exit_codes)))
    del pairs[0]
    first, second = (
        Cost(statistics.median(c.seconds for c in side), max(c.peak_megabytes for c in side))
        for side in zip(*pairs, strict=True)
    )
    return first, second


def report(name: str, measured: float, target: float, detail: str = "") -> None:
    """One Markdown table row. Lower is better."""
    verdict = "met" if measured <= target else "**missed**"
    print(f"| {name} | {measured:.2f} | {target:g} | {verdict} | {detail} |", flush=True)


def report_ratio(name: str, ours: float, peer: float, target: float) -> None:
    report(name, ours / peer, target, f"{ours * 1000:,.1f} ms against {peer * 1000:,.1f} ms")
