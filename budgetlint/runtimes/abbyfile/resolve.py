"""Abbyfile's order: defaults, then frontmatter, then config.yaml, then `per_tool`."""

from functools import cache, cached_property

from budgetlint.core.config.layers import Layer, Setting, defaults, document_layer, stack
from budgetlint.core.config.schema import Field, load_schema
from budgetlint.runtimes.abbyfile.files.agent import Agent

BLOCK = "context_budget"
PER_TOOL = f"{BLOCK}.per_tool"
LARGEST_HINT = 500_000


def config_fields() -> dict[str, Field]:
    return load_schema("overrides").leaves


def command_line_schema() -> Field:
    """Return config.yaml's schema with `per_tool` added, which `--set` can try."""
    schema = load_schema("overrides").schema
    block = schema["properties"][BLOCK]
    fields = block["properties"] | {"per_tool": load_schema(BLOCK).schema["properties"]["per_tool"]}
    return Field(
        schema | {"properties": schema["properties"] | {BLOCK: block | {"properties": fields}}}
    )


@cache
def tool_fields() -> dict[str, Field]:
    """The fields of one `per_tool` entry."""
    entry = load_schema(BLOCK).at("per_tool", "any")
    return entry.leaves if entry else {}


@cache
def _defaults() -> Layer:
    return defaults(config_fields())


@cache
def _compiled_names() -> list[str]:
    """The fields that frontmatter compiles into the binary. `model` is not one of them."""
    in_frontmatter = load_schema("agent_second_block").leaves
    return [name for name in config_fields() if name in in_frontmatter and name != "model"]


class Resolution:
    """An agent's effective values: the base ones, and each tool's own."""

    def __init__(self, agent: Agent | None, *overrides: Layer) -> None:
        self.agent = agent
        self._written = self._frontmatter(_compiled_names(), "frontmatter")
        self.compiled = stack(_defaults(), self._written)
        self.base = stack(self.compiled, *overrides) if overrides else self.compiled

    def frontmatter_layers(self) -> list[Layer]:
        """Return the frontmatter's base values, and each tool's own under their full names."""
        own = {
            f"{PER_TOOL}.{tool}{name.removeprefix(BLOCK)}": setting
            for tool, layer in self.per_tool.items()
            for name, setting in layer.items()
        }
        return [self._written, own]

    def _frontmatter(self, names: list[str], origin: str, *under: str) -> Layer:
        if not self.agent or not self.agent.documents:
            return {}
        document, path = self.agent.documents[-1], (*self.agent.settings_path, *under)
        layer = document_layer(document, names, origin, path)
        return {name: setting for name, setting in layer.items() if not _reads_as_unset(setting)}

    @cached_property
    def per_tool(self) -> dict[str, Layer]:
        """What each tool sets for itself, by the base field that it hides."""
        layers: dict[str, Layer] = {}
        for tool in self.agent.per_tool if self.agent else ():
            own = self._frontmatter(list(tool_fields()), "per_tool", BLOCK, "per_tool", tool)
            layers[tool] = {f"{BLOCK}.{name}": setting for name, setting in own.items()}
        return layers

    def for_tool(self, tool: str | None) -> Layer:
        own = self.per_tool.get(tool) if tool else None
        return stack(self.base, own) if own else self.base

    def inlines(self, tool: str) -> Setting | None:
        """The tool's `inline_large`, if it is on."""
        setting = self.per_tool.get(tool, {}).get(f"{BLOCK}.inline_large")
        return setting if setting and setting.value else None


def size_hint(for_tool: Layer) -> int | None:
    """Return the `anthropic/maxResultSizeChars` that a tool with these settings advertises."""
    cap: int = for_tool[f"{BLOCK}.max_output_bytes"].value
    inlines = for_tool.get(f"{BLOCK}.inline_large")
    return min(cap, LARGEST_HINT) if inlines and inlines.value and cap > 0 else None


def _reads_as_unset(setting: Setting) -> bool:
    """Whether Go takes the value as left out: an empty text or, in some fields, a 0."""
    is_zero = setting.value == 0 and "x-frontmatter-zero" in setting.field.schema
    return is_zero or setting.value == ""
