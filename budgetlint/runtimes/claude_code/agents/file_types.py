"""The file type `claude-agent`: a plain sub-agent, in `.claude/agents/` or in a plugin."""

import re
from pathlib import Path

from budgetlint.core.file_type import OPENING_DASHES, EditorHelp, FileType
from budgetlint.core.lazy import Lazy
from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.claude_code.agents.frontmatter import simple_fields
from budgetlint.runtimes.claude_code.agents.location import (
    claude_folder_of,
    link_targets,
    plugin_with_agent,
)
from budgetlint.runtimes.claude_code.reading import WorkspaceFiles

_OPENS_FRONTMATTER = re.compile(r"\ufeff?\s*---[-a-z]*[ \t]*[\r\n]")
_SURELY_TEXT = re.compile(r"(?!(?:null|true|false|[0-9]\S*)$).", re.I)
_FREE_TEXT_KEYS = frozenset({"name", "description", "tools", "disallowedTools", "model", "color"})
_TEMPLATE = """\
---
name: ${1:NAME}
description: ${2:When to use this sub-agent}
tools: ${3:Read, Grep}
maxTurns: ${4:20}
---

${5:Say what the sub-agent does, and how.}
"""


def _is_subagent(source: Source, workspace: Workspace, named: bool) -> bool:
    """Return whether the file has frontmatter, and is in a folder of sub-agents."""
    has_frontmatter = source.is_binary or bool(_OPENS_FRONTMATTER.match(source.text))
    return has_frontmatter and _is_among_agents(source.path, workspace)


def _templates(source: Source, workspace: Workspace) -> dict[str, str]:
    if not _is_among_agents(source.path, workspace):
        return {}
    name = "-".join(re.findall("[a-z0-9]+", source.path.stem.lower())) or "reviewer"
    return {"Claude Code sub-agent": _TEMPLATE.replace("NAME", name)}


def has_agent(name: str, folder: Path, workspace: Workspace) -> bool:
    from budgetlint.runtimes.claude_code.agents.lookup import agents_called

    return bool(agents_called(name, str(folder), WorkspaceFiles(workspace)))


def _is_among_agents(path: Path, workspace: Workspace) -> bool:
    if not path.name.endswith(".md"):
        return False
    if claude_folder_of(path, "agents", workspace) or plugin_with_agent(path, workspace):
        return True
    linked = link_targets(path, "agents", workspace)
    return bool(linked) and not linked.isdisjoint([path, *path.parents])


def _is_plainly_valid(source: Source) -> bool:
    """Return whether the frontmatter is so simple that it needs no parser and no schema."""
    fields = simple_fields(source.text)
    if not fields or not fields.keys() <= _FREE_TEXT_KEYS or "mcp__*" in fields.get("tools", ""):
        return False
    name, description = fields.get("name", ""), fields.get("description", "")
    is_text = all(_SURELY_TEXT.match(value) for value in (name, description))
    return is_text and name[0] != "-" and ":" not in name


SUBAGENT = FileType(
    "claude-agent",
    patterns=("*.md",),
    starts_with=OPENING_DASHES,
    confirm=_is_subagent,
    usual_folder="agents",
    documents=Lazy("claude_code.agents.definition:subagent_documents"),
    check=Lazy("claude_code.agents.checks:check_subagent"),
    budget=Lazy("claude_code.agents.budget:SPEC.of_file"),
    is_plain=_is_plainly_valid,
    cross_file_rules=frozenset({"hook-not-installed"}),
    editor=EditorHelp(has_frontmatter=True, templates=_templates),
)
