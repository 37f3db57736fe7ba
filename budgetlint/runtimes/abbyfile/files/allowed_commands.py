"""Entries of `sandbox.allow_commands`, which Abbyfile splits as a POSIX shell would."""

import re
from collections.abc import Iterator

from budgetlint.core import rules
from budgetlint.core.config.document import Document
from budgetlint.core.findings import Finding
from budgetlint.core.syntax.tree import KeyPath
from budgetlint.core.wording import quote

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
