"""What Codex sends the model of a command's output, an MCP result, or a script that prints one.

Ids and times differ from run to run, so they are zeros here. A result of several text parts is
given as one text, with nothing between them.
"""

from abc import abstractmethod
from collections.abc import Sequence

from budgetlint.core.budget import OutputLimits
from budgetlint.core.output.output import Output
from budgetlint.core.output.shaping import Part, Shaped, Shaper
from budgetlint.core.output.tokens import estimate_tokens
from budgetlint.core.wording import count
from budgetlint.runtimes.codex.cuts import Limit, Repaired, Text, cut, cut_ends, cut_parts

CALL_LIMIT = Limit(10_000)
"""What a command or a script returns, unless the model asks for more in its call."""
SCRIPT_HEADER = "Script completed\nWall time 0.0 seconds\nOutput:\n"
_BUFFER = 1024**2
"""Codex holds no more than this of a command's or a script's output: half from each end."""
_HEADER_SLACK = 16
"""Bytes for a longer time or exit code than the zeros here, and for a part's rounding."""


class CodexShaper(Shaper):
    max_bytes: int
    shapes_failures = True

    def __init__(self, limit: Limit, field: str) -> None:
        self.limit = limit
        self.field = field
        self.history_limit = limit.with_allowance().in_tokens()
        """The last cut, made as a result enters the history."""

    @abstractmethod
    def parts(self, output: Output) -> list[Text]:
        """The text parts that reach the model."""

    def output_limits(self) -> OutputLimits:
        return OutputLimits(max(self.max_bytes - _HEADER_SLACK, 1), bytes_setting=self.field)

    def shape(self, output: Output, *, save: bool = False) -> Shaped:
        parts: list[Part] = []
        kept = []  # includes the bytes that became U+FFFD, which are in no span of `parts`
        for source, start, stop in (piece for text in self.parts(output) for piece in text.pieces):
            parts.append(range(start, stop) if source is output else source.read(start, stop))
            if source is output:
                kept.append(range(start, stop))
            elif isinstance(source, Repaired):
                kept.append(range(source.original_offset(start), source.original_offset(stop)))
        lost = output.size - sum(map(len, kept))
        if not lost:
            return Shaped(output, parts, kept=kept)
        warnings = self.warnings(parts, lost)
        return Shaped(output, parts, "truncate", [self.field], warnings=warnings, kept=kept)

    def warnings(self, parts: Sequence[Part], lost: int) -> list[str]:
        """Warn if Codex cuts twice, because its marker counts only the second cut."""
        markers = (part.decode(errors="replace") for part in parts if isinstance(part, bytes))
        stated = [text[1:].split()[0] for text in markers if text.endswith(" tokens truncated…")]
        told, gone = sum(int(word) for word in stated if word.isdigit()), estimate_tokens(lost)
        if not stated or 2 * told > gone:
            return []
        return [f"the marker tells the model of {count(told, 'token')}, but {gone:,} are gone"]


class ShellShaper(CodexShaper):
    """`exec_command`, called directly."""

    exit_code = 0

    def __init__(self, limit: Limit, field: str) -> None:
        super().__init__(limit, field)
        self._first_limit = CALL_LIMIT if CALL_LIMIT.size < limit.size else limit
        self._allowed = limit.with_allowance().size
        longest_header = self._header(self._first_limit.size).size
        self.max_bytes = max(min(self._first_limit.size, self._allowed - longest_header), 1)

    def parts(self, output: Output) -> list[Text]:
        header, text, limit = self._header(output.size), _captured(output), self._first_limit
        if omitted := max(output.size - _BUFFER, 0):
            warning = _warning(output.size, _omission(omitted))
        else:
            warning = _warning(text.size, f"Total output lines: {text.count_lines()}")
        while True:
            result = header + (text if text.size <= limit.size else warning + cut(text, limit))
            if result.size <= self._allowed or not limit.amount:
                return [cut(result, self.history_limit)]
            limit = limit.less(result.size - self._allowed)

    def _header(self, size: int) -> Text:
        return Text.of(
            "Chunk ID: 000000\nWall time: 0.0000 seconds\n"
            f"Process exited with code {self.exit_code}\n"
            f"Original token count: {estimate_tokens(size)}\nOutput:\n"
        )


class McpShaper(CodexShaper):
    """An MCP tool, called directly, whose result is one text."""

    _HEADER = Text.of("Wall time: 0.0000 seconds\nOutput:")

    def __init__(self, limit: Limit, field: str) -> None:
        super().__init__(limit, field)
        limits = (limit.with_allowance(), self.history_limit)
        self.max_bytes = max(min(each.less(self._HEADER.size).size for each in limits), 1)

    def parts(self, output: Output) -> list[Text]:
        first = cut_parts([self._HEADER, Text.of(output)], self.limit.with_allowance())
        return cut_parts(first, self.history_limit)

    def caveats(self, output: Output) -> list[str]:
        return ["if a result has `structuredContent`, Codex sends that in place of the text"]


class ScriptShaper(CodexShaper):
    """Code mode: a script that calls the tool and prints its output."""

    _HEADER = Text.of(SCRIPT_HEADER)

    def __init__(self, limit: Limit, field: str, *, of_shell: bool) -> None:
        super().__init__(limit, field)
        self._of_shell = of_shell
        left = self.history_limit.less(self._HEADER.size)
        self.max_bytes = max(min(CALL_LIMIT.size, left.size), 1)

    def parts(self, output: Output) -> list[Text]:
        printed = _captured(output) if self._of_shell else Text.of(output)
        return cut_parts([self._HEADER, *_script_output(printed)], self.history_limit)

    def caveats(self, output: Output) -> list[str]:
        return [
            "this model calls tools from a script (code mode). This is what it gets from a script "
            "that prints the whole output; a script may print less"
        ]


def _captured(output: Output) -> Text:
    """A command's output as Codex holds it."""
    size = output.size
    if size <= _BUFFER:
        return Text.decoded(output, 0, size)
    head = Text.decoded(output, 0, _BUFFER // 2)
    tail = Text.decoded(output, size - _BUFFER // 2, size)
    return head + Text.of(f"\n{_omission(size - _BUFFER)}\n") + tail


def _script_output(printed: Text) -> list[Text]:
    if printed.size <= CALL_LIMIT.size:
        return [printed]
    held = printed
    if printed.size > _BUFFER:
        head = printed.head(_BUFFER // 2)
        held = head + printed.tail(_BUFFER - head.size)
    head, tail = cut_ends(held, CALL_LIMIT)
    head = _warning(held.size, f"Total output lines: {held.count_lines()}") + head
    if held is printed:
        return [head + tail]
    notice = (
        f"[Code Mode session output limit reached: omitted {printed.size - held.size} text bytes; "
        "discarded 0 text segments, 0 images, 0 audio items]"
    )
    return [head, Text.of(notice), tail]


def _warning(size: int, detail: str) -> Text:
    tokens = estimate_tokens(size)
    return Text.of(f"Warning: truncated output (original token count: {tokens})\n{detail}\n\n")


def _omission(size: int) -> str:
    return f"... {size} bytes omitted ..."
