"""Which sub-agents Gemini CLI loads, and what `max_turns` does."""

import budgetlint
from budgetlint.runtimes.gemini.agent_file import SCHEMA
from tests.agents.gemini.driver import converse, loaded_agents, shell_call
from tests.agents.mock_model import Call

FOLDER = "project/.gemini/agents"
HEAD = "---\nname: a\ndescription: d\n"
LINES = [
    *(f"max_turns: {n}" for n in ("12", "0", "-1", "1.5", "12.0", '"12"', "", "0x10", "1e2", "no")),
    *(f"timeout_mins: {n}" for n in ("5", "0", "0.5")),
    *("maxTurns: 12", "steps: 12", "color: blue", "disallowedTools: [Bash]", "mcpServers: {}"),
    *("model: sonnet", "model: 5", "temperature: 0.2", "temperature: hot", "display_name: A"),
    *("kind: local", "kind: remote", "name: b", "mcp_servers: [a]", "mcp_servers: {a: {cwd: b}}"),
    *("tools: Read, Grep", "tools: read_file", "tools: []", "tools:", "tools: [5]"),
    *(
        f'tools: ["{name}"]'
        for name in (
            *SCHEMA.properties["tools"].items.schema["x-suggestions"],
            *("Read", "read", "*", "mcp_*", "mcp_a", "mcp_a_*", "mcp_a_b_c", "mcp__a__b"),
            *("mcp_a__", "mcp_a_b c", "mcp_é_b", "discovered_tool_x", "run_shell_command(ls)"),
        )
    ),
    "agent_card_url: http://agent.invalid/card",
    "agent_card_url: http://agent.invalid/card\nmax_turns: 5",
]
TEXTS = [
    *(f"{HEAD}{line}\n---\nWork.\n" for line in LINES),
    *(f"{HEAD}---", f"{HEAD}--- \n", f"{HEAD}----\n", HEAD, f"\n{HEAD}---\n", f"\ufeff{HEAD}---\n"),
    f"{HEAD}max_turns: 3\n---\n".replace("\n", "\r\n"),
    *("Prose\n", "", "---\n---\n", "---\nname: a\n---\n", "---\ndescription: d\n---\n"),
    "---\nname: Test Runner\ndescription: d\n---\n",
    "---\nname: a\ndescription: Use when: asked\n---\n",
    '---\nname: a\ndescription: ""\n---\n',
]


def has_fault(path):
    return any(found.severity != "info" for found in budgetlint.lint_paths(path))


def test_we_report_exactly_the_agents_that_are_dropped(sandbox, record):
    files = {f"{FOLDER}/{number}.md": text for number, text in enumerate(TEXTS)}
    sandbox.write(files | {f"{FOLDER}/team/a.md": f"{HEAD}---\n"})
    folder = sandbox.root / FOLDER
    (folder / "link.md").symlink_to("0.md")
    loaded, wrong = loaded_agents(sandbox, folder), []
    for number, text in enumerate(TEXTS):
        path = folder / f"{number}.md"
        record("gemini-agents", {"id": str(number), "text": text, "loads": str(path) in loaded})
        if has_fault(path) == (str(path) in loaded):
            wrong.append(text)
    assert wrong == []
    for path in (folder / "link.md", folder / "team/a.md"):
        assert str(path) not in loaded
        assert has_fault(path)
    default_minutes = SCHEMA.properties["timeout_mins"].default
    assert loaded[str(folder / "0.md")] == {"maxTurns": 12, "maxTimeMinutes": default_minutes}
    only_timeout = folder / f"{LINES.index('timeout_mins: 5')}.md"
    assert loaded[str(only_timeout)]["maxTurns"] == SCHEMA.properties["max_turns"].default


def test_max_turns_stops_an_agent_and_a_ported_one_is_never_offered(sandbox):
    head = "---\nname: {}\ndescription: d\n{}: 2\n---\nYou count sheep.\n"
    sandbox.write(
        {
            "home/.gemini/agents/a.md": head.format("own-agent", "max_turns"),
            "home/.gemini/agents/b.md": head.format("ported-agent", "maxTurns"),
        }
    )
    task = Call("invoke_agent", {"agent_name": "own-agent", "prompt": "Go"})
    model = converse(sandbox, [[task], *([shell_call(f"echo {n}")] for n in range(6))])
    assert "own-agent" in str(model.requests[0])
    assert "ported-agent" not in str(model.requests[0])
    prompts = [str(body.get("systemInstruction")) for body in model.requests]
    assert sum("You count sheep." in prompt for prompt in prompts) == 2 + 1
