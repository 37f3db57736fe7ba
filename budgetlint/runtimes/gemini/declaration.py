"""What Gemini CLI offers the shared commands."""

from budgetlint.core.runtime import Runtime
from budgetlint.core.savings import CompactionSetting, OutputSetting, Savings, UnusedSetting
from budgetlint.runtimes.gemini.file_types import FILE_TYPES
from budgetlint.runtimes.gemini.places import FOLDER, INSTRUCTIONS

_SAVINGS = Savings(
    # The user's file comes first, since a project's file needs trust.
    files={"user": "~/.gemini/settings.json", "project": "the project's .gemini/settings.json"},
    output=OutputSetting("tools.truncateToolOutputThreshold", tools="run_shell_command|mcp_.*"),
    compaction=CompactionSetting(
        "model.compressionThreshold",
        window=1_048_576,
        remark="Gemini CLI compresses only between prompts, and keeps more than is simulated.",
    ),
    unused=[UnusedSetting("skill", "skill", "skills.disabled")],
)

RUNTIME = Runtime(
    "Gemini CLI",
    FILE_TYPES,
    scopes=["user", "project"],
    abilities=["handshake", "transcripts"],
    savings=_SAVINGS,
    markers=[FOLDER, INSTRUCTIONS],
    shell_variable="GEMINI_CLI",
)
