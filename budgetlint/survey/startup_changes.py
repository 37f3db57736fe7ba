"""Changes in what loads at the start: its size, and the servers and hooks that add to it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from budgetlint.core.errors import BudgetError
from budgetlint.core.handshake import Handshake, Unmeasured
from budgetlint.core.secrets import mask_secrets
from budgetlint.runtimes.registry import handshake_of, runtimes
from budgetlint.survey.changed_value import ChangedValue, Side
from budgetlint.survey.found_budget import FoundBudget
from budgetlint.survey.inventory import Inventory

STARTUP_TOKENS = "startup_tokens"
_UNMEASURED_FIELDS = {"MCP server": "mcp_server", "hook": "context_hook", "URL": "instruction_url"}


class _Starts(NamedTuple):
    runtime: str
    name: str | None
    before: Handshake
    after: Handshake


def startup_changes(old: Inventory, new: Inventory, allowance: int) -> Iterator[ChangedValue]:
    """Changes in what loads at the start. Growth counts as looser only past the `allowance`."""
    # A runtime loads AGENTS.md whether or not the other side has its settings.
    used = {*old.runtimes_in_use, *new.runtimes_in_use}
    before = {(cost.runtime, cost.name): cost.handshake for cost in old.startup_costs(used)}
    for runtime, name, handshake in new.startup_costs(used):
        if (runtime, name) in before:
            starts = _Starts(runtime, name, before[runtime, name], handshake)
            yield from _size_change(starts, new.start, allowance)
            yield from _unmeasured_changes(starts, new.start)


def subagent_start_change(
    before: FoundBudget, after: FoundBudget, allowance: int
) -> Iterator[ChangedValue]:
    """The change in a sub-agent's start, if its own file changed.

    Growth in shared instructions is reported once, for the session.
    """
    runtime, name = after.budget.runtime, after.budget.name
    is_subagent = name and runtimes()[runtime].scopes and runtimes()[runtime].handshake
    if not is_subagent or before.faults or after.faults:
        return
    old, new = ([source.text for source in side.sources.values()] for side in (before, after))
    if old != new:
        with suppress(BudgetError):  # the source of a generated file may be missing
            starts = _Starts(runtime, name, handshake_of(before.budget), handshake_of(after.budget))
            yield from _size_change(starts, after.place, allowance)


def _size_change(starts: _Starts, root: Path, allowance: int) -> Iterator[ChangedValue]:
    before, after = starts.before.tokens, starts.after.tokens
    if before == after:
        return
    growth: dict[Path, int] = {}
    for sign, handshake in ((-1, starts.before), (1, starts.after)):
        for text in handshake.loaded:
            path = text.path or root
            growth[path] = growth.get(path, 0) + sign * text.tokens
    pick = max if after > before else min
    is_allowed = 0 < after - before <= allowance
    yield ChangedValue(
        starts.runtime,
        starts.name,
        STARTUP_TOKENS,
        Side(before, f"{before:,}"),
        Side(after, f"{after:,}"),
        pick(growth, key=growth.__getitem__),
        is_looser=None if is_allowed else after > before,
        note=f"{after - before:+,}, estimated" + (", within the allowance" if is_allowed else ""),
    )


def _unmeasured_changes(starts: _Starts, root: Path) -> Iterator[ChangedValue]:
    before, after = (
        {(each.kind, each.name): each for each in handshake.unmeasured}
        for handshake in (starts.before, starts.after)
    )
    for key, either in (before | after).items():
        old, new = _unmeasured_side(before.get(key)), _unmeasured_side(after.get(key))
        if old != new:
            yield ChangedValue(
                starts.runtime,
                starts.name,
                _UNMEASURED_FIELDS[either.kind],
                old,
                new,
                either.path or root,
                is_looser=bool(new) and (not old or either.always_loaded),
                note="its size is not measured",
            )


def _unmeasured_side(source: Unmeasured | None) -> Side | None:
    if source is None:
        return None
    text = mask_secrets(source.name) + (" (always loaded)" if source.always_loaded else "")
    return Side(text, text)
