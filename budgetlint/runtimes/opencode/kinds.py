"""OpenCode's files: its settings, its agents in Markdown, and the instructions that it loads."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from budgetlint.core.findings import Finding
from budgetlint.core.instructions import InstructionsKind
from budgetlint.core.kind import Context, Kind
from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.opencode.places import (
    FILE_NAMES,
    FOLDER_NAME,
    MARKERS,
    OLD_USER_FILE_NAME,
)

if TYPE_CHECKING:
    from budgetlint.core.config.document import Document
    from budgetlint.runtimes.opencode.budget import OpenCodeBudget

_AGENT_PATH = r"/\.opencode/agents?/.*\.md$"


class ConfigKind(Kind):
    name = "opencode-config"
    suffixes = (".json", ".jsonc")
    cross_file_rules = frozenset({"no-effect", "endless-compaction"})

    def may_be(self, path: Path, workspace: Workspace) -> bool:
        if path.name == OLD_USER_FILE_NAME:
            return path.parts[-3:-1] == (".config", "opencode")
        return path.name in FILE_NAMES

    def documents(self, source: Source) -> "list[Document]":
        from budgetlint.runtimes.opencode.settings_file import read_document

        return [read_document(source)]

    def check(self, source: Source, context: Context) -> Iterable[Finding]:
        from budgetlint.runtimes.opencode.settings_file import SettingsFile

        workspace = context.workspace.without_user_config
        file = SettingsFile(source, "file", workspace)
        yield from file.findings
        # A neighbour that cannot be read is reported when its own turn comes.
        with suppress(OSError):
            yield from self.budget(source, workspace).check(file)

    def budget(self, source: Source, workspace: Workspace) -> "OpenCodeBudget":
        from budgetlint.runtimes.opencode.budget import OpenCodeBudget

        return OpenCodeBudget.of_file(source, workspace)


class AgentKind(Kind):
    """An agent in Markdown is ours only if it sets `steps`, or tries to."""

    name = "opencode-agent"
    suffixes = (".md",)

    def may_be(self, path: Path, workspace: Workspace) -> bool:
        return FOLDER_NAME in str(path) and bool(re.search(_AGENT_PATH, path.as_posix()))

    def recognises(self, source: Source, workspace: Workspace, *, named: bool) -> bool:
        return bool(re.search(r"(?im)^(max[-_]?)?steps?[ \t]*:", source.text))

    def documents(self, source: Source) -> "list[Document]":
        from budgetlint.runtimes.opencode.agent_file import AgentFile

        return [AgentFile(source, "file", source.path.stem).document]

    def check(self, source: Source, context: Context) -> Iterable[Finding]:
        from budgetlint.runtimes.opencode.agent_file import AgentFile

        return AgentFile(source, "file", source.path.stem).findings

    def budget(self, source: Source, workspace: Workspace) -> "OpenCodeBudget":
        from budgetlint.runtimes.opencode.budget import OpenCodeBudget

        return OpenCodeBudget.of_file(source, workspace)


class OpenCodeInstructionsKind(InstructionsKind):
    """OpenCode cuts none of them, so only a policy finds fault."""

    file_names = ("AGENTS.md", "CLAUDE.md", "CONTEXT.md")
    markers = MARKERS

    def budget(self, source: Source, workspace: Workspace) -> "OpenCodeBudget":
        from budgetlint.runtimes.opencode.budget import OpenCodeBudget

        return OpenCodeBudget.of_folder(source.path.parent, workspace)


KINDS = (ConfigKind(), AgentKind(), OpenCodeInstructionsKind())
