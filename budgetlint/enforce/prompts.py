"""Shows the question of a command that waits for an answer, though its output is held back.

No portable call tells whether a process waits for input. So the last lines are shown whenever the
command falls silent: at once if they look like a question, and otherwise after a few seconds.
"""

from collections.abc import Callable

from budgetlint.core.output.output import Output
from budgetlint.core.output.plain_text import plain_text

_LONG_SILENCE_SECONDS = 3
_MOST_LINES, _MOST_BYTES = 20, 1000
_SPARING_FROM = 2000  # bytes shown. An agent may be the one at the terminal, and pays for them.
_LAST_LINE_BYTES = 200


class PromptWatcher:
    def __init__(self, output: Output, show: Callable[[bytes], None] | None) -> None:
        """`output` grows while the command runs. `show` is None where nobody could answer."""
        self.shown = b""
        self._output, self._show = output, show
        self._reached = 0

    def on_silence(self, seconds: float) -> None:
        if self._show is None:
            return
        output, is_sparing = self._output, len(self.shown) >= _SPARING_FROM
        lines, size = (1, _LAST_LINE_BYTES) if is_sparing else (_MOST_LINES, _MOST_BYTES)
        earliest = output.boundary_after(max(self._reached, output.size - size))
        start = output.before_newlines(lines, earliest, output.before_trailing(b"\r\n", earliest))
        text = plain_text(output.read(start))
        if not text.strip():
            return
        is_question = not text.endswith(b"\n") or b"?" in text.rstrip().rpartition(b"\n")[2]
        if seconds >= _LONG_SILENCE_SECONDS or (is_question and not is_sparing):
            self._show(text)
            self.shown += text
            self._reached = output.size
