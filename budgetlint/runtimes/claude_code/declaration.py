"""What Claude Code offers the shared commands."""

from budgetlint.core.runtime import Runtime
from budgetlint.runtimes.claude_code.agents.file_types import has_agent
from budgetlint.runtimes.claude_code.file_types import FILE_TYPES
from budgetlint.runtimes.claude_code.places import SCOPES

RUNTIME = Runtime(
    "Claude Code",
    FILE_TYPES,
    scopes=SCOPES,
    abilities=["contract", "handshake", "suggestion", "transcripts"],
    markers=[".claude", "CLAUDE.md", ".claude-plugin"],
    shell_variable="CLAUDECODE",
    has_agent=has_agent,
)
