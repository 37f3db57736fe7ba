"""A hook's focus on an output whose whole text is in a file that the model can read."""

from collections.abc import Callable, Sequence
from pathlib import Path

from budgetlint.core.cutter.cutter import Cutter
from budgetlint.core.cutter.notices import Fetch
from budgetlint.core.output.folder_store import FolderStore
from budgetlint.core.output.output import Output
from budgetlint.core.output.plain_text import plain_text
from budgetlint.core.output.shaping import Shaped
from budgetlint.core.output.store import SavedOutput


class _KnownFile(FolderStore):
    """The store of one output that the runtime, or the caller, saves under a name of its own."""

    def __init__(self, path: Path) -> None:
        super().__init__(path.parent)
        self._path = str(path)

    def put(self, tool: str, output: Output, *, save: bool = True) -> SavedOutput:
        return SavedOutput(self._path, self._path, self._path, tool, output.size, 0)


def _file_pointer(saved: SavedOutput, fetch: Fetch) -> str:
    """The notice of how to get more. It names no command, since that would need a permission."""
    return (
        f"Full output saved to: {saved.location}\n"
        f"More: read {fetch.unit} {fetch.first}-{fetch.last} of that file, or search it"
    )


def focus_cutter(
    max_bytes: int, max_lines: int | None, path: Path, keep_lines: Sequence[str]
) -> Cutter:
    return Cutter(
        max_bytes,
        max_lines,
        focus=True,
        store=_KnownFile(path),
        pointer=_file_pointer,
        clean=plain_text,
        keep_lines=keep_lines,
    )


def cut_to_fit(cutter: Cutter, output: Output, finish: Callable[[str], str] = str) -> Shaped | None:
    """The cut as `finish` rewrites it, within the cutter's caps. None if they leave no room.

    `finish` may add text, and so does decoding a byte that is not UTF-8.
    """
    assert cutter.max_bytes
    most_bytes, most_lines = cutter.max_bytes, cutter.max_lines
    size, lines = most_bytes - len(finish("").encode(errors="replace")), most_lines
    while size > 0 and (lines is None or lines > 0):
        shaped = cutter.with_caps(size, lines).shape(output)
        data = finish(shaped.text).encode(errors="replace")
        extra_bytes = len(data) - most_bytes
        extra_lines = data.count(b"\n") + 1 - most_lines if most_lines else 0
        if extra_bytes <= 0 and extra_lines <= 0:
            return shaped._replace(parts=[data], strategy="focus")
        if extra_bytes > 0:
            size = min(size, shaped.size) - min(extra_bytes, (size + 1) // 2)
        if lines and extra_lines > 0:
            lines = min(lines, shaped.lines + 1) - extra_lines
    return None
