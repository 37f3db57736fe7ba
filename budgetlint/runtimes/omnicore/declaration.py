"""What OmniCoreAgent offers the shared commands."""

from budgetlint.core.lazy import Lazy
from budgetlint.core.runtime import Flag, Runtime
from budgetlint.core.savings import Savings
from budgetlint.runtimes.omnicore.file_types import FILE_TYPES

_TOKENS = Flag(
    "tokens", "how OmniCoreAgent counts tokens", choices=["words", "cl100k"], topic="counting"
)

RUNTIME = Runtime(
    "OmniCoreAgent",
    FILE_TYPES,
    flags=[_TOKENS],
    commands=["history"],
    savings=Savings(output=Lazy("omnicore.suggestion:suggest")),
)
