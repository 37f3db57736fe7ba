"""What Codex offers the shared commands."""

from budgetlint.core.instructions import SHARED_MARKERS
from budgetlint.core.runtime import Flag, Runtime
from budgetlint.core.savings import CompactionSetting, OutputSetting, Savings
from budgetlint.runtimes.codex.file_types import FILE_TYPES

_SAVINGS = Savings(
    # The user's file comes first, since a project's file needs trust.
    files={
        "user": "~/.codex/config.toml",
        "profile": "the profile's .toml file",
        "project": "the project's .codex/config.toml",
    },
    output=OutputSetting(
        "tool_output_token_limit",
        bytes_each=4,
        remark="Codex keeps both ends of an output and does not save the rest.",
    ),
    compaction=CompactionSetting("model_auto_compact_token_limit"),
)

RUNTIME = Runtime(
    "Codex",
    FILE_TYPES,
    scopes=["project", "user", "profile"],
    flags=[Flag("profile", "the profile that Codex is started with", "NAME")],
    abilities=["handshake", "transcripts"],
    savings=_SAVINGS,
    markers=[".codex"],
    shared_markers=SHARED_MARKERS,
    shell_variable="CODEX_THREAD_ID",
)
