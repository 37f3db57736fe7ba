"""The hooks, for the commands: answers an event, installs or removes a hook, and gives its status.

Each hook is the folder `hook/` of its runtime; `core.hooks` says what that must define. An event
comes with every tool call, so this module imports the rest of the library only when it needs it.
"""

from __future__ import annotations

import json
import sys

from budgetlint.core.errors import BudgetError, UsageError

TYPE_CHECKING = False  # importing `typing` would cost as much as all the rest
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType

    from budgetlint.core.budget import Budget, Change
    from budgetlint.core.hooks.status import HookStatus
    from budgetlint.core.workspace import Workspace

DEFAULT_RUNTIME = "claude-code"
HOOKED_RUNTIMES = (DEFAULT_RUNTIME, "gemini", "opencode")
# Every hook is the same command, so the event's name tells who sends it.
_SENDERS = {"AfterTool": "gemini", "tool.execute.after": "opencode"}
_CODEX_LINE = (
    "Run builds, tests and other commands with long output as `budget run -- COMMAND`: it keeps "
    "the errors, and saves the whole output."
)
_WHY_NOT_CODEX = (
    "nothing was installed. With Codex's default models no hook can replace a tool's output, and a "
    "hook that rewrote commands would let forbidden ones run. Add the printed line to AGENTS.md "
    "instead, and put `budget serve` in front of MCP servers"
)


def answer(message: bytes) -> str:
    """The JSON to print. Empty if nothing changes: an echo could undo another hook's rewrite."""
    try:
        event = json.loads(message)
    except (ValueError, RecursionError) as error:
        raise BudgetError(f"standard input is not a hook event in JSON: {error}") from None
    if not isinstance(event, dict):
        raise BudgetError("standard input is not a hook event: expected a JSON object")
    runtime = _SENDERS.get(str(event.get("hook_event_name")), DEFAULT_RUNTIME)

    def open_session(
        folder: str, workspace: Workspace, agent_type: str = "", plugins: Sequence[object] = ()
    ) -> Budget | None:
        from budgetlint.core.budget import Selection
        from budgetlint.core.workspace import absolute
        from budgetlint.runtimes.registry import open_budget, part_of

        path = None
        if agent_type:
            path = part_of(runtime, "budget").agent_file(agent_type, folder, workspace, plugins)
            if path is None:
                return None
        return open_budget(Selection(absolute(folder), path, runtime, starts_here=True), workspace)

    reply = _hook_module(runtime, "events").answer(event, open_session)
    return json.dumps(reply) + "\n" if reply else ""


def hook_status(budget: Budget) -> HookStatus:
    """Whether our hook is installed for this budget's session, and what it changes there."""
    from budgetlint.core.hooks.status import HookStatus

    if budget.runtime not in HOOKED_RUNTIMES:
        return HookStatus()
    status: HookStatus = _hook_module(budget.runtime, "status").status(budget)
    return status


def install(
    folder: str, scope: str, runtime: str = DEFAULT_RUNTIME, *, allow_read: bool = False
) -> Change:
    from budgetlint.core.budget import Change

    if runtime == "codex":
        return Change([_CODEX_LINE], [_WHY_NOT_CODEX])
    if allow_read and runtime != DEFAULT_RUNTIME:
        raise UsageError(
            "--allow-read is only for Claude Code. The others read saved outputs anyway"
        )
    installer, budget = _hook_module(runtime, "install"), _open_scope(runtime, folder, scope)
    change: Change = (
        installer.install(budget, allow_read=True) if allow_read else installer.install(budget)
    )
    return change


def uninstall(folder: str, scope: str, runtime: str = DEFAULT_RUNTIME) -> Change:
    from budgetlint.core.budget import Change

    if runtime == "codex":
        return Change(["there is no hook for Codex, so nothing was removed"])
    change: Change = _hook_module(runtime, "install").uninstall(_open_scope(runtime, folder, scope))
    return change


def _hook_module(runtime: str, name: str) -> ModuleType:
    """A module of the runtime's `hook/`. The registry would import every runtime to find it."""
    module = f"budgetlint.runtimes.{runtime.replace('-', '_')}.hook.{name}"
    __import__(module)
    return sys.modules[module]


def _open_scope(runtime: str, folder: str, scope: str) -> Budget:
    from budgetlint.core.budget import Selection
    from budgetlint.core.workspace import absolute
    from budgetlint.runtimes.registry import open_budget

    return open_budget(Selection(absolute(folder), runtime=runtime, scope=scope))
