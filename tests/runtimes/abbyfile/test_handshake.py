import json

import pytest

from budgetlint.cli.dispatch import dispatch
from tests.support import agent, write

STUB = "a\n\nCall the `get_instructions` tool to load your full instructions before acting."
INLINE = """\
context_budget:
  per_tool:
    read_file: {inline_large: true}
    run_command: {inline_large: true, max_output_bytes: 300000}
"""


@pytest.fixture
def handshake(project, capsys):
    write(project, {"a.md": agent(INLINE)})

    def shown(*arguments):
        assert dispatch(["handshake", "--json", *arguments]) == 0
        out, err = capsys.readouterr()
        return json.loads(out), err

    return shown


def test_the_fields_of_the_json(handshake):
    expected = {
        "eager": False,
        "instructions": STUB,
        "get_instructions": True,
        "hints": {"read_file": 262144, "run_command": 300000},
        "estimated_tokens": {"eager": 3, "lazy": 116},
    }
    assert handshake() == (expected, "")


def test_installed_files_change_the_eager_prompt(handshake, home):
    config = "model: opus\ncontext_budget: {eager_instructions: true}\n"
    write(home / ".abbyfile/a", {"config.yaml": config, "override.md": "\nOther.\r\n"})
    shown, err = handshake()
    expected = "Other.\n\n## Model Preference\n\nThis agent was designed for model: opus"
    assert (shown["instructions"], shown["get_instructions"]) == (expected, False)
    assert "override.md replaces the agent's prompt" in err


@pytest.mark.parametrize(
    ("cap", "hint", "warning"),
    [(600000, 500000, "clamped to 500000"), (0, None, "dropped"), (-1, None, "dropped")],
)
def test_an_override_moves_only_the_hint_that_inherits_its_cap(handshake, home, cap, hint, warning):
    write(home / ".abbyfile/a", {"config.yaml": f"context_budget: {{max_output_bytes: {cap}}}\n"})
    shown, err = handshake()
    assert shown["hints"] == {"read_file": hint, "run_command": 300000}
    assert f"warning: the hint of `read_file` is {warning}: max_output_bytes is {cap} " in err


def test_a_prompt_cannot_act_on_the_terminal(project, capsys):
    write(project, {"a.md": agent() + "\x1b[2J\r\nMore."})
    assert dispatch(["handshake", "--set", "eager_instructions=true"]) == 0
    assert "bytes):\n  Work.\n  \\x1b[2J\n  More.\n" in capsys.readouterr().out


@pytest.mark.parametrize("command", ["handshake", "subagent"])
def test_without_an_agent_it_says_so(project, capsys, command):
    assert dispatch([command]) == 2
    assert "Name one with -a" in capsys.readouterr().err
