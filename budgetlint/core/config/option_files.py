"""The files of options: budgetlint.toml, or `[tool.budgetlint]` in pyproject.toml."""

import re
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

from budgetlint.core.config.spelling import intended
from budgetlint.core.config.units import parse_size
from budgetlint.core.errors import UsageError
from budgetlint.core.syntax.source import Source, display_path
from budgetlint.core.syntax.tree import MISMATCH, KeyPath, Node, Scalar, dotted
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace, absolute

if TYPE_CHECKING:
    from budgetlint.core.config.document import Document

OPTION_FILES = ("budgetlint.toml", "pyproject.toml")
_TABLE = ("tool", "budgetlint")
_MISNAMED_FILES = (
    *(".budgetlint.toml", "budget-lint.toml", "budget_lint.toml", "Budgetlint.toml"),
    *("budgetlint.toml.txt", "budgetlint.yaml", "budgetlint.yml"),
)
# A table's header or a key that may be for budgetlint. Without one, pyproject.toml is skipped.
_MAY_HAVE_OPTIONS = re.compile(
    r"""(?:^|\r)[\ufeff\[\w."' \t-]{0,80}?"""
    r"""(?:(?P<name>bu\w{2,5}[-_ .]?l\w{2,4})|policy)["' \t]*[.\]=]""",
    re.M | re.I,
)
_ADDED_TO = ("exclude", "ignore", "extra-tools", "keep-lines", "never-cut")
LOOKED_FOR = (*OPTION_FILES, *_MISNAMED_FILES)


def option_documents_in(workspace: Workspace, folder: Path) -> "list[Document] | None":
    """This folder's own options, then each file that they extend. Raises UsageError."""
    paths = workspace.files_named(folder, LOOKED_FOR)
    for path in paths:
        if path.name in _MISNAMED_FILES:
            raise UsageError(f"{display_path(path)} is not read. Rename it to `budgetlint.toml`")
        if own := _options_of(workspace.read(path)):
            documents = _with_extended(own, workspace)
            if folder / "pyproject.toml" in paths:
                _refuse_unread(folder / "pyproject.toml", documents, workspace)
            return documents
    return None


def _refuse_unread(path: Path, documents: "Sequence[Document]", workspace: Workspace) -> None:
    """Raise UsageError if a pyproject.toml has options, and the budgetlint.toml beside it wins."""
    read = (workspace.real_path(document.source.path) for document in documents)
    if workspace.real_path(path) not in read and _options_of(workspace.read(path)):
        raise UsageError(
            f"`[tool.budgetlint]` in {display_path(path)} is not read, because budgetlint.toml is "
            'beside it. Move the options there, or add `extend = "pyproject.toml"` to it'
        )


def merged_options(documents: "Sequence[Document]") -> dict[str, Any]:
    """The values of `option_documents_in`, with each file laid over the one that it extends."""
    return reduce(_extended, (document.value for document in reversed(documents)), {})


def _options_of(source: Source) -> "Document | None":
    if source.path.name != "pyproject.toml":
        return _read(source)
    if not (mentions := list(_MAY_HAVE_OPTIONS.finditer(source.text))):
        return None
    from budgetlint.core.config.document import Document
    from budgetlint.core.config.schema import Field
    from budgetlint.core.syntax.toml_syntax import TOML

    whole = Document(source, TOML, Field({}))
    if whole.root is None:
        has_options = any(intended(mention["name"] or "", _TABLE) for mention in mentions)
        return _read(source) if has_options else None  # which raises, and names the syntax error
    for path, slot in whole.slots.items():
        if path[:2] != _TABLE and _is_misplaced_options(path, slot.value):
            meant = dotted((*_TABLE, "policy") if _is_policy(path) else _TABLE)
            problem = f"the table {quote(dotted(path))} is not read, so its options do not apply"
            raise UsageError(f"{whole.key_span(slot)}: {problem}. Write `[{meant}]`")
    table = whole.slots.get(_TABLE)
    return _read(source, table.entry.value) if table else None


def _is_misplaced_options(path: KeyPath, table: object) -> bool:
    """Whether a table is a misspelt `[tool.budgetlint]`, or a policy in the wrong place."""
    from budgetlint.core.config.schema import load_schema

    if not path or not isinstance(table, dict):
        return False
    schema = load_schema("options")
    if _is_policy(path):
        return any(
            intended(key, schema.properties["policy"].properties) for key in table if "-" in key
        )
    return bool(intended(str(path[-1]), _TABLE[1:])) and any(
        intended(key, schema.properties) for key in table
    )


def _is_policy(path: KeyPath) -> bool:
    """Quotes can join several names into one, as in `[tool."budgetlint.policy"]`."""
    return str(path[-1]).rpartition(".")[2] == "policy"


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
            if workspace.repository_only:  # the file may be outside the repository
                break
            cause = getattr(error, "strerror", error)
            raise UsageError(f"{place}: {cause}. Name a file, relative to this one") from None
        if (real := workspace.real_path(path)) in chain:
            cycle = " -> ".join(display_path(each) for each in (*chain, real))
            raise UsageError(f"{document.value_span(slot)}: circular `extend`: {cycle}. Remove one")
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


def _read(source: Source, table: Node | None = None) -> "Document":
    from budgetlint.core.config.document import Document
    from budgetlint.core.config.schema import load_schema
    from budgetlint.core.config.unknown_keys import schema_findings
    from budgetlint.core.syntax.toml_syntax import TOML

    def convert(scalar: Scalar, types: tuple[str, ...]) -> object:
        if isinstance(scalar.value, str) and types == ("integer", "string"):  # such as "64KB"
            size = parse_size(scalar.value)
            return MISMATCH if size is None else size
        return TOML.convert(scalar, types)

    document = Document(
        source,
        TOML._replace(convert=convert),
        load_schema("options"),
        root=table,
        title="the options",
    )
    for finding in schema_findings([document]):
        raise UsageError(str(finding))
    return document
