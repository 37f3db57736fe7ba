"""Rules, what they find, and the edits that fix it."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from budgetlint.core.syntax.edits import Edit, Fix, apply_edits
from budgetlint.core.syntax.source import Span

__all__ = ["Edit", "Effect", "Finding", "Fix", "Related", "Rule", "Severity", "apply_edits"]

Severity = Literal["error", "warning", "info"]


class Related(NamedTuple):
    """Another place that helps to explain a finding."""

    span: Span
    label: str


class Effect(NamedTuple):
    """What the runtime does about a fault."""

    text: str
    """A clause, such as "Codex ignores it"."""
    stops: bool = False
    """Whether the runtime refuses to start."""
    conjunction: str = "so"
    drops_file: bool = False
    """Whether the runtime ignores the whole file for it."""


class Finding(NamedTuple):
    """One fault at one place, with its remedy and perhaps a fix."""

    rule: str
    severity: Severity
    span: Span
    problem: str
    """What is wrong. It is for people only: code uses `effect` and `identity`."""
    remedy: str
    fix: Fix | None = None
    related: tuple[Related, ...] = ()
    subject: str = ""
    """Tells apart findings of one rule at one place. A suppression may name it: `rule:subject`."""
    amount: float | None = None
    """How large the breach of a ceiling is. A baseline covers it only up to the recorded amount."""
    effect: Effect | None = None
    identity: tuple[str, ...] = ()
    """Names that tell this finding from another of its rule at the same text, such as the key that
    is missing. Baselines store them, so they must not change between releases."""
    alternatives: tuple[Fix, ...] = ()
    """Fixes among which only a person can choose. An editor offers them; `--fix` never does."""
    project: Path | None = None
    """The project's root, if the finding is about the whole project and `span` only shows where.
    A baseline then knows it by `subject` and `identity`, in whichever file it is shown."""
    old_amount: float | None = None
    """For baselines of version 1: the amount as their release counted it, or 0 if it reported
    nothing here. None if nothing has changed since."""
    lost: Span | None = None
    """The part of a value that the runtime cuts off. An editor marks it in place of `span`."""

    @property
    def stops_runtime(self) -> bool:
        return self.effect is not None and self.effect.stops

    @property
    def message(self) -> str:
        """The problem and its effect, without the remedy."""
        if self.effect is None:
            return self.problem
        return f"{self.problem}, {self.effect.conjunction} {self.effect.text}"

    @property
    def text(self) -> str:
        return f"{self.message}. {self.remedy}" + ("" if self.remedy.endswith("?") else ".")

    def __str__(self) -> str:
        return f"{self.span}: {self.text}"


class Rule(NamedTuple):
    """A named check, with the harm that it prevents and examples."""

    name: str
    severity: Severity
    summary: str
    harm: str
    bad: Mapping[str, str]
    """Files, by name, in which the rule finds a fault. Tests run both examples."""
    good: Mapping[str, str]

    def at(
        self,
        span: Span,
        problem: str,
        remedy: str,
        fix: Fix | None = None,
        related: Iterable[Related] = (),
        *,
        effect: Effect | None = None,
        identity: Iterable[str] = (),
        alternatives: Iterable[Fix] = (),
    ) -> Finding:
        return Finding(
            self.name,
            self.severity,
            span,
            problem,
            remedy,
            fix,
            tuple(related),
            effect=effect,
            identity=tuple(identity),
            alternatives=tuple(alternatives),
        )
