"""Abbyfile's shaping of tool output, byte for byte, flaws included."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from budgetlint.core.config.units import INT64_MAX
from budgetlint.core.output.output import CONTINUATIONS, Output
from budgetlint.core.output.shaping import Part, Shaped, Shaper, first_bytes
from budgetlint.core.output.store import Store, StoreError
from budgetlint.core.wording import count
from budgetlint.runtimes.abbyfile.output.notices import DEGRADE_NOTE, marker, pointer


@dataclass(frozen=True)
class Limits:
    """One tool's effective values, taken literally: config.yaml can supply zeros and negatives."""

    max_output_lines: int
    max_output_bytes: int
    on_overflow: str
    head_lines: int
    tail_lines: int

    def exceeded_by(self, output: Output) -> list[str]:
        exceeded = []
        if 0 < self.max_output_lines <= output.newlines:
            exceeded.append("context_budget.max_output_lines")
        if 0 < self.max_output_bytes < output.size:
            exceeded.append("context_budget.max_output_bytes")
        return exceeded


class AbbyfileShaper(Shaper):
    def __init__(
        self,
        limits: Limits,
        tool: str,
        store: Store | None,
        find_caveats: Callable[[Output], Iterable[str]] = lambda output: (),
    ) -> None:
        self._find_caveats = find_caveats
        self.limits = limits
        self.tool = tool
        self.store = store
        if limits.on_overflow != "passthrough":
            self.max_lines = max(limits.max_output_lines, 0) or None
            self.max_bytes = max(limits.max_output_bytes, 0) or None

    def shape(self, output: Output, *, save: bool = False) -> Shaped:
        exceeded = self.limits.exceeded_by(output)
        if not exceeded or self.limits.on_overflow == "passthrough":
            return Shaped.unchanged(output, exceeded)

        uri, suffix, warnings = None, b"", []
        if self.limits.on_overflow == "spill":
            try:
                if self.store is None:
                    raise StoreError("there is no agent to save it for; name one with -a")
                uri = self.store.put(self.tool, output, save=save).uri
                suffix = pointer(uri)
            except StoreError as error:
                suffix = DEGRADE_NOTE
                warnings.append(
                    f"the full output could not be saved, so the text that was cut is lost: {error}"
                )
        parts, flaws = self._compose(output, suffix)
        strategy = "spill" if uri else "head-tail"
        return Shaped(output, parts, strategy, exceeded, uri, warnings + flaws)

    def caveats(self, output: Output) -> list[str]:
        return list(self._find_caveats(output))

    def _compose(self, output: Output, suffix: bytes) -> tuple[list[Part], list[str]]:
        """The parts of an overflowing output's result, and the warnings about them."""
        head, notice, tail = self._preview(output)
        parts = [*head, notice, *tail]
        warnings = []
        if self.max_bytes and size_of(parts) + len(suffix) > self.max_bytes:
            parts = _cut(output, parts, self.max_bytes - len(suffix))
            marker_start = size_of(head)
            lost = ["the marker"] if size_of(parts) < marker_start + len(notice) else []
            if tail or size_of(parts) < marker_start:
                lost.append("the end of the output")
            warnings.append(
                f"the byte cap cuts off {' and '.join(lost)}; "
                "raise max_output_bytes, or lower head_lines and tail_lines"
            )
            if len(suffix) > self.max_bytes:
                warnings.append(
                    f"the closing note alone is {count(len(suffix), 'byte')}, and Abbyfile "
                    "returns all of it, although that is over the byte cap"
                )
        parts.append(suffix)
        if self.max_lines and (lines := lines_of(output, parts)) > self.max_lines:
            warnings.append(
                f"the result still has {count(lines, 'line')}: max_output_lines only decides when "
                "to cut, and head_lines and tail_lines decide what is kept"
            )
        return parts, warnings

    def _preview(self, output: Output) -> tuple[list[Part], bytes, list[Part]]:
        """Head, marker and tail before the byte cap."""
        lines = output.newlines + 1
        head, tail = self.limits.head_lines, self.limits.tail_lines
        if head + tail == 0:
            head = 1
        if _int64(head + tail) >= lines:
            head, tail = lines, 0
        notice = marker(_int64(lines - head - tail), output.size)

        head_parts: list[Part] = [range(output.size), b"\n"]
        if head < lines:
            head_parts = [range(output.after_newlines(head))]
        end = output.before_trailing(b"\n")
        start = output.before_newlines(tail)
        return head_parts, notice, [b"\n", range(start, end)] if start < end else []


def size_of(parts: Sequence[Part]) -> int:
    return sum(map(len, parts))


def lines_of(output: Output, parts: Sequence[Part]) -> int:
    """The lines in the parts, as Abbyfile counts them: a final newline starts one more."""
    return 1 + sum(
        output.count_newlines(part.start, part.stop)
        if isinstance(part, range)
        else part.count(b"\n")
        for part in parts
    )


def _cut(output: Output, parts: Sequence[Part], size: int) -> list[Part]:
    """The first `size` bytes, cut as Go does: back over continuation bytes, valid UTF-8 or not."""
    kept = first_bytes(parts, size + 1)
    while kept:
        last = kept.pop()
        if isinstance(last, range):
            last = range(last.start, output.before_trailing(CONTINUATIONS, last.start, last.stop))
        else:
            last = last.rstrip(CONTINUATIONS)
        if last:
            return [*kept, last[:-1]]
    return []


def _int64(number: int) -> int:
    """The number wrapped to 64 bits, as Go's sums are."""
    return (number + INT64_MAX + 1) % 2**64 - INT64_MAX - 1
