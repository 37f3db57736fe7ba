"""Limits that are too small for what must fit in them: a cut output, a prompt, or saved outputs."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from budgetlint.core.config.units import parse_go_duration
from budgetlint.core.findings import Finding, Rule
from budgetlint.core.output.tokens import utf16_length
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.abbyfile.output.shaper import marker, pointer
from budgetlint.runtimes.abbyfile.resolve import BLOCK, LARGEST_HINT
from budgetlint.runtimes.abbyfile.rules.checked_budget import CheckedBudget, ToolScope, example

_INLINE = """\
context_budget:
  per_tool:
    read_file:
      inline_large: true
      max_output_bytes: {}
"""

PREVIEW_EXCEEDS_CAP = Rule(
    "preview-exceeds-cap",
    "warning",
    "The head, the tail and the marker together have more lines than the line cap",
    "`max_output_lines` only decides when an output is cut, not how much of it is kept. With a "
    "cap of 50 and the default head and tail, the model gets 141 lines, and an output of 51 to "
    "140 lines grows by a marker.",
    bad=example("context_budget:\n  max_output_lines: 50\n"),
    good=example("context_budget:\n  max_output_lines: 50\n  head_lines: 19\n  tail_lines: 30\n"),
)
BYTE_CAP_TOO_SMALL = Rule(
    "byte-cap-too-small",
    "warning",
    "The byte cap is too small for the marker, or for the pointer to the saved output",
    "The model gets a cut output with no sign that it was cut, or a pointer and no output. The "
    "cap counts bytes, not kilobytes or tokens.",
    bad=example("context_budget:\n  max_output_bytes: 32\n"),
    good=example("context_budget:\n  max_output_bytes: 32768\n"),
)
INLINE_LARGE_CAP = Rule(
    "inline-large-cap",
    "error",
    f"The byte cap of an `inline_large` tool is not between 1 and {LARGEST_HINT}",
    "`abby build` refuses the agent. If only config.yaml causes the problem, the agent runs, but "
    "its size hint is lowered or dropped, and the finding is a warning.",
    bad=example(_INLINE.format(600000)),
    good=example(_INLINE.format(300000)),
)


def check_caps(subject: CheckedBudget) -> Iterator[Finding]:
    for scope in subject.scopes:
        if scope.cuts:
            yield from _check_line_cap(subject, scope)
            yield from _check_byte_cap(subject, scope)


def _check_line_cap(subject: CheckedBudget, scope: ToolScope) -> Iterator[Finding]:
    fields = "max_output_lines", "head_lines", "tail_lines"
    cap, head, tail = (scope(field).value for field in fields)
    if not 0 < cap < head + tail + 1 or not subject.is_sure_of(*fields, "on_overflow"):
        return
    if subject.agent is None and not all(scope(field).span for field in fields):
        return  # the agent's frontmatter may set the others
    base_cuts = subject.scopes[0].cuts
    if place := scope.where_set(*fields, *([] if base_cuts else ["on_overflow"])):
        yield PREVIEW_EXCEEDS_CAP.at(
            place[0],
            f"{head} head lines, {tail} tail lines and the marker make {head + tail + 1}, so the "
            f"model gets more than the cap of {cap}{scope.for_tool}",
            f"Lower `head_lines` and `tail_lines` to {cap - 1} together, or raise the cap",
            related=place[1],
        )


def _check_byte_cap(subject: CheckedBudget, scope: ToolScope) -> Iterator[Finding]:
    cap = scope("max_output_bytes").value
    fields, needed, what = ["max_output_bytes"], len(marker(0, cap + 1)), "the marker"
    if scope("on_overflow").value == "spill" and cap >= needed:
        # The shortest URI that a spill can have, so that the finding holds on every machine.
        name = subject.agent.name if subject.agent else "a"
        needed += len(pointer(f"memory://{name}/spill-{scope.tool or 'read_file'}-{'0' * 12}"))
        fields, what = [*fields, "on_overflow"], "the marker and the pointer to the saved output"
    if 0 < cap < needed and (place := scope.where_set(*fields)):
        yield BYTE_CAP_TOO_SMALL.at(
            place[0],
            f"{cap} bytes are too few for {what}{scope.for_tool}, so no output fits",
            f"Raise the cap well above {needed}; for {cap} KB, write {cap * 1024}",
            related=place[1],
        )


def check_inline_large(subject: CheckedBudget) -> Iterator[Finding]:
    resolution, name = subject.resolution, f"{BLOCK}.max_output_bytes"
    for tool, own in resolution.per_tool.items():
        inline = resolution.inlines(tool)
        if not inline or not inline.span or not subject.is_sure_of("max_output_bytes"):
            continue
        compiled, effective = (
            own.get(name, resolution.compiled[name]),
            resolution.for_tool(tool)[name],
        )
        needs = f"`inline_large` needs a byte cap of 1 to {LARGEST_HINT}, and {quote(tool)} has"
        if not 0 < compiled.value <= LARGEST_HINT:
            yield INLINE_LARGE_CAP.at(
                inline.span,
                f"{needs} {compiled.value or 'none'}, so `abby build` refuses the file",
                "Give the tool a `max_output_bytes` in that range",
                related=compiled.related("the cap is set here"),
            )
        elif effective.span and not 0 < effective.value <= LARGEST_HINT:
            fate = "clamps" if effective.value > 0 else "drops"
            yield INLINE_LARGE_CAP.at(
                effective.span,
                f"{needs} {max(effective.value, 0) or 'none'}, so Abbyfile {fate} its size hint",
                "Keep the override in that range, or give the tool a cap of its own",
                related=inline.related("`inline_large` is set here"),
            )._replace(severity="warning")


_DEFAULT_CHARS = 4096
_VARIABLE = "CLAUDE_CODE_MAX_MCP_DESCRIPTION_LENGTH"
_LONG_PROMPT = "Run the tests. " * 280

EAGER_PROMPT_TOO_LONG = Rule(
    "eager-prompt-too-long",
    "warning",
    "An eager prompt is longer than Claude Code reads",
    "Claude Code cuts a server's instructions at 4,096 characters (2,048 before 2.1.296), unless "
    f"`{_VARIABLE}` in the project's settings gives another length. In eager mode there is no "
    "`get_instructions` tool, so the model never sees the rest.",
    bad=example("context_budget:\n  eager_instructions: true\n", prompt=_LONG_PROMPT),
    good=example("context_budget:\n  eager_instructions: false\n", prompt=_LONG_PROMPT),
)


def check_eager_prompt(subject: CheckedBudget, workspace: Workspace) -> Iterator[Finding]:
    eager = subject.scopes[0]("eager_instructions")
    if not (eager.value and eager.span and subject.agent):
        return
    length = utf16_length(subject.agent.prompt)
    most = workspace.above(subject.agent.source.path, _length_set_in) or _DEFAULT_CHARS
    if length > most:
        yield EAGER_PROMPT_TOO_LONG.at(
            eager.span,
            f"the prompt has {length:,} characters, and Claude Code cuts eager instructions at "
            f"{most:,}, so the model never sees the rest",
            f"Shorten the prompt, set `eager_instructions: false`, or raise `{_VARIABLE}`",
        )


def _length_set_in(workspace: Workspace, folder: Path) -> int | None:
    """The length that a folder's Claude Code settings allow.

    Their faults are reported elsewhere.
    """
    for name in ("settings.local.json", "settings.json"):
        with suppress(OSError, ValueError, RecursionError, LookupError, TypeError):
            text = workspace.read(folder / ".claude" / name).text_without_bom
            written = json.loads(text)["env"][_VARIABLE]
            return int(written) if isinstance(written, str) and written.isdecimal() else 0
    return None


_CONFIG = "context_budget:\n  on_overflow: spill\nmemory_limits:\n  max_keys: 100\n"

SPILL_FILLS_MEMORY = Rule(
    "spill-fills-memory",
    "warning",
    "Saved outputs fill a limited memory, or are too large for it",
    "With memory on, each output that `on_overflow: spill` saves is one more key in the agent's "
    "own store. Without a `ttl`, these keys never expire. When the memory is full, saving an "
    "output fails, and so does `memory_write`. An output larger than `max_value_bytes` is never "
    "saved.",
    bad={".abbyfile/tester/config.yaml": _CONFIG},
    good={".abbyfile/tester/config.yaml": _CONFIG + "  ttl: 72h\n"},
)


def check_spills(subject: CheckedBudget) -> Iterator[Finding]:
    if subject.overrides is None or (subject.agent and not subject.agent.memory):
        return
    spilling = [s for s in subject.scopes if s.cuts and s("on_overflow").value == "spill"]
    if not spilling:
        return
    settings = subject.resolution.base
    related = spilling[0]("on_overflow").related("the saving of outputs is turned on here")
    expires = (parse_go_duration(settings["memory_limits.ttl"].value) or 0) > 0
    for field in ("max_keys", "max_total_bytes"):
        limit = settings[f"memory_limits.{field}"]
        if limit.span and limit.value > 0 and not expires and subject.is_sure_of("ttl"):
            yield SPILL_FILLS_MEMORY.at(
                limit.span,
                f"saved outputs count toward `{field}` and never expire, so `memory_write` will "
                "fail",
                "Set `memory_limits.ttl` and run `budget memory gc`, or run `budget spill gc`",
                related=related,
            )
            break
    largest = settings["memory_limits.max_value_bytes"]
    cap = max((scope("max_output_bytes") for scope in spilling), key=lambda setting: setting.value)
    if largest.span and 0 < largest.value <= cap.value:
        yield SPILL_FILLS_MEMORY.at(
            largest.span,
            f"an output over the cap of {cap.value} bytes cannot fit, so it is never saved",
            "Raise `max_value_bytes` above `max_output_bytes`",
            related=related + cap.related("the cap is set here"),
        )
