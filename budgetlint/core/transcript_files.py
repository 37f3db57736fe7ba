"""Reads the lines of a transcript's file, which may be compressed."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

_BUFFER_BYTES = 256 * 1024
_LONGEST_LINE = 64 * 1024**2
"""A longer line comes in pieces, and so counts as corrupt."""
COMPRESSED_SUFFIXES = (".zst", ".gz", ".xz")
_DAMAGE = b"\0\n"


def file_lines(path: Path) -> Iterator[bytes]:
    """Yield a file's lines. The damaged end of a compressed file is one corrupt line."""
    with open(path, "rb", buffering=_BUFFER_BYTES) as file:
        if path.suffix.lower() not in COMPRESSED_SUFFIXES:
            yield from _lines(file)
            return
        import gzip
        import lzma
        import zlib

        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        readers = {".zst": zstd.ZstdFile, ".gz": gzip.open, ".xz": lzma.LZMAFile}
        try:
            with readers[path.suffix.lower()](file) as stream:  # type: ignore[operator]
                yield from _lines(stream)
        except (EOFError, zstd.ZstdError, gzip.BadGzipFile, zlib.error, lzma.LZMAError):
            yield _DAMAGE


def _lines(stream: BinaryIO) -> Iterator[bytes]:
    return iter(partial(stream.readline, _LONGEST_LINE), b"")


def json_lines_under(folder: Path) -> list[Path]:
    """The JSON Lines files at or below a folder. Sub-agents' files precede their session's.

    No runtime writes a hidden one. Those are copies' metadata, such as macOS's `._NAME`.
    """
    endings = tuple(f".jsonl{suffix}" for suffix in ("", *COMPRESSED_SUFFIXES))
    found = folder.glob("**/[!.]*.[jJ][sS][oO][nN][lL]*")
    return sorted(path for path in found if path.name.lower().endswith(endings) and path.is_file())
