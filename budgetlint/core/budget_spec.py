"""What a runtime gives the engine, `Budget`: one `BudgetSpec`, and the records that it returns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from budgetlint.core.budget import Budget, Change, SavedEdit, Selection, ToolOutput
from budgetlint.core.config import editing
from budgetlint.core.config.config_file import ConfigFile
from budgetlint.core.config.document import Document
from budgetlint.core.config.layers import Layer, Setting
from budgetlint.core.config.schema import Field
from budgetlint.core.config.values import parse_argument
from budgetlint.core.findings import Finding
from budgetlint.core.output.tokens import FOUR_BYTES, TokenEstimator
from budgetlint.core.rules import INPUT_TOO_LARGE, NOT_UTF8
from budgetlint.core.syntax.source import Source, Span
from budgetlint.core.syntax.tree import KeyPath
from budgetlint.core.workspace import Workspace, absolute

_NOT_READ = (NOT_UTF8.name, INPUT_TOO_LARGE.name)
"""After these faults, no value in the file is known."""


class Place(NamedTuple):
    """A path where the runtime looks for settings. The file need not exist."""

    scope: str
    """The origin that its values get, such as `user` or `project`."""
    path: Path
    ignored_because: str = ""
    """Why the runtime skips it, such as a folder that is not trusted."""


class Loaded(NamedTuple):
    """The files and other inputs that a runtime found for one selection."""

    folder: Path
    """The folder in which the runtime would be started."""
    files: Sequence[Any] = ()
    """The `ConfigFile`s, the weakest first, including the ignored ones."""
    layers: Sequence[Layer] | None = None
    """The values to merge, the weakest first. None means those of each file that applies."""
    state: Any = None
    """Anything else that the runtime's own functions need. It becomes `budget.state`."""
    name: str | None = None
    """The agent's name. None for a session's settings."""
    is_per_folder: bool = True
    """Whether the budget depends on the folder in which the runtime starts."""
    notes: Sequence[str] = ()
    """Sentences for the user on how the budget was found."""
    editable: Mapping[str, Sequence[Path]] = MappingProxyType({})
    """The files that `set` may change, by scope: the first that exists, or else the last."""
    default_scope: str = "project"
    not_editable: str | None = None
    """The error to show if `editable` has no file."""
    tools: Mapping[str, Span | None] | None = None
    """The tools that an agent declares. None means the usual ones, and each that has a limit."""
    passed_on: Sequence[str] = ()
    """The `--set` assignments that another budget has taken, such as a sub-agent's session."""
    footer: Sequence[str] = ()
    """Lines that `config get` prints after the fields."""


class Faults(NamedTuple):
    """The findings in a budget's files, sorted by what the runtime does about them."""

    refusals: Sequence[Finding] = ()
    """It does not start. The settings are then a best guess."""
    dropped: Sequence[Finding] = ()
    """It ignores a whole file. The settings are those that remain."""
    warnings: Sequence[Finding] = ()
    """It skips or misreads single values."""

    @classmethod
    def by_effect(cls, findings: Iterable[Finding]) -> "Faults":
        """Sort findings by their effects, which come from the schema's `x-effects`."""
        refusals, dropped, warnings = list[Finding](), list[Finding](), list[Finding]()
        for finding in findings:
            if finding.stops_runtime or (not finding.effect and finding.rule in _NOT_READ):
                refusals.append(finding)
            elif finding.effect and finding.effect.drops_file:
                dropped.append(finding)
            else:
                warnings.append(finding)
        return cls(refusals, dropped, warnings)


class Tools(NamedTuple):
    """The runtime's names for tools. Users may also type Claude Code's names."""

    usual: Sequence[str] = ()
    """The tools to list even when no setting names them."""
    names: Mapping[str, str] = MappingProxyType({})
    """The runtime's name for each tool, by its other names."""
    any_case: bool = False
    """Whether those other names may be typed in any letter case."""
    mcp_name: str | None = "mcp__{server}__{tool}"
    """None where a tool of an MCP server keeps its own name."""
    own_setting: str | None = None
    """A pattern for a setting of one tool alone, with the group `tool` and perhaps `server`."""
    caveat: Callable[[Budget, str], str | None] = lambda budget, tool: None
    """Return a warning if the typed name is not one of this budget's tools."""


class Arguments(NamedTuple):
    """How fields and values are typed and printed on the command line, beyond the schema."""

    field_name: Callable[[Budget, str, str | None], str] = lambda budget, typed, tool: typed
    """Expand a short form of a field's name. The last argument is `--tool`."""
    parse_value: Callable[[str, Field, str], object] = parse_argument
    show_value: Callable[[Setting], str | None] = lambda setting: None
    """Return None to print the value in the usual way."""
    sources: Mapping[str, str] = MappingProxyType({})
    """The word that `config get` prints for an origin, where it differs."""
    unknown_field_help: str | None = None
    """What to say about an unknown field, in place of a list of all fields."""


class Editing(NamedTuple):
    """How `set` and `reset` change one of the runtime's files."""

    read: Callable[[Budget, Source], Document]
    new_text: str = "{}\n"
    """The text that a new file starts from."""
    write: Callable[[Budget, Document, KeyPath, object], Document] = (
        lambda budget, document, keys, value: editing.set_value(document, keys, value)
    )
    """Return the document with the value set. Replace it to refuse a value, or to write more."""
    remove: Callable[[Budget, Document, KeyPath], Document] = lambda budget, document, keys: (
        editing.remove_field(document, keys)
    )
    report: Callable[[Budget, SavedEdit], Change] = Budget.report_edit
    private: bool = False
    """Whether only the user may read a new file. Such a file is deleted when it becomes empty."""


def _faults_in_files(budget: Budget) -> Faults:
    return Faults.by_effect(finding for file in budget.files for finding in file.findings)


class BudgetSpec(NamedTuple):
    """One runtime's budget, as data and functions. `Budget` does everything else."""

    runtime: str
    schema: Field
    load: Callable[[Selection, Workspace], Loaded]
    """Find and read the files. Take HOME and variables from the workspace."""
    output: Callable[[Budget, str | None], ToolOutput]
    """Describe what happens to a tool's output. The tool has the runtime's own name."""
    editing: Editing | None = None
    tools: Tools = Tools()
    arguments: Arguments = Arguments()
    token_estimator: TokenEstimator = FOUR_BYTES
    """Estimates tokens for the runtime's models."""
    as_read: Callable[[Setting], Setting] = lambda setting: setting
    """Convert a default or a `--set` value as the runtime converts the values in its files."""
    adjust: Callable[[Budget], Layer] = lambda budget: budget.stacked
    """Turn `budget.stacked` into the values in effect: clamps and dependent defaults."""
    settings: Callable[[Budget, str | None], Layer] = lambda budget, tool: budget.resolved
    """Select from `budget.resolved` the values for one tool or, with None, those to list."""
    faults: Callable[[Budget], Faults] = _faults_in_files
    """Replace it where a fault's effect depends on the other files."""
    check: Callable[[Budget, Any], Iterable[Finding]] = lambda budget, file: ()
    """Run the runtime's rules on one of `budget.files`: valid values that do not work as meant."""
    unenforced: Callable[[Budget], Iterable[Finding]] = lambda budget: ()
    """Report limits that are written, but that nothing applies."""

    def open(self, selection: Selection, workspace: Workspace) -> Budget:
        """Open a folder's budget or, with -a, that of a file of settings or of instructions."""
        if selection.agent:
            path = absolute(selection.folder / selection.agent)
            if path.suffix == ".md" and workspace.is_file(path):
                selection = selection._replace(folder=path.parent)
            else:
                selection = selection._replace(source=workspace.read(path))
        return Budget(self, selection, workspace)

    def of_file(self, source: Source, workspace: Workspace) -> Budget:
        """Open the budget that this text is a layer of."""
        return Budget(self, Selection(source.path.parent, source=source), workspace)

    def of_instructions(self, source: Source, workspace: Workspace) -> Budget:
        """Open the budget of a session that starts beside this file of instructions."""
        return self.of_folder(source.path.parent, workspace)

    def of_folder(self, folder: Path, workspace: Workspace) -> Budget:
        """Open the budget of a session that starts in this folder."""
        return Budget(self, Selection(folder), workspace)


def read_places(
    places: Iterable[Place],
    source: Source | None,
    workspace: Workspace,
    read: Callable[[Source, str], ConfigFile],
) -> list[Any]:
    """Read the files that exist, each at its first place.

    `source` replaces its own file, or else goes above them all.
    """
    by_path: dict[Path, Place] = {}
    for place in places:
        by_path.setdefault(place.path, place)
    if source:
        by_path.setdefault(source.path, Place("file", source.path))
    files = []
    for path, place in by_path.items():
        if text := source if source and source.path == path else workspace.read_if_present(path):
            files.append(read(text, place.scope))
            files[-1].ignored_because = place.ignored_because
    return files


def load_places(
    folder: Path,
    places: Sequence[Place],
    selection: Selection,
    workspace: Workspace,
    read: Callable[[Source, str], ConfigFile],
) -> Loaded:
    """Load a session that starts in `folder`, from its places, the weakest first.

    `read` gets a file's text and scope. `set` changes the strongest file of a scope that exists,
    or else makes the weakest.
    """
    editable: dict[str, list[Path]] = {}
    for place in reversed(places):
        editable.setdefault(place.scope, []).append(place.path)
    return Loaded(folder, read_places(places, selection.source, workspace, read), editable=editable)
