"""How many later requests carried each result."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from budgetlint.core.transcripts import Skipped
from budgetlint.runtimes.claude_code.transcripts import results
from budgetlint.runtimes.claude_code.transcripts.results import SessionFile
from tests.enforce.replay.replaying import later_requests, usage_in
from tests.enforce.replay.sessions import Session, use


def weights(lines):
    return later_requests(SessionFile, lines)


def test_a_response_of_several_records_is_one_request_and_carries_all_parallel_results():
    session = Session()
    session.prompt()
    first, second = session.respond(use("a", "Bash"), use("b", "Read"))
    session.last = second
    session.result("b", "B")
    session.last = first
    session.result("a", "A")
    session.respond({"type": "text", "text": "so"}, use("never answered", "Bash"))
    assert weights(session.lines()) == [("B", 1), ("A", 1)]
    assert usage_in(SessionFile, session.lines()) == (2, 2000)


def test_results_are_paired_with_calls_by_id():
    session = Session()
    session.respond(use("a", "Bash"), use("b", "Read"))
    for call_id in "bca":
        session.result(call_id, "")
    found = SessionFile().results(session.lines())
    assert [(r.tool, r.line) for r in found] == [("Read", 3), ("Bash", 5), ("(unknown)", 4)]


def test_a_result_that_is_written_before_its_call_is_paired_and_carried():
    session = Session()
    session.call("Bash", "first")
    session.call("Edit", "early")
    session.say()
    lines = session.lines()
    lines[2], lines[3] = lines[3], lines[2]
    assert [result.tool for result in SessionFile().results(lines)] == ["Bash", "Edit"]
    assert weights(lines) == [("first", 2), ("early", 1)]


def test_a_notice_of_claude_code_is_no_request():
    session = Session()
    session.call("Bash", "A")
    session.say("API Error", model="<synthetic>")
    session.say()
    assert weights(session.lines()) == [("A", 1)]


def test_a_sub_agent_in_the_same_file_has_a_context_of_its_own():
    main, helper = Session(), Session("h", agent="a1")
    main.call("Bash", "main")
    main.say()
    helper.prompt()
    helper.call("Bash", "side")
    helper.say()
    helper.say()
    lines = main.lines()
    assert weights(lines[:2] + helper.lines() + lines[2:]) == [("main", 1), ("side", 2)]


def test_a_copy_inside_a_progress_record_or_the_same_file_is_not_a_result():
    session = Session()
    session.call("Bash", "A")
    session.add("progress", data={"type": "agent_progress", "message": session.records[-1]})
    session.say()
    assert weights(session.lines() * 2) == [("A", 1)]


def test_a_corrupt_line_does_not_end_the_carrying():
    session = Session()
    session.call("Bash", "A")
    session.prompt("lost")
    session.say()
    lines = session.lines()
    lines[2] = lines[2][:30] + b"\n"
    assert weights(lines) == [("A", 1)]


def test_forgetting_old_ids_changes_no_weight(monkeypatch):
    monkeypatch.setattr(results, "_REMEMBERED_IDS", 4)
    session = Session()
    for _ in range(20):
        session.call("Bash", "A")
    assert [weight for _, weight in weights(session.lines())] == list(range(19, -1, -1))


@given(st.lists(st.sampled_from(["call", "say", "compact"]) | st.integers(0, 9), max_size=25))
def test_weights_are_those_of_a_simulated_context(steps):
    """A number rewinds to an earlier prompt."""
    session, context, checkpoints, expected = Session(), [], [], {}
    for number, step in enumerate(steps):
        if step == "compact":
            session.compact()
            context = []
        elif isinstance(step, int):
            if checkpoints:
                session.last, context = checkpoints[step % len(checkpoints)]
        else:
            checkpoints.append((session.last, context))
            session.prompt()
            for text in context:
                expected[text] += 1
            if step == "say":
                session.say()
            else:
                session.call("Bash", str(number))
                context, expected[str(number)] = [*context, str(number)], 0
    assert dict(weights(session.lines())) == expected


@pytest.mark.parametrize(("figures", "counted"), [((0, 5000), 5000), ((1, 5000, 0), 5000)])
def test_the_last_usage_of_a_response_that_is_no_placeholder_counts(figures, counted):
    session = Session()
    for tokens in figures:
        session.add("assistant", message={"id": "m", "usage": {"input_tokens": tokens}})
    assert usage_in(SessionFile, session.lines()) == (1, counted)


@pytest.mark.parametrize("form", ["preservedMessages", "preservedSegment"])
@pytest.mark.parametrize("follows_the_tail", [False, True])
def test_preserved_messages_stay_in_the_context(form, follows_the_tail):
    session = Session()
    session.call("Bash", "dropped")
    first = len(session.records)
    session.prompt("Kept.")
    tail = session.call("Bash", "kept")
    uuids = [record["uuid"] for record in session.records[first:]]
    listed = {"uuids": uuids} if form.endswith("s") else {"headUuid": uuids[0], "tailUuid": tail}
    for _ in range(2):
        anchor = f"s-{len(session.records) + 1}"
        session.compact(compactMetadata={form: {"anchorUuid": anchor} | listed})
        session.last = tail if follows_the_tail else anchor
        session.say()
    assert weights(session.lines()) == [("dropped", 1), ("kept", 2)]
    messages = SessionFile.conversation(session.lines(), Skipped())
    assert [each["content"] for each in messages] == ["Summary.", "Kept.", "", "kept", "Done."]
