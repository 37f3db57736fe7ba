"""Checks one settings file."""

from collections.abc import Iterator

from budgetlint.core.findings import Finding
from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.claude_code.hook.handlers import COMMAND
from budgetlint.runtimes.claude_code.hook.rules import check_duplicates, check_hook
from budgetlint.runtimes.claude_code.settings.budget import checked_budget
from budgetlint.runtimes.claude_code.settings.file import SettingsFile, names_a_budget


def check_settings(source: Source, workspace: Workspace) -> Iterator[Finding]:
    file = SettingsFile(source)
    has_hook = any(file.handlers.values()) if file.is_readable else COMMAND in source.text
    if not (file.is_readable or has_hook or source.too_large or names_a_budget(source)):
        return  # broken, but not a budget
    yield from file.findings
    if not (file.layer or has_hook):
        return
    is_personal = source.path.name == "settings.local.json"
    budget = checked_budget(source.path.parent, workspace, source, personal=is_personal)
    file = next(each for each in budget.files if each.path == source.path)
    yield from budget.check(file)
    yield from check_hook(file, budget.files)
    if has_hook:
        # Only this user's own files can tell that the hook runs twice on this machine.
        files = checked_budget(source.path.parent, workspace, source, personal=True).files
        weaker = files[: [each.path for each in files].index(source.path)]
        yield from check_duplicates(file, weaker)
