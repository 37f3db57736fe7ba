"""From an agent's resolved budget to the shaper of one of its tools."""

from collections.abc import Iterator
from dataclasses import fields, replace
from functools import partial

from budgetlint.core.budget import OutputLimits
from budgetlint.core.config.layers import Layer
from budgetlint.core.config.units import format_size
from budgetlint.core.output.output import Output
from budgetlint.core.output.store import Store
from budgetlint.runtimes.abbyfile.files.agent import Agent
from budgetlint.runtimes.abbyfile.files.manifest import Listing
from budgetlint.runtimes.abbyfile.frontmatter.delimiters import GO_SPACE
from budgetlint.runtimes.abbyfile.output.shaper import AbbyfileShaper, Limits
from budgetlint.runtimes.abbyfile.resolve import BLOCK
from budgetlint.runtimes.abbyfile.tools import BUILT_IN, INSTRUCTIONS_TOOL

_SHELL = BUILT_IN["Bash"]
_CAPTURED_BYTES = 10 * 1024**2


def runtime_shaper(
    settings: Layer,
    tool: str | None,
    agent: Agent | None,
    listing: Listing | None,
    store: Store | None,
) -> AbbyfileShaper:
    limits, name = _limits(settings), tool or _SHELL
    if name == INSTRUCTIONS_TOOL:
        limits = replace(limits, on_overflow="passthrough")
    return AbbyfileShaper(
        limits, name, store, partial(_caveats, settings, agent, listing, name, limits)
    )


def output_limits(settings: Layer) -> OutputLimits:
    """Return the limits for our cutter. It saves the output unless the author chose otherwise."""
    limits = _limits(settings)
    if limits.on_overflow == "passthrough":
        return OutputLimits(None)
    return OutputLimits(
        max(limits.max_output_bytes, 0) or None,
        max(limits.max_output_lines, 0) or None,
        head_lines=max(limits.head_lines, 0),
        tail_lines=max(limits.tail_lines, 1),
        saves=limits.on_overflow == "spill" or settings[f"{BLOCK}.on_overflow"].origin == "default",
        bytes_setting=f"{BLOCK}.max_output_bytes",
        lines_setting=f"{BLOCK}.max_output_lines",
        decodes=False,
    )


def _limits(settings: Layer) -> Limits:
    return Limits(*(settings[f"{BLOCK}.{field.name}"].value for field in fields(Limits)))


def _caveats(
    settings: Layer,
    agent: Agent | None,
    listing: Listing | None,
    tool: str,
    limits: Limits,
    output: Output,
) -> Iterator[str]:
    if listing and not listing.binary:
        yield (
            "the manifest says `binary: false`, so no Abbyfile binary cuts the output of this "
            "agent's tools"
        )
    if tool == INSTRUCTIONS_TOOL:
        yield f"Abbyfile never cuts the output of `{tool}`"
    if tool == _SHELL and limits.on_overflow != "passthrough" and limits.exceeded_by(output):
        yield (
            "Abbyfile cuts this only if the command exits 0; `budget run` also cuts the output of "
            "a failure"
        )
    is_custom = agent is not None and tool in agent.custom_tools
    policy = settings["command_policy.max_output_bytes"].value
    captured = policy if policy > 0 else _CAPTURED_BYTES
    if (is_custom or tool == _SHELL) and output.size > captured:
        yield (
            f"Abbyfile stops capturing a command's output at {format_size(captured)}, so it would "
            "cut only that part, and never keep the end that is shown here"
        )
    if is_custom and _has_outer_space(output):
        yield (
            "Abbyfile trims the white space around a custom tool's output before it cuts it; this "
            "preview does not, so sizes and line counts can differ"
        )


def _has_outer_space(output: Output) -> bool:
    first = output.read(0, 4).decode(errors="replace")
    last = output.read(max(output.size - 4, 0)).decode(errors="replace")
    return first != first.lstrip(GO_SPACE) or last != last.rstrip(GO_SPACE)
