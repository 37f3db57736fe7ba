"""Chooses limits on output from the sizes that a replay saw, and words how to save settings."""

import json
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from budgetlint.core.budget import Budget, Selection
from budgetlint.core.errors import BudgetError
from budgetlint.core.savings import Cap, OutputSetting, Suggestion
from budgetlint.enforce.replay.measure import Replay
from budgetlint.enforce.replay.meter import Plan
from budgetlint.enforce.replay.results import Large, Results
from budgetlint.enforce.replay.simulation import FEWEST_SESSIONS
from budgetlint.enforce.replay.tally import SizeHistogram, Tally
from budgetlint.runtimes.registry import open_budget, runtimes

_ONE_CUT_IN = 10
# Below these a cut saves little and costs a second call; above them a result is large by any use.
_BYTES = 4 * 1024, 16 * 1024
_LINES = 50, 200


class Trial(NamedTuple):
    """Suggested limits on output, and the recorded results under them."""

    suggestion: Suggestion
    commands: Sequence[str]
    results: Results


def try_limits(replay: Replay, writer: str) -> Trial | None:
    """Choose and measure limits, in the budget of the sessions that this runtime wrote."""
    selection = replay.plan.budgets[writer]
    budget = budget_to_change(selection, replay.plan)
    if not (suggestion := _suggest_limits(replay, budget)):
        return None
    suggested = selection._replace(assignments=suggestion.assignments)
    budgets = {
        name: suggested if each == selection else each for name, each in replay.plan.budgets.items()
    }
    results = replay.large_results.under(budgets, replay.results)
    return Trial(suggestion, commands_for(suggestion, budget, selection), results)


def budget_to_change(selection: Selection, plan: Plan) -> Budget:
    """Advice from the sessions of all projects belongs in the user's own settings."""
    has_users_file = "user" in runtimes()[selection.runtime or ""].savings.files
    is_users = plan.spans_projects and has_users_file and not selection.agent
    return open_budget(selection._replace(scope="user") if is_users else selection)


def _suggest_limits(replay: Replay, budget: Budget) -> Suggestion | None:
    """Limits that fit the replayed results, or None where none would cut anything."""
    tallies = replay.results.ranked_tools()
    priced = replay.large_results.by_tool if replay.account.sessions >= FEWEST_SESSIONS else {}

    def cap_of(tools: Collection[str]) -> Cap:
        large = [each for tool in tools for each in priced.get(tool, ())]
        return _cap(Tally.of([tallies[tool] for tool in tools]), large)

    by_name: dict[str, list[str]] = {}
    for tool, tally in tallies.items():
        by_name.setdefault(budget.tool_name(tally.common_name), []).append(tool)
    tools = {name: cap_of(recorded) for name, recorded in by_name.items()}
    output, overall = runtimes()[budget.runtime].savings.output, cap_of(tallies)
    if isinstance(output, OutputSetting):
        return _one_limit(output, budget, tools, overall)
    return output(budget, tools, overall) if output else None


def _one_limit(
    setting: OutputSetting, budget: Budget, tools: Mapping[str, Cap], overall: Cap
) -> Suggestion | None:
    caps = [overall]
    if setting.tools:
        caps = [cap for tool, cap in tools.items() if re.fullmatch(setting.tools, tool)]
    value = max((cap.max_bytes or 0 for cap in caps), default=0) // setting.bytes_each
    if not value or not is_lower(budget, setting.field, value):
        return None
    return suggest_value(budget, setting.field, value, setting.remark)


def is_lower(budget: Budget, field: str, value: float) -> bool:
    """Whether it would tighten the limit. A value from `--set` is not in any file yet."""
    setting = budget.settings().get(field)
    if setting is None or setting.origin == "command_line":
        return True
    return not (isinstance(setting.value, int | float) and 0 < setting.value <= value)


def suggest_value(
    budget: Budget, field: str, value: object, remark: str = "", *, by_hand: bool = False
) -> Suggestion:
    """One setting, for the file that sets it already: in a weaker one it would be shadowed."""
    files = runtimes()[budget.runtime].savings.files
    setting = budget.settings().get(field)
    origins = [each.origin for each in (setting, *setting.shadows)] if setting else []
    scope = next(each for each in (budget.selection.scope or "", *origins, *files) if each in files)
    if ".toml" in files[scope]:
        text = f"{field} = {json.dumps(value)}"
        advice = f"Put this in {files[scope]}, above the first table."
    else:
        nested = value
        for key in reversed(field.split(".")):
            nested = {key: nested}
        text, advice = json.dumps(nested, indent=2), f"Merge this into {files[scope]}."
    spelt = value if isinstance(value, str) else json.dumps(value)
    options = None if by_hand else {"scope": scope}
    return Suggestion(f"{text}\n", f"{advice} {remark}".strip(), [f"{field}={spelt}"], options)


def commands_for(suggestion: Suggestion, budget: Budget, selection: Selection) -> list[str]:
    """The commands that save a suggestion.

    There are none where the budget has no file to change.
    """
    if suggestion.set_options is None:
        return []
    try:
        if "scope" not in suggestion.set_options:
            budget.config_path()
    except BudgetError:
        return []
    scope = {"scope": None} if selection.agent else {}  # a scope would outrank the named file
    options = {"runtime": budget.runtime, "agent": selection.agent, **selection.flags}
    options |= {**suggestion.set_options, **scope}
    words = [word for name, value in options.items() if value for word in (f"--{name}", value)]
    commands = [
        shlex.join(["budget", "config", "set", *assignment.rsplit("=", 1), *words])
        for assignment in suggestion.assignments
    ]
    return [*commands, *filter(None, [suggestion.last_command])]


def _cap(tally: Tally, large: Sequence[Large]) -> Cap:
    widths = tally.line_widths
    usual = (cap for cap in widths.caps if widths.count_over(cap) <= widths.count // _ONE_CUT_IN)
    line_bytes = next(usual, widths.caps[-1])
    max_bytes = _best(_gentle(tally.sizes, *_BYTES), [(each.size, each) for each in large])
    max_lines = _best(_gentle(tally.lines, *_LINES), [(each.lines, each) for each in large])
    return Cap(max_bytes, max_lines, line_bytes)


def _best(caps: Sequence[int], measured: Sequence[tuple[int, Large]]) -> int | None:
    """The cap that saves most under stress, or else the first. A cut of a little only loses."""

    def stress_saving(cap: int) -> float:
        return sum(
            each.price.saving(each.tokens, each.tokens * (1 - cap / amount))[1]
            for amount, each in measured
            if amount > cap
        )

    return max(caps, key=stress_saving, default=None)


def _gentle(spread: SizeHistogram, least: int, most: int) -> list[int]:
    """The caps within bounds that cut some results, but few."""
    caps = [cap for cap in spread.caps if least <= cap <= most]
    allowed = max(1, spread.count // _ONE_CUT_IN)
    gentle = [cap for cap in caps if spread.count_over(cap) <= allowed] or [most]
    return [cap for cap in gentle if spread.count_over(cap)]
