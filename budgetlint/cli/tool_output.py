"""What the commands that handle a tool's output share: options, and printing its bytes."""

import argparse
import codecs
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from budgetlint.cli.selection import selection_of
from budgetlint.core.budget import Budget
from budgetlint.core.config.units import parse_size
from budgetlint.core.console import tell
from budgetlint.core.output.options import OutputOptions, output_options
from budgetlint.core.wording import printable, quote
from budgetlint.enforce.project_budget import budget_to_enforce

DEFAULT_TOOL = "Bash"
_CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n|\Z)")


def add_tool_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--tool",
        metavar="NAME",
        default=DEFAULT_TOOL,
        help="the tool whose budget applies (default: the shell, run_command under Abbyfile)",
    )


def add_cut_options(parser: argparse.ArgumentParser, default_mode: str | None = "focus") -> None:
    group = parser.add_argument_group("how to cut")
    group.add_argument(
        "--max",
        type=_max_size,
        dest="max_bytes",
        metavar="SIZE",
        help="limit the whole result to this size, such as 8KB, instead of using the budget's "
        "limits",
    )
    modes = group.add_mutually_exclusive_group()
    for mode, text in (
        ("focus", "keep the start, the end, and the errors between them"),
        ("fit", "keep only the start and the end"),
    ):
        if mode == "focus":
            text += " (default)" if default_mode else " (default with --max)"
        modes.add_argument(f"--{mode}", action="store_const", const=mode, dest="mode", help=text)
    parser.set_defaults(mode=default_mode)


def size_argument(text: str) -> int:
    size = parse_size(text)
    if size is None:
        raise argparse.ArgumentTypeError(f"{quote(text)} is not a size such as 500, 8KB or 1GB")
    return size


def _max_size(text: str) -> int:
    if size := size_argument(text):
        return size
    raise argparse.ArgumentTypeError("it must be at least 1 byte")


def enforced_budget(args: argparse.Namespace) -> Budget:
    return budget_to_enforce(selection_of(args), args.max_bytes).raise_if_invalid()


def project_output_options() -> OutputOptions:
    """The working folder's options. It prints a warning if they are faulty."""
    options = output_options(Path.cwd())
    if options.warning:
        tell("warning", options.warning)
    return options


def add_command(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument(
        "command",
        nargs=argparse.REMAINDER,
        metavar=f"-- {name}...",
        help="the program and its arguments; no shell is used",
    )


def command_of(args: argparse.Namespace) -> list[str]:
    words: list[str] = args.command
    return words[1:] if words[:1] == ["--"] else words


def print_output(chunks: Iterable[bytes], remarks: Iterable[tuple[str, str]] = ()) -> None:
    """The bytes unchanged, then each label and message on stderr.

    On a terminal, control codes are spelt out and the last line is ended.
    """
    last = b"\n"
    on_terminal = sys.stdout.isatty()
    decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
    for last in filter(None, chunks):
        if on_terminal:
            sys.stdout.write(_without_controls(decoder.decode(last)))
        else:
            sys.stdout.buffer.write(last)
    line_is_open = not last.endswith(b"\n")
    if line_is_open and on_terminal:
        print(decoder.decode(b"", final=True))
    sys.stdout.flush()

    remarks = list(remarks)
    if remarks and line_is_open and not on_terminal and sys.stderr and os.path.sameopenfile(1, 2):
        print(file=sys.stderr)  # under `2>&1`, a remark must not run on from the output
    for label, message in remarks:
        tell(label, message)


def show_on_terminal(terminal: TextIO, data: bytes) -> None:
    terminal.write(_without_controls(data.decode(errors="backslashreplace")))
    terminal.flush()


def _without_controls(text: str) -> str:
    return _CONTROL.sub(lambda code: printable(code[0]), text)
