"""What the model gets of a tool's output: Claude Code's limits and the hook, in their order.

Read, Grep and Glob stop early, then the hook runs, and a result that is still too long is saved to
a file. Bash saves before the hook, which may then replace the preview.
"""

from dataclasses import replace

from budgetlint.core.cutter.cutter import Cut
from budgetlint.core.output.output import Output
from budgetlint.core.output.shaping import Shaped, Shaper
from budgetlint.core.output.tokens import BYTES_PER_TOKEN
from budgetlint.runtimes.claude_code import native
from budgetlint.runtimes.claude_code.hook import cuts
from budgetlint.runtimes.claude_code.hook.limits import tighter
from budgetlint.runtimes.claude_code.hook.responses import ResponseText
from budgetlint.runtimes.claude_code.hook.shaper import HookShaper
from budgetlint.runtimes.claude_code.tools import MCP

_RESULTS: dict[str | None, int] = {"grep": native.GREP_RESULTS, "glob": native.GLOB_RESULTS}
_FOOTERS = {
    "grep": "\n[Showing results with pagination = limit: {shown}]",
    "glob": "(Results are truncated. Consider using a more specific path or pattern.)",
    "read": "[PARTIAL view: the first {shown} of {total} lines]",
}
_PREVIEW_CHARS = 2_000
_STAND_IN_PATH = (
    "/home/user/.claude/projects/-home-user-project/00000000-0000-0000-0000-000000000000"
    "/tool-results/000000000.txt"
)


class ClaudeCodeShaper(Shaper):
    def __init__(self, hook: HookShaper) -> None:
        self.hook = hook
        self.max_bytes = tighter(hook.max_bytes, hook.inline_size if hook.family else None)
        self.max_lines = tighter(hook.max_lines, _RESULTS.get(hook.family))

    def shape(self, output: Output, *, save: bool = False) -> Shaped:
        page = self._first_page(output)
        result = self._result(output, page)
        shaped = self.hook.shape(page, save=save, result=result)
        if shaped.failure:
            return replace(Shaped.unchanged(output, shaped.exceeded), failure=shaped.failure)
        own = native.limiting_setting(self.hook.tool, self.hook.inline_size)
        exceeded = [*filter(None, [own]), *shaped.exceeded]
        if self._is_saved(shaped):
            return _saved_preview(output, page, exceeded)
        if page is output:
            return replace(shaped, exceeded=exceeded) if result.saved_in else shaped
        footer = _FOOTERS[self.hook.family or ""].format(shown=page.lines, total=output.lines)
        parts = [*shaped.parts, b"\n" * (not shaped.data.endswith(b"\n")), footer.encode()]
        hidden = [*shaped.lost, range(page.size, output.size)]
        return Cut(output, parts, shaped.strategy or "page", exceeded, shaped.uri, hidden=hidden)

    def caveats(self, output: Output) -> list[str]:
        page, hook = self._first_page(output), self.hook
        notes = hook.caveats(page, self._result(output, page))
        if page is not output and hook.family == "read":
            notes.insert(0, "Read returns a first page; its size and its last line are estimates")
        elif page is not output:
            lifted = ", unless the model asks for more" * (hook.family == "grep")
            notes.insert(0, f"{hook.tool} itself stops at {page.lines} results{lifted}")
        if hook.family == MCP and native.longer_than(output, hook.inline_size):
            notes.append(
                f"tokens are estimated at {BYTES_PER_TOKEN} characters each, and the "
                "server is taken not to raise its tool's limit"
            )
        return notes

    def _result(self, output: Output, page: Output) -> ResponseText:
        """What Claude Code would tell the hook about the page."""
        saved_in = _STAND_IN_PATH if self.hook.is_saved_first(page) else ""
        return ResponseText("", str, total=0 if page is output else output.lines, saved_in=saved_in)

    def _first_page(self, output: Output) -> Output:
        """What the tool itself returns of the output."""
        stop = output.size
        if count := _RESULTS.get(self.hook.family):
            stop = output.after_newlines(count)
        elif self.hook.family == "read" and output.size > self.hook.inline_size:
            stop = cuts.start_within(output, self.hook.inline_size)
        return output if stop == output.size else Output(output.read(0, stop))

    def _is_saved(self, shaped: Shaped) -> bool:
        if self.hook.family in ("read", None):
            return False
        text = Output(shaped.data) if shaped.changed else shaped.original
        return native.longer_than(text, self.hook.inline_size)


def _saved_preview(output: Output, page: Output, exceeded: list[str]) -> Shaped:
    start = page.read(0, 4 * _PREVIEW_CHARS).decode(errors="surrogateescape")[:_PREVIEW_CHARS]
    if (line_end := start.rfind("\n")) > _PREVIEW_CHARS // 2:
        start = start[:line_end]
    kilobytes = page.size / 1024
    number, unit = (kilobytes, "KB") if kilobytes < 1024 else (kilobytes / 1024, "MB")
    opening = (
        f"<persisted-output>\nOutput too large ({f'{number:.1f}'.removesuffix('.0')}{unit}). "
        f"Full output saved to: {_STAND_IN_PATH}\n\nPreview (first 2KB):\n"
    )
    kept = range(len(start.encode(errors="surrogateescape")))
    return Shaped(
        output, [opening.encode(), kept, b"\n...\n</persisted-output>"], "persist", exceeded
    )
