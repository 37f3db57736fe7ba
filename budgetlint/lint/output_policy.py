"""The policy's ceilings on one tool's output, for the value in effect: written or by default."""

import math
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from budgetlint.core.budget import Budget, OutputCap, output_cap
from budgetlint.core.config.document import Document
from budgetlint.core.file_type import FileType
from budgetlint.core.findings import Finding
from budgetlint.core.output.tokens import BYTES_PER_TOKEN
from budgetlint.core.rules import OVER_POLICY
from budgetlint.core.syntax.source import Source, Span
from budgetlint.core.wording import count, quote
from budgetlint.core.workspace import Workspace
from budgetlint.lint.options import Options
from budgetlint.lint.startup import Start
from budgetlint.runtimes.registry import runtimes

OUTPUT_CEILINGS = {"max-output-bytes": "byte", "max-output-lines": "line"}


class Excess(NamedTuple):
    """One limit that is over one ceiling."""

    budget: Budget
    cap: OutputCap
    option: str
    ceiling: int
    amount: float


def check_file(
    source: Source, kind: FileType, options: Options, workspace: Workspace
) -> Iterator[Finding]:
    """Report the limits that this file sets and, if it is a whole agent's config, its defaults."""
    for document in () if kind.checks_policy else kind.documents(source):
        if budget := kind.budget_of(document, workspace):
            yield from _check_budget(budget, document, options.policy)


def _check_budget(
    budget: Budget, document: Document, policy: Mapping[str, Any]
) -> Iterator[Finding]:
    source = document.source
    has_sessions = runtimes()[budget.runtime].handshake is not None
    for excess in _excesses(budget, budget.output_caps(), policy):
        span = excess.cap.setting.span
        if span and span.source.path == source.path:  # else the file that sets it reports it
            finding = _finding(excess, Span(source, span.start, span.end))
            is_session = has_sessions and not budget.name
            yield _for_project(finding, excess, budget.folder) if is_session else finding
    if not has_sessions and document.root:
        start = document.root.start
        for excess in _excesses(budget, _default_caps(budget), policy):
            yield _finding(excess, Span(source, start, start + 1))


def defaults_over_ceiling(start: Start, options: Options) -> tuple[Path | None, list[Excess]]:
    """Return a session's defaults that are too high, and the file in which they are reported.

    That is the project's file of settings or, if there is none, the file of options.
    """
    budget = start.budget
    found = list(_excesses(budget, _default_caps(budget), options.policy))
    paths = (file.path for file in budget.files if file.scope != "local")
    own = (path for path in paths if path.is_relative_to(start.root) and not options.excludes(path))
    return next(own, options.path) if found else None, found


def default_finding(excess: Excess, start: Start, span: Span) -> Finding:
    return _for_project(_finding(excess, span), excess, start.root)._replace(old_amount=0)


def _default_caps(budget: Budget) -> Iterator[OutputCap]:
    """Yield the limits that are in effect because no file of the team sets a lower one."""
    written = [cap for cap in budget.output_caps() if cap.setting.origin != "local"]
    if any("alone" in cap.setting.field.schema["x-output-cap"] for cap in written):
        return
    unenforced = {finding.span.source.path for finding in budget.unenforced_limits()}
    for name, setting in budget.resolved.items():
        shared = next(
            (each for each in (setting, *setting.shadows) if each.origin != "local"), None
        )
        if not shared or shared.span or not shared.value or not (cap := output_cap(name, shared)):
            continue
        if name in budget.computed_settings():
            continue
        limits = budget.output_limits(shared.field.schema["x-output-cap"].get("tool"))
        names = {limits.bytes_setting, limits.tokens_setting} - {name} if cap.max_bytes else set()
        lower = {
            other: each
            for other, each in budget.resolved.items()
            if other in names and each.span and each.origin != "local"
            if "x-output-cap" not in each.field.schema or each.span.source.path not in unenforced
        }
        if not lower:
            yield cap
        for other, each in lower.items():
            if "x-output-cap" not in each.field.schema:  # else it is judged where it is written
                yield OutputCap(other, each, limits.max_bytes)


def _excesses(
    budget: Budget, caps: Iterable[OutputCap], policy: Mapping[str, Any]
) -> Iterator[Excess]:
    for cap in caps:
        for option, amount in zip(OUTPUT_CEILINGS, (cap.max_bytes, cap.max_lines), strict=True):
            if amount is not None and amount > policy.get(option, math.inf):
                yield Excess(budget, cap, option, policy[option], amount)


def _finding(excess: Excess, span: Span) -> Finding:
    budget, cap, option, ceiling, amount = excess
    unit, is_written = OUTPUT_CEILINGS[option], cap.setting.span is not None
    size = f"any number of {unit}s" if amount == math.inf else count(math.ceil(amount), unit)
    cause = quote(cap.name)
    if not is_written:
        cause = f"{runtimes()[budget.runtime].title}'s default for {cause}"
    problem = f"{cause} lets the model get {size}, over the policy's `{option}` of {ceiling:,}"
    finding = OVER_POLICY.at(span, problem, _remedy(excess))
    return finding._replace(subject=option, amount=amount, old_amount=amount if is_written else 0)


def _for_project(finding: Finding, excess: Excess, root: Path) -> Finding:
    """To a baseline, a limit and its default are one finding, in whichever file they show."""
    return finding._replace(project=root, identity=(excess.budget.runtime, excess.cap.name))


def _remedy(excess: Excess) -> str:
    """Say what to write, in the value's own unit where that is known."""
    _, cap, option, ceiling, amount = excess
    value, most = cap.setting.value, count(ceiling, OUTPUT_CEILINGS[option])
    if isinstance(value, bool) or (isinstance(value, str) and value.isalpha()):
        return f"Remove it, and set a limit of at most {most}"
    if amount == math.inf or (isinstance(value, int) and value <= 0):
        return f"Set a limit of at most {most}"
    if isinstance(value, int) and amount in (value, value * BYTES_PER_TOKEN):
        return f"Set it to {ceiling * value // int(amount)} or less"
    return f"Lower it to {most} or less, at {BYTES_PER_TOKEN} bytes a token"
