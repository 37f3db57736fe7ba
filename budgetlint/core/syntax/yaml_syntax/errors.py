"""A YAML parser's complaint in an author's terms, with a fix where text only lacks quotes."""

import re

from budgetlint.core.syntax.edits import Edit, Fix
from budgetlint.core.syntax.tree import ReadError
from budgetlint.core.syntax.yaml_scalars import yaml_literal

_PROSE = r"""[^\s"'\[{|>&!#].*|(?:\[[^\]#]*\]|"[^"#]*"|'[^'#]*') +\w.*"""
_KEY_AND_TEXT = re.compile(rf"( *(?:- +)?)[\w.-]+:[ \t]+({_PROSE})")
_COMMENT = re.compile(r"[ \t]#(?![0-9])")
_MAY_BE_TEXT = re.compile(r"[ \t]#(?!budgetlint:)[^\s#]")
_REMEDIES = {
    "found unknown escape character": "Double the backslash, or use single quotes",
    "found unexpected end of stream": "Close the quote",
    "could not find expected ':'": "Write `key: value`, with a space after the colon",
    "did not find expected ',' or ']'": "Close the list, and quote items with punctuation",
    "did not find expected ',' or '}'": "Close the braces, and quote values with punctuation",
}


def explain(text: str, start: int, end: int, problem: str, offset: int, opened: int) -> ReadError:
    """The parser's error as a ReadError. `opened` is where the unfinished construct began."""
    if problem in ("found unexpected end of stream", "could not find expected ':'") or (
        offset >= end
    ):
        offset = min(opened, max(end - 1, start))
    line_start = max(text.rfind("\n", start, offset) + 1, start)
    line, _, below = text[line_start:end].partition("\n")
    if "\t" in line[: len(line) - len(line.lstrip())]:
        return ReadError(offset, "a tab cannot indent YAML", "Indent with spaces")
    comment = _COMMENT.search(line)
    entry = _KEY_AND_TEXT.fullmatch((line[: comment.start()] if comment else line).rstrip())
    if entry and line_start + entry.start(2) <= offset:
        cause = "`: `" if "mapping values" in problem else f"a leading `{entry[2][0]}`"
        edit = Edit(line_start + entry.start(2), line_start + entry.end(2), yaml_literal(entry[2]))
        is_clear = not (comment and _MAY_BE_TEXT.match(line, comment.start()))
        is_clear = is_clear and _is_one_text(entry, below)
        fix = Fix("Quote the value", (edit,), is_safe=True) if is_clear else None
        return ReadError(offset, f"unquoted text cannot contain {cause}", "Quote the value", fix)
    remedy = _REMEDIES.get(problem, "Check the indentation and the quotes here and just above")
    return ReadError(offset, f"this is not valid YAML ({problem})", remedy)


def _is_one_text(entry: re.Match[str], below: str) -> bool:
    """Whether the value is one line of text: not continued below, nor a second key."""
    following = re.search(r"^( *)[^\s#]", below, re.M)
    continues = following and len(following[1]) > len(entry[1])
    return not continues and not re.match(r"[a-z0-9_]+:( \S+)?$|[a-z]+_\w+:|- ", entry[2])
