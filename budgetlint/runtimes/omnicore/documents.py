"""Finds each `agent_config` in a file, and tells OmniCoreAgent's from other frameworks'."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from budgetlint.core.config.document import Document, unreadable
from budgetlint.core.config.schema import load_schema
from budgetlint.core.config.spelling import intended
from budgetlint.core.file_type import Region
from budgetlint.core.syntax.interface import Syntax
from budgetlint.core.syntax.python_syntax import PYTHON, closing, literals_named
from budgetlint.core.syntax.source import Source
from budgetlint.core.syntax.tree import (
    MISMATCH,
    Collection,
    Entry,
    Mapping,
    Node,
    ReadError,
    Scalar,
    convert_strictly,
)
from budgetlint.core.syntax.yaml_scalars import OLD_BOOLEANS
from budgetlint.core.workspace import Workspace

SCHEMA = load_schema("omnicore")
BLOCKS = ("memory_config", "context_management", "tool_offload")
_NAME = "agent_config"
TITLE = f"`{_NAME}`"
_COMMENT = re.compile(r"[ \t]*#")
_REST_OF_LINE = re.compile(r"[^{#\r\n]*(?:#[^\r\n]*)?")


@lru_cache(maxsize=1)  # a file is recognised, and then checked
def all_configs(source: Source) -> list[Document]:
    """Every `agent_config`, of any framework. YAML or JSON without the key is taken to be one."""
    syntax = _syntax(source)._replace(convert=_convert)
    if syntax.name == "python":
        literals = [_literal(source, syntax, *span) for span in literals_named(_NAME, source.text)]
        return [literal for literal in literals if () not in literal.computed]  # a comprehension
    root = None
    with suppress(ReadError):  # the document reports it
        root = None if unreadable(source) else syntax.parse(source.text, 0, len(source.text))
    found = _nested_configs(root)
    return [_nested(source, syntax, entry, number) for number, entry in enumerate(found)] or [
        Document(source, syntax, SCHEMA, root=root)
    ]


def _syntax(source: Source) -> Syntax:
    suffix = source.path.suffix.lower()
    if suffix == ".py":
        return PYTHON
    if suffix == ".json":
        from budgetlint.core.syntax.json_syntax import JSON

        return JSON
    from budgetlint.core.syntax.yaml_syntax import YAML

    return YAML


def _literal(source: Source, syntax: Syntax, brace: int, end: int) -> Document:
    def parse(text: str, _start: int, _end: int) -> Node:
        return syntax.parse(text, brace, closing(text, brace))

    span = _with_comments(source, brace, end)
    return Document(source, syntax._replace(parse=parse), SCHEMA, *span, title=TITLE)


def _nested(source: Source, syntax: Syntax, entry: Entry, number: int) -> Document:
    def parse(text: str, start: int, _end: int) -> Node:
        # The whole file, since the config may use anchors from outside itself.
        found = _nested_configs(syntax.parse(text, 0, len(text)))
        if number >= len(found):
            raise ReadError(start, f"{TITLE} is gone", "Undo the edit")
        return found[number].value

    # Under an alias, the values are at its anchor.
    span = _with_comments(source, min(entry.start, entry.value.start), entry.value.end)
    return Document(
        source, syntax._replace(parse=parse), SCHEMA, *span, title=TITLE, root=entry.value
    )


def _with_comments(source: Source, start: int, end: int) -> tuple[int, int]:
    """The span widened to the comments above and after it, where a suppression may stand."""
    text, line_start = source.text, source.line_start(start)
    # Neither end passes a brace, so that configs on one line do not overlap.
    rest = _REST_OF_LINE.match(text, end)
    end = rest.end() if rest else end
    if (brace := text.rfind("}", line_start, start)) >= 0:
        return brace + 1, end
    start = line_start
    while (above := source.line_start(start - 1)) < start and _COMMENT.match(text, above):
        start = above
    return start, end


def _nested_configs(root: Node | None) -> list[Entry]:
    def search(node: Node | None) -> Iterator[Entry]:
        for entry in node.entries if isinstance(node, Collection) else ():
            yield from [entry] if entry.name == _NAME else search(entry.value)

    # An alias leads to the node of its anchor, which is checked once.
    unique: dict[int, Entry] = {}
    for entry in search(root):
        unique.setdefault(id(entry.value), entry)
    return list(unique.values())


def _convert(scalar: Scalar, types: tuple[str, ...]) -> object:
    """A scalar's value, as the package would treat what a Python loader hands it."""
    value = scalar.value
    if "boolean" in types and not scalar.quote:
        if value in (0, 1):
            return bool(value)
        if len(scalar.text) > 1 and scalar.text in OLD_BOOLEANS:  # PyYAML's yes, no, on and off
            return OLD_BOOLEANS[scalar.text]
    if isinstance(value, float) and types == ("integer",):  # it slices with the value
        return MISMATCH
    if isinstance(value, int | float) and not abs(value) < 1e300:
        return MISMATCH
    return convert_strictly(scalar, types)


_USES_PACKAGE = re.compile(r"(?:from|import) +omnicoreagent\b|OmniCoreAgent\(")
# For text that does not parse. In JSON the quotes are required, or text inside a string would do.
_OWN_KEY = (
    r"\b(?:tool_offload|preserve_recent|threshold_percent|(?:context_management|memory_config)"
    r"{quote}\s*+:[\s{{]*+{quote}(?:enabled|mode|value|strategy)){quote}\s*+:"
)


def holds_config(source: Source, workspace: Workspace, named: bool) -> bool:
    return any(
        is_omnicore(each) or (named and sets_no_budget(each)) for each in all_configs(source)
    )


def agent_configs(source: Source) -> list[Document]:
    """Return the file's OmniCoreAgent configs. If there are none, return any `agent_config`."""
    found = all_configs(source)
    return [document for document in found if is_omnicore(document)] or found


def is_omnicore(document: Document) -> bool:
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
    has_known_keys = len(document.slots) > 1 or not names.isdisjoint(
        SCHEMA.schema["x-foreign-keys"]
    )
    return document.title == TITLE or has_known_keys or not names


def sets_no_budget(document: Document) -> bool:
    """Whether this `agent_config` would have no finding, whichever framework it is for."""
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
