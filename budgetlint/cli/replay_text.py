"""A replay's report as tables and bars for a terminal."""

from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console
from rich.text import Text

from budgetlint.core.config.units import format_size
from budgetlint.core.console import aligned
from budgetlint.core.wording import printable
from budgetlint.enforce.replay.report import (
    Report,
    Trial,
    outcome,
    saving,
    short_name,
    short_number,
)
from budgetlint.enforce.replay.tally import ErrorLine, Tally, Totals

_EXAMPLES = 5
_BAR_WIDTH = 24
_NAME_WIDTH = 40

Rows = Sequence[tuple[str, Totals]]


def print_report(report: Report, console: Console) -> None:
    overall = report.replay.overall
    rows = [*report.rows(), ("Total", overall.totals)]
    sections: list[Iterable[Text]] = [
        [Text(report.heading(), "bold")],
        _size_table(rows),
        _token_table(rows),
        _largest(overall, console.width),
        *_errors(overall, console.width),
        [line for remark in report.remarks() for line in _wrapped(remark, console)],
    ]
    if trial := report.trial:
        sections += [_trial(trial, console), *_errors(trial.replay.overall, console.width)]
    blocks = [Text("\n").join(lines) for section in sections if (lines := list(section))]
    # Soft wrapping leaves paths and the suggested block fit to be copied.
    console.print(Text("\n\n").join(blocks), soft_wrap=True)


def _size_table(rows: Rows) -> Iterator[Text]:
    lines = _table(
        ("Size", "Calls", "Cut", "Before", "After", "Saved"),
        (
            (
                tool,
                f"{totals.tool_results:,}",
                f"{totals.results_cut:,}",
                format_size(totals.bytes_before),
                format_size(totals.bytes_after),
                saving(totals.bytes_before, totals.bytes_after),
            )
            for tool, totals in rows
        ),
    )
    longest = max((totals.bytes_before for _, totals in rows[:-1]), default=0) or 1
    yield lines[0] + Text.assemble("  ", ("█", "blue"), " kept  ", ("░", "green"), " saved")
    for line, (_, totals) in zip(lines[1:-1], rows[:-1], strict=True):
        whole = round(_BAR_WIDTH * totals.bytes_before / longest)
        kept = min(whole, round(_BAR_WIDTH * totals.bytes_after / longest))
        line += Text.assemble("  ", ("█" * kept, "blue"), ("░" * (whole - kept), "green"))
        line.rstrip()
        yield line
    yield lines[-1]


def _token_table(rows: Rows) -> list[Text]:
    return _table(
        ("Est. tokens", "Before", "After", "Carried", "After", "Saved", "Errors lost"),
        (
            (
                tool,
                short_number(totals.tokens_before),
                short_number(totals.tokens_after),
                short_number(totals.carried_tokens_before),
                short_number(totals.carried_tokens_after),
                saving(totals.carried_tokens_before, totals.carried_tokens_after),
                f"{totals.error_lines_lost:,}",
            )
            for tool, totals in rows
        ),
    )


def _largest(tally: Tally, width: int) -> Iterator[Text]:
    if tally.largest:
        yield Text("Largest results", "bold")
    for result in tally.largest[:_EXAMPLES]:
        sizes = format_size(result.bytes_before)
        if result.bytes_after != result.bytes_before:
            sizes += f" → {format_size(result.bytes_after)}"
        yield _clipped(
            f"  {sizes}  {short_name(result.tool, _NAME_WIDTH)}  {result.subject}".rstrip(), width
        )
        yield _place(result.path, result.line)


def _errors(tally: Tally, width: int) -> Iterator[Iterator[Text]]:
    totals = tally.totals
    yield _error_list("lost", tally.lost_errors, totals.error_lines_lost, width)
    yield _error_list("kept in cut results", tally.kept_errors, totals.error_lines_kept, width)


def _error_list(fate: str, errors: Sequence[ErrorLine], total: int, width: int) -> Iterator[Text]:
    if shown := errors[:_EXAMPLES]:
        yield Text(f"Error-like lines {fate} ({len(shown)} of {total:,})", "bold")
    for error in shown:
        yield _clipped(f"  {short_name(error.tool, _NAME_WIDTH)}  {error.text}", width)
        yield _place(error.path, error.line)


def _trial(trial: Trial, console: Console) -> Iterator[Text]:
    yield Text("Suggested budget", "bold")
    yield from _wrapped(trial.suggestion.advice, console)
    yield Text(f"\n{trial.suggestion.text}", "cyan")
    if trial.commands:
        yield Text("Or run:\n")
        yield Text("".join(f"{printable(command)}\n" for command in trial.commands), "cyan")
    yield from _wrapped(outcome(trial.replay.overall.totals), console)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[Text]:
    """A name and some figures in each row. The first and the last are bold."""
    cells = [(short_name(printable(name), _NAME_WIDTH), *rest) for name, *rest in (header, *rows)]
    lines = [Text(line) for line in aligned(cells, str.rjust)]
    lines[0].stylize("bold")
    lines[-1].stylize("bold")
    return lines


def _place(path: str, line: int) -> Text:
    return Text(f"    {printable(path)}:{line}", "dim")


def _clipped(text: str, width: int) -> Text:
    line = Text(printable(text))
    line.truncate(width, overflow="ellipsis")
    return line


def _wrapped(sentence: str, console: Console) -> Iterator[Text]:
    for line in Text(printable(sentence)).wrap(console, console.width):
        line.rstrip()
        yield line
