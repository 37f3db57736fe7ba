import budgetlint
from tests.support import each_case, run, write

FILE = ".gemini/agents/a.md"
HEAD = "---\nname: a\ndescription: d\n"


def found_in(project, files):
    write(project, files)
    return [(found.path, found.rule) for found in budgetlint.lint_paths(".")]


@each_case("gemini-agents")
def test_a_fault_is_reported_where_the_real_program_drops_the_agent(project, case):
    assert bool(found_in(project, {FILE: case["text"]})) != case["loads"]


def test_fixes_port_an_agent_from_claude_code(project):
    write(project, {FILE: f"{HEAD}tools: Read, Bash, mcp__docs__search\nmaxTurns: 12\n---\n"})
    assert run("budgetlint", "--fix", "--unsafe-fixes").returncode == 0
    ported = "tools: [read_file, run_shell_command, mcp_docs_search]\nmax_turns: 12\n"
    assert (project / FILE).read_text() == f"{HEAD}{ported}---\n"


def test_only_files_that_are_meant_as_agents_are_checked(project):
    notes = dict.fromkeys([".gemini/agents/_notes.md", ".gemini/agents/team/README.md"], "Notes")
    nested = ".gemini/agents/team/a.md"
    assert found_in(project, notes | {nested: f"{HEAD}---\n"}) == [(nested, "no-effect")]


def test_a_link_to_another_runtimes_agent_is_reported(project):
    write(project, {".claude/agents/a.md": f"{HEAD}---\n", ".gemini/agents/_keep": ""})
    (project / FILE).symlink_to("../../.claude/agents/a.md")
    assert found_in(project, {}) == [(FILE, "no-effect")]


def test_line_ends_that_hide_the_frontmatter_are_named():
    [found] = budgetlint.lint_text(f"{HEAD}---\n".replace("\n", "\r"), FILE)
    assert "CR alone" in found.message
