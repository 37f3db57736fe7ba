"""A resolved budget: what a runtime gives the `budget` commands."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple, Self

from budgetlint.core.config.layers import Layer, Setting
from budgetlint.core.config.values import shown
from budgetlint.core.errors import BudgetError
from budgetlint.core.findings import Finding
from budgetlint.core.output.tokens import FOUR_BYTES, TokenEstimator
from budgetlint.core.syntax.source import Span

if TYPE_CHECKING:
    from budgetlint.core.output.output import Output
    from budgetlint.core.output.shaping import Shaper
    from budgetlint.core.output.store import SavedOutput, Store


class Selection(NamedTuple):
    """The options that `budget` commands share."""

    folder: Path
    """Where the project is looked for, and what relative paths start from."""
    agent: str | None = None
    runtime: str | None = None
    flags: Mapping[str, str] = MappingProxyType({})
    """The values given to the runtimes' own flags, by name."""
    assignments: Sequence[str] = ()
    scope: str | None = None
    needs_agent: bool = True
    """If not, several agents and no choice among them mean the defaults."""
    starts_here: bool = False
    """Whether the session starts in `folder` itself, so that no likelier one is looked for."""


class Change(NamedTuple):
    """What `set` or `reset` did."""

    lines: Sequence[str]
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()


class OutputLimits(NamedTuple):
    """The most that our cutter may hand over for a tool, so that nothing cuts it again."""

    max_bytes: int | None
    max_lines: int | None = None
    """Counted as the pieces of `split("\\n")`."""
    max_bytes_on_failure: int | None = None
    """For a command that fails, where the runtime shows less of one."""
    head_lines: int | None = None
    """The most lines that the user wants from the start. None: as many as fit."""
    tail_lines: int | None = None
    saves: bool = True
    """False where the user chose not to keep whole outputs."""
    bytes_setting: str | None = None
    """The caps' names in `settings()`, for reports."""
    lines_setting: str | None = None
    tokens_setting: str | None = None
    token_share: "Callable[[Output], float] | None" = None
    """Where the runtime has a tokenizer: a text's tokens divided by the most that it may have."""
    decodes: bool = True
    """Whether a byte that is not UTF-8 becomes U+FFFD, three bytes, before it is counted."""

    def holds(self, output: "Output") -> bool:
        return self.holds_size_of(output) and self.text_share(output) <= 1

    def holds_size_of(self, output: "Output") -> bool:
        within_bytes = self.max_bytes is None or output.size <= self.max_bytes
        return within_bytes and (self.max_lines is None or output.newlines < self.max_lines)

    def text_share(self, output: "Output") -> float:
        """How full the room is by the measures that depend on the text. 1 is full."""
        share = self.token_share(output) if self.token_share else 0
        if self.decodes and self.max_bytes and 3 * output.size > self.max_bytes:
            return max(share, len(output.read().decode(errors="replace").encode()) / self.max_bytes)
        return share


class Overflow(NamedTuple):
    """A runtime's own terms for an output that is too long. `preview --fit` keeps to them."""

    strategy: str
    """Its word for a cut whose whole output is saved."""
    unsaved_strategy: str
    store: "Store | None"
    spill_arguments: "Callable[[SavedOutput], Sequence[str]]" = lambda saved: [saved.id]
    """What `budget spill read` needs to find an entry of that store."""
    is_exempt: bool = False
    """Whether the tool's output is left alone, whatever its size."""


class OutputCap(NamedTuple):
    """How much of a tool's output a written value lets the model get, for the policy."""

    name: str
    setting: Setting
    max_bytes: float | None = None
    """Infinity if the value lifts the limit. Tokens count 4 bytes each, characters one."""
    max_lines: float | None = None


class Budget(ABC):
    """The limits in effect for one agent, or for one project's settings."""

    runtime: str
    token_estimator: TokenEstimator = FOUR_BYTES
    """Estimates tokens for the runtime's models."""
    name: str | None = None
    """The agent's name. None for settings."""
    notes: Sequence[str] = ()
    """Notes to print about how the budget was found."""
    refusals: Sequence[Finding] = ()
    """Faults for which the runtime would not start. The settings are then a best guess."""
    dropped: Sequence[Finding] = ()
    """Faults for which the runtime ignores a whole file. The settings are those that remain."""
    warnings: Sequence[Finding] = ()
    """Single values that the runtime skips or misreads."""

    @abstractmethod
    def settings(self, tool: str | None = None) -> Layer:
        """Every effective value, by dotted name; with `tool`, as it applies to that tool."""

    @abstractmethod
    def config_path(self) -> Path:
        """The file that `set` and `reset` change."""

    @abstractmethod
    def set(self, field: str, text: str) -> Change: ...

    @abstractmethod
    def reset(self, field: str) -> Change: ...

    @abstractmethod
    def shaper(self, tool: str | None) -> "Shaper":
        """What the runtime itself does to that tool's output, byte for byte."""

    def output_limits(self, tool: str | None) -> OutputLimits:
        """The caps for our cutter. Override it where the runtime counts more than the text."""
        shaper = self.shaper(tool)
        return OutputLimits(shaper.max_bytes, shaper.max_lines)

    def overflow(self, tool: str | None) -> Overflow | None:
        """None where we cannot save as the runtime does, so that our own terms apply."""
        return None

    def output_caps(self) -> Sequence[OutputCap]:
        """The limits on tool output that files set. Defaults are not among them."""
        return ()

    def tool_of(self, name: str) -> str | None:
        """The tool that a key of `settings()` is for, if it is for one alone."""
        return None

    def inherited_setting(self, name: str, tool: str) -> Setting | None:
        """What applies in place of a tool's own value `name`, where no file sets that."""
        for_tool, field = self.settings(tool), name.rpartition(".")[2]
        alike = (each for other, each in for_tool.items() if other.rpartition(".")[2] == field)
        return for_tool.get(name) or next(alike, None)

    def unwritten_setting(self, name: str) -> Layer:
        """The default of a field that `settings` lists only once it is set, such as one agent's."""
        return {}

    def computed_settings(self) -> Mapping[str, Path]:
        """The settings that code or a placeholder decides at run time, each with its file."""
        return {}

    def unenforced_limits(self) -> Sequence[Finding]:
        """Findings on limits that are written, but that nothing applies."""
        return ()

    def ignored_settings(self, name: str) -> Sequence[Setting]:
        """The field's values in files that the runtime passes over. Each one's note says why."""
        return ()

    def inherit(self, find_source: "Callable[[str, Path], Budget | None]") -> None:
        """Take on the limits of the agent that another runtime generated this one's file from.

        `find_source` takes the file's text and its project's folder.
        """
        return

    def raise_if_invalid(self) -> Self:
        if self.refusals:
            raise BudgetError(str(self.refusals[0]))
        return self

    def stores(self) -> "list[Store]":
        """Where the runtime keeps full outputs."""
        return []

    def tools(self) -> Mapping[str, Span | None]:
        """The tools that it shapes, as `shaper` names them, each with where it is declared."""
        return {}

    def tool_name(self, native: str) -> str:
        """This runtime's name for one of Claude Code's tools."""
        return native

    def mcp_tool_name(self, server: str, tool: str) -> str:
        """This runtime's name for a tool of an MCP server."""
        return self.tool_name(f"mcp__{server}__{tool}")

    def tool_caveat(self, tool: str) -> str | None:
        """A warning if the name is not one of this budget's tools."""
        return None

    def canonical_name(self, field: str, tool: str | None = None) -> str:
        """A field's name as `settings` has it, where users may type it otherwise."""
        return field

    def source_of(self, setting: Setting) -> str:
        """The word in brackets in `config get`."""
        return setting.origin

    def show(self, setting: Setting) -> str:
        return "(not set)" if setting.value is None else shown(setting.value)

    def closing_lines(self) -> list[str]:
        """What `config get` prints after the fields."""
        return []
