"""What `set` and `reset` say after they change config.yaml."""

from collections.abc import Iterator
from functools import partial

from budgetlint.core.budget import Change, SavedEdit
from budgetlint.core.config.values import shown
from budgetlint.core.syntax.source import display_path
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.abbyfile.files.agent import Agent
from budgetlint.runtimes.abbyfile.files.manifest import Listing
from budgetlint.runtimes.abbyfile.files.overrides import Overrides
from budgetlint.runtimes.abbyfile.project import installed_agents
from budgetlint.runtimes.abbyfile.resolve import BLOCK, Resolution, config_fields, size_hint
from budgetlint.runtimes.abbyfile.rules import caps, no_effect
from budgetlint.runtimes.abbyfile.rules.checked_budget import CheckedBudget

_RESTART = "Restart the runtime session (e.g. Claude Code) so running agents pick this up."


def report_edit(
    edit: SavedEdit, agent: Agent | None, listing: Listing | None, old: Overrides | None
) -> Change:
    """The lines start like those of Abbyfile's own `config` command."""
    name, saved = edit.name, Overrides(edit.document.source)
    before, after = (
        Resolution(agent, *(old.layers if old else ())),
        Resolution(agent, *saved.layers),
    )
    warnings, notes = (
        list(_new_faults(name, saved, agent, listing)),
        list(_restart_notes(name, before, after)),
    )
    if edit.text is not None:
        value = edit.text if isinstance(edit.value, list) else shown(edit.value)
        lines = [f"{name} = {value} (override saved)"]
        if name.startswith("sandbox."):
            lines.append(_RESTART)
        notes.insert(0, f"saved in {display_path(saved.path)}{_reach(saved)}")
        return Change(lines, [*_why_no_effect(name, edit.value, before, listing), *warnings], notes)
    if edit.changed and edit.document.schema.at(*edit.keys):
        line = f"{name} reset to compiled default"
        if now := after.base.get(name):
            line += f": now {shown(now.value)} ({now.describe_origin()})"
        return Change([line], warnings, notes)
    return Change([edit.summary], warnings)


def _reach(saved: Overrides) -> str:
    """The file in ~/.abbyfile belongs to a user and an agent's name, not to a project."""
    if saved.path.parent.parent != installed_agents(Workspace()):
        return ""
    return (
        f", which applies to your agent {quote(saved.path.parent.name)} in every project. "
        "To share the value, write it in the agent's file"
    )


def _why_no_effect(
    name: str, value: object, before: Resolution, listing: Listing | None
) -> Iterator[str]:
    if name == f"{BLOCK}.summary_lines":
        yield f"{no_effect.SUMMARY_IS_COMPILED}. Set it in the agent's frontmatter"
    if listing and not listing.binary:
        yield "this agent has no binary, so nothing reads its config.yaml"
    if name.startswith("memory_limits.") and before.agent and not before.agent.memory:
        yield "this agent has no `memory`, so its memory limits do nothing"
    if name == "tool_timeout" and value in ("0", "0s"):
        yield f"a `tool_timeout` of 0 runs as {config_fields()[name].default}"
    if (name, value) == ("sandbox.bash", "unrestricted"):
        yield "`run_command` will run any shell command with your rights"
    if name == "sandbox.allowed_dirs" and isinstance(value, list) and "/" in value:
        yield "the file tools will reach the whole filesystem, with your rights"
    for tool, own in before.per_tool.items():
        if name in own:
            yield (
                f"this does nothing for {quote(tool)}, where it is overridden by "
                f"{shown(own[name].value)} ({own[name].describe_origin()})"
            )


def _new_faults(
    name: str, saved: Overrides, agent: Agent | None, listing: Listing | None
) -> Iterator[str]:
    if saved.dropped_for:
        yield from (f"the file is still broken: {finding}" for finding in saved.dropped_for)
        return
    if name.startswith("sandbox"):
        yield from (f"the sandbox is still broken: {fault}" for fault in saved.sandbox_faults)
    if not name.startswith((BLOCK, "memory_limits")):
        return
    checked = CheckedBudget(agent, saved, listing)
    checks = (
        caps.check_caps,
        caps.check_inline_large,
        partial(caps.check_eager_prompt, workspace=Workspace()),
        caps.check_spills,
    )
    for finding in (finding for check in checks for finding in check(checked)):
        if finding.span.source is saved.document.source:
            yield finding.text


def _restart_notes(name: str, before: Resolution, after: Resolution) -> Iterator[str]:
    eager = f"{BLOCK}.eager_instructions"
    changes_tools = before.base[eager].value != after.base[eager].value or any(
        size_hint(before.for_tool(tool)) != size_hint(after.for_tool(tool))
        for tool in after.per_tool
    )
    if changes_tools:
        yield "this changes the tool list, which clients cache: restart the runtime session"
    elif not name.startswith("sandbox.") and name != f"{BLOCK}.summary_lines":
        yield "a running agent reads config.yaml again only when you restart it"
