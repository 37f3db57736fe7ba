"""Valid settings that change nothing."""

import os
from collections.abc import Iterator

from budgetlint.core import rules
from budgetlint.core.findings import Finding, Related, Rule
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.abbyfile.files.agent import Agent
from budgetlint.runtimes.abbyfile.files.manifest import nearest_manifest
from budgetlint.runtimes.abbyfile.files.overrides import Overrides
from budgetlint.runtimes.abbyfile.resolve import BLOCK
from budgetlint.runtimes.abbyfile.rules.checked_budget import CheckedBudget, ToolScope, example

_CLAUDE_AGENTS = os.path.join(os.sep, ".claude", "agents", "")
_CONFIG = ".abbyfile/tester/config.yaml"
_OWN_CAP = example("context_budget:\n  per_tool:\n    read_file:\n      max_output_lines: 5000\n")

SHADOWED_OVERRIDE = Rule(
    "shadowed-override",
    "warning",
    "A `per_tool` value hides an override",
    "`per_tool` wins over config.yaml, so the override does not reach that tool, although "
    "Abbyfile's `config get` shows it. Found with `--overrides`.",
    bad=_OWN_CAP | {_CONFIG: "context_budget:\n  max_output_lines: 500\n"},
    good=_OWN_CAP | {_CONFIG: "context_budget:\n  tail_lines: 80\n"},
)
MODEL_UNUSED = Rule(
    "model-unused",
    "info",
    "Abbyfile never reads `model` in frontmatter",
    "Neither the binary nor the sub-agent file gets it. Only `model` in config.yaml is used, as "
    "a recommendation in the instructions.",
    bad=example("model: opus\n"),
    good=example(""),
)

SUMMARY_IS_COMPILED = "`summary_lines` is read only at build time, so an override does nothing"


def check_model(agent: Agent) -> Iterator[Finding]:
    for document in agent.documents:
        if (slot := document.get("model")) and slot.value:
            yield MODEL_UNUSED.at(
                document.key_span(slot),
                "Abbyfile never reads `model` from frontmatter",
                "To recommend a model, run `budget config set model NAME`",
            )


def check_unlisted(agent: Agent, workspace: Workspace) -> Iterator[Finding]:
    """Report a budget in a file that Claude Code loads directly, and that no manifest builds.

    Two blocks make no sense to Claude Code, so such a file may just await its first manifest.
    """
    path, slot = agent.source.path, agent.setting(BLOCK) or agent.setting("return_contract")
    if slot is None or _CLAUDE_AGENTS not in str(path):
        return
    if not agent.is_dual or nearest_manifest(path.parent, workspace):
        yield rules.NO_EFFECT.at(
            agent.documents[-1].key_span(slot),
            f"no manifest lists this file, and Claude Code ignores this `{slot.name}`, "
            "so nothing enforces it",
            "List the file in an Abbyfile, or move the block to the top of the frontmatter and "
            "run `budget hook install`",
        )


def check_unused_overrides(overrides: Overrides) -> Iterator[Finding]:
    if slot := overrides.document.get(BLOCK, "summary_lines"):
        span, remedy = overrides.document.key_span(slot), "Set it in the agent's frontmatter"
        yield rules.NO_EFFECT.at(span, SUMMARY_IS_COMPILED, remedy)


def check_file_only(subject: CheckedBudget) -> Iterator[Finding]:
    agent, listing = subject.agent, subject.listing
    assert agent is not None and listing is not None
    binary = listing.manifest.slots["agents", listing.key, "binary"]
    block = agent.setting(BLOCK)
    for field in block.value if block else ():
        if field != "summary_lines":
            yield rules.NO_EFFECT.at(
                agent.key_span(agent.setting(BLOCK, field)),
                f"an agent without a binary cuts no output, so `{field}` does nothing",
                "Remove it, or build the binary",
                related=[Related(listing.manifest.value_span(binary), "the binary is off here")],
            )


def check_uncut(subject: CheckedBudget) -> Iterator[Finding]:
    """Report values that do nothing, because the budgets that use them never cut output."""
    scopes = subject.scopes
    if subject.agent is None or all(scope.cuts for scope in scopes):
        return
    for field in ("max_output_lines", "max_output_bytes", "head_lines", "tail_lines"):
        used = {scope(field).span for scope in scopes if _uses(subject, scope, field)}
        for scope in scopes:
            setting, strategy = scope(field), scope("on_overflow")
            is_own = setting.origin == ("per_tool" if scope.tool else "frontmatter")
            if not (is_own and setting.span and setting.value > 0) or setting.span in used:
                continue
            passes = strategy.value == "passthrough"
            if strategy.origin == "override" or not subject.is_sure_of("on_overflow"):
                continue  # the author's value still serves users without this config.yaml
            yield rules.NO_EFFECT.at(
                setting.span,
                f"nothing is cut {'under `passthrough`' if passes else 'while both caps are 0'}, "
                f"so `{field}` does nothing{scope.for_tool}",
                f"Remove it, or {'choose another `on_overflow`' if passes else 'set a cap'}",
                related=strategy.related("the strategy is set here") if passes else (),
            )


def _uses(subject: CheckedBudget, scope: ToolScope, field: str) -> bool:
    hints = field == "max_output_bytes" and scope.tool and subject.resolution.inlines(scope.tool)
    return scope.cuts or bool(hints)


def check_shadowed(subject: CheckedBudget) -> Iterator[Finding]:
    for tool, own in subject.resolution.per_tool.items():
        for name, setting in own.items():
            hidden = subject.resolution.base.get(name)
            if hidden and hidden.origin == "override" and hidden.value != setting.value:
                assert setting.span is not None
                yield SHADOWED_OVERRIDE.at(
                    setting.span,
                    f"this value wins over the override, so {quote(tool)} does not get "
                    f"{quote(str(hidden.value))}",
                    "Change or remove it here, and build again",
                    related=hidden.related("the override"),
                )
