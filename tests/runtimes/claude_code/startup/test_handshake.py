import json
import re

import pytest

from budgetlint.core.budget import Selection
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.registry import handshake_of, open_budget
from tests.runtimes.claude_code.agents.support import AGENT, PLUGIN, subagent
from tests.support import run, write

SETTINGS = ".claude/settings.json"


@pytest.fixture
def start(project, home):
    write(project, {".git/HEAD": ""})

    def handshake(files, agent=None, folder="", **workspace):
        """Also gives each text by its path, with `~/` for HOME."""
        write(project, files)
        selection = Selection(project / folder, agent, "claude-code")
        found = handshake_of(open_budget(selection, Workspace(**workspace)))
        paths = (text.path.as_posix().replace(home.as_posix(), "~") for text in found.loaded)
        names = (path.removeprefix(f"{project.as_posix()}/") for path in paths)
        return found, dict(zip(names, found.loaded, strict=True))

    return handshake


def skill(description, keys=""):
    return f"---\ndescription: {description}\n{keys}---\nThe body.\n"


def test_instructions_with_their_imports_and_rules(start, home):
    write(home, {".claude/CLAUDE.md": "@~/mine.md\n", "mine.md": "Mine.\n"})
    files = {
        "CLAUDE.md": "See @app/ab.md and `@code.md`.\n```\n@code.md\n```\n<!-- @code.md -->\n",
        "app/ab.md": "@../CLAUDE.md me@code.md @missing.md\n",
        "code.md": "Never.\n",
        "AGENTS.md": "Only without CLAUDE.md.\n",
        "app/CLAUDE.local.md": "Local.\n",
        "app/deeper/CLAUDE.md": "On demand.\n",
        ".claude/rules/sub/always.md": "---\ndescription: d\n---\nAlways.\n",
        ".claude/rules/scoped.md": "---\npaths:\n  - src/**\n---\nOn demand.\n",
    }
    _, texts = start(files, folder="app")
    shared = {"CLAUDE.md": 47, "app/ab.md": 36, ".claude/rules/sub/always.md": 7}
    personal = {"~/.claude/CLAUDE.md": 10, "~/mine.md": 5, "app/CLAUDE.local.md": 6}
    assert {path: text.size for path, text in texts.items()} == shared | personal
    assert start({}, folder="app", repository_only=True)[1].keys() == shared.keys()


def test_imports_go_four_hops(start):
    found, texts = start({"CLAUDE.md": "@1.md\n"} | {f"{n}.md": f"@{n + 1}.md\n" for n in range(7)})
    assert sorted(texts) == ["1.md", "2.md", "3.md", "4.md", "CLAUDE.md"]
    assert "does not load `@5.md`" in found.warnings[0]


def test_agents_md_serves_where_there_is_no_claude_md(start):
    assert list(start({"AGENTS.md": "Rules.\n"})[1]) == ["AGENTS.md"]


@pytest.mark.parametrize(
    ("settings", "loads"),
    [
        ({"claudeMdExcludes": ["**/CLAUDE.md"]}, False),
        ({"claudeMdExcludes": ["CLAUDE.md"]}, True),
        ({"env": {"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1"}}, False),
    ],
)
def test_settings_leave_instructions_out(start, settings, loads):
    assert bool(start({"CLAUDE.md": "Rules.\n", SETTINGS: json.dumps(settings)})[1]) == loads


def test_memory_is_cut_and_can_be_off(start, project, home):
    folder = re.sub("[^A-Za-z0-9]", "-", str(project))
    write(home, {f".claude/projects/{folder}/memory/MEMORY.md": "note\n" * 300})
    [memory] = start({})[0].loaded
    assert (memory.size, memory.cut) == (999, "all after the first 200 lines")
    assert start({SETTINGS: '{"autoMemoryEnabled": false}'})[1] == {}


def test_the_listing_and_the_descriptions(start):
    files = {
        ".claude/skills/long/SKILL.md": skill("x" * 2000),
        ".claude/skills/bare/SKILL.md": skill("x" * 50),
        ".claude/skills/off/SKILL.md": skill("x" * 50),
        ".claude/skills/mine/SKILL.md": skill("x", "disable-model-invocation: true\n"),
        ".claude/commands/go.md": "Goes.\n\nMore.\n",
        AGENT: subagent(),
        ".claude/agents/skipped.md": "---\nname: b\n---\n",
        SETTINGS: '{"skillOverrides": {"bare": "name-only", "off": "off"}}',
    }
    assert [(text.path.parent.name, text.size, text.cut) for text in start(files)[0].loaded] == [
        ("long", len("- long: \n") + 1535 + len("…".encode()), "465 characters of its description"),
        ("agents", len("- a: Reviews (Tools: All tools)\n"), ""),
        ("commands", len("- go: Goes.\n"), ""),
        ("bare", len("- bare\n"), ""),
    ]


def test_a_listing_that_overflows_keeps_every_name(start):
    found, texts = start({f".claude/skills/s{n}/SKILL.md": skill("x" * 1000) for n in range(26)})
    assert (len(texts), sum(bool(text.cut) for text in found.loaded)) == (26, 3)
    assert "3 of 26 skills" in found.warnings[0]
    assert start({SETTINGS: '{"skillListingBudgetFraction": 0.02}'})[0].warnings == []


def test_only_enabled_plugins_count(start, home):
    installed = {"plugins": {"kit@market": [{"installPath": str(home / "kit")}]}}
    write(home, {".claude/plugins/installed_plugins.json": json.dumps(installed)} | PLUGIN)
    write(home, {"kit/agents/a.md": subagent(), "kit/skills/s/SKILL.md": skill("x")})
    assert start({})[1] == {}
    assert len(start({SETTINGS: '{"enabledPlugins": {"kit@market": true}}'})[1]) == 2


def test_a_sub_agent_has_its_prompt_skills_and_memory(start):
    keys = "skills: [api, mine, gone]\nmemory: project\n"
    files = {
        AGENT: subagent(keys),
        "CLAUDE.md": "Rules.\n",
        ".claude/skills/api/SKILL.md": skill("x"),
        ".claude/skills/mine/SKILL.md": skill("x", "disable-model-invocation: true\n"),
        ".claude/agent-memory/a/MEMORY.md": "note\n",
    }
    found, _ = start(files, "a")
    sizes = {"prompt": 10, "preloaded skill": 9, "skill listing": 9, "instructions": 6, "memory": 4}
    assert {text.role: text.size for text in found.loaded} == sizes
    assert ["`mine`" in found.warnings[0], "`gone`" in found.warnings[1]] == [True, True]
    assert "CLAUDE.md" not in start({AGENT: subagent("omitClaudeMd: true\n")}, "a")[1]


def test_the_command_says_that_tokens_are_estimates(project):
    write(project, {"CLAUDE.md": "x" * 400})
    shown = run("budget", "handshake", "--runtime", "claude-code").stdout
    assert "About 46 tokens at the start of Claude Code. Tokens are estimates for Claude" in shown
