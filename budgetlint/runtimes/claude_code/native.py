"""The limits that Claude Code itself puts on a tool's result."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from budgetlint.core.output.output import Output
from budgetlint.core.output.tokens import BYTES_PER_TOKEN, utf16_length
from budgetlint.runtimes.claude_code.tools import MCP, family_of

if TYPE_CHECKING:
    from budgetlint.core.config.layers import Layer

BASH_SETTING = "bashOutputMaxChars"
READ_BACK_SETTING = "env.BASH_MAX_OUTPUT_LENGTH"
MCP_SETTING = "env.MAX_MCP_OUTPUT_TOKENS"
READ_SETTING = "env.CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS"

SAVED_ABOVE_CHARS = 50_000
GREP_SAVED_ABOVE_CHARS = 20_000
GREP_RESULTS = 250
GLOB_RESULTS = 500
GLOB_CHARS = 40_000
GLOB_PAGE = 100
"""Glob lists only this many paths once there are over `GLOB_RESULTS`, or over `GLOB_CHARS`."""
USUAL_READ_BACK = 30_000
MOST_READ_BACK = 150_000
"""No setting makes Claude Code read more bytes of a command's output."""
READ_REFUSED_ABOVE_BYTES = 256 * 1024
LINE_NUMBER_SIZE = 7
"""The bytes that a line number adds to each line of a Read."""
PREVIEW_SIZE = 2_250
"""The size of the preview of a saved result: 2 KB of its text, and the file's path."""

_FAILURE_CHARS = 10_000 - len("Exit code 255\n")
SPACE = (  # as JavaScript defines it
    "\t\n\v\f\r \xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\ufeff"
)
_SETTINGS: dict[str | None, tuple[str, ...]] = {
    "bash": (BASH_SETTING, READ_BACK_SETTING),
    "read": (READ_SETTING,),
    MCP: (MCP_SETTING,),
}


def settings_for(tool: str) -> tuple[str, ...]:
    """The names of the settings that limit this tool."""
    return _SETTINGS.get(family_of(tool), ())


class NativeLimits(NamedTuple):
    """The sizes above which Claude Code does not show one tool's result whole."""

    family: str | None
    chars: int
    """Longer text is saved to a file after hooks have run. Read gives a first page instead."""
    chars_setting: str | None = None
    before_hook: int | None = None
    """Longer output is saved before hooks run. It counts bytes for Bash, and characters for MCP."""
    before_hook_setting: str | None = None

    @classmethod
    def of(cls, tool: str, settings: Layer) -> NativeLimits:
        family, sizes = family_of(tool), output_sizes(settings)
        if family == "bash":
            name = read_back_setting(settings)
            return cls(family, sizes[BASH_SETTING], BASH_SETTING, settings[name].value, name)
        if family == MCP:  # its estimate of tokens rounds to the nearest
            return cls(family, SAVED_ABOVE_CHARS, None, sizes[MCP_SETTING] + 1, MCP_SETTING)
        if family == "read":
            return cls(family, min(sizes[READ_SETTING], READ_REFUSED_ABOVE_BYTES), READ_SETTING)
        return cls(family, GREP_SAVED_ABOVE_CHARS if family == "grep" else SAVED_ABOVE_CHARS)

    @property
    def inline_size(self) -> int:
        """The most bytes that the model gets whole, whatever the text."""
        return min(self.chars, self.before_hook or self.chars)

    @property
    def inline_setting(self) -> str | None:
        """The setting behind `inline_size`, if there is one."""
        return self.chars_setting if self.inline_size == self.chars else self.before_hook_setting

    def is_saved_before_hook(self, output: Output) -> bool:
        if self.before_hook is None:
            return False
        if self.family == MCP:
            return longer_than(output, self.before_hook)
        return output.size > self.before_hook

    def is_saved_after_hook(self, output: Output) -> bool:
        if self.family in ("read", None) or output.size <= self.chars:
            return False
        if self.family == MCP or output.size > MOST_READ_BACK:
            return longer_than(output, self.chars)
        return utf16_length(trimmed(output.read().decode(errors="replace"))) > self.chars

    def is_saved(self, output: Output) -> bool:
        return self.is_saved_before_hook(output) or self.is_saved_after_hook(output)


def output_sizes(settings: Layer) -> dict[str, int]:
    """The most characters that each of these settings lets through."""
    tokens = {name: settings[name].value * BYTES_PER_TOKEN for name in (READ_SETTING, MCP_SETTING)}
    return {BASH_SETTING: settings[BASH_SETTING].value} | tokens


def read_back_setting(settings: Layer) -> str:
    """The setting that says how many bytes of a command's output Claude Code reads."""
    return READ_BACK_SETTING if settings[BASH_SETTING].origin == "default" else BASH_SETTING


def failure_size(settings: Layer) -> int:
    """The most bytes of a failing command that the model gets whole. The rest is not saved."""
    read_back: int = settings[read_back_setting(settings)].value
    return min(_FAILURE_CHARS, read_back)


def trimmed(text: str) -> str:
    """A command's output as the model gets it, without blank lines before it or space after it."""
    first = len(text) - len(text.lstrip(SPACE))
    return text[text.rfind("\n", 0, first) + 1 :].rstrip(SPACE)


def longer_than(output: Output, chars: int) -> bool:
    """Return whether the output has more than `chars` UTF-16 units, of 1 to 3 bytes each."""
    if not chars < output.size <= 3 * chars:
        return output.size > chars
    return utf16_length(output.read().decode(errors="replace")) > chars
