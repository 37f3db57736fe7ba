"""Chooses the runtime of a command that names neither a runtime nor an agent."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path

from budgetlint.core.budget import Budget, Selection
from budgetlint.core.config.layers import split_assignment
from budgetlint.core.config.spelling import intended
from budgetlint.core.discovery import Discovery
from budgetlint.core.errors import BudgetError, UnknownField, UsageError
from budgetlint.core.runtime import Runtime
from budgetlint.core.walk import walk
from budgetlint.core.wording import joined, listing, quote
from budgetlint.core.workspace import Workspace, absolute
from budgetlint.runtimes.registry import DEFAULT_RUNTIME, open_budget, runtimes

_MOST_FILES = 1000


class NoRuntime(UsageError):
    """Nothing in the project or on the command line points to a runtime."""


class SeveralRuntimes(UsageError):
    """More than one runtime fits, so the user must choose."""


def choose_budget(selection: Selection, field: str | None = None) -> Budget:
    """Open the named budget, or else that of the project's agent or of its only runtime.

    The options and the `field` of `budget config` rule out runtimes that do not have them.
    """
    workspace = Workspace()
    if selection.agent or selection.runtime:
        return open_budget(selection, workspace)
    fields = [split_assignment(each)[0] for each in selection.assignments]
    fields += [field] if field else []
    in_project: list[Selection] = []
    for group in _project_candidates(selection, workspace):
        if chosen := _only(
            [each for each in group if _fits(each, fields)], "this project has files for"
        ):
            return open_budget(chosen, workspace)
        in_project += group
    everywhere = [selection._replace(runtime=name) for name in runtimes()]
    others = [each for each in everywhere if _fits(each, fields)]
    if len(others) == len(everywhere):
        raise NoRuntime(
            "no agent and no runtime's settings were found in this project. "
            f"Name one with -a FILE or --runtime {listing(runtimes())}"
        )
    if field and in_project and others:
        names = listing(str(each.runtime) for each in others)
        raise UnknownField(
            f"{quote(field)} is not among this project's settings. Use -a to name an agent that "
            f"has it, or add --runtime {names}"
        )
    # Where nothing fits, the project's own runtime gives the best error.
    if chosen := _only(others, "this fits") or next(iter(in_project), None):
        return open_budget(chosen, workspace)
    for typed in fields:
        if not any(
            _fits(Selection(selection.folder, runtime=name), [typed]) for name in runtimes()
        ):
            raise UnknownField(f"unknown field: {quote(typed)}. {_suggestion_for(typed)}")
    raise UsageError("no runtime has all of these fields and options. Choose one with --runtime")


def choose_among(names: Sequence[str], folder: Path, *, preferred: str) -> str:
    """Return the one of these runtimes that the project uses. `preferred` wins, or fills in."""
    workspace = Workspace()
    used = [name for name in names if _is_marked(runtimes()[name].markers, folder, workspace)]
    if not used or preferred in used:
        return preferred
    _only([Selection(folder, runtime=name) for name in used], "this project has files for")
    return used[0]


def _suggestion_for(typed: str) -> str:
    names = [name for runtime in runtimes() for name in defaults_of(runtime).settings()]
    guess = intended(typed, names) or intended(typed, (name.split(".")[-1] for name in names))
    if guess:
        return f"Did you mean {quote(guess)}?"
    return "`budget config get --runtime NAME` lists a runtime's fields"


def _project_candidates(selection: Selection, workspace: Workspace) -> Iterator[list[Selection]]:
    """An agent of the default runtime comes first, since the other runtimes may only host it."""
    try:
        has_agent = bool(open_budget(Selection(selection.folder), workspace).name)
    except UsageError:  # several agents, or a broken list of them
        has_agent = True
    if has_agent:
        yield [selection._replace(runtime=DEFAULT_RUNTIME)]
    yield list(runtimes_in_use(selection, workspace)) or [
        selection._replace(runtime=name)
        for name, runtime in runtimes().items()
        if _is_marked(runtime.shared_markers, absolute(selection.folder), workspace)
    ]


def _only(candidates: Sequence[Selection], lead: str) -> Selection | None:
    names = list(dict.fromkeys(str(each.runtime) for each in candidates))
    if len(names) > 1:
        titles = joined((runtimes()[name].title for name in names), "and")
        raise SeveralRuntimes(f"{lead} {titles}. Choose one with --runtime {listing(names)}")
    if len(candidates) > 1:  # several files of one runtime, which lists them in its own error
        return candidates[0]._replace(agent=None)
    return next(iter(candidates), None)


def _fits(candidate: Selection, fields: Sequence[str]) -> bool:
    """Whether the candidate's runtime has the selection's scope and flags, and all the fields."""
    runtime = runtimes()[str(candidate.runtime)]
    if candidate.scope and candidate.scope not in runtime.scopes:
        return False
    if file_flags(candidate) - {flag.name for flag in runtime.flags}:
        return False
    try:
        for typed in fields:
            defaults_of(candidate.runtime).field_named(typed, or_block=True)
    except BudgetError as error:
        return not isinstance(error, UnknownField)
    return True


def file_flags(selection: Selection) -> set[str]:
    """Return the given flags that choose one runtime's files, such as `profile`."""
    flags = (flag for runtime in runtimes().values() for flag in runtime.flags)
    return {flag.name for flag in flags if flag.topic == "files" and flag.name in selection.flags}


@cache
def defaults_of(runtime: str) -> Budget:
    """Return the runtime's budget in a place that has no files."""
    nowhere = Selection(absolute(os.devnull), runtime=runtime)
    return open_budget(nowhere, Workspace(repository_only=True))


def runtimes_in_use(selection: Selection, workspace: Workspace) -> Iterator[Selection]:
    """Yield a selection for each runtime that has files in the project. Agents do not count."""
    folder = absolute(selection.folder)
    root = workspace.repository_of(folder)
    for name, runtime in runtimes().items():
        if name == DEFAULT_RUNTIME:
            continue
        if not runtime.markers:
            for path in _files_of(runtime, root or folder, workspace):
                yield selection._replace(runtime=name, agent=str(path))
        elif _is_marked(runtime.markers, folder, workspace):
            yield selection._replace(runtime=name)


def _is_marked(markers: Sequence[str], folder: Path, workspace: Workspace) -> bool:
    """Whether a marker is in the folder, or above it in the project. HOME's are the user's own."""
    above = (workspace.repository_folders(folder) or [folder, *folder.parents])[1:]
    folders = [folder, *(each for each in above if each != workspace.home)]
    return any(workspace.exists(each / marker) for each in folders for marker in markers)


def _files_of(runtime: Runtime, root: Path, workspace: Workspace) -> Iterator[Path]:
    """Find the files of a runtime that has no fixed place for them, at most one level down."""
    paths = islice(walk(root, enters=lambda folder: Path(folder).parent == root), _MOST_FILES)
    return (source.path for source in Discovery(runtime.file_types).find(paths, workspace))
