"""Gemini CLI's types of file: its settings, its sub-agents, and the instructions that it loads."""

from budgetlint.core.file_type import OPENING_DASHES, EditorHelp, FileType
from budgetlint.core.instructions import INSTRUCTIONS_TYPE
from budgetlint.core.lazy import Lazy
from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.gemini import places


def _is_settings(source: Source, workspace: Workspace, named: bool) -> bool:
    path = source.path
    return path.parts[-2:] == (places.FOLDER, places.SETTINGS) or path.parent == places.SYSTEM


def _is_agent(source: Source, workspace: Workspace, named: bool) -> bool:
    """In a subfolder, which Gemini CLI does not read, only a named agent counts."""
    path = source.path
    if path.name.startswith("_") or path.suffix != ".md":
        return False
    return path.parts[-3:-1] == (places.FOLDER, places.AGENTS) or (
        "\nname:" in source.text and bool(OPENING_DASHES.match(source.data))
    )


SETTINGS = FileType(
    "gemini-settings",
    patterns=(places.SETTINGS, places.DEFAULTS),
    confirm=_is_settings,
    documents=Lazy("gemini.checks:settings_documents"),
    check=Lazy("gemini.checks:check_settings"),
    budget=Lazy("gemini.budget:SPEC.of_file"),
)
AGENT = FileType(
    "gemini-agent",
    patterns=("*.md",),
    below=(f"{places.FOLDER}/{places.AGENTS}",),
    confirm=_is_agent,
    documents=Lazy("gemini.agent_file:agent_documents"),
    check=Lazy("gemini.agent_file:check_agent"),
    editor=EditorHelp(has_frontmatter=True),
)
INSTRUCTIONS = INSTRUCTIONS_TYPE._replace(
    patterns=(places.INSTRUCTIONS,), budget=Lazy("gemini.budget:SPEC.of_instructions")
)
FILE_TYPES = (SETTINGS, AGENT, INSTRUCTIONS)
