"""Starts a stdio server, and carries lines between it, the relay and our own stdio."""

import asyncio
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

import anyio
from anyio.abc import Process
from mcp.os.posix.utilities import terminate_posix_process_tree
from mcp.os.win32 import utilities as windows

from budgetlint.core.config.units import format_size
from budgetlint.core.errors import UsageError
from budgetlint.core.wording import quote
from budgetlint.enforce.gateway.limits import GatewayLimits
from budgetlint.enforce.gateway.relay import Relay
from budgetlint.enforce.process import callers_environment

# The SDK's client gives us two seconds for each step, so ours are shorter.
_GRACE_SECONDS = 1.5
_POLL_SECONDS = 0.1
_LONGEST_MESSAGE = 100 * 1024**2  # parsing one takes about six times its size in memory
_TOO_LONG = (
    f"sent a line of more than {format_size(_LONGEST_MESSAGE)}, which is too long for a message"
)
_PIPE_ERRORS = (OSError, anyio.BrokenResourceError, anyio.ClosedResourceError)


def serve_wrapped(limits: GatewayLimits, command: Sequence[str]) -> bool:
    """Serve until the client leaves, or the server ends. False if the server ended first."""

    async def serve() -> bool:
        return await _Session(limits, command[0], await _start(command)).run()

    return asyncio.run(serve())


class _Session:
    def __init__(self, limits: GatewayLimits, program: str, process: windows.ServerProcess) -> None:
        self._limits = limits
        self._program = program
        self._process = process
        self._for_server: asyncio.Queue[bytes] = asyncio.Queue()
        self._relay = Relay(limits, self._write_to_client, self._for_server.put_nowait)
        self._client_left = asyncio.Event()
        self._output_ended = asyncio.Event()
        self._fault: str | None = None
        self._stopping = anyio.CancelScope()
        self._from_client: asyncio.Queue[bytes] = asyncio.Queue()

    async def run(self) -> bool:
        loop = asyncio.get_running_loop()
        if sys.platform != "win32":  # there, the job object ends the server when we end
            for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
                loop.add_signal_handler(number, self._stop_now)
        threading.Thread(target=self._read_stdin, args=[loop], daemon=True).start()
        async with anyio.create_task_group() as tasks:
            for task in (self._route_client, self._feed_server, self._route_server):
                tasks.start_soon(task)
            healthy = await self._outlive_server()
            tasks.cancel_scope.cancel()
        return healthy

    async def _outlive_server(self) -> bool:
        cause = None
        try:
            with self._stopping:
                cause = await self._cause_of_end()
        finally:
            with anyio.CancelScope(shield=True):
                await _terminate(self._process)
        if cause:
            self._limits.warn(self._about_server(f"{cause}; its own messages are on stderr"))
        self._relay.server_ended(self._about_server(cause or "was stopped"))
        return cause is None

    async def _cause_of_end(self) -> str | None:
        """Wait for the server's end. None: it ended well, after the client had left."""
        # Polled, because a child of the server can keep the pipe open after the server is gone.
        while self._process.returncode is None and not self._output_ended.is_set():
            with anyio.move_on_after(_POLL_SECONDS):
                await self._output_ended.wait()
        if self._fault:
            return self._fault
        with anyio.move_on_after(_GRACE_SECONDS / 2):
            await self._output_ended.wait()
            await self._process.wait()
        code = self._process.returncode
        if not code and self._client_left.is_set():
            return None
        if code is None:
            return "closed its output"
        return f"exited with code {code}" if code >= 0 else f"was killed by signal {-code}"

    def _about_server(self, event: str) -> str:
        return f"the wrapped server {quote(self._program)} {event}"

    def _stop_now(self) -> None:
        self._client_left.set()
        self._stopping.cancel()

    def _read_stdin(self, loop: asyncio.AbstractEventLoop) -> None:
        # A thread, since not every kind of stdin can be polled. It has a stream of its own,
        # because Python aborts if a thread holds the lock of sys.stdin at exit.
        with suppress(RuntimeError):  # the loop has ended
            with suppress(OSError), open(sys.stdin.fileno(), "rb", closefd=False) as stream:
                while line := stream.readline(_LONGEST_MESSAGE + 1):
                    if len(line) > _LONGEST_MESSAGE:
                        self._limits.warn(f"the client {_TOO_LONG}")
                        break
                    loop.call_soon_threadsafe(self._from_client.put_nowait, line)
            loop.call_soon_threadsafe(self._from_client.put_nowait, b"")

    async def _route_client(self) -> None:
        while line := await self._from_client.get():
            self._relay.from_client(line)
        self._client_left.set()
        self._for_server.put_nowait(b"")
        self._stopping.deadline = anyio.current_time() + _GRACE_SECONDS

    async def _feed_server(self) -> None:
        assert self._process.stdin
        with suppress(*_PIPE_ERRORS):
            while line := await self._for_server.get():
                await self._process.stdin.send(line)
            await self._process.stdin.aclose()
            return
        self._output_ended.set()  # a server that no longer reads will answer nothing more

    async def _route_server(self) -> None:
        assert self._process.stdout
        pending = bytearray()
        with suppress(anyio.EndOfStream, *_PIPE_ERRORS):
            while chunk := await self._process.stdout.receive():
                *ends, rest = chunk.split(b"\n")
                for end in ends:
                    self._relay.from_server(bytes(pending + end + b"\n"))
                    pending.clear()
                pending += rest
                if len(pending) > _LONGEST_MESSAGE:
                    self._fault = _TOO_LONG
                    break
        self._output_ended.set()

    def _write_to_client(self, line: bytes) -> None:
        # Blocking here makes a slow client slow the server down, rather than fill our memory.
        try:
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()
        except OSError:
            self._stop_now()


async def _start(command: Sequence[str]) -> windows.ServerProcess:
    """Start the server with our environment and stderr, in a process group of its own."""
    if command[0].lower().startswith(("http://", "https://")):
        raise UsageError("only a stdio server can be wrapped: give its command, and not a URL")
    try:
        if sys.platform == "win32":
            program = windows.get_windows_executable_command(command[0])
            return await windows.create_windows_process(program, list(command[1:]))
        return await anyio.open_process(
            command, stderr=None, env=callers_environment(), start_new_session=True
        )
    except OSError as error:
        raise UsageError(
            f"cannot start {quote(command[0])}: {error.strerror}; "
            "give the server's command after `--`, with its full path if it is not on PATH"
        ) from None


async def _terminate(process: windows.ServerProcess) -> None:
    if sys.platform == "win32":
        await windows.terminate_windows_process_tree(process)
    else:
        assert isinstance(process, Process)
        await terminate_posix_process_tree(process, _GRACE_SECONDS)
