import pytest
from hypothesis import given
from hypothesis import strategies as st

from budgetlint.core.contract import Contract, check_reply, read_contract
from tests.support import each_case, load_cases

CONTRACT = Contract(25, ("verdict", "proof"))


def sorted_out(reply, contract=CONTRACT):
    verdict = check_reply(reply, contract)
    return verdict.values, verdict.summary_lines


def test_an_oversized_reply_is_over_the_cap_and_its_field_is_not_counted():
    verdict = check_reply("note\n" * 400 + "verdict: ok\n", Contract(25, ("verdict",)))
    assert (verdict.values, verdict.over_by, verdict.size) == ({"verdict": "ok"}, 375, 2012)
    assert verdict.problems == ["the summary has 400 lines, 375 over the cap of 25"]


def test_a_summary_at_the_cap_passes_and_blank_lines_are_free():
    assert check_reply("note\n \n" * 25, Contract(25)).problems == []
    assert check_reply("note\n \n" * 26, Contract(25)).over_by == 1


@pytest.mark.parametrize(
    "line",
    [
        "verdict: none",
        "verdict:none",
        "Verdict: none",
        "  verdict: none  ",
        "- verdict: none",
        "* **verdict**: none",
        "3. **verdict:** none",
        "• verdict : none",
        "**verdict: none**",
        "__verdict__: none",
        "__verdict:__ none",
        "*verdict*: none",
        "`verdict`: none",
        "`verdict: none`",
        "- **`verdict`**: none",
        "**`verdict:`** none",
        "### Verdict: none",
        "\ufeffverdict: none\r",
        "```yaml\nverdict: none\n```",
    ],
)
def test_forms_of_a_field(line):
    assert sorted_out(line + "\n") == ({"verdict": "none"}, 0)


@pytest.mark.parametrize(
    "reply",
    [
        "The verdict: ok",
        "verdicts: ok",
        "final_verdict: ok",
        "verdict ok",
        "verdict:",
        "**verdict:**\n\nSomething else.",
        "> verdict: ok",
        "```\n$ cat old-report\nverdict: ok\n```",
        "proof: the log\n  verdict: ok",
        "proof:\n```\nverdict: ok\n```",
    ],
)
def test_what_is_not_a_field(reply):
    assert "verdict" in check_reply(reply, CONTRACT).missing


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("proof: ran\n  12 passed\n\n\t0 failed", "ran\n12 passed\n0 failed"),
        ("- proof:\n  - a\n  - b", "- a\n- b"),
        ("proof:\n- a\n- b", "- a\n- b"),
        ("proof:\n\n```sh\n$ make\n\nok\n```", "```sh\n$ make\n\nok\n```"),
        ("proof: ```\nok\n```", "```\nok\n```"),
        ("proof: ```make```", "```make```"),
        ("proof:\n````\n```\nok\n```\n````", "````\n```\nok\n```\n````"),
        ("proof:\n~~~\n```\n~~~", "~~~\n```\n~~~"),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_continued_value_is_not_part_of_the_summary(reply, value, ending):
    text = f"{reply}\n- verdict: ok\nDone.\n".replace("\n", ending)
    assert sorted_out(text) == ({"proof": value, "verdict": "ok"}, 1)


@pytest.mark.parametrize(
    "heading",
    [
        "Artifacts:",
        "## Artifacts",
        "**Artifacts:**",
        "2. Concrete artifacts",
        "artifact: a",
        "**Key artifacts (3):**",
        "### Artifacts created",
        "**Artifacts** (new):",
    ],
)
def test_an_artifacts_list_is_not_part_of_the_summary(heading):
    reply = f"Done.\n{heading}\n\n- a.py\n  (new)\nsrc/b.py\n- verdict: ok\nMore.\n- note\n"
    assert sorted_out(reply) == ({"verdict": "ok"}, 3)


@pytest.mark.parametrize(
    ("reply", "lines"),
    [
        ("verdict: ok\n" * 3, 2),
        ("verdict: ok\n- a\n- b", 2),
        ("Artifacts were built.\n- a", 2),
        ("Artifacts:\n```\nlog\n```", 3),
        ("```\nnever closed\n\nlog", 3),
        ("one\u2028line\x0conly", 1),
    ],
)
def test_what_counts_as_summary(reply, lines):
    assert sorted_out(reply)[1] == lines


def test_fields_that_differ_only_in_case_stay_apart():
    assert sorted_out("ID: 1\nid: 2", Contract(1, ("id", "ID"))) == ({"ID": "1", "id": "2"}, 0)


@given(st.lists(st.sampled_from(["verdict", "proof", "Artifacts", "```", *":\n\n -*`_x"])))
def test_any_reply_gets_a_verdict_within_its_own_lines(pieces):
    reply = "".join(pieces)
    verdict = check_reply(reply, CONTRACT)
    assert verdict.summary_lines + len(verdict.values) <= len(reply.split("\n"))
    assert all(verdict.values.values())


@each_case("abbyfile-subagent")
def test_the_contract_of_an_emitted_file(case):
    expected = Contract(
        10 if case["id"] == "summary-lines" else 25,
        ("verdict", "proof") if case["id"].startswith("contract") else (),
    )
    assert read_contract(case["file"]) == expected
    assert read_contract(case["file"].replace("\n", " \r\n")) == expected
    assert read_contract(case["agent"]) is None


def test_a_protocol_quoted_in_the_prompt_is_not_the_contract():
    files = {case["id"]: case["file"] for case in load_cases("abbyfile-subagent")}
    assert read_contract(files["contract"] + files["summary-lines"]) == Contract(10)
