"""Which start and end of a text fit a number of bytes."""

from budgetlint.core.output.output import Output


def start_and_end(output: Output, room: int, context_lines: int) -> tuple[int, int]:
    """Where the kept start stops and the kept end begins, for an output larger than `room`.

    Each gets half, or more if it needs that for `context_lines` lines and the other can spare it.
    """
    start_needs = output.after_newlines(context_lines, 0, room + 1)
    end_needs = output.size - last_lines(output, context_lines, room + 1)
    share = room // 2
    if start_needs + end_needs <= room:
        share = min(max(share, start_needs), room - end_needs)
    stop = start_within(output, share)
    return stop, end_within(output, room - stop)


def start_within(output: Output, room: int) -> int:
    """Whole lines or, if not even one fits, whole characters."""
    return output.before_newlines(1, 0, room) or output.boundary_before(room)


def end_within(output: Output, room: int) -> int:
    """Whole lines or, if not even one fits, whole characters."""
    earliest = output.size - room
    line_start = output.after_newlines(1, earliest - 1)
    return line_start if line_start < output.size else output.boundary_after(earliest)


def last_lines(output: Output, count: int, reach: int) -> int:
    """Where the last `count` lines begin, looking back no further than `reach` bytes."""
    if not count:
        return output.size
    return output.before_newlines(count, output.size - reach, output.size - 1)
