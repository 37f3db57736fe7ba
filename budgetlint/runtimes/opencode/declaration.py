"""What OpenCode offers the shared commands."""

from budgetlint.core.instructions import SHARED_MARKERS
from budgetlint.core.runtime import Runtime
from budgetlint.core.savings import CompactionSetting, OutputSetting, Savings, UnusedSetting
from budgetlint.runtimes.opencode.file_types import FILE_TYPES
from budgetlint.runtimes.opencode.places import MARKERS

_SAVINGS = Savings(
    files={"project": "opencode.json", "user": "~/.config/opencode/opencode.json"},
    output=OutputSetting("tool_output.max_bytes", tools="(?!(?:read|grep|glob)$).*"),
    compaction=CompactionSetting(
        "provider.{provider}.models.{model}.limit.input",
        margin=20_000,
        remark="OpenCode also needs the model's own `context` and `output` in that `limit`.",
    ),
    unused=[UnusedSetting("skill", "skill", "permission.skill", value_each="deny")],
)

RUNTIME = Runtime(
    "OpenCode",
    FILE_TYPES,
    scopes=["user", "project"],
    abilities=["handshake", "transcripts"],
    savings=_SAVINGS,
    markers=MARKERS,
    shared_markers=SHARED_MARKERS,
    shell_variable="OPENCODE",
)
