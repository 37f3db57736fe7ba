"""The time and memory of focus at 8 KB, beside a grep for error words.

The log is the corpus, repeated up to 120 MB and to 1.2 GB, in the page cache. Whole processes are
timed, start-up included, in turns, and each ratio to grep is of the medians of five runs. Then come
logs in which every line is an error: with other numbers, and with other words, which is the worst
case. They stand beside a log of the same size with no error. Memory is the peak resident size.
"""

import os
import random
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path

from benchmarks.corpus import cases, corpus_path
from benchmarks.measure import Cost, compare, cost, installed, report, report_ratio, scratch

MB = 10**6
RUNS = 5
MEGABYTES = 100
GROWTH = 12
FLOOD_TIMES_PLAIN = 8
# Into a pipe, since GNU grep stops at the first match if it writes to /dev/null.
GREP = "LC_ALL=C grep -ciE 'error|fail|fatal|panic|exception|traceback' log | cat"
PREVIEW = [installed("budget"), "preview", "--focus", "--max", "8KB", "--quiet", "log"]
RUN = [installed("budget"), "run", "--max", "8KB", "--", "cat", "log"]


def write_log(parts: Iterable[bytes], size: int) -> None:
    with open("log", "wb") as stream:
        for part in parts:
            size -= stream.write(part[:size])
            if not size:
                return


def real_logs(path: Path) -> Iterator[bytes]:
    while True:
        yield from (case.log for case in cases(path))


def plain_lines() -> Iterator[bytes]:
    return (b"step %d compiled well\n" % n for n in count())


def numbered_errors() -> Iterator[bytes]:
    return (b"src/cart.c:%d:9: error: no member named 'field%d'\n" % (n, n) for n in count())


def worded_errors() -> Iterator[bytes]:
    chance = random.Random(0)
    words = [bytes(chance.choices(b"ghijklmnopqrstuvwxyz", k=8)) for _ in range(5000)]
    return (b"error: %s\n" % b" ".join(chance.choices(words, k=6)) for _ in count())


def report_growth(name: str, small: Cost, parts: Iterable[bytes], size: int) -> None:
    write_log(parts, size)
    large = cost(PREVIEW)
    name = f"focus on {size // MB:,} MB of {name}"
    report_ratio(f"{name}, against a tenth of that", large.seconds, small.seconds, GROWTH)
    report(f"{name}, MB", large.peak_megabytes, MEGABYTES)


def main() -> None:
    if not (path := corpus_path("speed of focus")):
        return
    with scratch():
        write_log(real_logs(path), 120 * MB)
        for name, command, target in (("run -- cat", RUN, 10), ("focus", PREVIEW, 8)):
            ours, grep = compare(command, ["sh", "-c", GREP], RUNS)
            report_ratio(f"{name} on 120 MB, against grep", ours.seconds, grep.seconds, target)
            report(f"{name} on 120 MB, MB", ours.peak_megabytes, MEGABYTES)
        report_growth("logs", ours, real_logs(path), 1200 * MB)
        report("run -- cat on 1,200 MB, MB", cost(RUN).peak_megabytes, MEGABYTES)
        for name, errors, size in (
            ("errors with other numbers", numbered_errors, 120 * MB),
            ("errors in other words", worded_errors, 60 * MB),
        ):
            write_log(errors(), size // 10)
            report_growth(name, cost(PREVIEW), errors(), size)
            os.replace("log", "errors")
            write_log(plain_lines(), size)
            flood, plain = compare([*PREVIEW[:-1], "errors"], PREVIEW, RUNS)
            label = f"focus on {size // MB} MB of {name}, against a plain log"
            report_ratio(label, flood.seconds, plain.seconds, FLOOD_TIMES_PLAIN)


if __name__ == "__main__":
    main()
