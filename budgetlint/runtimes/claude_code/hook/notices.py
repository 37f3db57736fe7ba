"""The lines that replace what a limit cut."""

import re
from collections.abc import Mapping

from budgetlint.runtimes.claude_code.tools import counts_results

PLACEHOLDER = re.compile(r"\{(\w+)\}")

_HINTS = {
    "read": "Use Read with offset/limit parameters to access full content.",
    "grep": "Use head_limit parameter to cap results.",
}


def placeholders_of(tool: str) -> tuple[str, ...]:
    return ("total", "shown") if counts_results(tool) else ("bytes", "lines")


def filled(message: str, values: Mapping[str, str]) -> str:
    """The message with its placeholders filled. An unknown one stays as it is written."""
    return PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), message)


def saved_to(path: str) -> str:
    return f"Full output saved to: {path}"


def notice(tool: str, message: str, path: str, resumes: str = "") -> bytes:
    lines = [message, _HINTS.get(tool.lower(), ""), saved_to(path), resumes]
    return "\n".join(filter(None, lines)).encode(errors="replace")
