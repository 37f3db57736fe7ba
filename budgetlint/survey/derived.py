"""Values that no runtime has as a setting: the size of the start, servers, hooks, the policy."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from budgetlint.core.config.schema import load_schema
from budgetlint.core.config.values import shown
from budgetlint.core.errors import UsageError
from budgetlint.core.handshake import Handshake, Unmeasured
from budgetlint.core.rules import OVER_POLICY
from budgetlint.core.secrets import mask_secrets
from budgetlint.lint.options import STARTUP_CEILING, SUBAGENT_CEILING, Options, options_for
from budgetlint.survey.changed_value import ChangedValue, Side
from budgetlint.survey.inventory import Inventory
from budgetlint.survey.looseness import is_looser

STARTUP_TOKENS = "startup_tokens"
_UNMEASURED_FIELDS = {"MCP server": "mcp_server", "hook": "context_hook", "URL": "instruction_url"}
_SEVERITIES = ["error", "warning", "info", "ignored"]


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


def policy_changes(old: Inventory, new: Inventory) -> Iterator[ChangedValue]:
    """Changes in the policy of each folder that has options on either side."""
    policy = load_schema("options").properties["policy"]
    for folder in sorted(old.option_folders() | new.option_folders()):
        with suppress(UsageError):  # The linter reports faulty options.
            before, after = (options_for(folder / "file", side.snapshot) for side in (old, new))
            path = after.path if after.folder == folder else before.path
            if not path or path.parent != folder:
                continue
            for name, field in policy.properties.items():
                was, now = (side.policy.get(name, field.default) for side in (before, after))
                if name == SUBAGENT_CEILING and was != now:  # unset, it is the sessions' ceiling
                    was = was or before.policy.get(STARTUP_CEILING)
                    now = now or after.policy.get(STARTUP_CEILING)
                if was != now:
                    sides = _policy_side(was), _policy_side(now)
                    looser = is_looser(field, was, now)
                    yield ChangedValue(None, None, f"policy.{name}", *sides, path, is_looser=looser)
            was, now = _severity_of_a_breach(before), _severity_of_a_breach(after)
            if was != now and before.policy and after.policy:
                name, sides = f"severity.{OVER_POLICY.name}", (Side(was, was), Side(now, now))
                looser = _SEVERITIES.index(now) > _SEVERITIES.index(was)
                yield ChangedValue(None, None, name, *sides, path, is_looser=looser)


def _policy_side(value: Any) -> Side:
    return Side(value, "(not set)" if value in (None, []) else shown(value))


def _severity_of_a_breach(options: Options) -> str:
    rule, values = OVER_POLICY.name, options.values
    if rule in values.get("ignore", ()) or rule not in (values.get("select") or [rule]):
        return "ignored"
    return str(values.get("severity", {}).get(rule, OVER_POLICY.severity))
