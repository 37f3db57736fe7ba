"""Where each tool's response keeps its text. The hook loads this on every call.

Claude Code ignores a replacement that does not match the tool's own type, so a response is
copied and only its text changes.
"""

from __future__ import annotations

import re

from budgetlint.core.hooks.events import byte_size
from budgetlint.runtimes.claude_code.tools import MCP, family_of

TYPE_CHECKING = False  # importing `typing` would cost as much as all the rest
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_MOST_STDERR_IF_SAVED = 400  # with more, a replacement would be larger than Claude Code's preview
_SAVED_RESULT = (
    r"Error: result \(.*\) exceeds maximum allowed tokens\. Output has been saved to (.*)\.\n"
)
"""What stands for an MCP result that Claude Code has saved before the hook runs."""


class ResponseText:
    """The text of one response, and what the response says about it."""

    def __init__(
        self,
        text: str,
        with_text: Callable[[str], object],
        *,
        first_line: int = 1,
        file_lines: int = 0,
        total: int = 0,
        may_be_more: bool = False,
        stderr: str = "",
        saved_in: str = "",
    ) -> None:
        self.text = text
        self.with_text = with_text
        self.first_line = first_line
        self.file_lines = file_lines
        """For Read, the lines of the whole file."""
        self.total = total
        """How many results or lines there were before Claude Code's own cut. 0: not told."""
        self.may_be_more = may_be_more
        self.stderr = stderr
        """Stays in the response as it is, and counts towards the limit."""
        self.saved_in = saved_in
        """The file in which Claude Code has saved the whole output. `text` is then only a part."""

    @property
    def size(self) -> int:
        return byte_size(self.text) + byte_size(self.stderr)

    @property
    def lines(self) -> int:
        return self.text.count("\n") + (self.text[-1:] not in ("", "\n"))

    def numbering(self, lines: int) -> int:
        """The most bytes that Claude Code adds to so many lines of a Read, as their numbers."""
        if not self.file_lines:
            return 0
        return (lines + 1) * len(f"{self.first_line + lines}\t")


def read_response(tool: str, response: object, cap: int) -> ResponseText | None:
    """The text of a tool's response. None for an image, or an unknown shape."""
    family = family_of(tool)
    if family == MCP:
        return _mcp(response)
    if family is None or not isinstance(response, dict):
        return None
    if family == "bash":
        return _bash(response, cap)
    return _read(response) if family == "read" else _search(response)


def _bash(response: dict[str, Any], cap: int) -> ResponseText | None:
    stdout, stderr = response.get("stdout"), response.get("stderr", "")
    if not isinstance(stdout, str) or not isinstance(stderr, str):
        return None
    if response.get("isImage") or response.get("structuredContent"):
        return None
    if path := response.get("persistedOutputPath"):
        # While these keys are there, Claude Code shows its own preview in place of `stdout`.
        rest = {key: value for key, value in response.items() if not key.startswith("persisted")}
        if not isinstance(path, str) or byte_size(stderr) > min(cap // 2, _MOST_STDERR_IF_SAVED):
            return None
        return ResponseText(
            stdout, lambda text: {**rest, "stdout": text}, stderr=stderr, saved_in=path
        )
    if byte_size(stderr) <= cap // 2:
        return ResponseText(stdout, lambda text: {**response, "stdout": text}, stderr=stderr)
    if not stdout:
        return ResponseText(stderr, lambda text: {**response, "stderr": text})
    both = stdout.removesuffix("\n") + "\n" + stderr
    return ResponseText(both, lambda text: {**response, "stdout": text, "stderr": ""})


def _read(response: dict[str, Any]) -> ResponseText | None:
    match response:
        case {"type": "text", "file": {"content": str(content)} as file}:

            def with_text(text: str) -> object:
                shown = {"content": text, "numLines": text.count("\n") + 1}
                return {**response, "file": {**file, **shown}}

            lines = _count(file.get("totalLines")) or 1
            return ResponseText(
                content,
                with_text,
                first_line=_count(file.get("startLine")) or 1,
                file_lines=lines,
                total=lines if file.get("truncatedByTokenCap") else 0,
            )
    return None


def _search(response: dict[str, Any]) -> ResponseText | None:
    """The text of Grep or Glob. In a list of paths, the notice becomes the last items."""
    match response:
        case {"content": str(text)} if text:
            is_counts = response.get("mode") == "count"
            total = _count(response.get("totalFiles" if is_counts else "totalLines"))

            def with_text(text: str) -> object:
                return {**response, "content": text}

        case {"filenames": list(paths)} if all(isinstance(p, str) and "\n" not in p for p in paths):
            text = "\n".join(paths)
            total = _count(response.get("totalMatches") or response.get("totalFiles"))

            def with_text(text: str) -> object:
                return {**response, "filenames": text.split("\n")}

        case _:
            return None
    stopped = response.get("timedOut") or response.get("countIsComplete") is False
    was_cut = response.get("truncated") or response.get("appliedLimit")
    return ResponseText(
        text, with_text, total=total, may_be_more=bool(stopped or (was_cut and not total))
    )


def _mcp(response: object) -> ResponseText | None:
    match response:
        case str():
            saved = re.match(_SAVED_RESULT, response) if response.startswith("Error: ") else None
            return ResponseText(response, lambda text: text, saved_in=saved[1] if saved else "")
        case list():
            return _blocks(response, lambda blocks: blocks)
        # Where there is structured content, the model gets that and not the blocks.
        case {"content": list(blocks), **others} if others.get("structuredContent") is None:
            return _blocks(blocks, lambda blocks: {**others, "content": blocks})
    return None


def _blocks(blocks: list[Any], wrap: Callable[[list[Any]], object]) -> ResponseText | None:
    """An MCP result's text blocks as one text, which takes the place of the first."""
    texts = {
        index: block["text"]
        for index, block in enumerate(blocks)
        if isinstance(block, dict)
        and block.get("type") == "text"
        and isinstance(block.get("text"), str)
    }
    if not texts:
        return None
    first = min(texts)

    def with_text(text: str) -> object:
        later = [
            block for index, block in enumerate(blocks) if index > first and index not in texts
        ]
        return wrap([*blocks[:first], {**blocks[first], "text": text}, *later])

    return ResponseText("\n".join(texts.values()), with_text)


def _count(value: object) -> int:
    return value if type(value) is int and value > 0 else 0
