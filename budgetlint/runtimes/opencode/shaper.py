"""OpenCode's cuts of tool output: the shell keeps the end, and `read` and MCP tools the start."""

import codecs
import secrets
from abc import abstractmethod
from itertools import islice
from pathlib import Path

from budgetlint.core.files import write_private
from budgetlint.core.output.decoding import as_utf8
from budgetlint.core.output.file_lines import shown_lines
from budgetlint.core.output.output import CHUNK, Output
from budgetlint.core.output.shaping import Part, Shaped, Shaper
from budgetlint.runtimes.opencode.settings_file import MAX_BYTES, MAX_LINES

_PREVIEW_ID = "0" * 26
_NO_OUTPUT = b"(no output)"
_DELEGATE_HINT = (
    "Use the Task tool to have explore agent process this file with Grep and Read (with "
    "offset/limit). Do NOT read the full file yourself - delegate to save context."
)
_SEARCH_HINT = (
    "Use Grep to search the full content or Read with offset/limit to view specific sections."
)


class _Truncator(Shaper):
    """Keeps whole lines from one end, within both limits. The notice comes on top of them."""

    max_bytes: int
    max_lines: int

    def __init__(self, max_lines: int, max_bytes: int, folder: Path) -> None:
        self.max_lines = max_lines
        self.max_bytes = max_bytes
        self._folder = folder

    def shape(self, output: Output, *, save: bool = False) -> Shaped:
        text = self._decoded(output)
        limits = {MAX_LINES: text.newlines >= self.max_lines, MAX_BYTES: text.size > self.max_bytes}
        exceeded = [name for name, is_passed in limits.items() if is_passed]
        if not exceeded:
            return self._whole(text)
        path = self._folder / f"tool_{secrets.token_hex(13) if save else _PREVIEW_ID}"
        if save:
            write_private(path, text.chunks())
        strategy, parts, warnings = self._cut(text, path)
        return Shaped(text, parts, strategy, exceeded, str(path), warnings)

    def _decoded(self, output: Output) -> Output:
        return as_utf8(output)

    def _whole(self, text: Output) -> Shaped:
        return Shaped.unchanged(text)

    @abstractmethod
    def _cut(self, text: Output, path: Path) -> tuple[str, list[Part], list[str]]:
        """The strategy's name, the result, and warnings."""


class ShellShaper(_Truncator):
    shapes_failures = True

    def caveats(self, output: Output) -> list[str]:
        if output.size <= 2 * self.max_bytes:
            return []
        return [
            "above twice `max_bytes`, OpenCode drops the oldest chunks from the pipe before it "
            "cuts, so the model may get less than this, starting within a line"
        ]

    def _decoded(self, output: Output) -> Output:
        return as_utf8(output, streamed=True)

    def _whole(self, text: Output) -> Shaped:
        return Shaped.unchanged(text) if text.size else Shaped(text, [_NO_OUTPUT], "empty")

    def _cut(self, text: Output, path: Path) -> tuple[str, list[Part], list[str]]:
        earliest = max(text.size - self.max_bytes, 0)
        start = text.before_newlines(self.max_lines, max(earliest - 1, 0))
        if start < earliest:
            start = text.after_newlines(1, start)
            if text.read(start - 1, start) != b"\n":  # the last line alone is too long
                start = text.boundary_after(earliest)
        notice = f"...output truncated...\n\nFull output saved to: {path}\n\n".encode()
        if start < text.size:
            return "tail", [notice, range(start, text.size)], []
        warning = "no whole line at the end is within the limits, so the model gets none of it"
        return "tail", [notice, _NO_OUTPUT], [warning]


class McpShaper(_Truncator):
    """Cuts an MCP tool's result, and that of any built-in tool that has no cut of its own."""

    def __init__(self, max_lines: int, max_bytes: int, folder: Path, may_delegate: bool) -> None:
        super().__init__(max_lines, max_bytes, folder)
        self._hint = _DELEGATE_HINT if may_delegate else _SEARCH_HINT

    def caveats(self, output: Output) -> list[str]:
        is_cut = output.size > self.max_bytes or output.newlines >= self.max_lines
        return ["OpenCode does not cut an MCP result that is marked `isError`"] if is_cut else []

    def _cut(self, text: Output, path: Path) -> tuple[str, list[Part], list[str]]:
        reach = min(self.max_bytes + 1, text.size)  # a kept line's own newline is not counted
        lines = min(text.count_newlines(0, reach), self.max_lines)
        stop = max(text.after_newlines(lines) - 1, 0)
        dropped = f"{text.size - stop} bytes"
        if lines == self.max_lines:
            dropped = f"{text.newlines + 1 - lines} lines"
        notice = (
            f"\n\n...{dropped} truncated...\n\nThe tool call succeeded but the output was "
            f"truncated. Full output saved to: {path}\n{self._hint}"
        )
        warning = "the first line is longer than `max_bytes`, so the model gets none of the output"
        return "head", [range(stop), notice.encode()], [] if lines else [warning]


class Exempt(Shaper):
    """A tool whose output is not cut, since the tool itself stops at a fixed limit."""

    def shape(self, output: Output, *, save: bool = False) -> Shaped:
        return Shaped.unchanged(output)


_MOST_LINES, _MOST_BYTES, _LONGEST_LINE = 2000, 50 * 1024, 2000
_SHORTENED = b"... (line truncated to %d chars)" % _LONGEST_LINE
_CONTROL_CODES = bytes([*range(9), *range(14, 32)])


class ReadShaper(Shaper):
    """Cuts a `read` call that has neither `offset` nor `limit`."""

    max_bytes, max_lines = _MOST_BYTES, _MOST_LINES
    safe_size = _LONGEST_LINE

    def shape(self, output: Output, *, save: bool = False) -> Shaped:
        if _is_binary(output.read(0, 4096)):
            refusal = f"Cannot read binary file: {output.path}"
            return Shaped(output, [refusal.encode(errors="replace")], "binary")
        text = as_utf8(output)
        total = _count_lines(text)
        lines = shown_lines(text, rb"\r\n?|\n", _LONGEST_LINE)
        rows, kept, size, is_shortened = [], [], -1, False
        for number, line in enumerate(islice(lines, min(total, _MOST_LINES)), 1):
            row = line.text + _SHORTENED if line.is_shortened else line.text
            if (size := size + len(row) + 1) > _MOST_BYTES:
                break
            rows.append(b"%d: %b" % (number, row))
            kept.append(line.kept)
            is_shortened |= line.is_shortened
        last = len(rows)
        footer, go_on = f"End of file - total {total} lines", f"Use offset={last + 1} to continue."
        if size > _MOST_BYTES:
            footer = f"Output capped at 50 KB. Showing lines 1-{last}. {go_on}"
        elif last < total:
            footer = f"Showing lines 1-{last} of {total}. {go_on}"
        parts = [
            f"<path>{output.path}</path>\n<type>file</type>\n<content>\n".encode(errors="replace"),
            b"\n".join(rows),
            f"\n\n({footer})\n</content>".encode(),
        ]
        return Shaped(text, parts, "head" if is_shortened or last < total else None, kept=kept)

    def caveats(self, output: Output) -> list[str]:
        return ["`read` ignores `tool_output`, and treats files with some extensions as binary"]


def _is_binary(start: bytes) -> bool:
    controls = len(start) - len(start.translate(None, _CONTROL_CODES))
    return b"\0" in start or controls > 0.3 * len(start)


def _count_lines(text: Output) -> int:
    """Count the lines. A carriage return alone also ends a line."""
    if text.read(0, 4) == codecs.BOM_UTF8:
        return 0
    windows = (text.read(offset, offset + CHUNK + 1) for offset in range(0, text.size, CHUNK))
    returns = sum(each.count(b"\r", 0, CHUNK) - each.count(b"\r\n") for each in windows)
    return text.lines + returns - (text.read(max(text.size - 1, 0)) == b"\r")
