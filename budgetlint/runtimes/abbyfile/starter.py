"""The text of a new agent, from nothing or from a plain Claude Code sub-agent."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from budgetlint.core.config.document import Document, unreadable
from budgetlint.core.config.editing import remove_value
from budgetlint.core.config.schema import load_schema
from budgetlint.core.config.spelling import intended
from budgetlint.core.errors import BudgetError
from budgetlint.core.findings import apply_edits
from budgetlint.core.syntax.source import Source, Span
from budgetlint.core.syntax.tree import Collection, Mapping
from budgetlint.core.syntax.yaml_scalars import yaml_literal
from budgetlint.core.wording import listing, quote
from budgetlint.runtimes.abbyfile.frontmatter.delimiters import (
    as_meant,
    as_read,
    is_one_plain_block,
    looks_like_agent,
)
from budgetlint.runtimes.abbyfile.frontmatter.go_yaml import FRONTMATTER
from budgetlint.runtimes.abbyfile.resolve import BLOCK
from budgetlint.runtimes.abbyfile.tools import ALLOWED_TOOLS, BUILT_IN

_READ_ONLY_TOOLS = ["Read", "Glob", "Grep"]
_MOVED = (BLOCK, "return_contract")
_KEPT = ("name", "description", "memory", *_MOVED)
_CAPS = ("max_output_lines", "max_output_bytes")
_SANDBOX = (
    "sandbox:\n  allow_commands: [] # what Bash may run, such as `make test` or `git diff *`\n"
)


class NewAgent(NamedTuple):
    name: str
    text: str
    warnings: list[str]


def new_agent(name: str) -> NewAgent:
    first = f"name: {yaml_literal(name)}\ndescription: Say here when to use this agent\n"
    prompt = "\nWrite the agent's instructions here.\n"
    return NewAgent(name, f"---\n{first}---\n{_second_block(_READ_ONLY_TOOLS, {})}{prompt}", [])


def converted(source: Source) -> NewAgent:
    """Convert a plain sub-agent: keep its frontmatter and prompt, and add a second block."""
    if looks_like_agent(source.text) and not is_one_plain_block(source.text):
        raise BudgetError("this is an Abbyfile agent already. Check it with `budgetlint`")
    document = _frontmatter(source)
    assert isinstance(document.root, Mapping)
    keys = [entry.name for entry in document.root.entries]
    lookalikes = (key for key in keys if intended(key, [ALLOWED_TOOLS]))
    tools_key = "tools" if "tools" in keys else next(lookalikes, "tools")
    declared = [name for name in _tool_names(document.root, tools_key) if name != "*"]
    denied = set(_tool_names(document.root, "disallowedTools"))
    allowed = BUILT_IN.keys() - denied
    kept = [name for name in dict.fromkeys(declared or BUILT_IN) if name in allowed]
    # With no tool at all, its sub-agent would inherit every one.
    tools = kept or [name for name in _READ_ONLY_TOOLS if name in allowed]
    if not tools:
        raise BudgetError(
            "none of this sub-agent's tools is one of Abbyfile's, and without any it would "
            f"inherit all. Allow one of {listing(BUILT_IN)}"
        )
    others = [key for key in keys if key not in (*_KEPT, tools_key)]
    own_blocks = {key: _as_written(document, key) for key in _MOVED if key in keys}
    for key in (tools_key, *own_blocks):
        document = remove_value(document, (key,))
    text = document.source.text
    prompt_start = text.find("\n", document.end) + 1 or len(text)
    added = _second_block(tools, own_blocks).replace("\n", source.newline_at(0))
    head = text[:prompt_start] + ("" if text[:prompt_start].endswith("\n") else "\n")
    warnings = list(_losses(declared, tools, others))
    if tools_key != "tools":
        warnings.append(f"{quote(tools_key)} restricted nothing, so its list is now `tools`")
    if "per_tool" in own_blocks.get(BLOCK, ""):
        warnings.append("`per_tool` now takes MCP names. `budgetlint --fix` writes them")
    if document.value.get("memory"):
        warnings.append("`memory` now turns on Abbyfile's memory tools, not Claude Code's memory")
    return NewAgent(document.value["name"], head + added + text[prompt_start:], warnings)


def _frontmatter(source: Source) -> Document:
    """The first block, with quotes added where Abbyfile would refuse an unquoted colon."""
    if fault := unreadable(source):
        raise BudgetError(str(fault))
    text = source.text_without_bom
    if text.partition("---")[0].strip():
        raise BudgetError(f"{Span(source, 0, 0)}: the frontmatter must open the file with `---`")
    layout = as_meant(text)
    for stray in layout.stray_delimiters:
        if layout.blocks and stray.start < layout.blocks[0][1]:
            place = Span(source, stray.dashes, stray.end)
            raise BudgetError(f"{place}: Abbyfile would end the frontmatter here. Write `----`")
    while True:
        source = Source(source.path, text)
        blocks = as_read(source.text).blocks or ((0, 0),)
        schema = load_schema("agent_first_block")
        document = Document(source, FRONTMATTER, schema, *blocks[0], title="the frontmatter")
        if not document.findings:
            return document
        fault = document.findings[0]
        if document.root is not None or not fault.fix:
            raise BudgetError(str(fault))
        text = apply_edits(source.text, fault.fix.edits)


def _tool_names(root: Mapping, key: str) -> Iterator[str]:
    entry = root.get(key)
    items = entry.value.entries if entry and isinstance(entry.value, Collection) else [entry]
    for item in filter(None, items):
        yield from re.findall(r"[^\s,(]+(?:\([^)]*\))?", getattr(item.value, "text", ""))


def _as_written(document: Document, key: str) -> str:
    """A top-level entry's lines, with LF ends."""
    entry = document.root.get(key) if isinstance(document.root, Mapping) else None
    lines = document.source.text[entry.start : document.source.line_end(entry.end)] if entry else ""
    return lines.replace("\r\n", "\n") + "\n"


def _second_block(tools: list[str], own_blocks: dict[str, str]) -> str:
    """The second block's text.

    `own_blocks` come from the original file. A budget among them replaces the example budget.
    """
    fields = load_schema(BLOCK).properties
    caps = "".join(f"  {cap}: {fields[cap].schema['examples'][0]}\n" for cap in _CAPS)
    has_bash = "Bash" in tools
    budget = f"{BLOCK}:\n{caps}" + (
        "  per_tool:\n    run_command:\n      on_overflow: spill\n" if has_bash else ""
    )
    sandbox = _SANDBOX if has_bash else ""
    settings = sandbox + "".join(({BLOCK: budget} | own_blocks).values())
    return f"\n---\ntools: {', '.join(tools)}\n{settings}---\n"


def _losses(declared: list[str], tools: list[str], other_keys: list[str]) -> Iterator[str]:
    if not declared:
        yield f"the original inherits every tool; this one has {listing(tools, 'and')}"
    elif added := [name for name in tools if name not in declared]:
        yield f"added {listing(added, 'and')}, since an agent with no tools inherits every one"
    if unknown := [name for name in declared if name not in BUILT_IN]:
        yield f"left out of `tools`, since Abbyfile has no such tool: {listing(unknown, 'and')}"
    if other_keys:
        yield f"Abbyfile does not pass {listing(other_keys)} on to the sub-agent that it builds"
    if "Bash" in tools:
        yield (
            "Abbyfile's `run_command` refuses every command until you list some in "
            "`sandbox.allow_commands`. That list does not restrict Claude Code's own `Bash`"
        )
