"""The plain cuts of `toolOutputLimits`: a text's ends, or a search's first results."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from budgetlint.core.output.output import Output
from budgetlint.core.output.shaping import Part
from budgetlint.runtimes.claude_code.hook import cuts
from budgetlint.runtimes.claude_code.hook.limits import AgentLimits, tighter
from budgetlint.runtimes.claude_code.hook.notices import filled, notice
from budgetlint.runtimes.claude_code.hook.responses import ResponseText
from budgetlint.runtimes.claude_code.tools import counts_results, family_of

_NOTICE_SLACK = 16  # its numbers may gain digits as less is kept


@dataclass(frozen=True)
class Truncation:
    tool: str
    entry: Mapping[str, Any]
    """The tool's fields in `toolOutputLimits`."""
    output: Output
    result: ResponseText
    path: str
    """Where the whole output is saved."""

    def first_results(self, room: int, count: int) -> list[Part]:
        """The first `count` lines and a notice. The first line always stays."""
        output, result = self.output, self.result
        stop = output.after_newlines(count)
        if stop > room:
            stop = output.before_newlines(1, 0, room) or output.after_newlines(1)
        values = {
            "total": f"{max(result.total, output.lines):,}{'+' if result.may_be_more else ''}",
            "shown": f"{output.count_newlines(0, stop):,}",
        }
        message = filled(self.entry["truncationMessage"], values)
        return [range(stop), notice(self.tool, message, self.path)]

    def ends(self, room: int, head: int | None = None, tail: int | None = None) -> list[Part]:
        """At most `room` bytes, and at most so many lines from each end, around the notice."""
        output = self.output
        stop, resume = self._kept(min(room, output.size - 1))
        if head is not None:
            stop = min(stop, output.after_newlines(head))
        if tail is not None:
            resume = max(resume, cuts.last_lines(output, tail, output.size))
        return [range(stop), self._between(stop, resume), range(resume, output.size)]

    def fitted(self, size: int, lines: int | None, agent: AgentLimits) -> list[Part] | None:
        """The tool's own cut in `size` bytes, notice included. None if no text would be left."""
        if lines is not None and lines < 1:
            return None
        room = size
        for _ in range(2):  # the first round measures the notice
            parts = self._own_cut(room, lines, agent)
            if sum(map(len, parts)) <= size:
                return parts
            room = size - len(parts[1]) - _NOTICE_SLACK
            if room <= 0:
                break
        return None

    def totals_message(self) -> str:
        totals = {"bytes": f"{self.output.size:,}", "lines": f"{self.output.lines:,}"}
        return filled(self.entry["truncationMessage"], totals)

    def _own_cut(self, room: int, lines: int | None, agent: AgentLimits) -> list[Part]:
        if counts_results(self.tool):
            count = tighter(lines, self.entry["maxResults"], agent.head_lines)
            return self.first_results(room, count or self.output.lines)
        head, tail = agent.head_lines, agent.tail_lines
        if lines is not None:
            tail_share = lines // 2 if self.entry["preserveStart"] else lines
            tail = min(tail_share, lines if tail is None else tail)
            tail = tail if self.entry["preserveEnd"] else 0
            head = min(lines - tail, lines if head is None else head)
        return self.ends(room, head, tail)

    def _kept(self, room: int) -> tuple[int, int]:
        output = self.output
        match self.entry["preserveStart"], self.entry["preserveEnd"]:
            case True, True:
                return cuts.start_and_end(output, room, self.entry["contextLines"])
            case True, False if family_of(self.tool) == "read":
                return cuts.start_within(output, room), output.size
            case True, False:
                return output.boundary_before(room), output.size
            case False, True:
                return 0, cuts.end_within(output, room)
        return 0, output.size

    def _between(self, stop: int, resume: int) -> bytes:
        """The notice, on lines of its own."""
        output, is_read = self.output, family_of(self.tool) == "read"
        resumes_mid_line = output.read(resume - 1, resume) != b"\n"
        newlines_after = output.count_newlines(resume)
        message, resumption = self.totals_message(), ""
        if resume < output.size:
            line = self.result.first_line + output.newlines - newlines_after
            resumption = f"The end resumes {'within' if resumes_mid_line else 'at'} line {line}"
            # Claude Code numbers a file's lines after the hook has run, and counts straight on.
            resumption += "; the line numbers shown below are not the file's." if is_read else "."
        elif is_read:
            line = self.result.first_line + output.count_newlines(0, stop)
            resumption = f"The next page starts at offset={line}."
        if is_read:  # what is hidden: a line counts unless it is shown whole
            newlines = output.newlines - output.count_newlines(0, stop) - newlines_after
            hidden = {"bytes": f"{resume - stop:,}", "lines": f"{newlines + resumes_mid_line:,}"}
            message = filled(self.entry["truncationMessage"], hidden)
        before = b"\n" if stop and output.read(stop - 1, stop) != b"\n" else b""
        after = b"\n" if resume < output.size else b""
        return before + notice(self.tool, message, self.path, resumption) + after
