import resource
import subprocess
import sys

import pytest
from ruamel.yaml import YAML

from tests.support import agent, run, write

PER_TOOL = "context_budget:\n  per_tool:\n    run_command: {head_lines: 5, inline_large: true}\n"
EVERY_FIELD = {
    "model": ("yes", "yes"),
    "tool_timeout": ("90s", "90s"),
    "context_budget.max_output_lines": ("+500", 500),
    "context_budget.max_output_bytes": ("64KB", 65536),
    "context_budget.on_overflow": ("spill", "spill"),
    "context_budget.head_lines": ("010", 10),
    "context_budget.tail_lines": ("0", 0),
    "context_budget.summary_lines": ("9", 9),
    "context_budget.eager_instructions": ("T", True),
    "sandbox.allowed_dirs": (".,~", [".", "~"]),
    "sandbox.bash": ("restricted", "restricted"),
    "sandbox.allow_commands": ('["go test *", "echo a,b"]', ["go test *", "echo a,b"]),
    "sandbox.max_command_timeout": ("5 min", "5m"),
    "memory_limits.max_keys": ("7", 7),
    "memory_limits.max_value_bytes": ("1MB", 1048576),
    "memory_limits.max_total_bytes": ("1.5GB", 1610612736),
    "memory_limits.ttl": ("3d", "72h"),
    "command_policy.allowed_prefixes": ("go", ["go"]),
    "command_policy.denied_substrings": ("a: b #c", ["a: b #c"]),
    "command_policy.max_output_bytes": ("12", 12),
}


@pytest.fixture(autouse=True)
def config(project, home):
    write(project, {"a.md": agent(PER_TOOL)})
    return home / ".abbyfile/a/config.yaml"


def budget_config(*arguments, **options):
    return run("budget", "config", *arguments, **options)


def test_twenty_writers_at_once_lose_nothing(config):
    writers = [
        subprocess.Popen(["budget", "config", "set", name, typed], stdout=-3, stderr=-3)
        for name, (typed, _) in EVERY_FIELD.items()
    ]
    assert [writer.wait() for writer in writers] == [0] * 20
    saved = YAML(typ="safe", pure=True).load(config)
    for name, (_, value) in EVERY_FIELD.items():
        block, _, field = name.rpartition(".")
        assert saved.get(block, saved)[field] == value
    assert [path.name for path in config.parent.iterdir()] == ["config.yaml"]
    modes = [path.stat().st_mode & 0o777 for path in (config, *config.parents[:2])]
    assert modes == [0o600, 0o700, 0o700]


def test_only_the_value_changes_and_a_symlink_stays(config, home):
    text = (
        '# why\ncontext_budget:\n    tail_lines: 50   # keep\n    on_overflow: "spill"\nmine: 1\n'
    )
    write(home, {"dotfiles/a.yaml": text})
    config.parent.mkdir(parents=True)
    config.symlink_to(home / "dotfiles/a.yaml")
    result = budget_config("set", "context_budget.tail_lines", "60")
    assert result.stdout == "context_budget.tail_lines = 60 (override saved)\n"
    assert config.is_symlink()
    assert config.read_text() == text.replace("50", "60")


@pytest.mark.parametrize(
    ("field", "value", "reason"),
    [
        ("head_lines", "-5", "must be at least 0"),
        ("memory_limits.ttl", "-5s", "must be at least 0s"),
        ("head_lines", "0x10", "must be a whole number"),
        ("head_lines", str(2**63), "must be a whole number"),
        ("on_overflow", "Spill", "Write `spill`"),
        ("tool_timeout", "60", "a duration with a unit"),
        ("sandbox.max_command_timeout", "0", "must be at least 1ns"),
        ("sandbox.allowed_dirs", "", "must not be empty"),
        ("sandbox.allow_commands", "ls | wc", "needs a shell"),
        ("context_budget.per_tool.run_command.head_lines", "5", "would ignore `per_tool`"),
    ],
)
def test_a_bad_value_is_refused(field, value, reason, config):
    result = budget_config("set", field, value)
    assert result.returncode == 1
    assert reason in result.stderr
    assert not config.exists()


@pytest.mark.parametrize(
    ("field", "value", "remark"),
    [
        ("head_lines", "7", "does nothing for `run_command`, where it is overridden by 5"),
        ("summary_lines", "7", "an override does nothing"),
        ("max_output_bytes", "1MB", "clamps its size hint"),
        ("max_output_bytes", "0", "drops its size hint"),
        ("max_output_lines", "50", "more than the cap of 50"),
        ("eager_instructions", "true", "restart the runtime session"),
    ],
)
def test_set_says_what_follows(field, value, remark):
    result = budget_config("set", field, value)
    assert result.returncode == 0
    assert remark in result.stderr


def test_reset_a_field_then_its_block(config):
    write(config.parent, {config.name: "context_budget:\n  head_lines: 1\n  tail_lines: 2\n"})
    result = budget_config("reset", "context_budget.head_lines")
    assert result.stdout.startswith("context_budget.head_lines reset to compiled default: now ")
    assert config.read_text() == "context_budget:\n  tail_lines: 2\n"
    budget_config("reset", "context_budget")
    assert not config.exists()


@pytest.mark.parametrize(
    "repair", [["set", "max_output_bytes", "64KB"], ["reset", "max_output_bytes"]]
)
def test_a_bad_field_can_be_repaired(repair, config):
    write(
        config.parent, {config.name: "context_budget:\n  max_output_bytes: 64KB\n  tail_lines: 2\n"}
    )
    assert budget_config(*repair).returncode == 0
    assert budget_config("get", "tail_lines").stdout == "2 (override)\n"


@pytest.mark.parametrize("content", [b"a: [\n", b"model: \xe9\n", b"just a note\n", b"- a\n"])
def test_a_file_that_does_not_parse_is_left_alone(content, config):
    write(config.parent, {config.name: content})
    result = budget_config("set", "tail_lines", "5")
    assert (result.returncode, config.read_bytes()) == (1, content)
    assert "config.yaml:1: " in result.stderr


def test_a_full_disk_leaves_the_old_file_whole(config):
    write(config.parent, {config.name: "model: opus\n"})
    result = budget_config(
        "set",
        "model",
        "x" * 500,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99)),
    )
    assert (result.returncode, result.stderr) == (2, f"error: {config}: File too large\n")
    assert {path.name: path.read_text() for path in config.parent.iterdir()} == {
        "config.yaml": "model: opus\n"
    }


def test_a_kill_leaves_the_old_file_and_no_lock(config):
    write(config.parent, {config.name: "model: opus\n"})
    dies_in_the_write = (
        "import os; os.fsync = lambda _: os.kill(os.getpid(), 9)\n"
        "from budgetlint.cli.budget import main; main()"
    )
    assert (
        run(sys.executable, "-c", dies_in_the_write, "config", "set", "model", "x").returncode == -9
    )
    assert config.read_text() == "model: opus\n"
    assert budget_config("set", "model", "y").returncode == 0


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            " # why\n    - a # one\n    # - b\n    - '#c' # two",
            " [d] # why\n    # one\n    # - b\n    # two",
        ),
        (" [a, # one\n    b]", " [d] # one"),
        ("\n  - a\n  - b", " [d]"),
    ],
)
def test_a_new_list_keeps_the_comments_of_the_old(config, old, new):
    text = "sandbox:\n  allowed_dirs:{}\nmodel: m\n".format
    write(config.parent, {config.name: text(old)})
    assert budget_config("set", "allowed_dirs", "d").returncode == 0
    assert config.read_text() == text(new)


def test_a_list_in_place_of_a_block_is_not_overwritten(config):
    text = "context_budget:\n  - head_lines: 5\n"
    write(config.parent, {config.name: text})
    result = budget_config("set", "tail_lines", "6")
    assert (result.returncode, config.read_text()) == (1, text)
    assert "config.yaml:2: `context_budget` is a list" in result.stderr
    assert budget_config("reset", "context_budget").returncode == 0
    assert not config.exists()


@pytest.mark.parametrize("name", ["head_lines", "context_budget.head_lines"])
def test_reset_removes_a_misplaced_key_and_the_real_one(config, name):
    write(config.parent, {config.name: f"{name}: 4\ncontext_budget:\n  head_lines: 5\nmodel: m\n"})
    budget_config("reset", name)
    assert config.read_text() == "model: m\n"


def test_set_says_when_a_broken_sandbox_hides_the_change(config):
    write(config.parent, {config.name: "sandbox:\n  bash: open\n"})
    assert "the sandbox is still broken" in budget_config("set", "allowed_dirs", "d").stderr


def test_an_empty_name_is_no_field(config):
    write(config.parent, {config.name: "model: m\n"})
    assert (budget_config("reset", "").returncode, config.read_text()) == (1, "model: m\n")


def test_a_tried_value_is_not_taken_for_a_saved_one(config):
    result = budget_config("set", "head_lines", "3", "--set", "tail_lines=4")
    assert (result.returncode, config.exists()) == (2, False)
    assert "--set does not save" in result.stderr


def test_reset_says_what_really_happened(project):
    write(project, {"a.md": agent(), "c.yaml": "context_budget:\n  hed_lines: 9\n"})
    write(project, {"a.py": 'agent_config = {"tool_offload": {}}\n'})
    for arguments, said in [
        ("max_output_bytes --overrides c.yaml", "context_budget.max_output_bytes was not set in"),
        ("context_budget.hed_lines --overrides c.yaml", "context_budget.hed_lines removed from"),
        ("threshold_bytes -a a.py", "tool_offload.threshold_bytes was not set in"),
    ]:
        result = run("budget", "config", "reset", *arguments.split())
        assert result.stdout.startswith(said)
        assert "restart" not in result.stderr


@pytest.mark.parametrize(
    ("name", "text", "field"),
    [
        ("opencode.json", b'{"x": "caf\xe9"}', "tool_output.max_lines"),
        (".claude/settings.json", b'{"x": "caf\xe9"}', "bashOutputMaxChars"),
        (".codex/config.toml", b'x = "caf\xe9"', "tool_output_token_limit"),
    ],
)
def test_a_file_that_is_not_utf8_is_left_as_it_is(project, name, text, field):
    write(project, {name: text})
    result = run("budget", "config", "set", field, "9000", "-a", name)
    assert (result.returncode, "UTF-8" in result.stderr) == (1, True), result.stderr
    assert (project / name).read_bytes() == text


def test_set_names_the_file_outside_the_project_and_reset_the_value_that_applies(project):
    run("budget", "init", "tester")
    own = ("-a", "agents/tester.md", "max_output_bytes")
    noted = run("budget", "config", "set", *own, "8KB").stderr
    assert ".abbyfile/tester/config.yaml, which applies to your agent `tester` in every" in noted
    assert (
        "now 65536 (frontmatter, agents/tester.md:" in run("budget", "config", "reset", *own).stdout
    )


def test_a_refused_command_is_reported_with_its_field(config):
    result = budget_config("set", "sandbox.allow_commands", "go test | tee")
    assert (result.returncode, "`sandbox.allow_commands`" in result.stderr) == (1, True)
