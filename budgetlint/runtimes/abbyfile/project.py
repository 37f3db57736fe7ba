"""A project's agents: which one a command means, and where a new one goes."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from budgetlint.core.budget import Selection
from budgetlint.core.config.spelling import did_you_mean
from budgetlint.core.discovery import Discovery
from budgetlint.core.errors import BudgetError, UsageError
from budgetlint.core.syntax.source import Source, relative_path
from budgetlint.core.walk import walk
from budgetlint.core.wording import listing, quote
from budgetlint.core.workspace import Workspace, absolute
from budgetlint.runtimes.abbyfile.declaration import AGENT
from budgetlint.runtimes.abbyfile.files.agent import Agent
from budgetlint.runtimes.abbyfile.files.manifest import (
    FIRST_VERSION,
    MANIFEST_NAMES,
    Listing,
    Manifest,
    listing_of,
    nearest_manifest,
)
from budgetlint.runtimes.abbyfile.frontmatter.delimiters import is_one_plain_block, looks_like_agent

# Without a manifest, agents are looked for this deep, so that a command in HOME starts at once.
_SEARCH_DEPTH = 3
_SUBAGENTS = (".claude", "agents")


class SeveralAgents(UsageError):
    """More than one agent fits, so the user must choose."""


class FoundAgent(NamedTuple):
    name: str
    path: Path | None
    """None for an installed agent, whose source file is not known."""
    listing: Listing | None = None


def installed_agents(workspace: Workspace) -> Path | None:
    """The folder of the user's installed agents. None without a home folder."""
    return workspace.home and workspace.home / ".abbyfile"


def subagent_file(root: Path, name: str) -> Path:
    return root.joinpath(*_SUBAGENTS, f"{name}.md")


def find_agent(selection: Selection, workspace: Workspace) -> FoundAgent | None:
    """The agent with that path, project name or installed name; else the project's only one."""
    typed, folder = selection.agent, selection.folder
    if typed and workspace.is_file(path := absolute(folder / typed)):
        source = workspace.read(path)
        if path.name in MANIFEST_NAMES or path.suffix in (".yaml", ".yml", ".json", ".py"):
            remedy = "Use -a for an agent's file or name, and --overrides for a config.yaml"
            if path.suffix == ".py":
                remedy = (
                    "Python code is not run, so use -a to name the file that contains the "
                    "`agent_config = {...}`"
                )
            raise UsageError(f"{quote(typed)} contains no agent. {remedy}")
        return _at(source, workspace)
    agents = project_agents(folder, workspace)
    matches = [agent for agent in agents if typed in (None, agent.name)]
    if len(matches) > 1:
        unique = len({agent.name for agent in matches}) == len(matches)
        labels = [a.name if unique or not a.path else relative_path(a.path) for a in matches]
        remedy = f"Choose one with -a: {listing(labels)}"
        raise SeveralAgents(f"this project has several agents. {remedy}")
    if matches or typed is None:
        return matches[0] if matches else None
    installed = []
    if home := installed_agents(workspace):
        installed += [path.name for path in home.glob("*/") if path.name != "bin"]
        installed += [path.stem for path in home.glob("bin/*")]
    if typed in installed:
        return FoundAgent(typed, None)
    known = [*(agent.name for agent in agents), *installed]
    remedy = did_you_mean(typed, known) or "Use -a with the path of the agent's file"
    raise UsageError(
        f"{quote(typed)} is not a file, an agent of this project, or one in ~/.abbyfile. {remedy}"
    )


def project_agents(folder: Path, workspace: Workspace) -> list[FoundAgent]:
    if manifest := nearest_manifest(folder, workspace):
        if not manifest.listings and manifest.document.findings:
            raise UsageError(str(manifest.document.findings[0]))
        return [FoundAgent(key, entry.path, entry) for key, entry in manifest.listings.items()]
    below = list(_agents_below(folder, workspace))
    repository = None if below else workspace.repository_of(folder.parent)
    is_inside = repository and not workspace.exists(folder / ".git")
    return list(_agents_below(repository, workspace)) if repository and is_inside else below


def manifest_path(folder: Path, workspace: Workspace) -> Path:
    """The nearest manifest, or where the project's first one goes."""
    existing = nearest_manifest(folder, workspace)
    return existing.document.source.path if existing else folder / MANIFEST_NAMES[0]


def place_for(
    name: str, path: Path | None, folder: Path, workspace: Workspace
) -> tuple[Path, Source | None]:
    """The file of a new agent, and the manifest's text with that agent in it.

    A project with agents and no manifest gets none: it would hide those that it does not list.
    """
    from budgetlint.core.config.editing import set_value

    existing = nearest_manifest(folder, workspace)
    manifest = existing or Manifest(Source(folder / MANIFEST_NAMES[0], 'version: "1"\n'))
    document = manifest.document
    root = document.source.path.parent
    if slot := document.slots.get(("agents", name)):
        raise BudgetError(f"{document.key_span(slot)} lists {quote(name)} already. Rename one")
    target = absolute(path or root / "agents" / f"{name}.md")
    if not path and any(each.parts[-2:] == _SUBAGENTS for each in target.parents):
        raise UsageError(
            "Claude Code would load the new file as a sub-agent. Run this outside .claude"
        )
    unlisted = [] if existing else [a for a in _agents_below(root, workspace) if not a.listing]
    for other in unlisted:
        if other.name == name and other.path:
            raise BudgetError(
                f"{relative_path(other.path)} is called {quote(name)} too. Rename one"
            )
    if unlisted:
        return target, None
    relative = os.path.relpath(target, root).replace(os.sep, "/")
    for key, value in (("path", relative), ("version", FIRST_VERSION)):
        document = set_value(document, ("agents", name, key), value)
    return target, document.source


def _agents_below(root: Path, workspace: Workspace) -> Iterator[FoundAgent]:
    deepest = len(root.parts) + _SEARCH_DEPTH
    paths = walk(
        root, enters=lambda folder: len(Path(folder).parts) <= deepest, inputs=workspace.inputs
    )
    for source in Discovery([AGENT]).find(paths, workspace):
        if _is_agent(source) or listing_of(source.path, workspace):
            yield _at(source, workspace)


def _is_agent(source: Source) -> bool:
    """Whether it is an Abbyfile agent, and not a plain Claude Code sub-agent with a budget."""
    is_subagent = any(folder.parts[-2:] == _SUBAGENTS for folder in source.path.parents)
    return looks_like_agent(source.text) and not (is_subagent and is_one_plain_block(source.text))


def _at(source: Source, workspace: Workspace) -> FoundAgent:
    entry = listing_of(source.path, workspace)
    return FoundAgent(entry.key if entry else Agent.as_meant(source).name, source.path, entry)
