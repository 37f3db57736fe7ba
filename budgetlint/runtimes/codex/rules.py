"""Values that Codex accepts, and that do not do what they say."""

from collections.abc import Iterator, Sequence

from budgetlint.core import rules
from budgetlint.core.config.config_file import ConfigFile
from budgetlint.core.config.document import Slot
from budgetlint.core.config.layers import Layer, Setting
from budgetlint.core.findings import Effect, Finding
from budgetlint.core.instructions import first_lost_line
from budgetlint.core.syntax.source import Source
from budgetlint.core.syntax.tree import dotted
from budgetlint.core.wording import count, quote
from budgetlint.runtimes.codex.config_file import (
    COMPACTION,
    COMPACTION_SCOPE,
    DOC_LIMIT,
    FALLBACKS,
    MARKERS,
    OUTPUT_LIMIT,
    SILENT,
    SKILLS,
    WINDOW,
    CodexFile,
)
from budgetlint.runtimes.codex.instructions import Instructions, is_file_name
from budgetlint.runtimes.codex.models import MOST_SKILL_TOKENS, UNKNOWN, Model, limits_under
from budgetlint.runtimes.codex.places import INSTRUCTIONS
from budgetlint.runtimes.codex.shaper import CALL_LIMIT

_DROPS_ROLE = Effect("Codex drops the role with a warning")
_AT_ZERO = {
    OUTPUT_LIMIT: "the model gets a marker in place of every tool's output",
    WINDOW: "Codex compacts the history at once",
    COMPACTION: "Codex compacts the history at once",
}


def _valid(file: ConfigFile, name: str) -> Slot | None:
    slot = file.document.get(*name.split("."))
    return slot if slot and slot.path not in file.document.invalid else None


def zero_findings(file: ConfigFile) -> Iterator[Finding]:
    for name, effect in _AT_ZERO.items():
        if (slot := _valid(file, name)) and slot.value <= 0:
            message = f"{slot.value} does not switch {quote(name)} off: {effect}"
            remedy = "Remove it for the model's default, or write a larger number"
            yield rules.ZERO_NOT_OFF.at(file.document.value_span(slot), message, remedy)


def clamp_findings(file: ConfigFile, model: Model, stacked: Layer) -> Iterator[Finding]:
    whose = quote(model.slug)
    if model is UNKNOWN:
        whose = f"{quote(stacked['model'].value)}, which it does not know"
    elif stacked["model"].origin == "default":
        whose = f"its default model, {whose}"
    bounds = {
        OUTPUT_LIMIT: (
            CALL_LIMIT.amount,
            "for the shell and for scripts, unless the model asks for more",
        ),
        SKILLS: (MOST_SKILL_TOKENS, "on every model"),
        WINDOW: (model.max_window, f"on {whose}"),
    }
    window = limits_under(model, stacked)[WINDOW].value
    if window and window > 0:
        percent = 90 if stacked[COMPACTION_SCOPE].value == "total" else 95
        bounds[COMPACTION] = (
            window * percent // 100,
            f"({percent}% of the window of {window} on {whose})",
        )
    for name, (most, where) in bounds.items():
        if (slot := _valid(file, name)) and most is not None and slot.value > most:
            message = f"{quote(name)} is {slot.value}, but Codex stops at {most} {where}"
            span = file.document.value_span(slot)
            yield rules.CLAMPED_VALUE.at(span, message, f"Write {most} or less")


def code_mode_findings(file: ConfigFile, names: Sequence[str], model: Setting) -> Iterator[Finding]:
    for name in names:
        if (limit := file.layer.get(name)) and limit.span:
            yield rules.NO_EFFECT.at(
                limit.span,
                f"`output_token_limit` has no effect, since {quote(model.value)} calls tools "
                "from a script (code mode)",
                f"Use {quote(OUTPUT_LIMIT)}, or list the server's `mcp__NAME` in "
                "`features.code_mode.direct_only_tool_namespaces`",
                related=model.related("the model"),
            )


def no_effect_findings(file: ConfigFile, stacked: Layer) -> Iterator[Finding]:
    document = file.document
    for path, slot in document.slots.items():
        if path[:-1] == (FALLBACKS,) and document.get(*path) and not is_file_name(slot.value):
            message = f"{quote(slot.value)} is a path and not a file's name, so {SILENT.text}"
            remedy = "Name a file that is in the folder itself"
            yield rules.NO_EFFECT.at(document.value_span(slot), message, remedy)
    if (
        file.scope == "project"
        and (markers := _valid(file, MARKERS))
        and markers.value != stacked[MARKERS].value
    ):
        message = (
            f"{quote(MARKERS)} has no effect in a project's file, because Codex needs this "
            "setting to find that file"
        )
        yield rules.NO_EFFECT.at(
            document.value_span(markers), message, "Move it to `~/.codex/config.toml`"
        )
    for main, paths in document.spellings.items():
        for alias in [path for path in paths if file.is_read(path)][1:]:
            message = f"{quote(dotted(main))} is set as well, so Codex ignores this with a warning"
            yield rules.NO_EFFECT.at(document.key_span(document.slots[alias]), message, "Keep one")


def role_findings(source: Source) -> Iterator[Finding]:
    """Report limits in a sub-agent's file: Codex accepts them, but ignores them."""
    file = CodexFile(source)
    for fault in file.document.findings:
        yield fault._replace(effect=_DROPS_ROLE) if fault.stops_runtime else fault
    for name in (OUTPUT_LIMIT, DOC_LIMIT, WINDOW, COMPACTION):
        if slot := _valid(file, name):
            message = f"a sub-agent keeps its parent's {quote(name)}, so {SILENT.text}"
            remedy = "Remove it, or set it for all in config.toml"
            yield rules.MISPLACED_KEY.at(file.document.key_span(slot), message, remedy)


def cut_findings(
    source: Source, loaded: Sequence[Instructions], settings: Layer
) -> Iterator[Finding]:
    """Report the text of an AGENTS.md that is cut in a session that starts in its folder."""
    for file in loaded:
        if file.source is source and file.lost:
            span = first_lost_line(source, file.bytes_left)
            related = settings[DOC_LIMIT].related("the limit")
            yield rules.TEXT_CUT.at(span, *_loss(file, "this file", settings), related=related)


def fallback_findings(
    config: ConfigFile, loaded: Sequence[Instructions], settings: Layer
) -> Iterator[Finding]:
    """Report cut text in the files that `project_doc_fallback_filenames` names."""
    span = config.layer[FALLBACKS].span
    for file in loaded:
        if span and file.lost and (name := file.source.path.name) not in INSTRUCTIONS:
            yield rules.TEXT_CUT.at(span, *_loss(file, quote(name), settings))


def _loss(file: Instructions, name: str, settings: Layer) -> tuple[str, str]:
    """Return the message and the remedy for a file that is cut."""
    limit = settings[DOC_LIMIT].value
    spent = limit - file.bytes_left
    amount = (
        f"only {file.bytes_left:,} of the {count(file.size, 'byte')}" if file.bytes_left else "none"
    )
    cause = f"{quote(DOC_LIMIT)} is {limit}"
    cause += f", and the files above it take {spent:,}" if spent else ""
    message = f"Codex loads {amount} of {name}, and does not tell the model: {cause}"
    return (
        message,
        f"Shorten {'them' if spent else 'it'}, or raise the limit in `.codex/config.toml`",
    )
