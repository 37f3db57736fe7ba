"""What may keep `read_file` from delivering the hook's text. The output would then be lost."""

from __future__ import annotations

import json
import re
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from budgetlint.core.hooks.handlers import list_at, pattern_matches
from budgetlint.core.hooks.status import DECLARE_HARMLESS
from budgetlint.core.secrets import mask_secrets
from budgetlint.core.syntax.source import display_path
from budgetlint.core.wording import quote
from budgetlint.runtimes.gemini.hook import READ, SHELL
from budgetlint.runtimes.gemini.hook.handlers import extensions, other_hooks
from budgetlint.runtimes.gemini.places import AGENTS, FOLDER, user_folder

if TYPE_CHECKING:
    from budgetlint.runtimes.gemini.budget import GeminiBudget

_NAMES = {READ, "ReadFileTool"}
_FOR_OTHER_TOOLS = {"mcpName", "commandPrefix", "commandRegex"}
_AGENT_TOOLS = re.compile(r"(?m)^tools:.*(?:\n[ \t-].*)*")


def why_it_cannot_read(budget: GeminiBudget) -> str | None:
    """The first obstacle in the session's files, as a clause."""
    workspace = budget.workspace
    excluded = (name for file in budget.files for name in list_at(file.data, "tools", "exclude"))
    if _NAMES & set(map(str, excluded)):
        return "`tools.exclude` names it"
    core = budget.written("tools", "core")
    if core and isinstance(core[-1], list) and not _NAMES & set(map(str, core[-1])):
        return "`tools.core` leaves it out"
    if budget.state.temporary_folder.is_relative_to(budget.folder):
        return "the project's ignore files may hide Gemini CLI's own folder from it"
    for guard in other_hooks(budget, "BeforeTool", READ):
        return (
            f"{quote(mask_secrets(guard.label))} in {display_path(guard.path)} may refuse it. "
            f"If it never does, {DECLARE_HARMLESS}"
        )
    folders = [budget.folder / FOLDER, *filter(None, [user_folder(workspace)]), *extensions(budget)]
    folders += [file.path.parent for file in budget.files if file.scope == "system"]
    sample = budget.state.temporary_folder / "tool-outputs" / "session-0" / "0.0.txt"
    for path in _policy_files(budget, folders):
        if any(_restricts(rule, sample) for rule in _rules_in(workspace.read(path).text)):
            return f"a rule in {display_path(path)} restricts it"
    for path in (each for at in folders for each in workspace.files_under(at / AGENTS, ".md")):
        listed = _AGENT_TOOLS.search(workspace.read(path).text)
        if listed and READ not in listed[0] and re.search(f"{SHELL}|mcp_", listed[0]):
            return f"the sub-agent {display_path(path)} does not have it"
    return None


def _policy_files(budget: GeminiBudget, folders: list[Path]) -> list[Path]:
    workspace, places = budget.workspace, [folder / "policies" for folder in folders]
    for key in ("policyPaths", "adminPolicyPaths"):
        for name in (str(name) for file in budget.files for name in list_at(file.data, key)):
            home = workspace.home if name.startswith("~/") else None
            places.append(home / name[2:] if home else budget.folder / name)
    files = [path for path in places if path.suffix == ".toml" and workspace.is_file(path)]
    return files + [path for place in places for path in workspace.files_under(place, ".toml")]


def _rules_in(policy: str) -> list[dict[str, Any]]:
    """Gemini CLI skips a policy that it cannot parse."""
    try:
        rules = list_at(tomllib.loads(policy.removeprefix("\ufeff")), "rule")
    except (ValueError, RecursionError):
        return []
    return [rule for rule in rules if isinstance(rule, dict)]


def _restricts(rule: dict[str, Any], file: Path) -> bool:
    tools = set(map(str, list_at(rule, "toolName") or [rule.get("toolName")]))
    arguments = json.dumps({"file_path": str(file)}, separators=(",", ":"), ensure_ascii=False)
    return (
        rule.get("decision") in ("deny", "ask_user")
        and bool(tools & {READ, "*"})
        and not _FOR_OTHER_TOOLS & rule.keys()
        and pattern_matches(str(rule.get("argsPattern") or "."), arguments)
    )
