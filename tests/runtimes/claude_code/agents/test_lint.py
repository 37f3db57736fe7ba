import json
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import budgetlint
from budgetlint.core.file_type import Context
from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import Workspace, absolute
from budgetlint.runtimes.claude_code.agents.checks import check_subagent
from budgetlint.runtimes.registry import kind_of
from tests.runtimes.claude_code.agents.support import AGENT, PLUGIN, lint, places, subagent
from tests.support import agent, run, write

pytestmark = pytest.mark.usefixtures("project")

BUDGET = "context_budget:\n  max_output_lines: 50\n"
CONTRACT = "return_contract:\n  fields:\n    - name: verdict\n"
FAULTS = [
    ("allowed-tools: Read\n", "unknown-key", 4, "tools: Read\n"),
    ("allowedTools: [Read]\n", "unknown-key", 4, "tools: [Read]\n"),
    ("tools: Read\nallowed_tools: Bash\n", "unknown-key", 5, None),
    ("tool: Read\n", "unknown-key", 4, "tools: Read\n"),
    ("disallowed-tools: Bash\n", "unknown-key", 4, "disallowedTools: Bash\n"),
    ("max_turns: 5\n", "unknown-key", 4, "maxTurns: 5\n"),
    ("tools: Read, mcp__*\n", "no-effect", 4, None),
    ("toolOutputLimits: {bash: {maxBytes: 9}}\n", "misplaced-key", 4, None),
    ("tools: BashOutput\ncontext_budget:\n  per_tool:\n    Bash: {}\n", "no-effect", 7, None),
    ("maxTurns: 0\n", "invalid-value", 4, None),
    ("maxTurns: many\n", "invalid-type", 4, None),
    ("autoCompactWindow: 200 k\n", "invalid-value", 4, None),
    ("# --- limits\ntools: Read\n", "syntax-error", 4, None),
    ("omitClaudeMd: maybe\n", "invalid-type", 4, None),
    ("autoCompactWindow: 5000\n", "invalid-value", 4, None),
    ("memory: true\n", "invalid-value", 4, None),
    ("tools:\n  - Read\n  -\n", "no-effect", 6, None),
    (f"skills: {', '.join(f's{n}' for n in range(33))}\n", "no-effect", 4, None),
    ("context_budget:\n  eager_instructions: true\n", "misplaced-key", 5, None),
    ("context_budget:\n  per_tool:\n    Write: {max_output_lines: 5}\n", "unknown-key", 6, None),
    ("tools: [Read, Grep\n", "syntax-error", 4, None),
]


@pytest.mark.parametrize(("keys", "rule", "line", "fixed"), FAULTS)
@pytest.mark.parametrize("as_saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_fault_is_found_once_and_fixed_where_that_is_clear(keys, rule, line, fixed, as_saved):
    assert places({AGENT: as_saved(subagent(keys))}) == [(rule, line)]
    assert budgetlint.fix_text(as_saved(subagent(keys)), AGENT, unsafe_fixes=True) == as_saved(
        subagent(fixed or keys)
    )


@pytest.mark.parametrize(
    "text",
    [
        '---\nname: a\ndescription: Use when: asked. Say "hi": twice\ntools: *\n---\n',
        "---\nname: a\ndescription: `go vet` runner\nhint: [a] | [b]\n---\n",
        "---\nname: a\ndescription: >\n  Two\n  lines\ntools: Bash(git diff:*), mcp__db\n---\n",
        subagent("model: any\ncolor: 7\ncapabilities: [x]\nmaxTurns: '5'\ntools: []\n"),
        subagent("metadata:\n  max_output_lines: 5\n") + "\n---\n\nMore.\n\n---\n",
        "# About these agents\n",
        "---\ntitle: About\ndescription: A guide\n---\n",
        "---\n\nA rule, then prose.\n",
    ],
)
def test_what_claude_code_reads_or_takes_for_documentation_is_left_alone(text):
    assert lint({AGENT: text}) == []


@pytest.mark.parametrize(
    ("text", "rule", "line"),
    [
        ("---\nname: a\n---\n", "missing-key", 1),
        ("---\nname: a\ndescription: ''\n---\n", "missing-key", 3),
        ("---\ndescription: d\n---\n", "missing-key", 1),
        (subagent(name="kit:a"), "invalid-value", 2),
        (subagent(name="-a"), "invalid-value", 2),
        (subagent(name="123"), "invalid-type", 2),
        ('---\nname: a\ndescription: "a --- b"\n---\n', "syntax-error", 3),
        ("---\nname: a\nhint: a: b\ndescription: |\n  Helps\n---\n", "syntax-error", 3),
        ("\n" + subagent(), "syntax-error", 2),
        ("---\nname: a\ndescription: d\n\nReview it.\n", "syntax-error", 1),
        ("---\nname: a\ndescription: Use it\n  when: asked\n---\n", "syntax-error", 4),
        ("---\nname: a\ndescription: Use when: asked\n<example>\n---\n", "syntax-error", 4),
    ],
)
def test_a_skipped_agent_gets_one_finding_that_says_so(text, rule, line):
    [found] = lint({AGENT: text})
    assert (found.rule, found.line) == (rule, line)
    assert "skips this sub-agent" in found.message


def test_a_removed_rule_can_still_be_named():
    text = (
        "---\r\nname: a\r\n# budgetlint: ignore[unquoted-with-crlf]\r\ndescription: a: b\r\n---\r\n"
    )
    write(".", {AGENT: text, "budgetlint.toml": 'ignore = ["unquoted-with-crlf"]\n'})
    checked = run("budgetlint", "--ignore", "unquoted-with-crlf", "--strict")
    assert (checked.returncode, "no problems" in checked.stdout + checked.stderr) == (0, True)
    assert "was removed" in run("budgetlint", "--explain", "unquoted-with-crlf").stderr


def test_a_budget_that_is_indented_with_tabs_is_read_and_edited_in_place():
    text = subagent("hint: Use when: asked\ncontext_budget:\n\tmax_output_line: 50\n")
    (found,) = lint({AGENT: text})
    assert (found.rule, found.line, found.column) == ("unknown-key", 6, 2)
    write(".", {AGENT: text.replace("_line:", "_lines:")})
    assert run("budget", "config", "set", "max_output_lines", "7", "-a", AGENT).returncode == 0
    assert Path(AGENT).read_text() == text.replace("_line: 50", "_lines: 7")


def test_a_plugin_needs_no_name_but_loses_broken_frontmatter_and_servers():
    files = {
        "kit/agents/bare.md": "---\nmodel: opus\n---\n",
        "kit/agents/broken.md": subagent("<example>\n"),
        "kit/agents/servers.md": subagent("mcpServers: [db]\n"),
    }
    broken, servers = lint(PLUGIN | files)
    assert "none of its keys" in broken.message
    assert (servers.path, servers.rule) == ("kit/agents/servers.md", "no-effect")


def test_manifests_say_which_files_are_agents():
    market = {"plugins": [{"name": "m", "source": "./market"}, {"source": {"repo": "x"}}, 7]}
    manifests = {
        "listed/.claude-plugin/plugin.json": '{"agents": ["./one.md"]}',
        "broken/.claude-plugin/plugin.json": "[",
        ".claude-plugin/marketplace.json": json.dumps(market),
    }
    ours = [".claude/agents/deep/a.md", "listed/one.md", "market/agents/a.md"]
    others = ["agents/a.md", "listed/two.md", "listed/agents/a.md", ".opencode/agents/a.md"]
    files = dict.fromkeys(ours + others, subagent("allowed-tools: Read\n"))
    assert [found.path for found in lint(manifests | files)] == ours


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (subagent(BUDGET), "claude-agent"),
        (subagent(BUDGET) + "\n---\n\nMore.\n\n---\n", "claude-agent"),
        (subagent("abbyfile: {}\n"), "agent"),
        (agent(BUDGET), "agent"),
    ],
)
def test_an_abbyfile_agent_stays_one(text, kind):
    assert kind_of(Source(absolute(AGENT), text), Workspace()).name == kind


def test_agents_and_skills_are_checked_where_the_links_in_claude_lead(project):
    skill = "---\ndescription: d\nwhen-to-use: now\n---\n"
    files = {f"shared/{name}/SKILL.md": skill for name in ("linked", "other")}
    write(project, files | {"team/deep/a.md": subagent(BUDGET), ".claude/skills/.keep": ""})
    (project / ".claude/agents").symlink_to("../team")
    (project / ".claude/skills/linked").symlink_to("../../shared/linked")
    assert [(found.path, found.rule) for found in lint({})] == [
        ("shared/linked/SKILL.md", "unknown-key"),
        ("team/deep/a.md", "hook-not-installed"),
    ]


def test_a_listed_file_is_abbyfiles():
    write(".", {"Abbyfile": f'version: "1"\nagents:\n  a: {{path: {AGENT}, version: "1"}}\n'})
    assert kind_of(Source(absolute(AGENT), subagent(BUDGET)), Workspace()).name == "agent"


@pytest.mark.parametrize("keys", [BUDGET, CONTRACT, "context_budget: {summary_lines: 5}\n"])
def test_only_the_hook_makes_a_budget_pass(keys):
    [found] = lint({AGENT: subagent(keys)})
    assert (found.rule, found.line) == ("hook-not-installed", 4)
    assert "budget hook install" in found.remedy
    assert budgetlint.fix_text(subagent(keys), AGENT) == subagent(keys)
    assert run("budget", "hook", "install").returncode == 0
    assert lint({}) == []


@pytest.mark.parametrize("keys", ["max_output_lines: 50\n", "context-budget:\n  max_lines: 50\n"])
def test_fixes_never_turn_an_unenforced_budget_green(keys):
    assert lint({AGENT: budgetlint.fix_text(subagent(keys), AGENT)}) != []


def test_an_abbyfile_block_that_nothing_builds_is_a_finding():
    text = subagent("abbyfile:\n  context_budget: {max_output_lines: 500}\n")
    assert places({AGENT: text}) == [("no-effect", 5)]


def test_a_plugin_or_the_frontmatter_can_bring_the_hook():
    hooks = {"PostToolUse": [{"hooks": [{"type": "command", "command": "budget hook"}]}]}
    hooks["PreToolUse"] = hooks["PostToolUse"]
    own = f"hooks: {json.dumps(hooks)}\n"
    files = {
        "kit/agents/a.md": subagent(BUDGET),
        "kit/hooks/hooks.json": json.dumps({"hooks": hooks}),
    }
    assert places(PLUGIN | files | {AGENT: subagent(CONTRACT + BUDGET + own)}) == [
        ("hook-not-installed", 4)
    ]


def test_per_tool_takes_claude_codes_names():
    run("budget", "hook", "install")
    keys = "tools: Bash, mcp__db\ncontext_budget:\n  per_tool:\n    %s: {max_output_lines: 5}\n"
    for name in ("Bash", "bash", "mcp__db__query", "mcp__db__*"):
        assert lint({AGENT: subagent(keys % name)}) == []
    assert places({AGENT: subagent(keys % "Read")}) == [("no-effect", 7)]
    zero = BUDGET + "  per_tool:\n    Bash: {max_output_lines: 0}\n"
    assert places({AGENT: subagent(zero)}) == [("no-effect", 7)]
    assert budgetlint.fix_text(subagent(keys % "run_command"), AGENT) == subagent(keys % "Bash")


def test_values_that_the_settings_beat():
    settings = {"autoMemoryEnabled": False, "env": {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "150000"}}
    text = subagent("memory: project\nautoCompactWindow: 200000\n")
    files = {AGENT: text, ".claude/settings.json": json.dumps(settings)}
    assert places(files) == [("no-effect", 4), ("no-effect", 5)]


@pytest.mark.parametrize(
    ("content", "rule"),
    [
        (subagent().encode("utf-16"), "not-utf8"),
        (subagent("tools: " + "[" * 99 + "]" * 99 + "\n"), "input-too-large"),
        (subagent() + "x" * 9_000_000, "input-too-large"),
        (subagent().replace("\n", "\r"), "syntax-error"),
    ],
    ids=["utf-16", "deep", "huge", "cr"],
)
def test_a_file_that_cannot_be_read_gets_one_finding(content, rule):
    assert [found.rule for found in lint({AGENT: content})] == [rule]
    # Elsewhere it is a note, unless its encoding hides whether it is an Abbyfile agent.
    assert len(lint({"notes/a.md": content})) == (2 if rule == "not-utf8" else 1)


TEXT = st.lists(st.sampled_from([*"a1 :#\"'\\>|-[\t", "null", "\n  ", "\n"]), max_size=6).map(
    "".join
)


@given(TEXT, TEXT, TEXT)
@example("a", "a:", "a")
@example("a", ">\n  a\n   b", '""')
def test_the_short_cut_hides_no_finding(name, description, tools):
    text = f"---\nname: a{name}\ndescription: {description}\ntools: a{tools}\n---\n"
    whole = check_subagent(Source(absolute(AGENT), text), Context(Workspace(), {}))
    assert len(budgetlint.lint_text(text, AGENT)) == len(list(whole))


def test_dashes_that_cut_off_the_name_are_the_one_finding():
    [finding] = lint({AGENT: "---\ncolor: red\n# --- who\nname: a\ndescription: d\n---\n"})
    assert "this `---` ends the frontmatter, so Claude Code skips" in finding.message
