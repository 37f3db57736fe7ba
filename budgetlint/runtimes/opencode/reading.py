"""What OpenCode's `read` makes of a file. No setting changes it, and nothing is saved."""

import codecs
from itertools import islice

from budgetlint.core.output.decoding import as_utf8
from budgetlint.core.output.file_lines import shown_lines
from budgetlint.core.output.output import CHUNK, Output
from budgetlint.core.output.shaping import Shaped, Shaper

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
            row = line.text + _SHORTENED * line.is_shortened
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
