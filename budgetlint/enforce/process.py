"""Running a command as if we were not in between: its descriptors, variables and signals."""

import errno
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from budgetlint.core.errors import BudgetError
from budgetlint.core.output.output import CHUNK
from budgetlint.core.wording import quote

_FROM_KEYBOARD = ("SIGINT", "SIGQUIT", "SIGBREAK")
_FORWARDED = (*_FROM_KEYBOARD, "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2", "SIGALRM")
_QUIET_SECONDS = 0.5
_QUIET_AFTER_FAILURE_SECONDS = 2  # the reason may still be in a filter, such as `tee`
_LINGER_SECONDS = 5
_COERCED_LOCALES = ("C.UTF-8", "C.utf8", "UTF-8")
# It goes on reading when the file is full, or the writer would block or die.
_COPY = """
import contextlib, os, sys
room = int(sys.argv[1])
while chunk := os.read(0, 65536):
    with contextlib.suppress(OSError):
        room -= os.write(1, chunk[:room])
"""
_SHELL = "cmd /c ..." if sys.platform == "win32" else "sh -c '...'"


class NotStarted(BudgetError):
    """A command that could not be started. Its exit code is a shell's: 127 or 126."""

    def __init__(self, program: str, error: OSError) -> None:
        missing = isinstance(error, FileNotFoundError)
        reason = "command not found" if missing else error.strerror
        if error.errno == errno.ENOEXEC:
            reason = "it is no program; name its interpreter before it, or give it a `#!` line"
        elif missing and (" " in program or "=" in program):
            reason = f"{reason}; no shell is used, so write `{_SHELL}` for one"
        super().__init__(f"cannot run {quote(program)}: {reason}")
        self.exit_code = 127 if missing else 126


class Ending(NamedTuple):
    exit_code: int
    """128 + N after signal N."""
    signal_number: int | None
    """The signal that ended the command."""
    open_pipe: IO[bytes] | None
    """The output, if a process that the command started still holds it. See `keep_copying`."""

    @property
    def crash(self) -> str | None:
        """The signal's description where a shell would print one, such as `Segmentation fault`."""
        if self.signal_number is None or self.signal_number in (signal.SIGINT, signal.SIGPIPE):
            return None
        return signal.strsignal(self.signal_number)


def run_process(
    command: Sequence[str],
    receive: Callable[[bytes], None],
    on_silence: Callable[[float], None] = lambda seconds: None,
) -> Ending:
    """Pass the merged output to `receive`, until the command has ended.

    While the command runs and prints nothing, `on_silence` is told again and again for how long.
    """
    if sys.platform == "win32":  # it looks for `npm.exe` alone, and `npm` is `npm.cmd`
        command = [shutil.which(command[0]) or command[0], *command[1:]]
    elif signal.getsignal(signal.SIGCHLD) == signal.SIG_IGN:  # the exit code would be lost
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    with _forwarding_signals() as adopt:
        try:
            process = subprocess.Popen(
                command,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=callers_environment(),
                close_fds=False,  # Python's own are not inheritable
            )
        except OSError as error:
            raise NotStarted(command[0], error) from None
        adopt(process)
        assert process.stdout
        if was_closed := _read_output(process, process.stdout.fileno(), receive, on_silence):
            process.stdout.close()
        code = process.wait()
    open_pipe = None if was_closed else process.stdout
    return Ending(code, None, open_pipe) if code >= 0 else Ending(128 - code, -code, open_pipe)


def keep_copying(pipe: IO[bytes], file: IO[bytes] | None, max_size: int) -> None:
    """Leave a process behind that copies the pipe to the file, and ends with its last writer."""
    with pipe:
        subprocess.Popen(
            [sys.executable, "-ISc", _COPY, str(max_size)],
            stdin=pipe,
            stdout=file or subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=os.path.abspath(os.sep),
            start_new_session=True,
        )


def die_of(number: int) -> None:
    """End as the command did. A shell goes on with its script unless Ctrl-C killed its child."""
    if sys.platform == "win32":
        return
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # ours would overwrite the command's dump
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
    signal.raise_signal(number)


def callers_environment() -> dict[str, str]:
    """Our variables, without the LC_CTYPE that Python sets for itself under the C locale."""
    variables = dict(os.environ)
    if variables.get("LC_CTYPE") not in _COERCED_LOCALES:
        return variables
    try:
        at_start = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
    except OSError:  # not Linux. The C locale also turns on UTF-8 mode, which gives it away.
        if sys.flags.utf8_mode and "PYTHONUTF8" not in variables:
            del variables["LC_CTYPE"]
        return variables
    del variables["LC_CTYPE"]
    return variables | dict(each.split("=", 1) for each in at_start if each.startswith("LC_CTYPE="))


def _read_output(
    process: "subprocess.Popen[bytes]",
    pipe: int,
    receive: Callable[[bytes], None],
    on_silence: Callable[[float], None],
) -> bool:
    """True once the pipe closes. False soon after the command ends, if a daemon holds it open."""
    deadline, silence = None, 0.0
    while deadline is None or time.monotonic() < deadline:
        if deadline is None and process.poll() is not None:
            deadline, silence = time.monotonic() + _LINGER_SECONDS, 0
        if _becomes_readable(pipe, _QUIET_SECONDS):
            if not (chunk := os.read(pipe, CHUNK)):
                return True
            receive(chunk)
            silence = 0
            continue
        silence += _QUIET_SECONDS
        if deadline is None:
            on_silence(silence)
        elif not process.returncode or silence >= _QUIET_AFTER_FAILURE_SECONDS:
            break
    return False


if sys.platform == "win32":

    def _becomes_readable(pipe: int, seconds: float) -> bool:
        import _winapi
        import msvcrt

        started = time.monotonic()
        with suppress(BrokenPipeError):  # `select` takes no pipe on Windows
            while not _winapi.PeekNamedPipe(msvcrt.get_osfhandle(pipe))[0]:
                if (waited := time.monotonic() - started) > seconds:
                    return False
                time.sleep(waited / 10)
        return True

else:

    def _becomes_readable(pipe: int, seconds: float) -> bool:
        return bool(select.select([pipe], [], [], seconds)[0])


@contextmanager
def _forwarding_signals() -> Iterator[Callable[["subprocess.Popen[bytes]"], None]]:
    """Forward our signals to the process that is passed to the yielded function.

    Earlier ones wait.
    """
    receiver: subprocess.Popen[bytes] | None = None
    waiting = []

    def forward(number: int, _frame: object = None) -> None:
        if receiver is None:
            waiting.append(number)
        # A terminal signals the command too, and many take a second Ctrl-C as "stop at once".
        elif not (signal.Signals(number).name in _FROM_KEYBOARD and _in_foreground()):
            receiver.send_signal(number)

    def adopt(process: "subprocess.Popen[bytes]") -> None:
        nonlocal receiver
        receiver = process
        for number in waiting:
            process.send_signal(number)

    numbers = [getattr(signal, name) for name in _FORWARDED if hasattr(signal, name)]
    # An ignored signal stays ignored, for the command too: that is how `nohup` works.
    previous = {
        number: signal.signal(number, forward)
        for number in numbers
        if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield adopt
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _in_foreground() -> bool:
    if sys.platform == "win32":
        return True  # the console sends its events to every process attached
    for descriptor in (0, 1, 2):
        with suppress(OSError):
            return os.tcgetpgrp(descriptor) == os.getpgrp()
    return False
