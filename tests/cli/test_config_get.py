import json
import os

import pytest

import budgetlint
from tests.support import agent, run, write

CONFIG = ".abbyfile/a/config.yaml"
AGENT = agent("context_budget:\n  head_lines: 50\n  per_tool:\n    run_command: {head_lines: 5}\n")


@pytest.fixture(autouse=True)
def one_agent(project):
    write(project, {"agents/a.md": AGENT})


def get(*arguments):
    return run("budget", "config", "get", *arguments)


def test_abbyfiles_own_lines_are_kept(home):
    write(
        home,
        {
            CONFIG: "tool_timeout: 0s\nmemory_limits: {ttl: 72h}\n"
            "command_policy: {denied_substrings: [<]}"
        },
    )
    assert set(get().stdout.splitlines()) >= {
        "model: (not set) (compiled)",
        "tool_timeout: 30s (override)",
        "context_budget.max_output_lines: 2000 (compiled)",
        "context_budget.eager_instructions: false (compiled)",
        "context_budget.per_tool.run_command.head_lines: 5 (compiled)",
        'sandbox.allowed_dirs: ["."] (compiled)',
        "sandbox.max_command_timeout: 2m0s (compiled)",
        "memory_limits.ttl: 72h (override)",
        'command_policy.denied_substrings: ["\\u003c"] (override)',
        "memory_limits: (override)",
    }


def test_every_layer_shows_with_its_place(home):
    write(home, {CONFIG: "context_budget:\n  head_lines: 20\n"})
    assert get("context_budget.head_lines").stdout == "20 (override)\n"
    assert get("head_lines", "--tool", "run_command", "--show-origin").stdout == (
        "5 (compiled) [per_tool, agents/a.md:10]\n"
        f"  shadows 20 [override, {home / CONFIG}:2]\n"
        "  shadows 50 [frontmatter, agents/a.md:8]\n"
        "  shadows 100 [default]\n"
    )


def test_json_and_tried_values():
    shown = json.loads(get("--json", "--set", "max_output_bytes=1KB").stdout)
    assert shown["context_budget.head_lines"] == {
        "value": 50,
        "source": "compiled",
        "origin": "frontmatter",
        "path": "agents/a.md",
        "line": 8,
    }
    tried = shown["context_budget.max_output_bytes"]
    assert (tried["value"], tried["origin"], tried["path"]) == (1024, "command_line", None)


@pytest.mark.parametrize("fault", ["max_output_bytes: 64KB", "head_lines: 1", "x: y: z"])
def test_a_dropped_file_shows_what_really_applies(fault, home):
    write(home, {CONFIG: f"context_budget:\n  head_lines: 20\n  {fault}\n"})
    result = get("head_lines")
    assert (result.returncode, result.stdout) == (1, "50 (compiled)\n")
    assert "config.yaml:3: " in result.stderr
    assert "drops every override" in result.stderr


def test_a_broken_sandbox_gives_the_default_and_not_the_compiled_one(project, home):
    write(project, {"agents/a.md": agent("sandbox: {allow_commands: [make]}\n")})
    write(home, {CONFIG: "sandbox: {bash: open}\n"})
    result = get("sandbox.allow_commands")
    assert result.stdout == "[] (compiled)\n"
    assert "falls back to the default sandbox" in result.stderr


def test_the_manifests_key_names_the_config_folder(project, home):
    write(project, {"Abbyfile": "version: 1\nagents:\n  b: {path: agents/a.md, version: 1}\n"})
    for choice in ([], ["-a", "b"], ["-a", "agents/a.md"]):
        assert (
            run("budget", "config", "path", *choice).stdout == f"{home}/.abbyfile/b/config.yaml\n"
        )


def test_several_agents_are_listed(project):
    write(project, {"b.md": AGENT.replace("name: a", "name: b")})
    result = get()
    assert result.returncode == 2
    assert "-a: `b` or `a`" in result.stderr
    assert run("budget", "run", "--", "echo", "needs none").stdout == "needs none\n"
    assert get("-a", "b", "head_lines").stdout == "50 (compiled)\n"


def test_an_installed_agent_says_what_it_cannot_see(home):
    write(home, {".abbyfile/other/config.yaml": "context_budget: {tail_lines: 7}\n"})
    result = get("-a", "other", "tail_lines")
    assert result.stdout == "7 (override)\n"
    assert "source file of `other` was not found" in result.stderr


def test_without_an_agent_only_reading_works(project):
    (project / "agents/a.md").unlink()
    assert get("head_lines").stdout == "100 (compiled)\n"
    assert run("budget", "config", "set", "head_lines", "5").returncode == 2


def test_a_name_cannot_leave_the_agents_folder(project, home):
    write(project, {"agents/a.md": AGENT.replace("name: a", "name: ../x")})
    assert run("budget", "config", "set", "head_lines", "5").returncode == 1
    assert run("budget", "config", "set", "-a", "../y", "head_lines", "5").returncode == 2
    assert list(home.rglob("config.yaml")) == []


def test_misspelt_names_get_a_suggestion():
    assert "Did you mean `head_lines`?" in get("head_line").stderr
    assert "Did you mean `run_command`?" in get("--tool", "run_comand").stderr


def test_the_api_resolves():
    head = budgetlint.resolve("agents/a.md", tool="run_command")["context_budget.head_lines"]
    assert (head.value, head.origin, head.path, head.line) == (5, "per_tool", "agents/a.md", 10)
    assert [hidden.value for hidden in head.shadows] == [50, 100]


@pytest.mark.parametrize(
    ("line", "offer"),
    [
        ("budget conf", "config"),
        ("budget config get context_budget.he", "context_budget.head_lines"),
        ("budgetlint --explain zero-i", "zero-ignored"),
    ],
)
def test_shell_completion(line, offer, project):
    asked = {"_ARGCOMPLETE": "1", "COMP_LINE": line, "COMP_POINT": str(len(line))}
    run(line.split()[0], env=os.environ | asked | {"_ARGCOMPLETE_STDOUT_FILENAME": "offers"})
    assert (project / "offers").read_text().strip() == offer


def test_get_says_why_written_settings_do_not_apply(project, home):
    one_block = "---\nname: a\nabbyfile:\n  context_budget: {head_lines: 5}\n---\n"
    write(project, {"agents/a.md": one_block + "Work.\n\n---\n# Report\n---\n"})
    write(home, {".abbyfile/a/config.yaml": "model: m\n---\ncontext_budget: {head_lines: 6}\n"})
    result = run("budget", "config", "get", "head_lines")
    assert result.stdout == "100 (compiled)\n"
    assert "a.md:8: this `---` opens a second block" in result.stderr
    assert "config.yaml:3: `context_budget` is after `---`" in result.stderr


@pytest.mark.parametrize(
    ("words", "runtime"),
    [(["set", "bash.maxBytes", "5"], "claude-code"), (["get", "threshold_tokens"], "omnicore")],
)
def test_another_runtimes_field_names_that_runtime(project, words, runtime):
    write(project, {"opencode.json": "{}"})
    result = run("budget", "config", *words)
    assert (result.returncode, f"add --runtime `{runtime}`" in result.stderr) == (1, True)


def test_an_unknown_flag_is_answered_with_the_commands_own_flags():
    result = get("--format=json")
    assert result.returncode == 2
    assert result.stderr.startswith("usage: budget config get")
    assert "[--json]" in result.stderr


@pytest.mark.parametrize("tool", ["Bash", "bash", "BASH"])
def test_a_tool_is_found_in_any_letter_case(project, tool):
    write(project, {"a.md": agent("context_budget: {per_tool: {run_command: {head_lines: 5}}}\n")})
    result = run("budget", "config", "get", "head_lines", "-a", "a.md", "--tool", tool)
    assert (result.stdout, result.stderr) == ("5 (compiled)\n", "")
