"""The hooks, for the commands: answers an event, and installs or removes a hook.

Each hook is the folder `hook/` of its runtime; `core.hook` says what that must define. An event
comes with every tool call, so this module imports the rest of the library only when it needs it.
"""

from __future__ import annotations

import sys

from budgetlint.core.errors import BudgetError, UsageError

TYPE_CHECKING = False  # importing `typing` would cost as much as all the rest
if TYPE_CHECKING:
    from types import ModuleType

    from budgetlint.core.budget import Budget, Change

DEFAULT_RUNTIME = "claude-code"
HOOKED_RUNTIMES = ("claude-code",)


def answer(message: bytes, runtime: str = DEFAULT_RUNTIME) -> str:
    """The JSON to print. Empty if nothing changes: an echo could undo another hook's rewrite."""
    import json

    try:
        event = json.loads(message)
    except (ValueError, RecursionError) as error:
        raise BudgetError(f"standard input is not a hook event in JSON: {error}") from None
    if not isinstance(event, dict):
        raise BudgetError("standard input is not a hook event: expected a JSON object")

    def open_session(folder: str, agent_type: str | None) -> Budget | None:
        return _open_session(runtime, folder, agent_type)

    reply = _hook_module(runtime, "events").answer(event, open_session)
    return json.dumps(reply) + "\n" if reply else ""


def install(
    folder: str, scope: str, runtime: str = DEFAULT_RUNTIME, *, allow_read: bool = False
) -> Change:
    installer = _hook_module(runtime, "install")
    change: Change = installer.install(_open_scope(runtime, folder, scope), allow_read=allow_read)
    return change


def uninstall(folder: str, scope: str, runtime: str = DEFAULT_RUNTIME) -> Change:
    change: Change = _hook_module(runtime, "install").uninstall(_open_scope(runtime, folder, scope))
    return change


def _hook_module(runtime: str, name: str) -> ModuleType:
    """A module of the runtime's `hook/`. The registry would import every runtime to find it."""
    if runtime not in HOOKED_RUNTIMES:
        raise UsageError(f"there is no hook for {runtime}")
    module = f"budgetlint.runtimes.{runtime.replace('-', '_')}.hook.{name}"
    __import__(module)
    return sys.modules[module]


def _open_scope(runtime: str, folder: str, scope: str) -> Budget:
    from budgetlint.core.budget import Selection
    from budgetlint.core.workspace import absolute
    from budgetlint.runtimes.registry import open_budget

    return open_budget(Selection(absolute(folder), runtime=runtime, scope=scope))


def _open_session(runtime: str, folder: str, agent_type: str | None) -> Budget | None:
    """The budget of a session that started there, or of its sub-agent if a file defines that."""
    from budgetlint.core.budget import Selection
    from budgetlint.core.workspace import Workspace, absolute
    from budgetlint.runtimes.registry import open_budget, part_of

    workspace, path = Workspace(), None
    if agent_type:
        path = part_of(runtime, "budget").agent_file(agent_type, folder, workspace)
        if path is None:
            return None
    return open_budget(Selection(absolute(folder), path, runtime, starts_here=True), workspace)
