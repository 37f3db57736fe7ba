import json
import shlex

import pytest

import budgetlint
from tests.support import agent, run, write


def breaches(policy, files):
    write(".", {"budgetlint.toml": f"[policy]\n{policy}"} | files)
    found = budgetlint.lint_paths(".")
    return [each for each in found if (each.rule, each.severity) == ("over-policy", "error")]


@pytest.mark.parametrize(
    ("policy", "budget", "lines"),
    [
        ("max-output-bytes = 65536", "max_output_bytes: 65536", []),
        ("max-output-bytes = 65536", "max_output_bytes: 65537", [8]),
        ("max-output-bytes = 65536", "max_output_bytes: 0", [8]),
        ("max-output-bytes = 65536", "head_lines: 5", [7]),
        ("max-output-lines = 2000", "per_tool: {run_command: {max_output_lines: 2001}}", [8]),
        ("max-output-lines = 2000", "on_overflow: passthrough", [8]),
        ("max-output-lines = 2000", "head_lines: 1959", []),
        ("max-output-lines = 2000", "head_lines: 1960", [8]),
        ("max-output-lines = 2000", "per_tool: {run_command: {tail_lines: 5000}}", [8]),
        ("max-output-lines = 100", "max_output_lines: 100", [7]),
        ('strategies = ["spill"]', "on_overflow: spill", []),
        ('strategies = ["spill"]', "on_overflow: head-tail", [8]),
        ("require-return-contract = true", "head_lines: 5", [2]),
        ('return-fields = ["v"]', "head_lines: 5\nreturn_contract: {fields: [{name: v}]}", []),
        ('return-fields = ["w"]', "head_lines: 5\nreturn_contract: {fields: [{name: v}]}", [9]),
    ],
)
def test_abbyfile_is_judged_by_effective_values(policy, budget, lines, project):
    found = breaches(policy, {"a.md": agent(f"context_budget:\n  {budget}\n")})
    assert [each.line for each in found] == lines


CLAUDE, CODEX = ".claude/settings.json", ".codex/config.toml"
BYTES, LINES = "max-output-bytes = 8000", "max-output-lines = 100"


@pytest.mark.parametrize(
    ("policy", "name", "template", "highest"),
    [
        (BYTES, CLAUDE, '{"bashOutputMaxChars": @}', 8000),
        (BYTES, CLAUDE, '{"env": {"MAX_MCP_OUTPUT_TOKENS": "@"}}', 2000),
        (BYTES, CLAUDE, '{"toolOutputLimits": {"bash": {"maxBytes": @}}}', 8000),
        (BYTES, CODEX, "tool_output_token_limit = @\n", 2000),
        (BYTES, ".gemini/settings.json", '{"tools": {"truncateToolOutputThreshold": @}}', 8000),
        (BYTES, "opencode.json", '{"tool_output": {"max_bytes": @}}', 8000),
        (LINES, "opencode.json", '{"tool_output": {"max_lines": @}}', 100),
        (BYTES, "a.py", 'agent_config = {"tool_offload": {"threshold_tokens": @}}', 2000),
        (BYTES, "a.py", 'agent_config = {"tool_offload": {"max_preview_tokens": @}}', 2000),
    ],
)
def test_a_ceiling_holds_in_each_runtimes_own_unit(policy, name, template, highest, project):
    def written(value):
        found = breaches(policy, {name: template.replace("@", str(value))})
        return [each for each in found if "default" not in each.message]

    assert written(highest) == []
    (found,) = written(highest + 1)
    assert (found.path, found.remedy) == (name, f"Set it to {highest} or less")


def test_the_users_own_files_are_not_judged(project, home, monkeypatch):
    write(home, {CLAUDE: '{"bashOutputMaxChars": 128000}', ".claude/CLAUDE.md": "word " * 999})
    monkeypatch.setenv("MAX_MCP_OUTPUT_TOKENS", "99000")
    policy = "max-output-bytes = 100_000\nmax-startup-tokens = 100"
    assert breaches(policy, {CLAUDE: "{}", "CLAUDE.md": "Hello"}) == []


OTHER_CLAUDE_LIMITS = {
    "env": {"MAX_MCP_OUTPUT_TOKENS": "2000", "CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS": "2000"}
}


@pytest.mark.parametrize(
    ("policy", "files", "path", "said"),
    [
        (BYTES, {CLAUDE: json.dumps(OTHER_CLAUDE_LIMITS)}, CLAUDE, "get 30,000 bytes"),
        (BYTES, {CODEX: ""}, CODEX, "get 40,000 bytes"),
        (BYTES, {"GEMINI.md": "Hello"}, "budgetlint.toml", "get 40,000 bytes"),
        (BYTES, {"opencode.json": "{}"}, "opencode.json", "get 51,200 bytes"),
        (LINES, {"opencode.json": "{}", CODEX: ""}, "opencode.json", "get 2,000 lines"),
    ],
)
def test_a_default_is_judged_in_each_runtime_that_is_used(policy, files, path, said, project):
    (found,) = breaches(policy, files)
    assert found.path == path
    assert "default" in found.message
    assert said in found.message


@pytest.mark.parametrize(
    ("limit", "is_over"),
    [
        ({"bashOutputMaxChars": 8000}, False),
        ({"toolOutputLimits": {"bash": {"maxBytes": 8000}}}, True),  # no hook applies it
        ({"env": {"BASH_MAX_OUTPUT_LENGTH": "8000"}}, False),
        ({"env": {"BASH_MAX_OUTPUT_LENGTH": "20000"}}, True),
    ],
)
def test_a_default_gives_way_to_any_limit_that_is_in_effect(limit, is_over, project):
    settings = limit | {"env": OTHER_CLAUDE_LIMITS["env"] | limit.get("env", {})}
    assert bool(breaches(BYTES, {CLAUDE: json.dumps(settings)})) == is_over


@pytest.mark.parametrize("size", ['"16KB"', '"16 kib"', '"16384"', "16_384"])
def test_a_ceiling_may_be_a_size(size, project):
    files = {"opencode.json": '{"tool_output": {"max_bytes": 16385}}'}
    (found,) = breaches(f"max-output-bytes = {size}", files)
    assert found.remedy == "Set it to 16384 or less"


@pytest.mark.parametrize("size", ['"lots"', '"0KB"', '"16.000"'])
def test_a_ceiling_that_is_no_size_is_refused(size, project):
    with pytest.raises(budgetlint.BudgetError, match=r"toml:2: `max-output-bytes` must be"):
        breaches(f"max-output-bytes = {size}", {"opencode.json": "{}"})


def test_an_omnicore_default_counts_unless_the_other_threshold_is_set(project):
    config = 'agent_config = {{"tool_offload": {{"{}": 200}}}}'.format
    assert breaches("max-output-bytes = 1000", {"a.py": config("threshold_tokens")}) == []
    found = breaches("max-output-bytes = 1000", {"a.py": config("max_preview_tokens")})
    assert ["get 2,000 bytes" in each.message for each in found] == [True, True]


def test_each_config_in_a_file_is_judged_and_a_lifted_limit_is_a_breach(project):
    config = 'agent_config = {"tool_offload": {"enabled": False}}\n'
    found = breaches(BYTES, {"a.py": config * 2})
    assert [(each.line, "any number of bytes" in each.message) for each in found] == [
        (1, True),
        (2, True),
    ]


LONG = "word " * 400
EAGER = agent("context_budget: {eager_instructions: true}\n", tools="Read")


@pytest.mark.parametrize(
    ("files", "blamed"),
    [
        ({"CLAUDE.md": LONG}, ["CLAUDE.md"]),
        ({"CLAUDE.md": LONG[:1200], ".claude/rules/a.md": LONG[:900]}, ["CLAUDE.md"]),
        ({"CLAUDE.md": "@notes/all.txt", "notes/all.txt": LONG}, ["notes/all.txt"]),
        ({"CLAUDE.md": LONG, "sub/CLAUDE.md": "More", "opencode.json": "{}"}, ["CLAUDE.md"]),
        ({"CLAUDE.md": "@node_modules/a.md", "node_modules/a.md": LONG}, ["node_modules/a.md"]),
        ({"CLAUDE.md": "Short", "sub/CLAUDE.md": LONG}, []),
        ({"app/CLAUDE.md": LONG, "web/CLAUDE.md": LONG}, ["app/CLAUDE.md", "web/CLAUDE.md"]),
        ({"AGENTS.md": LONG, "opencode.json": "{}", CODEX: ""}, ["AGENTS.md"]),
        ({"GUIDE.md": LONG, ".claude/settings.json": "{}"}, []),
        ({"a.md": EAGER + LONG, "b.md": agent() + LONG}, ["a.md"]),
        (
            {"CLAUDE.md": LONG, ".claude/agents/a.md": "---\nname: a\ndescription: d\n---\nHi"},
            ["CLAUDE.md"],
        ),
        (
            {".claude/agents/a.md": f"---\nname: a\ndescription: d\n---\n{LONG}"},
            [".claude/agents/a.md"],
        ),
    ],
)
def test_too_much_at_the_start_is_reported_once_on_the_largest_file(files, blamed, project):
    assert [found.path for found in breaches("max-startup-tokens = 450", files)] == blamed
    assert breaches("max-startup-tokens = 5000", files) == []


SUBAGENT = {".claude/agents/a.md": f"---\nname: a\ndescription: d\n---\n{LONG}"}


@pytest.mark.parametrize(
    ("sessions", "subagents", "blamed"),
    [(100, 5000, ["CLAUDE.md"]), (5000, 100, [*SUBAGENT]), (5000, 5000, [])],
)
def test_sessions_and_sub_agents_have_separate_ceilings(sessions, subagents, blamed, project):
    policy = f"max-startup-tokens = {sessions}\nmax-subagent-startup-tokens = {subagents}"
    assert [found.path for found in breaches(policy, SUBAGENT | {"CLAUDE.md": LONG})] == blamed


def test_a_preloaded_skill_counts_against_its_agent(project):
    files = {
        ".claude/agents/a.md": "---\nname: a\ndescription: d\nskills: [s]\n---\nHi",
        ".claude/skills/s/SKILL.md": f"---\ndescription: d\n---\n{LONG}",
    }
    assert [found.path for found in breaches("max-startup-tokens = 200", files)] == [*SUBAGENT]


def test_the_start_is_judged_by_unsaved_text(project):
    assert breaches("max-startup-tokens = 450", {"CLAUDE.md": "Short"}) == []
    assert [found.rule for found in budgetlint.lint_text(LONG, "CLAUDE.md")] == ["over-policy"]


STRICT = (
    "[policy]\nmax-output-lines = 100\nmax-output-bytes = 1000\n"
    'strategies = ["spill"]\nrequire-return-contract = true\n'
)


@pytest.mark.parametrize(
    ("waivers", "left", "unused"),
    [
        ("over-policy", 3, 0),
        ("over-policy:max-output-bytes", 3, 0),
        ("over-policy, over-policy:strategies", 2, 0),
        ("over-policy:summary-lines", 4, 1),
    ],
)
def test_a_waiver_covers_one_breach_and_is_counted(waivers, left, unused, project):
    text = f"---\nname: a # budgetlint: ignore[{waivers}]\nabbyfile:\n  tools: [Read]\n---\n"
    write(project, {"budgetlint.toml": STRICT, "a.md": text})
    found = json.loads(run("budgetlint", "--format=json").stdout)
    rules = [each["rule"] for each in found]
    assert (rules.count("over-policy"), rules.count("unused-suppression")) == (left, unused)
    assert not any(f"`{waivers.partition(':')[2]}`" in each["message"] for each in found)
    assert (f"({4 - left} waived)" in run("budgetlint").stdout) == (left < 4)


def test_an_agents_start_can_be_waived(project):
    waiver = "name: a # budgetlint: ignore[over-policy:max-startup-tokens]"
    assert (
        breaches("max-startup-tokens = 9", {"a.md": EAGER.replace("name: a", waiver) + LONG}) == []
    )


def test_a_local_file_does_not_hide_what_teammates_get(project):
    local = {".claude/settings.local.json": '{"bashOutputMaxChars": 8000}'}
    for shared in ({"bashOutputMaxChars": 9000}, {}):
        (found,) = breaches(BYTES, {CLAUDE: json.dumps(OTHER_CLAUDE_LIMITS | shared)} | local)
        assert found.path == CLAUDE


@pytest.mark.parametrize(
    "files",
    [
        {"CLAUDE.md": "word " * 999},
        {".claude/agents/my a.md": "---\nname: a\ndescription: d\n---\n" + "word " * 999},
    ],
)
def test_the_remedy_for_a_large_start_is_a_command_that_works(files, project):
    (found,) = breaches("max-startup-tokens = 100", files)
    listing = run(*shlex.split(found.remedy.split("`")[1]))
    assert (listing.returncode, found.path in listing.stdout) == (0, True)
