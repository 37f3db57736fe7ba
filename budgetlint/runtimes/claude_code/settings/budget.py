"""The budget of a Claude Code session: the shell, then user, project, local and managed files."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from budgetlint.core.budget import Budget, Change, OutputLimits, SavedEdit, Selection, ToolOutput
from budgetlint.core.budget_spec import (
    Arguments,
    BudgetSpec,
    Editing,
    Faults,
    Loaded,
    Place,
    Tools,
    read_places,
)
from budgetlint.core.config.layers import Layer, Setting
from budgetlint.core.config.schema import Field
from budgetlint.core.config.values import parse_argument
from budgetlint.core.findings import Finding
from budgetlint.core.lazy import Lazy
from budgetlint.core.output.tokens import CLAUDE
from budgetlint.core.rules import INVALID_VALUE
from budgetlint.core.syntax.source import Source, Span, display_path
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace, absolute
from budgetlint.runtimes.claude_code import native
from budgetlint.runtimes.claude_code.hook import rules as hook_rules
from budgetlint.runtimes.claude_code.places import (
    managed_folder,
    project_folder,
    settings_files,
    user_folder,
)
from budgetlint.runtimes.claude_code.settings import values
from budgetlint.runtimes.claude_code.settings.file import MANAGED, SCHEMA, SettingsFile
from budgetlint.runtimes.claude_code.settings.native_checks import (
    check_ignored_variables,
    check_native,
    check_read_back,
)
from budgetlint.runtimes.claude_code.settings.precedence import with_conflicts
from budgetlint.runtimes.claude_code.settings.tool_limits import check_limits, limits_of, split_name
from budgetlint.runtimes.claude_code.tools import BUILT_IN, SETTING, family_of, key_of

_TOOLS = "`bash`, `powershell`, `read`, `grep`, `glob`, `mcp__SERVER__TOOL` and `mcp__SERVER__*`"
_EXCLUDES = "claudeMdExcludes"
_check_costly_settings = Lazy("claude_code.startup.costly_settings:check_costly_settings")


class Session(NamedTuple):
    project: Path
    """The folder whose `.claude` holds the shared settings."""


ClaudeCodeBudget = Budget[Session]


def _load(selection: Selection, workspace: Workspace, *, for_lint: bool = False) -> Loaded:
    """`for_lint` leaves out the shell's variables, managed files, and files that do not open."""
    folder = nearest = selection.start_folder(".claude")
    environ = workspace.environ
    if not (selection.source or selection.starts_here):
        found = project_folder(
            str(folder), environ, lambda each: workspace.is_folder(Path(each)), workspace.inputs
        )
        nearest = absolute(found)
    # A command that Claude Code runs may have changed its folder since the session started.
    is_in_session = environ.get("CLAUDECODE") or environ.get("CLAUDE_PROJECT_DIR")
    project = nearest if for_lint or is_in_session else folder
    places, editable = _places(project, workspace), _places(nearest, workspace)
    not_here = (
        "a session that starts in this folder will not read that file. Start Claude Code in "
        f"{display_path(nearest)}, or use `--scope local`"
    )
    places += [each._replace(ignored_because=not_here) for each in editable if each not in places]
    if for_lint:
        places = [place for place in places if _opens(place.path, workspace)]
    read = SettingsFile if for_lint else _in_either_encoding
    files = read_places(places, selection.source, workspace, read)
    if not (for_lint or workspace.repository_only):
        files += read_places(_managed_places(workspace), None, workspace, read)
    for file in files:
        if file.voiding_fault and not file.ignored_because:
            file.ignored_because = f"it has a bad value on line {file.voiding_fault.span.line}"
    shell = {
        f"env.{name}": values.as_read(Setting(environ[name], "environment", field))
        for name, field in SCHEMA.properties["env"].properties.items()
        if not for_lint and environ.get(name)
    }
    layers = [shell, *(file.layer for file in files if not file.ignored_because)]
    by_scope = {place.scope: [place.path] for place in editable}
    by_scope.setdefault("project", by_scope.get("user", []))  # in the home folder they are one
    return Loaded(folder, files, layers, Session(project), editable=by_scope)


def _in_either_encoding(source: Source, scope: str) -> SettingsFile:
    """Claude Code also reads UTF-16, as PowerShell writes it. Lint and edits need UTF-8."""
    if source.is_binary and source.data.startswith(codecs.BOM_UTF16_LE):
        source = Source(source.path, source.data.decode("utf-16", "replace"))
    return SettingsFile(source, scope)


def _places(project: Path, workspace: Workspace) -> list[Place]:
    user = user_folder(workspace.environ, str(workspace.home)) if workspace.home else None
    paths = settings_files(str(project), user, workspace)
    return [Place(scope, absolute(path)) for scope, path in paths]


def _managed_places(workspace: Workspace) -> list[Place]:
    folder = Path(managed_folder(workspace.inputs))
    parts = folder / "managed-settings.d"
    names = (name for name in workspace.children(parts) if re.fullmatch(r"[^.].*\.json", name))
    paths = [folder / "managed-settings.json", *(parts / name for name in names)]
    return [Place(MANAGED, path) for path in paths]


def _faults(budget: ClaudeCodeBudget) -> Faults:
    readable = [fault for file in budget.files if file.is_readable for fault in file.findings]
    broken = [file.findings[0] for file in budget.files if not file.is_readable]
    void = [file.voiding_fault for file in budget.ignored_files if file.voiding_fault]
    in_effect = {setting.span for setting in budget.stacked.values()}
    refusals = [fault for fault in broken if fault.stops_runtime]
    refusals += [fault for fault in readable if fault.stops_runtime and fault.span in in_effect]
    refusals += _shell_refusals(budget)
    return Faults(refusals, [*broken, *void], readable)


def _shell_refusals(budget: ClaudeCodeBudget) -> Iterator[Finding]:
    """Report a variable of the shell for whose value Claude Code does not start."""
    for name, setting in budget.stacked.items():
        effect, variable = setting.field.effect("invalid"), name.removeprefix("env.")
        if setting.origin == "environment" and effect and effect.stops:
            text = budget.workspace.environ[variable]
            if problem := values.variable_problem(setting.field, text):
                span = Span(Source(absolute("environment"), text), 0, len(text))
                message = f"{quote(variable)} {problem}"
                yield INVALID_VALUE.at(span, message, "Correct or unset it", effect=effect)


def _opens(path: Path, workspace: Workspace) -> bool:
    try:
        workspace.read_if_present(path)
    except OSError:  # it is reported when its own turn comes
        return False
    return True


def _adjust(budget: ClaudeCodeBudget) -> Layer:
    resolved = with_conflicts(budget.stacked)
    excludes = resolved[_EXCLUDES]
    globs = [glob for each in reversed((excludes, *excludes.shadows)) for glob in each.value]
    if len(excludes.shadows) > 1:
        merged = list(dict.fromkeys(globs))
        resolved[_EXCLUDES] = excludes._replace(value=merged, note="merged with other layers")
    return resolved


def _settings(budget: ClaudeCodeBudget, tool: str | None) -> Layer:
    resolved = budget.resolved
    if tool:
        return limits_of(tool, resolved) | {n: resolved[n] for n in native.settings_for(tool)}
    limits = [item for each in budget.tools() for item in limits_of(each, resolved).items()]
    return dict(limits) | {n: s for n, s in resolved.items() if not n.startswith(SETTING)}


def _check(budget: ClaudeCodeBudget, file: SettingsFile) -> Iterator[Finding]:
    yield from check_native(file, budget.stacked)
    yield from check_read_back(file, budget)
    yield from check_limits(file, budget.resolved)
    yield from _check_costly_settings(budget, file)


def _unenforced(budget: ClaudeCodeBudget) -> Iterator[Finding]:
    for file in budget.files:
        if file.is_readable:
            yield from hook_rules.check_hook(file, budget)


def tool_output(
    budget: ClaudeCodeBudget, tool: str | None, agent_limits: Layer | None = None
) -> ToolOutput:
    from budgetlint.core.output.cache_store import CacheStore
    from budgetlint.runtimes.claude_code.hook.plans import tool_plan
    from budgetlint.runtimes.claude_code.hook.shaper import HookShaper
    from budgetlint.runtimes.claude_code.shaper import ClaudeCodeShaper

    hook = HookShaper(tool_plan(budget, tool or "Bash", agent_limits or {}), CacheStore())
    name, most = hook.tightest_bytes(hook.native.inline_setting)
    failure = min(most, native.failure_size(budget.resolved)) if hook.family == "bash" else None
    head, tail = hook.wanted_lines()
    lines = hook.tightest_lines()
    limits = OutputLimits(
        most, hook.max_lines, failure, head, tail, bytes_setting=name, lines_setting=lines
    )
    return ToolOutput(
        ClaudeCodeShaper(hook), limits, strategies=("truncate", "truncate"), saves_to=CacheStore()
    )


def _tool_caveat(budget: ClaudeCodeBudget, tool: str) -> str | None:
    return None if family_of(tool) else f"{quote(tool)} cannot have a limit; {_TOOLS} can"


def _field_name(budget: ClaudeCodeBudget, typed: str, tool: str | None) -> str:
    written_tool, name = split_name(typed)
    if written_tool or (tool and SCHEMA.at(SETTING, tool, name)):
        return key_of(written_tool or tool or "", name).removesuffix(".")
    return typed


def _parse_value(name: str, field: Field, text: str) -> object:
    parse = parse_argument if name.startswith(SETTING) else values.parse_typed
    return parse(name, field, text)


def _report(budget: ClaudeCodeBudget, edit: SavedEdit) -> Change:
    """Report a saved edit, with a warning if Claude Code or the hook will not apply it."""
    change, tool = budget.report_edit(edit), budget.tool_of(edit.name)
    scope = budget.selection.scope or budget.loaded.default_scope
    ignored = check_ignored_variables(SettingsFile(edit.document.source, scope))
    in_vain = [finding.text for finding in ignored if finding.identity == edit.keys[-1:]]
    change = change._replace(warnings=[*change.warnings, *in_vain])
    if edit.text is None or not tool:
        return change
    budget = budget.reopened()
    files = budget.files
    saved = next((file for file in files if file.path == edit.document.source.path), None)
    if saved is None:  # Claude Code ignores the file, and the change says so already
        return change
    found = [*hook_rules.check_hook(saved, budget), *hook_rules.check_competitors(saved, budget)]
    warnings = [*change.warnings, *(finding.text for finding in found)]
    faults = (file.fault_for(tool) for file in files if file.is_readable)
    warnings += map(str, filter(None, faults))
    return change._replace(warnings=warnings)


SPEC = BudgetSpec(
    "claude-code",
    SCHEMA,
    _load,
    tool_output,
    Editing(lambda budget, source: SettingsFile(source).document, report=_report),
    Tools(
        usual=["bash", "read", "grep", "glob"],
        own_setting=rf"{SETTING}\.(?P<tool>{'|'.join(BUILT_IN)}|mcp__[^.]+)(\..*)?",
        caveat=_tool_caveat,
    ),
    Arguments(
        _field_name,
        _parse_value,
        unknown_field_help="`budget config get --runtime claude-code` lists the fields. "
        f"A limit is TOOL.FIELD, such as `bash.maxBytes`; the tools are {_TOOLS}",
    ),
    as_read=values.as_read,
    token_estimator=CLAUDE,
    adjust=_adjust,
    settings=_settings,
    faults=_faults,
    check=_check,
    unenforced=_unenforced,
)


def checked_budget(
    project: Path, workspace: Workspace, source: Source | None = None, *, personal: bool = False
) -> ClaudeCodeBudget:
    """Return the settings by which lint judges a file: the user's own only for a `personal` one."""
    workspace = workspace if personal else workspace.without_user_config
    selection = Selection(project, source=source)
    # Every skill and sub-agent asks, so the files are parsed again only if a fix has changed them.
    known: dict[Path, ClaudeCodeBudget] = {} if source else workspace.remember(checked_budget, dict)
    if project not in known or not _is_current(known[project]):
        loaded = _load(selection, workspace, for_lint=True)
        known[project] = Budget(SPEC, selection, workspace, loaded)
    return known[project]


def _is_current(budget: ClaudeCodeBudget) -> bool:
    """Return whether the budget's files still have the text that it read."""
    read = budget.workspace.read
    try:
        return all(
            read(file.path).text == file.document.source.text for file in budget.loaded.files
        )
    except OSError:
        return False
