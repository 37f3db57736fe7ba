"""`budget preview` and `budget run` on 1 GB, beside `wc -l`.

Whole processes are timed, start-up included, in turns, on a file in the page cache: a log whose
lines have 40 to 120 bytes, and then one single line. Each time is the median of five runs, and
memory is the peak resident size.
`budget run -- cat` also saves the gigabyte, and runs once.
"""

import random
from pathlib import Path

from benchmarks.measure import compare, cost, installed, report, report_ratio, scratch

SIZE = 1024**3
RUNS = 5
MEGABYTES = 64


def log_block() -> bytes:
    chance = random.Random(0)
    lines = (
        f"12:00:{n % 60:02} INFO step {n} ".ljust(chance.randint(39, 119), ".") for n in range(9999)
    )
    return "\n".join([*lines, ""]).encode()


def measure(name: str, block: bytes, path: Path) -> None:
    with path.open("wb") as stream:
        stream.writelines(block for _ in range(SIZE // len(block) + 1))
    budget = installed("budget")
    ours, peer = compare(
        [budget, "preview", "--runtime", "abbyfile", "--quiet", str(path)],
        ["wc", "-l", str(path)],
        RUNS,
    )
    report_ratio(f"preview of {name}, against `wc -l`", ours.seconds, peer.seconds, 4)
    report(f"preview of {name}, MB", ours.peak_megabytes, MEGABYTES)
    for label, command in (
        (
            "piped preview",
            ["sh", "-c", 'cat "$1" | "$0" preview --runtime abbyfile --quiet', budget, str(path)],
        ),
        ("run", [budget, "run", "--", "cat", str(path)]),
    ):
        once = cost(command)
        report(f"{label} of {name}, MB", once.peak_megabytes, MEGABYTES, f"{once.seconds:.1f} s")


def main() -> None:
    with scratch() as folder:
        measure("a 1 GB log", log_block(), folder / "log")
        measure("a 1 GB line", b"x" * 1024**2, folder / "log")


if __name__ == "__main__":
    main()
