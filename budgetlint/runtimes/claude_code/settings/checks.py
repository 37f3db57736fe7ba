"""Checks a settings file, or the list of MCP servers."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from budgetlint.core.config.document import Document
from budgetlint.core.config.mixed_keys import mixed_file_findings
from budgetlint.core.config.schema import load_schema
from budgetlint.core.file_type import Context
from budgetlint.core.findings import Finding
from budgetlint.core.syntax.json_syntax import JSON
from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.claude_code.hook.rules import (
    check_competitors,
    check_duplicates,
    check_hook,
    has_our_hook,
)
from budgetlint.runtimes.claude_code.places import user_folder
from budgetlint.runtimes.claude_code.settings.budget import checked_budget
from budgetlint.runtimes.claude_code.settings.file import SCHEMA, SettingsFile
from budgetlint.runtimes.claude_code.tools import SETTING


def settings_documents(source: Source) -> list[Document]:
    return [Document(source, JSON, SCHEMA)]


def mcp_documents(source: Source) -> list[Document]:
    return [Document(source, JSON, load_schema("claude_mcp"))]


def mcp_findings(source: Source) -> Iterable[Finding]:
    return mixed_file_findings(mcp_documents(source)[0])


def check_settings(source: Source, context: Context) -> Iterator[Finding]:
    workspace = context.workspace
    file = SettingsFile(source, _scope_of(source.path, workspace))
    yield from file.findings
    if not file.is_readable or file.voiding_fault:
        return
    has_hook = has_our_hook(file)
    if not (file.layer or has_hook or "permissions" in file.data or any(file.ignored_variables())):
        return
    is_personal = source.path.name == "settings.local.json" or file.scope == "user"
    budget = checked_budget(source.path.parent, workspace, source, personal=is_personal)
    file = next(each for each in budget.files if each.path == source.path)
    yield from budget.check(file)
    yield from check_hook(file, budget)
    # Only this user's own files can tell which other hooks run on this machine.
    if has_hook or SETTING in file.data:
        personal = checked_budget(source.path.parent, workspace, source, personal=True)
        yield from check_competitors(file, personal)
        files = personal.files
        weaker = files[: [each.path for each in files].index(source.path)]
        yield from check_duplicates(file, weaker)


def _scope_of(path: Path, workspace: Workspace) -> str:
    """Return `user` for a file in the user's folder, and `project` for one in another `.claude`."""
    is_users = workspace.home and path.parent == Path(
        user_folder(workspace.environ, str(workspace.home))
    )
    if is_users:
        return "user"
    return "project" if path.parent.name == ".claude" else "file"
