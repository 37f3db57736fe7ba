"""What Gemini CLI offers the shared commands."""

from budgetlint.core.runtime import Runtime
from budgetlint.runtimes.gemini.file_types import FILE_TYPES
from budgetlint.runtimes.gemini.places import FOLDER, INSTRUCTIONS

RUNTIME = Runtime(
    "Gemini CLI",
    FILE_TYPES,
    scopes=["user", "project"],
    abilities=["handshake", "suggestion"],
    markers=[FOLDER, INSTRUCTIONS],
    shell_variable="GEMINI_CLI",
)
