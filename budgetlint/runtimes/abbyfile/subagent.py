"""The sub-agent file that `abby build --subagent` generates, and the marker that ends it."""

import re
from typing import TYPE_CHECKING

from budgetlint.core.errors import UsageError
from budgetlint.core.wording import quote
from budgetlint.runtimes.abbyfile.tools import BUILT_IN, MEMORY_TOOLS

if TYPE_CHECKING:  # the declaration imports this module, so it must load quickly
    from budgetlint.runtimes.abbyfile.files.agent import Agent

_PROTOCOL = """\
## Return Protocol
You run in an isolated context window. When you finish, return ONLY:
1. A ≤{summary_lines}-line summary of what you did and the outcome.
2. Concrete artifacts the caller needs (file paths, IDs, final values).
{fields}\
Do NOT paste raw tool output, file dumps, or logs into your final message —
they stay in your context, not the caller's. If the caller needs full detail,
reference where it lives (a file path{or_memory}) instead of inlining it.
"""
_FIELDS = """\
3. Every one of these fields, each on its own line as `name: value`. They are
   not part of the summary's line cap: always include each one in full, and
   never shorten or drop one. Write `none` when a field does not apply.
"""
_OR_MEMORY = ", or a memory key the caller can fetch with memory_read"


def render(agent: "Agent", name: str, summary_lines: int, version: str) -> str:
    from budgetlint.runtimes.abbyfile.frontmatter.writing import with_frontmatter

    if "-->" in version or not version.isprintable():
        raise UsageError(f"the version {quote(version)} cannot be written in a one-line comment")
    header = {"name": name, "description": agent.description, "tools": _tools_line(agent, name)}
    protocol = _PROTOCOL.format(
        summary_lines=summary_lines,
        fields=_field_list(agent),
        or_memory=_OR_MEMORY if agent.memory else "",
    )
    body = f"{agent.prompt}\n\n{protocol}\n<!-- abbyfile: {name} v{version} -->"
    return with_frontmatter({key: text for key, text in header.items() if text}, body) + "\n"


def _tools_line(agent: "Agent", name: str) -> str:
    if not agent.tools:  # with no line the sub-agent inherits every tool, its own too
        return ""
    own = {*agent.custom_tools, *(MEMORY_TOOLS if agent.memory else ())} - {*BUILT_IN.values()}
    return ", ".join([*agent.tools, *(f"mcp__{name}__{tool}" for tool in sorted(own))])


def _field_list(agent: "Agent") -> str:
    items = [
        f"   - `{name}`{' — ' if description else ''}{description}\n"
        for name, description in agent.return_fields
    ]
    return _FIELDS + "".join(items) if items else ""


_MARKER = re.compile(r"<!-- abbyfile: (?:(?P<name>[\w-]+)|\S+) v(?P<version>.*) -->")


def marked_version(text: str) -> str | None:
    """The version in the marker. None for a file without one."""
    marker = _marker(text)
    return marker["version"] if marker else None


def emitted_from(text: str) -> str | None:
    """The name of the agent that the file was generated from, if it is a valid one."""
    marker = _marker(text)
    return marker["name"] if marker else None


def _marker(text: str) -> re.Match[str] | None:
    return _MARKER.fullmatch(text.rstrip().rpartition("\n")[2])
