"""What our hook does to one tool's output, under the settings' and the sub-agent's limits."""

from __future__ import annotations

from bisect import bisect_right
from pathlib import Path
from typing import TYPE_CHECKING

from budgetlint.core.hooks.events import byte_size
from budgetlint.core.hooks.focusing import cut_to_fit, focus_cutter
from budgetlint.core.output.options import OutputOptions
from budgetlint.core.output.output import Output
from budgetlint.core.output.shaping import Shaped, Shaper
from budgetlint.core.output.store import Store, StoreError
from budgetlint.runtimes.claude_code import native
from budgetlint.runtimes.claude_code.hook.limits import AgentLimits, failure_sizes
from budgetlint.runtimes.claude_code.hook.responses import ResponseText
from budgetlint.runtimes.claude_code.hook.truncation import Truncation
from budgetlint.runtimes.claude_code.tools import MCP, cap_field, counts_results, family_of, key_of

if TYPE_CHECKING:
    from budgetlint.core.hooks.events import Plan

_STRATEGY = "truncate"
_MOST_IN_PLACE_OF_PREVIEW = 1_800  # with a notice, still less than Claude Code's own preview
_LEAST_FOR_FOCUS = 512  # under a smaller cap, the notices would leave no room for text
_NOTICE_LINES = 5
_BARE_TEXT = ResponseText("", str)


class HookShaper(Shaper):
    """The hook's cut.

    It is made only where the model then gets less, and the whole can be saved.
    """

    def __init__(self, plan: Plan, store: Store) -> None:
        self.tool: str = plan["tool"]
        self.family = family_of(self.tool)
        self.entry = plan["entry"]
        self.agent = AgentLimits(*plan["agent"])
        self.native = native.NativeLimits(*plan["native"])
        self.inline_size = self.native.inline_size
        self.store = store
        self.cap: int = self.entry.get(cap_field(self.tool), 0)
        self.max_bytes, self.max_lines = plan["max_bytes"] or None, plan["max_lines"] or None
        self.focus = bool(self.entry.get("focus")) and not 0 < self.cap < _LEAST_FOR_FOCUS
        self.longest_whole_failure, self._failure_size = failure_sizes(plan)
        self._drops_end = counts_results(self.tool) or plan["is_end_refused"]
        self._keep_lines = OutputOptions(*plan["options"]).keep_lines

    def wanted_lines(self) -> tuple[int | None, int | None]:
        """The lines that the cutter should keep from the start and from the end."""
        head = self.agent.head_lines if self.entry.get("preserveStart", True) else 0
        return head, 0 if self._drops_end else self.agent.tail_lines

    def tightest_bytes(self, native_setting: str | None) -> tuple[str | None, int]:
        """The name and size of the lowest cap on bytes, Claude Code's own included."""
        if self.max_bytes is None or self.max_bytes > self.inline_size:
            return native_setting, self.inline_size
        if self.max_bytes == self.agent.max_output_bytes:
            return self.agent.name_of("max_output_bytes"), self.max_bytes
        return key_of(self.tool, "maxBytes"), self.max_bytes

    def tightest_lines(self) -> str | None:
        """The name of the setting behind `max_lines`."""
        if self.max_lines and self.max_lines == self.agent.max_output_lines:
            return self.agent.name_of("max_output_lines")
        return key_of(self.tool, "maxResults") if self.max_lines else None

    def shape(
        self, output: Output, *, save: bool = False, result: ResponseText = _BARE_TEXT
    ) -> Shaped:
        """`result` is what the tool's response says about the text, where there is a response."""
        is_over = self._is_over_cap(output, result)
        agent_caps = self._agent_caps_passed(output, result)
        exceeded = [key_of(self.tool, cap_field(self.tool))] if is_over else []
        exceeded += agent_caps
        unchanged = Shaped.unchanged(output, exceeded)
        # Only focus improves on what Claude Code shows of an output that it saves.
        is_worth_cutting = self.focus or not (result.saved_in or self.is_saved_first(output))
        if not (agent_caps or (is_over and is_worth_cutting)):
            return unchanged
        if result.saved_in:
            cut = self._within_caps(self._truncation(output, result, result.saved_in))
            return cut._replace(exceeded=exceeded, uri=None) if cut.changed else unchanged
        try:
            saved = self.store.put(self.tool, output, save=False)
            truncation = self._truncation(output, result, saved.location)
            shaped = self._truncated(truncation) if is_over else unchanged
            is_redone = shaped.changed and (self.focus or self._keeps_chosen_lines)
            if is_redone or self._agent_caps_passed(shaped, result):
                shaped = self._within_caps(truncation)
            if not shaped.changed:
                return unchanged
            if save:
                self.store.put(self.tool, output)
        except StoreError as error:
            return unchanged._replace(failure=f"the full output cannot be saved: {error}")
        return shaped._replace(exceeded=exceeded, uri=saved.uri)

    def shape_failure(self, output: Output, *, save: bool = False) -> Shaped:
        """What the trap makes of a failing command. It keeps the end, whatever the settings say."""
        unchanged = Shaped.unchanged(output)
        lines = self.max_lines and max(self.max_lines - 1, 1)  # the exit code takes one
        if output.size <= self.longest_whole_failure and not (lines and output.lines > lines):
            return unchanged
        try:
            saved = self.store.put(self.tool, output, save=save)
        except StoreError as error:
            return unchanged._replace(failure=f"the full output cannot be saved: {error}")
        cutter = focus_cutter(self._failure_size, lines, Path(saved.location), self._keep_lines)
        cutter.focus = self.entry.get("focus", True)
        shaped = cut_to_fit(cutter, output)
        return shaped._replace(uri=saved.uri) if shaped else unchanged

    def caveats(self, output: Output, result: ResponseText = _BARE_TEXT) -> list[str]:
        shaped = self.shape(output, result=result)
        if not self._is_saved_natively(output):
            if shaped.exceeded and not shaped.changed and not shaped.failure:
                return ["the output is not cut, because with the notice it would not be smaller"]
            return []
        fact = (
            f"Claude Code saves a result of over {self.inline_size:,} characters to a file, and "
            "gives the model a 2 KB preview"
        )
        if shaped.changed:
            return [f"{fact}, so the hook keeps no more than that"]
        return [f"{fact}; the hook leaves that alone" if shaped.exceeded else fact]

    @property
    def _keeps_chosen_lines(self) -> bool:
        return bool(self._keep_lines) and self.family in ("bash", MCP)

    def _truncation(self, output: Output, result: ResponseText, path: str) -> Truncation:
        entry = self.entry
        if self._is_first_page(result):
            entry = entry | {"preserveStart": True, "preserveEnd": False}
        return Truncation(self.tool, entry, output, result, path)

    def _is_first_page(self, result: ResponseText) -> bool:
        """Its end is not the file's, so only its start is kept, and reading goes on from there."""
        return self.family == "read" and bool(result.total)

    def is_saved_first(self, output: Output) -> bool:
        """Whether Claude Code saves the output before the hook runs."""
        return self.native.is_saved_before_hook(output) and self._is_saved_natively(output)

    def _is_saved_natively(self, output: Output) -> bool:
        # Read pages by itself. A server may raise its tool's threshold, as a cap above it implies.
        is_raised = self.family == MCP and (self.max_bytes or 0) >= native.SAVED_ABOVE_CHARS
        return not is_raised and self.native.is_saved(output)

    def _is_over_cap(self, output: Output, result: ResponseText) -> bool:
        if counts_results(self.tool):
            return 0 < self.cap < output.size and output.lines > self.cap
        return 0 < self.cap < output.size + byte_size(result.stderr)

    def _agent_caps_passed(self, text: Output | Shaped, result: ResponseText) -> list[str]:
        lines = text.lines if self.agent.max_output_lines or result.file_lines else 0
        size = text.size + byte_size(result.stderr) + result.numbering(lines)
        return self.agent.exceeded_limits(size, lines)

    def _bytes_left(self, cap: int | None, truncation: Truncation) -> int:
        """The bytes that a cap leaves, beside stderr or in place of Claude Code's preview."""
        output, result = truncation.output, truncation.result
        max_bytes = cap - byte_size(result.stderr) if cap else 2 * output.size + 4096
        if result.saved_in or self._is_saved_natively(output):
            return min(max_bytes, _MOST_IN_PLACE_OF_PREVIEW, self.inline_size)
        return max_bytes

    def _truncated(self, truncation: Truncation) -> Shaped:
        """The settings' cut with its notice on top, unless that gives the model no less."""
        output = truncation.output
        if counts_results(self.tool):
            parts = truncation.first_results(self._bytes_left(None, truncation), self.cap)
        else:
            parts = truncation.ends(self._bytes_left(self.cap, truncation))
        shaped = Shaped(output, parts, _STRATEGY)
        uncut = native.PREVIEW_SIZE if self._is_saved_natively(output) else self._cost(output)
        return shaped if self._cost(shaped) < uncut else Shaped.unchanged(output)

    def _cost(self, text: Output | Shaped) -> int:
        return text.size + (text.lines * native.LINE_NUMBER_SIZE if self.family == "read" else 0)

    def _within_caps(self, truncation: Truncation) -> Shaped:
        """A cut that is within every cap, its notices included."""
        max_bytes = self._bytes_left(self.max_bytes, truncation)
        most, result = self.agent.max_output_bytes, truncation.result

        def numbered_size(max_bytes: int) -> int:
            shaped = self._within(max_bytes, truncation)
            return shaped.size + result.numbering(shaped.lines)

        # Claude Code numbers the lines of a Read after the hook, and that counts too.
        if most and result.file_lines:
            max_bytes = max(bisect_right(range(1, max_bytes + 1), most, key=numbered_size), 1)
        return self._within(max_bytes, truncation)

    def _within(self, max_bytes: int, truncation: Truncation) -> Shaped:
        agent, is_log = self.agent, self.family in ("bash", MCP)
        if not is_log:
            lines = agent.max_output_lines and agent.max_output_lines - _NOTICE_LINES
            parts = truncation.fitted(max_bytes, lines, agent)
            shaped = Shaped(truncation.output, parts or (), _STRATEGY)
            if parts and shaped.lines <= (agent.max_output_lines or shaped.lines):
                return shaped
        head, tail = (None, 0) if self._is_first_page(truncation.result) else self.wanted_lines()
        lines, path = agent.max_output_lines or None, Path(truncation.path)
        cutter = focus_cutter(max_bytes, lines, path, self._keep_lines)
        cutter.focus, cutter.head_lines, cutter.tail_lines = self.focus, head, tail
        cutter.message = truncation.totals_message() if is_log else ""
        return cutter.shape(truncation.output)


class FailureShaper(Shaper):
    """What the model gets of a failing command through the trap."""

    shapes_failures = True

    def __init__(self, hook: HookShaper) -> None:
        self._hook, self.max_bytes = hook, hook.longest_whole_failure

    def shape(self, output: Output, *, save: bool = False) -> Shaped:
        return self._hook.shape_failure(output, save=save)
