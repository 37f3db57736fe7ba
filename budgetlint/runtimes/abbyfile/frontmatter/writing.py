"""Writes frontmatter as Go's yaml.v3 does: its choice of quotes, and no folding."""

import re
import sys

import frontmatter
import yaml
from frontmatter.default_handlers import YAMLHandler

from budgetlint.core.syntax.yaml_scalars import OLD_BOOLEANS, resolve

_BASE_60 = re.compile(r"[-+]?[0-9][0-9_]*(?::[0-5]?[0-9])+(?:\.[0-9_]*)?")
_DATE = r"[0-9]{4}-(?:0?[1-9]|1[0-2])-(?:0?[1-9]|[12][0-9]|3[01])"
_CLOCK = r"[0-9]{1,2}:[0-9]{1,2}:[0-9]{1,2}(?:\.[0-9]+)?"
_TIMESTAMP = re.compile(rf"{_DATE}(?:[Tt]{_CLOCK}(?:Z|[-+][0-9][0-9]:[0-9][0-9])| {_CLOCK})?")
_NEEDS_ESCAPE = re.compile("[^\t\n -~\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]")


def with_frontmatter(fields: dict[str, str], body: str) -> str:
    """The whole file, with no white space at its end."""
    post = frontmatter.Post(body)
    post.metadata.update(fields)
    return frontmatter.dumps(post, _Handler())


class _Handler(YAMLHandler):
    def export(self, metadata: dict[str, object], **options: object) -> str:
        # The library's own export trims the result, and so a last value's final newlines.
        text = yaml.dump(
            metadata,
            Dumper=_Dumper,
            indent=4,
            width=sys.maxsize,
            allow_unicode=True,
            sort_keys=False,
        )
        return text.removesuffix("\n")


class _Dumper(yaml.SafeDumper):
    event: yaml.ScalarEvent

    def resolve(self, kind: object, value: object, implicit: object) -> str:
        """Choose a scalar's tag. PyYAML's own choice would tag text that Go leaves plain."""
        return self.DEFAULT_SCALAR_TAG if kind is yaml.ScalarNode else self.DEFAULT_MAPPING_TAG

    def choose_scalar_style(self) -> str:
        text = self.event.value
        if _NEEDS_ESCAPE.search(text):
            return '"'
        if "\n" in text:
            return "|" if self.analyze_scalar(text.replace("\t", "x")).allow_block else '"'
        analysis = self.analyze_scalar(text)
        if _reads_as_other_than_text(text) or not analysis.allow_single_quoted:
            return '"'
        return "" if analysis.allow_block_plain else "'"

    def determine_block_hints(self, text: str) -> str:
        return super().determine_block_hints(self.event.value)

    def write_literal(self, text: str) -> None:
        super().write_literal(text.removeprefix("\n"))  # yaml.v3 loses a first, empty line
        self.open_ended = False  # and never ends a document with `...`


def _reads_as_other_than_text(text: str) -> bool:
    if resolve(text) != text or text in OLD_BOOLEANS:
        return True
    return bool(_BASE_60.fullmatch(text) or _TIMESTAMP.fullmatch(text))
