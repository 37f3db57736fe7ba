"""Lists that look like a restriction, and are none."""

import pytest

import budgetlint
from tests.support import agent, run, write


def one_block(keys):
    return f"---\nname: a\n{keys}---\nWork.\n"


@pytest.mark.parametrize(
    ("text", "line", "is_fixed"),
    [
        (one_block("allowed-tools: Read\nabbyfile: {}\n"), 3, False),
        (one_block("abbyfile:\n  allowedTools: [Read, Grep]\n"), 4, True),
        (agent().replace("tools: Read, Bash", "allowed-tools: Read"), 6, True),
        (agent(tools="Read", first_block="allowed-tools: Grep\n"), 3, False),
    ],
)
def test_allowed_tools_restricts_nothing(text, line, is_fixed):
    [found] = budgetlint.lint_text(text)
    assert (found.rule, found.line) == ("unknown-key", line)
    assert (budgetlint.lint_text(budgetlint.fix_text(text, unsafe_fixes=True)) == []) == is_fixed


@pytest.mark.parametrize(
    ("text", "kind", "effect"),
    [
        (one_block("abbyfile:\n  tools:\n    -\n"), "agent", "inherits every one"),
        (one_block("abbyfile:\n  tools: [Read, ~]\n"), "agent", "drops"),
        (agent("return_contract:\n  fields:\n    -\n", tools="Read"), "agent", "drops"),
        ('command_policy:\n  allowed_prefixes: [""]\n', "overrides", "allows them all"),
        ('command_policy:\n  denied_substrings: [""]\n', "overrides", "all refused"),
    ],
)
def test_a_blank_item_is_told_what_becomes_of_it(text, kind, effect):
    [found] = budgetlint.lint_text(text, kind=kind)
    assert found.rule == "blank-item" and effect in found.message


def test_init_carries_over_the_meant_tools_and_the_budget(project):
    keys = "description: d\nallowed-tools: Read\ncontext_budget:\n  max_output_lines: 700 # why\n"
    write(project, {".claude/agents/a.md": one_block(keys)})
    assert "now `tools`" in run("budget", "init", ".claude/agents/a.md").stderr
    text = (project / "agents/a.md").read_text()
    assert "---\ntools: Read\ncontext_budget:\n  max_output_lines: 700 # why\n---" in text
    assert budgetlint.lint_paths("agents") == []
