"""Resolves each tool's entry of `toolOutputLimits`, and reports entries that cannot work."""

from collections.abc import Iterator

from budgetlint.core.config.document import Slot
from budgetlint.core.config.layers import Layer, Setting
from budgetlint.core.config.spelling import did_you_mean
from budgetlint.core.findings import Finding
from budgetlint.core.rules import NO_EFFECT
from budgetlint.core.wording import listing, quote
from budgetlint.runtimes.claude_code import native
from budgetlint.runtimes.claude_code.hook.notices import PLACEHOLDER, placeholders_of
from budgetlint.runtimes.claude_code.rules import MOOT_LIMIT, UNKNOWN_PLACEHOLDER
from budgetlint.runtimes.claude_code.settings.file import SCHEMA, SettingsFile
from budgetlint.runtimes.claude_code.tools import (
    MCP,
    SETTING,
    cap_field,
    family_of,
    key_of,
    keys_for,
)


def limits_of(tool: str, resolved: Layer) -> Layer:
    """Every field, by dotted name. A tool that cannot have a limit has none."""
    entry = SCHEMA.at(SETTING, tool) if family_of(tool) else None
    limits = {}
    for name, field in entry.properties.items() if entry else ():
        winner = Setting(field.default, "default", field)
        for key in keys_for(tool):
            if (own := resolved.get(key_of(key, name))) and own.origin != "default":
                written = [each for each in own.shadows if each.origin != "default"]
                shadows = (*written, winner._replace(shadows=()), *winner.shadows)
                note = "" if key == tool.lower() else f"from {key}"
                winner = own._replace(note=note, shadows=shadows)
        limits[key_of(tool, name)] = winner
    return limits


def split_name(name: str) -> tuple[str, str]:
    """The tool and the field in a dotted name, with or without its block. Either may be absent."""
    bare = "" if name == SETTING else name.removeprefix(f"{SETTING}.")
    tool, _, field = bare.rpartition(".")
    if family_of(tool):
        return tool, field
    return (bare, "") if family_of(bare) else ("", bare)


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
