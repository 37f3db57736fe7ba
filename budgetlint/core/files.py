"""Changing files: under a lock, and whole or not at all."""

import errno
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from budgetlint.core.cache import results_folder
from budgetlint.core.errors import BudgetError, UsageError
from budgetlint.core.syntax.source import MAX_BYTES, Source, display_path
from budgetlint.core.workspace import Workspace

PRIVATE = 0o600
_LOCK_WAIT_SECONDS = 30


def cache_folder() -> Path:
    """Our cache folder. For a user with no home, as in a container, it is a temporary one."""
    if results := results_folder():
        return Path(results).parent
    user = "" if os.name == "nt" else os.getuid()
    if folder := own_temporary_folder(f"budgetlint-{user}", create=True):
        return folder
    raise UsageError("there is no home folder to keep saved outputs in. Set HOME")


def own_temporary_folder(name: str, *, create: bool) -> Path | None:
    """A folder in TMPDIR, or None unless it is the user's and private: anyone can take the name."""
    import tempfile

    try:
        folder = Path(tempfile.gettempdir(), name)
        if create:
            folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
    except OSError:
        return None
    is_ours = os.name == "nt" or (status.st_uid == os.getuid() and not status.st_mode & 0o077)
    return folder if is_ours and stat.S_ISDIR(status.st_mode) else None


def make_private_folder(folder: Path) -> None:
    # mkdir(parents=True) would give the parents the default mode.
    for missing in reversed([path for path in (folder, *folder.parents) if not path.exists()]):
        missing.mkdir(mode=0o700, exist_ok=True)


def write_private(path: Path, chunks: Iterable[bytes]) -> None:
    """Write a file that only the user can read, and make its folders."""
    make_private_folder(path.parent)
    write_in_store(path, chunks)


def write_in_store(path: Path, chunks: Iterable[bytes]) -> None:
    """Write a private file. A link in its place is replaced, since it could lead outside."""
    if path.is_symlink():
        path.unlink(missing_ok=True)
    with replacing(path, PRIVATE) as stream:
        stream.writelines(chunks)


def change_file(
    path: Path,
    edit: Callable[[Source | None], str | None],
    *,
    private: bool = False,
    delete_if_empty: bool = False,
    generated: bool = False,
) -> bool:
    """The one way to change a user's file: lock, read, edit, verify, replace.

    `edit` gets the file as it is under the lock, or None if there is none, and gives the new text,
    or None to leave it. With `private`, only the user can read a new file and its new folders.
    A `generated` file is replaced whatever its encoding. The result tells whether anything changed.
    """
    with locked(path):
        old = Workspace().read_if_present(path)
        text = edit(old)
        if text is None or (old and text == old.text and not generated):
            return False
        _refuse_read_only(path)
        if not generated:
            _verify_nothing_is_lost(path, old)
        if delete_if_empty and not text and not _has_other_names(path):
            path.unlink(missing_ok=True)
            return old is not None
        if private:
            make_private_folder(path.resolve().parent)
        path.resolve().parent.mkdir(parents=True, exist_ok=True)
        with (
            _scratch_folder(path) as scratch,
            replacing(path, PRIVATE if private else None, scratch) as stream,
        ):
            stream.write(text.encode())
    return True


def _refuse_read_only(path: Path) -> None:
    """A rename would replace such a file. Its mode also holds for root, who may write anything."""
    if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise BudgetError(f"{display_path(path)} is read-only. Make it writable, and try again")


def _has_other_names(path: Path) -> bool:
    return path.is_symlink() or (path.exists() and path.stat().st_nlink > 1)


@contextmanager
def _scratch_folder(path: Path) -> Iterator[Path]:
    """A folder beside a locked file, for its new text, which may hold secrets.

    If the process is killed, git ignores what is left, and the file's next change removes it.
    """
    import shutil

    target = path.resolve()
    folder = target.with_name(f".{target.name}.budget-tmp")
    shutil.rmtree(folder, ignore_errors=True)
    try:
        folder.mkdir(mode=0o700)
        (folder / ".gitignore").write_text("*\n")
        yield folder
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _verify_nothing_is_lost(path: Path, old: Source | None) -> None:
    now = Workspace().read_if_present(path)  # an editor takes no lock of ours
    if (now and now.text) != (old and old.text):
        fault = "has just been changed by another program. Try again"
    elif old and path.stat().st_size > MAX_BYTES:
        fault = "is too large to be changed. Edit it by hand"
    elif old and old.undecodable_at is not None:
        fault = "is not UTF-8. Save it as UTF-8, and try again"
    else:
        return
    raise BudgetError(f"{display_path(path)} {fault}")


@contextmanager
def replacing(
    path: Path, mode: int | None = None, scratch: Path | None = None
) -> Iterator[BinaryIO]:
    """A stream whose bytes become `path` when the block ends without an error.

    A file keeps its owner, its mode and its links. A new one gets `mode`, less the umask.
    The bytes wait in the folder `scratch`, or else beside the file.
    """
    target = Path(os.path.realpath(path))
    old = target.stat() if target.exists() else None
    if old and not stat.S_ISREG(old.st_mode):
        raise OSError(errno.EINVAL, "Not a regular file", str(path))
    temporary = str((scratch or target.parent) / f".budget-{os.urandom(6).hex()}.tmp")
    opener = partial(os.open, mode=PRIVATE if old else mode or 0o666)
    try:
        with open(temporary, "xb", opener=opener) as stream:
            in_place = old is not None and not _can_replace(old, temporary)
            if old and not in_place:
                import shutil  # slow to load, and the hook only writes new files

                shutil.copystat(target, temporary)
                os.utime(temporary)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if in_place:
            _overwrite(target, Path(temporary).read_bytes())
        else:
            os.replace(temporary, target)
    except OSError as error:
        if error.filename in (None, temporary):
            error.filename = str(path)
        raise
    finally:
        with suppress(OSError):
            os.unlink(temporary)


def _can_replace(old: os.stat_result, temporary: str) -> bool:
    """Give the new file the old one's owner, and tell whether a rename then loses nothing."""
    new = os.stat(temporary)
    if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
        try:
            os.chown(temporary, old.st_uid, old.st_gid)
        except OSError:
            return False
    return old.st_nlink == 1


def _overwrite(target: Path, data: bytes) -> None:
    """Write in place, so that the file has its old or its new text after every step.

    It first grows by blank lines, which change no setting, so a full disk loses nothing either.
    """
    with open(target, "r+b", buffering=0) as stream:
        size = stream.seek(0, os.SEEK_END)
        try:
            while stream.tell() < len(data):
                stream.write(b"\n" * (len(data) - stream.tell()))
        except OSError:
            stream.truncate(size)
            raise
        stream.seek(0)
        padded = data.ljust(size, b"\n")
        while stream.tell() < len(padded):
            stream.write(padded[stream.tell() :])
        stream.truncate(len(data))
        os.fsync(stream.fileno())


def write_atomically(path: Path, data: bytes, mode: int | None = None) -> None:
    with replacing(path, mode) as stream:
        stream.write(data)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other budgetlint processes from changing `path`, a file or a folder, meanwhile."""
    import hashlib

    import filelock

    name = hashlib.sha256(os.fsencode(os.path.normcase(os.path.realpath(path)))).hexdigest()
    try:
        with filelock.FileLock(_lock_folder() / f"budget-{name[:32]}", timeout=_LOCK_WAIT_SECONDS):
            yield
    except filelock.Timeout:
        raise BudgetError(f"another process is changing {path}; try again when it ends") from None


def _lock_folder() -> Path:
    """Where locks are kept: in our cache, so that none is left in a project."""
    import tempfile

    with suppress(OSError, UsageError):
        make_private_folder(folder := cache_folder() / "locks")
        if os.access(folder, os.W_OK):
            return folder
    # Containers and sandboxes often have no home that can be written.
    return Path(tempfile.gettempdir())
