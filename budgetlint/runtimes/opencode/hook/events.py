"""Answers our plugin. It asks on each long result, so this loads little before a cut.

An event has the session's folder in `cwd`, the `tool`, and the result's `text`. For the shell, that
text is cut already, and `saved_in` names the whole output. The answer is `{"text": ...}`.
"""

from __future__ import annotations

from budgetlint.core.hooks.events import byte_size, cached_plan, text_in
from budgetlint.runtimes.opencode.hook import SHELL

TYPE_CHECKING = False  # importing `typing` would cost as much as all the rest
if TYPE_CHECKING:
    from budgetlint.core.hooks.events import Event, OpenSession, Plan
    from budgetlint.core.workspace import Workspace


def answer(event: Event, open_session: OpenSession) -> object:
    folder, text = text_in(event, "cwd"), text_in(event, "text")

    def make_plan(workspace: Workspace) -> Plan:
        from budgetlint.runtimes.opencode.hook.status import plan_for

        return plan_for(open_session(folder, workspace))

    plan = cached_plan(("opencode", folder), make_plan)
    if not plan:
        return None
    is_shell = text_in(event, "tool") == SHELL
    if not is_shell and byte_size(text) <= plan["bytes"] and text.count("\n") < plan["lines"]:
        return None

    from budgetlint.runtimes.opencode.hook.cutting import focused_command, focused_result

    focused = focused_command(event, plan) if is_shell else focused_result(event, plan)
    return focused and {"text": focused}
