"""The sections of a replay's report, for the terminal and for the page alike."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import PurePath

from budgetlint.cli.report_blocks import (
    Bar,
    Bars,
    Block,
    Card,
    Code,
    Figure,
    Heading,
    Note,
    Snippet,
    Table,
    Timeline,
)
from budgetlint.core.config.units import format_size
from budgetlint.core.wording import count, joined, quote, short_number
from budgetlint.enforce.replay.account import Account, Cause, Sum
from budgetlint.enforce.replay.advice import SMALLEST_SHARE, Advice
from budgetlint.enforce.replay.report import Report, ranked
from budgetlint.enforce.replay.simulation import FEWEST_SESSIONS
from budgetlint.enforce.replay.tally import ErrorLine, Tally
from budgetlint.runtimes.registry import runtimes

_RANKED, _EXAMPLES = 8, 5
_NAME_WIDTH, _QUOTE_WIDTH = 48, 70
_ID_AFTER_START = re.compile(r"(?<=[0-9a-f]{8})(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}.*")
_KINDS = {
    "start": ("Start", "system prompt, tools and instructions"),
    "tool_results": ("Tool results", "files read, and the output of commands"),
    "tool_inputs": ("Tool inputs", "the model's commands and edits"),
    "thinking": ("Thinking", "the model's reasoning, if it is kept"),
    "messages": ("Messages", "your prompts and the model's answers"),
    "other": ("Other", "reminders, summaries, and the rest"),
}
_CAUSES: Mapping[Cause, str] = {
    "long_pause": "A pause of over an hour",
    "short_pause": "A pause of 5 to 60 minutes",
    "model_changed": "Another model",
    "history_changed": "Earlier text was removed",
    "unexplained": "No recorded cause",
}


def sections(report: Report) -> Iterator[Block]:
    account = report.replay.account
    yield from _where_input_went(account)
    yield from _what_to_change(report)
    if account.input_tokens:
        yield from _cache(report)
        yield from _rankings(account)
        yield from _context_sizes(account)
    yield from _limits_on_output(report)


def _where_input_went(account: Account) -> Iterator[Block]:
    titles = _titles(name for name, _ in (+account.by_runtime or account.by_runtime).most_common())
    days = dict.fromkeys(map(_day, filter(None, (account.first_time, account.last_time))))
    yield Heading("Where the input went", level=1)
    amount = f"{count(account.requests, 'request')} and {count(account.sessions, 'session')}"
    when = f", {' to '.join(days)}" if days else ""
    yield f"{short_number(account.input_tokens)} input tokens in {amount} of {titles}{when}."
    if not account.input_tokens:
        return
    yield Note(
        "Every request to the model sends the whole conversation so far, which is its context. So "
        "you pay for the same text many times."
    )
    bars = [
        Bar(_KINDS[kind][0], tokens / account.input_tokens, short_number(tokens), _KINDS[kind][1])
        for kind, tokens in account.by_kind().items()
    ]
    yield Bars(sorted(bars, key=lambda bar: -bar.share))


def _what_to_change(report: Report) -> Iterator[Block]:
    yield Heading("What to change")
    if report.advice is None:
        yield "Add `--suggest` to simulate other settings on these sessions."
    elif report.advice:
        yield Note(
            "Each saving is simulated, and is a share of what you pay for input. Savings overlap, "
            "so do not add them up. The stress case assumes worse conditions, such as three times "
            "as much reading again."
        )
        yield from (_advice(each, number, report) for number, each in enumerate(report.advice, 1))
    elif report.replay.account.sessions < FEWEST_SESSIONS:
        yield f"No advice yet: it needs at least {FEWEST_SESSIONS} sessions."
    else:
        yield (
            f"Nothing is worth changing. No setting saves {SMALLEST_SHARE:.1%} of the input's cost "
            f"over {FEWEST_SESSIONS} or more sessions, and still saves under worse conditions."
        )


def _advice(advice: Advice, number: int, report: Report) -> Card:
    saved, stress = map(report.cost_share, (advice.saving.cost, advice.saving.stress_cost))
    is_mixed = len(report.replay.account.by_runtime) > 1
    where = f" in {runtimes()[advice.runtime].title}" if is_mixed else ""
    blocks: list[Block] = [advice.evidence, f"Risk: {advice.risk}"]
    if advice.commands:
        blocks.append(Snippet("\n".join(advice.commands)))
    else:
        blocks += [advice.edit, Snippet(advice.text.rstrip())]
    detail = f"{stress:.1%} in the stress case"
    return Card(f"{number}. {advice.title}{where}", f"saves {saved:.1%}", detail, blocks)


def _cache(report: Report) -> Iterator[Block]:
    account = report.replay.account
    if not (account.read_tokens or account.written_tokens):
        return
    read, written = (_share(n, account) for n in (account.read_tokens, account.written_tokens))
    yield Heading("The prompt cache")
    yield (
        f"{read} of the input was read from the provider's cache, at a tenth of the price, and "
        f"{written} was written to it. A miss is a request that had to pay in full for text that "
        "was cached before." + ("" if account.misses else " There was none.")
    )
    rows = [
        (
            _CAUSES[cause],
            Figure(f"{each.count:,}"),
            Figure(short_number(each.tokens)),
            Figure(f"{report.cost_share(each.cost):.1%}"),
        )
        for cause, each in sorted(account.misses.items(), key=lambda each: -each[1].cost)
    ]
    yield Table(("Cause", "Misses", "Tokens", "Of cost"), rows)


def _rankings(account: Account) -> Iterator[Block]:
    def table(name: str, calls: str, sums: Mapping[str, Sum]) -> Table:
        rows = [
            (
                Code(_shortened(name, _NAME_WIDTH)),
                Figure(f"{each.count:,}"),
                Figure(short_number(each.tokens)),
                Figure(_share(each.tokens, account)),
            )
            for name, each in ranked(sums, _RANKED)
        ]
        return Table((name, calls, "Tokens", "Of input"), rows)

    if account.tools or account.agents():
        yield Heading("What cost the most")
        yield Note(
            "A call and its result count once for each later request that held them. A sub-agent "
            "has a conversation of its own, which counts only if the transcripts hold it."
        )
        yield table("Tool", "Calls", account.tools)
        yield table("File", "Calls", account.files)
        yield table("Sub-agent", "Runs", account.agents())


def _context_sizes(account: Account) -> Iterator[Block]:
    if costliest := [session for session in account.costliest if len(session.points) > 1]:
        yield Heading("Context size in the costliest sessions")
        yield Note("Tokens in each request. A compaction replaces the conversation with a summary.")
    for session in costliest:
        points = session.points
        marks = {
            "compactions": [at for at, point in enumerate(points) if point.after_compaction],
            "cache misses": [at for at, point in enumerate(points) if point.missed_cache],
        }
        facts = [_day(session.time)] if session.time else []
        facts.append(f"{session.cost / account.cost:.1%} of the cost")
        title = _shortened(_session_name(session.path), _NAME_WIDTH)
        yield Timeline(title, ", ".join(facts), [point.tokens for point in points], marks)


def _limits_on_output(report: Report) -> Iterator[Block]:
    overall, plan = report.replay.results.overall(), report.replay.plan
    totals = overall.totals
    if not totals.tool_results:
        return
    limits = f"your settings for {_titles(each.runtime or '' for each in plan.budgets.values())}"
    if plan.our_cut:
        limits = f"the cut of `budget run --{plan.our_cut.mode}`"
    yield Heading("Limits on tool output")
    if totals.results_cut:
        yield f"Under {limits}, {_outcome(overall, report.replay.account)}"
    else:
        yield f"Under {limits}, no tool result would be cut any further."
    if totals.results_cut and totals.results_failed:
        yield (
            f"{count(totals.results_failed, 'failed call')} stayed whole "
            f"({format_size(totals.bytes_failed)}). `budget run` also cuts a failing command."
        )
    rows = [
        (
            Code(_shortened(tool, _NAME_WIDTH)),
            Figure(f"{each.results_cut:,} of {each.tool_results:,}"),
            *(
                Figure(format_size(size))
                for size in (each.bytes_before, each.bytes_before - each.bytes_cut)
            ),
        )
        for tool, each in (
            (t, tally.totals) for t, tally in report.replay.results.ranked_tools().items()
        )
        if each.results_cut
    ]
    yield Table(("Tool", "Cut", "Before", "After"), rows[:_RANKED])
    yield _errors("Error hidden by a cut", overall.lost_errors)
    yield _errors("Error kept in a cut result", overall.kept_errors)
    largest = [
        (
            _call(result.tool, result.subject),
            Figure(format_size(result.bytes_before)),
            _place(result.path, result.line),
        )
        for result in overall.largest[:_EXAMPLES]
    ]
    yield Table(("Largest result", "Size", "Recorded at"), largest)
    advised = [each.text for each in report.advice or ()]
    if report.trial and report.trial.suggestion.text not in advised:
        outcome = _outcome(report.trial.results.overall(), report.replay.account)
        limits = ", ".join(map(quote, report.trial.suggestion.assignments))
        yield f"These limits were tried, and are not advised: {limits}. Under them, {outcome}"


def _outcome(tally: Tally, account: Account) -> str:
    totals = tally.totals
    saved = format_size(max(totals.bytes_cut, 0))
    if account.input_tokens >= totals.carried_tokens_before > 0:
        share = _share(totals.carried_tokens_cut, account)
        saved += f", or {share} of all input if nothing is fetched again"
    sentence = (
        f"{totals.results_cut:,} of {count(totals.tool_results, 'tool result')} would be cut. That "
        f"saves {saved}. It hides {count(totals.error_lines_lost, 'error line')}."
    )
    if totals.last_lines_lost:
        commands = count(totals.last_lines_lost, "command")
        sentence += f" The last line, which often gives the outcome, is cut from {commands}."
    return sentence


def _titles(names: Iterable[str]) -> str:
    return joined(dict.fromkeys(runtimes()[name].title for name in names), "and")


def _errors(title: str, errors: Sequence[ErrorLine]) -> Table:
    rows = [(_quoted(each.text), _place(each.path, each.line)) for each in errors[:_EXAMPLES]]
    return Table((title, "Recorded at"), rows)


def _place(path: str, line: int) -> Note:
    return Note(f"{_session_name(path)}:{line}")


def _session_name(path: str) -> str:
    """A session's id is long, and its start is enough to find the file."""
    return _ID_AFTER_START.sub("…", PurePath(path).name)


def _call(tool: str, subject: str) -> Code:
    """Of a path the end is kept, and of a command the start."""
    tool = _shortened(tool, _NAME_WIDTH)
    if PurePath(subject).is_absolute() and " " not in subject:
        subject = _shortened(subject, max(_NAME_WIDTH - len(tool) - 1, _NAME_WIDTH // 2))
    return _quoted(f"{tool} {subject}".rstrip(), _NAME_WIDTH)


def _quoted(text: str, width: int = _QUOTE_WIDTH) -> Code:
    return Code(text if len(text) <= width else text[: width - 1] + "…")


def _shortened(name: str, width: int) -> str:
    """A name without its middle, since the end tells files, or one server's tools, apart."""
    start = width // 4
    return name if len(name) <= width else f"{name[: start - 1]}…{name[start - width :]}"


def _share(tokens: float, account: Account) -> str:
    return f"{tokens / (account.input_tokens or 1):z.1%}"


def _day(seconds: float) -> str:
    try:
        return datetime.fromtimestamp(seconds).date().isoformat()
    except (ValueError, OverflowError, OSError):
        return "an unknown date"
