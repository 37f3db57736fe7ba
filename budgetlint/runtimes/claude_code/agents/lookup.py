"""Finds the file that defines a sub-agent."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain

from budgetlint.runtimes.claude_code.agents.frontmatter import name_in
from budgetlint.runtimes.claude_code.plugins import (
    Plugin,
    installed_plugins,
    markdown_in,
    plugins_declared_in,
)
from budgetlint.runtimes.claude_code.reading import WorkspaceFiles


def find_agent(
    agent_type: str, project: str, files: WorkspaceFiles, launched: Iterable[Plugin] = ()
) -> tuple[str, str] | None:
    """The path and text of a sub-agent's file. The frontmatter's `name` decides, not the file's."""
    plugin_name, is_scoped, _ = agent_type.partition(":")
    if is_scoped:
        plugins = (
            each
            for each in chain(launched, reachable_plugins(project, files))
            if each.name == plugin_name
        )
        agents = plugin_agents(plugins, files)
    else:
        agents = own_agents(project, files, agent_type)
    return next(((path, text) for name, path, text in agents if name == agent_type), None)


def agents_called(typed: str, project: str, files: WorkspaceFiles) -> dict[str, str]:
    """Return the path of each sub-agent that a name can mean, with or without its plugin."""
    if found := find_agent(typed, project, files):
        return {typed: found[0]}
    agents = plugin_agents(reachable_plugins(project, files), files)
    return {name: path for name, path, _ in agents if name.endswith(f":{typed}")}


def agent_folders(project: str, files: WorkspaceFiles) -> list[str]:
    """Return the folders of sub-agents, the strongest first."""
    managed, user = files.outer_folders("agents")
    return list(dict.fromkeys([*managed, *files.claude_folders(project, "agents"), *user]))


def own_agents(
    project: str, files: WorkspaceFiles, sought: str = ""
) -> Iterator[tuple[str, str, str]]:
    """Type, path and text of the project's and the user's sub-agents, the strongest first.

    For speed, it starts with a file named `sought`, and skips files that lack that text.
    """
    own_file = f"{os.sep}{sought}.md"
    for folder in agent_folders(project, files):
        paths = files.markdown_under(folder)
        for path in sorted(paths, key=lambda path: not path.endswith(own_file)):
            text = files.text(path)
            if sought in text and (name := name_in(text)):
                yield name, path, text


def plugin_agents(
    plugins: Iterable[Plugin], files: WorkspaceFiles
) -> Iterator[tuple[str, str, str]]:
    """Type, path and text of each of these plugins' sub-agents."""
    for plugin in plugins:
        for path in markdown_in(plugin.agent_paths, files):
            if text := files.text(path):
                yield plugin.agent_type(path, name_in(text)), path, text


def reachable_plugins(project: str, files: WorkspaceFiles) -> Iterator[Plugin]:
    """Yield the installed plugins, then the project's own, which `--plugin-dir` can load."""
    yield from (plugin for _, plugin in installed_plugins(project, files))
    for folder in files.project_folders(project):
        yield from plugins_declared_in(folder, files)
