"""Abbyfile's declaration: its types of file, and what it offers the shared commands."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from budgetlint.core.file_type import OPENING_DASHES, EditorHelp, FileType, one_document
from budgetlint.core.lazy import Lazy
from budgetlint.core.runtime import Flag, Runtime
from budgetlint.core.savings import Savings
from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.abbyfile.files.manifest import MANIFEST_NAMES, is_listed, listing_of
from budgetlint.runtimes.abbyfile.frontmatter import drafts
from budgetlint.runtimes.abbyfile.frontmatter.delimiters import is_one_plain_block, looks_like_agent
from budgetlint.runtimes.abbyfile.subagent import emitted_from

if TYPE_CHECKING:
    from budgetlint.core.budget import Budget

_HAS_BUDGET = r"(?m)^\ufeff?(context_budget|memory_limits)(\.\w+)?[ \t]*:"


def _is_overrides(source: Source, workspace: Workspace, named: bool) -> bool:
    if source.path.name == "config.yaml" and source.path.parent.parent.name == ".abbyfile":
        return True
    return named and re.search(_HAS_BUDGET, source.text) is not None


def _templates(source: Source, workspace: Workspace) -> dict[str, str]:
    if listing := listing_of(source.path, workspace):
        return drafts.templates(listing.key, has_binary=listing.binary)
    return drafts.templates(drafts.name_for(source)) if drafts.may_be_agent(source) else {}


AGENT = FileType(
    "agent",
    patterns=("*.md", "*.markdown"),
    starts_with=OPENING_DASHES,
    confirm=lambda source, workspace, named: source.is_binary or looks_like_agent(source.text),
    is_listed=is_listed,
    gives_way=lambda source, workspace: source.is_binary or is_one_plain_block(source.text),
    documents=Lazy("abbyfile.checks:agent_documents"),
    check=Lazy("abbyfile.checks:check_agent"),
    budget=Lazy("abbyfile.budget:budget_of_agent"),
    cross_file_rules=frozenset({"shadowed-override"}),
    checks_policy=True,
    editor=EditorHelp(
        has_frontmatter=True,
        templates=_templates,
        is_draft=drafts.is_draft,
    ),
)
MANIFEST = FileType(
    "manifest",
    patterns=MANIFEST_NAMES,
    documents=one_document("abbyfile.files.manifest:Manifest"),
    check=Lazy("abbyfile.rules.manifest:check_manifest"),
)
OVERRIDES = FileType(
    "overrides",
    patterns=("*.yaml", "*.yml"),
    confirm=_is_overrides,
    documents=one_document("abbyfile.files.overrides:Overrides"),
    check=Lazy("abbyfile.checks:check_overrides"),
    budget=Lazy("abbyfile.budget:budget_of_overrides"),
    cross_file_rules=frozenset(
        {
            "byte-cap-too-small",
            "eager-prompt-too-long",
            "inline-large-cap",
            "over-policy",
            "preview-exceeds-cap",
            "spill-fills-memory",
        }
    ),
    checks_policy=True,
)


def _source_budget(text: str, folder: Path, workspace: Workspace) -> "Budget | None":
    name = emitted_from(text)
    return Lazy("abbyfile.budget:budget_named")(name, folder, workspace) if name else None


RUNTIME = Runtime(
    "Abbyfile",
    [AGENT, MANIFEST, OVERRIDES],
    flags=[Flag("overrides", "use this in place of Abbyfile's config.yaml", "FILE")],
    commands=["contract", "init", "memory", "subagent"],
    handshake=Lazy("abbyfile.instructions:handshake_of"),
    contract=Lazy("abbyfile.budget:contract_of"),
    serving=Lazy("abbyfile.instructions:served_agent"),
    savings=Savings(output=Lazy("abbyfile.suggestion:suggest")),
    source_budget=_source_budget,
    markers=["Abbyfile"],
    agent_in_uri=r"(?:^memory://|[/\\]\.abbyfile[/\\])([\w-]+)[/\\]",
)
