"""The input of the budget rules: an agent, a config.yaml, or the two together."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from budgetlint.core.config.layers import Layer, Setting
from budgetlint.core.config.spelling import intended
from budgetlint.core.findings import Related
from budgetlint.core.syntax.source import Span
from budgetlint.core.syntax.tree import MISMATCH
from budgetlint.core.wording import quote
from budgetlint.runtimes.abbyfile.files.agent import Agent
from budgetlint.runtimes.abbyfile.files.manifest import Listing
from budgetlint.runtimes.abbyfile.files.overrides import Overrides
from budgetlint.runtimes.abbyfile.resolve import BLOCK, Resolution

_STRENGTH = {"default": 0, "frontmatter": 1, "override": 2, "per_tool": 3}


def example(
    second_block: str, tools: str = "Read", prompt: str = "Run the tests."
) -> dict[str, str]:
    text = f"---\nname: tester\n---\n\n---\ntools: {tools}\n{second_block}---\n\n{prompt}\n"
    return {"tester.md": text}


class ToolScope(NamedTuple):
    """The base budget, or that of one tool."""

    tool: str | None
    settings: Layer

    def __call__(self, field: str) -> Setting:
        return self.settings[f"{BLOCK}.{field}"]

    @property
    def cuts(self) -> bool:
        has_cap = self("max_output_lines").value > 0 or self("max_output_bytes").value > 0
        return bool(has_cap and self("on_overflow").value != "passthrough")

    @property
    def for_tool(self) -> str:
        return f" for {quote(self.tool)}" if self.tool else ""

    def where_set(self, *fields: str) -> tuple[Span, list[Related]] | None:
        """Return where the strongest of these values is set, and the others. None if none is."""
        strongest = self(max(fields, key=lambda field: _STRENGTH[self(field).origin]))
        if strongest.span is None or (self.tool and strongest.origin != "per_tool"):
            return None
        others = [field for field in fields if self(field) is not strongest]
        related = [place for f in others for place in self(f).related(f"`{f}` is set here")]
        return strongest.span, related


class CheckedBudget:
    def __init__(
        self, agent: Agent | None, overrides: Overrides | None, listing: Listing | None
    ) -> None:
        self.agent = agent
        self.overrides = overrides
        self.listing = listing
        self.has_binary = listing is None or listing.binary
        # A broken config.yaml does nothing to an agent, but by itself it is checked as written.
        layers = [] if overrides is None else overrides.layers if agent else [overrides.written]
        self.resolution = Resolution(agent, *layers)
        tools = [None, *self.resolution.per_tool]
        self.scopes = [ToolScope(tool, self.resolution.for_tool(tool)) for tool in tools]

    def is_sure_of(self, *fields: str) -> bool:
        """Whether these values are what the author meant, since none of them has a fault."""
        return self._in_doubt.isdisjoint(fields) and not any(
            intended(name, [field]) for name in self._in_doubt for field in fields
        )

    @cached_property
    def _in_doubt(self) -> set[str]:
        return set(self._doubtful_names())

    def _doubtful_names(self) -> Iterator[str]:
        documents = self.agent.documents if self.agent else []
        for document in [*documents, *([self.overrides.document] if self.overrides else [])]:
            for unknown in document.unknown_keys:
                if unknown.entry.name not in unknown.field.schema.get("x-shared-keys", ()):
                    yield unknown.entry.name.rpartition(".")[2]
            yield from (slot.name for slot in document.slots.values() if slot.value is MISMATCH)
            yield from (str(path[-1]) for path in document.invalid if path)
