"""The two cuts: what session memory loads, and what context management then keeps."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from budgetlint.runtimes.omnicore.history.messages import (
    Message,
    call_ids,
    render,
    result_ids,
)
from budgetlint.runtimes.omnicore.tokens import TokenCounter

Summarizer = Callable[[list[Message]], str]
Fate = Literal["kept", "dropped", "summarized"]

MEMORY, CONTEXT = "memory_config", "context_management"

_MEMORY_HEADER = "[CONVERSATION SUMMARY]\n"
_CONTEXT_HEADER = "[CONTEXT SUMMARY]\n"
_SUMMARY_SHARE = 0.2


@dataclass(slots=True, eq=False)
class CountedMessage:
    """One message and what became of it."""

    message: Message
    number: int | None  # in the input, from 1; a summary has none
    counter: TokenCounter
    fate: Fate = "kept"
    removed_by: str | None = None
    _tokens: int | None = None

    @property
    def tokens(self) -> int:
        # Counting is the slow part, and a window of messages can do without it.
        if self._tokens is None:
            self._tokens = self.counter.count(render(self.message))
        return self._tokens

    @property
    def is_unwritten(self) -> bool:
        """Whether this is a placeholder for a summary, because no summarizer was given."""
        return self.number is None and self.message["content"] is None


@dataclass
class HistoryLayer:
    """One layer's limit, with the messages that it was given and those that it passed on."""

    name: str
    mode: str
    limit: float | None  # None where the layer is off
    before: list[CountedMessage]
    after: list[CountedMessage]
    summary: CountedMessage | None = None
    summary_fault: str | None = None  # why it truncated where it was set to summarize

    @property
    def unit(self) -> str:
        return "token" if self.mode == "token_budget" else "message"

    @cached_property
    def turns(self) -> list[CountedMessage]:
        """The messages that may be cut: all but the system messages."""
        return [entry for entry in self.before if entry.message["role"] != "system"]

    def size(self, entry: CountedMessage) -> int:
        """A message's size in the limit's unit.

        A system prompt is no part of a window or a session.
        """
        if entry.message["role"] == "system":
            return entry.tokens if (self.name, self.mode) == (CONTEXT, "token_budget") else 0
        return entry.tokens if self.mode == "token_budget" else 1

    def passes_limit_at(self, entries: list[CountedMessage]) -> CountedMessage | None:
        total = 0
        if self.limit is not None:
            for entry in entries:
                total += self.size(entry)
                if total > self.limit:
                    return entry
        return None

    def keep(self, recent: int, summary: CountedMessage | None = None) -> None:
        """Pass on the system messages, then any summary, then the last `recent` of the rest."""
        if cut := len(self.turns) - recent:
            fate: Fate = "summarized" if summary else "dropped"
            for entry in self.turns[:cut]:
                entry.fate, entry.removed_by = fate, self.name
            system = [entry for entry in self.before if entry.message["role"] == "system"]
            self.summary = summary
            self.after = system + ([summary] if summary else []) + self.turns[cut:]


def total_tokens(entries: list[CountedMessage]) -> int:
    return sum(entry.tokens for entry in entries)


def groups_from_end(entries: list[CountedMessage]) -> Iterator[list[CountedMessage]]:
    """Group the messages, the last first. A tool call and its results form one group."""
    end = len(entries)
    while end:
        start = end - 1
        while start and result_ids(entries[start].message):
            start -= 1
        if start == end - 1 or call_ids(entries[start].message):
            yield entries[start:end]
        else:
            yield from ([entry] for entry in reversed(entries[start:end]))
        end = start


@dataclass(frozen=True)
class Summaries:
    counter: TokenCounter
    summarize: Summarizer | None

    def write(
        self,
        layer: HistoryLayer,
        header: str,
        older: list[CountedMessage],
        max_tokens: int | None = None,
    ) -> CountedMessage | None:
        """Return the summary of `older`, or None if the layer must truncate instead."""
        too_long = f"the summary does not fit in its share of {max_tokens} tokens"
        if max_tokens is not None and max_tokens <= self.counter.count(header):
            layer.summary_fault = too_long
            return None
        if self.summarize is None:
            return CountedMessage({"role": "user", "content": None}, None, self.counter)
        try:
            text = self.summarize([entry.message for entry in older])
        except Exception as error:  # the package truncates after any failure
            layer.summary_fault = f"the summarizer failed ({error})"
            return None
        if max_tokens is not None:
            text = self.counter.truncate(text, max_tokens - self.counter.count(header))
        summary = CountedMessage({"role": "user", "content": header + text}, None, self.counter)
        if max_tokens is not None and summary.tokens > max_tokens:
            layer.summary_fault = too_long
            return None
        return summary


def load_session(
    entries: list[CountedMessage], settings: Mapping[str, Any], summaries: Summaries
) -> HistoryLayer:
    limit = settings["memory_config.value"]
    mode = settings["memory_config.mode"].lower()
    layer = HistoryLayer(MEMORY, mode, limit, entries, entries)
    if limit is None:
        return layer
    turns = layer.turns
    fitting = _fitting(layer, limit)
    # Under a limit of 1 there is no place for a summary; the package fails an assertion there.
    if fitting < len(turns) and settings["memory_config.summary.enabled"] and limit >= 1:
        max_tokens = int(limit * _SUMMARY_SHARE) if mode == "token_budget" else None
        recent = _fitting(layer, limit - (1 if max_tokens is None else max_tokens))
        if summary := summaries.write(
            layer, _MEMORY_HEADER, turns[: len(turns) - recent], max_tokens
        ):
            layer.keep(recent, summary)
            return layer
    layer.keep(fitting)
    return layer


def manage_context(
    entries: list[CountedMessage], settings: Mapping[str, Any], summaries: Summaries
) -> HistoryLayer:
    mode, limit = settings["context_management.mode"], settings["context_management.value"]
    if mode == "token_budget":
        limit *= settings["context_management.threshold_percent"] / 100
    enabled = settings["context_management.enabled"]
    layer = HistoryLayer(CONTEXT, mode, limit if enabled else None, entries, entries)
    if not layer.passes_limit_at(entries):
        return layer
    turns = layer.turns
    recent = 0
    for group in groups_from_end(turns):
        recent += len(group)
        if recent >= settings["context_management.preserve_recent"]:
            break
    summary = None
    if recent < len(turns) and settings["context_management.strategy"] != "truncate":
        summary = summaries.write(layer, _CONTEXT_HEADER, turns[:-recent])
    layer.keep(recent, summary)
    return layer


def _fitting(layer: HistoryLayer, limit: float) -> int:
    """How many of the last messages fit the limit in whole groups."""
    kept = total = 0
    for group in groups_from_end(layer.turns):
        total += sum(map(layer.size, group))
        if total > limit:
            break
        kept += len(group)
    return kept
