"""Works out what recorded sessions would have cost under other settings.

Each saving is net, in the units of `account.cost_of`. Its stress case takes the uncertain figures
at a much worse value.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from budgetlint.core.output.tokens import CLAUDE, TokenEstimator, estimator_for
from budgetlint.core.savings import CompactionSetting
from budgetlint.core.transcripts import StartPart, is_within
from budgetlint.enforce.replay.account import (
    FIVE_MINUTES,
    HOUR,
    HOUR_WRITE_PRICE,
    OUTPUT_PRICE,
    READ_PRICE,
    WRITE_PRICE,
    Contexts,
    Miss,
    new_token_price,
    pause_before,
)
from budgetlint.enforce.replay.meter import Measured, Session

FEWEST_SESSIONS = 5
"""A saving over fewer is no ground for advice."""
COMPACTION_POINTS = (150_000, 200_000, 300_000, 400_000)
"""Below the first, the cost of reading again can outweigh the saving."""
# The averages of 78 real compactions in public transcripts, in tokens of Claude 4.6.
_SUMMARY, _RESTORED, _READ_AGAIN, _REQUESTS_TO_READ_AGAIN = 3_700, 10_100, 10_600, 3.4
_NEWER_TOKENIZER = 1.39
_LEAST_FREED = 10_000
_FETCHED_SHARE = 0.16
"""Of results that are cut, those whose hidden text the model used later, in public transcripts."""
_STRESS = 3
_ESTIMATE_MARGIN = 0.8


@dataclass(slots=True)
class Saving:
    cost: float = 0
    stress_cost: float = 0
    sessions: int = 0
    """Those that the saving rests on."""
    events: int = 0
    """Compactions, pauses or cut results."""
    harmed: int = 0
    """Edits that quote dropped text."""

    def add(self, cost: float, stress_cost: float, events: int = 0, harmed: int = 0) -> None:
        self.cost += cost
        self.stress_cost += stress_cost
        self.sessions += 1
        self.events += events
        self.harmed += harmed


class Usage(NamedTuple):
    """What one session loaded and used."""

    time: float
    loaded: dict[StartPart, int]
    used: set[StartPart]
    start_tokens: float
    start_price: float
    """What one token of the start cost over the whole session."""
    stress_price: float
    is_of_project: bool
    estimator: TokenEstimator


class Simulation:
    """The savings over the sessions of one runtime."""

    def __init__(self, project: Path | None, setting: CompactionSetting | None) -> None:
        self._project, self._setting = project, setting
        self.compaction = {point: Saving() for point in COMPACTION_POINTS}
        self.cache_lifetime = {"5m": Saving(), "1h": Saving()}
        self.edits = 0
        self.largest_context = 0.0, ""
        """Its tokens, and its model."""
        self.usage: list[Usage] = []
        self.used: set[StartPart] = set()

    def add(self, session: Session, contexts: Contexts, misses: Sequence[Miss]) -> None:
        self.used |= session.used
        requests = session.requests
        counted = [at for at, each in enumerate(requests) if each.is_request and each.input]
        if not counted:
            return
        edits = [
            each
            for each in session.results
            if each.quotes is not None and requests[each.request].is_request
        ]
        self.edits += len(edits)
        largest = max(counted, key=contexts.sizes.__getitem__)
        size = contexts.sizes[largest]
        self.largest_context = max(self.largest_context, (size, requests[largest].model))
        for point, saving in self.compaction.items():
            if self._setting and size > point:
                _compact_at(point, self._setting, contexts, edits, saving)
        if own := [at for at in counted if not requests[at].agent]:
            _lengthen_cache(contexts, own, misses, self.cache_lifetime["1h"])
            _shorten_cache(contexts, own, self.cache_lifetime["5m"])
            self.usage.append(self._usage(session, contexts, own))

    def _usage(self, session: Session, contexts: Contexts, own: Sequence[int]) -> Usage:
        price = sum(_price(contexts, at, 0, contexts.starts[at]) for at in own)
        start = sum(contexts.starts[at] for at in own) / len(own)
        stress = _ESTIMATE_MARGIN * READ_PRICE * sum(contexts.times[at] for at in own)
        is_of_project = not session.folder or is_within(session.folder, self._project)
        last, each = session.requests[own[-1]], price / (start or 1)
        estimator = estimator_for(last.model)
        return Usage(
            last.time, session.loaded, session.used, start, each, stress, is_of_project, estimator
        )


def _price(contexts: Contexts, at: int, position: float, tokens: float) -> float:
    """What a request paid for a span of its context. The cache holds the context's beginning."""
    request = contexts.requests[at]
    cached = min(max(request.cached / request.passes - position, 0), tokens)
    new = (tokens - cached) * new_token_price(request) if cached < tokens else 0
    return contexts.times[at] * (READ_PRICE * cached + new)


def _compact_at(
    point: int,
    setting: CompactionSetting,
    contexts: Contexts,
    edits: Sequence[Measured],
    saving: Saving,
) -> None:
    cost, compactions, last_cuts = _simulate_compaction(point, setting, contexts, 1)
    if compactions:
        harmed = sum(0 < (edit.quotes or 0) < last_cuts[edit.request] for edit in edits)
        stress_cost, *_ = _simulate_compaction(point, setting, contexts, _STRESS)
        saving.add(cost, stress_cost, compactions, harmed)


def _simulate_compaction(
    point: int, setting: CompactionSetting, contexts: Contexts, stress: int
) -> tuple[float, int, list[int]]:
    """Return the saving, the number of compactions, and for each request the last one before it."""
    requests, sizes, starts = contexts.requests, contexts.sizes, contexts.starts
    dropped, last_cuts = [0.0] * len(requests), [0] * len(requests)
    saved, compactions = 0.0, 0
    for at, request in enumerate(requests):
        gone, last_cuts[at] = dropped[request.parent], last_cuts[request.parent]
        if not gone and sizes[at] <= point:
            continue
        scale = _NEWER_TOKENIZER if estimator_for(request.model) is CLAUDE else 1
        fresh = scale * (_SUMMARY + _RESTORED + stress * _READ_AGAIN)
        dropped[at] = gone = max(min(gone, sizes[at] - starts[at] - fresh), 0)
        if not request.input:
            continue
        saved += _price(contexts, at, starts[at], gone)
        if setting.waits_for_prompt and not request.prompt:
            continue
        fresh += setting.kept_share * (sizes[at] - gone - starts[at])
        smallest = starts[at] + fresh
        if sizes[at] - gone > max(point, smallest + _LEAST_FREED):
            # The request that was just priced asks for the summary. The real one follows it.
            dropped[at], last_cuts[at] = sizes[at] - smallest, at
            if request.is_request:
                compactions += 1
                saved -= scale * _SUMMARY * OUTPUT_PRICE + fresh * new_token_price(request)
                saved -= READ_PRICE * (starts[at] + stress * _REQUESTS_TO_READ_AGAIN * smallest)
    return saved, compactions, last_cuts


def _lengthen_cache(
    contexts: Contexts, own: Sequence[int], misses: Sequence[Miss], saving: Saving
) -> None:
    """Under stress, a tenth of the misses after a short pause would have happened anyway."""
    requests = contexts.requests
    if written := sum(requests[at].written - requests[at].written_for_hour for at in own):
        avoided = [
            min(miss.tokens, requests[miss.at].written)
            for miss in misses
            if miss.cause == "short_pause" and not requests[miss.at].agent
        ]
        gain = sum(avoided) * (HOUR_WRITE_PRICE - READ_PRICE)
        loss = written * (HOUR_WRITE_PRICE - WRITE_PRICE)
        saving.add(gain - loss, 0.9 * gain - loss, len(avoided))
        saving.sessions -= not avoided  # it pays for the change, but is no evidence for it


def _shorten_cache(contexts: Contexts, own: Sequence[int], saving: Saving) -> None:
    """Under stress, the cache lasts four minutes, and no session finds its start there."""
    requests = contexts.requests
    if not (written := sum(requests[at].written_for_hour for at in own)):
        return
    lost = stress_lost = pauses = 0
    for at, previous in zip(own, (None, *own), strict=False):
        request = requests[at]
        pause = pause_before(request, requests[previous]) if previous else 0
        if pause > FIVE_MINUTES and request.cached:
            lost, pauses = lost + request.cached, pauses + (pause <= HOUR)
        if previous is None or pause > FIVE_MINUTES - 60:
            stress_lost += request.cached
    gain, price = written * (HOUR_WRITE_PRICE - WRITE_PRICE), WRITE_PRICE - READ_PRICE
    saving.add(gain - lost * price, gain - stress_lost * price, pauses)


class ResultPrice(NamedTuple):
    token: float
    """What one token of a tool result cost over the rest of its session."""
    request: float
    """What one more request would have cost at that point."""

    @classmethod
    def of(cls, at: int, contexts: Contexts) -> "ResultPrice":
        request, later = contexts.requests[at], contexts.later_requests[at]
        if not later:
            return cls(0, 0)
        again = READ_PRICE if request.cached or request.written else 1
        first = new_token_price(request) if request.is_request else again
        return cls(first + (later - 1) * again, again * contexts.sizes[at])

    def saving(self, tokens: int, tokens_cut: float) -> tuple[float, float]:
        """What a cut saves, plainly and under stress. Some results are fetched whole later."""
        saved = tokens_cut * self.token
        fetched = _FETCHED_SHARE * (tokens * self.token + self.request)
        return saved - fetched, saved - _STRESS * fetched
