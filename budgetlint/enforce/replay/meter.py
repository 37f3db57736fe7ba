"""Reads one session, and turns the text of its tool results into numbers.

This is the slow part of a replay, so it can run in several processes.
"""

import heapq
import math
from collections import deque
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from budgetlint.core.budget import Budget, Selection
from budgetlint.core.output.lines import Line, error_lines
from budgetlint.core.output.output import Output
from budgetlint.core.output.shaping import Shaped, Shaper
from budgetlint.core.output.tokens import TokenEstimator
from budgetlint.core.transcripts import (
    UNREADABLE,
    Request,
    Skipped,
    StartPart,
    ToolResult,
    Transcript,
    part_of_tool,
)
from budgetlint.enforce.replay.sources import Source
from budgetlint.enforce.shapers import Mode, cutter_for, room_for
from budgetlint.runtimes.registry import open_budget

LISTED = 10
"""The length of each list of examples."""
_QUOTED_LENGTH = 1000  # far more than a report shows, so that a secret is masked before it is cut
_IMAGE_TOKENS = 1500
_NOTICE_BYTES = 200  # by which two notices of the same cut can differ
_SHORTEST_QUOTE = 20
_REMEMBERED_CHARACTERS = 4_000_000  # more than any context window holds


class OurCut(NamedTuple):
    """`budget run`'s cut, in place of the runtime's."""

    mode: Mode
    max_bytes: int | None = None
    keep_lines: Sequence[str] = ()


class Plan(NamedTuple):
    """What to measure."""

    budgets: Mapping[str, Selection]
    """By the runtime that wrote a session."""
    our_cut: OurCut | None = None
    since: float = 0
    simulates: bool = False
    """Whether to gather what advice needs."""


class Cut(msgspec.Struct, gc=False):
    """What a limit does to one result."""

    size: int
    tokens: int
    lost_count: int
    lost_errors: list[str]
    kept_count: int
    kept_errors: list[str]
    loses_last_line: bool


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
        self._budgets = {runtime: open_budget(each) for runtime, each in plan.budgets.items()}
        self._tools: dict[tuple[str, str, str], _ToolMeter] = {}

    def __call__(self, source: Source) -> Session:
        transcript, plan = source.format(), self._plan
        session = Session([], [], "", {}, set(), {}, transcript.skipped, {}, [])
        shown = _ShownText() if plan.simulates else None
        meters: dict[tuple[str, str], _ToolMeter] = {}
        for result in transcript.results(source.piped or transcript.lines(source.location)):
            request = transcript.requests[result.request]
            key = result.tool, request.model
            if (meter := meters.get(key)) is None:
                meter = meters[key] = self._meter_of(source.format, *key)
                session.used.add(part_of_tool(result.tool))
                session.notes.extend(meter.notes)
            measured = meter.measure(result, transcript.estimator, session)
            if not 0 < request.time < plan.since and meter.is_among_largest(measured):
                measured.subject = transcript.subject(result)[:_QUOTED_LENGTH]
            if shown is not None:
                if meter.kind in ("Edit", "Write"):
                    old, new = transcript.edit(result)
                    measured.quotes = shown.last_request_with(old)
                    shown.add(result.request, new)
                shown.add(result.request, result.text)
            session.results.append(measured)
        if plan.simulates:
            for part, texts in transcript.loaded.items():
                session.loaded[part] = sum(map(transcript.estimator.count, texts.values()))
        session.used.update(transcript.used)
        return session._replace(
            requests=transcript.requests,
            folder=transcript.folder,
            agent_names=transcript.agent_names,
        )

    def _meter_of(self, written_as: type[Transcript], tool: str, model: str) -> "_ToolMeter":
        key = written_as.runtime, tool, model
        if key not in self._tools:
            budget = self._budgets[written_as.runtime]
            self._tools[key] = _ToolMeter(written_as, tool, model, budget, self._plan.our_cut)
        return self._tools[key]


class _ToolMeter:
    """Sends the results of one tool through its shaper."""

    def __init__(
        self,
        written_as: type[Transcript],
        tool: str,
        model: str,
        budget: Budget,
        our_cut: OurCut | None,
    ) -> None:
        self.kind = written_as.common_names.get(tool, tool)
        self.notes: list[str] = []
        self._written_as = written_as
        self._is_own = written_as.runtime == budget.runtime and our_cut is None
        # Another runtime's budget takes what the model got for the tool's own text.
        self._unwraps = self._is_own or our_cut is not None
        self._largest: list[tuple[int, int]] = []
        name = budget.tool_name(self.kind)
        self._on_failure: Shaper | None
        if our_cut:
            limits = (room_for(budget, name, our_cut.max_bytes, failed=f) for f in (False, True))
            self._shaper, self._on_failure = (
                cutter_for(each, name, our_cut.mode, keep_lines=our_cut.keep_lines)
                for each in limits
            )
        else:
            if self._is_own:
                self._shaper = written_as.own_shaper(budget, tool, model)
            else:
                self._shaper = budget.shaper(name)
                self.notes = self._shaper.caveats(Output(""))
            self._on_failure = self._shaper if self._shaper.shapes_failures else None
        self._changed_settings = {
            key for key, setting in budget.settings(name).items() if setting.origin != "default"
        }
        # Most results are well within their limits, and never reach the shaper.
        self._safe_size = min(each.safe_size for each in (self._shaper, self._on_failure) if each)
        self._line_limit = self._shaper.max_lines or math.inf

    def measure(self, result: ToolResult, estimator: TokenEstimator, session: Session) -> Measured:
        data = result.text.encode()
        lines = data.count(b"\n") + (data[-1:] not in b"\n")
        shaper = None if result.is_preview else self._on_failure if result.failed else self._shaper
        measured = Measured(
            result.id,
            result.tool,
            result.request,
            result.line,
            len(data),
            lines,
            estimator.count(data) + result.images * _IMAGE_TOKENS,
            estimator.count(bytes(result.arguments).replace(b"\\n", b"\n").replace(b"\\t", b"\t")),
            result.failed,
            shaper is not None,
        )
        if shaper and (len(data) > self._safe_size or lines >= self._line_limit):
            measured.cut = self._cut(shaper, result, measured, session.warnings)
        if self.kind in ("Read", "Edit", "Write", "Skill"):
            try:
                arguments = _decode_arguments(result.arguments)
            except UNREADABLE:
                return measured
            measured.file = arguments.file_path or arguments.camel_path or arguments.absolute_path
            if self.kind == "Skill":
                session.used.add(StartPart("skill", arguments.skill.lstrip("/") or arguments.name))
            elif measured.file.endswith("SKILL.md"):
                session.used.add(StartPart("skill", Path(measured.file).parent.name))
        return measured

    def is_among_largest(self, result: Measured) -> bool:
        largest = self._largest
        if len(largest) == LISTED and result.size < largest[0][0]:
            return False
        entry = result.size, hash(result.id or result.line)
        if entry not in largest:  # a copy must not push out another result
            push = heapq.heappush if len(largest) < LISTED else heapq.heappushpop
            push(largest, entry)
        return True

    def _cut(
        self, shaper: Shaper, result: ToolResult, measured: Measured, warnings: dict[str, int]
    ) -> Cut | None:
        own = self._written_as.unwrap(result) if self._unwraps else None
        shaped = shaper.shape(Output(own.text if own else result.text))
        # The runtime applied its defaults at the time. Where a result is larger, the call asked.
        if self._is_own and self._changed_settings.isdisjoint(shaped.exceeded):
            return None
        if shaped.failure or shaped.warnings:
            warnings.setdefault(shaped.failure or shaped.warnings[0], result.line)
        if not shaped.changed:
            return None
        size = shaped.size
        if own and not (self._is_own and self._written_as.shaper_adds_frame):
            size = own.rendered_size(size, shaped.data.count(b"\n") + 1)
        if own and own.was_cut and size > measured.size - _NOTICE_BYTES:
            return None
        return _describe_cut(shaped, size, measured, is_command=self.kind == "Bash")


def _describe_cut(shaped: Shaped, size: int, whole: Measured, *, is_command: bool) -> Cut:
    output, lost = shaped.original, shaped.lost
    edges = [0, *(edge for gap in lost for edge in (gap.start, gap.stop)), output.size]
    kept = filter(None, map(range, edges[::2], edges[1::2]))
    end = output.before_trailing(b"\n")
    return Cut(
        size,
        round(whole.tokens * size / max(whole.size, 1)),
        *_count_errors(error_lines(output, lost)),
        *_count_errors(error_lines(output, kept)),
        is_command and any(gap.start < end <= gap.stop for gap in lost),
    )


def _count_errors(errors: Iterable[Line]) -> tuple[int, list[str]]:
    """Return the number of lines, and the first few that differ."""
    number = 0
    examples: dict[str, None] = {}
    for error in errors:
        number += 1
        if len(examples) < LISTED:
            examples[error.text[:_QUOTED_LENGTH]] = None
    return number, list(examples)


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
