"""An editor for tests: pytest-lsp's client on the installed server, without the `await`s.

In a text given to `open`, `‸` marks the cursor.
"""

import asyncio
import os
import re
import sys
from pathlib import Path

import pytest_lsp
from lsprotocol import types

from budgetlint.core.syntax.source import Source
from budgetlint_lsp.positions import Positions

PATIENCE_SECONDS = 60


class Editor:
    def __init__(self, home, capabilities=None, folders=None):
        self.home = home
        self.files = {}
        self.refreshes = 0
        self.requested_edits = []
        self._loop = asyncio.new_event_loop()
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("XDG_", "CLAUDE_", "OMNICOREAGENT_"))
        }
        config = pytest_lsp.ClientServerConfig(
            [str(Path(sys.executable).with_name("budgetlint-lsp"))],
            client_factory=self._make_client,
            server_env=inherited | {"HOME": str(home), "USERPROFILE": str(home)},
        )
        self.client = self.wait(config.start())
        capabilities = capabilities or pytest_lsp.client_capabilities("visual-studio-code")
        parameters = types.InitializeParams(capabilities, workspace_folders=folders)
        self.capabilities = self.wait(self.client.initialize_session(parameters)).capabilities

    def _make_client(self):
        client = pytest_lsp.make_test_lsp_client()

        @client.feature(types.WORKSPACE_INLAY_HINT_REFRESH)
        def refresh(_):
            self.refreshes += 1

        @client.feature(types.WORKSPACE_CODE_LENS_REFRESH)
        def refresh_lenses(_):
            return None

        @client.feature(types.WORKSPACE_APPLY_EDIT)
        def apply_edit(parameters):
            self.requested_edits.append(parameters.edit)
            return types.ApplyWorkspaceEditResult(applied=True)

        return client

    def wait(self, awaitable):
        return self._loop.run_until_complete(asyncio.wait_for(awaitable, PATIENCE_SECONDS))

    def wait_until(self, condition):
        async def poll():
            while not condition():
                await asyncio.sleep(0.02)

        self.wait(poll())

    def ask(self, method, parameters):
        async def request():
            return await self.client.protocol.send_request_async(method, parameters)

        return self.wait(request())

    def tell(self, method, parameters):
        """Send a notification, and wait until the server has dealt with it."""

        async def notify():
            self.client.protocol.notify(method, parameters)

        self.wait(notify())
        nowhere = types.TextDocumentIdentifier("file:///not/open")
        self.ask(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, types.DocumentSymbolParams(nowhere))

    def open(self, name, text=None, uri=None):
        path = Path(name).absolute()
        file = File(self, uri or path.as_uri())
        file.mark(path.read_bytes().decode() if text is None else text)
        self.files[file.uri] = file
        item = types.TextDocumentItem(file.uri, "markdown", file.version, file.text)
        self.tell(types.TEXT_DOCUMENT_DID_OPEN, types.DidOpenTextDocumentParams(item))
        return file

    def command(self, name, *arguments):
        parameters = types.ExecuteCommandParams(f"budgetlint.{name}", arguments)
        return self.ask(types.WORKSPACE_EXECUTE_COMMAND, parameters)

    def close_all(self):
        for file in list(self.files.values()):
            file.close()

    def quit(self):
        self.wait(self.client.shutdown_session())
        self.wait(self.client.stop())
        self._loop.close()


class File:
    def __init__(self, editor, uri):
        self.editor, self.uri, self.version = editor, uri, 0
        self.id = types.TextDocumentIdentifier(uri)

    def mark(self, marked):
        self.text = marked.replace("‸", "")
        self.cursor = self.positions.position(max(marked.find("‸"), 0))

    @property
    def positions(self):
        encoding = types.PositionEncodingKind(self.editor.capabilities.position_encoding).value
        return Positions(Source(Path(), self.text), encoding, counts_bom=True)

    def change(self, marked):
        self.mark(marked)
        self.version += 1
        parameters = types.DidChangeTextDocumentParams(
            types.VersionedTextDocumentIdentifier(self.version, self.uri),
            [types.TextDocumentContentChangeWholeDocument(self.text)],
        )
        self.editor.tell(types.TEXT_DOCUMENT_DID_CHANGE, parameters)

    def tell_saved(self):
        self.editor.tell(types.TEXT_DOCUMENT_DID_SAVE, types.DidSaveTextDocumentParams(self.id))

    def close(self):
        del self.editor.files[self.uri]
        self.editor.tell(types.TEXT_DOCUMENT_DID_CLOSE, types.DidCloseTextDocumentParams(self.id))

    @property
    def diagnostics(self):
        return list(self.editor.client.diagnostics[self.uri])

    @property
    def rules(self):
        """Those of the errors and warnings."""
        return [each.code for each in self.diagnostics if each.severity <= 2]

    def under(self, span):
        return self.text[slice(*self.positions.offsets(span))]

    def edited(self, edits):
        text = self.text
        for start, end, new in sorted(
            [(*self.positions.offsets(edit.range), edit.new_text) for edit in edits], reverse=True
        ):
            text = text[:start] + new + text[end:]
        return text

    def completions(self, trigger=None):
        kind = types.CompletionTriggerKind(2 if trigger else 1)
        context = types.CompletionContext(kind, trigger)
        parameters = types.CompletionParams(self.id, self.cursor, context)
        items = self.editor.ask(types.TEXT_DOCUMENT_COMPLETION, parameters)
        self.asks_again = isinstance(items, types.CompletionList) and items.is_incomplete
        return {item.label: item for item in getattr(items, "items", items)}

    def complete(self, label):
        """Accept a completion, and a snippet's own values, as an editor would."""
        self.change(self.completed(self.completions()[label]))

    def completed(self, item):
        """The text after a completion, with the cursor at its end."""
        text = item.text_edit.new_text
        if item.insert_text_format == types.InsertTextFormat.Snippet:
            line = self.text.split("\n")[self.cursor.line]
            text = re.sub(r"\$0|\$\{\d+:((?:\\.|[^}])*)\}", r"\1", text)
            text = re.sub(r"\\(.)", r"\1", text).replace("\n", "\n" + re.match(" *", line)[0])
        edit = types.TextEdit(item.text_edit.range, text + "‸")
        return self.edited([edit, *(item.additional_text_edits or ())])

    def hover(self):
        hover = self.editor.ask(types.TEXT_DOCUMENT_HOVER, types.HoverParams(self.id, self.cursor))
        return hover and hover.contents.value

    def hints(self):
        """Each label, by the text of its line up to the hint."""
        parameters = types.InlayHintParams(self.id, self.positions.range(0, len(self.text)))
        hints = self.editor.ask(types.TEXT_DOCUMENT_INLAY_HINT, parameters) or []
        lines = [types.Range(types.Position(h.position.line, 0), h.position) for h in hints]
        return {self.under(line).strip(): h.label for line, h in zip(lines, hints, strict=True)}

    def lenses(self):
        lenses = self.editor.ask(types.TEXT_DOCUMENT_CODE_LENS, types.CodeLensParams(self.id))
        return [lens.command.title for lens in lenses]

    def definitions(self):
        parameters = types.DefinitionParams(self.id, self.cursor)
        locations = self.editor.ask(types.TEXT_DOCUMENT_DEFINITION, parameters) or []
        return [(location.uri, location.range.start.line + 1) for location in locations]

    def symbols(self):
        parameters = types.DocumentSymbolParams(self.id)
        return self.editor.ask(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, parameters)

    def actions(self, only=None, span=None):
        span = span or types.Range(self.cursor, self.cursor)
        parameters = types.CodeActionParams(self.id, span, types.CodeActionContext([], only))
        return list(self.editor.ask(types.TEXT_DOCUMENT_CODE_ACTION, parameters))

    def apply(self, action):
        self.change(self.edited(action.edit.changes[self.uri]))
