"""Shares each request's recorded input among the things in its context, and prices it.

The growth between two requests is shared among what was added, in proportion to its estimated
tokens. So the parts always add up to the recorded usage.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import mul
from typing import Literal, NamedTuple, TypeVar

from budgetlint.core.transcripts import START, Request
from budgetlint.enforce.replay.meter import Session

# Prices, relative to an input token that is not cached.
READ_PRICE, WRITE_PRICE, HOUR_WRITE_PRICE, OUTPUT_PRICE = 0.1, 1.25, 2.0, 5.0
FIVE_MINUTES, HOUR = 300, 3600
KINDS = ("start", "tool_results", "tool_inputs", "thinking", "messages", "other")

_SMALLEST_MISS = 1024
# What the API wraps around a call and its result, in tokens.
_CALL_FRAME, _RESULT_FRAME = 70, 25
# Growth outside these multiples of the estimate is no error of the estimate.
_LEAST_SCALE, _MOST_SCALE = 0.4, 2.0

_Key = TypeVar("_Key")
Cause = Literal["long_pause", "short_pause", "model_changed", "history_changed", "unexplained"]


class Miss(NamedTuple):
    """A request that had to send again what the cache held for the one before it."""

    at: int
    cause: Cause
    tokens: int
    extra_cost: float


def cost_of(request: Request) -> float:
    return (
        request.input
        + (READ_PRICE - 1) * request.cached
        + (WRITE_PRICE - 1) * request.written
        + (HOUR_WRITE_PRICE - WRITE_PRICE) * request.written_for_hour
    )


def new_token_price(request: Request) -> float:
    """The average price of the request's tokens that were not read from the cache."""
    new = request.input - request.cached
    return (cost_of(request) - READ_PRICE * request.cached) / new if new > 0 else WRITE_PRICE


def pause_before(request: Request, parent: Request) -> float:
    return request.time - parent.time if request.time and parent.time else 0


class Contexts:
    """What the context of each request of one session held. Each list is by a request's index."""

    def __init__(self, session: Session, largest_start: float = math.inf) -> None:
        self.requests = requests = session.requests
        self._largest_start = largest_start
        length = len(requests)
        self.sizes = [0.0] * length
        self.starts = [0.0] * length
        self.times = [each.passes if each.is_request else 0 for each in requests]
        """How often the context counts."""
        self.result_weights = [0.0] * length
        """The input tokens that one estimated token of a response's results came to."""
        self.later_requests = [0] * length
        """How often a response's results were sent."""
        self.tokens = dict.fromkeys(KINDS, 0.0)
        """The session's input by kind. `other` is left for the caller: it is the rest."""
        self._calls, self._results = [0] * length, [0] * length
        for result in session.results:
            self._calls[result.request] += result.call_tokens + _CALL_FRAME
            self._results[result.request] += result.tokens + _RESULT_FRAME
        self._add_up(*self._follow_growth())

    def _follow_growth(self) -> tuple[list[float], list[float]]:
        """Return each request's factor for what is new, and the share that it keeps of the past."""
        requests, sizes, starts = self.requests, self.sizes, self.starts
        thoughts = [0.0] * len(requests)
        scales, keeps = [1.0] * len(requests), [1.0] * len(requests)
        for at, request in enumerate(requests):
            if request.compacts is not None:
                sizes[at] = starts[at] = starts[request.compacts]
                continue
            before = request.parent
            parent, size = requests[before], request.input / request.passes
            added = request.prompt + request.reminders
            if before != START:
                added += parent.answer + self._calls[before] + self._results[before]
            if not sizes[before]:
                sizes[at], starts[at] = size, min(max(size - added, 0), self._largest_start)
                scales[at] = min(size / added, 1) if added else 1
                continue
            sizes[at] = size = size or sizes[before] + added
            start, thinking, growth = starts[before], thoughts[before], size - sizes[before]
            if growth >= added:
                if parent.has_thinking:
                    thinking += growth - added
                elif added and parent.compacts is None:
                    scales[at] = min(growth / added, _MOST_SCALE)
            elif growth >= _LEAST_SCALE * added and not (thinking and request.prompt):
                scales[at] = growth / added
            else:
                # Older models drop their thinking at a new prompt. Runtimes clear old results.
                rest = sizes[before] + added - start - thinking
                start = min(start, size)
                thinking = max(size - start - rest, 0)
                keeps[at] = (size - start - thinking) / rest if rest > 0 else 0
            starts[at], thoughts[at] = start, thinking
        self.tokens["start"] = sum(map(mul, starts, self._billed()))
        self.tokens["thinking"] = sum(map(mul, thoughts, self._billed()))
        return scales, keeps

    def _billed(self) -> list[int]:
        pairs = zip(self.times, self.requests, strict=True)
        return [times if request.input else 0 for times, request in pairs]

    def _add_up(self, scales: Sequence[float], keeps: Sequence[float]) -> None:
        requests, later = self.requests, self.later_requests
        weights: list[float] = list(self._billed())
        messages = 0.0
        for at in range(len(requests) - 1, START, -1):
            request = requests[at]
            before, weight = request.parent, weights[at] * keeps[at]
            messages += request.prompt * scales[at] * weight
            messages += request.answer * self.result_weights[at]
            if before != START:
                weights[before] += weight if self.sizes[before] else 0
                self.result_weights[before] += scales[at] * weight
                later[before] += later[at] + self.times[at]
        for at, request in enumerate(requests):
            for preserved in request.preserves:
                later[preserved] += later[at]
        self.tokens["messages"] = messages
        for kind, tokens in (("tool_inputs", self._calls), ("tool_results", self._results)):
            self.tokens[kind] = sum(map(mul, self.result_weights, tokens))

    def misses(self) -> Iterator[Miss]:
        requests = self.requests
        if not any(each.cached or each.written for each in requests):
            return  # the provider has no cache, or does not report it
        for at, request in enumerate(requests):
            parent = requests[request.parent]
            if not (request.is_request and request.input):
                continue
            while not parent.input and parent.parent != START:  # such as a notice of an error
                parent = requests[parent.parent]
            size, earlier = request.input // request.passes, parent.input // parent.passes
            lost = min(size, earlier) - request.cached
            if lost > _SMALLEST_MISS:
                extra = lost * (new_token_price(request) - READ_PRICE)
                yield Miss(at, _cause(request, parent), lost, extra)


def _cause(request: Request, parent: Request) -> Cause:
    pause = pause_before(request, parent)
    if request.model != parent.model:
        return "model_changed"
    if pause > HOUR:
        return "long_pause"
    if pause > FIVE_MINUTES and not (request.written_for_hour or parent.written_for_hour):
        return "short_pause"
    if request.input // request.passes < parent.input // parent.passes:
        return "history_changed"
    return "unexplained"


@dataclass(slots=True)
class Sum:
    """How often something happened, and what it came to."""

    count: int = 0
    tokens: float = 0
    cost: float = 0


class Point(NamedTuple):
    """One request of a session, for its chart."""

    tokens: int
    after_compaction: bool
    missed_cache: bool


class CostlySession(NamedTuple):
    cost: float
    path: str
    time: float
    points: list[Point]


@dataclass
class Account:
    """The input of all sessions."""

    sessions: int = 0
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    read_tokens: int = 0
    written_tokens: int = 0
    cost: float = 0
    first_time: float = 0
    last_time: float = 0
    by_runtime: Counter[str] = field(default_factory=Counter)
    misses: dict[Cause, Sum] = field(default_factory=dict)
    tools: dict[str, Sum] = field(default_factory=dict)
    files: dict[str, Sum] = field(default_factory=dict)
    costliest: list[CostlySession] = field(default_factory=list)
    _by_kind: dict[str, float] = field(default_factory=lambda: dict.fromkeys(KINDS, 0.0))
    _agent_runs: Counter[str] = field(default_factory=Counter)
    _agent_names: dict[str, str] = field(default_factory=dict)

    def by_kind(self) -> dict[str, int]:
        tokens = {kind: int(amount) for kind, amount in self._by_kind.items()}
        return tokens | {"other": self.input_tokens - sum(tokens.values())}

    def agents(self) -> dict[str, Sum]:
        """The runs of each sub-agent, and the input of their own requests."""
        agents: dict[str, Sum] = {}
        for run, tokens in self._agent_runs.items():
            add_to(agents, self._agent_names.get(run) or "(unnamed)", 1, tokens)
        return agents

    def add(
        self, session: Session, contexts: Contexts, misses: Sequence[Miss], runtime: str, path: str
    ) -> None:
        self._agent_names |= session.agent_names
        counted = [request for request in session.requests if request.is_request]
        tokens = sum(request.input for request in counted)
        self.requests += len(counted)
        self.input_tokens += tokens
        self.by_runtime[runtime] += tokens
        self.output_tokens += sum(request.output for request in counted)
        self.read_tokens += sum(request.cached for request in counted)
        self.written_tokens += sum(request.written for request in counted)
        for kind, amount in contexts.tokens.items():
            self._by_kind[kind] += amount
        for miss in misses:
            add_to(self.misses, miss.cause, 1, miss.tokens, miss.extra_cost)
        own_cost = 0.0
        for request in counted:
            if request.agent:
                self._agent_runs[request.agent] += request.input
                self.cost += cost_of(request)
            else:
                own_cost += cost_of(request)
        self.cost += own_cost
        self.sessions += any(not request.agent for request in counted)
        times = [request.time for request in counted if request.time]
        if times:
            self.first_time = min(self.first_time or times[0], *times)
            self.last_time = max(self.last_time, *times)
        if own_cost > (self.costliest[2].cost if self.costliest[2:] else 0):
            points = _points(session.requests, {miss.at for miss in misses})
            self.costliest.append(CostlySession(own_cost, path, min(times, default=0), points))
            self.costliest = sorted(self.costliest, reverse=True)[:3]

    def add_call(self, tool: str, file: str, estimate: int, weight: float, *, is_new: bool) -> None:
        """Add a call and its result. A copy is no further call, but later requests sent it too."""
        tokens = (estimate + _CALL_FRAME + _RESULT_FRAME) * weight
        if is_new or tokens:
            add_to(self.tools, tool, is_new, tokens)
            if file:
                add_to(self.files, file, is_new, tokens)


def add_to(sums: dict[_Key, Sum], key: _Key, count: int, tokens: float, cost: float = 0) -> None:
    total = sums.get(key) or sums.setdefault(key, Sum())
    total.count += count
    total.tokens += tokens
    total.cost += cost


def _points(requests: Sequence[Request], missed: set[int]) -> list[Point]:
    return [
        Point(each.input // each.passes, requests[each.parent].compacts is not None, at in missed)
        for at, each in enumerate(requests)
        if each.is_request and each.input and not each.agent
    ]
