"""What the real Claude Code puts into its first request, beside `budget handshake`."""

import json
import re

import pytest

from tests.agents.claude.model import Task
from tests.agents.samples import seeds
from tests.agents.sandbox import MCP_STUB
from tests.runtimes.claude_code.startup.random_starts import (
    lay_out,
    our_start,
    own_skills,
    random_start,
    summary,
    texts_of,
)

SETTINGS = "project/.claude/settings.json"


def real_texts(conversation, claude):
    """Return the user's own texts in the first request, in the form of `texts_of`."""
    request = claude.portable(conversation.first_text)
    files = {}
    for block in re.findall(r"<system-reminder>\n(.*?)\n</system-reminder>", request, re.S):
        parts = re.split(r"\n\nContents of (?:@ROOT@)?/(.+?) \(.+\):\n\n", block)
        paths = ((claude.root / name).resolve().relative_to(claude.root) for name in parts[1::2])
        files.update(zip(map(str, paths), parts[2::2], strict=True))
    for name, text in files.items():
        if name.endswith("MEMORY.md"):
            quoted = "\n".join(re.findall("^> (.*)", text, re.M))
            files[name] = quoted.partition("\n\nWARNING: MEMORY.md is")[0].rstrip()
    listing = request.partition("for use with the Skill tool:\n\n")[2]
    listing = re.split("\n\n|</system-reminder>", listing)[0]
    return {
        "files": files,
        "skills": own_skills(re.findall("^- .*", listing, re.M)),
        "agents": sorted(re.findall(r"^- -?(?:own|kit:).*? \(Tools: .*?\)$", request, re.M | re.S)),
    }


def request_size(session):
    tools = session.first_request["tools"]
    compact = (json.dumps(tool, separators=(",", ":"), ensure_ascii=False) for tool in tools)
    return len("".join([session.first_text, *compact]).encode())


@pytest.mark.parametrize("seed", seeds(30))
def test_a_random_project_starts_with_the_same_texts(claude, monkeypatch, record, seed):
    case = random_start(seed)
    lay_out(case, claude)
    real = real_texts(claude.converse(cwd=case["cwd"], model=case["model"]), claude)
    record("claude-start", {"id": f"seed-{seed}", "seed": seed, "loads": summary(real)})
    assert texts_of(our_start(claude, monkeypatch, case["cwd"]), claude) == real


@pytest.mark.parametrize(
    "keys", ["", "tools: Read\n", "omitClaudeMd: true\n", "model: claude-haiku-4-5\n"]
)
def test_a_sub_agent_starts_with_the_same_texts(claude, monkeypatch, keys):
    skill = f"---\ndescription: {'word ' * 150}end\n---\n"
    claude.write({f"project/.claude/skills/s{number}/SKILL.md": skill for number in range(5)})
    claude.write(
        {
            "project/.claude/agents/a.md": f"---\nname: a\ndescription: Helps\n{keys}---\nWork.\n",
            "project/CLAUDE.md": "Rules.",
            "home/.claude/settings.json": {"autoMemoryDirectory": "~/memory"},
            "home/memory/MEMORY.md": "A note.",
        }
    )
    claude.converse([[task := Task("a", [])]])
    assert texts_of(our_start(claude, monkeypatch, agent="a"), claude) == real_texts(task, claude)


def test_a_plugin_costs_what_the_catalogue_says(claude, monkeypatch):
    claude.write(
        {
            "project/.claude-plugin/plugin.json": {"name": "kit"},
            "project/skills/a/SKILL.md": "---\nname: b\ndescription: Does a\n---\n",
            "project/skills/bare/SKILL.md": "No description.",
            "project/commands/c/d.md": "---\ndescription: Does d\n---\n",
            "project/agents/e.md": "---\nname: f\ndescription: Does f\ntools: Read\n---\n",
            "project/agents/g.md": "No frontmatter.",
        }
    )
    real = real_texts(claude.converse(flags=["--plugin-dir", "@ROOT@/project"]), claude)
    assert texts_of(our_start(claude, monkeypatch).plugins()["kit"], claude) == real


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "opus"},
        {"model": "fable", "disableWorkflows": True, "disableBundledSkills": True},
        {"model": "claude-opus-4-7", "autoMemoryEnabled": False},
        {"model": "sonnet[1m]", "outputStyle": "Learning", "attribution": False},
        {"model": "opusplan", "enableWorkflows": False},
        {"model": "sonnet", "env": {"ANTHROPIC_DEFAULT_SONNET_MODEL": "claude-sonnet-4-5"}},
        {"disableBundledSkills": True},
        {"permissions": {"deny": ["Skill", "Bash", "Agent(Explore)"]}},
        {"skillOverrides": {"workflow-authoring": "off"}, "skillListingMaxDescChars": 100},
        {"permissions": {"deny": ["ToolSearch"]}},
        {"env": {"ENABLE_TOOL_SEARCH": "auto", "CLAUDE_CODE_DISABLE_CRON": "1"}},
        {"model": "claude-haiku-4-5", "env": {"CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS": "1"}},
    ],
    ids=json.dumps,
)
def test_the_built_in_part_is_within_3_percent(claude, monkeypatch, record, settings):
    claude.write({SETTINGS: settings})
    real = request_size(claude.converse(model=settings.get("model", "sonnet")))
    record("claude-built-in", {"id": json.dumps(settings), "settings": settings, "bytes": real})
    assert our_start(claude, monkeypatch).built_in.size == pytest.approx(real, rel=0.03)


@pytest.mark.parametrize(
    "settings",
    [{"model": "sonnet"}, {"model": "claude-haiku-4-5", "env": {"ENABLE_TOOL_SEARCH": "false"}}],
    ids=json.dumps,
)
def test_each_setting_saves_what_we_say(claude, monkeypatch, settings):
    claude.write({SETTINGS: settings})
    before = request_size(claude.converse(model=settings["model"]))
    savings = our_start(claude, monkeypatch).built_in.savings
    assert len(savings) >= 9
    for saving in savings:
        claude.write({"project/.claude/settings.local.json": saving.settings})
        saved = before - request_size(claude.converse(model=settings["model"]))
        assert saving.size == pytest.approx(saved, rel=0.08), saving.settings


@pytest.mark.parametrize("always", [False, True])
def test_a_started_server_has_the_size_that_it_adds(claude, always):
    tools = [json.dumps({"name": f"t.{n}", "description": "word " * 30 * n}) for n in range(40)]
    server = {"command": MCP_STUB[0], "args": MCP_STUB[1:] + tools, "alwaysLoad": always}
    before = request_size(claude.converse())
    claude.write({"home/.claude.json": {"mcpServers": {"stub": server}}})
    added = request_size(claude.converse()) - before
    shown = claude.shell("budget handshake --runtime claude-code --start-servers --json")
    [row] = json.loads(shown)["loaded"]
    assert (row["name"], row["bytes"]) == ("stub", pytest.approx(added, rel=0.02))
