"""What the model would get: from a made-up log for a hover, or from a user's own."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import TypedDict

from budgetlint.core.budget import Budget
from budgetlint.core.config.layers import Layer
from budgetlint.core.config.units import format_size
from budgetlint.core.errors import BudgetError
from budgetlint.core.output.account import ShapingReport
from budgetlint.core.output.output import Output
from budgetlint.core.output.shaping import Shaped, Shaper
from budgetlint.core.output.spool import reading
from budgetlint.core.wording import count, printable
from budgetlint_lsp.analysis.describing import code, code_block, describe_size

_SAMPLE_LINE = b"line %05d of a long log, with what a build or a test run prints\n"
_USUAL_SAMPLE_LINES, _MOST_SAMPLE_LINES = 5_000, 50_000
_MOST_BYTES_SENT = 16 * 1024 * 1024


class CutLog(TypedDict):
    text: str
    notes: list[str]


class LogPreview(CutLog):
    """The runtime's own result."""

    focus: CutLog | None
    """What `--focus` gives under the same budget, if that is another text."""


def sample_preview(budget: Budget, tool: str | None) -> list[str]:
    """Markdown paragraphs on a log that passes the tool's limits."""
    shaper = budget.shaper(tool)
    needed = max(shaper.max_lines or 0, (shaper.max_bytes or 0) // len(_SAMPLE_LINE))
    # A runtime may leave a very long output to limits of its own, so shorter ones are tried too.
    # The last has room for a notice that is longer than a small cap.
    sizes = (max(2 * needed, _USUAL_SAMPLE_LINES), needed * 5 // 4 + 1, needed + 50)
    cuts = (shaper.shape(_sample(lines)) for lines in sizes)
    if shaped := _clearest_cut((cut for cut in cuts if cut.changed), budget.settings(tool)):
        result = describe_size(shaped.size, budget.token_estimator)
        heading = f"A {_describe_log(shaped.original, budget)} becomes {result}:"
        return [heading, code_block(_abridged(shaped)), *map(code, shaped.warnings)]
    log = _sample(max(2 * needed, _USUAL_SAMPLE_LINES))
    if caveats := shaper.caveats(log):
        return [f"The budget leaves a {_describe_log(log, budget)} as it is.", *map(code, caveats)]
    return [f"A {_describe_log(log, budget)} reaches the model whole."]


def _clearest_cut(cuts: Iterable[Shaped], settings: Layer) -> Shaped | None:
    """The first cut in which no default hides what a written limit does, or else the first."""
    first = None
    for cut in cuts:
        defaults = {
            key not in settings or settings[key].origin == "default" for key in cut.exceeded
        }
        if len(defaults) < 2:
            return cut
        first = first or cut
    return first


def _sample(lines: int) -> Output:
    return Output(b"".join(_SAMPLE_LINE % (n + 1) for n in range(min(lines, _MOST_SAMPLE_LINES))))


def _describe_log(log: Output, budget: Budget) -> str:
    return f"log of {count(log.lines, 'line')} ({describe_size(log.size, budget.token_estimator)})"


def _abridged(shaped: Shaped) -> list[str]:
    """Everything that the shaper adds, and the ends of each run of kept lines."""
    shown = []
    for is_kept, run in groupby(shaped.text.splitlines(), _is_sample_line):
        lines = list(run)
        if is_kept and len(lines) > 3:
            lines[1:-1] = [f"  ⋮ {count(len(lines) - 2, 'more line')} kept"]
        shown += lines
    return [line[:160] for line in shown[:20]]


def _is_sample_line(line: str) -> bool:
    """Whether it is a whole line of the sample, with no marker in it."""
    number = line.removeprefix("line ")[:5]
    return number.isdecimal() and f"{line}\n".encode() == _SAMPLE_LINE % int(number)


def preview_log(budget: Budget, tool: str, log: Path) -> LogPreview:
    """What `budget preview` prints, without and with `--focus`."""
    from budgetlint.enforce.shapers import shaper_for  # The cutter would slow the server's start.

    if not log.is_file():  # Opening a pipe would wait for a writer.
        raise BudgetError("it is not a file")
    tool = budget.tool_name(tool or "Bash")
    with log.open("rb") as stream, reading(stream) as output:
        own = _cut_log(budget, tool, shaper_for(budget, tool), output)
        own["notes"] += [printable(f"note: {note}") for note in budget.notes]
        try:
            focus = _cut_log(budget, tool, shaper_for(budget, tool, "focus"), output)
        except BudgetError as error:
            own["notes"].append(printable(f"note: there is no preview with focus: {error}"))
            focus = own
    return LogPreview(**own, focus=focus if focus["text"] != own["text"] else None)


def _cut_log(budget: Budget, tool: str, shaper: Shaper, log: Output) -> CutLog:
    shaped = shaper.shape(log)
    if shaped.size > _MOST_BYTES_SENT:
        raise BudgetError(f"the model would get {format_size(shaped.size)}, too much to show")
    account = ShapingReport(budget, tool, shaper, shaped).lines(can_save=False)
    return CutLog(text=shaped.text, notes=[printable(": ".join(line)) for line in account])
