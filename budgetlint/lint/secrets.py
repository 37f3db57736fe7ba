"""Keeps the secrets in a checked file out of every report, patch and baseline."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from budgetlint.core.config.spelling import intended
from budgetlint.core.file_type import FileType
from budgetlint.core.findings import Finding
from budgetlint.core.syntax.source import Source
from budgetlint.core.syntax.tree import Scalar
from budgetlint.runtimes.registry import kinds

if TYPE_CHECKING:
    from budgetlint.core.config.document import Document

_STRING = (
    r'"""[\s\S]*?(?:"""|\Z)'
    r"|'''[\s\S]*?(?:'''|\Z)"
    r'|"(?:[^"\\\r\n]|\\.)*+"?'
    r"|'[^'\r\n]*+'?"
)
_NAMED_AS_SECRET = re.compile(
    r"(?:(?:api|[_-])key(?:_id)?|token|secret|password|authorization|credentials?)"
    rf"[\"']?[ \t]*+[:=][ \t]*+(?:(?P<quoted>{_STRING})|(?P<bare>[^\s{{\[|>][^,}}\r\n]*+))",
    re.I,
)
_LOGIN_IN_URL = re.compile(r"://(?P<login>[^\s/@\"']++)(?=@)")
# JSON and TOML by their tokens and not by their tree, since a broken file has secrets too.
_TOKEN = re.compile(
    rf"""
      ^\[\[?[\w."' -]++\]                             # a table's header
    | "\$schema"\s*+:\s*+"https://[\w./-]++"          # a public address
    | (?:"[^"\\\r\n]*+"|'[^'\r\n]*+')(?=\s*+[:=])     # a quoted key
    | [\w.-]++(?=[ \t]*+=)                            # a bare key
    | (?<![^\s{{,])[A-Za-z]\w*+(?=:[ \t])              # one in JSON, by mistake
    | (?:[:=][ \t]*+)?(?P<value>{_STRING}|(?:\#|//)[^\r\n]*+|/\*[\s\S]*?(?:\*/|\Z)
                               |[^\s"'{{}}\[\],:=\ufeff][^,}}\]\#\r\n]*+)
    """,
    re.M | re.X,
)
_HARMLESS = re.compile(r"(?:true|false|null|[-+]?[\d_.]+|[#/ ]+budgetlint: ?ignore\[[^]]*\])\s*")
_AMOUNT = re.compile(r"""["']?\d[\d_,.]* ?\w{0,3}["']?""", re.I)
_KEY_AT_END = re.compile(r"""([\w-]++)["']?[ \t]*+[:=][ \t]*+\Z""")
_SENTENCE = re.compile(r"[a-z,] (?:token|secret|password|credentials?): [a-z]+ [a-z]")
_LONGEST_KEY = 80
_MASKED = re.compile(r"[^\s\"'#]")
_SHORTEST_SECRET = 4


def masked_text(source: Source, kind: FileType | None) -> str:
    """The file's text at the same offsets, with `*` for each character of what may be a secret.

    Programs keep credentials anywhere in their JSON and TOML settings, so there that is every
    text and comment that is not ours. In other files it is a value whose key says so, and
    the login in a URL.
    """
    text, suffix = source.text, source.path.suffix.lower()
    documents = kind.documents(source) if kind and suffix != ".md" else []
    ours = set(_starts_of_our_values(documents))

    broken = [document.schema for document in documents if document.root is None]
    our_keys = {keys[-1] for schema in broken for keys, field in schema.walk() if field.is_setting}

    def is_ours(match: re.Match[str], group: str) -> bool:
        """In a file that does not parse, an amount is ours by the key before it."""
        start = match.start(group)
        if not (our_keys and _AMOUNT.fullmatch(match[group].rstrip())):
            return start in ours
        key = _KEY_AT_END.search(text, max(start - _LONGEST_KEY, 0), start)
        return bool(key and key[1] in our_keys)

    def foreign(token: re.Match[str]) -> str:
        return token[0] if token["value"] and is_ours(token, "value") else _mask(token, "value")

    def named(pair: re.Match[str]) -> str:
        if pair["bare"]:
            is_prose = _SENTENCE.match(text, max(pair.start() - 2, 0))
            is_code = suffix == ".py"
            return pair[0] if is_prose or is_code else _mask(pair, "bare")
        is_limit = is_ours(pair, "quoted") and _AMOUNT.fullmatch(pair["quoted"])
        return pair[0] if is_limit else _mask(pair, "quoted")

    is_settings = suffix in (".json", ".jsonc", ".toml") or any(
        document.syntax.name in ("json", "toml") for document in documents
    )
    is_unknown = kind not in kinds() and suffix != ".md"  # such as an imported `.env`
    if is_settings or is_unknown:
        text = _TOKEN.sub(foreign, text)
    text = _LOGIN_IN_URL.sub(lambda url: _mask(url, "login"), text)
    return _NAMED_AS_SECRET.sub(named, text)


def _mask(match: re.Match[str], group: str) -> str:
    value = match[group]
    if not value or _HARMLESS.fullmatch(value):
        return match[0]
    return match[0].removesuffix(value) + _MASKED.sub("*", value)


def _starts_of_our_values(documents: "Sequence[Document]") -> Iterator[int]:
    for document in documents:
        entries = [slot.entry for slot in document.slots.values() if slot.field.is_setting]
        entries += [
            key.entry
            for key in document.unknown_keys
            if key.field.closed or intended(key.entry.name, key.field.properties)
        ]
        yield from (entry.value.start for entry in entries if isinstance(entry.value, Scalar))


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

    edits = finding.fix.edits if finding.fix else ()
    repeats = any(
        is_masked(word, place.start, place.end)
        for edit in edits
        for word in re.findall(r"[\w+/-]+", edit.text)
        for place in edits
    )
    return finding._replace(
        problem=scrubbed(finding.problem),
        remedy=scrubbed(finding.remedy),
        fix=None if repeats else finding.fix,
    )
