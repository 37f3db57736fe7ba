"""What a file of instructions, a skill or a sub-agent adds to every request."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from budgetlint.core.budget import Selection
from budgetlint.core.errors import BudgetError
from budgetlint.core.handshake import Handshake
from budgetlint.core.instructions import INSTRUCTIONS_TYPE
from budgetlint.core.syntax.source import Source
from budgetlint.core.wording import count, printable
from budgetlint.core.workspace import Workspace
from budgetlint.lint.options import STARTUP_CEILING, SUBAGENT_CEILING, Options, options_for
from budgetlint.lint.startup import starts_around
from budgetlint.runtimes.registry import (
    handshake_of,
    kinds,
    kinds_of,
    open_budget,
    runtimes,
    runtimes_with,
)
from budgetlint_lsp.analysis.describing import as_text


class Cost(NamedTuple):
    """One file's part of one start."""

    requests: str
    """Whose requests carry it, such as `of Codex`."""
    path: Path
    handshake: Handshake
    ceiling: int | None

    @property
    def tokens(self) -> int:
        return sum(text.tokens for text in self.handshake.loaded if text.path == self.path)

    @property
    def label(self) -> str:
        label = f"About {count(self.tokens, 'token')} in every request {self.requests}"
        if self.ceiling:
            share = self.tokens / self.ceiling
            amount = "under 1%" if 0 < share < 0.01 else f"{share:.0%}"
            label += f", {amount} of the ceiling of {self.ceiling:,}"
        return label

    @property
    def explanation(self) -> str:
        """The label and its background, as Markdown."""
        own = [text for text in self.handshake.loaded if text.path == self.path]
        roles = " and ".join(dict.fromkeys(text.role for text in own))
        sentences = [
            f"**{self.label}** ({roles}).",
            f"The whole start has about {count(self.handshake.tokens, 'token')}.",
            *(f"Left out: {as_text(printable(text.cut))}." for text in own if text.cut),
            f"Tokens are estimates {self.handshake.estimator.label}.",
        ]
        return " ".join(sentences)


def startup_costs(source: Source, workspace: Workspace) -> list[Cost]:
    """The starts that hold some of this file, as the policy judges them."""
    if source.path.suffix.lower() != ".md":
        return []
    workspace, options = workspace.without_user_config, Options()
    with suppress(BudgetError):  # The diagnostics report faulty options.
        options = options_for(source.path, workspace)
    costs: list[Cost] = []
    for find in (_in_sessions, _in_agent):
        with suppress(BudgetError, OSError):  # A fault in another file is reported there.
            costs += filter(_is_loaded, find(source, options, workspace))
    if not costs:
        with suppress(BudgetError, OSError):
            costs += filter(_is_loaded, _in_own_folder(source, workspace))
    return costs


def _is_loaded(cost: Cost) -> bool:
    return any(text.path == cost.path for text in cost.handshake.texts)


def _in_sessions(source: Source, options: Options, workspace: Workspace) -> Iterator[Cost]:
    ceiling = options.policy.get(STARTUP_CEILING)
    for start in starts_around(source.path, options, workspace, thorough=True):
        yield Cost(f"of {runtimes()[start.runtime].title}", source.path, start.handshake, ceiling)


def _in_agent(source: Source, options: Options, workspace: Workspace) -> Iterator[Cost]:
    ceiling = options.policy.get(SUBAGENT_CEILING) or options.policy.get(STARTUP_CEILING)
    for kind in kinds_of(source, workspace):
        budget = kind.budget(source, workspace)
        if budget and budget.name and budget.runtime in runtimes_with("handshake"):
            yield Cost("of this agent", source.path, handshake_of(budget), ceiling)


def _in_own_folder(source: Source, workspace: Workspace) -> Iterator[Cost]:
    """A subfolder's instructions are in the start only of a session that starts there."""
    for kind in kinds_of(source, workspace):
        if kind.name == INSTRUCTIONS_TYPE.name:
            runtime = kinds()[kind]
            selection = Selection(source.path.parent, runtime=runtime, needs_agent=False)
            handshake = handshake_of(open_budget(selection, workspace))
            yield Cost(
                f"of {runtimes()[runtime].title}, started here", source.path, handshake, None
            )
