"""How the effective budgets of two revisions differ."""

from collections.abc import Hashable, Iterator
from pathlib import Path

from budgetlint.core.budget import Budget
from budgetlint.core.config.layers import Setting
from budgetlint.core.syntax.source import display_path
from budgetlint.core.wording import quote
from budgetlint.runtimes.registry import runtimes
from budgetlint.survey.changed_value import ChangedValue, Side
from budgetlint.survey.found_budget import COMPUTED, FoundBudget
from budgetlint.survey.git import Comparison
from budgetlint.survey.hook_changes import hook_changes
from budgetlint.survey.inventory import Inventory
from budgetlint.survey.looseness import is_looser
from budgetlint.survey.pairing import pair_up
from budgetlint.survey.policy_changes import policy_changes
from budgetlint.survey.startup_changes import startup_changes, subagent_start_change


class Difference:
    """What changed between the two sides of a comparison, and what could not be compared."""

    def __init__(self, comparison: Comparison, startup_allowance: int = 0) -> None:
        self.labels = comparison.labels
        self.values: list[ChangedValue] = []
        self.notes: list[str] = []
        """Agents that are new, gone or renamed, and values that have ceased to apply."""
        self.unseen = [
            f"not compared: the submodule {quote(name)} changed. Run `budget diff` in it"
            for name in comparison.submodules
        ]
        """Changes that may hide a budget's, though nothing is broken."""
        self.faults: list[str] = []
        """Budgets that could not be compared, each with the cause."""
        self.is_broken_now = False
        """Whether one of the faults is on the newer side, where it may have lifted a limit."""
        if not comparison.changed:
            return
        old, new = _inventories(comparison)
        self._sides = old, new
        self.faults += new.unreadable
        self.is_broken_now = bool(new.unreadable)
        for before, after in pair_up(old.budgets, new.budgets):
            self._compare(before, after)
            if before and after:
                self.values += subagent_start_change(before, after, startup_allowance)
        self.values = _without_repeats(self.values)
        self.values += startup_changes(old, new, startup_allowance)
        self.values += hook_changes(old, new)
        self.values += policy_changes(old, new)
        self.values.sort(key=lambda value: value.runtime or "")
        self.faults = list(dict.fromkeys(self.faults))
        self.unseen = list(dict.fromkeys(self.unseen))

    def _compare(self, before: FoundBudget | None, after: FoundBudget | None) -> None:
        either = after or before
        assert either
        if either.is_folder:
            before = before or _inherited(self._sides[0], either)
            after = after or _inherited(self._sides[1], either)
        faults = [
            f"not compared, because it has an error in {label}: {fault}"
            for label, side in zip(self.labels, (before, after), strict=True)
            for fault in (side.faults if side else ())
        ]
        if faults:
            is_unchanged = len(faults) == 2 and _texts(before) == _texts(after)
            if not is_unchanged:
                self.faults += faults
                self.is_broken_now |= bool(after and after.faults)
            return
        self.notes += _what_became_of(before, after)
        self.notes += _new_caveats(before, after)
        if after and _texts(before) != _texts(after):
            self.unseen += (f"not compared: {each}" for each in after.computed())
        if before and after:
            self.values += _changed_values(before, after)
        else:
            self.values += _own_values(either, before is None)


def _inventories(comparison: Comparison) -> tuple[Inventory, Inventory]:
    """Most files hold no budget. They are read once, if nothing changed that they are judged by."""
    before, after, changed = comparison.before, comparison.after, comparison.changed
    old = Inventory(before, other=after, changed=changed)
    is_alike = (
        before.names == after.names
        and changed.isdisjoint(old.consulted)
        and not any(side.link_target(name) for side in (before, after) for name in changed)
    )
    skipped = {name: each for name, each in old.skipped.items() if is_alike and name not in changed}
    return old, Inventory(after, other=before, changed=changed, skipped=skipped)


def _inherited(inventory: Inventory, like: FoundBudget) -> FoundBudget:
    """The settings of a folder that has no file of its own on this side."""
    budget = inventory.settings_of(like.budget.runtime, like.place)
    return FoundBudget(budget, inventory.snapshot, like.place)


def _texts(found: FoundBudget | None) -> list[str]:
    return [source.text for source in found.sources.values()] if found else []


def _what_became_of(before: FoundBudget | None, after: FoundBudget | None) -> Iterator[str]:
    def described(found: FoundBudget) -> str:
        title, name = runtimes()[found.budget.runtime].title, found.budget.name
        what = f"agent {quote(name)}" if name else "config"
        return f"{title} {what} ({quote(display_path(found.place))})"

    if before and not after:
        yield f"{described(before)} is gone"
    elif after and not before:
        yield f"{described(after)} is new"
    elif before and after and before.budget.name and before.budget.name != after.budget.name:
        yield f"{described(after)} was called {quote(before.budget.name)}"


def _new_caveats(before: FoundBudget | None, after: FoundBudget | None) -> list[str]:
    known = {finding.message for finding in before.caveats} if before else set()
    return [after.worded(f) for f in after.caveats if f.message not in known] if after else []


def _own_values(found: FoundBudget, is_new: bool) -> Iterator[ChangedValue]:
    """The values of an agent that is on one side alone. A new one is measured by the defaults."""
    for name, setting in found.settings.items():
        if found.owns(setting):
            side, value = _side(found.budget, setting), _row(found, name)
            if is_new:
                looser = is_looser(setting.field, setting.field.default, setting.value) or None
                yield value._replace(after=side, line=setting.line, is_looser=looser)
            else:
                yield value._replace(before=side)


def _changed_values(before: FoundBudget, after: FoundBudget) -> Iterator[ChangedValue]:
    for name, known in (before.settings | after.settings).items():
        tool = after.budget.tool_of(name) or before.budget.tool_of(name)
        old, new = (_effective(side, name, tool, known) for side in (before, after))
        is_known = COMPUTED not in (old.origin, new.origin)
        written = new.span or old.span
        if _same(old.value, new.value) if is_known else not written:
            continue
        path = written.source.path if written else next(iter(after.sources or before.sources))
        yield _row(after, name)._replace(
            before=_side(after.budget, old),
            after=_side(after.budget, new),
            path=path if new.span or after.is_folder else after.place,
            line=new.line,
            is_looser=is_looser(new.field, old.value, new.value) if is_known else None,
            tool=tool,
            note=new.note,
            is_inherited=not (before.owns(old) or after.owns(new)),
        )


def _row(found: FoundBudget, field: str) -> ChangedValue:
    """A row for one field of this budget, still without its values."""
    budget = found.budget
    folder = budget.folder if budget.loaded.is_per_folder else None
    row = ChangedValue(budget.runtime, budget.name, field, None, None, found.place)
    return row._replace(tool=budget.tool_of(field), folder=folder)


def _side(budget: Budget, setting: Setting) -> Side:
    if setting.origin == COMPUTED:
        return Side(None, "set at run time")
    is_default = setting.origin == "default" and setting.value is not None
    return Side(setting.value, budget.show(setting) + (" (default)" if is_default else ""))


def _effective(found: FoundBudget, name: str, tool: str | None, like: Setting) -> Setting:
    """A field's value, also where only the other side lists it, as for a tool's own value."""
    if name in found.computed_settings:
        return Setting(None, COMPUTED, like.field)
    if name in found.settings:
        return found.settings[name]
    inherited = found.budget.inherited_setting(name, tool) if tool else None
    return inherited or Setting(like.field.default, "default", like.field)


def _without_repeats(changes: list[ChangedValue]) -> list[ChangedValue]:
    """A change that folders inherit unaltered has one row, that of the topmost folder."""
    shown: dict[Hashable, list[Path]] = {}
    repeats = set()
    layered = [(change.folder, change) for change in changes if change.folder]
    for folder, change in sorted(layered, key=lambda each: len(each[0].parts)):
        values = (repr(side and side.value) for side in (change.before, change.after))
        key = (change.runtime, change.name, change.field, *values)
        above = shown.setdefault(key, [])
        if change.is_inherited and any(map(folder.is_relative_to, above)):
            repeats.add(id(change))
        else:
            above.append(folder)
    return [change for change in changes if id(change) not in repeats]


def _same(one: object, other: object) -> bool:
    if isinstance(one, list) and isinstance(other, list):
        return sorted(map(str, one)) == sorted(map(str, other))
    return one == other
