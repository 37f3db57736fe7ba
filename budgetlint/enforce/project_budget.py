"""Finds the limits for our own cut, where the user named no budget."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import reduce

from budgetlint.core.budget import Budget, OutputLimits, Selection, ToolOutput
from budgetlint.core.budget_spec import BudgetSpec, Faults, Loaded, Tools
from budgetlint.core.config.layers import Layer
from budgetlint.core.config.schema import Field
from budgetlint.core.errors import BudgetError
from budgetlint.core.output.tokens import CLAUDE
from budgetlint.core.wording import listing, quote
from budgetlint.core.workspace import Workspace, absolute
from budgetlint.enforce.runtime_choice import NoRuntime, choose_budget, file_flags, runtimes_in_use
from budgetlint.enforce.shapers import Mode
from budgetlint.runtimes.registry import open_budget, runtimes

_WITHOUT_BUDGET = OutputLimits(10 * 1024, decodes=False)


def combined(budgets: Sequence[Budget], selection: Selection, workspace: Workspace) -> Budget:
    """Return one budget that fits all of these, for when any of their runtimes may read the result.

    With no budgets, it limits every tool to 10 KB.
    """

    def settings(_: Budget, tool: str | None) -> Layer:
        return {name: each for budget in budgets for name, each in budget.settings(tool).items()}

    def output(_: Budget, tool: str | None) -> ToolOutput:
        limits = [budget.output_limits(tool) for budget in budgets]
        return ToolOutput(None, reduce(_within_both, limits or [_WITHOUT_BUDGET]))

    notes = [note for budget in budgets for note in budget.notes]
    faults = Faults(
        dropped=[finding for budget in budgets for finding in budget.dropped],
        warnings=[finding for budget in budgets for finding in budget.warnings],
    )
    spec = BudgetSpec(
        "combined",
        Field({}),
        lambda selection, _: Loaded(absolute(selection.folder), notes=notes),
        output,
        tools=Tools() if budgets else Tools(mcp_name=None),
        token_estimator=budgets[0].token_estimator if budgets else CLAUDE,
        settings=settings,
        faults=lambda _: faults,
    )
    return Budget(spec, selection, workspace)


def budget_to_enforce(selection: Selection, max_bytes: int | None = None) -> Budget:
    """Return the named budget, else the project's only agent, else all limits that its files set.

    If there is none, the limit is 10 KB. With `max_bytes`, no file is read unless one is named.
    """
    if selection.agent or selection.runtime or selection.assignments or file_flags(selection):
        return choose_budget(selection)
    workspace = Workspace()
    if max_bytes is not None:
        return combined([], selection, workspace)
    default, others = open_budget(selection, workspace), list(_with_caps(selection, workspace))
    if not others:
        fallback = default if default.name else combined([], selection, workspace)
        fallback.notes = default.notes
        return fallback
    names = dict.fromkeys(budget.runtime for budget in others)
    if default.name:
        note = f"the agent {quote(default.name)} applies; --runtime chooses {listing(names)}"
        default.notes = [*default.notes, note]
        return default
    chosen = others[0] if len(others) == 1 else combined(others, selection, workspace)
    chosen.notes = [*default.notes, *chosen.notes]
    if len(others) > 1:
        note = (
            f"the output is cut to fit every budget here ({listing(names, 'and')}); --runtime or "
            "-a picks one"
        )
        chosen.notes = [*chosen.notes, note]
    return chosen


def budget_to_preview(
    selection: Selection, mode: Mode | None, max_bytes: int | None
) -> tuple[Budget, Mode | None]:
    """Return the budget and the cut for a preview. The mode None means the runtime's own cut."""
    if mode or max_bytes:
        return budget_to_enforce(selection, max_bytes), mode or "focus"
    try:
        return choose_budget(selection), None
    except NoRuntime:
        budget = combined([], selection, Workspace())
        budget.notes = [
            "no budget was found here, so this is the 10 KB cut of `budget run`. Use -a or "
            "--runtime to see a runtime's own cut"
        ]
        return budget, "focus"


def within_calling_runtime(budget: Budget, selection: Selection) -> Budget:
    """Add the limits of the runtime whose shell started us, unless the user chose a budget."""
    if selection.agent or selection.runtime or selection.assignments or budget.name:
        return budget
    workspace, budgets = Workspace(), [budget]
    for name, runtime in runtimes().items():
        if name != budget.runtime and workspace.environ.get(runtime.shell_variable or ""):
            with suppress(BudgetError, OSError):
                budgets.append(open_budget(selection._replace(runtime=name), workspace))
    if len(budgets) == 1:
        return budget
    both = combined(budgets, selection, workspace)
    # Remarks on the user's own settings would be repeated with every command.
    both.dropped, both.warnings = budget.dropped, budget.warnings
    both.notes = budget.notes
    return both


def _within_both(one: OutputLimits, other: OutputLimits) -> OutputLimits:
    def least(*caps: int | None) -> int | None:
        return min((cap for cap in caps if cap is not None), default=None)

    max_bytes = least(one.max_bytes, other.max_bytes)
    max_lines = least(one.max_lines, other.max_lines)
    shares = [each.token_share for each in (one, other) if each.token_share]
    return OutputLimits(
        max_bytes,
        max_lines,
        least(max_bytes, one.max_bytes_on_failure, other.max_bytes_on_failure),
        head_lines=least(one.head_lines, other.head_lines),
        tail_lines=least(one.tail_lines, other.tail_lines),
        saves=one.saves and other.saves,
        bytes_setting=(one if one.max_bytes == max_bytes else other).bytes_setting,
        lines_setting=(one if one.max_lines == max_lines else other).lines_setting,
        tokens_setting=one.tokens_setting or other.tokens_setting,
        token_share=(lambda text: max(share(text) for share in shares)) if shares else None,
        decodes=one.decodes or other.decodes,
    )


def _with_caps(selection: Selection, workspace: Workspace) -> Iterator[Budget]:
    """Yield the budgets whose project files limit output. Broken ones are skipped.

    The agent may have changed into a subfolder since its session started, so parents count too.
    """
    start = absolute(selection.folder)
    for candidate in runtimes_in_use(selection, workspace):
        with suppress(BudgetError, OSError):
            for folder in workspace.repository_folders(start) or [start]:
                there = candidate._replace(folder=folder)
                if open_budget(there, workspace.without_user_config).output_caps():
                    yield open_budget(there, workspace).raise_if_invalid()
                    break
