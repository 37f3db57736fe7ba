"""Builds transcripts as Claude Code writes them."""

import json
from datetime import UTC, datetime, timedelta


class Session:
    def __init__(self, name="s", agent=None):
        self.name, self.agent = name, agent
        self.records = []
        self.last = None

    def add(self, kind, **fields):
        """Append a record to the chain. Set `last` to an earlier uuid to fork from there."""
        uuid = f"{self.name}-{len(self.records)}"
        writer = {"isSidechain": True, "agentId": self.agent} if self.agent else {}
        self.records.append(
            {"parentUuid": self.last, "isSidechain": False, "type": kind, "uuid": uuid}
            | writer
            | fields
        )
        self.last = uuid
        return uuid

    def prompt(self, text="Go."):
        return self.add("user", message={"role": "user", "content": text})

    def respond(self, *blocks, model="claude"):
        """One request to the model. Each block of the response is a record of its own."""
        usage = {
            "input_tokens": 1,
            "cache_creation_input_tokens": 9,
            "cache_read_input_tokens": 990,
        }
        message = {"id": f"msg-{self.name}-{len(self.records)}", "model": model, "usage": usage}
        return [self.add("assistant", message=message | {"content": [block]}) for block in blocks]

    def say(self, text="Done.", **options):
        return self.respond({"type": "text", "text": text}, **options)[0]

    def result(self, call_id, content, **fields):
        block = {"type": "tool_result", "tool_use_id": call_id, "content": content} | fields
        return self.add(
            "user", message={"role": "user", "content": [block]}, toolUseResult={"stdout": "unseen"}
        )

    def call(self, tool, content, arguments=None, **fields):
        call_id = f"call-{self.name}-{len(self.records)}"
        self.respond(use(call_id, tool, arguments))
        return self.result(call_id, content, **fields)

    def compact(self, **fields):
        self.last = None
        self.add("system", subtype="compact_boundary", **fields)
        self.add("user", isCompactSummary=True, message={"role": "user", "content": "Summary."})

    def lines(self):
        return [json.dumps(record).encode() + b"\n" for record in self.records]

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(self.lines()))
        return path


class Metered(Session):
    """A session whose usage follows `size`, under a cache that lasts `lifetime` minutes."""

    def __init__(self, name="s", start=10_000, lifetime=5, folder="/shop"):
        super().__init__(name)
        self.size, self.cached, self.lifetime, self.folder = start, 0, lifetime, str(folder)
        self.time, self.model = datetime(2026, 7, 1, tzinfo=UTC), "claude-opus-4-8"

    def wait(self, minutes):
        self.time += timedelta(minutes=minutes)
        if minutes > self.lifetime:
            self.cached = 0

    def prompt(self, text="Go.", grows=0):
        self.size += grows
        return super().prompt(text)

    def attach(self, kind, **fields):
        self.add("attachment", attachment={"type": kind} | fields)

    def respond(self, *blocks):
        cached = min(self.cached, self.size)
        usage = {
            "cache_read_input_tokens": cached,
            "cache_creation_input_tokens": self.size - cached,
        }
        if self.lifetime == 60:
            usage["cache_creation"] = {"ephemeral_1h_input_tokens": self.size - cached}
        self.cached = self.size
        message = {"id": f"msg-{self.name}-{len(self.records)}", "model": self.model}
        message |= {"usage": usage, "content": blocks}
        place = {"cwd": self.folder, "timestamp": self.time.isoformat()}
        return [self.add("assistant", message=message, **place)]

    def call(self, tool, content, arguments=None, grows=0, thinking=0):
        """`grows` are the tokens of the call and its result."""
        call_id = f"call-{self.name}-{len(self.records)}"
        thoughts = [{"type": "thinking"}] if thinking else []
        self.respond(*thoughts, use(call_id, tool, arguments))
        self.size += grows + thinking
        return self.result(call_id, content)


def use(call_id, tool, arguments=None):
    return {"type": "tool_use", "id": call_id, "name": tool, "input": arguments or {}}
