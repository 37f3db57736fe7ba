"""What an OpenCode session starts with. It cuts none of it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from budgetlint.core.budget import Budget
from budgetlint.core.handshake import Handshake, LoadedText, Unmeasured
from budgetlint.core.skills import REMEDIES
from budgetlint.core.syntax.globs import alternatives
from budgetlint.core.syntax.source import display_path
from budgetlint.core.workspace import Workspace, absolute
from budgetlint.runtimes.opencode import listings
from budgetlint.runtimes.opencode.places import (
    FOLDER_NAME,
    NO_PROJECT_FILES,
    extra_folder,
    is_on,
    project_folders,
    user_folder,
)

_NO_CLAUDE_FILES = ("OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT")
_CONTEXT_HOOK = re.compile(r"\bchat\.(?:system\.transform|message)\b")


def handshake_of(budget: Budget) -> Handshake:
    workspace = budget.workspace
    own_folder = extra_folder(budget.folder, workspace) or user_folder(workspace)
    reads_claude = not any(
        workspace.environ.get(name) in ("1", "true", "yes", "on", "y") for name in _NO_CLAUDE_FILES
    )
    personal = [own_folder / "AGENTS.md"] if own_folder else []
    personal += [workspace.home / ".claude/CLAUDE.md"] if workspace.home and reads_claude else []
    roles = dict.fromkeys([*filter(workspace.is_file, personal)][:1], "user instructions")

    if is_on(NO_PROJECT_FILES, workspace):
        folders = [own_folder] if own_folder else []
    else:
        folders = project_folders(budget.folder, workspace)
        for name in ("AGENTS.md", *["CLAUDE.md"] * reads_claude, "CONTEXT.md"):
            if found := [each / name for each in folders if workspace.is_file(each / name)]:
                roles = dict.fromkeys(found, "instructions") | roles
                break

    entries = _listed_instructions(budget)
    patterns = [each for each in entries if not each.startswith(("http://", "https://"))]
    for pattern in patterns:
        for path in _files_matching(pattern, folders, workspace):
            roles.setdefault(path, "listed in `instructions`")

    loaded, warnings = [], []
    for path, role in roles.items():
        try:
            text = workspace.read(path).text_without_bom
        except OSError as error:
            warnings.append(f"{display_path(path)} is left out: {error.strerror}")
        else:
            loaded += [LoadedText(role, path, text)] if text else []
    urls = [Unmeasured("URL", url, path) for url, path in entries.items() if url not in patterns]
    skills, problems = listings.skill_listing(budget)
    return Handshake(
        [*loaded, *skills, *listings.agent_listing(budget)],
        budget.token_estimator,
        cautions=warnings,
        problems=problems,
        remedies=REMEDIES,
        servers=list(listings.servers(budget)),
        others=[*urls, *_context_plugins(budget)],
    )


def _context_plugins(budget: Budget) -> Iterator[Unmeasured]:
    """Yield the local plugins that can add to the system prompt or to the user's message."""
    workspace = budget.workspace
    project = (each / FOLDER_NAME for each in project_folders(budget.folder, workspace))
    for folder in filter(None, (user_folder(workspace), *project)):
        for plugins in (folder / "plugin", folder / "plugins"):
            for path in (plugins / name for name in workspace.children(plugins)):
                with suppress(OSError):
                    if hook := _CONTEXT_HOOK.search(workspace.read(path).text):
                        yield Unmeasured("hook", f"{hook[0]}: {path.name}", path)


def _listed_instructions(budget: Budget) -> dict[str, Path]:
    """Return the entries of `instructions`, each with its file.

    They add up, except among the user's three files.
    """
    lists: dict[object, dict[str, Path]] = {}
    for file in budget.files:
        if isinstance(entries := file.data.get("instructions"), list):
            texts = {each: file.path for each in entries if isinstance(each, str)}
            lists[file.scope if file.scope == "user" else file] = texts
    return {entry: path for texts in lists.values() for entry, path in texts.items()}


def _files_matching(pattern: str, folders: list[Path], workspace: Workspace) -> Iterator[Path]:
    if pattern.startswith("~/"):
        pattern = str(workspace.home / pattern[2:]) if workspace.home else ""
    if Path(pattern).is_absolute():  # only its last part is a pattern
        if workspace.repository_only:
            return
        folders, pattern = [Path(pattern).parent], Path(pattern).name
    for folder in folders:
        for alternative in alternatives(pattern):
            yield from _glob(folder, alternative.split("/"), workspace)


def _glob(folder: Path, steps: list[str], workspace: Workspace) -> list[Path]:
    found = {folder}
    for number, step in enumerate(steps, 1):
        if step == "**":
            files = {file for each in found for file in workspace.files_under(each)}
            holders = {file.parent for file in files}
            inner = {each for holder in holders for each in (holder, *holder.parents)}
            below = {each for each in inner if not found.isdisjoint(each.parents)}
            found = files if number == len(steps) else found | below
        elif re.search(r"[*?[]", step):
            names = ((each, name) for each in found for name in workspace.children(each))
            found = {each / name for each, name in names if fnmatchcase(name, step)}
        else:
            found = {absolute(each / step) for each in found}
    return sorted(filter(workspace.is_file, found))
