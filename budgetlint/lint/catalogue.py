"""Every rule, gathered from the modules that define one."""

import importlib
import pkgutil
from collections.abc import Iterable
from functools import cache

from budgetlint.core import rules as shared_rules
from budgetlint.core.config.spelling import did_you_mean
from budgetlint.core.errors import UsageError
from budgetlint.core.findings import Rule
from budgetlint.core.hooks import rules as hook_rules
from budgetlint.core.wording import quote
from budgetlint.runtimes.registry import part_of, runtime_names

REMOVED_RULES = {"unquoted-with-crlf": "Claude Code 2.1.358 reads such frontmatter"}
"""Rules of earlier releases, each with why it went. Options and comments may still name them."""


@cache
def all_rules() -> dict[str, Rule]:
    modules = [shared_rules, hook_rules]
    for runtime in runtime_names():
        package = part_of(runtime, "rules")
        found = pkgutil.iter_modules(getattr(package, "__path__", []), f"{package.__name__}.")
        modules += [package, *(importlib.import_module(module.name) for module in found)]
    rules = [rule for module in modules for rule in vars(module).values() if isinstance(rule, Rule)]
    return {rule.name: rule for rule in sorted(rules, key=lambda rule: rule.name)}


def no_such_rule(name: str) -> tuple[str, str]:
    """The message and the remedy."""
    if name in REMOVED_RULES:
        return f"the rule {quote(name)} was removed", REMOVED_RULES[name]
    remedy = did_you_mean(name, all_rules()) or "`budgetlint --list-rules` names them all"
    return f"there is no rule {quote(name)}", remedy


def known_rules(names: Iterable[str], place: str = "") -> list[Rule]:
    """Return the rules of these names, without those that were removed. Refuse any other name."""
    names = [name for name in names if name not in REMOVED_RULES]
    for name in names:
        if name not in all_rules():
            raise UsageError(place + ". ".join(no_such_rule(name)))
    return [all_rules()[name] for name in names]
