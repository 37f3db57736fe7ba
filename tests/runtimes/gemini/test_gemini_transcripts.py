"""Gemini CLI's chat files."""

import hashlib
import json

import pytest

from budgetlint.runtimes.gemini.transcripts import TRANSCRIPT
from tests.enforce.replay.replaying import later_requests, replay_json
from tests.support import write

HEADER = {"sessionId": "s", "projectHash": "h", "kind": "main"}


def turn(name):
    """The records of a prompt and a call, whose message is written again as it grows."""
    answer = {"functionResponse": {"id": name, "name": "read_file", "response": {"output": name}}}
    call = {"id": name, "name": "read_file", "args": {"file_path": "a.py"}, "status": "success"}
    tokens = {"input": 1000, "cached": 400}
    message = {"id": f"m-{name}", "type": "gemini", "model": "gemini-3-pro", "tokens": tokens}
    return [
        {"id": f"p-{name}", "type": "user", "content": [{"text": "Go."}]},
        message,
        {"$set": {"lastUpdated": "2026-07-01T10:00:00Z"}},
        *[message | {"toolCalls": [call | {"result": [answer]}]}] * 2,
        {"id": f"r-{name}", "type": "user", "content": [answer]},
    ]


def lines(*records):
    return [json.dumps(record).encode() + b"\n" for record in (HEADER, *records)]


@pytest.mark.parametrize("indent", [None, 2])
def test_both_forms_of_a_resumed_session_are_found_and_count_once(project, home, indent):
    records = [*turn("one"), *turn("three")]
    last = {record["id"]: record for record in records if "id" in record}
    document = json.dumps(HEADER | {"messages": list(last.values())}, indent=indent, sort_keys=True)
    old = f".gemini/tmp/{hashlib.sha256(str(project).encode()).hexdigest()}/chats/session-1.json"
    new = {
        "shop/chats/session-1.jsonl": b"".join(lines(*records)),
        "shop/.project_root": str(project),
    }
    for files in ({old: document}, {f".gemini/tmp/{name}": text for name, text in new.items()}):
        write(home, files)
        report = replay_json()
        assert (report["runtime"], report["requests"], report["input_tokens"]) == (
            "gemini",
            2,
            2000,
        )
        assert (report["bytes_before"], report["cache"]["read_tokens"]) == (8, 800)
        assert report["costliest"]["files"][0]["name"] == "a.py"
    assert replay_json(home / old)["requests"] == 2


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"$set": {"summary": "x"}}, (2, 1)),
        ({"$rewindTo": "p-b"}, (2, 0)),
        ({"$patch": {"removeIds": ["p-a", "m-a", "r-a"]}}, (1, 1)),
        ({"$set": {"messages": [{"id": "m-b"}]}}, (1, 1)),
    ],
)
def test_a_rewind_or_a_compression_ends_the_carrying(change, expected):
    carried = dict(later_requests(TRANSCRIPT, lines(*turn("a"), *turn("b"), change, *turn("c"))))
    assert (carried["a"], carried["b"]) == expected
