"""A sub-agent in `.gemini/agents/`: its limits, and the faults for which Gemini CLI drops it."""

import re
from collections.abc import Iterator

from budgetlint.core import rules
from budgetlint.core.config.document import Document
from budgetlint.core.config.mixed_keys import mixed_file_findings
from budgetlint.core.config.schema import load_schema
from budgetlint.core.config.spelling import intended
from budgetlint.core.file_type import Context
from budgetlint.core.findings import Finding
from budgetlint.core.syntax.source import Source, Span
from budgetlint.core.syntax.tree import Mapping, Sequence
from budgetlint.core.syntax.yaml_syntax import YAML
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.gemini.places import AGENTS, FOLDER, TOOL_NAMES

SCHEMA = load_schema("gemini_agent")

_DROPPED = SCHEMA.effect("invalid")
_OPENING = re.compile(r"\ufeff?---[ \t]*\r?\n")
_CLOSING = re.compile(r"(?<=\n)---[ \t]*(?:\r?\n|\Z)")
_REMOTE_KEYS = {"agent_card_url", "agent_card_json"}
_LOCAL_KEYS = {"tools", "mcp_servers", "model", "temperature", "max_turns", "timeout_mins"}
_BUILT_IN: list[str] = SCHEMA.properties["tools"].items.schema["x-suggestions"]
_OTHER_TOOL = re.compile(
    r"\*|discovered_tool_.*|mcp_\*|mcp_[a-zA-Z0-9.:-]+_(?:\*|(?!_+\Z)[\w.:-]+)", re.A
)


def agent_documents(source: Source) -> list[Document]:
    opening = _OPENING.match(source.text)
    closing = _CLOSING.search(source.text, opening.end()) if opening else None
    if not (opening and closing):
        return []
    return [Document(source, YAML, SCHEMA, opening.end(), closing.start(), title="the frontmatter")]


def check_agent(source: Source, context: Context) -> list[Finding]:
    # The release that wrote baselines of version 1 did not check these files.
    return [each._replace(old_amount=0) for each in _faults(source, context.workspace)]


def _faults(source: Source, workspace: Workspace) -> Iterator[Finding]:
    start = Span(source, 0, source.line_end(0))
    yield from _check_place(start, workspace)
    documents = agent_documents(source)
    if not documents:
        problem = "the file does not start with frontmatter between two `---` lines"
        remedy = "Add them, or start the file's name with `_` if it is not an agent"
        if "\r" in source.text and "\n" not in source.text:
            problem, remedy = "the lines end in CR alone", "Save the file with LF line ends"
        yield rules.SYNTAX_ERROR.at(start, problem, remedy, effect=_DROPPED)
    elif not _is_remote(documents[0]):
        yield from mixed_file_findings(documents[0])
        yield from _check_tools(documents[0])


def _check_place(start: Span, workspace: Workspace) -> Iterator[Finding]:
    path = start.source.path
    if path.parent.parts[-2:] != (FOLDER, AGENTS):
        if (FOLDER, AGENTS) in (folder.parts[-2:] for folder in path.parents):
            remedy = f"Move it into `{FOLDER}/{AGENTS}`"
            yield rules.NO_EFFECT.at(start, "the file is in a subfolder", remedy, effect=_DROPPED)
    elif workspace.real_path(path) != workspace.real_path(path.parent) / path.name:
        remedy = "Copy the file here instead"
        yield rules.NO_EFFECT.at(start, "the file is a symbolic link", remedy, effect=_DROPPED)


def _is_remote(document: Document) -> bool:
    """Whether the file describes agents on another machine, which have no limits here."""
    if isinstance(document.root, Sequence):
        return True
    entries = document.root.entries if isinstance(document.root, Mapping) else []
    keys = {entry.name for entry in entries}
    return bool(keys & _REMOTE_KEYS) and not keys & _LOCAL_KEYS


def _check_tools(document: Document) -> Iterator[Finding]:
    for path, slot in document.slots.items():
        name = slot.value
        if len(path) != 2 or path[0] != "tools" or not isinstance(name, str):
            continue
        if name in _BUILT_IN or _OTHER_TOOL.fullmatch(name):
            continue
        meant = _tool_meant(name)
        yield rules.INVALID_VALUE.at(
            document.value_span(slot),
            f"{quote(name)} is not the name of one of Gemini CLI's tools",
            f"Write {quote(meant)}" if meant else "Remove it, or write a name such as `read_file`",
            document.rewrite(slot.entry.value, meant) if meant else None,
            effect=_DROPPED,
        )


def _tool_meant(name: str) -> str | None:
    if mcp := re.fullmatch(r"mcp__([^_]+)(?:__(.+))?", name):
        own = f"mcp_{mcp[1]}_{mcp[2] or '*'}"
        return own if _OTHER_TOOL.fullmatch(own) else None
    return TOOL_NAMES.get(name) or intended(name, _BUILT_IN)
