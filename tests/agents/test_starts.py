"""The first request of the real Codex, OpenCode and Gemini CLI, beside `budget handshake`."""

import hashlib
import json
import re

import pytest

from budgetlint.core.budget import Selection
from budgetlint.core.workspace import Workspace
from budgetlint.enforce.server_sizes import with_servers_measured
from budgetlint.runtimes.registry import handshake_of, open_budget
from tests.agents.codex import driver as codex
from tests.agents.gemini import driver as gemini
from tests.agents.opencode import driver as opencode
from tests.agents.sandbox import MCP_STUB
from tests.runtimes.gemini.answers import SYSTEM

SKILLS = {
    "plain": "---\nname: own-plain\ndescription: Ships it\n---\n",
    "renamed": "---\nname: own-other\ndescription: 'Use when: <asked> & é'\n---\n",
    "colon": "---\r\nname: own-colon\r\ndescription: Use when: asked\r\n---\r\n",
    "lines": "---\nname: own-lines\ndescription: |\n  One.\n  Two  three.\n---\n",
    "long": f"---\nname: own-long\ndescription: {'word ' * 250}end\n---\n",
    "deep/er": "---\nname: own-deeper\ndescription: Deep\n---\n",
    ".hidden": "---\nname: own-hidden\ndescription: Hidden\n---\n",
    "own-unnamed": "---\ndescription: No name\n---\n",
    "undescribed": "---\nname: own-undescribed\n---\n",
    "marked": "\ufeff---\nname: own-marked\ndescription: Marked\n---\n",
    "own-bare": "No frontmatter.\n",
}
PLACES = ["project/.agents", "project/.claude", "home/.agents", "home/.claude"]
TOOLS = [json.dumps({"name": f"t{n}", "description": "word " * 20 * n}) for n in range(20)]


def skills_at(own, users):
    files = {f"project/{own}/skills/{name}/SKILL.md": text for name, text in SKILLS.items()}
    for number, place in enumerate([*PLACES, f"home/{users}"]):
        text = f"---\nname: own-{number}\ndescription: In {place}\n---\n"
        files[f"{place}/skills/at{number}/SKILL.md"] = text
    return files


def many_skills(number, length):
    text = "---\nname: own-{}\ndescription: {}\n---\n"
    return {
        f"project/.agents/skills/s{n}/SKILL.md": text.format(n, "y" * (1 + length * (n % 3)))
        for n in range(number)
    }


def our_start(sandbox, monkeypatch, runtime, env=None):
    sandbox.enter(monkeypatch, env=env)
    return handshake_of(open_budget(Selection(sandbox.project, runtime=runtime), Workspace()))


def texts(start, role):
    return sorted(text.text for text in start.texts if text.role == role and text.text)


def all_text(value):
    if isinstance(value, dict | list):
        return "\n".join(map(all_text, value.values() if isinstance(value, dict) else value))
    return value if isinstance(value, str) else ""


def skill_blocks(text):
    return sorted(re.findall(r"  <skill>\n    <name>own-.*?</skill>\n", text, re.S))


def request_size(request):
    return len(json.dumps(request, separators=(",", ":"), ensure_ascii=False).encode())


def server_size(start, sandbox):
    [server] = texts(with_servers_measured(start, sandbox.project), "MCP server")
    return len(server.encode())


def trust_codex(sandbox, config=""):
    trust = '[projects."@ROOT@/project"]\ntrust_level = "trusted"\n'
    sandbox.write({"home/.codex/config.toml": config + trust})


@pytest.mark.parametrize(
    ("config", "files"),
    [
        ("", skills_at(".codex", ".codex")),
        ("features.omit_skill_descriptions = false\n", skills_at(".codex", ".codex")),
        ("skills.config = [{name = 'own-1', enabled = false}]\n", many_skills(700, 5)),
        ("skills.max_context_tokens = 500\nskills.bundled.enabled = false\n", many_skills(90, 5)),
    ],
    ids=["names", "descriptions", "overfull", "small"],
)
def test_codex_lists_the_same_skills(sandbox, monkeypatch, config, files):
    sandbox.write(files)
    trust_codex(sandbox, config)
    request = all_text(codex.converse(sandbox)[0].requests[0])
    real = sorted(re.findall(r"^- own-.*\n", request, re.M))
    start = our_start(sandbox, monkeypatch, "codex")
    # The table of folders takes a little of a full listing's room, if their paths are long.
    is_full = any(text.cut for text in start.texts)
    assert len({*texts(start, "skill listing")} ^ {*real}) <= (4 if is_full else 0) < len(real)


def test_codex_shortens_descriptions_as_much_as_we_say(sandbox, monkeypatch):
    sandbox.write(many_skills(60, 400))
    trust_codex(sandbox, "features.omit_skill_descriptions = false\n")
    request = all_text(codex.converse(sandbox)[0].requests[0])
    real = "".join(re.findall(r"^- own-.*\n", request, re.M))
    start = our_start(sandbox, monkeypatch, "codex")
    assert len("".join(texts(start, "skill listing"))) == pytest.approx(len(real), rel=0.02)
    assert [each.subject for each in start.problems] == ["skill-listing"]


@pytest.mark.parametrize("model", ["gpt-5.5", "unknown"])
def test_codex_has_our_roles_instructions_and_server(sandbox, monkeypatch, model):
    role = 'name = "own-a"\ndescription = "Reviews"\ndeveloper_instructions = "Work."\n'
    config = 'developer_instructions = "Be own-brief."\n[agents.own-b]\ndescription = "Tests"\n'
    sandbox.write({"project/.codex/agents/a.toml": role, "project/.codex/config.toml": config})
    trust_codex(sandbox, f'model = "{model}"\n')
    before = codex.converse(sandbox)[0].requests[0]
    server = f"command = {json.dumps(MCP_STUB[0])}\nargs = {json.dumps(MCP_STUB[1:] + TOOLS)}\n"
    trust_codex(sandbox, f'model = "{model}"\n[mcp_servers.stub]\nrequired = true\n{server}')
    after = codex.converse(sandbox)[0].requests[0]
    start = our_start(sandbox, monkeypatch, "codex")
    assert texts(start, "instructions") == re.findall("Be own-brief.", all_text(before))
    if model == "unknown":  # the other has its sub-agents behind a search
        roles = re.findall(r"^own-\w: \{\n.*\n\}\n", all_text(before), re.M)
        assert texts(start, "agent description") == sorted(roles)
        [served] = (tool for tool in after["tools"] if tool.get("name") == "mcp__stub")
        assert server_size(start, sandbox) == pytest.approx(request_size(served), rel=0.01)
    else:
        [line] = re.findall(r"^- mcp__stub.*\n", all_text(after), re.M)
        assert server_size(start, sandbox) == len(line)


def test_opencode_has_the_same_skills_agents_and_server(sandbox, monkeypatch):
    agents = {
        "own-a": "description: Reviews\nmode: subagent",
        "deep/own-b": "name: own-b\ndescription: Tests",
        "own-c": "description: Leads\nmode: primary",
        "own-d": "mode: subagent",
        "own-e": "description: Off\ndisable: true",
    }
    settings = {
        "agent": {"own-f": {"description": "In JSON"}},
        "permission": {"skill": {"own-0": "deny"}},
    }
    sandbox.write(
        {f"project/.opencode/agents/{n}.md": f"---\n{k}\n---\nP" for n, k in agents.items()}
    )
    sandbox.write(skills_at(".opencode", ".config/opencode"))
    sandbox.write({"project/opencode.json": json.dumps(settings)})
    model = opencode.converse(sandbox, servers={"stub": MCP_STUB + TOOLS})
    settings["mcp"] = {"stub": {"type": "local", "command": MCP_STUB + TOOLS}}
    sandbox.write({"project/opencode.json": json.dumps(settings)})
    start, tools = (
        our_start(sandbox, monkeypatch, "opencode", opencode.MANAGED),
        model.requests[0]["tools"],
    )
    assert texts(start, "skill listing") == skill_blocks(model.system_prompt()) != []
    assert texts(start, "agent description") == sorted(
        re.findall(r"^- own-.*\n", all_text(tools), re.M)
    )
    served = [tool for tool in tools if tool["function"]["name"].startswith("stub_")]
    assert server_size(start, sandbox) == sum(map(request_size, served))


def test_gemini_has_the_same_skills_agents_and_server(sandbox, monkeypatch):
    agent = "---\nname: own-{}\ndescription: Reviews\n{}---\nWork.\n"
    accepted = {
        "@ROOT@/project": {"own-a": hashlib.sha256(agent.format("a", "").encode()).hexdigest()}
    }
    sandbox.write(
        skills_at(".gemini", ".gemini")
        | {
            "project/.gemini/agents/a.md": agent.format("a", ""),
            "home/.gemini/acknowledgments/agents.json": json.dumps(accepted),
            "home/.gemini/agents/b.md": agent.format("b", ""),
            "home/.gemini/agents/_c.md": agent.format("c", ""),
            "home/.gemini/agents/d.md": agent.format("d", "tools: [Read]\n"),
        }
    )
    model = gemini.converse(sandbox, servers={"stub": MCP_STUB + TOOLS})
    request = next(each for each in model.requests if each.get("tools"))
    start = our_start(sandbox, monkeypatch, "gemini", SYSTEM)
    assert (
        skill_blocks("".join(texts(start, "skill listing")))
        == skill_blocks(all_text(request))
        != []
    )
    agents = re.findall(r"^- own-.*\n", all_text(request), re.M)
    assert texts(start, "agent description") == sorted(agents)
    declared = (each for tool in request["tools"] for each in tool["functionDeclarations"])
    served = [each for each in declared if each["name"].startswith("mcp_stub_")]
    assert server_size(start, sandbox) == pytest.approx(sum(map(request_size, served)), rel=0.01)
