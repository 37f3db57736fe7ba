"""The file types `claude-skill` and `instructions`: texts that load when a session starts."""

import re
from collections.abc import Iterable
from pathlib import Path

from budgetlint.core import rules
from budgetlint.core.file_type import Context, EditorHelp, FileType
from budgetlint.core.findings import Finding
from budgetlint.core.instructions import INSTRUCTIONS_TYPE, first_lost_line
from budgetlint.core.lazy import Lazy
from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.claude_code.agents.frontmatter import simple_fields
from budgetlint.runtimes.claude_code.agents.location import (
    claude_folder_of,
    link_targets,
    plugin_with_skill,
    project_of,
)
from budgetlint.runtimes.claude_code.startup.limits import (
    MEMORY_FILE,
    SKILL_FILE,
    SKIPPED_ABOVE_BYTES,
    WARNED_WITH_200K,
    lowest_description_cap,
)

_FREE_TEXT_KEYS = frozenset(
    {"name", "description", "allowed-tools", "license", "version", "model", "metadata"}
)
_TEMPLATE = """\
---
name: NAME
description: ${1:What the skill does, and when to use it}
---

${2:Say how it is done.}
"""


def _is_skill(source: Source, workspace: Workspace, named: bool) -> bool:
    """Whether a SKILL.md is one of Claude Code's. Other programs keep theirs in other folders."""
    home = claude_folder_of(source.path, "skills", workspace)
    if home and source.path.parents[2] == home:
        return True
    if plugin_with_skill(source.path, workspace):
        return True
    return source.path.parent in link_targets(source.path, "skills", workspace)


def _check_skill(source: Source, context: Context) -> Iterable[Finding]:
    # Most skills are plainly valid, and then neither the YAML parser nor a schema has to load.
    fields = simple_fields(source.text)
    if fields and fields.keys() <= _FREE_TEXT_KEYS:
        cap = lowest_description_cap(source.path, context.workspace)
        description = fields.get("description", "")
        # The listing writes `<` as `&lt;`, and counts an emoji twice.
        if len(description.encode()) + 3 * sum(map(description.count, "<>")) <= cap:
            return ()
    from budgetlint.runtimes.claude_code.startup.skill_checks import check_skill

    return check_skill(source, context.workspace)


def _skill_templates(source: Source, workspace: Workspace) -> dict[str, str]:
    if source.path.name == SKILL_FILE and _is_skill(source, workspace, True):
        name = "-".join(re.findall("[a-z0-9]+", source.path.parent.name.lower())) or "skill"
        return {"Claude Code skill": _TEMPLATE.replace("NAME", name)}
    return {}


def _is_instructions(source: Source, workspace: Workspace, named: bool) -> bool:
    return source.path.name != MEMORY_FILE or _is_memory(source.path, workspace)


def _check_instructions(source: Source, context: Context) -> Iterable[Finding]:
    if source.path.name == MEMORY_FILE:
        from budgetlint.runtimes.claude_code.startup.memory import check_memory

        return check_memory(source)
    if source.path.name in INSTRUCTIONS.patterns and len(source.data) > SKIPPED_ABOVE_BYTES:
        message = "Claude Code skips a file of instructions that is over 4 MiB"
        return [rules.TEXT_CUT.at(first_lost_line(source, 0), message, "Shorten it")]
    if len(source.data) > min(WARNED_WITH_200K):
        from budgetlint.runtimes.claude_code.startup.instructions import check_size

        return check_size(source, context.workspace)
    return ()


def _is_memory(path: Path, workspace: Workspace) -> bool:
    """Whether this MEMORY.md is Claude Code's. Other programs keep one too."""
    if any(
        claude_folder_of(path, each, workspace) for each in ("agent-memory", "agent-memory-local")
    ):
        return True
    if path.parent.name == "memory" and claude_folder_of(path, "projects", workspace):
        return True
    from budgetlint.runtimes.claude_code.reading import WorkspaceFiles
    from budgetlint.runtimes.claude_code.settings.budget import checked_budget
    from budgetlint.runtimes.claude_code.startup.memory import session_memory_folder

    project = project_of(path, workspace)
    chosen = checked_budget(project, workspace).resolved["autoMemoryDirectory"].value
    return session_memory_folder(str(project), chosen, WorkspaceFiles(workspace)) == str(
        path.parent
    )


SKILL = FileType(
    "claude-skill",
    patterns=(SKILL_FILE,),
    confirm=_is_skill,
    usual_folder="skills",
    documents=Lazy("claude_code.startup.skill_checks:skill_documents"),
    check=_check_skill,
    cross_file_rules=frozenset({rules.TEXT_CUT.name}),
    editor=EditorHelp(has_frontmatter=True, templates=_skill_templates),
)
INSTRUCTIONS = INSTRUCTIONS_TYPE._replace(
    patterns=("CLAUDE.md", "CLAUDE.local.md", MEMORY_FILE),
    confirm=_is_instructions,
    check=_check_instructions,
)
