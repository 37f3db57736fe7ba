"""An agent in Markdown, such as `.opencode/agents/review.md`. A bad value in it stops OpenCode."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from budgetlint.core import rules
from budgetlint.core.config.config_file import ConfigFile
from budgetlint.core.config.document import Document
from budgetlint.core.config.layers import Layer, Setting
from budgetlint.core.config.mixed_keys import mixed_file_findings
from budgetlint.core.findings import Effect, Finding
from budgetlint.core.syntax.source import Source, Span
from budgetlint.core.syntax.tree import Mapping, Node, ReadError, plain_data
from budgetlint.core.syntax.yaml_syntax import YAML
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.opencode.settings_file import AGENT_SCHEMA

_FRONTMATTER = re.compile(r"\ufeff?---[ \t]*\r?\n(.*?)^---", re.S | re.M)
_MEANT_AS_FRONTMATTER = re.compile(r"\ufeff?\s*+---\s*+[\w-]+:")
_UNQUOTED_VALUE = re.compile(r"^(\w++[ \t]*+:[ \t]*+)([^\"'\s][^:\r\n]*+:[^\r\n]*+)", re.M)


def agent_files_in(folder: Path, workspace: Workspace) -> dict[Path, str]:
    """The files in one folder of settings, weakest first, each with its agent's default name."""
    return {
        path: path.relative_to(folder / inner).as_posix().removesuffix(".md")
        for inner in ("agent", "agents", "mode", "modes")
        for path in workspace.files_under(folder / inner, ".md")
        if inner.startswith("agent") or path.parent == folder / inner
    }


class AgentFile(ConfigFile):
    """An agent in Markdown. OpenCode skips frontmatter that does not parse, and still starts."""

    def __init__(self, source: Source, scope: str = "file", name: str | None = None) -> None:
        block = _FRONTMATTER.match(source.text)
        start, end = block.span(1) if block else (0, 0)
        root = _parse_frontmatter(source.text, start, end)
        self._is_skipped = root is None
        root = root if isinstance(root, Mapping) else Mapping(start, start, [])
        super().__init__(Document(source, YAML, AGENT_SCHEMA, start, end, root=root), scope)
        own: Any = plain_data(root)
        self.name = str(own.get("name", name or source.path.stem))
        self.data = {"agent": {self.name: own}}

    @cached_property
    def findings(self) -> list[Finding]:
        if self.path.parent.name in ("mode", "modes"):
            return []  # a mode with a bad value is skipped, and stops nothing
        source = self.document.source
        if not self.document.end and _MEANT_AS_FRONTMATTER.match(source.text):
            problem = "the frontmatter is not between two `---` lines at the start of the file"
            remedy = "Put `---` on the first line and after the last key, with LF or CRLF line ends"
            return [rules.SYNTAX_ERROR.at(Span(source, 0, 0), problem, remedy)]
        if self._is_skipped:
            span = Span(source, self.document.start, self.document.start)
            message = "the frontmatter is not valid YAML, so OpenCode reads none of it"
            return [rules.SYNTAX_ERROR.at(span, message, "Check its quotes and indentation")]
        return [*mixed_file_findings(self.document), *self._check_model()]

    def _check_model(self) -> Iterator[Finding]:
        model = self.document.get("model")
        if model and model.value and "/" not in model.value:
            problem = f"{quote(model.value)} names no provider"
            remedy = "Write `PROVIDER/MODEL`, or remove it to use the session's model"
            effect = Effect("OpenCode fails when this agent is used")
            yield rules.INVALID_VALUE.at(
                self.document.value_span(model), problem, remedy, effect=effect
            )

    @cached_property
    def layer(self) -> Layer:
        document = self.document
        slot = self.slot_in_use(("steps",))
        if slot is None or document.findings:
            return {}
        setting = Setting(slot.value, self.scope, slot.field, document.value_span(slot))
        return {f"agent.{self.name}.steps": setting}


def _parse_frontmatter(text: str, start: int, end: int) -> Node | None:
    """On a fault OpenCode tries again, taking each unquoted value with a colon as plain text."""
    as_text = _UNQUOTED_VALUE.sub(lambda line: line[1] + "x" * len(line[2]), text[:end])
    for attempt in (text, as_text):
        with suppress(ReadError):
            return YAML.parse(attempt, start, end)
    return None
