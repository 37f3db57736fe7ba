"""Tool output offloading: the decision, the preview, and the observation that the model gets."""

import itertools
import json
import math
from collections.abc import Mapping
from typing import Any

from budgetlint.core.budget import Budget, OutputLimits
from budgetlint.core.output.decoding import is_utf8
from budgetlint.core.output.output import Output
from budgetlint.core.output.shaping import Part, Shaped, Shaper
from budgetlint.core.output.store import Store, StoreError
from budgetlint.core.output.tokens import estimate_tokens
from budgetlint.core.savings import Cap, Suggestion
from budgetlint.core.wording import quote
from budgetlint.runtimes.omnicore.output.artifacts import offset_after, pieces
from budgetlint.runtimes.omnicore.settings import is_built_in, values_of
from budgetlint.runtimes.omnicore.tokens import TokenCounter

_BYTES, _TOKENS = "tool_offload.threshold_bytes", "tool_offload.threshold_tokens"


def inline_limits(settings: Mapping[str, Any], counter: TokenCounter) -> OutputLimits:
    """Return the limits under which nothing is offloaded. They are the same for every tool."""
    if not settings["tool_offload.enabled"]:
        return OutputLimits(None)
    return OutputLimits(
        int(settings[_BYTES]),
        bytes_setting=_BYTES,
        tokens_setting=_TOKENS,
        token_share=lambda text: counter.count_pieces(pieces(text)) / max(settings[_TOKENS], 1),
    )


class Offloader(Shaper):
    def __init__(
        self, tool: str, settings: Mapping[str, Any], counter: TokenCounter, store: Store
    ) -> None:
        self._tool, self._settings, self._counter, self._store = tool, settings, counter, store
        self._exemption = _exemption(tool, settings)
        self.max_bytes = None if self._exemption else int(settings[_BYTES])
        within_both = min(settings[_BYTES], counter.size_within(settings[_TOKENS]))
        self.safe_size = math.inf if self._exemption else within_both

    def shape(self, output: Output, *, save: bool = False) -> Shaped:
        if output.size <= self.safe_size:
            return Shaped.unchanged(output)
        tokens = self._counter.count_pieces(pieces(output))
        measures = {_BYTES: output.size, _TOKENS: tokens}
        exceeded = [key for key, measure in measures.items() if measure > self._settings[key]]
        if not exceeded:
            return Shaped.unchanged(output)
        stop, notice = self._preview(output)
        try:
            entry = self._store.put(self._tool, output, save=save)
        except StoreError as error:
            failure = f"{error}. Nothing was offloaded, so the output is given whole"
            return Shaped(output, [range(output.size)], exceeded=exceeded, failure=failure)

        shown = self._counter.count_pieces(itertools.chain(pieces(output, stop), [notice]))
        opening = (
            f"[TOOL RESPONSE OFFLOADED]\nTool: {self._tool}\nArtifact ID: {entry.id}\n"
            f"Original size: {tokens} tokens → Preview: {shown} tokens "
            f"(saved {tokens - shown} tokens)\n\n--- PREVIEW ---\n"
        )
        closing = (
            f"{notice}\n--- END PREVIEW ---\n\n📁 Full response saved to: {entry.location}\n"
            f"💡 Use read_artifact('{entry.id}') to load full content when needed."
        )
        parts: list[Part] = [
            opening.encode(errors="replace"),
            range(stop),
            closing.encode(errors="replace"),
        ]
        return Shaped(output, parts, "offload", exceeded, entry.uri)

    def caveats(self, output: Output) -> list[str]:
        caveats = [f"thresholds count tokens by {self._counter.description}"]
        if self._exemption:
            caveats.append(self._exemption)
        elif not is_utf8(output):
            caveats.append("the output is not UTF-8, so `read_artifact` would fail on its artifact")
        return caveats

    def _preview(self, output: Output) -> tuple[int, str]:
        """Where the preview ends, and the notice that follows it."""
        max_lines = self._settings["tool_offload.max_preview_lines"]
        max_tokens = self._settings["tool_offload.max_preview_tokens"]
        lines = output.newlines + 1
        stop = output.after_newlines(max_lines) - 1 if lines > max_lines else output.size
        tokens = self._counter.count_pieces(pieces(output, stop))
        if tokens <= max_tokens:
            return stop, f"\n... [{lines - max_lines} more lines]" if lines > max_lines else ""
        # The package cuts once, in proportion, so the result may still pass max_tokens.
        characters = sum(map(len, pieces(output, stop)))
        stop = offset_after(output, int(characters * (max_tokens / tokens)))
        return stop, f"\n... [truncated, {lines - output.count_newlines(0, stop)} more lines]"


def _exemption(tool: str, settings: Mapping[str, Any]) -> str | None:
    if not settings["tool_offload.enabled"]:
        return "`tool_offload.enabled` is false, so every output stays inline"
    if is_built_in(tool, settings):
        return f"{quote(tool)} is a built-in tool, whose output stays inline at any size"
    return None


def suggest(budget: Budget, tools: Mapping[str, Cap], overall: Cap) -> Suggestion | None:
    """Suggest thresholds from the measured caps. They hold for every tool."""
    settings = values_of(budget.settings())
    caps = (cap.max_bytes or 0 for tool, cap in tools.items() if not is_built_in(tool, settings))
    max_bytes = max(caps, default=0)
    if not max_bytes:
        return None
    values = {"threshold_bytes": max_bytes, "threshold_tokens": estimate_tokens(max_bytes)}
    assignments = [f"tool_offload.{field}={value}" for field, value in values.items()]
    # With no boolean in it, the same text is Python, JSON and YAML.
    advice = "Merge this into `agent_config`"
    if not settings["tool_offload.enabled"]:
        advice += ", and turn `tool_offload.enabled` on"
        assignments.append("tool_offload.enabled=true")
    text = json.dumps({"tool_offload": values}, indent=2)
    return Suggestion(f"{text}\n", f"{advice}.", assignments)
