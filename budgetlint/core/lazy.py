"""Functions that are imported when they are first called, so that a declaration loads quickly."""

import importlib
from functools import cached_property, reduce
from typing import Any


class Lazy:
    """A function or class below `runtimes`, named as `module:name` or `module:OBJECT.name`."""

    def __init__(self, reference: str) -> None:
        self.reference = reference

    @cached_property
    def target(self) -> Any:
        module, _, name = self.reference.partition(":")
        found = importlib.import_module(f"budgetlint.runtimes.{module}")
        return reduce(getattr, name.split("."), found)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.target(*arguments, **options)
