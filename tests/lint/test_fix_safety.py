"""`--fix` changes nothing that an agent may do, no value's scope, and no name that is another's."""

import json

import pytest

import budgetlint
from budgetlint.core.syntax.edits import apply_edits
from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import Workspace
from budgetlint_lsp.analysis.checking import Checker
from tests.support import agent, run, write

SETTINGS, CODEX, SUBAGENT = ".claude/settings.json", ".codex/config.toml", ".claude/agents/a.md"
FRONTMATTER = "---\nname: a\ndescription: d\n{}\n---\nWork.\n".format
ABBYFILE = "---\nname: a\nabbyfile:\n  tools: [Bash]\n  {}\n---\nWork.\n".format
TYPO = '{"bashOutputMaxChar": 9000}'

UNSAFE = [
    (SUBAGENT, FRONTMATTER("allowed-tools: Bash(git status:*)")),
    (SUBAGENT, FRONTMATTER("disallowed_tools: Bash")),
    (".claude/skills/s/SKILL.md", FRONTMATTER("disable_model_invocation: true")),
    (".claude/skills/s/SKILL.md", FRONTMATTER("disallowed_tools: Bash")),
    (SUBAGENT, FRONTMATTER("mcp_servers: [github]")),
    (".gemini/agents/a.md", FRONTMATTER("tool: [run_shell_command]")),
    (".gemini/agents/a.md", FRONTMATTER("mcpServers: {db: {command: db}}")),
    ("a.md", FRONTMATTER("tools: Read, Write\nabbyfile: {}")),
    ("a.md", ABBYFILE("sandbox:\n    allow_command: [rm *]")),
    ("a.md", ABBYFILE("sandbox:\n    bash: Unrestricted")),
    ("a.md", ABBYFILE("sandbox:\n    allowed_dirs: /")),
    ("a.md", ABBYFILE("Sandbox: {bash: unrestricted}")),
    ("a.md", ABBYFILE("allow_commands: [rm *]")),
    ("a.md", ABBYFILE("allow_comands: [rm *]")),
    ("a.md", ABBYFILE("custom_tools:\n    - {name: t, comand: go}")),
    (".abbyfile/a/config.yaml", "command_policy:\n  allowed_prefixs: [rm]\n"),
    (CODEX, "[model_providers.ollama]\nname = 'O'\nmodel_context_window = 8192\n"),
    (CODEX, "[mcp_servers.db]\ncommand = 'db'\ntool_output_token_limit = 500\n"),
    ("opencode.json", '{"agent": {"build": {"tool_output.max_lines": 5}}}'),
    (SETTINGS, '{"env": {"MAX_OUTPUT_TOKENS": "256"}}'),
    (SETTINGS, '{"env": {"max_thinking_tokens": "256"}}'),
    (SETTINGS, '{"env": {"MAX_MCP_OUTPUT_TOKENS": "25.000"}}'),
    (SETTINGS, '{"claudeMdExcludes": ["CLAUDE.md"]}'),
    ("a.py", 'agent_config = {"tool_offload": {}, "enable_subagent": True}'),
]
SAFE = [
    (SETTINGS, TYPO),
    (SETTINGS, '{"env": {"MAX_MCP_OUTPUT_TOKEN": "8000"},}'),
    (SETTINGS, '{"env": {"MAX_MCP_OUTPUT_TOKENS": "8 k"}}'),
    (SETTINGS, '{"BASH_MAX_OUTPUT_LENGTH": 9000, "env": {"A": "secret words"}}'),
    (SUBAGENT, FRONTMATTER("max_turns: 5")),
    (CODEX, 'tool_output_token_limt = "500"\n'),
    ("opencode.json", '{"compaction": {"max_lines": 5}}'),
    (".gemini/settings.json", '{"truncateToolOutputThreshold": 5000}'),
]


def errors_in(text, name):
    return [found for found in budgetlint.lint_text(text, name) if found.severity == "error"]


@pytest.mark.parametrize(("name", "text"), UNSAFE)
def test_an_unsafe_fix_waits_to_be_asked_for(name, text, project):
    assert budgetlint.fix_text(text, name) == text
    assert budgetlint.fix_text(text, name, unsafe_fixes=True) != text


@pytest.mark.parametrize(("name", "text"), SAFE)
def test_a_safe_fix_is_applied(name, text, project):
    assert errors_in(text, name)[0].fix["applicability"] == "safe"
    assert errors_in(budgetlint.fix_text(text, name), name) == []


@pytest.mark.parametrize(
    ("name", "value"), [("MAX_MCP_OUTPUT_TOKENS", "100KB"), ("BASH_MAX_OUTPUT_LENGTH", "9k tokens")]
)
def test_one_unit_is_never_taken_for_another(name, value, project):
    (found,) = errors_in(json.dumps({"env": {name: value}}), SETTINGS)
    assert found.fix is None


def test_the_summary_counts_unsafe_fixes_and_the_flag_applies_them(project):
    write(project, {SUBAGENT: FRONTMATTER("allowed-tools: Read\nmax_turns: 5")})
    assert "1 would remain (1 fixable with --unsafe-fixes)" in run("budgetlint", "--diff").stderr
    shown = run("budgetlint", "--fix").stdout
    assert "= unsafe fix: Write `tools`" in shown
    assert "1 error (1 fixed, 1 fixable with --fix --unsafe-fixes)" in shown
    assert run("budgetlint", "--fix", "--unsafe-fixes").returncode == 0
    assert (project / SUBAGENT).read_text() == FRONTMATTER("tools: Read\nmaxTurns: 5")


@pytest.mark.parametrize("given", [".", ".claude", SETTINGS])
def test_no_fix_follows_a_link_out_of_the_given_paths(given, project, home):
    write(home, {SETTINGS: TYPO})
    (project / ".claude").mkdir()
    (project / SETTINGS).symlink_to(home / SETTINGS)
    result = run("budgetlint", "--fix", given)
    assert (result.returncode, (home / SETTINGS).read_text()) == (1, TYPO)
    assert f"{SETTINGS} was not fixed: a link leads to" in result.stderr
    assert run("budgetlint", "--fix", home / SETTINGS).returncode == 0


def quick_fixes(project, name, text):
    """What the editor offers for the whole file: each title with the text that it makes."""
    checker = Checker(Source(project / name, text), Workspace())
    fixes = [action.fix for action in checker.quick_fixes(0, len(text))]
    return {fix.title: apply_edits(text, fix.edits) for fix in fixes}


def test_the_editor_offers_an_unsafe_fix_but_not_on_save(project):
    text = FRONTMATTER("allowed-tools: Read")
    assert quick_fixes(project, SUBAGENT, text)["Write `tools`"] == FRONTMATTER("tools: Read")
    assert Checker(Source(project / SUBAGENT, text), Workspace()).fix_all(keeps_bom=False) is None


def test_a_wrong_word_offers_each_allowed_one(project):
    text = agent("context_budget:\n  on_overflow: truncate\n", tools="Read")
    offered = quick_fixes(project, "a.md", text)
    for word in ("head-tail", "spill", "passthrough"):
        assert offered[f"Write `{word}`"] == text.replace("truncate", word)
    assert budgetlint.fix_text(text, "a.md", unsafe_fixes=True) == text


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize("value", [9000, "9000"])
def test_a_variable_moves_into_an_env_that_exists(value, is_first, indent, project):
    parts = [("BASH_MAX_OUTPUT_LENGTH", value), ("env", {"A": "secret words"})]
    text = json.dumps(dict(parts if is_first else parts[::-1]), indent=indent)
    moved = quick_fixes(project, SETTINGS, text)["Move it to its place under `env`"]
    assert json.loads(moved) == {"env": {"A": "secret words", "BASH_MAX_OUTPUT_LENGTH": "9000"}}


def test_a_misspelt_block_beside_the_right_one_can_be_merged_or_removed(project):
    limits = {"bash": {"maxBytes": 9000}, "bsh": {"focus": True}}
    offered = quick_fixes(project, SETTINGS, json.dumps({"toolOutputLimits": limits}, indent=2))
    merged, removed = (
        json.loads(offered[title])["toolOutputLimits"]
        for title in ("Merge `bsh` into `bash`", "Remove `bsh`")
    )
    assert merged == {"bash": {"maxBytes": 9000, "focus": True}}
    assert removed == {"bash": {"maxBytes": 9000}}
