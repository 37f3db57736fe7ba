"""Spills that a limited memory cannot take."""

from collections.abc import Iterator

from budgetlint.core.config.units import parse_go_duration
from budgetlint.core.findings import Finding, Rule
from budgetlint.runtimes.abbyfile.rules.checked_budget import CheckedBudget

_CONFIG = "context_budget:\n  on_overflow: spill\nmemory_limits:\n  max_keys: 100\n"

SPILL_FILLS_MEMORY = Rule(
    "spill-fills-memory",
    "warning",
    "Saved outputs fill a limited memory, or are too large for it",
    "With memory on, each output that `on_overflow: spill` saves is one more key in the agent's "
    "own store. Without a `ttl`, these keys never expire. When the memory is full, saving an "
    "output fails, and so does `memory_write`. An output larger than `max_value_bytes` is never "
    "saved.",
    bad={".abbyfile/tester/config.yaml": _CONFIG},
    good={".abbyfile/tester/config.yaml": _CONFIG + "  ttl: 72h\n"},
)


def check_spills(subject: CheckedBudget) -> Iterator[Finding]:
    if subject.overrides is None or (subject.agent and not subject.agent.memory):
        return
    spilling = [s for s in subject.scopes if s.shapes and s("on_overflow").value == "spill"]
    if not spilling:
        return
    settings = subject.resolution.base
    related = spilling[0]("on_overflow").related("the saving of outputs is turned on here")
    expires = (parse_go_duration(settings["memory_limits.ttl"].value) or 0) > 0
    for field in ("max_keys", "max_total_bytes"):
        limit = settings[f"memory_limits.{field}"]
        if limit.span and limit.value > 0 and not expires and subject.is_sure_of("ttl"):
            yield SPILL_FILLS_MEMORY.at(
                limit.span,
                f"saved outputs count toward `{field}` and never expire, so `memory_write` will "
                "fail",
                "Set `memory_limits.ttl` and run `budget memory gc`, or run `budget spill gc`",
                related=related,
            )
            break
    largest = settings["memory_limits.max_value_bytes"]
    cap = max((scope("max_output_bytes") for scope in spilling), key=lambda setting: setting.value)
    if largest.span and 0 < largest.value <= cap.value:
        yield SPILL_FILLS_MEMORY.at(
            largest.span,
            f"an output over the cap of {cap.value} bytes cannot fit, so it is never saved",
            "Raise `max_value_bytes` above `max_output_bytes`",
            related=related + cap.related("the cap is set here"),
        )
