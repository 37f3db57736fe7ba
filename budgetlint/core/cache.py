"""Results that are kept in the user's cache folder for as long as their inputs are unchanged.

An entry that is missing, damaged or cannot be written only costs time. Like `inputs`, this module
imports next to nothing.
"""

from __future__ import annotations

import marshal
import os
import sys

from budgetlint.core.inputs import Inputs, digest, still_hold

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

OFF_VARIABLE = "BUDGETLINT_NO_CACHE"
MAX_ENTRIES = 256
MAX_BYTES = 64 * 1024 * 1024

_BINARY = getattr(os, "O_BINARY", 0)
_CHECKSUM_BYTES = len(digest(b""))


def load(key: object, inputs: Inputs | None = None) -> Any:
    """The value stored under this key. None if there is none, or if one of its inputs changed.

    On success, the value's inputs are added to `inputs`, for a result that builds on it.
    """
    data = _read(path) if (path := _path_of(key)) else b""
    content = memoryview(data)[_CHECKSUM_BYTES:]
    if data[:_CHECKSUM_BYTES] != digest(content):
        return None
    try:
        answers, value = marshal.loads(content)
        if not still_hold(answers):
            return None
    except (EOFError, ValueError, TypeError, KeyError):  # written by another version
        return None
    if inputs:
        inputs.add(answers)
    return value


def store(key: object, value: Any, inputs: Inputs) -> None:
    """Keep a value that was computed from the key and the inputs alone.

    Both are plain data: None, numbers, text, bytes, and tuples, lists or dicts of those.
    """
    if not (path := _path_of(key)):
        return
    inputs.watch_code()
    if not inputs.is_reliable:
        return
    content = marshal.dumps((inputs.answers, value))
    if len(content) > MAX_BYTES // 4:
        return
    try:
        _write(path, digest(content) + content)
        _remove_oldest(os.path.dirname(path))
    except OSError:
        return


def results_folder() -> str | None:
    """The folder of the entries. It is where platformdirs, which is slow to import, puts it."""
    if sys.platform == "win32":
        own = os.path.join(os.environ.get("LOCALAPPDATA", ""), "budgetlint", "Cache")
    else:
        usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
        base = os.environ.get("XDG_CACHE_HOME", "").strip() or os.path.expanduser(usual)
        own = os.path.join(base, "budgetlint")
    # A relative path would lead into the project.
    return os.path.join(own, "results") if os.path.isabs(own) else None


def _path_of(key: object) -> str | None:
    if os.environ.get(OFF_VARIABLE) or not (folder := results_folder()):
        return None
    return os.path.join(
        folder, digest(ascii((__file__, sys.version, sys.path, key)).encode()).hex()
    )


def _read(path: str) -> bytes:
    """An entry's bytes. Empty if it cannot be read, or if another user could have written it."""
    try:
        with open(
            os.open(path, os.O_RDONLY | _BINARY | getattr(os, "O_NONBLOCK", 0)), "rb"
        ) as file:
            status = os.fstat(file.fileno())
            if os.name != "nt" and (status.st_uid != os.geteuid() or status.st_mode & 0o022):
                return b""
            return file.read(min(status.st_size, MAX_BYTES))
    except OSError:
        return b""


def _write(path: str, data: bytes) -> None:
    """Replace the entry in one step, so that other processes need no lock."""
    folder = os.path.dirname(path)
    for each in (os.path.dirname(folder), folder):
        os.makedirs(each, 0o700, exist_ok=True)
    temporary = f"{path}.{os.urandom(4).hex()}"
    descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY, 0o600)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
        os.replace(temporary, path)
    except OSError:
        os.unlink(temporary)
        raise


def _remove_oldest(folder: str) -> None:
    with os.scandir(folder) as scan:
        entries = sorted(scan, key=lambda entry: entry.stat().st_mtime_ns, reverse=True)
    size = 0
    for number, entry in enumerate(entries):
        size += entry.stat().st_size
        if number >= MAX_ENTRIES or size > MAX_BYTES:
            os.unlink(entry.path)
