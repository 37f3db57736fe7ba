"""Names: of tools in `tools`, `custom_tools` and `per_tool`, and of return fields."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import islice

from budgetlint.core import rules
from budgetlint.core.config.spelling import MOST_CANDIDATES, did_you_mean, intended
from budgetlint.core.findings import Edit, Finding, Fix, Related, Rule
from budgetlint.core.syntax.source import Span
from budgetlint.core.wording import listing, quote
from budgetlint.runtimes.abbyfile.files.agent import Agent
from budgetlint.runtimes.abbyfile.resolve import BLOCK
from budgetlint.runtimes.abbyfile.rules.checked_budget import CheckedBudget, example
from budgetlint.runtimes.abbyfile.tools import (
    ALLOWED_TOOLS,
    BUILT_IN,
    INSTRUCTIONS_TOOL,
    MEMORY_TOOLS,
)

_PER_TOOL = "context_budget:\n  per_tool:\n    {}:\n      on_overflow: spill\n"
_CUSTOM = "custom_tools:\n  - name: {}\n    command: go\n"

UNKNOWN_TOOL = Rule(
    "unknown-tool",
    "error",
    "A tool that Abbyfile does not have",
    "With an unknown name in `tools`, the build succeeds, but the binary fails to start. An "
    "unknown key under `per_tool` matches nothing: the keys there are MCP names, so `Bash` is "
    "`run_command`. Declare the tools of a wrapped server in the option `extra-tools`.",
    bad=example(_PER_TOOL.format("Read")),
    good=example(_PER_TOOL.format("read_file")),
)
DUPLICATE_NAME = Rule(
    "duplicate-name",
    "error",
    "Two tools or two return fields have one name",
    "With a repeated tool the binary fails to start. `abby build` refuses a repeated field.",
    bad=example("", tools="Read, Grep, Read"),
    good=example("", tools="Read, Grep"),
)
DOTTED_TOOL_NAME = Rule(
    "dotted-tool-name",
    "warning",
    "A custom tool's name contains a dot",
    "The sub-agent file lists the tool as `mcp__AGENT__NAME`, dot included. If Claude Code "
    "renames the tool, that entry matches nothing and the sub-agent cannot call it.",
    bad=example(_CUSTOM.format("go.vet")),
    good=example(_CUSTOM.format("go_vet")),
)
BASH_REFUSES_ALL = Rule(
    "bash-refuses-all",
    "info",
    "The agent has Bash, but no command is allowed",
    "The sandbox is restricted by default, and `run_command` refuses every call until "
    "`sandbox.allow_commands` lists something.",
    bad=example("", tools="Bash"),
    good=example("sandbox:\n  allow_commands: [go test *]\n", tools="Bash"),
)

_NATIVE = {served: native for native, served in BUILT_IN.items()}
_STOPS = "so the binary fails to start"
_COMMANDS = "sandbox.allow_commands"


def check_tools(subject: CheckedBudget, extra_tools: Sequence[str]) -> Iterator[Finding]:
    agent = subject.agent
    assert agent is not None
    yield from check_return_fields(agent)
    if not subject.has_binary:
        return
    declared, custom = agent.declared_tools, list(agent.names_in("custom_tools"))
    unknown = [(name, span) for name, span in declared if name not in BUILT_IN]
    taken = {name for name, _ in declared if name in BUILT_IN}
    yield from (_unknown_native(agent, name, span, taken) for name, span in unknown)
    yield from _duplicates(agent.served(), "tool", _STOPS)
    for name, span in custom:
        if "." in name:
            message = f"Claude Code may rename {quote(name)}, and the sub-agent then loses the tool"
            yield DOTTED_TOOL_NAME.at(span, message, f"Write {quote(name.replace('.', '_'))}")
    unmatched = [name for name in agent.per_tool if name not in agent.served_tools]
    sure = not unmatched or subject.is_sure_of("tools", "custom_tools", "memory")
    for name in unmatched:
        if not any(fnmatchcase(name, pattern) for pattern in extra_tools):
            yield from _check_per_tool_key(agent, name, sure=sure and not unknown)
    settings = subject.resolution.base
    if settings["sandbox.bash"].value == "restricted" and not settings[_COMMANDS].value:
        message = "no command is allowed, so `run_command` refuses every call"
        for span in [span for name, span in declared if name == "Bash"][:1]:
            yield BASH_REFUSES_ALL.at(span, message, f"List commands in `{_COMMANDS}`")


def check_allowed_tools(agent: Agent) -> Iterator[Finding]:
    """Report `allowed-tools`, which is for skills, and `allowedTools`, which is for the SDK."""
    is_free = agent.is_parsed and (*agent.settings_path, "tools") not in agent.documents[-1].slots
    for document in agent.documents:
        for unknown in document.unknown_keys:
            key = unknown.entry.key
            if key is None or unknown.field.closed or not intended(key.text, [ALLOWED_TOOLS]):
                continue
            message = f"{quote(key.text)} restricts nothing here"
            if agent.tools:
                yield rules.UNKNOWN_KEY.at(
                    document.span(key), f"{message}; `tools` does", "Remove it"
                )
                continue
            is_in_place = document is agent.documents[-1] and unknown.parent == agent.settings_path
            fix = document.rewrite(key, "tools") if is_free and is_in_place else None
            is_free = is_free and not fix
            place = "in the second block" if agent.is_dual else "under `abbyfile`"
            message += ", so the sub-agent inherits every tool"
            yield rules.UNKNOWN_KEY.at(document.span(key), message, f"Write `tools` {place}", fix)


def check_return_fields(agent: Agent) -> Iterator[Finding]:
    fields = agent.names_in("return_contract", "fields")
    return _duplicates(fields, "return field", "so `abby build` refuses the file")


def _duplicates(names: Iterable[tuple[str, Span]], noun: str, effect: str) -> Iterator[Finding]:
    seen: dict[str, Span] = {}
    for name, span in names:
        if (first := seen.setdefault(name, span)) is not span:
            message = f"the {noun} {quote(name)} is declared twice, {effect}"
            related = [Related(first, "first declared here")]
            yield DUPLICATE_NAME.at(span, message, "Remove or rename one", related=related)


def _unknown_native(agent: Agent, name: str, span: Span, taken: set[str]) -> Finding:
    """The finding for an unknown tool.

    The names that the fix writes are added to `taken`, so that no two fixes write the same name.
    """
    message = f"Abbyfile has no built-in tool {quote(name)}, {_STOPS}"
    words = re.split(r"[\s,]+", name)
    meant = [_NATIVE.get(word) or intended(word, BUILT_IN) or "" for word in words]
    if not all(meant):
        return UNKNOWN_TOOL.at(span, message, f"Its tools are {listing(BUILT_IN, 'and')}")
    replacement = ", ".join(meant)
    if len(meant) > 1 and not agent.is_dual:
        return UNKNOWN_TOOL.at(span, message, f"Write one item for each: `[{replacement}]`")
    if repeated := [word for word in BUILT_IN if meant.count(word) + (word in taken) > 1]:
        return UNKNOWN_TOOL.at(span, message, f"Name `{repeated[0]}` once")
    taken.update(meant)
    fix = Fix(f"Write `{replacement}`", (Edit(span.start, span.end, replacement),))
    as_written = agent.source.text[span.start : span.end] == name
    return UNKNOWN_TOOL.at(span, message, fix.title, fix if as_written else None)


def _check_per_tool_key(agent: Agent, name: str, *, sure: bool) -> Iterator[Finding]:
    """Report a `per_tool` key that names no tool.

    `sure` says that the agent's tools are known. If they are not, only a misspelling is reported.
    """
    document = agent.documents[-1]
    slot = document.slots.get((*agent.settings_path, BLOCK, "per_tool", name))
    if slot is None or slot.entry.key is None:
        return
    span, no_effect = document.key_span(slot), "so its budget does nothing"
    if name == INSTRUCTIONS_TOOL:
        yield rules.NO_EFFECT.at(
            span, f"the output of `{name}` is never cut, {no_effect}", "Remove the entry"
        )
    elif name in _NATIVE or name in MEMORY_TOOLS:
        remedy = f"Add `{_NATIVE[name]}` to `tools`" if name in _NATIVE else "Turn `memory` on"
        if sure:
            message = f"this agent does not have `{name}`, {no_effect}"
            yield rules.NO_EFFECT.at(span, message, f"{remedy}, or remove the entry")
    else:
        known = dict.fromkeys(
            [*islice(agent.served_tools, MOST_CANDIDATES), *_NATIVE, *MEMORY_TOOLS]
        )
        meant = intended(name, known) or BUILT_IN.get(intended(name, BUILT_IN) or "")
        fix = None
        if meant and meant not in agent.per_tool:
            fix = document.rewrite(slot.entry.key, meant, is_safe=sure or name in BUILT_IN)
        remedy = f"Write its MCP name, {quote(meant)}" if meant else did_you_mean(name, known) or ""
        own = f"This agent's tools are {listing(agent.served_tools, 'and')}"
        if meant or sure:
            message = f"no tool has the MCP name {quote(name)}, {no_effect}"
            yield UNKNOWN_TOOL.at(span, message, remedy or own, fix)
