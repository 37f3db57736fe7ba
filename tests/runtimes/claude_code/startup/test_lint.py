import json

import pytest

import budgetlint
from tests.runtimes.claude_code.agents.support import PLUGIN, lint, places

pytestmark = pytest.mark.usefixtures("project")

SKILL = ".claude/skills/ship/SKILL.md"
MEMORY = ".claude/agent-memory/a/MEMORY.md"


def skill(length, keys=""):
    return f"---\nname: ship\ndescription: {'x' * length}\n{keys}---\nShip it.\n"


@pytest.mark.parametrize(
    ("text", "settings", "is_cut"),
    [
        (skill(1536), {}, False),
        (skill(1537), {}, True),
        (skill(1000, f"when_to_use: {'y' * 600}\n"), {}, True),
        (skill(2000, "disable-model-invocation: Yes\n"), {}, False),
        (skill(2000), {"skillListingMaxDescChars": 2000}, False),
        (skill(300), {"skillListingMaxDescChars": 200}, True),
        (skill(2000), {"skillOverrides": {"ship": "name-only"}}, False),
    ],
    ids=range(7),
)
def test_a_description_that_the_listing_cuts(text, settings, is_cut):
    files = {SKILL: text, ".claude/settings.json": json.dumps(settings)}
    assert places(files) == [("text-cut", 3)] * is_cut


def test_only_claude_codes_skills_are_checked():
    paths = [SKILL, "kit/skills/ship/SKILL.md", ".agents/skills/ship/SKILL.md", "SKILL.md"]
    assert [found.path for found in lint(PLUGIN | dict.fromkeys(paths, skill(2000)))] == paths[:2]


@pytest.mark.parametrize(
    ("keys", "fixed"),
    [
        ("disable_model_invocation: true\n", "disable-model-invocation: true\n"),
        ("when-to-use: now\n", "when_to_use: now\n"),
        ("context: Fork\n", "context: fork\n"),
        ("allowed-tools: Read\ntools: Read\ncontext: [a]\nargument-hint: '[a] [b]'\n", None),
    ],
)
def test_near_misses_are_fixed_and_other_keys_are_not_ours(keys, fixed):
    assert len(lint({SKILL: skill(9, keys)})) == bool(fixed)
    assert budgetlint.fix_text(skill(9, keys), SKILL, unsafe_fixes=True) == skill(9, fixed or keys)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("note\n" * 200 + "\n\n", None),
        ("note\n" * 201, 201),
        ("note\r\n" * 201, 201),
        ("---\na: b\n---\n<!-- one\ntwo -->\n" + "note\n" * 200, None),
        ("<!-- one -->\n" + "note\n" * 201, 202),
        ("```\n<!-- code -->\n```\n" + "note\n" * 198, 201),
        (("é" * 500 + "\n") * 49, None),
        (("é" * 500 + "\n") * 60, 50),
    ],
    ids=range(8),
)
def test_memory_past_what_loads(text, line):
    assert places({MEMORY: text, "docs/MEMORY.md": text}) == ([("text-cut", line)] if line else [])


def test_memory_in_a_folder_that_the_settings_name(project):
    settings = json.dumps({"autoMemoryDirectory": str(project / "notes")})
    files = {".git/HEAD": "", ".claude/settings.json": settings, "notes/MEMORY.md": "note\n" * 201}
    assert places(files) == [("text-cut", 201)]


def test_instructions_are_lost_only_past_4_mib():
    files = {"CLAUDE.md": "rule\n" * 50_000, "big/CLAUDE.md": "rule\n" * 900_000}
    expected = [("CLAUDE.md", "large-start"), ("big/CLAUDE.md", "text-cut")]
    assert [(found.path, found.rule) for found in lint(files)] == expected
