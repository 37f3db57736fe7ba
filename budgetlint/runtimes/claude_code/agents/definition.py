"""A sub-agent's file: the values in its frontmatter, and the limits that they give each tool."""

from functools import cached_property

from budgetlint.core.config.config_file import ConfigFile
from budgetlint.core.config.document import Document
from budgetlint.core.config.layers import Layer, Setting, stack
from budgetlint.core.config.schema import load_schema
from budgetlint.core.syntax.source import Source
from budgetlint.runtimes.claude_code.agents.frontmatter import body_of, tool_names
from budgetlint.runtimes.claude_code.agents.lenient_yaml import frontmatter_document
from budgetlint.runtimes.claude_code.hook.limits import TOOL_FIELDS
from budgetlint.runtimes.claude_code.plugins import Plugin
from budgetlint.runtimes.claude_code.tools import keys_for

SCHEMA = load_schema("claude_agent")
BUDGET, CONTRACT = "context_budget", "return_contract"
PER_TOOL = f"{BUDGET}.per_tool."
MOST_SKILLS = 32


class Definition(ConfigFile):
    """A sub-agent's file, as Claude Code reads it."""

    def __init__(self, source: Source, scope: str = "frontmatter") -> None:
        super().__init__(frontmatter_document(source, SCHEMA), scope)

    @cached_property
    def layer(self) -> Layer:
        """Each valid value. A `tools` key that holds no list leaves the sub-agent no tool."""
        layer = dict(super().layer)
        for key in ("tools", "disallowedTools"):
            if key in layer:
                layer[key] = layer[key]._replace(value=tool_names(",".join(layer[key].value)))
        if "tools" not in layer and (slot := self.document.slots.get(("tools",))):
            layer["tools"] = Setting([], self.scope, slot.field, self.document.value_span(slot))
        return layer

    def value(self, name: str) -> object:
        """Return the value of a dotted name, or None if it is missing or invalid."""
        return self.layer[name].value if name in self.layer else None

    def names_in(self, key: str) -> list[str]:
        """The items of `tools`, `disallowedTools` or `skills`."""
        return self.layer[key].value if key in self.layer else []

    def agent_type(self, plugin: Plugin | None) -> str:
        """Return the name that hook events use. Without a `name`, the file's name is used."""
        name = str(self.value("name") or self.path.stem)
        return plugin.agent_type(str(self.path), name) if plugin else name

    @property
    def tool_keys(self) -> list[str]:
        """The keys under `per_tool`, as written."""
        return list(self.document.value.get(BUDGET, {}).get("per_tool", ()))

    def may_use(self, tool: str) -> bool:
        """Return whether the sub-agent has this tool. All MCP tools count as one."""
        is_mcp = tool.startswith("mcp__")
        denied = [name.partition("(")[0] for name in self.names_in("disallowedTools")]
        if ("mcp__*" if is_mcp else tool) in denied:
            return False
        if "tools" not in self.layer or (tool == "Read" and "memory" in self.layer):
            return True
        listed = [name.partition("(")[0] for name in self.names_in("tools")]
        return any(name in (tool, "*") or (is_mcp and name.startswith("mcp__")) for name in listed)

    @property
    def prompt(self) -> str:
        return body_of(self.document.source.text)

    @property
    def is_generated(self) -> bool:
        """True for a file that `budget subagent` or `abby build` wrote."""
        return self.prompt.rpartition("\n")[2].startswith("<!-- abbyfile: ")

    @property
    def summary_lines(self) -> int | None:
        setting = self.layer.get(f"{BUDGET}.summary_lines")
        return (setting.value or None) if setting else None

    @cached_property
    def return_fields(self) -> list[tuple[str, str]]:
        """The name and description of each valid field of the return contract."""
        document, fields = self.document, {}
        for index, field in enumerate(document.value.get(CONTRACT, {}).get("fields", ())):
            if "name" in field and (CONTRACT, "fields", index, "name") not in document.invalid:
                fields[field["name"]] = field.get("description", "")
        return list(fields.items())

    def limits_for(self, tool: str) -> dict[str, Setting]:
        return limits_for(self._limits, tool)

    @cached_property
    def _limits(self) -> Layer:
        return written_limits(self.layer)


def tool_in(name: str) -> str | None:
    """The key under `per_tool` in a dotted name."""
    return name[len(PER_TOOL) :].rpartition(".")[0] if name.startswith(PER_TOOL) else None


def written_limits(layer: Layer) -> Layer:
    """Return the values other than 0. Names are in lower case, since tools match in any case."""
    return {name.lower(): setting for name, setting in layer.items() if setting.value}


def limits_for(written: Layer, tool: str) -> dict[str, Setting]:
    """Select from `written_limits` the values that apply to a tool, by field."""
    prefixes = [f"{BUDGET}.", *(f"{PER_TOOL}{key}." for key in keys_for(tool))]
    return stack(
        *(
            {field: written[prefix + field] for field in TOOL_FIELDS if prefix + field in written}
            for prefix in prefixes
        )
    )


def subagent_documents(source: Source) -> list[Document]:
    return [Definition(source).document]
