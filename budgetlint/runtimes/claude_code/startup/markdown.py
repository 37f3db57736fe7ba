"""What Claude Code takes from a Markdown file: its frontmatter, its text and its imports."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from budgetlint.core.syntax.tree import ReadError, plain_data
from budgetlint.runtimes.claude_code.agents.frontmatter import (
    body_start,
    frontmatter_of,
    simple_fields,
)

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

BLANKS = " \t\n\r\v\f\xa0\u2028\u2029\u3000\ufeff"
"""What JavaScript's `trim` takes off."""

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_COMMENT = re.compile(r"<!--.*?(?:(-->)|\Z)", re.S)
_MENTION = re.compile(r"(?<![A-Za-z0-9])@(?=((?:[^\s\\#]|\\ ){1,255}))")
_PATH_END = re.compile(r"[][*_`<!.,;:?)}]|$")
_IMPORT = re.compile(r"(?<![^\s\ufeff])@((?:[A-Za-z0-9._/-]|~/)(?:[^\s\\#]|\\ )*)")
_LINK_DEFINITION = re.compile(r"\[[^]]+\]: *<.*>")  # wider than in CommonMark
_NEEDS_PARSER = re.compile(r": +(?:[>|]|(?:true|false|null|[0-9.]+) *$)", re.M | re.I)


def utf16_start(text: str, length: int) -> str:
    """Return `text.slice(0, length)` in JavaScript."""
    return text.encode("utf-16-le", "replace")[: 2 * length].decode("utf-16-le", "replace")


def fields_of(text: str) -> Mapping[str, Any]:
    """Return the frontmatter's values. There are none if it cannot be read."""
    block = frontmatter_of(text)
    simple = not _NEEDS_PARSER.search(block) and simple_fields(text)
    return simple or (_parsed_fields(block) if block else {})


@lru_cache(maxsize=4096)  # a skill can be the project's and a plugin's, and has its own check too
def _parsed_fields(block: str) -> Mapping[str, Any]:
    from budgetlint.runtimes.claude_code.agents.lenient_yaml import FRONTMATTER

    try:
        root = FRONTMATTER.parse(block, 0, len(block))
    except ReadError:
        return {}
    entries = getattr(root, "entries", ())
    return {entry.name: plain_data(entry.value) for entry in entries}


def waits_for_paths(fields: Mapping[str, Any]) -> bool:
    """Return whether `paths` holds a rule or skill back until a matching file is read."""
    written = fields.get("paths")
    texts = (each for each in (written if isinstance(written, list) else [written]) if each)
    globs = (glob for text in texts if isinstance(text, str) for glob in re.split("[,{}]", text))
    return any(glob.strip().removesuffix("/**") not in ("", "**") for glob in globs)


def loaded_lines(text: str) -> list[tuple[int, str]]:
    """Return the offset and text of each line after the frontmatter, less the comment blocks."""
    start = body_start(text)
    lines = [(line.start(), line[0]) for line in _LINE.finditer(text, start)]
    blocks = _parser().parse(text[start:]) if "<!--" in text else ()
    comments = [block.map for block in blocks if block.level == 0 and _is_comment(block)]
    if not comments:
        return lines
    lines = [(at, re.sub(r"\r\n?", "\n", line)) for at, line in lines]
    kept, done = [], 0
    for first, end in filter(None, comments):
        while end < len(lines) and lines[end][1] == "\n":
            end += 1
        rest = _without_comments("".join(line for _, line in lines[first:end]))
        kept += lines[done:first]
        if rest.strip():
            kept += [(lines[first][0], line) for line in _LINE.findall(rest)]
        done = end
    return kept + lines[done:]


def loaded_text(text: str) -> str:
    if "<!--" not in text:
        return text[body_start(text) :].strip(BLANKS)
    return "".join(line for _, line in loaded_lines(text)).strip(BLANKS)


def imports_in(text: str, is_file: Callable[[str], bool]) -> list[str]:
    """Return each `@path` in the prose, once. The text is parsed only if it may name a file."""
    mentions = dict.fromkeys(_MENTION.findall(text))
    if not any(is_file(path) for mention in mentions for path in _readings(mention)):
        return []
    written = (
        path for prose in _prose(text[body_start(text) :]) for path in _IMPORT.findall(prose)
    )
    paths = (path.replace("\\ ", " ") for path in written)
    return list(dict.fromkeys(map(_without_punctuation, paths)))


def _readings(mention: str) -> Iterator[str]:
    """Yield each path that the text after an `@` may turn out to be, once markup is taken off."""
    mention = mention.replace("\\ ", " ")
    return (mention[: end.start()] for end in _PATH_END.finditer(mention, 1))


def _without_punctuation(path: str) -> str:
    """Only after `.md` does Claude Code take punctuation for the sentence's."""
    bare = path.rstrip(".,;:!?)]}")
    return bare if bare.lower().endswith(".md") else path


def _prose(text: str) -> Iterator[str]:
    """Yield each run of text in which Claude Code looks for imports."""
    references: dict[str, Any] = {}
    parents: list[str] = []
    for block in _parser().parse(text, references):
        if block.nesting == 1:
            parents.append(block.type)
        elif block.nesting == -1:
            if parents.pop().endswith("list_open") and parents[-1:] == ["list_item_open"]:
                parents[-1] = "the rest of an item, after its inner list"
        elif "@" not in block.content or _LINK_DEFINITION.fullmatch(block.content):
            continue
        elif _is_comment(block):
            yield _without_comments(block.content)
        elif block.type == "inline":
            if parents[-2:] == ["list_item_open", "paragraph_open"]:
                yield block.content  # a list item is also searched as written, code and all
            yield from _runs(_parser().inline.parse(block.content, _parser(), references, []))


def _runs(tokens: "list[Token]") -> Iterator[str]:
    run: list[str] = []
    for token in tokens:
        is_plain_backslash = token.type == "text_special" and token.content == token.markup
        if token.type == "text" or is_plain_backslash:
            run.append(token.content)
        else:
            yield "".join(run)
            run = []
    yield "".join(run)


def _is_comment(block: "Token") -> bool:
    comment = _COMMENT.match(block.content.lstrip()) if block.type == "html_block" else None
    return bool(comment and comment[1])


def _without_comments(text: str) -> str:
    return _COMMENT.sub(lambda comment: "" if comment[1] else comment[0], text)


@cache
def _parser() -> "MarkdownIt":
    """Return a parser of blocks. Only the few that hold an `@` are then parsed further."""
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable(["inline", "text_join", "entity"])
