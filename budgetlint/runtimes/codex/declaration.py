"""What Codex offers the shared commands."""

from budgetlint.core.runtime import Flag, Runtime
from budgetlint.runtimes.codex.file_types import FILE_TYPES

RUNTIME = Runtime(
    "Codex",
    FILE_TYPES,
    scopes=["project", "user", "profile"],
    flags=[Flag("profile", "the profile that Codex is started with", "NAME")],
    abilities=["handshake", "suggestion", "transcripts"],
    markers=[".codex"],
    shell_variable="CODEX_THREAD_ID",
)
