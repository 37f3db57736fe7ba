"""A runtime's declaration: its types of file, its flags and scopes, and its optional parts."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from budgetlint.core.file_type import FileType
from budgetlint.core.lazy import Lazy
from budgetlint.core.savings import Savings
from budgetlint.core.workspace import Workspace

if TYPE_CHECKING:
    from budgetlint.core.budget import Budget
    from budgetlint.core.contract import Contract
    from budgetlint.core.handshake import Handshake, ServedAgent

Ability = Literal["contract", "handshake", "serving", "transcripts"]
"""The name of one of `Runtime`'s optional functions."""


class Flag(NamedTuple):
    """An option of the `budget` commands that only one runtime reads, from `Selection.flags`."""

    name: str
    help: str
    metavar: str | None = None
    choices: Sequence[str] | None = None
    topic: Literal["files", "counting"] = "files"
    """It chooses the files to read, or only how tokens count. Other runtimes ignore the latter."""


class Runtime(NamedTuple):
    """What `RUNTIME` in a runtime's `declaration.py` holds. Every run imports that module."""

    title: str
    """The program's own name, for messages."""
    file_types: Sequence[FileType]
    scopes: Sequence[str] = ()
    """What `--scope` takes: the files that `budget config set` can change."""
    flags: Sequence[Flag] = ()
    handshake: "Callable[[Budget], Handshake] | None" = None
    """Return the text that a session loads at its start."""
    transcripts: Lazy | None = None
    """The subclass of `Transcript` that reads its recorded sessions."""
    contract: "Callable[[Budget], Contract] | None" = None
    """Return the form that a sub-agent's reply must have."""
    serving: "Callable[[Budget], ServedAgent] | None" = None
    """Return what an agent adds to an MCP server behind `budget serve`."""
    commands: Sequence[str] = ()
    """The modules in its `commands/` folder. `core/command.py` describes them."""
    savings: Savings = Savings()
    """The settings that `budget replay --suggest` may advise."""
    markers: Sequence[str] = ()
    """Files or folders, relative to a repository's root, that show that it uses this runtime."""
    shared_markers: Sequence[str] = ()
    """The same, for files that several runtimes read, such as AGENTS.md."""
    shell_variable: str | None = None
    """A variable that the runtime sets for its commands. `budget run` then keeps to its limits."""
    agent_in_uri: str | None = None
    """A pattern that finds the agent's name, as group 1, in the URI of a saved output."""
    has_agent: Callable[[str, Path, Workspace], bool] | None = None
    """Whether `-a NAME`, given in that folder, names one of its agents."""
    source_budget: "Callable[[str, Path, Workspace], Budget | None] | None" = None
    """For the text of a file that it generated in that project, the budget of its source."""
