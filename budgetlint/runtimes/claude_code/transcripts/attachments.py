"""Attachments: the text that Claude Code adds to a conversation, such as its list of skills."""

import re
from collections.abc import Iterator

import msgspec

from budgetlint.core.transcripts import UNREADABLE, StartPart, part_of_tool

# Versions that do not record `rendered` also attach much that the model never sees.
_SENT_TYPES = frozenset(
    {
        "agent_listing_delta",
        "deferred_tools_delta",
        "diagnostics",
        "directory",
        "edited_text_file",
        "file",
        "hook_additional_context",
        "invoked_skills",
        "mcp_instructions_delta",
        "nested_memory",
        "queued_command",
        "selected_lines_in_ide",
        "skill_listing",
        "task_reminder",
    }
)
_SKILL = re.compile(r"^- (\S+?)(?:: (.*(?:\n(?!- \S+(?:: |$)).*)*)|$)", re.MULTILINE)


class _File(msgspec.Struct):
    path: str = ""
    content: str = ""


class _Tool(msgspec.Struct):
    name: str = ""
    schema: msgspec.Raw = msgspec.Raw(b"")
    """The whole definition, description included."""


class Attachment(msgspec.Struct, rename="camel"):
    type: str = ""
    content: object = None
    added_names: list[str] = []
    added_blocks: list[str] = []
    files: list[_File] = []
    tools: list[_Tool] = []

    def is_sent(self) -> bool:
        return self.type in _SENT_TYPES

    def start_parts(self) -> Iterator[tuple[StartPart, str, str]]:
        """Each part of the start that it records, with a key for one of its texts and that text."""
        if self.type == "skill_listing" and isinstance(self.content, str):
            for name, description in _SKILL.findall(self.content):
                yield StartPart("skill", name), "", description
        elif self.type == "deferred_tools_delta":
            for name in self.added_names:
                if name.startswith("mcp__"):
                    yield part_of_tool(name), name, name + "\n"
        elif self.type == "mcp_instructions_delta":
            for name, text in zip(self.added_names, self.added_blocks, strict=False):
                yield StartPart("server", re.sub("[^A-Za-z0-9_-]", "_", name)), "", text
        elif self.type == "instructions":
            for file in self.files:
                yield StartPart("instructions", file.path), "", file.content
        elif self.type == "prompt_snapshot":
            for tool in self.tools:
                yield part_of_tool(tool.name), tool.name, str(tool.schema, errors="replace")


_decode = msgspec.json.Decoder(Attachment).decode


def read_attachment(raw: msgspec.Raw) -> Attachment:
    """An attachment of an unknown shape is read as an empty one."""
    try:
        return _decode(raw)
    except UNREADABLE:
        return Attachment()
