"""The options that the linter follows in a project."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from budgetlint.core.config.option_files import LOOKED_FOR, merged_options, option_documents_in
from budgetlint.core.errors import UsageError
from budgetlint.core.syntax.gitignore import Patterns, is_malformed
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace, absolute

if TYPE_CHECKING:
    from budgetlint.core.config.document import Document

STARTUP_CEILING = "max-startup-tokens"
SUBAGENT_CEILING = "max-subagent-startup-tokens"


class Options:
    """Patterns and `baseline` start from `folder`, also those that come through `extend`."""

    def __init__(self, documents: "Sequence[Document]" = ()) -> None:
        """The project's own document first, then each one that the one before it extends."""
        self.path = documents[0].source.path if documents else None
        self.folder = self.path.parent if self.path else Path()
        for document in reversed(documents):
            _refuse_unknown_rules(document)
            _refuse_bad_patterns(document)
            if document.get("output"):
                from budgetlint.core.output.options import refuse_bad_keep_lines

                refuse_bad_keep_lines(document)
        self.values = merged_options(documents)
        self.policy: dict[str, Any] = self.values.get("policy", {})
        own = documents[0].slots.get(("policy",)) if documents else None
        self.policy_offset = documents[0].source.line_start(own.entry.start) if own else 0
        """Where the line starts on which the project's own file opens the policy."""
        baseline = self.values.get("baseline")
        self.baseline = absolute(self.folder / baseline) if baseline else None
        self._excluded = Patterns(lines) if (lines := self.values.get("exclude")) else None
        per_file = self.values.get("per-file-ignores", {})
        self._per_file = [(Patterns([line]), rules) for line, rules in per_file.items()]

    def excludes(self, path: Path | str, *, is_folder: bool = False) -> bool:
        ending = "/" if is_folder else ""
        return self._excluded is not None and self._matches(self._excluded, path, ending)

    def ignored_in(self, path: Path) -> set[str]:
        """The rules that `per-file-ignores` hides there."""
        return {
            rule for spec, rules in self._per_file if self._matches(spec, path) for rule in rules
        }

    def _matches(self, patterns: Patterns, path: Path | str, ending: str = "") -> bool:
        prefix = os.path.join(self.folder, "")
        below = str(path)[len(prefix) :].replace(os.sep, "/")
        return str(path).startswith(prefix) and patterns.cover(below + ending)


_NO_OPTIONS = Options()


def options_for(path: Path | str, workspace: Workspace) -> Options:
    """The nearest options above a file. Raises UsageError for faulty ones."""
    return workspace.above(path, _options_in, LOOKED_FOR) or _NO_OPTIONS


def _options_in(workspace: Workspace, folder: Path) -> Options | None:
    documents = option_documents_in(workspace, folder)
    return Options(documents) if documents else None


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
            raise UsageError(
                f"{place}: {quote(line)} is not a valid pattern. Use the syntax of .gitignore"
            )
