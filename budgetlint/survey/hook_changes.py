"""Changes in whether our hook runs, and in what it does."""

from collections.abc import Iterator
from pathlib import Path

from budgetlint.core.hooks.status import HookStatus
from budgetlint.enforce.hooks import HOOKED_RUNTIMES
from budgetlint.survey.changed_value import ChangedValue, Side
from budgetlint.survey.inventory import Inventory

_FIELD = "budget_hook"
_INSTALLED, _MISSING = Side(True, "installed"), Side(False, "not installed")


def hook_changes(old: Inventory, new: Inventory) -> Iterator[ChangedValue]:
    """The changes in the root and in each folder with settings. A change is reported once."""
    with_settings = (found for side in (old, new) for found in side.budgets if found.is_folder)
    sessions = {(found.budget.runtime, found.place) for found in with_settings}
    sessions |= {(runtime, new.start) for runtime in (*old.runtimes_in_use, *new.runtimes_in_use)}
    seen = set()
    for runtime, folder in sorted(sessions):
        if runtime in HOOKED_RUNTIMES:
            before, after = (side.hook_in(runtime, folder) for side in (old, new))
            for change in _changes(runtime, before, after) if before and after else ():
                if (key := (runtime, change.field, change.path)) not in seen:
                    seen.add(key)
                    yield change


def _changes(runtime: str, before: HookStatus, after: HookStatus) -> Iterator[ChangedValue]:
    paths: list[Path] = [*after.paths, *before.paths]
    if before.installed != after.installed:
        sides = (_INSTALLED, _MISSING) if before.installed else (_MISSING, _INSTALLED)
        yield ChangedValue(runtime, None, _FIELD, *sides, paths[0], is_looser=before.installed)
    # An effect also ends when its limit is deleted. That has a row of its own, and leaves no gap.
    elif new_gaps := [gap for gap in after.gaps if gap not in before.gaps]:
        for name in sorted(before.effects.keys() - after.effects.keys()):
            sides = Side(True, "on"), Side(False, "off")
            field = f"{_FIELD}.{name}"
            yield ChangedValue(
                runtime, None, field, *sides, paths[0], is_looser=True, note=new_gaps[0]
            )
