"""What Gemini CLI's `read_file` makes of a file, before the cap on every result."""

import codecs
from bisect import bisect_right
from itertools import accumulate, islice

from budgetlint.core.output.file_lines import shown_lines
from budgetlint.core.output.output import Output
from budgetlint.core.output.shaping import Shaped
from budgetlint.core.syntax.source import display_path
from budgetlint.runtimes.gemini.shaper import Body, GeminiShaper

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
