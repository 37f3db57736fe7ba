"""Entries of `toolOutputLimits` that are valid, yet do not do what they say."""

from collections.abc import Iterator

from budgetlint.core.config.document import Slot
from budgetlint.core.config.layers import Layer
from budgetlint.core.config.spelling import did_you_mean
from budgetlint.core.findings import Finding, Rule
from budgetlint.core.hooks.rules import example_settings
from budgetlint.core.rules import NO_EFFECT
from budgetlint.core.wording import listing, quote
from budgetlint.runtimes.claude_code import native
from budgetlint.runtimes.claude_code.hook.notices import PLACEHOLDER, placeholders_of
from budgetlint.runtimes.claude_code.settings.file import SettingsFile
from budgetlint.runtimes.claude_code.settings.tool_limits import limits_of
from budgetlint.runtimes.claude_code.tools import MCP, SETTING, cap_field, family_of, key_of

UNKNOWN_PLACEHOLDER = Rule(
    "unknown-placeholder",
    "warning",
    "A truncation message has a placeholder that is not filled",
    "The model reads it as written, braces and all. Bash, Read and MCP tools fill `{bytes}` and "
    "`{lines}`; Grep and Glob fill `{total}` and `{shown}`.",
    bad=example_settings("grep", maxResults=50, truncationMessage="{count} in all"),
    good=example_settings("grep", maxResults=50, truncationMessage="{total} in all"),
)
MOOT_LIMIT = Rule(
    "moot-limit",
    "warning",
    "One of Claude Code's own limits comes first",
    "Glob returns at most 500 paths. Bash output over 30,000 bytes (`bashOutputMaxChars`) "
    "and an MCP result over 50,000 are saved to a file, and the model gets a 2 KB preview. An MCP "
    "server can raise that for its own tools: the hook takes a `maxBytes` of 50,000 or more to "
    "mean that it has, and applies it as written.",
    bad=example_settings("glob", maxResults=600),
    good=example_settings("glob", maxResults=50),
)


def check_limits(file: SettingsFile, resolved: Layer) -> Iterator[Finding]:
    for _, slot in file.valid_slots():
        if slot.path[0] != SETTING:
            continue
        tool, span = str(slot.path[1]), file.document.value_span(slot)
        if slot.name == "truncationMessage":
            yield from _check_placeholders(file, tool, slot)
        elif slot.name == cap_field(tool):
            ceiling, fact = _native_limit(tool, resolved)
            if ceiling and slot.value >= ceiling:
                message = f"{fact}, before a limit of {slot.value:,} applies"
                yield MOOT_LIMIT.at(span, message, f"Set it below {ceiling:,}, or remove it")
        elif slot.name == "contextLines":
            limits = limits_of(tool, resolved)
            if not all(limits[key_of(tool, end)].value for end in ("preserveStart", "preserveEnd")):
                message = "`contextLines` does nothing unless both the start and the end are kept"
                yield NO_EFFECT.at(span, message, "Turn on `preserveStart` and `preserveEnd`")


def _check_placeholders(file: SettingsFile, tool: str, slot: Slot) -> Iterator[Finding]:
    known = [f"{{{name}}}" for name in placeholders_of(tool)]
    unknown = [match[0] for match in PLACEHOLDER.finditer(slot.value) if match[0] not in known]
    if unknown:
        message = f"{quote(tool)} does not fill {quote(unknown[0])}, so the model reads it as it is"
        remedy = did_you_mean(unknown[0], known) or f"Use {listing(known)}"
        yield UNKNOWN_PLACEHOLDER.at(file.document.value_span(slot), message, remedy)


def _native_limit(tool: str, resolved: Layer) -> tuple[int, str]:
    """Claude Code's own limit on a tool, and a clause on it. 0 where the model can lift it."""
    family = family_of(tool)
    if family == "glob":
        return native.GLOB_RESULTS, f"Glob itself stops at {native.GLOB_RESULTS} paths"
    if family == "bash":
        size = native.NativeLimits.of(tool, resolved).inline_size
        return size, f"Claude Code turns output over {size:,} bytes into a 2 KB preview"
    if family == MCP:
        return native.SAVED_ABOVE_CHARS, (
            "unless the server asks for more, Claude Code turns a result over "
            f"{native.SAVED_ABOVE_CHARS:,} characters into a 2 KB preview"
        )
    return 0, ""
