"""Settings that OpenCode accepts, but that do not do what they say."""

import json
from collections.abc import Iterator

from budgetlint.core.config.layers import Layer
from budgetlint.core.findings import Effect, Finding, Related, Rule
from budgetlint.core.rules import CLAMPED_VALUE, NO_EFFECT
from budgetlint.core.syntax.tree import dotted
from budgetlint.core.wording import quote
from budgetlint.runtimes.opencode.models import (
    ANSWER_TOKENS,
    CATALOGUE_PROVIDERS,
    ModelLimit,
    limits_in,
)
from budgetlint.runtimes.opencode.settings_file import SettingsFile


def _example(**limit: int) -> dict[str, str]:
    model = f'"qwen": {json.dumps({"limit": limit} if limit else {})}'
    return {"opencode.json": f'{{"provider": {{"local": {{"models": {{\n  {model}\n}}}}}}}}\n'}


ENDLESS_COMPACTION = Rule(
    "endless-compaction",
    "warning",
    "A model's limits leave no room for the conversation",
    "OpenCode keeps the tokens of an answer free, or `compaction.reserved` where the model has "
    "`limit.input`. If nothing is left, it compacts the history after every answer, in an endless "
    "loop.",
    bad=_example(context=16384, output=16384),
    good=_example(context=16384, output=4096),
)
NEVER_COMPACTS = Rule(
    "never-compacts",
    "warning",
    "A model of your own provider has no `limit`",
    "OpenCode knows the context window only of the models in its catalogue. For any other model "
    "it does not compact the history in time, so a long session grows until the server refuses it "
    "or drops its start.",
    bad=_example(),
    good=_example(context=16384, output=4096),
)


def check(file: SettingsFile, resolved: Layer, model: object) -> Iterator[Finding]:
    """Run the rules. `resolved` has the values of all layers, and `model` the chosen model."""
    yield from _check_spellings(file)
    limits = limits_in(resolved)
    for limit in limits:
        if f"{limit.prefix}.context" in file.layer:
            yield from _check_limit(limit, file.layer, resolved)

    yield from _check_models_without_limit(file, resolved, model)

    reserved = file.layer.get("compaction.reserved")
    in_use = [limit for limit in limits if model in (None, limit.model)]
    if reserved and reserved.span and in_use and all(limit.lacks_input for limit in in_use):
        message = (
            f"this does nothing for {quote(in_use[0].model)}: OpenCode reserves these tokens only "
            "where a model has `limit.input`"
        )
        yield NO_EFFECT.at(reserved.span, message, "Give the model a `limit.input`, or remove it")

    preserved = file.layer.get("compaction.preserve_recent_tokens")
    if preserved and preserved.span and preserved.value:
        turns = resolved["compaction.tail_turns"]
        if turns.value == 0:
            message = "this does nothing: with `tail_turns` at 0, a compaction keeps no recent turn"
            remedy = "Raise or remove `tail_turns`"
            yield NO_EFFECT.at(preserved.span, message, remedy, related=turns.related("set here"))


def _check_spellings(file: SettingsFile) -> Iterator[Finding]:
    document = file.as_read
    for path, slot in document.slots.items():
        if not slot.field.is_setting or not document.get(*path) or path in document.invalid:
            continue
        span, used = document.key_span(slot), file.slot_in_use(document.schema.main_path(path))
        if used is None:
            message = (
                f"OpenCode ignores {quote(dotted(path[:2]))}: `agent` has it too, or its `model`, "
                "`mode` or `color` is not valid under `agents`"
            )
            yield NO_EFFECT.at(span, message, f"Move it to {quote(dotted(('agent', *path[1:])))}")
        elif used.path != path and used.value != slot.value:
            winner = quote(dotted(used.path))
            message = f"OpenCode ignores {quote(dotted(path))}, since {winner} is set"
            related = [Related(document.key_span(used), "this wins")]
            yield NO_EFFECT.at(span, message, "Keep one of the two", related=related)


def _check_models_without_limit(
    file: SettingsFile, resolved: Layer, chosen: object
) -> Iterator[Finding]:
    document = file.as_read
    if not resolved["compaction.auto"].value:
        return
    for path, slot in document.slots.items():
        if (
            len(path) != 4
            or path[::2] != ("provider", "models")
            or not isinstance(slot.value, dict)
        ):
            continue
        limit, name = (*path, "limit"), f"{path[1]}/{path[3]}"
        is_written = limit in document.slots or limit in document.computed
        if path[1] in CATALOGUE_PROVIDERS or is_written or f"{dotted(limit)}.context" in resolved:
            continue
        finding = NEVER_COMPACTS.at(
            document.key_span(slot),
            f"{quote(name)} has no `limit`",
            'Add its real size, such as `"limit": {"context": 128000, "output": 8192}`',
            effect=Effect("OpenCode does not compact its history as it grows"),
        )
        yield finding if chosen in (None, name) else finding._replace(severity="info")


def _check_limit(limit: ModelLimit, own: Layer, resolved: Layer) -> Iterator[Finding]:
    output = own.get(f"{limit.prefix}.output")
    if output and output.span and output.value == 0:
        message = f"0 does not turn this limit off: OpenCode asks for {ANSWER_TOKENS:,} tokens"
        yield CLAMPED_VALUE.at(output.span, message, "Write the most that the model can answer")
    elif output and output.span and output.value > ANSWER_TOKENS:
        # It is the model's true size, and so no mistake.
        message = f"OpenCode asks for no more than {ANSWER_TOKENS:,} tokens in an answer"
        remedy = "Set `OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX` if you need more"
        yield CLAMPED_VALUE.at(output.span, message, remedy)._replace(severity="info")

    key = "input" if limit.input else "context"
    size = own.get(f"{limit.prefix}.{key}")
    is_known = limit.context and (limit.input or limit.lacks_input)
    free = limit.kept_free(resolved["compaction.reserved"].value)
    if size and size.span and is_known and size.value <= free and resolved["compaction.auto"].value:
        message = (
            f"OpenCode keeps {free:,} tokens free, which leaves none of these {size.value:,}, so "
            "it compacts the history after every answer, in an endless loop"
        )
        lower = "compaction.reserved" if limit.input else "output"
        yield ENDLESS_COMPACTION.at(size.span, message, f"Raise `{key}`, or lower `{lower}`")
