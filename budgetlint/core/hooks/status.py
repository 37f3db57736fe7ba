"""Whether a hook is installed and what it changes, and the other hooks that it gives way to."""

from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple, Protocol

from budgetlint.core.findings import Finding, Rule
from budgetlint.core.hooks.rules import COMPETING_HOOK, DUPLICATE_HOOK
from budgetlint.core.output.options import output_options
from budgetlint.core.syntax.source import Span, display_path
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace

if TYPE_CHECKING:
    from budgetlint.core.output.shaping import Shaper

DECLARE_HARMLESS = "add it to `harmless-hooks` under `[output]` in budgetlint.toml"


class ShaperFor(Protocol):
    def __call__(self, tool: str, *, failed: bool = False) -> "Shaper | None": ...


def _no_shaper(tool: str, *, failed: bool = False) -> None:
    return None


class HookStatus(NamedTuple):
    paths: Sequence[Path] = ()
    """The files that install the hook."""
    effects: Mapping[str, str] = MappingProxyType({})
    """What it changes as things are now: a sentence for each of `failures`, `reports` and the
    tools, which have the runtime's own names or `mcp`."""
    gaps: Sequence[str] = ()
    """Sentences on what it would change, and why it does not."""
    shaper: ShaperFor = _no_shaper
    """What the model gets of a tool's output. None where the budget's own shaper says that, and
    for a failure that the hook leaves alone."""

    @property
    def installed(self) -> bool:
        return bool(self.paths)


class Competitor(NamedTuple):
    """Another hook that could rewrite a tool's output, perhaps to hide a secret in it.

    Our cut could undo that, so our hook leaves the output alone.
    """

    label: str
    path: Path

    def __str__(self) -> str:
        from budgetlint.core.secrets import mask_secrets  # slow to load, and every lint loads this

        name = quote(mask_secrets(self.label))
        return f"{name} in {display_path(self.path)} could rewrite the same output"


def not_harmless(
    competitors: Iterable[Competitor], folder: Path, workspace: Workspace
) -> list[Competitor]:
    """Those of the competitors that the project's options do not declare harmless."""
    found = list(dict.fromkeys(competitors))
    patterns = output_options(folder, workspace).harmless_hooks if found else ()
    return [
        competitor
        for competitor in found
        if not any(competitor.label == p or fnmatchcase(competitor.label, p) for p in patterns)
    ]


class Obstacle(NamedTuple):
    """Why an installed hook does less than it should, for `install`, a status and lint alike."""

    problem: str
    remedy: str = ""
    rule: Rule | None = None
    """None if it is no fault of the project's files."""
    identity: Sequence[str] = ()

    def __str__(self) -> str:
        return f"{self.problem}. {self.remedy}" if self.remedy else self.problem


def keeping_errors(kind: str, limit: str, *, only_failures: bool = False) -> str:
    """The effect of a hook that works within its runtime's own limit."""
    whose = "an MCP tool" if kind == "mcp" else "a command"
    what = f"the output of {whose}{' that fails' if only_failures else ''}"
    return f"keeps the errors when it cuts {what} to {limit}"


def giving_way(what: str, competitor: Competitor) -> Obstacle:
    return Obstacle(
        f"the hook leaves {what} uncut, because {competitor}",
        f"If it never rewrites output, {DECLARE_HARMLESS}",
        COMPETING_HOOK,
        [competitor.label],
    )


def running_twice(other: Path, remedy: str = "Uninstall one of the two") -> Obstacle:
    problem = f"the hook runs twice on each call, since {display_path(other)} has it too"
    return Obstacle(problem, remedy, DUPLICATE_HOOK)


def findings_at(span: Span, obstacles: Iterable[Obstacle]) -> list[Finding]:
    return [
        each.rule.at(span, each.problem, each.remedy, identity=each.identity)
        for each in obstacles
        if each.rule
    ]
