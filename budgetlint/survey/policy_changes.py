"""Changes in the team's policy."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from budgetlint.core.config.schema import load_schema
from budgetlint.core.config.values import shown
from budgetlint.core.errors import UsageError
from budgetlint.core.rules import OVER_POLICY
from budgetlint.lint.options import STARTUP_CEILING, SUBAGENT_CEILING, Options, options_for
from budgetlint.survey.changed_value import ChangedValue, Side
from budgetlint.survey.inventory import Inventory
from budgetlint.survey.looseness import is_looser

_SEVERITIES = ["error", "warning", "info", "ignored"]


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
            if before.policy and after.policy:
                yield from _exemption_changes(before, after, path)


def _exemption_changes(before: Options, after: Options, path: Path) -> Iterator[ChangedValue]:
    """Changes in the patterns of files that the policy does not judge."""
    old, new = _exemptions(before), _exemptions(after)
    for name in old:
        if (was := old[name]) != (now := new[name]):
            # A pattern that starts with `!` takes files back in.
            lifts = (each.startswith("!") == (each in was) for each in was ^ now)
            sides = _policy_side(sorted(was)), _policy_side(sorted(now))
            yield ChangedValue(None, None, name, *sides, path, is_looser=any(lifts))


def _exemptions(options: Options) -> dict[str, set[str]]:
    per_file = options.values.get("per-file-ignores", {}).items()
    return {
        "exclude": set(options.values.get("exclude", ())),
        "per-file-ignores": {pattern for pattern, rules in per_file if OVER_POLICY.name in rules},
    }


def _policy_side(value: Any) -> Side:
    return Side(value, "(not set)" if value in (None, []) else shown(value))


def _severity_of_a_breach(options: Options) -> str:
    rule, values = OVER_POLICY.name, options.values
    if rule in values.get("ignore", ()) or rule not in (values.get("select") or [rule]):
        return "ignored"
    return str(values.get("severity", {}).get(rule, OVER_POLICY.severity))
