"""Whether a sub-agent loads, and which limits it has, for frontmatter as people write it."""

from random import Random

import pytest

from tests.agents.claude.model import Task
from tests.agents.mock_model import Call
from tests.agents.samples import seeds
from tests.runtimes.claude_code import answers

AGENTS_IN_A_RUN = 25
DESCRIPTIONS = [
    *["Helps"] * 12,
    *("Use when: asked", '"Use when: asked"', "`go vet` runner", "Helps # a lot", "[a] b"),
    *("|\n  Two\n  lines", ">-\n  Two: lines", "Helps\n  more", "Helps\n\tmore", "*Helps"),
    *("Helps\n  when: x", "Use when:", '"a" and b', '"a" and: b', "5", "true", "[a, b]", ""),
    *("a --- b", "{a} b", "' '", "'It''s ours'", "'It's ours'", '"a \\d b"', '"Two\n  lines"'),
    *("**Helps** a lot", "- Helps", "? Helps", "&a Helps", "!Helps", "% Helps", "@team's", "~"),
    *("Helps\nmore", "Helps\n\n  more", "Helps\\n<example>\\nuser: a", "é 中文 😀", "2024-01-05"),
    *("|\nTwo", "|\n\tTwo", "> Helps", "\n  Helps", "\n  - a", "Helps:\tall", "C:\\a: b", "null"),
]
HANDLERS = [
    "command: date",
    "hooks: [{command: date}]",
    *(f"hooks: [{{type: command, command: date, timeout: {each}}}]" for each in ("5", "'5'", "5s")),
]
KEYS = {
    "tools": [
        *("Read", "Read, Bash", "Bash Read", "[Bash]", '["Read, Bash"]', "Bash(git *), Edit"),
        *("\n  - Read", "\n\t- Bash\n\t- Edit", "\n- Read", "*", "[]", "", "[Edit, Bash"),
        *("read, Edit", "\n  read: true", "Read # only", '"*"', '["*"]', '""', "all", "Read,"),
        *("'Read', 'Bash'", '"Read, Bash"', "Read,\n  Bash", "[Read,\n  Bash]", ">\n  Read Bash"),
        *("Read;Bash", "Edit, *", "Bash(a, b), Edit", "Read(*), Edit", "[Bash(git:*), Read]"),
        *("true", "null", "[Read, 5]", "\n  - Read\n  -", "\n  - Read\n   - Bash"),
    ],
    "disallowedTools": ["Bash", "[Read, Write]", "Bash(rm *)", "", "{a: 1}", "*", "bash", "B*"],
    "allowed-tools": ["Read"],
    "max_turns": ["2"],
    "maxTurns": [
        *("2", "3", '"2"', "2 turns", "2.0", "2.5", "0", "many", "2 # enough", "-1", "true"),
        *("02", "0x2", "+2", "2e0", '"2.5"', "", "\n  2"),
    ],
    "autoCompactWindow": [
        *("100000", "100k", "100,000", "1e5", "'100000'", "100 k", "0.1m", "50000", "100K"),
        *("100_000", "100000.0", "auto", "100000 tokens", "100"),
    ],
    "omitClaudeMd": ["true", "false", '"true"', "True", "yes", "1", "true # ok", "TRUE", '"True"'],
    "memory": ["project", "user", "Project", "true"],
    "context_budget": ["\n  head_lines: 9", "\n\thead_lines: 9", "{head_lines: 9}"],
    "color": ["blue", "#00f", "a: b", "@team", "\n  a: b: c", "\n  \ta: b"],
    "model": ["inherit", "sonnet", "", "5", "[sonnet]"],
    "effort": ["high", "most", "[]"],
    "skills": ["none", "[a, b]", "5"],
    "hooks": [
        *("none", "[]", "{}", "", "\n  Stop: 1", "\n  pre: date", "\n  - matcher: Edit"),
        *(f"\n  PreToolUse:\n  - matcher: Edit\n    {each}" for each in HANDLERS),
    ],
    "mcpServers": ["none", "[none]", "{a: 1}"],
    "# --- notes": ["none"],
}
SHARES = {"tools": 0.5, "maxTurns": 0.3, "autoCompactWindow": 0.3, "# --- notes": 0.03}
OPENINGS = [*["---"] * 30, "\ufeff---", "--- ", "\n---", "---\n", "---yaml", "----"]
NAMES = [*["name: {}"] * 12, 'name: "{}"', "name: {} # ours", "name:\t{} ", "name : {}", "Name: {}"]


def random_agent(random, name):
    written = [key for key in KEYS if random.random() < SHARES.get(key, 0.12)]
    written += random.sample(written, 1) if written and random.random() < 0.1 else []
    entries = [("description", random.choice(DESCRIPTIONS))]
    entries += [(key, random.choice(KEYS[key])) for key in written]
    random.shuffle(entries)
    lines = [f"{key}: {value}".replace(": \n", ":\n") for key, value in entries]
    lines.insert(random.choice([0, 0, len(lines)]), random.choice(NAMES).format(name))
    opening = random.choice(OPENINGS)
    closing = random.choice([*["---"] * 30, "----", "  ---", "..."])
    text = "\n".join([opening, *lines, closing, "Work.\n"])
    return text.replace("\n", "\r\n") if random.random() < 0.3 else text


def observed(task, result):
    if "not found" in result:
        return "skipped"
    if not task.requests:  # Claude Code does not start one whose list names no tool that it has
        return "refused"
    return {
        "tools": [tool for tool in ("Bash", "Read") if tool in task.tools],
        "turns": len(task.requests),
        "instructions": "Our own words" in task.first_text,
        "compacts": bool(task.compacted_after),
    }


@pytest.mark.parametrize("seed", seeds(2))
def test_sub_agents_are_read_alike(claude, monkeypatch, record, seed):
    random = Random(seed)
    texts = {f"a{n}": random_agent(random, f"a{n}") for n in range(AGENTS_IN_A_RUN)}
    claude.write({f"project/.claude/agents/{name}.md": text for name, text in texts.items()})
    claude.write({"project/CLAUDE.md": "Our own words"})
    turns = [[Call("Read", {"file_path": "/none"})]] * (answers.TURNS - 1)
    tasks = {
        name: Task(name, turns if answers.takes_turns(text) else (), [10, 70_000, 10])
        for name, text in texts.items()
    }

    results = claude.converse([[task] for task in tasks.values()]).outputs

    claude.enter(monkeypatch)
    differences = []
    for (name, text), result in zip(texts.items(), results, strict=True):
        real, ours = observed(tasks[name], result), answers.sub_agent(name, text)
        if real != ours and not (real == "refused" and ours != "skipped" and not ours["tools"]):
            differences.append((text, real, ours))
        record("claude-agents", {"id": f"{seed}-{name}", "name": name, "text": text, "agent": real})
    assert not differences, "\n".join(map(repr, differences))
