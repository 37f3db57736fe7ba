"""Read or search the whole copy of an output that was cut.

It covers the selected agent's spills or artifacts, and what `budget run`, `budget hook` and
`budget serve` saved. ID is an id from `list`, or the URI or path that the model was given.

examples:
  budget spill list
  budget spill read run_command-abf1f49fd095 --lines 1200:1260
  budget spill search run_command-abf1f49fd095 'error|panic' --regex --context 3 --limit 10
  budget spill gc --older-than 3d --max-size 100MB --dry-run
"""

import argparse
import re
import sys
import time
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from functools import partial
from itertools import chain, islice

from budgetlint.cli.selection import add_selection, selected_budget
from budgetlint.cli.tool_output import print_output, size_argument
from budgetlint.core.command import add_actions, run_action
from budgetlint.core.config.units import NANOSECONDS, format_size, parse_duration
from budgetlint.core.console import print_json, print_table, tell
from budgetlint.core.errors import BudgetError
from budgetlint.core.output.cache_store import all_stores, earlier_store, project_stores
from budgetlint.core.output.lines import last_lines_span, line_span
from budgetlint.core.output.output import Output
from budgetlint.core.output.plain_text import PlainText
from budgetlint.core.output.search import Row, matches, parse_range, with_context
from budgetlint.core.output.store import (
    NoSuchEntry,
    SavedOutput,
    Store,
    evictable,
    find_entry,
    newest_first,
)
from budgetlint.core.wording import count, printable, quote
from budgetlint.enforce.runtime_choice import NoRuntime, SeveralRuntimes
from budgetlint.runtimes.registry import runtimes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parsers = add_actions(parser, list=_list, read=_read, tail=_tail, search=_search, gc=_gc)
    for action in parsers.values():
        add_selection(action, ["agent", "runtime"])
    for name in ("read", "tail", "search"):
        parsers[name].add_argument("reference", metavar="ID", help="an id, a URI or a path")
    for name in ("read", "tail"):
        parsers[name].add_argument(
            "--plain", action="store_true", help="drop colour codes and progress frames"
        )
    for name in ("list", "gc"):
        parsers[name].set_defaults(needs_agent=False)
    parsers["list"].add_argument("--json", action="store_true", help="print an array of objects")
    add = parsers["read"].add_mutually_exclusive_group().add_argument
    add("--lines", metavar="FIRST:LAST", help="from 1, LAST included; either may be left out")
    add("--bytes", metavar="FIRST:LAST", help="the same for offsets, which count from 0")
    parsers["tail"].add_argument(
        "-n", "--lines", type=_count, default=50, metavar="N", help="how many (default: 50)"
    )
    add = parsers["search"].add_argument
    add("text", metavar="TEXT", help="in any letter case; put `--` before one that starts with -")
    add("-E", "--regex", action="store_true", help="TEXT is a regular expression, in RE2's syntax")
    add("-C", "--context", type=_count, default=0, metavar="N", help="lines around each match")
    add("--limit", type=_count, metavar="N", help="stop after N matches")
    add = parsers["gc"].add_argument
    add("--older-than", type=_age, metavar="AGE", help="evict what is older, such as 72h or 3d")
    add(
        "--max-size",
        type=size_argument,
        metavar="SIZE",
        help="evict the oldest until each store fits",
    )
    add("--dry-run", action="store_true", help="only list what would go")


run = run_action


def _list(args: argparse.Namespace) -> int:
    """List this project's saved outputs, newest first.

    --json gives each one's id, uri, location, tool, bytes, saved_at and expired.

    example:
      budget spill list -a reviewer
    """
    stores = [*_runtime_stores(args), *project_stores()]
    listed = [*stores, earlier_store()]
    entries = newest_first(entry for store in listed for entry in store.entries())
    now = time.time()
    if args.json:
        print_json([_as_json(entry, now) for entry in entries])
    elif entries:
        _print_table(entries, now)
    else:
        tell("note", f"nothing is saved in {' or '.join(store.location for store in stores)}")
    return 0


def _read(args: argparse.Namespace) -> int:
    """Print a saved output, or a range of its lines or bytes.

    example:
      budget spill read run_command-abf1f49fd095 --lines 1200:1260
    """
    lines = None if args.lines is None else parse_range(args.lines, 1)
    first, last = parse_range(":" if args.bytes is None else args.bytes, 0)
    with _opened(args) as output:
        span = line_span(output, *lines) if lines else _byte_span(output, first, last)
        if not span and (lines or first >= output.size > 0):
            size = count(output.lines, "line") if lines else count(output.size, "byte")
            tell("note", f"the output has only {size}")
        _print_span(output, span, plain=args.plain)
    return 0


def _tail(args: argparse.Namespace) -> int:
    """Print the last lines of a saved output.

    example:
      budget spill tail run_command-abf1f49fd095 -n 20
    """
    with _opened(args) as output:
        _print_span(output, last_lines_span(output, args.lines), plain=args.plain)
    return 0


def _search(args: argparse.Namespace) -> int:
    """Print the lines that hold a text, with their numbers.

    A long line gives a row for each match, with its offset for `read --bytes`.
    Exits 1 if there is none.

    example:
      budget spill search run_command-abf1f49fd095 traceback --context 5
    """
    with _opened(args) as output:
        found = matches(output, args.text, regex=args.regex)
        last = None
        for row in with_context(output, islice(found, args.limit), args.context):
            if args.context and last and row.line > last.line + 1:
                print("--")
            print(_row_text(row))
            last = row
        sys.stdout.flush()
        if more := next(found, None):
            tell("note", f"stopped at --limit {args.limit}; the next match is on line {more.line}")
    if last or more:
        return 0
    looks_like_regex = not args.regex and re.search(r"\||\.[*+]|\\[dwsb]|^\^", args.text)
    hint = "; add --regex if it is a pattern" if looks_like_regex else ""
    tell("note", f"no line holds {quote(args.text)}{hint}")
    return 1


def _gc(args: argparse.Namespace) -> int:
    """Evict saved outputs that are expired, too old, or too many bytes.

    It covers the outputs that `budget` saved in all projects, which expire after 7 days, and the
    selected agent's. An agent's own memory keys are never touched.

    example:
      budget spill gc --older-than 3d --max-size 100MB --dry-run
    """
    held = {store: store.entries() for store in _selected_stores(args)}
    has_ttl = any(store.lifetime is not None for store in held) or any(
        entry.lifetime is not None for entries in held.values() for entry in entries
    )
    if any(held.values()) and not has_ttl and args.older_than is None and args.max_size is None:
        tell("note", "the agent's outputs have no TTL: give --older-than 3d or --max-size 1GB")
    now = time.time()
    surplus = partial(evictable, now=now, older_than=args.older_than, max_size=args.max_size)
    evicted = {store: surplus(entries) for store, entries in held.items()}
    ours = {store: store.entries() for store in all_stores()}
    our_surplus = set(surplus(chain(*ours.values())))  # the size holds for all projects together
    for store, entries in ours.items():
        evicted[store] = [entry for entry in entries if entry in our_surplus]
    sizes = []
    for store, entries in evicted.items():
        if not args.dry_run:
            store.delete_all(entries)
        for entry in entries:
            print(printable(entry.uri))
            sizes.append(entry.size)
    verb = "would remove" if args.dry_run else "removed"
    print(f"{verb} {count(len(sizes), 'output')}, {format_size(sum(sizes))}")
    return 0


def _opened(args: argparse.Namespace) -> AbstractContextManager[Output]:
    # Ours come first: they need no agent, so a pointer from `budget run` works in any folder.
    try:
        store, entry = find_entry(all_stores(), args.reference)
    except NoSuchEntry:
        _select_agent_in(args)
        stores = [*_runtime_stores(args, quiet=True), *project_stores()]
        store, entry = find_entry(stores, args.reference)
    if entry.expired(time.time()):
        tell("note", "this output has outlived its TTL, and `budget spill gc` will remove it")
    return store.open(entry)


def _select_agent_in(args: argparse.Namespace) -> None:
    """Select the agent that the saved output's URI names, so that it needs no -a."""
    for name, runtime in runtimes().items():
        named = runtime.agent_in_uri and re.search(runtime.agent_in_uri, args.reference)
        if named and not args.agent:
            args.agent, args.runtime = named[1], name


def _selected_stores(args: argparse.Namespace, *, quiet: bool = False) -> list[Store]:
    try:
        return selected_budget(args, quiet=quiet).stores()
    except (NoRuntime, SeveralRuntimes):
        return []


def _runtime_stores(args: argparse.Namespace, *, quiet: bool = False) -> list[Store]:
    """The selected runtime's stores. A broken agent that was not named only draws a warning."""
    try:
        return _selected_stores(args, quiet=quiet)
    except BudgetError as error:
        if args.agent or args.runtime or args.assignments:
            raise
        tell("warning", f"no agent's outputs are covered: {error}")
        return []


def _byte_span(output: Output, first: int, last: int | None) -> range:
    """The bytes from `first` to `last`. A character goes with its first byte, so none is split."""
    stop = output.size if last is None else min(last + 1, output.size)
    return range(first and output.boundary_after(first), output.boundary_after(stop))


def _print_span(output: Output, span: range, *, plain: bool) -> None:
    chunks = output.chunks(span.start, span.stop)
    print_output(PlainText().stream(chunks) if plain else chunks)


def _row_text(row: Row) -> str:
    """A row in grep's format."""
    offset = f"offset {row.offset}: " if row.is_excerpt else ""
    return f"{row.line}{':' if row.is_match else '-'}{offset}{printable(row.text.expandtabs())}"


def _print_table(entries: list[SavedOutput], now: float) -> None:
    rows = [("ID", "SIZE", "SAVED", "URI")]
    for entry in entries:
        saved = time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.saved_at))
        if entry.expired(now):
            saved += " (expired)"
        rows.append((printable(entry.id), format_size(entry.size), saved, printable(entry.uri)))
    print_table(rows)


def _as_json(entry: SavedOutput, now: float) -> dict[str, object]:
    return {
        "id": entry.id,
        "uri": entry.uri,
        "location": entry.location,
        "tool": entry.tool,
        "bytes": entry.size,
        "saved_at": datetime.fromtimestamp(entry.saved_at, UTC).isoformat(timespec="seconds"),
        "expired": entry.expired(now),
    }


def _count(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise argparse.ArgumentTypeError(f"{quote(text)} is not a whole number")
    return int(text)


def _age(text: str) -> float:
    nanoseconds = parse_duration(text)
    if nanoseconds is None or nanoseconds < 0:
        raise argparse.ArgumentTypeError(f"{quote(text)} is not an age such as 90m, 72h or 3d")
    return nanoseconds / NANOSECONDS
