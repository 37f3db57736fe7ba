"""What every hook needs to answer an event. It is loaded on each tool call, so it stays light."""

from __future__ import annotations

from budgetlint.core import cache
from budgetlint.core.errors import BudgetError

TYPE_CHECKING = False  # importing `typing` would cost as much as all the rest
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from budgetlint.core.workspace import Workspace

    Event = dict[str, Any]
    Plan = dict[str, Any]
    """What the settings say about one kind of event, as plain data that can be cached."""
    OpenSession = Callable[..., Any]
    """Opens the runtime's budget, given the session's first folder and a workspace. Given a
    sub-agent's type and extra plugins too, it opens that sub-agent's, or gives None if no file
    defines it."""


def text_in(event: Event, key: str) -> str:
    value = event.get(key)
    if not isinstance(value, str):
        raise BudgetError(f"the event has no text in `{key}`")
    return value


def command_in(arguments: object) -> str:
    """The shell text in a tool call's arguments. Empty for any other tool."""
    command = arguments.get("command") if isinstance(arguments, dict) else None
    return command if isinstance(command, str) else ""


def byte_size(text: str) -> int:
    return len(text.encode(errors="replace"))


def cached_plan(key: tuple[object, ...], make: Callable[[Workspace], Plan]) -> Plan:
    """The plan that `make` gives. It is made again only when something that it read changes."""
    plan: Plan | None = cache.load(("hook", *key))
    if plan is None:
        from budgetlint.core.workspace import Workspace

        workspace = Workspace()
        plan = make(workspace)
        cache.store(("hook", *key), plan, workspace.inputs)
    return plan
