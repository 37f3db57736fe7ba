"""What our hook does to one tool's output, under the settings' and the sub-agent's limits."""

from dataclasses import replace
from functools import partial

from budgetlint.core.budget import Budget
from budgetlint.core.config.layers import Layer
from budgetlint.core.cutter.cutter import Cutter
from budgetlint.core.cutter.notices import Fetch, spill_command
from budgetlint.core.findings import Finding
from budgetlint.core.output.cache_store import CacheStore
from budgetlint.core.output.output import Output
from budgetlint.core.output.plain_text import plain_text
from budgetlint.core.output.shaping import Shaped, Shaper
from budgetlint.core.output.store import SavedOutput, Store, StoreError
from budgetlint.runtimes.claude_code import native
from budgetlint.runtimes.claude_code.hook import notices
from budgetlint.runtimes.claude_code.hook.limits import AgentLimits, by_field, tighter
from budgetlint.runtimes.claude_code.hook.responses import ResponseText, byte_size
from budgetlint.runtimes.claude_code.hook.truncation import Truncation
from budgetlint.runtimes.claude_code.tools import (
    MCP,
    SETTING,
    cap_field,
    counts_results,
    family_of,
    key_of,
)

_STRATEGY = "truncate"
_ROOM_IN_PREVIEW = 1_800  # with a notice, still less than Claude Code's own preview
_LEAST_FOR_FOCUS = 512  # under a smaller cap, the notices would leave no room for text
_NOTICE_LINES = 5
_BARE_TEXT = ResponseText("", str)


class HookShaper(Shaper):
    """The hook's cut.

    It is made only where the model then gets less, and the whole can be saved.
    """

    def __init__(
        self, tool: str, limits: Layer, agent: AgentLimits, own: native.NativeLimits, store: Store
    ) -> None:
        """`limits` is the tool's whole entry of `toolOutputLimits`, or empty for no limit."""
        self.tool = tool
        self.family = family_of(tool)
        self.entry = by_field(limits)
        self.agent = agent if limits else AgentLimits()
        self.native = own
        self.inline_size = own.inline_size
        self.store = store
        self.cap: int = self.entry.get(cap_field(tool), 0)
        own_bytes, own_lines = (0, self.cap) if counts_results(tool) else (self.cap, 0)
        self.max_bytes = tighter(own_bytes, self.agent.max_output_bytes)
        self.max_lines = tighter(own_lines, self.agent.max_output_lines)
        self.focus = bool(self.entry.get("focus")) and not 0 < self.cap < _LEAST_FOR_FOCUS
        end = limits.get(key_of(tool, "preserveEnd"))
        is_end_refused = end is not None and end.origin != "default" and not end.value
        self._drops_end = counts_results(tool) or is_end_refused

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
        exceeded = [key_of(self.tool, cap_field(self.tool))] * is_over + agent_caps
        unchanged = Shaped.unchanged(output, exceeded)
        # Only focus improves on the preview of a Bash output that Claude Code has saved.
        is_worth_cutting = self.focus if result.saved_in else not self.is_saved_first(output)
        if not (agent_caps or (is_over and is_worth_cutting)):
            return unchanged
        if result.saved_in:
            truncation = Truncation(self.tool, self.entry, output, result, result.saved_in)
            cut = self._within_caps(truncation)
            return replace(cut, exceeded=exceeded, uri=None) if cut.changed else unchanged
        try:
            saved = self.store.put(self.tool, output, save=False)
            truncation = Truncation(self.tool, self.entry, output, result, saved.location)
            shaped = self._truncated(truncation) if is_over else unchanged
            if (shaped.changed and self.focus) or self._agent_caps_passed(shaped, result):
                shaped = self._within_caps(truncation)
            if not shaped.changed:
                return unchanged
            if save:
                self.store.put(self.tool, output)
        except StoreError as error:
            return replace(unchanged, failure=f"the full output cannot be saved: {error}")
        return replace(shaped, exceeded=exceeded, uri=saved.uri)

    def caveats(self, output: Output, result: ResponseText = _BARE_TEXT) -> list[str]:
        shaped = self.shape(output, result=result)
        if not self._is_saved_natively(output):
            was_not_worth_it = shaped.exceeded and not shaped.changed and not shaped.failure
            notes = ["a cut with its notice would be no smaller, so none is made"] * bool(
                was_not_worth_it
            )
            return notes + [native.CUT_READ_RISK] * (shaped.changed and self.family == "read")
        fact = (
            f"Claude Code saves a result of over {self.inline_size:,} characters to a file, and "
            "gives the model a 2 KB preview"
        )
        if shaped.changed:
            return [f"{fact}, so the hook keeps no more than that"]
        return [fact + "; the hook leaves that alone" * bool(shaped.exceeded)]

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
        lines = text.lines if self.agent.max_output_lines else 0
        return self.agent.exceeded_limits(text.size + byte_size(result.stderr), lines)

    def _room(self, cap: int | None, truncation: Truncation) -> int:
        """The bytes that a cap leaves, beside stderr or in place of Claude Code's preview."""
        output, result = truncation.output, truncation.result
        room = cap - byte_size(result.stderr) if cap else 2 * output.size + 4096
        if result.saved_in or self._is_saved_natively(output):
            return min(room, _ROOM_IN_PREVIEW, self.inline_size)
        return room

    def _truncated(self, truncation: Truncation) -> Shaped:
        """The settings' cut with its notice on top, unless that gives the model no less."""
        output = truncation.output
        if counts_results(self.tool):
            parts = truncation.first_results(self._room(None, truncation), self.cap)
        else:
            parts = truncation.ends(self._room(self.cap, truncation))
        shaped = Shaped(output, parts, _STRATEGY)
        uncut = native.PREVIEW_SIZE if self._is_saved_natively(output) else self._cost(output)
        return shaped if self._cost(shaped) < uncut else Shaped.unchanged(output)

    def _cost(self, text: Output | Shaped) -> int:
        return text.size + (text.lines * native.LINE_NUMBER_SIZE if self.family == "read" else 0)

    def _within_caps(self, truncation: Truncation) -> Shaped:
        """A cut that is within every cap, its notices included."""
        room, agent = self._room(self.max_bytes, truncation), self.agent
        if self.family not in ("bash", MCP):
            lines = agent.max_output_lines and agent.max_output_lines - _NOTICE_LINES
            parts = truncation.fitted(room, lines, agent)
            shaped = Shaped(truncation.output, parts or (), _STRATEGY)
            if parts and not self._agent_caps_passed(shaped, truncation.result):
                return shaped
        head, tail = self.wanted_lines()
        cutter = Cutter(
            room,
            agent.max_output_lines or None,
            focus=self.focus,
            head_lines=head,
            tail_lines=tail,
            store=self.store,
            tool=self.tool,
            pointer=partial(_pointer, truncation.result.saved_in),
            clean=plain_text,
            message=truncation.totals_message() if self.family in ("bash", MCP) else "",
        )
        return cutter.shape(truncation.output)


def _pointer(native_file: str, saved: SavedOutput, fetch: Fetch) -> str:
    """The notice of how to fetch more. It has the path too, since `budget` may not be on PATH."""
    if native_file:  # there is no copy of ours
        return notices.saved_to(native_file)
    return f"{notices.saved_to(saved.location)}\n{spill_command(saved, fetch)}"


def fault_for(session: Budget, tool: str) -> Finding | None:
    """Return the fault in the settings for which the hook leaves this tool's output alone."""
    return next(filter(None, (file.fault_for(tool) for file in session.files)), None)


def hook_shaper(session: Budget, tool: str | None, agent_limits: Layer | None = None) -> HookShaper:
    """Return what the hook alone does. `agent_limits` are those of the sub-agent that calls."""
    tool = tool or "Bash"
    settings = {} if fault_for(session, tool) else session.settings(tool)
    limits = {name: each for name, each in settings.items() if name.startswith(SETTING)}
    own = native.NativeLimits.of(tool, session.resolved)
    return HookShaper(tool, limits, AgentLimits.of(agent_limits or {}), own, CacheStore())
