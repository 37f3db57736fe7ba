import json
import re
import sys
from pathlib import Path

import pytest

import budgetlint
from budgetlint.core.errors import BudgetError
from budgetlint.core.output.cache_store import CacheStore
from budgetlint.enforce.hooks import install, uninstall
from tests.runtimes.claude_code.events import LOG, bash, hook, read, set_limits, tool_event, updated
from tests.support import ROOT, run, write

pytestmark = pytest.mark.usefixtures("project")

FILE = Path(".claude/settings.json")
THEIRS = {"matcher": "Edit", "hooks": [{"type": "command", "command": "my-budget hook"}]}
OTHERS = {"model": "é", "hooks": {"PostToolUse": [THEIRS], "Stop": [THEIRS]}}


def test_each_event_is_hooked_once():
    assert hook("", "install").stdout == "installed the hook in .claude/settings.json\n"
    installed = FILE.read_bytes()
    assert hook("", "install").stdout == "the hook is already in .claude/settings.json\n"
    assert FILE.read_bytes() == installed
    handlers = [{"type": "command", "command": "budget hook", "timeout": 30}]
    hooks = json.loads(installed)["hooks"]
    matcher = hooks["PostToolUse"][0].pop("matcher")
    assert hooks == {
        "PostToolUse": [{"hooks": handlers}],
        "PreToolUse": [{"matcher": "SubagentHandback|Write", "hooks": handlers}],
        "SubagentStop": [{"hooks": handlers}],
        "SessionStart": [{"hooks": handlers}],
    }
    names = [
        "Bash",
        "PowerShell",
        "Read",
        "Grep",
        "Glob",
        "mcp__a__b",
        "BashOutput",
        "NotebookRead",
    ]
    assert [name for name in names if re.search(matcher, name)] == names[:6]


@pytest.mark.parametrize(
    "text",
    [
        "{}\n",
        json.dumps(OTHERS),
        json.dumps(OTHERS, indent=4, ensure_ascii=False) + "\n",
        "\ufeff" + json.dumps(OTHERS, indent="\t").replace("\n", "\r\n"),
    ],
    ids=["empty", "one-line", "indented", "windows"],
)
def test_uninstall_gives_back_every_byte(text):
    write(".", {FILE: text})
    install(".", "project")
    groups = json.loads(FILE.read_bytes())["hooks"]["PostToolUse"]
    assert groups[:-1] == ([THEIRS] if "Edit" in text else [])
    assert "\r" not in text or not re.search(b"(?<!\r)\n", FILE.read_bytes())
    assert uninstall(".", "project").lines == ["removed the hook from .claude/settings.json"]
    assert FILE.read_bytes() == text.encode()


@pytest.mark.parametrize(
    "handler",
    [
        {"command": "uv run budget hook"},
        {"command": '"C:\\My Tools\\budget.exe" hook'},
        {"command": str(Path(sys.executable).with_name("budget")), "args": ["hook"]},
    ],
)
def test_a_handler_written_by_hand_is_known_and_its_neighbour_stays(handler):
    shared = {"hooks": [handler | {"type": "command"}, *THEIRS["hooks"]]}
    write(".", {FILE: json.dumps({"hooks": {"PostToolUse": [shared]}})})
    install(".", "project")
    assert json.loads(FILE.read_text())["hooks"]["PostToolUse"] == [shared]
    uninstall(".", "project")
    assert json.loads(FILE.read_text()) == {"hooks": {"PostToolUse": [{"hooks": THEIRS["hooks"]}]}}


def test_uninstall_makes_no_file_and_says_where_the_hook_is(home):
    install(".", "user")
    change = uninstall(".", "project")
    assert not FILE.parent.exists()
    assert change.notes == [f"it is still in {home / '.claude/settings.json'} (--scope user)"]


@pytest.mark.parametrize("text", ["{", "[]", '{"hooks": "x"}', '{"hooks": {"SubagentStop": 1}}'])
def test_a_file_that_is_not_understood_is_not_touched(text):
    write(".", {FILE: text})
    with pytest.raises(BudgetError, match="left as it is"):
        install(".", "project")
    assert FILE.read_text() == text


def test_a_personal_hook_works_without_path(project, monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(project / "mine"))
    set_limits(project, {"bash": {"maxBytes": 10}})
    assert "not on PATH" in install(".", "project").warnings[0]
    uninstall(".", "project")
    assert install(".", "user").warnings == []
    (group,) = json.loads(Path("mine/settings.json").read_text())["hooks"]["PostToolUse"]
    command = group["hooks"][0]["command"]
    assert str(Path(sys.executable).parent) in command
    assert "truncated" in run("/bin/sh", "-c", command, input=tool_event("Bash", bash(LOG))).stdout


def handler_file(matcher="*", **fields):
    handler = {"type": "command", "command": "uv run budget hook"} | fields
    group = {"matcher": matcher, "hooks": [{k: v for k, v in handler.items() if v is not None}]}
    limits = {"bash": {"maxBytes": 1000}, "mcp__gh__*": {"maxBytes": 1000}}
    set_limits(".", limits, hooks={"PostToolUse": [group]})


def rules():
    return [finding.rule for finding in budgetlint.lint_paths(".")]


@pytest.mark.parametrize(
    ("fields", "gaps"),
    [
        ({"matcher": "Edit"}, 2),
        ({"matcher": "bash"}, 2),
        ({"matcher": "Edit, Bash"}, 1),
        ({"matcher": "mcp__gh__.*"}, 1),
        ({"matcher": "Bash|mcp__("}, 2),
        ({"matcher": "^(Bash|Read|Grep|Glob|mcp__.+)$"}, 0),
        ({"async": True}, 2),
        ({"type": None}, 2),
        ({"if": "Bash(npm *)"}, 1),
    ],
)
def test_a_handler_that_cannot_work_is_reported_and_repaired(fields, gaps):
    handler_file(**fields)
    assert rules() == ["hook-not-installed"] * gaps
    assert install(".", "project").lines == ["updated the hook in .claude/settings.json"]
    assert rules() == []
    hooks = json.loads(FILE.read_text())["hooks"]
    (group,) = hooks["PostToolUse"]
    assert re.search(group["matcher"], "PowerShell") and len(hooks) == 4
    assert group["hooks"] == [{"type": "command", "command": "uv run budget hook"}]


@pytest.mark.parametrize("scope", ["local", "user"])
def test_a_second_layer_is_named(scope):
    install(".", "project")
    (warning,) = install(".", scope).warnings
    assert ".claude/settings.json has it" in warning and f"uninstall --scope {scope}" in warning
    assert rules() == ["duplicate-hook"]


@pytest.mark.skipif(sys.platform == "win32", reason="there, the local file is not shared either")
def test_a_subfolder_is_told_that_the_roots_file_does_not_reach_it(project):
    write(project, {".git/HEAD": "", "pkg/a": ""})
    assert install("pkg", "local").warnings == []
    uninstall("pkg", "local")
    (warning,) = install("pkg", "project").warnings
    assert "will not read that file" in warning and "`--scope local`" in warning


LOCAL = Path(".claude/settings.local.json")


def allowed(file):
    return json.loads(file.read_text()).get("permissions", {}).get("allow", [])


@pytest.mark.parametrize("scope", ["project", "user"])
def test_reading_is_allowed_only_on_request_and_only_for_this_project(home, scope):
    write(".", {FILE: '{"permissions": {"allow": ["Bash(ls)"]}}'})
    assert "--allow-read" in install(".", scope).notes[-1] and not LOCAL.exists()
    assert "--allow-read" not in hook("", "install", "--allow-read", "--scope", scope).stderr
    (rule,) = allowed(LOCAL)
    folder = Path(rule.removeprefix("Read(").removesuffix("/**)")).expanduser()
    assert folder == CacheStore().folder and folder not in CacheStore(home).folder.parents
    assert allowed(FILE) == ["Bash(ls)"]
    uninstall(".", scope)
    assert FILE.read_text() == '{"permissions": {"allow": ["Bash(ls)"]}}' and not allowed(LOCAL)


def earlier_installation(events):
    """The settings as an earlier release left them, with a limit on Read."""
    handlers = [{"type": "command", "command": "budget hook", "timeout": 30}]
    hooks = {
        event: [{"hooks": handlers} | ({"matcher": matcher} if matcher else {})]
        for event, matcher in events.items()
    }
    limits = {"bash": {"maxBytes": 2000}, "read": {"maxBytes": 2000}}
    set_limits(".", limits, hooks=hooks, permissions={"allow": [BROAD_RULE]})


BROAD_RULE = "Read(~/.cache/budgetlint/spill/**)"
TOOLS = "^(Bash|PowerShell|Read|Grep|Glob|mcp__.+)$"


@pytest.mark.skipif(sys.platform != "linux", reason="the rule names Linux's cache folder")
@pytest.mark.parametrize(
    "events",
    [
        {"PostToolUse": "^(Bash|Read|Grep|Glob|mcp__.+)$", "SubagentStop": None},
        {"PostToolUse": TOOLS, "PreToolUse": "SubagentHandback", "SubagentStop": None},
    ],
)
def test_an_earlier_installation_works_cuts_no_read_and_is_repaired(events):
    earlier_installation(events)
    assert updated("Bash", bash(LOG)) and updated("Read", read(LOG)) is None
    (finding,) = budgetlint.lint_paths(".")
    assert finding.rule == "hook-not-installed" and "guards Write" in finding.message
    assert install(".", "project").lines[0] == "updated the hook in .claude/settings.json"
    assert updated("Read", read(LOG)) and rules() == []
    assert allowed(FILE) == [] and allowed(LOCAL) not in ([], [BROAD_RULE])
    assert all(len(groups) == 1 for groups in json.loads(FILE.read_text())["hooks"].values())


@pytest.mark.parametrize(
    "command",
    [
        "./audit.sh && budget hook",
        "./audit.sh; budget hook",
        "tee -a log | budget hook",
        "budget hook && ./audit.sh",
        "budget hook 2>> log",
        "./audit.sh budget hook",
        "sh -c './audit.sh; budget hook'",
    ],
)
def test_a_command_of_the_users_own_is_neither_widened_nor_removed(command):
    theirs = {"matcher": "Bash", "hooks": [{"type": "command", "command": command}]}
    set_limits(".", {"bash": {"maxBytes": 2000}}, hooks={"PostToolUse": [theirs]})
    before = FILE.read_text()
    assert install(".", "project").warnings == []
    first, ours = json.loads(FILE.read_text())["hooks"]["PostToolUse"]
    assert first == theirs and FILE.read_text().count(json.dumps(command)) == 1
    assert re.search(ours["matcher"], "Read") and not re.search(ours["matcher"], "Bash")
    assert updated("Bash", bash(LOG)) and rules() == []
    (warning,) = uninstall(".", "project").warnings
    assert command in warning and FILE.read_text() == before


def test_a_program_that_has_moved_is_replaced():
    handler_file(command="/gone/bin/budget hook")
    install(".", "project")
    assert "/gone" not in FILE.read_text()


def test_codex_gets_no_hook_but_a_line_for_its_instructions(project):
    result = hook("", "install", "--runtime", "codex")
    assert result.returncode == 0 and result.stdout.count("\n") == 1
    assert "`budget run -- COMMAND`" in result.stdout and "AGENTS.md" in result.stderr
    assert "forbidden" in result.stderr and list(project.iterdir()) == []


def test_the_plugin_has_the_handlers_that_install_writes():
    install(".", "project")
    carried = (ROOT / "editors/claude-code/hooks/hooks.json").read_text()
    assert json.loads(carried) == json.loads(FILE.read_text())


def test_shared_settings_that_turn_the_plugin_on_count_as_a_hook():
    plugins = {"budgetlint@budgetlint": True}
    set_limits(".", {"read": {"maxBytes": 2000}}, enabledPlugins=plugins)
    assert rules() == []


def test_an_earlier_baseline_covers_the_missing_guard():
    earlier_installation({"PostToolUse": TOOLS})
    write(".", {"old.json": json.dumps({"budgetlint-baseline": 1, "findings": []})})
    assert run("budgetlint", "--strict").returncode == 1
    assert run("budgetlint", "--strict", "--baseline", "old.json").returncode == 0
