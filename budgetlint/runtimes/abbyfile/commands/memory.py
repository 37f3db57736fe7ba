"""See how full an agent's memory is, or clear expired keys.

examples:
  budget memory status -a reviewer
  budget memory gc --dry-run
"""

import argparse
import time

from budgetlint.core.command import OpenBudget, add_actions, run_action
from budgetlint.core.console import print_json, print_table, tell
from budgetlint.core.errors import UsageError
from budgetlint.core.wording import count, printable
from budgetlint.runtimes.abbyfile.budget import require_abbyfile
from budgetlint.runtimes.abbyfile.output.spills import MemorySink

BUDGET_OPTIONS = ("agent", "set", "files")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parsers = add_actions(parser, status=_status, gc=_gc)
    parsers["status"].add_argument("--json", action="store_true", help="print one object")
    parsers["gc"].add_argument(
        "--dry-run", action="store_true", help="only list what would be deleted"
    )


run = run_action


def _status(args: argparse.Namespace, open_budget: OpenBudget) -> int:
    """Show the use of each of memory_limits, and the spills' share of it.

    --json gives limit (null for none), used and spills for each.

    example:
      budget memory status -a reviewer
    """
    sink = _selected_sink(open_budget)
    usage = sink.usage(time.time())
    if args.json:
        print_json({name: use._asdict() for name, use in usage.items()})
        return 0
    rows = [("MEMORY_LIMITS", "LIMIT", "USED", "BY SPILLS")]
    for name, (limit, used, spills) in usage.items():
        unit = {"max_value_bytes": " at most", "ttl": " expired"}.get(name, "")
        share = f" ({used / limit:.0%})" if isinstance(limit, int) else ""
        shown_limit = f"{limit:,}" if isinstance(limit, int) else limit or "none"
        rows.append((name, shown_limit, f"{used:,}{unit}{share}", f"{spills:,}{unit}"))
    print_table(rows)
    return 0


def _gc(args: argparse.Namespace, open_budget: OpenBudget) -> int:
    """Remove every key that has outlived its TTL, the agent's own too, as the runtime does.

    example:
      budget memory gc --dry-run
    """
    memory = _selected_sink(open_budget).memory
    keys = memory.expired_keys(time.time())
    for key in keys:
        if not args.dry_run:
            memory.delete(key)
        print(printable(key))
    print(f"{'would remove' if args.dry_run else 'removed'} {count(len(keys), 'expired key')}")
    if not keys and memory.limits.ttl <= 0:
        tell(
            "note",
            "memory_limits.ttl is not set; `budget spill gc` deletes saved outputs by age or size",
        )
    return 0


def _selected_sink(open_budget: OpenBudget) -> MemorySink:
    budget = require_abbyfile(open_budget())
    if budget.state.agent and not budget.state.agent.memory:
        tell(
            "note",
            "this agent has no `memory`, so it saves its long outputs in files; see `budget spill "
            "list`",
        )
    for store in budget.stores():
        if isinstance(store, MemorySink):
            return store
    raise UsageError("only an Abbyfile agent has a memory; name one with -a")
