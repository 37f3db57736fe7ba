"""The user's say in what is cut: the `[output]` table of the options, and BUDGET_UNCUT."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import dropwhile, pairwise
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, NamedTuple

from budgetlint.core.errors import UsageError, describe
from budgetlint.core.workspace import Workspace, absolute

if TYPE_CHECKING:
    from budgetlint.core.config.document import Document

UNCUT_VARIABLE = "BUDGET_UNCUT"
_OFF = ("", "0", "false", "no", "off")
_SEPARATORS = ";&|()\n"
_ASSIGNMENT = re.compile(r"\w+=")
_SHELLS = ("sh", "bash", "zsh", "dash")
_SHELL_KEYWORDS = ("!", "{", "if", "then", "elif", "else", "while", "until", "do", "export")
_LAUNCHERS = ("command", "env", "exec", "nice", "nohup", "sudo", "time")


class OutputOptions(NamedTuple):
    keep_lines: Sequence[str] = ()
    """Regular expressions for the lines that a cut must keep."""
    never_cut: Sequence[str] = ()
    """The first words of commands whose output stays whole."""
    harmless_hooks: Sequence[str] = ()
    """Other hooks that the user says never rewrite output."""
    warning: str | None = None
    """Why the options could not be used."""

    def is_uncut(self, command_line: str = "") -> bool:
        """Whether the output of this shell text must stay whole. One command in it is enough."""
        if os.environ.get(UNCUT_VARIABLE, "").lower() not in _OFF:
            return True
        if not self.never_cut and UNCUT_VARIABLE not in command_line:
            return False
        return any(map(self._is_uncut_command, simple_commands(command_line)))

    def _is_uncut_command(self, words: list[str]) -> bool:
        command = list(dropwhile(_comes_before_program, words))
        for word in words[: len(words) - len(command)]:
            name, _, value = word.partition("=")
            if name == UNCUT_VARIABLE and value.lower() not in _OFF:
                return True
        if not command:
            return False
        program, arguments = PurePath(command[0]).name, command[1:]
        if program == "budget" and "--" in arguments:
            return self._is_uncut_command(arguments[arguments.index("--") + 1 :])
        scripts = (text for flag, text in pairwise(arguments) if re.fullmatch(r"-\w*c", flag))
        if program in _SHELLS and any(map(self.is_uncut, scripts)):
            return True
        return any(
            fnmatchcase(" ".join([name, *arguments, ""]), " ".join([*pattern.split(), "*"]))
            for name in (command[0], program)
            for pattern in self.never_cut
        )


NO_OUTPUT_OPTIONS = OutputOptions()


def output_options(folder: Path, workspace: Workspace | None = None) -> OutputOptions:
    """The nearest options from a folder upwards. Faulty ones give a warning, and stop nothing."""
    from budgetlint.core.config.option_files import merged_options, option_documents_in

    try:
        documents = (workspace or Workspace()).nearest(absolute(folder), option_documents_in) or []
        for document in documents:
            refuse_bad_keep_lines(document)
    except (UsageError, OSError) as error:
        cause = describe(error) if isinstance(error, OSError) else error
        return OutputOptions(warning=f"the options were not used: {cause}")
    table = merged_options(documents).get("output", {})
    return OutputOptions(
        tuple(table.get("keep-lines", ())),
        tuple(table.get("never-cut", ())),
        tuple(table.get("harmless-hooks", ())),
    )


def refuse_bad_keep_lines(document: "Document") -> None:
    """Raise UsageError for a pattern that is no regular expression."""
    from budgetlint.core.output.search import compiled_query

    for path, slot in document.slots.items():
        if path[:-1] == ("output", "keep-lines"):
            try:
                compiled_query(slot.value, regex=True)
            except UsageError as error:
                raise UsageError(f"{document.value_span(slot)}: {error}") from None


def simple_commands(command_line: str) -> Iterator[list[str]]:
    """The words of each command in a list or a pipeline, up to a quote that is never closed."""
    lexer = shlex.shlex(command_line.replace("\\\n", ""), posix=True, punctuation_chars=_SEPARATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    with suppress(ValueError):
        for word in lexer:
            if word and not word.strip(_SEPARATORS):
                yield words
                words = []
            else:
                words.append(word)
    yield words


def _comes_before_program(word: str) -> bool:
    return word in _SHELL_KEYWORDS or word in _LAUNCHERS or bool(_ASSIGNMENT.match(word))
