"""Show what OmniCoreAgent keeps of a conversation.

Applies session memory (`memory_config`) and then `context_management` to chat messages, as a JSON
list or a transcript that `budget replay` reads.

warnings, which do not change the exit code:
  task-dropped        the first or the latest user message is gone
  task-summarized     it is left only in a summary
  over-budget         the result would trigger context management again, and is sent anyway
  summary-missing     a layer would summarize, and there is no summarizer; no text is made up
  summary-failed      the summarizer failed or its text cannot fit, so the layer truncated
  summary-dropped     context management removed the summary that session memory made
  unpaired-tool-call  the input had a call without its result, or the reverse; it is left so

fields of --json:
  messages            the reduced list, ready for a model; each kept message is unchanged
  counter             words or cl100k, with the totals in tokens_before and tokens_after
  layers              for memory_config and context_management: mode, limit (or null), triggered,
                      triggered_at, messages_before, messages_after, tokens_before, tokens_after;
                      a summary counts as a message, also where it is missing
  decisions           for each input message: number (from 1), tokens, fate (kept, dropped or
                      summarized), and the layer that removed it
  warnings            each with code and message

examples:
  budget history chat.json -a agent.py
  budget history chat.json --set context_management.value=8000 --json
  budget history chat.json -a agent.py --summarize-with 'llm -s "Summarize this chat"'
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

from budgetlint.core.command import OpenBudget
from budgetlint.core.console import open_input, print_json, tell
from budgetlint.core.errors import BudgetError, UsageError
from budgetlint.core.wording import count, printable
from budgetlint.runtimes.omnicore.history.chat_file import read_messages
from budgetlint.runtimes.omnicore.history.cuts import CountedMessage, HistoryLayer, total_tokens
from budgetlint.runtimes.omnicore.history.messages import Message, render, tool_calls
from budgetlint.runtimes.omnicore.history.reduction import History, cut_history
from budgetlint.runtimes.omnicore.settings import values_of

BUDGET_OPTIONS = ("agent", "set", "counting")
_SUMMARY_SECONDS = 60  # what the package allows a session's summary
_EXCERPT = 48


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", default="-", metavar="MESSAGES_FILE", help="default: standard input"
    )
    parser.add_argument(
        "--summarize-with",
        metavar="COMMAND",
        help="a shell command that reads the older messages as JSON and prints their summary",
    )
    parser.add_argument("--json", action="store_true", help="print the reduced list and the report")


def run(args: argparse.Namespace, open_budget: OpenBudget) -> int:
    budget = open_budget()
    if budget.runtime != "omnicore":
        raise UsageError("budgetlint simulates only OmniCoreAgent's history: leave out `--runtime`")
    summarize = partial(_summarize, args.summarize_with) if args.summarize_with else None
    name = "standard input" if args.file == "-" else args.file
    try:
        with open_input(args.file) as stream:
            messages = read_messages(stream, name)
        history = cut_history(
            messages, values_of(budget.settings()), budget.state.counter, summarize
        )
        if args.json:
            print_json(_as_json(history), indent=None)
        else:
            print("\n".join(_as_text(history)))
    except RecursionError:
        raise BudgetError(f"{name} is nested too deeply: flatten its messages") from None
    sys.stdout.flush()
    for warning in history.warnings:
        tell("warning", warning.message)
    layers = history.memory, history.context
    if summarize and not any(layer.summary or layer.summary_fault for layer in layers):
        tell("note", "no layer asked for a summary, so the command was not run")
    return 0


def _summarize(command: str, messages: list[Message]) -> str:
    result = subprocess.run(
        command,
        shell=True,
        input=json.dumps(messages, ensure_ascii=False).encode(errors="replace"),
        stdout=subprocess.PIPE,
        timeout=_SUMMARY_SECONDS,
    )
    summary = result.stdout.decode(errors="replace").strip()
    if result.returncode or not summary:
        raise BudgetError(f"exit code {result.returncode}" if result.returncode else "no output")
    return summary


def _as_json(history: History) -> dict[str, Any]:
    return {
        "counter": history.counter.name,
        "tokens_before": history.tokens_before,
        "tokens_after": history.tokens_after,
        "layers": {layer.name: _layer_json(layer) for layer in (history.memory, history.context)},
        "decisions": [
            {"number": e.number, "tokens": e.tokens, "fate": e.fate, "layer": e.removed_by}
            for e in history.entries
        ],
        "warnings": [warning._asdict() for warning in history.warnings],
        "messages": history.messages,
    }


def _layer_json(layer: HistoryLayer) -> dict[str, Any]:
    trigger = layer.passes_limit_at(layer.before)
    return {
        "mode": layer.mode,
        "limit": layer.limit,
        "triggered": trigger is not None,
        "triggered_at": trigger and trigger.number,
        "messages_before": len(layer.before),
        "messages_after": len(layer.after),
        "tokens_before": total_tokens(layer.before),
        "tokens_after": total_tokens(layer.after),
    }


def _as_text(history: History) -> Iterator[str]:
    yield f"{'#':>6}  {'role':<9} {'tokens':>7}  {'fate':<21} text"
    yield from map(_row, history.entries)
    for layer in (history.memory, history.context):
        if layer.summary:
            yield _row(layer.summary)
    yield ""
    yield from _layer_text("Session memory", history.memory)
    yield from _layer_text("Context management", history.context)
    yield f"Tokens are counted by {history.counter.description}."


def _row(entry: CountedMessage) -> str:
    message = entry.message
    layer = (entry.removed_by or "").partition("_")[0]
    fate = f"{entry.fate} ({layer})" if layer else "kept" if entry.number else "added"
    if calls := tool_calls(message):
        text = "calls " + ", ".join(str((call.get("function") or {}).get("name")) for call in calls)
    elif entry.is_unwritten:
        text = "(a summary would be here)"
    else:
        text = render({"role": "user", "content": message.get("content")})
    text = " ".join(text[: 4 * _EXCERPT].split())
    excerpt = printable(text if len(text) <= _EXCERPT else text[: _EXCERPT - 1] + "…")
    return (
        f"{entry.number or '+':>6}  {message['role']:<9} {entry.tokens:>7,}  {fate:<21} {excerpt}"
    )


def _layer_text(title: str, layer: HistoryLayer) -> Iterator[str]:
    if layer.limit is None:
        yield f"{title}: no limit"
        return
    trigger = layer.passes_limit_at(layer.before)
    place = f"message {trigger.number:,}" if trigger and trigger.number else "the summary"
    verdict = f"triggers at {place}" if trigger else "does not trigger"
    yield f"{title}: {layer.mode}, limit {count(int(layer.limit), layer.unit)}, {verdict}"
    yield (
        f"  {len(layer.before):,} -> {count(len(layer.after), 'message')}, "
        f"{total_tokens(layer.before):,} -> {count(total_tokens(layer.after), 'token')}"
    )
