"""Which rules run on an agent file and on a config.yaml."""

from collections.abc import Iterator

from budgetlint.core import rules
from budgetlint.core.config.document import Document, unreadable
from budgetlint.core.config.unknown_keys import schema_findings
from budgetlint.core.file_type import Context
from budgetlint.core.findings import Finding
from budgetlint.core.syntax.source import Source
from budgetlint.runtimes.abbyfile.files.agent import Agent
from budgetlint.runtimes.abbyfile.files.faults import check_commands, check_dropped
from budgetlint.runtimes.abbyfile.files.manifest import listing_of
from budgetlint.runtimes.abbyfile.files.overrides import Overrides
from budgetlint.runtimes.abbyfile.rules import (
    caps,
    layout,
    no_effect,
    policy,
    scalars,
    stale_subagent,
    tools,
)
from budgetlint.runtimes.abbyfile.rules.checked_budget import CheckedBudget


def agent_documents(source: Source) -> list[Document]:
    return Agent.as_meant(source).documents


def check_agent(source: Source, context: Context) -> Iterator[Finding]:
    agent = Agent.as_meant(source)
    yield from layout.check_layout(agent)
    yield from check_dropped(agent)
    yield from schema_findings(agent.documents)
    for document in agent.documents:
        yield from scalars.check_scalars(document, is_frontmatter=True)
        yield from scalars.check_blank_items(document)
    yield from tools.check_allowed_tools(agent)
    if not agent.is_parsed:
        return
    listing = listing_of(source.path, context.workspace)
    config = context.overrides
    overrides = context.workspace.remember(config, lambda: Overrides(config)) if config else None
    subject = CheckedBudget(agent, overrides, listing)
    yield from check_commands(agent.documents[-1], agent.settings_path)
    yield from scalars.check_memory(agent)
    yield from tools.check_tools(subject, context.options.get("extra-tools", ()))
    yield from no_effect.check_model(agent)
    if listing is None:
        yield from no_effect.check_unlisted(agent, context.workspace)
    yield from caps.check_inline_large(subject)
    yield from stale_subagent.check_generated(agent, listing, context.workspace)
    yield from _check_budget(subject, context)


def check_overrides(source: Source, context: Context) -> Iterator[Finding]:
    overrides = Overrides(source)
    yield from overrides.faults
    yield from scalars.check_scalars(overrides.document, is_frontmatter=False)
    yield from scalars.check_blank_items(overrides.document)
    yield from no_effect.check_unused_overrides(overrides)
    if not (context.overrides and context.overrides.path == source.path):
        yield from _check_budget(CheckedBudget(None, overrides, None), context)


def _check_budget(subject: CheckedBudget, context: Context) -> Iterator[Finding]:
    yield from policy.check_policy(subject, context.options.get("policy", {}))
    if not subject.has_binary:
        yield from no_effect.check_file_only(subject)
        return
    yield from caps.check_caps(subject)
    yield from caps.check_eager_prompt(subject, context.workspace)
    yield from caps.check_spills(subject)
    yield from no_effect.check_uncut(subject)
    yield from no_effect.check_shadowed(subject)


def refusals(agent: Agent) -> list[Finding]:
    """The faults for which `abby build` refuses an agent, read as Abbyfile reads it."""
    if fault := unreadable(agent.source):
        return [fault]
    found = [finding for document in agent.documents for finding in document.findings]
    if agent.is_parsed:
        found += check_commands(agent.documents[-1], agent.settings_path)
        found += caps.check_inline_large(CheckedBudget(agent, None, None))
        found += tools.check_return_fields(agent)
        found += [
            rules.MISPLACED_KEY.at(agent.documents[-1].span(unknown.entry.value), *_INLINE_AT_BASE)
            for unknown in agent.documents[-1].unknown_keys
            if unknown.entry.name == "inline_large" and unknown.parent[-1:] == ("context_budget",)
            if getattr(unknown.entry.value, "value", None) is True
        ]
    if not found and agent.documents:
        return []
    # A fault of the layout is the cause of whatever else is wrong.
    return list(layout.check_layout(agent.meant())) or found


def misreadings(agent: Agent) -> list[Finding]:
    """Return the settings that Abbyfile ignores or misreads in an agent that builds."""
    meant = agent.meant()
    return [*layout.check_layout(meant), *check_dropped(meant)]


_INLINE_AT_BASE = "`inline_large` is valid only for one tool", "Move it under `per_tool`"
