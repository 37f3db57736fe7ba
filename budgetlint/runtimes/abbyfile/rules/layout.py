"""Files that Abbyfile does not split into blocks as their author meant."""

from bisect import bisect_left
from collections.abc import Iterator

from budgetlint.core.findings import Edit, Finding, Fix, Related, Rule
from budgetlint.core.syntax.source import BOM, Span
from budgetlint.runtimes.abbyfile.files.agent import Agent
from budgetlint.runtimes.abbyfile.frontmatter.delimiters import (
    MOST_STRAY_DELIMITERS,
    Delimiter,
    fences,
)

_ONE_BLOCK = "---\nname: tester\nabbyfile:\n  tools: [Read]\n---\n"

MISSING_FRONTMATTER = Rule(
    "missing-frontmatter",
    "error",
    "The frontmatter is missing or is not closed",
    "`abby build` refuses the file. Each block starts and ends with a line of three dashes.",
    bad={"tester.md": _ONE_BLOCK.removesuffix("---\n") + "\nRun the tests.\n"},
    good={"tester.md": _ONE_BLOCK + "\nRun the tests.\n"},
)
BYTE_ORDER_MARK = Rule(
    "byte-order-mark",
    "error",
    "The agent file starts with a byte order mark",
    "Some Windows editors put the invisible U+FEFF at the start of a file. It hides the first "
    "`---` from Abbyfile, which then misses the frontmatter or the name.",
    bad={"tester.md": BOM + _ONE_BLOCK},
    good={"tester.md": _ONE_BLOCK},
)
STRAY_DELIMITER = Rule(
    "stray-delimiter",
    "error",
    "A `---` line in text counts as a delimiter",
    "Abbyfile counts every `---` line, even indented or in a code fence, and reads a file that "
    "has four as two blocks. The settings under `abbyfile` and the start of the prompt are then "
    "lost. The fix writes `----`, which Markdown shows in the same way.",
    bad={"tester.md": _ONE_BLOCK + "\nRun them.\n\n---\n# Report\n---\n\nBe brief.\n"},
    good={"tester.md": _ONE_BLOCK + "\nRun them.\n\n----\n# Report\n----\n\nBe brief.\n"},
)

_MOST_RELATED = 3


def check_layout(agent: Agent) -> Iterator[Finding]:
    source, layout = agent.source, agent.layout
    if source.has_bom:
        yield BYTE_ORDER_MARK.at(
            Span(source, 0, 1),
            "a byte order mark hides the first `---`, so `abby build` refuses the file",
            "Save the file as UTF-8 without a BOM",
            Fix("Remove the byte order mark", (Edit(0, 1, ""),), is_safe=True),
        )
    if layout.unclosed:
        message = "this block is never closed, so `abby build` refuses the file"
        span = _span(agent, layout.unclosed)
        yield MISSING_FRONTMATTER.at(span, message, "End it with a `---` line")
    elif layout.unopened:
        start = layout.blocks[1][0]
        yield MISSING_FRONTMATTER.at(
            _span(agent, layout.unopened),
            "no `---` opens the block that ends here, so Abbyfile never reads its settings",
            "Start the second block with a `---` line of its own",
            Fix("Open the block", (Edit(start, start, "---" + source.newline_at(start)),)),
        )
    elif not layout.blocks:
        yield _no_frontmatter(agent)
    in_block = [stray for stray in layout.stray_delimiters if stray.start < layout.body_start]
    in_prompt = [stray for stray in layout.stray_delimiters if stray.start >= layout.body_start]
    if in_block:
        effect = "ends the frontmatter for Abbyfile, although it is indented"
        is_prose = all(_in_description(agent, stray) for stray in in_block)
        yield _stray(agent, in_block, effect, in_block if is_prose else [])
    if in_prompt:
        # The fix leaves examples in code alone. One `---` may stay, since three make one block.
        quoted = {stray for stray in in_prompt if stray.dashes > stray.start}
        for fence in fences(source.text, layout.body_start):
            quoted.update(_within(in_prompt, fence))
        changeable = [stray for stray in in_prompt if stray not in quoted and len(quoted) < 2]
        effect = "opens a second block for Abbyfile, which drops `abbyfile` and the prompt above"
        yield _stray(agent, in_prompt, effect, changeable)


def _in_description(agent: Agent, stray: Delimiter) -> bool:
    """Whether the line is in a `description`. Elsewhere a fourth dash would change the meaning."""
    slots = (slot for document in agent.documents for slot in document.slots.values())
    entries = (slot.entry for slot in slots if slot.name == "description")
    return any(entry.start < stray.dashes < entry.end for entry in entries)


def _within(stray_delimiters: list[Delimiter], fence: range) -> list[Delimiter]:
    return stray_delimiters[
        bisect_left(stray_delimiters, (fence.start,)) : bisect_left(stray_delimiters, (fence.stop,))
    ]


def _no_frontmatter(agent: Agent) -> Finding:
    span = Span(agent.source, 0, agent.source.line_end(0))
    if "\r" in agent.source.text and "\n" not in agent.source.text:
        message = "the lines end in CR without LF, so Abbyfile finds no `---` and refuses the file"
        return MISSING_FRONTMATTER.at(span, message, "Save it with LF or CRLF line endings")
    message = "the file has no frontmatter, so `abby build` refuses it"
    remedy = "Start it with a block between `---` lines that contains `name` and `abbyfile`"
    return MISSING_FRONTMATTER.at(span, message, remedy)


def _stray(
    agent: Agent, stray_delimiters: list[Delimiter], effect: str, changed: list[Delimiter]
) -> Finding:
    edits = tuple(
        Edit(s.dashes, s.dashes, "-")
        for s in changed
        if len(stray_delimiters) < MOST_STRAY_DELIMITERS
    )
    return STRAY_DELIMITER.at(
        _span(agent, stray_delimiters[0]),
        f"this `---` {effect}",
        "Write `----` instead" if edits else "Change these lines, or use the two-block form",
        Fix("Write `----`", edits) if edits else None,
        [
            Related(_span(agent, stray), "this one counts too")
            for stray in stray_delimiters[1:][:_MOST_RELATED]
        ],
    )


def _span(agent: Agent, delimiter: Delimiter) -> Span:
    return Span(agent.source, delimiter.dashes, delimiter.dashes + 3)
