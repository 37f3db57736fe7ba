"""Checks a sub-agent's keys that bound context. Its other keys are not checked."""

from collections.abc import Iterator

from budgetlint.core import rules
from budgetlint.core.config.document import Document, Slot
from budgetlint.core.config.spelling import intended
from budgetlint.core.file_type import Context
from budgetlint.core.findings import Effect, Finding, Related
from budgetlint.core.syntax.source import Source
from budgetlint.core.syntax.tree import Scalar, Sequence
from budgetlint.core.wording import quote
from budgetlint.runtimes.claude_code.agents import loading
from budgetlint.runtimes.claude_code.agents.definition import (
    BUDGET,
    CONTRACT,
    MOST_SKILLS,
    Definition,
)
from budgetlint.runtimes.claude_code.agents.lenient_yaml import LooseText
from budgetlint.runtimes.claude_code.agents.location import claude_folder_of, plugin_with_agent

_WINDOW = "autoCompactWindow"
_ALL_MCP = "mcp__*"


def check_subagent(source: Source, context: Context) -> Iterator[Finding]:
    definition, workspace = Definition(source), context.workspace
    document = definition.document
    is_own = claude_folder_of(source.path, "agents", workspace)
    plugin = None if is_own else plugin_with_agent(source.path, workspace)
    if faults := loading.unread_frontmatter(
        document, loading.STRIPPED if plugin else loading.SKIPPED
    ):
        yield from faults
        return
    yield from loading.check_early_end(document)
    skips = [] if plugin else [*loading.check_identity(document), *loading.check_guards(document)]
    yield from skips
    if plugin and (servers := document.get("mcpServers")):
        message = "Claude Code ignores `mcpServers` in a plugin's sub-agent"
        remedy = "Define the servers in the plugin's .mcp.json"
        yield rules.NO_EFFECT.at(document.key_span(servers), message, remedy)
    reported = {finding.span for finding in skips}
    yield from (finding for finding in definition.findings if finding.span not in reported)
    yield from _check_allowed_tools(document)
    yield from _check_lists(document)
    if not document.value.keys().isdisjoint((BUDGET, CONTRACT, "memory", _WINDOW)):
        # These need the project's settings, which take long to load.
        from budgetlint.runtimes.claude_code.agents.budget_checks import check_budget

        yield from check_budget(definition, plugin, workspace)


def _check_allowed_tools(document: Document) -> Iterator[Finding]:
    """Report `allowed-tools`, which is for skills, and `allowedTools`, which is for the SDK."""
    tools, is_fixed = document.get("tools"), False
    for unknown in document.unknown_keys:
        key = unknown.entry.key
        if key is None or unknown.parent or not intended(key.text, ["allowed-tools"]):
            continue
        ignored = f"Claude Code ignores {quote(key.text)} in a sub-agent"
        if tools:
            related = [Related(document.key_span(tools), "the list that applies")]
            message = f"{ignored}, so only `tools` limits this one"
            yield rules.UNKNOWN_KEY.at(document.span(key), message, "Remove it", related=related)
            continue
        is_free = not is_fixed and ("tools",) not in document.slots
        fix, is_fixed = document.rewrite(key, "tools") if is_free else None, True
        denied = " that is not disallowed" if document.get("disallowedTools") else ""
        message = f"{ignored}, so this one inherits every tool{denied}"
        yield rules.UNKNOWN_KEY.at(document.span(key), message, "Write `tools`", fix)


def _check_lists(document: Document) -> Iterator[Finding]:
    for path in (("tools",), ("disallowedTools",), ("skills",), (CONTRACT, "fields")):
        if slot := document.get(*path):
            yield from _check_blank_items(document, slot)
            yield from _check_brackets(document, slot)
    if (tools := document.get("tools")) and _ALL_MCP in tools.value:
        message = f"only `disallowedTools` takes `{_ALL_MCP}`, so here it grants no tool"
        remedy = "Name each server, as `mcp__SERVER`"
        yield rules.NO_EFFECT.at(document.value_span(tools), message, remedy)
    skills = document.get("skills")
    if skills and len(skills.value) > MOST_SKILLS:
        message = f"Claude Code preloads at most {MOST_SKILLS} skills, not {len(skills.value)}"
        yield rules.NO_EFFECT.at(document.key_span(skills), message, "List fewer")


def _check_blank_items(document: Document, slot: Slot) -> Iterator[Finding]:
    for item in slot.entry.value.entries if isinstance(slot.entry.value, Sequence) else ():
        node = item.value
        if isinstance(node, Scalar) and (node.value is None or not node.text.strip()):
            message = f"this item of `{slot.name}` is blank, so it names nothing"
            yield rules.NO_EFFECT.at(document.span(node), message, "Fill it in, or remove it")


def _check_brackets(document: Document, slot: Slot) -> Iterator[Finding]:
    node = slot.entry.value
    if isinstance(node, LooseText) and node.text.startswith("["):
        message = "this is not a valid list"
        effect = Effect(f"Claude Code takes {quote(slot.value[0])} for a name")
        remedy = "Write it as `[a, b]`, or without brackets"
        finding = rules.SYNTAX_ERROR.at(document.span(node), message, remedy, effect=effect)
        yield finding._replace(old_amount=0)
