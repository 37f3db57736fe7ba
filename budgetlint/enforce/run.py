"""A command's output under a budget, whether the command succeeds or fails."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import NamedTuple

from budgetlint.core.budget import Budget, OutputLimits
from budgetlint.core.output.options import NO_OUTPUT_OPTIONS, OutputOptions
from budgetlint.core.output.output import Output
from budgetlint.core.output.plain_text import PlainText
from budgetlint.core.output.shaping import Shaped
from budgetlint.core.output.spool import Spool
from budgetlint.core.output.store import StoreError
from budgetlint.enforce.process import Ending, run_process
from budgetlint.enforce.prompts import PromptWatcher
from budgetlint.enforce.recording import Recording, RecordingStore
from budgetlint.enforce.shapers import Mode, cutter_for, limits_for, runnable, spill_pointer

Remark = tuple[str, str]
"""A label and a message, for stderr."""


class Outcome(NamedTuple):
    ending: Ending
    shaped: Shaped
    remarks: Sequence[Remark]
    shown: bytes
    """What was passed to `show_prompt` while the command ran."""


@contextmanager
def run_shaped(
    command: Sequence[str],
    budget: Budget,
    tool: str,
    mode: Mode = "focus",
    max_bytes: int | None = None,
    remarks: Sequence[Remark] = (),
    options: OutputOptions = NO_OUTPUT_OPTIONS,
    show_prompt: Callable[[bytes], None] | None = None,
) -> Iterator[Outcome]:
    """Run a command and cut its output. The outcome can be read until the block ends."""
    is_uncut = options.is_uncut(shlex.join(command))

    def our_limits(*, failed: bool) -> OutputLimits:
        return (
            OutputLimits(None) if is_uncut else limits_for(budget, tool, max_bytes, failed=failed)
        )

    has_byte_cap = our_limits(failed=False).max_bytes is not None
    with closing(Recording(tool, endless=has_byte_cap)) as raw, closing(Spool()) as plain:
        prompts = PromptWatcher(raw, show_prompt)
        ending = run_process(command, raw.write, prompts.on_silence)
        remarks = [*remarks, *_remarks_on(ending, raw)]
        limits = our_limits(failed=ending.exit_code != 0)
        # Codes and frames use up no budget: an output that fits without them is shown whole.
        shaped, converter = None, PlainText()
        if _convert_within(limits, raw, converter, plain):
            lost_frames = converter.frames_dropped and limits.saves
            all_remarks = [*remarks, *(_point_to_frames(raw) if lost_frames else [])]
            if _leaving_room_for(all_remarks, limits).holds(plain):
                shaped, remarks = Shaped.unchanged(plain), all_remarks
        if shaped is None:
            limits, store = _leaving_room_for(remarks, limits, prompts.shown), RecordingStore(raw)
            pointer = partial(spill_pointer, plain=raw.has_codes)
            cutter = cutter_for(limits, tool, mode, store, pointer, options.keep_lines)
            shaped = cutter.shape(raw, save=True)
        warnings = [("warning", warning) for warning in shaped.warnings]
        yield Outcome(ending, shaped, [*remarks, *warnings], prompts.shown)


def _remarks_on(ending: Ending, raw: Recording) -> Iterator[Remark]:
    if ending.open_pipe:
        running = "a background process is still running"
        try:
            command = runnable(f"budget spill tail {raw.keep_late_output(ending.open_pipe)}")
            yield "note", f"{running}; `{command}` prints its further output"
        except (StoreError, OSError) as error:
            yield "warning", f"{running}, and its further output cannot be saved: {error}"
    if ending.crash:
        yield "note", f"a signal ended the command: {ending.crash}"


def _convert_within(limits: OutputLimits, raw: Output, converter: PlainText, plain: Spool) -> bool:
    """Write the plain text, but give up as soon as it is over a cap."""
    with suppress(StoreError):  # the middle was not kept
        for chunk in converter.stream(raw.chunks()):
            plain.write(chunk)
            if not limits.holds_size_of(plain):
                return False
        return True
    return False


def _point_to_frames(raw: Recording) -> list[Remark]:
    """A note on where the dropped progress frames are, since they may have been data."""
    try:
        command = runnable(f"budget spill read {raw.keep().id} --bytes 0:1999")
    except StoreError:
        return []
    return [("note", f"overwritten progress lines are left out: `{command}`")]


def _leaving_room_for(
    remarks: Sequence[Remark], limits: OutputLimits, shown: bytes = b""
) -> OutputLimits:
    """The limits less what the remarks and the prompts take, since an agent gets stderr too.

    They never take over half.
    """
    size = sum(len(f"\n{label}: {text}\n".encode(errors="replace")) for label, text in remarks)
    size += len(shown)
    lines = len(remarks) + bool(remarks) + shown.count(b"\n")

    def less(cap: int | None, taken: int) -> int | None:
        return cap - taken if cap is not None and 2 * taken <= cap else cap

    return limits._replace(
        max_bytes=less(limits.max_bytes, size), max_lines=less(limits.max_lines, lines)
    )
