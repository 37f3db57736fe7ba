import json

import pytest

from budgetlint.core.errors import BudgetError
from budgetlint.enforce.hooks import answer
from tests.runtimes.claude_code.events import event, hook
from tests.support import load_cases, write

pytestmark = pytest.mark.usefixtures("project")

EMITTED = next(c["file"] for c in load_cases("abbyfile-subagent") if c["id"] == "summary-lines")
WITH_FIELD = EMITTED.replace("Do NOT paste", "3. These fields:\n   - `verdict`\nDo NOT paste")
LONG = "note\n" * 400


def stop(reply, **fields):
    defaults = {"agent_id": "1", "agent_type": "a", "stop_hook_active": False}
    return event("SubagentStop", last_assistant_message=reply, **defaults | fields)


def blocks(reply, **fields):
    return answer(stop(reply, **fields).encode()) != ""


def test_a_breach_is_sent_back_with_what_was_wrong(project):
    write(project, {".claude/agents/a.md": WITH_FIELD})
    result = hook(stop(LONG))
    reply = json.loads(result.stdout)
    assert (result.returncode, list(reply), reply["decision"]) == (
        0,
        ["decision", "reason"],
        "block",
    )
    for part in ("missing `verdict`", "390 over the cap of 10", "whole report again"):
        assert part in reply["reason"]


def test_it_blocks_once_and_only_a_breach(project):
    write(project, {".claude/agents/a.md": WITH_FIELD})
    assert blocks("Done.")
    assert not blocks("Done.", stop_hook_active=True)
    assert not blocks("Done.\nverdict: ok")


@pytest.mark.parametrize(
    "text",
    [
        EMITTED,
        "\ufeff" + EMITTED,
        EMITTED.replace("\n", "\r\n"),
        EMITTED.replace("name: a", 'name: "a"  # quoted'),
    ],
    ids=["plain", "bom", "crlf", "quoted"],
)
def test_the_agent_is_found_by_its_name_in_any_file(home, text):
    write(home, {".claude/agents/review/other.md": text, ".claude/agents/0.md": b"---\na: [\xff"})
    assert blocks(LONG)


@pytest.mark.parametrize(
    "text",
    [
        "---\nname: a\n---\nWork.",
        EMITTED.replace("name: a", "name: b"),
        EMITTED.replace("name: a", "name: a\nx: [" + "[" * 600),
        "A guide.\n" + EMITTED,
    ],
    ids=["no-protocol", "other-name", "bad-yaml", "no-frontmatter"],
)
def test_every_other_subagent_passes(project, text):
    write(project, {".claude/agents/a.md": text})
    assert not any(blocks(LONG, agent_type=name) for name in ("a", "Explore", "", "../agents/a"))


def test_the_nearest_definition_wins(project, home):
    write(home, {".claude/agents/a.md": "---\nname: a\n---\nWork."})
    write(project, {".git/HEAD": "", ".claude/agents/a.md": EMITTED, "app/.claude/x": ""})
    assert blocks(LONG, cwd=str(project / "app"))
    write(project, {"app/.claude/agents/a.md": "---\nname: a\n---\nWork."})
    assert not blocks(LONG, cwd=str(project / "app"))


def test_an_event_without_the_reply_cannot_be_checked(project):
    write(project, {".claude/agents/a.md": WITH_FIELD})
    with pytest.raises(BudgetError, match="last_assistant_message"):
        blocks(None)
    with pytest.raises(BudgetError, match="report of `a` went unchecked"):
        answer(event("SubagentStop", agent_type="a").encode())
