"""Reads and writes the file of a baseline."""

import json
import math
import os
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from budgetlint.core.errors import UsageError
from budgetlint.core.files import change_file
from budgetlint.core.syntax.source import MAX_BYTES, Source, display_path
from budgetlint.core.workspace import Workspace, absolute
from budgetlint.lint.baseline import VERSION, Baseline, BaselineEntry

_FORMAT = "budgetlint-baseline"


def read_baseline(path: Path, workspace: Workspace) -> Baseline:
    """The baseline in a file. Raises UsageError if that is missing or is no baseline."""

    def read() -> Baseline:
        try:
            return _parse(workspace.read(path))
        except OSError as error:
            raise _refusal(path, error.strerror) from None

    return workspace.remember((read_baseline, path), read)


def _parse(source: Source) -> Baseline:
    try:
        data = json.loads(source.text_without_bom)
        if data[_FORMAT] in (1, VERSION):
            entries = [_entry(each, source.path.parent) for each in data["findings"]]
            return Baseline(entries, data[_FORMAT])
    except json.JSONDecodeError as error:
        raise _refusal(source.path, f"line {error.lineno} is not valid JSON") from None
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
        pass
    raise _refusal(source.path, "it is not in the format that this version writes")


def _entry(fields: dict[str, Any], folder: Path) -> BaselineEntry:
    is_project, amount = "project" in fields, fields.get("amount", 0)
    return BaselineEntry(
        absolute(folder / fields["project" if is_project else "path"]),
        str(fields["rule"]),
        str(fields.get("key", "")),
        tuple(map(str, fields.get("about", ()))),
        math.inf if amount == "unlimited" else float(amount),
        is_project,
    )


def _refusal(path: Path, cause: str | None) -> UsageError:
    name = display_path(path)
    remedy = f"Make it with `budgetlint --write-baseline {name}`"
    return UsageError(f"cannot read the baseline {name}: {cause}. {remedy}")


def write_baseline(
    path: Path,
    entries: Iterable[BaselineEntry],
    keeps: Callable[[BaselineEntry], bool],
    *,
    is_whole: bool,
) -> None:
    """Replace the file's entries, except those that `keeps`: the ones that were not checked.

    An older format is upgraded only if `is_whole`, which says that the whole project was checked.
    """
    new = list(entries)
    renewed = {entry._replace(amount=0) for entry in new if entry.is_project}

    def rewritten(old: Source | None) -> str:
        before = _existing(old, is_whole=is_whole)
        kept = [each for each in before.entries if each._replace(amount=0) not in renewed]
        # One line for each, sorted, so that git's diffs and merges stay small.
        lines = sorted(_line(entry, path.parent) for entry in (*filter(keeps, kept), *new))
        listed = ",".join(f"\n    {line}" for line in lines)
        version = VERSION if is_whole else before.version
        text = f'{{\n  "{_FORMAT}": {version},\n  "findings": [{listed}\n  ]\n}}\n'
        if len(text) > MAX_BYTES:
            raise UsageError("too many findings for a baseline. Ignore the most frequent rule")
        return text.replace("\n", old.newline_at(0)) if old else text

    change_file(path, rewritten)


def _existing(old: Source | None, *, is_whole: bool) -> Baseline:
    """One that is damaged, as by a merge conflict, can be replaced only as a whole."""
    if old and old.text.strip():
        if _FORMAT not in old.text:
            name = display_path(old.path)
            raise UsageError(
                f"{name} exists and is not a baseline. Delete it, or name another file"
            )
        with suppress(UsageError) if is_whole else nullcontext():
            return _parse(old)
    return Baseline([])


def _line(entry: BaselineEntry, folder: Path) -> str:
    path = Path(os.path.relpath(entry.path, folder)).as_posix()
    fields = {
        "project" if entry.is_project else "path": path,
        "rule": entry.rule,
        "key": entry.key,
        "about": entry.about,
        "amount": "unlimited" if entry.amount == math.inf else math.ceil(entry.amount),
    }
    return json.dumps({name: value for name, value in fields.items() if value})
