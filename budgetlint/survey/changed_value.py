"""One row of `budget diff`."""

from pathlib import Path
from typing import Any, NamedTuple


class Side(NamedTuple):
    """A value in one of the two revisions."""

    value: Any
    text: str
    """The value for a person to read."""


class ChangedValue(NamedTuple):
    runtime: str | None
    """None for the policy, which holds for every runtime."""
    name: str | None
    """The agent's name. None for a session."""
    field: str
    before: Side | None
    """None for something that is new."""
    after: Side | None
    """None for something that is gone."""
    path: Path
    line: int | None = None
    """Where the new value is written, if it is."""
    is_looser: bool | None = None
    """None where the change is neither looser nor tighter."""
    tool: str | None = None
    note: str = ""
    folder: Path | None = None
    """For a folder's settings, that folder."""
    is_inherited: bool = False
    """Whether neither value stands in the budget's own files."""
