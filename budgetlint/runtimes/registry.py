"""Finds the runtimes. Each is a folder here with `declaration.py`, `budget.py` and `rules`."""

import importlib
import os
import re
from collections.abc import Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from budgetlint.core.discovery import Discovery
from budgetlint.core.errors import UsageError
from budgetlint.core.file_type import FileType
from budgetlint.core.runtime import Ability, Runtime
from budgetlint.core.syntax.source import Source
from budgetlint.core.wording import listing, quote
from budgetlint.core.workspace import Workspace, absolute

if TYPE_CHECKING:
    from budgetlint.core.budget import Budget, Selection
    from budgetlint.core.handshake import Handshake
    from budgetlint.core.transcripts import Transcript

DEFAULT_RUNTIME = "abbyfile"


@cache
def runtime_names() -> list[str]:
    here = os.path.dirname(__file__)
    found = [name for name in os.listdir(here) if os.path.isfile(f"{here}/{name}/declaration.py")]
    return sorted(folder.replace("_", "-") for folder in found)


def part_of(runtime: str, part: str) -> ModuleType:
    """A module of the runtime's folder."""
    if runtime not in runtime_names():
        raise UsageError(f"unknown runtime {quote(runtime)}. Choose {listing(runtime_names())}")
    return importlib.import_module(f"{__package__}.{runtime.replace('-', '_')}.{part}")


@cache
def runtimes() -> dict[str, Runtime]:
    return {name: part_of(name, "declaration").RUNTIME for name in runtime_names()}


def runtimes_with(ability: Ability) -> list[str]:
    return [name for name, runtime in runtimes().items() if getattr(runtime, ability)]


def ability_of(runtime: str, ability: Ability) -> Any:
    """Return one of a runtime's optional functions. Raises UsageError if it has none."""
    if runtime not in (able := runtimes_with(ability)):
        title = runtimes()[runtime].title
        raise UsageError(f"there is no {ability} for {title}. Give --runtime {listing(able)}")
    return getattr(runtimes()[runtime], ability)


@cache
def transcript_formats() -> "list[type[Transcript]]":
    return [each.transcripts.target for each in runtimes().values() if each.transcripts]


def transcript_format_of(lines: Iterable[bytes]) -> "type[Transcript] | None":
    """The format of a transcript in JSON Lines, by its first records."""
    from budgetlint.core.transcripts import opening_records

    records = opening_records(lines)
    return next((f for each in records for f in transcript_formats() if f.recognises(each)), None)


def runtimes_starting_in(folder: Path, workspace: Workspace, *, shared: bool = True) -> list[str]:
    """Return the runtimes that have files of their own in a folder, or else `shared` ones.

    A shared file, such as AGENTS.md, may be for any runtime that reads it. Beside the files of a
    runtime that does not read it, it is taken to be for the first that does.
    """

    def has(markers: Sequence[str]) -> bool:
        return any(workspace.exists(folder / marker) for marker in markers)

    able = {name: runtimes()[name] for name in runtimes_with("handshake")}
    marked = [name for name, runtime in able.items() if has(runtime.markers)]
    readers = [name for name, runtime in able.items() if shared and has(runtime.shared_markers)]
    if not marked:
        return readers
    return marked + readers[:1] if set(marked).isdisjoint(readers) else marked


def handshake_of(budget: "Budget") -> "Handshake":
    handshake: Handshake = ability_of(budget.runtime, "handshake")(budget)
    return handshake


@cache
def kinds() -> dict[FileType, str]:
    """Every type of file, with its runtime."""
    return {each: name for name, runtime in runtimes().items() for each in runtime.file_types}


@cache
def discovery() -> Discovery:
    return Discovery(kinds())


def kind_of(source: Source, workspace: Workspace, *, named: bool = True) -> FileType | None:
    return discovery().type_of(source, workspace, named=named)


@cache
def kinds_named(name: str) -> list[FileType]:
    """Several runtimes may each declare a file type of one name, and then share its files."""
    return [kind for kind in kinds() if kind.name == name]


def kinds_of(source: Source, workspace: Workspace, first: FileType | None = None) -> list[FileType]:
    """The file's type, or `first`, and the other runtimes' types of that name that take it too."""
    if not (first := first or kind_of(source, workspace)):
        return []
    sharing = kinds_named(first.name) or [first]
    others = [each for each in sharing if each is first or kinds()[each] != kinds()[first]]
    return [
        each for each in others if each is first or discovery().is_of_type(source, each, workspace)
    ]


def open_budget(selection: "Selection", workspace: Workspace | None = None) -> "Budget":
    workspace = workspace or Workspace()
    runtime = selection.runtime
    if selection.agent:
        workspace.admit_pipe(absolute(selection.folder / selection.agent))
    if runtime is None and selection.agent:
        # A file that holds several budgets is followed by the line of one.
        path = absolute(selection.folder / re.sub(r":[0-9]+$", "", selection.agent))
        kind = kind_of(workspace.read(path), workspace) if workspace.is_file(path) else None
        runtime = kinds()[kind] if kind else None
    try:
        return _open(runtime or DEFAULT_RUNTIME, selection, workspace)
    except UsageError:
        # The default runtime has the first claim to an agent's name.
        for name, other in runtimes().items() if runtime is None and selection.agent else ():
            if other.has_agent and other.has_agent(
                str(selection.agent), selection.folder, workspace
            ):
                return _open(name, selection, workspace)
        raise


def _open(runtime: str, selection: "Selection", workspace: Workspace) -> "Budget":
    opener = part_of(runtime, "budget").open_budget
    _refuse_foreign_options(selection, runtimes()[runtime])
    find_origin = partial(_source_budget, workspace=workspace)
    budget: Budget = opener(selection._replace(find_origin=find_origin), workspace)
    return budget


def _source_budget(text: str, folder: Path, workspace: Workspace) -> "Budget | None":
    finders = (runtime.source_budget for runtime in runtimes().values() if runtime.source_budget)
    return next(filter(None, (find(text, folder, workspace) for find in finders)), None)


def _refuse_foreign_options(selection: "Selection", chosen: Runtime) -> None:
    if selection.scope and selection.scope not in chosen.scopes:
        remedy = f"Choose {listing(chosen.scopes)}" if chosen.scopes else "Leave out --scope"
        raise UsageError(f"{chosen.title} has no scope {quote(selection.scope)}. {remedy}")
    own = {flag.name for flag in chosen.flags}
    for other in runtimes().values():
        for flag in other.flags:
            if flag.name in selection.flags.keys() - own and flag.topic == "files":
                raise UsageError(f"--{flag.name} is for {other.title}, not {chosen.title}")
