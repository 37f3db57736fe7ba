"""Finds the budgets in a snapshot."""

import os
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from budgetlint.core.budget import Budget, Selection
from budgetlint.core.config.option_files import OPTION_FILES
from budgetlint.core.discovery import Discovery
from budgetlint.core.errors import BudgetError, UsageError, describe
from budgetlint.core.file_type import FileType
from budgetlint.core.handshake import Handshake
from budgetlint.core.hooks.status import HookStatus
from budgetlint.core.instructions import INSTRUCTIONS_TYPE
from budgetlint.core.syntax.source import Source
from budgetlint.enforce.hooks import hook_status
from budgetlint.lint.options import options_for
from budgetlint.runtimes.registry import (
    handshake_of,
    kind_of,
    kinds,
    open_budget,
    runtimes,
    runtimes_starting_in,
    runtimes_with,
)
from budgetlint.survey.found_budget import FoundBudget, WrittenValue
from budgetlint.survey.snapshot import Snapshot


class StartupCost(NamedTuple):
    runtime: str
    name: str | None
    handshake: Handshake


class Inventory:
    """Every budget in a snapshot."""

    def __init__(
        self,
        snapshot: Snapshot,
        under: Path | None = None,
        other: Snapshot | None = None,
        changed: Container[str] = (),
        skipped: Mapping[str, str | None] | None = None,
    ) -> None:
        """With `under`, only the budgets of that file or folder.

        With the `other` side of a comparison, a file that is on both is left out only if both
        exclude it, so that a change cannot hide itself. A bare agent is left out unless it is among
        the `changed`. The `skipped` files are known to hold no budget.
        """
        self.snapshot = snapshot
        self._other = other
        self._under = under or snapshot.root
        self.budgets: list[FoundBudget] = []
        self.unreadable: list[str] = []
        """The files that could not be opened, each with the cause."""
        self.skipped = dict(skipped or {})
        """The names of the files that hold no budget, and for a bare agent its runtime."""
        self.consulted: set[str] = set()
        """The names of those, such as manifests, that were read to tell what another file is."""
        by_folder: dict[tuple[str, Path], FoundBudget] = {}
        for kind, source in self._files(changed):
            for budget in _budgets_in(kind, source, snapshot):
                found = FoundBudget(budget, snapshot, source.path)
                if budget.loaded.is_per_folder and _is_of_a_folder(budget):
                    found.place = budget.folder
                    found = by_folder.setdefault((budget.runtime, budget.folder), found)
                if not found.sources:
                    self.budgets.append(found)
                found.sources[source.path] = source

    def _files(self, changed: Container[str]) -> list[tuple[FileType, Source]]:
        snapshot, root = self.snapshot, self.snapshot.root
        with_budgets = [
            kind for kind in kinds() if kind.has_budget and kind.name != INSTRUCTIONS_TYPE.name
        ]
        discovery, prefix = Discovery(with_budgets), os.path.join(root, "")
        files, own_reads = [], snapshot.reads.copy()
        for name in sorted((snapshot.names | snapshot.names_behind_links()) - self.skipped.keys()):
            location = prefix + name.replace("/", os.sep)
            if self._under != root and not Path(location).is_relative_to(self._under):
                continue
            if not discovery.may_be_ours(location, snapshot):
                self.skipped[name] = None
                continue
            own_reads[name] += 1
            try:
                source = discovery.read(location, snapshot)
            except (FileNotFoundError, NotADirectoryError):
                source = None
            except OSError as error:
                self.unreadable += [describe(error)] if os.path.isfile(location) else []
                continue
            kind = source and kind_of(source, snapshot, named=source.path == self._under)
            if not (source and kind and kind in with_budgets):
                self.skipped[name] = None
            elif self._leaves_out(source.path):
                continue
            elif kind.is_plain(source) and not self._matters(source.path, changed):
                self.skipped[name] = kinds()[kind]
            else:
                files.append((kind, source))
        self.consulted.update(snapshot.reads - own_reads)
        return files

    def _matters(self, path: Path, changed: Container[str]) -> bool:
        """Whether the file was asked for, or differs from the other side's."""
        if not self._other:
            return path == self._under
        name = self.snapshot.name_of(path)
        return name is None or name in changed or name != self._other.name_of(path)

    def _leaves_out(self, path: Path) -> bool:
        if not _is_excluded(path, self.snapshot):
            return False
        return not (self._other and self._other.is_file(path)) or _is_excluded(path, self._other)

    def sound_budgets(self) -> list[FoundBudget]:
        return [found for found in self.budgets if not found.faults]

    def computed(self) -> list[str]:
        return [sentence for found in self.sound_budgets() for sentence in found.computed()]

    def written(self) -> list[WrittenValue]:
        values = [value for found in self.sound_budgets() for value in found.written()]
        return sorted(values, key=lambda value: value.budget.runtime)

    def faults(self) -> list[str]:
        of_budgets = (fault for found in self.budgets for fault in found.faults)
        return list(dict.fromkeys([*self.unreadable, *of_budgets]))

    @cached_property
    def runtimes_in_use(self) -> list[str]:
        with_files = {found.budget.runtime for found in self.budgets} | {*self.skipped.values()}
        starting = runtimes_starting_in(self.start, self.snapshot)
        return [name for name in runtimes() if name in with_files or name in starting]

    @property
    def start(self) -> Path:
        """The folder in which a session starts."""
        return self._under.parent if self.snapshot.is_file(self._under) else self._under

    def settings_of(self, runtime: str, folder: Path | None = None) -> Budget:
        """What applies to a session in that folder, whether or not it has a file of its own."""
        selection = Selection(
            folder or self.start, runtime=runtime, needs_agent=False, starts_here=bool(folder)
        )
        return open_budget(selection, self.snapshot)

    def hook_in(self, runtime: str, folder: Path | None = None) -> HookStatus | None:
        """What our hook does in a session there. None if the settings are too broken to tell."""
        budget = self.settings_of(runtime, folder)
        return None if budget.refusals or budget.dropped else hook_status(budget)

    def option_folders(self) -> set[Path]:
        """The folders that have a file in which options may stand."""
        names = (name for name in self.snapshot.names if name.endswith(OPTION_FILES))
        return {(self.snapshot.root / name).parent for name in names}

    def startup_costs(self, among: Container[str] | None = None) -> Iterator[StartupCost]:
        """What a session loads at the start or, where a runtime has only agents, each agent."""
        for runtime in runtimes_with("handshake"):
            if runtime not in (among or self.runtimes_in_use):
                continue
            budgets: Iterable[Budget] = (
                [self.settings_of(runtime)]
                if runtimes()[runtime].scopes
                else (f.budget for f in self.sound_budgets() if f.budget.runtime == runtime)
            )
            for budget in budgets:
                with suppress(BudgetError):  # a config.yaml with no agent loads nothing
                    yield StartupCost(runtime, budget.name, handshake_of(budget))


def _is_of_a_folder(budget: Budget) -> bool:
    """Whether it is a folder's budget: not an agent's, nor a file's read only on request."""
    return budget.name is None and all(file.scope != "file" for file in budget.files)


def _is_excluded(path: Path, snapshot: Snapshot) -> bool:
    try:
        return options_for(path, snapshot).excludes(path)
    except UsageError:  # the linter reports faulty options, and an old revision cannot be corrected
        return False


def _budgets_in(kind: FileType, source: Source, snapshot: Snapshot) -> list[Budget]:
    if budget := kind.budget(source, snapshot):
        return [budget]
    return (
        [kind.block_budget(each, snapshot) for each in kind.documents(source)]
        if kind.block_budget
        else []
    )
