"""The names of Codex's tools."""

import re

SHELL = "exec_command"
SCRIPT = "exec"
SHELL_NAMES = ("Bash", "bash", "shell", "shell_command", SHELL)


def is_mcp(tool: str) -> bool:
    return tool.startswith("mcp__")


def as_offered(name: str) -> str:
    """A server's or a tool's name as the model sees it."""
    return re.sub(r"[^A-Za-z0-9_]", "_", name)


def is_named(configured: str, typed: str) -> bool:
    """Whether a typed name means this configured tool, in the server's or the model's spelling."""
    return typed in (configured, as_offered(configured))
