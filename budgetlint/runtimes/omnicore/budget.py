"""OmniCoreAgent's budget: one `agent_config`, in a Python, YAML or JSON file."""

import os
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from budgetlint.core import rules
from budgetlint.core.budget import Budget, Change, SavedEdit, Selection, ToolOutput
from budgetlint.core.budget_spec import Arguments, BudgetSpec, Editing, Faults, Loaded, Tools
from budgetlint.core.config import editing
from budgetlint.core.config.document import Document
from budgetlint.core.config.schema import Field
from budgetlint.core.config.unknown_keys import schema_findings
from budgetlint.core.config.values import parse_argument
from budgetlint.core.discovery import Discovery
from budgetlint.core.errors import BudgetError, UsageError
from budgetlint.core.findings import Finding
from budgetlint.core.syntax.python_syntax import computed_keys
from budgetlint.core.syntax.source import Source, Span, relative_path
from budgetlint.core.syntax.tree import KeyPath, Mapping, Scalar, dotted
from budgetlint.core.walk import walk
from budgetlint.core.wording import listing, quote
from budgetlint.core.workspace import Workspace, absolute
from budgetlint.runtimes.omnicore.declaration import FILE_TYPES
from budgetlint.runtimes.omnicore.documents import SCHEMA, TITLE, agent_configs
from budgetlint.runtimes.omnicore.rules import check
from budgetlint.runtimes.omnicore.settings import (
    BY_CLAUDE_CODE_NAME,
    FIELDS,
    PUBLIC_SCHEMA,
    AgentConfig,
    is_computed,
    values_of,
    with_forced_values,
)
from budgetlint.runtimes.omnicore.tokens import TokenCounter, token_counter

_DAY = 24 * 3600
_RETENTION = "tool_offload.retention_days"


class Agent:
    """An `agent_config`, if one was found, and the way in which its agent counts tokens."""

    def __init__(self, document: Document | None, tokens: str | None) -> None:
        self.document, self._tokens = document, tokens

    @cached_property
    def counter(self) -> TokenCounter:
        return token_counter(self._tokens)


OmnicoreBudget = Budget[Agent]


def _load(selection: Selection, workspace: Workspace) -> Loaded:
    if selection.agent:
        documents = _named(selection.folder, selection.agent, workspace)
    else:
        documents = _in_project(absolute(selection.folder), workspace)
    if len(documents) > 1:
        places = listing(map(_place, documents[:10]))
        raise UsageError(f"there are {len(documents)} `agent_config`s: pass `-a` with {places}")
    return _loaded(documents[0] if documents else None, selection)


def _loaded(document: Document | None, selection: Selection) -> Loaded:
    return Loaded(
        absolute(selection.folder),
        [AgentConfig(document)] if document else [],
        state=Agent(document, selection.flags.get("tokens")),
        is_per_folder=False,
        editable={"project": [document.source.path]} if document else {},
        not_editable="no `agent_config` was found here: name its file with `-a FILE`",
    )


def open_budget(selection: Selection, workspace: Workspace) -> OmnicoreBudget:
    return _with_notes(Budget(SPEC, selection, workspace))


def of_document(
    document: Document, workspace: Workspace, selection: Selection | None = None
) -> OmnicoreBudget:
    """Open one of the `agent_config`s that a file holds."""
    selection = selection or Selection(Path.cwd())
    return _with_notes(Budget(SPEC, selection, workspace, _loaded(document, selection)))


def budget_of_file(source: Source, workspace: Workspace) -> OmnicoreBudget | None:
    documents = agent_configs(source)
    return of_document(documents[0], workspace) if len(documents) == 1 else None


def _with_notes(budget: OmnicoreBudget) -> OmnicoreBudget:
    document = budget.state.document
    if document is None:
        budget.notes = ["no `agent_config` was found, so these are OmniCoreAgent's defaults"]
    elif computed := list(budget.computed_settings()):
        which = "any field" if len(computed) > 8 else listing(computed, "and")
        budget.notes = [
            f"{_place(document)}: code that budgetlint does not run may change {which}, so give "
            "its value with `--set FIELD=VALUE`"
        ]
    elif document.title != TITLE and not any(each.span for each in budget.resolved.values()):
        name = relative_path(document.source.path)
        budget.notes = [f"{name} sets none of OmniCoreAgent's fields, so these are its defaults"]
    return budget


def _faults(budget: OmnicoreBudget) -> Faults:
    if (document := budget.state.document) is None:
        return Faults()
    findings, tolerated = schema_findings([document]), _tolerated(document)
    refusals = [finding for finding in findings if not tolerated(finding)]
    return Faults(refusals, warnings=list(filter(tolerated, findings)))


def _output(budget: OmnicoreBudget, tool: str | None) -> ToolOutput:
    from budgetlint.runtimes.omnicore.output.artifacts import ArtifactStore
    from budgetlint.runtimes.omnicore.output.offload import Offloader, inline_limits
    from budgetlint.runtimes.omnicore.output.workspace import artifact_place

    values, counter, agent = (
        values_of(budget.resolved),
        budget.state.counter,
        budget.selection.agent,
    )
    place = artifact_place(budget.state.document, budget.selection.folder, os.environ)
    # Nothing is deleted by a default that code may have replaced.
    days = None if _RETENTION in budget.computed_settings() else values[_RETENTION]
    lifetime = None if days is None else days * _DAY
    store = ArtifactStore(place, counter, lifetime, values["tool_offload.include_metadata"])
    options = ["--runtime", budget.runtime, *(["-a", agent] if agent else [])]
    return ToolOutput(
        Offloader(tool or "unknown_tool", values, counter, store),
        inline_limits(values, counter),
        [store],
        ("offload", "offload"),
        store,
        lambda saved: [saved.id, *options],
    )


def _field_name(budget: OmnicoreBudget, typed: str, tool: str | None) -> str:
    """Add the field's block. Where several blocks have the field, the user must name one."""
    matches = [name for name in FIELDS if name.endswith(f".{typed}")]
    if len(matches) > 1:
        raise BudgetError(f"{quote(typed)} could be {listing(matches)}: write it in full")
    return matches[0] if matches else typed


def _parse_value(name: str, field: Field, text: str) -> object:
    lifts_limit = text.lower() in ("null", "none") and "null" in field.types
    return None if lifts_limit else parse_argument(name, field, text)


def _read_for_editing(budget: OmnicoreBudget, source: Source) -> Document:
    """Find the same `agent_config` again: another process may have changed the file."""
    known = budget.files[0].document
    number = list(map(_opening, agent_configs(known.source))).index(_opening(known))
    if not (current := agent_configs(source)[number : number + 1]):
        raise BudgetError(f"{relative_path(source.path)} has just changed: try again")
    return _filled(current[0])


def _unless_computed(document: Document, keys: KeyPath) -> Document:
    if any(keys[: len(code)] == code[: len(keys)] for code in document.computed):
        raise BudgetError(f"{_place(document)}: code computes `{dotted(keys)}`: change it by hand")
    return document


def _report(budget: OmnicoreBudget, edit: SavedEdit) -> Change:
    before = {(finding.rule, finding.message) for finding in check(budget.files[0].document)}
    new = (found for found in check(edit.document) if (found.rule, found.message) not in before)
    warnings = list(map(str, new))
    if caution := _deciding_code(edit.document, edit.name):
        warnings.append(f"{_place(edit.document)}: {caution}")
    return Change([edit.summary], warnings)


def _named(folder: Path, agent: str, workspace: Workspace) -> list[Document]:
    at_line = re.fullmatch(r"(.+):([0-9]{1,9})", agent)
    path = absolute(folder / (at_line[1] if at_line else agent))
    source = workspace.read(path)
    may_hold_config = Discovery(FILE_TYPES).may_be_ours(str(path), workspace)
    documents = agent_configs(source) if may_hold_config else []
    if at_line:
        documents = [document for document in documents if int(at_line[2]) in _lines(document)][:1]
    if not documents:
        raise UsageError(
            f"{agent} contains no `agent_config`: name a Python file that has one as a dict "
            "literal, or a YAML or JSON file"
        )
    return documents


def _in_project(folder: Path, workspace: Workspace) -> list[Document]:
    sources = Discovery(FILE_TYPES).find(walk(folder, inputs=workspace.inputs), workspace)
    return [document for source in sources for document in agent_configs(source)]


def _lines(document: Document) -> range:
    source = document.source
    return range(source.position(document.start)[0], source.position(document.end)[0] + 1)


def _filled(document: Document) -> Document:
    """Replace YAML's empty `agent_config:` by `{}`, so that keys can be added to it."""
    source, root = document.source, document.root
    if not isinstance(root, Scalar) or root.value is not None or document.title != TITLE:
        return document
    text = source.text[: root.start].rstrip(" ") + " {}" + source.text[root.end :]
    return Document(Source(source.path, text), document.syntax, SCHEMA, title=TITLE)


def _deciding_code(document: Document, name: str) -> str | None:
    """Warn if Python's `**other` may set a field, now or once an empty block is removed."""
    keys = tuple(name.split("."))
    for depth in reversed(range(len(keys))):
        slot = document.slots.get(keys[:depth])
        if slot is None or not isinstance(node := slot.entry.value, Mapping):
            continue
        code = computed_keys(document.source.text, node)
        if node.has_computed_keys and is_computed(document, ".".join(keys[: depth + 1])):
            return f"{code} may decide the value of `{name}`: check it by hand"
        block = node.get(keys[depth])
        if node.has_computed_keys and block and getattr(block.value, "entries", None) == []:
            return f"the empty `{block.name}` stays, since without it {code} may decide `{name}`"
    return None


def _opening(document: Document) -> int:
    return document.root.start if document.root else document.start


def _place(document: Document) -> str:
    return str(Span(document.source, _opening(document), _opening(document)))


def _tolerated(document: Document) -> Callable[[Finding], bool]:
    """A test for the faults with which the package still runs."""
    ignoring = SCHEMA.properties["tool_offload"].effects["unknown"]
    spans = {
        document.span(unknown.entry.key or unknown.entry.value)
        for unknown in document.unknown_keys
        if unknown.field.effects["unknown"] == ignoring
    } | {
        document.value_span(slot)
        for slot in document.slots.values()
        if slot.field.type == "boolean"
    }
    return lambda finding: finding.span in spans or finding.rule == rules.DUPLICATE_KEY.name


SPEC = BudgetSpec(
    "omnicore",
    PUBLIC_SCHEMA,
    _load,
    _output,
    Editing(
        _read_for_editing,
        new_text="",
        write=lambda _, old, keys, value: editing.set_value(
            _unless_computed(old, keys), keys, value
        ),
        remove=lambda _, old, keys: editing.remove_value(_unless_computed(old, keys), keys),
        report=_report,
    ),
    Tools(names=BY_CLAUDE_CODE_NAME, mcp_name=None),
    Arguments(
        _field_name,
        _parse_value,
        lambda setting: "null (no limit)" if setting.value is None else None,
    ),
    adjust=lambda budget: with_forced_values(budget.stacked),
    faults=_faults,
)
