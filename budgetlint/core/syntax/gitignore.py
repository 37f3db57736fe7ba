"""Patterns in the syntax of .gitignore.

Not pathspec's, since importing that takes a tenth of a run over a large repository.
"""

import re
from collections.abc import Iterable
from itertools import groupby

_PIECE = re.compile(
    r"""
      (?P<folders>(?<![^/])(?:\*\*+/)++)
    | (?P<stars>\*++)
    | \[(?P<negated>[!^]?+)(?P<members>\]?+(?:\[:[a-z]+:\]|\\.|[^]\\])*+)\]
    | (?P<unclosed>\[.*+)
    | (?P<any>\?)
    | \\?+(?P<literal>.)
    """,
    re.S | re.X,
)
_MEMBER = re.compile(r"\[:([a-z]+):\]|\\?(.)(?:-\\?(.))?", re.S)
_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": " \t",
    "digit": "0-9",
    "lower": "a-z",
    "space": " \t-\r",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}
_BEFORE_TRAILING_SPACES = re.compile(r"(?:\\.|[^ ]| ++(?=.))*+", re.S)


class Patterns:
    """The patterns of one file. Paths are relative to its folder, and a folder's ends in `/`."""

    def __init__(self, lines: Iterable[str]) -> None:
        written = [line for line in map(_trimmed, lines) if line and line[0] != "#"]
        # The last pattern that matches decides. Neighbours that both ignore, or both keep, are
        # compiled together.
        self._runs = [
            (not is_negated, *_compile(line[is_negated:] for line in run))
            for is_negated, run in groupby(reversed(written), lambda line: line[0] == "!")
        ]

    def verdict(self, path: str, name: str) -> bool | None:
        """Whether the patterns ignore this path, whose last part is `name`. None: no match."""
        for ignores, by_name, by_path in self._runs:
            if by_name.fullmatch(name) or by_path.fullmatch(path):
                return ignores
        return None

    def cover(self, path: str) -> bool:
        """Whether the patterns ignore this path, or else a folder above it."""
        while path:
            above = path[: path.rfind("/", 0, -1) + 1]
            if (verdict := self.verdict(path, path[len(above) :])) is not None:
                return verdict
            path = above
        return False


def is_malformed(line: str) -> bool:
    """Whether git skips this line as an invalid pattern."""
    line = _trimmed(line)
    return line == "!" or (line[:1] != "#" and (len(line) - len(line.rstrip("\\"))) % 2 == 1)


def _trimmed(line: str) -> str:
    kept = _BEFORE_TRAILING_SPACES.match(line.rstrip("\r\n"))
    return kept[0] if kept else ""


def _compile(lines: Iterable[str]) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """One expression for names, and one for paths: for the patterns with a `/` before their end."""
    by_name: list[str] = []
    by_path: list[str] = []
    for line in lines:
        if not is_malformed(line):
            glob, ending = (line[:-1], "/") if line.endswith("/") else (line, "/?")
            (by_path if "/" in glob else by_name).append(_regex(glob.removeprefix("/")) + ending)
    return re.compile("|".join(by_name), re.S), re.compile("|".join(by_path), re.S)


def _regex(glob: str) -> str:
    if glob == "**" or glob.endswith("/**"):
        glob += "/?*"
    # What stands between two stars takes its first match, so that no pattern backtracks for long.
    stretches = [[""]]
    for piece in _PIECE.finditer(glob):
        if piece["folders"]:
            stretches.append([""])
        elif piece["stars"]:
            stretches[-1].append("")
        else:
            stretches[-1][-1] += _character(piece)
    joined = [_with_gaps(parts, "[^/]*?") for parts in stretches]
    return _with_gaps(joined, "(?:[^/]++/)*?")


def _with_gaps(parts: list[str], gap: str) -> str:
    first, *rest = parts
    middle = "".join(f"(?>{gap}{part})" for part in rest[:-1])
    return first + middle + (gap + rest[-1] if rest else "")


def _character(piece: re.Match[str]) -> str:
    if piece["literal"]:
        return re.escape(piece["literal"])
    if piece["unclosed"]:
        return "(?!)"  # as in git, the pattern matches nothing
    if piece["any"]:
        return "[^/]"
    members = "".join(
        _CLASSES.get(name, "/") if name else f"{re.escape(low)}-{re.escape(max(low, high))}"
        for name, low, high in _MEMBER.findall(piece["members"])
    )
    return f"[^/{members}]" if piece["negated"] else f"(?!/)[{members}]"
