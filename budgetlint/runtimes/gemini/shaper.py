"""Gemini CLI's two cuts of a result: both ends at the threshold, then the start at 64 KiB.

A session's id, a call's time and a process group differ from run to run, so they are zeros here.
"""

import codecs
import re
import uuid
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, islice
from pathlib import Path
from typing import NamedTuple

from budgetlint.core.budget import OutputLimits
from budgetlint.core.files import write_private
from budgetlint.core.output.decoding import as_utf8
from budgetlint.core.output.file_lines import shown_lines
from budgetlint.core.output.output import Output
from budgetlint.core.output.shaping import Part, Shaped, Shaper, first_bytes
from budgetlint.core.output.spool import Spool
from budgetlint.core.syntax.source import display_path
from budgetlint.runtimes.gemini.javascript import length, locale_string, offset_after, trimmed
from budgetlint.runtimes.gemini.settings_file import CAP, THRESHOLD

_OPEN, _CLOSE, _ESCAPED = (
    b"<untrusted_context>\n",
    b"</untrusted_context>",
    b"&lt;/untrusted_context&gt;",
)
_HALF_A_PAIR = "\ufffd".encode()
_SUMMARISED_FROM, _MASKED_FROM = 2000, 24_000
_BUFFER = 16 * 1024**2
_BUFFER_NOTICE = b"\n[GEMINI_CLI_WARNING: Output truncated. The buffer is limited to 16MB.]"
_SOME_LINES = re.compile(rb"(?s:.{1,65536}).*")
_TERMINATORS = (b"\a", b"\x1b\\", b"\xc2\x9c")
_CONTROL = re.compile(
    rb"(?:\x1b|\xc2\x9b)[][()#;?]*+(?:\d{1,4}(?:[;:]\d{0,4})*)?[\dA-PR-TZcf-nq-uy=><~]"
)
_TITLE_OR_CONTROL = re.compile(
    rb"\x1b\].*?(?:%b)|%b" % (b"|".join(map(re.escape, _TERMINATORS)), _CONTROL.pattern), re.S
)


class Body(NamedTuple):
    """A tool's output as it appears in the result."""

    chunks: Iterable[bytes]
    origin: Callable[[int], int]
    """Convert an offset in the body to the offset in the tool's output."""
    shown: Sequence[range] | None = None
    """The output's spans that it holds, if the tool itself left some out."""


@dataclass
class GeminiShaper(Shaper):
    """Applies the 64 KiB cap, which is all that is modelled for most built-in tools."""

    tool: str
    threshold: float | None
    folder: Path
    summarises: bool = False
    has_pipeline: bool = False

    before = after = b""
    spare = 0
    """How much longer `before` and `after` can be in a real result."""

    def __post_init__(self) -> None:
        self.max_bytes = self.output_limits().max_bytes

    def output_limits(self) -> OutputLimits:
        limit = _MASKED_FROM if self.has_pipeline else min(int(self.threshold or CAP), CAP)
        limit = min(limit, _SUMMARISED_FROM) if self.summarises else limit
        size = max(limit - len(self.before + self.after) - self.spare, 1)

        def share(text: Output) -> float:
            grown = (len(_ESCAPED) - len(_CLOSE)) * text.read().count(_CLOSE)
            return (text.size + grown) / size

        return OutputLimits(size, bytes_setting=THRESHOLD, token_share=share)

    def body(self, text: Output) -> Body:
        return Body(text.chunks(), lambda offset: offset)

    def shape(self, output: Output, *, save: bool = False) -> Shaped:
        text = as_utf8(output)
        body, whole, units = self.body(text), Spool(), 0
        for chunk in chain([self.before], body.chunks, [self.after]):
            whole.write(chunk)
            units += length(chunk)
        limit = self.threshold or 0
        is_long = 0 < limit < units
        if self.has_pipeline or not (is_long or whole.size > CAP):
            kept = body.shown or [range(body.origin(0), text.size)]
            return Shaped(text, [whole.read()], "head" if body.shown else None, kept=kept)

        path = self._saved_path(uuid.uuid4() if save else uuid.UUID(int=0))
        if save:
            write_private(path, whole.chunks())
        parts = self._both_ends(whole, units, limit, path) if is_long else [range(whole.size)]
        strategy, warnings = "head-tail", []
        if sum(map(len, parts)) > CAP:
            parts = _capped(whole, parts, "" if is_long else f". For full output see: {path}")
            strategy, warnings = "head", [f"the result is over {CAP:,} bytes, so its end is lost"]

        def in_text(offset: int) -> int:
            return min(body.origin(max(offset - len(self.before), 0)), text.size)

        kept = [range(in_text(p.start), in_text(p.stop)) for p in parts if isinstance(p, range)]
        if body.shown:
            kept = [range(span.start, min(span.stop, kept[0].stop)) for span in body.shown]
        data = Shaped(whole, parts).data
        return Shaped(
            text, [data], strategy, [THRESHOLD] if is_long else [], str(path), warnings, kept=kept
        )

    def _saved_path(self, session: uuid.UUID) -> Path:
        name = re.sub("[^a-z0-9_-]", "_", self.tool.lower())
        return self.folder / f"tool-outputs/session-{session}/{name}__{name}_{0:013}_0.txt"

    def _both_ends(self, whole: Output, units: int, limit: float, path: Path) -> list[Part]:
        head = int(limit * 0.2)
        tail = limit - head
        stop, splits_head = offset_after(whole, head)
        # Below 1 this is `slice(-0)`, which keeps everything.
        start, splits_tail = offset_after(whole, units - int(tail) if tail >= 1 else 0)
        first, last, gone = map(locale_string, (head, tail, units - limit))
        return [
            f"Output too large. Showing first {first} and last {last} characters. "
            f"For full output see: {path}\n".encode(errors="replace"),
            range(stop),
            _HALF_A_PAIR if splits_head else b"",
            f"\n\n... [{gone} characters omitted] ...\n\n".encode(),
            _HALF_A_PAIR if splits_tail else b"",
            range(start + 4 if splits_tail else start, whole.size),
        ]

    def caveats(self, output: Output) -> list[str]:
        size = output.size + len(self.before + self.after)
        if self.summarises and size >= _SUMMARISED_FROM:
            return [f"from {_SUMMARISED_FROM:,} characters on, a model's summary is sent instead"]
        if self.has_pipeline and size >= _MASKED_FROM:
            return [
                "the experimental pipeline masks or summarises this output, and budgetlint does "
                "not simulate that"
            ]
        return []


class McpShaper(GeminiShaper):
    """An MCP tool whose result is one text."""

    before, after = _OPEN, b"\n" + _CLOSE

    def body(self, text: Output) -> Body:
        return Body(_escaped(text.chunks()), lambda offset: offset)

    def caveats(self, output: Output) -> list[str]:
        exempt = "a result marked `isError` is not cut, and one of several blocks is only capped"
        return super().caveats(output) + ([exempt] if output.size > (self.max_bytes or 0) else [])


class ShellShaper(GeminiShaper):
    """A command that succeeds in a headless run, where the shell writes to a pipe."""

    before, after = _OPEN + b"Output: ", b"\nProcess Group PGID: 00000\n" + _CLOSE
    shapes_failures = True
    spare = len(' source="shell_remote"\nExit Code: 255' + "00")

    def shape(self, output: Output, *, save: bool = False) -> Shaped:
        if b"\0" not in output.read(0, 512):
            return super().shape(output, save=save)
        empty = super().shape(Output(b""), save=save)
        warning = "a null byte near the start makes Gemini CLI drop all of the output as binary"
        return empty._replace(original=output, strategy="binary", warnings=[warning], kept=[])

    def body(self, text: Output) -> Body:
        start, held = _buffered(text)
        # No title ends past the last terminator, and to look for an end there would be quadratic.
        end = max((held.rfind(t) + len(t) for t in _TERMINATORS if t in held), default=0)
        plain = Spool()
        plain.write(_TITLE_OR_CONTROL.sub(b"", held[:end]))
        for lines in _SOME_LINES.finditer(held, end):  # `sub` holds every piece in memory
            plain.write(_CONTROL.sub(b"", lines[0]))
        span = trimmed(plain)

        def origin(offset: int) -> int:
            offset += span.start
            codes = _TITLE_OR_CONTROL.finditer(held, 0, end), _CONTROL.finditer(held, end)
            for code in chain(*codes):
                if code.start() > offset:
                    break
                offset += len(code[0])
            return start + offset

        chunks = plain.chunks(span.start, span.stop) if span else [b"(empty)"]
        return Body(_escaped(chunks), origin)


def _buffered(text: Output) -> tuple[int, bytes]:
    """What Gemini CLI still holds when a command ends, and where that starts."""
    start = text.boundary_after(max(text.size - 3 * _BUFFER - 8, 0))
    excess = sum(map(length, text.chunks(start))) - _BUFFER
    if excess <= 0:
        return 0, text.read()
    start, splits = offset_after(text, excess, start)
    kept = _HALF_A_PAIR + text.read(start + 4) if splits else text.read(start)
    return start, kept + _BUFFER_NOTICE


def _escaped(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the output with the wrapper's closing tag escaped, also across two chunks."""
    held = b""
    for chunk in chunks:
        data = (held + chunk).replace(_CLOSE, _ESCAPED)
        yield data[: -len(_CLOSE)]
        held = data[-len(_CLOSE) :]
    yield held


def _capped(whole: Output, parts: Sequence[Part], pointer: str) -> list[Part]:
    """The start of these parts, in whole graphemes, and a notice."""
    import regex

    notice = f"\n... [Tool output truncated to conserve memory{pointer}]".encode(errors="replace")
    most_bytes = CAP - len(notice)
    start = Shaped(whole, first_bytes(parts, most_bytes + 4)).data.decode(errors="ignore")
    sizes = accumulate((len(each.encode()) for each in regex.findall(r"\X", start)), initial=0)
    return [*first_bytes(parts, max(size for size in sizes if size <= most_bytes)), notice]


_MOST_LINES, _LONGEST_LINE, _MOST_MEGABYTES = 2000, 2000, 20
_CONTROL_CODES = bytes([*range(7), *range(15, 32)])
_NOTICE = (
    "\nIMPORTANT: The file content has been truncated.\n"
    "Status: Showing lines 1-{last} of {total} total lines.\n"
    "Action: To read more of the file, you can use the 'start_line' and 'end_line' parameters in a "
    "subsequent 'read_file' call. For example, to read the next section of the file, use "
    "start_line: {following}.\n\n--- FILE CONTENT (truncated) ---\n"
)


class ReadShaper(GeminiShaper):
    """Cuts a `read_file` call that has neither `start_line` nor `end_line`."""

    max_lines = _MOST_LINES
    safe_size = _LONGEST_LINE

    def shape(self, output: Output, *, save: bool = False) -> Shaped:
        if (megabytes := output.size / 1024**2) > _MOST_MEGABYTES:
            limit = f"File size exceeds the {_MOST_MEGABYTES}MB limit"
            refusal = f"{limit}: {output.path} ({megabytes:.2f}MB)"
        elif _is_binary(output.read(0, 515)):
            refusal = f"Cannot display content of binary file: {display_path(output.path)}"
        else:
            return super().shape(output, save=save)
        return Shaped(output, [refusal.encode(errors="replace")], "refused")

    def body(self, text: Output) -> Body:
        lines = list(islice(shown_lines(text, rb"\r?\n", _LONGEST_LINE), _MOST_LINES))
        rows = [line.text + (b"... [truncated]" if line.is_shortened else b"") for line in lines]
        last, total, notice = len(lines), text.newlines + 1, b""
        if last < total or any(line.is_shortened for line in lines):
            notice = _NOTICE.format(last=last, total=total, following=last + 1).encode()
        starts = list(accumulate((len(row) + 1 for row in rows[:-1]), initial=len(notice)))

        def origin(offset: int) -> int:
            index = max(bisect_right(starts, offset) - 1, 0)
            kept = lines[index].kept
            return min(kept.start + max(offset - starts[index], 0), kept.stop)

        shown = [line.kept for line in lines] if notice else None
        return Body([notice, b"\n".join(rows)], origin, shown)

    def caveats(self, output: Output) -> list[str]:
        return [
            "`read_file` ignores the threshold, and treats files with some extensions as binary"
        ]


def _is_binary(start: bytes) -> bool:
    """Whether the first 512 bytes look binary. A log with many colour codes does too."""
    if start.startswith(codecs.BOM_UTF8):
        return False
    sample = start[: Output(start).boundary_after(min(len(start), 512))]
    plain = sample.decode(errors="ignore").encode().translate(None, _CONTROL_CODES)
    return b"\0" in sample or 10 * (len(sample) - len(plain)) > min(len(sample), 512)
