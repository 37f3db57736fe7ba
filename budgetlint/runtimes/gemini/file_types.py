"""Gemini CLI's types of file: its settings, and the instructions that it loads."""

from budgetlint.core.file_type import FileType
from budgetlint.core.instructions import INSTRUCTIONS_TYPE
from budgetlint.core.lazy import Lazy
from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.gemini import places


def _is_settings(source: Source, workspace: Workspace, named: bool) -> bool:
    path = source.path
    return path.parts[-2:] == (places.FOLDER, places.SETTINGS) or path.parent == places.SYSTEM


SETTINGS = FileType(
    "gemini-settings",
    patterns=(places.SETTINGS, places.DEFAULTS),
    confirm=_is_settings,
    documents=Lazy("gemini.checks:settings_documents"),
    check=Lazy("gemini.checks:check_settings"),
    budget=Lazy("gemini.budget:SPEC.of_file"),
)
INSTRUCTIONS = INSTRUCTIONS_TYPE._replace(
    patterns=(places.INSTRUCTIONS,), budget=Lazy("gemini.budget:SPEC.of_instructions")
)
FILE_TYPES = (SETTINGS, INSTRUCTIONS)
