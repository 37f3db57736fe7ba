"""The `budgetlint` command. It answers a repeated run from the cache before the linter loads."""

import gc
import os
import sys

from budgetlint.core import cache
from budgetlint.core.console import guarded, tell, wants_colour


def main() -> int:
    # Checks leave next to no cycles, and a search for them costs much of a short run.
    gc.set_threshold(100_000)
    code = guarded(_run)
    gc.freeze()  # Python would search once more as it exits.
    return code


def _run() -> int:
    terminal = wants_colour(sys.stdout), bool(sys.stderr and sys.stderr.isatty())
    key = "lint", sys.argv[1:], os.getcwd(), terminal, "_ARGCOMPLETE" in os.environ
    outcome = cache.load(key)
    if outcome is None:
        from budgetlint.cli.lint_command import run

        return run(key)
    notices, text, exit_code = outcome
    for label, message in notices:
        tell(label, message)
    sys.stdout.write(text)
    return int(exit_code)
