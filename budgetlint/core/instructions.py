"""The file types `instructions` and `skill`, which several runtimes share."""

from collections.abc import Callable, Collection
from pathlib import Path

from budgetlint.core.file_type import FileType
from budgetlint.core.syntax.source import Source, Span
from budgetlint.core.workspace import Workspace

INSTRUCTIONS_TYPE = FileType("instructions", patterns=(), comments=False)
"""Each runtime fills in its own copy, so one AGENTS.md can be read by several.

Its `budget` is that of a session started in the file's folder. The editor previews a log under it.
"""
SKILL_TYPE = FileType("skill", patterns=("SKILL.md",), comments=False)
"""A skill of Codex, OpenCode or Gemini CLI. It is judged as part of the start, not by itself."""
SHARED_MARKERS = ("AGENTS.md", ".agents/skills")


def near_marker(markers: Collection[str]) -> Callable[[Source, Workspace, bool], bool]:
    """A `confirm` function: whether one of these names is in the file's folder or above it."""

    def has_marker(workspace: Workspace, folder: Path) -> bool | None:
        """None means look further up, until the repository's root or HOME."""
        if folder == workspace.home:
            return False
        if any(workspace.exists(folder / name) for name in markers):
            return True
        return False if workspace.exists(folder / ".git") else None

    return lambda source, workspace, named: bool(workspace.above(source.path, has_marker))


def first_lost_line(source: Source, kept_bytes: int) -> Span:
    """Where to report a cut: from the first character that is lost to the end of its line."""
    offset = len(source.data[:kept_bytes].decode(errors="ignore"))
    return Span(source, offset, max(offset, source.line_end(offset)))
