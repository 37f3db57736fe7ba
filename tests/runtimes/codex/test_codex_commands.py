import json
from pathlib import Path

import pytest

from budgetlint.core.budget import Selection
from budgetlint.core.errors import BudgetError
from budgetlint.core.output.account import ShapingReport
from budgetlint.core.output.output import Output
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.registry import handshake_of, open_budget
from tests.support import git, run, write

CONFIG = ".codex/config.toml"
LIMIT = "tool_output_token_limit"
TOOL_LIMIT = "mcp_servers.s.tools.t.output_token_limit"
SERVER = '[mcp_servers.s]\ncommand = "s"\n'


@pytest.fixture(autouse=True)
def trusted(project, home):
    write(project, {".git/HEAD": ""})
    write(home, {CONFIG: f'[projects."{project}"]\ntrust_level = "trusted"\n'})


def codex(text=None, workspace=None, **selection):
    if text is not None:
        write(".", {CONFIG: text})
    return open_budget(Selection(Path.cwd(), runtime="codex", **selection), workspace)


def test_show_origin_tells_of_a_file_that_is_not_trusted(home):
    write(home, {CONFIG: f"{LIMIT} = 7"})
    write(".", {CONFIG: f"{LIMIT} = 5"})
    shown = run("budget", "config", "get", LIMIT, "--show-origin", "--runtime", "codex").stdout
    assert shown.startswith("7 (user)")
    assert "ignores 5 [project, .codex/config.toml:1]: the project is not trusted" in shown
    assert codex(workspace=Workspace(repository_only=True)).settings()[LIMIT].value == 5
    assert "not trusted" in codex().set(LIMIT, "6").warnings[0]


def test_a_worktree_has_the_trust_of_its_repository(project, tmp_path_factory, monkeypatch):
    (project / ".git" / "HEAD").unlink()
    git(project, "init", "--quiet")
    git(project, "commit", "--quiet", "--allow-empty", "--message=Start")
    git(project, "worktree", "add", "--quiet", "--detach", linked := tmp_path_factory.mktemp("w"))
    monkeypatch.chdir(linked)
    assert codex(f"{LIMIT} = 5").settings()[LIMIT].value == 5


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("", [10000, 272000, 244800, 5440]),
        ('model = "o3"\nmodel_context_window = 999999', [2500, 272000, 244800, 5440]),
        (
            "model_context_window = 999999\nmodel_auto_compact_token_limit = 999999",
            [10000, 872000, 784800, 17440],
        ),
        (
            'model = "gpt-6.2-sol"\nskills.max_context_tokens = 20000',
            [10000, 500000, 450000, 10000],
        ),
    ],
)
def test_the_model_decides_defaults_and_clamps(text, values):
    names = [
        LIMIT,
        "model_context_window",
        "model_auto_compact_token_limit",
        "skills.max_context_tokens",
    ]
    assert [codex(text).settings()[name].value for name in names] == values


def test_the_limit_of_each_tool():
    budget = codex(f'model = "gpt-5.5"\n{LIMIT} = 25000\n{SERVER}tools.t.output_token_limit = 9')
    tools = ["Bash", "mcp__s__t", "mcp__s__other"]
    assert [budget.settings(tool)[LIMIT].value for tool in tools] == [10000, 9, 25000]
    assert budget.tool_of(TOOL_LIMIT) == "mcp__s__t"
    assert [cap.max_bytes for cap in budget.output_caps()] == [100000, 36]


def test_set_stays_above_the_tables_and_reset_undoes_it():
    text = f"# Ours.\n\n[agents]\nmax_threads = 2  # few\n{SERVER}".replace("\n", "\r\n")
    codex(text).set(LIMIT, "500")
    codex().set("max_threads", "3")
    codex().set(TOOL_LIMIT, "9")
    saved = Path(CONFIG).read_bytes().decode()
    assert saved.index(LIMIT) < saved.index("[agents]")
    assert "max_threads = 3  # few\r\n" in saved
    for name in (LIMIT, "mcp_servers"):
        codex().reset(name)
    assert Path(CONFIG).read_bytes().decode() == text.replace("= 2", "= 3")


def test_set_chooses_its_file(project, home, monkeypatch):
    (project / "a").mkdir()
    monkeypatch.chdir("a")
    assert codex().config_path() == project / CONFIG
    assert codex("").config_path() == project / "a" / CONFIG
    assert codex(flags={"profile": "work"}).config_path() == home / ".codex" / "work.config.toml"
    monkeypatch.chdir(home)
    assert codex().config_path() == home / CONFIG


@pytest.mark.parametrize(("text", "scope"), [("", "project"), (SERVER, "user")])
def test_set_never_leaves_a_server_without_a_command(text, scope):
    with pytest.raises(BudgetError, match="Codex would not start"):
        codex(text, scope=scope).set(TOOL_LIMIT, "9")


def test_a_bad_value_that_is_replaced_does_not_stop_codex():
    assert codex(f"{LIMIT} = -1").refusals
    budget = codex(assignments=[f"{LIMIT}=5"])
    assert not budget.refusals
    assert "a later layer replaces it" in budget.warnings[0].message


def test_preview_says_that_it_shows_a_script():
    shown = json.loads(run("budget", "preview", "--runtime", "codex", "--json", input="a").stdout)
    assert shown["output"] == "Script completed\nWall time 0.0 seconds\nOutput:\na"
    assert (shown["strategy"], shown["warnings"]) == (None, [])
    assert "code mode" in shown["notes"][0]


@pytest.mark.parametrize("tool", ["exec_command", "exec", "mcp__s__t"])
def test_the_account_names_lost_errors_and_no_kept_one(tool):
    budget = codex(f'model = "gpt-5.5"\n{LIMIT} = 200')
    steps = b"step\n" * 900
    output = Output(b"ERROR: caf\xe9\n" + steps + b"ERROR: lost\n" + steps + b"ERROR: \xff\n")
    shaper = budget.shaper(tool)
    account = ShapingReport(budget, tool, shaper, shaper.shape(output))
    assert [line.number for line in account.lost_errors] == [902]
    assert any("the marker tells" in each for each in account.warnings) == tool.startswith("mcp")


@pytest.mark.parametrize("model", ["gpt-5.5", "gpt-6-sol", "other"])
@pytest.mark.parametrize("tool", ["Bash", "mcp__s__t"])
def test_max_bytes_is_where_the_cut_starts(model, tool):
    for limit in (30, 131, 132, 2000, 8340, 10000, 25000):
        shaper = codex(f'model = "{model}"\n{LIMIT} = {limit}').shaper(tool)
        assert not shaper.shape(Output("a" * shaper.max_bytes)).changed
        assert shaper.shape(Output("a" * (shaper.max_bytes + 2))).changed


def test_the_handshake_tells_what_is_cut_and_what_is_hidden(home, monkeypatch):
    write(home, {".codex/AGENTS.md": " mine\n"})
    write(".", {CONFIG: "project_doc_max_bytes = 4", "a/AGENTS.md": "123456", "a/b/AGENTS.md": "b"})
    write(".", {"AGENTS.md": "hidden", "AGENTS.override.md": ""})
    monkeypatch.chdir("a/b")
    handshake = handshake_of(codex())
    assert [(text.size, text.cut[:16]) for text in handshake.loaded] == [
        (4, ""),
        (4, "the last 2 bytes"),
    ]
    hides, skipped = handshake.warnings
    assert "hides the AGENTS.md" in hides
    assert "is not loaded" in skipped


def test_a_tools_limit_is_found_by_its_own_key():
    write(".", {CONFIG: f'model = "gpt-5.5"\n{TOOL_LIMIT} = 7\nmcp_servers.s.command = "s"\n'})
    options = ["--runtime", "codex", "--tool", "mcp__s__t"]
    assert run("budget", "config", "get", "output_token_limit", *options).stdout == "7 (project)\n"


def test_the_projects_codex_config_chooses_the_runtime():
    write(".", {CONFIG: f"{LIMIT} = 7\n"})
    assert f"over {LIMIT}: 7" in run("budget", "preview", input="text").stderr
