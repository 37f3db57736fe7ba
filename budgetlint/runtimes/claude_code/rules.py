"""Claude Code's own rules, for the catalogue. Each is defined beside its check."""

from budgetlint.runtimes.claude_code.hook.rules import DUPLICATE_HOOK as DUPLICATE_HOOK
from budgetlint.runtimes.claude_code.hook.rules import (
    HOOK_NOT_INSTALLED as HOOK_NOT_INSTALLED,
)
from budgetlint.runtimes.claude_code.settings.limit_rules import MOOT_LIMIT as MOOT_LIMIT
from budgetlint.runtimes.claude_code.settings.limit_rules import (
    UNKNOWN_PLACEHOLDER as UNKNOWN_PLACEHOLDER,
)
