"""Finds recorded sessions, and tells which runtime wrote each."""

import itertools
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from budgetlint.core.errors import UsageError
from budgetlint.core.transcript_files import file_lines, json_lines_under
from budgetlint.core.transcripts import Location, Transcript
from budgetlint.core.wording import joined
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.registry import runtimes, transcript_format_of, transcript_formats

_OPENING_BYTES = 4096


class Source(NamedTuple):
    """One session to read."""

    format: type[Transcript]
    location: Location
    size: int
    """Roughly the bytes to read, for showing progress."""
    piped: Iterable[bytes] | None = None
    """The lines of a pipe, which cannot be opened again."""


class Found(NamedTuple):
    sources: list[Source]
    unknown: list[Path]
    """The files in a folder that are no transcripts."""


def sessions_of_user(project: Path | None, runtime: str | None, since: float) -> list[Source]:
    """The sessions that the runtimes keep for a project or, with None, for all.

    A runtime that has a format of its own leaves out the others' sessions.
    """
    wanted = [
        each for each in transcript_formats() if each.runtime == runtime
    ] or transcript_formats()
    found = [(each, list(each.find(Workspace(), project))) for each in wanted]
    if not any(locations for _, locations in found):
        where = f" of {project}. Add --all-projects, or" if project else ". Please"
        raise UsageError(f"found no session{where} give a transcript's path. {_homes(wanted)}")
    sources = [source for each, locations in found for source in _sized(each, locations)]
    # A database's time is not that of its sessions.
    recent = [s for s in sources if s.location.key or s.location.path.stat().st_mtime >= since]
    return recent or sources[:1]


def sessions_at(paths: Sequence[Path]) -> Found:
    """The sessions in some files, with their sub-agents', and in some folders. Each comes once."""
    found: dict[str, list[Source] | None] = {}
    unknown = []

    def add_folder(folder: Path) -> None:
        others = (
            folder.rglob(name) for each in transcript_formats() for name in each.file_patterns
        )
        for file in (*json_lines_under(folder), *sorted(itertools.chain(*others))):
            if (real := os.path.realpath(file)) not in found and file.is_file():
                found[real] = _sources_in(file)
                if found[real] is None:
                    unknown.append(file)

    for path in paths:
        if path.is_dir():
            add_folder(path)
        elif (real := os.path.realpath(path)) not in found:
            sources = _sources_in(path)
            if sources is None:
                raise UsageError(f"{path} has an unknown format. {describe_formats()}")
            # A sub-agent's own file is more complete than the copies in its session's.
            if sources and path.is_file() and (folder := sources[0].format.companion_folder(path)):
                add_folder(folder)
            found[real] = sources
    all_sources = [source for sources in found.values() for source in sources or ()]
    if not all_sources:
        if unknown:
            raise UsageError(f"{unknown[0]} has an unknown format. {describe_formats()}")
        raise UsageError(f"found no session in {paths[0]}. {_homes(transcript_formats())}")
    return Found(all_sources, unknown)


def describe_formats() -> str:
    titles = joined((runtimes()[each.runtime].title for each in transcript_formats()), "and")
    return f"Replay reads the transcripts of {titles}, in UTF-8"


def _homes(wanted: Iterable[type[Transcript]]) -> str:
    return "; ".join(
        f"{runtimes()[each.runtime].title} keeps them in {each.home}" for each in wanted
    )


def _sources_in(path: Path) -> list[Source] | None:
    """None for a file of unknown format. An empty file has no session."""
    if not path.is_file():
        start, lines = itertools.tee(file_lines(path))
        written_as = transcript_format_of(start)
        return [Source(written_as, Location(path), 0, lines)] if written_as else None
    with open(path, "rb") as stream:
        opening = stream.read(_OPENING_BYTES)
    for each in transcript_formats():
        if (locations := each.sessions_in(path, opening)) is not None:
            return _sized(each, locations)
    if written_as := transcript_format_of(file_lines(path)):
        return _sized(written_as, [Location(path)])
    return None if opening else []


def _sized(written_as: type[Transcript], locations: Sequence[Location]) -> list[Source]:
    return [
        Source(written_as, each, each.path.stat().st_size // (len(locations) if each.key else 1))
        for each in locations
    ]
