import json
import os
import shutil

import pytest

from budgetlint.cli.dispatch import dispatch
from tests.support import agent, commit, git, run, write

BYTES = "context_budget.max_output_bytes"
SETTINGS = ".claude/settings.json"


def budget(text, name="a"):
    return agent(f"context_budget: {{{text}}}\n").replace("name: a", f"name: {name}")


def bash_limit(size):
    return json.dumps({"toolOutputLimits": {"bash": {"maxBytes": size}}})


@pytest.fixture
def diff(project, capsys):
    def printed(*arguments, code=0):
        assert dispatch(["diff", *arguments]) == code
        captured = capsys.readouterr()
        return captured.out + captured.err

    return printed


@pytest.fixture
def changes(project, capsys):
    def rows(*arguments):
        keys = ("name", "field", "before", "after", "looser")
        assert dispatch(["diff", "--json", *arguments]) == 0
        return [tuple(row[key] for key in keys) for row in json.loads(capsys.readouterr().out)]

    return rows


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("max_output_bytes: 9000", "max_output_bytes: 27000", (BYTES, 9000, 27000, True)),
        ("max_output_bytes: 9000", "max_output_bytes: 5000", (BYTES, 9000, 5000, False)),
        ("max_output_bytes: 9000", "max_output_bytes: 0", (BYTES, 9000, 0, True)),
        ("max_output_bytes: 0", "max_output_bytes: 9000", (BYTES, 0, 9000, False)),
        ("max_output_bytes: 9000", "", (BYTES, 9000, 262144, True)),
        ("max_output_bytes: 9000", "max_output_byte: 9000", (BYTES, 9000, 262144, True)),
        (
            "on_overflow: spill",
            "on_overflow: passthrough",
            ("context_budget.on_overflow", "spill", "passthrough", True),
        ),
        (
            "head_lines: 70, per_tool: {run_command: {head_lines: 5}}",
            "head_lines: 70",
            ("context_budget.per_tool.run_command.head_lines", 5, 70, True),
        ),
    ],
)
def test_effective_values_are_compared(project, changes, before, after, expected):
    commit(project, {"a.md": budget(before)})
    write(project, {"a.md": budget(after)})
    assert changes() == [("a", *expected)]


def test_a_moved_reformatted_or_default_value_is_no_change(project, changes, diff):
    commit(project, {"a.md": budget("head_lines: 5")})
    os.remove("a.md")
    moved = agent("# why\ncontext_budget:\n  tail_lines: 40\n  head_lines: 5\n")
    write(project, {"team/b.md": moved.replace("\n", "\r\n")})
    assert changes() == []
    assert diff("--exit-code") == "No budget changed between `HEAD` and the working tree.\n"


@pytest.mark.parametrize("new_file", ["a.md", "b.md"])
def test_a_renamed_agent_is_compared_with_its_former_self(project, changes, diff, new_file):
    commit(project, {"a.md": budget("max_output_bytes: 9000") + "Read.\nReport.\n"})
    os.remove("a.md")
    write(project, {new_file: budget("max_output_bytes: 27000", "b") + "Read.\nReport.\n"})
    assert changes() == [("b", BYTES, 9000, 27000, True)]
    assert "was called `a`" in diff("--exit-code", code=1)


def test_an_agent_that_is_gone_or_new_has_one_side(project, changes):
    commit(project, {"a.md": budget("max_output_bytes: 9000") + "One.\nTwo.\nThree.\n"})
    os.remove("a.md")
    assert changes() == [("a", BYTES, 9000, None, False)]
    commit(project)
    write(project, {"b.md": budget("max_output_bytes: 0", "b")})
    assert changes() == [("b", BYTES, None, 0, True)]


def test_deleted_settings_give_the_default_back(project, changes):
    commit(project, {SETTINGS: bash_limit(9000)})
    shutil.rmtree(".claude")
    assert changes() == [(None, "toolOutputLimits.bash.maxBytes", 9000, 0, True)]


def test_home_and_ignored_files_play_no_part(project, home, changes):
    commit(project, {SETTINGS: bash_limit(9000), ".gitignore": "*.local.json\n"})
    write(home, {SETTINGS: bash_limit(1), ".abbyfile/a/config.yaml": "model: x\n"})
    write(project, {".claude/settings.local.json": bash_limit(2), "notes.txt": "new"})
    assert changes() == []


def test_a_linked_file_is_read_as_of_each_revision(project, changes):
    write(project, {"shared/limits.json": bash_limit(9000), "shared/x": ""})
    os.mkdir(".claude")
    os.symlink("../shared/limits.json", SETTINGS)
    commit(project)
    write(project, {"shared/limits.json": bash_limit(5000)})
    assert [row[2:4] for row in changes()] == [(9000, 5000)]


def test_settings_are_read_through_a_link_to_their_folder(project, changes):
    write(project, {"shared/settings.json": bash_limit(9000)})
    os.symlink("shared", ".claude")
    commit(project)
    write(project, {"shared/settings.json": bash_limit(5000)})
    assert [row[2:4] for row in changes()] == [(9000, 5000)]


@pytest.mark.parametrize("side", ["HEAD", "the working tree"])
@pytest.mark.parametrize(
    ("name", "whole", "broken"),
    [(SETTINGS, bash_limit(9000), bash_limit(9000)[:-1]), ("a.md", budget(""), budget("["))],
)
def test_a_broken_side_is_reported_and_not_taken_as_empty(project, diff, side, name, whole, broken):
    commit(project, {name: broken if side == "HEAD" else whole})
    write(project, {name: whole if side == "HEAD" else broken})
    printed = diff("--json", code=1)
    assert printed.startswith("[]\n")
    assert f"has an error in {side}: {name}:" in printed
    assert "apart from what could not be compared" in diff(code=1)
    diff("--fail-on", "looser", code=0 if side == "HEAD" else 1)


@pytest.mark.parametrize(("size", "code"), [(5000, 0), (9000, 0), (27000, 1)])
def test_fail_on_looser_lets_a_tighter_value_pass(project, diff, size, code):
    commit(project, {"a.md": budget("max_output_bytes: 9000")})
    write(project, {"a.md": budget(f"max_output_bytes: {size}")})
    assert ("1 looser" in diff("--fail-on", "looser", code=code)) == bool(code)


def test_two_and_three_dots(project, changes):
    commit(project, {"a.md": budget("head_lines: 5")})
    git(project, "switch", "-qc", "topic")
    commit(project, {"a.md": budget("head_lines: 6")})
    git(project, "switch", "-q", "main")
    commit(project, {"a.md": budget("head_lines: 7")})
    write(project, {"a.md": budget("head_lines: 8")})
    typed = ("main..topic", "main...topic", "topic", "topic..")
    assert [changes(each)[0][2:4] for each in typed] == [(7, 6), (5, 6), (6, 8), (6, 7)]
    assert changes("main", "topic")[0][2:4] == (7, 6)
    assert [changes(each)[0][2:4] for each in ("topic^!", "HEAD^-", "HEAD^-1")] == [
        (5, 6),
        (5, 7),
        (5, 7),
    ]


def test_a_commit_is_found_by_its_message(project, changes):
    commit(project, {"a.md": budget("head_lines: 5")})
    git(project, "commit", "-q", "--amend", "-m", "Allow 1..5 lines")
    commit(project, {"a.md": budget("head_lines: 6")})
    assert changes(":/Allow 1..5")[0][2:4] == (5, 6)


def test_line_ends_that_git_converts_are_no_change(project, diff):
    commit(project, {CODEX: "", "AGENTS.md": "A rule.\n" * 3000})
    git(project, "config", "core.autocrlf", "true")
    os.remove("AGENTS.md")
    git(project, "checkout", "AGENTS.md")
    os.utime("AGENTS.md", (1, 1))
    assert b"\r\n" in (project / "AGENTS.md").read_bytes()
    assert diff() == "No budget changed between `HEAD` and the working tree.\n"


@pytest.mark.parametrize("left_out", ["tree:0", "blob:none"])
def test_a_partial_clone_fetches_nothing_whatever_git_allows(
    project, home, diff, monkeypatch, left_out
):
    commit(project, {"a.md": budget("head_lines: 5")})
    commit(project, {"a.md": budget("head_lines: 6")})
    git(project, "config", "uploadpack.allowFilter", "true")
    git(project, "config", "--global", "protocol.file.allow", "always")
    git(home, "clone", "-q", f"--filter={left_out}", project.as_uri(), "partial")
    monkeypatch.chdir(home / "partial")
    assert "Clone without `--filter`" in diff("HEAD~", code=2)


def test_neither_the_index_nor_a_file_is_touched(project, diff):
    commit(project, {"a.md": budget("head_lines: 5"), "same.md": "text"})
    write(project, {"a.md": budget("head_lines: 6")})
    os.utime("same.md", (1, 1))

    def state():
        return {path: path.stat().st_mtime_ns for path in project.rglob("*")}

    before = state()
    assert "looser" in diff()
    assert state() == before


def test_it_works_from_a_folder_below_the_root(project, diff, monkeypatch):
    commit(project, {"a.md": budget("head_lines: 5"), "src/x.txt": ""})
    write(project, {"a.md": budget("head_lines: 6")})
    monkeypatch.chdir("src")
    (row,) = json.loads(diff("--json"))
    assert (row["path"], row["line"]) == ("../a.md", 7)


def test_what_git_cannot_give_is_a_clear_error(project, diff, tmp_path_factory, monkeypatch):
    assert "not a git repository" in diff(code=2)
    git(project, "init", "-q")
    assert "Make the first commit" in diff(code=2)
    commit(project, {"a.md": budget("")})
    commit(project)
    assert "no revision `nope`. Check its name" in diff("nope", code=2)
    assert "no revision `--output=x`" in diff("--", "--output=x", code=2)
    shallow = tmp_path_factory.mktemp("shallow")
    git(shallow, "clone", "-q", "--depth=1", project.as_uri(), ".")
    monkeypatch.chdir(shallow)
    assert "shallow: run `git fetch --unshallow`" in diff("HEAD~1", code=2)
    monkeypatch.setenv("PATH", "")
    assert "git is not installed" in diff(code=2)


def test_markdown_keeps_users_text_as_text(project):
    name = "@all|<b>`x`.md"
    commit(project, {name: budget("head_lines: 5")})
    write(project, {name: budget("head_lines: 6")})
    assert run("budget", "diff", "--markdown").stdout == (
        "### Context budgets\n\n"
        "1 value changed between `HEAD` and the working tree: 1 looser.\n\n"
        "| Change | Runtime | Agent | Setting | Before | After | Place |\n"
        "| --- | --- | --- | --- | --- | --- | --- |\n"
        "| **looser** | Abbyfile | `a` | `context_budget.head_lines` | `5` | `6` "
        "| `` @all\\|<b>`x`.md:7 `` |\n"
    )


CODEX, NESTED = ".codex/config.toml", "api/.codex/config.toml"
GEMINI = ".gemini/settings.json"
TOKENS, DOCS = "tool_output_token_limit", "project_doc_max_bytes"
SERVER = "[mcp_servers.s]\ncommand = 's'\n"
TOOL_LIMIT = "mcp_servers.s.tools.t.output_token_limit"
LINES, THRESHOLD = "tool_output.max_lines", "tool_offload.threshold_bytes"
SUBAGENT = "---\nname: {}\ndescription: Reviews\nmaxTurns: {}\n---\nReview.\nBe brief.\n"


def tokens(limit):
    return f"{TOKENS} = {limit}\n"


def lines(limit):
    return f'{{"tool_output": {{"max_lines": {limit}}}}}'


def omnicore(*thresholds):
    configs = (
        f'agent_config = {{"tool_offload": {{"threshold_bytes": {t}}}}}\n' for t in thresholds
    )
    return "import omnicoreagent\n" + "".join(configs)


def change(folder, files):
    write(folder, {name: text for name, text in files.items() if text is not None})
    for name in (name for name, text in files.items() if text is None):
        (folder / name).unlink()


CASES = {
    "a new folder's file replaces the root's": (
        {CODEX: tokens(4000)},
        {NESTED: tokens(9000)},
        [(None, TOKENS, 4000, 9000, True)],
    ),
    "a deleted folder's file gives the root's back": (
        {CODEX: tokens(4000), NESTED: tokens(1000)},
        {NESTED: None},
        [(None, TOKENS, 1000, 4000, True)],
    ),
    "what folders inherit has one row": (
        {CODEX: tokens(4000), NESTED: f"{DOCS} = 900\n", "web/AGENTS.md": "Hi"},
        {CODEX: None},
        [(None, TOKENS, 4000, 10000, True)],
    ),
    "a clamped value is no change": (
        {CODEX: "model_context_window = 5000000\n"},
        {CODEX: "model_context_window = 9000000\n"},
        [],
    ),
    "a tool's deleted limit gives the general one back": (
        {CODEX: f"{tokens(4000)}{SERVER}tools.t.output_token_limit = 100\n"},
        {CODEX: tokens(4000) + SERVER},
        [(None, TOOL_LIMIT, 100, 4000, True)],
    ),
    "the user may define the server": (
        {CODEX: tokens(5)},
        {CODEX: f"{tokens(50)}[mcp_servers.s]\nenabled = false\n"},
        [(None, TOKENS, 5, 50, True)],
    ),
    "a session in a folder reads Claude Code's settings there alone": (
        {SETTINGS: '{"bashOutputMaxChars": 5000}', f"api/{SETTINGS}": "{}"},
        {f"api/{SETTINGS}": None},
        [],
    ),
    "a renamed sub-agent": (
        {".claude/agents/a.md": SUBAGENT.format("a", 5)},
        {".claude/agents/a.md": None, ".claude/agents/b.md": SUBAGENT.format("b", 50)},
        [("b", "maxTurns", 5, 50, True)],
    ),
    "settings that move within a folder's layers": (
        {"opencode.json": lines(100)},
        {"opencode.json": None, ".opencode/opencode.jsonc": lines(100)},
        [],
    ),
    "a placeholder is not the default": (
        {"opencode.json": lines(100)},
        {"opencode.json": lines("{env:LINES}")},
        [(None, LINES, 100, None, False)],
    ),
    "a variable is not the default": (
        {GEMINI: '{"model": {"maxSessionTurns": 5}}'},
        {GEMINI: '{"model": {"maxSessionTurns": "$TURNS"}}'},
        [(None, "model.maxSessionTurns", 5, None, False)],
    ),
    "a default that is no limit comes back": (
        {GEMINI: '{"model": {"maxSessionTurns": 5}}'},
        {GEMINI: None},
        [(None, "model.maxSessionTurns", 5, -1, True)],
    ),
    "code is not the default": (
        {"a.py": omnicore("LIMIT")},
        {"a.py": omnicore(9000)},
        [(None, THRESHOLD, None, 9000, False)],
    ),
    "the first of a file's configs goes": (
        {"a.py": omnicore(4000, 9000)},
        {"a.py": omnicore(9000)},
        [(None, THRESHOLD, 4000, None, False)],
    ),
    "options that extend a file outside the repository": (
        {"budgetlint.toml": 'extend = "../all.toml"\nexclude = ["old/"]\n', CODEX: tokens(5)},
        {CODEX: tokens(50), "old/opencode.json": lines(5)},
        [(None, TOKENS, 5, 50, True)],
    ),
    "options that were faulty": (
        {"budgetlint.toml": "exclude = [", CODEX: tokens(5)},
        {"budgetlint.toml": "", CODEX: tokens(50)},
        [(None, TOKENS, 5, 50, True)],
    ),
    "a change that excludes itself": (
        {"a.md": budget("max_output_bytes: 9000")},
        {"a.md": budget("max_output_bytes: 0"), "budgetlint.toml": 'exclude = ["a.md"]\n'},
        [("a", BYTES, 9000, 0, True)],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_each_runtime_whatever_is_checked_out(project, changes, case):
    before, after, expected = CASES[case]
    commit(project, before)
    change(project, after)
    assert changes() == expected
    commit(project)
    git(project, "switch", "--quiet", "--orphan", "empty")
    assert changes("main~..main") == expected


def test_another_model_changes_the_defaults_and_the_clamps(project, changes):
    commit(project, {CODEX: "model_context_window = 500000\n", NESTED: "model = 'gpt-5.5'\n"})
    write(project, {NESTED: "model = 'gpt-6-sol'\n"})
    assert (None, "model_context_window", 272000, 500000, True) in changes()
    assert (None, "model_auto_compact_token_limit", 244800, 450000, True) in changes()


def test_what_is_known_only_at_run_time_is_not_called_unchanged(project, diff):
    commit(project, {"a.py": omnicore("SMALL")})
    write(project, {"a.py": omnicore("LARGE")})
    assert f"Not compared: `a.py` sets `{THRESHOLD}` only at run time" in diff()
    assert "apart from what could not be compared" in diff()


def test_limits_that_cease_to_apply_are_named(project, diff):
    hooks = {"PostToolUse": [{"hooks": [{"type": "command", "command": "budget hook"}]}]}
    commit(project, {SETTINGS: json.dumps(json.loads(bash_limit(9000)) | {"hooks": hooks})})
    write(project, {SETTINGS: bash_limit(9000)})
    assert "no hook to enforce them" in diff()
    commit(project)
    write(project, {SETTINGS: bash_limit(8000)})
    assert "hook" not in diff()


def test_the_same_text_in_an_encoding_that_is_refused_is_reported(project, diff):
    commit(project, {"a.md": budget("head_lines: 5")})
    write(project, {"a.md": budget("head_lines: 5").encode("utf-16")})
    assert "not UTF-8" in diff(code=1)


def test_a_fault_quotes_no_secret(project, diff):
    commit(project, {CODEX: tokens(5)})
    write(project, {CODEX: 'mcp_servers = "sk-live-12345"\n'})
    assert "sk-live" not in diff(code=1)


def test_a_worktree_is_its_own_root(project, changes, tmp_path_factory, monkeypatch):
    commit(project, {CODEX: tokens(4000)})
    linked = tmp_path_factory.mktemp("worktree")
    git(project, "worktree", "add", "--quiet", "--detach", linked)
    write(linked, {NESTED: tokens(9000)})
    monkeypatch.chdir(linked)
    assert changes() == [(None, TOKENS, 4000, 9000, True)]


def test_a_sparse_checkout_is_compared_whole(project, changes):
    commit(project, {CODEX: tokens(4000), NESTED: tokens(1000), "web/page": ""})
    commit(project, {NESTED: tokens(2000)})
    git(project, "sparse-checkout", "set", "web")
    assert not (project / NESTED).exists()
    assert changes() == []
    assert changes("HEAD~") == [(None, TOKENS, 1000, 2000, True)]


def test_a_changed_submodule_is_named(project, diff):
    commit(project / "shared", {CODEX: tokens(1000)})
    commit(project)
    commit(project / "shared", {CODEX: tokens(9000)})
    assert "Not compared: the submodule `shared` changed" in diff()
    commit(project)
    assert "submodule" not in diff()
    assert "Not compared: the submodule `shared` changed" in diff("HEAD~..HEAD")


PLAIN = "---\nname: a\ndescription: d\n@---\nHi\n"


def test_a_manifest_that_changed_brings_in_a_file_that_did_not(project, changes):
    manifest = '{"name": "p", "agents": ["./@.md"]}'
    files = {"bots/a.md": PLAIN.replace("@", "maxTurns: 5\n")}
    commit(project, files | {".claude-plugin/plugin.json": manifest.replace("@", "bots/b")})
    write(project, {".claude-plugin/plugin.json": manifest.replace("@", "bots/a")})
    assert [row[1:4] for row in changes()] == [("maxTurns", None, 5)]


def test_a_first_limit_behind_a_link_is_no_new_agent(project, diff):
    (project / ".claude/agents").mkdir(parents=True)
    (project / ".claude/agents/a.md").symlink_to("../../a.txt")
    commit(project, {"a.txt": PLAIN.replace("@", "")})
    write(project, {"a.txt": PLAIN.replace("@", "maxTurns: 5\n")})
    assert "maxTurns" in (printed := diff())
    assert "is new" not in printed
