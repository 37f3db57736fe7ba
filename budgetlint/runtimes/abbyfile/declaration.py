"""What Abbyfile offers the shared commands."""

from pathlib import Path
from typing import TYPE_CHECKING

from budgetlint.core.lazy import Lazy
from budgetlint.core.runtime import Flag, Runtime
from budgetlint.core.savings import Savings
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.abbyfile.file_types import FILE_TYPES
from budgetlint.runtimes.abbyfile.frontmatter.generated import emitted_from

if TYPE_CHECKING:
    from budgetlint.core.budget import Budget


def _source_budget(text: str, folder: Path, workspace: Workspace) -> "Budget | None":
    if not (name := emitted_from(text)):
        return None

    from budgetlint.runtimes.abbyfile.budget import budget_named

    return budget_named(name, folder, workspace)


RUNTIME = Runtime(
    "Abbyfile",
    FILE_TYPES,
    flags=[Flag("overrides", "use this in place of Abbyfile's config.yaml", "FILE")],
    commands=["contract", "init", "memory", "subagent"],
    abilities=["contract", "handshake", "serving"],
    savings=Savings(output=Lazy("abbyfile.suggestion:suggest")),
    source_budget=_source_budget,
    markers=["Abbyfile"],
    agent_in_uri=r"(?:^memory://|[/\\]\.abbyfile[/\\])([\w-]+)[/\\]",
)
