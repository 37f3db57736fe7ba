"""An `agent_config` resolved over the package's defaults, and the tools that it turns on."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from budgetlint.core.config.config_file import ConfigFile
from budgetlint.core.config.document import Document
from budgetlint.core.config.layers import Layer, Setting, defaults, document_layer, stack
from budgetlint.core.config.schema import Field
from budgetlint.core.syntax.tree import MISMATCH, Collection, Scalar
from budgetlint.runtimes.omnicore.documents import SCHEMA

_SHOWN = {
    name: each for name, each in SCHEMA.schema["properties"].items() if name != "workspace_config"
}
PUBLIC_SCHEMA = Field(SCHEMA.schema | {"properties": _SHOWN})
"""The schema without the workspace's fields, because some of those are secrets."""
FIELDS = PUBLIC_SCHEMA.leaves
FORCED_BY_SUBAGENTS = (
    "context_management.enabled",
    "tool_offload.enabled",
    "enable_workspace_files",
)


class AgentConfig(ConfigFile):
    """One `agent_config`. The package also uses values that are out of range."""

    @cached_property
    def layer(self) -> Layer:
        return document_layer(self.document, FIELDS, "file") | _truth_values(self.document)

    def computed_names(self) -> list[str]:
        return [name for name in FIELDS if is_computed(self.document, name)]


def resolve(document: Document) -> Layer:
    """Return the values in effect for a document alone, as the rules need them."""
    return with_forced_values(stack(defaults(FIELDS), AgentConfig(document).layer))


def with_forced_values(layer: Layer) -> Layer:
    cause = layer["enable_subagents"]
    forced = {
        name: Setting(True, cause.origin, FIELDS[name], cause.span)
        for name in FORCED_BY_SUBAGENTS
        if cause.value and not layer[name].value
    }
    return stack(layer, forced)


def values_of(layer: Layer) -> dict[str, Any]:
    return {name: setting.value for name, setting in layer.items()}


def is_computed(document: Document, name: str) -> bool:
    """Whether code, and not the literal alone, decides the field with this dotted name."""
    path = tuple(name.split("."))
    for depth in range(len(path)):
        if path[: depth + 1] in document.computed:
            return True
        if (*path[:depth], "") in document.computed:  # `**other`: the later of the two wins
            node = document.slots[path[:depth]].entry.value
            keys = [entry.name for entry in node.entries] if isinstance(node, Collection) else []
            if [key for key in keys if key in ("", path[depth])][-1] == "":
                return True
    return False


def _truth_values(document: Document) -> Layer:
    """Switches of the wrong type, which the package tests like any Python value."""
    layer = {}
    for name, field in FIELDS.items():
        slot = document.slots.get(tuple(name.split(".")))
        if slot and slot.value is MISMATCH and field.type == "boolean":
            node = slot.entry.value
            value = node.value if isinstance(node, Scalar) else getattr(node, "entries", None)
            layer[name] = Setting(bool(value), "file", field, document.value_span(slot))
    return layer


BY_CLAUDE_CODE_NAME = {
    "Read": "read_file",
    "Write": "write_file",
    "Edit": "edit_file",
    "Glob": "glob",
    "Grep": "grep",
    "LS": "ls",
}

_FILE_TOOLS = {
    *BY_CLAUDE_CODE_NAME.values(),
    *("insert_file", "delete_file", "move_file", "clear_files"),
}
_ARTIFACT_TOOLS = {"read_artifact", "tail_artifact", "search_artifact", "list_artifacts"}


def is_built_in(tool: str, settings: Mapping[str, Any]) -> bool:
    return tool in _ARTIFACT_TOOLS or (tool in _FILE_TOOLS and settings["enable_workspace_files"])
