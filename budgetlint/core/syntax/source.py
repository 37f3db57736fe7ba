"""A file's text, and places in it. Offsets count code points."""

import os
import re
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

BOM = "\ufeff"
MAX_BYTES = 8 * 1024 * 1024

# Editors break lines here only; str.splitlines() also breaks at U+2028 and form feeds.
_LINE_BREAK = re.compile(r"\r\n?|\n")


class Source:
    """A file's path and text, with its lines indexed on demand."""

    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.text = text
        self.too_large = len(text) > MAX_BYTES
        self.undecodable_at: int | None = None

    @classmethod
    def from_bytes(cls, path: Path, data: bytes) -> "Source":
        """Decode a file as UTF-8. This is the only place that does so."""
        try:
            source = cls(path, data.decode())
        except UnicodeDecodeError as error:
            # Some runtimes read on past a bad byte, and a finding can show where it is.
            source = cls(path, data.decode(errors="replace"))
            source.undecodable_at = len(data[: error.start].decode())
        source.too_large = len(data) > MAX_BYTES
        source.data = data
        return source

    @cached_property
    def data(self) -> bytes:
        """The file's bytes."""
        return self.text.encode(errors="replace")

    @property
    def is_binary(self) -> bool:
        """Whether not even the first byte is UTF-8, as in a file that was saved as UTF-16."""
        return self.undecodable_at == 0

    @property
    def has_bom(self) -> bool:
        return self.text.startswith(BOM)

    @property
    def text_without_bom(self) -> str:
        """The text for readers that keep no offsets."""
        return self.text.removeprefix(BOM)

    @cached_property
    def line_starts(self) -> Sequence[int]:
        """The offset of each line.

        The first starts after a byte order mark, which no editor shows.
        """
        starts = array("I", [int(self.has_bom)])
        starts.extend(match.end() for match in _LINE_BREAK.finditer(self.text))
        return starts

    def position(self, offset: int) -> tuple[int, int]:
        """Line and column, both from 1."""
        line = max(bisect_right(self.line_starts, offset), 1)
        return line, max(offset - self.line_starts[line - 1], 0) + 1

    def line_start(self, offset: int) -> int:
        return self.line_starts[self.position(offset)[0] - 1]

    def next_line_start(self, offset: int) -> int:
        line = self.position(offset)[0]
        return self.line_starts[line] if line < len(self.line_starts) else len(self.text)

    def line_end(self, offset: int) -> int:
        """Where the line ends, before its break."""
        end = self.next_line_start(offset)
        ending = self.text[max(self.line_start(offset), end - 2) : end]
        return end - len(ending) + len(ending.rstrip("\r\n"))

    def newline_at(self, offset: int) -> str:
        """The line ending that an edit here should use."""
        match = _LINE_BREAK.search(self.text, offset) or _LINE_BREAK.search(self.text)
        return match[0] if match else "\n"


class Span(NamedTuple):
    """A part of a source, by its start and end offsets."""

    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return self.source.position(self.start)[0]

    def __str__(self) -> str:
        return f"{display_path(self.source.path)}:{self.line}"


def relative_path(path: Path) -> str:
    """The path relative to the working folder, with forward slashes."""
    if str(path).startswith("/dev/") and not os.getcwd().startswith("/dev/"):  # such as `<(...)`
        return str(path)
    below = str(path).removeprefix(os.getcwd() + os.sep)
    try:
        return (os.path.relpath(path) if os.path.isabs(below) else below).replace(os.sep, "/")
    except ValueError:  # another drive on Windows
        return path.as_posix()


def display_path(path: Path) -> str:
    """The path for a message: relative below the working folder, else absolute."""
    relative = relative_path(path)
    return str(path) if relative.startswith("../") else relative
