"""The two places where Abbyfile saves whole outputs, which it calls spills."""

import os
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from budgetlint.core.config.layers import Layer
from budgetlint.core.config.units import NANOSECONDS, format_duration, parse_go_duration
from budgetlint.core.files import locked
from budgetlint.core.output.folder_store import FolderStore
from budgetlint.core.output.output import Output
from budgetlint.core.output.store import SavedOutput, Store
from budgetlint.runtimes.abbyfile.files.agent import Agent
from budgetlint.runtimes.abbyfile.output.memory import Memory, MemoryLimits


def stores_of(folder: Path, settings: Layer, agent: Agent | None) -> list[Store]:
    """Return the store in use, then the other one, which was used before `memory` changed."""
    limits = MemoryLimits(
        max_keys=settings["memory_limits.max_keys"].value,
        max_value_bytes=settings["memory_limits.max_value_bytes"].value,
        max_total_bytes=settings["memory_limits.max_total_bytes"].value,
        ttl=parse_go_duration(settings["memory_limits.ttl"].value) or 0,
    )
    memory, files = MemorySink(folder, limits), FileSink(folder)
    # An installed agent's frontmatter cannot be read. It makes this folder if it has memory.
    has_memory = agent.memory if agent else memory.folder.is_dir()
    return [memory, files] if has_memory else [files, memory]


class LimitUsage(NamedTuple):
    limit: int | str | None
    used: int
    spills: int


class FileSink(FolderStore):
    """The spill folder of an agent without memory. Abbyfile never cleans it."""

    mixes_projects = True

    def __init__(self, agent_folder: Path) -> None:
        super().__init__(agent_folder / "spill")

    def _safe_name(self, tool: str) -> str:
        return super()._safe_name(PurePosixPath("spill/" + tool).name)


class MemorySink(FolderStore):
    """The keys `spill-TOOL-HASH` in the agent's memory, which share its limits."""

    mixes_projects = True
    prefix = "spill-"
    suffix = ".md"
    abandoned_after = 0  # writers hold the lock, and a leftover counts toward max_total_bytes

    def __init__(self, agent_folder: Path, limits: MemoryLimits) -> None:
        super().__init__(agent_folder / "memory")
        self.memory = Memory(self.folder, limits)
        self.lifetime = limits.ttl / NANOSECONDS if limits.ttl > 0 else None
        self._agent = agent_folder.name

    def delete(self, entry: SavedOutput) -> None:
        self.memory.delete(entry.id)

    def usage(self, now: float) -> dict[str, LimitUsage]:
        """Return the use of each limit: keys, the largest value, all bytes, and expired keys."""
        memory, limits = self.memory, self.memory.limits
        spills = {entry.id: entry.size for entry in self.entries()}
        sizes, expired = memory.sizes(), memory.expired_keys(now)
        return {
            "max_keys": LimitUsage(max(limits.max_keys, 0) or None, len(sizes), len(spills)),
            "max_value_bytes": LimitUsage(
                max(limits.max_value_bytes, 0) or None,
                max(sizes.values(), default=0),
                max(spills.values(), default=0),
            ),
            "max_total_bytes": LimitUsage(
                max(limits.max_total_bytes, 0) or None, memory.total_bytes(), sum(spills.values())
            ),
            "ttl": LimitUsage(
                format_duration(limits.ttl) if limits.ttl > 0 else None,
                len(expired),
                len(spills.keys() & expired),
            ),
        }

    def _check_can_save(self, entry: SavedOutput) -> None:
        self.memory.check_limits(entry.id, entry.size)
        super()._check_can_save(entry)

    def _save(self, entry: SavedOutput, output: Output) -> None:
        with locked(self.folder):
            super()._save(entry, output)

    def _write(self, entry: SavedOutput, output: Output) -> None:
        self.memory.check_limits(entry.id, entry.size)
        try:
            # Metadata is written first, because a value without it would never expire.
            self.memory.stamp(entry.id)
            super()._write(entry, output)
        finally:
            if not os.path.exists(entry.location):
                self.delete(entry)

    def _listed(self, file: os.DirEntry[str]) -> SavedOutput | None:
        if entry := super()._listed(file):
            updated_at, lifetime = self.memory.age_of(entry.id)
            return entry._replace(saved_at=updated_at or entry.saved_at, lifetime=lifetime)
        return None

    def _entry(self, key: str, tool: str, size: int, saved_at: float) -> SavedOutput:
        entry = super()._entry(key, tool, size, saved_at)
        return entry._replace(uri=f"memory://{self._agent}/{key}")
