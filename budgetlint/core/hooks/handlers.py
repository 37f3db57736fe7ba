"""The `hooks` block of a settings file, which has the same form in Claude Code and Gemini CLI."""

import os
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from budgetlint.core.config.document import Document
from budgetlint.core.config.schema import Field
from budgetlint.core.config.values import passes_quickly
from budgetlint.core.syntax.source import Span
from budgetlint.core.syntax.tree import Collection, KeyPath

PROGRAM = "budget"
COMMAND = f"{PROGRAM} hook"
NEVER_BLOCKING = " || exit 1"
"""Ends a command for a runtime that takes a shell's "command not found" as a refusal."""

# A handler may have no key of our own, so its command is the only mark.
_RUNS_US = re.compile(
    r"""(?:^|[\s/\\"';&|(])budget(?:\.exe)?["']?\s+hook(?:\s+--runtime[ =][\w-]+)?"""
    r"""(?=\s*(?:$|[;&|<>)"']|\d>))""",
    re.IGNORECASE,
)
_SHELL_SYNTAX = re.compile(r"[;&|<>`\n]|\$\(")
_ONE_PATH = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s"'])*+(?:"[^"]*|'[^']*)?""")
_LAUNCHER = re.compile(r"(?:uvx|(?:uv|uv tool|pipx|poetry|pdm|hatch|pipenv|pixi|conda) run)\s")


class Handler(NamedTuple):
    path: tuple[str, str, int, str, int]
    fields: dict[str, Any]
    matcher: object
    is_alone: bool
    """Whether its group has no other handler."""

    @property
    def command(self) -> str:
        words = [self.fields.get("command", ""), *list_at(self.fields, "args")]
        return " ".join(map(str, words)).strip()

    @property
    def label(self) -> str:
        """What messages and `harmless-hooks` call it."""
        others = (self.fields.get(key) for key in ("url", "tool", "prompt", "name", "type"))
        return self.command or str(next(filter(None, others), ""))

    @property
    def runs_us(self) -> bool:
        return bool(_RUNS_US.search(self.command))

    @property
    def is_ours(self) -> bool:
        """Whether it runs our hook and nothing else. Only such a handler is ever edited."""
        command = self.command.removesuffix(NEVER_BLOCKING)
        call = _RUNS_US.search(command)
        if not call or call.end() < len(command) or _SHELL_SYNTAX.search(command):
            return False
        before = command[: call.start() + 1] if call.start() else ""
        is_one_word = list_at(self.fields, "args")[:1] == ["hook"]
        return bool(is_one_word or _ONE_PATH.fullmatch(before) or _LAUNCHER.match(before))

    @property
    def names_missing_program(self) -> bool:
        """Whether it runs `budget` by a full path at which there is none now."""
        path = self.command.rpartition(" hook")[0].strip("'\"")
        return os.path.isabs(path) and "$" not in path and not os.path.exists(path)


def handlers_in(settings: object, event: str) -> Iterator[Handler]:
    for group_index, group in enumerate(list_at(settings, "hooks", event)):
        listed = list_at(group, "hooks")
        for index, fields in enumerate(listed):
            if isinstance(fields, dict):
                path = ("hooks", event, group_index, "hooks", index)
                yield Handler(path, fields, group.get("matcher", ""), len(listed) == 1)


def list_at(value: object, *keys: str) -> list[Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, list) else []


def pattern_matches(pattern: str, name: str) -> bool:
    """Whether a regular expression of JavaScript's finds a match. An invalid one finds none."""
    return passes_quickly(_as_schema(pattern), name)


@cache
def _as_schema(pattern: str) -> Field:
    """A schema's patterns are JavaScript's too, and their backtracking is bounded."""
    return Field({"pattern": pattern})


def span_of_handler(document: Document, path: KeyPath) -> Span:
    """The key `command` of the handler at a path that the schema does not cover."""
    node = document.root
    for step in (*path, "command"):
        assert isinstance(node, Collection)
        named = [entry for entry in node.entries if entry.name == step]
        entry = node.entries[step] if isinstance(step, int) else (named or node.entries)[-1]
        node = entry.value
    return document.span(entry.key or entry.value)
