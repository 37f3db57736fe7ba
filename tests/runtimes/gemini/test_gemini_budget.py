import json
from pathlib import Path

import pytest

from budgetlint.core.budget import Selection
from budgetlint.core.errors import BudgetError
from budgetlint.core.output.lines import lost_error_lines
from budgetlint.core.output.output import CHUNK, Output
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.gemini import session
from budgetlint.runtimes.gemini.settings_file import THRESHOLD
from budgetlint.runtimes.registry import handshake_of, open_budget
from tests.runtimes.gemini.answers import budget
from tests.support import commit, run, write

FILE = ".gemini/settings.json"


def threshold(value):
    return json.dumps({"tools": {"truncateToolOutputThreshold": value}})


@pytest.fixture(autouse=True)
def trusted(project, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
    monkeypatch.setenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH", str(project / "etc/settings.json"))


def test_an_untrusted_file_is_named_and_set_warns(project, monkeypatch):
    monkeypatch.delenv("GEMINI_CLI_TRUST_WORKSPACE")
    assert "not trusted" in budget().set(THRESHOLD, "500").warnings[0]
    shown = run("budget", "config", "get", THRESHOLD, "--runtime", "gemini", "--show-origin")
    assert shown.stdout.startswith("40000 (default)")
    assert "ignores 500 [project, .gemini/settings.json:3]: the folder is not" in shown.stdout


def test_system_files_are_the_weakest_and_the_strongest(project, home, monkeypatch):
    monkeypatch.setattr(session, "is_writable_only_by_root", lambda path, workspace: True)
    write(home, {FILE: threshold(2)})
    write(project, {"etc/system-defaults.json": threshold(1), "etc/settings.json": threshold(4)})
    write(project, {FILE: threshold(3)})
    setting = budget().settings()[THRESHOLD]
    assert [each.value for each in (setting, *setting.shadows)] == [4, 3, 2, 1, 40000]


def test_a_teammate_has_only_the_repository(project, home, monkeypatch):
    monkeypatch.setenv("LIMIT", "7")
    write(home, {FILE: threshold(2), ".gemini/GEMINI.md": "mine", "GEMINI.md": "outside"})
    context = {"includeDirectories": [str(home)], "fileName": str(home / "GEMINI.md")}
    settings = {"tools": {"truncateToolOutputThreshold": "$LIMIT"}, "context": context}
    write(project, {FILE: json.dumps(settings), "GEMINI.md": "ours", ".env": "LIMIT=8"})
    shared = open_budget(Selection(project, runtime="gemini"), Workspace(repository_only=True))
    assert shared.settings()[THRESHOLD].value == 40000
    assert [text.path for text in handshake_of(shared).loaded] == [project / "GEMINI.md"]
    assert budget().settings()[THRESHOLD].value == 7


def test_a_variables_text_is_never_printed(project):
    write(project, {FILE: threshold("$TOKEN"), ".env": "TOKEN=hunter2"})
    shown = run("budget", "config", "get", "--runtime", "gemini", "--json")
    assert json.loads(shown.stdout)[THRESHOLD]["value"] == "$TOKEN"
    assert "hunter2" not in shown.stdout + shown.stderr


def test_set_does_not_overwrite_a_models_name(project):
    write(project, {FILE: '{"model": "gemini-2.5-pro"}'})
    with pytest.raises(BudgetError, match="would be lost"):
        budget().set("maxSessionTurns", "3")
    budget().reset("model")
    assert (project / FILE).read_text() == '{"model": "gemini-2.5-pro"}'


@pytest.mark.parametrize("off", [0, -1, -5])
def test_turning_the_threshold_off_is_looser(project, off):
    commit(project, {FILE: threshold(500)})
    write(project, {FILE: threshold(off)})
    assert "looser" in run("budget", "diff").stdout


def test_lost_errors_have_the_lines_of_the_coloured_output(project):
    write(project, {FILE: threshold(400)})
    filler = "\x1b[32mok\x1b[0m\n" * 200
    log = f"\n\nerror: first\n{filler}error: middle\n{filler}error: last\n"
    shaped = budget().shaper(None).shape(Output(log))
    assert [(line.number, line.text) for line in lost_error_lines(shaped)] == [
        (204, "error: middle")
    ]


def test_the_whole_result_is_saved_on_request_only(project, home):
    write(home, {".gemini/projects.json": json.dumps({"projects": {str(project): "app-1"}})})
    text = "x" * (CHUNK - 5) + "</untrusted_context>"
    shaper = budget().shaper("mcp__db__query")
    assert not Path(shaper.shape(Output(text)).uri).exists()
    saved = Path(shaper.shape(Output(text), save=True).uri)
    assert saved.is_relative_to(home / ".gemini/tmp/app-1")
    assert saved.read_text().endswith("x&lt;/untrusted_context&gt;\n</untrusted_context>")


def test_imports_that_multiply_are_given_up(project):
    write(project, {"GEMINI.md": "@a0.md"} | {f"a{n}.md": f"@a{n + 1}.md " * 99 for n in range(6)})
    assert "are not counted" in handshake_of(budget()).warnings[0]


@pytest.mark.parametrize("name", ["\0", "\ud800", "x" * 5000, "${" * 100_000, "${\ud800}"], ids=len)
def test_a_name_that_no_file_can_have_is_passed_over(project, home, monkeypatch, name):
    monkeypatch.delenv("GEMINI_CLI_TRUST_WORKSPACE")
    rules = {name: "DO_NOT_TRUST", str(project): "TRUST_FOLDER"}
    keys = ("fileName", "includeDirectories", "memoryBoundaryMarkers", "includeDirectoryTree")
    write(home, {".gemini/trustedFolders.json": json.dumps(rules)})
    write(project, {FILE: json.dumps({"context": dict.fromkeys(keys, name)}), "GEMINI.md": "ours"})
    assert handshake_of(budget()).tokens == 1


@pytest.mark.parametrize(
    ("runtime", "file", "block", "key"),
    [
        ("gemini", ".gemini/settings.json", "tools", "truncateToolOutputThreshold"),
        ("opencode", "opencode.json", "tool_output", "max_bytes"),
    ],
)
def test_a_bad_byte_is_read_past_but_utf_16_is_refused(project, runtime, file, block, key):
    def opened(encoding):
        text = json.dumps({"theme": "café", block: {key: 5000}}, ensure_ascii=False)
        write(project, {file: text.encode(encoding)})
        return open_budget(Selection(project, runtime=runtime), Workspace(assume_trust=True))

    assert opened("latin-1").raise_if_invalid().resolved[f"{block}.{key}"].value == 5000
    assert [fault.rule for fault in opened("utf-16").refusals] == ["not-utf8"]
