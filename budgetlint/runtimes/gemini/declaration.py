"""Gemini CLI's declaration: its types of file, and what it offers the shared commands."""

from budgetlint.core.file_type import OPENING_DASHES, EditorHelp, FileType, one_document
from budgetlint.core.instructions import INSTRUCTIONS_TYPE, SKILL_TYPE
from budgetlint.core.lazy import Lazy
from budgetlint.core.runtime import Runtime
from budgetlint.core.savings import CompactionSetting, OutputSetting, Savings, UnusedSetting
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
    documents=one_document("gemini.settings_file:SettingsFile"),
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
SKILL = SKILL_TYPE._replace(below=(".gemini/skills",))

_SAVINGS = Savings(
    # The user's file comes first, since a project's file needs trust.
    files={"user": "~/.gemini/settings.json", "project": "the project's .gemini/settings.json"},
    output=OutputSetting("tools.truncateToolOutputThreshold", tools="run_shell_command|mcp_.*"),
    compaction=CompactionSetting(
        "model.compressionThreshold", window=1_048_576, waits_for_prompt=True, kept_share=0.3
    ),
    unused=[UnusedSetting("skill", "skill", "skills.disabled")],
)

RUNTIME = Runtime(
    "Gemini CLI",
    [SETTINGS, AGENT, INSTRUCTIONS, SKILL],
    scopes=["user", "project"],
    handshake=Lazy("gemini.handshake:handshake_of"),
    transcripts=Lazy("gemini.transcripts:TRANSCRIPT"),
    savings=_SAVINGS,
    markers=[places.FOLDER, places.INSTRUCTIONS],
    shell_variable="GEMINI_CLI",
)
