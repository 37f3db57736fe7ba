"""An agent's instructions and result size hints, as its own MCP server would send them."""

from budgetlint.core.serving import PromptTool, ServedAgent
from budgetlint.runtimes.abbyfile.budget import AbbyfileBudget, result_size_hint
from budgetlint.runtimes.abbyfile.instructions import GET_INSTRUCTIONS, HINT_KEY, instructions_of


def served_agent(budget: AbbyfileBudget) -> ServedAgent:
    def tool_meta(tool: str) -> dict[str, int]:
        hint = result_size_hint(budget, tool)
        return {HINT_KEY: hint} if hint else {}

    sent = instructions_of(budget)
    if sent is None:
        return ServedAgent(tool_meta=tool_meta)
    prompt_tool = None if sent.eager else PromptTool(GET_INSTRUCTIONS, sent.prompt)
    return ServedAgent(sent.instructions, prompt_tool, tool_meta)
