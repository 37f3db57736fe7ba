"""Reads and checks each type of file that Codex has."""

from collections.abc import Iterable

from budgetlint.core.file_type import Context
from budgetlint.core.findings import Finding
from budgetlint.core.instructions import near_marker
from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.codex import places
from budgetlint.runtimes.codex.budget import SPEC, CodexBudget, lint_config, project_instructions
from budgetlint.runtimes.codex.rules import cut_findings, role_findings


def check_config(source: Source, context: Context) -> Iterable[Finding]:
    if places.is_role_file(source.path):
        return role_findings(source)
    return lint_config(source, context.workspace)


def budget_of_config(source: Source, workspace: Workspace) -> CodexBudget | None:
    return None if places.is_role_file(source.path) else SPEC.of_file(source, workspace)


def check_instructions(source: Source, context: Context) -> Iterable[Finding]:
    # One user's higher limit does not help the rest of the team.
    budget = SPEC.of_instructions(source, context.workspace.without_user_config)
    found = cut_findings(source, project_instructions(budget, source), budget.resolved)
    if near_marker([places.FOLDER])(source, context.workspace, False):
        return found
    return [each._replace(old_amount=0) for each in found]  # earlier releases skipped this file
