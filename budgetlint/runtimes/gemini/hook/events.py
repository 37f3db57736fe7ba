"""Answers Gemini CLI's event AfterTool. It runs on every call, so it loads little before a cut."""

from __future__ import annotations

from budgetlint.core.hooks.events import byte_size, cached_plan, command_in, text_in
from budgetlint.runtimes.gemini.hook import EVENT, SHELL

TYPE_CHECKING = False  # importing `typing` would cost as much as all the rest
if TYPE_CHECKING:
    from budgetlint.core.hooks.events import Event, OpenSession, Plan
    from budgetlint.core.workspace import Workspace


def answer(event: Event, open_session: OpenSession) -> object:
    # The call that delivers our text comes back as an event too.
    if event.get("hook_event_name") != EVENT or event.get("original_request_name"):
        return None
    tool, folder, response = (
        text_in(event, "tool_name"),
        text_in(event, "cwd"),
        event.get("tool_response"),
    )
    texts = _texts(response.get("llmContent") if isinstance(response, dict) else None)
    if not texts or not (tool == SHELL or tool.startswith("mcp_")):
        return None

    def make_plan(workspace: Workspace) -> Plan:
        from budgetlint.runtimes.gemini.hook.status import plan_for

        return plan_for(open_session(folder, workspace), tool)

    plan = cached_plan(("gemini", folder, tool), make_plan)
    characters = sum(len(text.encode("utf-16-le", "replace")) // 2 for text in texts)
    if not plan or (
        characters <= plan["characters"] and sum(map(byte_size, texts)) <= plan["bytes"]
    ):
        return None

    from budgetlint.runtimes.gemini.hook.cutting import focused_answer

    command = command_in(event.get("tool_input")) if tool == SHELL else ""
    return focused_answer(event, texts, command, plan)


def _texts(content: object) -> list[str]:
    """The parts of a result. None of them if one is not text, since only text can be replaced."""
    parts = content if isinstance(content, list) else [content]
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    found = [text for text in texts if isinstance(text, str)]
    return found if len(found) == len(parts) else []
