"""What the model gets of a tool's output: Claude Code's limits and the hook, in their order.

Read, Grep and Glob stop early, and very long Bash or MCP output is saved to a file. Then the hook
runs, and a result that is still too long is saved too.
"""

import codecs

from budgetlint.core.output.output import Output
from budgetlint.core.output.shaping import Shaped, Shaper
from budgetlint.core.output.tokens import BYTES_PER_TOKEN, utf16_length
from budgetlint.runtimes.claude_code import native
from budgetlint.runtimes.claude_code.hook import truncation
from budgetlint.runtimes.claude_code.hook.limits import LONGEST_WHOLE_FAILURE, tighter
from budgetlint.runtimes.claude_code.hook.responses import ResponseText
from budgetlint.runtimes.claude_code.hook.shaper import HookShaper
from budgetlint.runtimes.claude_code.tools import MCP

_RESULTS: dict[str | None, int] = {"grep": native.GREP_RESULTS, "glob": native.GLOB_RESULTS}
_FOOTERS = {
    "grep": "\n[Showing results with pagination = limit: {shown}]",
    "glob": (
        "(Showing {shown} of {total} matching files; {hidden} more are not listed. "
        "Narrow the pattern or path to see the rest.)"
    ),
    "read": "[Truncated: PARTIAL view: showing lines 1-{shown} of {total} total]",
}
_PAGE_SHARE = 0.85  # Read aims at this much of its limit
_PREVIEW_CHARS = 2_000
_FAILURE_END = 5_000  # the characters that stay at each end of a long failure
_FAILURE_OPENING = "Exit code 1\n"
_UNITS = ((1024**3, "GB"), (1024**2, "MB"), (1024, "KB"))
_STAND_IN_PATH = (
    "/home/user/.claude/projects/-home-user-project/00000000-0000-0000-0000-000000000000"
    "/tool-results/000000000.txt"
)


class ClaudeCodeShaper(Shaper):
    def __init__(self, hook: HookShaper) -> None:
        self.hook = hook
        self.native = hook.native
        most = native.GLOB_CHARS if hook.family == "glob" else self.native.inline_size
        self.max_bytes = tighter(hook.max_bytes, most if hook.family else None)
        self.max_lines = tighter(hook.max_lines, _RESULTS.get(hook.family))

    def on_failure(self) -> Shaper | None:
        return _FailedCommand(self.native) if self.hook.family == "bash" else None

    def with_hook(self, hook: HookShaper) -> "ClaudeCodeShaper":
        return ClaudeCodeShaper(hook)

    def shape(self, output: Output, *, save: bool = False) -> Shaped:
        if self._is_refused(output):
            return Shaped(output, [_read_refusal(output)], "refuse")
        page = self._first_page(output)
        result = self._result(output, page)
        shaped = self.hook.shape(page, save=save, result=result)
        if shaped.failure:
            return Shaped.unchanged(output, shaped.exceeded)._replace(failure=shaped.failure)
        own = self.native.inline_setting
        if self.hook.family == MCP and result.saved_in:
            own = self.native.before_hook_setting
        exceeded = [*filter(None, [own]), *shaped.exceeded]
        if result.saved_in and not shaped.changed:
            return self._saved_before_hook(output)._replace(exceeded=exceeded)
        if page is not output:
            shaped = self._with_footer(output, page, shaped, exceeded)
        text = Output(shaped.data) if shaped.changed else output
        if self.native.is_saved_after_hook(text):
            return self._saved_after_hook(output, text)._replace(exceeded=exceeded)
        return shaped._replace(exceeded=exceeded) if result.saved_in else shaped

    def caveats(self, output: Output) -> list[str]:
        if self._is_refused(output):
            return ["Read refuses a file over 256 KB, unless the model asks for a part of it"]
        page, hook = self._first_page(output), self.hook
        result = self._result(output, page)
        if hook.family == MCP and result.saved_in and not hook.shape(page, result=result).changed:
            notes = [
                "Claude Code saves the result to a file, and gives the model none of it: only "
                "this line, and about 1,000 characters of advice on reading the file"
            ]
        else:
            notes = hook.caveats(page, result)
        if page is not output and hook.family == "read":
            notes.insert(0, "Read returns a first page; its size and its last line are estimates")
        elif page is not output:
            lifted = ", unless the model asks for more" if hook.family == "grep" else ""
            notes.insert(0, f"{hook.tool} itself stops at {page.lines} results{lifted}")
        if hook.family == MCP and self.native.is_saved(output):
            notes.append(
                f"tokens are estimated at {BYTES_PER_TOKEN} characters each, and it is assumed "
                "that the server does not raise its tool's limit"
            )
        return notes

    def _is_refused(self, output: Output) -> bool:
        return self.hook.family == "read" and output.size > native.READ_REFUSED_ABOVE_BYTES

    def _result(self, output: Output, page: Output) -> ResponseText:
        """What Claude Code would tell the hook about the page."""
        saved_in = _STAND_IN_PATH if self.hook.is_saved_first(page) else ""
        total = 0 if page is output else output.lines
        file_lines = output.lines if self.hook.family == "read" else 0
        return ResponseText("", str, file_lines=file_lines, total=total, saved_in=saved_in)

    def _first_page(self, output: Output) -> Output:
        """What the tool itself returns of the output."""
        stop, family = output.size, self.hook.family
        if family == "grep":
            stop = output.after_newlines(native.GREP_RESULTS)
        elif family == "glob" and _is_too_many_paths(output):
            stop = output.after_newlines(native.GLOB_PAGE)
        elif family == "read" and native.longer_than(_with_lf(output), self.native.chars):
            stop = truncation.start_within(output, int(self.native.chars * _PAGE_SHARE))
        return output if stop == output.size else Output(output.read(0, stop))

    def _with_footer(
        self, output: Output, page: Output, shaped: Shaped, exceeded: list[str]
    ) -> Shaped:
        counts = {"shown": page.lines, "total": output.lines, "hidden": output.lines - page.lines}
        footer = _FOOTERS[self.hook.family or ""].format(**counts)
        newline = b"" if shaped.data.endswith(b"\n") else b"\n"
        parts = [*shaped.parts, newline, footer.encode()]
        hidden = [*shaped.lost, range(page.size, output.size)]
        return Shaped(output, parts, shaped.strategy or "page", exceeded, shaped.uri, hidden=hidden)

    def _saved_before_hook(self, output: Output) -> Shaped:
        if self.hook.family == MCP:
            return Shaped(output, [_mcp_notice(output)], "persist")
        text = output.read(0, self.native.before_hook).decode(errors="replace")
        return _saved_preview(output, native.trimmed(text), output.size)

    def _saved_after_hook(self, output: Output, result: Output) -> Shaped:
        """The size that Claude Code names here counts characters."""
        start = result.read(0, native.MOST_READ_BACK).decode(errors="replace")
        text = start if self.hook.family == MCP else native.trimmed(start)
        blank = utf16_length(start) - utf16_length(text)
        return _saved_preview(output, text, _characters(result) - blank)


class _FailedCommand(Shaper):
    """What the model gets after the line `Exit code 1`, without our trap. Nothing is saved."""

    def __init__(self, limits: native.NativeLimits) -> None:
        self._limits = limits
        self.max_bytes = tighter(limits.before_hook, LONGEST_WHOLE_FAILURE - len(_FAILURE_OPENING))

    def shape(self, output: Output, *, save: bool = False) -> Shaped:
        read = output.read(0, self._limits.before_hook)
        text, opening = read.decode(errors="replace").rstrip(native.SPACE), len(_FAILURE_OPENING)
        units, start, end = text.encode("utf-16-le"), text, ""
        marker, length = "", opening + len(units) // 2
        if length > LONGEST_WHOLE_FAILURE:
            start = units[: 2 * (_FAILURE_END - opening)].decode("utf-16-le", "ignore")
            end = units[-2 * _FAILURE_END :].decode("utf-16-le", "ignore")
            hidden = length - opening - utf16_length(start + end)
            marker = f"\n\n... [{hidden} characters truncated] ...\n\n"
        elif len(read) == output.size:
            return Shaped.unchanged(output)
        head, tail = (min(len(each.encode()), len(read)) for each in (start, end))
        kept = [range(head), range(len(read) - tail, len(read))]
        exceeded, warnings = [], []
        if len(read) < output.size:
            exceeded.append(self._limits.before_hook_setting or native.BASH_SETTING)
            warnings.append(f"only the first {len(read):,} bytes are read, so the real end is lost")
        parts = [(start + marker + end).encode()]
        return Shaped(output, parts, "head-tail", exceeded, warnings=warnings, kept=kept)


def _with_lf(file: Output) -> Output:
    return Output(file.read().replace(b"\r\n", b"\n"))


def _is_too_many_paths(output: Output) -> bool:
    last_newline = len(b"\n") if output.newlines == output.lines else 0
    most = native.GLOB_CHARS + last_newline
    return output.lines > native.GLOB_RESULTS or native.longer_than(output, most)


def _saved_preview(output: Output, text: str, size: int) -> Shaped:
    """What stands for a result that is saved to a file. `text` is at least the result's start."""
    units = text[:_PREVIEW_CHARS].encode("utf-16-le")[: 2 * _PREVIEW_CHARS]
    start, more = units.decode("utf-16-le", "ignore"), ""
    if start != text:
        lines, more = start.rpartition("\n")[0], "...\n"
        if utf16_length(lines) > _PREVIEW_CHARS // 2:
            start = lines
    preview = (
        f"<persisted-output>\nOutput too large ({_size_in_words(size)}). "
        f"Full output saved to: {_STAND_IN_PATH}\n\nPreview (first 2KB):\n"
        f"{start}\n{more}</persisted-output>"
    )
    shown = start.encode()
    offset = max(output.read(0, native.MOST_READ_BACK).find(shown), 0)
    kept = range(offset, min(offset + len(shown), output.size))
    return Shaped(output, [preview.encode()], "persist", kept=[kept])


def _mcp_notice(output: Output) -> bytes:
    lines = f"{output.lines:,} lines" if output.lines > 1 else "1 line"
    return (
        f"Error: result ({_characters(output):,} characters across {lines}) exceeds maximum "
        f"allowed tokens. Output has been saved to {_STAND_IN_PATH}.\n"
    ).encode()


def _read_refusal(output: Output) -> bytes:
    return (
        f"File content ({_size_in_words(output.size)}) exceeds maximum allowed size (256KB). "
        "Use offset and limit parameters to read specific portions of the file, or search for "
        "specific content instead of reading the whole file."
    ).encode()


def _characters(output: Output) -> int:
    return sum(map(utf16_length, codecs.iterdecode(output.chunks(), "utf-8", "replace")))


def _size_in_words(size: int) -> str:
    if size < 1024:
        return f"{size} bytes"
    scale, unit = next(each for each in _UNITS if size >= each[0])
    tenths = (20 * size + scale) // (2 * scale)  # a half rounds up
    return f"{tenths / 10:.1f}".removesuffix(".0") + unit
