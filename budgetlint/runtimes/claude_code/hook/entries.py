"""Adds our hook to a settings file, repairs it, or takes it out. Every other byte stays."""

from collections.abc import Iterable
from contextlib import suppress

from budgetlint.core.config import editing
from budgetlint.core.config.config_file import ConfigFile
from budgetlint.core.config.document import Document
from budgetlint.core.errors import BudgetError
from budgetlint.core.syntax.source import display_path
from budgetlint.runtimes.claude_code.hook import handlers
from budgetlint.runtimes.claude_code.hook.handlers import MATCHERS, MUST_MATCH, our_handlers

_ALLOWED = ("permissions", "allow")


def with_hook(document: Document, command: str) -> Document:
    """The document with a working handler for each event. An existing one's command is reused."""
    data = _data(document)
    found = {event: list(our_handlers(data, event)) for event in MATCHERS}
    anywhere = [handler for listed in found.values() for handler in listed]
    for event, listed in found.items():
        if all(any(not each.fault_for(name) for each in listed) for name in MUST_MATCH[event]):
            continue
        handler = (listed or anywhere)[0].repaired() if anywhere else handlers.new_handler(command)
        document = without_hook(document, [event])
        document = _appended(document, ("hooks", event), handlers.group_for(event, handler))
    return document


def without_hook(document: Document, events: Iterable[str] = MATCHERS) -> Document:
    for event in events:
        while handler := next(our_handlers(_data(document), event), None):
            path = handler.path[:3] if handler.is_alone else handler.path
            document = editing.remove_value(document, path)
    return document


def allowed_rules(file: ConfigFile) -> list[object]:
    return handlers.list_at(file.data, *_ALLOWED)


def with_permission(document: Document, rule: str) -> Document:
    is_there = rule in allowed_rules(ConfigFile(document))
    return document if is_there else _appended(document, _ALLOWED, rule)


def without_permission(document: Document, rule: str) -> Document:
    with suppress(ValueError):
        index = allowed_rules(ConfigFile(document)).index(rule)
        return editing.remove_value(document, (*_ALLOWED, index))
    return document


def _appended(document: Document, path: tuple[str, str], item: object) -> Document:
    block = _data(document).get(path[0], {})
    items = block.get(path[1], []) if isinstance(block, dict) else None
    if not isinstance(items, list):
        raise BudgetError(
            f"{display_path(document.source.path)}: `{path[0]}` must be a mapping, and "
            f"`{'.'.join(path)}` a list. The file was left as it is; correct it, then install again"
        )
    return editing.set_value(document, (*path, len(items)), item)


def _data(document: Document) -> dict[str, object]:
    return ConfigFile(document).data
