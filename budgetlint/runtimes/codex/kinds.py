"""Codex's config files, and the AGENTS.md files of a repository that uses it."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from budgetlint.core.findings import Finding
from budgetlint.core.instructions import InstructionsKind
from budgetlint.core.kind import Context, Kind
from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.codex import places

if TYPE_CHECKING:
    from budgetlint.core.budget import Budget
    from budgetlint.core.config.document import Document

_LIMIT_NAMES = r"tool_output_token_limit|project_doc_|model_context_window|model_auto_compact_"


class ConfigKind(Kind):
    name = "codex-config"
    suffixes = (".toml",)
    cross_file_rules = frozenset({"clamped-value", "no-effect", "missing-key"})

    def may_be(self, path: Path, workspace: Workspace) -> bool:
        name = path.name
        return name.endswith(places.CONFIG) or (
            name.endswith(".toml") and places.is_role_file(path)
        )

    def recognises(self, source: Source, workspace: Workspace, *, named: bool) -> bool:
        folder = source.path.parent
        has_limit = bool(re.search(_LIMIT_NAMES, source.text))
        if places.is_role_file(source.path):
            return has_limit and places.is_own_folder(folder.parent, workspace)
        return places.is_own_folder(folder, workspace) or (named and has_limit)

    def documents(self, source: Source) -> "list[Document]":
        from budgetlint.runtimes.codex.config_file import CodexFile

        return [CodexFile(source).document]

    def check(self, source: Source, context: Context) -> Iterable[Finding]:
        from budgetlint.runtimes.codex.budget import CodexBudget
        from budgetlint.runtimes.codex.rules import role_findings

        if places.is_role_file(source.path):
            return role_findings(source)
        budget = CodexBudget.of_file(source, context.workspace, trusted=True)
        file = next(file for file in budget.files if file.path == source.path)
        return [*budget.faults_in(file), *budget.check(file)]

    def budget(self, source: Source, workspace: Workspace) -> "Budget | None":
        from budgetlint.runtimes.codex.budget import CodexBudget

        return None if places.is_role_file(source.path) else CodexBudget.of_file(source, workspace)


class AgentsMdKind(InstructionsKind):
    file_names = places.INSTRUCTIONS
    markers = (places.FOLDER,)

    def recognises(self, source: Source, workspace: Workspace, *, named: bool) -> bool:
        is_users = places.is_own_folder(source.path.parent, workspace)
        return not is_users and super().recognises(source, workspace, named=named)

    def check(self, source: Source, context: Context) -> Iterable[Finding]:
        from budgetlint.runtimes.codex.budget import CodexBudget
        from budgetlint.runtimes.codex.rules import cut_findings

        # One user's higher limit does not help the rest of the team.
        budget = CodexBudget.of_folder(source.path.parent, context.workspace.without_user_config)
        return cut_findings(source, budget.project_instructions(source), budget.resolved)

    def budget(self, source: Source, workspace: Workspace) -> "Budget":
        from budgetlint.runtimes.codex.budget import CodexBudget

        return CodexBudget.of_folder(source.path.parent, workspace)
