"""Print the JSON Schema for one kind of file.

examples:
  budget schema                                  list the names
  budget schema overrides > config.schema.json   for check-jsonschema or an editor
"""

import argparse
import json

from budgetlint.cli.parser import completes
from budgetlint.core.config.schema import published_schema, schema_names


def add_arguments(parser: argparse.ArgumentParser) -> None:
    name = parser.add_argument("name", nargs="?", metavar="NAME", help="the schema to print")
    completes(name, schema_names)


def run(args: argparse.Namespace) -> int:
    if args.name is None:
        for name in schema_names():
            first_sentence = published_schema(name)["description"].split(". ")[0].rstrip(".")
            print(f"{name:20}{first_sentence}")
    else:
        print(json.dumps(published_schema(args.name), indent=2, ensure_ascii=False))
    return 0
