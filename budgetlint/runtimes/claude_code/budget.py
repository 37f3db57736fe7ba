"""Opens the budget that a command selects."""

from collections.abc import Iterable
from pathlib import Path

from budgetlint.core.budget import Budget, Selection
from budgetlint.core.workspace import Workspace, absolute
from budgetlint.runtimes.claude_code.plugins import Plugin
from budgetlint.runtimes.claude_code.settings.budget import SPEC


def open_budget(selection: Selection, workspace: Workspace) -> Budget:
    if selection.agent and not _names_settings(selection.agent, selection.folder, workspace):
        from budgetlint.runtimes.claude_code.agents.budget import open_subagent

        return open_subagent(selection, workspace)
    return SPEC.open(selection, workspace)


def _names_settings(typed: str, folder: Path, workspace: Workspace) -> bool:
    """-a takes a file of settings, a sub-agent's file, or a sub-agent's name."""
    is_file = typed.endswith(".json") or workspace.is_file(absolute(folder / typed))
    return is_file and not typed.endswith(".md")


def agent_file(
    agent_type: str, project: str, workspace: Workspace, launched: Iterable[Plugin]
) -> str | None:
    """The file that defines the sub-agent which a hook event names."""
    from budgetlint.runtimes.claude_code.agents.lookup import find_agent
    from budgetlint.runtimes.claude_code.reading import WorkspaceFiles

    found = find_agent(agent_type, project, WorkspaceFiles(workspace), launched)
    return found[0] if found else None
