"""The one interface through which a tool's output is shaped, under any runtime.

shaped = budget.shaper("run_command").shape(Output(text))      # names the URI, saves nothing
shaped = Cutter(8192, focus=True, store=CacheStore()).shape(Output(text), save=True)
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from budgetlint.core.output.output import Output, newlines_in

Part = bytes | range
"""A piece of a result: text that the shaper adds, or a span of the original's bytes."""


class Shaped(NamedTuple):
    """What the model gets. It refers to `original`, so read it while that is still open."""

    original: Output
    parts: Sequence[Part]
    """In order. Give kept text as spans, never as bytes: that is how `lost` is known."""
    strategy: str | None = None
    """What was done, in the runtime's own word (`head-tail`, `offload`). None: nothing was."""
    exceeded: Sequence[str] = ()
    """The limits that the output passed, as the keys that `budget config get` prints."""
    uri: str | None = None
    """Where the whole output is, or would be with `save`."""
    warnings: Sequence[str] = ()
    """Sentences on what went worse than a user expects: a marker cut off, a refused spill."""
    failure: str | None = None
    """Why the save failed, where the runtime has no fallback. `parts` is then the whole output."""
    kept: Sequence[range] | None = None
    """The spans that reach the model, where the runtime rewrites them and so `parts` has bytes."""
    hidden: Sequence[range] | None = None
    """The spans that do not reach the model, where `parts` has cleaned text and so only bytes."""
    hidden_errors: int = 0
    """How many error lines our cutter does not show."""

    @classmethod
    def unchanged(cls, output: Output, exceeded: Sequence[str] = ()) -> "Shaped":
        return cls(output, (range(output.size),), exceeded=exceeded)

    @property
    def changed(self) -> bool:
        return self.strategy is not None

    @property
    def size(self) -> int:
        return sum(map(len, self.parts))

    @property
    def lines(self) -> int:
        """As `Output.lines` counts them."""
        if not self.changed:
            return self.original.lines
        newlines, chunk = 0, b"\n"
        for chunk in filter(None, self.chunks()):
            newlines += newlines_in(chunk)
        return newlines + (not chunk.endswith(b"\n"))

    @property
    def data(self) -> bytes:
        return b"".join(self.chunks())

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")

    def read(self, start: int, stop: int) -> bytes:
        """Return a span of the result, without building the rest."""
        pieces = []
        for part in self.parts:
            span = part[max(start, 0) : max(stop, 0)]
            pieces.append(
                self.original.read(span.start, span.stop) if isinstance(span, range) else span
            )
            start, stop = start - len(part), stop - len(part)
        return b"".join(pieces)

    def chunks(self) -> Iterator[bytes]:
        for part in self.parts:
            if isinstance(part, range):
                yield from self.original.chunks(part.start, part.stop)
            else:
                yield part

    @property
    def lost(self) -> list[range]:
        """The spans of the original that the model does not get."""
        if self.hidden is not None:
            return list(self.hidden)
        parts = self.parts if self.kept is None else self.kept
        kept = [part for part in parts if isinstance(part, range) and part]
        starts = [0, *(span.stop for span in kept)]
        stops = [*(span.start for span in kept), self.original.size]
        return [span for span in map(range, starts, stops) if span]


class Shaper(ABC):
    """One tool's resolved budget, ready for any number of outputs."""

    max_bytes: int | None = None
    """A larger output is changed. None: no such limit. For callers that page within a budget."""
    max_lines: int | None = None
    """The same for lines, counted as the pieces of `split("\\n")`."""
    shapes_failures = False
    """Whether the runtime also does this to the output of a call that failed."""

    @cached_property
    def safe_size(self) -> float:
        """An output no larger, and within `max_lines`, is left alone whatever its text."""
        return self.max_bytes or math.inf

    @abstractmethod
    def shape(self, output: Output, *, save: bool = False) -> Shaped:
        """Without `save` nothing is written, yet the result is the same, URI included.

        An output within the limits must cost next to nothing: replay sends millions.
        """

    def on_failure(self) -> "Shaper | None":
        """What the runtime does to the output of a call that failed. None if it is not known."""
        return self if self.shapes_failures else None

    def caveats(self, output: Output) -> list[str]:
        """Sentences for `budget preview` on what the runtime does before or instead of shaping."""
        return []


def first_bytes(parts: Sequence[Part], size: int) -> list[Part]:
    """The parts that make up the first `size` bytes of a result."""
    starts = accumulate(map(len, parts), initial=0)
    placed = zip(parts, starts, strict=False)
    return [part[: size - start] for part, start in placed if start < size]
