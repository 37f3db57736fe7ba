"""The public API. Import its names from `budgetlint`."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from budgetlint.core.budget import Selection
from budgetlint.core.config.layers import Setting
from budgetlint.core.config.values import shown
from budgetlint.core.errors import BudgetError as BudgetError
from budgetlint.core.errors import UsageError, describe
from budgetlint.core.output.output import Output
from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import absolute
from budgetlint.enforce.hooks import hook_status
from budgetlint.enforce.project_budget import budget_to_preview
from budgetlint.enforce.runtime_choice import choose_budget
from budgetlint.enforce.shapers import Mode, shaper_for
from budgetlint.lint.diagnostic import Diagnostic as Diagnostic
from budgetlint.lint.file_checker import Request
from budgetlint.lint.runner import check_paths, check_source, read_named

_Path = str | os.PathLike[str]


@dataclass(frozen=True)
class Value:
    """An effective value, where it was written, and the values that it hides."""

    value: Any
    origin: str
    path: str | None
    line: int | None
    shadows: "tuple[Value, ...]"


@dataclass(frozen=True)
class Preview:
    """What the model gets from a tool. `strategy` is None if that is the output unchanged."""

    data: bytes
    strategy: str | None
    uri: str | None
    warnings: tuple[str, ...]

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")


@dataclass(frozen=True)
class History:
    """The messages that OmniCoreAgent would send. Each kept one is the object that came in."""

    messages: list[dict[str, Any]]
    tokens_before: int
    tokens_after: int
    warnings: tuple[str, ...]


@contextmanager
def _one_kind_of_error() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(describe(error)) from error


@_one_kind_of_error()
def lint_paths(
    paths: _Path | Iterable[_Path], *, kind: str | None = None, overrides: _Path | None = None
) -> list[Diagnostic]:
    """The findings in files and folders. A path that cannot be read raises BudgetError."""
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    request = Request(
        kind=kind, overrides=None if overrides is None else read_named(absolute(overrides))
    )
    report = check_paths(map(Path, listed), request)
    if report.failures:
        raise UsageError(report.failures[0])
    return report.diagnostics


@_one_kind_of_error()
def lint_text(text: str, path: _Path = "agent.md", *, kind: str | None = None) -> list[Diagnostic]:
    """The findings in a text, as if it were saved at `path`."""
    return check_source(Source(absolute(path), text), Request(kind=kind))[0].diagnostics


@_one_kind_of_error()
def fix_text(
    text: str, path: _Path = "agent.md", *, kind: str | None = None, unsafe_fixes: bool = False
) -> str:
    """The text after every safe fix, or with `unsafe_fixes` after every fix."""
    request = Request(kind=kind, fixing="write", unsafe_fixes=unsafe_fixes)
    return check_source(Source(absolute(path), text), request)[1].text


@_one_kind_of_error()
def resolve(
    agent: _Path | None = None,
    *,
    tool: str | None = None,
    runtime: str | None = None,
    overrides: _Path | None = None,
    values: Mapping[str, object] | None = None,
) -> dict[str, Value]:
    """What `budget config get` shows, by dotted name. `values` are tried, as by `--set`."""
    budget = choose_budget(_selection(agent, runtime, overrides, values))
    settings = budget.raise_if_invalid().settings(tool)
    return {name: _value(setting) for name, setting in settings.items()}


@_one_kind_of_error()
def shape(
    output: str | bytes,
    agent: _Path | None = None,
    *,
    tool: str = "Bash",
    fit: bool = False,
    focus: bool = False,
    max_bytes: int | None = None,
    save: bool = False,
    runtime: str | None = None,
    overrides: _Path | None = None,
    values: Mapping[str, object] | None = None,
) -> Preview:
    """What `budget preview` prints. Nothing is written without `save`."""
    if max_bytes is not None and (type(max_bytes) is not int or max_bytes < 1):
        raise UsageError(f"max_bytes must be a whole number from 1, not {max_bytes!r}")
    mode: Mode | None = "focus" if focus else "fit" if fit else None
    selection = _selection(agent, runtime, overrides, values)
    budget, mode = budget_to_preview(selection, mode, max_bytes)
    shaper = shaper_for(budget.raise_if_invalid(), budget.tool_name(tool), mode, max_bytes)
    if not mode:
        shaper = hook_status(budget).shaper(budget.tool_name(tool)) or shaper
    shaped = shaper.shape(Output(output), save=save)
    if shaped.failure:
        raise BudgetError(shaped.failure)
    return Preview(shaped.data, shaped.strategy, shaped.uri, tuple(shaped.warnings))


def reduce_history(
    messages: Sequence[dict[str, Any]],
    agent_config: Mapping[str, Any] | None = None,
    *,
    tokens: str = "words",
    summarize: Callable[[list[dict[str, Any]]], str] | None = None,
) -> History:
    """What `budget history` keeps. `summarize` is given the messages to be summarised."""
    from budgetlint.runtimes.omnicore.history import reduction as history

    cut = history.reduce_history(messages, agent_config, tokens=tokens, summarize=summarize)
    warnings = tuple(warning.message for warning in cut.warnings)
    return History(cut.messages, cut.tokens_before, cut.tokens_after, warnings)


def _selection(
    agent: _Path | None,
    runtime: str | None,
    overrides: _Path | None,
    values: Mapping[str, object] | None,
) -> Selection:
    return Selection(
        folder=Path.cwd(),
        agent=None if agent is None else os.fspath(agent),
        runtime=runtime,
        flags={} if overrides is None else {"overrides": os.fspath(overrides)},
        assignments=[f"{name}={shown(value)}" for name, value in (values or {}).items()],
    )


def _value(setting: Setting) -> Value:
    shadows = tuple(map(_value, setting.shadows))
    return Value(setting.value, setting.origin, setting.path, setting.line, shadows)
