"""A workspace's `artifacts/`, laid out so that the package's own tools can read it."""

import codecs
import json
import re
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from typing import NamedTuple, Protocol

from budgetlint.core.output.output import CHUNK, Output
from budgetlint.core.output.store import SavedOutput, Store, hex_digest
from budgetlint.runtimes.omnicore.tokens import TokenCounter

_ARTIFACT = re.compile(r"((\w*)_[0-9]{8}_[0-9]{6}_[0-9a-f]{8})\.(?:txt|json|xml)")
_LARGEST_PARSED = 16 * 1024**2


class ArtifactFile(NamedTuple):
    name: str
    size: int
    modified_at: float


class ArtifactPlace(Protocol):
    """A folder, or a prefix in a bucket. Each failure is a StoreError."""

    def address(self, name: str = "") -> str: ...
    def files(self, starting: str = "") -> Iterable[ArtifactFile]: ...
    def has(self, name: str) -> bool: ...
    def open(self, name: str) -> AbstractContextManager[Output]: ...
    def write(self, name: str, output: Output) -> None: ...
    def delete(self, names: Sequence[str]) -> None: ...


class ArtifactStore(Store):
    def __init__(
        self,
        place: ArtifactPlace,
        counter: TokenCounter,
        lifetime: float | None,
        with_metadata: bool,
    ) -> None:
        self._place, self._counter, self._with_metadata = place, counter, with_metadata
        self.location = place.address()
        self.lifetime = lifetime

    def put(self, tool: str, output: Output, *, save: bool = True) -> SavedOutput:
        now = datetime.now()
        safe_tool = re.sub(r"\W", "_", tool)
        artifact_id = f"{safe_tool}_{now:%Y%m%d_%H%M%S}_{hex_digest(output, 'md5')[:8]}"
        name = artifact_id + _extension(output)
        if save:
            if not self._place.has(".gitignore"):
                self._place.write(".gitignore", Output("*\n!.gitignore\n"))
            self._place.write(name, output)
        if save and self._with_metadata:
            metadata = {
                "artifact_id": artifact_id,
                "tool_name": tool,
                "original_tokens": self._counter.count_pieces(pieces(output)),
                "original_bytes": output.size,
                "timestamp": now.isoformat(),
                "custom": {"args": {}, "session_id": None},
            }
            self._place.write(f"{artifact_id}.meta.json", Output(json.dumps(metadata, indent=2)))
        return self._entry(artifact_id, safe_tool, ArtifactFile(name, output.size, now.timestamp()))

    def entries(self) -> list[SavedOutput]:
        return self._entries_starting("")

    def find(self, reference: str) -> SavedOutput | None:
        # A bucket may hold very many, so only those are listed whose name starts so.
        found = self._entries_starting(re.split(r"[/\\]", reference)[-1])
        return next((entry for entry in found if reference in (entry.id, entry.location)), None)

    def _entries_starting(self, starting: str) -> list[SavedOutput]:
        return [
            self._entry(name[1], name[2], file)
            for file in self._place.files(starting)
            if (name := _ARTIFACT.fullmatch(file.name))
        ]

    def open(self, entry: SavedOutput) -> AbstractContextManager[Output]:
        return self._place.open(_file_name(entry))

    def delete(self, entry: SavedOutput) -> None:
        self.delete_all([entry])

    def delete_all(self, entries: Sequence[SavedOutput]) -> None:
        # Metadata first: left alone, it would never be listed again.
        pairs = ((f"{entry.id}.meta.json", _file_name(entry)) for entry in entries)
        self._place.delete([name for pair in pairs for name in pair])

    def _entry(self, artifact_id: str, tool: str, file: ArtifactFile) -> SavedOutput:
        address = self._place.address(file.name)
        return SavedOutput(
            artifact_id, address, address, tool, file.size, file.modified_at, self.lifetime
        )


def _file_name(entry: SavedOutput) -> str:
    return f"{entry.id}.{entry.location.rpartition('.')[2]}"


def _extension(output: Output) -> str:
    first = next(filter(None, map(str.lstrip, pieces(output))), " ")[0]
    if first not in "{[":
        return ".xml" if first == "<" else ".txt"
    if output.size > _LARGEST_PARSED:  # the package finds an artifact under any of the three
        return ".json" if output.read(output.size - 64).rstrip()[-1:] in b"}]" else ".txt"
    try:
        json.loads("".join(pieces(output)).strip())
    except (ValueError, RecursionError):
        return ".txt"
    return ".json"


# Keeps each unknown byte as one character, so that offsets in the text map back to the bytes.
_LOSSLESS = "surrogateescape"


def pieces(output: Output, stop: int | None = None) -> Iterable[str]:
    if output.size <= CHUNK:  # the usual case, at a third of the cost
        return [output.read(0, stop).decode(errors=_LOSSLESS)]
    return codecs.iterdecode(output.chunks(0, stop), "utf-8", _LOSSLESS)


def offset_after(output: Output, characters: int) -> int:
    """The size in bytes of the first `characters`."""
    offset = 0
    for piece in pieces(output):
        offset += len(piece[:characters].encode(errors=_LOSSLESS))
        characters -= len(piece)
        if characters <= 0:
            break
    return offset
