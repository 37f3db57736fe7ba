"""Codex's models, and the limits in effect under one: its defaults, and Codex's clamps."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from budgetlint.core.config.layers import Layer, Setting
from budgetlint.runtimes.codex.config_file import (
    COMPACTION,
    COMPACTION_SCOPE,
    OUTPUT_LIMIT,
    SKILLS,
    THREADS,
    WINDOW,
)
from budgetlint.runtimes.codex.cuts import Limit


class Model(NamedTuple):
    slug: str
    window: int | None = 272_000
    max_window: int | None = 872_000
    code_mode: bool = True
    """Whether it calls tools only from a script."""
    output_limit: Limit = Limit(10_000)
    threads: int | None = 3
    compaction_limit: int | None = None


UNKNOWN = Model(
    "", max_window=272_000, code_mode=False, output_limit=Limit(10_000, in_bytes=True), threads=None
)
BUNDLED = (
    *map(Model, ("gpt-6.3-astra", "gpt-6.2-astra", "gpt-6-astra", "gpt-6-sol", "gpt-6-luna")),
    *map(Model, ("gpt-5.6-sol", "gpt-5.6-terra", "gpt-daybreak-blue-latest")),
    *(Model(slug, window=500_000) for slug in ("gpt-6.2-sol", "gpt-6.1-sol", "gpt-6.1-terra")),
    *(Model(slug, threads=None) for slug in ("gpt-5.6-luna", "codex-auto-review")),
    Model("gpt-daybreak-red-latest", window=372_000, max_window=372_000),
    Model("gpt-5.5", max_window=272_000, code_mode=False, threads=None),
)
"""The default model is the first."""


def find_model(name: str, catalog: Sequence[Model]) -> Model:
    """Return the model with the longest slug that starts the name, after any `vendor/`."""
    for text in (name, re.sub(r"^[A-Za-z0-9_-]+/(?=[^/]*$)", "", name)):
        if matches := [model for model in catalog if text.startswith(model.slug)]:
            return max(matches, key=lambda model: len(model.slug))
    return UNKNOWN


def parse_catalog(text: str) -> list[Model]:
    """The models of a `model_catalog_json` file, the default first. Empty if it is not one."""
    try:
        entries = sorted(
            json.loads(text)["models"],
            key=lambda entry: (entry["visibility"] != "list", entry["priority"]),
        )
        return [_model_of(entry) for entry in entries]
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        return []


def _model_of(entry: dict[str, Any]) -> Model:
    def number(key: str) -> int | None:
        return None if entry.get(key) is None else int(entry[key])

    policy = entry["truncation_policy"]
    return Model(
        str(entry["slug"]),
        window=number("context_window") or number("max_context_window"),
        max_window=number("max_context_window"),
        code_mode=entry.get("tool_mode") == "code_mode_only",
        output_limit=Limit(max(int(policy["limit"]), 0), in_bytes=policy["mode"] == "bytes"),
        threads=None,
        compaction_limit=number("auto_compact_token_limit"),
    )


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
