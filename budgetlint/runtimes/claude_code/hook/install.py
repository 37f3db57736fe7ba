"""Puts the hook into a settings file, or takes it out."""

from __future__ import annotations

import os
import shlex
import shutil
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from budgetlint.core.budget import Change
from budgetlint.core.config.document import Document
from budgetlint.core.output.cache_store import CacheStore
from budgetlint.core.syntax.source import display_path
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.claude_code.hook import entries
from budgetlint.runtimes.claude_code.hook.handlers import COMMAND
from budgetlint.runtimes.claude_code.hook.rules import HOOKS_OFF, check_duplicates, hook_gap
from budgetlint.runtimes.claude_code.tools import SETTING

if TYPE_CHECKING:
    from budgetlint.runtimes.claude_code.settings.budget import ClaudeCodeBudget
    from budgetlint.runtimes.claude_code.settings.file import SettingsFile


def install(before: ClaudeCodeBudget, *, allow_read: bool = False) -> Change:
    scope = before.selection.scope or before.loaded.default_scope
    path, command, rule = before.config_path(), _command_for(scope), _read_rule()

    def edit(document: Document) -> Document:
        hooked = entries.with_hook(document, command)
        return entries.with_permission(hooked, rule) if allow_read else hooked

    was_there = any(file.path == path and _has_hook(file) for file in before.files)
    done = "updated the hook in" if was_there else "installed the hook in"
    lines = [f"{done if before.edit_file(edit) else 'the hook is already in'} {display_path(path)}"]
    budget = before.reopened()
    warnings, notes = list(_obstacles(budget, scope)), []
    if not was_there and command == COMMAND and not shutil.which("budget"):
        warnings.append(
            "`budget` is not on PATH, where Claude Code will look for it. "
            "With `--scope local`, its full path is written instead"
        )
    if not any(name.startswith(SETTING) for file in budget.files for name in file.layer):
        notes.append(
            "no limits are set yet. Try `budget config set bash.maxBytes 10KB "
            "--runtime claude-code`"
        )
    if allow_read:
        lines.append(f"allowed {rule}")
    elif not any(rule in entries.allowed_rules(file) for file in budget.files):
        notes.append(
            "the model needs your permission to read a saved output. "
            f"`--allow-read` adds the rule `{rule}`"
        )
    return Change(lines, warnings, notes)


def uninstall(budget: ClaudeCodeBudget) -> Change:
    def edit(document: Document) -> Document:
        return entries.without_permission(entries.without_hook(document), _read_rule())

    done = "removed the hook from" if budget.edit_file(edit) else "the hook is not in"
    notes = [
        f"it is still in {display_path(file.path)} (--scope {file.scope})"
        for file in budget.reopened().files
        if _has_hook(file)
    ]
    return Change([f"{done} {display_path(budget.config_path())}"], notes=notes)


def _has_hook(file: SettingsFile) -> bool:
    return any(file.handlers.values())


def _obstacles(budget: ClaudeCodeBudget, scope: str) -> Iterator[str]:
    """What keeps the hook that was just installed from running exactly once."""
    if hook_gap(budget.files, "PostToolUse", "Bash") == HOOKS_OFF:
        yield "`disableAllHooks` is set, so Claude Code will not run it"
    for file in budget.files:
        if file.path == budget.config_path():
            yield from (finding.text for finding in check_duplicates(file, budget.files))
    reaches_subfolders = scope == "user" or (scope == "local" and os.name != "nt")
    if budget.state.project != budget.folder and not reaches_subfolders:
        wider = "user" if os.name == "nt" else "local"
        yield (
            f"a session started in {budget.folder} will not read that file. Start Claude Code in "
            f"{budget.state.project}, or install with `--scope {wider}`"
        )


def _read_rule() -> str:
    """The permission to read saved outputs. Claude Code marks an absolute path with `//`."""
    folder, home = CacheStore().folder, Workspace().home
    if home and folder.is_relative_to(home):
        return f"Read(~/{folder.relative_to(home).as_posix()}/**)"
    return f"Read(//{folder.as_posix().lstrip('/')}/**)"


def _command_for(scope: str) -> str:
    """The hook's command: plain in a shared file, and with its full path in a personal one."""
    script = shutil.which("budget", path=sysconfig.get_path("scripts")) or shutil.which("budget")
    if scope == "project" or not script:
        return COMMAND
    return f"{shlex.quote(Path(script).absolute().as_posix())} hook"
