"""Abbyfile's three kinds of file."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from budgetlint.core.findings import Finding
from budgetlint.core.kind import Context, FrontmatterKind, Kind
from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.abbyfile.files.manifest import (
    MANIFEST_NAMES,
    Manifest,
    listing_of,
    nearest_manifest,
)
from budgetlint.runtimes.abbyfile.frontmatter import drafts
from budgetlint.runtimes.abbyfile.frontmatter.delimiters import is_one_plain_block, looks_like_agent

if TYPE_CHECKING:
    from budgetlint.core.budget import Budget
    from budgetlint.core.config.document import Document


class AgentKind(FrontmatterKind):
    name = "agent"
    checks_policy = True
    cross_file_rules = frozenset({"shadowed-override"})

    def may_be(self, path: Path, workspace: Workspace) -> bool:
        is_markdown = path.name.lower().endswith((".md", ".markdown"))
        return is_markdown or listing_of(path, workspace) is not None

    def recognises(self, source: Source, workspace: Workspace, *, named: bool) -> bool:
        return looks_like_agent(source.text) or listing_of(source.path, workspace) is not None

    def defers_to_later_kind(self, source: Source, workspace: Workspace) -> bool:
        return is_one_plain_block(source.text) and listing_of(source.path, workspace) is None

    def documents(self, source: Source) -> "list[Document]":
        from budgetlint.runtimes.abbyfile.files.agent import Agent

        return Agent.as_meant(source).documents

    def check(self, source: Source, context: Context) -> Iterable[Finding]:
        from budgetlint.runtimes.abbyfile.checks import check_agent

        return check_agent(source, context)

    def budget(self, source: Source, workspace: Workspace) -> "Budget":
        from budgetlint.runtimes.abbyfile.budget import AbbyfileBudget

        return AbbyfileBudget(workspace, source, listing_of(source.path, workspace))

    def templates(self, source: Source, workspace: Workspace) -> dict[str, str]:
        if listing := listing_of(source.path, workspace):
            return drafts.templates(listing.key, has_binary=listing.binary)
        return drafts.templates(drafts.name_for(source)) if drafts.may_be_agent(source) else {}

    def is_draft(self, source: Source) -> bool:
        return drafts.is_draft(source)


class OverridesKind(Kind):
    name = "overrides"
    suffixes = (".yaml", ".yml")
    checks_policy = True
    cross_file_rules = frozenset(
        {
            "byte-cap-too-small",
            "eager-prompt-too-long",
            "inline-large-cap",
            "over-policy",
            "preview-exceeds-cap",
            "spill-fills-memory",
        }
    )

    def may_be(self, path: Path, workspace: Workspace) -> bool:
        return path.name.lower().endswith((".yaml", ".yml"))

    def recognises(self, source: Source, workspace: Workspace, *, named: bool) -> bool:
        if source.path.name == "config.yaml" and source.path.parent.parent.name == ".abbyfile":
            return True
        has_budget = r"(?m)^\ufeff?(context_budget|memory_limits)(\.\w+)?[ \t]*:"
        return named and re.search(has_budget, source.text) is not None

    def documents(self, source: Source) -> "list[Document]":
        from budgetlint.runtimes.abbyfile.files.overrides import Overrides

        return [Overrides(source).document]

    def check(self, source: Source, context: Context) -> Iterable[Finding]:
        from budgetlint.runtimes.abbyfile.checks import check_overrides

        return check_overrides(source, context)

    def budget(self, source: Source, workspace: Workspace) -> "Budget":
        from budgetlint.runtimes.abbyfile.budget import AbbyfileBudget

        name, manifest = source.path.parent.name, nearest_manifest(source.path.parent, workspace)
        listing = manifest.listings.get(name) if manifest else None
        agent = workspace.read_if_present(listing.path) if listing else None
        return AbbyfileBudget(workspace, agent, listing, name=name, config=source.path)


class ManifestKind(Kind):
    name = "manifest"
    suffixes = ("", ".yaml")

    def may_be(self, path: Path, workspace: Workspace) -> bool:
        return path.name in MANIFEST_NAMES

    def documents(self, source: Source) -> "list[Document]":
        return [Manifest(source).document]

    def check(self, source: Source, context: Context) -> Iterable[Finding]:
        from budgetlint.runtimes.abbyfile.rules.manifest import check_manifest

        return check_manifest(Manifest(source), context.workspace)


KINDS = (AgentKind(), ManifestKind(), OverridesKind())
