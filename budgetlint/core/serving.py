"""What an agent adds to the MCP server that `budget serve` stands in front of."""

from collections.abc import Callable
from typing import Any, NamedTuple


class PromptTool(NamedTuple):
    """A tool that loads the agent's instructions on demand."""

    definition: dict[str, Any]
    prompt: str


class ServedAgent(NamedTuple):
    instructions: str | None = None
    """For the handshake."""
    prompt_tool: PromptTool | None = None
    tool_meta: Callable[[str], dict[str, Any]] = lambda tool: {}
    """Entries for a tool's `_meta`."""
