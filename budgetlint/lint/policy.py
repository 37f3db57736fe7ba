"""The team's ceilings, for every runtime: on tool output, and on what loads at the start."""

import math
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from budgetlint.core.budget import Budget, OutputCap
from budgetlint.core.errors import UsageError
from budgetlint.core.file_type import FileType
from budgetlint.core.findings import Finding
from budgetlint.core.handshake import Handshake
from budgetlint.core.output.tokens import BYTES_PER_TOKEN
from budgetlint.core.rules import OVER_POLICY
from budgetlint.core.syntax.source import Source, Span, relative_path
from budgetlint.core.wording import count, printable, quote
from budgetlint.core.workspace import Workspace
from budgetlint.lint.options import STARTUP_CEILING, Options
from budgetlint.lint.startup import Start
from budgetlint.runtimes.registry import handshake_of, runtimes, runtimes_with


def check_policy(
    source: Source,
    kinds: Sequence[FileType],
    sessions: Sequence[Start],
    options: Options,
    workspace: Workspace,
) -> Iterator[Finding]:
    """Report the policy's breaches. The user's files and variables play no part."""
    workspace, policy = workspace.without_user_config, options.policy
    if "max-output-bytes" in policy or "max-output-lines" in policy:
        for kind in kinds:
            for budget in () if kind.checks_policy else _budgets_in(source, kind, workspace):
                for cap in budget.output_caps():
                    yield from _check_cap(cap, source, policy)
    if STARTUP_CEILING in policy:
        around = starts_over_ceiling(sessions, options)
        starts = [start for start in around if start.blamed == source.path]
        for kind in kinds:
            starts += _agent_start(source, kind, options, workspace)
        if starts:
            yield _startup_breach(_first_line(source, kinds[0]), starts, policy[STARTUP_CEILING])


def _budgets_in(source: Source, kind: FileType, workspace: Workspace) -> list[Budget]:
    documents = kind.documents(source)
    return [budget for each in documents if (budget := kind.budget_of(each, workspace))]


def _check_cap(cap: OutputCap, source: Source, policy: Mapping[str, Any]) -> Iterator[Finding]:
    span = cap.setting.span
    if span is None or span.source.path != source.path:
        return  # reported with the file that sets it
    for unit, amount in (("byte", cap.max_bytes), ("line", cap.max_lines)):
        option = f"max-output-{unit}s"
        if amount is None or amount <= (ceiling := policy.get(option, math.inf)):
            continue
        size, remedy = f"any number of {unit}s", _remedy(cap, amount, ceiling, unit)
        if amount != math.inf:
            size = count(math.ceil(amount), unit)
        message = (
            f"{quote(cap.name)} lets the model get {size}, "
            f"over the policy's `{option}` of {ceiling:,}"
        )
        finding = OVER_POLICY.at(Span(source, span.start, span.end), message, remedy)
        yield finding._replace(subject=option, amount=amount)


def _remedy(cap: OutputCap, amount: float, ceiling: int, unit: str) -> str:
    """In the value's own unit where that is known."""
    value = cap.setting.value
    if isinstance(value, bool) or (isinstance(value, str) and value.isalpha()):
        return f"Remove it, and set a limit of at most {count(ceiling, unit)}"
    if amount == math.inf or (isinstance(value, int) and value <= 0):
        return f"Set a limit of at most {count(ceiling, unit)}"
    if isinstance(value, int) and amount in (value, value * BYTES_PER_TOKEN):
        return f"Set it to {ceiling * value // int(amount)} or less"
    return f"Lower it to {count(ceiling, unit)} or less, at {BYTES_PER_TOKEN} bytes a token"


class Breach(NamedTuple):
    """A start that is over the ceiling, and the file that answers for it."""

    who: str
    handshake: Handshake
    blamed: Path | None
    flags: str
    """Those with which `budget handshake` lists it."""


def starts_over_ceiling(starts: Sequence[Start], options: Options) -> Iterator[Breach]:
    for runtime, root, handshake, _ in starts:
        if handshake.tokens > options.policy[STARTUP_CEILING]:
            paths = (text.path for text in handshake.loaded if text.path)
            own = (
                each for each in paths if each.is_relative_to(root) and not options.excludes(each)
            )
            title, blamed = runtimes()[runtime].title, next(own, options.path)
            yield Breach(title, handshake, blamed, f"--runtime {runtime}")


def _agent_start(
    source: Source, kind: FileType, options: Options, workspace: Workspace
) -> list[Breach]:
    """An agent's start if it is over the ceiling, unless shared files alone are to blame."""
    budget = kind.budget(source, workspace)
    if not budget or not budget.name or budget.refusals:
        return []
    if budget.runtime not in runtimes_with("handshake"):
        return []
    try:
        handshake = handshake_of(budget)
    except UsageError:
        return []  # the agent's own file is not at hand
    total, ceiling = handshake.tokens, options.policy[STARTUP_CEILING]
    own = _share(handshake, source.path)
    if total <= ceiling or (total - own > ceiling and own <= ceiling):
        return []
    flags = f"-a {shlex.quote(relative_path(source.path))}"
    return [Breach(f"the agent {quote(budget.name)}", handshake, source.path, flags)]


def _share(handshake: Handshake, path: Path) -> int:
    return sum(text.tokens for text in handshake.loaded if text.path == path)


def _first_line(source: Source, kind: FileType) -> Span:
    """The line to report: the first of the file's settings, where a comment can waive it."""
    start = next((each.root.start for each in kind.documents(source) if each.root), 0)
    return Span(source, start, source.line_end(start))


def _startup_breach(span: Span, starts: Sequence[Breach], ceiling: int) -> Finding:
    """One finding for a file, also where several runtimes load it."""
    worst, *others = sorted(starts, key=lambda start: -start.handshake.tokens)
    total = worst.handshake.tokens
    own = _share(worst.handshake, span.source.path)
    message = (
        f"{worst.who} loads about {count(total, 'token')} at the start"
        + (f" ({own:,} from this file)" if 0 < own < total else "")
        + f", over the policy's `{STARTUP_CEILING}` of {ceiling:,}"
        + "".join(f"; {other.who} loads {other.handshake.tokens:,}" for other in others)
    )
    command = f"budget handshake {printable(worst.flags)}"
    remedy = f"Cut {count(total - ceiling, 'token')}. `{command}` lists what is loaded"
    finding = OVER_POLICY.at(span, message, remedy)
    return finding._replace(subject=STARTUP_CEILING, amount=total)
