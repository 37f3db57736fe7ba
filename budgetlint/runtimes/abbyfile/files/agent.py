"""An agent file, in either form of frontmatter."""

from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any

from budgetlint.core.config.document import Document, Slot
from budgetlint.core.config.schema import load_schema
from budgetlint.core.syntax.source import Source, Span
from budgetlint.core.syntax.tree import KeyPath
from budgetlint.runtimes.abbyfile.frontmatter.delimiters import GO_SPACE, Layout, as_meant, as_read
from budgetlint.runtimes.abbyfile.frontmatter.go_yaml import FRONTMATTER
from budgetlint.runtimes.abbyfile.tools import BUILT_IN, MEMORY_TOOLS

_ONE_BLOCK = {"agent": "the frontmatter"}
_TWO_BLOCKS = {"agent_first_block": "the first block", "agent_second_block": "the second block"}


class Agent:
    def __init__(self, source: Source, layout: Layout) -> None:
        self.source = source
        self.layout = layout
        self.is_dual = len(layout.blocks) == 2 or bool(layout.blocks and layout.unclosed)
        schemas = _TWO_BLOCKS if self.is_dual else _ONE_BLOCK
        self.documents = [
            Document(source, FRONTMATTER, load_schema(schema), start, end, title=title)
            for (start, end), (schema, title) in zip(layout.blocks, schemas.items(), strict=False)
        ]
        self.settings_path: KeyPath = () if self.is_dual else ("abbyfile",)
        """The path of the tools and the budget in the last document."""

    @classmethod
    def as_read(cls, source: Source) -> "Agent":
        """Parse the file as Abbyfile does."""
        return cls(source, as_read(source.text))

    @classmethod
    def as_meant(cls, source: Source) -> "Agent":
        """Parse the file as its author meant it: skip a byte order mark and unknown delimiters."""
        return cls(source, as_meant(source.text))

    def meant(self) -> "Agent":
        """Return `as_meant` for this agent. It parses again only if the layout differs."""
        layout = as_meant(self.source.text)
        return self if layout == self.layout else Agent(self.source, layout)

    @property
    def is_parsed(self) -> bool:
        documents = self.documents
        return len(documents) == 1 + self.is_dual and all(d.root is not None for d in documents)

    def setting(self, *path: str | int) -> Slot | None:
        """Return a setting's slot, from the second block or from under `abbyfile`."""
        return self.documents[-1].get(*self.settings_path, *path) if self.documents else None

    def _value(self, *path: str, default: Any) -> Any:
        slot = self.setting(*path)
        return slot.value if slot else default

    def key_span(self, slot: Slot | None) -> Span:
        """Where a key is or, for one that is absent, where the agent's name is."""
        slot = slot or (self.documents[0].get("name") if self.documents else None)
        return self.documents[0].key_span(slot) if slot else Span(self.source, 0, 0)

    @property
    def name(self) -> str:
        return str(self.documents[0].value.get("name", "")) if self.documents else ""

    @property
    def description(self) -> str:
        texts = [document.value.get("description", "") for document in self.documents]
        return next(filter(None, reversed(texts)), "")

    @property
    def memory_slot(self) -> Slot | None:
        return self.documents[0].get("memory") if self.is_dual else self.setting("memory")

    @property
    def memory(self) -> bool:
        return bool(self.memory_slot and self.memory_slot.value)

    @cached_property
    def tools(self) -> list[str]:
        """The names in `tools`, as written."""
        if not self.is_dual:
            return list(self._value("tools", default=[]))
        names = (name.strip(GO_SPACE) for name in self._value("tools", default="").split(","))
        return [name for name in names if name]

    @property
    def custom_tools(self) -> list[str]:
        return [tool["name"] for tool in self._value("custom_tools", default=[]) if "name" in tool]

    @cached_property
    def declared_tools(self) -> list[tuple[str, Span]]:
        """Each name in `tools`, with its place."""
        return list(self._locate_tools())

    def _locate_tools(self) -> Iterator[tuple[str, Span]]:
        whole, position = self.setting("tools"), 0
        for index, name in enumerate(self.tools):
            slot = whole if self.is_dual else self.setting("tools", index)
            assert slot is not None
            node = slot.entry.value
            start = self.source.text.find(name, max(position, node.start), node.end)
            if start < 0:
                yield name, self.documents[-1].value_span(slot)
            else:
                position = start + len(name)
                yield name, Span(self.source, start, position)

    def names_in(self, *path: str) -> Iterator[tuple[str, Span]]:
        """The `name` of each item of a list, with its place."""
        items = self.setting(*path)
        for index in range(len(items.value) if items else 0):
            if slot := self.setting(*path, index, "name"):
                yield slot.value, self.documents[-1].value_span(slot)

    def served(self) -> Iterator[tuple[str, Span]]:
        """The MCP name of each tool whose output the binary cuts, with where it is declared."""
        yield from ((BUILT_IN[name], at) for name, at in self.declared_tools if name in BUILT_IN)
        if self.memory:
            yield from ((name, self.key_span(self.memory_slot)) for name in MEMORY_TOOLS)
        yield from self.names_in("custom_tools")

    @cached_property
    def served_tools(self) -> dict[str, Span]:
        return dict(self.served())

    @property
    def per_tool(self) -> Collection[str]:
        names: Collection[str] = self._value("context_budget", "per_tool", default={})
        return names

    @property
    def return_fields(self) -> list[tuple[str, str]]:
        """The name and description of each field of the return contract."""
        fields = self._value("return_contract", "fields", default=[])
        return [
            (field["name"], field.get("description", "")) for field in fields if "name" in field
        ]

    @property
    def prompt(self) -> str:
        return self.source.text[self.layout.body_start :].strip(GO_SPACE)
