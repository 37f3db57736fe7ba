"""Serves our own tools and the agent's instructions, with no server behind them."""

import signal
from importlib.metadata import version

import anyio
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from budgetlint.enforce.gateway.limits import GatewayLimits
from budgetlint.enforce.gateway.own_tools import OwnTools


def serve_standalone(limits: GatewayLimits) -> None:
    own_tools = OwnTools(limits)

    async def list_tools(
        _context: object, page: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        if page and page.cursor:
            raise MCPError(types.INVALID_PARAMS, "Invalid cursor: the list has only one page")
        tools = [types.Tool.model_validate(tool) for tool in own_tools.definitions.values()]
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        _context: object, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if call.name not in own_tools.definitions:
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {call.name}")
        return types.CallToolResult.model_validate(own_tools.call(call.name, call.arguments))

    server = Server(
        "budgetlint",
        version=version("budgetlint"),
        instructions=limits.agent.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    # KeyboardInterrupt would wait for the SDK's thread, which waits for a line of input.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    anyio.run(serve)
