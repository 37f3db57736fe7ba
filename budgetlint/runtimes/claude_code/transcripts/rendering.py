"""Takes off what Claude Code puts around a tool's output, which a hook never sees."""

import re

from budgetlint.core.transcripts import Unwrapped

SAVED_PREVIEW = "<persisted-output>"
"""How a result starts where Claude Code saved the output, and gave the model only its start."""
_LINE_NUMBER = re.compile(r"\n *[0-9]+[→\t]")
_REMINDER = "\n\n<system-reminder>\n"
_EXIT_CODE = re.compile(r"Exit code [0-9]+\n")
_SEARCH_HEADER = re.compile(r"Found [0-9]+ files?\b.*\n")
_SEARCH_FOOTER = re.compile(r"\[Showing results with|\(Results are truncated|Found [0-9]+ total")


def unwrap(tool: str, rendered: str) -> Unwrapped:
    text = rendered
    if text.rstrip().endswith("</system-reminder>") and _REMINDER in text:
        text = text.rpartition(_REMINDER)[0]
    if tool == "Bash" and (header := _EXIT_CODE.match(text)):
        text = text[header.end() :]
    if tool in ("Grep", "Glob"):
        if header := _SEARCH_HEADER.match(text):
            text = text[header.end() :]
        body, _, last = text.rpartition("\n")
        if _SEARCH_FOOTER.match(last):
            text = body.rstrip("\n")
    frame_bytes = _size(rendered) - _size(text)
    if tool == "Read" and _LINE_NUMBER.match("\n" + text[:20]):
        content, lines = _LINE_NUMBER.subn("\n", "\n" + text)
        return Unwrapped(content[1:], frame_bytes, (_size(text) - _size(content[1:])) / lines)
    return Unwrapped(text, frame_bytes)


def _size(text: str) -> int:
    return len(text.encode())
