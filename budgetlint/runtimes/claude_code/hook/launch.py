"""How the running Claude Code was started, where that can give it more hooks."""

import os
import re

from budgetlint.core import cache
from budgetlint.core.hooks.processes import from_proc, from_ps
from budgetlint.core.inputs import Inputs

PLUGIN_FLAG, SETTINGS_FLAG = "--plugin-dir", "--settings"
AGENT_SDK = "agent-sdk"
"""Stands for a program that drives Claude Code. It can answer hook events by callbacks."""

_SESSION = "CLAUDE_CODE_SESSION_ID"
_INPUT_FLAG = "--input-format"
_FLAGS = (PLUGIN_FLAG, SETTINGS_FLAG, _INPUT_FLAG)
_FLAG = rf"(?:^|\0)({'|'.join(_FLAGS)})[=\0]([^\0]+)"


def launch_flags(session: object) -> list[tuple[str, str]]:
    """Each `--plugin-dir` and `--settings` with its value, and `AGENT_SDK` if that runs it.

    A plugin that runs us counts too.
    """
    process = os.environ.get("CLAUDE_PID", "")
    words = _command_line(int(process)) if process.isdecimal() else ""
    flags = re.findall(_FLAG, words) if any(flag in words for flag in _FLAGS) else []
    if own_plugin := os.environ.get("CLAUDE_PLUGIN_ROOT"):
        flags.append((PLUGIN_FLAG, own_plugin))
    # `claude -p` calls itself `sdk-cli`. The variables may also be those of an outer session.
    entry = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "")
    is_driven = entry != "sdk-cli" or (_INPUT_FLAG, "stream-json") in flags
    if entry.startswith("sdk-") and is_driven and session == os.getenv(_SESSION, ""):
        flags.append((AGENT_SDK, entry))
    return flags


def _command_line(process: int) -> str:
    """The words of a process, with a NUL between them."""
    return from_proc(process, "cmdline") or _split_from_ps(process)


def _split_from_ps(process: int) -> str:
    """`ps` joins the words with spaces, so a value is taken to run up to the next flag."""
    key = ("no launch flags", process, os.environ.get(_SESSION))
    if cache.load(key):
        return ""
    words = re.sub(r" (--?[A-Za-z][\w-]*)[ =]?", "\0\\1\0", from_ps(process, "args"))
    # Inline settings may hold a secret, so only the lack of flags is cached.
    if words and not re.search(_FLAG, words):
        cache.store(key, True, Inputs())
    return words
