import pkgutil
import re

import pytest

from budgetlint.cli import commands
from tests.support import run


def test_commands_are_grouped_by_task_with_those_of_one_framework_last():
    text = run("budget", "--help").stdout
    headings = re.findall(r"(?m)^(\w.*):\n  \w+  ", text)
    assert headings[0] == "see what fills the context"
    assert headings[3:] and all(each.startswith("only for") for each in headings[3:])
    assert "run `budgetlint`" in text
    listed = re.findall(r"(?m)^  (\w+)  ", text)
    assert {each.name for each in pkgutil.iter_modules(commands.__path__)} <= set(listed)


@pytest.mark.parametrize(
    ("typed", "remedy"),
    [
        ("lint", "run `budgetlint`"),
        ("check", "run `budgetlint`"),
        ("replya", "Did you mean `replay`?"),
        ("frobnicate", "`budget --help` lists"),
    ],
)
def test_an_unknown_command_gets_a_remedy(typed, remedy):
    result = run("budget", typed, ".")
    assert (result.returncode, remedy in result.stderr) == (2, True)
