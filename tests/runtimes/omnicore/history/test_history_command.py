import json
import sys

import pytest

from tests.runtimes.omnicore.helpers import call, chat, result
from tests.support import ROOT, run, write

MESSAGES = [*chat(3, "héllo <|endoftext|> \ud83d"), call("a"), result("a"), *chat(2)]
WINDOW = "--set", "context_management.mode=sliding_window", "--set", "context_management.value=5"
SUMMARIZING = *WINDOW, "--set", "strategy=summarize_and_truncate", "--json"

pytestmark = pytest.mark.usefixtures("project")


def history(*words, input=json.dumps(MESSAGES)):  # noqa: B008
    return run("budget", "history", *words, input=input)


def test_json_fields():
    report = json.loads(history(*WINDOW, "--json").stdout)
    assert report.pop("messages") == MESSAGES[3:]
    assert report.pop("decisions")[2:4] == [
        {"number": 3, "tokens": 3, "fate": "dropped", "layer": "context_management"},
        {"number": 4, "tokens": 10, "fate": "kept", "layer": None},
    ]
    assert [(*warning,) for warning in report.pop("warnings")] == [("code", "message")]
    layer = {"mode": "sliding_window", "messages_before": 7, "tokens_before": 35}
    assert report == {
        "counter": "words",
        "tokens_before": 35,
        "tokens_after": 26,
        "layers": {
            "memory_config": layer
            | {"limit": 10000, "triggered": False, "triggered_at": None}
            | {"messages_after": 7, "tokens_after": 35},
            "context_management": layer
            | {"limit": 5, "triggered": True, "triggered_at": 6}
            | {"messages_after": 4, "tokens_after": 26},
        },
    }


def test_the_summarizer_reads_the_older_messages(project):
    write(project, {"count.py": "import json, sys; print(len(json.load(sys.stdin.buffer)), 'old')"})
    shown = history(*SUMMARIZING, "--summarize-with", f'"{sys.executable}" count.py')
    summary = {"role": "user", "content": "[CONTEXT SUMMARY]\n3 old"}
    assert json.loads(shown.stdout)["messages"] == [summary, *MESSAGES[3:]]


def test_a_failing_summarizer_truncates_and_says_so():
    shown = history(*SUMMARIZING, "--summarize-with", "exit 3")
    assert (shown.returncode, json.loads(shown.stdout)["messages"]) == (0, MESSAGES[3:])
    assert "truncates instead, because the summarizer failed (exit code 3)" in shown.stderr


def test_terminal_codes_in_a_message_stay_text():
    assert "\\x1b[2J" in history(input=json.dumps(chat(1, "\x1b[2J"))).stdout


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf\r\n" + json.dumps(MESSAGES, indent=2).replace("\n", "\r\n").encode(),
        json.dumps(MESSAGES, indent=2).encode("utf-16"),
        json.dumps({"model": "m", "messages": MESSAGES}).encode(),
        b"\xef\xbb\xbf" + "\r\n\r\n".join(map(json.dumps, MESSAGES)).encode(),
    ],
    ids=["windows", "utf-16", "request", "lines"],
)
def test_forms_of_input(data):
    assert json.loads(history("--json", input=data).stdout)["messages"] == MESSAGES


def test_a_claude_code_transcript():
    use = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "ls"}}
    answer = {"type": "tool_result", "tool_use_id": "t", "content": "a.txt"}
    turns = [("user", "list files"), ("assistant", [use]), ("user", [answer])]
    records = [
        {"type": role, "uuid": f"u{n}", "parentUuid": f"u{n - 1}" if n else None}
        | {"message": {"id": f"m{n}", "role": role, "content": content}}
        for n, (role, content) in enumerate(turns)
    ]
    report = json.loads(history("--json", input="\n".join(map(json.dumps, records))).stdout)
    assert [message["role"] for message in report["messages"]] == ["user", "assistant", "tool"]
    assert report["warnings"] == []


@pytest.mark.parametrize(
    ("data", "error"),
    [
        (b"", "chat.json:1:1: this is not valid JSON"),
        (b'[\n{"role": "user"}\n{}]', "chat.json:3:1: this is not valid JSON"),
        (b'{"role": "user"}\n\n{"role"\n', "chat.json:3:8: this is not valid JSON"),
        (b'{"a": 1}', "contains no conversation"),
        (b'["\xe9"]', "is not UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
    ],
    ids=range(6),
)
def test_bad_input(project, data, error):
    write(project, {"chat.json": data})
    shown = history("chat.json")
    assert (shown.returncode, shown.stdout) == (1, "")
    assert error in shown.stderr


def test_a_list_is_read_whatever_the_name_of_its_file(project):
    write(project, {"chat.jsonl": "\ufeff" + json.dumps(MESSAGES, indent=1)})
    assert json.loads(history("chat.jsonl", "--json").stdout)["messages"] == MESSAGES


def test_a_transcript_in_utf16_is_refused_rather_than_half_read(project):
    text = (ROOT / "examples/transcripts/build.jsonl").read_text("utf-8")
    write(project, {"s.jsonl": text.encode("utf-16")})
    refused = history("s.jsonl")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "in UTF-8" in refused.stderr


def test_a_system_prompt_beside_the_messages_is_not_left_out_in_silence():
    shown = history(input=json.dumps({"system": "Be brief.", "messages": MESSAGES}))
    assert "`system` is not counted" in shown.stderr
