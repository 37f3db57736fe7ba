"""What programs may rely on. A line here may be added, but never changed or removed."""

import inspect
import re

import pytest

import budgetlint
from budgetlint.cli import dispatch
from budgetlint.cli import lint_command as linter
from budgetlint.core.config.schema import load_schema, schema_names
from budgetlint.lint.catalogue import all_rules
from docs.generate import subcommands
from tests.support import ROOT

PINNED = ROOT / "tests/public_surface.txt"


def every_parser(parser, name):
    yield name, parser
    for child_name, child in subcommands(parser).items():
        yield from every_parser(child, f"{name} {child_name}")


PARSERS = dict(every_parser(dispatch.build_parser(), "budget"), budgetlint=linter.build_parser())
ATTRIBUTES = {
    "BudgetError": "",
    "Diagnostic": "rule severity message path line column end_line end_column fix",
    "History": "messages tokens_before tokens_after warnings",
    "Preview": "data text strategy uri warnings",
    "Value": "value origin path line shadows",
}


def surface():
    for name in budgetlint.__all__:
        member = getattr(budgetlint, name)
        if inspect.isfunction(member):
            parameters = inspect.signature(member).parameters.values()
            bare = [parameter.replace(annotation=parameter.empty) for parameter in parameters]
            yield f"api {name}{inspect.Signature(bare)}"
        else:
            known = {*dir(member), *getattr(member, "__dataclass_fields__", ())}
            yield " ".join(["api", name, *(a for a in ATTRIBUTES[name].split() if a in known)])
    for name, parser in PARSERS.items():
        flags = [flag for action in parser._actions for flag in action.option_strings]
        yield " ".join([name, *sorted(set(flags) - {"-h", "--help"})])
    yield from (f"rule {rule.name} {rule.severity}" for rule in all_rules().values())
    yield from (f"schema {name}" for name in schema_names())
    yield from (f"option {'.'.join(path)}" for path, _ in load_schema("options").walk())


def test_the_surface_is_the_pinned_one():
    assert list(surface()) == PINNED.read_text("utf-8").splitlines()


@pytest.mark.parametrize("name", PARSERS)
def test_each_help_has_an_example(name):
    assert re.search(rf"(?ms)^examples?:\n.*\b{name}\b", PARSERS[name].format_help())
