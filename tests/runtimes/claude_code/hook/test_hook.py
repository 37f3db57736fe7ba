"""PostToolUse, through the installed command."""

import json
import re
import sys
from pathlib import Path

import pytest

from budgetlint.core.output.cache_store import CacheStore
from budgetlint.enforce.hooks import answer
from tests.runtimes.claude_code.events import (
    LOG,
    REQUESTED,
    bash,
    event,
    glob,
    grep,
    hook,
    read,
    replacement,
    saved_in,
    set_limits,
    tool_event,
    updated,
)
from tests.support import let_files_age, run, write

PATHS = [f"/work/src/file_{n}.py" for n in range(1000)]
MATCHES = [f"src/a.py:{n}:match" for n in range(1000)]
IMAGE = {"type": "image", "source": {"data": LOG}}


@pytest.fixture(autouse=True)
def limits(project):
    unfocused = {"bash": REQUESTED["bash"] | {"focus": False}}
    set_limits(project, REQUESTED | unfocused | {"MCP__db__Query": {"maxBytes": 100}})


def test_the_installed_hook_cuts_each_tool_as_requested(project):
    hook("", "install")
    (group,) = json.loads(Path(".claude/settings.json").read_text())["hooks"]["PostToolUse"]

    def through_hook(tool, response):
        assert re.search(group["matcher"], tool)
        result = run("sh", "-c", group["hooks"][0]["command"], input=tool_event(tool, response))
        assert (result.returncode, result.stderr) == (0, "")
        return replacement(result.stdout) if result.stdout else None

    log = through_hook("Bash", bash(LOG, extra=1))
    totals = "\n... (output truncated, 26,000 total bytes, 1,000 total lines)\n"
    assert log["stdout"].startswith(LOG[:10240] + totals) and saved_in(log["stdout"]) == LOG
    assert log == bash(log["stdout"], extra=1)

    lines = [f"line {n:>44}\n" for n in range(501, 5501)]
    response = read("".join(lines), start=501)
    content = (cut := through_hook("Read", response))["file"]["content"]
    assert content.startswith("".join(lines[:512]) + "... (file continues, 3,976 more lines, 198,8")
    assert content.endswith("".join(lines[-512:])) and "resumes at line 4989;" in content
    assert cut == response | {"file": response["file"] | {"content": content, "numLines": 1029}}

    found = through_hook("Grep", grep(MATCHES))["content"].split("\n")
    assert found[:101] == [*MATCHES[:100], "... (1,000 total matches, showing first 100)"]

    paths = through_hook("Glob", glob(PATHS))["filenames"]
    assert paths[:201] == [*PATHS[:200], "... (1,000 total files, showing first 200)"]
    assert saved_in(paths[-1]).split("\n") == PATHS

    assert through_hook("Bash", bash(LOG, persistedOutputPath="/a", persistedOutputSize=9)) is None


@pytest.mark.parametrize(
    ("tool", "response"),
    [
        ("Bash", bash("ok")),
        ("Bash", bash(LOG * 2)),
        ("Bash", bash(LOG, isImage=True)),
        ("Bash", bash([LOG])),
        ("Bash", LOG),
        ("BashOutput", bash(LOG)),
        ("Read", {"type": "image", "file": {"base64": LOG * 3}}),
        ("Read", {"type": "notebook", "file": {"content": LOG * 3}}),
        ("Glob", glob([None] * 1000)),
        ("mcp__db__other", LOG),
        ("mcp__db__query", [IMAGE]),
        ("mcp__db__query", {"rows": [LOG]}),
        ("mcp__db__query", {"content": [{"type": "text", "text": LOG}], "structuredContent": {}}),
        ("mcp__db__query", None),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_what_is_small_or_not_plain_text_is_left_alone(tool, response):
    assert updated(tool, response) is None
    assert CacheStore().entries() == []


def test_a_raised_native_limit_leaves_more_to_cut(project):
    set_limits(project, {}, "settings.local.json", bashOutputMaxChars=60_000)
    assert "52,000 total bytes" in updated("Bash", bash(LOG * 2))["stdout"]


def test_stderr_counts_towards_the_limit():
    short = updated("Bash", bash(LOG, stderr="warning"))
    assert short["stderr"] == "warning" and short["stdout"].startswith(LOG[:10233] + "\n...")
    alone = updated("Bash", bash("", stderr=LOG))
    assert alone["stdout"] == "" and alone["stderr"].startswith(LOG[:10240] + "\n...")
    both = updated("Bash", bash("out", stderr=LOG))
    assert both["stderr"] == "" and saved_in(both["stdout"]) == "out\n" + LOG


def test_mcp_text_is_cut_and_other_blocks_stay():
    assert updated("mcp__db__query", LOG).startswith(LOG[:100] + "\n... (output truncated")
    blocks = [IMAGE, {"type": "text", "text": "a", "_meta": {}}, {"type": "text", "text": LOG}, 7]
    image, text, other = updated("mcp__db__query", blocks)
    assert (image, text["_meta"], other) == (IMAGE, {}, 7)
    assert saved_in(text["text"]) == "a\n" + LOG
    wrapped = updated("mcp__db__query", {"content": blocks, "isError": False})
    assert wrapped == {"content": [image, text, other], "isError": False}


@pytest.mark.parametrize(
    ("tool", "response", "total"),
    [
        ("Grep", grep(MATCHES[:250], appliedLimit=250, totalLines=9000), "9,000"),
        ("Grep", grep(MATCHES[:250], appliedLimit=250), "250+"),
        ("Grep", grep(MATCHES, mode="count", totalFiles=1200, numMatches=5), "1,200"),
        ("Grep", {"mode": "files_with_matches", "numFiles": 1000, "filenames": PATHS}, "1,000"),
        ("Glob", glob(PATHS, truncated=True, totalMatches=5000, countIsComplete=False), "5,000+"),
    ],
)
def test_the_total_is_what_the_search_found(tool, response, total):
    assert f"... ({total} total" in json.dumps(updated(tool, response))


def test_half_a_surrogate_pair_is_survived():
    assert updated("Bash", bash("\ud83d" + LOG))["stdout"].startswith("?step 0000")


def test_the_project_is_where_the_session_started(project, tmp_path_factory, monkeypatch):
    elsewhere = str(tmp_path_factory.mktemp("elsewhere"))
    assert updated("Bash", bash(LOG), cwd=str(project / "deep" / "down"))
    assert not updated("Bash", bash(LOG), cwd=elsewhere)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project))
    assert updated("Bash", bash(LOG), cwd=elsewhere)


def assert_fails_open(result, reason):
    assert (result.returncode, result.stdout) == (1, "")
    assert reason in result.stderr


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("", "not a hook event"),
        ("[" * 100_000, "not a hook event"),
        ("[]", "expected a JSON object"),
        ("{}", "`hook_event_name`"),
        ('{"hook_event_name": "PostToolUse", "tool_name": "Bash"}', "`tool_response`"),
    ],
    ids=["empty", "deep", "list", "no-name", "no-response"],
)
def test_a_bad_event_fails_open(message, reason):
    assert_fails_open(hook(message), reason)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{"toolOutputLimits": {"Bash": {"maxBytes": "1KB"}}}', "Write `1024`"),
        ('{"toolOutputLimits": {"bash": {"contextLines": -1}}}', "at least 0"),
    ],
)
def test_a_bad_setting_fails_open_and_is_named(project, text, reason):
    write(project, {".claude/settings.local.json": text})
    result = hook(tool_event("Bash", bash(LOG)))
    assert_fails_open(result, reason)
    assert "settings.local.json:1" in result.stderr


@pytest.mark.parametrize("text", ['{"toolOutputLimits": {"bash": {"maxBytes": 0}},}', "[]", "{"])
def test_a_file_that_claude_code_skips_does_not_lift_the_other_files_limits(project, text):
    write(project, {".claude/settings.local.json": text})
    assert len(updated("Bash", bash(LOG))["stdout"]) < 11_000


def test_an_edit_of_any_input_shows_at_the_next_call(project):
    def size():
        let_files_age()
        sizes = {len(updated("Bash", bash(LOG), agent_type="a")["stdout"]) for _ in range(2)}
        assert len(sizes) == 1
        return sizes.pop()

    assert size() > 10_000
    set_limits(project, {"bash": {"maxBytes": 5000}}, "settings.local.json")
    assert 5000 < size() < 5500
    agent = "---\nname: a\ndescription: d\ncontext_budget: {max_output_bytes: 2000}\n---\n"
    write(project, {".claude/agents/deep/any.md": agent})
    assert 1000 < size() <= 2000
    write(project, {".claude/agents/deep/any.md": agent.replace("2000", "1000")})
    assert size() <= 1000


def test_a_fault_in_one_tool_spares_the_others(project):
    set_limits(project, {"read": {"maxBytes": "big"}}, "settings.local.json")
    assert updated("Bash", bash(LOG))


def test_an_output_that_cannot_be_saved_stands(home):
    write(home, {CacheStore().folder: "a file in the folder's place"})
    assert_fails_open(hook(tool_event("Bash", bash(LOG))), "cannot be saved")


@pytest.mark.parametrize("words", [["--nope"], ["instal"], ["install", "--scope", "x"]])
def test_wrong_usage_does_not_block(words):
    assert_fails_open(hook(tool_event("Bash", bash(LOG)), *words), "usage:")


def test_other_events_pass():
    assert answer(event("PostToolUseFailure", tool_name="Bash", error=LOG).encode()) == ""


@pytest.mark.parametrize("agent", [{}, {"agent_type": "a"}], ids=["session", "sub-agent"])
def test_an_event_under_its_limit_loads_next_to_nothing(project, agent):
    budget = (
        "context_budget:\n  max_output_bytes: 1\n  per_tool:\n    Bash: {max_output_bytes: 9}\n"
    )
    write(project, {".claude/agents/a.md": f"---\nname: a\n{budget}---\n"})
    script = (
        "import json, os, sys; before = set(sys.modules); sys.argv[1:] = ['hook']\n"
        "from budgetlint.cli.budget import main\n"
        "assert main() == 0; print(*set(sys.modules) - before)"
    )
    message = tool_event("Bash", bash("ok"), **agent)
    let_files_age()
    first, second = (run(sys.executable, "-c", script, input=message) for _ in range(2))
    assert "budgetlint.core.workspace" in first.stdout.split()  # it fills the cache
    assert second.returncode == 0 and "budgetlint.core.workspace" not in second.stdout.split()
    foreign = {name for name in second.stdout.split() if not name.startswith("budgetlint")}
    assert foreign <= {"__future__", "collections.abc", "_blake2", "gc"}
