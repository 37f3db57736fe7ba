"""What each finding says that Claude Code will do, with a way to see it in the real program.

`make test` checks that lint reports each claim's rule for its files, and that no rule is left out.
`make test-agents` checks that each claim holds.
"""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

from budgetlint.lint.catalogue import all_rules
from budgetlint.runtimes.claude_code.guards import OTHER_KEYS
from budgetlint.runtimes.claude_code.settings.file import SCHEMA
from tests.agents.claude.driver import bash
from tests.agents.claude.model import Task
from tests.agents.mock_model import Call
from tests.agents.sandbox import MCP_STUB

SETTINGS, AGENT, SKILL = ".claude/settings.json", ".claude/agents/a.md", ".claude/skills/s/SKILL.md"
REPLY, WINDOW = "CLAUDE_CODE_MAX_OUTPUT_TOKENS", "CLAUDE_CODE_AUTO_COMPACT_WINDOW"
PERCENT = "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"
PLUGIN = {"kit/.claude-plugin/plugin.json": '{"name": "kit"}'}
WITH_PLUGIN = ["--plugin-dir", "@ROOT@/project/kit"]
STUB = {"stub": MCP_STUB}
OWN_SERVER = json.dumps({"stub": {"command": MCP_STUB[0], "args": MCP_STUB[1:]}})
BROKEN_GUARD = {"PreToolUse": [{"matcher": "Edit", "command": "date"}]}
WITH_SEARCHES = ["--allowedTools=Glob,Grep"]


class Claim(NamedTuple):
    rule: str
    files: dict
    see: Callable
    """Runs Claude Code among the files, and returns what it did."""
    expected: object


def example(rule, see, expected):
    """A claim about the rule's own bad example."""
    return Claim(rule, dict(all_rules()[rule].bad), see, expected)


def settings(env=None, **keys):
    return {SETTINGS: json.dumps(keys | ({"env": env} if env else {}))}


def agent(keys="", start="name: a\ndescription: Helps\n"):
    return {AGENT: f"---\n{start}{keys}---\nWork.\n"}


def reads_file(claude):
    return claude.converse().first_request["max_tokens"] == 3003


def grows_by(size):
    def see(claude):
        with_settings = len(json.dumps(claude.converse().first_request))
        claude.write({f"project/{SETTINGS}": {}})
        return with_settings - len(json.dumps(claude.converse().first_request)) > size

    return see


def reply_tokens(claude):
    return claude.converse().first_request["max_tokens"]


def thinking(claude):
    return claude.converse(model="claude-haiku-4-5").first_request["thinking"].get("budget_tokens")


def window(claude):
    shown = claude.converse(prompt="/context", flags=["--output-format=stream-json", "--verbose"])
    return int(re.search(r'"raw_max_tokens":(\d+)', shown.stdout)[1])


def compacts_at(tokens, *, in_agent=False):
    def see(claude):
        script = {"turns": [[bash("true")]] * 3, "input_tokens": [10, tokens, 10]}
        task = Task("a", **script)
        session = claude.converse([[task]]) if in_agent else claude.converse(**script)
        return bool((task if in_agent else session).compacted_after)

    return see


def has_text(text, **options):
    return lambda claude: text in claude.converse(**options).first_text


def result_has(text, *calls, **options):
    def see(claude):
        return [text in output for output in claude.converse([calls], **options).outputs]

    return see


def printing(size, exit_code=0):
    return bash(f"head -c {size - 3} /dev/zero | tr '\\0' x; printf END; exit {exit_code}")


def started(claude, name="a", turns=(), **options):
    task = Task(name, turns)
    claude.converse([[task]], **options)
    return task


def starts(claude):
    return bool(started(claude).requests)


def agent_has(tool, name="a", **options):
    return lambda claude: tool in started(claude, name, **options).tools


def has_own_server(claude):
    return "mcp__stub" in json.dumps(started(claude, "kit:a", flags=WITH_PLUGIN).first_request)


def hooks_started(claude):
    flags = ["--output-format=stream-json", "--verbose", "--include-hook-events"]
    events = map(json.loads, claude.converse([[bash("true")]], flags=flags).stdout.splitlines())
    return [each["hook_event"] for each in events if each.get("subtype") == "hook_started"]


def glob_lines(claude):
    claude.write({f"project/g/{number}": "" for number in range(700)})
    session = claude.converse([[Call("Glob", {"pattern": "g/*"})]], flags=WITH_SEARCHES)
    return session.outputs[0].count("g/")


def grep_notice(claude):
    claude.write({"project/found": "a matching line\n" * 200})
    grep = Call("Grep", {"pattern": "matching", "path": "found", "output_mode": "content"})
    return result_has("{count} in all", grep, flags=WITH_SEARCHES)(claude)


def beside_another_hook(claude):
    claude.shell("printf '#!/bin/sh\\n' >log.sh; chmod +x log.sh")
    return len(claude.converse([[printing(20_000)]]).outputs[0])


def skill_result(claude):
    session = claude.converse([[Call("Skill", {"skill": "s"})]])
    return "Our own words" in json.dumps(session.requests[-1]["messages"])


def bad_values():
    """A value of the wrong type for each key that has a stated effect, and a key that shows it."""
    for name, field in SCHEMA.properties.items():
        if name not in ("env", "toolOutputLimits"):
            files = settings({REPLY: "3003"}, **{name: [[]]})
            yield Claim("invalid-type", files, reads_file, not field.effect("mistyped").drops_file)
    # Claude Code names up to ten keys for which it drops a file, so one run checks that many.
    others = sorted(OTHER_KEYS["properties"].keys() - {"hooks"})
    for names in (others[start : start + 10] for start in range(0, len(others), 10)):
        yield Claim("invalid-type", settings(**{name: [[]] for name in names}), fatal_keys, names)


def fatal_keys(claude):
    notice = claude.converse().stderr.partition("These settings did not load")[2]
    return sorted(re.findall(r"json \((\w+)[^)]*\): (?!.*ignored)", notice))


MANY_SKILLS = {
    f".claude/skills/s{n}/SKILL.md": f"---\ndescription: d\n---\nOur own words {n}\n"
    for n in range(33)
}
LONG_SKILL = {SKILL: f"---\ndescription: {'Our own words. ' * 20}\n---\n"}
CLAIMS = [
    # The rules' own examples
    example(
        "clamped-value", result_has("END", printing(128_000), printing(128_001)), [True, False]
    ),
    example("competing-hook", beside_another_hook, 20_000),
    example("duplicate-hook", hooks_started, ["PostToolUse"] * 2),
    example(
        "failure-loses-end",
        result_has("END", printing(8000, 1), printing(8001, 1)),
        [True, False],
    ),
    example("hook-not-installed", result_has("x" * 19_997, printing(20_000)), [True]),
    # Its warning is on the interactive screen. What shows here is that the whole text is sent.
    example("large-start", has_text("Keep functions short.\n" * 1999), True),
    example("moot-limit", glob_lines, 100),
    example(
        "stale-subagent",
        lambda claude: "Run the tests." in started(claude, "tester").first_text,
        False,
    ),
    example("text-cut", has_text("Use it on Mondays"), False),
    example("unknown-placeholder", grep_notice, [True]),
    # Settings that are dropped
    *bad_values(),
    Claim("invalid-type", {SETTINGS: '{"env": [], "autoCompactWindow": 200000}'}, window, 400_000),
    Claim(
        "invalid-value", settings({REPLY: "3003"}, skillListingMaxDescChars=0), reads_file, False
    ),
    Claim("invalid-value", settings({REPLY: "3003"}, autoCompactWindow=5000), reads_file, True),
    Claim("invalid-value", settings({REPLY: "3003"}, cleanupPeriodDays=0), reads_file, False),
    Claim("missing-key", settings({REPLY: "3003"}, hooks=BROKEN_GUARD), reads_file, False),
    Claim("misplaced-key", settings({REPLY: "3003"}, **BROKEN_GUARD), reads_file, False),
    Claim("invalid-type", settings({REPLY: "3003"}, hooks=[BROKEN_GUARD]), reads_file, False),
    Claim("syntax-error", {SETTINGS: f'{{"env": {{"{REPLY}": "3003"}},}}'}, reads_file, False),
    Claim("misplaced-key", settings(**{REPLY: "3003"}), reads_file, False),
    Claim("unknown-key", settings({REPLY.removesuffix("S"): "3003"}), reads_file, False),
    Claim("unknown-key", settings(autoCompactThreshold=10), compacts_at(150_000), False),
    Claim(
        "duplicate-key",
        {SETTINGS: f'{{"env": {{"{REPLY}": "2002", "{REPLY}": "3003"}}}}'},
        reads_file,
        True,
    ),
    # Values that are misread, clamped or beaten
    Claim("invalid-value", settings({REPLY: "16 k"}), reply_tokens, 16),
    Claim("invalid-value", settings({"MAX_THINKING_TOKENS": "lots"}), thinking, None),
    Claim(
        "invalid-value",
        settings({PERCENT: "0.8"}, autoCompactWindow=200_000),
        compacts_at(2000),
        True,
    ),
    Claim("clamped-value", settings({"MAX_THINKING_TOKENS": "500"}), thinking, 1024),
    Claim("clamped-value", settings({"MAX_THINKING_TOKENS": "9k", REPLY: "8k"}), thinking, 7999),
    Claim("clamped-value", settings({WINDOW: "50k"}), window, 100_000),
    Claim(
        "clamped-value",
        settings({"CLAUDE_CODE_DISABLE_1M_CONTEXT": "1"}, autoCompactWindow=300_000),
        window,
        200_000,
    ),
    Claim("no-effect", settings({WINDOW: "200k"}, autoCompactWindow=300_000), window, 200_000),
    Claim(
        "no-effect",
        settings({"BASH_MAX_OUTPUT_LENGTH": "100"}, bashOutputMaxChars=40_000),
        result_has("END", printing(35_000)),
        [True],
    ),
    Claim(
        "no-effect",
        settings({"MAX_THINKING_TOKENS": "2000"}, alwaysThinkingEnabled=False),
        thinking,
        2000,
    ),
    Claim(
        "no-effect",
        settings({"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "0"}, autoMemoryEnabled=False),
        has_text("/memory/"),
        True,
    ),
    Claim(
        "no-effect",
        settings({"SLASH_COMMAND_TOOL_CHAR_BUDGET": "100"}, skillListingBudgetFraction=1)
        | LONG_SKILL,
        has_text("Our own words"),
        False,
    ),
    Claim(
        "no-effect",
        settings({"ENABLE_TOOL_SEARCH": "true", "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS": "1"}),
        lambda claude: "mcp__stub__emit" in claude.converse(servers=STUB).tools,
        True,
    ),
    Claim(
        "no-effect",
        settings({"DISABLE_COMPACT": "1"}, autoCompactEnabled=True, autoCompactWindow=100_000),
        compacts_at(70_000),
        False,
    ),
    Claim(
        "no-effect",
        settings({"DISABLE_AUTO_COMPACT": "0", WINDOW: "100k"}, autoCompactEnabled=False),
        compacts_at(70_000),
        False,
    ),
    Claim(
        "no-effect",
        settings(claudeMdExcludes=["CLAUDE.md"]) | {"CLAUDE.md": "Our own words"},
        has_text("Our own words"),
        True,
    ),
    Claim(
        "no-effect",
        settings({"CLAUDE_CODE_MAX_TURNS": "1"}),
        lambda claude: len(claude.converse([[bash("true")]] * 2).requests),
        3,
    ),
    # Sub-agents and skills
    Claim("missing-key", agent(start="name: a\n"), starts, False),
    Claim("missing-key", agent(start="description: Helps\n"), starts, False),
    Claim("missing-key", agent(f"hooks: {json.dumps(BROKEN_GUARD)}\n"), starts, False),
    Claim("invalid-type", agent("hooks: []\n"), starts, False),
    Claim("unknown-key", agent(start="Name: a\ndescription: Helps\n"), starts, False),
    Claim("invalid-type", agent(start="name: a\ndescription: 5\n"), starts, False),
    Claim("invalid-value", agent(start="name: a:b\ndescription: Ours\n"), has_text("a:b"), False),
    Claim("syntax-error", {AGENT: "\n" + agent()[AGENT]}, starts, False),
    Claim("syntax-error", agent("hint: a: b\nnote: |\n  c\n"), starts, False),
    Claim("syntax-error", agent("# --- tools\ntools: Read\n"), agent_has("Bash"), True),
    Claim("syntax-error", agent("tools: [Read, Bash\n"), agent_has("Read"), False),
    Claim(
        "syntax-error",
        PLUGIN | {"kit/agents/a.md": agent("tools: Read\n<example>\n")[AGENT]},
        agent_has("Bash", "kit:a", flags=WITH_PLUGIN),
        True,
    ),
    Claim("unknown-key", agent("allowed-tools: Read\n"), agent_has("Bash"), True),
    Claim(
        "no-effect",
        agent("tools: Read, mcp__*\n"),
        agent_has("mcp__stub__emit", servers=STUB),
        False,
    ),
    Claim(
        "no-effect",
        PLUGIN | {"kit/agents/a.md": agent(f"mcpServers: [{OWN_SERVER}]\n")[AGENT]},
        has_own_server,
        False,
    ),
    Claim(
        "no-effect",
        agent(f"skills: {', '.join(f's{n}' for n in range(33))}\n") | MANY_SKILLS,
        lambda claude: started(claude).first_text.count("Our own words"),
        32,
    ),
    Claim(
        "no-effect",
        agent("tools: Bash\nmemory: project\n") | settings(autoMemoryEnabled=False),
        agent_has("Write"),
        False,
    ),
    Claim(
        "no-effect",
        agent("autoCompactWindow: 300k\n") | settings({WINDOW: "100k"}),
        compacts_at(70_000, in_agent=True),
        True,
    ),
    Claim(
        "no-effect",
        agent("autoCompactWindow: 300k\n") | settings(autoCompactWindow=100_000),
        compacts_at(70_000, in_agent=True),
        True,
    ),
    Claim(
        "invalid-value",
        {SKILL: "---\ndescription: d\ncontext: Fork\n---\nOur own words\n"},
        skill_result,
        True,
    ),
    example("costly-setting", grows_by(10_000), True),
    Claim("costly-setting", settings(permissions={"deny": ["Skill"]}), grows_by(8_000), True),
    Claim("costly-setting", settings({"ENABLE_TOOL_SEARCH": "false"}), grows_by(28_000), True),
    example(
        "large-start", lambda claude: claude.converse().first_text.count("Keep functions"), 2000
    ),
    Claim(
        "text-cut",
        {"CLAUDE.md": "@notes.mdx", "notes.mdx": "Our own words"},
        lambda claude: "Our own words" in claude.converse().first_text,
        False,
    ),
]
IDS = [f"{claim.rule}-{number}" for number, claim in enumerate(CLAIMS)]
