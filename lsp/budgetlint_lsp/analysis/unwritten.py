"""Settings that a file does not mention, and that another file sets."""

from collections import defaultdict

from budgetlint.core.budget import Budget
from budgetlint.core.config.layers import Layer
from budgetlint.core.errors import BudgetError
from budgetlint_lsp.analysis.analysed_file import AnalysedFile, CursorPlace, canonical_names


def unwritten_settings(subject: AnalysedFile) -> dict[int, Layer]:
    """By the offset of the key whose block would hold them, with their names inside that block.

    Those of an agent that has no such block go to its first key.
    """
    found: dict[int, Layer] = defaultdict(dict)
    if not subject.documents or not (budget := subject.budget(subject.documents[0])):
        return found
    elsewhere = {
        name: setting
        for name, setting in subject.settings(subject.documents[0], None).items()
        if setting.span and setting.span.source.path != subject.source.path
    }
    if not elsewhere or _is_agents_top_layer(subject, budget):
        return found
    places = list(subject.places())
    for place in places:
        if not place.tool or not budget.name:  # An agent's tool does not stand for its base.
            elsewhere.pop(subject.setting_name(place) or "", None)
    for place in (each for each in places if each.slot.field.type == "object"):
        for block in canonical_names(budget, place.full_names()):
            for name in [each for each in elsewhere if each.startswith(f"{block}.")]:
                found[_key_start(place)][name.removeprefix(f"{block}.")] = elsewhere.pop(name)
    if budget.name and places and elsewhere:
        found[min(map(_key_start, places))].update(elsewhere)
    return found


def _is_agents_top_layer(subject: AnalysedFile, budget: Budget) -> bool:
    """Whether the file is an agent's strongest layer, which nothing overrides."""
    try:
        return bool(budget.name) and budget.config_path() == subject.source.path
    except BudgetError:
        return False


def _key_start(place: CursorPlace) -> int:
    return place.document.key_span(place.slot).start
