"""A type of checked file, as a row of data. Users know it by its `name`, as a `--kind`."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from budgetlint.core.findings import Finding
from budgetlint.core.lazy import Lazy
from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import Workspace

if TYPE_CHECKING:
    from budgetlint.core.budget import Budget
    from budgetlint.core.config.document import Document

OPENING_DASHES = re.compile(rb"[^-0-9A-Za-z]*+-\0?-\0?-")
"""The start of a file that has frontmatter, also if it was saved as UTF-16, which is a fault."""


class Context(NamedTuple):
    """What a check may know beside the file's own text."""

    workspace: Workspace
    options: Mapping[str, Any]
    """The project's options, as schema/options.schema.json has them."""
    overrides: Source | None = None
    """The file that `--overrides` names."""


class Region(NamedTuple):
    """The text in which the editor looks for the keys above the cursor. It need not parse."""

    document: "Document"
    start: int
    end: int
    under: str | None = None
    """The key, at any depth, under which the document's schema starts. None: at the top."""


class EditorHelp(NamedTuple):
    """What the editor needs to know about a file type, beyond its schema."""

    has_frontmatter: bool = False
    """If so, a block that is still open is read as if `---` followed the cursor's line."""
    templates: Callable[[Source, Workspace], Mapping[str, str]] = lambda source, workspace: {}
    """Whole files for one that is still empty, by label, in the editors' snippet syntax."""
    is_draft: Callable[[Source], bool] = lambda source: False
    """Whether a text that is not yet recognised is becoming a file of this type."""
    region_at: Callable[[Source, int], Region | None] | None = None
    """The block around an offset, where the start and end of `documents` do not tell."""


def one_document(reader: str) -> "Callable[[Source], list[Document]]":
    """Return `FileType.documents` for a `ConfigFile`, whose class is named as for `Lazy`."""
    read = Lazy(reader)
    return lambda source: [read(source).document]


class FileType(NamedTuple):
    """How to recognise one type of file, and the functions that read and check it.

    Every run loads every row, so name a function with `Lazy` unless its module is light.
    Rows of several runtimes may have one name, and then share their files.
    """

    name: str

    # A file is recognised in three steps: by its path, by its bytes, and by `confirm`.
    patterns: tuple[str, ...]
    """How the path ends: whole names (`.codex/config.toml`), or a suffix in any case (`*.md`)."""
    below: tuple[str, ...] = ()
    """If any, the file must be at some depth in a folder whose path ends in one of these."""
    starts_with: re.Pattern[bytes] | None = None
    contains_any: tuple[bytes, ...] = ()
    """If any, the file must contain one of these."""
    confirm: Callable[[Source, Workspace, bool], bool] | None = None
    """The last test. Its third argument is true for a file that was named, not found by a walk."""
    is_listed: Callable[[str, Workspace], bool] | None = None
    """Whether a manifest lists this path. Such a file skips the three steps."""
    gives_way: Callable[[Source, Workspace], bool] | None = None
    """Whether a later row that recognises the file too has the better claim to it."""
    usual_folder: str | None = None
    """The name of the folder in which a catalogue keeps such files, for others to copy."""

    documents: "Callable[[Source], list[Document]]" = lambda source: []
    """The file's blocks as their author meant them, also those that do not parse."""
    check: Callable[[Source, Context], Iterable[Finding]] = lambda source, context: ()
    budget: "Callable[[Source, Workspace], Budget | None]" = lambda source, workspace: None
    """The budget that this text is part of, with the user's installed layers."""
    block_budget: "Callable[[Document, Workspace], Budget] | None" = None
    """The budget of one block, for files that may hold several budgets."""
    is_plain: Callable[[Source], bool] = lambda source: False
    """A quick test that the text has no fault, and neither sets nor inherits a value."""

    comments: bool = True
    """Whether the syntax has `#` comments, and so suppressions."""
    cross_file_rules: frozenset[str] = frozenset()
    """Rules that may need another file to fire here, so that their suppression is never unused."""
    checks_policy: bool = False
    """Whether `check` judges output by the policy itself. If not, its budget's caps are judged."""
    editor: EditorHelp = EditorHelp()

    @property
    def has_budget(self) -> bool:
        return self.budget is not self._field_defaults["budget"]

    def budget_of(self, document: "Document", workspace: Workspace) -> "Budget | None":
        if self.block_budget:
            return self.block_budget(document, workspace)
        return self.budget(document.source, workspace)
