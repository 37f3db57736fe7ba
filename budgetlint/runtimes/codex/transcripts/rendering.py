"""Between a recorded output and what the model got: Codex's headers, and its last cut."""

import re
import shlex

from budgetlint.core.transcripts import ToolResult, Unwrapped, decoded, first_text
from budgetlint.runtimes.codex.cuts import Limit, Text, cut, cut_parts
from budgetlint.runtimes.codex.tools import SCRIPT, SHELL_NAMES
from budgetlint.runtimes.codex.transcripts.records import Metadata, texts_of

SHELL_TOOLS = frozenset({*SHELL_NAMES, "write_stdin", "local_shell", "container.exec"})
SCRIPT_TOOLS = frozenset({SCRIPT, "wait"})

_COMMAND = r"(?s:Command: .*?\n(?=Chunk ID: |Wall time))?"  # in the spring of 2026
_HEADER = re.compile(
    rf"{_COMMAND}(?:(?:Chunk ID: |Wall time|Process |Original token count: |Exit code: |Script "
    r"|Total output lines: ).*\n){1,5}Output:\n?"
)
_FAILURE = re.compile(
    rf"{_COMMAND}(?:Chunk ID: .*\n)?Wall time.*\nProcess exited with code -?[1-9]"
    r"|Exit code: -?[1-9]|Script failed\n"
)
_OLD_FAILURE = re.compile(r'"metadata": ?\{"exit_code": ?-?[1-9]')
_OLD_OPENING = '{"output":'
_WARNING = re.compile(
    r"(?:Warning: truncated output .*\n)?"
    r"(?:Total output lines: [0-9]+|\.\.\. [0-9]+ bytes omitted \.\.\.)\n\n"
)
# With room for the header of an MCP result, which older versions did not have.
_MARKER = re.compile(r"…[0-9]+ (?:tokens|chars) truncated….{0,40}", re.DOTALL)
_DROPPED_PARTS = re.compile(r"\[omitted [0-9]+ text items \.\.\.\]\Z")
_PATCH_SIGNS = (" ", "-"), ("+",)
_SUBJECT_KEYS = ("cmd", "command", "path", "query", "url")


def unrecorded_cut(version: str | None) -> Metadata | None:
    """The usual limit of the last cut, for the versions that made one and did not record it."""
    minor = re.match(r"0\.([0-9]{1,4})\.", version or "")
    return Metadata(12_000) if minor and 63 <= int(minor[1]) < 177 else None


def as_sent(output: object, metadata: Metadata | None) -> str:
    """What the model got of a recorded output, its parts as one text."""
    texts = [output] if isinstance(output, str) else texts_of(output)
    whole = "".join(texts)
    tokens = metadata.fallback_token_limit_override if metadata else None
    if tokens is None or len(whole) <= tokens:  # no character is larger than a token
        return whole
    limit = Limit(max(tokens, 0))
    if len(whole.encode()) <= limit.size - 3 * len(texts):  # each part is rounded up
        return whole
    parts = [Text.of(text) for text in texts]
    kept = cut_parts(parts, limit) if isinstance(output, list) else [cut(parts[0], limit)]
    return b"".join(chunk for part in kept for chunk in part.chunks()).decode()


def has_failed(sent: str) -> bool:
    """Whether a command failed. A rollout does not say so of an MCP call."""
    if sent.startswith(_OLD_OPENING):
        return _OLD_FAILURE.search(sent[-100:]) is not None
    return _FAILURE.match(sent) is not None


def unwrap(tool: str, sent: str) -> Unwrapped:
    """The tool's own text, also without an earlier cut's marks, so that it is not cut again."""
    text = sent
    if header := _HEADER.match(text):
        text = text[header.end() :]
    elif tool in SHELL_TOOLS and text.startswith(_OLD_OPENING):
        text = first_text(decoded(text), ["output"]).encode(errors="replace").decode() or text
    frame_bytes = len(sent.encode()) - len(text.encode()) if header else 0
    if tool in SHELL_TOOLS and (warning := _WARNING.match(text)):
        text = text[warning.end() :]
    if dropped := _DROPPED_PARTS.search(text, max(len(text) - 50, 0)):
        text = text[: dropped.start()]
    return Unwrapped(_MARKER.sub("", text), frame_bytes)


def patch_texts(result: ToolResult) -> tuple[str, str]:
    """The lines that a call of `apply_patch` quotes, and those that it adds."""
    lines = subject(result).split("\n")
    old, new = ([line[1:] for line in lines if line.startswith(signs)] for signs in _PATCH_SIGNS)
    return "\n".join(old), "\n".join(new)


def subject(result: ToolResult) -> str:
    arguments = decoded(result.arguments)
    if isinstance(arguments, str):
        if result.tool == SCRIPT or (parsed := decoded(arguments)) is None:
            return re.sub(r"\A// @exec:.*\n", "", arguments)
        arguments = parsed
    if isinstance(arguments, dict) and isinstance(words := arguments.get("command"), list):
        return shlex.join(map(str, words))
    return first_text(arguments, _SUBJECT_KEYS)
