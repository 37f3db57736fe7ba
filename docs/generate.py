"""Writes the reference pages from the schemas, the rules and the argument parsers."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

from budgetlint.cli import dispatch, lint_command
from budgetlint.core.config.schema import Field, load_schema, schema_names
from budgetlint.lint.catalogue import all_rules
from budgetlint.lint.explain import explain

GENERATED = "<!-- Written by `make docs`. Change the source, not this page. -->\n"
SHARED_FLAGS = "which budget"


def row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def table(*headings: str) -> str:
    return row(*headings) + "\n" + "|---" * len(headings) + "|"


def code(value: object) -> str:
    return f"`{json.dumps(value, ensure_ascii=False)}`"


def field_rows(field: Field, prefix: str, own_sections: dict[str, str]) -> Iterator[str]:
    chosen = [("NAME", child) for child in field.named_by_user.values() if child.schema]
    for key, child in [*field.properties.items(), *chosen]:
        name = prefix + key
        if section := own_sections.get(child.schema.get("title", "")):
            yield row(f"`{name}`", "object", "", f"See [{section}](#{section}).", "")
            continue
        is_required = key in field.schema.get("required", ())
        default = "" if child.default is None else code(child.default)
        choices = child.schema.get("x-choices")
        meanings = [f"`{k}`: {v}" for k, v in choices.items()] if isinstance(choices, dict) else []
        if (variable := child.schema.get("x-env")) and variable not in child.description:
            meanings.append(f"Variable: `{variable}`.")
        is_block = "object" in (child.type, child.items.type)
        yield row(
            f"`{name}`",
            child.unit or child.type or "any",
            "required" if is_required else default,
            " ".join([child.description, *meanings]),
            "" if is_block else code(child.schema["examples"][0]),
        )
        if child.type == "array":
            yield from field_rows(child.items, f"{name}[].", own_sections)
        else:
            yield from field_rows(child, f"{name}.", own_sections)


def fields_page() -> Iterator[str]:
    yield "# Fields\n\n" + GENERATED
    yield "Each heading is a name for `budget schema NAME`, which prints that JSON Schema whole."
    titles = {load_schema(name).schema["title"]: name for name in schema_names()}
    for title, name in titles.items():
        schema = load_schema(name)
        yield f"\n## {name}\n\n" + f"{title}. " * (title != name) + f"{schema.description}\n"
        yield table("Field", "Type", "Default", "Meaning", "Example")
        yield from field_rows(schema, "", titles)


def rules_page() -> Iterator[str]:
    yield "# Rules\n\n" + GENERATED
    yield "`budgetlint --explain RULE` prints one of these sections.\n"
    yield table("Rule", "Severity", "Finds")
    for name, rule in all_rules().items():
        yield row(f"[`{name}`](#{name})", rule.severity, rule.summary)
    for rule in all_rules().values():
        yield "\n" + explain(rule, "##").rstrip()


def argument_rows(parser: argparse.ArgumentParser, *, shared: bool) -> Iterator[str]:
    for group in parser._action_groups:
        for action in group._group_actions if (group.title == SHARED_FLAGS) == shared else ():
            if action.help and action.help != argparse.SUPPRESS and action.dest != "help":
                value = action.metavar or "|".join(action.choices or ()) or action.dest
                words = [", ".join(action.option_strings), str(value) if action.nargs != 0 else ""]
                yield row(f"`{' '.join(filter(None, words))}`", action.help % vars(action))


def command_sections(parser: argparse.ArgumentParser, name: str) -> Iterator[str]:
    summary, _, details = (parser.description or "").strip().partition("\n")
    selects = any(argument_rows(parser, shared=True))
    yield f"\n## {name}\n\n{summary}" + " Takes the [shared options](#shared-options)." * selects
    if details:
        yield f"\n```text\n{details.strip()}\n```"
    if rows := list(argument_rows(parser, shared=False)):
        yield "\n".join(["", table("Argument", "Meaning"), *rows])
    for child_name, child in subcommands(parser).items():
        yield from command_sections(child, f"{name} {child_name}")


def subcommands(parser: argparse.ArgumentParser) -> dict[str, argparse.ArgumentParser]:
    groups = [a for a in parser._actions if isinstance(a, argparse._SubParsersAction)]
    return dict(groups[0].choices) if groups else {}


def commands_page() -> Iterator[str]:
    budget = dispatch.build_parser()
    yield "# Commands\n\n" + GENERATED
    yield "Results go to stdout, and notes to stderr. Colour follows the terminal and `NO_COLOR`."
    yield "The exit code is 0 when all is well, 1 for errors found or a value refused, and 2 for"
    yield "wrong usage or a path that cannot be read."
    yield from command_sections(lint_command.build_parser(), "budgetlint")
    yield from command_sections(budget, "budget")
    yield "\n## Shared options\n\n" + table("Argument", "Meaning")
    yield from argument_rows(subcommands(budget)["preview"], shared=True)
    setter = subcommands(subcommands(budget)["config"])["set"]
    yield from (line for line in argument_rows(setter, shared=True) if "--scope" in line)


def pages() -> dict[str, str]:
    parts = {"fields.md": fields_page(), "rules.md": rules_page(), "commands.md": commands_page()}
    # One rule's example has CRLF line ends, which a page cannot show.
    return {name: "\n".join(lines).replace("\r", "") + "\n" for name, lines in parts.items()}


if __name__ == "__main__":
    for file_name, text in pages().items():
        Path(__file__).with_name(file_name).write_text(text, "utf-8", newline="\n")
