"""What a Claude Code session, or one sub-agent, loads before its first word."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from budgetlint.core import rules
from budgetlint.core.budget import Budget
from budgetlint.core.findings import Finding
from budgetlint.core.handshake import Handshake, LoadedText, Server, start_problem
from budgetlint.core.output.tokens import estimate_tokens, utf16_length
from budgetlint.core.syntax.source import Source
from budgetlint.core.wording import count, quote
from budgetlint.runtimes.claude_code.agents.frontmatter import body_of, frontmatter_of
from budgetlint.runtimes.claude_code.plugins import (
    Plugin,
    installed_plugins,
    markdown_in,
    plugins_declared_in,
)
from budgetlint.runtimes.claude_code.reading import WorkspaceFiles
from budgetlint.runtimes.claude_code.settings.budget import ClaudeCodeBudget
from budgetlint.runtimes.claude_code.startup import memory, unmeasured
from budgetlint.runtimes.claude_code.startup.agent_listing import agent_listing
from budgetlint.runtimes.claude_code.startup.built_in import built_in_part
from budgetlint.runtimes.claude_code.startup.costly_settings import check_costly_settings
from budgetlint.runtimes.claude_code.startup.instructions import LoadedInstructions
from budgetlint.runtimes.claude_code.startup.limits import DESCRIPTION_CAP
from budgetlint.runtimes.claude_code.startup.markdown import fields_of
from budgetlint.runtimes.claude_code.startup.session import (
    SessionSettings,
    value_at,
)
from budgetlint.runtimes.claude_code.startup.skills import (
    SkillListing,
    may_overfill,
    plugin_skills,
    skills_of,
)

if TYPE_CHECKING:  # every lint run loads this module, and mostly for a session
    from budgetlint.runtimes.claude_code.agents.budget import SubagentBudget

_DESCRIPTIONS_WARNED_ABOVE_TOKENS = 15_000
_REMEDIES = {
    "instructions": "Move what only some tasks need to a skill, or to a rule with `paths`",
    "import": "Shorten it. If only some tasks need it, remove the `@` and keep the path",
    "rule": "Give it `paths`, so that it loads only with the files that it is about",
    "memory": "Keep it as a short index, and move details to files beside it",
    "skill listing": "Shorten its description, or add `disable-model-invocation: true`",
    "agent description": "Shorten its description, and move examples to the prompt",
    "preloaded skill": "Take it out of `skills`: the sub-agent can load it when it needs it",
    "MCP server": "Remove the server, or its `alwaysLoad`, or deny the tools that you never use",
}


def handshake_of(budget: Budget) -> Handshake:
    if budget.name:
        return _of_subagent(budget)
    return _of_session(budget)


class _Session:
    """What a session and its sub-agents share."""

    def __init__(self, budget: ClaudeCodeBudget) -> None:
        self.budget, self.start = budget, budget.folder
        self.files = WorkspaceFiles(budget.workspace)
        self.settings = SessionSettings.of(budget)
        self.plugins = [
            plugin
            for key, plugin in installed_plugins(str(self.start), self.files)
            if self.settings.get("enabledPlugins", key)
        ]

    def instructions(self, *, managed_only: bool = False) -> LoadedInstructions:
        state = unmeasured.user_state(self.files)
        root = self.files.project_folders(str(self.start))[-1]
        approval = "projects", root, "hasClaudeMdExternalIncludesApproved"
        return LoadedInstructions(
            self.settings,
            self.start,
            self.files,
            may_leave_start=bool(state and value_at(state.data, *approval)),
            managed_only=managed_only,
        )

    def memory(self) -> list[LoadedText]:
        is_off = self.settings.switch("CLAUDE_CODE_DISABLE_CLAUDE_MDS")
        if is_off or not self.settings.has_memory or self.files.workspace.repository_only:
            return []
        chosen = self.settings.get("autoMemoryDirectory")
        folder = memory.session_memory_folder(str(self.start), chosen, self.files)
        return memory.loaded_memory(folder, self.files)

    def output_style(self) -> list[LoadedText]:
        if not (name := self.settings.get("outputStyle")):
            return []
        files, kind = self.files, "output-styles"
        managed, user = files.outer_folders(kind)
        folders = [*managed, *files.claude_folders(str(self.start), kind), *user]
        for path in markdown_in(folders, files):
            text = files.text(path)
            if fields_of(text).get("name", Path(path).stem) == name:
                return [LoadedText("output style", Path(path), body_of(text))]
        return []

    def servers(self) -> list[Server]:
        return unmeasured.session_servers(self.start, self.plugins, self.settings, self.files)

    def hook_files(self) -> list[unmeasured.JsonFile]:
        if self.settings.get("disableAllHooks"):
            return []
        own = [unmeasured.JsonFile(file.path, file.data) for file in self.budget.files]
        return own + [part for each in self.plugins for part in _hook_files(each, self.files)]


def _hook_files(plugin: Plugin, files: WorkspaceFiles) -> list[unmeasured.JsonFile]:
    return unmeasured.plugin_parts(plugin, "hooks", "hooks/hooks.json", files)


def _of_session(budget: ClaudeCodeBudget) -> Handshake:
    session = _Session(budget)
    start, settings, files = str(session.start), session.settings, session.files
    instructions, remembered = session.instructions(), session.memory()
    listing = SkillListing(skills_of(start, session.plugins, files), settings)
    agents = agent_listing(start, session.plugins, settings, files)
    return Handshake(
        [*instructions.loaded, *remembered, *listing.loaded, *agents, *session.output_style()],
        settings.estimator,
        notes=instructions.notes,
        cautions=[
            str(each) for file in budget.files for each in check_costly_settings(budget, file)
        ],
        problems=[
            *instructions.problems,
            *_check_listing(listing),
            *_check_commands(listing, settings),
            *_check_agents(agents, files),
        ],
        remedies=_REMEDIES,
        servers=session.servers(),
        others=unmeasured.hooks_in(session.hook_files(), unmeasured.SESSION_EVENTS),
        built_in=partial(built_in_part, settings, len(instructions.loaded) + len(remembered)),
        plugins=partial(_catalogue, session),
        plugin_problems=partial(_check_catalogue, session),
    )


def _catalogue(session: _Session) -> dict[str, Handshake]:
    offered = plugins_declared_in(str(session.start), session.files)
    return {each.name: _of_plugin(each, session.settings, session.files) for each in offered}


def _check_catalogue(session: _Session) -> list[Finding]:
    """Report each plugin that overfills the skill listing by itself."""
    settings, files, found = session.settings, session.files, list[Finding]()
    for plugin in may_overfill(plugins_declared_in(str(session.start), files), settings, files):
        found += _check_listing(SkillListing(plugin_skills([plugin], files), settings), plugin)
    return found


def _of_plugin(plugin: Plugin, settings: SessionSettings, files: WorkspaceFiles) -> Handshake:
    """Return what the plugin adds to a session that has nothing else."""
    listing = SkillListing(plugin_skills([plugin], files), settings)
    agents = agent_listing(None, [plugin], settings, files)
    hooks = unmeasured.hooks_in(_hook_files(plugin, files), unmeasured.SESSION_EVENTS)
    return Handshake(
        [*listing.loaded, *agents],
        settings.estimator,
        servers=list(unmeasured.plugin_servers(plugin, settings, files)),
        others=hooks,
    )


def _check_listing(listing: SkillListing, plugin: Plugin | None = None) -> Iterator[Finding]:
    if not (lost := listing.undescribed):
        return
    owner = f"with the plugin {quote(plugin.name)} alone, " if plugin else ""
    problem = (
        f"{owner}the skill listing needs {listing.needed:,} characters, and Claude Code gives it "
        f"{listing.limit:,}, so {len(lost):,} of {count(len(listing.loaded), 'skill')} and "
        "commands reach the model as a name without a description"
    )
    remedy = (
        "Shorten descriptions, add `disable-model-invocation: true` to those that only users "
        "start, or " + ("split the plugin" if plugin else "raise `skillListingBudgetFraction`")
    )
    yield start_problem(
        rules.TEXT_CUT,
        listing.skills[0].source,
        problem,
        remedy,
        subject="skill-listing",
        identity=[plugin.name] if plugin else [],
        amount=listing.needed - listing.limit,
    )


def _check_commands(listing: SkillListing, settings: SessionSettings) -> Iterator[Finding]:
    """Report each command whose description is cut or lost. A skill has a check of its own."""
    cap = settings.get(DESCRIPTION_CAP)
    for command in listing.skills:
        if not command.is_command or command.listed_as(settings) != "on":
            continue
        if (length := utf16_length(command.description)) > cap:
            problem = (
                f"this command's description has {length:,} characters, and the skill listing "
                f"keeps only {cap:,}"
            )
            remedy = f"Shorten the text, or raise `{DESCRIPTION_CAP}`"
        elif not command.fields and "description:" in frontmatter_of(command.source.text):
            problem = "Claude Code cannot read this frontmatter, so the description is lost"
            remedy = "Correct the YAML, for example by quoting each value"
        else:
            continue
        yield start_problem(
            rules.TEXT_CUT,
            command.source,
            problem,
            remedy,
            subject="command",
            identity=[command.name],
        )


def _check_agents(agents: Sequence[LoadedText], files: WorkspaceFiles) -> Iterator[Finding]:
    tokens = estimate_tokens(sum(len(each.text) for each in agents))  # Claude Code's own rule
    if tokens > _DESCRIPTIONS_WARNED_ABOVE_TOKENS and (path := agents[0].path):
        problem = (
            f"the descriptions of {count(len(agents), 'sub-agent')} take {tokens:,} tokens by "
            f"Claude Code's count, in every request. It warns above "
            f"{_DESCRIPTIONS_WARNED_ABOVE_TOKENS:,}"
        )
        remedy = "Shorten the descriptions, or remove the sub-agents that nobody uses"
        source = Source(path, files.text(str(path)))
        yield start_problem(
            rules.LARGE_START, source, problem, remedy, subject="agent-listing", amount=tokens
        )


def _of_subagent(budget: "SubagentBudget") -> Handshake:
    from budgetlint.runtimes.claude_code.agents.definition import MOST_SKILLS

    agent, own = budget.state, budget.settings()
    session, definition = _Session(agent.session), agent.definition
    fields = fields_of(agent.source.text)
    settings, files = session.settings.on_model(fields.get("model")), session.files
    start = str(session.start)
    instructions = session.instructions(managed_only=own["omitClaudeMd"].value)
    loaded = [LoadedText("prompt", agent.source.path, definition.prompt), *instructions.loaded]
    if not own["omitClaudeMd"].value:
        loaded += session.memory()
    if (scope := own["memory"].value) and settings.has_memory:
        folder = memory.agent_memory_folder(
            scope, agent.name, str(agent.session.state.project), files
        )
        loaded += memory.loaded_memory(folder, files)
    plugins = [*session.plugins, *filter(None, [agent.plugin])]
    names, has_listing = list(dict.fromkeys(own["skills"].value or ())), definition.may_use("Skill")
    found = skills_of(start, plugins, files) if names or has_listing else []
    skills = {skill.name: skill for skill in reversed(found)}
    if has_listing:
        loaded += SkillListing(found, settings).loaded
    cautions = []
    for name in names[:MOST_SKILLS]:
        skill = skills.get(name) or (agent.plugin and skills.get(f"{agent.plugin.name}:{name}"))
        if not skill:
            cautions.append(f"the skill {quote(name)} was not found, so it is not counted")
        elif skill.is_for_users_only:
            cautions.append(f"{quote(name)} has `disable-model-invocation`, so it is not preloaded")
        else:
            loaded.append(LoadedText("preloaded skill", skill.path, skill.body))
    if len(names) > MOST_SKILLS:
        cautions.append(f"only {MOST_SKILLS} of its {len(names)} skills are preloaded")
    servers = session.servers() if definition.may_use("mcp__") else []
    for inline in fields["mcpServers"] if isinstance(fields.get("mcpServers"), list) else ():
        servers += unmeasured.servers_in(agent.source.path, inline, settings)
    notes = [*instructions.notes, "Claude Code's own prompt and tools are not counted"]
    if scope and settings.has_memory:
        notes.append("`memory` also adds about 13 KB of Claude Code's own prompt")
    return Handshake(
        loaded,
        settings.estimator,
        notes=notes,
        cautions=[*cautions, *(each.text for each in instructions.problems)],
        remedies=_REMEDIES,
        servers=servers,
        others=unmeasured.hooks_in(session.hook_files(), ["SubagentStart"]),
    )
