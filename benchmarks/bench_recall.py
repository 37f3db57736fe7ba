"""How much of the labelled evidence survives a cut, beside keeping the log's last bytes.

Recall is the share of a log's pieces that the result holds, averaged over logs. Colour codes and
the amount of white space make no difference. The cut is that of `budget preview --focus --max`,
notices included. Every third project of a set, by name, is held out: focus is tuned on the others.
"""

import re
from collections import defaultdict
from statistics import mean

from benchmarks.corpus import Case, cases, corpus_path
from benchmarks.measure import scratch
from budgetlint.core.cutter.cutter import Cutter
from budgetlint.core.output.cache_store import CacheStore
from budgetlint.core.output.output import Output
from budgetlint.core.output.plain_text import plain_text

TARGETS = {
    ("logchunks", 8192): 0.93,
    ("logdx", 8192): 0.95,
    ("logchunks", 4096): 0.87,
    ("logdx", 4096): 0.87,
}
HELD_OUT_TARGETS = {("logchunks", 4096): 0.90, ("logdx", 4096): 0.90}
SIZES = sorted({size for _, size in TARGETS})
COLOUR = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]")
SPACE = re.compile(r"[\s\x00-\x1f]+")


def recall(case: Case, result: bytes) -> float:
    text = SPACE.sub(" ", COLOUR.sub(b"", result).decode(errors="replace"))
    return mean(any(spelling in text for spelling in piece) for piece in case.evidence)


def main() -> None:
    if not (path := corpus_path("recall of focus")):
        return
    scores = defaultdict(list)
    with scratch():
        for case in cases(path):
            for size in SIZES:
                cutter = Cutter(size, focus=True, store=CacheStore(), clean=plain_text)
                ours = recall(case, cutter.shape(Output(case.log)).data)
                tail = recall(case, COLOUR.sub(b"", case.log)[-size:])
                scores[case.source, size].append((case.project, ours, tail))
    for (source, size), target in TARGETS.items():
        if not (rows := scores[source, size]):
            continue
        held_out = sorted({project for project, _, _ in rows})[2::3]
        for part, chosen in (
            ("all", rows),
            ("tuned on", [row for row in rows if row[0] not in held_out]),
            ("held out", [row for row in rows if row[0] in held_out]),
        ):
            if chosen:
                ours, tail = mean(row[1] for row in chosen), mean(row[2] for row in chosen)
                least = (
                    HELD_OUT_TARGETS.get((source, size), target) if part == "held out" else target
                )
                verdict = "met" if ours >= least else "**missed**"
                print(
                    f"| recall of {source} at {size // 1024} KB, {part} | {ours:.3f} | "
                    f"{least} or more | {verdict} | {len(chosen)} logs; tail keeps {tail:.3f} |"
                )


if __name__ == "__main__":
    main()
