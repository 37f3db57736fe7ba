"""The plain cuts of `toolOutputLimits`: a text's ends, or a search's first results."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from budgetlint.core.output.output import Output
from budgetlint.core.output.shaping import Part
from budgetlint.runtimes.claude_code.hook.limits import AgentLimits, tighter
from budgetlint.runtimes.claude_code.hook.notices import filled, notice
from budgetlint.runtimes.claude_code.hook.responses import ResponseText
from budgetlint.runtimes.claude_code.tools import counts_results, family_of

_NOTICE_SLACK = 16  # its numbers may gain digits as less is kept


class Truncation(NamedTuple):
    tool: str
    entry: Mapping[str, Any]
    """The tool's fields in `toolOutputLimits`."""
    output: Output
    result: ResponseText
    path: str
    """Where the whole output is saved."""

    def first_results(self, max_bytes: int, count: int) -> list[Part]:
        """The first `count` lines and a notice. The first line always stays."""
        output, result = self.output, self.result
        stop = output.after_newlines(count)
        if stop > max_bytes:
            stop = output.before_newlines(1, 0, max_bytes) or output.after_newlines(1)
        values = {
            "total": f"{max(result.total, output.lines):,}{'+' if result.may_be_more else ''}",
            "shown": f"{output.count_newlines(0, stop):,}",
        }
        message = filled(self.entry["truncationMessage"], values)
        return [range(stop), notice(self.tool, message, self.path)]

    def ends(self, max_bytes: int, head: int | None = None, tail: int | None = None) -> list[Part]:
        """At most `max_bytes` bytes, and at most so many lines from each end, around the notice."""
        output = self.output
        stop, resume = self._kept(min(max_bytes, output.size - 1))
        if head is not None:
            stop = min(stop, output.after_newlines(head))
        if tail is not None:
            resume = max(resume, last_lines(output, tail, output.size))
        return [range(stop), self._between(stop, resume), range(resume, output.size)]

    def fitted(self, size: int, lines: int | None, agent: AgentLimits) -> list[Part] | None:
        """The tool's own cut in `size` bytes, notice included. None if no text would be left."""
        if lines is not None and lines < 1:
            return None
        max_bytes = size
        for _ in range(2):  # the first round measures the notice
            parts = self._own_cut(max_bytes, lines, agent)
            if sum(map(len, parts)) <= size:
                return parts
            max_bytes = size - len(parts[1]) - _NOTICE_SLACK
            if max_bytes <= 0:
                break
        return None

    def totals_message(self) -> str:
        totals = {"bytes": f"{self.output.size:,}", "lines": f"{self.output.lines:,}"}
        return filled(self.entry["truncationMessage"], totals)

    def _own_cut(self, max_bytes: int, lines: int | None, agent: AgentLimits) -> list[Part]:
        if counts_results(self.tool):
            count = tighter(lines, self.entry["maxResults"], agent.head_lines)
            return self.first_results(max_bytes, count or self.output.lines)
        head, tail = agent.head_lines, agent.tail_lines
        if lines is not None:
            tail_share = lines // 2 if self.entry["preserveStart"] else lines
            tail = min(tail_share, lines if tail is None else tail)
            tail = tail if self.entry["preserveEnd"] else 0
            head = min(lines - tail, lines if head is None else head)
        return self.ends(max_bytes, head, tail)

    def _kept(self, max_bytes: int) -> tuple[int, int]:
        output = self.output
        match self.entry["preserveStart"], self.entry["preserveEnd"]:
            case True, True:
                return start_and_end(output, max_bytes, self.entry["contextLines"])
            case True, False if family_of(self.tool) == "read":
                return start_within(output, max_bytes), output.size
            case True, False:
                return output.boundary_before(max_bytes), output.size
            case False, True:
                return 0, end_within(output, max_bytes)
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


def start_and_end(output: Output, max_bytes: int, context_lines: int) -> tuple[int, int]:
    """Where the kept start stops and the kept end begins, for an output larger than `max_bytes`.

    Each gets half, or more if it needs that for `context_lines` lines and the other can spare it.
    """
    start_needs = output.after_newlines(context_lines, 0, max_bytes + 1)
    end_needs = output.size - last_lines(output, context_lines, max_bytes + 1)
    share = max_bytes // 2
    if start_needs + end_needs <= max_bytes:
        share = min(max(share, start_needs), max_bytes - end_needs)
    stop = start_within(output, share)
    return stop, end_within(output, max_bytes - stop)


def start_within(output: Output, max_bytes: int) -> int:
    """Whole lines or, if not even one fits, whole characters."""
    return output.before_newlines(1, 0, max_bytes) or output.boundary_before(max_bytes)


def end_within(output: Output, max_bytes: int) -> int:
    """Whole lines or, if not even one fits, whole characters."""
    earliest = output.size - max_bytes
    line_start = output.after_newlines(1, earliest - 1)
    return line_start if line_start < output.size else output.boundary_after(earliest)


def last_lines(output: Output, count: int, reach: int) -> int:
    """Where the last `count` lines begin, looking back no further than `reach` bytes."""
    if not count:
        return output.size
    return output.before_newlines(count, output.size - reach, output.size - 1)
