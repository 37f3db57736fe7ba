"""What a Claude Code session, or one sub-agent, loads of the user's files before its first word."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from budgetlint.core.budget import Budget
from budgetlint.core.handshake import Handshake, LoadedText
from budgetlint.core.syntax.source import Source
from budgetlint.core.wording import quote
from budgetlint.runtimes.claude_code.agents import lookup
from budgetlint.runtimes.claude_code.agents.budget import Subagent, SubagentBudget
from budgetlint.runtimes.claude_code.agents.budget_checks import memory_turned_off_by
from budgetlint.runtimes.claude_code.agents.definition import MOST_SKILLS, Definition
from budgetlint.runtimes.claude_code.plugins import Plugin, installed_plugins
from budgetlint.runtimes.claude_code.reading import WorkspaceFiles
from budgetlint.runtimes.claude_code.settings.budget import ClaudeCodeBudget
from budgetlint.runtimes.claude_code.startup import memory
from budgetlint.runtimes.claude_code.startup.instructions import LoadedInstructions
from budgetlint.runtimes.claude_code.startup.skills import skill_listing, skills_of

_DESCRIPTIONS_WARNED_ABOVE_TOKENS = 15_000
_NOT_COUNTED = "Claude Code's own prompt, its tools' definitions and MCP servers are not counted"


def handshake_of(budget: Budget) -> Handshake:
    if isinstance(budget.state, Subagent):
        return _of_subagent(budget)
    return _of_session(budget)


def _of_session(session: ClaudeCodeBudget) -> Handshake:
    files, settings = WorkspaceFiles(session.workspace), session.settings()
    start = session.folder
    instructions = LoadedInstructions(session, start)
    plugins = _enabled_plugins(session, files)
    listing, warnings = skill_listing(skills_of(str(start), plugins, files).values(), settings)
    descriptions = list(_descriptions(str(start), plugins, files))
    if (tokens := Handshake(descriptions).tokens) > _DESCRIPTIONS_WARNED_ABOVE_TOKENS:
        warnings.append(
            f"the sub-agents' descriptions take about {tokens:,} tokens. Claude Code warns above "
            f"{_DESCRIPTIONS_WARNED_ABOVE_TOKENS:,}, and cuts none"
        )
    loaded = [*instructions.loaded, *listing, *descriptions]
    if not memory_turned_off_by(settings) and not session.workspace.repository_only:
        chosen = settings["autoMemoryDirectory"].value
        folder = memory.session_memory_folder(str(start), chosen, files)
        loaded += memory.loaded_memory(folder, files)
    return Handshake(loaded, [*instructions.notes, _NOT_COUNTED], instructions.warnings + warnings)


def _enabled_plugins(session: ClaudeCodeBudget, files: WorkspaceFiles) -> list[Plugin]:
    enabled: dict[str, object] = {}
    for file in session.files:
        switches = files.json_object(str(file.path)).get("enabledPlugins")
        enabled |= switches if isinstance(switches, dict) else {}
    installed = installed_plugins(str(session.state.project), files)
    return [plugin for key, plugin in installed if enabled.get(key)]


def _descriptions(start: str, plugins: list[Plugin], files: WorkspaceFiles) -> Iterator[LoadedText]:
    seen = set()
    for name, path, text in chain(
        lookup.own_agents(start, files), lookup.plugin_agents(plugins, files)
    ):
        description = Definition(Source(Path(path), text)).value("description")
        if description and name not in seen:
            seen.add(name)
            yield LoadedText(
                "agent description", Path(path), len(f"- {name}: {description}".encode())
            )


def _of_subagent(budget: SubagentBudget) -> Handshake:
    session, files, own = budget.state.session, WorkspaceFiles(budget.workspace), budget.settings()
    project = str(session.state.project)
    instructions = LoadedInstructions(
        session, budget.folder, managed_only=own["omitClaudeMd"].value
    )
    prompt = LoadedText(
        "prompt", budget.state.source.path, len(budget.state.definition.prompt.encode())
    )
    loaded, warnings = [prompt, *instructions.loaded], instructions.warnings
    if (scope := own["memory"].value) and not memory_turned_off_by(session.settings()):
        folder = memory.agent_memory_folder(scope, budget.state.name, project, files)
        loaded += memory.loaded_memory(folder, files)
    names = list(dict.fromkeys(own["skills"].value or ()))
    plugins = [*_enabled_plugins(session, files), *filter(None, [budget.state.plugin])]
    skills = skills_of(project, plugins, files) if names else {}
    for name in names[:MOST_SKILLS]:
        skill = skills.get(name) or (
            budget.state.plugin and skills.get(f"{budget.state.plugin.name}:{name}")
        )
        if not skill:
            warnings.append(f"the skill {quote(name)} was not found, so it is not counted")
        elif skill.is_for_users_only:
            warnings.append(f"{quote(name)} has `disable-model-invocation`, so it is not preloaded")
        else:
            loaded.append(LoadedText("preloaded skill", skill.path, len(skill.body.encode())))
    if len(names) > MOST_SKILLS:
        warnings.append(f"only {MOST_SKILLS} of its {len(names)} skills are preloaded")
    return Handshake(loaded, [*instructions.notes, _NOT_COUNTED], warnings)
