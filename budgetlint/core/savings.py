"""The settings of a runtime that `budget replay --suggest` may advise, as plain data."""

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from budgetlint.core.budget import Budget

PartKind = Literal["skill", "server", "tool", "instructions"]


class Cap(NamedTuple):
    """Limits that leave most results whole. Each is None where it would cut none at all."""

    max_bytes: int | None
    max_lines: int | None
    line_bytes: float
    """The length of a line, which few of the large results exceed on average."""


class Suggestion(NamedTuple):
    """Settings for the user to save."""

    text: str
    """Ready to paste."""
    advice: str
    """Where to paste it."""
    assignments: Sequence[str]
    """The same values as `--set` takes them, to measure it by and to word the commands."""
    set_options: Mapping[str, str | None] | None = MappingProxyType({})
    """Options of `budget config set` to add or, with None, to drop. None: it cannot set these."""
    last_command: str | None = None
    """What to run once the values are set."""


class OutputSetting(NamedTuple):
    """One setting that limits the output of several tools."""

    field: str
    tools: str | None = None
    """A pattern for the tools that it limits. None: it is chosen from all results together."""
    bytes_each: int = 1
    remark: str = ""


class CompactionSetting(NamedTuple):
    """The setting that says at what size of context the runtime compacts."""

    field: str
    """`{provider}` and `{model}` stand for the recorded model."""
    margin: int = 0
    """The runtime compacts this many tokens below the value."""
    window: int = 0
    """If not 0, the value is a share of this many tokens."""
    outranked_by: str = ""
    """A field of the same meaning, which wins where it is set."""
    needs: Mapping[str, bool] = MappingProxyType({})
    """The values without which the runtime never compacts."""
    waits_for_prompt: bool = False
    kept_share: float = 0
    """Of the conversation, beside the summary."""
    by_hand: str = ""
    """What to do with `{field}` and `{value}`, where no text can be merged into the settings."""


class UnusedSetting(NamedTuple):
    """How to stop loading skills, servers or tools that no session used."""

    kind: PartKind
    noun: str
    field: str
    names: str = ".*"
    """A pattern for the names that it works on."""
    value_each: str | None = None
    """The field maps each name to this value. With None, it lists the names."""
    by_hand: str = ""
    """What to do, where no text can be merged into the settings."""
    loses: str = "The model can no longer use them."


SuggestLimits = Callable[["Budget", Mapping[str, Cap], Cap], Suggestion | None]
"""It gets a `Cap` for each tool, under the runtime's name for it, and one for all together."""


class Savings(NamedTuple):
    files: Mapping[str, str] = MappingProxyType({})
    """The file of settings for each scope, as users know it. The one to prefer comes first."""
    output: OutputSetting | SuggestLimits | None = None
    spared_tools: Sequence[str] = ()
    """The tools on which `output` never suggests a limit."""
    compaction: CompactionSetting | None = None
    cache_lifetime: str | None = None
    """The field that takes `5m` or `1h`."""
    unused: Sequence[UnusedSetting] = ()

    @property
    def simulated(self) -> set[str]:
        """The fields that only a simulation can try."""
        compaction = self.compaction or CompactionSetting("")
        return {compaction.field, compaction.outranked_by, self.cache_lifetime or ""} - {""}
