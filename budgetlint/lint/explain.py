"""A rule in words and examples, as Markdown: for `--explain` and for the rule reference."""

import re
import textwrap
from collections.abc import Iterator, Mapping

from budgetlint.core.findings import Rule

_WIDTH = 100
_LANGUAGES = {"md": "markdown", "py": "python", "json": "json", "toml": "toml"}


def explain(rule: Rule, heading: str = "#") -> str:
    parts = [
        f"{heading} {rule.name}",
        f"{rule.summary} ({rule.severity}).",
        textwrap.fill(rule.harm, _WIDTH, break_on_hyphens=False),
        *_files("Bad", rule.bad, {}),
        *_files("Good", rule.good, rule.bad),
    ]
    return "\n\n".join(parts) + "\n"


def _files(verdict: str, files: Mapping[str, str], shown: Mapping[str, str]) -> Iterator[str]:
    for name, text in files.items():
        if shown.get(name) != text:
            visible = re.sub("[\udc80-\udcff]", lambda byte: f"\\x{ord(byte[0]) & 0xFF:x}", text)
            visible = re.sub(r"(?m)^(.{80}).{40,}", r"\1…", visible.replace("\ufeff", "<U+FEFF>"))
            visible = re.sub(r"(?m)^(.+\n)\1{9,}", r"\1…\n", visible)
            language = _LANGUAGES.get(name.rpartition(".")[2], "yaml")
            yield f"{verdict}, `{name}`:\n\n```{language}\n{visible}```"
