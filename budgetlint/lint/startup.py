"""Finds where sessions start, and reports what is wrong with each start as a whole.

A start is worked out once for each project and runtime. Each of its findings belongs to one file,
and is reported when that file is checked.
"""

import os
import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from budgetlint.core.errors import BudgetError
from budgetlint.core.file_type import FileType
from budgetlint.core.findings import Finding
from budgetlint.core.syntax.source import Source, Span
from budgetlint.core.walk import as_cloned
from budgetlint.core.workspace import Workspace
from budgetlint.lint.options import Options
from budgetlint.runtimes.registry import handshake_of, open_budget, runtimes, runtimes_starting_in

if TYPE_CHECKING:
    from budgetlint.core.budget import Budget
    from budgetlint.core.handshake import Handshake

LOADED_FILE = FileType("loaded", patterns=(), comments=False)
"""A file of no runtime's type, such as an import, in which a finding about a start is shown."""


class Start(NamedTuple):
    """What a session of one runtime loads when it starts in a project's root."""

    runtime: str
    root: Path
    handshake: "Handshake"
    problems: dict[Path, list[Finding]]
    budget: "Budget"


def starts_around(
    path: Path, options: Options, workspace: Workspace, *, thorough: bool = False
) -> list[Start]:
    """Return the starts of the project that a file is in, without this user's own settings.

    A runtime starts in the outermost folder that has its files, below the options or else inside
    the repository. To save time, a project within another is looked for only where the path goes
    through one of those files, unless the search is `thorough`.
    """
    workspace = workspace.without_user_config
    folder, _, name = str(path).rpartition(os.sep)
    key = starts_around, folder, name in _marker_names(), thorough, options
    return workspace.remember(key, partial(_find_starts, path, options, workspace, thorough))


def _find_starts(path: Path, options: Options, workspace: Workspace, thorough: bool) -> list[Start]:
    top = options.folder if options.path else workspace.repository_of(path.parent)
    folder = top or _outside_repository(path)
    roots: dict[str, Path] = {}
    for name in path.parts[len(folder.parts) :]:
        if thorough or not roots or not roots.keys() >= _marker_names().get(name, set()):
            # Within a project, an AGENTS.md does not show that one more runtime is in use.
            find = partial(runtimes_starting_in, folder, workspace, shared=not roots)
            for runtime in workspace.remember((runtimes_starting_in, folder, not roots), find):
                roots.setdefault(runtime, folder)
        if name.startswith(".") and name in _marker_names():
            break  # no session starts inside a runtime's own folder
        folder /= name
    starts = (
        workspace.remember((Start, runtime, root), partial(_start, runtime, root, workspace))
        for runtime, root in roots.items()
    )
    return list(filter(None, starts))


def _outside_repository(path: Path) -> Path:
    """Return the outermost folder that may be the project of a file in no repository."""
    here = Path.cwd()
    if path.is_relative_to(here):
        return here
    own = (folder.parent for folder in reversed(path.parents) if folder.name in _marker_names())
    return next(own, path.parent)


def marker_in(path: str) -> str | None:
    """Return a path up to its last part that shows a runtime, such as `.claude` or `AGENTS.md`."""
    found = _marker_pattern().match(path)
    return found[0] if found else None


@cache
def _marker_pattern() -> re.Pattern[str]:
    names, separator = "|".join(map(re.escape, _marker_names())), re.escape(os.sep)
    return re.compile(f".*{separator}(?:{names})(?={separator}|$)", re.S)


@cache
def _marker_names() -> dict[str, set[str]]:
    """Return the names of files and folders that show a runtime, each with those runtimes."""
    names: dict[str, set[str]] = {}
    for name, runtime in runtimes().items():
        for marker in (*runtime.markers, *runtime.shared_markers):
            names.setdefault(marker.partition("/")[0], set()).add(name)
    return names


def _start(runtime: str, root: Path, workspace: Workspace) -> Start | None:
    from budgetlint.core.budget import Selection

    if not runtimes()[runtime].scopes:
        return None  # only its agents have a start, and each is judged with its own file
    try:
        selection = Selection(root, runtime=runtime, needs_agent=False, starts_here=True)
        budget = open_budget(selection, as_cloned(workspace, root))
        handshake = handshake_of(budget)
    except (BudgetError, OSError):
        return None  # a file that cannot be read is reported when its own turn comes
    problems: dict[Path, list[Finding]] = {}
    for problem in (*handshake.problems, *handshake.plugin_problems()):
        found = problem._replace(project=root, identity=(runtime, *problem.identity))
        problems.setdefault(problem.span.source.path, []).append(found)
    return Start(runtime, root, handshake, problems, budget)


def start_findings(source: Source, starts: list[Start]) -> Iterator[Finding]:
    """Yield the starts' findings that belong to this file. One cause gives one finding."""
    causes = set()
    for start in starts:
        for finding in start.problems.get(source.path, ()):
            if (cause := (finding.subject, finding.span.start)) not in causes:
                causes.add(cause)
                offset = min(finding.span.start, len(source.text))  # a fix may have shortened it
                yield finding._replace(
                    span=Span(source, offset, max(offset, source.line_end(offset)))
                )
