"""OpenCode's budget: how its settings merge, and what they do to a tool's output."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from budgetlint.core.budget import Budget, Change, OutputLimits, SavedEdit, Selection, ToolOutput
from budgetlint.core.budget_spec import BudgetSpec, Editing, Loaded, Place, Tools, load_places
from budgetlint.core.config.config_file import ConfigFile
from budgetlint.core.config.document import Document
from budgetlint.core.config.editing import remove_field, set_value
from budgetlint.core.config.layers import Layer, Setting
from budgetlint.core.errors import BudgetError
from budgetlint.core.findings import Finding
from budgetlint.core.syntax.source import Source
from budgetlint.core.syntax.tree import KeyPath, dotted
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace, absolute
from budgetlint.runtimes.opencode import places, rules
from budgetlint.runtimes.opencode.agent_file import AgentFile, agent_files_in
from budgetlint.runtimes.opencode.models import ANSWER_TOKENS
from budgetlint.runtimes.opencode.places import FILE_NAMES, FOLDER_NAME, NO_PROJECT_FILES
from budgetlint.runtimes.opencode.settings_file import MAX_BYTES, MAX_LINES, SCHEMA, SettingsFile

_INLINE = "OPENCODE_CONFIG_CONTENT"
_SHELL, _READ = "bash", "read"
_SEARCH_LIMITS = {"grep": "100 matches", "glob": "100 paths"}
UNCONFIGURED_TOOLS = (_READ, *_SEARCH_LIMITS)
"""The tools that ignore `tool_output`."""


def _load(selection: Selection, workspace: Workspace) -> Loaded:
    folder, source = selection.start_folder(FOLDER_NAME), selection.source
    if source and source.path.suffix == ".md":
        folder = next((up.parent for up in source.path.parents if up.name == FOLDER_NAME), folder)
    order, agent_names = _layer_order(folder, workspace)

    def read(text: Source, scope: str) -> ConfigFile:
        if text.path in agent_names:
            return AgentFile(text, scope, agent_names[text.path])
        return SettingsFile(text, scope, workspace)

    loaded = load_places(folder, order, selection, workspace, read)
    files = list(loaded.files)
    if inline := workspace.environ.get(_INLINE):
        weaker = sum(file.scope not in ("managed", "file") for file in files)
        files.insert(weaker, read(Source(folder / _INLINE, inline), "inline"))
    # `set` stays inside the repository, and makes a new file at its top.
    project, user = workspace.repository_of(folder) or folder, places.user_folder(workspace)
    editable = {
        scope: [
            *(p for p in loaded.editable.get(scope, ()) if top in p.parents),
            top / FILE_NAMES[0],
        ]
        for scope, top in (("project", project), ("user", user))
        if top
    }
    layers = _layers([file for file in files if not file.ignored_because], workspace)
    return Loaded(folder, files, list(layers), editable=editable)


def _layer_order(start: Path, workspace: Workspace) -> tuple[list[Place], dict[Path, str]]:
    """Return the places, the weakest first, and the name of each agent in Markdown among them."""
    ignored = f"{NO_PROJECT_FILES} is set" if places.is_on(NO_PROJECT_FILES, workspace) else ""
    project = places.project_folders(start, workspace)
    user, extra = places.user_folder(workspace), places.extra_folder(start, workspace)
    order = []
    if user:
        order += [Place("user", user / name) for name in (places.OLD_USER_FILE_NAME, *FILE_NAMES)]
    if custom := workspace.environ.get("OPENCODE_CONFIG"):
        order.append(Place("custom", absolute(start / custom)))
    for folder in reversed(project):
        order += [Place("project", folder / name, ignored) for name in FILE_NAMES]

    # Here the order is reversed: the farthest folder wins, and the one in HOME beats them.
    folders = {user: ("user", "")} if user else {}
    folders |= {folder / FOLDER_NAME: ("project", ignored) for folder in project}
    if workspace.home:
        folders[workspace.home / FOLDER_NAME] = "home", ""
    if extra:
        if folders.get(extra) == ("project", ignored) and ignored:
            del folders[extra]  # else a folder counts at its first place
        folders[extra] = "custom", ""
    agent_names: dict[Path, str] = {}
    for folder, (scope, reason) in folders.items():
        if scope != "user":
            order += [Place(scope, folder / name, reason) for name in FILE_NAMES]
        agents = agent_files_in(folder, workspace)
        agent_names |= agents
        order += [Place("frontmatter", path, reason) for path in agents]

    if managed := places.managed_folder(workspace):
        order += [Place("managed", managed / name) for name in FILE_NAMES]
    # A file that OpenCode reads twice counts at its later place.
    by_path = {place.path: place for place in reversed(order)}
    return [*reversed(by_path.values())], agent_names


def _layers(files: Sequence[ConfigFile], workspace: Workspace) -> Iterator[Layer]:
    """Yield the files' values, then those under `mode`, and then those of variables."""
    modes = [file.modes() if isinstance(file, SettingsFile) else {} for file in files]
    for file, late in zip(files, modes, strict=True):
        yield {name: setting for name, setting in file.layer.items() if name not in late}
    yield from modes
    yield {
        name: Setting(False, "environment", field, note=field.schema["x-env"])
        for name, field in SCHEMA.leaves.items()
        if "x-env" in field.schema and places.is_on(field.schema["x-env"], workspace)
    }


def _check(budget: Budget, file: ConfigFile) -> Iterable[Finding]:
    if not isinstance(file, SettingsFile):
        return ()
    return rules.check(file, budget.resolved, budget.last_written("model"))


def _output(budget: Budget, tool: str | None) -> ToolOutput:
    from budgetlint.runtimes.opencode.permissions import may_delegate
    from budgetlint.runtimes.opencode.shaper import Exempt, McpShaper, ReadShaper, ShellShaper

    lines, size = budget.resolved[MAX_LINES].value, budget.resolved[MAX_BYTES].value
    limits = OutputLimits(size, lines, bytes_setting=MAX_BYTES, lines_setting=MAX_LINES)
    if tool in UNCONFIGURED_TOOLS:
        return ToolOutput(ReadShaper() if tool == _READ else Exempt(), limits)
    folder = places.saved_outputs_folder(budget.workspace)
    if tool in (None, _SHELL):
        return ToolOutput(ShellShaper(lines, size, folder), limits)
    delegates = may_delegate([file.data for file in budget.files])
    return ToolOutput(McpShaper(lines, size, folder, delegates), limits)


def _tool_caveat(budget: Budget, tool: str) -> str | None:
    name = budget.tool_name(tool)
    if limit := _SEARCH_LIMITS.get(name):
        return f"{quote(tool)} ignores `tool_output`: it stops at {limit}, not shown here"
    if name in (_SHELL, _READ) or "_" in name:
        return None
    return f"{quote(tool)} is assumed to be cut like an MCP tool. The shell is `{_SHELL}`"


def _write(budget: Budget, document: Document, keys: KeyPath, value: object) -> Document:
    """Write an agent's value in the entry that OpenCode uses, and add a model's missing limit."""
    if keys[0] in ("agent", "agents") and ("agents", keys[1]) in document.slots:
        keys = ("agent" if ("agent", keys[1]) in document.slots else "agents", *keys[1:])
    edited = set_value(document, keys, value)
    for missing in _missing_keys(edited, keys[:-1]):
        if known := budget.resolved.get(dotted(missing)):
            edited = set_value(edited, missing, known.value)
        elif missing[-1] == "output":
            edited = set_value(edited, missing, ANSWER_TOKENS)
        else:
            raise BudgetError(f"OpenCode needs {quote(dotted(missing))} too. Set that first")
    return edited


def _remove(budget: Budget, document: Document, keys: KeyPath) -> Document:
    edited = remove_field(document, keys)
    if _missing_keys(edited, keys[:-1]):
        block = quote(dotted(keys[:-1]))
        raise BudgetError(f"OpenCode needs both `context` and `output`. Reset {block} instead")
    return edited


def _missing_keys(document: Document, block: KeyPath) -> list[KeyPath]:
    slot = document.slots.get(block)
    required = [(*block, key) for key in slot.field.schema.get("required", ())] if slot else []
    return [keys for keys in required if keys not in document.spellings]


def _report(budget: Budget, edit: SavedEdit) -> Change:
    change, output = budget.report_edit(edit), dotted((*edit.keys[:-1], "output"))
    if edit.text is None or output in (*budget.resolved, edit.name) or ".limit." not in output:
        return change
    note = f"OpenCode needs {quote(output)} too, so it is now {ANSWER_TOKENS}"
    return change._replace(notes=[f"{note}. Set it to the most that the model can answer"])


SPEC = BudgetSpec(
    "opencode",
    SCHEMA,
    _load,
    _output,
    Editing(
        lambda budget, source: SettingsFile(source).document,
        # OpenCode rewrites a file that names no schema.
        new_text='{\n  "$schema": "https://opencode.ai/config.json"\n}\n',
        write=_write,
        remove=_remove,
        report=_report,
    ),
    Tools(
        usual=[_SHELL],
        names={name.capitalize(): name for name in (_SHELL, *UNCONFIGURED_TOOLS)},
        any_case=True,
        mcp_name="{server}_{tool}",
        caveat=_tool_caveat,
    ),
    check=_check,
)
open_budget = SPEC.open
