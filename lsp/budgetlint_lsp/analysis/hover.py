"""What a key means, which value is in effect, and what it does to an output."""

from budgetlint.core.config.layers import Setting
from budgetlint.core.config.schema import Field
from budgetlint.core.config.values import expected
from budgetlint.core.output.tokens import TokenEstimator
from budgetlint.core.syntax.source import Source, Span
from budgetlint.core.workspace import Workspace
from budgetlint_lsp.analysis.analysed_file import AnalysedFile, CursorPlace
from budgetlint_lsp.analysis.describing import (
    as_text,
    code,
    describe_choice,
    describe_field,
    describe_value,
)
from budgetlint_lsp.analysis.preview import sample_preview
from budgetlint_lsp.analysis.startup_cost import startup_costs
from budgetlint_lsp.analysis.unwritten import unwritten_settings


def hover(subject: AnalysedFile, offset: int) -> tuple[Span, str] | None:
    """The key or value at the offset, and Markdown about it."""
    if subject.is_draft and subject.document_at(offset):
        return None  # A finished block that we do not recognise is another program's.
    subject = subject.closed_at(offset)
    whole = subject.repaired()
    line = slice(subject.source.line_start(offset), subject.source.line_end(offset))
    is_kept = whole.source.text[line] == subject.source.text[line]
    if is_kept and (place := whole.place_at(offset)):
        return _about_place(whole, place, offset, is_repaired=whole is not subject)
    return None if whole is subject else _about_word(subject, offset)


def about_cost(source: Source, workspace: Workspace, offset: int) -> tuple[Span, str] | None:
    """On a file's first line, what the file adds to every request."""
    first = Span(source, source.line_starts[0], source.line_end(0))
    costs = startup_costs(source, workspace) if offset <= first.end else []
    return (first, "\n\n".join(cost.explanation for cost in costs)) if costs else None


def _about_word(subject: AnalysedFile, offset: int) -> tuple[Span, str] | None:
    """A hover from the schema alone, where the text does not parse."""
    if not (found := subject.cursor_at(offset)):
        return None
    document, word = found[0], found[1].word
    written = subject.source.text[word.start : word.end].strip("\"'")
    path = (*word.path, written) if word.is_key else word.path
    if not written or not path or not (field := document.schema.at(*path)):
        return None
    if not isinstance(name := path[-1], str) or not (field.types or field.description):
        return None
    return Span(subject.source, word.start, word.end), "\n\n".join(_meaning(name, field))


def _meaning(name: str, field: Field, estimator: TokenEstimator | None = None) -> list[str]:
    heading = f"**{code(name)}**"
    if "x-holds" in field.schema:
        heading += f": {expected(Field(field.schema['x-holds']))}, in quotes"
    elif field.types:
        heading += f": {expected(field)}"
    return [heading, *describe_field(field, estimator)]


def _about_place(
    subject: AnalysedFile, place: CursorPlace, offset: int, *, is_repaired: bool
) -> tuple[Span, str] | None:
    document, slot, _ = place
    key = document.key_span(slot)
    unwritten = unwritten_settings(subject).get(key.start, {})
    if not unwritten and not place.is_ours():
        return None
    budget = subject.budget(document)
    field = slot.field
    if not field.description and isinstance(slot.path[-1], int):
        field = document.slots[slot.path[:-1]].field
    paragraphs = _meaning(slot.name, field, budget.token_estimator if budget else None)
    if meaning := describe_choice(field, slot.value):
        paragraphs.append(f"{code(slot.value)}: {meaning}")
    effects = []
    if setting := subject.setting(place):
        effects += _effect(subject, place, setting) + _caveats(subject, place)
    for name, each in unwritten.items():
        effects.append(f"**In effect for {code(name)}:** {_describe(subject, place, each)}")
    if budget and (place.is_tool_entry or "x-strategy" in slot.field.schema):
        tool = place.tool or budget.tool_of(subject.setting_name(place) or "")
        effects += sample_preview(budget, tool)
    if subject.failure:
        paragraphs.append(f"The value in effect is not known: {code(subject.failure)}")
    if effects and is_repaired:
        effects.append("This leaves out the lines that do not parse.")
    span = key if offset <= key.end else document.value_span(slot)
    return span, "\n\n".join(paragraphs + effects)


def _effect(subject: AnalysedFile, place: CursorPlace, setting: Setting) -> list[str]:
    scope = f" for {code(place.tool)}" if place.tool else ""
    hidden = [f"Hides {_describe(subject, place, each)}" for each in setting.shadows if each.span]
    return [f"**In effect{scope}:** {_describe(subject, place, setting)}", *hidden]


def _describe(subject: AnalysedFile, place: CursorPlace, setting: Setting) -> str:
    budget = subject.budget(place.document)
    text = describe_value(setting.field, setting.value, budget.token_estimator if budget else None)
    if setting.value is not None or setting.span:
        text += f" from {setting.origin}"
    if span := setting.span:
        text += f", {_describe_place(subject, place, span)}"
    return f"{text} ({as_text(setting.note)})" if setting.note else text


def _caveats(subject: AnalysedFile, place: CursorPlace) -> list[str]:
    budget = subject.budget(place.document)
    if reason := subject.ignored_because(place):
        return [f"The runtime ignores this file: {as_text(reason)}."]
    if budget and budget.refusals:
        place_of_fault = _file_and_line(subject, span := budget.refusals[0].span)
        refused = "this file" if span.source.path == subject.source.path else place_of_fault
        return [f"The runtime refuses {refused} in its current state, so this is a best guess."]
    if budget and budget.dropped:
        place_of_fault = _file_and_line(subject, budget.dropped[0].span)
        return [f"The runtime ignores a whole file for the fault at {place_of_fault}."]
    if budget and place.document.computed:
        return ["This config also contains code, which is never run here and may change the value."]
    return []


def _describe_place(subject: AnalysedFile, place: CursorPlace, span: Span) -> str:
    if span.source.path == subject.source.path:
        return "this line" if place.holds(span) else f"line {span.line}"
    return _file_and_line(subject, span)


def _file_and_line(subject: AnalysedFile, span: Span) -> str:
    path, home = span.source.path, subject.workspace.home
    if home and path.is_relative_to(home):
        path = "~" / path.relative_to(home)
    return code(f"{path}:{span.line}")
