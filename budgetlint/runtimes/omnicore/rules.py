"""Settings that OmniCoreAgent accepts, but that do not do what they say."""

from collections.abc import Iterator
from typing import Any

from budgetlint.core.config.document import Document
from budgetlint.core.config.unknown_keys import schema_findings
from budgetlint.core.file_type import Context
from budgetlint.core.findings import Finding, Rule
from budgetlint.core.rules import MISSING_KEY, NO_EFFECT
from budgetlint.core.syntax.source import Source, Span
from budgetlint.core.syntax.tree import MISMATCH
from budgetlint.runtimes.omnicore.documents import TITLE, agent_configs, is_config
from budgetlint.runtimes.omnicore.settings import FORCED_BY_SUBAGENTS, is_computed, resolve


def _example(block: str) -> dict[str, str]:
    return {"agent.py": f"agent_config = {{{block}}}\n"}


INHERITED_UNIT = Rule(
    "inherited-unit",
    "warning",
    "`mode` is set without `value`, and the default `value` is in another unit",
    "OmniCoreAgent uses the same default `value` in every mode. A budget of 100,000 tokens "
    "becomes a window of 100,000 messages, which never triggers; a session of 10,000 messages "
    "becomes 10,000 tokens.",
    bad=_example('"context_management": {"mode": "sliding_window"}'),
    good=_example('"context_management": {"mode": "sliding_window", "value": 50}'),
)
PREVIEW_EXCEEDS_THRESHOLD = Rule(
    "preview-exceeds-threshold",
    "warning",
    "An offload preview may be as large as the result that it replaces",
    "A result just over the threshold can come back whole, inside a notice that makes it longer.",
    bad=_example('"tool_offload": {"threshold_tokens": 100}'),
    good=_example('"tool_offload": {"threshold_tokens": 100, "max_preview_tokens": 30}'),
)

_UNITS = {"sliding_window": "messages", "token_budget": "tokens"}


def check(document: Document) -> Iterator[Finding]:
    yield from schema_findings([document])
    config = _Config(document)
    yield from _inherited_units(config)
    yield from _large_preview(config)
    yield from _unused_settings(config)


class _Config:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.settings = resolve(document)

    def certain_value(self, name: str) -> Any:
        """The effective value, or None where it is computed or has a finding already."""
        document, setting, path = self.document, self.settings[name], tuple(name.split("."))
        slot = document.slots.get(path)
        is_faulty = path in document.invalid or (slot and slot.value is MISMATCH)
        may_be_misspelt = not slot and any(
            path[:-1] == s.parent != () for s in document.unknown_keys
        )
        return (
            None if is_faulty or may_be_misspelt or is_computed(document, name) else setting.value
        )

    def is_off(self, block: str) -> bool:
        return block != "memory_config" and not self.settings[f"{block}.enabled"].value


def _inherited_units(config: _Config) -> Iterator[Finding]:
    for block in ("memory_config", "context_management"):
        mode, value = config.settings[f"{block}.mode"], config.settings[f"{block}.value"]
        if not mode.span or value.span or config.is_off(block):
            continue
        if config.certain_value(f"{block}.mode") and config.certain_value(f"{block}.value"):
            meant, taken = _UNITS[mode.field.default], _UNITS[mode.value.lower()]
            if meant != taken:
                yield INHERITED_UNIT.at(
                    mode.span,
                    f"`{block}` has no `value`, so OmniCoreAgent reads its default of "
                    f"{value.value:,} {meant} as {value.value:,} {taken}",
                    f"Add `value`, in {taken}",
                )


def _large_preview(config: _Config) -> Iterator[Finding]:
    preview = config.settings["tool_offload.max_preview_tokens"]
    if config.is_off("tool_offload") or not config.certain_value("tool_offload.max_preview_tokens"):
        return
    for name in ("threshold_tokens", "threshold_bytes"):  # no token is shorter than a byte
        threshold = config.settings[f"tool_offload.{name}"]
        span = preview.span or threshold.span
        if (
            span
            and config.certain_value(f"tool_offload.{name}")
            and preview.value >= threshold.value
        ):
            yield PREVIEW_EXCEEDS_THRESHOLD.at(
                span,
                f"`max_preview_tokens` is {preview.value}{'' if preview.span else ' by default'} "
                f"and `{name}` is {threshold.value}, so offloading can make a result longer",
                "Set `max_preview_tokens` well below the threshold",
                related=threshold.related("the threshold") if preview.span else (),
            )
            return


def _unused_settings(config: _Config) -> Iterator[Finding]:
    document, settings = config.document, config.settings
    percent = document.get("context_management", "threshold_percent")
    is_window = config.certain_value("context_management.mode") == "sliding_window"
    if percent and is_window and percent.path not in document.invalid:
        yield NO_EFFECT.at(
            document.key_span(percent),
            "OmniCoreAgent ignores `threshold_percent` under `sliding_window`, "
            "and acts once there are more than `value` messages",
            "Remove it, and lower `value` to act sooner",
            related=settings["context_management.mode"].related("the mode"),
        )

    retention = document.get("tool_offload", "retention_days")
    is_limited = config.certain_value("tool_offload.retention_days") is not None
    if retention and is_limited and "cleanup_old_artifacts" not in document.source.text:
        yield NO_EFFECT.at(
            document.key_span(retention),
            "OmniCoreAgent never applies `retention_days`, so artifacts stay for ever",
            "Schedule `budget spill gc`, which applies it, and suppress this warning",
        )

    for name in FORCED_BY_SUBAGENTS:
        slot = document.get(*name.split("."))
        if slot and not slot.value and config.certain_value("enable_subagents"):
            yield NO_EFFECT.at(
                document.value_span(slot),
                f"`enable_subagents` turns `{name}` back on",
                "Remove this key, or turn `enable_subagents` off",
                related=settings["enable_subagents"].related("this forces it on"),
            )


def check_file(source: Source, context: Context) -> list[Finding]:
    documents = agent_configs(source)
    findings = [finding for document in documents for finding in check(document)]
    if not findings and not any(map(is_config, documents)):  # only under `--kind`
        message = f"the file contains no {TITLE}, so nothing in it is checked"
        remedy = f"Write the config under the name {TITLE}, in Python as a dict literal"
        return [MISSING_KEY.at(Span(source, 0, 0), message, remedy)]
    return findings
