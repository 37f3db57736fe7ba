"""The base protocol, where pygls leaves something out.

Every request gets an answer, and a thread reads ahead, so that a handler can see what is waiting.
"""

import asyncio
import json
import logging
import re
import threading
from collections import deque
from contextlib import suppress
from enum import Enum
from typing import Any, BinaryIO

from lsprotocol import types
from pygls import io_
from pygls.exceptions import JsonRpcException, JsonRpcInvalidRequest, JsonRpcParseError
from pygls.protocol import LanguageServerProtocol

_END = object()
_LENGTH = re.compile(rb"content-length:[ \t]*(\d++)\s*+\Z", re.IGNORECASE)
_MOST_MESSAGE_BYTES = 128 * 1024 * 1024


class Protocol(LanguageServerProtocol):
    exit_code = 0

    def __init__(self, server: Any, converter: Any) -> None:
        super().__init__(server, converter)
        self._waiting: deque[Any] = deque()
        self._arrivals = asyncio.Semaphore(0)
        # A later version of the protocol may add to any enumeration.
        for each in vars(types).values():
            if isinstance(each, type) and issubclass(each, Enum):
                converter.register_structure_hook(each, _member_or_value)

    def serve(self, stdin: BinaryIO, stdout: BinaryIO) -> int:
        """Handle messages until the client is done. Returns the exit code."""
        self.set_writer(io_.StdoutWriter(stdout))
        with suppress(KeyboardInterrupt, SystemExit):
            asyncio.run(self._handle_all(stdin))
        return self.exit_code

    def stop(self, exit_code: int) -> None:
        self.exit_code = exit_code
        self.handle_message(_END)

    def has_edit_waiting(self, uri: str) -> bool:
        for message in self._waiting.copy():
            with suppress(KeyError, TypeError):
                is_edit = message["method"] == types.TEXT_DOCUMENT_DID_CHANGE
                if is_edit and message["params"]["textDocument"]["uri"] == uri:
                    return True
        return False

    async def _handle_all(self, stdin: BinaryIO) -> None:
        self._event_loop = asyncio.get_running_loop()
        threading.Thread(target=self._read_all, args=[stdin], daemon=True).start()
        while await self._arrivals.acquire() and (message := self._waiting.popleft()) is not _END:
            try:
                self._handle(message)
            except Exception:
                logging.exception("budgetlint could not handle a message")

    def _read_all(self, stdin: BinaryIO) -> None:
        try:
            while (length := _next_length(stdin)) is not None:
                self.handle_message(_read_message(stdin, length))
        finally:
            self.handle_message(_END)

    def handle_message(self, message: Any) -> None:
        """Queue a message, from any thread."""
        self._waiting.append(message)
        with suppress(RuntimeError):  # The loop has ended.
            self._event_loop.call_soon_threadsafe(self._arrivals.release)

    def _handle(self, message: Any) -> None:
        if isinstance(message, JsonRpcException):
            error = {"code": message.code, "message": message.message}
            self._send_data({"jsonrpc": "2.0", "id": None, "error": error})
            return
        method = message.get("method")
        if method == types.EXIT:
            self.exit_code = 0 if self._shutdown else 1
        elif method == types.TEXT_DOCUMENT_CODE_ACTION:
            # They may be another server's, in any shape, and ours are found anew.
            with suppress(KeyError, TypeError):
                message["params"]["context"]["diagnostics"] = []
        elif method == types.WORKSPACE_EXECUTE_COMMAND:
            # pygls counts the arguments only if there is a list.
            with suppress(KeyError, TypeError, AttributeError):
                message["params"]["arguments"] = message["params"].get("arguments") or []
        try:
            self._check_turn(method)
            structured = self.structure_message(message)
        except JsonRpcException as error:
            if method and "id" in message:
                self._send_response(message["id"], error=error.to_response_error())
        else:
            super().handle_message(structured)

    def _check_turn(self, method: str | None) -> None:
        if method in (None, types.EXIT):
            return
        if self._shutdown:
            raise JsonRpcInvalidRequest("The server has shut down.")
        if self._workspace is None and method != types.INITIALIZE:
            code = types.ErrorCodes.ServerNotInitialized
            raise JsonRpcException("Send `initialize` first.", code)
        if self._workspace is not None and method == types.INITIALIZE:
            raise JsonRpcInvalidRequest("The server is initialized already.")


def _next_length(stdin: BinaryIO) -> int | None:
    """The length in the next message's headers, or None at the end. Other text is passed over."""
    length = None
    while line := stdin.readline(_MOST_MESSAGE_BYTES):
        if header := _LENGTH.search(line):
            length = int(header[1][:20])
        elif length is not None and not line.strip():
            return length
    return None


def _read_message(stdin: BinaryIO, length: int) -> dict[str, Any] | JsonRpcException:
    """A message, or the error that answers it."""
    if length > _MOST_MESSAGE_BYTES:
        return JsonRpcInvalidRequest(f"A message may have at most {_MOST_MESSAGE_BYTES:,} bytes.")
    try:
        message = json.loads(stdin.read(length))
    except (ValueError, RecursionError):
        return JsonRpcParseError("The message is not JSON.")
    return message if isinstance(message, dict) else JsonRpcInvalidRequest("Send an object.")


def _member_or_value(value: object, enumeration: type[Enum]) -> object:
    try:
        return enumeration(value)
    except ValueError:
        return value
