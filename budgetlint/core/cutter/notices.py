"""What the cutter says in place of the text that it hides."""

from collections.abc import Sequence
from typing import NamedTuple

from budgetlint.core.cutter.pieces import Place
from budgetlint.core.output.store import SavedOutput
from budgetlint.core.wording import count


class Fetch(NamedTuple):
    """The hidden piece that is most worth reading next. It fits the same caps."""

    unit: str
    """`lines` or `bytes`."""
    first: int
    last: int
    """It is included. Lines count from 1, and bytes from 0."""


def spill_command(saved: SavedOutput, fetch: Fetch, *, plain: bool = False) -> str:
    piece = f"--{fetch.unit} {fetch.first}:{fetch.last}"
    if plain:
        piece += " --plain"
    return f"More: `budget spill read {saved.id} {piece}` (`spill search` finds text)"


def gap_marker(start: Place, stop: Place, *, is_end: bool = False) -> bytes:
    """A line of its own that says what lies between two places."""
    ends_whole = stop.starts_line or is_end
    first, last = start.line + (not start.starts_line), stop.line - (stop.starts_line or not is_end)
    if start.line == stop.line and not (start.starts_line or ends_whole):
        hidden = [f"{count(stop.offset - start.offset, 'byte')} of line {start.line}"]
    else:
        hidden = [] if start.starts_line else [f"rest of line {start.line}"]
        if first <= last:
            hidden.append(f"line {first}" if first == last else f"lines {first}-{last}")
        if not ends_whole:
            hidden.append(f"start of line {stop.line}")
    marker = f"[{', '.join(hidden)} hidden]\n".encode()
    return marker if start.starts_line else b"\n" + marker


def hidden_amount(lines: int, total_lines: int, size: int) -> str:
    """How much is hidden, in words. `lines` counts those that are not shown whole."""
    if not size:  # only colour codes and progress frames were left out
        return "no line hidden"
    where = f", in {lines:,} of {total_lines:,} lines" if total_lines > 1 else ""
    return f"{count(size, 'byte')} hidden{where}"


def hidden_errors(number: int, lines: Sequence[int]) -> str:
    places = ", ".join(map(str, lines))
    if number > len(lines):
        places += ", ..."
    return f"{count(number, 'error line')} did not fit" + (f": {places}" if lines else "")


def repeat_note(number: int) -> bytes:
    return f"[{number:,} lines in all are like the one above]\n".encode()


def wanted_lines_hidden(first: int) -> str:
    return f"[from line {first} on, not all lines that match `keep-lines` fit]"
