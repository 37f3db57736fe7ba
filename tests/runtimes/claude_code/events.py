"""Hook events and tool responses, as the Agent SDK's types describe them."""

import json
import os
import re
from pathlib import Path

from budgetlint.enforce.hooks import answer
from tests.support import run, write

REQUESTED = {
    "bash": {
        "maxBytes": 10240,
        "truncationMessage": "... (output truncated, {bytes} total bytes, {lines} total lines)",
    },
    "read": {
        "maxBytes": 51200,
        "preserveStart": True,
        "preserveEnd": True,
        "contextLines": 10,
        "truncationMessage": "... (file continues, {lines} more lines, {bytes} more bytes)",
    },
    "grep": {
        "maxResults": 100,
        "truncationMessage": "... ({total} total matches, showing first {shown})",
    },
    "glob": {
        "maxResults": 200,
        "truncationMessage": "... ({total} total files, showing first {shown})",
    },
}
LOG = "".join(f"step {n:04} went as planned\n" for n in range(1000))


def set_limits(folder, limits, name="settings.json", **others):
    write(folder, {f".claude/{name}": json.dumps({"toolOutputLimits": limits, **others}, indent=2)})


def install_for_user():
    """The whole hook, for a test that is not about installing it."""
    handlers = [{"hooks": [{"type": "command", "command": "budget hook"}]}]
    hooks = dict.fromkeys(["PostToolUse", "PreToolUse", "SubagentStop", "SessionStart"], handlers)
    write(Path.home(), {".claude/settings.json": json.dumps({"hooks": hooks})})


def event(name, **fields):
    common = {"session_id": "s", "transcript_path": "t.jsonl", "cwd": os.getcwd()}
    return json.dumps(common | {"hook_event_name": name} | fields)


def tool_event(tool, response, **fields):
    arguments = {"file_path": "a.txt"} if tool == "Read" else {}
    call = {"tool_name": tool, "tool_input": arguments, "tool_response": response}
    return event("PostToolUse", **call | fields)


def bash(stdout, **fields):
    return {"stdout": stdout, "stderr": "", "interrupted": False, "isImage": False} | fields


def read(content, start=1):
    lines = content.count("\n") + 1
    file = {"filePath": "/a", "content": content, "numLines": lines, "startLine": start}
    return {"type": "text", "file": file | {"totalLines": start + lines - 1}}


def glob(paths, **fields):
    return {
        "durationMs": 3,
        "numFiles": len(paths),
        "filenames": paths,
        "truncated": False,
    } | fields


def grep(lines, **fields):
    found = {"mode": "content", "numFiles": 0, "filenames": [], "numLines": len(lines)}
    return found | {"content": "\n".join(lines)} | fields


def hook(message, *words):
    return run("budget", "hook", *words, input=message)


def replacement(printed):
    (specific,) = json.loads(printed).values()
    assert list(specific) == ["hookEventName", "updatedToolOutput"]
    assert specific["hookEventName"] == "PostToolUse"
    return specific["updatedToolOutput"]


def updated(tool, response, **fields):
    printed = answer(tool_event(tool, response, **fields).encode())
    return replacement(printed) if printed else None


def saved_in(text):
    return Path(re.search("saved to: (.*)", text)[1]).read_text("utf-8")
