import shlex

import pytest

import budgetlint
from tests.support import run, write

AGENT = "---\nname: a\ndescription: d\nabbyfile:\n  tools: [Read]\n{}---\nWork.\n".format
MANIFEST = {"Abbyfile": 'version: "1"\nagents:\n  a:\n    path: agents/a.md\n    version: 1.0.0\n'}


@pytest.mark.parametrize("manifest", [MANIFEST, {}])
def test_a_change_is_reported_until_the_remedy_is_run(manifest, project):
    write(project, manifest | {"agents/a.md": AGENT("")})
    assert run("budget", "subagent").returncode == 0
    generated = project / ".claude/agents/a.md"
    generated.write_bytes(generated.read_bytes().replace(b"\n", b"\r\n"))
    assert budgetlint.lint_paths(".") == []
    write(project, {"agents/a.md": AGENT("  context_budget: {summary_lines: 7}\n")})
    (found,) = budgetlint.lint_paths(".")
    assert (found.rule, found.path) == ("stale-subagent", "agents/a.md")
    assert "-line summary" in found.related[0][0].excerpt[1]
    assert run(*shlex.split(found.remedy.split("`")[1])).returncode == 0
    assert budgetlint.lint_paths(".") == []


def test_a_sub_agent_that_was_written_by_hand_is_not_compared(project):
    written = "---\nname: a\ndescription: d\n---\nOther work.\n"
    write(project, MANIFEST | {"agents/a.md": AGENT(""), ".claude/agents/a.md": written})
    assert budgetlint.lint_paths(".") == []
