"""What the linter says of a session's start with no options, in all four runtimes."""

import json

import pytest

import budgetlint
from tests.support import run, write

SETTINGS = ".claude/settings.json"
LINES = "Keep functions short.\n"


@pytest.fixture
def lint(project):
    def findings(files, *paths):
        write(project, {".git/HEAD": ""} | files)
        found = budgetlint.lint_paths(*paths or [project])
        return [(each.path, each.line, each.rule) for each in found]

    return findings


def skills(folder, number, length):
    text = "---\nname: s{}\ndescription: {}\n---\n"
    return {f"{folder}/s{n:03}/SKILL.md": text.format(n, "y" * length) for n in range(number)}


def test_an_ordinary_small_repository_is_clean(lint):
    files = {"CLAUDE.md": "@AGENTS.md and @logo.png", "AGENTS.md": LINES * 100, "logo.png": b"\0"}
    files |= {"GEMINI.md": LINES, "opencode.json": "{}", ".codex/config.toml": ""}
    assert lint(files | skills(".claude/skills", 30, 400) | skills(".agents/skills", 30, 400)) == []


@pytest.mark.parametrize(
    ("folder", "number", "more"),
    [
        (".claude/skills", 90, {}),
        (".claude/skills", 9, {SETTINGS: '{"model": "claude-haiku-4-5"}'}),
        (".claude/skills", 90, {".claude-plugin/plugin.json": '{"skills": ".claude/skills"}'}),
        ("kit/skills", 90, {"kit/.claude-plugin/plugin.json": '{"name": "kit"}'}),
        (".agents/skills", 650, {}),
        (".codex/skills", 90, {".codex/config.toml": "features.omit_skill_descriptions = false"}),
    ],
)
def test_an_overfull_listing_is_one_finding(lint, project, folder, number, more):
    first = f"{folder}/s000/SKILL.md"
    assert lint(skills(folder, number, 300) | more) == [(first, 1, "text-cut")]
    assert lint({}, project / first) == [(first, 1, "text-cut")]


@pytest.mark.parametrize(
    ("files", "rules"),
    [
        ({"CLAUDE.md": "é" * 40_000}, []),
        ({"CLAUDE.md": "é" * 40_001}, ["large-start"]),
        ({"CLAUDE.md": "Short.", "api/CLAUDE.md": "é" * 40_001}, ["large-start"]),
        ({"CLAUDE.md": "@api/CLAUDE.md", "api/CLAUDE.md": "é" * 40_001}, ["large-start"]),
        ({"CLAUDE.md": "Short.", "api/CLAUDE.md": "é" * 40_000}, []),
        ({"CLAUDE.md": "\ufeff@a.md\r\n", "a.md": "é" * 40_001}, ["large-start"]),
        ({"CLAUDE.md": f"<!-- {'é' * 40_001} -->\nShort."}, []),
        ({"CLAUDE.md": "é" * 40_001, SETTINGS: '{"model": "opus"}'}, []),
        ({"CLAUDE.md": "é" * 150_001, SETTINGS: '{"model": "opus"}'}, ["large-start"]),
        ({f".claude/rules/{n}.md": "é" * 31_000 for n in range(4)}, ["large-start"]),
        ({"AGENTS.md": LINES * 5000}, ["text-cut"]),
    ],
    ids=range(11),
)
def test_instructions_past_the_runtimes_own_limit(lint, files, rules):
    assert [rule for _, _, rule in lint(files)] == rules


def test_a_finding_can_be_in_an_import_of_no_known_kind(lint):
    files = {"CLAUDE.md": "@docs/a.txt", "docs/a.txt": "One.\n\n@schema.prisma\n" + LINES * 2000}
    found = lint(files | {"docs/schema.prisma": "model A {}"})
    assert found == [("docs/a.txt", 1, "large-start"), ("docs/a.txt", 3, "text-cut")]


@pytest.mark.parametrize(("first", "last"), [("CLAUDE.md", "a4.md"), ("GEMINI.md", "a5.md")])
def test_an_import_that_is_too_deep(lint, first, last):
    files = {first: "@a1.md"} | {f"a{n}.md": f"Text.\n@a{n + 1}.md\n" for n in range(1, 8)}
    assert lint(files) == [(last, 2, "text-cut")]


def test_skills_that_several_runtimes_drop_are_one_finding(lint):
    files = {f".agents/skills/s{n}/SKILL.md": "No frontmatter." for n in range(5)}
    files |= {"GEMINI.md": LINES, "opencode.json": "{}", ".codex/config.toml": ""}
    assert lint(files) == [(".agents/skills/s0/SKILL.md", 1, "text-cut")]


@pytest.mark.parametrize(
    "files", [{"AGENTS.md": LINES * 500}, skills(".agents/skills", 200, 50)], ids=["md", "skills"]
)
def test_the_policy_applies_with_only_shared_files(lint, files):
    policy = {"budgetlint.toml": "[policy]\nmax-startup-tokens = 1000\n"}
    assert [rule for _, _, rule in lint(files | policy)] == ["over-policy"]


def test_a_repository_with_only_skills_is_checked(project):
    write(project, skills(".agents/skills", 2, 50))
    assert "Checked 2 files" in run("budgetlint").stdout


def test_a_baseline_keeps_a_listing_that_gets_another_first_skill_or_shrinks(project):
    write(project, {".git/HEAD": ""} | skills(".claude/skills", 90, 300))
    run("budgetlint", "--write-baseline", "base.json")
    (project / ".claude/skills/s000/SKILL.md").unlink()
    assert run("budgetlint", "--strict", "--baseline", "base.json").returncode == 0
    write(project, skills(".claude/skills", 95, 300))
    assert run("budgetlint", "--strict", "--baseline", "base.json").returncode == 1


@pytest.mark.parametrize(
    ("settings", "is_costly"),
    [
        ({"disableBundledSkills": True}, True),
        ({"disableBundledSkills": True, "permissions": {"deny": ["Skill"]}}, True),
        ({"disableBundledSkills": True, "permissions": {"deny": ["Workflow"]}}, False),
        ({"skillOverrides": {"workflow-authoring": "off"}}, True),
        ({"skillOverrides": {"workflow-authoring": "name-only"}}, False),
        ({"permissions": {"deny": ["Bash(rm *)", "ToolSearch"]}}, True),
        ({"permissions": {"deny": ["Skill(deploy)"]}}, False),
        ({"env": {"CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS": "1"}}, True),
        ({"env": {"ENABLE_TOOL_SEARCH": "true"}}, False),
    ],
    ids=str,
)
def test_settings_that_look_like_savings(lint, settings, is_costly):
    expected = [(SETTINGS, 1, "costly-setting")] if is_costly else []
    assert lint({SETTINGS: json.dumps(settings)}) == expected


@pytest.mark.parametrize(
    ("frontmatter", "is_lost"),
    [
        (f"description: {'y' * 1536}", False),
        (f"description: {'y' * 1537}", True),
        (f"description: {'y' * 1537}\ndisable-model-invocation: true", False),
        ("description: Fix it\nargument-hint: [a] [b]", False),
        ('description: [a\n  b: "c', True),
    ],
    ids=range(5),
)
def test_a_command_that_loses_its_description_is_reported(lint, frontmatter, is_lost):
    path = ".claude/commands/c.md"
    assert lint({path: f"---\n{frontmatter}\n---\nGo."}) == [(path, 1, "text-cut")] * is_lost


def test_a_nested_agents_file_brings_no_new_runtime_under_the_policy(lint):
    files = {"budgetlint.toml": "[policy]\nmax-startup-tokens = 99", "kit/AGENTS.md": LINES * 99}
    assert lint(files) == [("kit/AGENTS.md", 1, "over-policy")]
    assert lint({"CLAUDE.md": "Short."}) == []


def test_a_catalogue_that_no_runtime_loads_is_pointed_out(project):
    agent = "---\nname: a\ndescription: d\nallowed-tools: Read\n---\n"
    write(project, {"CLAUDE.md": LINES, "kit/agents/a.md": agent, "kit/agents/README.md": LINES})
    write(project, skills(".cursor/skills", 3, 9))
    assert run("budgetlint").stderr == ""
    write(project, {"kit/agents/more/b.md": agent} | skills("skills", 3, 9))
    notes = run("budgetlint").stderr.splitlines()
    assert [note.split()[1] for note in notes] == ["3", "2"]
    commands = [note.split("`")[-2].split() for note in notes]
    assert "Checked 3 files" in run(*commands[0]).stdout
    assert "2 errors" in run(*commands[1]).stdout
    write(project, {"budgetlint.toml": 'exclude = ["*.md"]'})
    assert run("budgetlint").stderr == ""
