"""The result of a run, from which every output format is rendered."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from budgetlint.core.errors import BudgetError
from budgetlint.core.syntax.source import relative_path

if TYPE_CHECKING:
    from budgetlint.lint.baseline import BaselineEntry
    from budgetlint.lint.diagnostic import Diagnostic


Place = tuple[str, int, str]
"""A finding's path, offset and message. Several agents can find one fault in a config.yaml."""


class Report:
    def __init__(self) -> None:
        self.checked: list[str] = []
        self.by_runtime: Counter[str] = Counter()
        """How many of the checked files each runtime reads."""
        self.diagnostics: list[Diagnostic] = []
        self.failures: list[str] = []
        """Paths that could not be read or written, each with the cause."""
        self.passed_over: list[str] = []
        """Files that were named but not checked, each with the cause."""
        self.notes: list[str] = []
        """What else went unchecked."""
        self.fixes = 0
        self.diffs: list[str] = []
        self.masked_diffs: list[str] = []
        """The files whose patch hides something, and so cannot be applied."""
        self.waived: set[Place] = set()
        self.baselined: set[Place] = set()
        self.newer_than_baseline: set[Place] = set()
        """The baselined findings that pass only because the baseline is older than their check."""
        self.baselines: set[Path] = set()
        """The baseline files that applied."""
        self.used_entries: Counter[BaselineEntry] = Counter()
        self.new_entries: dict[Diagnostic, BaselineEntry] = {}
        """The entry that would record each finding, if a baseline is read or written."""
        self.renewed_entries: dict[tuple[Path, Place], BaselineEntry] = {}
        """For `--prune-baseline`: the entries to keep, by baseline file and finding."""
        self.pruned: int | None = None
        self.stale_entries: list[BaselineEntry] = []

    def fail(self, error: OSError | BudgetError) -> None:
        if isinstance(error, BudgetError):
            self.failures.append(str(error))
            return
        path = relative_path(Path(error.filename)) if error.filename else "a file"
        self.failures.append(f"{path}: {error.strerror or error}")

    def add(self, other: "Report") -> None:
        self.checked += other.checked
        self.by_runtime += other.by_runtime
        self.diagnostics += other.diagnostics
        self.failures += other.failures
        self.passed_over += other.passed_over
        self.fixes += other.fixes
        self.diffs += other.diffs
        self.masked_diffs += other.masked_diffs
        self.waived |= other.waived
        self.baselined |= other.baselined
        self.baselines |= other.baselines
        self.used_entries.update(other.used_entries)
        self.new_entries |= other.new_entries
        self.renewed_entries |= other.renewed_entries
        self.newer_than_baseline |= other.newer_than_baseline
