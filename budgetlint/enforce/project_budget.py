"""The budget that our cutter works within, where the user named none."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import reduce
from itertools import islice
from pathlib import Path

from budgetlint.core.budget import Budget, OutputLimits, Selection, ToolOutput
from budgetlint.core.budget_spec import BudgetSpec, Faults, Loaded, Tools
from budgetlint.core.config.layers import Layer
from budgetlint.core.config.schema import Field
from budgetlint.core.discovery import Discovery
from budgetlint.core.errors import BudgetError, UnknownField
from budgetlint.core.runtime import Runtime
from budgetlint.core.walk import repository_of, walk
from budgetlint.core.wording import listing, quote
from budgetlint.core.workspace import Workspace, absolute
from budgetlint.runtimes.registry import DEFAULT_RUNTIME, open_budget, runtimes

_MOST_FILES = 1000


def combined(budgets: Sequence[Budget], selection: Selection, workspace: Workspace) -> Budget:
    """Return one budget that fits all of these, for when any of their runtimes may read the result.

    With no budgets it sets no limit.
    """

    def settings(_: Budget, tool: str | None) -> Layer:
        return {name: each for budget in budgets for name, each in budget.settings(tool).items()}

    def output(_: Budget, tool: str | None) -> ToolOutput:
        limits = (budget.output_limits(tool) for budget in budgets)
        return ToolOutput(None, reduce(_within_both, limits, OutputLimits(None, decodes=False)))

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
        settings=settings,
        faults=lambda _: faults,
    )
    return Budget(spec, selection, workspace)


def budget_to_enforce(selection: Selection, max_bytes: int | None = None) -> Budget:
    """The one named; else the project's only agent; else all that its files set; else defaults.

    With `max_bytes`, no file is read unless the selection asks for one.
    """
    workspace = Workspace()
    if selection.agent or selection.runtime:
        return open_budget(selection, workspace)
    if selection.assignments or selection.flags.keys() - _tolerated_flags():
        return _accepting_assignments(selection, workspace)
    if max_bytes is not None:
        return combined([], selection, workspace)
    default, others = open_budget(selection, workspace), list(_with_caps(selection, workspace))
    if not others:
        return default
    names = dict.fromkeys(budget.runtime for budget in others)
    if default.name:
        note = f"the agent {quote(default.name)} applies; --runtime chooses {listing(names)}"
        default.notes = [*default.notes, note]
        return default
    chosen = others[0] if len(others) == 1 else combined(others, selection, workspace)
    chosen.notes = [*default.notes, *chosen.notes]
    if len(others) > 1:
        note = f"this fits every budget here ({listing(names, 'and')}); --runtime or -a picks one"
        chosen.notes = [*chosen.notes, note]
    return chosen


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
    shares = [room.token_share for room in (one, other) if room.token_share]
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


def _tolerated_flags() -> set[str]:
    flags = (flag for runtime in runtimes().values() for flag in runtime.flags)
    return {flag.name for flag in flags if flag.topic == "counting"}


def _accepting_assignments(selection: Selection, workspace: Workspace) -> Budget:
    """The budget of the first runtime in use that knows the fields of `--set`."""
    try:
        return open_budget(selection, workspace)
    except UnknownField:
        for candidate in _in_use(selection, workspace):
            with suppress(BudgetError):
                return open_budget(candidate, workspace)
        raise


def _with_caps(selection: Selection, workspace: Workspace) -> Iterator[Budget]:
    """Budgets for which the project's own files limit output. Nobody asked for a broken one."""
    for candidate in _in_use(selection, workspace):
        with suppress(BudgetError, OSError):
            if open_budget(candidate, workspace.without_user_config).output_caps():
                yield open_budget(candidate, workspace).raise_if_invalid()


def _in_use(selection: Selection, workspace: Workspace) -> Iterator[Selection]:
    """A selection for each runtime that the project shows signs of, except the default one."""
    folder = absolute(selection.folder)
    root = repository_of(folder)
    above = [path for path in folder.parents if root is None or path.is_relative_to(root)]
    folders = [folder, *(path for path in above if path != workspace.home)]
    for name, runtime in runtimes().items():
        if name == DEFAULT_RUNTIME:
            continue
        if not runtime.markers:
            for path in _files_of(runtime, root or folder, workspace):
                yield selection._replace(runtime=name, agent=str(path))
        elif any((path / marker).exists() for path in folders for marker in runtime.markers):
            yield selection._replace(runtime=name)


def _files_of(runtime: Runtime, root: Path, workspace: Workspace) -> Iterator[Path]:
    """The files of a runtime that has no fixed place for them. It looks one level down only."""
    paths = islice(walk(root, enters=lambda folder: folder.parent == root), _MOST_FILES)
    return (source.path for source in Discovery(runtime.file_types).find(paths, workspace))
