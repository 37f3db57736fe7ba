"""Masks credentials in any text: a command, a log line, or a file of unknown syntax."""

import re

QUOTED = (
    r'"""[\s\S]*?(?:"""|\Z)'
    r"|'''[\s\S]*?(?:'''|\Z)"
    r'|"(?:[^"\\\r\n]|\\.)*+"?'
    r"|'[^'\r\n]*+'?"
)
"""A string in quotes, closed or not, as JSON, TOML, YAML, Python and the shell write it."""

# The end of a name whose value is secret. Short words count only after a separator, or in capitals.
_NAME = (
    r"(?:(?:api|access|secret|private|[_-])key(?:_?id)?|token|secret|passw(?:or)?d|passphrase"
    r"|credentials?|signature|(?<=[_;-])(?:pass|pwd|pat|dsn)|(?<![a-z])(?:auth|jwt)"
    r"|(?-i:(?<=[a-z])(?:Key|Pass)"
    r"|(?<![A-Z])(?:KEY|PASS|PASSWORD|SECRET|TOKEN)(?:_[A-Z\d]{1,20}){0,3}))"
)
_MAY_START_NAME = r"(?=[_acdjkpst-][aceikoprsuw])"  # this makes the search three times as fast
_WORD = r"""[^\s"'{\[|>=,;&\\][^\s"'},;&\\]*+"""
_VALUE = rf"""(?P<secret>{QUOTED}|\\"[^"\\\r\n]*+|{_WORD})"""
_ASSIGNS = r"""\\?["']?[ \t]*+(?:=>|:=|[:=])[ \t]*+"""
_FLAGS = r" [^\r\n]{0,200}?(?<= )"  # what stands between a program and one of its flags
_HARMLESS = re.compile(r"true|false|null|none|\$\{?[A-Z_]+\}?", re.I)
_IN_SENTENCE = r"(?<=[a-z,] )(?:token|secret|password|credentials?): [a-z]++ [a-z]"
_KNOWN_TOKENS = (
    r"(?:[spr]k[-_](?:live|test|proj|ant)[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-)[\w-]{6,}+",
    r"(?:sk-|AIza|ya29\.|pypi-)[\w-]{16,}+",
    r"(?:npm|hf|whsec)_[A-Za-z0-9]{24,}+",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    r"eyJ[\w-]{8,}+\.[\w.-]++",
)
_LONG_WORD = re.compile(r"[A-Za-z\d]{20,}+")
_SYLLABLES = re.compile(r"[A-Z]?[a-z]{3,}|\d{4,}")
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?P<secret>[\s\S]*?)(?:-----END|\Z)",
        r"://(?P<secret>[^\s/\"']+)@",
        r"://[^\s/\"':]++:(?!\d++/)(?P<secret>[^\s\"'@]{1,200}+)@",  # a password with a slash
        r"(?i)(?:authorization|cookie|x-auth)" + _ASSIGNS + r"[\"']?(?P<secret>[^\"'}\r\n]++)",
        r"(?:bearer|Bearer|Basic) (?![a-z]{1,14}\b)(?P<secret>[\w.~+/=-]{6,}+)",
        rf"(?i){_MAY_START_NAME}(?!{_IN_SENTENCE}){_NAME}{_ASSIGNS}{_VALUE}",
        # A flag and its value, on a command line or as two items of a list.
        rf"""(?i)(?<![\w-])-[\w-]{{0,40}}?{_NAME}(?:["']?,\s*+|["']?\s++(?:- )?)(?!-){_VALUE}""",
        r"""(?<!\S)(?:-u ?|--user[ =])["']?[^\s:"']++:(?P<secret>[^\s"']++)""",
        rf"mysql\w*+{_FLAGS}-p{_VALUE}",
        rf"(?:(?:sshpass|login){_FLAGS}-p|redis-cli{_FLAGS}-a|secret set{_FLAGS}--body) {_VALUE}",
        rf"config(?:ure)? set \S{{0,200}}(?i:{_NAME}) {_VALUE}",
        rf"echo {_VALUE} ?\|{_FLAGS}--(?:password-stdin|with-token)",
        r"(?i)\b(?:password|identified by) (?P<secret>'[^'\r\n]*+')",  # SQL
        rf">(?P<secret>[^<>\r\n]{{1,200}}+)</(?i:[\w-]{{0,40}}?{_NAME})>",
        r"""[?&](?:key|sig|code)=(?P<secret>[^\s"'&]++)""",
        rf"(?<![\w-])(?P<secret>{'|'.join(_KNOWN_TOKENS)})",
    )
]


def mask_secrets(text: str) -> str:
    """The text, of the same length, with `*` for each character of a credential.

    It knows values by the name or flag before them, logins in URLs, private keys, the tokens of
    common services, and long random words. Mask a text before shortening it, since half a secret
    may not be known.
    """
    for pattern in _PATTERNS:
        text = pattern.sub(_masked_match, text)
    return _LONG_WORD.sub(lambda word: stars(word[0]) if _is_random(word[0]) else word[0], text)


def _is_random(word: str) -> bool:
    """Whether a word mixes small letters and capitals, and is no name like `parseHttp2Header`."""
    is_mixed = word not in (word.lower(), word.upper())
    return is_mixed and 2 * len(_SYLLABLES.sub("", word)) > len(word)


def stars(text: str) -> str:
    """The text with `*` for all but spaces, quotes and `#`, so that its layout stays."""
    return re.sub(r"[^\s\"'#]", "*", text)


def _masked_match(match: re.Match[str]) -> str:
    start, end = (offset - match.start() for offset in match.span("secret"))
    if _HARMLESS.fullmatch(match["secret"]):
        return match[0]
    return match[0][:start] + stars(match["secret"]) + match[0][end:]
