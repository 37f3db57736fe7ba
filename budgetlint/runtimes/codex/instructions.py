"""Which AGENTS.md files Codex loads, and how much of each."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.codex.places import INSTRUCTIONS, codex_home


class Instructions(NamedTuple):
    source: Source
    size: int
    bytes_left: int
    """The part of the limit that the files above it have not used."""
    text: str
    """The text that the model gets."""

    @property
    def lost(self) -> int:
        return max(self.size - self.bytes_left, 0) if self.source.text.strip() else 0


def user_instructions(workspace: Workspace) -> Source | None:
    """The user's AGENTS.md, which is neither cut nor counted toward the limit."""
    home = codex_home(workspace)
    paths = [home / name for name in INSTRUCTIONS if home]
    sources = map(workspace.read, filter(workspace.is_file, paths))
    return next((source for source in sources if source.text.strip()), None)


def is_file_name(fallback: str) -> bool:
    return "/" not in fallback


def load_instructions(
    folders: Sequence[Path],
    fallbacks: Sequence[str],
    bytes_left: int,
    workspace: Workspace,
    unsaved: Source | None = None,
) -> list[Instructions]:
    """Load one file from each folder. They share one limit, so the last is cut first."""

    def read(path: Path) -> Source | None:
        if unsaved and unsaved.path == path:
            return unsaved
        return workspace.read(path) if workspace.is_file(path) else None

    names = [*INSTRUCTIONS, *(name.strip() for name in fallbacks if is_file_name(name))]
    loaded = []
    for folder in folders:
        if source := next(filter(None, (read(folder / name) for name in names)), None):
            data = source.data
            text = data[:bytes_left].decode(errors="replace")
            loaded.append(Instructions(source, len(data), bytes_left, text if text.strip() else ""))
            if text.strip():
                bytes_left = max(bytes_left - len(data), 0)
    return loaded
