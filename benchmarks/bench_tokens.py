"""The token estimate, against the usage that public Claude Code transcripts record.

A step is the growth from one request to the next. It counts if it adds at least 2 KB of text, has
no image or attachment, and the cache held all that came before. The API's framing is taken as 60
tokens a call and 20 a parameter. The text of thinking is not recorded, but from Claude 4.7 on the
tokens of a whole response are. There, they are subtracted, and only the tool results are estimated.

The weights were fitted on the steps without thinking in the folder TRANSCRIPTS, so their error
there proves little. Three kinds were not fitted on, and have the target: steps with thinking, steps
of sub-agents that stand only in `progress` records, and all steps in UNSEEN_TRANSCRIPTS. Only the
last come from other sessions. docs/replay.md names both folders.
"""

import json
import os
import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.measure import report
from budgetlint.core.output.tokens import CLAUDE, FOUR_BYTES, TokenEstimator, estimator_for

CALL_FRAME, PARAMETER_FRAME, RESULT_FRAME = 60, 20, 25
SMALLEST_STEP = 2048
TARGET = 6


@dataclass
class Step:
    """One request, with what was added to the context after it."""

    message: dict[str, Any]
    is_in_progress: bool
    texts: list[str] = field(default_factory=list)
    framing: int = 0
    is_plain: bool = True
    has_thinking: bool = False
    growth: int = 0

    def add(self, content: Any) -> None:
        if isinstance(content, str):
            content = [{"type": "text", "text": content}]
        for block in content:
            if block["type"] == "text":
                self.texts.append(block["text"])
            elif block["type"] == "tool_use":
                values = block["input"].values()
                self.texts += [v if isinstance(v, str) else json.dumps(v) for v in values]
                self.framing += CALL_FRAME + PARAMETER_FRAME * len(values)
            elif block["type"] == "tool_result":
                self.add(block.get("content") or "")
            elif block["type"] == "thinking" and estimator_for(self.message["model"]) is CLAUDE:
                self.has_thinking = True
            else:
                self.is_plain = False

    def error(self, estimator: TokenEstimator) -> float:
        return 100 * abs(sum(map(estimator.count, self.texts)) / (self.growth - self.framing) - 1)


def input_of(message: dict[str, Any]) -> int:
    kinds = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    return sum(message["usage"].get(kind) or 0 for kind in kinds)


def steps_in(path: Path) -> Iterator[Step]:
    latest: dict[str, Step] = {}
    for line in path.read_bytes().splitlines():
        try:
            record = json.loads(line)
        except ValueError:
            latest.clear()
            continue
        reporter = ""
        if record.get("type") == "progress" and isinstance(record["data"].get("message"), dict):
            reporter, record = record["parentToolUseID"], record["data"]["message"]
        step, message = latest.get(reporter), record.get("message")
        if record.get("type") == "assistant" and not (step and step.message["id"] == message["id"]):
            if step:
                step.growth = input_of(message) - input_of(step.message)
                cached = message["usage"].get("cache_read_input_tokens") or 0
                if step.is_plain and 0 < input_of(step.message) <= cached + 20:
                    yield step
            step = latest[reporter] = Step(message, bool(reporter))
        if step and message:
            step.add(message["content"])
            if step.has_thinking and record["type"] == "assistant":
                step.texts, step.framing = [], message["usage"]["output_tokens"] + RESULT_FRAME
        elif step and record.get("type") == "attachment":
            step.is_plain = False


def main() -> None:
    groups: dict[tuple[str, TokenEstimator], list[Step]] = defaultdict(list)
    seen = set()
    for variable in ("TRANSCRIPTS", "UNSEEN_TRANSCRIPTS"):
        if not os.environ.get(variable):
            print(f"| Token estimate | | | skipped | set {variable}: see docs/replay.md |")
            continue
        paths = sorted(Path(os.environ[variable]).rglob("*.jsonl"))
        # A step that is also in a conversation of its own may have been fitted on.
        for step in sorted((s for p in paths for s in steps_in(p)), key=lambda s: s.is_in_progress):
            is_new = step.message["id"] not in seen
            seen.add(step.message["id"])
            if is_new and sum(map(len, step.texts)) >= SMALLEST_STEP and step.growth > step.framing:
                kind = "unseen sub-agents" if step.is_in_progress else "fitted"
                kind = "unseen steps with thinking" if step.has_thinking else kind
                kind = kind if variable == "TRANSCRIPTS" else "unseen sessions"
                groups[kind, estimator_for(step.message["model"])].append(step)
    for (kind, estimator), steps in sorted(groups.items()):
        ours, plain = (
            statistics.median(s.error(e) for s in steps) for e in (estimator, FOUR_BYTES)
        )
        name = f"Token estimate {estimator.label}, {kind}: median error in percent"
        detail = f"{len(steps):,} steps; at 4 bytes a token {plain:.0f}%"
        if kind == "fitted":
            print(f"| {name} | {ours:.2f} | | | {detail} |")
        else:
            report(name, ours, TARGET, detail)


if __name__ == "__main__":
    main()
