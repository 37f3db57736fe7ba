import pytest

from tests.support import agent, run, write

ORIGINAL = ".claude/agents/debugger.md"
PROMPT = "\nFind the cause.\n\n---\n\nThen: mend it.\n\n---\n"
PLAIN = (
    "---\nname: debugger\ndescription: Use when: a test fails\n"
    f"tools: Read, WebFetch, Bash\ncolor: red\n---\n{PROMPT}"
)


def test_new_agents_lint_clean_and_share_a_manifest(project):
    for name in ("one", "007"):
        assert run("budget", "init", name).returncode == 0
    assert run("budgetlint", "--verbose").stdout == "Checked 3 files (3 Abbyfile): no problems.\n"
    assert (
        run("budget", "config", "get", "max_output_lines", "-a", "007").stdout == "500 (compiled)\n"
    )


@pytest.mark.parametrize("text", [PLAIN, "\ufeff" + PLAIN.replace("\n", "\r\n")])
def test_a_plain_sub_agent_is_converted_and_emitted_again(text, project):
    write(project, {ORIGINAL: text})
    result = run("budget", "init", ORIGINAL)
    assert result.stdout == "wrote agents/debugger.md, and listed it in Abbyfile\n"
    assert all(word in result.stderr for word in ("`WebFetch`", "`color`", "allow_commands"))
    assert (project / ORIGINAL).read_bytes() == text.encode()
    assert run("budgetlint", "--strict").returncode == 0
    emitted = run("budget", "subagent", "-o", "-").stdout.replace("\r\n", "\n")
    assert f"description: 'Use when: a test fails'\ntools: Read, Bash\n---\n{PROMPT}" in emitted


@pytest.mark.parametrize(
    ("files", "origin", "reason"),
    [
        ({"agents/a.md": "mine"}, "a", "agents/a.md exists"),
        ({"Abbyfile": "agents: {a: {path: x.md}}"}, "a", "lists `a` already"),
        ({"a.md": agent()}, "a.md", "an Abbyfile agent already"),
        ({"a.md": "# Notes\n"}, "a.md", "a.md:1: the frontmatter"),
        ({"a.md": "Notes\n---\nname: a\n---\n"}, "a.md", "must open the file"),
        ({"a.md": "---\nname: a\ndescription: |\n  x\n  ---\n---\n"}, "a.md", "a.md:5: Abbyfile"),
        (
            {"a.md": "---\nname: a\ntools: Task\ndisallowedTools: Read, Glob, Grep\n---\n"},
            "a.md",
            "would inherit all",
        ),
        ({}, "my agent", "letters, digits"),
        ({}, "../x", "is not a file"),
        ({"other.md": agent()}, "a", "other.md is called `a` too"),
    ],
)
def test_a_refusal_writes_nothing(files, origin, reason, project):
    write(project, files)
    result = run("budget", "init", origin)
    assert result.returncode != 0
    assert reason in result.stderr
    assert sum(path.is_file() for path in project.rglob("*")) == len(files)


def test_tools_that_are_added_are_named_and_never_denied_ones(project):
    write(project, {"a.md": "---\nname: a\ntools: WebFetch\ndisallowedTools: [Read]\n---\n"})
    assert "added `Glob` and `Grep`" in run("budget", "init", "a.md").stderr
    assert "tools: Glob, Grep\n" in (project / "agents/a.md").read_text()


def test_agents_without_a_manifest_stay_in_sight(project):
    write(project, {"agents/a.md": agent("context_budget: {head_lines: 7}\n")})
    assert run("budget", "init", "b").stdout == "wrote agents/b.md\n"
    for name, lines in (("a", 7), ("b", 100)):
        result = run("budget", "config", "get", "head_lines", "-a", name)
        assert result.stdout == f"{lines} (compiled)\n"


@pytest.mark.parametrize("target", ["Abbyfile", "abbyfile.yaml", "agents/", "-"])
def test_the_target_must_be_markdown(target, project):
    result = run("budget", "init", "a", "-o", target)
    assert (result.returncode, list(project.iterdir())) == (2, [])
    assert "a .md file" in result.stderr


def test_nothing_is_put_among_claude_codes_sub_agents(project):
    write(project, {ORIGINAL: PLAIN})
    for folder, origin in ((".claude", "agents/debugger.md"), (".claude/agents", "other")):
        assert "outside .claude" in run("budget", "init", origin, cwd=folder).stderr
    assert [path.name for path in project.rglob("*") if path.is_file()] == ["debugger.md"]


def test_a_bare_word_is_a_name_even_if_a_file_has_it(project):
    write(project, {"build": "#!/bin/sh\n"})
    assert run("budget", "init", "build").stdout.startswith("wrote agents/build.md")


def test_a_star_means_every_tool_and_memory_gets_a_warning(project):
    write(project, {"a.md": '---\nname: a\ntools: "*"\nmemory: project\n---\n'})
    assert "Abbyfile's memory tools" in run("budget", "init", "a.md").stderr
    assert "tools: Read, Write, Edit, Bash, Glob, Grep\n" in (project / "agents/a.md").read_text()


def test_commands_point_from_a_sub_agent_to_what_they_need(project):
    write(project, {ORIGINAL: "---\nname: debugger\ndescription: Finds causes\n---\nWork.\n"})
    assert "`budget init`" in run("budget", "config", "get", "-a", ORIGINAL).stderr
    assert "Use -a to name an agent" in run("budget", "config", "set", "head_lines", "3").stderr
    run("budget", "init", ORIGINAL)
    (project / ORIGINAL).unlink()
    assert "only after `budget hook install`" in run("budget", "subagent").stderr
    assert "the agent's source" in run("budget", "config", "get", "-a", ORIGINAL).stderr
