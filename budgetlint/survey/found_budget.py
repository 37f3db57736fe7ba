"""One budget of a snapshot: its own files, the values that they set, and their faults."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from budgetlint.core.budget import Budget
from budgetlint.core.config.layers import Layer, Setting
from budgetlint.core.findings import Finding
from budgetlint.core.syntax.source import Source, display_path
from budgetlint.core.wording import listing, quote
from budgetlint.runtimes.registry import (
    kind_of,
)
from budgetlint.survey.snapshot import Snapshot

COMPUTED = "computed"
"""The origin of a value that is known only at run time."""


@dataclass
class FoundBudget:
    """One agent, or the settings of one folder."""

    budget: Budget
    snapshot: Snapshot
    place: Path
    """The agent's file, or the settings' folder."""
    sources: dict[Path, Source] = field(default_factory=dict)
    """Its own files. It may inherit from others."""

    @property
    def is_folder(self) -> bool:
        return self.place not in self.sources

    @cached_property
    def settings(self) -> Layer:
        settings = self.budget.settings().items()
        return {name: each for name, each in settings if "x-no-budget" not in each.field.schema}

    @cached_property
    def faults(self) -> list[str]:
        """Why the runtime refuses or ignores a file of it, so that its values are not known."""
        return list(map(self.worded, [*self.budget.refusals, *self.budget.dropped][:1]))

    @cached_property
    def caveats(self) -> list[Finding]:
        """Findings on values in its own files that do not apply as they are written."""
        findings = (*self.budget.warnings, *self.budget.unenforced_limits())
        return [finding for finding in findings if finding.span.source.path in self.sources]

    @cached_property
    def computed_settings(self) -> Mapping[str, Path]:
        return self.budget.computed_settings()

    def computed(self) -> Iterator[str]:
        """A sentence for each of its files that leaves values to code or to placeholders."""
        for path in self.sources:
            if names := [name for name, file in self.computed_settings.items() if file == path]:
                which = listing(names, "and") if len(names) <= 4 else f"{len(names)} values"
                yield f"{quote(display_path(path))} sets {which} only at run time"

    def worded(self, finding: Finding) -> str:
        from budgetlint.lint.secrets import masked_text, without_secrets

        source = finding.span.source
        masked = self.snapshot.remember(
            (masked_text, source), lambda: masked_text(source, kind_of(source, self.snapshot))
        )
        return str(without_secrets(finding, masked))

    def owns(self, setting: Setting) -> bool:
        return setting.span is not None and setting.span.source.path in self.sources

    def written(self) -> Iterator["WrittenValue"]:
        # One tool's value shadows the base value, which has a row of its own.
        listed = {winner.span for winner in self.settings.values()}
        # A tool that inherits another's value has that one's place, and a note.
        as_written = {winner.span for winner in self.settings.values() if not winner.note}
        for name, winner in self.settings.items():
            if self.owns(winner) and not (winner.note and winner.span in as_written):
                yield WrittenValue(self.budget, name, winner, None)
            for hidden in winner.shadows:
                if self.owns(hidden) and hidden.span not in listed:
                    listed.add(hidden.span)
                    yield WrittenValue(self.budget, name, hidden, winner)


class WrittenValue(NamedTuple):
    budget: Budget
    field: str
    setting: Setting
    beaten_by: Setting | None
