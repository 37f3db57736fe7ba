from pathlib import Path

import pytest

import budgetlint
from budgetlint.lint.catalogue import all_rules
from tests.support import run, write

RULES = pytest.mark.parametrize("rule", all_rules().values(), ids=all_rules())


def lint_example(files):
    write(".", {name: text.encode(errors="surrogateescape") for name, text in files.items()})
    config = next(Path().glob(".abbyfile/*/config.yaml"), None)
    return budgetlint.lint_paths(".", overrides=config if len(files) > 1 else None)


@RULES
def test_the_bad_example_has_the_fault(rule, project):
    found = [(found.rule, found.severity) for found in lint_example(rule.bad)]
    assert (rule.name, rule.severity) in found


@RULES
def test_the_good_example_is_clean(rule, project):
    assert lint_example(rule.good) == []


def test_explain_gives_the_harm_and_both_examples():
    shown = run("budgetlint", "--explain", "zero-ignored").stdout
    assert "0 means that the base value applies" in " ".join(shown.split())
    assert shown.index("tail_lines: 0") < shown.index("Good") < shown.index("tail_lines: 1")


def test_an_unknown_rule_gets_a_suggestion():
    result = run("budgetlint", "--explain", "zero-ignore")
    assert result.returncode == 2
    assert "Did you mean `zero-ignored`?" in result.stderr
