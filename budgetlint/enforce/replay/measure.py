"""Replays sessions: measures each, and adds them up so that nothing counts twice."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from pathlib import Path

from budgetlint.core.transcripts import Skipped
from budgetlint.enforce.replay.account import Account, Contexts
from budgetlint.enforce.replay.meter import Meter, Plan, Session
from budgetlint.enforce.replay.results import LargeResults, Results, Weighed, spread
from budgetlint.enforce.replay.simulation import ResultPrice, Simulation
from budgetlint.enforce.replay.sources import Source
from budgetlint.enforce.replay.tally import Tally
from budgetlint.runtimes.registry import runtimes

_BYTES_WORTH_A_PROCESS = 16 * 1024**2


class Replay:
    """The figures of all sessions."""

    def __init__(self, plan: Plan, project: Path | None = None) -> None:
        self.plan = plan
        self.transcripts = 0
        self.skipped = Skipped()
        self.account = Account()
        self.results = Results()
        self.large_results = LargeResults()
        self.results_cut_by_us = 0
        """Those that our hook or `budget run` had cut before they were recorded."""
        self.simulations = {
            runtime: Simulation(project, runtimes()[runtime].savings.compaction)
            for runtime in plan.budgets
        }
        self.notes: dict[str, None] = {}
        """What the shapers say of any output: a tool that is exempt, how tokens are counted."""
        self._seen: set[int] = set()
        self._last_start = math.inf

    def add(self, source: Source, session: Session) -> None:
        runtime, path, since = source.format.runtime, str(source.location), self.plan.since
        self.transcripts += 1
        self.skipped.corrupt_lines += session.skipped.corrupt_lines
        self.skipped.unknown_records += session.skipped.unknown_records
        self.notes |= dict.fromkeys(session.notes)
        for request in session.requests:
            if request.is_request:
                is_new = self._is_new(request.id) & self._is_new(request.other_id)
                request.is_request = is_new and not 0 < request.time < since
        contexts = self._contexts_of(session)
        misses = list(contexts.misses())
        self.account.add(session, contexts, misses, runtime, path)
        weighed = list(self._add_results(source, session, contexts))
        self.results.add_cuts(path, weighed, session.warnings)
        if self.plan.simulates:
            self.simulations[runtime].add(session, contexts, misses)
            self.large_results.add(source.format, path, weighed)

    def _contexts_of(self, session: Session) -> Contexts:
        """A transcript that begins mid-session gets the start of the last whole one."""
        if session.lacks_beginning:
            return Contexts(session, self._last_start)
        contexts = Contexts(session)
        if len(session.requests) > 1 and not session.requests[1].agent:
            self._last_start = contexts.starts[1] or self._last_start
        return contexts

    def _add_results(
        self, source: Source, session: Session, contexts: Contexts
    ) -> Iterator[Weighed]:
        """Yield those that are cut, or that other limits could cut."""
        tools, path, since = self.results.tools, str(source.location), self.plan.since
        folder = "" if self.plan.spans_projects else session.folder
        inside = folder and folder + ("\\" if "\\" in folder else "/")
        for result in session.results:
            at, tool = result.request, result.tool
            request, later = session.requests[at], contexts.later_requests[at]
            is_new = self._is_new(result.id) and not 0 < request.time < since
            if not (is_new or later):
                continue
            if tool not in tools:
                tools[tool] = Tally(common_name=source.format.common_names.get(tool, tool))
            tools[tool].add(result, path, later, is_new=is_new)
            self.results_cut_by_us += is_new and result.was_cut_by_us
            estimate, weight = result.tokens + result.call_tokens, contexts.result_weights[at]
            file = result.file.removeprefix(inside)
            self.account.add_call(tool, file, estimate, weight, is_new=is_new)
            if result.cut or result.recorded:
                yield Weighed(result, request.model, later, is_new, ResultPrice.of(at, contexts))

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
    worth = sum(each.size for each in sources) // _BYTES_WORTH_A_PROCESS
    is_piped = any(each.piped for each in sources)
    sessions = spread(partial(Meter, plan), sources, 1 if is_piped else worth)
    for source, session in zip(sources, sessions, strict=True):
        measured.add(source, session)
        advance(source.size)
    return measured
