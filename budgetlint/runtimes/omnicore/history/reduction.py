"""A conversation after both cuts, with warnings about the result."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from budgetlint.core.config.unknown_keys import schema_findings
from budgetlint.core.errors import BudgetError
from budgetlint.core.syntax.source import Source
from budgetlint.core.wording import count
from budgetlint.runtimes.omnicore.documents import all_configs
from budgetlint.runtimes.omnicore.history.cuts import (
    CountedMessage,
    HistoryLayer,
    Summaries,
    Summarizer,
    groups_from_end,
    load_session,
    manage_context,
    total_tokens,
)
from budgetlint.runtimes.omnicore.history.messages import (
    Message,
    call_ids,
    check_messages,
    is_request,
    result_ids,
)
from budgetlint.runtimes.omnicore.settings import resolve, values_of
from budgetlint.runtimes.omnicore.tokens import TokenCounter, token_counter


class HistoryWarning(NamedTuple):
    code: str
    message: str


@dataclass(frozen=True)
class History:
    entries: list[CountedMessage]
    memory: HistoryLayer
    context: HistoryLayer
    counter: TokenCounter

    @property
    def messages(self) -> list[Message]:
        """What the model is sent. A kept message is the very object that came in."""
        return [entry.message for entry in self.context.after if not entry.is_unwritten]

    @property
    def tokens_before(self) -> int:
        return total_tokens(self.entries)

    @property
    def tokens_after(self) -> int:
        return total_tokens(self.context.after)

    @property
    def warnings(self) -> list[HistoryWarning]:
        return [
            *_lost_tasks(self.entries),
            *_summary_faults(self.memory),
            *_summary_faults(self.context),
            *_still_over(self.context),
            *_unpaired(self.context.after),
        ]


def reduce_history(
    messages: Sequence[Message],
    agent_config: Mapping[str, Any] | None = None,
    *,
    tokens: str = "words",
    summarize: Summarizer | None = None,
) -> History:
    """Cut chat messages as OmniCoreAgent would. A fault in the config is a BudgetError."""
    config = {
        key: value for key, value in (agent_config or {}).items() if key != "workspace_config"
    }
    text = json.dumps({"agent_config": config}, default=repr, skipkeys=True)
    (document,) = all_configs(Source(Path("config.json"), text))
    for finding in schema_findings([document]):
        raise BudgetError(finding.text)
    return cut_history(messages, values_of(resolve(document)), token_counter(tokens), summarize)


def cut_history(
    messages: Sequence[Message],
    settings: Mapping[str, Any],
    counter: TokenCounter,
    summarize: Summarizer | None = None,
) -> History:
    check_messages(messages)
    entries = [
        CountedMessage(message, number, counter) for number, message in enumerate(messages, 1)
    ]
    summaries = Summaries(counter, summarize)
    memory = load_session(entries, settings, summaries)
    return History(entries, memory, manage_context(memory.after, settings, summaries), counter)


def _lost_tasks(entries: list[CountedMessage]) -> Iterator[HistoryWarning]:
    first = next((entry for entry in entries if is_request(entry.message)), None)
    last = next((entry for entry in reversed(entries) if is_request(entry.message)), None)
    for entry, name in {last: "latest request", first: "task"}.items():
        if entry and entry.fate != "kept":
            outcome = "drops" if entry.fate == "dropped" else "leaves only a summary of"
            yield HistoryWarning(
                f"task-{entry.fate}",
                f"`{entry.removed_by}` {outcome} the user's {name} (message {entry.number}). Only "
                "system messages are always kept, so put essential text in a system message",
            )


def _summary_faults(layer: HistoryLayer) -> Iterator[HistoryWarning]:
    if layer.summary_fault:
        message = f"`{layer.name}` truncates instead, because {layer.summary_fault}"
        yield HistoryWarning("summary-failed", message)
    if layer.summary and layer.summary.fate == "dropped":
        message = f"`{layer.summary.removed_by}` drops the summary that `{layer.name}` made"
        yield HistoryWarning("summary-dropped", message)
    elif layer.summary and layer.summary.is_unwritten:
        yield HistoryWarning(
            "summary-missing",
            f"`{layer.name}` would write a summary, which is missing from this result and its "
            "token count. Pass `--summarize-with COMMAND` to make it",
        )


def _still_over(layer: HistoryLayer) -> Iterator[HistoryWarning]:
    if layer.limit is not None and layer.passes_limit_at(layer.after):
        size = count(sum(map(layer.size, layer.after)), layer.unit)
        yield HistoryWarning(
            "over-budget",
            f"the result is still over budget: {size}, where the limit is {int(layer.limit):,}. "
            "OmniCoreAgent sends it as it is: raise `value`, or offload more of the tool output",
        )


def _unpaired(entries: list[CountedMessage]) -> Iterator[HistoryWarning]:
    numbers = [
        group[0].number
        for group in groups_from_end(entries)
        if {*call_ids(group[0].message)} != {i for e in group for i in result_ids(e.message)}
    ]
    if numbers:
        others = f" and {count(len(numbers) - 1, 'other')}" if len(numbers) > 1 else ""
        yield HistoryWarning(
            "unpaired-tool-call",
            f"the input has a tool call without its result, or a result without its call (message "
            f"{numbers[-1]}{others}). Providers refuse that, and OmniCoreAgent leaves it out when "
            "it loads a session: complete or remove it",
        )
