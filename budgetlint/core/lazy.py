"""Functions that are imported when they are first called, so that a declaration loads quickly."""

import importlib
from collections.abc import Callable
from functools import cached_property, reduce
from typing import Any


class Lazy:
    """The function `module:name` or `module:Class.name`, with `module` below `runtimes`."""

    def __init__(self, reference: str) -> None:
        self.reference = reference

    @cached_property
    def function(self) -> Callable[..., Any]:
        module, _, name = self.reference.partition(":")
        found: Any = importlib.import_module(f"budgetlint.runtimes.{module}")
        function: Callable[..., Any] = reduce(getattr, name.split("."), found)
        return function

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.function(*arguments, **options)
