"""The files that a client has open, and a fresh view of one for each request."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from lsprotocol import types
from pygls import uris

from budgetlint.core.syntax.source import BOM, Source, Span
from budgetlint.core.workspace import Workspace, absolute
from budgetlint_lsp.positions import Positions
from budgetlint_lsp.watching import Stamps, WatchedWorkspace, stamp

_SUFFIXES = {
    "markdown": ".md",
    "chatagent": ".md",
    "yaml": ".yaml",
    "json": ".json",
    "jsonc": ".jsonc",
    "toml": ".toml",
    "python": ".py",
}


@dataclass
class OpenFile:
    uri: str
    """As the client spells it."""
    path: Path
    text: str
    version: int
    is_local: bool
    """False for a draft or an old revision, whose path is made up and may be a real file's."""
    stamps: Stamps = field(default_factory=dict)
    """The files that its findings and hints came from."""
    is_checked: bool = False
    """Whether the client has the diagnostics of this version."""
    is_edited: bool = True
    """If not, other files' answers read the disk, which may have changed behind the editor."""
    saved_text: str | None = None
    saved_with_bom: bool = False
    undecodable_at: int | None = None

    def look_at_disk(self) -> None:
        """Read the saved file, for the encoding and the mark that an editor hides."""
        self.stamps = {self.path: stamp(self.path)}
        if not self.is_local:
            return
        try:
            saved = Workspace().read(self.path)
            self.saved_text = _comparable(saved.text)
        except (OSError, ValueError):
            saved, self.saved_text = Source(self.path, ""), None
        self.is_edited &= _comparable(self.text) != self.saved_text
        self.saved_with_bom = saved.has_bom
        self.undecodable_at = saved.undecodable_at

    def change(self, change: types.TextDocumentContentChangeEvent, encoding: str) -> None:
        """Apply a change. We ask for whole texts, but a client may send a part."""
        start, end = 0, len(self.text)
        if isinstance(change, types.TextDocumentContentChangePartial):
            positions = Positions(Source(self.path, self.text), encoding, counts_bom=True)
            start, end = positions.offsets(change.range)
        self.text = self.text[:start] + change.text + self.text[end:]
        if self.stamps.get(self.path) != stamp(self.path):  # The editor may have reloaded it.
            self.look_at_disk()
        self.is_edited = _comparable(self.text) != self.saved_text

    @property
    def hides_bom(self) -> bool:
        return self.saved_with_bom and not self.text.startswith(BOM)

    def source(self) -> Source:
        """The text as it would be once it is saved."""
        source = Source(self.path, BOM + self.text if self.hides_bom else self.text)
        if self.undecodable_at is not None:
            source.undecodable_at = min(self.undecodable_at, len(source.text))
        return source


class Session:
    def __init__(self) -> None:
        self.files: dict[str, OpenFile] = {}
        self.encoding = "utf-16"

    def open(self, item: types.TextDocumentItem, folder: Path | None) -> OpenFile:
        """Start tracking a file. One that was never saved is taken to be in `folder`."""
        local = local_path(item.uri)
        path = local or absolute((folder or Path()) / _made_up_name(item))
        file = OpenFile(item.uri, path, item.text, item.version, is_local=local is not None)
        self.files[item.uri] = file
        file.look_at_disk()
        return file

    def view(self, uri: str) -> "View | None":
        return View(self, self.files[uri]) if uri in self.files else None

    def readers_of(self, changed: OpenFile) -> list[OpenFile]:
        others = (file for file in self.files.values() if file is not changed)
        return [file for file in others if changed.path in file.stamps]

    def outdated(self) -> list[OpenFile]:
        """The files whose findings may have changed with something on the disk."""
        paths = {path for file in self.files.values() for path in file.stamps}
        now = {path: stamp(path) for path in paths}
        return [
            file
            for file in self.files.values()
            if not (file.is_checked and file.stamps.items() <= now.items())
        ]


def _comparable(text: str) -> str:
    """The text without what editors change as they load a file."""
    return text.removeprefix(BOM).replace("\r\n", "\n").removesuffix("\n")


def local_path(uri: str) -> Path | None:
    # pygls would take localhost for a network share.
    path = uris.to_fs_path(re.sub("(?i)^file://localhost/", "file:///", uri))
    return absolute(path) if path and path.strip("/\\") else None


def _made_up_name(item: types.TextDocumentItem) -> str:
    name = PurePosixPath(urlsplit(item.uri).path).stem or "untitled"
    return name + _SUFFIXES.get(item.language_id, "")


class View:
    """One file at one moment. Nothing outlives it, so nothing goes stale."""

    def __init__(self, session: Session, file: OpenFile) -> None:
        self._session = session
        self.file = file
        self.source = file.source()
        self._open = {each.path: each for each in session.files.values() if each.is_local}
        unsaved = {path: each.text for path, each in self._open.items() if each.is_edited}
        self.workspace = WatchedWorkspace(unsaved | {file.path: self.source.text}, file.stamps)

    @cached_property
    def positions(self) -> Positions:
        return Positions(self.source, self._session.encoding, counts_bom=not self.file.hides_bom)

    def location(self, span: Span) -> types.Location:
        path = span.source.path
        if path == self.file.path:
            return types.Location(self.file.uri, self.positions.range(span.start, span.end))
        file = self._open.get(path)
        counts_bom = file is not None and not file.hides_bom
        positions = Positions(span.source, self._session.encoding, counts_bom=counts_bom)
        uri = file.uri if file else path.as_uri()
        return types.Location(uri, positions.range(span.start, span.end))
