"""Reads and checks each type of file that OpenCode has."""

import re
from collections.abc import Iterable
from contextlib import suppress

from budgetlint.core.budget import Budget
from budgetlint.core.file_type import Context
from budgetlint.core.findings import Finding
from budgetlint.core.rules import SYNTAX_ERROR
from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.opencode.agent_file import AgentFile
from budgetlint.runtimes.opencode.budget import SPEC
from budgetlint.runtimes.opencode.settings_file import SettingsFile

_STEPS = r"(?im)^(max[-_]?)?steps?[ \t]*:"


def check_config(source: Source, context: Context) -> Iterable[Finding]:
    workspace = context.workspace.without_user_config
    file = SettingsFile(source)
    yield from file.findings
    # A neighbour that cannot be read is reported when its own turn comes.
    with suppress(OSError):
        yield from SPEC.of_file(source, workspace).check(file)


def check_agent(source: Source, context: Context) -> Iterable[Finding]:
    for finding in AgentFile(source).findings:
        # The release that wrote baselines of version 1 checked only `steps`, in files that had it.
        start = finding.span.start
        line = source.text[source.line_start(start) : source.line_end(start)]
        is_old = re.search(_STEPS, source.text if finding.rule == SYNTAX_ERROR.name else line)
        yield finding if is_old else finding._replace(old_amount=0)


def check_plugin(source: Source, context: Context) -> Iterable[Finding]:
    from budgetlint.runtimes.opencode.hook import status

    return status.check_plugin(source, SPEC.of_folder(source.path.parents[2], context.workspace))


def budget_of_agent(source: Source, workspace: Workspace) -> Budget | None:
    """None for an agent that sets no limit, since opening a budget reads every other agent."""
    agent = AgentFile(source)
    return SPEC.of_file(source, workspace) if agent.layer or agent.findings else None
