"""Checks a file that holds OmniCoreAgent's configs, and finds the config at the editor's cursor."""

from budgetlint.core.file_type import Context, Region
from budgetlint.core.findings import Finding
from budgetlint.core.rules import MISSING_KEY
from budgetlint.core.syntax.python_syntax import literals_named
from budgetlint.core.syntax.source import Source, Span
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.omnicore.budget import OmnicoreBudget, of_document
from budgetlint.runtimes.omnicore.documents import TITLE
from budgetlint.runtimes.omnicore.recognition import agent_configs, is_config
from budgetlint.runtimes.omnicore.rules import check

_NAME = "agent_config"


def check_file(source: Source, context: Context) -> list[Finding]:
    documents = agent_configs(source)
    findings = [finding for document in documents for finding in check(document)]
    if not findings and not any(map(is_config, documents)):  # only under `--kind`
        message = f"the file contains no `{_NAME}`, so nothing in it is checked"
        remedy = f"Write the config under the name `{_NAME}`, in Python as a dict literal"
        return [MISSING_KEY.at(Span(source, 0, 0), message, remedy)]
    return findings


def budget_of_file(source: Source, workspace: Workspace) -> OmnicoreBudget | None:
    documents = agent_configs(source)
    return of_document(documents[0], workspace) if len(documents) == 1 else None


def region_at(source: Source, offset: int) -> Region | None:
    documents = agent_configs(source)
    if not documents:
        return None
    if documents[0].syntax.name != "python":
        # Text that does not parse is one document, wherever its configs stand.
        first = documents[0]
        is_nested = first.title == TITLE or (not first.root and _NAME in source.text)
        return Region(first, 0, len(source.text), _NAME if is_nested else None)
    regions = (
        Region(document, brace, end)
        for brace, end in literals_named(_NAME, source.text)
        if brace < offset <= end
        for document in documents
        if document.start <= brace < document.end
    )
    return next(regions, None)
