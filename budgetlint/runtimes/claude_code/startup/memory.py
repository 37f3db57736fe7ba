"""MEMORY.md: where it is, and how much of it loads."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from budgetlint.core import rules
from budgetlint.core.findings import Finding
from budgetlint.core.handshake import LoadedText
from budgetlint.core.syntax.source import Source, Span
from budgetlint.core.wording import count
from budgetlint.runtimes.claude_code.agents.frontmatter import body_start
from budgetlint.runtimes.claude_code.places import main_checkout
from budgetlint.runtimes.claude_code.reading import WorkspaceFiles
from budgetlint.runtimes.claude_code.startup.limits import MEMORY_FILE
from budgetlint.runtimes.claude_code.startup.markdown import loaded_ranges

_MOST_LINES = 200
_MOST_BYTES = 25 * 1024  # the manual's "25KB" may be 25,000; past this figure the cut is certain
_LINE = re.compile(r".*\n|.+")


class MemoryCut(NamedTuple):
    offset: int
    """Of the first character that is lost."""
    limit: str


def loaded_part(text: str) -> tuple[int, MemoryCut | None]:
    """The bytes that load, and where the rest starts. Frontmatter and comments do not count."""
    size = lines = 0
    for line in _lines(text):
        is_blank = not line[0].strip()
        if is_blank and (not lines or lines >= _MOST_LINES or size >= _MOST_BYTES):
            continue
        if lines == _MOST_LINES:
            return size, MemoryCut(line.start(), count(_MOST_LINES, "line"))
        data = line[0].encode()
        if size + len(data.rstrip()) > _MOST_BYTES:
            kept = data[: max(_MOST_BYTES - size, 0)].decode(errors="ignore")
            return size + len(kept.encode()), MemoryCut(line.start() + len(kept), "25KB")
        size, lines = size + len(data), lines + 1
    return size, None


def _lines(text: str) -> Iterator[re.Match[str]]:
    for start, end in loaded_ranges(text, body_start(text)):
        yield from _LINE.finditer(text, start, end)


def check_memory(source: Source) -> Iterator[Finding]:
    if cut := loaded_part(source.text)[1]:
        yield rules.TEXT_CUT.at(
            Span(source, cut.offset, max(cut.offset, source.line_end(cut.offset))),
            f"Claude Code loads only the first {cut.limit} of {MEMORY_FILE}, and nothing from here",
            "Keep it as a short index, and move details to files beside it",
        )


def loaded_memory(folder: str | None, files: WorkspaceFiles) -> list[LoadedText]:
    if not folder or not (text := files.text(os.path.join(folder, MEMORY_FILE))):
        return []
    size, cut = loaded_part(text)
    lost = f"all after the first {cut.limit}" if cut else ""
    return [LoadedText("memory", Path(folder, MEMORY_FILE), size, lost)]


def session_memory_folder(project: str, chosen: str | None, files: WorkspaceFiles) -> str | None:
    """A session's memory folder: `chosen` (`autoMemoryDirectory`), or one in the user's folder."""
    if chosen and chosen.startswith("~/"):
        return files.home and os.path.normpath(os.path.join(files.home, chosen[2:]))
    if chosen and os.path.isabs(chosen):
        return os.path.normpath(chosen)
    name = re.sub("[^A-Za-z0-9]", "-", main_checkout(files.project_folders(project)[-1]))
    return files.user_folder and os.path.join(files.user_folder, "projects", name, "memory")


def agent_memory_folder(
    scope: str, agent_type: str, project: str, files: WorkspaceFiles
) -> str | None:
    home = files.user_folder if scope == "user" else os.path.join(project, ".claude")
    folder = "agent-memory-local" if scope == "local" else "agent-memory"
    return home and os.path.join(home, folder, agent_type.replace(":", "-"))
