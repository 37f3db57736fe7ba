import json

import pytest
import pytest_lsp
from lsprotocol import types

from tests.lsp.samples import faulty_files
from tests.support import agent, run, write

MISSPELT = agent("context_budget:\n  head_line: 50\n")
MANIFEST = 'version: "1"\nagents:\n  {key}:\n    path: a.md\n    version: "1"\n'
SEVERITIES = {1: "error", 2: "warning", 3: "info"}


def client_with(encoding):
    client = pytest_lsp.client_capabilities("visual-studio-code")
    client.general = types.GeneralClientCapabilities(position_encodings=[encoding])
    return client


def test_every_case_gives_the_findings_of_the_command_line(start_editor, project):
    files = faulty_files()
    write(project, files)
    expected = sorted(
        (
            f["path"],
            f["message"],
            f["rule"],
            f["severity"],
            f["line"],
            None if f["rule"] == "text-cut" else f["column"],
            f["end_line"],
            None if f["rule"] == "text-cut" else f["end_column"],
        )
        for f in json.loads(run("budgetlint", "--format", "json", "--verbose").stdout)
    )
    editor, found = start_editor(client_with("utf-32")), []
    for name, text in files.items():
        file = editor.open(name, text.removeprefix("\ufeff"))
        for each in file.diagnostics:
            start, end = each.range.start, each.range.end
            place = [n + 1 for n in (start.line, start.character, end.line, end.character)]
            if each.code == "text-cut":  # the editor marks the lost text, and not its key
                place[1] = place[3] = None
            found.append((name, each.message, each.code, SEVERITIES[each.severity], *place))
        file.close()
    assert sorted(found) == expected
    assert len(found) > 50


def test_follows_unsaved_text_and_clears_on_close(editor, project):
    write(project, {"a.md": agent()})
    file = editor.open("a.md")
    assert file.rules == []
    file.change(MISSPELT)
    [error] = [each for each in file.diagnostics if each.severity == 1]
    assert (error.code, error.source) == ("unknown-key", "budgetlint")
    assert file.under(error.range) == "head_line"
    assert "`head_lines`" in error.message
    file.close()
    assert file.diagnostics == []


def test_names_related_places(editor):
    file = editor.open("a.md", agent("context_budget:\n  head_lines: 5\n  head_lines: 6\n"))
    [error] = [each for each in file.diagnostics if each.code == "duplicate-key"]
    [related] = error.related_information
    assert (related.location.uri, related.location.range.start.line) == (file.uri, 7)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("README.md", "# Notes\n\n---\n\ncontext_budget: x\n"),
        ("post.md", "---\ntitle: a: b\n---\n"),
        ("ci.yaml", "a: [\n"),
        ("main.py", "def (\n"),
    ],
)
def test_is_silent_on_other_files(editor, name, text):
    file = editor.open(name, text)
    assert (file.diagnostics, file.hover(), file.symbols()) == ([], None, None)
    assert (file.completions(), file.actions(), file.hints()) == ({}, [], {})


@pytest.mark.parametrize(("encoding", "column"), [("utf-32", 11), ("utf-16", 12), ("utf-8", 14)])
def test_counts_columns_in_the_agreed_unit(start_editor, encoding, column):
    text = "---\nname: a\n\n---\n\u2028\x0c\n---\ntools: 🚀,  ‸Raed\n---\n".replace("\n", "\r\n")
    file = start_editor(client_with(encoding)).open("a.md", text)
    assert types.Position(6, column) in [each.range.start for each in file.diagnostics]
    file.apply(file.actions()[0])
    assert "tools: 🚀,  Read\r\n" in file.text


def test_publishes_under_the_clients_own_spelling(editor):
    file = editor.open("a.md", MISSPELT, uri="file:///C%3A/My%20Agents/%61.md")
    assert file.rules == ["unknown-key"]


def test_checks_a_file_that_was_never_saved(editor):
    assert editor.open("a.md", MISSPELT, uri="untitled:Untitled-1").rules == ["unknown-key"]


@pytest.mark.parametrize(
    ("codec", "rule"), [("utf-8-sig", "byte-order-mark"), ("utf-16", "not-utf8")]
)
def test_reports_an_encoding_that_the_editor_hides(editor, project, codec, rule):
    write(project, {"a.md": agent().encode(codec)})
    file = editor.open("a.md", agent())
    assert file.rules == [rule]
    write(project, {"a.md": agent()})
    editor.wait_until(lambda: file.rules == [])


def test_options_take_effect_without_file_watching(editor, project):
    file = editor.open("agents/a.md", MISSPELT)
    assert file.rules == ["unknown-key"]
    write(project, {"budgetlint.toml": 'exclude = ["agents/"]\n'})
    editor.wait_until(lambda: file.diagnostics == [])
    (project / "budgetlint.toml").unlink()
    editor.wait_until(lambda: file.rules == ["unknown-key"])


def test_broken_options_are_reported_and_the_defaults_apply(editor, project):
    write(project, {"budgetlint.toml": "exclude = [\n"})
    file = editor.open("a.md", MISSPELT)
    assert sorted(map(str, file.rules)) == ["None", "unknown-key"]
    assert any("budgetlint.toml" in each.message for each in file.diagnostics)


def test_an_unsaved_manifest_counts_until_it_is_closed(editor, project):
    write(project, {"a.md": "No frontmatter.\n"})
    file = editor.open("a.md")
    assert file.rules == []
    manifest = editor.open("Abbyfile", MANIFEST.format(key="a"))
    assert file.rules == ["missing-frontmatter"]
    manifest.close()
    assert file.rules == []


def test_each_workspace_folder_has_its_own_options(start_editor, project):
    write(project, {"one/budgetlint.toml": 'ignore = ["unknown-key"]\n', "two/.keep": ""})
    folders = [types.WorkspaceFolder((project / name).as_uri(), name) for name in ("one", "two")]
    editor = start_editor(folders=folders)
    assert editor.open("one/a.md", MISSPELT).rules == []
    assert editor.open("two/a.md", MISSPELT).rules == ["unknown-key"]


def test_other_files_still_count_while_the_options_are_broken(editor, project):
    write(project, {"budgetlint.toml": "exclude = [\n"})
    manifest = editor.open("Abbyfile", MANIFEST.format(key="a"))
    assert "missing-file" in manifest.rules
    file = editor.open("a.md", agent())
    assert manifest.rules == [None]
    file.close()
    write(project, {"a.md": agent()})
    editor.wait_until(lambda: manifest.rules == [None])


def test_an_old_revision_does_not_stand_for_the_real_file(start_editor, project):
    editor = start_editor(folders=[types.WorkspaceFolder(project.as_uri(), "project")])
    write(project, {"a.md": b"\xef\xbb\xbf" + agent().encode()})
    assert editor.open("a.md", agent(), uri="git:/elsewhere/a.md?HEAD").rules == []
    (project / "a.md").unlink()
    assert editor.open("Abbyfile", MANIFEST.format(key="a")).rules == ["missing-file"]


def test_a_file_on_localhost_has_its_projects_options(editor, project):
    write(project, {"budgetlint.toml": 'ignore = ["unknown-key"]\n'})
    uri = (project / "a.md").as_uri().replace("file://", "file://localhost")
    assert editor.open("a.md", MISSPELT, uri=uri).rules == []


def test_a_draft_has_the_options_of_a_folder_that_was_added_later(start_editor, project):
    write(project, {"one/budgetlint.toml": 'ignore = ["unknown-key"]\n'})
    editor = start_editor()
    added = [types.WorkspaceFolder((project / "one").as_uri(), "one")]
    change = types.DidChangeWorkspaceFoldersParams(types.WorkspaceFoldersChangeEvent(added, []))
    editor.tell(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, change)
    assert editor.open("a.md", MISSPELT, uri="untitled:Untitled-1").rules == []


def test_changes_to_parts_of_the_text_apply_in_order(editor):
    file = editor.open("a.md", agent("# \u2028\ncontext_budget: {🚀: 1, head_line‸: 50}\n"))
    assert file.rules == ["unknown-key", "unknown-key"]
    rocket = file.text.index("🚀")
    changes = [
        types.TextDocumentContentChangePartial(types.Range(file.cursor, file.cursor), "s"),
        types.TextDocumentContentChangePartial(file.positions.range(rocket, rocket + 1), "bogus"),
    ]
    version = types.VersionedTextDocumentIdentifier(1, file.uri)
    editor.tell(types.TEXT_DOCUMENT_DID_CHANGE, types.DidChangeTextDocumentParams(version, changes))
    [error] = [each for each in file.diagnostics if each.severity == 1]
    assert "`bogus`" in error.message
