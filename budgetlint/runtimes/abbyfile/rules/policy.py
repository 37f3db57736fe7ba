"""The team's `policy`, on an agent's effective values: defaults count too."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from budgetlint.core.findings import Finding
from budgetlint.core.rules import OVER_POLICY
from budgetlint.core.wording import listing
from budgetlint.runtimes.abbyfile.files.agent import Agent
from budgetlint.runtimes.abbyfile.resolve import BLOCK
from budgetlint.runtimes.abbyfile.rules.checked_budget import CheckedBudget, ToolScope

_CAPS = {"max-output-lines": "max_output_lines", "max-output-bytes": "max_output_bytes"}
_ENDS = ("head_lines", "tail_lines")


class _Breach(NamedTuple):
    option: str
    fields: tuple[str, ...]
    problem: str
    remedy: str
    amount: float | None = None


def check_policy(subject: CheckedBudget, policy: Mapping[str, Any]) -> Iterator[Finding]:
    if not policy:
        return
    for scope in subject.scopes if subject.has_binary else subject.scopes[:1]:
        breaches = list(_over_ceiling(scope, "summary-lines", "summary_lines", policy))
        if subject.has_binary:
            breaches += _output_breaches(subject, scope, policy)
        for option, fields, problem, remedy, amount in breaches:
            message = f"{listing(fields, 'and')}{scope.for_tool} {problem}"
            if place := scope.where_set(*fields):
                finding = OVER_POLICY.at(place[0], message, remedy, related=place[1])
            elif subject.agent and not scope.tool and subject.is_sure_of(*fields, BLOCK):
                span = subject.agent.key_span(subject.agent.setting(BLOCK))
                finding = OVER_POLICY.at(span, f"by default {message}", remedy)
            else:
                continue
            yield finding._replace(subject=option, amount=amount)
    if subject.agent and subject.is_sure_of("return_contract", "fields"):
        yield from _check_contract(subject.agent, policy)


def _output_breaches(
    subject: CheckedBudget, scope: ToolScope, policy: Mapping[str, Any]
) -> Iterator[_Breach]:
    strategy, allowed = scope("on_overflow").value, policy.get("strategies")
    if allowed and strategy not in allowed and subject.is_sure_of("on_overflow"):
        problem = f"is `{strategy}`, which the policy's `strategies` forbids"
        yield _Breach("strategies", ("on_overflow",), problem, f"Write {listing(allowed)}")
    elif not allowed and strategy == "passthrough" and any(map(policy.get, _CAPS)):
        option = next(filter(policy.get, _CAPS))
        problem = f"is `passthrough`, which turns off the cap that the policy's `{option}` limits"
        yield _Breach(
            option, ("on_overflow",), problem, "Choose a strategy that cuts the output", math.inf
        )
    for option, field in _CAPS.items():
        yield from _over_ceiling(scope, option, field, policy)
    yield from _over_by_ends(subject, scope, policy.get("max-output-lines"))


def _over_ceiling(
    scope: ToolScope, option: str, field: str, policy: Mapping[str, Any]
) -> Iterator[_Breach]:
    value, ceiling = scope(field).value, policy.get(option)
    is_lifted = value <= 0 and option in _CAPS
    if ceiling and (value > ceiling or is_lifted):
        shown, amount = ("unlimited", math.inf) if is_lifted else (value, value)
        problem = f"is {shown}, over the policy's `{option}` of {ceiling}"
        yield _Breach(option, (field,), problem, f"Set `{field}` to {ceiling} or less", amount)


def _over_by_ends(
    subject: CheckedBudget, scope: ToolScope, ceiling: int | None
) -> Iterator[_Breach]:
    """Report if the head, the tail and the marker together are over the policy."""
    if not ceiling or not scope.cuts or not subject.is_sure_of(*_ENDS):
        return
    ends = [scope(field) for field in _ENDS]
    # Without the agent, count only what config.yaml sets: the agent may set the other value.
    lines = 1 + sum(max(end.value, 0) for end in ends if subject.agent or end.span)
    # If the cap is over the ceiling too, the default head and tail are not reported as well.
    is_new_breach = any(end.span for end in ends) or 0 < scope("max_output_lines").value <= ceiling
    if lines > ceiling and is_new_breach:
        problem = (
            f"give the model {lines} lines with the marker, "
            f"over the policy's `max-output-lines` of {ceiling}"
        )
        remedy = f"Lower them to {ceiling - 1} together"
        yield _Breach("max-output-lines", _ENDS, problem, remedy, lines)


def _check_contract(agent: Agent, policy: Mapping[str, Any]) -> Iterator[Finding]:
    declared = [name for name, _ in agent.return_fields]
    span = agent.key_span(agent.setting("return_contract"))
    if missing := [name for name in policy.get("return-fields", ()) if name not in declared]:
        message = f"the policy requires {listing(missing, 'and')} in the return contract"
        remedy = "Declare each under `return_contract.fields`"
        finding = OVER_POLICY.at(span, message, remedy)
        yield finding._replace(subject="return-fields", amount=len(missing))
    elif policy.get("require-return-contract") and not declared:
        message = "the policy requires a return contract, and this agent has none"
        remedy = "Declare a field under `return_contract.fields`"
        yield OVER_POLICY.at(span, message, remedy)._replace(subject="require-return-contract")
