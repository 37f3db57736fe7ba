"""Settings in a part of the file that Abbyfile never parses."""

import re
from collections.abc import Iterator

from budgetlint.core import rules
from budgetlint.core.config.document import Document
from budgetlint.core.findings import Finding
from budgetlint.core.syntax.source import Span
from budgetlint.core.wording import quote
from budgetlint.runtimes.abbyfile.files.agent import Agent
from budgetlint.runtimes.abbyfile.frontmatter.delimiters import TOP_LEVEL_KEY

_END_OF_DOCUMENT = re.compile(r"^(---|\.\.\.)(?=\s)", re.M)


def check_dropped(agent: Agent) -> Iterator[Finding]:
    for document in agent.documents:
        yield from check_later_documents(document)
    if len(agent.documents) == 2:
        first, second = agent.documents
        place, remedy = "between the blocks", "Move it into the second block"
        yield from _first_setting(second, first.end, second.start, place, remedy)


def check_later_documents(document: Document) -> Iterator[Finding]:
    text, root = document.source.text, document.root
    if root and (marker := _END_OF_DOCUMENT.search(text, root.end, document.end)):
        line = document.source.position(marker.start())[0]
        place, remedy = f"after `{marker[0]}`, which ends the YAML", f"Delete line {line}"
        yield from _first_setting(document, marker.end(), document.end, place, remedy)


def _first_setting(
    document: Document, start: int, end: int, place: str, remedy: str
) -> Iterator[Finding]:
    keys = TOP_LEVEL_KEY.finditer(document.source.text, start, end)
    if key := next((key for key in keys if key[1] in document.schema.properties), None):
        message = f"{quote(key[1])} is {place}, so Abbyfile ignores it"
        yield rules.MISPLACED_KEY.at(Span(document.source, *key.span(1)), message, remedy)
