"""Reads one session, and turns the text of its tool results into numbers.

This is the slow part of a replay, so it can run in several processes.
"""

import heapq
from collections import defaultdict, deque
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from budgetlint.core.budget import Selection
from budgetlint.core.output.output import newlines_in
from budgetlint.core.output.tokens import TokenEstimator
from budgetlint.core.transcripts import (
    UNREADABLE,
    Request,
    Skipped,
    StartPart,
    ToolResult,
    part_of_tool,
)
from budgetlint.enforce.replay.limits import (
    LISTED,
    QUOTED_LENGTH,
    Cut,
    Limits,
    OurCut,
    ToolLimits,
    was_cut_by_us,
)
from budgetlint.enforce.replay.sources import Source

_IMAGE_TOKENS = 1500
_WORTH_TRYING_BYTES, _WORTH_TRYING_LINES = 1500, 50  # no suggested limit cuts a smaller result
_NO_ARGUMENTS = msgspec.Raw(b"{}")
_SHORTEST_QUOTE = 20
_REMEMBERED_CHARACTERS = 4_000_000  # more than any context window holds


class Plan(NamedTuple):
    """What to measure."""

    budgets: Mapping[str, Selection]
    """By the runtime that wrote a session."""
    our_cut: OurCut | None = None
    since: float = 0
    simulates: bool = False
    """Whether to gather what advice needs."""
    spans_projects: bool = False
    """Then files keep their whole paths, and advice is for the user's own settings."""


class Measured(msgspec.Struct, gc=False):
    """One tool result, without its text."""

    id: Hashable
    tool: str
    request: int
    line: int
    size: int
    lines: int
    tokens: int
    call_tokens: int
    failed: bool
    is_reachable: bool
    """Whether a limit can change it."""
    cut: Cut | None = None
    subject: str = ""
    """Only of a result that may be among the largest."""
    file: str = ""
    quotes: int | None = None
    """For an edit, the last request that showed the text it quotes. 0 if none did."""
    was_cut_by_us: bool = False
    recorded: ToolResult | None = None
    """The result itself, where other limits may be tried on it."""

    @property
    def tokens_cut(self) -> int:
        return (
            self.tokens - round(self.tokens * self.cut.size / (self.size or 1)) if self.cut else 0
        )


class Session(NamedTuple):
    requests: list[Request]
    results: list[Measured]
    folder: str
    loaded: dict[StartPart, int]
    """The tokens of each part of the start that the transcript records."""
    used: set[StartPart]
    agent_names: dict[str, str]
    skipped: Skipped
    warnings: dict[str, int]
    """What the shapers warned of, with the first line."""
    notes: list[str]
    lacks_beginning: bool = False


class _Arguments(msgspec.Struct, gc=False):
    file_path: str = ""
    camel_path: str = msgspec.field(default="", name="filePath")
    absolute_path: str = ""
    skill: str = ""
    name: str = ""


_decode_arguments = msgspec.json.Decoder(_Arguments).decode


class Meter:
    """Measures sessions under a plan."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._limits = Limits(plan.budgets, plan.our_cut)
        self._largest: dict[str, list[tuple[int, int]]] = defaultdict(list)

    def __call__(self, source: Source) -> Session:
        transcript, plan = source.format(), self._plan
        session = Session([], [], "", {}, set(), {}, transcript.skipped, {}, [])
        shown = _ShownText()
        tools: dict[tuple[str, str], ToolLimits] = {}
        for result in transcript.results(source.piped or transcript.lines(source.location)):
            request = transcript.requests[result.request]
            key = result.tool, request.model
            if (limits := tools.get(key)) is None:
                limits = tools[key] = self._limits.on(source.format, *key)
                session.used.add(part_of_tool(result.tool))
                session.notes.extend(limits.notes)
            measured = _measure(result, limits, transcript.estimator, session)
            session.results.append(measured)
            if not 0 < request.time < plan.since and self._is_among_largest(measured):
                measured.subject = transcript.subject(result)[:QUOTED_LENGTH]
            if not plan.simulates:
                continue
            if limits.kind in ("Edit", "Write"):
                old, new = transcript.edit(result)
                measured.quotes = shown.last_request_with(old)
                shown.add(result.request, new)
            shown.add(result.request, result.text)
            is_large = measured.size > _WORTH_TRYING_BYTES or measured.lines >= _WORTH_TRYING_LINES
            if measured.cut or (is_large and measured.is_reachable and not limits.is_spared):
                result.arguments = _NO_ARGUMENTS
                measured.recorded = result
        if plan.simulates:
            for part, texts in transcript.loaded.items():
                session.loaded[part] = sum(map(transcript.estimator.count, texts.values()))
        session.used.update(transcript.used)
        return session._replace(
            requests=transcript.requests,
            folder=transcript.folder,
            agent_names=transcript.agent_names,
            lacks_beginning=transcript.lacks_beginning,
        )

    def _is_among_largest(self, result: Measured) -> bool:
        largest = self._largest[result.tool]
        if len(largest) == LISTED and result.size < largest[0][0]:
            return False
        entry = result.size, hash(result.id or result.line)
        if entry not in largest:  # a copy must not push out another result
            push = heapq.heappush if len(largest) < LISTED else heapq.heappushpop
            push(largest, entry)
        return True


def _measure(
    result: ToolResult, limits: ToolLimits, estimator: TokenEstimator, session: Session
) -> Measured:
    data = result.text.encode()
    size, lines = len(data), newlines_in(data) + (data[-1:] not in b"\n")
    cut = limits.cut(result, size, lines, session.warnings)
    measured = Measured(
        result.id,
        result.tool,
        result.request,
        result.line,
        size,
        lines,
        estimator.count_roughly(data) + result.images * _IMAGE_TOKENS,
        estimator.of_size(len(result.arguments)),
        result.failed,
        cut is not None or limits.reaches(result),
        cut,
    )
    measured.was_cut_by_us = was_cut_by_us(result.text)
    if limits.kind in ("Read", "Edit", "Write", "Skill"):
        try:
            arguments = _decode_arguments(result.arguments)
        except UNREADABLE:
            return measured
        measured.file = arguments.file_path or arguments.camel_path or arguments.absolute_path
        if limits.kind == "Skill":
            session.used.add(StartPart("skill", arguments.skill.lstrip("/") or arguments.name))
        elif measured.file.endswith("SKILL.md"):
            session.used.add(StartPart("skill", Path(measured.file).parent.name))
    return measured


class _ShownText:
    """The latest texts of a session, to tell where an edit took its quotation from."""

    def __init__(self) -> None:
        self._texts: deque[tuple[int, str]] = deque()
        self._length = 0

    def add(self, request: int, text: str) -> None:
        if len(text) >= _SHORTEST_QUOTE:
            self._texts.appendleft((request, text))
            self._length += len(text) + 200  # many short texts would make a search slow
            while self._length > _REMEMBERED_CHARACTERS:
                self._length -= len(self._texts.pop()[1]) + 200

    def last_request_with(self, quotation: str) -> int | None:
        """None if the quotation has no line that is long enough to be traced."""
        line = max(map(str.strip, quotation.split("\n")), key=len)
        if len(line) < _SHORTEST_QUOTE:
            return None
        return next((request for request, text in self._texts if line in text), 0)
