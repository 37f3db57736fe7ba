"""Points out a catalogue of agents or skills, which no runtime loads and so no walk checks."""

import os
import shlex
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from budgetlint.core.discovery import Discovery
from budgetlint.core.file_type import FileType
from budgetlint.core.syntax.source import relative_path
from budgetlint.core.wording import count, printable
from budgetlint.core.workspace import read_file
from budgetlint.lint.file_checker import FileChecker
from budgetlint.runtimes.registry import kinds

_MOST_FOLDERS_NAMED = 3


def notes_on_unchecked(checker: FileChecker) -> Iterator[str]:
    """Yield a note for each kind of which the walk passed over more files than it checked."""
    passed_over = [path for path, (_, runtimes) in checker.clean.items() if not runtimes]
    checked = len(checker.report.checked)
    for kind in (each for each in kinds() if each.usual_folder):
        inside = f"{os.sep}{kind.usual_folder}{os.sep}"
        paths = [path for path in passed_over if inside in path]
        found = list(_folders_of(kind, paths, checker)) if len(paths) > checked else []
        if len(found) > checked:
            folders = dict(Counter(sorted(found)).most_common(_MOST_FOLDERS_NAMED))
            command = shlex.join(["budgetlint", "--kind", kind.name, *folders])
            yield (
                f"{count(len(found), 'file')} in `{kind.usual_folder}` folders that no runtime "
                f"loads went unchecked. To check such files, run `{printable(command)}`"
            )


def _folders_of(kind: FileType, paths: list[str], checker: FileChecker) -> Iterator[str]:
    """Yield the usual folder of each file that looks like this kind."""
    linter, alike = checker.linter, Discovery([kind._replace(confirm=None)])
    read = partial(read_file, inputs=checker.walked)
    for path in paths:
        above, inside, _ = f"/{relative_path(Path(path))}".partition(f"/{kind.usual_folder}/")
        # A hidden folder, such as `.cursor`, belongs to some other program.
        is_hidden = any(each.startswith(".") and each != ".." for each in above.split("/"))
        with suppress(OSError):
            is_alike = inside and not is_hidden and alike.read(path, linter.workspace, read)
            if is_alike and not linter.excludes(path):
                yield (above + inside).strip("/")
