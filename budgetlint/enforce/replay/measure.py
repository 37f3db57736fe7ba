"""Replays sessions: measures each, and adds them up so that nothing counts twice."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from pathlib import Path

from budgetlint.core.transcripts import Skipped
from budgetlint.enforce.replay.account import Account, Contexts
from budgetlint.enforce.replay.meter import Meter, Plan, Session
from budgetlint.enforce.replay.simulation import Saving, Simulation, add_cuts
from budgetlint.enforce.replay.sources import Source
from budgetlint.enforce.replay.tally import Tally

_BYTES_WORTH_A_PROCESS = 16 * 1024**2
_MOST_PROCESSES = 4  # adding up is then the slower part


class Replay:
    """The figures of all sessions."""

    def __init__(self, plan: Plan, project: Path | None = None) -> None:
        self.plan = plan
        self.transcripts = 0
        self.skipped = Skipped()
        self.account = Account()
        self.tools: dict[str, Tally] = {}
        """By the transcript's name for the tool."""
        self.simulations = {runtime: Simulation(project) for runtime in plan.budgets}
        self.cuts = Saving()
        """What the limits on output save."""
        self.warnings: dict[str, str] = {}
        """What the shapers warned of, each with the first place where it happened."""
        self.notes: dict[str, None] = {}
        """What the shapers say of any output: a tool that is exempt, how tokens are counted."""
        self._seen: set[int] = set()

    def ranked_tools(self) -> dict[str, Tally]:
        """The tool with the most bytes comes first."""
        return dict(sorted(self.tools.items(), key=lambda x: (-x[1].totals.bytes_before, x[0])))

    def overall(self) -> Tally:
        return Tally.of(list(self.ranked_tools().values()))

    def add(self, source: Source, session: Session) -> None:
        runtime, path, since = source.format.runtime, str(source.location), self.plan.since
        self.transcripts += 1
        self.skipped.corrupt_lines += session.skipped.corrupt_lines
        self.skipped.unknown_records += session.skipped.unknown_records
        self.notes |= dict.fromkeys(session.notes)
        for warning, line in session.warnings.items():
            self.warnings.setdefault(warning, f"{path}:{line}")
        for request in session.requests:
            if request.is_request:
                is_new = self._is_new(request.id) & self._is_new(request.other_id)
                request.is_request = is_new and not 0 < request.time < since
        contexts = Contexts(session)
        misses = list(contexts.misses())
        self.account.add(session, contexts, misses, runtime, path)
        for result in session.results:
            at, tool = result.request, result.tool
            is_new = self._is_new(result.id) and not 0 < session.requests[at].time < since
            if not (is_new or contexts.later_requests[at]):
                continue
            if tool not in self.tools:
                self.tools[tool] = Tally(common_name=source.format.common_names.get(tool, tool))
            self.tools[tool].add(result, path, contexts.later_requests[at], is_new=is_new)
            file = result.file.removeprefix(session.folder + "/") if session.folder else result.file
            estimate, weight = result.tokens + result.call_tokens, contexts.result_weights[at]
            self.account.add_call(tool, file, estimate, weight, is_new=is_new)
        add_cuts(session.results, contexts, self.cuts)
        if self.plan.simulates:
            self.simulations[runtime].add(session, contexts, misses)

    def _is_new(self, identifier: Hashable) -> bool:
        if not identifier:
            return True
        known = len(self._seen)
        self._seen.add(hash(identifier))  # it takes a third of the memory of the text
        return len(self._seen) > known


def replay(
    sources: Sequence[Source],
    plan: Plan,
    project: Path | None = None,
    advance: Callable[[int], object] = lambda size: None,
) -> Replay:
    """`advance` is told how many more bytes have been read."""
    measured = Replay(plan, project)
    for source, session in zip(sources, _sessions(sources, plan), strict=True):
        measured.add(source, session)
        advance(source.size)
    return measured


def _sessions(sources: Sequence[Source], plan: Plan) -> Iterable[Session]:
    worth = min(sum(each.size for each in sources) // _BYTES_WORTH_A_PROCESS, len(sources))
    if worth > 1 and not any(each.piped for each in sources):
        from budgetlint.core.workers import in_processes, usable_cores

        if (processes := min(worth, usable_cores(), _MOST_PROCESSES)) > 1:
            return in_processes(partial(Meter, plan), sources, processes)
    return map(Meter(plan), sources)
