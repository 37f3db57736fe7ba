"""The handlers. Each takes a fresh view of its file, asks the analysis, and converts the answer."""

import asyncio
import logging
from importlib.metadata import version
from typing import Any, cast

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from budgetlint.core.findings import Edit
from budgetlint.core.syntax.source import BOM
from budgetlint_lsp import convert
from budgetlint_lsp.analysis import completion, hints, hover, navigation
from budgetlint_lsp.analysis.analysed_file import AnalysedFile, analyse
from budgetlint_lsp.analysis.checking import Checker
from budgetlint_lsp.analysis.startup_cost import startup_costs
from budgetlint_lsp.commands import add_commands
from budgetlint_lsp.editor_process import EditorProcess
from budgetlint_lsp.protocol import Protocol
from budgetlint_lsp.session import OpenFile, Session, View, local_path

_POLL_SECONDS = 1

# pygls applies an incremental change at the wrong line below a U+2028 or a form feed.
server = LanguageServer(
    "budgetlint", version("budgetlint"), types.TextDocumentSyncKind.Full, protocol_cls=Protocol
)
protocol = cast(Protocol, server.protocol)
session = Session()
editor_process = EditorProcess()
add_commands(server, session)

# The session holds the texts. pygls's own handlers would also keep a future for every edit.
for _method in ("didOpen", "didChange", "didClose"):
    del protocol.fm.builtin_features[f"textDocument/{_method}"]


def _client_has(capability: str) -> Any:
    found: Any = server.client_capabilities
    for name in capability.split("."):
        found = getattr(found, name, None)
    return found


def _subject(uri: str) -> tuple[View, AnalysedFile] | None:
    view = session.view(uri)
    subject = view and analyse(view.source, view.workspace)
    return (view, subject) if view and subject else None


def _publish(file: OpenFile) -> None:
    file.is_checked = not protocol.has_edit_waiting(file.uri)
    if not file.is_checked:
        return
    view = View(session, file)
    try:
        findings = Checker(view.source, view.workspace).findings
    except Exception:  # One file's fault must not keep the others from being checked.
        logging.exception("budgetlint could not check %s", file.uri)
        findings = []
    diagnostics = [convert.diagnostic(view, finding) for finding in findings]
    server.text_document_publish_diagnostics(
        types.PublishDiagnosticsParams(file.uri, diagnostics, file.version)
    )


def _refresh(files: list[OpenFile]) -> None:
    for file in files:
        _publish(file)
    if files and _client_has("workspace.inlay_hint.refresh_support"):
        server.workspace_inlay_hint_refresh(None)
    if files and _client_has("workspace.code_lens.refresh_support"):
        server.workspace_code_lens_refresh(None)


@server.feature(types.INITIALIZE)
def initialize(params: types.InitializeParams) -> None:
    editor_process.watch(params.process_id)
    session.encoding = types.PositionEncodingKind(server.workspace.position_encoding).value
    _poll()


def _poll() -> None:
    """Once a second: has the editor ended, or a file behind an answer changed?"""
    # A timer, since pygls logs a traceback for a task that is still running at the end.
    asyncio.get_running_loop().call_later(_POLL_SECONDS, _poll)
    if editor_process.has_ended():
        protocol.stop(exit_code=1)
    outdated = session.outdated()
    for file in outdated:
        file.look_at_disk()
    _refresh(outdated)


@server.feature(types.SHUTDOWN)
def shutdown(_: None) -> None:
    session.files.clear()  # So that a change on the disk publishes nothing more.


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def did_open(params: types.DidOpenTextDocumentParams) -> None:
    folders = (folder.uri for folder in server.workspace.folders.values())
    folder = local_path(next(folders, server.workspace.root_uri or ""))
    file = session.open(params.text_document, folder)
    _publish(file)
    _refresh(session.readers_of(file))


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def did_change(params: types.DidChangeTextDocumentParams) -> None:
    file = session.files.get(params.text_document.uri)
    if file and params.content_changes:
        for change in params.content_changes:
            file.change(change, session.encoding)
        file.version = params.text_document.version
        _publish(file)
        _refresh(session.readers_of(file))


@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
def did_save(params: types.DidSaveTextDocumentParams) -> None:
    if file := session.files.get(params.text_document.uri):
        file.look_at_disk()
        _refresh([file, *session.readers_of(file)])


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def did_close(params: types.DidCloseTextDocumentParams) -> None:
    if file := session.files.pop(params.text_document.uri, None):
        server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(file.uri, []))
        _refresh(session.readers_of(file))


@server.feature(
    types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=[" ", "[", '"'])
)
def complete(
    params: types.CompletionParams,
) -> list[types.CompletionItem] | types.CompletionList | None:
    if not (view := session.view(params.text_document.uri)):
        return None
    offset = view.positions.offset(params.position)
    trigger = params.context.trigger_character if params.context else None
    suggestions = completion.suggestions(view.source, view.workspace, offset, trigger)
    client = _client_has("text_document.completion.completion_item")
    items = [
        convert.completion_item(view, each, rank, client or types.ClientCompletionItemOptions())
        for rank, each in enumerate(suggestions)
    ]
    if any(each.role == "number" for each in suggestions):
        # The editor then asks again at the first digit, and the list closes.
        return types.CompletionList(is_incomplete=True, items=items)
    return items


@server.feature(types.TEXT_DOCUMENT_HOVER)
def show_hover(params: types.HoverParams) -> types.Hover | None:
    if not (view := session.view(params.text_document.uri)):
        return None
    offset, subject = view.positions.offset(params.position), analyse(view.source, view.workspace)
    answer = subject and hover.hover(subject, offset)
    if not (answer := answer or hover.about_cost(view.source, view.workspace, offset)):
        return None
    span, text = answer
    contents = convert.markup(text, _client_has("text_document.hover.content_format"))
    return types.Hover(contents, view.positions.range(span.start, span.end))


@server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
def inlay_hints(params: types.InlayHintParams) -> list[types.InlayHint] | None:
    if not (view := session.view(params.text_document.uri)):
        return None
    subject = analyse(view.source, view.workspace)
    found = list(hints.hints(subject.repaired())) if subject else []
    if not _client_has("text_document.code_lens"):
        costs = startup_costs(view.source, view.workspace)
        found += [(view.source.line_end(0), cost.label) for cost in costs]
    start, end = view.positions.offsets(params.range)
    return [
        types.InlayHint(view.positions.position(offset), label, padding_left=True)
        for offset, label in found
        if start <= offset <= end
    ]


@server.feature(types.TEXT_DOCUMENT_CODE_LENS)
def code_lenses(params: types.CodeLensParams) -> list[types.CodeLens] | None:
    if not (view := session.view(params.text_document.uri)):
        return None
    top = view.positions.range(view.source.line_starts[0], view.source.line_starts[0])
    costs = startup_costs(view.source, view.workspace)
    return [types.CodeLens(top, types.Command(cost.label, "")) for cost in costs]


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
def definition(params: types.DefinitionParams) -> list[types.Location] | None:
    if not (found := _subject(params.text_document.uri)):
        return None
    view, subject = found
    spans = navigation.definitions(subject.repaired(), view.positions.offset(params.position))
    return [view.location(span) for span in spans] or None


@server.feature(
    types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, types.DocumentSymbolOptions(label="budgetlint")
)
def document_symbols(
    params: types.DocumentSymbolParams,
) -> list[types.DocumentSymbol] | list[types.SymbolInformation] | None:
    if not (found := _subject(params.text_document.uri)):
        return None
    view, subject = found
    symbols = navigation.symbols(subject.repaired())
    if _client_has("text_document.document_symbol.hierarchical_document_symbol_support"):
        return [convert.document_symbol(view, symbol) for symbol in symbols]
    return convert.flat_symbols(view, symbols)


@server.feature(
    types.TEXT_DOCUMENT_CODE_ACTION,
    types.CodeActionOptions([types.CodeActionKind.QuickFix, convert.FIX_ALL]),
)
def code_actions(
    params: types.CodeActionParams,
) -> list[types.CodeAction] | list[types.Command] | None:
    def is_wanted(kind: str) -> bool:
        only = params.context.only
        return not only or any(f"{kind}.".startswith(each + ".") for each in only)

    if not (view := session.view(params.text_document.uri)):
        return None
    checker = Checker(view.source, view.workspace)
    quick, hides_bom = types.CodeActionKind.QuickFix.value, view.file.hides_bom
    fixes = checker.quick_fixes(*view.positions.offsets(params.range)) if is_wanted(quick) else ()
    offered = [(action, quick) for action in fixes]
    kinds = [convert.FIX_ALL] if is_wanted(convert.FIX_ALL) else []
    if offered and checker.fixable > 1:  # VS Code's menu of quick fixes hides the other kind.
        kinds.insert(0, quick)
    if kinds and (everything := checker.fix_all(keeps_bom=hides_bom)):
        offered += [(everything, kind) for kind in kinds]
    actions = [
        convert.code_action(view, action, kind)
        for action, kind in offered
        if not (hides_bom and action.fix.edits == (Edit(0, len(BOM), ""),))
    ]
    if _client_has("text_document.code_action.code_action_literal_support"):
        return actions
    return [convert.command(each) for each in actions if _client_has("workspace.apply_edit")]


@server.command(convert.APPLY)
def apply_edit(edit: types.WorkspaceEdit) -> None:
    server.workspace_apply_edit(types.ApplyWorkspaceEditParams(edit))
