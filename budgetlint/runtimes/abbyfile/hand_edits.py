"""Tells a generated sub-agent file from one that was edited by hand.

The file must be the same as Abbyfile's, byte for byte, so it cannot hold a checksum. It counts as
unedited if we wrote it last, or if the agent's source gives it, now or in a recent commit.
"""

import hashlib
import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from budgetlint.core.errors import BudgetError
from budgetlint.core.files import cache_folder, write_private
from budgetlint.core.syntax.source import BOM, Source
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.abbyfile.budget import contract_of, of_agent
from budgetlint.runtimes.abbyfile.subagent import emitted_from, marked_version, render

_COMMITS = 20


def remember(path: Path, text: str) -> None:
    """Record in the user's cache that this text was generated for this file."""
    with suppress(OSError, BudgetError):  # without the record, the next run is only more careful
        write_private(_record_of(path), [_digest(text)])


def is_unedited(existing: Source, agent_file: Source) -> bool:
    found = _digest(existing.text)
    with suppress(OSError, BudgetError):
        if _record_of(existing.path).read_bytes() == found:
            return True
    name, version = emitted_from(existing.text) or "", marked_version(existing.text) or ""
    for source in _versions_of(agent_file):
        budget = of_agent(Workspace(repository_only=True), source)
        if budget.state.agent and not budget.refusals:
            lines = contract_of(budget).summary_lines
            if _digest(render(budget.state.agent, name, lines, version)) == found:
                return True
    return False


def _record_of(path: Path) -> Path:
    name = hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()
    return cache_folder() / "generated" / name


def _digest(text: str) -> bytes:
    """Git and editors change line endings and byte order marks, so those do not count."""
    return hashlib.sha256(text.removeprefix(BOM).replace("\r\n", "\n").encode()).digest()


def _versions_of(source: Source) -> Iterator[Source]:
    yield source
    folder, name = source.path.parent, source.path.name
    for commit in _git(folder, "rev-list", f"--max-count={_COMMITS}", "HEAD", "--", name).split():
        data = _git(folder, "cat-file", "blob", f"{commit.decode()}:./{name}")
        yield Source.from_bytes(source.path, data)


def _git(folder: Path, *arguments: str) -> bytes:
    """Return git's output, or nothing without git or a repository. Nothing is fetched."""
    environ = os.environ | {"GIT_ALLOW_PROTOCOL": "none", "GIT_LITERAL_PATHSPECS": "1"}
    try:
        command = ["git", "-C", str(folder), *arguments]
        return subprocess.run(command, env=environ, capture_output=True).stdout
    except OSError:
        return b""
