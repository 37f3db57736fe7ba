"""The files of options: budgetlint.toml, or `[tool.budgetlint]` in pyproject.toml."""

import re
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

from budgetlint.core.errors import UsageError
from budgetlint.core.syntax.source import Source, display_path
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace, absolute

if TYPE_CHECKING:
    from budgetlint.core.config.document import Document

OPTION_FILES = ("budgetlint.toml", "pyproject.toml")
_MENTIONS_US = re.compile(r"^\s*(\[\s*tool\s*\.\s*|tool\.)?[\"']?budgetlint[\"']?\s*[.\]=]", re.M)
_ADDED_TO = ("exclude", "ignore", "extra-tools", "keep-lines", "never-cut")


def option_documents_in(workspace: Workspace, folder: Path) -> "list[Document] | None":
    """This folder's own options, then each file that they extend. Raises UsageError."""
    for path in workspace.files_named(folder, OPTION_FILES):
        if own := _options_of(workspace.read(path)):
            return _with_extended(own, workspace)
    return None


def merged_options(documents: "Sequence[Document]") -> dict[str, Any]:
    """The values of `option_documents_in`, with each file laid over the one that it extends."""
    return reduce(_extended, (document.value for document in reversed(documents)), {})


def _options_of(source: Source) -> "Document | None":
    if source.path.name != "pyproject.toml":
        return _read(source, ())
    return _read(source, ("tool", "budgetlint")) if _MENTIONS_US.search(source.text) else None


def _with_extended(own: "Document", workspace: Workspace) -> "list[Document]":
    chain = {workspace.real_path(own.source.path): own}
    document = own
    while slot := document.get("extend"):
        place = f"{document.value_span(slot)}: cannot extend {quote(slot.value)}"
        # From where the file really is, since a shared one may be linked into the project.
        path = absolute(workspace.real_path(document.source.path).parent / slot.value)
        try:
            source = workspace.read(path)
        except (OSError, ValueError) as error:
            if workspace.repository_only:  # a file that repositories share is out of sight
                break
            cause = getattr(error, "strerror", error)
            raise UsageError(f"{place}: {cause}. Name a file, relative to this one") from None
        if (real := workspace.real_path(path)) in chain:
            ring = " -> ".join(display_path(each) for each in (*chain, real))
            raise UsageError(f"{place}, which closes a ring: {ring}. Remove one `extend`")
        if not (extended := _options_of(source)):
            raise UsageError(f"{place}, which has no `[tool.budgetlint]`. Name a file of options")
        document = chain[real] = extended
    return list(chain.values())


def _extended(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    merged = base | own
    for name in base.keys() & own.keys():
        if name == "output":
            merged[name] = _extended(base[name], own[name])
        elif isinstance(own[name], dict):
            merged[name] = base[name] | own[name]
        elif name in _ADDED_TO:
            merged[name] = base[name] + own[name]
    return merged


def _read(source: Source, table: tuple[str, ...]) -> "Document | None":
    from budgetlint.core.config.document import Document
    from budgetlint.core.config.schema import load_schema
    from budgetlint.core.config.unknown_keys import schema_findings
    from budgetlint.core.syntax.toml_syntax import TOML
    from budgetlint.core.syntax.tree import Mapping

    document = Document(source, TOML, load_schema("options"), title="the options")
    if table and (root := document.root):
        for key in table:
            if not isinstance(root, Mapping) or not (entry := root.get(key)):
                return None
            root = entry.value
        document = Document(source, TOML, document.schema, root=root, title="the options")
    for finding in schema_findings([document]):
        raise UsageError(str(finding))
    return document
