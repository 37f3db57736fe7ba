"""Faults that a schema cannot describe: settings that are never parsed, and invalid commands."""

import re
from collections.abc import Iterator

from budgetlint.core import rules
from budgetlint.core.config.document import Document
from budgetlint.core.findings import Finding
from budgetlint.core.syntax.source import Span
from budgetlint.core.syntax.tree import KeyPath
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


_QUOTED = re.compile(r"""'[^']*+'|"(?:[^"\\]|\\.)*+"|\\[^\n]""", re.S)
_WORD = re.compile(rf"(?:{_QUOTED.pattern}|[^ \t])++", re.S)
_NEEDS_A_SHELL = re.compile(r"[;&|<>`\n]|\$\(")


def command_fault(entry: str) -> tuple[str, str] | None:
    """What is wrong with an entry, and the remedy."""
    unquoted = _QUOTED.sub("_", entry)
    if re.search(r"""['"]|\\\Z""", unquoted):
        return "leaves a quote or a backslash open", "Close it"
    if operator := _NEEDS_A_SHELL.search(unquoted):
        return f"contains {quote(operator[0])}, which needs a shell", "List each command by itself"
    words = [re.sub(r"""['"\\]""", "", word) for word in _WORD.findall(entry)]
    if words in ([], ["*"]):
        return "names no program", "Name one, or allow all with `bash: unrestricted`"
    if "*" in words[:-1]:
        return "has `*` before its last word", "End the entry at the `*`"
    return None


def check_commands(document: Document, under: KeyPath = ()) -> Iterator[Finding]:
    commands = document.get(*under, "sandbox", "allow_commands")
    for index, entry in enumerate(commands.value if commands else ()):
        slot = document.slots[(*under, "sandbox", "allow_commands", index)]
        if fault := command_fault(entry):
            message = f"the command {quote(entry)} {fault[0]}"
            yield rules.INVALID_VALUE.at(
                document.value_span(slot), message, fault[1], effect=slot.field.effect("invalid")
            )
