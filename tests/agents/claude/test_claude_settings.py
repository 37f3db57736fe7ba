"""Which value wins, among layers of settings with good and bad values, from each start folder."""

import json
import re
from random import Random

import pytest

from budgetlint.runtimes.claude_code.guards import OTHER_KEYS
from tests.agents.claude.driver import bash
from tests.agents.mock_model import Call
from tests.agents.samples import seeds
from tests.agents.sandbox import MCP_STUB
from tests.runtimes.claude_code import answers

FILES = [
    "home/.claude/settings.json",
    "project/.claude/settings.json",
    "project/.claude/settings.local.json",
    "project/sub/.claude/settings.json",
    "project/sub/.claude/settings.local.json",
    "home/.claude/settings.local.json",
    "home/other/settings.json",
    "plain/.claude/settings.json",
    "plain/.claude/settings.local.json",
    "etc/claude-code/managed-settings.json",
    "etc/claude-code/managed-settings.d/10-team.json",
]
START_FOLDERS = [
    *("project", "project", "project/sub", "project/sub", "project/sub/deep", "project/.claude"),
    *("home", "home/work", "plain", "plain/sub"),
]
SWITCHES = ["1", "0", "true", "False", "yes", "no", " ON ", "off", "2", "", True, False, 1]
JUNK = ["", "abc", "0", "-5", None, {}, 0, True]
HANDLERS = [
    *({"type": "command", "command": "true"} | each for each in ({}, {"timeout": 5}, {"a": 1})),
    *({"type": "command", "command": "true", "timeout": each} for each in ("5", 0, 0.5)),
    *({"type": each} for each in ("command", "prompt", "agent", "http", "shell")),
    *({"command": "true"}, {"type": "command", "command": ["true"]}, "true"),
]
MATCHERS = [
    *([{"matcher": "NoTool", "hooks": [each]}] for each in HANDLERS),
    *([{"matcher": each, "hooks": []}] for each in ("", None, ["Bash"], {"tool": "Bash"})),
    *([], None, "true", {"NoTool": "true"}, ["true"], [{"matcher": "NoTool", "command": "true"}]),
]
VOIDING = {
    "autoCompactEnabled": [False, "false", 0, None],
    "idleCompaction": [True, "no"],
    "alwaysThinkingEnabled": [True, 1],
    "autoMemoryDirectory": [5],
    "skillListingBudgetFraction": [0.02, 1, 0, 2, "0.02"],
    "skillListingMaxDescChars": [100, 100.0, 0, 1.5, "500"],
    "skillOverrides": [{"a": "off"}, {"a": "hidden"}, {"a": False}, []],
    "claudeMdExcludes": [["**/x.md"], "**/x.md", [1]],
    "modelSettings": [1, {"other": {"autoCompactWindow": "200k"}}],
    "toolOutputLimits": [5, {"bash": {"maxBytes": "lots"}}],
    "permissions": [
        *("all", {"allow": "Read"}, {"deny": [1]}, {"ask": {}}, {"allow": ["bash(ls"]}),
        *({"defaultMode": each} for each in (1, "ask", "acceptEdits", "manual", "Plan")),
        *({"additionalDirectories": "docs"}, {"disableAutoMode": True}),
    ],
    "cleanupPeriodDays": [30, "30", 0, 1.5, 30.0],
    "statusLine": ["date", None, {"command": "date"}, {"type": "command", "command": "date"}],
    "model": [5, None, "sonnet"],
    "enabledPlugins": [[], {}, None, {"a@b": "true"}, {"a@b": False}],
    "attribution": [False, "", {"commit": False}, {"commit": "", "pr": ""}],
    "sandbox": [False, {"enabled": "false"}, {"enabled": False}, {"autoAllowBashIfSandboxed": 1}],
    "effortLevel": ["high", "most", 3],
    "theme": ["dark", "mine", False],
    "noSuchKey": [1, {"a": None}],
    "includeGitInstructions": [False, "false"],
    "disableWorkflows": [True, 1],
    "hooks": [[], {"Stop": 1}, None, "none", MATCHERS[0], [{"event": "Stop", "command": "true"}]],
    "PreToolUse": [[], MATCHERS[0]],
    "PostToolUse": [MATCHERS[0]],
    "env": ["A=1", [], None],
}


def spelt(random, number):
    """The number in one of the ways in which people write it, of which some are misread."""
    thousands = f"{number / 1000:g}"
    forms = [str(number), number, f"{number:,}", f"{number:_}", f"{thousands}e3", f" {number} "]
    forms += [f"{thousands}{unit}" for unit in ("k", "K", " k", "kb")]
    forms += [f"{number} tokens", f"{number}.5", f"{number / 1e6:g}m", f"+{number}"]
    forms += [f"0{number}", hex(number), *(f"{number:,}".replace(",", mark) for mark in ". '")]
    return random.choice(JUNK if random.random() < 0.15 else forms)


def random_variables(random, share):
    variables = {
        "CLAUDE_CODE_MAX_OUTPUT_TOKENS": spelt(random, 100 * random.randint(20, 400)),
        "BASH_MAX_OUTPUT_LENGTH": spelt(random, 500 * random.randint(2, 360)),
        "CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS": spelt(random, 100 * random.randint(10, 400)),
        "CLAUDE_CODE_AUTO_COMPACT_WINDOW": spelt(random, 10_000 * random.randint(5, 120)),
        "CLAUDE_CODE_MAX_TURNS": random.choice(["2", "3", 2, " 3 ", "2e0", "", "3", "2x", "0"]),
        "CLAUDE_CODE_DISABLE_CLAUDE_MDS": random.choice(SWITCHES),
        "CLAUDE_CODE_DISABLE_AUTO_MEMORY": random.choice(SWITCHES),
        "ENABLE_TOOL_SEARCH": random.choice([*SWITCHES, "auto:0", "auto:50", "auto:101"]),
    }
    return {name: value for name, value in variables.items() if random.random() < share}


def random_file(random):
    size, window = random.randint(1000, 140_000), 10_000 * random.randint(5, 120)
    keys = {
        "bashOutputMaxChars": random.choice([size, size, float(size), str(size), 0, None, 1.5]),
        "autoCompactWindow": random.choice([window, window, window, "200k", None]),
        "autoMemoryEnabled": random.choice([True, False, False, False, "false"]),
        "promptCacheTtl": random.choice(["1h", "5m", "2h", 60]),
    }
    settings = {name: value for name, value in keys.items() if random.random() < 0.3}
    settings["env"] = random_variables(random, 0.3)
    if random.random() < 0.4:
        name = random.choice(list(VOIDING))
        settings[name] = random.choice(VOIDING[name])
    if random.random() < 0.15:
        event = random.choice(["PreToolUse", "PreToolUse", "PermissionRequest", "PostToolUse"])
        settings["hooks"] = {event: random.choice(MATCHERS)}
    if random.random() < 0.1:
        settings[random.choice(list(OTHER_KEYS["properties"]))] = random.choice(
            [False, None, [], 0.5]
        )
    text = json.dumps(settings)
    odd = [f"\ufeff{text}", f"{text[:-1]},}}", f"// Ours\n{text}", "", "[]", "null"]
    return random.choice([*[text] * 60, *odd, f'{{"env": {{}}, {text[1:]}', f"{text}\r\n"])


def observed(claude, cwd, env):
    output = claude.command_printing(b"x" * 200_000, 1)
    long_file = claude.stored("xyz\n" * answers.FILE_TOKENS)
    turns = [[bash(output), Call("Read", {"file_path": long_file})]]
    turns += [[bash("true")]] * (answers.TURNS - 2)
    session = claude.converse(turns, cwd=cwd, env=env, servers={"stub": MCP_STUB}, check=False)
    if not session.requests:
        return "does not start"
    failure, everything = session.outputs[0], json.dumps(session.requests[1]["messages"])
    hidden = re.search(r"\n\n... \[(\d+) characters truncated\] ...\n\n", failure)
    page = re.search(r"(?:tokens, cap |maximum allowed tokens \()(\d+)", everything)
    flags = ["--output-format", "stream-json", "--verbose"]
    context = claude.converse(cwd=cwd, env=env, prompt="/context", flags=flags).stdout
    return {
        "reply": session.first_request["max_tokens"],
        "read_back": failure.count("x") - 1 + (int(hidden[1]) if hidden else 0),  # one is in `Exit`
        "read_tokens": int(page[1]) if page else answers.FILE_TOKENS,
        "turns": len(session.requests),
        "instructions": "Our own words" in session.first_text,
        "memory": "/memory/" in session.first_text,
        "defers_tools": answers.MCP not in session.tools,
        "long_cache": '"ttl": "1h"' in json.dumps(session.first_request),
        "window": int(re.search(r'"raw_max_tokens":(\d+)', context)[1]),
    }


@pytest.mark.parametrize("seed", seeds(16))
def test_the_same_values_win(claude, monkeypatch, record, seed):
    random = Random(seed)
    shares = {name: 0.2 if name.startswith("etc") else 0.55 for name in FILES}
    files = {name: random_file(random) for name in FILES if random.random() < shares[name]}
    env = {name: str(value) for name, value in random_variables(random, 0.2).items()}
    if random.random() < 0.15:
        env["CLAUDE_CONFIG_DIR"] = "@ROOT@/home/other"
    cwd = random.choice(START_FOLDERS)
    if random.random() < 0.2:  # a repository of its own
        files["project/sub/.git/HEAD"] = "ref: refs/heads/main\n"
    claude.write(files | {"CLAUDE.md": "Our own words"})

    case = {"files": files, "env": env, "cwd": cwd, "session": observed(claude, cwd, env)}

    claude.enter(monkeypatch, cwd, env | {"BUDGETLINT_SYSTEM_ROOT": "@ROOT@"})
    assert answers.session() == case["session"], json.dumps(case)
    record("claude-settings", {"id": str(seed), **case})


def test_a_file_in_utf16_is_read(claude, monkeypatch):
    text = json.dumps({"env": {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": "3003"}})
    claude.write({FILES[1]: text.encode("utf-16")})
    claude.enter(monkeypatch)
    assert claude.converse().first_request["max_tokens"] == answers.session()["reply"] == 3003
