"""An agent's memory as Abbyfile keeps it: `KEY.md`, with its times in `KEY.meta.json`."""

import json
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from budgetlint.core.config.units import NANOSECONDS, format_go_duration, parse_go_duration
from budgetlint.core.files import write_in_store
from budgetlint.core.output.store import StoreError

_VALUE, _METADATA = ".md", ".meta.json"


@dataclass(frozen=True)
class MemoryLimits:
    """The values of `memory_limits`. Zero or less is unlimited."""

    max_keys: int = 0
    max_value_bytes: int = 0
    max_total_bytes: int = 0
    ttl: int = 0
    """Nanoseconds."""


class Memory:
    def __init__(self, folder: Path, limits: MemoryLimits) -> None:
        self.folder = folder
        self.limits = limits

    def sizes(self) -> dict[str, int]:
        """The size of each key's value."""
        files = self._counted_files().items()
        return {name.removesuffix(_VALUE): size for name, size in files if name.endswith(_VALUE)}

    def total_bytes(self) -> int:
        return sum(self._counted_files().values())

    def check_limits(self, key: str, size: int) -> None:
        """Raise StoreError where the runtime would refuse the write, in its order of checks."""
        limits = self.limits
        if 0 < limits.max_value_bytes < size:
            raise _over("max_value_bytes", limits.max_value_bytes, f"the output has {size:,} bytes")
        if limits.max_keys <= 0 and limits.max_total_bytes <= 0:
            return
        sizes = self.sizes()
        if key not in sizes and 0 < limits.max_keys <= len(sizes):
            raise _over("max_keys", limits.max_keys, f"this would be key {len(sizes) + 1:,}")
        total = self.total_bytes() - sizes.get(key, 0) + size
        if 0 < limits.max_total_bytes < total:
            raise _over(
                "max_total_bytes",
                limits.max_total_bytes,
                f"the memory would contain {total:,} bytes",
            )

    def age_of(self, key: str) -> tuple[float | None, float | None]:
        """When the key was last written, and the seconds that it lives from then.

        Without metadata it never expires. A TTL stored with the key beats the configured one.
        """
        metadata = self._metadata(key)
        updated_at = _parse_time(metadata.get("updatedAt"))
        if updated_at is None:
            return None, None
        ttl = parse_go_duration(metadata.get("ttl") or "") or max(self.limits.ttl, 0)
        return updated_at, ttl / NANOSECONDS if ttl else None

    def expired_keys(self, now: float) -> list[str]:
        ages = {key: self.age_of(key) for key in sorted(self.sizes())}
        return [
            key
            for key, (updated_at, lifetime) in ages.items()
            if updated_at is not None and lifetime is not None and now - updated_at > lifetime
        ]

    def stamp(self, key: str) -> None:
        """Record a write of the key, now."""
        old = self._metadata(key)
        now = _format_time(time.time_ns())
        created = old["createdAt"] if _parse_time(old.get("createdAt")) is not None else now
        ttl = old.get("ttl") or (self.limits.ttl > 0 and format_go_duration(self.limits.ttl))
        fields = {"createdAt": created, "updatedAt": now, "ttl": ttl, "tags": old.get("tags")}
        present = {name: value for name, value in fields.items() if value}
        text = json.dumps(present, separators=(",", ":"), ensure_ascii=False)
        write_in_store(self.folder / (key + _METADATA), [text.encode(errors="replace")])

    def delete(self, key: str) -> None:
        for suffix in (_VALUE, _METADATA):
            (self.folder / (key + suffix)).unlink(missing_ok=True)

    def _counted_files(self) -> dict[str, int]:
        """The size of each file that counts toward the total: all but metadata, key or not."""
        sizes = {}
        for path in self.folder.glob("*"):
            with suppress(FileNotFoundError):
                if not path.name.endswith(_METADATA) and not path.is_dir():
                    sizes[path.name] = path.lstat().st_size
        return sizes

    def _metadata(self, key: str) -> dict[str, Any]:
        """A key's metadata. Empty where the runtime cannot decode it."""
        try:
            metadata = json.loads((self.folder / (key + _METADATA)).read_text("utf-8"))
        except (OSError, ValueError, RecursionError):
            return {}
        if isinstance(metadata, dict) and all(
            isinstance(metadata.get(name), str | None) for name in ("createdAt", "updatedAt", "ttl")
        ):
            return metadata
        return {}


def _over(name: str, limit: int, reason: str) -> StoreError:
    return StoreError(f"memory_limits.{name} is {limit:,}, and {reason}")


def _parse_time(text: str | None) -> float | None:
    """Seconds since the epoch.

    None for Go's zero time, and for text that is no time with a zone.
    """
    try:
        moment = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    return moment.timestamp() if moment.tzinfo and moment.year > 1 else None


def _format_time(nanoseconds: int) -> str:
    seconds, fraction = divmod(nanoseconds, NANOSECONDS)
    decimals = f".{fraction:09}".rstrip("0").rstrip(".")
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%S}{decimals}Z"
