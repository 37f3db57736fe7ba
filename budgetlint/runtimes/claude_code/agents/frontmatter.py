"""Finds a Markdown file's frontmatter, and reads the simplest kind without a YAML parser.

The linter runs it on every agent and skill.
"""

import re

_OPENING = re.compile(r"\ufeff?---[ \t]*\r?\n")
_DASHES = "---"
_TOOL = re.compile(r"[^\s,(]+(?:\([^()]*\))?")
_NAME = re.compile(r"""^["']?name["']?[ \t]*:\s+(?:"(.*?)"|'(.*?)'|(\S(?:(?! #).)*))""", re.M)
# Only what every YAML parser reads as it is written: no escape, comment or anchor.
_PLAIN = r"[A-Za-z0-9][^\n:#]*+(?:(?::(?![ \n])|(?<! )#)[^\n:#]*+)*+"
_SIMPLE_ENTRY = re.compile(
    rf'([A-Za-z][\w-]*): +(?:({_PLAIN})|"([^\n"\\]*)"|[>|]-?((?:\n  \S.*+)++))\n'
    r"|(tools): \[\]\n"
    rf'|(metadata):\n(?:  \w+: (?:{_PLAIN}|"[^\n"\\]*")\n)++'
)


def block_of(text: str) -> tuple[int, int] | None:
    """Return the start and end of the YAML. The next `---` ends it, even within a line."""
    opening = _OPENING.match(text)
    end = text.find(_DASHES, opening.end()) if opening else -1
    return (opening.end(), end) if opening and end >= 0 else None


def frontmatter_of(text: str) -> str:
    block = block_of(text)
    return text[block[0] : block[1]] if block else ""


def body_start(text: str) -> int:
    block = block_of(text)
    return len(text) - len(text[block[1] + len(_DASHES) :].lstrip()) if block else 0


def body_of(text: str) -> str:
    return text[body_start(text) :].strip()


def tool_names(text: str) -> list[str]:
    """Split a list such as `Read, Bash(git diff)` at the commas and spaces outside brackets."""
    return _TOOL.findall(text)


def name_in(text: str) -> str | None:
    name = _NAME.search(frontmatter_of(text))
    return (name[1] or name[2] or name[3] or "").strip() if name else None


def simple_fields(text: str) -> dict[str, str] | None:
    """Each key's text, or None if it takes a parser to tell.

    A `|` or `>` text keeps its indent. `tools: []` and a flat `metadata` block give an empty text.
    """
    block, position = frontmatter_of(text), 0
    if not block or not block.replace("\n", "").isprintable():
        return None
    fields: dict[str, str] = {}
    while position < len(block):
        entry = _SIMPLE_ENTRY.match(block, position)
        if entry is None or (key := entry[1] or entry[5] or entry[6]) in fields:
            return None
        fields[key] = entry[3] or (entry[2] or entry[4] or "").strip()
        position = entry.end()
    return fields
