"""Abbyfile's cut of a tool's output, byte for byte, flaws included."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial

from budgetlint.core.budget import OutputLimits
from budgetlint.core.config.layers import Layer
from budgetlint.core.config.units import INT64_MAX, format_size
from budgetlint.core.output.output import CONTINUATIONS, Output
from budgetlint.core.output.shaping import Part, Shaped, Shaper, first_bytes
from budgetlint.core.output.store import Store, StoreError
from budgetlint.core.wording import count
from budgetlint.runtimes.abbyfile.files.agent import Agent
from budgetlint.runtimes.abbyfile.files.manifest import Listing
from budgetlint.runtimes.abbyfile.frontmatter.delimiters import GO_SPACE
from budgetlint.runtimes.abbyfile.resolve import BLOCK
from budgetlint.runtimes.abbyfile.tools import BUILT_IN, INSTRUCTIONS_TOOL

DEGRADE_NOTE = "\n(spill unavailable — output truncated)".encode()


def marker(elided_lines: int, original_bytes: int) -> bytes:
    return (
        f"[… {elided_lines} lines / {original_bytes} bytes elided — full output not returned …]"
    ).encode()


def pointer(uri: str) -> bytes:
    text = f"\n\nFull output saved to {uri}. Fetch it if you need the elided detail."
    return text.encode(errors="surrogateescape")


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

    def on_failure(self) -> Shaper | None:
        return _FailedCommand() if self.tool == _SHELL else None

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


class _FailedCommand(Shaper):
    def shape(self, output: Output, *, save: bool = False) -> Shaped:
        return Shaped.unchanged(output)

    def caveats(self, output: Output) -> list[str]:
        return [
            "Abbyfile applies no budget to a command that fails. Its output goes into the error "
            f"message, up to {format_size(_CAPTURED_BYTES)}. To cut it, have the agent call "
            "`budget run -- COMMAND`"
        ]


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


_SHELL = BUILT_IN["Bash"]
_CAPTURED_BYTES = 10 * 1024**2


def runtime_shaper(
    settings: Layer,
    tool: str | None,
    agent: Agent | None,
    listing: Listing | None,
    store: Store | None,
) -> AbbyfileShaper:
    limits, name = _limits(settings), tool or _SHELL
    if name == INSTRUCTIONS_TOOL:
        limits = replace(limits, on_overflow="passthrough")
    return AbbyfileShaper(
        limits, name, store, partial(_caveats, settings, agent, listing, name, limits)
    )


def output_limits(settings: Layer) -> OutputLimits:
    """Return the limits for our cutter. It saves the output unless the author chose otherwise."""
    limits = _limits(settings)
    if limits.on_overflow == "passthrough":
        return OutputLimits(None)
    return OutputLimits(
        max(limits.max_output_bytes, 0) or None,
        max(limits.max_output_lines, 0) or None,
        head_lines=max(limits.head_lines, 0),
        tail_lines=max(limits.tail_lines, 1),
        saves=limits.on_overflow == "spill" or settings[f"{BLOCK}.on_overflow"].origin == "default",
        bytes_setting=f"{BLOCK}.max_output_bytes",
        lines_setting=f"{BLOCK}.max_output_lines",
        decodes=False,
    )


def _limits(settings: Layer) -> Limits:
    return Limits(*(settings[f"{BLOCK}.{field.name}"].value for field in fields(Limits)))


def _caveats(
    settings: Layer,
    agent: Agent | None,
    listing: Listing | None,
    tool: str,
    limits: Limits,
    output: Output,
) -> Iterator[str]:
    if listing and not listing.binary:
        yield (
            "the manifest says `binary: false`, so no Abbyfile binary cuts the output of this "
            "agent's tools"
        )
    if tool == INSTRUCTIONS_TOOL:
        yield f"Abbyfile never cuts the output of `{tool}`"
    if tool == _SHELL and limits.on_overflow != "passthrough" and limits.exceeded_by(output):
        yield (
            "Abbyfile cuts this only if the command exits 0. If it fails, the model gets all of it "
            "(see --failed). `budget run` also cuts the output of a failure"
        )
    is_custom = agent is not None and tool in agent.custom_tools
    policy = settings["command_policy.max_output_bytes"].value
    captured = policy if policy > 0 else _CAPTURED_BYTES
    if (is_custom or tool == _SHELL) and output.size > captured:
        yield (
            f"Abbyfile stops capturing a command's output at {format_size(captured)}, so it would "
            "cut only that part, and never keep the end that is shown here"
        )
    if is_custom and _has_outer_space(output):
        yield (
            "Abbyfile trims the white space around a custom tool's output before it cuts it; this "
            "preview does not, so sizes and line counts can differ"
        )


def _has_outer_space(output: Output) -> bool:
    first = output.read(0, 4).decode(errors="replace")
    last = output.read(max(output.size - 4, 0)).decode(errors="replace")
    return first != first.lstrip(GO_SPACE) or last != last.rstrip(GO_SPACE)
