"""Print a setting's value and its origin, or change it.

examples:
  budget config get --show-origin
  budget config set MAX_MCP_OUTPUT_TOKENS 10000
  budget config get head_lines --tool run_command
  budget config set context_budget.max_output_bytes 64KB
  budget config reset context_budget
"""

import argparse
import re
from contextlib import suppress
from pathlib import Path

from budgetlint.cli.parser import completes
from budgetlint.cli.selection import add_selection, selected_budget, selection_of
from budgetlint.core.budget import Budget, Selection
from budgetlint.core.command import add_actions, run_action
from budgetlint.core.config.layers import Layer, Setting, full_name
from budgetlint.core.console import announce, print_json, tell
from budgetlint.core.errors import BudgetError, UsageError
from budgetlint.core.wording import printable
from budgetlint.enforce.runtime_choice import choose_budget
from budgetlint.runtimes.registry import open_budget, runtime_names

_FIELD = "the field's dotted name; its first part may be left out"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parsers = add_actions(parser, get=_get, set=_set, reset=_reset, path=_path)
    for name, action in parsers.items():
        add_selection(
            action, ["agent", "runtime", "files", "set" if name == "get" else "scope"], scope=True
        )
    get = parsers["get"].add_argument
    completes(get("field", nargs="?", metavar="FIELD", help=_FIELD), _fields)
    get("--tool", metavar="NAME", help="the values that apply to this tool")
    get(
        "--show-origin",
        action="store_true",
        help="also show where each value is set, and the values that it overrides",
    )
    get("--json", action="store_true", help="print one object")
    for name in ("set", "reset"):
        completes(parsers[name].add_argument("field", metavar="FIELD", help=_FIELD), _fields)
    parsers["set"].add_argument("value", metavar="VALUE", help="such as 500, 64KB, 3d, true or a,b")
    # argparse takes `-5` for a value, but `-5s` and `-1KB` for flags.
    vars(parsers["set"])["_negative_number_matcher"] = re.compile(r"-[0-9.]")


run = run_action


def _set(args: argparse.Namespace) -> int:
    """Save an override.

    example:
      budget config set memory_limits.ttl 3d
    """
    if args.assignments:
        raise UsageError("--set does not save a value. Run `budget config set` once for each field")
    return announce(choose_budget(selection_of(args), args.field).set(args.field, args.value))


def _reset(args: argparse.Namespace) -> int:
    """Remove the override of a field or a block.

    example:
      budget config reset context_budget
    """
    return announce(choose_budget(selection_of(args), args.field).reset(args.field))


def _path(args: argparse.Namespace) -> int:
    """Print the path of the file that holds the overrides.

    example:
      budget config path -a reviewer
    """
    print(printable(str(choose_budget(selection_of(args)).config_path())))
    return 0


def _get(args: argparse.Namespace) -> int:
    """Print effective values and their sources.

    example:
      budget config get --tool run_command --show-origin
    """
    budget = selected_budget(args, field=args.field)
    if args.tool and (caveat := budget.tool_caveat(args.tool)):
        tell("warning", caveat)
    field = args.field and budget.canonical_name(args.field, args.tool)
    settings = budget.settings(args.tool)
    if field and not args.tool and not _block(settings, field):
        # A tool that no file names may still inherit a value.
        settings = budget.settings(budget.tool_of(field))
    if field and field not in settings:
        settings = settings | budget.unwritten_setting(field)
    chosen = _choose(settings, field) if field else settings
    if args.json:
        print_json({name: _as_json(budget, s) for name, s in chosen.items()})
        return int(bool(budget.dropped))
    is_one_value = field and not _block(settings, field)
    for name, setting in chosen.items():
        label = "" if is_one_value else f"{name}: "
        origin = f" [{setting.describe_origin()}]" if args.show_origin else ""
        source = ", ".join(filter(None, [budget.source_of(setting), setting.note]))
        print(printable(f"{label}{budget.show(setting)} ({source}){origin}"))
        for hidden in setting.shadows if args.show_origin else ():
            print(printable(f"  shadows {budget.show(hidden)} [{hidden.describe_origin()}]"))
        for skipped in budget.ignored_settings(name) if args.show_origin else ():
            place = skipped.describe_origin()
            print(printable(f"  ignores {budget.show(skipped)} [{place}]: {skipped.note}"))
    for line in () if field else budget.loaded.footer:
        print(line)
    return int(bool(budget.dropped))


def _block(settings: Layer, field: str) -> Layer:
    return {name: setting for name, setting in settings.items() if f".{field}." in f".{name}"}


def _choose(settings: Layer, field: str) -> Layer:
    if block := _block(settings, field):
        return block
    name = full_name(field, settings)
    return {name: settings[name]}


def _as_json(budget: Budget, setting: Setting) -> dict[str, object]:
    return {
        "value": setting.value,
        "source": budget.source_of(setting),
        "origin": setting.origin,
        "path": setting.path,
        "line": setting.line,
        **({"note": setting.note} if setting.note else {}),
    }


def _fields() -> list[str]:
    return [name for runtime in runtime_names() for name in _settings_of(runtime)]


def _settings_of(runtime: str) -> Layer:
    with suppress(BudgetError, OSError):
        return open_budget(Selection(Path.cwd(), runtime=runtime, needs_agent=False)).settings()
    return {}
