"""A record of what a computation learnt from files, folders and variables.

A result is still right as long as every question in the record gets the same answer. The hook and a
repeated lint load this before anything else, so it imports only what Python has loaded already.
"""

from __future__ import annotations

import os
import stat
import sys
import time
from _blake2 import blake2b  # hashlib would load OpenSSL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, TypeVar

    _T = TypeVar("_T")
    Answers = dict[str, dict[str, Any]]

_SECOND = 1_000_000_000
_CLOCK_TICK = _SECOND // 20
_HAS_CHANGE_TIME = os.name != "nt"  # on Windows, st_ctime is when the file was made


def digest(data: bytes | memoryview) -> bytes:
    return blake2b(data, digest_size=16).digest()


def file_kind(path: str) -> int:
    """`stat.S_IFREG`, `stat.S_IFDIR` and so on, through links. 0 if there is nothing."""
    try:
        # Most files that are looked for are missing, and `access` raises no error for those.
        return stat.S_IFMT(os.stat(path).st_mode) if os.access(path, os.F_OK) else 0
    except (OSError, ValueError):
        return 0


def are_missing(subject: str) -> bool:
    """Whether a folder has none of some entries. The folder and the names are joined by NULs."""
    folder, *names = subject.split("\0")
    return not any(file_kind(f"{folder}/{name}") for name in names)


def names_in(folder: str) -> list[str]:
    """A folder's entries, sorted. Empty if it cannot be listed."""
    try:
        return sorted(os.listdir(folder))
    except (OSError, ValueError):
        return []


def real_path(path: str) -> str:
    """Where a path leads, through links. A name that no file can have stays as it is."""
    try:
        return os.path.realpath(path)
    except ValueError:
        return path


def owner_and_mode(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_uid, status.st_mode


def stamp(path: str) -> object:
    """A value that changes with a file's content, or with a folder's entries."""
    try:
        return _stamp_of(path, os.stat(path))
    except (OSError, ValueError) as error:
        return type(error).__name__


def _stamp_of(path: str, status: os.stat_result) -> object:
    if _HAS_CHANGE_TIME:  # no program can set st_ctime back, as it can st_mtime
        return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino
    if stat.S_ISDIR(status.st_mode):
        return [(entry.name, entry.is_dir()) for entry in os.scandir(path)]
    if not stat.S_ISREG(status.st_mode):
        return None
    with open(path, "rb") as file:
        return digest(file.read(16 * 1024 * 1024))  # a larger file is refused, whatever it holds


def variable(name: str) -> bytes:
    """A digest of a variable, which may be a secret. The empty name stands for all of them."""
    return digest(ascii(os.environ.get(name) if name else sorted(os.environ.items())).encode())


_QUESTIONS: dict[str, Callable[[str], Any]] = {
    question.__name__: question
    for question in (variable, stamp, file_kind, are_missing, names_in, real_path, owner_and_mode)
}


class Inputs:
    """The questions that were asked about the disk and the environment, with their answers."""

    def __init__(self) -> None:
        self.answers: Answers = {name: {} for name in _QUESTIONS}
        self.is_reliable = True
        """False if something changed meanwhile, or so recently that a second edit could hide."""
        self._started = time.time_ns()

    def ask(self, question: Callable[[str], _T], subject: str) -> _T:
        """Call one of this module's functions, such as `file_kind`, and record its answer."""
        answer = question(subject)
        self._record(question.__name__, subject, answer)
        return answer

    def note_missing(self, folder: str, names: Iterable[str]) -> None:
        """Record that a folder, which a walk has listed, has none of these entries."""
        self.answers["are_missing"]["\0".join((folder, *names))] = True

    def home(self) -> str:
        """The user's home folder, or `~` if there is none."""
        self.ask(variable, "USERPROFILE" if os.name == "nt" else "HOME")
        return os.path.expanduser("~")

    def watch(self, path: str) -> os.stat_result:
        """Record a file or a folder before it is read. Raises what `os.stat` raises."""
        try:
            status = os.stat(path)
            self._record("stamp", path, _stamp_of(path, status))
        except (OSError, ValueError) as error:
            self._record("stamp", path, type(error).__name__)
            raise
        # Two edits within one tick of the file system's clock leave the same stamp.
        tick = _CLOCK_TICK if status.st_ctime_ns % _SECOND else 2 * _SECOND
        if _HAS_CHANGE_TIME and status.st_ctime_ns > self._started - tick:
            self.is_reliable = False
        return status

    def watch_code(self) -> None:
        """Record the schemas and the modules in use, so that an upgrade or an edit shows."""
        packages = {
            name: getattr(module, "__file__", None)
            for name, module in list(sys.modules.items())
            if (top := name.partition(".")[0]) not in sys.stdlib_module_names
            and (top == name or top.startswith(("budgetlint", "ruamel")))
        }
        paths = [path for path in packages.values() if isinstance(path, str)]
        if schemas := packages.get("budgetlint_schema"):
            folder = os.path.dirname(schemas)
            paths += [f"{folder}/{name}" for name in names_in(folder) if name.endswith(".json")]
        for path in paths:
            try:
                self.watch(path)
            except OSError:  # such as a module in a zip file
                self.is_reliable = False

    def take(self) -> Inputs:
        """Hand over what was recorded so far, and start an empty record."""
        taken = Inputs()
        taken.answers, self.answers = self.answers, taken.answers
        taken.is_reliable = self.is_reliable
        return taken

    def add(self, answers: Answers, *, is_reliable: bool = True) -> None:
        """Take over another record, such as that of a worker process."""
        self.is_reliable &= is_reliable
        for question, theirs in answers.items():
            own = self.answers[question]
            if any(own[subject] != theirs[subject] for subject in own.keys() & theirs.keys()):
                self.is_reliable = False
            own.update(theirs)

    def _record(self, question: str, subject: str, answer: object) -> None:
        if self.answers[question].setdefault(subject, answer) != answer:
            self.is_reliable = False


def still_hold(answers: Answers) -> bool:
    """Whether every recorded question gets the same answer now."""
    for name, by_subject in answers.items():
        question = _QUESTIONS[name]
        for subject, answer in by_subject.items():
            if question(subject) != answer:
                return False
    return True
