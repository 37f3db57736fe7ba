"""Whether an `agent_config` is OmniCoreAgent's. Other frameworks use the name and some keys."""

import re
from functools import lru_cache

from budgetlint.core.config.document import Document
from budgetlint.core.config.spelling import intended
from budgetlint.core.syntax.source import Source
from budgetlint.core.syntax.tree import Entry, Mapping
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.omnicore.documents import BLOCKS, SCHEMA, TITLE, all_configs

_USES_PACKAGE = re.compile(r"(?:from|import) +omnicoreagent\b|OmniCoreAgent\(")
# For text that does not parse. In JSON the quotes are required, or text inside a string would do.
_OWN_KEY = (
    r"\b(?:tool_offload|preserve_recent|threshold_percent|(?:context_management|memory_config)"
    r"{quote}\s*+:[\s{{]*+{quote}(?:enabled|mode|value|strategy)){quote}\s*+:"
)


def holds_config(source: Source, workspace: Workspace, named: bool) -> bool:
    return any(is_ours(each) or (named and sets_no_budget(each)) for each in all_configs(source))


def agent_configs(source: Source) -> list[Document]:
    """Return the file's OmniCoreAgent configs. If there are none, return any `agent_config`."""
    found = all_configs(source)
    return [document for document in found if is_ours(document)] or found


def is_ours(document: Document) -> bool:
    if document.syntax.name == "python" and _uses_package(document.source):
        return True
    if document.root is None:
        pattern = _OWN_KEY.format(quote='"' if document.syntax.name == "json" else "[\"']?")
        return bool(re.compile(pattern).search(document.source.text, document.start, document.end))
    entries = document.root.effective() if isinstance(document.root, Mapping) else []
    return any(_is_block(entry, in_agent_config=document.title == TITLE) for entry in entries)


def is_config(document: Document) -> bool:
    """Whether the document is a config. A file that has only foreign keys is not."""
    names = {unknown.entry.name for unknown in document.unknown_keys}
    has_ours = len(document.slots) > 1 or not names.isdisjoint(SCHEMA.schema["x-foreign-keys"])
    return document.title == TITLE or has_ours or not names


def sets_no_budget(document: Document) -> bool:
    """Whether it may be ours, and holds nothing that a check could object to if it is not."""
    if document.root is None or document.findings or document.title != TITLE:
        return False
    return all(
        unknown.entry.name in SCHEMA.schema["x-foreign-keys"] for unknown in document.unknown_keys
    )


@lru_cache(maxsize=1)
def _uses_package(source: Source) -> bool:
    return bool(_USES_PACKAGE.search(source.text))


def _is_block(entry: Entry, *, in_agent_config: bool) -> bool:
    name = intended(entry.name, BLOCKS)
    if name is None or (name == "tool_offload" and in_agent_config):
        return name is not None
    keys = entry.value.effective() if isinstance(entry.value, Mapping) else []
    known = SCHEMA.properties[name].properties
    votes = [intended(key.name, known) is not None for key in keys if key.key]
    return any(votes) and 2 * sum(votes) >= len(votes)
