"""The results of analysis, as the protocol's types."""

from collections.abc import Iterable

from lsprotocol import types

from budgetlint.core.findings import Edit, Finding
from budgetlint_lsp.analysis.checking import Action
from budgetlint_lsp.analysis.completion import Suggestion
from budgetlint_lsp.analysis.describing import without_emphasis
from budgetlint_lsp.analysis.navigation import Symbol
from budgetlint_lsp.analysis.snippets import without_stops
from budgetlint_lsp.session import View

FIX_ALL = "source.fixAll.budgetlint"
APPLY = "budgetlint.apply"
EXPLAIN = "budgetlint.explain"

_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "info": types.DiagnosticSeverity.Information,
}
_COMPLETION_KINDS = {
    "key": types.CompletionItemKind.Property,
    "value": types.CompletionItemKind.Value,
    "number": types.CompletionItemKind.Value,
    "snippet": types.CompletionItemKind.Snippet,
}
_SYMBOL_KINDS = {
    "object": types.SymbolKind.Object,
    "array": types.SymbolKind.Array,
    "value": types.SymbolKind.Property,
}


def diagnostic(view: View, finding: Finding) -> types.Diagnostic:
    related = [
        types.DiagnosticRelatedInformation(view.location(span), label)
        for span, label in finding.related
    ]
    marked = finding.lost or finding.span
    return types.Diagnostic(
        range=view.positions.range(marked.start, marked.end),
        message=finding.text,
        severity=_SEVERITIES[finding.severity],
        code=finding.rule or None,
        source="budgetlint",
        related_information=related or None,
    )


def markup(text: str, formats: Iterable[types.MarkupKind] | None) -> types.MarkupContent:
    if types.MarkupKind.Markdown in (formats or ()):
        return types.MarkupContent(types.MarkupKind.Markdown, text)
    return types.MarkupContent(types.MarkupKind.PlainText, without_emphasis(text))


def text_edit(view: View, edit: Edit) -> types.TextEdit:
    return types.TextEdit(view.positions.range(edit.start, edit.end), edit.text)


def completion_item(
    view: View, suggestion: Suggestion, rank: int, client: types.ClientCompletionItemOptions
) -> types.CompletionItem:
    edit, plain = suggestion.edit, without_stops(suggestion.edit.text)
    is_snippet = client.snippet_support and (edit.text.removesuffix("$0") != plain or "\n" in plain)
    if not is_snippet:
        # Only a snippet's later lines are indented by the editor.
        before = view.source.text[view.source.line_start(edit.start) : edit.start]
        line_break = view.source.newline_at(edit.start) + before.removesuffix(before.lstrip())
        edit = edit._replace(text=plain.replace("\n", line_break))
    # Where there is a choice, the editor's default may be to leave later lines unindented.
    modes = client.insert_text_mode_support.value_set if client.insert_text_mode_support else ()
    mode = types.InsertTextMode.AdjustIndentation if is_snippet else types.InsertTextMode.AsIs
    documentation, comma = suggestion.documentation, suggestion.other_edit
    return types.CompletionItem(
        label=suggestion.label,
        kind=_COMPLETION_KINDS[suggestion.role],
        documentation=markup(documentation, client.documentation_format) if documentation else None,
        sort_text=f"{rank:04}",
        filter_text=suggestion.matches,
        insert_text_format=types.InsertTextFormat.Snippet if is_snippet else None,
        insert_text_mode=mode if mode in modes and "\n" in edit.text else None,
        text_edit=text_edit(view, edit),
        additional_text_edits=[text_edit(view, comma)] if comma else None,
    )


def code_action(view: View, action: Action, kind: str) -> types.CodeAction:
    if action.finding and not action.fix.edits:
        explain = types.Command(action.fix.title, EXPLAIN, arguments=[action.finding.rule])
        return types.CodeAction(title=explain.title, kind=kind, command=explain)
    return types.CodeAction(
        title=action.fix.title,
        kind=kind,
        diagnostics=[diagnostic(view, action.finding)] if action.finding else None,
        is_preferred=action.preferred,
        edit=types.WorkspaceEdit({view.file.uri: [text_edit(view, e) for e in action.fix.edits]}),
    )


def command(action: types.CodeAction) -> types.Command:
    """An action as a command, for a client that takes no edit inside an action."""
    return action.command or types.Command(action.title, APPLY, arguments=[action.edit])


def document_symbol(view: View, symbol: Symbol) -> types.DocumentSymbol:
    return types.DocumentSymbol(
        name=symbol.name,
        detail=symbol.detail,
        kind=_SYMBOL_KINDS[symbol.type],
        range=view.positions.range(*symbol.whole),
        selection_range=view.positions.range(*symbol.key),
        children=[document_symbol(view, child) for child in symbol.children],
    )


def flat_symbols(
    view: View, symbols: list[Symbol], container: str | None = None
) -> list[types.SymbolInformation]:
    """The symbols as a flat list, for a client that shows no tree."""
    flat = []
    for symbol in symbols:
        location = types.Location(view.file.uri, view.positions.range(*symbol.whole))
        kind = _SYMBOL_KINDS[symbol.type]
        flat.append(
            types.SymbolInformation(location, name=symbol.name, kind=kind, container_name=container)
        )
        flat += flat_symbols(view, symbol.children, symbol.name)
    return flat
