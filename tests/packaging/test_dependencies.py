import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[2]
# Modules that a declared package brings, and is used through.
BROUGHT = {"_ruamel_yaml", "botocore", "lsprotocol", "mypy_boto3_s3"}
BROUGHT |= {"compression", "typing_extensions"}  # by Python 3.14, and by the type checker


def project_name(requirement):
    return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def imported_modules():
    for path in [*ROOT.glob("budgetlint/**/*.py"), *ROOT.glob("lsp/budgetlint_lsp/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_every_import_is_declared_even_one_that_only_a_large_input_reaches():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [each for name, each in project["optional-dependencies"].items() if name != "dev"]
    declared = {
        project_name(line) for lines in [project["dependencies"], *extras] for line in lines
    }
    providers = packages_distributions()
    undeclared = {
        module
        for module in set(imported_modules()) - sys.stdlib_module_names - BROUGHT
        if not module.startswith("budgetlint")
        and declared.isdisjoint(map(project_name, providers.get(module, [module])))
    }
    assert undeclared == set()
