"""A project's options, from budgetlint.toml or `[tool.budgetlint]` in pyproject.toml."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from budgetlint.core.errors import UsageError
from budgetlint.core.syntax.gitignore import Patterns, is_malformed
from budgetlint.core.syntax.source import Source, display_path
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace, absolute

if TYPE_CHECKING:
    from budgetlint.core.config.document import Document

OPTION_FILES = ("budgetlint.toml", "pyproject.toml")
STARTUP_CEILING = "max-startup-tokens"
_MENTIONS_US = re.compile(r"^\s*(\[\s*tool\s*\.\s*|tool\.)?[\"']?budgetlint[\"']?\s*[.\]=]", re.M)
_ADDED_TO = ("exclude", "ignore", "extra-tools")


class Options:
    """Patterns and `baseline` start from `folder`, also those that come through `extend`."""

    def __init__(self, documents: "Sequence[Document]" = ()) -> None:
        """The project's own document first, then each one that the one before it extends."""
        self.path = documents[0].source.path if documents else None
        self.folder = self.path.parent if self.path else Path()
        self.values: dict[str, Any] = {}
        for document in reversed(documents):
            _refuse_unknown_rules(document)
            _refuse_bad_patterns(document)
            self.values = _extended(self.values, document.value)
        self.policy: dict[str, Any] = self.values.get("policy", {})
        baseline = self.values.get("baseline")
        self.baseline = absolute(self.folder / baseline) if baseline else None
        self._excluded = Patterns(lines) if (lines := self.values.get("exclude")) else None
        per_file = self.values.get("per-file-ignores", {})
        self._per_file = [(Patterns([line]), rules) for line, rules in per_file.items()]

    def excludes(self, path: Path, *, is_folder: bool = False) -> bool:
        return self._excluded is not None and self._matches(self._excluded, path, "/" * is_folder)

    def ignored_in(self, path: Path) -> set[str]:
        """The rules that `per-file-ignores` hides there."""
        return {
            rule for spec, rules in self._per_file if self._matches(spec, path) for rule in rules
        }

    def _matches(self, patterns: Patterns, path: Path, ending: str = "") -> bool:
        prefix = os.path.join(self.folder, "")
        below = str(path)[len(prefix) :].replace(os.sep, "/")
        return str(path).startswith(prefix) and patterns.cover(below + ending)


_NO_OPTIONS = Options()


def options_for(path: Path, workspace: Workspace) -> Options:
    """The nearest options above a file. Raises UsageError for faulty ones."""
    return workspace.above(path, _options_in) or _NO_OPTIONS


def _options_in(workspace: Workspace, folder: Path) -> Options | None:
    for path in workspace.files_named(folder, OPTION_FILES):
        if own := _options_of(workspace.read(path)):
            return Options(_with_extended(own, workspace))
    return None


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
        if isinstance(own[name], dict):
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


def _refuse_unknown_rules(document: "Document") -> None:
    from budgetlint.lint.catalogue import known_rules

    for path, slot in document.slots.items():
        is_listed = path[:1] in (("select",), ("ignore",), ("per-file-ignores",))
        if is_listed and isinstance(slot.value, str):
            known_rules([slot.value], f"{document.value_span(slot)}: ")
        elif path[:-1] == ("severity",):
            known_rules([slot.name], f"{document.key_span(slot)}: ")


def _refuse_bad_patterns(document: "Document") -> None:
    for key in ("exclude", "per-file-ignores"):
        for line in filter(is_malformed, document.value.get(key, ())):
            place = document.key_span(document.slots[key,])
            raise UsageError(f"{place}: {quote(line)} is no pattern. Write one as in .gitignore")
