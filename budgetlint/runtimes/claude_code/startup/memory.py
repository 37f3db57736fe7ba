"""MEMORY.md: where it is, and how much of it loads."""

import os
from collections.abc import Iterator
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from budgetlint.core import rules
from budgetlint.core.findings import Finding
from budgetlint.core.handshake import LoadedText
from budgetlint.core.output.tokens import utf16_length
from budgetlint.core.syntax.source import Source, Span
from budgetlint.runtimes.claude_code.places import folder_name_of, main_checkout
from budgetlint.runtimes.claude_code.reading import WorkspaceFiles
from budgetlint.runtimes.claude_code.startup.limits import MEMORY_FILE
from budgetlint.runtimes.claude_code.startup.markdown import BLANKS, loaded_lines, utf16_start

_MOST_LINES, _MOST_CHARS = 200, 25_000


class MemoryCut(NamedTuple):
    offset: int
    """Of the first character that is lost."""
    limit: str


def loaded_part(text: str) -> tuple[str, MemoryCut | None]:
    """Return what loads, and where the rest starts. Frontmatter and comments do not count."""
    lines = list(dropwhile(lambda line: not line[1].strip(BLANKS), loaded_lines(text)))
    while lines and not lines[-1][1].strip(BLANKS):
        lines.pop()
    kept: list[str] = []
    length, cut = 0, None
    for number, (offset, line) in enumerate(lines):
        line = line if number else line.lstrip(BLANKS)
        line = line.rstrip(BLANKS) if number == len(lines) - 1 else line
        if number == _MOST_LINES or length + utf16_length(line.removesuffix("\n")) > _MOST_CHARS:
            limit = f"{_MOST_CHARS:,} characters" if number < _MOST_LINES else f"{number} lines"
            if not kept:  # only a first line is cut in the middle
                kept = [utf16_start(line, _MOST_CHARS)]
                offset += len(kept[0])
            else:
                offset = next(at for at, lost in lines[number:] if lost.strip(BLANKS))
            cut = MemoryCut(offset, limit)
            break
        kept.append(line)
        length += utf16_length(line)
    return "".join(kept).replace("\r\n", "\n").rstrip(BLANKS), cut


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
    kept, cut = loaded_part(text)
    lost = f"all after the first {cut.limit}" if cut else ""
    return [LoadedText("memory", Path(folder, MEMORY_FILE), kept, lost)] if kept else []


def session_memory_folder(project: str, chosen: str | None, files: WorkspaceFiles) -> str | None:
    """A session's memory folder: `chosen` (`autoMemoryDirectory`), or one in the user's folder."""
    if chosen and chosen.startswith("~/"):
        return files.home and os.path.normpath(os.path.join(files.home, chosen[2:]))
    if chosen and os.path.isabs(chosen):
        return os.path.normpath(chosen)
    name = folder_name_of(main_checkout(files.project_folders(project)[-1], files.workspace))
    return files.user_folder and os.path.join(files.user_folder, "projects", name, "memory")


def agent_memory_folder(
    scope: str, agent_type: str, project: str, files: WorkspaceFiles
) -> str | None:
    home = files.user_folder if scope == "user" else os.path.join(project, ".claude")
    folder = "agent-memory-local" if scope == "local" else "agent-memory"
    return home and os.path.join(home, folder, agent_type.replace(":", "-"))
