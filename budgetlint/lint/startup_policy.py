"""The policy's ceilings on what a session, or a sub-agent, loads at the start."""

import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from budgetlint.core.errors import UsageError
from budgetlint.core.file_type import FileType
from budgetlint.core.findings import Finding
from budgetlint.core.handshake import Handshake, LoadedText
from budgetlint.core.output.tokens import BYTES_PER_TOKEN
from budgetlint.core.rules import OVER_POLICY
from budgetlint.core.syntax.source import Source, Span, relative_path
from budgetlint.core.wording import count, printable, quote
from budgetlint.core.workspace import Workspace
from budgetlint.lint.options import STARTUP_CEILING, SUBAGENT_CEILING, Options
from budgetlint.lint.startup import Start
from budgetlint.runtimes.registry import handshake_of, runtimes, runtimes_with

_INSTRUCTION_ROLES = ("instructions", "import", "rule")


def file_to_report_in(start: Start, options: Options) -> Path | None:
    """Return the project's largest loaded file if the session is over the ceiling, else None."""
    ceiling = options.policy.get(STARTUP_CEILING)
    if ceiling is None or start.handshake.tokens <= ceiling:
        return None
    paths = (text.path for text in start.handshake.loaded if text.path)
    own = (path for path in paths if path.is_relative_to(start.root) and not options.excludes(path))
    return next(own, options.path)


def check_sessions(
    span: Span, starts: Sequence[Start], options: Options, workspace: Workspace
) -> Iterator[Finding]:
    """Yield a finding for each of these sessions. The linter shows the largest that is new."""
    ceiling = options.policy[STARTUP_CEILING]
    for start in starts:
        runtime = runtimes()[start.runtime]
        others = "".join(
            f"; {runtimes()[other.runtime].title} loads {other.handshake.tokens:,}"
            for other in starts
            if other is not start
        )
        flags = f"--runtime {start.runtime}"
        finding = _breach(
            span, runtime.title, start.handshake, STARTUP_CEILING, ceiling, flags, others
        )
        # The release of version 1 baselines passed over a project with only AGENTS.md.
        was_seen = any(workspace.exists(start.root / marker) for marker in runtime.markers)
        texts = (text for text in start.handshake.loaded if text.role in _INSTRUCTION_ROLES)
        old_amount = _as_counted_before(texts, ceiling) if was_seen else 0
        yield finding._replace(project=start.root, identity=(start.runtime,), old_amount=old_amount)


def check_agent(
    source: Source, line: Callable[[], Span], kind: FileType, options: Options, workspace: Workspace
) -> Iterator[Finding]:
    """Report the start of the agent that this file defines, if it defines one."""
    policy = options.policy
    option = SUBAGENT_CEILING if SUBAGENT_CEILING in policy else STARTUP_CEILING
    budget = kind.budget(source, workspace) if option in policy else None
    if not budget or not budget.name or budget.refusals:
        return
    if budget.runtime not in runtimes_with("handshake"):
        return
    try:
        handshake = handshake_of(budget)
    except UsageError:
        return  # the agent's source file was not found
    if handshake.tokens <= (ceiling := policy[option]):
        return
    flags = f"-a {shlex.quote(relative_path(source.path))}"
    finding = _breach(line(), f"the agent {quote(budget.name)}", handshake, option, ceiling, flags)
    others = [text for text in handshake.loaded if text.path != source.path]
    shared = sum(text.tokens for text in others if text.role in _INSTRUCTION_ROLES)
    is_sessions_fault = shared > max(ceiling, policy.get(STARTUP_CEILING, shared))
    if is_sessions_fault and handshake.tokens - shared <= ceiling:
        # One cause gives one error. A baseline still records this, for when the session shrinks.
        finding = finding._replace(severity="info")
    own = (text for text in handshake.loaded if text.path == source.path)
    yield finding._replace(old_amount=_as_counted_before(own, ceiling))


def _breach(
    span: Span,
    who: str,
    handshake: Handshake,
    option: str,
    ceiling: int,
    flags: str,
    others: str = "",
) -> Finding:
    total = handshake.tokens
    own = sum(text.tokens for text in handshake.loaded if text.path == span.source.path)
    share = f" ({own:,} from this file)" if 0 < own < total else ""
    problem = (
        f"{who} loads about {count(total, 'token')} at the start{share}, "
        f"over the policy's `{option}` of {ceiling:,}{others}"
    )
    command = f"budget handshake {printable(flags)}"
    remedy = (
        f"Cut {count(total - ceiling, 'token')}, or raise the ceiling in the options. "
        f"`{command}` lists what is loaded"
    )
    return OVER_POLICY.at(span, problem, remedy)._replace(subject=option, amount=total)


def _as_counted_before(texts: Iterable[LoadedText], ceiling: int) -> int:
    """Return the least that a version 1 baseline recorded for these texts; 0 if maybe nothing.

    Its release counted 4 bytes a token, and knew fewer kinds of text.
    """
    tokens = sum(text.size for text in texts) // BYTES_PER_TOKEN
    return tokens if tokens > ceiling else 0
