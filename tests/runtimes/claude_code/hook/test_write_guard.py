"""After the hook has cut a Read, a Write is refused until the hidden lines have been read."""

import json
import re
from pathlib import Path

import pytest

from budgetlint.enforce.hooks import answer
from tests.runtimes.claude_code.events import event, install_for_user, set_limits, tool_event

FILE = Path("a.txt")
LINES = [f"line {n} of the file\n" for n in range(1, 401)]


@pytest.fixture(autouse=True)
def limited(project):
    install_for_user()
    set_limits(project, {"read": {"maxBytes": 2000}})
    FILE.write_text("".join(LINES))


def read_lines(offset=1, limit=None, first_page=False, **fields):
    """The hook's answer to a Read, and the text that the model then gets."""
    lines = FILE.read_text().split("\n")
    content = "\n".join(lines[offset - 1 :][:limit])
    file = {"content": content, "startLine": offset, "totalLines": len(lines)}
    response = {"type": "text", "file": file | {"truncatedByTokenCap": first_page}}
    printed = answer(tool_event("Read", response, **fields).encode())
    reply = json.loads(printed)["hookSpecificOutput"] if printed else {}
    return reply, reply.get("updatedToolOutput", response)["file"]["content"]


def refusal(path=FILE, **fields):
    call = {"tool_name": "Write", "tool_input": {"file_path": str(path), "content": ""}}
    printed = answer(event("PreToolUse", **call | fields).encode())
    if not printed:
        return None
    reply = json.loads(printed)["hookSpecificOutput"]
    assert reply["permissionDecision"] == "deny"
    return reply["permissionDecisionReason"]


def follow_the_refusals(seen):
    """Read what each refusal asks for, until there is none. Gives all the text that was seen."""
    for _ in range(60):
        if not (reason := refusal()):
            return seen
        offset, limit = map(int, re.search(r"offset=(\d+), limit=(\d+)", reason).groups())
        seen += "\n" + read_lines(offset, limit)[1] + "\n"
    raise AssertionError(f"the refusals never end: {reason}")


def test_the_refusal_names_exactly_the_hidden_lines():
    _, text = read_lines()
    hidden = [n for n, line in enumerate(LINES, 1) if line not in text]
    assert f": {hidden[0]}-{hidden[-1]}. " in refusal()


@pytest.mark.parametrize("long_line", ["", "x" * 9000 + "\n"], ids=["short", "long"])
def test_write_is_allowed_once_every_line_has_been_seen(long_line):
    lines = [*LINES[:200], long_line, *LINES[200:]]
    FILE.write_text("".join(lines))
    seen = follow_the_refusals(read_lines()[1])
    assert all(line in seen for line in lines)
    FILE.write_text("new\n")
    assert refusal() is None


def test_a_second_cut_read_counts_only_for_what_it_shows():
    read_lines()
    _, text = read_lines(40, 330)
    assert LINES[199] not in text and refusal()


def test_an_edit_moves_lines_so_all_must_be_read_again():
    read_lines()
    FILE.write_text("".join(["new\n"] * 50 + LINES))
    assert ": 1-450. " in refusal()
    seen = follow_the_refusals("")
    assert all(line in seen for line in LINES)


def test_only_that_file_in_that_conversation_is_guarded(project):
    read_lines(agent_id="1")
    Path("link").symlink_to(FILE)
    Path("other").touch()
    assert refusal(project / "link", agent_id="1") and refusal(f"./{FILE}", agent_id="1")
    assert refusal("other", agent_id="1") is None
    assert refusal() is None and refusal(agent_id="1", session_id="other") is None
    FILE.unlink()
    assert refusal(agent_id="1") is None


def test_a_read_that_was_not_cut_guards_nothing():
    assert read_lines(1, 20)[0] == {} and refusal() is None


def test_a_cut_first_page_sends_the_model_to_the_first_hidden_line():
    reply, text = read_lines(1, 300, first_page=True)
    following = next(n for n, line in enumerate(LINES, 1) if line not in text)
    assert not any(line in text for line in LINES[following:])
    assert text.endswith(f"offset={following}.")
    assert reply["additionalContext"].endswith(f"offset={following}.")
    assert f": {following}-400. " in refusal()


def transcript_with(*ids):
    calls = [{"type": "tool_use", "name": "Read", "id": each} for each in ids]
    Path("t.jsonl").write_text(json.dumps({"message": {"content": calls}}))


@pytest.mark.parametrize("heir", [{"session_id": "fork"}, {"agent_id": "1"}])
def test_a_fork_or_a_sub_agent_inherits_the_lines_that_were_not_seen(heir):
    read_lines(tool_use_id="cut")
    transcript_with("another")
    assert refusal(**heir) is None
    transcript_with("cut")
    assert refusal(**heir) == refusal()
    for offset in range(1, len(LINES), 50):
        read_lines(offset, 50, **heir)
    assert refusal(**heir) is None and refusal()


def test_a_forks_transcript_is_waited_for(monkeypatch):
    read_lines(tool_use_id="cut")
    calls = [("Read", "cut"), ("Write", "now")]
    blocks = [{"type": "tool_use", "name": name, "id": each} for name, each in calls]
    late = json.dumps({"message": {"content": blocks}})
    monkeypatch.setattr("time.sleep", lambda _: Path("t.jsonl").write_text(late))
    assert refusal(session_id="fork", tool_use_id="now")


def test_what_its_caller_saw_does_not_count_for_a_sub_agent():
    read_lines(agent_id="1")
    for offset in range(1, len(LINES), 50):
        read_lines(offset, 50, tool_use_id="whole")
    transcript_with("whole")
    assert refusal() is None and refusal(agent_id="1")


def test_one_long_line_is_cut_once_in_each_conversation():
    FILE.write_text("x" * 9000)
    for session in ("first", "second"):
        sizes = [len(read_lines(session_id=session)[1]) for _ in range(2)]
        assert sizes[0] < 3000 and sizes[1] == 9000
