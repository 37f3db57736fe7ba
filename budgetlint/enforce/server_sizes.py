"""Starts MCP servers to measure them, for `budget handshake --start-servers`. It calls no tool."""

import logging
import os
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

import anyio
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client

from budgetlint.core.handshake import Handshake, LoadedText, Server, ServerOffer
from budgetlint.core.secrets import mask_secrets
from budgetlint.core.wording import quote

_SECONDS = 30
_MOST_PAGES = 1000


def with_servers_measured(handshake: Handshake, folder: Path) -> Handshake:
    """Return the handshake with a text for each server that answers. The others stay unmeasured."""
    logging.getLogger("mcp").setLevel(logging.CRITICAL)  # a failure is reported below, in one line
    answers = anyio.run(_ask_all, handshake, folder)
    texts, failures = [], {}
    for number, server in enumerate(handshake.servers):
        answer = answers[number]
        if isinstance(answer, LoadedText):
            texts.append(answer)
        else:
            failures[server.name] = f"the MCP server {quote(server.name)} is not measured: {answer}"
    return handshake.with_servers(texts, failures)


async def _ask_all(handshake: Handshake, folder: Path) -> dict[int, LoadedText | str]:
    """Return each server's text, or the reason why there is none."""
    answers: dict[int, LoadedText | str] = {}

    async def ask(number: int, server: Server) -> None:
        answers[number] = f"it gave no answer in {_SECONDS} seconds"
        try:
            with anyio.move_on_after(_SECONDS):
                text = server.loaded_text(await _offer_of(server, folder))
                answers[number] = LoadedText("MCP server", server.path, text, name=server.name)
        except Exception as error:  # the server is someone else's program, and can fail in any way
            answers[number] = _reason(error)

    async with anyio.create_task_group() as tasks:
        for number, server in enumerate(handshake.servers):
            tasks.start_soon(ask, number, server)
    return answers


async def _offer_of(server: Server, folder: Path) -> ServerOffer:
    async with AsyncExitStack() as stack:
        transport = await _transport(server, folder, stack)
        client = await stack.enter_async_context(Client(transport))
        tools: list[dict[str, Any]] = []
        cursor = None
        for _ in range(_MOST_PAGES if client.server_capabilities.tools is not None else 0):
            page = await client.list_tools(cursor=cursor)
            tools += (tool.model_dump(by_alias=True, exclude_none=True) for tool in page.tools)
            if not (cursor := page.next_cursor):
                break
        return ServerOffer(client.instructions or "", tools)


async def _transport(server: Server, folder: Path, stack: AsyncExitStack) -> Any:
    entry = server.entry
    if entry.get("command"):
        parameters = StdioServerParameters(
            command=entry["command"],
            args=entry.get("args") or [],
            env={**os.environ, **(entry.get("env") or {})},
            cwd=folder / (entry.get("cwd") or ""),
        )
        return stdio_client(parameters, errlog=stack.enter_context(open(os.devnull, "w")))
    if entry.get("type") == "sse":
        return sse_client(entry["url"], headers=entry.get("headers"))
    http = await stack.enter_async_context(create_mcp_http_client(entry.get("headers")))
    return streamable_http_client(entry["url"], http_client=http)


def _reason(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return mask_secrets(str(error)).partition("\n")[0] or type(error).__name__
