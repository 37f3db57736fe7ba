"""What OpenCode offers the shared commands."""

from budgetlint.core.runtime import Runtime
from budgetlint.runtimes.opencode.file_types import FILE_TYPES
from budgetlint.runtimes.opencode.places import MARKERS

RUNTIME = Runtime(
    "OpenCode",
    FILE_TYPES,
    scopes=["user", "project"],
    abilities=["handshake", "suggestion"],
    markers=MARKERS,
    shell_variable="OPENCODE",
)
