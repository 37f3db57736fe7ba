"""The installed command, between the SDK's real client and a server built on the SDK."""

import json

import anyio
import pytest
from mcp import MCPError, types

from tests.enforce.gateway.support import (
    SDK_SERVER,
    connect,
    pointer_in,
    read_whole,
    text_of,
    within,
    write_agent,
)
from tests.support import run

ARTIFACT_TOOLS = ["read_artifact", "tail_artifact", "search_artifact", "list_artifacts"]
INLINE_NUMBERS = "  per_tool:\n    numbers: {inline_large: true}\n"


def numbers(count):
    return "".join(f"línea {number} €\n" for number in range(count))


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_a_whole_session(project, mode, version):
    """One session for each era of the protocol, since three SDK processes take seconds to start."""
    write_agent(project, INLINE_NUMBERS)
    announced = json.loads(run("budget", "handshake", "-a", "a.md", "--json").stdout)

    async def answer(context, params):
        return types.ElicitResult(action="accept", content={"name": "Ada"})

    async def session(stderr):
        options = {"mode": mode, "env": {"SHADE": "teal"}, "elicitation_callback": answer}
        async with connect("-a", "a.md", "--", *SDK_SERVER, stderr=stderr, **options) as client:
            assert client.protocol_version == version
            await handshake_is_as_announced(client, announced)
            await results_are_shaped(client)
            await fifty_calls_keep_their_own_results(client)
            await the_rest_passes_through(client)
            if mode == "legacy":  # in the later era a server sends no requests
                assert text_of(await client.call_tool("ask")) == "Ada"
            await progress_and_cancellation_pass_through(client)
            await a_crash_fails_calls_with_its_cause(client)

    with open(project / "stderr", "w") as stderr:
        anyio.run(session, stderr)
    assert "said on stderr" in (project / "stderr").read_text()


async def handshake_is_as_announced(client, announced):
    assert client.instructions == announced["instructions"] + "\n\nMind the gap."
    tools = (await client.list_tools()).tools
    assert [tool.name for tool in tools][-5:] == [*ARTIFACT_TOOLS, "get_instructions"]
    hints = {tool.name: tool.meta["anthropic/maxResultSizeChars"] for tool in tools if tool.meta}
    assert hints == announced["hints"] == {"numbers": 4000}
    assert text_of(await client.call_tool("get_instructions")) == "Work."


async def results_are_shaped(client):
    [note] = (await client.read_resource("note://long")).contents
    assert within(note.text)
    assert await read_whole(client, pointer_in(note.text)) == numbers(5000)
    small = await client.call_tool("numbers", {"count": 2})
    assert (text_of(small), small.structured_content) == (numbers(2), {"result": numbers(2)})

    large = await client.call_tool("numbers", {"count": 1000})
    assert within(text_of(large))
    assert large.structured_content is None
    assert await read_whole(client, pointer_in(text_of(large))) == numbers(1000)

    failure = await client.call_tool("fail", {"count": 1000})
    assert failure.is_error
    assert within(text_of(failure))
    assert "the last word" in text_of(failure)


async def fifty_calls_keep_their_own_results(client):
    async def call(number):
        count = 500 if number % 2 else 1
        arguments = {"word": f"w{number}", "count": count, "seconds": (50 - number) / 200}
        text = text_of(await client.call_tool("later", arguments))
        whole = await read_whole(client, pointer_in(text)) if number % 2 else text
        assert whole == f"w{number}\n" * count

    async with anyio.create_task_group() as calls:
        for number in range(50):
            calls.start_soon(call, number)


async def the_rest_passes_through(client):
    assert len((await client.call_tool("picture")).content[0].data) == 533_336
    prompt = await client.get_prompt("greet", {"name": "Ada"})
    assert prompt.messages[0].content.text == "Hello, Ada"
    assert text_of(await client.call_tool("environment", {"name": "SHADE"})) == "teal"
    with pytest.raises(MCPError, match="note://absent"):
        await client.read_resource("note://absent")


async def progress_and_cancellation_pass_through(client):
    reports = []
    with anyio.CancelScope() as scope:

        async def on_progress(progress, total, message):
            reports.append((progress, total))
            scope.cancel()

        await client.call_tool("work", progress_callback=on_progress)
    assert reports == [(1, 2)]
    assert text_of(await client.call_tool("history")) == "cancelled"


async def a_crash_fails_calls_with_its_cause(client):
    with pytest.raises(MCPError, match=r"the wrapped server `.+` exited with code 3"):
        await client.call_tool("crash")


def test_without_a_server_it_serves_instructions_and_what_other_commands_saved(project):
    write_agent(project, "  eager_instructions: true\n")
    printed = run(
        "budget", "run", "-a", "a.md", "--", "python", "-c", "print('x\\n' * 500, end='')"
    )

    async def session():
        async with connect("-a", "a.md") as client:
            assert client.instructions == "Work."
            assert [tool.name for tool in (await client.list_tools()).tools] == ARTIFACT_TOOLS
            whole = await read_whole(client, pointer_in(printed.stdout))
            assert whole.split() == ["x"] * 500
            with pytest.raises(MCPError, match="Invalid cursor"):
                await client.list_tools(cursor="2")
            with pytest.raises(MCPError, match="Unknown tool: get_instructions"):
                await client.call_tool("get_instructions")

    anyio.run(session)
