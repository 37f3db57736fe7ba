"""config.yaml: which of its values Abbyfile applies."""

from functools import cached_property

from budgetlint.core import rules
from budgetlint.core.config.config_file import ConfigFile
from budgetlint.core.config.document import Document
from budgetlint.core.config.layers import Layer, defaults, document_layer
from budgetlint.core.config.schema import load_schema
from budgetlint.core.config.units import parse_go_duration
from budgetlint.core.config.unknown_keys import schema_findings
from budgetlint.core.findings import Finding
from budgetlint.core.syntax.source import Source
from budgetlint.core.syntax.tree import dotted
from budgetlint.runtimes.abbyfile.files.faults import check_commands, check_later_documents
from budgetlint.runtimes.abbyfile.frontmatter.go_yaml import GO_YAML

_COMMAND_TIMEOUT = "sandbox.max_command_timeout"


class Overrides(ConfigFile):
    def __init__(self, source: Source) -> None:
        super().__init__(Document(source, GO_YAML, load_schema("overrides")), "override")

    @cached_property
    def dropped_for(self) -> list[Finding]:
        """The faults for which Abbyfile ignores the whole file."""
        return [finding for finding in self.document.findings if finding.rule in rules.UNDECODABLE]

    @cached_property
    def written(self) -> Layer:
        """The values that apply, provided that the file loads. Only durations are checked."""
        layer = document_layer(self.document, self.document.schema.leaves, "override")
        for name, setting in list(layer.items()):
            if setting.field.unit == "duration":
                duration = parse_go_duration(setting.value)
                if duration is None or (name == _COMMAND_TIMEOUT and duration <= 0):
                    del layer[name]
        return layer

    @property
    def faults(self) -> list[Finding]:
        found = schema_findings([self.document])
        return [*found, *check_commands(self.document), *check_later_documents(self.document)]

    @property
    def layers(self) -> list[Layer]:
        """The values that apply. A broken `sandbox` resets the sandbox to its defaults."""
        if self.dropped_for:
            return []
        if not self.sandbox_faults:
            return [self.written]
        fields = self.document.schema.leaves
        sandbox = {name: field for name, field in fields.items() if name.startswith("sandbox.")}
        return [self.written, defaults(sandbox)]

    @cached_property
    def sandbox_faults(self) -> list[Finding]:
        """The faults for which Abbyfile ignores every sandbox setting."""
        invalid = [
            finding
            for path, finding in self.document.invalid.items()
            if path[:1] == ("sandbox",) and dotted(path) != _COMMAND_TIMEOUT
        ]
        return [*invalid, *check_commands(self.document)]
