"""OmniCoreAgent's declaration: its types of file, and what it offers the shared commands."""

from budgetlint.core.file_type import EditorHelp, FileType
from budgetlint.core.lazy import Lazy
from budgetlint.core.runtime import Flag, Runtime
from budgetlint.core.savings import Savings

IN_PYTHON = FileType(
    "omnicore",
    patterns=("*.py",),
    contains_any=(b"agent_config", b"AGENT_CONFIG"),
    confirm=Lazy("omnicore.documents:holds_config"),
    documents=Lazy("omnicore.documents:agent_configs"),
    check=Lazy("omnicore.rules:check_file"),
    budget=Lazy("omnicore.budget:budget_of_file"),
    block_budget=Lazy("omnicore.budget:of_document"),
    editor=EditorHelp(region_at=Lazy("omnicore.documents:region_at")),
)
# A data file may be the config itself, without its name.
IN_DATA = IN_PYTHON._replace(
    patterns=("*.yaml", "*.yml", "*.json"),
    contains_any=(*IN_PYTHON.contains_any, b"tool_of", b"context_manag", b"memory_config"),
)
FILE_TYPES = (IN_PYTHON, IN_DATA)


_TOKENS = Flag(
    "tokens", "how OmniCoreAgent counts tokens", choices=["words", "cl100k"], topic="counting"
)

RUNTIME = Runtime(
    "OmniCoreAgent",
    FILE_TYPES,
    flags=[_TOKENS],
    commands=["history"],
    savings=Savings(output=Lazy("omnicore.output.offload:suggest")),
)
