"""The limits in effect: the model's defaults, and Codex's clamps."""

from budgetlint.core.config.layers import Layer, Setting
from budgetlint.runtimes.codex.config_file import (
    COMPACTION,
    COMPACTION_SCOPE,
    OUTPUT_LIMIT,
    SKILLS,
    THREADS,
    WINDOW,
)
from budgetlint.runtimes.codex.models import UNKNOWN, Model

MOST_SKILL_TOKENS = 10_000


def limits_under(model: Model, stacked: Layer) -> Layer:
    settings = dict(stacked)

    def settle(name: str, default: int | None, note: str, most: int | None = None) -> None:
        setting = settings[name]
        if setting.origin == "default" and default is not None:
            setting = setting._replace(value=default, note=note)
        settings[name] = clamped(setting, most)

    whose = "for a model that Codex does not know" if model is UNKNOWN else f"for {model.slug}"
    settle(OUTPUT_LIMIT, model.output_limit.in_tokens().amount, whose)
    settle(THREADS, model.threads, whose)
    settle(WINDOW, model.window, whose, model.max_window)
    window = settings[WINDOW].value
    most = None if window is None else window * 9 // 10
    is_clamped = settings[COMPACTION_SCOPE].value == "total"
    default, note = most, "90% of the window"
    if model.compaction_limit is not None:
        default, note = model.compaction_limit, whose
    settle(COMPACTION, default, note, most if is_clamped else None)
    settings[SKILLS] = clamped(settings[SKILLS], MOST_SKILL_TOKENS)
    settle(SKILLS, None if window is None else max(window * 2 // 100, 1), "2% of the window")
    return settings


def clamped(setting: Setting, most: int | None) -> Setting:
    if most is None or setting.value is None or setting.value <= most:
        return setting
    return setting._replace(value=most, note=f"clamped from {setting.value}")
