"""A command's output under a budget, whether the command succeeds or fails."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import NamedTuple

from budgetlint.core.budget import Budget, OutputLimits
from budgetlint.core.output.output import Output
from budgetlint.core.output.plain_text import PlainText
from budgetlint.core.output.shaping import Shaped
from budgetlint.core.output.spool import Spool
from budgetlint.core.output.store import StoreError
from budgetlint.enforce.process import run_process
from budgetlint.enforce.recording import Recording, RecordingStore
from budgetlint.enforce.shapers import Mode, cutter_for, room_for, runnable, spill_pointer

Remark = tuple[str, str]
"""A label and a message, for stderr."""

_LEFT_RUNNING = ("note", "a background process is still running; its further output is dropped")


class Outcome(NamedTuple):
    exit_code: int
    shaped: Shaped
    remarks: Sequence[Remark]


@contextmanager
def run_shaped(
    command: Sequence[str],
    budget: Budget,
    tool: str,
    mode: Mode = "focus",
    max_bytes: int | None = None,
    remarks: Sequence[Remark] = (),
) -> Iterator[Outcome]:
    """Run a command and cut its output. The outcome can be read until the block ends."""
    has_byte_cap = room_for(budget, tool, max_bytes).max_bytes is not None
    with closing(Recording(tool, endless=has_byte_cap)) as raw, closing(Spool()) as plain:
        ending = run_process(command, raw.write)
        remarks = [*remarks, *[_LEFT_RUNNING] * ending.left_running]
        if ending.killed_by:
            remarks.append(("note", f"a signal ended the command: {ending.killed_by}"))
        room = room_for(budget, tool, max_bytes, failed=ending.exit_code != 0)
        # Codes and frames use up no budget: an output that fits without them is shown whole.
        shaped, converter = None, PlainText()
        if _convert_within(room, raw, converter, plain):
            lost_frames = converter.frames_dropped and room.saves
            all_remarks = [*remarks, *(_point_to_frames(raw) if lost_frames else [])]
            if _leaving_room_for(all_remarks, room).holds(plain):
                shaped, remarks = Shaped.unchanged(plain), all_remarks
        if shaped is None:
            room, store = _leaving_room_for(remarks, room), RecordingStore(raw)
            pointer = partial(spill_pointer, plain=raw.has_codes)
            shaped = cutter_for(room, tool, mode, store, pointer).shape(raw, save=True)
        warnings = [("warning", warning) for warning in shaped.warnings]
        yield Outcome(ending.exit_code, shaped, [*remarks, *warnings])


def _convert_within(room: OutputLimits, raw: Output, converter: PlainText, plain: Spool) -> bool:
    """Write the plain text, but give up as soon as it is over a cap."""
    with suppress(StoreError):  # the middle was not kept
        for chunk in converter.stream(raw.chunks()):
            plain.write(chunk)
            if not room.holds_size_of(plain):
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


def _leaving_room_for(remarks: Sequence[Remark], room: OutputLimits) -> OutputLimits:
    """The room less what the remarks take, since an agent gets stderr too.

    They never take over half.
    """
    size = sum(len(f"\n{label}: {text}\n".encode(errors="replace")) for label, text in remarks)
    lines = len(remarks) + bool(remarks)

    def less(cap: int | None, taken: int) -> int | None:
        return cap - taken if cap is not None and 2 * taken <= cap else cap

    return room._replace(
        max_bytes=less(room.max_bytes, size), max_lines=less(room.max_lines, lines)
    )
