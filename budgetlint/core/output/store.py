"""The one interface to every place where whole outputs are kept."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

from budgetlint.core.errors import BudgetError, UsageError
from budgetlint.core.output.output import Output
from budgetlint.core.wording import printable


class StoreError(BudgetError):
    """A store refused an output, or cannot be reached. The message says why."""


class NoSuchEntry(StoreError):
    exit_code = UsageError.exit_code


class SavedOutput(NamedTuple):
    """One entry of a store."""

    id: str
    uri: str
    """As the model is told it."""
    location: str
    """The path of the file, or the address of the object."""
    tool: str
    size: int
    saved_at: float
    """Seconds since the epoch."""
    lifetime: float | None = None
    """Seconds, where the store or the entry has a TTL."""

    def expired(self, now: float) -> bool:
        return self.lifetime is not None and now - self.saved_at > self.lifetime


class Store(ABC):
    """A place for whole outputs. Only `put(save=True)` and `delete` write."""

    location: str
    """The folder or the bucket's address, for people."""
    lifetime: float | None = None
    """The store's TTL in seconds, which `budget spill gc` applies when given no age."""
    mixes_projects = False
    """Whether it holds the outputs of other projects too, so that no model may list it."""

    @abstractmethod
    def put(self, tool: str, output: Output, *, save: bool = True) -> SavedOutput:
        """Keep the output whole or not at all, or raise StoreError.

        Without `save`, write nothing but give the same answer, as far as it can be foreseen.
        """

    @abstractmethod
    def entries(self) -> list[SavedOutput]:
        """Saved outputs alone, never other files that share the place. In any order."""

    @abstractmethod
    def open(self, entry: SavedOutput) -> AbstractContextManager[Output]: ...

    @abstractmethod
    def delete(self, entry: SavedOutput) -> None:
        """An entry that is already gone is no error."""

    def delete_all(self, entries: Sequence[SavedOutput]) -> None:
        for entry in entries:
            self.delete(entry)

    def find(self, reference: str) -> SavedOutput | None:
        """The entry with this id, URI or location.

        No path is built from it, so none leads outside.
        """
        return next((e for e in self.entries() if reference in (e.id, e.uri, e.location)), None)


def find_entry(stores: Sequence[Store], reference: str) -> tuple[Store, SavedOutput]:
    reference = reference.strip().removesuffix(".")  # a pointer's full stop gets copied along
    for store in stores:
        if entry := store.find(reference):
            return store, entry
    places = " or ".join(store.location for store in stores)
    raise NoSuchEntry(
        f"no saved output `{printable(reference)}` in {places}. `budget spill list` gives the "
        "ids. If the output was deleted or only previewed, run its command again"
    )


def hex_digest(output: Output, algorithm: str) -> str:
    """The hash that stores name an output by."""
    digest = hashlib.new(algorithm, usedforsecurity=False)
    for chunk in output.chunks():
        digest.update(chunk)
    return digest.hexdigest()


def newest_first(entries: Iterable[SavedOutput]) -> list[SavedOutput]:
    return sorted(entries, key=lambda entry: entry.saved_at, reverse=True)


def evictable(
    entries: Iterable[SavedOutput],
    now: float,
    *,
    older_than: float | None = None,
    max_size: int | None = None,
) -> list[SavedOutput]:
    """The expired and the too old, then the oldest of the rest until those fit `max_size`."""
    evicted, total = [], 0
    for entry in newest_first(entries):
        stale = entry.expired(now) or (older_than is not None and now - entry.saved_at > older_than)
        total += 0 if stale else entry.size
        if stale or (max_size is not None and total > max_size):
            evicted.append(entry)
    return evicted[::-1]
