"""Writes five made-up sessions in examples/transcripts: `python -m docs.example_sessions`.

No model wrote them. Their usage is the estimate of their text, under a five-minute cache.
"""

import json
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from budgetlint.core.output.tokens import CLAUDE

FOLDER = Path(__file__).parents[1] / "examples" / "transcripts"
PROJECT = "/home/user/shop"
TASKS = {
    "refunds": "Partial refunds round the wrong way. Fix that, with a test.",
    "coupons": "Let a coupon expire at the end of its day.",
    "invoices": "Put the tax number on invoices.",
    "stock": "Two orders can take the last item in stock. Find out why.",
    "shipping": "Shipping should be free above 50 euros.",
}
SKILLS = ("release", "slides", "spreadsheets", "translate", "diagrams", "terraform", "onboarding")
DESCRIPTION = (
    "Use this skill for any task about {0}: to plan it, to draft it, to check a draft against the "
    "team's conventions, or to publish it. Use it also when the user names a file or a ticket that "
    "belongs to {0}, even without asking for the skill. It covers templates, review and sign-off."
)
NOUNS = ("order", "refund", "coupon", "invoice", "basket", "price", "tax", "parcel")
START_TOKENS = 9_000


class Session:
    """Writes one conversation's records, with the usage that its text would have."""

    def __init__(self, name: str, day: int) -> None:
        self.name = name
        self.records: list[dict[str, Any]] = []
        self.time = datetime(2026, 7, day, 11, tzinfo=UTC)
        self.size, self.cached = START_TOKENS, 0

    def add(self, kind: str, sent: str, **fields: Any) -> None:
        number = len(self.records)
        self.size += CLAUDE.count(sent)
        self.time += timedelta(seconds=9)
        parent = f"{self.name}-{number - 1}" if number else None
        record = {"type": kind, "uuid": f"{self.name}-{number}", "parentUuid": parent}
        if kind == "assistant":
            fields |= {"timestamp": self.time.isoformat(), "cwd": PROJECT}
        self.records.append(record | fields)

    def prompt(self, text: str, minutes: int = 0) -> None:
        self.time += timedelta(minutes=minutes)
        if minutes > 5:
            self.cached = 0
        self.add("user", text, message={"role": "user", "content": text})

    def respond(self, block: dict[str, Any], thinking: int = 0) -> None:
        usage = {
            "cache_read_input_tokens": self.cached,
            "cache_creation_input_tokens": self.size - self.cached,
            "output_tokens": CLAUDE.count(json.dumps(block)) + thinking,
        }
        content = [{"type": "thinking"}, block] if thinking else [block]
        message = {"id": f"msg-{self.name}-{len(self.records)}", "model": "claude-opus-4-8"}
        self.cached, self.size = self.size, self.size + thinking
        self.add(
            "assistant", json.dumps(block), message=message | {"usage": usage, "content": content}
        )

    def call(self, tool: str, arguments: dict[str, str], result: str, thinking: int = 0) -> None:
        call = f"call-{self.name}-{len(self.records)}"
        self.respond({"type": "tool_use", "id": call, "name": tool, "input": arguments}, thinking)
        block = {"type": "tool_result", "tool_use_id": call, "content": result}
        self.size += 50
        self.add("user", result, message={"role": "user", "content": [block]})

    def compact(self) -> None:
        self.add("system", "", subtype="compact_boundary", parentUuid=None)
        self.size, self.cached = START_TOKENS + 4_000, START_TOKENS
        self.add("user", "", isCompactSummary=True, message={"content": "Summary of the work."})

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = (json.dumps(record, separators=(",", ":")) + "\n" for record in self.records)
        path.write_text("".join(lines), "utf-8")


def source(chance: random.Random, functions: int) -> list[str]:
    lines = []
    for _ in range(functions):
        a, b = chance.sample(NOUNS, 2)
        lines += [
            f"def {a}_{b}_{chance.randrange(99)}({a}: {a.title()}) -> Decimal:",
            f"    return round({a}.{b}.amount * RATES[{chance.randrange(9)}], 2)",
        ]
    return lines


def work(session: Session, chance: random.Random, module: str) -> None:
    for name in (module, "orders"):
        path, lines = f"{PROJECT}/shop/{name}.py", source(chance, chance.randint(14, 40))
        text = "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, 1))
        session.call("Read", {"file_path": path}, text)
    change = {"old_string": lines[1], "new_string": "\n".join(source(chance, 6))}
    session.call("Edit", {"file_path": path} | change, "Updated.", chance.randint(600, 2200))
    tests = [f"tests/test_{module}.py::test_{n} PASSED" for n in range(chance.randint(15, 40))]
    session.call("Bash", {"command": "pytest -v"}, "\n".join([*tests, f"{len(tests)} passed"]))
    answer = f"I changed `{module}.py` and `orders.py`, and the tests pass. Amounts are rounded "
    answer += "once, after the rate is applied. Shall I change the callers in the same way?"
    session.respond({"type": "text", "text": answer})


def main() -> None:
    chance = random.Random(3)
    listing = "\n".join(f"- {name}: {DESCRIPTION.format(name)}" for name in SKILLS)
    for day, (name, task) in enumerate(TASKS.items(), 6):
        session = Session(name, day)
        session.prompt(task)
        session.add("attachment", listing, attachment={"type": "skill_listing", "content": listing})
        for turn in range(7 if name == "stock" else 3):
            if turn:
                session.prompt("Yes, go on.", minutes=chance.choice([2, 12, 25, 40]))
            if turn == 5:
                session.compact()
            work(session, chance, name)
        session.call("Skill", {"skill": "release"}, "Launching skill: release")
        session.respond({"type": "text", "text": "The release notes are ready."})
        session.save(FOLDER / f"{name}.jsonl")


if __name__ == "__main__":
    main()
