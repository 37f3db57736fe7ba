"""Each of our readers as a function of bytes, with its seeds. Only BudgetError may come out."""

import io
import json
from pathlib import Path

from budgetlint.cli.handshake_report import StartReport
from budgetlint.core.budget import Selection
from budgetlint.core.config import units
from budgetlint.core.config.editing import remove_value, set_value
from budgetlint.core.contract import Contract, check_reply, read_contract
from budgetlint.core.output.output import Output
from budgetlint.core.syntax.source import Source
from budgetlint.core.transcripts import Location
from budgetlint.core.workspace import Workspace
from budgetlint.enforce.hooks import answer
from budgetlint.enforce.replay.measure import replay
from budgetlint.enforce.replay.meter import Plan
from budgetlint.enforce.replay.sources import Source as SessionSource
from budgetlint.lint.baseline_file import read_baseline, write_baseline
from budgetlint.lint.file_checker import Request
from budgetlint.lint.runner import check_source
from budgetlint.runtimes.abbyfile.files.overrides import Overrides
from budgetlint.runtimes.omnicore.history.chat_file import read_messages
from budgetlint.runtimes.omnicore.history.reduction import reduce_history
from budgetlint.runtimes.registry import (
    handshake_of,
    open_budget,
    runtimes_with,
    transcript_formats,
)
from tests.enforce.replay.rollouts import Rollout, parts
from tests.fuzz.cuts import CUTTERS
from tests.fuzz.edits import EDITORS
from tests.support import ROOT, agent, load_cases, write

LIMITS = {"bash": {"maxBytes": 40}, "read": {"maxBytes": 40}, "grep": {"maxResults": 1}}
SETTINGS = json.dumps({"toolOutputLimits": LIMITS | {"mcp__a__b": {"maxBytes": 40}}})
LOG = "error: a line\n" * 60


def prepare():
    """Files in the working folder, so that the hook has work to do."""
    case = next(case for case in load_cases("abbyfile-subagent") if "3. Every" in case["file"])
    write(".", {".claude/settings.json": SETTINGS, ".claude/agents/a.md": case["file"]})


def lint(name, kind):
    def read(data):
        request = Request(kind=kind, fixing="write")
        fixed = check_source(Source.from_bytes(Path(name).absolute(), data), request)[1]
        assert check_source(fixed, request)[1].text == fixed.text

    return read


def on_disk(name, kind, runtime, agent=None):
    """A runtime's file through the linter, and then through what the `budget` commands ask."""

    def read(data):
        write(".", {name: data})
        lint(name, kind)(data)
        budget = open_budget(Selection(Path.cwd(), agent, runtime)).raise_if_invalid()
        for setting in budget.settings().values():
            budget.show(setting)
        budget.output_caps()
        if runtime in runtimes_with("handshake"):
            StartReport(handshake_of(budget), runtime, None, lists_all=True).lines()
        for tool in map(budget.tool_name, ["Bash", "mcp__a__b"]):
            budget.output_limits(tool)
            budget.shaper(tool).shape(Output(LOG))

    return read


def options(data):
    write(".", {"budgetlint.toml": data})
    lint("a.md", "agent")(agent("context_budget: {tail_lines: 0}\n").encode())


def baselines(data):
    path = Path("baseline.json").absolute()
    path.write_bytes(data)
    entries = read_baseline(path, Workspace()).entries
    write_baseline(path, entries, keeps=lambda entry: False, is_whole=True)
    assert len(read_baseline(path, Workspace()).entries) == len(entries)


def suppressions(data):
    comment = b"# budgetlint: ignore[zero-ignored]"
    lint("a.md", "agent")(agent("context_budget:\n@\n").encode().replace(b"@", data + comment))


def config(data):
    lint("config.yaml", "overrides")(data)
    document = Overrides(Source.from_bytes(Path("config.yaml").absolute(), data)).document
    path = ("context_budget", "head_lines")
    assert remove_value(set_value(document, path, 5), path).get(*path) is None


def durations_and_sizes(data):
    text = data.decode(errors="replace")
    units.parse_size(text)
    for duration in filter(None, [units.parse_go_duration(text), units.parse_duration(text)]):
        assert units.parse_go_duration(units.format_duration(duration)) == duration


def replies(data):
    text = data.decode(errors="replace")
    verdict = check_reply(text, read_contract(text) or Contract(3, ("verdict", "proof")))
    assert bool(verdict.problems) == bool(verdict.missing or verdict.over_by)


def transcripts(data):
    Path("session.jsonl").write_bytes(data)
    for form in transcript_formats():
        if form.runtime != "opencode":  # it reads a database
            plan = Plan(
                {form.runtime: Selection(Path.cwd(), runtime="claude-code")}, simulates=True
            )
            replay([SessionSource(form, Location(Path("session.jsonl")), 0)], plan)
    reduce_history(read_messages(io.BytesIO(data), "session.jsonl"))


def hook_events(data):
    reply = answer(data)
    assert not reply or isinstance(json.loads(reply), dict)


def files_named(ending):
    files = [file for case in load_cases("lint") for file in case["files"].items()]
    return [text for name, text in files if name.endswith(ending)]


def events():
    file = {"filePath": "f", "content": LOG, "numLines": 60, "startLine": 1, "totalLines": 60}
    responses = {
        "Bash": {"stdout": LOG, "stderr": "", "interrupted": False},
        "Read": {"type": "text", "file": file},
        "Grep": {"mode": "content", "numFiles": 0, "filenames": [], "content": LOG},
        "mcp__a__b": [{"type": "text", "text": LOG}],
    }
    for tool, response in responses.items():
        event = {"hook_event_name": "PostToolUse", "tool_name": tool, "tool_response": response}
        yield json.dumps(event)
    reply = {"agent_type": "a", "last_assistant_message": "verdict: ok"}
    yield json.dumps({"hook_event_name": "SubagentStop", **reply})


def short_records():
    lines = (ROOT / "examples/transcripts/build.jsonl").read_text("utf-8").split("\n")
    return "\n".join([line for line in lines if len(line) < 1500][:6])


def rollout_records():
    rollout = Rollout()
    rollout.prompt()
    rollout.call("exec", parts("Script completed\nOutput:\n", "a é b\n" * 9), "text(1)", limit=9)
    return b"".join(rollout.lines()).decode()


CODEX = """model = "gpt-5.5" # a note
tool_output_token_limit = 20
model_context_window = 9_000
project_doc_fallback_filenames = ["a.md", 'b/c']
[agents]
max_threads = 2
[features]
project_doc_max_bytes = 9
[mcp_servers.a]
command = "a"
tools = { b.output_token_limit = 9 }
"""
OPENCODE = """{ // a note
  "tool_output": {"max_lines": {env:N}5, "maxBytes": 90}, "instructions": ["{a,b}/**/*.md"],
  "compaction": {"reserved": 9, "keep": {"tokens": 1}}, "agent": {"a": {"steps": 3}},
  "provider": {"p": {"models": {"m": {"limit": {"context": 9, "output": 1e1}}}}}, "agents": {},
}"""
GEMINI = """{ /* a note */ "tools": {"truncateToolOutputThreshold": "${N:-80}"},
  "model": {"compressionThreshold": 0.5, "maxSessionTurns": 0, "summarizeToolOutput": {}},
  "context": {"fileName": ["A.md"], "includeDirectories": ["~/a"]}}"""
CLAUDE = """{"bashOutputMaxChars": 9e3, "autoCompactWindow": "200k", "claudeMdExcludes": ["a/*"],
  "skillListingBudgetFraction": 0.1, "env": {"MAX_MCP_OUTPUT_TOKENS": "8,000"}}"""
SUBAGENT = """---
name: b
description: Use when: asked
tools: Read, Bash
skills: [s]
memory: project
context_budget:
  max_output_bytes: 600
  per_tool: {Bash: {tail_lines: 2}}
return_contract:
  fields: [{name: verdict}]
---
Work.
"""
SKILL = "---\nname: s\ndescription: >\n  Ships.\ncontext: frok\nwhen_to_use: a: b\n---\nShip.\n"
OPTIONS = """exclude = ["b/"]
severity = { zero-ignored = "error" }
per-file-ignores = { "*.md" = ["no-effect"] }
[policy]
max-output-bytes = 9
max-startup-tokens = 1
"""
ENTRY = {"path": "a.md", "rule": "over-policy", "key": "a.b", "about": ["c"], "amount": 9.5}
BASELINE = json.dumps({"budgetlint-baseline": 1, "findings": [ENTRY]})

READERS = {
    "frontmatter": (lint("a.md", "agent"), files_named(".md")),
    "suppressions": (suppressions, ["  tail_lines: 0 ", "  x: '# budgetlint: ignore[a,b]'\n  "]),
    "config": (config, files_named("config.yaml")),
    "manifest": (lint("Abbyfile", "manifest"), files_named("Abbyfile")),
    "settings": (
        on_disk(".claude/settings.json", "claude-settings", "claude-code"),
        [SETTINGS, CLAUDE],
    ),
    "subagent": (on_disk(".claude/agents/b.md", "claude-agent", "claude-code", "b"), [SUBAGENT]),
    "skill": (on_disk(".claude/skills/s/SKILL.md", "claude-skill", "claude-code"), [SKILL]),
    # The fuzzer runs in HOME, so these two are the user's files, which need no trust.
    "codex": (on_disk(".codex/config.toml", "codex-config", "codex"), [CODEX]),
    "gemini": (on_disk(".gemini/settings.json", "gemini-settings", "gemini"), [GEMINI]),
    "opencode": (on_disk("opencode.jsonc", "opencode-config", "opencode"), [OPENCODE]),
    "opencode-agent": (
        on_disk(".opencode/agents/a.md", "opencode-agent", "opencode"),
        ["---\ndescription: a: b\nsteps: 3\npermission:\n  task: deny\n---\nWork.\n"],
    ),
    "options": (options, [OPTIONS]),
    "baseline": (baselines, [BASELINE]),
    "python": (
        lint("a.py", "omnicore"),
        [(ROOT / "examples/omnicore/agent.py").read_text("utf-8")],
    ),
    "units": (durations_and_sizes, ["1h30.5m", "3 days", "1.5MiB"]),
    "replies": (replies, ["- **verdict**: ok\nproof:\n```\nx\n```\nArtifacts:\n- a/b\n"]),
    "transcripts": (transcripts, [short_records(), rollout_records()]),
    "hook": (hook_events, list(events())),
    **EDITORS,
    **CUTTERS,
}
