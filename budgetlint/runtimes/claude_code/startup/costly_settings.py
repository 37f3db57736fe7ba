"""Settings that look like savings, and make Claude Code's own part of every request larger."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from budgetlint.core.findings import Finding
from budgetlint.core.syntax.tree import Collection, Mapping, Node, Scalar
from budgetlint.runtimes.claude_code.rules import COSTLY_SETTING

if TYPE_CHECKING:
    from budgetlint.core.config.config_file import ConfigFile
    from budgetlint.runtimes.claude_code.settings.budget import ClaudeCodeBudget


_ON, _OFF = ("1", "true", "yes", "on"), ("0", "false", "no", "off")
_Causes = dict[tuple[str, ...], tuple[str, ...]]
"""The keys of a setting, and the values with which it has the effect."""
_HIDES_WORKFLOW_SKILL: _Causes = {
    ("disableBundledSkills",): ("true",),
    ("env", "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS"): _ON,
    ("skillOverrides", "workflow-authoring"): ("off", "user-invocable-only"),
    ("permissions", "deny"): ("skill", "skill(*)"),
}
_STOPS_TOOL_SEARCH: _Causes = {
    ("env", "ENABLE_TOOL_SEARCH"): _OFF,
    ("env", "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS"): _ON,
    ("permissions", "deny"): ("toolsearch", "toolsearch(*)"),
}


def check_costly_settings(budget: "ClaudeCodeBudget", file: "ConfigFile") -> Iterator[Finding]:
    """Report the first cause of each effect, if no other setting takes the effect away."""
    hides_skill = next(_causes_in(file, _HIDES_WORKFLOW_SKILL), None)
    stops_search = next(_causes_in(file, _STOPS_TOOL_SEARCH), None)
    if not (hides_skill or stops_search):
        return
    # Every reader of settings loads this module, so the rest waits until it is needed.
    from budgetlint.runtimes.claude_code.startup import built_in
    from budgetlint.runtimes.claude_code.startup.session import SessionSettings

    settings = SessionSettings.of(budget)
    if hides_skill and built_in.tool_sizes(settings).get("Workflow", 0) > built_in.WORKFLOW_MANUAL:
        yield COSTLY_SETTING.at(
            file.document.span(hides_skill),
            "this hides the skill `workflow-authoring`, so Claude Code puts its text into the "
            f"Workflow tool instead: {built_in.WORKFLOW_MANUAL:,} bytes more in every request",
            'Add `"disableWorkflows": true`, or remove this',
        )
    if stops_search and (growth := built_in.cost_of_no_search(settings)) > 0:
        yield COSTLY_SETTING.at(
            file.document.span(stops_search),
            f"this turns tool search off, so every request has about {growth:,} bytes more of "
            "Claude Code's rarely used tools, and every MCP tool's whole definition",
            "Remove it, unless your gateway cannot do tool search",
        )


def _causes_in(file: "ConfigFile", causes: _Causes) -> Iterator[Scalar]:
    for keys, values in causes.items():
        node: Node | None = file.document.root
        for key in keys:
            entry = node.get(key) if isinstance(node, Mapping) else None
            node = entry.value if entry else None
        items = [each.value for each in node.entries] if isinstance(node, Collection) else [node]
        for item in items:
            if isinstance(item, Scalar) and item.text.lower() in values:
                yield item
