"""Input and output for both commands: streams, colour, JSON, tables, and errors as messages."""

from __future__ import annotations

import io
import os
import sys

from budgetlint.core.errors import BudgetError, UsageError, describe
from budgetlint.core.wording import printable

TYPE_CHECKING = False  # a lint that the cache answers loads this module, and little else
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import BinaryIO, TextIO

    from budgetlint.core.budget import Change

_INTERRUPTED = 130
_PIPE_CLOSED = 141


def wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def tell(label: str, message: str) -> None:
    """One `note`, `warning` or `error` on stderr, which keeps stdout for results."""
    if sys.stderr:  # closed, `print` would take stdout
        print(f"{label}: {printable(message)}", file=sys.stderr)


def print_json(value: object, *, indent: int | None = 2) -> None:
    """Print strict JSON. It has no Infinity or NaN, so those become null, as in JavaScript."""
    import json

    try:
        text = json.dumps(value, indent=indent, allow_nan=False)
    except ValueError:
        finite = json.loads(json.dumps(value), parse_constant=lambda name: None)
        text = json.dumps(finite, indent=indent)
    print(text)


def aligned(rows: Sequence[Sequence[str]], pad: Callable[[str, int], str] = str.ljust) -> list[str]:
    """The rows as lines of aligned columns. `pad` applies to every column but the first."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([row[0].ljust(first), *map(pad, row[1:], widths)]).rstrip() for row in rows]


def print_table(rows: Sequence[Sequence[str]]) -> None:
    print("\n".join(aligned(rows)))


def announce(change: Change) -> int:
    """Tell the user what a command changed in a file."""
    for line in change.lines:
        print(printable(line), flush=True)
    for label, messages in (("warning", change.warnings), ("note", change.notes)):
        for message in messages:
            tell(label, message)
    return 0


def open_input(name: str) -> BinaryIO:
    """A file, or standard input for `-`."""
    if name != "-":
        return open(name, "rb")
    if sys.stdin is None:
        raise UsageError("standard input is closed; name a file, or pipe the text in")
    if sys.stdin.isatty():
        tell("note", "reading from the keyboard; name a file, or pipe the text in")
    return open(sys.stdin.fileno(), "rb", closefd=False)


def guarded(command: Callable[[], int]) -> int:
    """Run a command, and turn each failure that is no bug of ours into a message and a code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Also on Windows: Abbyfile prints UTF-8 and LF there too.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    if sys.stdout is None:
        tell("error", "standard output is closed; send it to /dev/null to drop it")
        return UsageError.exit_code
    try:
        try:
            return command()
        finally:
            sys.stdout.flush()
    except BudgetError as error:
        tell("error", str(error))
        return error.exit_code
    except OSError as error:
        # Python flushes stdout once more as it exits, and would complain of the same fault.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return _PIPE_CLOSED
        tell("error", describe(error))
        return UsageError.exit_code
    except KeyboardInterrupt:
        return _INTERRUPTED
