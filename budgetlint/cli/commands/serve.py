"""Run an MCP server, and cut its long results.

Starts the stdio server after `--` and stands in front of it: long results, errors,
resources and prompts are cut, and the model gets tools to read what was left out. It ends when
the server does. With no server it serves those tools alone.

examples:
  budget serve -a reviewer.md -- npx -y @modelcontextprotocol/server-filesystem .
  budget serve --max 32KB -- python server.py
  budget serve -a reviewer.md
"""

import argparse
import sys
from functools import partial
from importlib.util import find_spec

from budgetlint.cli.selection import add_selection, tell_remarks
from budgetlint.cli.tool_output import (
    add_command,
    add_cut_options,
    command_of,
    enforced_budget,
    project_output_options,
)
from budgetlint.core.console import tell
from budgetlint.core.errors import UsageError, missing_extra


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--name",
        metavar="SERVER",
        help="the client's name for this server, for limits on mcp__SERVER__TOOL",
    )
    add_cut_options(parser)
    add_selection(parser)
    add_command(parser, "SERVER_COMMAND")


def run(args: argparse.Namespace) -> int:
    if not find_spec("mcp"):
        raise missing_extra("mcp", "`budget serve`")
    if sys.stdin is None:
        raise UsageError("standard input is closed; an MCP client starts this, and writes to it")
    from budgetlint.enforce.gateway.limits import gateway_limits
    from budgetlint.enforce.gateway.standalone import serve_standalone
    from budgetlint.enforce.gateway.wrapped import serve_wrapped

    budget = enforced_budget(args)
    tell_remarks(budget)
    warn, options = partial(tell, "warning"), project_output_options()
    limits = gateway_limits(budget, warn, args.mode, args.max_bytes, args.name, options=options)
    if sys.stdin.isatty():
        tell("note", "waiting for MCP messages; put this command in a client's settings")
    if command := command_of(args):
        return 0 if serve_wrapped(limits, command) else 1
    serve_standalone(limits)
    return 0
