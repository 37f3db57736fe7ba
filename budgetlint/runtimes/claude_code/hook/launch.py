"""The flags that gave the running Claude Code more plugins or settings. No event names them."""

import os
import re

from budgetlint.core import cache
from budgetlint.core.inputs import Inputs

PLUGIN_FLAG, SETTINGS_FLAG = "--plugin-dir", "--settings"
_FLAG = rf"(?:^|\0)({PLUGIN_FLAG}|{SETTINGS_FLAG})[=\0]([^\0]+)"


def launch_flags() -> list[tuple[str, str]]:
    """Each `--plugin-dir` and `--settings`, with its value. A plugin that runs us counts too."""
    process = os.environ.get("CLAUDE_PID", "")
    words = _command_line(process) if process.isdecimal() else ""
    flags = re.findall(_FLAG, words) if PLUGIN_FLAG in words or SETTINGS_FLAG in words else []
    if own_plugin := os.environ.get("CLAUDE_PLUGIN_ROOT"):
        flags.append((PLUGIN_FLAG, own_plugin))
    return flags


def _command_line(process: str) -> str:
    """The words of a process, with a NUL after each. Empty where the system does not tell."""
    try:
        with open(f"/proc/{process}/cmdline", "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return "" if os.name == "nt" else _from_ps(process)


def _from_ps(process: str) -> str:
    """`ps` joins the words with spaces, so a value is taken to run up to the next flag."""
    key = ("no launch flags", process, os.environ.get("CLAUDE_CODE_SESSION_ID"))
    if cache.load(key):
        return ""

    import subprocess

    try:
        line = subprocess.check_output(["ps", "-ww", "-o", "args=", "-p", process], timeout=5)
    except (OSError, subprocess.SubprocessError):
        return ""
    words = re.sub(r" (--?[A-Za-z][\w-]*)[ =]?", "\0\\1\0", os.fsdecode(line).strip())
    if not re.search(_FLAG, words):  # inline settings may hold a secret, so only this is cached
        cache.store(key, True, Inputs())
    return words
