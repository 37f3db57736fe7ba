"""The team's policy in every runtime. The user's own files and variables play no part in it."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from budgetlint.core.file_type import FileType
from budgetlint.core.findings import Finding
from budgetlint.core.syntax.source import Source, Span
from budgetlint.core.walk import as_cloned
from budgetlint.core.workspace import Workspace
from budgetlint.lint import output_policy, startup_policy
from budgetlint.lint.options import Options
from budgetlint.lint.startup import Start


def check_policy(
    source: Source,
    kinds: Sequence[FileType],
    starts: Sequence[Start],
    options: Options,
    workspace: Workspace,
) -> Iterator[Finding]:
    """Report the breaches in this file, and the whole project's breaches that are shown in it."""
    workspace = workspace.without_user_config
    line = cache(lambda: _first_line(source, kinds[0], options))
    if _limits_output(options):
        for kind in kinds:
            yield from output_policy.check_file(source, kind, options, workspace)
        for start in starts:
            file, defaults = _defaults_over_ceiling(start, options, workspace)
            if file == source.path:
                yield from (output_policy.default_finding(each, start, line()) for each in defaults)
    if here := [s for s in starts if startup_policy.file_to_report_in(s, options) == source.path]:
        yield from startup_policy.check_sessions(line(), here, options, workspace)
    cloned = as_cloned(workspace, source.path.parent)
    for kind in kinds:
        yield from startup_policy.check_agent(source, line, kind, options, cloned)


def files_with_breaches(
    starts: Sequence[Start], options: Options, workspace: Workspace
) -> list[Path]:
    """Return the files in which the whole project's breaches are shown."""
    files = [startup_policy.file_to_report_in(start, options) for start in starts]
    if _limits_output(options):
        workspace = workspace.without_user_config
        files += [_defaults_over_ceiling(start, options, workspace)[0] for start in starts]
    return list(filter(None, files))


def _limits_output(options: Options) -> bool:
    return not options.policy.keys().isdisjoint(output_policy.OUTPUT_CEILINGS)


def _defaults_over_ceiling(
    start: Start, options: Options, workspace: Workspace
) -> tuple[Path | None, list[output_policy.Excess]]:
    find = partial(output_policy.defaults_over_ceiling, start, options)
    return workspace.remember((_defaults_over_ceiling, start.runtime, start.root, options), find)


def _first_line(source: Source, kind: FileType, options: Options) -> Span:
    """The line to report: the first of the file's settings, where a comment can waive it."""
    if source.path == options.path:
        start = options.policy_offset
    else:
        start = next((each.root.start for each in kind.documents(source) if each.root), 0)
    return Span(source, start, source.line_end(start))
