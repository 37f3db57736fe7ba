"""Keeps the secrets in a checked file out of every report, patch and baseline."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from budgetlint.core.config.schema import Field
from budgetlint.core.config.spelling import intended
from budgetlint.core.file_type import FileType
from budgetlint.core.findings import Finding, Fix
from budgetlint.core.secrets import QUOTED, mask_secrets, stars
from budgetlint.core.syntax.source import Source
from budgetlint.core.syntax.tree import Mapping, Node, Scalar
from budgetlint.runtimes.registry import kinds

if TYPE_CHECKING:
    from budgetlint.core.config.document import Document

# Files are masked by their tokens and not by their tree, since a broken file has secrets too.
_JSON_OR_TOML_TOKEN = re.compile(
    rf"""
      ^\[\[?[\w."' -]++\]                             # a table's header
    | "\$schema"\s*+:\s*+"https://[\w./-]++"          # a public address
    | (?:"[^"\\\r\n]*+"|'[^'\r\n]*+')(?=\s*+[:=])     # a quoted key
    | [\w.-]++(?=[ \t]*+=)                            # a bare key
    | (?<![^\s{{,])[A-Za-z]\w*+(?=:[ \t])              # one in JSON, by mistake
    | (?:[:=][ \t]*+)?(?P<value>{QUOTED}|(?:\#|//)[^\r\n]*+|/\*[\s\S]*?(?:\*/|\Z)
                               |[^\s"'{{}}\[\],:=\ufeff][^,}}\]\#\r\n]*+)
    """,
    re.M | re.X,
)
_PYTHON_TOKEN = re.compile(rf"""(?:"\w*+"|'\w*+')(?=:)|(?P<value>{QUOTED}|#[^\r\n]*+)""")
_YAML_TOKEN = re.compile(
    r"""["']?[\w.-]++["']?:(?!\S)|-(?!\S)|(?P<value>[^\s{}\[\],]++)"""  # a key, a dash or a word
)
_YAML_KEY = re.compile(r"""[ \t]*+(?:- ++)?["']?(?P<name>[\w.-]++)["']?:(?!\S)[ \t]*+""")
_YAML_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)?")
_PASSED_TO_PROGRAMS = ("env", "environment", "headers", "args", "options", "mcpServers")
_RANDOM_WORD = re.compile(r"(?<![^\W_])(?=[^\W_]*?\d[a-z]|[^\W_]*?[a-z]\d)[^\W_]{10,}+", re.I)
_HARMLESS = re.compile(
    r"(?:true|false|null|None|True|False|-?Infinity|NaN|undefined|[-+]?[\d_.]+|[|>][-+]?"
    r"|[#/ ]+budgetlint: ?ignore\[[^]]*\])\s*"
)
_AMOUNT = re.compile(r"""["']?\d[\d_,.]* ?\w{0,3}["']?""", re.I)
_KEY_AT_END = re.compile(r"""([\w-]++)["']?[ \t]*+[:=][ \t]*+\Z""")
_LONGEST_KEY = 80
_SHORTEST_SECRET = 4


def masked_text(source: Source, kind: FileType | None) -> str:
    """The file's text at the same offsets, with `*` for each character of what may be a secret.

    Programs keep credentials anywhere in their settings. In JSON, TOML and Python, every string
    and comment that is not a budget setting is masked; in YAML, every value in another tool's
    block. What `mask_secrets` knows is masked everywhere.
    """
    text, suffix = source.text, source.path.suffix.lower()
    documents = kind.documents(source) if kind else []
    ours = _OurValues(text, documents)
    syntaxes = {document.syntax.name for document in documents}
    is_unknown = kind not in kinds() and suffix != ".md"  # such as an imported `.env`
    if suffix == ".py" or "python" in syntaxes:
        text = _PYTHON_TOKEN.sub(ours.mask_foreign, text)
    elif suffix in (".json", ".jsonc", ".toml") or syntaxes & {"json", "toml"} or is_unknown:
        text = _JSON_OR_TOML_TOKEN.sub(ours.mask_foreign, text)
    else:
        if suffix in (".yaml", ".yml"):  # around our blocks stand another program's settings
            text = _YAML_TOKEN.sub(_mask, text)
        for block in documents:
            masked = "".join(_masked_yaml(source.text[block.start : block.end], documents))
            text = text[: block.start] + masked + text[block.end :]
    # Each mask is found in the original text, since one can hide the other's clue.
    known = mask_secrets(source.text)
    pieces, done = [], 0
    for run in re.finditer(r"\*+", known):
        if not ours.is_amount_at(run.start()):
            pieces += [text[done : run.start()], run[0]]
            done = run.end()
    return "".join([*pieces, text[done:]])


class _OurValues:
    """Tells the values of budget settings, which stay readable, from all others."""

    def __init__(self, text: str, documents: "Sequence[Document]") -> None:
        self._text = text
        self._starts = set(_starts_of_our_values(documents))
        broken = [document.schema for document in documents if document.root is None]
        self._keys = {
            keys[-1] for each in broken for keys, field in each.walk() if field.is_setting
        }

    def mask_foreign(self, token: re.Match[str]) -> str:
        is_ours = token["value"] and self._is_ours(token["value"], token.start("value"))
        return token[0] if is_ours else _mask(token)

    def is_amount_at(self, start: int) -> bool:
        """Whether a limit of ours stands here, under a name like `MAX_MCP_OUTPUT_TOKEN`."""
        if self._text.endswith(('"', "'"), 0, start):
            start -= 1
        amount = _AMOUNT.match(self._text, start)
        if not amount or self._text[amount.end() : amount.end() + 1].isalnum():
            return False
        return self._is_ours(amount[0], start)

    def _is_ours(self, value: str, start: int) -> bool:
        """In a file that does not parse, an amount is ours by the key before it."""
        if not (self._keys and _AMOUNT.fullmatch(value.rstrip())):
            return start in self._starts
        key = _KEY_AT_END.search(self._text, max(start - _LONGEST_KEY, 0), start)
        return bool(key and key[1] in self._keys)


def _masked_yaml(text: str, documents: "Sequence[Document]") -> Iterator[str]:
    """The lines of a YAML block, with the values in other tools' blocks masked."""
    our_keys = {keys[-1] for document in documents for keys, _ in document.schema.walk()}
    masked_below: int | None = None  # the indentation of the key whose block is being masked
    for line in _YAML_LINE.findall(text):
        content = line.lstrip(" \t")
        indent, key = len(line) - len(content), _YAML_KEY.match(line)
        if key and masked_below is not None and indent + content.startswith("-") <= masked_below:
            masked_below = None
        if key and masked_below is None:
            name, value = key["name"], line[key.end() :]
            is_block = not value.strip() or value.startswith(("{", "[", "|", ">", "&", "#"))
            is_foreign = not indent and is_block and not intended(name, our_keys)
            if is_foreign or name in _PASSED_TO_PROGRAMS:
                masked_below = key.start("name")
        if masked_below is None:
            start = key.end() if key else 0
            yield line[:start] + _RANDOM_WORD.sub(lambda word: stars(word[0]), line[start:])
        else:
            yield _YAML_TOKEN.sub(_mask, line)


def _mask(token: re.Match[str]) -> str:
    value = token["value"]
    if not value or _HARMLESS.fullmatch(value):
        return token[0]
    return token[0].removesuffix(value) + stars(value)


def _starts_of_our_values(documents: "Sequence[Document]") -> Iterator[int]:
    for document in documents:
        entries = [slot.entry for slot in document.slots.values() if slot.field.is_setting]
        fields = document.schema.walk() if document.unknown_keys else ()
        misplaceable = {keys[-1] for keys, field in fields if "x-distinctive" in field.schema}
        entries += [
            key.entry
            for key in document.unknown_keys
            if key.field.closed
            or key.entry.name in misplaceable
            or intended(key.entry.name, key.field.properties)
        ]
        yield from (entry.value.start for entry in entries if isinstance(entry.value, Scalar))
        others = Field(document.schema.schema.get("x-other-keys", {}))
        yield from _starts_of_choices(document.root, others)


def _starts_of_choices(node: Node | None, field: Field) -> Iterator[int]:
    """Yield the values that must be one of a few words. A finding has to show a wrong one."""
    if isinstance(node, Scalar) and field.choices:
        yield node.start
    for entry in node.entries if isinstance(node, Mapping) else ():
        if child := field.properties.get(entry.name):
            yield from _starts_of_choices(entry.value, child)


def without_secrets(finding: Finding, masked: str) -> Finding:
    """The finding with no quotation, and no fix, that repeats what is masked at its place."""
    source, start, end = finding.span

    def is_masked(text: str, start: int, end: int) -> bool:
        around = max(start - len(text), 0), end + len(text)
        is_there = len(text) >= _SHORTEST_SECRET and source.text.find(text, *around) >= 0
        return is_there and masked.find(text, *around) < 0

    def scrubbed(message: str) -> str:
        return re.sub(
            "`([^`…]*)…?`", lambda q: "`***`" if is_masked(q[1], start, end) else q[0], message
        )

    def repeats_secret(fix: Fix) -> bool:
        return any(
            is_masked(word, place.start, place.end)
            for edit in fix.edits
            for word in re.findall(r"[\w+/-]+", edit.text)
            for place in fix.edits
        )

    return finding._replace(
        problem=scrubbed(finding.problem),
        remedy=scrubbed(finding.remedy),
        fix=None if finding.fix and repeats_secret(finding.fix) else finding.fix,
        alternatives=tuple(fix for fix in finding.alternatives if not repeats_secret(fix)),
    )
