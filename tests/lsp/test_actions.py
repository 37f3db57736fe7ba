import json

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.lsp.samples import faulty_files
from tests.support import agent, run, write

FAULTS = agent("context_budget:\n  head_‸line: 50\n  max_output_bytes: 64KB\n")


def test_the_fix_comes_first_and_changes_its_own_fault(editor):
    file = editor.open("a.md", FAULTS)
    fix, *others = file.actions(["quickfix"])
    assert [each.title for each in others] == ["Suppress unknown-key on this line", "Fix all"]
    assert fix.is_preferred
    assert fix.diagnostics[0].code == "unknown-key"
    file.apply(fix)
    assert file.rules == ["invalid-type"]


def test_a_client_that_takes_no_edits_in_actions_gets_commands(start_editor):
    workspace = types.WorkspaceClientCapabilities(apply_edit=True)
    editor = start_editor(types.ClientCapabilities(workspace=workspace))
    file = editor.open("a.md", FAULTS)
    fix = file.actions()[0]
    parameters = types.ExecuteCommandParams(fix.command, fix.arguments)
    editor.ask(types.WORKSPACE_EXECUTE_COMMAND, parameters)
    [edit] = editor.requested_edits
    assert file.edited(edit.changes[file.uri]) == FAULTS.replace("‸line", "lines")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_suppresses_on_the_line(editor, newline):
    file = editor.open("a.md", FAULTS.replace("\n", newline))
    file.apply(file.actions(["quickfix"])[1])
    assert f"  # budgetlint: ignore[unknown-key]{newline}  head_line: 50" in file.text
    assert file.rules == ["invalid-type"]


def test_where_there_is_no_fix_the_first_action_explains_and_hides_nothing(editor):
    file = editor.open("a.md", agent("context_budget:\n  head_‸lines: many\n"))
    explain, suppress = file.actions(["quickfix"])
    assert explain.title == "Explain invalid-type"
    assert suppress.title == "Suppress invalid-type on this line"
    editor.command("explain", "invalid-type")
    assert "budgetlint --explain invalid-type" in editor.client.messages[-1].message


@pytest.mark.parametrize(("name", "offered"), [("opencode.json", False), ("opencode.jsonc", True)])
def test_no_comment_is_written_where_an_editor_would_underline_it(editor, name, offered):
    file = editor.open(name, '{\n"tool_output": {"max_‸line": 5}\n}')
    assert any("Suppress" in each.title for each in file.actions(["quickfix"])) == offered


def test_fix_all_and_the_quick_fixes_match_the_command_line(editor, project):
    write(project, faulty_files())
    findings = json.loads(run("budgetlint", "--format", "json", "--verbose").stdout)
    fixable = [each["path"] for each in findings if each["fix"]]
    fixed = {}
    for name in set(fixable):
        file = editor.open(name)
        offered = file.actions(["quickfix"], file.positions.range(0, len(file.text)))
        assert sum(bool(each.is_preferred) for each in offered) == fixable.count(name), name
        fixed[name] = (project / name).read_bytes().decode()
        for everything in file.actions(["source.fixAll"]):
            fixed[name] = file.edited(everything.edit.changes[file.uri])
        file.close()
    run("budgetlint", "--fix")
    assert fixed == {name: (project / name).read_bytes().decode() for name in fixed}
    assert len(fixed) > 10


def test_fixes_keep_their_place_behind_a_hidden_byte_order_mark(editor, project):
    write(project, {"a.md": b"\xef\xbb\xbf" + agent().encode()})
    file = editor.open("a.md", "‸" + FAULTS.replace("‸", ""))
    assert [each.title for each in file.actions(["quickfix"]) if each.is_preferred] == []
    file.apply(file.actions(["source"])[0])
    assert file.text == agent("context_budget:\n  head_lines: 50\n  max_output_bytes: 65536\n")


def test_previews_a_log_under_the_unsaved_budget(editor, project):
    text = agent("context_budget:\n  max_output_lines: 20\n  head_lines: 2\n  tail_lines: 2\n")
    write(project, {"saved.md": text, "log": "ok\n" * 50 + "ERROR: link failed\n" + "ok\n" * 50})
    file = editor.open("a.md", text)
    assert editor.command("tools", file.uri) == ["read_file", "run_command"]
    preview = editor.command("preview", file.uri, (project / "log").as_uri(), "run_command")
    expected = run("budget", "preview", "log", "-a", "saved.md", "--tool", "run_command")
    assert preview["text"] == expected.stdout
    assert "ERROR: link failed" in "\n".join(preview["notes"])


def test_a_failed_request_says_why_and_the_server_goes_on(editor, project):
    file = editor.open("a.md", agent())
    with pytest.raises(JsonRpcException, match=r"No preview of absent\.log"):
        editor.command("preview", file.uri, (project / "absent.log").as_uri(), "run_command")
    with pytest.raises(JsonRpcException, match="contains no budget"):
        editor.command("tools", editor.open("README.md", "Text").uri)
    with pytest.raises(JsonRpcException):
        editor.command("preview", 5)
    file.change(FAULTS)
    assert file.rules == ["unknown-key", "invalid-type"]


def test_fix_all_is_a_quick_fix_where_there_are_several(editor):
    file = editor.open("a.md", FAULTS)
    everything = file.actions(["quickfix"])[-1]
    assert (everything.title, everything.kind) == ("Fix all", "quickfix")
    file.apply(everything)
    assert file.rules == []
    file.change(FAULTS.replace("64KB", "65536"))
    assert "Fix all" not in [each.title for each in file.actions(["quickfix"])]


@pytest.mark.parametrize(
    ("name", "text", "runtime"),
    [
        (".claude/settings.json", '{"bashOutputMaxChars": 5000}', "claude-code"),
        ("opencode.json", '{"tool_output": {"max_lines": 50}}', "opencode"),
    ],
)
def test_previews_focus_beside_the_runtimes_own_result(editor, project, name, text, runtime):
    steps = "".join(f"step {n}\n" for n in range(4000))
    write(project, {name: text, "log": f"{steps}ERROR: link failed\n{steps}", "short": "ok\n"})
    file = editor.open(name)
    preview = editor.command("preview", file.uri, (project / "log").as_uri(), "bash")
    command = "budget", "preview", "log", "--runtime", runtime, "--tool", "bash"
    assert preview["text"] == run(*command).stdout
    assert preview["focus"]["text"] == run(*command, "--focus").stdout
    assert len(preview["text"]) < 3000 and "ERROR" not in preview["text"]
    assert "ERROR: link failed" in preview["focus"]["text"]
    assert not editor.command("preview", file.uri, (project / "short").as_uri(), "bash")["focus"]
