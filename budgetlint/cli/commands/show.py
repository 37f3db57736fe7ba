"""List the repository's limits, and the size of each start.

It reads only the repository: not the files that git ignores, your HOME or your variables. It takes
the project as trusted. The exit code is 1 if a file is too broken to read its values.

--json prints an array of objects with runtime, name, tool, field, value, path and line. The field
`startup_tokens` is the size of a start, with the path of its largest file.

examples:
  budget show
  budget show services/api --json
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from budgetlint.cli.report_blocks import Block, Code, Table, add_formats, print_blocks, short_code
from budgetlint.core.console import print_json, tell
from budgetlint.core.errors import UsageError
from budgetlint.core.syntax.source import display_path, relative_path
from budgetlint.core.walk import repository_of, walk
from budgetlint.core.wording import count, joined, quote
from budgetlint.core.workspace import absolute
from budgetlint.enforce.hooks import HOOKED_RUNTIMES
from budgetlint.runtimes.registry import runtimes
from budgetlint.survey.found_budget import WrittenValue
from budgetlint.survey.inventory import Inventory, StartupCost
from budgetlint.survey.snapshot import Snapshot
from budgetlint.survey.startup_changes import STARTUP_TOKENS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path", nargs="?", metavar="PATH", help="a folder or a file (default: the repository)"
    )
    add_formats(parser)


def run(args: argparse.Namespace) -> int:
    inventory = _inventory_of(args.path)
    values, faults = inventory.written(), inventory.faults()
    if args.json:
        starts = (cost for cost in inventory.startup_costs() if cost.handshake.loaded)
        print_json([*map(_as_json, values), *map(_start_as_json, starts)])
        for fault in (*faults, *inventory.computed()):
            tell("warning", f"not listed: {fault}")
    else:
        print_blocks(_report(inventory, values, faults), markdown=args.markdown)
    return int(bool(faults))


def _inventory_of(typed: str | None) -> Inventory:
    path = absolute(typed or ".")
    if not path.exists():
        raise UsageError(f"{typed}: No such file or directory")
    folder = path if path.is_dir() else path.parent
    root = repository_of(folder) or (Path.cwd() if path.is_relative_to(Path.cwd()) else folder)
    # What the user names is read even where git ignores it.
    named = [] if not typed or path == root else walk(path) if path.is_dir() else [path]
    files = (*walk(root, keeps_tracked=True), *named)
    names = (Path(file).relative_to(root).as_posix() for file in files)
    return Inventory(Snapshot(root, names), path if typed else None)


def _as_json(value: WrittenValue) -> dict[str, object]:
    budget, setting = value.budget, value.setting
    return {
        "runtime": budget.runtime,
        "name": budget.name,
        "tool": budget.tool_of(value.field),
        "field": value.field,
        "value": setting.value,
        "path": setting.span and relative_path(setting.span.source.path),
        "line": setting.line,
    }


def _start_as_json(cost: StartupCost) -> dict[str, object]:
    path = next((text.path for text in cost.handshake.loaded if text.path), None)
    return {
        "runtime": cost.runtime,
        "name": cost.name,
        "tool": None,
        "field": STARTUP_TOKENS,
        "value": cost.handshake.tokens,
        "path": path and relative_path(path),
        "line": None,
    }


def _report(inventory: Inventory, values: list[WrittenValue], faults: list[str]) -> Iterator[Block]:
    heading = ["Runtime", "Agent", "Setting", "Value", "Set at", "Note"]
    yield Table(heading, list(map(_row, values)))
    yield [f"Not listed: {fault}" for fault in (*faults, *inventory.computed())]
    yield [found.worded(each) for found in inventory.sound_budgets() for each in found.caveats]
    if not inventory.runtimes_in_use:
        titles = [runtime.title for runtime in runtimes().values()]
        yield f"Found no settings or agents of {joined(titles, 'or')}."
        yield [
            "To see a runtime's defaults and your personal settings: "
            "`budget config get --runtime claude-code`",
            "To cut a command's output, for any agent: `budget run --max 8KB -- COMMAND`",
        ]
    known = {f.budget.runtime for f in inventory.budgets if f.faults or f.computed_settings}
    known |= {value.budget.runtime for value in values if _is_general(value, inventory.start)}
    yield from _defaults(
        inventory, [name for name in inventory.runtimes_in_use if name not in known]
    )
    yield from _hooks(inventory)
    yield from _startup(inventory)


def _is_general(value: WrittenValue, start: Path) -> bool:
    """Whether a value applies to the whole session, and not to one sub-agent or subfolder."""
    budget = value.budget
    if not budget.loaded.is_per_folder:
        return True
    return budget.name is None and start.is_relative_to(budget.folder)


def _row(value: WrittenValue) -> list[str]:
    budget, setting = value.budget, value.setting
    note = f"beaten by {value.beaten_by.span}" if value.beaten_by else setting.note
    return [
        runtimes()[budget.runtime].title,
        Code(budget.name or ""),
        Code(value.field),
        short_code(budget.show(setting)),
        Code(setting.span),
        note,
    ]


def _defaults(inventory: Inventory, unset: list[str]) -> Iterator[Block]:
    rows, commands = [], []
    for runtime in unset:
        agents = (f.budget for f in inventory.budgets if f.budget.runtime == runtime)
        has_settings = bool(runtimes()[runtime].scopes)
        budget = (None if has_settings else next(agents, None)) or inventory.settings_of(runtime)
        main = {name: s for name, s in budget.settings().items() if "x-main" in s.field.schema}
        main = {name: setting for name, setting in main.items() if not setting.span}
        title = runtimes()[runtime].title
        rows += [[title, Code(name), Code(budget.show(s))] for name, s in main.items()]
        commands += [f"`budget config set {name} VALUE --runtime {runtime}`" for name in main][:1]
    if rows:
        yield "Where no file of the repository sets a limit, these defaults apply:"
        yield Table(["Runtime", "Setting", "Default"], rows)
        yield [
            f"To set one: {commands[0]}",
            "Your personal settings are not shown here. `budget config get` includes them.",
        ]


def _hooks(inventory: Inventory) -> Iterator[Block]:
    for runtime in filter(HOOKED_RUNTIMES.__contains__, inventory.runtimes_in_use):
        if (hook := inventory.hook_in(runtime)) and hook.installed:
            place = quote(display_path(hook.paths[0]))
            yield [
                f"The hook for {runtimes()[runtime].title} is installed in {place}.",
                *(f"It {effect}." for effect in hook.effects.values()),
                *(f"But {gap}." for gap in hook.gaps),
            ]


def _startup(inventory: Inventory) -> Iterator[Block]:
    rows, remarks = [], []
    for runtime, name, handshake in inventory.startup_costs():
        title = runtimes()[runtime].title
        who = f"{title} agent {quote(name)}" if name else title
        remarks += [f"{who}: {warning}" for warning in handshake.warnings]
        if not (handshake.loaded or handshake.unmeasured):
            continue
        files = dict.fromkeys(
            display_path(text.path) if text.path else text.role for text in handshake.loaded
        )
        largest, more = list(files)[:2], len(files) - 2
        what = ", ".join(largest) + (f" and {more:,} more" if more > 0 else "")
        unmeasured = Counter(each.kind for each in handshake.unmeasured)
        left_out = ", ".join(count(number, kind) for kind, number in unmeasured.items())
        rows.append([title, Code(name or ""), f"{handshake.tokens:,}", what, left_out])
    if rows:
        yield "Loaded at the start, in estimated tokens (`budget handshake` has the details):"
        yield Table(["Runtime", "Agent", "Tokens", "Largest", "Not measured"], rows)
    yield remarks
