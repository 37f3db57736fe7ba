"""Starts MCP servers to measure them, for `budget handshake --start-servers`. It calls no tool."""

import logging
import os
import tempfile
from collections import deque
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, TextIO

import anyio
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client

from budgetlint.core.handshake import Handshake, LoadedText, Server, ServerOffer
from budgetlint.core.secrets import mask_secrets
from budgetlint.core.wording import printable, quote

_SECONDS = 30
_MOST_PAGES = 1000
_LONGEST_MESSAGE = 200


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
        with tempfile.TemporaryFile("w+", errors="replace") as errors:
            try:
                with anyio.move_on_after(_SECONDS):
                    text = server.loaded_text(await _offer_of(server, folder, errors))
                    answers[number] = LoadedText("MCP server", server.path, text, name=server.name)
            except Exception as error:  # someone else's program can fail in any way
                answers[number] = mask_secrets(_reason(error)) + _last_words(errors)

    async with anyio.create_task_group() as tasks:
        for number, server in enumerate(handshake.servers):
            tasks.start_soon(ask, number, server)
    return answers


async def _offer_of(server: Server, folder: Path, errors: TextIO) -> ServerOffer:
    async with AsyncExitStack() as stack:
        transport = await _transport(server, folder, errors, stack)
        client = await stack.enter_async_context(Client(transport))
        tools: list[dict[str, Any]] = []
        cursor = None
        for _ in range(_MOST_PAGES if client.server_capabilities.tools is not None else 0):
            page = await client.list_tools(cursor=cursor)
            tools += (tool.model_dump(by_alias=True, exclude_none=True) for tool in page.tools)
            if not (cursor := page.next_cursor):
                break
        return ServerOffer(client.instructions or "", tools)


async def _transport(server: Server, folder: Path, errors: TextIO, stack: AsyncExitStack) -> Any:
    entry = server.entry
    if entry.get("command"):
        command, args = entry["command"], entry.get("args") or []
        if not isinstance(args, list) or any(type(each) is not str for each in (command, *args)):
            raise ValueError("its `command` must be text, and its `args` a list of texts")
        parameters = StdioServerParameters(
            command=command,
            args=args,
            env={**os.environ, **(entry.get("env") or {})},
            cwd=folder / (entry.get("cwd") or ""),
        )
        return stdio_client(parameters, errlog=errors)
    if entry.get("type") == "sse":
        return sse_client(entry["url"], headers=entry.get("headers"))
    http = await stack.enter_async_context(create_mcp_http_client(entry.get("headers")))
    return streamable_http_client(entry["url"], http_client=http)


def _reason(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, OSError) and error.filename:
        return f"{quote(str(error.filename))}: {error.strerror}"
    return str(error).partition("\n")[0] or type(error).__name__


def _last_words(errors: TextIO) -> str:
    """Return the last line of a server's standard error, which mostly says why it ended."""
    errors.seek(0)
    if not (last := deque(filter(None, map(str.strip, errors)), maxlen=1)):
        return ""
    return f". Its last message: {printable(mask_secrets(last[0])[:_LONGEST_MESSAGE])}"
