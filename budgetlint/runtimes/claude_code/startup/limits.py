"""Names and limits of the texts that load at the start. Every lint run loads this."""

import os
from pathlib import Path

from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.claude_code.agents.location import project_of
from budgetlint.runtimes.claude_code.reading import WorkspaceFiles

SKILL_FILE, MEMORY_FILE = "SKILL.md", "MEMORY.md"
DESCRIPTION_CAP = "skillListingMaxDescChars"
SKIPPED_ABOVE_BYTES = 4 * 1024 * 1024
WARNED_WITH_200K = 40_000, 120_000
WARNED_WITH_1M = 150_000, 150_000
"""The characters in one file of instructions, and in all, above which Claude Code warns."""


def lowest_description_cap(skill: Path, workspace: Workspace) -> int:
    """A length that the listing does not cut, without resolving the settings.

    It is 0 where the project sets a cap of its own, since then only they can tell.
    """
    project = project_of(skill, workspace)

    def lowest() -> int:
        from budgetlint.core.config.schema import load_schema

        files = WorkspaceFiles(workspace)
        for name in ("settings.json", "settings.local.json"):
            if DESCRIPTION_CAP in files.text(os.path.join(project, ".claude", name)):
                return 0
        return int(load_schema("claude_settings").properties[DESCRIPTION_CAP].default)

    return workspace.remember((DESCRIPTION_CAP, project), lowest)
