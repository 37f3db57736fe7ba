"""Claude Code's own rules, for the catalogue. Each is defined beside its check."""

from budgetlint.runtimes.claude_code.settings.limit_rules import MOOT_LIMIT as MOOT_LIMIT
from budgetlint.runtimes.claude_code.settings.limit_rules import (
    UNKNOWN_PLACEHOLDER as UNKNOWN_PLACEHOLDER,
)
from budgetlint.runtimes.claude_code.settings.native_rules import (
    FAILURE_LOSES_END as FAILURE_LOSES_END,
)
