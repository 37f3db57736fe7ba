"""The tool results of all sessions under one set of limits, and the trial of another set."""

import pickle
import tempfile
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TypeVar

from budgetlint.core.budget import Selection
from budgetlint.core.transcripts import Transcript
from budgetlint.core.workers import in_processes, usable_cores
from budgetlint.enforce.replay.limits import Limits
from budgetlint.enforce.replay.meter import Measured
from budgetlint.enforce.replay.simulation import ResultPrice, Saving
from budgetlint.enforce.replay.tally import Tally

_BYTES_IN_MEMORY = 8 * 1024**2
_BATCH_BYTES = 32 * 1024**2
_BYTES_WORTH_A_PROCESS = 2 * 1024**2
_MOST_PROCESSES = 4  # adding up is then the slower part

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")


class Weighed(NamedTuple):
    """A tool result, with its place in its session."""

    result: Measured
    model: str
    later_requests: int
    is_new: bool
    price: ResultPrice


class Large(NamedTuple):
    """Enough of a large result to estimate what a cap would save."""

    size: int
    lines: int
    tokens: int
    price: ResultPrice


@dataclass
class Results:
    tools: dict[str, Tally] = field(default_factory=dict)
    """By the transcript's name for the tool."""
    saving: Saving = field(default_factory=Saving)
    warnings: dict[str, str] = field(default_factory=dict)
    """What the shapers warned of, each with the first place where it happened."""

    def ranked_tools(self) -> dict[str, Tally]:
        """The tool with the most bytes comes first."""
        return dict(sorted(self.tools.items(), key=lambda x: (-x[1].totals.bytes_before, x[0])))

    def overall(self) -> Tally:
        return Tally.of(list(self.ranked_tools().values()))

    def add_cuts(self, path: str, results: Sequence[Weighed], warnings: dict[str, int]) -> None:
        """Add what the limits do to one session's results."""
        for warning, line in warnings.items():
            self.warnings.setdefault(warning, f"{path}:{line}")
        savings = []
        for result, _, later_requests, is_new, price in results:
            if result.cut:
                self.tools[result.tool].add_cut(result, path, later_requests, is_new=is_new)
                savings.append(price.saving(result.tokens, result.tokens_cut))
        if savings:
            self.saving.add(*map(sum, zip(*savings, strict=True)))


class LargeResults:
    """Keeps the results that other limits could cut, so that no transcript is read twice.

    Beyond a few MB they go to a temporary file that has no name.
    """

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._sizes: list[int] = []
        self.by_tool: dict[str, list[Large]] = defaultdict(list)

    def add(self, written_as: type[Transcript], path: str, results: Sequence[Weighed]) -> None:
        for result, *_, price in results:
            self.by_tool[result.tool].append(Large(result.size, result.lines, result.tokens, price))
        if results:
            self._sizes.append(self._file.write(pickle.dumps((written_as, path, results))))

    def under(self, budgets: Mapping[str, Selection], earlier: Results) -> Results:
        """Return the figures of the same results under other budgets."""
        tried = Results({tool: tally.without_cuts() for tool, tally in earlier.tools.items()})
        for batch in self._batches():
            worth = sum(map(len, batch)) // _BYTES_WORTH_A_PROCESS
            for cuts in spread(partial(_cutter, budgets), batch, worth):
                tried.add_cuts(*cuts)
        return tried

    def _batches(self) -> Iterator[list[bytes]]:
        self._file.seek(0)
        batch: list[bytes] = []
        start = 0
        for size in self._sizes:
            batch.append(self._file.read(size))
            if self._file.tell() - start > _BATCH_BYTES:
                yield batch
                batch, start = [], self._file.tell()
        yield batch


def _cutter(
    budgets: Mapping[str, Selection],
) -> Callable[[bytes], tuple[str, list[Weighed], dict[str, int]]]:
    limits = Limits(budgets, None)

    def cut_session(saved: bytes) -> tuple[str, list[Weighed], dict[str, int]]:
        written_as, path, results = pickle.loads(saved)
        warnings: dict[str, int] = {}
        for result, model, *_ in results:
            on_tool = limits.on(written_as, result.tool, model)
            result.cut = on_tool.cut(result.recorded, result.size, result.lines, warnings)
            result.recorded = None
        return path, [each for each in results if each.result.cut], warnings

    return cut_session


def spread(
    prepare: Callable[[], Callable[[_Task], _Result]], tasks: Sequence[_Task], processes: int
) -> Iterator[_Result]:
    """Run tasks in order, here or in up to that many processes."""
    usable = min(processes, len(tasks), usable_cores(), _MOST_PROCESSES)
    return in_processes(prepare, tasks, usable) if usable > 1 else map(prepare(), tasks)
