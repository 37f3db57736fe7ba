"""Settings that Gemini CLI accepts, but that do not do what they say."""

from collections.abc import Iterator

from budgetlint.core.config.config_file import ConfigFile
from budgetlint.core.config.document import Document, Slot
from budgetlint.core.config.layers import Layer
from budgetlint.core.findings import Finding
from budgetlint.core.rules import CLAMPED_VALUE, INVALID_VALUE, NO_EFFECT, ZERO_NOT_OFF
from budgetlint.core.syntax.tree import dotted
from budgetlint.core.wording import quote
from budgetlint.runtimes.gemini.settings_file import CAP, COMPRESSION, SCHEMA, THRESHOLD

_SWITCHES = [name for name in SCHEMA.leaves if name.startswith("experimental.")]
_SHORTEST_NOTICE = 250


def pipeline_switch(settings: Layer) -> str | None:
    """The name of the setting that turns the experimental pipeline on, if one does."""
    return next((name for name in _SWITCHES if name in settings and settings[name].value), None)


def check(file: ConfigFile, resolved: Layer) -> Iterator[Finding]:
    document, switch = file.document, pipeline_switch(resolved)
    for path, slot in document.slots.items():
        name, span = dotted(path), document.value_span(slot)
        if not document.get(*path) or not slot.field.type or slot.field.properties:
            continue
        if "valid" in slot.field.effects:
            message = f"{quote(slot.name)} does nothing: {slot.field.effects['valid'].text}"
            yield NO_EFFECT.at(span, message, "Remove it")
        elif switch and name in (THRESHOLD, COMPRESSION):
            message = f"Gemini CLI ignores {quote(slot.name)} while its experimental pipeline is on"
            related = resolved[switch].related("turned on here")
            yield NO_EFFECT.at(span, message, "Remove one of the two", related=related)
        elif name == THRESHOLD:
            yield from _check_threshold(document, slot)
        elif name == COMPRESSION:
            yield from _check_compression(document, slot)
        elif slot.name == "maxSessionTurns" and slot.value == 0:
            message = (
                "0 does not turn this limit off: a headless run exits before its first request"
            )
            yield ZERO_NOT_OFF.at(span, message, "Write -1 for no limit")
        elif slot.name == "maxTurns" and slot.value <= 0:
            message = f"{slot.value} does not turn this limit off: the sub-agent is stopped at once"
            yield ZERO_NOT_OFF.at(span, message, "Write a high number instead")


def _check_threshold(document: Document, slot: Slot) -> Iterator[Finding]:
    span, most = document.value_span(slot), CAP // 1000 * 1000
    if slot.value <= 0 or slot.value > CAP - _SHORTEST_NOTICE:
        message = (
            f"Gemini CLI still stops a result at {CAP:,} bytes, and then keeps only its start, so "
            "the last lines and the exit code are lost"
        )
        yield CLAMPED_VALUE.at(span, message, f"Write {most} or less, but above 0, to keep the end")
    elif slot.value % 1:
        message = f"Gemini CLI takes {slot.value} as a number of characters, including the fraction"
        yield _as_warning(INVALID_VALUE.at(span, message, "Write a whole number, such as 40000"))


def _check_compression(document: Document, slot: Slot) -> Iterator[Finding]:
    span, remedy = document.value_span(slot), "Write a share of the window, between 0 and 1"
    if slot.value == 0:
        message = f"0 does not turn compression off: Gemini CLI takes it as {slot.field.default}"
        yield ZERO_NOT_OFF.at(span, message, remedy)
    elif slot.value < 0:
        message = "below 0, Gemini CLI tries to compress the history before every request"
        yield _as_warning(INVALID_VALUE.at(span, message, remedy))
    elif slot.value > 1:
        message = f"this is {slot.value} times the window, so Gemini CLI never compresses"
        if 5 <= slot.value <= 100:
            remedy = f"For {slot.value}%, write {slot.value / 100:g}"
        yield _as_warning(INVALID_VALUE.at(span, message, remedy))


def _as_warning(finding: Finding) -> Finding:
    """The finding as a warning, since Gemini CLI refuses no value for its range."""
    return finding._replace(severity="warning")
